"""A lower bound on the path lengths in an isolation forest, which clears most rows of a long table.

scikit-learn walks each row down each tree, and mispredicts a branch at every other node. Comparing
whole columns at every node takes less than half as long.
"""

from typing import Any

import numpy as np

_STEPS_PER_EDGE = 12  # a path length is one byte: at most 9 edges, plus 11.6 for a leaf of 512 rows

# A leaf's path length in steps, or a node: its column, threshold, left subtree and right subtree.
type _Tree = int | tuple[int, np.float32, _Tree, _Tree]


def compute_mean_path_lengths(row_counts: Any) -> np.ndarray:
    """Return the mean depth at which a random tree isolates one row among each of `row_counts`."""
    others = np.maximum(row_counts - 1, 1)
    lengths = 2 * (np.log(others) + np.euler_gamma - others / (others + 1))
    return np.where(row_counts <= 2, row_counts - 1, lengths)


def convert_tree(tree: Any) -> _Tree:
    """Convert a fitted `tree_` of scikit-learn, rounding its path lengths down."""
    lengths = tree.compute_node_depths() - 1 + compute_mean_path_lengths(tree.n_node_samples)
    nodes: list[_Tree] = (lengths * _STEPS_PER_EDGE).clip(0, 255).astype(int).tolist()
    # Rounded down, a threshold splits single-precision values as it does in double precision.
    thresholds = tree.threshold.astype(np.float32)
    np.nextafter(thresholds, -np.inf, out=thresholds, where=thresholds > tree.threshold)
    splits = np.column_stack([tree.feature, tree.children_left, tree.children_right]).tolist()
    for index, (column, left, right) in reversed(list(enumerate(splits))):  # children first
        if left >= 0:
            nodes[index] = column, thresholds[index], nodes[left], nodes[right]
    return nodes[0]


def bound_path_lengths(trees: list[_Tree], points: np.ndarray) -> np.ndarray:
    """Return a lower bound on each point's path length, averaged over `trees`."""
    columns = list(np.ascontiguousarray(points.T, np.float32))
    totals = np.zeros(len(points), np.uint32)
    for tree in trees:
        totals += _evaluate_tree(tree, columns)
    return totals / (_STEPS_PER_EDGE * len(trees))


def _evaluate_tree(tree: _Tree, columns: list[np.ndarray]) -> Any:
    if isinstance(tree, int):
        return tree
    index, threshold, left, right = tree
    difference, right_lengths = _evaluate_tree(left, columns), _evaluate_tree(right, columns)
    # Modulo 256 this selects like `np.where`, but without a branch.
    difference -= right_lengths
    lengths = (columns[index] <= threshold).view(np.uint8)
    lengths *= difference % 256 if isinstance(difference, int) else difference
    lengths += right_lengths
    return lengths
