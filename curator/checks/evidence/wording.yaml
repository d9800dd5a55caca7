# How prose refers to the quantities of config/quantities.yaml, beyond their names and symbols.
# `names` and `symbols` would be ambiguous as a header. A word that starts with one of `stems`
# shows that a passage is about the quantity.
quantities:
  band_gap: {names: [gap, absorption edge, band edge], symbols: [Eg, E_BG, E_opt], stems: [semiconduct, insulat]}
  curie_temperature: {names: [transition temperature, ordering temperature, critical temperature, ferromagnetic transition, ferroelectric transition, ferrimagnetic transition], symbols: [Tc, T_FM], stems: [ferromagnet, ferrimagnet, ferroelectric, magnetic order, magnetic transition, magnetic phase transition]}
  neel_temperature: {names: [transition temperature, ordering temperature, antiferromagnetic transition], symbols: [T_AF, T_AFM, T_Neel], stems: [antiferromagnet, néel, magnetic order]}
  superconducting_temperature: {names: [transition temperature, critical temperature, superconducting transition, superconductivity, zero resistance, zero resistivity], symbols: [Tc, T_SC, SC], stems: [superconduct, meissner, diamagnet]}
  critical_temperature: {names: [curie temperature, superconducting transition, superconductivity], stems: [superconduct, ferromagnet, transition]}
  melting_point: {names: [melts, melting]}
  boiling_point: {names: [boils, boiling]}
  decomposition_temperature: {stems: [decompos, stable]}
  yield_strength: {names: [yield, yield point, offset strength], symbols: [σ_0.2, σ_YS, TYS, CYS], stems: [strength]}
  tensile_strength: {names: [ultimate stress, tensile stress], symbols: [σ_UTS, σ_b, σ_u, TS], stems: [strength]}
  elongation: {names: [fracture strain, strain to failure, plasticity], symbols: [EL], stems: [strain]}
  youngs_modulus: {names: [stiffness]}
  specific_capacity: {stems: [deliver, discharg, cycl, retain]}
  voltage: {names: [potential, plateau]}
  thermoelectric_figure_of_merit: {names: [figure of merit, figures of merit]}
  refractive_index: {names: [index], symbols: [n, RI, n_o, n_e], stems: [refract]}
  dielectric_constant: {names: [permittivity], symbols: [ε, κ, k], stems: [dielectric]}
  ionic_conductivity: {symbols: [σ], stems: [conduct]}
  electrical_conductivity: {stems: [conduct]}
  power_conversion_efficiency: {names: [efficiency], symbols: [η]}

# Quantities outside the catalog with which a value is confused, by a unit of their dimension.
other_names:
  eV: [binding energy, photon energy, excitation energy, Hubbard U, Fermi level, Fermi energy, band offset, band width, spin gap, superconducting gap, pseudogap, Urbach energy, exciton, phonon, cutoff energy, kinetic energy, thermal energy]
  K: [Weiss temperature, Weiss constant, paramagnetic Curie temperature, blocking temperature, compensation temperature, Kondo temperature, freezing temperature, spin reorientation, spin glass, structural transition, structural phase transition, martensitic transition, Verwey transition, charge density wave, spin density wave, charge ordering, antiferromagnetic transition, transition width, growth temperature, operating temperature, temperature range, temperature span]
  MPa: [shear strength, flow stress, residual stress, applied stress]
