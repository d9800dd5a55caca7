version: 1
description: "Electrodes: voltage, capacity, energy and efficiency, against each other and the formulas."

extends: [common]

columns:
  formula:
    on_refusal: {ion: reject}  # text miners take Ni(II) for an electrode
    from: [active material, electrode material, cathode material, anode material, electrode, cathode, anode]
  ion:
    type: text
    required: false
    description: The symbol of the ion that shuttles.
    from: [working ion, mobile ion, active ion, charge carrier, intercalant]
  charged:
    type: formula
    on_fail: flag
    required: false
    from: [formula_charge, charge formula, charged formula, formula charged]
  discharged:
    type: formula
    on_fail: flag
    required: false
    from: [formula_discharge, discharge formula, discharged formula, formula discharged]
  span:
    type: text
    required: false
    description: A label such as Li0-1FePO4, which spans the two formulas and is not one itself.
    from: [battery formula]
  reference_electrode:
    type: text
    required: false
    description: What the voltage is measured against. A header such as `V vs. SHE` also gives it.
    from: [ref electrode, potential reference, voltage reference, vs, versus]
  voltage:
    quantity: voltage
    limits: keep
    required: false
    description: Average voltage, against the ion's metal unless a reference electrode is given.
    from: [average voltage, avg voltage, mean voltage, discharge voltage, average discharge voltage,
           operating voltage, working voltage, nominal voltage, potential, average potential, V_avg]
  capacity:
    quantity: specific_capacity
    limits: keep
    required: false
    from: [gravimetric capacity, capacity_grav, specific capacity, discharge capacity,
           specific discharge capacity, reversible capacity, initial discharge capacity, initial capacity]
  theoretical_capacity:
    unit: mAh/g
    range: "(0, inf)"
    limits: keep
    required: false
    from: [theoretical specific capacity, theoretical gravimetric capacity, C_th, Q_th, C_theo, Q_theo]
  electrons:
    range: "(0, inf)"
    required: false
    description: Electrons exchanged for each formula unit.
    from: [number of electrons, electrons transferred, n electrons, n_e]
  volumetric_capacity: {quantity: volumetric_capacity, limits: keep, required: false, from: [capacity_vol]}
  specific_energy:
    quantity: specific_energy
    limits: keep
    required: false
    from: [gravimetric energy, energy_grav, gravimetric energy density, energy density, energy]
  volumetric_energy: {unit: Wh/L, limits: keep, required: false, from: [energy_vol, volumetric energy density]}
  efficiency:
    quantity: coulombic_efficiency
    limits: keep
    required: false
    from: [coulombic efficiency, CE, average CE]
  initial_efficiency:
    unit: "%"
    range: "[0, inf)"
    limits: keep
    required: false
    from: [initial coulombic efficiency, first cycle efficiency, first cycle coulombic efficiency,
           1st cycle efficiency, 1st cycle coulombic efficiency, ICE, initial CE, first cycle CE]
  retention: {quantity: capacity_retention, limits: keep, required: false, from: [capacity retention]}
  fraction_charged: {range: "[0, 1]", limits: keep, required: false, from: [atomic fraction charge, fracA_charge]}
  fraction_discharged: {range: "[0, 1]", limits: keep, required: false, from: [atomic fraction discharge, fracA_discharge]}
  hull_charged: {unit: eV/atom, range: "[-0.001, inf)", on_fail: flag, limits: keep, required: false, from: [stability_charge]}
  hull_discharged: {unit: eV/atom, range: "[-0.001, inf)", on_fail: flag, limits: keep, required: false, from: [stability_discharge]}

rules:
  - name: specific-energy
    when: &against-metal >-
      missing(reference_electrode)
      or not mentions(reference_electrode, 'HE', 'SCE', 'MSE', 'Ag', 'Hg', 'Fc', 'Pt', 'hydrogen', 'calomel')
    check: specific_energy == voltage * capacity
    tolerance: 5%
    on_fail: flag
    why: Energy is average voltage times capacity.
  - name: energy-density
    when: *against-metal
    check: volumetric_energy == voltage * volumetric_capacity
    tolerance: 5%
    on_fail: flag
    why: Energy is average voltage times capacity.
  - name: capacity-from-formulas
    check: >-
      capacity == ion_charge(ion) * faraday * atom_count(discharged) / molar_mass(discharged)
      * (fraction(discharged, ion) - fraction(charged, ion)) / (1 - fraction(charged, ion))
    tolerance: 3%
    on_fail: flag
    why: Faraday's law for the ions that the host takes up, over the discharged mass.
  - name: theoretical-capacity
    check: theoretical_capacity == exact(electrons) * faraday / molar_mass(formula)
    tolerance: 3%
    on_fail: flag
    why: Faraday's law.
  - name: within-theory
    check: capacity <= theoretical_capacity
    tolerance: 30%
    on_fail: flag
    why: Side reactions and surfaces store some charge beyond the theoretical capacity, but seldom this much.
  - name: cathode-runs-out
    when: voltage >= 3.3 and amount(formula, 'Li', 'Na') >= 0.5 and missing(discharged)
    check: capacity <= amount(formula, 'Li', 'Na') * faraday / molar_mass(formula)
    tolerance: 60%
    on_fail: flag
    why: A cathode gives up the alkali that it holds. An alkali-poor one takes back more, but not this much.
  - name: ion-fraction-charged
    check: fraction_charged == fraction(charged, ion)
    tolerance: 0.005
    on_fail: flag
    why: The ion's share of the atoms follows from the formula.
  - name: ion-fraction-discharged
    check: fraction_discharged == fraction(discharged, ion)
    tolerance: 0.005
    on_fail: flag
    why: The ion's share of the atoms follows from the formula.
  - name: positive-voltage
    when: *against-metal
    check: voltage >= 0
    on_fail: flag
    why: Below 0 V the metal plates instead of entering the host. Name any other reference in the header.
  - name: plausible-potential
    when: not missing(reference_electrode)
    check: voltage >= -4
    on_fail: flag
    why: Lithium, the most reducing electrode, lies at -3.04 V against the standard hydrogen electrode.
  - name: plausible-voltage
    check: voltage <= 10
    on_fail: flag
    why: Lithium against fluorine gives 5.9 V, and even hosts that exist only in calculations stay below 10.
  - name: plausible-capacity
    check: capacity <= 4200
    on_fail: flag
    why: Silicon, the richest host, stores 4200 mAh/g. More is usually counted on a part of the electrode's mass.
  - name: plausible-initial-efficiency
    check: initial_efficiency <= 400
    on_fail: flag
    why: An alkali-poor cathode such as Na0.44MnO2 first takes back two or three times what it gave.
  - name: plausible-efficiency
    when: not 0 < default(amount(formula, 'Li', 'Na', 'K'), 0) < 0.9  # alkali-poor, perhaps on its first cycle
    check: efficiency <= 110
    on_fail: flag
    why: A cell gives back at most the charge that it took, give or take side reactions.
  - name: mined-voltage
    when: mentions(property, 'voltage', 'potential')
    check: abs(default(converted(value, value_unit, 'V'), converted(raw_value, raw_unit, 'V'))) <= 6
    on_fail: flag
    says: "The voltage is beyond 6 V"
    why: No electrode couple gives more than 6 V.
  - name: mined-capacity
    when: mentions(property, 'capacity')
    check: 0 <= default(converted(value, value_unit, 'mAh/g'), converted(raw_value, raw_unit, 'mAh/g')) <= 4200
    on_fail: flag
    says: "The capacity is outside 0 to 4200 mAh/g"
    why: Silicon, the richest host, stores 4200 mAh/g.
  - name: mined-efficiency
    when: mentions(property, 'efficiency') and not mentions(property, 'initial', 'first', '1st')
    check: 0 <= default(converted(value, value_unit, '%'), converted(raw_value, raw_unit, '%')) <= 110
    on_fail: flag
    says: "The efficiency is outside 0 to 110%"
    why: A cell gives back at most the charge that it took, give or take side reactions.
