"""Pairwise Euclidean distances, and the selection of the nearest."""

import numpy as np


def compute_squared_distances(
    points: np.ndarray, others: np.ndarray, clip: bool = True
) -> np.ndarray:
    """Return the squared Euclidean distance from each row of `points` to each row of `others`.

    Rounding in the matrix product can make an entry slightly negative; `clip` raises it to 0.
    """
    distances = (-2 * points) @ others.T
    distances += np.einsum("ij,ij->i", points, points)[:, None]
    distances += np.einsum("ij,ij->i", others, others)
    return np.maximum(distances, 0, out=distances) if clip else distances


def find_smallest(table: np.ndarray, count: int) -> np.ndarray:
    """Return the ascending column indices of the `count` smallest entries of each row."""
    # Selecting values is several times faster than `argpartition`, which only ties need.
    is_selected = table <= np.partition(table, count - 1)[:, count - 1, None]
    selected = np.flatnonzero(is_selected)
    row_starts = table.shape[1] * np.arange(len(table))[:, None]
    if len(selected) == len(table) * count:
        return selected.reshape(-1, count) - row_starts
    return np.sort(np.argpartition(table, count - 1)[:, :count])
