version: 1
description: "Analyses of rocks, minerals and glasses: major oxides, their total, and the forms of iron."

extends: [common]

columns:
  sample:
    type: text
    required: false
    from: [sample name, sample id, name]
  # In wt%. `n.d.` is no number, but no reason to lose a row.
  SiO2: &oxide {quantity: content, limits: keep, on_fail: flag, required: false}
  TiO2: *oxide
  Al2O3: *oxide
  Cr2O3: *oxide
  Fe2O3: *oxide
  FeO: *oxide
  MnO: *oxide
  MgO: *oxide
  NiO: *oxide
  CaO: *oxide
  Na2O: *oxide
  K2O: *oxide
  P2O5: *oxide
  BaO: *oxide
  SrO: *oxide
  SO3: *oxide
  CO2: *oxide
  FeOT: {<<: *oxide, description: All iron as FeO., from: [FeO*, FeOtot, FeO total, TFeO]}
  Fe2O3T: {<<: *oxide, description: All iron as Fe2O3., from: [Fe2O3*, Fe2O3tot, Fe2O3 total, TFe2O3]}
  H2O: {<<: *oxide, from: [H2O+, H2OP]}
  LOI: {quantity: loss_on_ignition, limits: keep, on_fail: flag, required: false, from: [L.O.I.]}
  total: {unit: "%", range: "[0, inf)", limits: keep, on_fail: flag, required: false, from: [sum, oxide total, analytical total]}
  alkalis: {<<: *oxide, from: [Na2O+K2O, total alkalis, total alkali]}
  magnesium_number: {range: "[0, 100]", limits: keep, on_fail: flag, required: false, from: ["Mg#", Mg number, Mg no]}

rules:
  - name: oxides-fit
    check: >-
      SiO2 + default(TiO2, 0) + default(Al2O3, 0) + default(Cr2O3, 0) + default(MnO, 0) + default(MgO, 0)
      + default(CaO, 0) + default(Na2O, 0) + default(K2O, 0) + default(P2O5, 0)
      + max(default(FeO, 0), 0.8998 * default(Fe2O3, 0), default(FeOT, 0), 0.8998 * default(Fe2O3T, 0)) <= 104
    says: "With SiO2 at {SiO2}, the major oxides add up to more than 104%"
    on_fail: flag
    why: The oxides make up at most the whole, give or take the error of the analysis.
  - name: total-covers-oxides
    when: total > 0
    check: >-
      total >= SiO2 + default(TiO2, 0) + default(Al2O3, 0) + default(MnO, 0) + default(MgO, 0)
      + default(CaO, 0) + default(Na2O, 0) + default(K2O, 0) + default(P2O5, 0)
    tolerance: 3
    says: "The total, {total}, is less than the sum of its oxides"
    on_fail: flag
    why: Whatever else a total includes, it includes the major oxides.
  - name: plausible-total
    check: total <= 104
    on_fail: flag
    why: A sound analysis comes within a few percent of 100.
  - name: total-iron-as-ferrous
    when: min(FeOT, FeO, Fe2O3) > 0
    check: FeOT == FeO + 0.8998 * Fe2O3
    tolerance: 0.1 + 3%
    on_fail: flag
    why: A gram of Fe2O3 holds the iron of 0.8998 g of FeO.
  - name: total-iron-as-ferric
    when: min(Fe2O3T, FeO, Fe2O3) > 0
    check: Fe2O3T == Fe2O3 + 1.1113 * FeO
    tolerance: 0.1 + 3%
    on_fail: flag
    why: A gram of FeO holds the iron of 1.1113 g of Fe2O3.
  - name: iron-totals-agree
    when: min(FeOT, Fe2O3T) > 0
    check: FeOT == 0.8998 * Fe2O3T
    tolerance: 0.1 + 3%
    on_fail: flag
    why: The two totals count the same iron.
  - name: alkali-sum
    check: alkalis == Na2O + K2O
    tolerance: 0.05 + 3%
    on_fail: flag
    why: The column is the sum of the two oxides.
