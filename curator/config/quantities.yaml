# The catalog of quantities. docs/packs.md explains the keys and how a header is matched.
# `limits` are physical and `typical` is not; both are in the first of `units`, which also gives
# the dimension. `exceptional` holds true values that lie far from most, such as room temperature.
# A quantity without `units` is dimensionless. The key is the first name.

# Conditions of a measurement or a process
temperature: {names: [temp, measurement temperature, measuring temperature, test temperature, testing temperature, minimum temperature, maximum temperature], symbols: [T, T_meas, Tmin, Tmax], units: [K, °C, °F], limits: "[0, inf)", typical: [0, 4000], exceptional: [293, 300.15], traits: [condition, generic]}
processing_temperature: {names: [sintering temperature, annealing temperature, calcination temperature, synthesis temperature, reaction temperature, substrate temperature, aging temperature, tempering temperature], units: [K, °C], limits: "[0, inf)", typical: [200, 3300], traits: [condition]}
pressure: {names: [applied pressure], symbols: [P, p], units: [GPa, MPa, kPa, bar, atm], typical: [0, 400], traits: [condition, generic]}
time: {names: [duration, annealing time, sintering time, reaction time, holding time, aging time], symbols: [t], units: [h, s, min], typical: [0, 1.0e+5], traits: [condition, generic]}
frequency: {symbols: [f, ν], units: [Hz, kHz, MHz], typical: [0, 1.0e+15], traits: [condition, generic, logarithmic]}
wavelength: {names: [emission wavelength, excitation wavelength, absorption wavelength], symbols: [λ, λ_max, λ_em], units: [nm, µm, Å], limits: "(0, inf)", typical: [0.01, 1.0e+5]}
magnetic_field: {names: [applied field, applied magnetic field], symbols: [B, H, μ0H], units: [T, Oe, kA/m], typical: [-100, 100], traits: [condition, generic]}
ph: {symbols: [pH], typical: [-1, 15], traits: [condition, generic]}
relative_humidity: {names: [humidity], symbols: [RH], units: ["%"], limits: "[0, inf)", typical: [0, 100], traits: [condition]}
concentration: {names: [molarity], units: [mol/L, mmol/L], limits: "[0, inf)", typical: [0, 60], traits: [condition, generic, logarithmic]}
content: {names: [mass fraction, weight fraction, mole fraction, atomic fraction, volume fraction, weight percent, atomic percent], units: ["%", ppm], limits: [0, 100], traits: [generic]}

# Atoms, nuclei and molecules
atomic_number: {names: [atomic no, proton number, nuclear charge], limits: [0, 172], typical: [1, 118], traits: [integer, generic]}
mass_number: {names: [nucleon number], limits: "[1, inf)", typical: [1, 300], traits: [integer, generic]}
molar_mass: {names: [molecular weight, molecular mass, formula weight, formula mass, molar weight, mol weight, mol wt, atomic mass, atomic weight, relative atomic mass, relative molecular mass], symbols: [MW, Mw, mw, M, M_r], units: [g/mol, kg/mol, Da], limits: "(0, inf)", typical: [1, 1.0e+7]}
charge: {names: [ionic charge, ion charge, formal charge, net charge, total charge], typical: [-8, 8], traits: [generic]}
oxidation_state: {names: [oxidation number, valence, valency], limits: [-5, 9], typical: [-4, 8], traits: [generic]}
coordination_number: {limits: "[0, inf)", typical: [1, 24]}
electronegativity: {names: [Pauling electronegativity, en pauling], symbols: [EN], limits: "(0, inf)", typical: [0.7, 4.2]}
ionization_energy: {names: [ionisation energy, ionization potential, first ionization energy], symbols: [IE, IP], units: [eV, kJ/mol], limits: "(0, inf)", typical: [3, 25]}
electron_affinity: {symbols: [EA], units: [eV, kJ/mol], typical: [-3, 6]}
proton_affinity: {names: [gas basicity], units: [kJ/mol, kcal/mol], limits: "(0, inf)", typical: [100, 1900]}
atomic_radius: {names: [metallic radius], units: [pm, Å], limits: "(0, inf)", typical: [25, 300]}
covalent_radius: {units: [pm, Å], limits: "(0, inf)", typical: [25, 270]}
ionic_radius: {names: [Shannon radius, crystal radius], units: [Å, pm], typical: [0.1, 2.3]}
van_der_waals_radius: {names: [vdw radius], units: [pm, Å], limits: "(0, inf)", typical: [100, 450]}
bond_length: {names: [bond distance, interatomic distance], units: [Å, pm, nm], limits: "(0, inf)", typical: [0.7, 4]}
polarizability: {names: [dipole polarizability, polarisability], units: [Å^3, bohr^3], limits: "(0, inf)", typical: [0.1, 500]}
dipole_moment: {units: [debye], typical: [0, 20]}
abundance: {names: [natural abundance, isotopic abundance], units: ["%", ppm], limits: "[0, inf)", typical: [0, 100], traits: [logarithmic]}
half_life: {units: [s, h, year], limits: "(0, inf)", traits: [logarithmic]}

# Crystals and microstructure
lattice_constant: {names: [lattice parameter, lattice const, latt const, lat const, lattice param, cell parameter, cell length, lattice a, lattice b, lattice c, cell a, cell b, cell c], symbols: [a, b, c, a0], units: [Å, nm, pm], limits: "(0, inf)", typical: [2, 100]}
cell_angle: {names: [lattice angle], symbols: [α, β, γ], units: [deg], limits: "(0, 180)", typical: [30, 150]}
cell_volume: {names: [unit cell volume, lattice volume], symbols: [V, V_cell, volume, vol], units: [Å^3, nm^3], limits: "(0, inf)", typical: [5, 1.0e+5]}
volume_per_atom: {symbols: [vpa], units: [Å^3/atom], limits: "(0, inf)", typical: [5, 120]}
molar_volume: {names: [atomic volume], symbols: [V_m], units: [cm^3/mol, m^3/mol, L/mol], typical: [2, 25000]}
formula_units: {names: [formula units per cell], limits: "(0, inf)", typical: [1, 200]}
site_count: {names: [nsites, number of sites, num sites, natoms, number of atoms, num atoms, atoms per cell], limits: "(0, inf)", typical: [1, 2000], traits: [generic]}
space_group_number: {names: [space group no, space group num, sg number], limits: [1, 230], traits: [integer]}
occupancy: {names: [site occupancy], limits: "[0, inf)", typical: [0, 1]}
tolerance_factor: {names: [Goldschmidt tolerance factor], limits: "(0, inf)", typical: [0.6, 1.2]}
density: {names: [mass density, bulk density, crystal density, theoretical density, apparent density, solid density, liquid density, density of solid, density of liquid], symbols: [ρ, d, Dx], units: [g/cm^3, kg/m^3, g/L], limits: "(0, inf)", typical: [8.0e-5, 23], exceptional: [8.0e-5, 0.015], traits: [generic]}  # gases
relative_density: {units: ["%"], limits: "(0, inf)", typical: [30, 100]}
porosity: {names: [void fraction], units: ["%"], limits: [0, 100]}
crystallinity: {names: [degree of crystallinity], units: ["%"], limits: [0, 100]}
grain_size: {names: [crystallite size, particle size, particle diameter, grain diameter], units: [µm, nm], limits: "(0, inf)", typical: [0.001, 1.0e+4], traits: [logarithmic]}
thickness: {names: [film thickness, layer thickness], units: [nm, µm, mm], limits: "[0, inf)", traits: [logarithmic]}
specific_surface_area: {names: [surface area, BET surface area, BET area], symbols: [S_BET, SSA], units: [m^2/g], limits: "[0, inf)", typical: [0, 8000], traits: [logarithmic]}
pore_volume: {units: [cm^3/g], limits: "[0, inf)", typical: [0, 6]}
pore_size: {names: [pore diameter, pore width], units: [nm, Å], limits: "[0, inf)", typical: [0.2, 1.0e+5], traits: [logarithmic]}

# Phase changes and thermochemistry
melting_point: {names: [melting temperature, melting temp, melting t, melt, freezing point, fusion temperature], symbols: [Tm, T_melt, T_fus, m.p.], units: [K, °C], limits: "(0, inf)", typical: [0.9, 4300]}
boiling_point: {names: [boiling temperature, boiling temp, boiling t, boil, normal boiling point], symbols: [Tb, T_boil, b.p.], units: [K, °C], limits: "(0, inf)", typical: [4, 6300]}
liquidus_temperature: {names: [liquidus], symbols: [T_liq], units: [K, °C], limits: "(0, inf)", typical: [200, 4300]}
solidus_temperature: {names: [solidus], symbols: [T_sol], units: [K, °C], limits: "(0, inf)", typical: [200, 4300]}
glass_transition_temperature: {names: [glass transition], symbols: [Tg], units: [K, °C], limits: "(0, inf)", typical: [100, 1500]}
crystallization_temperature: {symbols: [Tx], units: [K, °C], limits: "(0, inf)", typical: [150, 1600]}
decomposition_temperature: {symbols: [Td], units: [K, °C], limits: "(0, inf)", typical: [200, 3000]}
flash_point: {units: [K, °C], limits: "(0, inf)", typical: [80, 700]}
triple_point_temperature: {units: [K, °C], limits: "(0, inf)", typical: [2, 4800]}
critical_temperature: {names: [critical temp, transition temperature], symbols: [Tc, TC, tc, T_crit], units: [K, °C], limits: "[0, inf)", typical: [0, 15000]}
critical_pressure: {symbols: [Pc, PC, P_crit], units: [MPa, bar, Pa], limits: "(0, inf)", typical: [0.2, 1000]}
critical_volume: {symbols: [Vc, V_crit], units: [cm^3/mol, m^3/mol], limits: "(0, inf)", typical: [40, 3000]}
compressibility_factor: {names: [critical compressibility], symbols: [Zc], limits: "(0, inf)", typical: [0.1, 1.5]}
acentric_factor: {limits: "(-1, inf)", typical: [-0.4, 2]}
vapor_pressure: {names: [vapour pressure, saturation pressure, triple point pressure], symbols: [P_sat, P_vap], units: [Pa, kPa, bar, mmHg], limits: "[0, inf)", traits: [logarithmic]}
formation_enthalpy: {names: [enthalpy of formation, heat of formation], symbols: [ΔHf, ΔfH, dHf, Hf, Hfg, Hfl, Hfs], units: [kJ/mol, kcal/mol, eV/atom], typical: [-15000, 3000]}
formation_gibbs_energy: {names: [Gibbs energy of formation, Gibbs free energy of formation, free energy of formation], symbols: [ΔGf, ΔfG, dGf, Gf, Gfg, Gfl, Gfs], units: [kJ/mol, kcal/mol], typical: [-15000, 3000]}
formation_energy: {names: [formation energy per atom, e form], units: [eV/atom, kJ/mol], typical: [-5, 5]}
energy_above_hull: {names: [e above hull, hull distance], symbols: [E_hull], units: [eV/atom, meV/atom], typical: [0, 5]}
cohesive_energy: {units: [eV/atom, kJ/mol], typical: [-10, 10]}
fusion_enthalpy: {names: [enthalpy of fusion, heat of fusion, fusion heat, heat fusion, melting enthalpy], symbols: [ΔHfus, Hfus], units: [kJ/mol, kcal/mol], limits: "[0, inf)", typical: [0.01, 250]}
vaporization_enthalpy: {names: [enthalpy of vaporization, heat of vaporization, enthalpy of vaporisation, evaporation heat], symbols: [ΔHvap, Hvap], units: [kJ/mol, kcal/mol], limits: "[0, inf)", typical: [0.08, 900]}
sublimation_enthalpy: {names: [enthalpy of sublimation, heat of sublimation], symbols: [ΔHsub, Hsub], units: [kJ/mol, kcal/mol], limits: "(0, inf)", typical: [1, 900]}
entropy: {names: [standard entropy, molar entropy, absolute entropy], symbols: [S, S0, S°, S0g, S0l, S0s], units: [J/(mol K), cal/(mol K)], typical: [-600, 2000], traits: [generic]}  # negative for some aqueous ions
heat_capacity: {names: [molar heat capacity, molar heat], symbols: [Cp, Cv, Cpg, Cpl, Cps], units: [J/(mol K), cal/(mol K)], typical: [-600, 2000]}  # negative for some aqueous ions
specific_heat: {names: [specific heat capacity], symbols: [Cp, cp], units: [J/(g K), J/(kg K)], limits: "(0, inf)", typical: [0.05, 15]}
debye_temperature: {symbols: [θ_D, Θ_D], units: [K], limits: "(0, inf)", typical: [20, 2300]}
activation_energy: {names: [activation barrier, migration barrier, energy barrier], symbols: [Ea, E_act], units: [eV, kJ/mol], typical: [0, 8]}

# Heat, fluids and transport
thermal_conductivity: {names: [total thermal conductivity, thermal cond], symbols: [κ, k, λ, κ_total], units: [W/(m K), W/(cm K), mW/(cm K)], limits: "(0, inf)", typical: [0.003, 3500], exceptional: [0.003, 0.03], traits: [logarithmic]}  # gases
lattice_thermal_conductivity: {symbols: [κ_L, κ_lat], units: [W/(m K)], limits: "(0, inf)", typical: [0.05, 3500], traits: [logarithmic]}
thermal_diffusivity: {units: [mm^2/s, cm^2/s], limits: "(0, inf)", typical: [0.03, 1500], traits: [logarithmic]}
thermal_expansion: {names: [thermal expansion coefficient, coefficient of thermal expansion, coefficient of linear thermal expansion], symbols: [CTE], units: [1/K], typical: [-1.0e-4, 1.0e-3]}
viscosity: {names: [dynamic viscosity], symbols: [η], units: [Pa s, mPa s, cP], limits: "(0, inf)", traits: [logarithmic]}
surface_tension: {symbols: [γ, σ], units: [mN/m, N/m], limits: "[0, inf)", typical: [0.1, 3000]}
contact_angle: {units: [deg], limits: [0, 180]}
diffusion_coefficient: {names: [diffusivity], symbols: [D], units: [cm^2/s, m^2/s], limits: "[0, inf)", typical: [1.0e-25, 2], traits: [logarithmic]}
solubility: {units: [g/L, mol/L], typical: [0, 1.0e+4], traits: [generic, logarithmic]}  # often a logarithm without saying so
speed_of_sound: {names: [sound velocity, velocity of sound, sound speed], units: [m/s, km/s], limits: "(0, inf)", typical: [100, 20000]}

# Mechanics
youngs_modulus: {names: [Young modulus, elastic modulus, modulus of elasticity, tensile modulus], symbols: [E], units: [GPa, MPa], limits: "(0, inf)", typical: [1.0e-6, 1250]}
bulk_modulus: {symbols: [K, B, K_VRH], units: [GPa], limits: "(0, inf)", typical: [0.01, 470]}
shear_modulus: {names: [rigidity modulus, modulus of rigidity], symbols: [G, G_VRH], units: [GPa], limits: "[0, inf)", typical: [0, 580]}
poissons_ratio: {names: [Poisson ratio], limits: [-1, 0.5], typical: [0, 0.5]}  # of an isotropic solid
yield_strength: {names: [yield stress, proof stress], symbols: [YS, σ_y, Rp0.2], units: [MPa, GPa, ksi], limits: "(0, inf)", typical: [1, 7000]}
tensile_strength: {names: [ultimate tensile strength, ultimate strength], symbols: [UTS, Rm], units: [MPa, GPa, ksi], limits: "(0, inf)", typical: [0.1, 8000]}
fracture_strength: {names: [fracture stress, breaking strength], units: [MPa, GPa], limits: "(0, inf)", typical: [0.01, 10000]}
compressive_strength: {units: [MPa, GPa], limits: "[0, inf)", typical: [0.01, 10000]}
flexural_strength: {names: [bending strength, modulus of rupture], units: [MPa], limits: "(0, inf)", typical: [0.1, 5000]}
fatigue_strength: {names: [fatigue limit, endurance limit], units: [MPa], limits: "(0, inf)", typical: [5, 2000]}
elongation: {names: [ductility, elongation at break, total elongation, strain at break], units: ["%"], limits: "[0, inf)", typical: [0, 2000]}
reduction_of_area: {names: [reduction in area], units: ["%"], limits: [0, 100]}
hardness: {names: [Vickers hardness, Brinell hardness, Knoop hardness, microhardness], symbols: [HV], units: [GPa, MPa], limits: "(0, inf)", typical: [1.0e-4, 150], traits: [generic]}
mohs_hardness: {names: [mineral hardness], limits: "(0, 10]"}
fracture_toughness: {symbols: [K_IC, KIc, K1c], units: [MPa m^0.5], limits: "(0, inf)", typical: [0.1, 400]}
impact_energy: {names: [Charpy energy, Charpy impact energy], units: [J], limits: "[0, inf)", typical: [0, 500]}

# Electrons and light
band_gap: {names: [energy gap, optical gap, direct gap, indirect gap, HOMO LUMO gap], symbols: [Eg, E_gap, gap], units: [eV, meV], limits: "[0, inf)", typical: [0, 15]}
work_function: {units: [eV], limits: "(0, inf)", typical: [1, 8]}
electrical_conductivity: {names: [electric conductivity, electronic conductivity], symbols: [σ, conductivity], units: [S/cm, S/m], limits: "[0, inf)", typical: [1.0e-20, 1.0e+6], traits: [logarithmic]}
ionic_conductivity: {names: [ion conductivity, proton conductivity], symbols: [σ_ion], units: [S/cm, mS/cm, S/m], limits: "[0, inf)", typical: [1.0e-20, 5], traits: [logarithmic]}
electrical_resistivity: {names: [resistivity], symbols: [ρ], units: [ohm m, ohm cm, mohm cm, µohm cm], limits: "[0, inf)", traits: [logarithmic]}
sheet_resistance: {units: [ohm], limits: "[0, inf)", traits: [logarithmic]}
carrier_concentration: {names: [carrier density], symbols: [n, n_H], units: [cm^-3, m^-3], typical: [-1.0e+24, 1.0e+24], traits: [logarithmic]}  # a sign may give the carrier type
carrier_mobility: {names: [mobility, Hall mobility, electron mobility, hole mobility], symbols: [μ, μ_H], units: [cm^2/(V s)], typical: [-1.0e+6, 1.0e+6], traits: [logarithmic]}
seebeck_coefficient: {names: [Seebeck, thermopower], symbols: [S, α], units: [µV/K, mV/K, V/K], typical: [-2000, 2000]}
power_factor: {symbols: [PF], units: [µW/(cm K^2), mW/(m K^2), W/(m K^2)], limits: "[0, inf)", typical: [0, 400], traits: [logarithmic]}
thermoelectric_figure_of_merit: {symbols: [ZT, zT, zt], limits: "[0, inf)", typical: [0, 3.2]}
dielectric_constant: {names: [relative permittivity, static dielectric constant], symbols: [ε_r], limits: "[1, inf)", typical: [1, 1.0e+6], traits: [logarithmic]}
loss_tangent: {names: [dielectric loss, dissipation factor], symbols: [tan δ], limits: "[0, inf)", typical: [0, 10], traits: [logarithmic]}
breakdown_strength: {names: [dielectric strength, breakdown field], units: [MV/m, kV/cm], limits: "(0, inf)", typical: [0.1, 3000]}
piezoelectric_coefficient: {symbols: [d33, d31], units: [pC/N], typical: [-3000, 5000]}
remanent_polarization: {names: [spontaneous polarization], symbols: [Pr, Ps], units: [µC/cm^2], typical: [0, 160]}
refractive_index: {names: [index of refraction], symbols: [nD], limits: "(0, inf)", typical: [1, 7]}
abbe_number: {limits: "(0, inf)", typical: [10, 110]}
reflectance: {names: [reflectivity], units: ["%"], limits: [0, 100]}
transmittance: {units: ["%"], limits: [0, 100]}
quantum_yield: {names: [photoluminescence quantum yield], symbols: [PLQY], units: ["%"], limits: "[0, inf)", typical: [0, 100]}
light_yield: {limits: "[0, inf)", typical: [0, 1.5e+5]}
decay_time: {names: [carrier lifetime, fluorescence lifetime], units: [ns, µs], limits: "(0, inf)", traits: [logarithmic]}

# Magnets and superconductors
curie_temperature: {names: [Curie point, Curie temp], symbols: [T_Curie], units: [K, °C], limits: "[0, inf)", typical: [0, 1500]}
neel_temperature: {names: [Néel temperature, Neel point], symbols: [TN], units: [K, °C], limits: "[0, inf)", typical: [0, 1600]}
magnetic_moment: {names: [mag moment, total magnetization, effective moment], symbols: [μ_eff, magmom], units: [µB], typical: [-200, 200]}
saturation_magnetization: {names: [saturation magnetisation], symbols: [Ms], units: [emu/g, A m^2/kg, kA/m, T], limits: "[0, inf)", typical: [0, 350]}
remanence: {names: [remanent magnetization, remanent flux density], symbols: [Br, Mr], units: [T, kG, emu/g], limits: "[0, inf)", typical: [0, 2.5]}
coercivity: {names: [coercive field, coercive force], symbols: [Hc, Hcj], units: [kA/m, Oe, T], limits: "[0, inf)", typical: [0, 10000], traits: [logarithmic]}
energy_product: {names: [maximum energy product], symbols: [BHmax], units: [kJ/m^3, MGOe], limits: "[0, inf)", typical: [0, 520]}
magnetic_susceptibility: {typical: [-1, 1.0e+6]}
superconducting_temperature: {names: [superconducting transition temperature, superconducting critical temperature, superconduction temperature], units: [K], limits: "[0, inf)", typical: [0, 260]}
upper_critical_field: {symbols: [Hc2, Bc2], units: [T], limits: "[0, inf)", typical: [0, 300]}
critical_current_density: {symbols: [Jc], units: [A/cm^2], limits: "[0, inf)", typical: [0, 1.0e+9], traits: [logarithmic]}

# Cells, devices and catalysts
voltage: {names: [average voltage, cell voltage, discharge voltage, electrode potential], units: [V, mV], typical: [-4, 6], traits: [generic]}
specific_capacity: {names: [gravimetric capacity, discharge capacity, reversible capacity, theoretical capacity], symbols: [capacity], units: [mAh/g], limits: "[0, inf)", typical: [0, 4200]}
volumetric_capacity: {units: [mAh/cm^3], limits: "[0, inf)", typical: [0, 10000]}
specific_energy: {names: [gravimetric energy, gravimetric energy density], units: [Wh/kg], typical: [0, 12000]}
specific_capacitance: {units: [F/g], limits: "[0, inf)", typical: [0, 4000]}
coulombic_efficiency: {units: ["%"], limits: "[0, inf)", typical: [0, 110]}
capacity_retention: {units: ["%"], limits: "[0, inf)", typical: [0, 120]}
power_conversion_efficiency: {symbols: [PCE], units: ["%"], limits: [0, 100], typical: [0, 48]}
open_circuit_voltage: {symbols: [Voc, VOC, OCV], units: [V, mV], typical: [0, 6]}
short_circuit_current_density: {names: [short circuit current], symbols: [Jsc, JSC], units: [mA/cm^2, A/m^2], typical: [-50, 50]}  # either sign convention
fill_factor: {symbols: [FF], units: ["%"], limits: [0, 100], typical: [20, 90]}
overpotential: {units: [mV, V], typical: [-2000, 2000]}
tafel_slope: {units: [mV], typical: [-500, 500]}
faradaic_efficiency: {units: ["%"], limits: "[0, inf)", typical: [0, 105]}
selectivity: {units: ["%"], limits: "[0, inf)", traits: [generic]}
reaction_yield: {names: [isolated yield, product yield], units: ["%"], limits: [0, 100]}
turnover_frequency: {symbols: [TOF], units: [1/s, 1/h], limits: "[0, inf)", traits: [logarithmic]}
adsorption_energy: {symbols: [E_ads], units: [eV, kJ/mol], typical: [-12, 5]}
corrosion_rate: {units: [mm/year], limits: "[0, inf)", traits: [logarithmic]}
loss_on_ignition: {symbols: [LOI], units: ["%"], limits: "(-inf, 100]", typical: [-3, 50]}  # oxidation of iron adds mass
