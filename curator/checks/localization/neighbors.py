"""Nearest-neighbor kernel density estimation of a cell's value, on an arcsinh scale."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from curator.core.dataset import Dataset
from curator.core.schema import BoundColumn

_NEIGHBOR_COUNT = 4  # few, because similar materials form small clusters
_BATCH_SIZE = 2_000_000  # distances held in memory at once
_MAX_REFERENCE_ROW_COUNT = 500  # rows searched when the table is larger than its sample
_PROBE_COUNT = 100  # rows from which the bandwidths are estimated
_MISSING_DISTANCE = 1e3  # log distance from a missing value: effectively infinite
_MAX_SQUARED_DISTANCE = 1e12  # keeps the kernel finite in float32
_LOCAL_WEIGHT = 0.8  # mixture weight of the kernel with the local bandwidth
_GLOBAL_WEIGHT = 0.2  # and of the kernel with the global bandwidth
_SERIES_WEIGHT = 0.8  # mixture weight of the kernel around the value that the series expects
_MAX_SERIES_DISTANCE = 3  # bandwidths within which a value is on its series
_MIN_DENSITY = 1e-7  # keeps density ratios finite
_MIN_BANDWIDTH = 0.01  # log units, for neighbors with equal values
_TAIL_QUANTILES = (0.1, 0.9)  # bounds of the bulk of a column
_THRESHOLD_DIVISOR = 3  # puts the linear threshold below the bulk of the magnitudes
_LABEL_BONUS = 0.5  # squared rank distance subtracted for a shared formula or source


@dataclass(frozen=True)
class NeighborValues:
    """The values that the neighbors of some rows have in one column."""

    values: np.ndarray  # shape (row count, neighbor count)
    linear_threshold: (
        float  # below this magnitude, values are compared by difference and not by ratio
    )
    local_bandwidth: float  # the spread among neighbors, in log units
    global_bandwidth: float  # the spread of the whole column, in log units
    series: np.ndarray | None = None  # each row's value expected by its series, and its bandwidth

    def take(self, indices: np.ndarray) -> NeighborValues:
        series = None if self.series is None else self.series[:, indices]
        return replace(self, values=self.values[indices], series=series)

    def compute_medians(self) -> np.ndarray:
        """Return the lower median of each row's finite neighbor values."""
        sorted_values = np.sort(self.values, axis=1)
        middle = np.maximum(np.isfinite(sorted_values).sum(axis=1) - 1, 0) // 2
        return sorted_values[np.arange(len(sorted_values)), middle]

    def compute_log_distances(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Return the arcsinh difference: a log ratio that is also defined across zero."""
        return np.nan_to_num(
            np.arcsinh(first / self.linear_threshold) - np.arcsinh(second / self.linear_threshold),
            nan=_MISSING_DISTANCE,
        )

    def compute_densities(self, candidates: np.ndarray) -> np.ndarray:
        """Return a heavy-tailed density, per log unit, of each row's `candidates`."""
        differences = (
            np.arcsinh(candidates / self.linear_threshold)[:, :, None]
            - np.arcsinh(self.values / self.linear_threshold)[:, None, :]
        )
        squares = np.fmin(differences * differences, _MAX_SQUARED_DISTANCE).astype(np.float32)
        kernels = _LOCAL_WEIGHT * _evaluate_kernel(squares, self.local_bandwidth)
        kernels += _GLOBAL_WEIGHT * _evaluate_kernel(squares, self.global_bandwidth)
        densities = kernels.mean(axis=2, dtype=float)
        if self.series is not None:
            expected, bandwidths = self.series[:, :, None]
            squares = self.compute_log_distances(candidates, expected) ** 2
            gains = _SERIES_WEIGHT * (_evaluate_kernel(squares, bandwidths) - densities)
            densities += np.nan_to_num(gains)
        return densities + _MIN_DENSITY

    def leaves_series(self, old: np.ndarray, new: np.ndarray) -> np.ndarray:
        """Whether `new` is far from each row's series, and much farther than `old`."""
        if self.series is None:
            return np.zeros(len(old), bool)
        expected, bandwidths = self.series
        old_distances, new_distances = (
            np.abs(self.compute_log_distances(values, expected)) for values in (old, new)
        )
        limits = np.maximum(_MAX_SERIES_DISTANCE * bandwidths, 2 * old_distances)
        return np.isfinite(new) & (new_distances > limits)


def estimate_linear_threshold(values: np.ndarray) -> float:
    """Return the magnitude below which the arcsinh scale of finite `values` is linear."""
    magnitudes = np.abs(values[values != 0])
    if not len(magnitudes):
        return 1.0
    return float(np.quantile(magnitudes, _TAIL_QUANTILES[0])) / _THRESHOLD_DIVISOR


def _evaluate_kernel(squares: np.ndarray, bandwidth: float | np.ndarray) -> np.ndarray:
    """Evaluate the density of Student's t with two degrees of freedom at squared distances."""
    spread = 1 + squares / np.asarray(bandwidth**2, np.float32)
    return np.asarray(1 / (2 * bandwidth), np.float32) / (spread * np.sqrt(spread))


class NeighborIndex:
    """Finds similar rows by their ranks in `columns` and by a shared formula or source."""

    def __init__(self, sample: Dataset, columns: Sequence[BoundColumn]) -> None:
        if sample.schema.row_count > len(sample):
            sample = sample.take(
                np.arange(0, len(sample), len(sample) // _MAX_REFERENCE_ROW_COUNT + 1)
            )
        schema = sample.schema
        self.row_numbers = sample.row_numbers
        self.values = {column: sample.get_unflagged_values(column) for column in columns}
        self.sorted_values = {
            column: np.sort(values[np.isfinite(values)]) for column, values in self.values.items()
        }
        self.ranks = self._compute_ranks(sample, np.arange(len(sample)))
        self.encoded_labels = {
            column: sample.encode_text(column)
            for column in filter(None, [*schema.formula_columns[:1], schema.group])
        }
        probe_indices = np.arange(0, len(sample), len(sample) // _PROBE_COUNT + 1)
        self.scales = {
            column: self._estimate_scales(
                column, probe_indices, self._find_nearest(sample, probe_indices, column)
            )
            for column in columns
        }

    def _estimate_scales(
        self, column: BoundColumn, probe_indices: np.ndarray, nearest: np.ndarray
    ) -> tuple[float, float, float]:
        """Return the linear threshold and the local and global bandwidths of `column`."""
        linear_threshold = estimate_linear_threshold(self.sorted_values[column])
        scaled = np.arcsinh(self.values[column] / linear_threshold)
        differences = np.abs(scaled[nearest] - scaled[probe_indices, None])
        differences = differences[np.isfinite(differences)]
        if len(differences) <= 2:
            return linear_threshold, 1.0, 1.0
        bandwidth = max(float(np.median(differences)), _MIN_BANDWIDTH)
        return (
            linear_threshold,
            bandwidth,
            max(float(np.ptp(np.nanquantile(scaled, _TAIL_QUANTILES))) / 2, bandwidth),
        )

    def _compute_ranks(self, dataset: Dataset, indices: np.ndarray) -> np.ndarray:
        ranks = np.empty((len(indices), len(self.sorted_values)), np.float32)
        for index, (column, sorted_values) in enumerate(self.sorted_values.items()):
            values = dataset.get_values(column)[indices]
            ranks[:, index] = np.where(
                np.isnan(values),
                0.5,
                sorted_values.searchsorted(values) / max(len(sorted_values), 1),
            )
        return ranks

    def _find_nearest(
        self, dataset: Dataset, indices: np.ndarray, excluded: BoundColumn
    ) -> np.ndarray:
        """Return the sample indices of each row's neighbors, ignoring the column `excluded`."""
        neighbor_count = min(_NEIGHBOR_COUNT, len(self.row_numbers) - 1)
        nearest = np.empty((len(indices), max(neighbor_count, 0)), np.int64)
        is_included = [column is not excluded for column in self.sorted_values]
        ranks = self._compute_ranks(dataset, indices)[:, is_included]
        known_ranks = self.ranks[:, is_included]
        squared_norms = (known_ranks**2).sum(axis=1)
        codes = {}
        for column, known in self.encoded_labels.items():
            code_by_text = {text: code for code, text in enumerate(known.values)}
            encoded = dataset.encode_text(column)
            known_codes = [
                code_by_text.get(text, -2) for text in encoded.values
            ]  # -1 is a missing label
            codes[column] = encoded.broadcast_to_rows(known_codes, -2)[indices]
        batch_size = _BATCH_SIZE // max(len(self.row_numbers), 1)
        for start in range(0, len(indices) if neighbor_count > 0 else 0, batch_size):
            batch = slice(start, start + batch_size)
            distances = squared_norms - 2 * ranks[batch] @ known_ranks.T
            for column, known in self.encoded_labels.items():
                distances -= np.float32(_LABEL_BONUS) * (codes[column][batch, None] == known.codes)
            distances[dataset.row_numbers[indices[batch], None] == self.row_numbers] = np.inf
            nearest[batch] = np.argpartition(distances, neighbor_count - 1, axis=1)[
                :, :neighbor_count
            ]
        return nearest

    def find_values(
        self, dataset: Dataset, indices: np.ndarray, column: BoundColumn
    ) -> NeighborValues:
        """Return the values of `column` in the neighbors of the rows at `indices`."""
        nearest = self._find_nearest(dataset, indices, column)
        values = (
            self.values[column][nearest] if nearest.shape[1] else np.full((len(nearest), 1), np.nan)
        )
        return NeighborValues(values, *self.scales[column])
