"""The input rows of the cell finder and their feature arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class TextColumn:
    """A column of categories, names or formulas."""

    codes: np.ndarray
    """For each row, an index into `distinct`."""
    distinct: Sequence[str]
    """The empty string is a missing cell."""
    amounts: np.ndarray | None = None
    """For formulas: a row for each of `distinct`, a column for each element of SYMBOLS."""


@dataclass(frozen=True)
class RowBatch:
    """A subset of the rows of a table."""

    numbers: np.ndarray
    """Rows by numeric columns; NaN where a cell is missing or known to be wrong."""
    texts: Sequence[TextColumn]
    positions: np.ndarray
    """Each row's index in the whole table, ascending."""

    def __len__(self) -> int:
        return len(self.positions)

    def take(self, rows: np.ndarray) -> RowBatch:
        texts = []
        for text in self.texts:
            used, codes = np.unique(text.codes[rows], return_inverse=True)
            amounts = None if text.amounts is None else text.amounts[used]
            texts.append(TextColumn(codes, [text.distinct[index] for index in used], amounts))
        return RowBatch(self.numbers[rows], texts, self.positions[rows])


@dataclass(frozen=True)
class FeatureBatch:
    """The feature arrays of a batch of rows."""

    values: np.ndarray
    """The numeric columns, then the composition features, then the row index."""
    scores: np.ndarray
    """The standardized `values`: centered, with about unit spread, NaN where missing."""
    keys: np.ndarray
    """A hash for each text and each formula's set of elements; 0 where missing."""
    embeddings: np.ndarray
    """Coordinates in which similar compositions are close."""
    train_indices: np.ndarray
    """Each row's index among the training rows, or -1."""

    def __len__(self) -> int:
        return len(self.train_indices)

    def take(self, rows: np.ndarray | slice) -> FeatureBatch:
        """Return the rows at `rows`. The result may share this batch's arrays."""
        if not isinstance(rows, slice) and np.array_equal(rows, np.arange(len(self))):
            return self
        return FeatureBatch(*(part[rows] for part in vars(self).values()))

    def mask_cells(
        self, rows: np.ndarray, columns: np.ndarray, indices: np.ndarray | None = None
    ) -> FeatureBatch:
        """Return a copy of the rows at `indices` (default: all), with NaN in the given cells."""
        indices = np.arange(len(self)) if indices is None else indices
        copy = FeatureBatch(*(part[indices] for part in vars(self).values()))
        copy.values[rows, columns] = copy.scores[rows, columns] = np.nan
        return copy
