"""The space of scaled rows, on arrays alone: imputation, and what sets a point apart."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from curator.checks.outliers.robust_covariance import (
    CHUNK_CELL_COUNT,
    RobustCovariance,
    map_row_chunks,
    sample_point_indices,
)
from curator.numerics.distances import compute_squared_distances, find_smallest

_REFERENCE_ROW_COUNT = 500  # sampled rows with which an outlier is contrasted
_NEIGHBOR_COUNT = 5  # nearest reference rows that are averaged
_MAX_NAMED_COLUMN_COUNT = 3  # per message
_LINEAR_RANGE = 8.0  # robust standard deviations; coordinates grow logarithmically beyond
_MIN_CONTRIBUTION = 0.2  # relative to the largest, for a column to be named


@dataclass(frozen=True)
class PointSpace:
    covariance: RobustCovariance
    reference_points: np.ndarray  # sampled points with which a row is contrasted

    @classmethod
    def fit(cls, points: np.ndarray, seed: int) -> PointSpace:
        points = _compress_tails(points)
        covariance = RobustCovariance.fit(points, seed)
        reference = points[sample_point_indices(points, _REFERENCE_ROW_COUNT, seed)]
        return cls(covariance, covariance.impute_missing(reference))

    def map_chunks[Result](
        self,
        function: Callable[[slice, np.ndarray], Result],
        points: np.ndarray,
        cell_count: int = CHUNK_CELL_COUNT,
    ) -> list[Result]:
        """Apply `function` to each chunk's slice and its points, with missing values imputed."""

        def map_chunk(chunk: slice) -> Result:
            return function(chunk, self.covariance.impute_missing(_compress_tails(points[chunk])))

        return map_row_chunks(map_chunk, points, cell_count)

    def find_contrasts(self, points: np.ndarray) -> np.ndarray:
        """Return the few axes along which each imputed point differs most from its neighbors.

        An entry is twice the index of the axis, plus 1 if the point is high on it; -1 is padding.
        """
        distances = compute_squared_distances(points, self.reference_points, clip=False)
        distances[distances < 1e-9] = np.inf  # the row itself
        neighbors = find_smallest(distances, _NEIGHBOR_COUNT)
        totals = sum(self.reference_points[neighbor] for neighbor in neighbors.T)
        offsets = points - totals / _NEIGHBOR_COUNT
        contributions = offsets * (offsets @ self.covariance.precision)
        top_axes = np.argsort(-contributions, axis=1)[:, :_MAX_NAMED_COLUMN_COUNT]
        contributions, offsets = (
            np.take_along_axis(table, top_axes, 1) for table in (contributions, offsets)
        )
        is_named = contributions >= _MIN_CONTRIBUTION * contributions[:, :1]
        is_named[:, 0] = True
        return np.where(is_named, 2 * top_axes + (offsets > 0), -1)


def _compress_tails(points: np.ndarray) -> np.ndarray:
    """Compress extreme coordinates so that one cell does not dominate all distances."""
    compressed = np.clip(points, -_LINEAR_RANGE, _LINEAR_RANGE)
    is_extreme = np.abs(points) > _LINEAR_RANGE
    compressed[is_extreme] += np.arcsinh(points[is_extreme] - compressed[is_extreme])
    return compressed
