"""Partitioning of rows into boxes by cuts, with the cost of every additional cut in one pass."""

from typing import NamedTuple

import numpy as np
import pandas as pd

type Cut = tuple[int, int]  # descriptor index, and the number of rows below the cut
type Cuts = frozenset[Cut]

NARROW_GAP_FRACTION = 0.05  # of the value; moving a cut within it is immaterial
COST_TOLERANCE = 1e-9  # costs that differ by rounding error are tied
BLOCK_CELL_COUNT = 30_000  # descriptors times rows at a time, to stay in the CPU's cache
MAX_PACKED_CUTS = 30  # bits appended to a box code before it is renumbered, to fit 64 bits


class RowCost(NamedTuple):
    """Adding a row to a box costs `box_terms[rows] - class_terms[rows of that row's class]`."""

    box_terms: np.ndarray
    class_terms: np.ndarray


class Grid:
    """The rows of a table, sorted once along each descriptor."""

    def __init__(self, values: np.ndarray, labels: np.ndarray) -> None:
        self.labels, self.class_count = labels, int(labels.max()) + 1
        self.row_count, self.descriptor_count = values.shape
        self.order = np.argsort(values.T, axis=1, kind="stable")
        self.sorted_values = np.take_along_axis(values.T, self.order, axis=1)
        self.ranks = np.argsort(self.order, axis=1)
        self.is_cuttable = np.diff(self.sorted_values, axis=1) > 0  # descriptors x gaps

    def get_gap_bounds(self, cut: Cut, slack_row_count: int) -> tuple[float, float]:
        """Return the values on both sides of `cut`, `slack_row_count` rows out if still close."""
        descriptor, rank = cut
        ranks = [rank - 1 - slack_row_count, rank - 1, rank, rank + slack_row_count]
        lower, low, high, higher = self.sorted_values[descriptor].take(ranks, mode="clip").tolist()
        return (lower, higher) if higher - lower < NARROW_GAP_FRACTION * abs(high) else (low, high)

    def assign_boxes(self, cuts: Cuts) -> np.ndarray:
        """Return each row's box code."""
        boxes = np.zeros(self.row_count, np.intp)
        for cut_count, (descriptor, rank) in enumerate(sorted(cuts), 1):
            boxes = 2 * boxes + (self.ranks[descriptor] >= rank)
            if cut_count % MAX_PACKED_CUTS == 0:
                boxes = pd.factorize(boxes)[0]
        return pd.factorize(boxes)[0]

    def _group_rows(self, cuts: Cuts, row_cost: RowCost) -> tuple[_Groups, _Groups]:
        boxes = self.assign_boxes(cuts)
        classes = boxes * self.class_count + self.labels
        return _Groups(boxes, row_cost.box_terms), _Groups(classes, row_cost.class_terms)

    def compute_cost(self, cuts: Cuts, row_cost: RowCost) -> float:
        boxes, classes = self._group_rows(cuts, row_cost)
        return boxes.total - classes.total

    def compute_extension_costs(self, cuts: Cuts, row_cost: RowCost) -> np.ndarray:
        """Return the cost with one more cut at each gap; infinite where no cut is possible.

        A box's cost does not depend on the order in which its rows are added. So the rows are
        moved below the cut one by one, and a cumulative sum of the changes gives every cost.
        """
        boxes, classes = self._group_rows(cuts, row_cost)
        costs, block_size = np.empty(self.is_cuttable.shape), BLOCK_CELL_COUNT // self.row_count + 1
        for start in range(0, self.descriptor_count, block_size):
            block = slice(start, start + block_size)
            changes = boxes.compute_changes(self.order[block])
            changes -= classes.compute_changes(self.order[block])
            changes[:, :-1].cumsum(axis=1, out=costs[block])
        costs += boxes.total - classes.total
        costs[~self.is_cuttable] = np.inf
        for descriptor, rank in cuts:
            costs[descriptor, rank - 1] = np.inf
        return costs


def select_cheapest_cut(costs: np.ndarray) -> Cut:
    """Return the middle cut of the first run of cuts with the minimum cost."""
    is_minimal = costs <= costs.min() + COST_TOLERANCE
    descriptor = int(is_minimal.any(axis=1).argmax())
    gaps = np.flatnonzero(np.isfinite(costs[descriptor]))
    tied = np.flatnonzero(is_minimal[descriptor, gaps])
    run = tied[tied - np.arange(len(tied)) == tied[0]]
    return descriptor, int(gaps[run[len(run) // 2]]) + 1


class _Groups:
    """Groups of rows with equal `keys`, in which the row at index `i` costs `terms[i]`."""

    def __init__(self, keys: np.ndarray, terms: np.ndarray) -> None:
        sizes = np.bincount(keys)
        self.keys = keys.astype(np.min_scalar_type(len(sizes)))  # enables radix sort
        counts_before = np.arange(len(keys)) - np.repeat(sizes.cumsum() - sizes, sizes)
        counts_after = np.repeat(sizes - 1, sizes) - counts_before
        self.total = float(terms[counts_before].sum())
        self.sorted_changes = terms[counts_before] - terms[counts_after]

    def compute_changes(self, orders: np.ndarray) -> np.ndarray:
        """Return, along each order, the change in cost as each row moves below a cut."""
        changes = np.empty(orders.shape)
        sorted_indices = self.keys.take(orders).argsort(axis=1, kind="stable")
        for row, indices in zip(changes, sorted_indices, strict=True):
            row[indices] = self.sorted_changes
        return changes


def get_descriptors(cuts: Cuts) -> set[int]:
    return {descriptor for descriptor, _ in cuts}
