"""Outlier detectors, which train on shuffled points and give outliers high scores.

The points are whitened, so a row that breaks a correlation is far from the others.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from curator.checks.outliers import path_bounds
from curator.checks.outliers.robust_covariance import iter_row_chunks

_NEIGHBOR_COUNT = 10  # k-NN uses half as many, the local outlier factor twice as many
_GAMMA_FACTOR = 5.0  # gives a kernel narrow enough to resolve the gap between two clusters
_SVM_NU = 0.3  # with this many support vectors, the kernel sum ranks rows like a density
_SCREENING_VECTORS = slice(None, None, 4)  # the support vectors of the first, partial sum
_BOUND_MARGIN = 1e-3  # score units; covers single-precision rounding
_MAX_TRAINING_ROW_COUNT = 1000  # for the SVM and MCD, which scale worse than linearly
_TREE_SAMPLE_SIZE = 512  # rows per isolation tree
_MIN_BOUNDED_ROW_COUNT = 25_000  # on fewer rows, a call for each node costs more than it saves
_LOF_JITTER = 0.01  # standard deviations; separates duplicate points
_MCD_JITTER = 0.1  # standard deviations; keeps the covariance nonsingular
_MAX_MCD_DIMENSION = 40  # leading principal axes
_MCD_SUPPORT_FRACTION = 0.8  # of rows assumed not to be outliers


class Detector(ABC):
    title: str

    @abstractmethod
    def compute_scores(self, points: np.ndarray) -> np.ndarray: ...

    def find_outliers(self, points: np.ndarray, threshold: float) -> np.ndarray:
        """Return a mask of the points whose score exceeds `threshold`."""
        return self.compute_scores(points) > threshold

    def _confirm_outliers(
        self, points: np.ndarray, threshold: float, upper_bounds: np.ndarray
    ) -> np.ndarray:
        """Like `find_outliers`, scoring only the points that `upper_bounds` do not clear."""
        is_outlier = ~(upper_bounds < threshold - _BOUND_MARGIN)
        if is_outlier.any():
            is_outlier[is_outlier] = self.compute_scores(points[is_outlier]) > threshold
        return is_outlier


class IsolationForestDetector(Detector):
    title = "Isolation Forest"

    def __init__(self, points: np.ndarray, seed: int) -> None:
        from sklearn.ensemble import IsolationForest

        self.forest = IsolationForest(
            max_samples=min(len(points), _TREE_SAMPLE_SIZE), random_state=seed
        )
        self.forest.fit(points)

    def compute_scores(self, points: np.ndarray) -> np.ndarray:
        return -self.forest.score_samples(points)

    def find_outliers(self, points: np.ndarray, threshold: float) -> np.ndarray:
        if len(points) < _MIN_BOUNDED_ROW_COUNT:
            return super().find_outliers(points, threshold)
        lengths = path_bounds.bound_path_lengths(self._converted_trees, points)
        mean_length = path_bounds.compute_mean_path_lengths(self.forest.max_samples_)
        return self._confirm_outliers(points, threshold, 2 ** (-lengths / mean_length))

    @cached_property
    def _converted_trees(self) -> list[Any]:
        return [path_bounds.convert_tree(tree.tree_) for tree in self.forest.estimators_]


class OneClassSVMDetector(Detector):
    title = "The one-class SVM"

    def __init__(self, points: np.ndarray, seed: int) -> None:
        from sklearn.svm import OneClassSVM

        points = points[:_MAX_TRAINING_ROW_COUNT]
        self.gamma = _GAMMA_FACTOR / points.shape[1]
        svm = OneClassSVM(gamma=self.gamma, nu=_SVM_NU).fit(points)
        vectors = svm.support_vectors_
        augmented = np.column_stack([2 * vectors, -np.einsum("ij,ij->i", vectors, vectors)])
        self.vectors = (self.gamma * augmented).astype(np.float32)
        self.weights = svm.dual_coef_[0].astype(np.float32)

    def compute_scores(self, points: np.ndarray) -> np.ndarray:
        return self._score_points(points, slice(None))

    def find_outliers(self, points: np.ndarray, threshold: float) -> np.ndarray:
        # A sum over some of the vectors bounds the score from above, which clears most rows.
        upper_bounds = self._score_points(points, _SCREENING_VECTORS)
        return self._confirm_outliers(points, threshold, upper_bounds)

    def _score_points(self, points: np.ndarray, subset: slice) -> np.ndarray:
        points = points.astype(np.float32)
        vectors, weights = self.vectors[subset].copy(), self.weights[subset].copy()
        return np.concatenate(
            [
                self._score_chunk(points[chunk], vectors, weights)
                for chunk in iter_row_chunks(len(points), len(vectors))
            ]
        )

    def _score_chunk(
        self, points: np.ndarray, vectors: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        """Return the negative log kernel sum without the nearest vector, which may be the row."""
        # -gamma |x - v|² is one product with the augmented vectors, less a constant in each row.
        exponents = np.column_stack([points, np.ones(len(points), np.float32)]) @ vectors.T
        indices = np.arange(len(points))
        exponents[indices, exponents.argmax(axis=1)] = -np.inf
        nearest = np.maximum(exponents[indices, exponents.argmax(axis=1)], -1e30)
        exponents -= nearest[:, None]
        np.exp(exponents.clip(-60, 0, out=exponents), out=exponents)
        offsets = self.gamma * np.einsum("ij,ij->i", points, points)
        return offsets - nearest - np.log(exponents @ weights)


class NeighborDistanceDetector(Detector):
    title = "The distance to the nearest neighbours"

    def __init__(self, points: np.ndarray, seed: int) -> None:
        from sklearn.neighbors import NearestNeighbors

        self.index = NearestNeighbors(n_neighbors=_NEIGHBOR_COUNT // 2 + 1, algorithm="brute")
        self.index.fit(points)

    def compute_scores(self, points: np.ndarray) -> np.ndarray:
        return self.index.kneighbors(points)[0][:, -1]


class LocalOutlierFactorDetector(Detector):
    title = "The local outlier factor"

    def __init__(self, points: np.ndarray, seed: int) -> None:
        from sklearn.neighbors import LocalOutlierFactor

        # Duplicates have infinite density, which makes every point near them an outlier.
        points = points + np.random.default_rng(seed).normal(0, _LOF_JITTER, points.shape)
        neighbor_count = min(2 * _NEIGHBOR_COUNT, len(points) // 2)
        self.factor = LocalOutlierFactor(neighbor_count, algorithm="brute", novelty=True).fit(
            points
        )

    def compute_scores(self, points: np.ndarray) -> np.ndarray:
        return -self.factor.score_samples(points)


class CovarianceDetector(Detector):
    title = "The minimum covariance determinant"

    def __init__(self, points: np.ndarray, seed: int) -> None:
        from sklearn.covariance import MinCovDet

        # MCD needs several rows per dimension and nonzero variance in each.
        self.dimension = min(len(points) // 4, _MAX_MCD_DIMENSION)
        points = points[:_MAX_TRAINING_ROW_COUNT, : self.dimension]
        points = points + np.random.default_rng(seed).normal(0, _MCD_JITTER, points.shape)
        self.estimate = MinCovDet(support_fraction=_MCD_SUPPORT_FRACTION, random_state=seed).fit(
            points
        )

    def compute_scores(self, points: np.ndarray) -> np.ndarray:
        offsets = points[:, : self.dimension] - self.estimate.location_
        return np.einsum("ij,ij->i", offsets @ self.estimate.precision_, offsets)


DETECTORS: dict[str, Callable[[np.ndarray, int], Detector]] = {
    "iforest": IsolationForestDetector,
    "ocsvm": OneClassSVMDetector,
    "lof": LocalOutlierFactorDetector,
    "knn": NeighborDistanceDetector,
    "mcd": CovarianceDetector,
}
