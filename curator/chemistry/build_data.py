"""Regenerate data/*.json from pymatgen and spglib: python -m curator.chemistry.build_data

Importing pymatgen takes about a second, and reading these files takes a millisecond.
"""

import json
import math
import re
import warnings
from typing import Any

import gemmi
import spglib
from pymatgen.core import Element

from curator.chemistry.data import DATA_DIRECTORY
from curator.chemistry.space_groups import normalize_symbol

_PYMATGEN_KEYS = {
    "atomic_number": "Atomic no",
    "atomic_weight": "Atomic mass",
    "molar_volume": "Molar volume",
    "mendeleev_number": "Mendeleev no",
    "electronegativity": "X",
    "atomic_radius": "Atomic radius",
    "calculated_radius": "Atomic radius calculated",
    "metallic_radius": "Metallic radius",
    "van_der_waals_radius": "Van der waals radius",
    "electron_affinity": "Electron affinity",
    "melting_point": "Melting point",
    "boiling_point": "Boiling point",
    "thermal_conductivity": "Thermal conductivity",
}
# Properties that tables of elements are compared with, besides those that encodings use.
_REFERENCE_KEYS = {
    "bulk_modulus": "Bulk modulus",
    "shear_modulus": "Rigidity modulus",
    "youngs_modulus": "Youngs modulus",
    "poissons_ratio": "Poissons ratio",
    "mohs_hardness": "Mineral hardness",
    "thermal_expansion": "Coefficient of linear thermal expansion",
    "electrical_resistivity": "Electrical resistivity",
    "speed_of_sound": "Velocity of sound",
}
_ROMAN = ["I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII", "XIII", "XIV"]
_ROW_STARTS = (1, 3, 11, 19, 37, 55, 87)


def _convert_to_float(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and math.isfinite(value) else None


def _extract_properties(element: Element) -> dict[str, float | None]:
    data = element.data
    properties = {name: _convert_to_float(data.get(key)) for name, key in _PYMATGEN_KEYS.items()}
    density = _convert_to_float(data.get("Density of solid"))
    volume = properties["molar_volume"]
    # pymatgen gives gases and liquids no density, but it does give their molar volume as solids.
    properties["density"] = density / 1000 if density else volume and element.atomic_mass / volume
    radius = properties["atomic_radius"] or properties["calculated_radius"]
    properties["atomic_volume"] = radius and 4 / 3 * math.pi * radius**3
    energies: list[float] = data.get("Ionization energies") or []
    first, second, *_ = [*energies, None, None]
    properties["ionization_energy"] = _convert_to_float(first)
    properties["second_ionization_energy"] = _convert_to_float(second)
    row_position = element.Z - _ROW_STARTS[element.row - 1] + 1
    is_left_aligned = element.row >= 6 or element.group <= 2
    properties["column"] = row_position if is_left_aligned else element.group + 14
    properties |= {"row": element.row, "group": element.group, "block": "spdf".index(element.block)}
    shells = re.findall(r"\d([spdf])(\d+)", data.get("Electronic structure", {}).get("0", ""))
    for name, kinds in {**{f"{kind}_valence": kind for kind in "spdf"}, "valence": "spdf"}.items():
        properties[name] = sum(int(n) for shell, n in shells if shell in kinds) if shells else None
    return {name: None if x is None else round(float(x), 6) for name, x in properties.items()}


def _extract_shannon_radii(element: Element) -> dict[str, float]:
    """Return radii by "charge,coordination", preferring high spin and regular polyhedra."""
    radii: dict[str, float] = {}
    for charge, sites in (element.data.get("Shannon radii") or {}).items():
        for site in sorted(sites, key=len):
            coordination = _ROMAN.index(re.sub("SQ|PY", "", site)) + 1
            spin = min(sites[site])
            radii.setdefault(f"{charge},{coordination}", sites[site][spin]["ionic_radius"])
    return radii


def build_elements() -> dict[str, Any]:
    with warnings.catch_warnings(action="ignore"):
        return {
            element.symbol: {
                "name": element.long_name.lower(),
                "properties": _extract_properties(element),
                "oxidation_states": list(element.oxidation_states),
                "shannon_radii": _extract_shannon_radii(element),
            }
            for element in map(Element.from_Z, range(1, 119))
        }


def build_element_references() -> dict[str, Any]:
    """Map each further property to its values in order of atomic number."""
    with warnings.catch_warnings(action="ignore"):
        data = [Element.from_Z(number).data for number in range(1, 119)]
    references = {
        name: [_convert_to_float(element.get(key)) for element in data]
        for name, key in _REFERENCE_KEYS.items()
    }
    radii = [round(gemmi.Element(number).covalent_r, 2) for number in range(1, 97)]
    return references | {"covalent_radius": radii + [None] * (len(data) - len(radii))}


def build_space_groups() -> dict[str, int]:
    """Map each normalized symbol, in all 530 settings and older notations, to its number."""
    numbers = {f"{cell}{axis}": n for cell in "abcif" for n, axis in ((1, "1"), (2, "-1"))}
    with warnings.catch_warnings(action="ignore"):
        settings: list[Any] = [spglib.get_spacegroup_type(hall) for hall in range(1, 531)]
    for setting in settings:
        number, full = setting.number, setting.international_full
        symbols = {setting.international_short, full, *setting.international.split("=")}
        if 3 <= number <= 15:
            symbols.add(re.sub(r" 1\b", "", full))
        if number >= 200:
            symbols |= {symbol.replace("-3", "3") for symbol in symbols}
        for symbol in map(normalize_symbol, symbols):
            if numbers.setdefault(symbol, number) != number:
                raise ValueError(f"{symbol} names two space groups")
    return dict(sorted((numbers | _BEFORE_E_GLIDES).items()))


_BEFORE_E_GLIDES = {
    normalize_symbol(symbol): number
    for number, symbols in {
        39: "Abm2 Bma2 B2cm C2mb Cm2a Ac2m",
        41: "Aba2 Bba2 B2cb C2cb Cc2a Ac2a",
        64: "Cmca Ccmb Abma Acam Bbcm Bmab",
        67: "Cmma Cmmb Abmm Acmm Bmcm Bmam",
        68: "Ccca Cccb Abaa Acaa Bbcb Bbab",
    }.items()
    for symbol in symbols.split()
}


def main() -> None:
    for name, credit, data in (
        (
            "elements",
            "From pymatgen (MIT licence), by the Pymatgen Development Team.",
            build_elements(),
        ),
        (
            "element_references",
            "From pymatgen (MIT licence); covalent radii of Cordero et al. (2008) through gemmi.",
            build_element_references(),
        ),
        ("space_groups", "From spglib (BSD licence), by the Spglib team.", build_space_groups()),
    ):
        lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(data[key])}" for key in data)
        (DATA_DIRECTORY / f"{name}.json").write_text(
            f'{{"credit": "{credit}", "data": {{\n{lines}\n}}}}\n'
        )


if __name__ == "__main__":
    main()
