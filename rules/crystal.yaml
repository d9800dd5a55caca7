version: 1
description: "Unit cells: lengths and angles against the space group, volume, density and Z."

extends: [common]

columns:
  space_group:
    type: text
    required: false
    description: The Hermann-Mauguin symbol, in any setting.
    from: [space group symbol, spacegroup.symbol, symmetry.symbol, sg, SG, S.G., sg symbol, spg,
           spg symbol, Hermann-Mauguin, H-M symbol, _symmetry_space_group_name_H-M,
           _space_group_name_H-M_alt]
  space_group_no:
    quantity: space_group_number
    type: int
    required: false
    description: The space group's number in the International Tables.
    from: [space group number, "space group #", space group num, symmetry.number, sg number, sg no,
           sg num, "sg #", spg number, spg num, spg no, _space_group_IT_number,
           _symmetry_Int_Tables_number]
  lattice_system:
    type: category
    required: false
    from: [crystal system, symmetry.crystal_system, spacegroup.crystal_system, symmetry]
  a:
    quantity: lattice_constant
    limits: keep
    required: false
    from: [lattice a, lattice parameter a, lattice constant a, cell a, a axis, a_lattice, lat_a,
           structure.lattice.a, _cell_length_a, a0, lattice parameter, lattice constant]
  b:
    quantity: lattice_constant
    limits: keep
    required: false
    from: [lattice b, lattice parameter b, lattice constant b, cell b, b axis, b_lattice, lat_b,
           structure.lattice.b, _cell_length_b]
  c:
    quantity: lattice_constant
    limits: keep
    required: false
    from: [lattice c, lattice parameter c, lattice constant c, cell c, c axis, c_lattice, lat_c,
           structure.lattice.c, _cell_length_c, c0]
  alpha:
    quantity: cell_angle
    limits: keep
    required: false
    from: [α, angle alpha, alpha angle, lattice alpha, cell alpha, structure.lattice.alpha, _cell_angle_alpha]
  beta:
    quantity: cell_angle
    limits: keep
    required: false
    from: [β, angle beta, beta angle, lattice beta, cell beta, structure.lattice.beta, _cell_angle_beta]
  gamma:
    quantity: cell_angle
    limits: keep
    required: false
    from: [γ, angle gamma, gamma angle, lattice gamma, cell gamma, structure.lattice.gamma, _cell_angle_gamma]
  volume:
    quantity: cell_volume
    limits: keep
    required: false
    description: The volume of the cell.
    from: [V, vol, cell volume, unit cell volume, V_cell, lattice volume, structure.lattice.volume]
  measured_density:
    unit: g/cm^3
    range: "(0, inf)"
    limits: keep
    required: false
    description: The density of a sample, which pores lower.
    from: [density measured, experimental density, density experimental, density exp, exp density,
           density expt, observed density, density observed, bulk density, apparent density,
           sintered density, Archimedes density, Dm, D_meas, ρ_exp, ρ_meas, _exptl_crystal_density_meas]
  density:
    quantity: density
    limits: keep
    required: false
    description: The density of the perfect crystal.
    from: [theoretical density, calculated density, X-ray density, crystal density, Dx, D_calc,
           ρ_calc, rho_calc, _exptl_crystal_density_diffrn]
  Z:
    quantity: formula_units
    required: false
    description: Formula units in the cell.
    from: [formula units, formula units per cell, _cell_formula_units_Z]
  nsites:
    quantity: site_count
    required: false
    description: Atoms in the cell.
    from: [num sites, number of sites, natoms, num atoms, number of atoms, atoms per cell]
  nelements: {type: int, range: "[1, 118]", required: false, from: [num elements, number of elements]}
  cell_formula:
    type: formula
    on_fail: flag
    required: false
    description: Everything in the cell.
    from: [true composition, cell composition, unit cell formula, unit cell composition, full formula,
           cell contents]

rules:
  - name: space-group-number
    check: space_group_no == space_group_number(space_group)
    on_fail: flag
    says: "{space_group} is not space group {space_group_no}"
    why: Each symbol has one number in the International Tables.
  - name: crystal-system
    when: crystal_system(lattice_system) != 'hexagonal' or crystal_system(default(space_group, space_group_no)) != 'trigonal'
    check: crystal_system(lattice_system) == crystal_system(default(space_group, space_group_no))
    on_fail: flag
    says: "The space group is not {lattice_system}"
    why: The space group fixes the crystal system. Trigonal groups may be listed as hexagonal.
  - name: cubic-axes
    when: crystal_system(default(space_group, space_group_no, lattice_system)) == 'cubic' and not missing(default(b, c))
    check: a == default(b, a) == default(c, a)
    tolerance: 0.2%
    on_fail: flag
    says: "The cell is cubic, but its axes differ from a = {a}"
    why: The three axes of a cubic cell are equal, in its primitive cell too.
  - name: equal-axes
    when: >-
      crystal_system(default(space_group, space_group_no, lattice_system)) in ['tetragonal', 'trigonal', 'hexagonal']
      and (missing(c) or min(abs(c / a - 1), abs(c / b - 1)) > 0.002)
    check: a == b
    tolerance: 0.2%
    on_fail: flag
    why: A threefold, fourfold or sixfold axis makes the two other axes equal.
  - name: cell-symmetry
    check: cell_fits(default(space_group, space_group_no, lattice_system), a, b, c, alpha, beta, gamma)
    on_fail: flag
    says: "The cell {a}, {b}, {c}, {alpha}°, {beta}°, {gamma}° lacks the symmetry given for it"
    why: The lengths and angles must allow the group's rotations, whatever the setting.
  - name: cell-closes
    check: 2 * max(alpha, beta, gamma) < alpha + beta + gamma < 360
    says: "No cell has the angles {alpha}°, {beta}° and {gamma}°"
    why: Three axes span a volume only if each angle is less than the other two, and all less than a turn.
  - name: cell-volume
    check: >-
      volume == a * b * c * sqrt(1 - cos(alpha)**2 - cos(beta)**2 - cos(gamma)**2
      + 2 * cos(alpha) * cos(beta) * cos(gamma))
    tolerance: 0.5%
    on_fail: flag
    why: The lengths and angles fix the volume.
  - name: right-angled-volume
    when: >-
      missing(alpha) and (crystal_system(default(space_group, space_group_no, lattice_system)) == 'cubic'
      or not missing(c) and crystal_system(default(space_group, space_group_no, lattice_system)) == 'tetragonal')
    check: volume == a**2 * default(c, a)
    tolerance: 0.5%
    on_fail: flag
    why: The volume of a cubic or tetragonal cell whose angles are left out.
  - name: orthorhombic-volume
    when: missing(alpha) and crystal_system(default(space_group, space_group_no, lattice_system)) == 'orthorhombic'
    check: volume == a * b * c
    tolerance: 0.5%
    on_fail: flag
    why: The volume of an orthorhombic cell whose angles are left out.
  - name: hexagonal-axes-volume
    when: >-
      missing(alpha) and crystal_system(default(space_group, space_group_no, lattice_system)) in ['trigonal', 'hexagonal']
      and abs(c / a - 1) > 0.002
    check: volume == sqrt(3) / 2 * a**2 * c
    tolerance: 0.5%
    on_fail: flag
    why: The volume of a cell on hexagonal axes whose angles are left out. Equal a and c mean rhombohedral axes.
  - name: cell-density
    check: density == exact(default(Z, nsites / atom_count(formula))) * molar_mass(formula) / volume
    tolerance: 3%
    on_fail: flag
    why: The mass in the cell over its volume.
  - name: measured-density
    check: measured_density <= exact(default(Z, nsites / atom_count(formula))) * molar_mass(formula) / volume
    tolerance: 5%
    on_fail: flag
    why: A sample is at most as dense as its perfect crystal.
  - name: plausible-density
    check: default(density, measured_density) <= 25
    on_fail: flag
    why: Osmium, the densest solid at ambient pressure, has 22.6 g/cm³.
  - name: cell-contents
    check: composition_difference(cell_formula, scaled(formula, Z)) <= 0.1
    on_fail: flag
    says: "The cell holds {cell_formula}, which is not {Z} × {formula}"
    why: The cell holds Z formula units, give or take what a refinement finds.
  - name: element-count
    check: nelements == element_count(formula)
    on_fail: flag
    why: The formula names each element.
