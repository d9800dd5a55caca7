"""Finds the columns that say which substance a row is about, and reads them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import repeat
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from curator.checks.identifiers.formats import list_example_texts, select_evenly
from curator.chemistry import Formula
from curator.chemistry.elements import SYMBOLS
from curator.chemistry.names.readings import parse_substance_name
from curator.chemistry.species import Species, parse_species
from curator.core.dataset import Dataset, EncodedColumn
from curator.core.schema import BoundColumn, BoundSchema

_PROBE_COUNT = 30  # distinct cells from which a column's content is recognized
_MIN_FORMULA_FRACTION = 0.6  # of the probed cells of a formula column
_MIN_NAME_FRACTION = 0.15  # of the probed cells; most names have no systematic reading
_MIN_ELEMENT_FRACTION = 0.85  # of the probed cells of a column of elements
_MIN_ELEMENT_COUNT = 10  # distinct elements from which a column is a key of elements
_MAX_COLUMN_COUNT = 3  # of each kind; pairs of columns are compared
_FORMULA_HEADER = re.compile(r"(?i)formula|composition")
_STRUCTURE_HEADER = re.compile(r"(?i)smiles|inchi(?![\W_]?key)")
_NAME_HEADER = re.compile(r"(?i)name|species|chemical|compound|substance")
_ATOMIC_NUMBER_HEADER = re.compile(r"(?i)(?:atomic|element)?[\W_]*(?:z|n(?:o|r|um|umber))\W*")
_SIGN_FIRST_CHARGE = re.compile(r"[A-Za-z\d)][+-][2-9]$|\+\+$|--$")
_ION = r"(?P<symbol>[A-Za-z]{1,2})(?P<before>\d?)(?P<sign>[+-])(?P<after>\d?)"
_find_sign = re.compile("[-+⁺⁻−]").search
_ATOMIC_NUMBERS = {symbol: number for number, symbol in enumerate(SYMBOLS, 1)}


@dataclass(frozen=True)
class FormulaColumn:
    """A column of formulas, which may have charges."""

    column: BoundColumn
    is_sign_first: bool

    def read_species(self, dataset: Dataset) -> EncodedColumn:
        """Return the `Species` of each distinct cell, or None where it has no single reading."""
        codes, texts = dataset.encode_text(self.column)
        cache = _SPECIES_CACHE.setdefault(dataset, {})
        if self not in cache or cache[self].codes is not codes:
            is_parsed = self.column.type == "formula"
            formulas = dataset.encode_formulas(self.column).values if is_parsed else repeat(None)
            cache[self] = EncodedColumn(
                codes, list(map(self._select_species, texts, formulas, strict=False))
            )
        return cache[self]

    def _select_species(self, text: str, formula: Formula | None) -> Species | None:
        """Reuse the parsed `formula` if `text` is a plain neutral one, and otherwise parse it."""
        is_plain = formula and formula.verdict == "ok" and not (formula.labels or _find_sign(text))
        if is_plain and formula and formula.composition:
            return Species(formula.composition)
        return parse_species(text, self.is_sign_first)


_SPECIES_CACHE = WeakKeyDictionary[Dataset, dict[FormulaColumn, EncodedColumn]]()


def map_to_rows(encoded: EncodedColumn, function: Callable[[Any], float]) -> np.ndarray:
    """Return `function` of each row's value, or NaN where the value is None or missing."""
    results = [np.nan if value is None else function(value) for value in encoded.values]
    return encoded.broadcast_to_rows(results, np.nan)


@dataclass(frozen=True)
class ElementColumn:
    """A column of element symbols, monatomic ions, element names or atomic numbers."""

    column: BoundColumn

    def read_atomic_numbers(self, dataset: Dataset) -> np.ndarray:
        """Return each row's atomic number, or 0 where it is unknown."""
        encoded = dataset.encode_text(self.column)
        numbers = [_parse_element(text, self.column.is_numeric) for text in encoded.values]
        return encoded.broadcast_to_rows(numbers, 0)

    def count_electrons(self, dataset: Dataset) -> np.ndarray:
        """Return each row's atomic number minus its ionic charge, or NaN where it is unknown."""
        encoded = dataset.encode_text(self.column)
        matches = [re.fullmatch(_ION, text) for text in encoded.values]
        charges = [
            int(f"{match['sign']}{match['before'] or match['after'] or 1}") if match else 0
            for match in matches
        ]
        numbers = self.read_atomic_numbers(dataset)
        return np.where(numbers > 0, numbers - encoded.broadcast_to_rows(charges, 0), np.nan)


def _parse_element(text: str, is_numeric: bool) -> int:
    """Return the atomic number that `text` denotes, or 0."""
    if is_numeric:
        digits = re.fullmatch(r"([0-9]{1,3})(?:\.0*)?", text)
        return int(digits[1]) if digits and int(digits[1]) <= len(SYMBOLS) else 0
    ion = re.fullmatch(_ION, text)
    if number := _ATOMIC_NUMBERS.get((ion["symbol"] if ion else text).capitalize()):
        return number
    reading = parse_substance_name(text)
    return _ATOMIC_NUMBERS[min(reading.elements)] if reading and reading.kind == "element" else 0


@dataclass
class SubstanceColumns:
    """The formula, name and element columns of a table, the most reliable of each kind first."""

    formulas: list[FormulaColumn]
    names: list[BoundColumn]
    elements: list[ElementColumn]
    structures: list[BoundColumn]  # InChI and SMILES


def find_substance_columns(schema: BoundSchema) -> SubstanceColumns:
    formulas, names, elements, structures = [], [], [], []
    for column, texts in _iter_candidate_columns(schema):
        if _STRUCTURE_HEADER.search(column.header):
            structures.append(column)
            continue
        probes = select_evenly(texts, _PROBE_COUNT)
        element_count = sum(bool(_parse_element(text, column.is_numeric)) for text in probes)
        if element_count >= max(_MIN_ELEMENT_FRACTION * len(probes), _MIN_ELEMENT_COUNT):
            elements.append(ElementColumn(column))
        if column.is_numeric:
            continue
        formula_count = sum(bool(parse_species(text, True)) for text in probes)
        if column.type == "formula" or formula_count >= _MIN_FORMULA_FRACTION * len(probes):
            formulas.append(FormulaColumn(column, any(map(_SIGN_FIRST_CHARGE.search, texts))))
        name_count = sum(bool(parse_substance_name(text)) for text in probes)
        if name_count >= _MIN_NAME_FRACTION * len(probes) or _NAME_HEADER.search(column.header):
            names.append(column)
    formulas.sort(
        key=lambda item: (
            not item.column.is_declared,
            not _FORMULA_HEADER.search(item.column.header),
            item.column in names,
        )
    )
    if formulas and formulas[0].column in names and not _holds_names(formulas[0].column):
        names.remove(formulas[0].column)
    elements.sort(key=lambda item: (item.column.is_numeric, item.column in names))
    limit = slice(_MAX_COLUMN_COUNT)
    return SubstanceColumns(formulas[limit], names[limit], elements[limit], structures[limit])


def _holds_names(column: BoundColumn) -> bool:
    return any(map(parse_substance_name, select_evenly(list_example_texts(column), _PROBE_COUNT)))


def _iter_candidate_columns(schema: BoundSchema) -> Iterator[tuple[BoundColumn, list[str]]]:
    """Yield each column that may name substances, with its distinct example cells."""
    for column in schema.columns:
        if column.is_numeric:
            is_candidate = bool(_ATOMIC_NUMBER_HEADER.fullmatch(column.header))
        else:
            is_candidate = column.type in ("text", "category", "formula")
        if is_candidate and len(texts := list(dict.fromkeys(list_example_texts(column)))) > 1:
            yield column, texts


def get_quantity_key(column: BoundColumn) -> str | None:
    return column.quantity.key if column.quantity else None
