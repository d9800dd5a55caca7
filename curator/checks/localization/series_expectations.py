"""The value that a cell's series leads one to expect, by leave-one-out interpolation."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from curator.checks.groups import sort_within_groups
from curator.checks.relations.series import SeriesRule
from curator.checks.scanner import TableScanner
from curator.core.dataset import Dataset
from curator.core.schema import SAMPLE_ROWS, BoundColumn

_MIN_BANDWIDTH = 0.02  # log units; values read off plots scatter this much
_MIN_RESIDUAL_COUNT = 5  # points from which a bandwidth is estimated
_BANDWIDTH_QUANTILE = 0.7  # of the absolute residuals
_MIN_FAILURE_COUNT, _MIN_FAILURE_FRACTION = 3, 0.35  # of rows, in a series inconsistent as a whole
_MAX_SERIES_COUNT = SAMPLE_ROWS // 10  # collected from a table larger than its sample


class SeriesExpectations:
    """Each row's expected value and bandwidth in every column, for the rows of whole series.

    `inconsistent_rows` lie in series with many failures, which are no evidence against one input.
    """

    def __init__(
        self, rows: Dataset, rule: SeriesRule, columns: Sequence[BoundColumn], failing: np.ndarray
    ) -> None:
        self.row_index = pd.Index(rows.row_numbers)
        codes = rows.get_group_codes(rule.get_key_columns(rows.schema))
        sizes = np.bincount(codes + 1)
        failure_counts = np.bincount(codes[failing] + 1, minlength=len(sizes))
        is_inconsistent = (failure_counts >= _MIN_FAILURE_COUNT) & (
            failure_counts >= _MIN_FAILURE_FRACTION * sizes
        )
        self.inconsistent_rows = rows.row_numbers[is_inconsistent[codes + 1] & (codes >= 0)]
        along = rows.schema[rule.along]
        # The points of a series are usually evenly spaced and in order, which predicts `along`.
        positions = rows.row_numbers.astype(float)
        self.arrays = {
            column: _interpolate_series(
                codes,
                positions if column is along else rows.get_unflagged_values(along),
                rows.get_unflagged_values(column),
            )
            for column in columns
        }

    @classmethod
    def fit(
        cls,
        scanner: TableScanner,
        columns: Sequence[BoundColumn],
        find_failures: Callable[[Dataset], np.ndarray],
    ) -> SeriesExpectations | None:
        """Fit to the series of the first `series` rule that hold rows of `find_failures`."""
        rows = scanner.sample
        rule = next((rule for rule in rows.schema.rules if isinstance(rule, SeriesRule)), None)
        if rule is None:
            return None
        if len(rows) < rows.schema.row_count:
            if not (keys := rule.get_key_columns(rows.schema)):
                return None
            parts = scanner.collect_results(partial(_hash_failing_keys, keys, find_failures))
            if not len(hashes := pd.unique(np.concatenate(parts))[:_MAX_SERIES_COUNT]):
                return None
            rows = scanner.select_rows(partial(_match_keys, keys, hashes))
        return cls(rows, rule, columns, find_failures(rows))

    def get_values(self, row_numbers: np.ndarray, column: BoundColumn) -> np.ndarray:
        """Return the expected values and their bandwidths, NaN where there is no series."""
        indices = self.row_index.get_indexer(row_numbers)
        return np.where(indices >= 0, self.arrays[column][:, indices], np.nan)


def _hash_keys(keys: Sequence[BoundColumn], dataset: Dataset) -> np.ndarray:
    frame = pd.DataFrame({key.index: dataset.get_text(key).to_pandas() for key in keys})
    return pd.util.hash_pandas_object(frame, index=False).to_numpy()


def _hash_failing_keys(
    keys: Sequence[BoundColumn], find_failures: Callable[[Dataset], np.ndarray], dataset: Dataset
) -> np.ndarray:
    return pd.unique(_hash_keys(keys, dataset.take(find_failures(dataset))))[:_MAX_SERIES_COUNT]


def _match_keys(keys: Sequence[BoundColumn], hashes: np.ndarray, dataset: Dataset) -> np.ndarray:
    return np.isin(_hash_keys(keys, dataset), hashes)


@np.errstate(all="ignore")
def _interpolate_series(codes: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return each row's value on the line through its two nearest points, and a bandwidth.

    The line is drawn through the logarithms, so it needs two points of one sign.
    """
    result = np.full((2, len(y)), np.nan)
    order = sort_within_groups(np.where(np.abs(y) > 0, codes, -1), x)
    codes, x, y = codes[order], x[order], y[order]
    is_first, is_last = np.diff(codes, prepend=-1) != 0, np.diff(codes, append=-1) != 0
    positions = np.arange(len(order))
    left = np.clip(positions + np.select([is_first, is_last], [1, -2], -1), 0, len(order) - 1)
    right = np.clip(positions + np.select([is_first, is_last], [2, -1], 1), 0, len(order) - 1)
    is_valid = (codes[left] == codes) & (codes[right] == codes)
    is_valid &= (x[left] != x) & (x[right] != x)
    expected = y[left] * (y[right] / y[left]) ** ((x - x[left]) / (x[right] - x[left]))
    residuals = np.abs(np.log(np.abs(y / expected)))
    is_valid &= np.isfinite(residuals) & (y[left] * y[right] > 0)
    for is_end in (True, False):  # extrapolation is less precise than interpolation
        mask = is_valid & ((is_first | is_last) == is_end)
        if mask.sum() >= _MIN_RESIDUAL_COUNT:
            bandwidth = max(np.quantile(residuals[mask], _BANDWIDTH_QUANTILE), _MIN_BANDWIDTH)
            result[0, order[mask]], result[1, order[mask]] = expected[mask], bandwidth
    return result
