"""The classical reduct: the fewest cuts that keep the approximation quality of all cuts."""

import numpy as np
import pandas as pd

from curator.discover.rough_sets.grid import (
    Cuts,
    Grid,
    RowCost,
    get_descriptors,
    select_cheapest_cut,
)

MAX_EXHAUSTIVE_ROWS = 100  # up to here, branch and bound improves the greedy solution
MAX_SEARCH_STEPS = 2_000_000  # branch and bound then returns its best solution so far
REUSE_BONUS = 0.5  # conflicts; under 1, so it only breaks ties, toward descriptors in use


def find_exact_cuts(values: np.ndarray, labels: np.ndarray) -> Cuts:
    """Find a minimal set of cuts that separates all separable classes, and center each cut."""
    # Identical rows of different classes cannot be separated, so they form one boundary class.
    row_codes = np.unique(values, axis=0, return_inverse=True)[1]
    is_boundary = pd.Series(labels).groupby(row_codes).transform("nunique").to_numpy() > 1
    grid = Grid(values, np.where(is_boundary, labels.max() + 1, labels))
    cuts = _search_greedily(grid)
    if grid.row_count <= MAX_EXHAUSTIVE_ROWS and len(cuts) > 1:
        cuts = _search_exhaustively(grid, cuts)
    for cut in sorted(cuts):
        costs = grid.compute_extension_costs(cuts - {cut}, _build_conflict_cost(grid))
        costs[np.arange(grid.descriptor_count) != cut[0]] = np.inf
        cuts = cuts - {cut} | {select_cheapest_cut(costs)}
    return cuts


def _build_conflict_cost(grid: Grid) -> RowCost:
    """Return the cost that counts the rows of other classes in each row's box."""
    counts = np.arange(grid.row_count, dtype=float)
    return RowCost(counts, counts)


def _search_greedily(grid: Grid) -> Cuts:
    """Add the best cut until no conflict is left, then remove redundant cuts."""
    cuts: Cuts = frozenset()
    conflicts = _build_conflict_cost(grid)
    while grid.compute_cost(cuts, conflicts):
        costs = grid.compute_extension_costs(cuts, conflicts)
        costs[list(get_descriptors(cuts))] -= REUSE_BONUS
        cuts |= {select_cheapest_cut(costs)}
    for cut in sorted(cuts):
        if not grid.compute_cost(cuts - {cut}, conflicts):
            cuts -= {cut}
    return cuts


def _search_exhaustively(grid: Grid, best: Cuts) -> Cuts:
    """Improve on `best` by branch and bound; a cut is a bit mask of the row pairs it separates."""
    descriptors, gaps = np.nonzero(grid.is_cuttable)
    is_above = grid.ranks[descriptors] > gaps[:, None]
    first_rows, second_rows = np.nonzero(grid.labels[:, None] < grid.labels)
    separation = is_above[:, first_rows] != is_above[:, second_rows]
    separation = separation[:, np.argsort(separation.sum(axis=0), kind="stable")]  # hardest first
    masks = [int.from_bytes(np.packbits(row, bitorder="little"), "little") for row in separation]
    cuts_by_pair = [np.flatnonzero(pair).tolist() for pair in separation.T]
    cuts = list(zip(descriptors.tolist(), (gaps + 1).tolist(), strict=True))
    step_count = 0

    def get_size(selected: Cuts) -> tuple[int, int]:
        return len(selected), len(get_descriptors(selected))

    def search_branch(selected: Cuts, conflicts: int, visited: frozenset[int]) -> None:
        nonlocal best, step_count
        cut_count, descriptor_count = get_size(selected)
        if not conflicts:
            best = min(best, selected, key=get_size)
        elif (cut_count + 1, descriptor_count) < get_size(best) and step_count < MAX_SEARCH_STEPS:
            indices = cuts_by_pair[(conflicts & -conflicts).bit_length() - 1]
            step_count += len(indices)
            for index in indices:
                remaining = conflicts & ~masks[index]
                if index not in visited and (not remaining or cut_count + 2 <= len(best)):
                    search_branch(selected | {cuts[index]}, remaining, visited)
                    visited |= {index}

    search_branch(frozenset(), (1 << len(cuts_by_pair)) - 1, frozenset())
    return best
