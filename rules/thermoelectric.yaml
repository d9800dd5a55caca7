version: 1
description: Seebeck coefficient, conductivities, power factor and ZT, and their curves along temperature.

extends: [common]
target: ZT

# Apart from W/(m K), the field has no usual units: a header without one waits for --unit.
columns:
  T:
    from: [k_condition]  # matminer
  sample_id:
    type: text
    required: false
    description: Tells apart the samples of one formula in one source.
    from: [sample name, sample label, sample number, sample no, specimen]
  S:
    quantity: seebeck_coefficient
    assume_unit: false
    limits: keep
    required: false
    description: The Seebeck coefficient, negative for n-type.
    from: [Seebeck coefficient, Seebeck, Seebeck coeff, Seebeck coef, thermopower, thermoelectric power,
           α, alpha]
  sigma:
    quantity: electrical_conductivity
    assume_unit: false
    limits: keep
    required: false
    description: Electrical conductivity.
    from: [σ, electrical conductivity, electric conductivity, electronic conductivity,
           elec conductivity, electrical cond, elec cond, conductivity]
  rho:
    quantity: electrical_resistivity
    unit: mohm cm
    assume_unit: false
    limits: keep
    required: false
    description: Electrical resistivity.
    from: [ρ, electrical resistivity, electric resistivity, resistivity, elec resistivity]
  kappa:
    quantity: thermal_conductivity
    limits: keep
    required: false
    description: Total thermal conductivity.
    from: [κ, k, thermal conductivity, total thermal conductivity, thermal cond, therm cond,
           kappa_total, kappa_tot, κ_total, κ_tot, k_total, k_tot, λ]
  kappa_lattice:
    unit: W/(m K)
    limits: keep
    required: false
    description: The lattice's part of the thermal conductivity.
    from: [lattice thermal conductivity, phonon thermal conductivity, kappa_L, kappa_lat, kappa_latt,
           kappa_ph, κ_L, κ_l, κ_lat, κ_latt, κ_ph, k_L, k_l, k_lat, k_lattice]
  kappa_electronic:
    unit: W/(m K)
    range: "[0, inf)"
    limits: keep
    required: false
    description: The carriers' part of the thermal conductivity.
    from: [electronic thermal conductivity, carrier thermal conductivity, kappa_e, kappa_el, kappa_ele,
           κ_e, κ_el, κ_ele, k_e, k_el]
  PF:
    quantity: power_factor
    assume_unit: false
    limits: keep
    required: false
    description: The power factor, S²σ.
    from: [pf, power factor, thermoelectric power factor, S2σ, S2sigma, S^2σ]
  ZT:
    quantity: thermoelectric_figure_of_merit
    limits: keep
    required: false
    description: The dimensionless figure of merit.
    from: [zT, zt, figure of merit, thermoelectric figure of merit, dimensionless figure of merit]
  carriers:
    quantity: carrier_concentration
    assume_unit: false
    limits: keep
    required: false
    description: Carrier concentration. A sign may give the carriers' type.
    from: [carrier concentration, carrier density, Hall carrier concentration, n_H, n]
  mobility:
    quantity: carrier_mobility
    limits: keep
    required: false
    from: [carrier mobility, Hall mobility, μ_H, mu_H, μ]

rules:
  - name: figure-of-merit
    check: ZT == S**2 * default(sigma, 1 / rho) * T / kappa
    tolerance: 0.01 + 20%
    why: The definition of ZT, with room for values read off plots.
  - name: power-factor
    check: PF == S**2 * default(sigma, 1 / rho)
    tolerance: 0.05 + 20%
    on_fail: flag
    why: The definition of the power factor, with room for values read off plots.
  - name: merit-from-power-factor
    when: missing(S) or missing(default(sigma, 1 / rho))
    check: ZT == PF * T / kappa
    tolerance: 0.01 + 20%
    why: The definition of ZT, for rows that give the power factor but not its parts.
  - name: resistivity
    check: sigma == 1 / rho
    tolerance: 10%
    on_fail: flag
    why: Conductivity and resistivity are reciprocals.
  - name: heat-carriers-add-up
    check: kappa == kappa_lattice + kappa_electronic
    tolerance: 10%
    on_fail: flag
    why: The lattice and the charge carriers carry the heat between them.
  - name: lattice-part
    check: 0 < kappa_lattice <= 1.05 * kappa
    on_fail: flag
    says: "The lattice thermal conductivity, {kappa_lattice}, is not between 0 and the total, {kappa}"
    why: The lattice carries some of the heat, and at most all. A negative part means too large a Lorenz number.
  - name: wiedemann-franz
    when: T >= 200
    check: kappa >= quantity(1.49e-8, 'W ohm/K^2') * default(sigma, 1 / rho) * T
    tolerance: 10%
    on_fail: flag
    why: The carriers alone conduct this much heat, even with the Lorenz number of a non-degenerate semiconductor.
  - name: drude
    check: default(sigma, 1 / rho) == abs(carriers * q_e * mobility)
    tolerance: 0.3 decades
    on_fail: flag
    why: Conductivity is concentration times charge times mobility.
  - name: curves
    series: [S, sigma, rho, kappa]
    by: [formula, doi, sample_id]
    along: T
    why: A sample's properties change smoothly with temperature, apart from steps at its transitions.
  - name: plausible-merit
    check: ZT <= 3.5
    on_fail: flag
    why: The best bulk materials reach about 3.
  - name: plausible-seebeck
    when: missing(T) or T >= 200
    check: abs(S) <= 2000
    on_fail: flag
    why: Away from phonon drag at low temperature, even insulators seldom pass 2 mV/K.
  - name: plausible-conductivity
    when: missing(T) or T >= 200
    check: sigma <= 1e6
    on_fail: flag
    why: Silver, the best conductor, has 6.3e5 S/cm at room temperature.
  - name: plausible-thermal-conductivity
    when: missing(T) or T >= 200
    check: 0.01 <= kappa <= 3500
    on_fail: flag
    says: "A thermal conductivity of {kappa} is outside 0.01 to 3500 W/(m K)"
    why: Solids lie between aerogels and isotopically pure diamond.
