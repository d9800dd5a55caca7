version: 1
description: ABX3 perovskites, with their ionic radii, tolerance factors and distortions.

extends: [common]
target: distortion

columns:
  A_site: {type: text, required: false, from: [A, A-site element, A element, element A, atom a, A ion]}
  B_site: {type: text, required: false, from: [B, B-site element, B element, element B, atom b, B ion]}
  X_site: {type: text, required: false, from: [X, X-site element, X element, element X, atom x, X ion, anion]}

  # No cation has a valence or a bond length of zero: tables write 0 where they have no value.
  vA:
    range: "[-4, 8]"  # an antiperovskite has anions on these sites
    notation: charge
    missing: [0, "-", not balanced, element not in BV]
    limits: keep
    required: false
    description: Valence of the A ion.
    from: [v(A), nA, n(A), valence A, A valence, oxidation state A, charge A]
  vB:
    range: "[-4, 8]"  # an antiperovskite has anions on these sites
    notation: charge
    missing: [0, "-", not balanced, element not in BV]
    limits: keep
    required: false
    description: Valence of the B ion.
    from: [v(B), nB, n(B), valence B, B valence, oxidation state B, charge B]
  lA:
    unit: Å
    range: "(0, inf)"
    missing: [0]
    limits: keep
    required: false
    description: Length of the bond from A to the anion.
    from: [l(A-O), d(A-O), dAO, A-O, A-O bond length, l(A-X), d(A-X), A-X]
  lB:
    unit: Å
    range: "(0, inf)"
    missing: [0]
    limits: keep
    required: false
    description: Length of the bond from B to the anion.
    from: [l(B-O), d(B-O), dBO, B-O, B-O bond length, l(B-X), d(B-X), B-X]

  rA:
    unit: Å
    range: "[0, 5]"
    limits: keep
    required: false
    description: Radius of the A ion among twelve anions, 0 where the site is empty.
    from: [r(AXII), rAXII, r(A), Ra, RA, radius A, A radius, ionic radius A, A-site radius]
  rA6:
    unit: Å
    range: "[0, 5]"
    limits: keep
    required: false
    description: Radius of the A ion among six anions.
    from: [r(AVI), rAVI]
  rB:
    unit: Å
    range: "(0, 5]"
    limits: keep
    required: false
    description: Radius of the B ion among six anions.
    from: [r(BVI), rBVI, r(B), RB, radius B, B radius, ionic radius B, B-site radius]
  rX:
    unit: Å
    range: "(0, 5]"
    limits: keep
    required: false
    description: Radius of the anion. Without this column it is Shannon's for the anion of the X site or the formula.
    from: [r(X), RX, rO, r(O), radius X, X radius, ionic radius X, anion radius]
  EN_A: {range: "[0, 4.2]", on_fail: flag, limits: keep, required: false, from: [EN(A), χA, χ(A), electronegativity A]}
  EN_B: {range: "[0, 4.2]", on_fail: flag, limits: keep, required: false, from: [EN(B), χB, χ(B), electronegativity B]}

  tG:
    quantity: tolerance_factor
    limits: keep
    required: false
    description: Goldschmidt's tolerance factor.
    from: [t, tf, TF, tolerance factor, Goldschmidt tolerance factor, Goldschmidt factor]
  mu:
    range: "(0, inf)"
    limits: keep
    required: false
    description: The octahedral factor.
    from: [μ, octahedral factor]
  tau:
    type: float
    limits: keep
    required: false
    description: Bartel's tolerance factor.
    from: [τ, Bartel tolerance factor, new tolerance factor]

  distortion:
    type: category
    missing: ["-"]
    required: false
    description: The symmetry of the most stable form.
    from: [lowest distortion, structure, structure type, phase, crystal system]

rules:
  - name: tolerance-factor
    when: rA > 0
    check: >-
      tG == (rA + default(rX, anion_radius(X_site), anion_radius(formula)))
      / (sqrt(2) * (rB + default(rX, anion_radius(X_site), anion_radius(formula))))
    on_fail: flag
    why: Goldschmidt's factor compares the A–X distance with the one that the octahedra allow.
  - name: octahedral-factor
    check: mu == rB / default(rX, anion_radius(X_site), anion_radius(formula))
    on_fail: flag
    why: The octahedral factor is the ratio of the B ion's radius to the anion's.
  - name: bartel-factor
    check: tau == default(rX, anion_radius(X_site), anion_radius(formula)) / rB - exact(vA) * (vA - (rA / rB) / log(rA / rB))
    on_fail: flag
    why: The definition of Bartel's factor.
  - name: valences-cancel
    when: fraction(formula, 'O') == 0.6 and element_count(formula) <= 3
    check: exact(vA + vB) == 6
    tolerance: 0.05
    says: "The valences {vA} and {vB} do not add up to 6"
    on_fail: flag
    why: In an oxide the two cations balance three O²⁻ ions.
  - name: occupied-a-site
    when: not missing(A_site) or default(element_count(formula), 0) > 2
    check: default(rA, rA6) > 0
    on_fail: flag
    why: Only an empty A site, as in ReO3, has a radius of 0.
  - name: sites-in-formula
    check: contains(formula, A_site) and contains(formula, B_site)
    on_fail: flag
    says: "{formula} lacks {A_site} or {B_site}, the ions given for its sites"
    why: The formula is made of the ions on its sites.
