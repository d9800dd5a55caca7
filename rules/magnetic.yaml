version: 1
description: Ordering temperatures, magnetization, and the hysteresis loop of permanent magnets.

extends: [common]
target: curie_temperature

columns:
  curie_temperature: {quantity: curie_temperature, limits: keep, required: false, from: [Tc, TC, T_Curie]}
  neel_temperature: {quantity: neel_temperature, limits: keep, required: false, from: [TN, Tn]}
  # Per mass. In T or kA/m they are `polarization` and `remanence`.
  saturation: {quantity: saturation_magnetization, limits: keep, required: false, from: [Ms, σ_s]}
  remanent_magnetization: {unit: emu/g, range: "[0, inf)", limits: keep, required: false, from: [Mr, σ_r, remanent magnetisation]}
  squareness: {range: "[0, 1]", limits: keep, required: false, from: [Mr/Ms, squareness ratio, remanence ratio, SQR]}
  remanence:
    unit: T
    assume_unit: false  # T, mT and kG are all common
    range: "[0, inf)"
    limits: keep
    required: false
    from: [Br, Jr, Mr, remanent flux density, residual induction, remanent polarization]
  polarization: {unit: T, assume_unit: false, range: "[0, inf)", limits: keep, required: false, from: [Js, Bs, Ms, μ0Ms, saturation polarization, saturation flux density]}
  coercivity:
    quantity: coercivity
    assume_unit: false
    limits: keep
    required: false
    description: The field that cancels the magnetization.
    from: [Hcj, Hci, iHc, intrinsic coercivity, Hc]
  normal_coercivity:
    unit: kA/m
    range: "[0, inf)"
    from: [Hcb, bHc]
    assume_unit: false
    limits: keep
    required: false
    description: The field that cancels the flux density.
  anisotropy_field: {unit: kA/m, assume_unit: false, range: "[0, inf)", limits: keep, required: false, from: [Ha, HA, Hk]}
  energy_product: {quantity: energy_product, assume_unit: false, limits: keep, required: false, from: [BHmax, (BH)max]}

rules:
  - name: plausible-curie-temperature
    check: curie_temperature <= 1450
    on_fail: flag
    why: Cobalt has the highest Curie temperature, near 1400 K.
  - name: curie-needs-moments
    when: curie_temperature > 100
    check: >-
      contains(formula, 'Ti', 'V', 'Cr', 'Mn', 'Fe', 'Co', 'Ni', 'Cu', 'Mo', 'Ru', 'Rh', 'Re', 'Os', 'Ir',
      'Ce', 'Pr', 'Nd', 'Sm', 'Eu', 'Gd', 'Tb', 'Dy', 'Ho', 'Er', 'Tm', 'U', 'Np', 'Pu', 'Am', 'Cm')
    says: "{formula} has no magnetic element, but a Curie temperature of {curie_temperature}"
    on_fail: flag
    why: Order above 100 K needs a partly filled d or f shell. A ferroelectric's Curie point is another property.
  - name: remanence-below-saturation
    check: remanent_magnetization <= saturation
    tolerance: 1%
    on_fail: flag
    why: A magnet keeps at most the magnetization that it had in the field.
  - name: squareness-ratio
    check: squareness == remanent_magnetization / saturation
    tolerance: 0.01 + 3%
    on_fail: flag
    why: The definition of the ratio.
  - name: remanence-below-polarization
    check: remanence <= default(polarization, quantity(2.5, 'T'))
    tolerance: 1%
    on_fail: flag
    why: The remanence is at most the saturation polarization, and no alloy passes the 2.45 T of iron-cobalt.
  - name: energy-product-limit
    check: energy_product <= remanence**2 / (4 * quantity(1.256637e-6, 'T m/A'))
    tolerance: 3%
    on_fail: flag
    why: A perfectly square loop gives Br²/4µ₀.
  - name: coercivities-in-order
    check: normal_coercivity <= coercivity
    tolerance: 1%
    on_fail: flag
    why: The flux density vanishes before the magnetization does.
  - name: coercivity-below-anisotropy
    check: coercivity <= anisotropy_field
    on_fail: flag
    why: Coherent rotation, the hardest way to reverse a magnet, takes the anisotropy field.
  - name: mined-ordering-temperature
    when: mentions(property, 'Curie', 'Néel', 'Neel')
    check: 0 <= default(converted(value, value_unit, 'K'), converted(raw_value, raw_unit, 'K')) <= 1600
    says: "The ordering temperature is outside 0 to 1600 K"
    on_fail: flag
    why: No magnet is known to order above this.
