"""Compares electron configurations with the atomic number, and isotope masses with mass numbers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from curator.checks.consistency.blame import find_edit
from curator.checks.consistency.columns import (
    ElementColumn,
    SubstanceColumns,
    get_quantity_key,
    map_to_rows,
)
from curator.checks.consistency.faults import Fault, Relation, get_cell_text, is_mostly_true
from curator.chemistry.configurations import count_electrons
from curator.core.dataset import Dataset
from curator.core.schema import BoundColumn

ELECTRON_RULE = "electron-count"
ISOTOPE_RULE = "mass-number"
_MAX_MASS_EXCESS = 0.3  # daltons; no known nuclide is further from its mass number
_MIN_ISOTOPE_FRACTION = 0.9  # of the rows; atomic weights are often that close by chance


@dataclass
class ElectronRelation:
    element: ElementColumn
    column: BoundColumn

    def read_counts(self, dataset: Dataset) -> tuple[np.ndarray, np.ndarray]:
        """Return the electron counts that the configurations state and that the elements have."""
        stated = map_to_rows(dataset.encode_text(self.column), count_electrons)
        return stated, self.element.count_electrons(dataset)

    def find_faults(self, dataset: Dataset) -> Iterator[Fault]:
        stated, expected = self.read_counts(dataset)
        source = self.element.column
        for index in np.flatnonzero(np.abs(stated - expected) > 0).tolist():
            reason = (
                f"that is {stated[index]:g} electrons, and {source.label}"
                f" `{get_cell_text(dataset, source, index)}` has {expected[index]:g}"
            )
            yield Fault(index, self.column, ELECTRON_RULE, reason, related=[source])


@dataclass
class IsotopeMassRelation:
    mass_number: BoundColumn
    mass: BoundColumn

    def compute_excess(self, dataset: Dataset) -> np.ndarray:
        return np.abs(dataset.get_values(self.mass) - dataset.get_values(self.mass_number))

    def find_faults(self, dataset: Dataset) -> Iterator[Fault]:
        excess, numbers = self.compute_excess(dataset), dataset.get_values(self.mass_number)
        for index in np.flatnonzero(np.isfinite(excess) & (excess > _MAX_MASS_EXCESS)).tolist():
            text = get_cell_text(dataset, self.mass, index)
            edit = find_edit(text, numbers[index], _MAX_MASS_EXCESS)
            reason = f"{self.mass_number.label} is {numbers[index]:g}"
            suggestion = edit.text if edit else None
            yield Fault(index, self.mass, ISOTOPE_RULE, reason, suggestion, [self.mass_number])


def fit_atom_relations(sample: Dataset, columns: SubstanceColumns) -> Iterator[Relation]:
    for element in columns.elements[:1]:
        for column in sample.schema.columns:
            if not column.is_numeric:
                stated, expected = (electrons := ElectronRelation(element, column)).read_counts(
                    sample
                )
                if is_mostly_true((stated == expected)[np.isfinite(stated + expected)]):
                    yield electrons
    mass_numbers = [
        column
        for column in sample.schema.columns
        if column.is_numeric
        and (
            get_quantity_key(column) == "mass_number" or (columns.elements and column.label == "A")
        )
    ]
    for mass_number in mass_numbers[:1]:
        for column in sample.schema.measured_columns:
            if column is not mass_number and re.search(r"(?i)mass|weight", column.header):
                excess = (relation := IsotopeMassRelation(mass_number, column)).compute_excess(
                    sample
                )
                agrees = excess[np.isfinite(excess)] <= _MAX_MASS_EXCESS
                if is_mostly_true(agrees, _MIN_ISOTOPE_FRACTION):
                    yield relation
