"""Vectorized shape analysis of many curves, concatenated and each sorted by x."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

_MIN_SAMPLE_GAP = 0.15  # the relative gap at which two readings are of different samples
_MIN_ZIGZAG_TURN_COUNT = 4  # fewer reversals may be isolated spikes
_MIN_ZIGZAG_TURN_FRACTION = 0.7  # of a curve's interior points
_MIN_SPIKE_RATIO = 1.5  # of a deviation to the difference between its neighbors; less is a step


class Deviations(NamedTuple):
    """Each point's deviation from log-linear interpolation of its neighbors, or NaN.

    `size` and `curvature` are logarithms of ratios, unless the point has the opposite sign.
    """

    expected: np.ndarray
    size: np.ndarray
    curvature: np.ndarray  # what the curve's own changes of slope would account for
    is_interior: np.ndarray  # whether it has a neighbor on each side
    is_spike: np.ndarray  # whether the curve comes back to about the level that it left
    is_confirmed: np.ndarray  # whether a further point confirms the neighbors' line


@dataclass(frozen=True)
class Curves:
    codes: np.ndarray  # of each point's curve, ascending
    x: np.ndarray
    y: np.ndarray

    def take(self, mask: np.ndarray) -> Curves:
        return Curves(self.codes[mask], self.x[mask], self.y[mask])

    def _shift_values(self, values: np.ndarray, offset: int) -> np.ndarray:
        """Return the value `offset` points further along the same curve, or NaN."""
        indices = np.arange(len(values)) + offset
        is_same_curve = (
            (indices >= 0)
            & (indices < len(values))
            & (self.codes.take(indices, mode="clip") == self.codes)
        )
        return np.where(is_same_curve, values.take(indices, mode="clip"), np.nan)

    @property
    def repeated(self) -> np.ndarray:
        return self._shift_values(self.x, -1) == self.x

    def _compute_relative_difference(self, offset: int) -> np.ndarray:
        other = self._shift_values(self.y, offset)
        return (self.y - other) / np.maximum(np.abs(self.y), np.abs(other))

    def find_conflicts(self) -> np.ndarray:
        """Return the mask of points that give a second, different value at the same x."""
        return self.repeated & (np.abs(self._compute_relative_difference(-1)) > _MIN_SAMPLE_GAP)

    def find_zigzags(self) -> np.ndarray:
        """Return the mask of turning points in curves that alternate between two levels."""
        before, after = self._compute_relative_difference(-1), self._compute_relative_difference(1)
        left, right = self._shift_values(self.y, -1), self._shift_values(self.y, 1)
        is_turn = (
            (before * after > 0)
            & (np.minimum(np.abs(before), np.abs(after)) > _MIN_SAMPLE_GAP)
            & (np.abs(right - left) < np.minimum(np.abs(self.y - left), np.abs(self.y - right)))
        )
        counts, sizes = np.bincount(self.codes, is_turn), np.bincount(self.codes)
        return (
            is_turn
            & (
                counts
                >= np.maximum(_MIN_ZIGZAG_TURN_COUNT, _MIN_ZIGZAG_TURN_FRACTION * (sizes - 2))
            )[self.codes]
        )

    def compute_deviations(self) -> Deviations:
        xs, ys = (
            {offset: self._shift_values(axis, offset) for offset in range(-3, 4)}
            for axis in (self.x, self.y)
        )
        is_first, is_last = np.isnan(xs[-1]), np.isnan(xs[1])
        is_interior = ~is_first & ~is_last

        def select_neighbors(values: dict[int, np.ndarray]) -> np.ndarray:
            """Return four neighbors of each point. The middle two are the nearest."""
            padding = np.full(len(is_first), np.nan)
            inside = np.array([values[offset] for offset in (-2, -1, 1, 2)])
            at_start = np.array([padding, *(values[offset] for offset in (1, 2, 3))])
            at_end = np.array([*(values[offset] for offset in (-3, -2, -1)), padding])
            return np.where(is_interior, inside, np.where(is_first, at_start, at_end))

        x, y = select_neighbors(xs), select_neighbors(ys)
        sign = np.where(y[1] * y[2] > 0, np.sign(y[1]), np.nan)
        log_y = np.log(np.where(y * sign > 0, y * sign, np.nan))
        slopes = np.diff(log_y, axis=0) / np.diff(x, axis=0)
        expected = sign * np.exp(log_y[1] + slopes[1] * (self.x - x[1]))
        slope_change = np.fmax(np.abs(slopes[0] - slopes[1]), np.abs(slopes[2] - slopes[1]))
        crosses_zero = (y * sign <= 0).any(axis=0)
        is_confirmed = np.isfinite(slope_change)
        slope_change = np.where(
            crosses_zero, np.inf, np.where(is_confirmed, slope_change, np.abs(slopes[1]) / 2)
        )
        distance = np.minimum(np.abs(self.x - x[1]), np.abs(self.x - x[2]))
        ratio = self.y / expected
        size = np.where(ratio > 0, np.abs(np.log(ratio)), 1 - ratio)
        is_spike = is_interior & (size > _MIN_SPIKE_RATIO * np.abs(log_y[2] - log_y[1]))
        return Deviations(
            expected, size, slope_change * distance, is_interior, is_spike, is_confirmed
        )
