"""The `impact` entry point: a paired comparison of models fitted on raw and clean data.

Four scores separate the effect of curation on the models from its effect on the test set:

    raw         fitted on the raw table, tested on all its rows
    same_rows   the same fits, tested on the kept rows against their clean targets
    kept_rows   fitted on the raw values of the kept rows, tested likewise
    clean       fitted and tested on the clean table
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from curator._utils.parallel import limit_native_threads, parallel_map_with_progress
from curator.errors import InputError
from curator.learn.estimators.models import REGRESSORS, Model, Settings, resolve_models
from curator.learn.output import SummarizedResult, collect_input_paths, write_result_files
from curator.learn.paired_samples import PairedSamples, build_paired_samples
from curator.learn.reports.summaries import format_impact_summary
from curator.learn.selection.fitting import Samples, fit_model
from curator.learn.selection.scheduling import map_small_fits
from curator.learn.selection.scores import (
    bootstrap_regression_scores,
    compute_interval,
    get_point_estimate,
)
from curator.learn.selection.search import make_validation_folds, search_hyperparameters
from curator.learn.selection.splits import Split, make_grouped_folds
from curator.source import Source, load_source

DEFAULT_MODELS = ("lasso", "gaussian-process", "ridge", "svr", "knn", "random-forest")
STEPS = ("raw", "same_rows", "kept_rows", "clean")
GAINS = {
    "apparent": ("raw", "clean"),
    "easier_test_set": ("raw", "same_rows"),
    "removed_rows": ("same_rows", "kept_rows"),
    "corrected_cells": ("kept_rows", "clean"),
    "fair": ("same_rows", "clean"),
}
FOLD_COUNT = 5
CANDIDATE_COUNT = 6  # hyperparameter settings per model
INNER_FOLD_COUNT = 3  # of the search inside each training fold
MAX_TUNING_ROWS = 600  # bounds the cost of that search
FOREST_ROW_BUDGET = 50_000  # rows times trees, within FOREST_TREE_COUNT_RANGE
FOREST_TREE_COUNT_RANGE = (30, 100)
MAX_REPEAT_COUNT = 100  # bounds the run time
SMALL_TABLE_ROWS = 500  # smaller tables have noisier folds and get more repeats
SMALL_TABLE_REPEAT_COUNT = 5  # default below SMALL_TABLE_ROWS
LARGE_TABLE_REPEAT_COUNT = 2  # default otherwise


@dataclass(repr=False)
class ImpactResult(SummarizedResult):
    """The result of `impact`.

    Attributes
    ----------
    metrics : dict
        The content of impact.json.
    """

    metrics: dict[str, Any]
    source: Source
    input_paths: list[Path]

    def summary(self) -> str:
        return format_impact_summary(self.metrics)

    def save(self, output_directory: str | Path, *, force: bool = False) -> None:
        """Write impact.json and report.html.

        Parameters
        ----------
        output_directory : str or Path
            The directory to write.
        force : bool
            Overwrite an existing output that curator did not write.
        """
        from curator.learn.reports.pages import render_impact_page

        files = {
            "impact.json": self.metrics,
            "report.html": render_impact_page(self.metrics, self.source.name),
        }
        write_result_files(output_directory, "impact", files, self.source, self.input_paths, force)


def impact(
    run: Any,
    target: str | None = None,
    *,
    model: str | Sequence[str] | None = None,
    repeats: int | None = None,
    seed: int = 0,
    **options: Any,
) -> ImpactResult:
    """Measure how much a curation improves regression models on the same test rows.

    Parameters
    ----------
    run : str, Path or Result
        A run directory, or the result of `curator.curate`.
    target : str, optional
        The numeric column to predict; by default the target in the rules.
    model : str or sequence of str, optional
        The regressors to compare.
    repeats : int, optional
        Repeats of cross-validation; by default 5, or 2 from 500 rows.
    seed : int
        The seed of all random choices.
    **options
        `log`, `group` and the feature options of `train`.

    Returns
    -------
    ImpactResult
        The scores and gains of each model, and a verdict.

    Raises
    ------
    InputError
        If `run` is a plain table, or its kept rows form fewer than ten groups.

    Examples
    --------
    >>> import curator
    >>> run = curator.curate("datasets/nasicon.csv", "nasicon")
    >>> result = impact(run, "Energy barrier (eV)", model="ridge", repeats=1)
    >>> list(result.metrics["models"]["ridge"]["scores"])
    ['raw', 'same_rows', 'kept_rows', 'clean']
    """
    if repeats is not None and not 1 <= repeats <= MAX_REPEAT_COUNT:
        raise InputError(f"`repeats=` is {repeats}.", f"Give from 1 to {MAX_REPEAT_COUNT}.")
    models, clean = resolve_models(model or DEFAULT_MODELS, "regression"), load_source(run)
    if not clean.curation:
        problem = "This is a table, not the output of a run."
        raise InputError(problem, "Give the directory that `curator run` wrote.", clean.name)
    pair = build_paired_samples(load_source(run, raw=True), clean, target, seed, **options)
    repeats = repeats or (
        SMALL_TABLE_REPEAT_COUNT if len(pair.kept) < SMALL_TABLE_ROWS else LARGE_TABLE_REPEAT_COUNT
    )
    splits = [
        make_grouped_folds(pair.raw.groups, FOLD_COUNT, seed + repeat) for repeat in range(repeats)
    ]
    results = {name: _compare_tables(regressor, pair, splits) for name, regressor in models.items()}
    metrics = pair.metadata | {"folds": len(splits[0]), "repeats": repeats, "models": results}
    return ImpactResult(
        metrics | {"verdict": _format_verdict(pair, results)}, clean, collect_input_paths(run)
    )


def _compare_tables(
    model: Model, pair: PairedSamples, repeats: list[list[Split]]
) -> dict[str, Any]:
    """Cross-validate `model` at each of STEPS and return the scores and gains."""
    # Ensembles of trees are slow to tune, and gain little by it.
    candidate_count = 1 if "max_features" in model.space else CANDIDATE_COUNT
    if model is REGRESSORS["random-forest"]:
        tree_count = int(np.clip(FOREST_ROW_BUDGET / len(pair.kept), *FOREST_TREE_COUNT_RANGE))
        model = replace(model, defaults=model.defaults | {"n_estimators": tree_count})
    predict_tuned = partial(
        _tune_and_predict, model, model.sample_candidates(candidate_count, pair.raw.seed)
    )

    def predict_fold(split: Split) -> np.ndarray:
        """Predict with the raw, filtered and clean fits, reusing a fit where tables are equal."""
        train, test = split
        kept = train[pair.kept[train]], test
        raw = predict_tuned(pair.raw, split)
        filtered = raw if len(kept[0]) == len(train) else predict_tuned(pair.raw, kept)
        clean = predict_tuned(pair.clean, kept) if pair.metadata["changed_cells"] else filtered
        return np.array([raw, filtered, clean])

    splits = [split for repeat in repeats for split in repeat]
    map_folds = map_small_fits if len(pair.kept) < SMALL_TABLE_ROWS else parallel_map_with_progress
    with limit_native_threads():
        fold_predictions = iter(map_folds(predict_fold, splits, model.title))
    replicates = []
    for repeat in repeats:
        predicted = np.empty((3, len(pair.kept)))
        for _, test in repeat:
            predicted[:, test] = next(fold_predictions)
        replicates.append(_bootstrap_steps(pair, predicted))
    pooled = {
        key: _pool_repeats([repeat_scores[key] for repeat_scores in replicates])
        for key in replicates[0]
    }
    scores = {
        step: {
            score: _summarize_replicates(pooled[step, score]) for score in ("r2", "rmse", "mape")
        }
        for step in STEPS
    }
    gains = {
        score: {
            name: _summarize_replicates(sign * pooled[after, score] - sign * pooled[before, score])
            for name, (before, after) in GAINS.items()
        }
        for score, sign in (("r2", 1), ("rmse", -1))
    }
    return {"title": model.title, "scores": scores, "gains": gains}


def _tune_and_predict(
    model: Model, candidates: list[Settings], samples: Samples, split: Split
) -> np.ndarray:
    """Tune on the training part of `split` and predict its test part."""
    train, test = split
    settings, rows = model.defaults, samples.sample_rows(train, MAX_TUNING_ROWS)
    if len(candidates) > 1 and len(np.unique(samples.groups[rows])) >= INNER_FOLD_COUNT:
        inner = make_validation_folds(samples, rows, INNER_FOLD_COUNT)
        settings = search_hyperparameters(model, candidates, samples, inner, map).settings
    return fit_model(model, settings, samples, train).predict(samples.values[test])


def _bootstrap_steps(
    pair: PairedSamples, predicted: np.ndarray
) -> dict[tuple[str, str], np.ndarray]:
    """Bootstrap each step's scores on the same resampled groups, so differences are paired."""
    groups, raw = pair.raw.groups, predicted[0]
    steps = [bootstrap_regression_scores(pair.raw.target, raw, groups)]
    steps += [
        bootstrap_regression_scores(pair.clean.target, step_predictions, groups, pair.kept)
        for step_predictions in predicted
    ]
    return {
        (step, score): values
        for step, scores in zip(STEPS, steps, strict=True)
        for score, values in scores.items()
    }


def _pool_repeats(repeats: list[np.ndarray]) -> np.ndarray:
    """Average the estimates and interleave the replicates, to include variance between splits."""
    stacked = np.array(repeats)
    replicates = np.arange(1, stacked.shape[1])
    return np.append(stacked[:, 0].mean(), stacked[replicates % len(stacked), replicates])


def _summarize_replicates(replicates: np.ndarray) -> dict[str, Any]:
    return {"value": get_point_estimate(replicates), "interval": compute_interval(replicates)}


def _format_verdict(pair: PairedSamples, results: dict[str, dict]) -> str:
    if not (pair.metadata["changed_cells"] or pair.metadata["removed_rows"]):
        return "No gain: the curation changed none of the rows or cells that these models use."

    def list_significant_models(sign: int) -> list[str]:
        intervals = {
            result["title"]: result["gains"]["rmse"]["fair"]["interval"]
            for result in results.values()
        }
        return [
            title
            for title, bounds in intervals.items()
            if all(bound * sign > 0 for bound in bounds)
        ]

    better, worse = list_significant_models(1), list_significant_models(-1)
    sentences = ["No gain is shown: on the same test rows, no model improves beyond its interval."]
    if better:
        count = f"{len(better)} of {len(results)}"
        sentences = [f"On the same test rows the clean table helps {count}: {', '.join(better)}."]
    if worse:
        sentences.append(f"It is worse for {', '.join(worse)}.")
    reductions = [result["gains"]["rmse"] for result in results.values()]
    easier, apparent = (
        sum(reduction[part]["value"] for reduction in reductions)
        for part in ("easier_test_set", "apparent")
    )
    if min(easier, apparent) > 0:
        portion = f"{easier / apparent:.0%}" if easier < apparent else "all"
        sentences.append(f"An easier test set explains {portion} of the apparent fall in error.")
    return " ".join(sentences)
