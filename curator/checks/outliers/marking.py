"""Fit the detectors and mark points with them. This module works on arrays, without pandas."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from curator._utils.parallel import limit_blas_threads, limit_native_threads
from curator.checks.outliers.detectors import DETECTORS, Detector
from curator.checks.outliers.point_space import PointSpace
from curator.checks.outliers.robust_covariance import sample_point_indices
from curator.numerics.thresholds import compute_threshold

_MAX_TRAINING_ROW_COUNT = 4000  # bounds the time to fit a detector
_CHUNK_ROW_COUNT = 50_000  # scored at a time; the isolation forest is faster on long columns
_MAX_CHUNK_CELL_COUNT = 1_000_000  # bounds memory on wide tables


class Marks(NamedTuple):
    """The points that one detector marks."""

    name: str
    title: str
    indices: np.ndarray
    contrasts: np.ndarray  # as `PointSpace.find_contrasts` returns them


@dataclass(frozen=True)
class FittedDetectors:
    space: PointSpace
    detectors: Mapping[str, tuple[Detector, float]]  # by name, with its threshold

    def mark_points(self, points: np.ndarray) -> list[Marks]:
        def mark_chunk(chunk: slice, imputed: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
            whitened = self.space.covariance.whiten(imputed)
            masks = (
                detector.find_outliers(whitened, threshold)
                for detector, threshold in self.detectors.values()
            )
            return [
                (np.flatnonzero(mask) + chunk.start, self.space.find_contrasts(imputed[mask]))
                for mask in masks
            ]

        cell_count = min(_CHUNK_ROW_COUNT * points.shape[1], _MAX_CHUNK_CELL_COUNT)
        with limit_native_threads(ignore_warnings=False):
            chunks = self.space.map_chunks(mark_chunk, points, cell_count)
        return [
            Marks(name, detector.title, *map(np.concatenate, zip(*parts, strict=True)))
            for (name, (detector, _)), *parts in zip(self.detectors.items(), *chunks, strict=True)
            if parts
        ]


@dataclass(frozen=True)
class DetectorTraining:
    """What the detectors `names` need to be fitted."""

    names: Sequence[str]
    space: PointSpace
    sample_points: np.ndarray  # with missing values imputed
    max_count: int  # of the sample's points that a detector may mark
    seed: int

    @limit_blas_threads()
    def fit_detectors(self) -> FittedDetectors:
        whitened = self.space.covariance.whiten(self.sample_points)
        indices = sample_point_indices(self.sample_points, _MAX_TRAINING_ROW_COUNT, self.seed)
        max_count, detectors = min(self.max_count, len(whitened) // 2), {}
        for name in self.names:
            detector = DETECTORS[name](whitened[indices], self.seed)
            threshold = compute_threshold(detector.compute_scores(whitened), max_count)
            detectors[name] = detector, threshold
        return FittedDetectors(self.space, detectors)

    def fit_and_mark_points(self, points: np.ndarray) -> list[Marks]:
        return self.fit_detectors().mark_points(points)
