"""Counts the votes on one property, and gives each merged row its value and status."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from curator.multitable.agreement import RELATIVE_TOLERANCE, AgreementScale
from curator.multitable.consensus import Votes, compute_consensus
from curator.multitable.copies import find_originals
from curator.multitable.neighbors import Compositions, Neighbors, find_neighbors

_EPSILON = 1e-9


@dataclass
class VotingTask:
    """The valid values of one property, with what the consensus needs of the merged rows."""

    values: pd.DataFrame  # row, value, source, table, paper and has_doi, by input value
    scale_options: tuple  # the arguments of `AgreementScale.fit` after the values
    decisions: Mapping[int, float | None]  # the chosen value by merged row; None drops it
    source_count: int
    compositions: Compositions
    row_materials: np.ndarray
    row_conditions: np.ndarray


class VotingResult(NamedTuple):
    rows: pd.DataFrame  # value, status, count, spread and severity, by merged row
    values: pd.DataFrame  # original, is_used and is_overruled, by input value
    scale: AgreementScale
    reliabilities: np.ndarray


def count_votes(task: VotingTask) -> VotingResult:
    """Remove copies, choose each row's value, and apply the decisions."""
    values = task.values
    values = values.iloc[np.lexsort([values[key] for key in ("paper", "table", "value", "row")])]
    originals = find_originals(values)
    is_vote = originals == np.arange(len(values))
    votes = values[is_vote]
    numbers, papers = votes["value"].to_numpy(), votes["paper"].to_numpy()
    rows, merged_rows = pd.factorize(votes["row"].to_numpy())
    scale = AgreementScale.fit(numbers, *task.scale_options)
    positions = scale.compute_positions(numbers)
    # Each paper is one voter in a row, and so is each value of an unknown paper.
    voter_keys = np.where(
        papers >= 0, rows * (papers.max() + 1) + papers, -1 - np.arange(len(rows))
    )
    voters = pd.factorize(voter_keys)[0]

    def find_row_neighbors(queries: np.ndarray) -> Neighbors:
        materials, conditions = task.row_materials[merged_rows], task.row_conditions[merged_rows]
        return find_neighbors(task.compositions, materials, conditions, queries)

    weights = 1 / np.bincount(voters)[voters]
    chosen, is_decisive, reliabilities = compute_consensus(
        Votes(rows, positions, weights, votes["source"].to_numpy(), papers >= 0),
        task.source_count,
        find_row_neighbors,
    )
    chosen_values = numbers[chosen]
    is_decided, is_dropped = np.zeros((2, len(chosen)), bool)
    vote_indices = (np.cumsum(is_vote) - 1)[originals]
    for merged_row, value in task.decisions.items():
        row = merged_rows.searchsorted(merged_row)
        is_decided[row], is_dropped[row] = True, value is None
        if value is not None:
            start, end = values["row"].searchsorted([merged_row, merged_row + 1])
            chosen[row] = vote_indices[start + values["value"][start:end].searchsorted(value)]
            chosen_values[row] = value
    distances = np.abs(positions - positions[chosen][rows])
    is_used = (distances <= 1 + _EPSILON) & ~is_dropped[rows]
    is_counted = is_used | ~is_decided[rows]

    def count_voters(mask: np.ndarray) -> np.ndarray:
        first_votes = np.unique(voters[mask], return_index=True)[1]
        return np.bincount(rows[mask][first_votes], minlength=len(chosen))

    counts, supporter_counts = count_voters(is_counted), count_voters(is_used)
    is_unanimous = np.bincount(rows, is_counted & ~is_used) == 0
    is_agreed = (supporter_counts > 1) & (is_unanimous | is_decisive)
    extremes = pd.Series(np.where(is_counted, numbers, np.nan)).groupby(rows).agg(["min", "max"])
    # As a logarithmic ratio, the mean distance compares across properties.
    mean_distances = np.bincount(rows, weights * distances) / np.bincount(rows, weights)
    result = pd.DataFrame(
        {
            "value": chosen_values,
            "status": pd.array(["agreed", "single", "conflict"], dtype="str").take(
                np.where(is_agreed, 0, 2 - is_unanimous)
            ),
            "count": counts,
            "spread": (extremes["max"] - extremes["min"]).to_numpy(),
            "severity": mean_distances * (scale.log_ratio or RELATIVE_TOLERANCE),
        },
        merged_rows,
    )
    outcomes = pd.DataFrame(
        {
            "original": values.index[originals],
            "is_used": is_used[vote_indices] & is_vote,
            "is_overruled": ~is_counted[vote_indices],
        },
        values.index,
    )
    return VotingResult(result[~is_dropped], outcomes, scale, reliabilities)
