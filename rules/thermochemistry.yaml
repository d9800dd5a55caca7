version: 1
description: Phase changes, critical constants, enthalpies and heat capacities of pure substances.

extends: [common]

# Handbooks often omit units. Where one is assumed, the rules only compare like with like.
columns:
  formula:
    from: [molecular formula]
  substance:
    type: text
    required: false
    description: A name such as 2-butanol, which is no formula.
    from: [name, chemical, chemical name, substance name, compound name, species]
  melting_point: &comparable {quantity: melting_point, range: null, limits: keep, required: false, from: [Tm, T_fus]}
  boiling_point: {<<: *comparable, quantity: boiling_point, from: [Tb, T_boil]}
  Tmin: {unit: K, limits: keep, required: false, from: [minimum temperature, "temperature, Tmin", T_low]}
  Tmax: {unit: K, limits: keep, required: false, from: [maximum temperature, "temperature, Tmax", T_high]}
  Tc: {<<: *comparable, quantity: critical_temperature, from: [TC, T_crit]}
  Pc: {quantity: critical_pressure, assume_unit: false, limits: keep, required: false, from: [PC, P_crit]}
  Vc: {quantity: critical_volume, assume_unit: false, limits: keep, required: false, from: [V_crit]}
  Zc: {quantity: compressibility_factor, limits: keep, required: false}
  acentric_factor: {quantity: acentric_factor, limits: keep, required: false, from: [ω, omega]}

  fusion_enthalpy: {quantity: fusion_enthalpy, limits: keep, required: false, from: [ΔHfus, Hfus]}
  vaporization_enthalpy: {quantity: vaporization_enthalpy, limits: keep, required: false, from: [ΔHvap, Hvap]}
  sublimation_enthalpy: {quantity: sublimation_enthalpy, limits: keep, required: false, from: [ΔHsub, Hsub]}
  gas_enthalpy: {unit: kJ/mol, limits: keep, required: false, from: [Hfg, ΔHf(g), ΔfH(g), Hf gas]}
  liquid_enthalpy: {unit: kJ/mol, limits: keep, required: false, from: [Hfl, ΔHf(l), ΔfH(l), Hf liquid]}
  gas_entropy: {unit: J/(mol K), range: "[0, inf)", on_fail: flag, limits: keep, required: false, from: [S0g, S(g), S°(g), S gas]}
  liquid_entropy: {unit: J/(mol K), range: "[0, inf)", on_fail: flag, limits: keep, required: false, from: [S0l, S(l), S°(l), S liquid]}
  Cp: {<<: *comparable, quantity: heat_capacity, from: [isobaric heat capacity]}
  Cv: {unit: J/(mol K), limits: keep, required: false, from: [isochoric heat capacity]}

  reaction_enthalpy: {unit: kJ/mol, assume_unit: false, limits: keep, required: false, from: [ΔH, ΔrH, ΔH°, dH]}
  reaction_entropy: {unit: J/(mol K), assume_unit: false, limits: keep, required: false, from: [ΔS, ΔrS, ΔS°, dS]}
  reaction_gibbs_energy: {unit: kJ/mol, assume_unit: false, limits: keep, required: false, from: [ΔG, ΔrG, ΔG°, dG]}

rules:
  - name: melts-before-boiling
    check: melting_point <= boiling_point
    tolerance: 30 + 25%
    on_fail: flag
    why: Only a substance that sublimes, such as arsenic or CO₂, melts somewhat above its boiling point.
  - name: boils-below-critical-point
    check: boiling_point < Tc
    on_fail: flag
    why: There is no liquid above the critical temperature.
  - name: temperature-range
    check: Tmin <= Tmax
    on_fail: flag
    why: A range of validity starts at its lower end.
  - name: critical-compressibility
    check: Zc == Pc * Vc / (k_B * Tc)
    tolerance: 3%
    on_fail: flag
    why: The definition of the compressibility factor.
  - name: plausible-compressibility
    check: 0.1 <= Zc <= 0.5
    says: "A critical compressibility of {Zc} is outside 0.1 to 0.5"
    on_fail: flag
    why: Fluids lie between hydrogen fluoride's 0.12 and the van der Waals gas's 0.375, give or take.
  - name: fusion-below-vaporization
    check: fusion_enthalpy <= vaporization_enthalpy
    on_fail: flag
    why: Melting loosens the bonds that boiling breaks.
  - name: sublimation-sum
    check: sublimation_enthalpy == fusion_enthalpy + vaporization_enthalpy
    tolerance: 30%
    on_fail: flag
    why: Hess's law, with room for values at different temperatures.
  - name: gas-above-liquid
    check: liquid_enthalpy <= gas_enthalpy
    on_fail: flag
    why: Evaporation takes heat.
  - name: gas-entropy
    check: liquid_entropy <= gas_entropy
    on_fail: flag
    why: Evaporation raises the entropy.
  - name: heat-capacities-in-order
    check: Cv <= Cp
    on_fail: flag
    why: At constant pressure, heat also does the work of expansion.
  - name: gibbs-energy
    check: reaction_gibbs_energy == reaction_enthalpy - default(T, quantity(298.15, 'K')) * reaction_entropy
    tolerance: 1 + 2%
    on_fail: flag
    why: The definition of the Gibbs energy, at 298.15 K unless a column gives the temperature.
