"""Detection of zeros that the rest of their row contradicts, in a column where zero is possible."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from curator.core.dataset import Dataset
from curator.core.schema import BoundColumn

_MIN_ZERO_COUNT = 3  # contradicted zeros; fewer are left to the cell finder
_MAX_ZERO_FRACTION = 0.25  # of the values; more zeros are a class of rows
_MIN_PAIR_COUNT = 30  # rows with nonzero values in both columns
_MAX_PAIR_COUNT = 2000  # bounds the time of the fit
_MIN_RANK_CORRELATION = 0.9  # of a column that predicts another
_NEIGHBOR_COUNT = 7  # rows with the nearest predictor values
_MIN_NEIGHBOR_RATIO = 0.3  # of every neighbor's value to their median, if zero is implausible
_MIN_CONTRADICTED_FRACTION = 0.5  # of the zeros whose predictor is not zero


class ZeroTest(NamedTuple):
    """The values of `predictor` at which `column` is far from zero."""

    column: BoundColumn
    predictor: BoundColumn
    centers: np.ndarray  # ascending predictor values
    is_far_from_zero: np.ndarray  # for each center

    @classmethod
    def fit(
        cls, column: BoundColumn, values_by_column: Mapping[BoundColumn, np.ndarray]
    ) -> ZeroTest | None:
        """Return the test by the best predictor of `column`, if it contradicts most zeros."""
        values = values_by_column[column]
        is_zero, nonzero = values == 0, np.flatnonzero(np.abs(values) > 0)
        if not _MIN_ZERO_COUNT <= is_zero.sum() <= _MAX_ZERO_FRACTION * np.isfinite(values).sum():
            return None
        nonzero = nonzero[:: len(nonzero) // _MAX_PAIR_COUNT + 1]
        best_correlation, best = _MIN_RANK_CORRELATION, None
        for predictor, inputs in values_by_column.items():
            if predictor is column or np.sum(np.abs(inputs[is_zero]) > 0) < _MIN_ZERO_COUNT:
                continue
            pairs = nonzero[np.abs(inputs[nonzero]) > 0]
            if len(pairs) < _MIN_PAIR_COUNT:
                continue
            ranks = [np.sort(array[pairs]).searchsorted(array[pairs]) for array in (inputs, values)]
            if (correlation := abs(np.corrcoef(ranks)[0, 1])) > best_correlation:
                best_correlation, best = correlation, (predictor, pairs[np.argsort(inputs[pairs])])
        if best is None:
            return None
        predictor, pairs = best
        inputs = values_by_column[predictor]
        windows = sliding_window_view(values[pairs], _NEIGHBOR_COUNT)
        ratios = np.sort(windows / np.median(windows, axis=1, keepdims=True), axis=1)
        centers = inputs[pairs[_NEIGHBOR_COUNT // 2 :][: len(windows)]]
        # One neighbor may itself be wrong.
        test = cls(column, predictor, centers, ratios[:, 1] > _MIN_NEIGHBOR_RATIO)
        is_contradicted = test._contradicts_zero(inputs[is_zero])
        testable_count = np.count_nonzero(np.abs(inputs[is_zero]) > 0)
        min_count = max(_MIN_ZERO_COUNT, _MIN_CONTRADICTED_FRACTION * testable_count)
        return test if is_contradicted.sum() >= min_count else None

    def _contradicts_zero(self, inputs: np.ndarray) -> np.ndarray:
        """Whether each of `inputs` is nonzero and lies among rows that are far from zero."""
        positions = self.centers.searchsorted(inputs)
        # Beyond the outermost rows, the column may well reach zero.
        is_far = np.concatenate([[False], self.is_far_from_zero, [False]])
        return is_far[positions] & is_far[positions + 1] & (np.abs(inputs) > 0)

    def find_placeholders(self, dataset: Dataset) -> np.ndarray:
        """Return the mask of the rows whose zero the predictor contradicts."""
        is_zero = dataset.get_unflagged_values(self.column) == 0
        is_zero[is_zero] = self._contradicts_zero(dataset.get_values(self.predictor)[is_zero])
        return is_zero
