version: 1
description: The formula, temperature and source columns that the other packs share.

group: doi

columns:
  formula:
    type: formula
    on_fail: flag  # YBa2Cu3O7-δ and NMC are real materials, though not fixed formulas
    required: false
    description: The material's composition.
    from: [formula_pretty, pretty_formula, chemical formula, reduced formula, reduced composition,
           composition, chemical composition, nominal composition, sample composition, compound,
           compounds, compound formula, material formula, _chemical_formula_sum, stoichiometry,
           material, materials, material name, compound name, name, names, chemical, substance]
  T:
    unit: K
    assume_unit: false  # a bare temperature is as often in Celsius
    limits: keep
    on_fail: flag  # "room temperature" is no number, but no reason to lose a row
    required: false
    description: The temperature of the measurement.
    from: [temperature, temp, measurement temperature, measuring temperature, test temperature,
           testing temperature, T_meas]
  doi:
    type: text
    required: false
    description: The paper or laboratory that the row comes from.
    from: [source doi, paper doi, reference doi, article doi, reference, references, ref, source,
           citation, paper, publication, article]

  # Text-mined tables hold one value a row, beside the name of its property and its unit.
  property: {required: false, from: [property name, record type, quantity]}
  value: {required: false, from: [property value]}
  value_unit: {required: false, from: [unit, units, property unit]}
  raw_value: {required: false}
  raw_unit: {required: false, from: [raw units]}

rules:
  - name: above-absolute-zero
    check: T >= 0
    why: Nothing is colder than 0 K. A negative value is usually in Celsius.
