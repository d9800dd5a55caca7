version: 1
id: id
target: gap
aliases: {hematite: Fe2O3}
columns:
  formula: {type: formula, on_refusal: {ion: flag}}
  gap: {type: float, unit: eV, range: "[0, 15]", limits: keep, missing: [999], from: [Eg]}
  twice: {type: float, unit: eV, required: false, description: Twice the gap.}
rules:
  - {name: doubled, check: twice == 2 * gap, when: gap > 0, tolerance: 1%, why: By definition.}
  - {name: once, unique: [formula]}
  - {name: not-copied, distinct: [gap], when_differs: formula}
  - {name: repeats, repeats_agree: gap, by: [formula], tolerance: 1 decade}
  - {name: curve, series: [twice], by: [formula], along: gap}
  - {name: together, correlation: [gap, twice], expect: positive, method: spearman}
anomalies: {detectors: [iforest], clusters: 4, share: 5%}
