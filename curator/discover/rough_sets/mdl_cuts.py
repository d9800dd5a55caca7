"""Discretization of noisy labels by minimum description length (MDL), with local search.

The length, in nats, is that of the labels in each box under a Dirichlet prior that favors nearly
pure boxes, plus that of each descriptor's index and each cut's position. Noise earns no cuts.
"""

from functools import cache

import numpy as np

from curator.discover.rough_sets.grid import (
    Cuts,
    Grid,
    RowCost,
    get_descriptors,
    select_cheapest_cut,
)

MAX_CUTS = 24  # bounds the search time
PRIOR_WEIGHT = 1.0  # rows; the concentration of the Dirichlet prior
MAX_UPHILL_STEPS = 2  # cuts added without gain, in case they pay off together
MAX_PAIR_DESCRIPTORS = 40  # descriptors tried for the first cut of a pair
RESTART_COUNT = 3  # best pairs of cuts from which the search restarts


class MdlSearch:
    """Local search over sets of cuts, with memoized description lengths."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        counts = np.arange(grid.row_count + 1)
        self._row_cost = RowCost(
            np.log(counts + PRIOR_WEIGHT), np.log(counts + PRIOR_WEIGHT / grid.class_count)
        )
        self._descriptor_length = np.log(2 * grid.descriptor_count)
        self._cut_lengths = np.log(grid.is_cuttable.sum(axis=1).clip(2))
        self.get_length, self.add_best_cut = cache(self._compute_length), cache(self._add_best_cut)

    def find_cuts(self) -> Cuts:
        """Add, move and prune cuts until the description length stops decreasing."""
        best: Cuts = frozenset()
        while True:
            cuts = self._grow_cuts(best)
            if cuts == best:
                starts = sorted(self._propose_pairs(best), key=self.get_length)[:RESTART_COUNT]
                cuts = min([best, *map(self._grow_cuts, starts)], key=self.get_length)
            if self.get_length(cuts) >= self.get_length(best):
                return best
            best = cuts

    def _compute_length(self, cuts: Cuts) -> float:
        model_length = sum(self._cut_lengths[descriptor] for descriptor, _ in cuts)
        model_length += self._descriptor_length * len(get_descriptors(cuts))
        return round(self.grid.compute_cost(cuts, self._row_cost) + model_length, 7)

    def _compute_extension_lengths(self, cuts: Cuts) -> np.ndarray:
        """Return the length with one more cut at each gap, up to a constant."""
        lengths = self._cut_lengths + self._descriptor_length
        lengths[list(get_descriptors(cuts))] -= self._descriptor_length
        costs = self.grid.compute_extension_costs(cuts, self._row_cost)
        return np.add(costs, lengths[:, None], out=costs)

    def _add_best_cut(self, cuts: Cuts) -> Cuts:
        lengths = self._compute_extension_lengths(cuts)
        is_full = len(cuts) >= MAX_CUTS or not np.isfinite(lengths).any()
        return cuts if is_full else cuts | {select_cheapest_cut(lengths)}

    def _grow_cuts(self, cuts: Cuts) -> Cuts:
        """Add cuts one by one, and return the best pruned set encountered."""
        best, uphill_count = cuts, 0
        while uphill_count <= MAX_UPHILL_STEPS:
            cuts = self._move_cuts(self.add_best_cut(cuts))
            pruned = self._prune_cuts(cuts)
            if self.get_length(pruned) < self.get_length(best):
                best, cuts, uphill_count = pruned, pruned, 0
            else:
                uphill_count += 1
        return best

    def _move_cuts(self, cuts: Cuts) -> Cuts:
        """Replace each cut in turn by the best alternative, until none changes."""
        while True:
            previous = cuts
            for cut in sorted(previous):
                cuts = min(cuts, self.add_best_cut(cuts - {cut}), key=self.get_length)
            if cuts == previous:
                return cuts

    def _prune_cuts(self, cuts: Cuts) -> Cuts:
        """Return the best set on the path of backward elimination down to no cuts."""
        path = [cuts]
        while path[-1]:
            path.append(min((path[-1] - {cut} for cut in sorted(path[-1])), key=self.get_length))
        return self._move_cuts(min(path, key=self.get_length))

    def _propose_pairs(self, cuts: Cuts) -> list[Cuts]:
        """Extend `cuts` by pairs, for interactions such as XOR that no single cut reveals."""
        lengths, starts = self._compute_extension_lengths(cuts), []
        descriptors = np.argsort(lengths.min(axis=1), kind="stable")[:MAX_PAIR_DESCRIPTORS]
        for descriptor in descriptors.tolist():
            gaps = np.flatnonzero(np.isfinite(lengths[descriptor]))
            if len(gaps):
                median_gap = gaps[np.abs(gaps + 1 - self.grid.row_count / 2).argmin()]
                for gap in sorted({int(median_gap), int(lengths[descriptor].argmin())}):
                    starts.append(self.add_best_cut(cuts | {(descriptor, gap + 1)}))
        return starts
