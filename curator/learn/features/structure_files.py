"""Parsing and validation of CIF text and files."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import gemmi
import numpy as np

from curator.errors import InputError
from curator.learn.features.structure_symmetry import MAX_SITE_OCCUPANCY, build_unit_cell

MAX_FILE_BYTES = 50_000_000  # bounds the memory used by one CIF
MIN_VOLUME_PER_ATOM = 1.0  # Å³; diamond has 5.7
MIN_THICKNESS = 0.5  # Å between opposite faces of the cell
MAX_EDGE = 1_000.0  # Å; a longer cell edge is a unit error
# Water, hydroxide and ammonium, as mineral databases name them, stand at their heavy atom.
_GROUP_LABEL = re.compile(r"(?:Wat|WAT|O[wW]|O-?[hH]|H2O|(?P<nitrogen>NH4))[\w'()+-]*")
_CELL_TAGS = [f"_cell_length_{edge}" for edge in "abc"] + [
    f"_cell_angle_{angle}" for angle in ("alpha", "beta", "gamma")
]


@dataclass(frozen=True)
class Crystal:
    """A unit cell. Elements that share a site are separate atoms at one position."""

    lattice: np.ndarray  # a cell vector a row, in Å
    positions: np.ndarray  # fractional
    symbols: list[str]
    occupancies: np.ndarray

    @property
    def volume_per_atom(self) -> float:
        return float(abs(np.linalg.det(self.lattice)) / self.occupancies.sum())

    @property
    def formula(self) -> str:
        amounts: dict[str, float] = {}
        for symbol, occupancy in zip(self.symbols, self.occupancies.tolist(), strict=True):
            amounts[symbol] = amounts.get(symbol, 0) + occupancy
        return "".join(f"{symbol}{round(amount, 4):g}" for symbol, amount in amounts.items())

    def scale_volume(self, volume_per_atom: float) -> Crystal:
        factor = (volume_per_atom / self.volume_per_atom) ** (1 / 3)
        return replace(self, lattice=self.lattice * factor)


def read_crystal(cell: str, directory: Path) -> Crystal:
    """Parse a table cell that holds CIF text or a path relative to `directory`."""
    block = _parse_structure_block(_read_cif_text(cell.strip(), directory))
    for tag in _CELL_TAGS:
        if not gemmi.cif.as_number(block.find_value(tag) or "?") > 0:
            raise InputError(f"The CIF has no positive `{tag}`.")
    try:
        structure = gemmi.make_small_structure_from_block(block)
    except (RuntimeError, ValueError) as error:
        raise InputError(f"The CIF cannot be read: {error}.") from None
    _check_sites(structure, block)
    if not structure.cell.volume > 0 or max(structure.cell.parameters[:3]) > MAX_EDGE:
        raise InputError("The CIF's edges and angles make no possible cell.")
    lattice = np.array(structure.cell.orth.mat.tolist()).T
    crystal = Crystal(lattice, *build_unit_cell(structure, block))
    _check_cell(crystal, structure.cell)
    return crystal


def _read_cif_text(cell: str, directory: Path) -> str:
    if not cell:
        raise InputError("The structure is missing.")
    if "\n" in cell:
        return cell
    if "_cell_length_a" in cell:
        raise InputError("The CIF text has lost its line breaks.")
    path = directory / cell
    try:
        if not path.is_file():
            raise InputError(f"There is no file `{cell[:80]}`.")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"`{cell}` is larger than {MAX_FILE_BYTES // 10**6} MB.")
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"`{cell[:80]}` cannot be opened: {error.strerror}.") from None


def _parse_structure_block(text: str) -> gemmi.cif.Block:
    try:
        document = gemmi.cif.read_string(text)
    except (RuntimeError, ValueError) as error:
        location = str(error).removeprefix("string:").removeprefix("data:")
        raise InputError(f"The CIF cannot be read, at line {location}.") from None
    blocks = [block for block in document if block.find_values("_atom_site_fract_x")]
    if len(blocks) != 1:
        count = f"{len(blocks)} structures" if blocks else "no atoms"
        raise InputError(f"The CIF holds {count}.")
    return blocks[0]


def _check_sites(structure: gemmi.SmallStructure, block: gemmi.cif.Block) -> None:
    if not block.find_values("_atom_site_label"):
        raise InputError("The CIF has no `_atom_site_label`.")
    for axis in "xyz":
        numbers = list(map(gemmi.cif.as_number, block.find_values(f"_atom_site_fract_{axis}")))
        if len(numbers) != len(structure.sites) or not np.isfinite(numbers).all():
            raise InputError(f"A site has no number for `_atom_site_fract_{axis}`.")
    for site in structure.sites:
        if match := _GROUP_LABEL.fullmatch(site.type_symbol or site.label):
            site.element = gemmi.Element("N" if match["nitrogen"] else "O")
        if site.element.atomic_number == 0:
            raise InputError(f"Site {site.label} is of no known element.")
        if not 0 <= site.occ <= MAX_SITE_OCCUPANCY:
            raise InputError(f"Site {site.label} has an occupancy of {site.occ:g}.")


def _check_cell(crystal: Crystal, cell: gemmi.UnitCell) -> None:
    if crystal.volume_per_atom < MIN_VOLUME_PER_ATOM:
        raise InputError(f"The cell has only {crystal.volume_per_atom:.2g} Å³ for each atom.")
    if 1 / max(cell.reciprocal().parameters[:3]) < MIN_THICKNESS:
        raise InputError(f"The cell is less than {MIN_THICKNESS} Å thick.")
