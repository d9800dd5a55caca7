version: 1
description: "Solid electrolytes: conductivity, activation energy, charge balance, and all of `crystal`."

extends: [crystal]
target: conductivity

columns:
  conductivity:
    quantity: ionic_conductivity
    assume_unit: false  # S/cm, mS/cm and S/m are all common
    limits: keep  # <1E-10 says that the material was measured and does not conduct
    required: false
    description: Ionic conductivity.
    from: [ionic conductivity, ion conductivity, Li-ion conductivity, Li conductivity,
           lithium ion conductivity, Na-ion conductivity, proton conductivity, oxide ion conductivity,
           sigma, σ, sigma_ion, σ_ion, σ_i, σ_Li, σ_Na, σ_dc, IC, target]
  total_conductivity:
    unit: S/cm
    assume_unit: false
    range: "[0, inf)"
    limits: keep
    required: false
    description: Through the grains and their boundaries.
    from: [total ionic conductivity, IC (Total), sigma_total, sigma_tot, σ_total, σ_tot, σ_t]
  bulk_conductivity:
    unit: S/cm
    assume_unit: false
    range: "[0, inf)"
    limits: keep
    required: false
    description: Within the grains.
    from: [bulk ionic conductivity, grain conductivity, IC (Bulk), sigma_bulk, σ_bulk, σ_b]
  log_conductivity:
    type: float
    limits: keep
    required: false
    description: The decimal logarithm of the conductivity in S/cm.
    from: [log10 conductivity, log ionic conductivity, log sigma, log10 sigma, log σ, log10 σ, log IC,
           log σ (S/cm), log10 σ (S/cm), log σ (S cm-1), log conductivity (S/cm), log_target]
  Ea:
    unit: eV
    range: "[0, inf)"
    limits: keep
    required: false
    description: Activation energy of conduction.
    from: [EA, ea, activation energy, E_act, activation barrier]
  transference:
    range: "(-inf, 1]"
    on_fail: flag  # charged clusters can take it below 0 or above 1
    limits: keep
    required: false
    description: The share of the current that the ion carries.
    from: [transference number, transport number, ionic transference number, t_ion, t_Li, t+]
  family:
    type: category
    required: false
    from: [structure family, structural family, material family, structure type, material class]

rules:
  - name: charge-balance
    check: charge_imbalance(formula) <= 0.05
    on_fail: flag
    says: "No usual valences make {formula} neutral: check its amounts"
    why: An electrolyte is a neutral salt, so charge that no usual valence cancels points to a wrong amount.
  - name: plausible-ionic-conductivity
    check: conductivity <= 5
    on_fail: flag
    why: The best solid electrolytes, such as hot α-AgI, reach a few S/cm.
  - name: plausible-at-room-temperature
    when: T <= 320 and not contains(formula, 'Ag', 'Cu', 'H')
    check: conductivity <= 0.1
    on_fail: flag
    why: Only silver, copper and proton conductors pass 0.1 S/cm at room temperature.
  - name: boundaries-resist
    check: total_conductivity <= bulk_conductivity
    tolerance: 10%
    on_fail: flag
    why: Grain boundaries add their resistance to that of the grains.
  - name: logarithm
    check: log_conductivity == log10(conductivity)
    tolerance: 0.02
    on_fail: flag
    why: The two columns give one measurement.
  - name: plausible-activation-energy
    check: 0.03 <= Ea <= 3
    on_fail: flag
    says: "An activation energy of {Ea} is outside 0.03 to 3 eV"
    why: Barriers to ion hopping lie in this span. A larger number may be in kJ/mol or meV.
