"""Hyperparameter search by successive halving over cross-validation folds."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np

from curator.learn.estimators.models import Model, Settings
from curator.learn.selection.fitting import Samples, fit_model
from curator.learn.selection.splits import Split, make_grouped_folds

SCREENING_ROW_COUNT = 1200  # training rows per fold while screening candidates
SHORTLIST_SIZE = 3  # candidates that are evaluated again on full folds
MIN_SUBSAMPLING_RATIO = 1.25  # a fold closer to SCREENING_ROW_COUNT is not subsampled
SCREENING_FOLD_COUNT = 4  # folds used to screen candidates
MIN_FOLD_COUNT = 3  # even where a class has fewer groups

type Mapper = Callable[[Callable, Sequence], Iterable]


@dataclass(frozen=True)
class HeldOutPredictions:
    """The held-out predictions of one hyperparameter setting."""

    settings: Settings
    rows: np.ndarray
    predicted: np.ndarray
    margins: np.ndarray  # of the predicted class over the runner-up
    error_ratio: float = 1.0  # the expected errors of a fit on all rows, over these errors


def make_validation_folds(samples: Samples, rows: np.ndarray, fold_count: int) -> list[Split]:
    """Split `rows` into grouped folds; fewer than `fold_count` if a class has too few groups."""
    groups, strata = samples.groups[rows], samples.get_strata(rows)
    if strata is not None:
        min_group_count = min(
            len(np.unique(groups[strata == stratum])) for stratum in np.unique(strata)
        )
        fold_count = min(fold_count, max(min_group_count, MIN_FOLD_COUNT))
    return [
        (rows[train], rows[test])
        for train, test in make_grouped_folds(groups, fold_count, samples.seed, strata)
    ]


def search_hyperparameters(
    model: Model,
    candidates: list[Settings],
    samples: Samples,
    splits: list[Split],
    map_jobs: Mapper,
    exhaustive: bool = False,
) -> HeldOutPredictions:
    """Return the best candidate's out-of-fold predictions.

    From the second fold on, the worse half of the candidates is dropped after each fold. Large
    folds are subsampled for screening, and the shortlist is evaluated again on full folds.
    """
    if exhaustive:
        return _run_halving(model, candidates, samples, splits, map_jobs, len(candidates))[0]
    if (
        len(candidates) > SHORTLIST_SIZE
        and len(splits[0][0]) > SCREENING_ROW_COUNT * MIN_SUBSAMPLING_RATIO
    ):
        screening_splits = [
            (samples.sample_rows(train, SCREENING_ROW_COUNT), test)
            for train, test in splits[:SCREENING_FOLD_COUNT]
        ]
        ranked = _run_halving(
            model,
            candidates,
            samples,
            screening_splits,
            map_jobs,
            SHORTLIST_SIZE,
            keep_each_kernel=True,
        )
        candidates = [result.settings for result in ranked[:SHORTLIST_SIZE]]
    return _run_halving(model, candidates, samples, splits, map_jobs, 1)[0]


def _run_halving(
    model: Model,
    candidates: list[Settings],
    samples: Samples,
    splits: list[Split],
    map_jobs: Mapper,
    min_candidate_count: int,
    keep_each_kernel: bool = False,
) -> list[HeldOutPredictions]:
    """Evaluate fold by fold, halving the candidates; return the remaining ones, best first."""

    def evaluate_job(job: tuple[int, Split]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        candidate_index, (train, test) = job
        fitted = fit_model(model, candidates[candidate_index], samples, train)
        return test, *fitted.predict_with_margins(samples.values[test])

    results: dict[int, list] = {candidate_index: [] for candidate_index in range(len(candidates))}
    losses = np.zeros(len(candidates))
    remaining, fold_index = list(results), 0
    while fold_index < len(splits):
        step = len(splits) if len(remaining) <= min_candidate_count else 1 if fold_index else 2
        jobs = [
            (candidate_index, split)
            for split in splits[fold_index : fold_index + step]
            for candidate_index in remaining
        ]
        for (candidate_index, _), result in zip(jobs, map_jobs(evaluate_job, jobs), strict=True):
            results[candidate_index].append(result)
            losses[candidate_index] += samples.compute_losses(*result[:2]).sum()
        remaining = sorted(
            remaining, key=lambda candidate_index: (losses[candidate_index], candidate_index)
        )
        if keep_each_kernel:  # kernels rank differently on more rows, so the best of each is kept
            kernels = [candidates[candidate_index].get("kernel") for candidate_index in remaining]
            kernel_ranks = [kernels[:index].count(kernel) for index, kernel in enumerate(kernels)]
            remaining = [remaining[index] for index in np.argsort(kernel_ranks, kind="stable")]
        remaining, fold_index = (
            remaining[: max(ceil(len(remaining) / 2), min_candidate_count)],
            fold_index + step,
        )
    return [
        HeldOutPredictions(
            candidates[candidate_index],
            *map(np.concatenate, zip(*results[candidate_index], strict=True)),
        )
        for candidate_index in remaining
    ]
