# Rules for scintillators.csv, a synthetic table.
version: 1
id: id
target: light_yield
columns:
  formula: {type: formula}
  density: {type: float, unit: g/cm^3, range: "[1, 15]"}
  stokes_shift: {type: float, unit: eV, range: "(0, 3]"}
  valence_factor: {type: float, range: "(0, 32]", description: Mean count of valence electrons}
  size_factor: {type: float, range: "[0, 2]", description: Spread of the atomic radii}
  electrochemical_factor:
    {type: float, range: "[0, 2]", description: Spread of the electronegativities}
  furnace: {type: category, values: [north, south, east]}
  light_yield: {type: float, range: "(0, 200000]", description: Photons per MeV}
  decay_time: {type: float, unit: ns, range: "(0, inf)"}
rules:
  - {name: one-row-per-compound, unique: [formula]}
