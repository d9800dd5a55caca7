"""Expansion of a CIF's sites into a unit cell, checked against the composition that it states."""

import re
from collections import defaultdict
from functools import cache
from typing import NamedTuple

import gemmi
import numpy as np

from curator.errors import InputError

MAX_ATOMS = 20_000  # bounds the time and memory of the neighbor search
# Å. Images this close are one atom on a special position whose coordinates were rounded.
ROUNDING_DISTANCE = 0.05
# Å. Images this close are alternatives of a split site, unless their occupancies exceed 1.
SPLIT_SITE_DISTANCE = 0.4
MAX_SITE_OCCUPANCY = 1.05  # rounded occupancies of one site may add up to this
AMOUNT_RELATIVE_TOLERANCE = 0.05  # refined occupancies differ this much from a nominal formula
AMOUNT_ABSOLUTE_TOLERANCE = 0.06  # atoms per formula unit; formulas are rounded to one decimal
_ICSD_SETTINGS = {"S": "1", "Z": "2", "H": "H", "R": "R"}
_FORMULA_TERM = re.compile(r"([A-Z][a-z]?)\s*(\d*\.?\d+)?")
CELL_TOLERANCE = 0.05  # gemmi's tolerance between a cell and its space group's metric
POSITION_DECIMALS = 3  # fractional coordinates that agree to this many are equal


class UnitCell(NamedTuple):
    """The atoms of one cell."""

    positions: np.ndarray
    symbols: list[str]
    occupancies: np.ndarray


def get_symbol(element: gemmi.Element) -> str:
    return "H" if element.is_hydrogen else element.name


def get_text(block: gemmi.cif.Block, tag: str) -> str:
    return gemmi.cif.as_string(block.find_value(tag) or "?").strip()


def build_unit_cell(structure: gemmi.SmallStructure, block: gemmi.cif.Block) -> UnitCell:
    """Expand the sites in the one space-group setting that agrees with the rest of the CIF."""
    cells = [
        _expand_sites(structure, operations) for operations in _list_settings(structure, block)
    ]
    mismatches = [_describe_mismatch(cell, block) for cell in cells]
    matching = [cell for cell, mismatch in zip(cells, mismatches, strict=True) if not mismatch]
    if not matching:
        raise InputError(mismatches[0])
    if len(matching) > 1 and len(set(map(_serialize_atoms, matching))) > 1:
        raise InputError(
            "The space group has several settings, and the CIF does not say which it uses.",
            "List the symmetry operations, or give the full symbol, such as `F d -3 m :2`.",
        )
    return matching[0]


def _serialize_atoms(cell: UnitCell) -> frozenset[tuple[str | float, ...]]:
    positions = (cell.positions.round(POSITION_DECIMALS) % 1).tolist()
    return frozenset((symbol, *xyz) for symbol, xyz in zip(cell.symbols, positions, strict=True))


def _list_settings(structure: gemmi.SmallStructure, block: gemmi.cif.Block) -> list[list[gemmi.Op]]:
    """Return the operations of each setting that the CIF's symmetry items and cell allow."""
    name, number = structure.spacegroup_hm.strip(), structure.spacegroup_number
    try:
        if len(structure.symops) > 1 or (structure.symops and not name and number <= 1):
            return [[gemmi.Op(triplet) for triplet in structure.symops]]
        if structure.spacegroup_hall:
            return [list(gemmi.symops_from_hall(structure.spacegroup_hall))]
    except (RuntimeError, ValueError) as error:
        raise InputError(f"The symmetry operations cannot be read: {error}.") from None
    code = get_text(block, "_space_group_IT_coordinate_system_code").upper()
    symbol, _, suffix = (part.strip() for part in name.partition(":"))
    if match := re.fullmatch(r"(.+) ([SZHR])", symbol):
        symbol, suffix = match[1], _ICSD_SETTINGS[match[2]]
    setting = suffix.upper() or (code[:1] if code[:1] in ("1", "2", "H", "R") else "")
    if not symbol and number <= 1:
        return [[gemmi.Op()]]
    groups = _find_space_groups(symbol, number, setting)
    if not groups:
        raise InputError(
            f"The space group `{name or number}` is unknown and no operations are listed."
        )
    compatible = [
        group
        for group in groups
        if structure.cell.is_compatible_with_spacegroup(group, CELL_TOLERANCE)
    ]
    if not compatible:
        raise InputError(f"The cell does not have the symmetry of `{name or number}`.")
    return [list(group.operations()) for group in compatible]


@cache
def _find_space_groups(symbol: str, number: int, setting: str) -> list[gemmi.SpaceGroup]:
    named = gemmi.find_spacegroup_by_name(symbol) if symbol else None
    return [
        group
        for group in gemmi.spacegroup_table_itb()
        if (named is not None and group.hm == named.hm) or (not symbol and group.number == number)
        if not setting or group.ext in (setting, "\0")
    ] or ([named] if named is not None and not setting else [])


def _expand_sites(structure: gemmi.SmallStructure, operations: list[gemmi.Op]) -> UnitCell:
    matrices = np.array([operation.float_seitz() for operation in operations])
    lattice = np.array(structure.cell.orth.mat.tolist()).T
    positions, symbols, occupancies = [], [], []
    for site in structure.sites:
        images = (matrices @ [*site.fract.tolist(), 1])[:, :3] % 1
        images = _merge_images(images, lattice, site.occ) if len(images) > 1 else images
        if site.occ > 0:
            positions.append(images)
            symbols += [get_symbol(site.element)] * len(images)
            occupancies += [site.occ] * len(images)
        if len(symbols) > MAX_ATOMS:
            raise InputError(f"The cell holds more than {MAX_ATOMS:,} atoms.")
    if not symbols:
        raise InputError("The cell holds no atoms: every occupancy is 0.")
    return UnitCell(np.vstack(positions), symbols, np.array(occupancies))


def _merge_images(images: np.ndarray, lattice: np.ndarray, occupancy: float) -> np.ndarray:
    """Drop the images that repeat another, and keep the alternatives of a split site."""
    offsets = images[:, None] - images
    distances = np.linalg.norm((offsets - offsets.round()) @ lattice, axis=2)
    is_distinct = ~np.tril(distances < ROUNDING_DISTANCE, -1).any(axis=1)
    is_near = distances < SPLIT_SITE_DISTANCE
    if is_near[0, is_distinct].sum() * occupancy > MAX_SITE_OCCUPANCY:
        is_distinct = ~np.tril(is_near, -1).any(axis=1)
    return images[is_distinct]


def _describe_mismatch(cell: UnitCell, block: gemmi.cif.Block) -> str:
    """Say how `cell` contradicts the CIF's formula or Z; empty if it does not."""
    formula = get_text(block, "_chemical_formula_sum")
    stated: defaultdict[str, float] = defaultdict(float)
    for symbol, amount in _FORMULA_TERM.findall(formula):
        stated[get_symbol(gemmi.Element(symbol))] += float(amount or 1)
    actual: defaultdict[str, float] = defaultdict(float)
    for symbol, occupancy in zip(cell.symbols, cell.occupancies.tolist(), strict=True):
        actual[symbol] += occupancy
    if "H" not in actual:
        stated.pop("H", None)  # X-ray structures often do not locate hydrogen.
    if not sum(stated.values()) or "X" in stated:
        return ""
    symbols = sorted(stated.keys() | actual.keys())
    expected, amounts = (np.array([counts[key] for key in symbols]) for counts in (stated, actual))
    unit_count = gemmi.cif.as_number(get_text(block, "_cell_formula_units_Z") or "?")
    if unit_count > 0:
        # pymatgen states the whole cell as the formula, beside the Z of the reduced formula.
        scales = [unit_count] if (expected % unit_count).any() else [unit_count, 1]
    else:
        scales = [amounts.sum() / expected.sum()]
    tolerances = AMOUNT_RELATIVE_TOLERANCE, AMOUNT_ABSOLUTE_TOLERANCE
    if any(np.allclose(amounts / scale, expected, *tolerances) for scale in scales):
        return ""
    contents = " ".join(f"{symbol}{amount:.4g}" for symbol, amount in actual.items() if amount)
    stated_z = f" with Z = {unit_count:g}" if unit_count > 0 else ""
    return f"The cell holds {contents}, but the CIF states `{formula}`{stated_z}."
