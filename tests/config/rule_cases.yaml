# For each pack: a sound row, and for each rule the cells that break it. `with` first changes the
# row into another that keeps the rule; a null drops a column.
common:
  row: {T (K): 300}
  rules:
    above-absolute-zero: {bad: {T (K): -40}}

nasicon:
  row: {formula: Na1.4Zr1.6Sc0.4P3O12, Occu_6b: 0.95, Occu_18e: 0.15, Occu_36f: 0, C_Na: 8.4,
        Occu_M1: 0.8, Occu_M2: 0.2, Radius_M1: 0.72, Radius_M2: 0.745, avg_Radius_M: 0.725,
        Valence_M1: 4, Valence_M2: 3, avg_Valence_M: 3.8, Occu_X1: 0.75, Occu_X2: 0.25,
        Radius_X1: 0.17, Radius_X2: 0.26, avg_Radius_X: 0.1925, Valence_X1: 5, Valence_X2: 4,
        avg_Valence_X: 4.75, a: 8.815, c: 22.746, V: 1530.7, BT1: 2.21, BT2: 2.25, Min_BT: 2.21,
        Entropy_6b: 9.9, Entropy_18e: 63.3, Entropy_36f: 0, Entropy_Na: 73.2}
  rules:
    sodium-only: {bad: {formula: Na0.5Rb0.5Zr2P3O12}}
    hexagonal-volume: {bad: {V: 1503.7}}
    sodium-per-cell: {bad: {C_Na: 1.4}}
    octahedral-occupancy: {bad: {Occu_M2: 0.4}}
    tetrahedral-occupancy: {bad: {Occu_X2: 0.75}}
    mean-radius-M: {bad: {avg_Radius_M: 0.752}}
    mean-radius-X: {bad: {avg_Radius_X: 0.2925}}
    mean-valence-M: {bad: {avg_Valence_M: 3.2}}
    mean-valence-X: {bad: {avg_Valence_X: 4.25}}
    narrowest-bottleneck: {bad: {Min_BT: 2.25}}
    two-bottlenecks: {bad: {BT2: 2.21}}
    sodium-entropy: {bad: {Entropy_Na: 63.3}}

perovskite:
  row: {formula: SrTiO3, A: Sr, B: Ti, v(A): 2, v(B): 4, rA: 1.44, rB: 0.605, t: 1.002, μ: 0.432, τ: 3.804}
  rules:
    tolerance-factor: {bad: {t: 0.902}}
    octahedral-factor:
      with: {formula: CsPbI3, rA: 1.88, rB: 1.19, rX: 2.2, μ: 0.541}
      bad: {μ: 0.85}
    bartel-factor: {bad: {τ: 4.804}}
    valences-cancel: {bad: {v(B): 3}}
    occupied-a-site: {bad: {rA: 0}}
    sites-in-formula: {bad: {B: Zr}}

crystal:
  row: {formula: NaCl, space group: Fm-3m, space group number: 225, crystal system: Cubic, a: 5.641,
        b: 5.641, c: 5.641, alpha: 90, beta: 90, gamma: 90, volume: 179.5, density: 2.163, Z: 4,
        nelements: 2, cell composition: Na4Cl4}
  rules:
    space-group-number: {bad: {space group number: 221}}
    crystal-system: {bad: {crystal system: Tetragonal}}
    cubic-axes: {bad: {c: 5.461}}
    equal-axes:
      with: {space group: P4_2/mnm, a: 4.594, b: 4.5941, c: 2.959}
      bad: {b: 4.954}
    cell-symmetry:
      with: {a: 3.989, b: 3.989, c: 3.989, alpha: 60, beta: 60, gamma: 60}
      bad: {gamma: 66}
    cell-closes: {bad: {alpha: 30, beta: 40}}
    cell-volume:
      with: {a: 5.15, b: 5.21, c: 5.32, beta: 99.2, volume: 140.9}
      bad: {volume: 145.7}
    right-angled-volume: {with: {alpha: null, b: null, c: null}, bad: {volume: 197.5}}
    orthorhombic-volume:
      with: {space group: Pnma, alpha: null, a: 10.33, b: 6.01, c: 4.69, volume: 291.2}
      bad: {volume: 219.2}
    hexagonal-axes-volume:
      with: {space group: P6_3mc, alpha: null, a: 3.25, c: 5.207, volume: 47.63}
      bad: {volume: 55.01}
    cell-density: {with: {Z: null, nsites: 8}, bad: {density: 2.613}}
    measured-density: {with: {measured density: 1.9}, bad: {measured density: 2.613}}
    plausible-density: {bad: {density: 216.3}}
    cell-contents: {bad: {cell composition: Na0.4Cl4}}
    element-count: {bad: {nelements: 3}}

thermoelectric:
  row: {formula: Bi2Te3, T (K): 300, S (μV/K): -200, σ (S/cm): 1000, ρ (mΩ cm): 1.01, κ (W/mK): 1.5,
        κ_L (W/mK): 1.01, κ_e (W/mK): 0.49, PF (mW/mK2): 4.01, ZT: 0.81, n (cm-3): 3.1e+19, μ (cm2/Vs): 201}
  rules:
    figure-of-merit: {with: {σ (S/cm): null}, bad: {ZT: 0.081}}
    power-factor: {bad: {PF (mW/mK2): 40.1}}
    merit-from-power-factor: {with: {S (μV/K): null}, bad: {ZT: 1.81}}
    resistivity: {bad: {ρ (mΩ cm): 10.1}}
    heat-carriers-add-up: {bad: {κ_e (W/mK): 0.94}}
    lattice-part: {bad: {κ_L (W/mK): -0.1}}
    wiedemann-franz: {with: {κ (W/mK): 0.5}, bad: {κ (W/mK): 0.3}}
    drude: {bad: {n (cm-3): 3.1e+20}}
    plausible-merit: {bad: {ZT: 8.1}}
    plausible-seebeck: {with: {T (K): null}, bad: {S (μV/K): -20000}}
    plausible-conductivity: {bad: {σ (S/cm): 1.0e+7}}
    plausible-thermal-conductivity: {bad: {κ (W/mK): 15000}}

ionic-conductor:
  row: {formula: Li7La3Zr2O12, T (°C): 25, conductivity (mS/cm): 0.51, σ_total (S/cm): 0.00051,
        σ_bulk (S/cm): 0.00072, log σ: -3.29, Ea (eV): 0.32}
  rules:
    charge-balance: {bad: {formula: Li7La3Zr2O21}}
    plausible-ionic-conductivity: {bad: {conductivity (mS/cm): 51000}}
    plausible-at-room-temperature: {bad: {conductivity (mS/cm): 510}}
    boundaries-resist: {bad: {σ_total (S/cm): 0.0051}}
    logarithm: {bad: {log σ: -2.39}}
    plausible-activation-energy: {bad: {Ea (eV): 31}}

battery:
  row: {formula: LiFePO4, working_ion: Li, formula_charge: FePO4, formula_discharge: LiFePO4,
        average_voltage: 3.45, capacity_grav: 169.9, capacity_vol: 611.6, energy_grav: 586.2,
        energy_vol: 2110, theoretical capacity: 169.9, electrons: 1, CE: 99.2, fracA_charge: 0.001,
        fracA_discharge: 0.143, Property: Voltage, Value: 3450, Unit: mV}
  rules:
    specific-energy: {bad: {energy_grav: 856.2}}
    energy-density: {bad: {energy_vol: 1210}}
    capacity-from-formulas:
      with: {working_ion: Mg, formula_charge: Mo3S4, formula_discharge: MgMo3S4, capacity_grav: 121.7}
      bad: {capacity_grav: 60.9}
    theoretical-capacity: {bad: {theoretical capacity: 196.9}}
    within-theory: {bad: {capacity_grav: 269.9}}
    cathode-runs-out: {with: {formula_discharge: null}, bad: {capacity_grav: 1699}}
    ion-fraction-charged: {bad: {fracA_charge: 0.143}}
    ion-fraction-discharged: {bad: {fracA_discharge: 0.413}}
    positive-voltage: {bad: {average_voltage: -3.45}}
    plausible-voltage: {bad: {average_voltage: 34.5}}
    plausible-capacity: {bad: {capacity_grav: 16990}}
    plausible-potential: {with: {reference electrode: SHE, average_voltage: -0.76}, bad: {average_voltage: -7.6}}
    plausible-initial-efficiency: {with: {ICE: 149}, bad: {ICE: 914}}
    plausible-efficiency: {bad: {CE: 992}}
    mined-voltage: {bad: {Unit: V}}
    mined-capacity:
      with: {Property: Capacity, Value: 372, Unit: Gram^(-1.0)  Hour^(1.0)  MilliAmpere^(1.0)}
      bad: {Value: 37200}
    mined-efficiency: {with: {Property: Coulombic Efficiency, Value: 98, Unit: "%"}, bad: {Value: 980}}

mechanical:
  row: {C11: 168.4, C12: 121.4, C44: 75.4, K_VRH: 137.1, G_VRH: 47.3, E: 127.3, poisson_ratio: 0.345,
        K_Voigt: 137.1, K_Reuss: 137.1, G_Voigt: 54.6, G_Reuss: 40.0, elastic_anisotropy: 1.83,
        B/G: 2.9, G/B: 0.345, YS: 70, UTS: 220, elongation: 45, uniform elongation: 35,
        hardness (HV): 50, Record Type: YieldStrength, Raw Value: 70, Raw Units: (MPa)}
  rules:
    youngs-modulus: {bad: {E: 172.3}}
    poisson-ratio: {bad: {poisson_ratio: 0.435}}
    youngs-from-shear: {with: {K_VRH: null}, bad: {E: 172.3}}
    poisson-bounds: {bad: {poisson_ratio: 3.45}}
    pugh-ratio: {bad: {B/G: 0.345}}
    inverse-pugh-ratio: {bad: {G/B: 2.9}}
    hill-bulk: {bad: {K_VRH: 131.7}}
    hill-shear: {bad: {G_VRH: 43.7}}
    bounds-in-order: {bad: {G_Voigt: 40.0, G_Reuss: 54.6}}
    universal-anisotropy: {bad: {elastic_anisotropy: 1.38}}
    voigt-bound: {bad: {K_VRH: 173.1}}
    positive-bulk-modulus: {bad: {K_VRH: -137.1}}
    positive-shear-modulus: {bad: {G_VRH: -47.3}}
    plausible-youngs-modulus: {bad: {E: 1723}}
    stable-in-shear: {bad: {C44: -75.4}}
    stable-in-plane: {bad: {C12: 211.4}}
    stable-along-axis: {with: {C13: 60, C33: 180}, bad: {C33: 18}}
    yields-before-breaking: {bad: {YS: 700}}
    below-ideal-strength: {bad: {UTS: 42000}}
    necks-before-breaking: {bad: {uniform elongation: 53}}
    plausible-hardness: {bad: {hardness (HV): 50000}}
    mined-strength: {bad: {Raw Value: 700, Raw Units: GPa}}
    mined-modulus: {with: {Record Type: YoungsModulus, Raw Value: 127000}, bad: {Raw Units: GPa}}

band-gap:
  row: {formula: GaAs, band_gap: 1.42, dir_gap: 1.42, gap pbe: 0.51, gap hse: 1.21, cbm: -4.07, vbm: -5.49,
        absorption edge (nm): 873, is_metal: false, is_gap_direct: true, Property: Band gap,
        Value: 1420, Unit: meV}
  rules:
    plausible-gap: {bad: {band_gap: 21.4}}
    gap-sign: {bad: {band_gap: -1.42}}
    direct-gap-sign: {bad: {dir_gap: -1.42}}
    indirect-gap-sign: {with: {ind_gap: 1.42}, bad: {ind_gap: -1.42}}
    hybrid-gap-sign: {bad: {gap hse: -1.21}}
    direct-not-below-indirect: {bad: {dir_gap: 1.14}}
    direct-is-fundamental: {bad: {dir_gap: 2.41}}
    band-edges: {bad: {vbm: -5.94}}
    absorption-edge: {bad: {absorption edge (nm): 387}}
    metals-have-no-gap: {with: {is_metal: true, band_gap: 0}, bad: {band_gap: 1.42}}
    insulators-have-a-gap: {bad: {band_gap: 0}}
    semilocal-gap-is-lower: {bad: {gap pbe: 5.1}}
    mined-gap: {bad: {Unit: eV}}

superconductor:
  row: {formula: MgB2, Tc: 39, Tc_onset: 39.5, pressure (GPa): 0, Hc1 (mT): 30, Hc2 (T): 13.2,
        ξ (nm): 5.01, penetration depth (nm): 130, κ_GL: 26, Property: Tc, Value: 39, Unit: K}
  rules:
    below-room-temperature: {with: {formula: LaH10, Tc: 250}, bad: {Tc: 520}}
    cuprate-record: {with: {formula: HgBa2Ca2Cu3O8, Tc: 134}, bad: {Tc: 314}}
    record-without-copper-or-hydrogen: {bad: {Tc: 139}}
    hydrides-need-pressure: {bad: {formula: H3S, Tc: 203}}
    onset-comes-first: {bad: {Tc_onset: 35.9}}
    fields-in-order: {bad: {Hc1 (mT): 30000}}
    coherence-length: {bad: {ξ (nm): 50.1}}
    ginzburg-landau-parameter: {bad: {κ_GL: 62}}
    mined-critical-temperature: {bad: {Value: 390}}

alloy:
  row: {Fe: 68, Cr: 17, Ni: 12, Mo: 2.1, Mn: 1.2, C: 0.03, N: 0.05, P: 0.02, PREN: 24.7, YS: 290,
        UTS: 580, fatigue strength: 260, solidus: 1375, liquidus: 1400}
  rules:
    contents-fit: {bad: {Cr: 71}}
    plausible-impurities: {bad: {P: 40}}
    carbon-equivalent:
      with: {Fe: null, Cr: 0.1, Ni: 0.15, Mo: 0, C: 0.18, Ceq: 0.41}
      bad: {Ceq: 0.14}
    pitting-resistance: {bad: {PREN: 42.7}}
    yield-within-tensile: {bad: {YS: 920}}
    fatigue-below-tensile: {bad: {fatigue strength: 620}}
    melting-range: {bad: {solidus: 1735}}
    austenite-range: {with: {Ac1: 727, Ac3: 850}, bad: {Ac3: 580}}
    martensite-range: {with: {Ms: 350, Mf: -20}, bad: {Mf: 420}}

magnetic:
  row: {formula: Nd2Fe14B, Tc: 585, Ms: 160, Mr: 128, Mr/Ms: 0.8, Br (kG): 13, Js (T): 1.6,
        Hcj (kOe): 14, Hcb (kA/m): 980, Ha (kOe): 73, BHmax (MGOe): 41}
  rules:
    plausible-curie-temperature: {bad: {Tc: 5850}}
    curie-needs-moments: {bad: {formula: Al2O3}}
    remanence-below-saturation: {bad: {Mr: 182}}
    squareness-ratio: {bad: {Mr/Ms: 0.6}}
    remanence-below-polarization: {bad: {Br (kG): 18}}
    energy-product-limit: {bad: {BHmax (MGOe): 47}}
    coercivities-in-order: {bad: {Hcb (kA/m): 1280}}
    coercivity-below-anisotropy: {bad: {Hcj (kOe): 140}}
    mined-ordering-temperature:
      with: {property: Curie temperature, value: 770, unit: °C}
      bad: {value: 7700}

solar-cell:
  row: {PCE (%): 21.1, Voc (mV): 1100, Jsc: 24, FF: 0.8, Eg: 1.55, Vmp: 0.95, Jmp: 22.2}
  rules:
    efficiency-from-fraction: {bad: {PCE (%): 12.1}}
    efficiency-from-percentage: {with: {FF: 80}, bad: {Jsc: 2.4}}
    voltage-below-gap: {bad: {Voc (mV): 1700}}
    plausible-current: {bad: {Jsc: -240}}
    current-below-photon-flux: {bad: {Jsc: 42}}
    record-efficiency: {bad: {PCE (%): 81}}
    power-point-voltage: {bad: {Vmp: 1.95}}
    power-point-current: {bad: {Jmp: 32.2}}

thermochemistry:
  row: {name: water, Tm (°C): 0, Tb (°C): 100, Tc (K): 647.1, Pc (MPa): 22.06, Vc (cm3/mol): 55.9,
        Zc: 0.229, Tmin: 273, Tmax: 373, Hfus: 6.0, Hvap: 45.1, Hsub: 51.1, Hfg: -241.8, Hfl: -285.8,
        S0g: 188.8, S0l: 70.0, Cp: 33.6, Cv: 25.3, ΔH (kJ/mol): -285.8, ΔS (J/(mol K)): -163.3,
        ΔG (kJ/mol): -237.1}
  rules:
    melts-before-boiling: {bad: {Tm (°C): 273}}
    boils-below-critical-point: {bad: {Tb (°C): 473}}
    temperature-range: {bad: {Tmax: 37}}
    critical-compressibility: {bad: {Zc: 0.292}}
    plausible-compressibility: {bad: {Zc: 2.29}}
    fusion-below-vaporization: {bad: {Hfus: 60}}
    sublimation-sum: {bad: {Hsub: 5.11}}
    gas-above-liquid: {bad: {Hfl: 285.8}}
    gas-entropy: {bad: {S0g: 18.88}}
    heat-capacities-in-order: {bad: {Cv: 52.3}}
    gibbs-energy: {bad: {ΔG (kJ/mol): -273.1}}

geochemistry:
  row: {SiO2: 49.5, TiO2: 1.5, Al2O3: 15.5, Fe2O3: 2.0, FeO: 8.5, FeOT: 10.3, Fe2O3T: 11.45, MgO: 7.5,
        CaO: 11.2, Na2O: 2.6, K2O: 0.4, Na2O+K2O: 3.0, Total: 98.7}
  rules:
    oxides-fit: {bad: {Al2O3: 51.5}}
    total-covers-oxides: {bad: {Total: 78.9}}
    plausible-total: {bad: {Total: 987}}
    total-iron-as-ferrous: {bad: {FeOT: 13.0}}
    total-iron-as-ferric: {bad: {Fe2O3T: 14.15}}
    iron-totals-agree: {bad: {FeOT: 11.45}}
    alkali-sum: {bad: {Na2O+K2O: 3.6}}
