version: 1
description: "Photovoltaic devices: efficiency against voltage, current and fill factor, and the limits of the gap."

extends: [common]
target: PCE

columns:
  PCE:
    quantity: power_conversion_efficiency
    limits: keep
    required: false
    from: [efficiency, η, eta, eff, pce, cell efficiency, JV_default_PCE]
  Voc: {quantity: open_circuit_voltage, limits: keep, required: false, from: [VOC, JV_default_Voc]}
  Jsc:
    quantity: short_circuit_current_density
    limits: keep
    required: false
    description: In either sign convention.
    from: [JSC, JV_default_Jsc]
  FF:
    range: "[0, 100]"
    limits: keep
    required: false
    description: A fraction if it is at most 1, and otherwise a percentage.
    from: [ff, fill factor, JV_default_FF]
  irradiance:
    unit: mW/cm^2
    range: "(0, inf)"
    limits: keep
    required: false
    description: Without this column it is one sun, 100 mW/cm².
    from: [light intensity, illumination intensity, incident power, P_in, JV_light_intensity]
  gap: {quantity: band_gap, limits: keep, required: false, from: [Eg, E_gap, Perovskite_band_gap]}
  Vmpp: {unit: V, limits: keep, required: false, from: [Vmp, Vmax]}
  Jmpp: {unit: mA/cm^2, limits: keep, required: false, from: [Jmp, Jmax]}

rules:
  - name: efficiency-from-fraction
    when: in_unit(FF, '1') <= 1
    check: PCE == abs(Voc * Jsc) * FF / default(irradiance, quantity(100, 'mW/cm^2'))
    tolerance: 0.2 + 5%
    on_fail: flag
    why: The efficiency is the peak power, Voc × Jsc × FF, over the incident power.
  - name: efficiency-from-percentage
    when: in_unit(FF, '1') > 1
    check: PCE == abs(Voc * Jsc) * FF / 100 / default(irradiance, quantity(100, 'mW/cm^2'))
    tolerance: 0.2 + 5%
    on_fail: flag
    why: The efficiency is the peak power, Voc × Jsc × FF, over the incident power.
  - name: voltage-below-gap
    check: Voc <= gap / q_e
    on_fail: flag
    why: One junction gives less than its gap. A tandem or a module gives more.
  - name: plausible-current
    when: default(irradiance, quantity(100, 'mW/cm^2')) <= 110
    check: abs(Jsc) <= 70
    on_fail: flag
    why: All the photons of one sun carry 69 mA/cm².
  - name: current-below-photon-flux
    when: gap >= 1.1 and default(irradiance, quantity(100, 'mW/cm^2')) <= 110
    check: in_unit(abs(Jsc), 'mA/cm^2') <= 50 * exp(-1.05 * (in_unit(gap, 'eV') - 1.1))
    says: "A current of {Jsc} is more than one sun gives above a gap of {gap}"
    on_fail: flag
    why: Each photon above the gap gives at most one electron. The curve lies above the AM1.5G limit.
  - name: record-efficiency
    check: PCE <= 48
    on_fail: flag
    why: The best multijunction cells reach 47.6% under concentrated light.
  - name: power-point-voltage
    check: abs(Vmpp) <= abs(Voc)
    on_fail: flag
    why: The maximum power point lies between short circuit and open circuit.
  - name: power-point-current
    check: abs(Jmpp) <= abs(Jsc)
    on_fail: flag
    why: The maximum power point lies between short circuit and open circuit.
