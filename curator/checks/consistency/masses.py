"""Compares a molar mass with the formula or the name in its row."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from curator.checks.consistency.blame import RARE_EDIT_WEIGHT, find_edit
from curator.checks.consistency.columns import FormulaColumn, SubstanceColumns, map_to_rows
from curator.checks.consistency.faults import (
    Fault,
    Relation,
    get_cell_text,
    is_mostly_true,
    take_evenly,
)
from curator.chemistry.compositions import compute_molar_mass
from curator.chemistry.elements import SYMBOLS
from curator.chemistry.names.readings import parse_substance_name
from curator.chemistry.species import Species
from curator.core.dataset import Dataset, EncodedColumn
from curator.core.schema import BoundColumn

MASS_RULE = "molar-mass"
_UNIT_FACTORS = (1, 1000)  # g/mol for one unit of the column: g/mol and kg/mol
_ABSOLUTE_TOLERANCE = 0.3  # g/mol; well below one hydrogen atom
_RELATIVE_TOLERANCE = 0.001  # covers the revisions of the atomic weights
_EXACT_TOLERANCE = 0.03  # g/mol, within which a changed amount explains a difference
_EDIT_TOLERANCE = 0.012  # g/mol, between an edited cell and the computed mass
_MAX_COUNT_ERROR = 9  # atoms by which one amount of a formula may be mistyped
_MAX_MEDIAN_DIFFERENCE = 0.05  # relative; screens the columns before their precision is read
_MAX_NAME_ROW_COUNT = 200  # rows whose names are parsed to find a column of masses
_ISOTOPIC_HEADER = re.compile(r"(?i)exact|isotop|nominal")
# These have no standard atomic weight, so tables give the mass of one isotope or another.
UNSTABLE_SYMBOLS = frozenset(("Tc", "Pm", *SYMBOLS[SYMBOLS.index("Po") :])) - {"Th", "Pa", "U"}


def compute_species_mass(species: Species) -> float:
    """Return the molar mass in g/mol, or NaN if it depends on the isotope."""
    if species.has_isotope or not UNSTABLE_SYMBOLS.isdisjoint(species.composition):
        return math.nan
    return compute_molar_mass(species.composition)


@dataclass
class MolarMassColumn:
    column: BoundColumn
    factor: float

    def compute_excess(self, dataset: Dataset, expected: np.ndarray) -> np.ndarray:
        """Return by how much each cell differs from `expected` beyond the tolerance, or NaN."""
        values = dataset.get_values(self.column)
        excess = np.abs(values * self.factor - expected) - _get_tolerance(expected)
        if len(indices := np.flatnonzero(excess > 0)):
            excess[indices] -= dataset.get_uncertainties(self.column, indices) * self.factor
        return excess

    def matches_species(self, dataset: Dataset, index: int, species: Species) -> bool:
        mass = compute_species_mass(species)
        difference = abs(dataset.get_values(self.column)[index] * self.factor - mass)
        return bool(difference <= _get_tolerance(mass))


def _get_tolerance[T: (float, np.ndarray)](mass: T) -> T:
    return _ABSOLUTE_TOLERANCE + _RELATIVE_TOLERANCE * mass


def _match_mass_column(sample: Dataset, expected: np.ndarray) -> MolarMassColumn | None:
    """Return the first column in which most cells equal the `expected` molar masses."""
    for column in sample.schema.measured_columns:
        ratios = expected / sample.get_values(column)
        ratios = ratios[np.isfinite(ratios)]
        for factor in _UNIT_FACTORS:
            is_near = np.abs(ratios / factor - 1) < _MAX_MEDIAN_DIFFERENCE
            if is_mostly_true(is_near) and not _ISOTOPIC_HEADER.search(column.header):
                excess = (mass := MolarMassColumn(column, factor)).compute_excess(sample, expected)
                if is_mostly_true(excess[np.isfinite(excess)] <= 0):
                    return mass
    return None


def find_molar_mass_column(sample: Dataset, formula: FormulaColumn) -> MolarMassColumn | None:
    return _match_mass_column(sample, _compute_masses(formula.read_species(sample)))


def _compute_masses(species: EncodedColumn) -> np.ndarray:
    return map_to_rows(species, compute_species_mass)


def _read_named_species(dataset: Dataset, column: BoundColumn) -> EncodedColumn:
    """Return the species of the names that fix a molecular formula."""
    codes, texts = dataset.encode_text(column)
    return EncodedColumn(
        codes,
        [
            Species(reading.composition)
            if reading and reading.composition and reading.kind in ("organic", "salt", "prefixed")
            else None
            for reading in map(parse_substance_name, texts)
        ],
    )


def _repair_amount(species: Species, mass: float) -> Species | None:
    """Return the only change of one amount that gives `species` the molar `mass`, or None."""
    repairs = []
    for symbol, amount in species.composition.items():
        weight = compute_molar_mass({symbol: 1})
        change = round((mass - compute_species_mass(species)) / weight)
        repaired = species._replace(composition=species.composition | {symbol: amount + change})
        is_exact = abs(compute_species_mass(repaired) - mass) <= _EXACT_TOLERANCE
        if is_exact and abs(change) <= _MAX_COUNT_ERROR and amount + change > 0:
            repairs.append(repaired)
    return repairs[0] if len(repairs) == 1 else None


@dataclass
class MolarMassRelation:
    mass: MolarMassColumn
    formula: FormulaColumn | None
    name: BoundColumn | None

    def find_faults(self, dataset: Dataset) -> Iterator[Fault]:
        named = _read_named_species(dataset, self.name) if self.name else None
        species = self.formula.read_species(dataset) if self.formula else named
        source = self.formula.column if self.formula else self.name
        assert species is not None and source is not None
        expected, column, factor = _compute_masses(species), self.mass.column, self.mass.factor
        named_masses = _compute_masses(named) if named else np.full(len(dataset), np.nan)
        for index in np.flatnonzero(self.mass.compute_excess(dataset, expected) > 0).tolist():
            text, row_species = (
                get_cell_text(dataset, column, index),
                species.values[species.codes[index]],
            )
            mass, related = dataset.get_values(column)[index] * factor, (source, column)
            if not math.isfinite(mass):
                continue
            edit = find_edit(text, expected[index] / factor, _EDIT_TOLERANCE / factor)
            is_confirmed = abs(named_masses[index] - expected[index]) <= _EXACT_TOLERANCE
            is_typo = edit and edit.weight == RARE_EDIT_WEIGHT
            if not (is_confirmed or is_typo) and (repaired := _repair_amount(row_species, mass)):
                reason = f"{column.label} {text} is the molar mass of {repaired}"
                yield Fault(index, source, MASS_RULE, reason, str(repaired), related)
                continue
            decimal_count = len(text.replace(",", ".").partition(".")[2])
            mass_text = (
                f"{expected[index] / factor:.{min(max(decimal_count, 2), 3) + 3 * (factor > 1)}f}"
            )
            reason = f"{source.label} `{get_cell_text(dataset, source, index)}` gives {mass_text}"
            yield Fault(index, column, MASS_RULE, reason, edit.text if edit else mass_text, related)


def fit_mass_relations(sample: Dataset, columns: SubstanceColumns) -> Iterator[Relation]:
    for formula in columns.formulas:
        if mass := find_molar_mass_column(sample, formula):
            yield MolarMassRelation(mass, formula, next(iter(columns.names), None))
            return
    subset = take_evenly(sample, _MAX_NAME_ROW_COUNT) if columns.names else sample
    for name in columns.names:
        if mass := _match_mass_column(subset, _compute_masses(_read_named_species(subset, name))):
            yield MolarMassRelation(mass, None, name)
            return
