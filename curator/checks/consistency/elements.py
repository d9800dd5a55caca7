"""Compares the columns of a table of elements with reference values.

A column is matched to a property by its values, in any unit. Sources differ, so a cell is flagged
only if it is far off, or if one typing error separates it from the reference value.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import cache

import numpy as np

from curator._utils.text import round_number
from curator.checks.consistency.blame import find_edit
from curator.checks.consistency.columns import ElementColumn, SubstanceColumns, map_to_rows
from curator.checks.consistency.faults import Fault, Relation, get_cell_text
from curator.checks.consistency.masses import UNSTABLE_SYMBOLS
from curator.chemistry.data import load_generated_data
from curator.chemistry.elements import SYMBOLS, get_element_table
from curator.core.dataset import Dataset
from curator.core.schema import BoundColumn

REFERENCE_RULE = "element-reference"
_MIN_ELEMENT_COUNT = 12  # elements with both values, from which a column is matched
_MAX_ROWS_PER_ELEMENT = 2  # with more, the rows are isotopes, ions or compounds
_MATCH_QUANTILE = 0.75  # of the deviations, which must not exceed _MAX_MATCH_DEVIATION
_MAX_MATCH_DEVIATION = 0.04  # of the logarithm
_SPREAD_QUANTILE = 0.9  # of the deviations; it measures how much the two sources differ
_MAX_SPREAD = 0.2  # of the logarithm; a larger quantile is caused by wrong cells
_SPREAD_FACTOR = 6  # spreads from which a deviation is not a difference between sources
_MIN_GROSS_DEVIATION = np.log(2)
_MIN_TYPO_DEVIATION = 0.04  # of the logarithm
_MIN_TYPO_DIGIT_COUNT = 4  # significant digits; with fewer, the next limit applies
_MIN_SHORT_TYPO_DEVIATION = 0.2  # of the logarithm
_MIN_WEIGHT_DEVIATION = 0.005  # of the logarithm, for a standard atomic weight
_MIN_ISOTOPE_DEVIATION = 0.06  # of the logarithm, for the mass of one isotope or another
_TYPO_TOLERANCE = 0.001  # relative, between the edited cell and the reference value
_CELSIUS_OFFSET = 273.15  # K
_LEADING_NUMBER = re.compile(r"[-+]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][-+]?[0-9]{1,2})?")
_NUMBER_WITH_UNIT = re.compile(r"(-?[0-9]+(?:\.[0-9]+)?)(?: (?![x×(])[^\W\d]|$)")
_EXACT_PROPERTIES = ("atomic_number", "row", "group")
_TEMPERATURES = ("melting_point", "boiling_point")
_MEASURED_PROPERTIES = (
    *("atomic_weight", "density", "molar_volume", "electronegativity", "atomic_radius"),
    *("calculated_radius", "metallic_radius", "van_der_waals_radius", "ionization_energy"),
    *("second_ionization_energy", "thermal_conductivity", *_TEMPERATURES),
)
# Elements whose value depends on the phase or the allotrope that a table means.
_FLUIDS = "H He N O F Ne Cl Ar Kr Xe Rn"
_ALLOTROPES = "B C P S Se As"
_AMBIGUOUS_SYMBOLS = {
    "density": f"{_FLUIDS} C P",
    "molar_volume": f"{_FLUIDS} C P",
    "melting_point": "He C P",
    **dict.fromkeys(
        ("thermal_conductivity", "electrical_resistivity"), f"{_ALLOTROPES} Si Ge Te Br"
    ),
    **dict.fromkeys(("bulk_modulus", "mohs_hardness", "thermal_expansion"), _ALLOTROPES),
    "electronegativity": "He Ne Ar Kr Xe Rn",
    "atomic_radius": "H He Ne Ar Kr Xe Rn",
}


@cache
def _load_references() -> dict[str, np.ndarray]:
    """Return each property's values, indexed by atomic number, with NaN where none is reliable."""
    names = (*_EXACT_PROPERTIES, *_MEASURED_PROPERTIES)
    columns = dict(zip(names, get_element_table(names).T, strict=True))
    references = {}
    for name, values in (columns | load_generated_data("element_references")).items():
        excluded = set(_AMBIGUOUS_SYMBOLS.get(name, "").split())
        if name not in ("atomic_number", "atomic_weight", "row", "electronegativity"):
            excluded |= {"At", "Fr", *SYMBOLS[SYMBOLS.index("Bk") :]}  # estimates
        if name == "group":  # Tables place the f block in several ways.
            excluded |= {*SYMBOLS[56:71], *SYMBOLS[88:103]}
        is_usable = ~np.isin(SYMBOLS, list(excluded))
        references[name] = np.r_[np.nan, np.where(is_usable, np.array(values, float), np.nan)]
    return references


@dataclass
class ReferenceRelation:
    """A column whose values plus `offset` are `factor` times a reference property."""

    element: ElementColumn
    column: BoundColumn
    name: str
    factor: float
    offset: float
    spread: float

    def find_faults(self, dataset: Dataset) -> Iterator[Fault]:
        numbers = self.element.read_atomic_numbers(dataset)
        references = _load_references()[self.name][numbers] * self.factor
        values = _read_numbers(dataset, self.column)
        deviations = _compute_deviations(values + self.offset, references)
        is_exact = self.name in _EXACT_PROPERTIES
        is_weight = self.name == "atomic_weight"
        min_deviation = (
            0 if is_exact else _MIN_WEIGHT_DEVIATION if is_weight else _MIN_TYPO_DEVIATION
        )
        threshold = max(min_deviation, _SPREAD_FACTOR * self.spread)
        indices = np.flatnonzero(deviations > threshold)
        for index in indices.tolist():
            cell = get_cell_text(dataset, self.column, index)
            if not (match := _LEADING_NUMBER.match(cell)):
                continue
            text = match[0].replace(",", ".")
            uncertainty = float(Decimal(1).scaleb(int(Decimal(text).as_tuple().exponent))) / 2
            symbol, expected = SYMBOLS[numbers[index] - 1], references[index] - self.offset
            is_isotope = is_weight and symbol in UNSTABLE_SYMBOLS
            if (is_isotope and deviations[index] < _MIN_ISOTOPE_DEVIATION) or (
                values[index] and abs(values[index] - expected) <= uncertainty
            ):
                continue
            edit = find_edit(text, expected, _TYPO_TOLERANCE * references[index])
            # A short number is often one digit away from another source's value.
            is_long = len(text.replace(".", "").strip("-0")) >= _MIN_TYPO_DIGIT_COUNT
            is_typo = edit and (is_long or deviations[index] > _MIN_SHORT_TYPO_DEVIATION)
            if is_typo or is_exact or is_weight or deviations[index] > _MIN_GROSS_DEVIATION:
                label = "period" if self.name == "row" else self.name.replace("_", " ")
                reason = f"the reference {label} of {symbol} is {round_number(expected)}"
                suggestion = f"{expected:g}" if is_exact else edit.text if edit else None
                suggestion = suggestion and suggestion + cell[match.end() :]
                related = [self.element.column]
                yield Fault(index, self.column, REFERENCE_RULE, reason, suggestion, related)


def _read_numbers(dataset: Dataset, column: BoundColumn) -> np.ndarray:
    """Return the column's values, or in a text column the numbers of cells such as `1811 K`."""
    if column.is_numeric:
        return dataset.get_values(column)
    return map_to_rows(
        dataset.encode_text(column),
        lambda text: float(match[1]) if (match := _NUMBER_WITH_UNIT.match(text)) else np.nan,
    )


def _compute_deviations(values: np.ndarray, references: np.ndarray) -> np.ndarray:
    """Return the absolute log ratios: infinite for a wrong sign or a zero, NaN if unknown."""
    ratios = np.where(references > 0, values / references, np.nan)
    return np.where(ratios <= 0, np.inf, np.abs(np.log(ratios)))


def _iter_matches(
    element: ElementColumn, numbers: np.ndarray, column: BoundColumn, values: np.ndarray
) -> Iterator[ReferenceRelation]:
    for name, table in _load_references().items():
        is_known = np.isfinite(values) & (values != 0) & (table[numbers] > 0)
        if is_known.sum() < _MIN_ELEMENT_COUNT:
            continue
        references = table[numbers[is_known]]
        for offset in (0, _CELSIUS_OFFSET) if name in _TEMPERATURES else (0,):
            shifted, is_exact = values[is_known] + offset, name in _EXACT_PROPERTIES
            factor = 1.0 if is_exact else float(np.sort(shifted / references)[len(shifted) // 2])
            deviations = np.sort(_compute_deviations(shifted, references * factor))
            match, spread = (
                deviations[int(quantile * (len(deviations) - 1))]
                for quantile in (_MATCH_QUANTILE, _SPREAD_QUANTILE)
            )
            # Any column that rises with the atomic number resembles the atomic weight.
            is_unit_fixed = name != "atomic_weight" or match < _MIN_WEIGHT_DEVIATION
            if spread == 0 if is_exact else match <= _MAX_MATCH_DEVIATION and is_unit_fixed:
                yield ReferenceRelation(
                    element, column, name, factor, offset, min(spread, _MAX_SPREAD)
                )


def fit_reference_relations(sample: Dataset, columns: SubstanceColumns) -> Iterator[Relation]:
    for element in columns.elements[:1]:
        numbers = element.read_atomic_numbers(sample)
        known = numbers[numbers > 0]
        if len(known) > _MAX_ROWS_PER_ELEMENT * len(np.unique(known)):
            continue
        for column in sample.schema.columns:
            if column is not element.column:
                matches = _iter_matches(element, numbers, column, _read_numbers(sample, column))
                if best := min(matches, key=lambda match: match.spread, default=None):
                    yield best
