version: 1
description: Measured and calculated band gaps, against band edges, gap types and each other.

extends: [common]
target: gap

columns:
  gap:
    quantity: band_gap
    range: "[-2, 30]"
    limits: keep
    required: false
    description: The fundamental gap, 0 for a metal and negative where the bands are inverted.
    from: [band gap, Eg, EG, E_gap, energy gap, band gap energy, electronic band gap, gap expt,
           experimental band gap, optical band gap, optical gap, BG, bg]
  direct_gap:
    unit: eV
    range: "[-2, 30]"
    limits: keep
    required: false
    from: [dir_gap, direct band gap, band gap direct, gap direct, Eg direct, Eg_dir]
  indirect_gap:
    unit: eV
    range: "[-2, 30]"
    limits: keep
    required: false
    from: [ind_gap, indir_gap, indirect band gap, band gap indirect, gap indirect, Eg indirect, Eg_ind]
  gga_gap:
    unit: eV
    range: "[-2, 30]"
    limits: keep
    required: false
    description: From a semilocal functional.
    from: [gap pbe, pbe gap, band gap pbe, pbe band gap, Eg pbe, gap gga, band gap gga, gga band gap,
           Eg gga, optb88vdw_bandgap, gap opt]
  hybrid_gap:
    unit: eV
    range: "[-2, 30]"
    limits: keep
    required: false
    description: From a hybrid functional, mBJ or GW.
    from: [gap hse, hse gap, hse06 gap, band gap hse, band gap hse06, hse band gap, hse06 band gap,
           Eg hse, Eg hse06, gap gw, gw gap, band gap gw, mbj_bandgap, gap tbmbj, gap gllbsc]
  cbm: {unit: eV, limits: keep, required: false, from: [conduction band minimum, conduction band edge, E_CBM, E_CB, Ec]}
  vbm: {unit: eV, limits: keep, required: false, from: [valence band maximum, valence band edge, E_VBM, E_VB, Ev]}
  edge:
    unit: nm
    range: "(0, inf)"
    limits: keep
    required: false
    description: The wavelength at which absorption sets in.
    from: [absorption edge, absorption onset, onset wavelength, cutoff wavelength, λ_onset, λ_edge, λ_g]
  is_metal: {type: bool, required: false, from: [metallic, is metallic]}
  is_direct: {type: bool, required: false, from: [is_gap_direct, is direct gap]}

rules:
  - name: plausible-gap
    when: missing(formula) or not contains(formula, 'He', 'Ne', 'Ar')
    check: gap <= 15
    on_fail: flag
    why: Lithium fluoride has 14.2 eV, and only frozen noble gases have more.
  - name: gap-sign
    when: &normal-band-order >-
      default(amount(formula, 'Hg', 'Sn', 'Pb', 'Bi', 'Sb', 'Tl', 'Te', 'Cd', 'Pt', 'Au'), 0) == 0
      or default(amount(formula, 'O', 'F', 'Cl', 'Br', 'I'), 0) > 0
    check: gap >= 0
    on_fail: flag
    why: &inversion Only heavy elements invert or overlap the bands, as in HgTe and grey tin, and seldom in a salt.
  - {name: direct-gap-sign, when: *normal-band-order, check: direct_gap >= 0, on_fail: flag, why: *inversion}
  - {name: indirect-gap-sign, when: *normal-band-order, check: indirect_gap >= 0, on_fail: flag, why: *inversion}
  - {name: hybrid-gap-sign, when: *normal-band-order, check: hybrid_gap >= 0, on_fail: flag, why: *inversion}
  - name: direct-not-below-indirect
    when: direct_gap > 0
    check: default(indirect_gap, gap) <= direct_gap
    tolerance: 0.1
    on_fail: flag
    why: The fundamental gap is the least over all transitions, vertical ones included.
  - name: direct-is-fundamental
    when: is_direct
    check: gap == direct_gap
    tolerance: 0.05
    on_fail: flag
    why: In a direct semiconductor the lowest transition is vertical.
  - name: band-edges
    when: gap > 0
    check: gap == abs(cbm - vbm)
    tolerance: 0.05
    on_fail: flag
    why: The gap is the distance between the band edges, on the vacuum or the electrochemical scale.
  - name: absorption-edge
    check: gap == quantity(1239.84, 'eV nm') / edge
    tolerance: 10%
    on_fail: flag
    why: Absorption sets in where a photon's energy, hc/λ, reaches the gap.
  - name: metals-have-no-gap
    when: is_metal
    check: gap <= 0.1
    on_fail: flag
    says: "The row is marked as a metal, but has a gap of {gap}"
    why: A metal has states at the Fermi level.
  - name: insulators-have-a-gap
    when: not is_metal
    check: abs(gap) > 0
    on_fail: flag
    says: "The row is not marked as a metal, but has no gap"
    why: A material with no gap is a metal, so the 0 may stand for a missing value.
  - name: semilocal-gap-is-lower
    check: gga_gap <= hybrid_gap
    tolerance: 0.3
    on_fail: flag
    why: Semilocal functionals underestimate gaps, which the costlier methods open.
  - name: mined-gap
    when: mentions(property, 'gap')
    check: >-
      (-2 if default(amount(formula, 'Hg', 'Sn', 'Bi'), 0) > 0 and default(amount(formula, 'O'), 0) == 0 else 0)
      <= default(converted(value, value_unit, 'eV'), converted(raw_value, raw_unit, 'eV')) <= 15
    on_fail: flag
    says: "The gap is outside 0 to 15 eV"
    why: Lithium fluoride has 14.2 eV, and only frozen noble gases have more.
