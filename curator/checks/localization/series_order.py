"""The order of a column's values along consecutive rows of one formula."""

from typing import NamedTuple

import numpy as np

from curator.core.dataset import Dataset
from curator.core.schema import BoundColumn


class SeriesOrder(NamedTuple):
    """The sampled rows that lie between two rows with their formula."""

    indices_by_row: dict[int, int]  # sample index by row number
    values: dict[BoundColumn, np.ndarray]  # of the sample

    @classmethod
    def from_sample(cls, sample: Dataset) -> SeriesOrder:
        if not sample.schema.formula_columns:
            return cls({}, {})
        codes = sample.encode_text(sample.schema.formula_columns[0]).codes
        is_linked = (np.diff(codes) == 0) & (np.diff(sample.row_numbers) == 1) & (codes[1:] >= 0)
        indices = np.flatnonzero(is_linked[:-1] & is_linked[1:]) + 1
        columns = sample.schema.measured_columns if len(indices) else []
        return cls(
            dict(zip(sample.row_numbers[indices].tolist(), indices.tolist(), strict=True)),
            {column: sample.get_values(column) for column in columns},
        )

    def is_broken_by(self, row_number: int, column: BoundColumn, new_value: float) -> bool:
        """Whether the cell lies between the adjacent rows' values, and `new_value` does not."""
        if (index := self.indices_by_row.get(row_number)) is None:
            return False
        before, value, after = self.values[column][index - 1 : index + 2]
        low, high = (before, after) if before < after else (after, before)
        return bool(low < value < high and not low <= new_value <= high)
