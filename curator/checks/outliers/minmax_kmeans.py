"""MinMax k-means (Tzortzis and Likas), which weights clusters to limit the largest variance."""

from typing import NamedTuple

import numpy as np

from curator.numerics.distances import compute_squared_distances

_START_COUNT = 3  # random initializations
_MAX_ITERATION_COUNT = 40  # per initialization
_MAX_EXPONENT = 0.5  # of the cluster weights; 0 is ordinary k-means
_EXPONENT_STEP = 0.05  # per iteration
_MOMENTUM = 0.3  # fraction of the previous weights that is kept
_VARIANCE_FLOOR = 0.1  # fraction of the mean variance added to each cluster


class Centroids(NamedTuple):
    points: np.ndarray
    weights: np.ndarray

    def assign_clusters(self, points: np.ndarray) -> np.ndarray:
        distances = compute_squared_distances(self.points, points, clip=False).T
        return (distances * self.weights).argmin(axis=1)


def fit_minmax_kmeans(
    points: np.ndarray, cluster_count: int, seed: int, min_cluster_size: int = 1
) -> Centroids:
    """Return the best of several starts, dropping clusters below `min_cluster_size`."""
    rng = np.random.default_rng(seed)
    runs = [
        _refine_means(points, _initialize_means(points, cluster_count, rng), min_cluster_size)
        for _ in range(_START_COUNT)
    ]
    return min(runs, key=lambda run: run[1])[0]


def _initialize_means(
    points: np.ndarray, cluster_count: int, rng: np.random.Generator
) -> np.ndarray:
    """Choose initial means by k-means++."""
    chosen: list[np.ndarray] = []
    nearest = np.full(len(points), 1e30)
    while len(chosen) < cluster_count and nearest.any():
        chosen.append(points[rng.choice(len(points), p=nearest / nearest.sum())])
        nearest = np.minimum(nearest, ((points - chosen[-1]) ** 2).sum(axis=1))
    return np.array(chosen)


def _refine_means(
    points: np.ndarray, means: np.ndarray, min_cluster_size: int
) -> tuple[Centroids, float]:
    """Return the converged centroids and their largest within-cluster sum of squares."""
    weights, exponent = np.full(len(means), 1 / len(means)), 0.0
    labels, squares = np.full(len(points), -1), np.einsum("ij,ij->i", points, points)
    for _ in range(_MAX_ITERATION_COUNT):
        previous_labels = labels
        labels = Centroids(means, weights**exponent).assign_clusters(points)
        sizes = np.bincount(labels, minlength=len(means))
        if not (is_kept := sizes >= min(min_cluster_size, sizes.max())).all():
            means, weights = means[is_kept], weights[is_kept]
            exponent = max(exponent - _EXPONENT_STEP, 0)
            continue
        means = (labels == np.arange(len(means))[:, None]) @ points / sizes[:, None]
        spreads = np.bincount(labels, squares) - sizes * (means**2).sum(axis=1)
        if exponent == _MAX_EXPONENT and (labels == previous_labels).all():
            break
        exponent = min(exponent + _EXPONENT_STEP, _MAX_EXPONENT)
        # A cluster of duplicates has no variance, and with weight 0 it would absorb every point.
        target_weights = (np.abs(spreads) + _VARIANCE_FLOOR * np.abs(spreads).mean() + 1e-12) ** (
            1 / (1 - exponent)
        )
        weights = _MOMENTUM * weights + (1 - _MOMENTUM) * target_weights / target_weights.sum()
    centroids = Centroids(means, weights**exponent)
    labels = centroids.assign_clusters(points)
    return centroids, np.bincount(labels, ((points - means[labels]) ** 2).sum(axis=1)).max()
