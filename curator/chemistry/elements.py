"""Element data from pymatgen, as extracted by build_data.py."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from curator.chemistry.data import load_generated_data
from curator.errors import InputError, suggest_nearest_choice

if TYPE_CHECKING:
    import numpy as np

_ELEMENTS = load_generated_data("elements")

SYMBOLS: tuple[str, ...] = tuple(_ELEMENTS)
NAMES: dict[str, str] = {symbol: element["name"] for symbol, element in _ELEMENTS.items()}
PROPERTIES = {
    "atomic_number": "number of protons",
    "atomic_weight": "g/mol",
    "molar_volume": "of the solid, cm³/mol",
    "density": "of the solid, g/cm³",
    "atomic_volume": "of a sphere of the atomic radius, Å³",
    "mendeleev_number": "on Pettifor's scale",
    "column": "1 to 32, in the long form of the table",
    "row": "the period, 1 to 7",
    "block": "0 to 3 for s, p, d and f",
    "group": "1 to 18; 3 for the f block",
    "s_valence": "s electrons outside the noble-gas core",
    "p_valence": "p electrons outside the noble-gas core",
    "d_valence": "d electrons outside the noble-gas core",
    "f_valence": "f electrons outside the noble-gas core",
    "valence": "all electrons outside the noble-gas core",
    "electronegativity": "on Pauling's scale",
    "atomic_radius": "empirical, Å",
    "calculated_radius": "Å",
    "metallic_radius": "Å",
    "van_der_waals_radius": "Å",
    "ionization_energy": "first, eV",
    "second_ionization_energy": "eV",
    "electron_affinity": "eV",
    "melting_point": "K",
    "boiling_point": "K",
    "thermal_conductivity": "W/(m K)",
}


def get_element_property(symbol: str, name: str) -> float:
    """Return the property `name` (a key of PROPERTIES) of an element; NaN if unknown."""
    if name not in PROPERTIES:
        raise InputError(
            f"`{name}` is not an element property.", suggest_nearest_choice(name, PROPERTIES)
        )
    value = _ELEMENTS[symbol]["properties"][name] if symbol in _ELEMENTS else None
    return math.nan if value is None else value


def get_element_table(names: Sequence[str]) -> np.ndarray:
    """Return a matrix with a row per element of SYMBOLS and a column per name; NaN if unknown."""
    import numpy as np

    return np.array([[get_element_property(symbol, name) for name in names] for symbol in SYMBOLS])


def get_oxidation_states(symbol: str) -> tuple[int, ...]:
    """Return every known oxidation state in ascending order."""
    return tuple(sorted(_ELEMENTS[symbol]["oxidation_states"])) if symbol in _ELEMENTS else ()


def get_shannon_radius(symbol: str, charge: float, coordination: float = 6) -> float:
    """Return Shannon's effective ionic radius in Å (high spin); NaN if it is not tabulated."""
    radii = _ELEMENTS[symbol]["shannon_radii"] if symbol in _ELEMENTS else {}
    return radii.get(f"{charge:g},{coordination:g}", math.nan)
