"""Regenerate the element table of the `descriptors` encoding; needs matminer's data files.

    python scripts/build_descriptor_data.py > curator/learn/features/descriptor_data.csv

Stored models depend on these values: add columns, but change none.
"""

import sys
import warnings
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
from pymatgen.core import Element

CREDIT = """\
# Element properties from matminer (BSD licence): the Magpie tables of Ward et al. and the Miedema
# parameters of de Boer et al. Orbital energies (NIST, in hartree) are from pymatgen (MIT licence).
"""
MAGPIE_TABLES = {
    "covalent_radius": "CovalentRadius",
    "polarizability": "Polarizability",
    "elemental_gap": "GSbandgap",
    "elemental_moment": "GSmagmom",
    "elemental_volume": "GSvolume_pa",
    "elemental_energy": "GSenergy_pa",
    "elemental_space_group": "SpaceGroupNumber",
    "group_order": "MendeleevNumber",
    "unfilled": "NUnfilled",
    "p_unfilled": "NpUnfilled",
    "d_unfilled": "NdUnfilled",
    "orbital_radius": "ZungerPP-r_sigma",
    "packing_radius": "MiracleRadius",
}
MIEDEMA_COLUMNS = {
    "miedema_volume": "molar_volume",
    "miedema_density": "electron_density",
    "miedema_potential": "electronegativity",
    "miedema_hybridization": "R_const",
}


def get_orbital_energy(element: Element, kind: str) -> float | None:
    """Return the energy of the outermost occupied orbital of `kind`, if there is one."""
    orbitals = element.data.get("Atomic orbitals")
    energies = orbitals.items() if isinstance(orbitals, dict) else ()
    return max((energy for name, energy in energies if name.endswith(kind)), default=None)


def main() -> None:
    directory = Path(find_spec("matminer").origin).parent / "utils" / "data_files"
    elements = [Element.from_Z(number) for number in range(1, 119)]
    table = pd.DataFrame(index=pd.Index([element.symbol for element in elements], name="symbol"))
    for name, stem in MAGPIE_TABLES.items():
        lines = (directory / "magpie_elementdata" / f"{stem}.table").read_text().splitlines()
        values = pd.to_numeric(pd.Series(lines).str.strip(), errors="coerce")
        table[name] = values.reindex(range(len(table))).to_numpy()
    miedema = pd.read_csv(directory / "Miedema.csv", index_col="element")
    for name, column in MIEDEMA_COLUMNS.items():
        table[name] = miedema[column]
    with warnings.catch_warnings(action="ignore"):
        for kind in "spd":
            table[f"{kind}_energy"] = [get_orbital_energy(element, kind) for element in elements]
    sys.stdout.write(CREDIT + table.to_csv(float_format="%.5g"))


if __name__ == "__main__":
    main()
