version: 1
description: Elastic constants and moduli, their identities and stability, strengths and hardness.

extends: [common]

# Bare headers are taken as the field writes them: moduli in GPa, strengths in MPa. A column in
# another unit falls outside its range as a whole, and is reported as a mismatch.
columns:
  designation:
    type: text
    required: false
    description: A trade or standard name, such as 316L or Ti-6Al-4V, which is no formula.
    from: [alloy, alloy name, alloy designation, grade, steel grade]
  C11: {unit: GPa, range: "[-5000, 5000]", limits: keep, required: false}
  C22: {unit: GPa, range: "[-5000, 5000]", limits: keep, required: false}
  C33: {unit: GPa, range: "[-5000, 5000]", limits: keep, required: false}
  C12: {unit: GPa, range: "[-5000, 5000]", limits: keep, required: false}
  C13: {unit: GPa, range: "[-5000, 5000]", limits: keep, required: false}
  C23: {unit: GPa, range: "[-5000, 5000]", limits: keep, required: false}
  C44: {unit: GPa, range: "[-5000, 5000]", limits: keep, required: false}
  C55: {unit: GPa, range: "[-5000, 5000]", limits: keep, required: false}
  C66: {unit: GPa, range: "[-5000, 5000]", limits: keep, required: false}
  bulk_modulus:
    quantity: bulk_modulus
    range: "[-5000, 5000]"
    limits: keep
    required: false
    from: [K_VRH, B_VRH, bulk_modulus.vrh, bulk modulus vrh, elasticity.K_VRH, B, K, B0, K0, B_H, K_H]
  shear_modulus:
    quantity: shear_modulus
    range: "[-5000, 5000]"
    limits: keep
    required: false
    from: [G_VRH, shear_modulus.vrh, elasticity.G_VRH, modulus of rigidity, G, G_H]
  youngs_modulus:
    quantity: youngs_modulus
    range: "[-5000, 5000]"
    limits: keep
    required: false
    from: [Young's modulus, Young modulus, elastic modulus, modulus of elasticity, tensile modulus,
           E_VRH, E, E_H, YM]
  K_Voigt: {unit: GPa, limits: keep, required: false, from: [bulk_modulus.voigt, elasticity.K_Voigt, K_V, B_V, B_Voigt]}
  K_Reuss: {unit: GPa, limits: keep, required: false, from: [bulk_modulus.reuss, elasticity.K_Reuss, K_R, B_R, B_Reuss]}
  G_Voigt: {unit: GPa, limits: keep, required: false, from: [shear_modulus.voigt, elasticity.G_Voigt, G_V]}
  G_Reuss: {unit: GPa, limits: keep, required: false, from: [shear_modulus.reuss, elasticity.G_Reuss, G_R]}
  poisson:
    type: float
    limits: keep
    required: false
    from: [Poisson's ratio, Poisson ratio, Poissons ratio, homogeneous_poisson, elasticity.poisson_ratio, ν, nu]
  anisotropy:
    type: float
    limits: keep
    required: false
    description: The universal anisotropy index.
    from: [universal anisotropy, universal anisotropy index, elastic anisotropy, A_U]
  B_over_G: {type: float, limits: keep, required: false, from: [B/G, K/G]}
  G_over_B: {type: float, limits: keep, required: false, from: [G/B, G/K]}

  yield_strength:
    quantity: yield_strength
    range: "[0, 200000]"
    limits: keep
    required: false
    from: [yield stress, tensile yield strength, YS, ys, TYS, σ_y, sigma_y, σ_ys, proof stress,
           0.2% proof stress, 0.2% yield strength, Rp0.2, σ0.2]
  tensile_strength:
    quantity: tensile_strength
    range: "[0, 200000]"
    limits: keep
    required: false
    from: [ultimate tensile strength, ultimate strength, ultimate tensile stress, UTS, TS, σ_UTS, σ_u,
           sigma_uts, σ_b, Rm]
  elongation:
    quantity: elongation
    limits: keep
    required: false
    from: [total elongation, elongation at break, elongation to failure, elongation at fracture,
           fracture elongation, fracture strain, strain at break, ductility, EL, El, TE]
  uniform_elongation: {unit: "%", range: "[0, inf)", limits: keep, required: false, from: [UE, UEL]}
  area_reduction:
    quantity: reduction_of_area
    limits: keep
    required: false
    from: [reduction of area, reduction in area, RA]
  hardness:
    unit: GPa
    assume_unit: false  # Vickers numbers and GPa are both common
    range: "[0, inf)"
    limits: keep
    required: false
    from: [Vickers hardness, microhardness, nanohardness, HV, Hv]
  toughness:
    quantity: fracture_toughness
    limits: keep
    required: false
    from: [fracture toughness, K_IC, K1C]

rules:
  - name: youngs-modulus
    check: youngs_modulus == 9 * bulk_modulus * shear_modulus / (3 * bulk_modulus + shear_modulus)
    tolerance: 5%
    on_fail: flag
    why: Two moduli of an isotropic solid fix the third.
  - name: poisson-ratio
    check: poisson == (3 * bulk_modulus - 2 * shear_modulus) / (6 * bulk_modulus + 2 * shear_modulus)
    tolerance: 0.02
    on_fail: flag
    why: Two moduli of an isotropic solid fix its Poisson's ratio.
  - name: youngs-from-shear
    when: missing(bulk_modulus)
    check: youngs_modulus == 2 * shear_modulus * (1 + poisson)
    tolerance: 5%
    on_fail: flag
    why: Young's modulus of an isotropic solid follows from its shear modulus and Poisson's ratio.
  - name: poisson-bounds
    check: -1 <= poisson <= 0.5
    on_fail: flag
    says: "A Poisson's ratio of {poisson} is outside -1 to 0.5"
    why: Outside these bounds an isotropic solid is unstable.
  - name: pugh-ratio
    check: B_over_G == bulk_modulus / shear_modulus
    tolerance: 2%
    on_fail: flag
    why: The column is the ratio of the two moduli.
  - name: inverse-pugh-ratio
    check: G_over_B == shear_modulus / bulk_modulus
    tolerance: 2%
    on_fail: flag
    why: The column is the ratio of the two moduli.
  - name: hill-bulk
    check: bulk_modulus == (K_Voigt + K_Reuss) / 2
    tolerance: 1%
    on_fail: flag
    why: Hill's modulus is the mean of the two bounds.
  - name: hill-shear
    check: shear_modulus == (G_Voigt + G_Reuss) / 2
    tolerance: 1%
    on_fail: flag
    why: Hill's modulus is the mean of the two bounds.
  - name: bounds-in-order
    check: K_Reuss <= K_Voigt and G_Reuss <= G_Voigt
    tolerance: 1%
    on_fail: flag
    says: "A Reuss bound ({K_Reuss}, {G_Reuss}) exceeds its Voigt bound ({K_Voigt}, {G_Voigt})"
    why: Uniform stress gives the lower bound of a modulus, and uniform strain the upper.
  - name: universal-anisotropy
    check: anisotropy == 5 * G_Voigt / G_Reuss + K_Voigt / K_Reuss - 6
    tolerance: 0.02 + 2%
    on_fail: flag
    why: The definition of the index.
  - name: voigt-bound
    # The constants are a whole set for a cubic, uniaxial or orthorhombic crystal.
    when: missing(C13) == missing(C33) and missing(C22) == missing(C23) and (missing(C66) or not missing(C33))
    check: >-
      bulk_modulus <= (C11 + default(C22, C11) + default(C33, C11)
      + 2 * (C12 + default(C13, C12) + default(C23, C13, C12))) / 9
    tolerance: 1 + 3%
    on_fail: flag
    why: No average of the elastic constants gives a bulk modulus above Voigt's.
  - name: positive-bulk-modulus
    check: bulk_modulus >= 0
    on_fail: flag
    why: A solid with a negative modulus is unstable, which only a calculation can report.
  - name: positive-shear-modulus
    check: shear_modulus >= 0
    on_fail: flag
    why: A solid with a negative modulus is unstable, which only a calculation can report.
  - name: plausible-youngs-modulus
    check: 0 <= youngs_modulus <= 1300
    on_fail: flag
    says: "A Young's modulus of {youngs_modulus} is outside 0 to 1300 GPa"
    why: Diamond, the stiffest solid, has about 1200 GPa.
  - name: stable-in-shear
    check: min(C44, default(C55, C44), default(C66, C44)) > 0
    on_fail: flag
    says: "C44, C55 or C66 is not positive, so the crystal is unstable"
    why: Born's criterion, that every shear costs energy.
  - name: stable-in-plane
    when: missing(C23) or not missing(C22)
    check: C11 > 0 and C11 * default(C22, C11) > C12**2
    on_fail: flag
    says: "C12 is {C12} against a C11 of {C11}, so the crystal is unstable"
    why: Born's criterion, that stretching one axis and shrinking another costs energy.
  - name: stable-along-axis
    when: default(C22, C11) == C11 and missing(C13) == missing(C33) and (missing(C66) or not missing(C33))
    check: (C11 + C12) * default(C33, C11) > 2 * default(C13, C12)**2
    on_fail: flag
    says: "The couplings C12 and C13 outweigh C11 and C33, so the crystal is unstable"
    why: Born's criterion for cubic, tetragonal and hexagonal crystals.
  - name: yields-before-breaking
    check: yield_strength <= tensile_strength
    tolerance: 1%
    on_fail: flag
    why: The tensile strength is the highest stress of the test.
  - name: below-ideal-strength
    when: youngs_modulus >= 10
    check: default(tensile_strength, yield_strength) <= youngs_modulus / 5
    on_fail: flag
    why: Even a perfect crystal breaks at a tenth or so of its modulus.
  - name: necks-before-breaking
    check: uniform_elongation <= elongation
    tolerance: 1%
    on_fail: flag
    why: Uniform elongation ends where necking starts, before the break.
  - name: plausible-hardness
    check: hardness <= 200
    on_fail: flag
    why: Nanotwinned diamond, the hardest solid, reaches 200 GPa.
  - name: mined-strength
    when: mentions(property, 'strength')
    check: 0 < default(converted(value, value_unit, 'GPa'), converted(raw_value, raw_unit, 'GPa')) <= 130
    on_fail: flag
    says: "The strength is outside 0 to 130 GPa"
    why: Graphene, the strongest material, breaks at 130 GPa.
  - name: mined-modulus
    when: mentions(property, 'modulus')
    check: 0 < default(converted(value, value_unit, 'GPa'), converted(raw_value, raw_unit, 'GPa')) <= 1300
    on_fail: flag
    says: "The modulus is outside 0 to 1300 GPa"
    why: Diamond, the stiffest solid, has about 1200 GPa.
