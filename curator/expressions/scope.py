"""The evaluation scope of an expression: selected rows of a dataset, in the declared units."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from curator._utils.masks import BLOCK_ROW_COUNT
from curator.core.dataset import Dataset, EncodedColumn
from curator.core.schema import BoundColumn
from curator.expressions.quantities import Quantity
from curator.tables.units import DIMENSIONLESS


@dataclass(frozen=True)
class Scope:
    dataset: Dataset
    indices: np.ndarray | None = None  # all rows, or these, in any order and with repeats
    # Values that replace a column's own, to test a hypothesis.
    overrides: Mapping[BoundColumn, np.ndarray] = field(default_factory=dict)
    has_units: bool = True  # if not, columns are bare numbers
    _uncertainties: dict[BoundColumn, np.ndarray] = field(default_factory=dict)
    # By source text, the results of calls on texts and formulas, which `overrides` do not change.
    call_results: dict[str, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.dataset if self.indices is None else self.indices)

    def get_column(self, name: str) -> BoundColumn:
        return self.dataset.schema[name]

    def select_rows(self, indices: np.ndarray) -> Scope:
        return Scope(
            self.dataset,
            indices if self.indices is None else self.indices[indices],
            {column: values[indices] for column, values in self.overrides.items()},
            self.has_units,
            {column: margins[indices] for column, margins in self._uncertainties.items()},
        )

    def split_into_blocks(self) -> list[tuple[int, Scope]]:
        """Return cache-sized views with their first indices. They support only `get_quantity`."""
        if len(self) <= BLOCK_ROW_COUNT or self.indices is not None:
            return [(0, self)]
        state = self.dataset, None, self.overrides, self.has_units
        return [
            (start, _BlockScope(*state, rows=slice(start, min(start + BLOCK_ROW_COUNT, len(self)))))
            for start in range(0, len(self), BLOCK_ROW_COUNT)
        ]

    def with_units(self, has_units: bool) -> Scope:
        return self if has_units == self.has_units else replace(self, has_units=has_units)

    def with_values(self, values: Mapping[BoundColumn, np.ndarray]) -> Scope:
        return replace(self, overrides={**self.overrides, **values})

    def with_cells(
        self, column: BoundColumn, values: np.ndarray, uncertainties: np.ndarray
    ) -> Scope:
        """Return a scope in which `column` has the given `values` and `uncertainties`."""
        merged = {**self._uncertainties, column: uncertainties}
        return replace(self.with_values({column: values}), _uncertainties=merged)

    def get_values(self, column: BoundColumn) -> np.ndarray:
        """Return the values of the selected rows, in the column's own unit."""
        if column in self.overrides:
            return self.overrides[column]
        values = self.dataset.get_values(column)
        return values if self.indices is None else values[self.indices]

    def get_quantity(self, name: str) -> Quantity:
        """Return column `name` in the unit that the rule set declares for it."""
        column, spec = self.get_column(name), self.dataset.schema.ruleset.columns.get(name)
        if spec is not None and spec.unit is not None:
            unit = spec.unit
            values = Quantity(self.get_values(column), column.unit).convert_to(unit)
        else:
            values, unit = self.get_values(column), column.unit or DIMENSIONLESS
        if self.has_units and column.unit is not None and column.unit.difference:
            return Quantity(values, replace(unit, offset=0.0, difference=False), is_difference=True)
        return Quantity(values, unit if self.has_units else None)

    def select_encoded_rows(self, encoded: EncodedColumn) -> EncodedColumn:
        """Restrict a column encoded for the whole dataset to the selected rows."""
        return (
            encoded if self.indices is None else encoded._replace(codes=encoded.codes[self.indices])
        )

    def get_uncertainties(self, column: BoundColumn) -> np.ndarray:
        """Return the maximum distance of each cell's true value from its written value."""
        if column not in self._uncertainties:
            row_indices = np.arange(len(self)) if self.indices is None else self.indices
            distinct, inverse = row_indices, slice(None)
            if not (row_indices[1:] > row_indices[:-1]).all():
                distinct, inverse = np.unique(row_indices, return_inverse=True)
            self._uncertainties[column] = self.dataset.get_uncertainties(column, distinct)[inverse]
        return self._uncertainties[column]


@dataclass(frozen=True)
class _BlockScope(Scope):
    rows: slice = field(kw_only=True)

    def __len__(self) -> int:
        return self.rows.stop - self.rows.start

    def get_values(self, column: BoundColumn) -> np.ndarray:
        return super().get_values(column)[self.rows]
