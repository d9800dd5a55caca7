"""The search for cut thresholds, with missing values and cross-validation."""

from typing import Any

import numpy as np
import pandas as pd

from curator.discover.rough_sets.boxes import Boxes, Thresholds
from curator.discover.rough_sets.exact_cuts import find_exact_cuts
from curator.discover.rough_sets.grid import Grid
from curator.discover.rough_sets.mdl_cuts import MdlSearch
from curator.errors import InputError
from curator.learn.selection.scheduling import map_small_fits
from curator.learn.selection.scores import score_classification
from curator.learn.selection.splits import Split, make_grouped_folds, subsample_rows

MIN_ROWS = 4  # two rows for each of two classes
MAX_SEARCH_ROWS = 5000  # the MDL search samples a longer table
ROWS_PER_SLACK_ROW = 1000  # one row in this many may change sides for a rounder threshold
MAX_ROUNDING_SHIFT = 0.4  # of the gap's width, from its middle; stays clear of both values
FOLD_COUNT = 5


def find_thresholds(
    values: np.ndarray, labels: np.ndarray, exceptions: float, seed: int
) -> Thresholds:
    """Find cuts by MDL, or exact ones if `exceptions` is 0, and give each a round threshold."""
    rows = subsample_rows(
        np.arange(len(labels)), MAX_SEARCH_ROWS if exceptions else len(labels), seed, labels
    )
    values, labels = values[rows], labels[rows]
    grid = Grid(values, labels)
    slack_row_count = len(rows) // ROWS_PER_SLACK_ROW if exceptions else 0
    thresholds: Thresholds = {}
    for cut in sorted(
        MdlSearch(grid).find_cuts() if exceptions else find_exact_cuts(values, labels)
    ):
        threshold = _find_round_number(*grid.get_gap_bounds(cut, slack_row_count))
        thresholds.setdefault(cut[0], []).append(threshold)
    return {descriptor: sorted(set(cuts)) for descriptor, cuts in thresholds.items()}


def _find_round_number(low: float, high: float) -> float:
    """Return the number with the fewest significant digits well between `low` and `high`."""
    middle, max_shift = (low + high) / 2, (high - low) * MAX_ROUNDING_SHIFT
    roundings = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
    return next((value for value in roundings if abs(value - middle) < max_shift), high)


def search_complete_rows(
    frame: pd.DataFrame, labels: pd.Series, exceptions: float, seed: int
) -> tuple[pd.DataFrame, Thresholds, dict[int, str]]:
    """Search with median imputation, dropping rows until no kept descriptor has a missing value.

    Returns the imputed remaining rows, the thresholds, and the reason for each dropped row.
    """
    excluded_rows: dict[int, str] = {}
    medians = frame.median()
    while True:
        if len(frame) < MIN_ROWS or frame.empty or labels[frame.index].nunique() < 2:
            problem = f"Only {len(frame)} rows have both a target and descriptors."
            raise InputError(problem, f"Rough sets need at least {MIN_ROWS}, of two classes.")
        imputed = frame.fillna(medians)
        thresholds = find_thresholds(
            imputed.to_numpy(), labels[frame.index].to_numpy(), exceptions, seed
        )
        is_missing = frame.iloc[:, list(thresholds)].isna()
        is_incomplete = is_missing.any(axis=1)
        if not is_incomplete.any():
            return imputed, thresholds, excluded_rows
        first_missing = is_missing[is_incomplete].idxmax(axis=1)
        excluded_rows |= {row: f"no `{name}`" for row, name in first_missing.items()}
        frame = frame[~is_incomplete]


def cross_validate_search(
    values: np.ndarray,
    labels: np.ndarray,
    groups: np.ndarray,
    class_count: int,
    exceptions: float,
    seed: int,
) -> tuple[dict[str, Any] | None, list[set[int]]]:
    """Repeat the search in each fold; return the scores and the descriptors each fold kept."""
    if len(set(groups)) < 2:
        return None, []

    def evaluate_fold(split: Split) -> tuple[np.ndarray, set[int]]:
        train, test = split
        thresholds = find_thresholds(values[train], labels[train], exceptions, seed)
        boxes = Boxes(thresholds, values[train], labels[train], class_count, exceptions)
        return boxes.predict(values[test]), set(thresholds)

    splits = make_grouped_folds(groups, FOLD_COUNT, seed, labels)
    fold_predictions, kept_by_fold = zip(
        *map_small_fits(evaluate_fold, splits, "Checking on held-out rows"), strict=True
    )
    predicted = np.empty_like(labels)
    predicted[np.concatenate([test for _, test in splits])] = np.concatenate(fold_predictions)
    scores = score_classification(labels, predicted, groups)
    baseline = float(np.bincount(labels).max() / len(labels))
    return scores | {"baseline": baseline, "folds": len(kept_by_fold)}, list(kept_by_fold)
