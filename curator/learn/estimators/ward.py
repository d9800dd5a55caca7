"""Ward's hierarchical clustering: exact for small tables, on micro-clusters for large ones."""

from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import ward as ward_linkage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.cluster import BisectingKMeans

from curator.learn.features.encodings import factorize_rows
from curator.numerics.distances import compute_squared_distances

MAX_EXACT_ROWS = 10_000  # the largest table whose full distance matrix is computed
MAX_WEIGHTED_POINTS = 6000  # distinct rows that are merged exactly, weighted by their counts
MICRO_CLUSTER_COUNT = 2000
KMEANS_ITERATION_COUNT = 6  # per bisection; micro-clusters need not converge


def cluster_by_ward(
    values: np.ndarray, counts: Sequence[int], seed: int = 0
) -> tuple[list[np.ndarray], bool]:
    """Return labels per cluster count (0 is the largest cluster), and whether they are exact."""
    points, is_exact = np.arange(len(values)), True
    if len(values) <= MAX_EXACT_ROWS:
        merges = _convert_linkage(ward_linkage(values))
    else:
        points = factorize_rows(values)
        if points.max() >= MAX_WEIGHTED_POINTS:
            points, is_exact = _build_micro_clusters(values, points, seed), False
        merges = compute_weighted_merges(compute_centroids(values, points), np.bincount(points))
    return [_relabel_by_size(_cut_dendrogram(merges, count)[points]) for count in counts], is_exact


def compute_centroids(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The mean row of each label."""
    weights = 1 / np.bincount(labels)[labels]
    return coo_array((weights, (labels, np.arange(len(labels))))).tocsr() @ values


def compute_weighted_merges(points: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return the merged pairs of weighted points in order, by the nearest-neighbor chain method."""
    sizes = sizes.astype(float)
    costs = compute_squared_distances(points, points)
    for index, size in enumerate(sizes):
        costs[index, index:] *= size * sizes[index:] / (size + sizes[index:])
        costs[index:, index] = costs[index, index:]
    np.fill_diagonal(costs, np.inf)
    merges: list[tuple[float, int, int]] = []
    chain = [0]
    while len(merges) < len(points) - 1:
        current = chain[-1]
        nearest = int(costs[current].argmin())
        if len(chain) < 2 or costs[current, nearest] < costs[current, chain[-2]]:
            chain.append(nearest)
            continue
        nearest = chain[-2]
        chain = chain[:-2] or [current]
        cost = costs[current, nearest]
        merges.append((cost, current, nearest))
        weighted_costs = (sizes[current] + sizes) * costs[current] + (
            sizes[nearest] + sizes
        ) * costs[nearest]
        sizes[current] += sizes[nearest]
        costs[current] = costs[:, current] = (weighted_costs - sizes * cost) / (
            sizes[current] + sizes
        )
        costs[:, nearest] = np.inf
    return np.array([pair for _, *pair in sorted(merges, key=lambda merge: merge[0])])


def _build_micro_clusters(values: np.ndarray, keys: np.ndarray, seed: int) -> np.ndarray:
    """Label the rows by bisecting k-means, which minimizes the same objective as Ward's method."""
    _, first, sizes = np.unique(keys, return_index=True, return_counts=True)
    kmeans = BisectingKMeans(
        MICRO_CLUSTER_COUNT, random_state=seed, max_iter=KMEANS_ITERATION_COUNT, copy_x=False
    )
    labels = kmeans.fit(values[first], sample_weight=sizes).labels_
    return np.unique(labels, return_inverse=True)[1][keys]


def _convert_linkage(linkage: np.ndarray) -> np.ndarray:
    """Convert a SciPy linkage to pairs in which one row index represents each cluster."""
    pairs = linkage[:, :2].astype(int)
    representatives = list(range(len(pairs) + 1))
    for left in pairs[:, 0]:
        representatives.append(representatives[left])
    return np.array(representatives)[pairs]


def _cut_dendrogram(merges: np.ndarray, count: int) -> np.ndarray:
    size = len(merges) + 1
    applied_merges = merges[: size - count]
    graph = coo_array((np.ones(len(applied_merges)), tuple(applied_merges.T)), shape=(size, size))
    return connected_components(graph, directed=False)[1]


def _relabel_by_size(labels: np.ndarray) -> np.ndarray:
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]
