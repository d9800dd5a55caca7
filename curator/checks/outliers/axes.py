"""Robust scaling of a table's numeric columns, which turns its rows into points."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from curator._utils.parallel import parallel_map
from curator.core.dataset import Dataset
from curator.core.schema import BoundColumn
from curator.numerics.robust import estimate_location_and_scale

MIN_ROW_COUNT = 11  # the detectors need ten neighbors
_MAX_COORDINATE = 1000.0  # robust standard deviations; keeps squares within single precision
_RANGE_QUANTILES = [0.02, 0.05, 0.95]  # the first tests positivity; the others measure the range
_LOG_SCALE_RATIO = 30  # ratio of the range's ends from which a column is logarithmic
_RANGE_IN_SIGMAS = 3.29  # width of the central 90% of a normal distribution


type Scale = Literal["plain", "ratios", "magnitudes"]
"""`plain` takes logarithms only of a column that spans decades, `ratios` of any positive one, so
that products become sums, and `magnitudes` of every column, without its signs and zeros."""


class ScaledAxis(NamedTuple):
    """A column with the robust, possibly logarithmic, transform that standardizes it."""

    column: BoundColumn
    scale: Scale
    is_logarithmic: bool
    center: float
    spread: float

    @classmethod
    def fit(cls, column: BoundColumn, values: np.ndarray, scale: Scale) -> ScaledAxis | None:
        values = _apply_scale(values, scale)
        values = np.sort(values[np.isfinite(values)])
        if len(values) < MIN_ROW_COUNT or values[0] == values[-1]:
            return None
        minimum, low, high = values[(np.array(_RANGE_QUANTILES) * len(values)).astype(int)]
        if is_logarithmic := bool(
            minimum > 0 and (scale != "plain" or high / _LOG_SCALE_RATIO > low)
        ):
            values, low, high = np.log(values[values > 0]), np.log(low), np.log(high)
        center, spread = estimate_location_and_scale(values)
        if scale == "plain":
            # The MAD of a bimodal column measures only the larger mode.
            spread = max(spread, (high - low) / _RANGE_IN_SIGMAS)
        return cls(column, scale, is_logarithmic, center, spread)

    @np.errstate(all="ignore")
    def transform(self, values: np.ndarray) -> np.ndarray:
        values = _apply_scale(values, self.scale)
        level = np.log(np.maximum(values, 0)) if self.is_logarithmic else values
        level = level - self.center
        level /= self.spread
        return level.clip(-_MAX_COORDINATE, _MAX_COORDINATE, out=level)

    def inverse_transform(self, coordinates: np.ndarray) -> np.ndarray:
        level = coordinates * self.spread + self.center
        return np.exp(level) if self.is_logarithmic else level


def _apply_scale(values: np.ndarray, scale: Scale) -> np.ndarray:
    return np.where(values == 0, np.nan, np.abs(values)) if scale == "magnitudes" else values


def fit_axes(
    sample: Dataset, columns: Sequence[BoundColumn], scale: Scale = "plain"
) -> list[ScaledAxis]:
    """Return an axis for each of `columns` that varies."""

    @np.errstate(all="ignore")
    def fit_axis(column: BoundColumn) -> ScaledAxis | None:
        return ScaledAxis.fit(column, sample.get_unflagged_values(column), scale)

    axes = parallel_map(fit_axis, columns, len(sample))
    return [axis for axis in axes if axis and np.isfinite(axis.spread)]


def transform_rows(dataset: Dataset, axes: Sequence[ScaledAxis]) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices and coordinates of the rows with a value on any axis; NaN if missing."""
    kept = np.flatnonzero(dataset.kept)
    matrix = np.empty((len(axes), len(kept)), np.float32)

    def transform_axis(index: int) -> None:
        values = dataset.get_unflagged_values(axes[index].column)
        matrix[index] = axes[index].transform(values[kept] if len(kept) < len(values) else values)

    parallel_map(transform_axis, range(len(axes)), len(dataset))
    has_value = ~np.isnan(np.fmax.reduce(matrix, axis=0))
    return (kept, matrix.T) if has_value.all() else (kept[has_value], matrix.T[has_value])
