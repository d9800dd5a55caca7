"""Robust covariance estimation and imputation of points, and their sampling and chunking."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from curator._utils.parallel import parallel_map

CORE_RADIUS = 3.0  # robust standard deviations within which a value is typical
_MIN_VARIANCE = 0.005  # in any direction, so that rounding in an identity is not an outlier
CHUNK_CELL_COUNT = 400_000  # cells processed at a time, to bound memory
_MAX_TRAINING_ROW_COUNT = 4000  # bounds the time of the fit
_INITIAL_CLIP = 4  # robust standard deviations, for the first covariance estimate
_CORE_FRACTIONS = (0.6, 0.6, 0.6)  # of points kept by each trimming step, with `core`
_TRIM_FRACTIONS = (0.75, 0.75, 0.9)  # the same without `core`
_MAX_ITERATION_COUNT = 8  # of conjugate gradients; exact for this many missing cells per row
_SHRINKAGE = 0.25  # variance added per squared ratio of columns to rows


def sample_point_indices(points: np.ndarray, max_count: int, seed: int) -> np.ndarray:
    """Return the indices of a random sample that does not depend on the order of `points`."""
    rng = np.random.default_rng(seed)
    order = np.argsort(np.nan_to_num(points) @ rng.random(points.shape[1]), kind="stable")
    return order[rng.permutation(len(order))[:max_count]]


def iter_row_chunks(
    row_count: int, width: int, cell_count: int = CHUNK_CELL_COUNT
) -> Iterator[slice]:
    size = cell_count // width + 1
    return (slice(start, start + size) for start in range(0, row_count, size))


def map_row_chunks[Result](
    function: Callable[[slice], Result], points: np.ndarray, cell_count: int = CHUNK_CELL_COUNT
) -> list[Result]:
    """Apply `function` to the slice of each chunk of `points`, in threads if they are many."""
    return parallel_map(
        function, iter_row_chunks(len(points), points.shape[1], cell_count), len(points)
    )


@dataclass(frozen=True)
class RobustCovariance:
    """The mean and covariance of points, estimated by iterative trimming."""

    mean: np.ndarray
    points: np.ndarray  # those that the trimming kept

    @classmethod
    def fit(cls, points: np.ndarray, seed: int, core: float = np.inf) -> RobustCovariance:
        """Fit to `points`. Coordinates beyond `core` start as 0, to prevent masking."""
        points = points[sample_point_indices(points, _MAX_TRAINING_ROW_COUNT, seed)]
        estimate = cls._from_points(
            np.where(np.abs(points) < core, np.clip(points, -_INITIAL_CLIP, _INITIAL_CLIP), 0)
        )
        for fraction in _CORE_FRACTIONS if np.isfinite(core) else _TRIM_FRACTIONS:
            distances = estimate.compute_squared_distances(
                filled := estimate.impute_missing(points)
            )
            threshold = max(np.quantile(distances, fraction), 2 * np.median(distances) + 6)
            estimate = cls._from_points(filled[distances <= threshold])
        return estimate

    @classmethod
    def _from_points(cls, points: np.ndarray) -> RobustCovariance:
        return cls(points.mean(axis=0, dtype=float), points)

    @property
    def _added_variance(self) -> float:
        row_count, width = self.points.shape
        return _MIN_VARIANCE + _SHRINKAGE * (width / row_count) ** 2

    @cached_property
    def whitener(self) -> np.ndarray:
        """The map onto the principal axes, widest first, each of unit variance."""
        variances, directions = np.linalg.eigh(np.atleast_2d(np.cov(self.points.T)))
        return (directions / np.sqrt(np.maximum(variances, 0) + self._added_variance))[:, ::-1]

    @cached_property
    def precision(self) -> np.ndarray:
        """The inverse covariance. Woodbury's identity avoids time cubic in a wide table's width."""
        row_count, width = self.points.shape
        if row_count >= width:
            return self.whitener @ self.whitener.T
        offsets, variance = self.points - self.mean, self._added_variance
        gram = offsets @ offsets.T + (row_count - 1) * variance * np.eye(row_count)
        precision = offsets.T @ np.linalg.solve(gram, offsets / -variance)
        precision.flat[:: width + 1] += 1 / variance
        return precision

    def impute_missing(self, points: np.ndarray) -> np.ndarray:
        """Replace each NaN by its conditional mean given the rest of its row."""
        points = np.array(points, float, order="C")
        incomplete = np.flatnonzero(np.isnan(points).any(axis=1))
        if not len(incomplete):
            return points
        is_missing = np.isnan(points[incomplete])
        offsets = np.nan_to_num(points[incomplete] - self.mean)
        # Conjugate gradients, on all rows at once.
        direction = residual = -(offsets @ self.precision) * is_missing
        for _ in range(min(is_missing.sum(axis=1).max(initial=0), _MAX_ITERATION_COUNT)):
            projected = (direction @ self.precision) * is_missing
            squared_norm = _compute_row_dots(residual, residual) + 1e-20
            step = squared_norm / (_compute_row_dots(direction, projected) + 1e-20)
            offsets, residual = offsets + step * direction, residual - step * projected
            direction = residual + _compute_row_dots(residual, residual) / squared_norm * direction
        points[incomplete] = offsets + self.mean
        return points

    def whiten(self, points: np.ndarray) -> np.ndarray:
        return (points - self.mean) @ self.whitener

    def compute_squared_distances(self, points: np.ndarray) -> np.ndarray:
        """Return the squared Mahalanobis distances of complete `points`."""
        offsets = points - self.mean
        return _compute_row_dots(offsets @ self.precision, offsets)[:, 0]


def _compute_row_dots(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", left, right)[:, None]
