"""A column's nonzero values in row order, with the count of each distinct value."""

from dataclasses import dataclass

import numpy as np

from curator.core.schema import BoundColumn
from curator.numerics.precision import compute_shortest_resolutions

_MIN_DISTINCT_COUNT = 10  # distinct values needed to estimate how often a column repeats
_MAX_MATCH_PROBABILITY = 0.01  # that two rows share a value, in a varied column


@dataclass(frozen=True)
class ColumnValues:
    """Zeros count as missing: they repeat legitimately and have no scale."""

    column: BoundColumn
    row_numbers: np.ndarray
    values: np.ndarray
    distinct: np.ndarray  # ascending
    counts: np.ndarray

    @classmethod
    def from_values(cls, column: BoundColumn, values: np.ndarray) -> ColumnValues:
        """Build from a whole column's `values`, in which index `i` is row number `i + 1`."""
        indices = np.flatnonzero(np.abs(values) > 0)
        nonzero = values[indices]
        return cls(column, indices + 1, nonzero, *np.unique(nonzero, return_counts=True))

    @property
    def is_varied(self) -> bool:
        """Whether two rows rarely share a value, ignoring the mode, which may be filled down."""
        if len(self.counts) <= _MIN_DISTINCT_COUNT:
            return False
        counts = np.delete(self.counts, self.counts.argmax())
        return counts @ (counts - 1) < _MAX_MATCH_PROBABILITY * counts.sum() ** 2


def has_min_digits(values: np.ndarray, digit_count: int) -> np.ndarray:
    """Return whether each value has `digit_count` digits, counting an integer's final zeros."""
    return np.abs(values) >= 10 ** (digit_count - 1) * compute_shortest_resolutions(values)
