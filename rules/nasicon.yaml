version: 1
description: Sodium NASICON conductors in the hexagonal R-3c cell, with site and geometric descriptors.

# The descriptors are those of Shi et al., J. Inorg. Mater. 37 (2022) 1311. The cell holds 12 M
# octahedra, 18 X tetrahedra and sodium on the 6b, 18e and 36f sites. Where a site has one element,
# the second element's columns hold 0.

extends: [common]
id: ICSD
target: barrier

columns:
  ICSD: {type: text, required: false, from: [ICSD id, ICSD code, ICSD number, collection code, id]}

  Occu_6b: {range: "[0, 1]", limits: keep, required: false, source: CIF, description: Na occupancy of the 6b site.}
  Occu_18e: {range: "[0, 1]", limits: keep, required: false, source: CIF, description: Na occupancy of the 18e site.}
  Occu_36f: {range: "[0, 1]", limits: keep, required: false, source: CIF, description: Na occupancy of the 36f site.}
  C_Na: {range: "(0, 60]", limits: keep, required: false, source: computed, description: Na atoms in the cell.}

  Occu_M1: {range: "[0, 1]", limits: keep, required: false, source: CIF, description: Occupancy of the octahedral site by its first element.}
  Occu_M2: {range: "[0, 1]", limits: keep, required: false, source: CIF, description: Occupancy by its second element.}
  EN_M1: {range: "(0, 4]", limits: keep, required: false, source: tables, description: Pauling electronegativity.}
  EN_M2: {range: "[0, 4]", limits: keep, required: false, source: tables}
  avg_EN_M: {range: "(0, 4]", limits: keep, required: false, source: computed}
  Radius_M1: {unit: Å, range: "(0, inf)", limits: keep, required: false, source: tables, description: Shannon radius.}
  Radius_M2: {unit: Å, range: "[0, inf)", limits: keep, required: false, source: tables}
  avg_Radius_M: {unit: Å, range: "(0, inf)", limits: keep, required: false, source: computed}
  Valence_M1: {type: int, notation: charge, range: "(0, 8]", on_fail: flag, limits: keep, required: false, source: CIF, description: Whole unless the element has mixed valence.}
  Valence_M2: {type: int, notation: charge, range: "[0, 8]", on_fail: flag, limits: keep, required: false, source: CIF}
  avg_Valence_M: {range: "(0, 8]", limits: keep, required: false, source: computed}

  Occu_X1: {range: "[0, 1]", limits: keep, required: false, source: CIF, description: Occupancy of the tetrahedral site by its first element.}
  Occu_X2: {range: "[0, 1]", limits: keep, required: false, source: CIF, description: Occupancy by its second element.}
  EN_X1: {range: "(0, 4]", limits: keep, required: false, source: tables, description: Pauling electronegativity.}
  EN_X2: {range: "[0, 4]", limits: keep, required: false, source: tables}
  avg_EN_X: {range: "(0, 4]", limits: keep, required: false, source: computed}
  Radius_X1: {unit: Å, range: "(0, inf)", limits: keep, required: false, source: tables, description: Shannon radius.}
  Radius_X2: {unit: Å, range: "[0, inf)", limits: keep, required: false, source: tables}
  avg_Radius_X: {unit: Å, range: "(0, inf)", limits: keep, required: false, source: computed}
  Valence_X1: {type: int, notation: charge, range: "(0, 8]", on_fail: flag, limits: keep, required: false, source: CIF, description: Whole unless the element has mixed valence.}
  Valence_X2: {type: int, notation: charge, range: "[0, 8]", on_fail: flag, limits: keep, required: false, source: CIF}
  avg_Valence_X: {range: "(0, 8]", limits: keep, required: false, source: computed}

  a: {unit: Å, range: "(0, inf)", limits: keep, required: false, source: CIF, from: [lattice a, cell a, a_hex]}
  c: {unit: Å, range: "(0, inf)", limits: keep, required: false, source: CIF, from: [lattice c, cell c, c_hex]}
  V: {unit: Å^3, range: "(0, inf)", limits: keep, required: false, source: computed, from: [V_cell, volume, cell volume]}
  V_MO6: {unit: Å^3, range: "(0, inf)", limits: keep, required: false, source: VESTA, description: Volume of the polyhedron.}
  V_XO4: {unit: Å^3, range: "(0, inf)", limits: keep, required: false, source: VESTA}
  V_Na1O6: {unit: Å^3, range: "(0, inf)", limits: keep, required: false, source: VESTA, from: [V_Na(1)O6]}
  V_Na2O8: {unit: Å^3, range: "(0, inf)", limits: keep, required: false, source: VESTA, from: [V_Na(2)O8]}
  V_Na3O5: {unit: Å^3, range: "(0, inf)", limits: keep, required: false, source: VESTA, from: [V_Na(3)O5]}
  BT1: {unit: Å, range: "(0, inf)", limits: keep, required: false, source: computed, description: The first bottleneck on the sodium path.}
  BT2: {unit: Å, range: "(0, inf)", limits: keep, required: false, source: computed, description: The second bottleneck.}
  Min_BT: {unit: Å, range: "(0, inf)", limits: keep, required: false, source: computed}
  RT: {unit: Å, range: "(0, inf)", limits: keep, required: false, source: computed, description: Radius of the largest probe that passes.}

  Entropy_6b: {range: "[0, inf)", limits: keep, required: false, source: computed, description: Configurational entropy of the site.}
  Entropy_18e: {range: "[0, inf)", limits: keep, required: false, source: computed}
  Entropy_36f: {range: "[0, inf)", limits: keep, required: false, source: computed}
  Entropy_Na: {range: "[0, inf)", limits: keep, required: false, source: computed}
  Entropy_M: {range: "[0, inf)", limits: keep, required: false, source: computed}
  Entropy_X: {range: "[0, inf)", limits: keep, required: false, source: computed}

  barrier:
    unit: eV
    range: "(0, inf)"
    limits: keep
    required: false
    source: computed
    description: The barrier to sodium migration.
    from: [BVSE energy barrier, BVSE barrier, energy barrier, migration barrier, migration energy]

rules:
  - name: sodium-only
    check: not contains(formula, 'K', 'Rb', 'Cs')
    says: "{formula} holds K, Rb or Cs, so it is no pure sodium conductor"
    why: A larger alkali ion sits in the sodium path and blocks it, so the descriptors say nothing of the barrier.
  - name: hexagonal-volume
    check: V == sqrt(3) / 2 * a**2 * c
    tolerance: 0.1%
    why: The volume of a hexagonal cell.
  - name: sodium-per-cell
    check: C_Na == 6 * Occu_6b + 18 * Occu_18e + 36 * Occu_36f
    why: Each site's occupancy counts as often as the site occurs in the cell.
  - name: octahedral-occupancy
    check: Occu_M1 + Occu_M2 <= 1
    tolerance: 0.01
    why: A site may have vacancies, but cannot be more than full.
  - name: tetrahedral-occupancy
    check: Occu_X1 + Occu_X2 <= 1
    tolerance: 0.01
    why: A site may have vacancies, but cannot be more than full.
  - name: mean-radius-M
    check: avg_Radius_M == (Occu_M1 * Radius_M1 + Occu_M2 * Radius_M2) / (Occu_M1 + Occu_M2)
    on_fail: flag
    why: The site's radius is the mean over its ions, weighted by occupancy.
  - name: mean-radius-X
    check: avg_Radius_X == (Occu_X1 * Radius_X1 + Occu_X2 * Radius_X2) / (Occu_X1 + Occu_X2)
    on_fail: flag
    why: The site's radius is the mean over its ions, weighted by occupancy.
  - name: mean-valence-M
    check: avg_Valence_M == (Occu_M1 * Valence_M1 + Occu_M2 * Valence_M2) / (Occu_M1 + Occu_M2)
    on_fail: flag
    why: The site's valence is the mean over its ions, weighted by occupancy.
  - name: mean-valence-X
    check: avg_Valence_X == (Occu_X1 * Valence_X1 + Occu_X2 * Valence_X2) / (Occu_X1 + Occu_X2)
    on_fail: flag
    why: The site's valence is the mean over its ions, weighted by occupancy.
  - name: narrowest-bottleneck
    check: Min_BT == min(BT1, BT2)
    why: The narrower of the two bottlenecks limits the path.
  - name: two-bottlenecks
    check: abs(BT1 - BT2) > 0
    on_fail: flag
    says: "BT1 and BT2 are both {BT1}"
    why: No symmetry relates the two bottlenecks, so equal values suggest that one was copied.
  - name: sodium-entropy
    check: Entropy_Na == Entropy_6b + Entropy_18e + Entropy_36f
    why: The entropies of the three sodium sites add up.
  - name: cell-not-copied
    distinct: [a, c]
    when_differs: T
    why: A cell expands on heating, so it cannot be the same at two temperatures.
  - name: larger-ions
    correlation: [avg_Radius_M, V]
    expect: positive
    why: Larger cations in the octahedra make a larger cell.
  - name: wider-bottlenecks
    correlation: [Min_BT, barrier]
    expect: negative
    why: Sodium passes a wider bottleneck more easily.
