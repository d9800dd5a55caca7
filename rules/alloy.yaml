version: 1
description: Alloys with one column for each element, their strengths and their transformation temperatures.

extends: [common]

columns:
  designation:
    type: text
    required: false
    description: A trade or standard name, such as 316L or Ti-6Al-4V, which is no formula.
    from: [alloy, alloy name, alloy designation, grade, steel grade]

  # Contents in wt% or at%. `bal.` is no number, but no reason to lose a row.
  Fe: &content {quantity: content, limits: keep, on_fail: flag, required: false}
  Ni: *content
  Co: *content
  Al: *content
  Ti: *content
  Mg: *content
  Cu: *content
  Zn: *content
  Zr: *content
  Cr: *content
  Mn: *content
  Si: *content
  Mo: *content
  Nb: *content
  Ta: *content
  Hf: *content
  Re: *content
  Ru: *content
  Sn: *content
  Pb: *content
  Li: *content
  C: {<<: *content, from: [c]}
  N: {<<: *content, from: [n]}
  O: {<<: *content, from: [o]}
  B: {<<: *content, from: [b]}
  P: {<<: *content, from: [p]}
  sulfur: {<<: *content, from: [S, s]}
  vanadium: {<<: *content, from: [V, v]}
  W: {<<: *content, from: [w]}
  carbon_equivalent: {type: float, limits: keep, required: false, from: [Ceq, CEV, CE_IIW]}
  pitting_resistance: {type: float, limits: keep, required: false, from: [PREN, PRE, pitting resistance equivalent]}

  yield_strength: {quantity: yield_strength, limits: keep, required: false, from: [YS, σ_y, Rp0.2, 0.2% proof stress]}
  tensile_strength: {quantity: tensile_strength, limits: keep, required: false, from: [UTS, TS, σ_UTS, Rm]}
  fatigue_strength: {quantity: fatigue_strength, limits: keep, required: false, from: [fatigue]}
  elongation: {quantity: elongation, limits: keep, required: false, from: [EL, El]}
  area_reduction: {quantity: reduction_of_area, limits: keep, required: false, from: [RA]}

  # These are only compared with each other, so any one unit will do.
  solidus: &temperature {quantity: solidus_temperature, range: null, limits: keep, required: false}
  liquidus: {<<: *temperature, quantity: liquidus_temperature}
  Ac1: {unit: K, limits: keep, required: false, from: [AC1, Ae1]}
  Ac3: {unit: K, limits: keep, required: false, from: [AC3, Ae3]}
  martensite_start: {unit: K, limits: keep, required: false, from: [Ms, martensite start temperature]}
  martensite_finish: {unit: K, limits: keep, required: false, from: [Mf, martensite finish temperature]}

rules:
  - name: contents-fit
    check: >-
      default(Fe, 0) + default(Ni, 0) + default(Co, 0) + default(Al, 0) + default(Ti, 0)
      + default(Mg, 0) + default(Cu, 0) + default(Zn, 0) + default(Zr, 0) + default(Cr, 0)
      + default(Mn, 0) + default(Si, 0) + default(Mo, 0) + default(Nb, 0) + default(Ta, 0)
      + default(Hf, 0) + default(Re, 0) + default(Ru, 0) + default(Sn, 0) + default(Pb, 0)
      + default(Li, 0) + default(C, 0) + default(vanadium, 0) + default(W, 0) <= 102
    says: "The contents add up to more than 102%"
    on_fail: flag
    why: The parts of an alloy make up at most the whole, give or take the error of the analysis.
  - name: plausible-impurities
    check: max(default(P, 0), default(sulfur, 0)) <= 25
    says: "Phosphorus or sulfur exceeds 25%, which suggests ppm"
    on_fail: flag
    why: Even metallic glasses hold no more phosphorus than this.
  - name: carbon-equivalent
    check: >-
      carbon_equivalent == in_unit(C + Mn / 6 + (default(Cr, 0) + default(Mo, 0) + default(vanadium, 0)) / 5
      + (default(Ni, 0) + default(Cu, 0)) / 15, '%')
    tolerance: 0.02 + 10%
    on_fail: flag
    why: The formula of the International Institute of Welding, with room for its variants.
  - name: pitting-resistance
    check: pitting_resistance == in_unit(Cr + 3.3 * (default(Mo, 0) + default(W, 0) / 2) + 16 * default(N, 0), '%')
    tolerance: 15%
    on_fail: flag
    why: The definition of PREN, with room for a nitrogen factor of up to 30.
  - name: yield-within-tensile
    check: yield_strength <= tensile_strength
    tolerance: 2%
    on_fail: flag
    why: The tensile strength is the highest stress of the test.
  - name: fatigue-below-tensile
    check: fatigue_strength <= tensile_strength
    on_fail: flag
    why: A stress that is endured for many cycles is endured once.
  - name: melting-range
    check: solidus <= liquidus
    on_fail: flag
    why: Melting starts at the solidus and ends at the liquidus.
  - name: austenite-range
    check: Ac1 <= Ac3
    on_fail: flag
    why: Austenite starts to form at Ac1 and is complete at Ac3.
  - name: martensite-range
    check: martensite_finish <= martensite_start
    on_fail: flag
    why: Martensite forms on cooling.
