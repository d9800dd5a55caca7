version: 1
description: Critical temperatures against each family's record, and critical fields and lengths.

# There is no charge balance here: doping away from it is what makes many of these superconduct.
extends: [common]
target: Tc

columns:
  formula:
    from: [superconductor, element]
  Tc:
    unit: K
    range: "[0, inf)"
    limits: keep  # <1.8 says how far down no transition was seen
    required: false
    description: The critical temperature. Many tables write 0 where none was found.
    from: [TC, tc, critical temperature, critical temp, transition temperature, Tc_mid, Tc midpoint,
           superconducting transition temperature, superconducting critical temperature]
  Tc_onset: {unit: K, range: "[0, inf)", limits: keep, required: false, from: [onset Tc, Tc_on, T_onset, onset temperature]}
  Tc_zero: {unit: K, range: "[0, inf)", limits: keep, required: false, from: [zero resistance Tc, Tc0, Tc_offset, T_zero]}
  pressure:
    unit: GPa
    assume_unit: false
    limits: keep
    on_fail: flag  # "ambient" is no number, but no reason to lose a row
    required: false
    from: [applied pressure, P]
  Hc1: {unit: T, assume_unit: false, range: "[0, inf)", limits: keep, required: false, from: [lower critical field, Bc1, μ0Hc1, Hc1(0)]}
  Hc2:
    quantity: upper_critical_field
    assume_unit: false
    limits: keep
    required: false
    from: [upper critical field, Bc2, μ0Hc2, Hc2(0), Bc2(0), μ0Hc2(0)]
  coherence_length: {unit: nm, assume_unit: false, range: "(0, inf)", limits: keep, required: false, from: [ξ, xi, ξ0, ξ(0), ξ_GL]}
  penetration_depth:
    unit: nm
    assume_unit: false
    range: "(0, inf)"
    limits: keep
    required: false
    from: [London penetration depth, λ_L, λ(0), λ_GL, λ_ab]
  kappa_GL: {range: "(0, inf)", limits: keep, required: false, from: [Ginzburg-Landau parameter, GL parameter, κ_GL]}

rules:
  - name: below-room-temperature
    when: missing(formula) or contains(formula, 'H')
    check: Tc <= 260
    on_fail: flag
    why: The highest confirmed Tc, near 250 K, is that of LaH10 under pressure.
  - name: cuprate-record
    when: contains(formula, 'Cu') and not contains(formula, 'H')
    check: Tc <= 166
    on_fail: flag
    why: Mercury cuprates reach 138 K, and about 165 K under pressure.
  - name: record-without-copper-or-hydrogen
    when: not contains(formula, 'Cu', 'H')
    check: Tc <= 110
    on_fail: flag
    why: Outside cuprates and hydrides, only monolayer FeSe and compressed nickelates reach about 100 K.
  - name: hydrides-need-pressure
    when: pressure < 1
    check: Tc <= 155
    on_fail: flag
    why: Higher critical temperatures have been confirmed only under gigapascals of pressure.
  - name: onset-comes-first
    check: default(Tc_zero, Tc) <= Tc_onset
    tolerance: 1%
    on_fail: flag
    why: On cooling, the resistance starts to fall before it vanishes.
  - name: fields-in-order
    check: Hc1 <= Hc2
    why: Vortices enter at the lower critical field and fill the sample at the upper.
  - name: coherence-length
    check: Hc2 == quantity(2.0678e-15, 'T m^2') / (2 * pi * coherence_length**2)
    tolerance: 25%
    on_fail: flag
    why: At the upper critical field each vortex core holds one flux quantum.
  - name: ginzburg-landau-parameter
    check: kappa_GL == penetration_depth / coherence_length
    tolerance: 10%
    on_fail: flag
    why: The definition of the parameter.
  - name: mined-critical-temperature
    when: >-
      mentions(property, 'critical temp', 'transition temp', 'Tc')
      and not mentions(property, 'Curie', 'Néel', 'Neel', 'magnetic', 'glass', 'structural', 'ferroelectric')
    check: 0 <= default(converted(value, value_unit, 'K'), converted(raw_value, raw_unit, 'K')) <= 260
    on_fail: flag
    says: "The critical temperature is outside 0 to 260 K"
    why: The highest confirmed Tc, near 250 K, is that of LaH10 under pressure.
