"""`suggest`: the next batch of experiments, by Bayesian optimization."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd
from scipy.special import ndtr

from curator._utils.parallel import limit_native_threads
from curator._utils.text import format_count, format_number
from curator.discover.descriptors import assign_roles
from curator.discover.messages import format_exclusion_notes, format_names
from curator.discover.optimization.acquisition import (
    compute_log_expected_improvement,
    get_acquisition,
    select_batch,
)
from curator.discover.optimization.experiments import (
    FEATURE_DECIMALS,
    Experiments,
    build_search_space,
    read_experiments,
)
from curator.discover.optimization.gaussian_process import GaussianProcess
from curator.discover.reports.summaries import MAX_USEFUL_ERROR_RATIO
from curator.errors import InputError
from curator.io.output_directory import write_output_file
from curator.io.write import write_frame
from curator.learn.estimators.ensemble import get_lower_limit
from curator.learn.features.columns import is_numeric
from curator.learn.features.encodings import factorize_rows
from curator.learn.features.feature_matrix import apply_feature_spec, derive_formula
from curator.learn.features.units import convert_candidate_units
from curator.learn.output import ExtendedTable, SummarizedResult, collect_input_paths
from curator.learn.selection.scheduling import map_small_fits
from curator.learn.selection.splits import Split, group_related_rows, make_grouped_folds
from curator.source import Source, load_candidates, load_source

MAX_TRAINING_ROWS = 3000  # fitting is cubic; half are the best rows and half a random sample
MAX_VALIDATION_ROWS = 1000  # bounds the time of cross-validation
MIN_VALIDATION_GROUPS = 10  # two for each fold
FOLD_COUNT = 5
MAX_STANDARDIZED_ERROR = 10  # standard deviations; limits the effect of one outlier


@dataclass(repr=False)
class Suggestions(SummarizedResult):
    """The result of `suggest`."""

    _extended_table: ExtendedTable
    _row_indices: np.ndarray  # into the candidates' table, best first

    @property
    def table(self) -> pd.DataFrame:
        """The chosen rows, best first, with their prediction, uncertainty and improvement."""
        return self._extended_table.table.iloc[self._row_indices]

    def summary(self) -> str:
        """Return the held-out error and the notes on excluded rows as text."""
        return self._extended_table.summary()

    def save(self, path: str | Path | TextIO, *, force: bool = False) -> None:
        """Write the table to a file, or as CSV to a stream; `force` overwrites a foreign file."""
        write = partial(write_frame, self._extended_table.to_text_frame().iloc[self._row_indices])
        if isinstance(path, str | Path):
            write_output_file(path, "suggest", write, self._extended_table.input_paths, force)
        else:
            write(path)


def suggest(
    source: Any,
    target: str | None = None,
    *,
    maximize: bool | str = False,
    minimize: bool | str = False,
    n: int = 5,
    candidates: Any = None,
    improvement: str = "expected",
    group: str | None = None,
    seed: int = 0,
    sheet: str | None = None,
    header: str | None = None,
    decimal: str | None = None,
    text_encoding: str | None = None,
    **options: Any,
) -> Suggestions:
    """Choose the candidates to measure next, with a Gaussian process fitted to the measured rows.

    Parameters
    ----------
    source : path, DataFrame or result of `curate`
        A table or a run directory.
    target : str, optional
        The target column; by default the one that the goal or the run's rules name.
    maximize, minimize : bool or str
        The goal; exactly one is required. A string also names the target.
    n : int
        The batch size.
    candidates : path or DataFrame, optional
        The candidates; by default the rows of `source` whose target is empty.
    improvement : {"expected", "probable"}
        The acquisition function: expected improvement or probability of improvement.
    group : str, optional
        A column whose equal values keep rows in one fold.
    seed : int
        The seed for sampling and folds.
    sheet, header, decimal, text_encoding : str, optional
        How to read a file, as in `curate`.
    **options
        `formula`, `features`, `encoding`, `structure`, `covariances` and `volume_per_atom`, as in
        `curator.learn.train`.

    Returns
    -------
    Suggestions

    Raises
    ------
    InputError
        If there is no single goal, no candidate, or fewer than three measured rows.

    Examples
    --------
    >>> len(suggest("datasets/melting.csv", maximize="melting_point", n=3).table)
    3
    """
    acquisition = get_acquisition(improvement)
    if n < 1:
        raise InputError(f"A batch cannot hold {n} candidates.", "Give `n=1` or more.")
    table = load_source(source, sheet=sheet, header=header, decimal=decimal, encoding=text_encoding)
    experiments = read_experiments(
        assign_roles(table, group=group), target, maximize, minimize, **options
    )
    pool = (
        experiments.source
        if candidates is None
        else load_candidates(candidates, decimal, text_encoding)
    )
    candidate_features, candidate_notes = _build_candidate_features(experiments, pool)
    objective = experiments.compute_objective(experiments.measured)
    if len(objective) > MAX_TRAINING_ROWS:
        best = objective.nlargest(MAX_TRAINING_ROWS // 2)
        objective = pd.concat(
            [best, objective.drop(best.index).sample(len(best), random_state=seed)]
        )
    frame = pd.concat([experiments.features.frame.loc[objective.index], candidate_features])
    space = build_search_space(frame, experiments.features.spec)
    training_points, candidate_points = np.split(space, [len(objective)])
    fit: Callable[[], Any] = partial(GaussianProcess, training_points, objective.to_numpy())
    jobs = [fit, *_plan_validations(experiments, objective, training_points, seed)]
    with limit_native_threads():
        # The first job runs in this process, so its large result is not pickled.
        process, *errors = map_small_fits(lambda job: job(), jobs, "Fitting the model")
        batch = select_batch(process, candidate_points, n, acquisition)
    inflation, validation_note = _summarize_errors(errors)
    predictions = _build_prediction_table(process, candidate_points[batch], experiments, inflation)
    predictions.index = candidate_features.index[batch]
    best_value = format_number(experiments.measured[objective.idxmax()], 4)
    notes = [
        f"Chose {len(batch):,} of {format_count(len(candidate_features), 'candidate')} by "
        f"{improvement} improvement, from {format_count(len(experiments.measured), 'measured row')}"
        f". The {experiments.superlative} `{experiments.target}` so far is {best_value}.",
        validation_note,
        *experiments.notes,
        *candidate_notes,
    ]
    if experiments.log:
        notes.append(
            f"`{experiments.target}` spans over three decades, so its logarithm is modelled: the"
            " RMSE, `uncertainty` and `expected_improvement` are in decades."
        )
    if unused := _find_unused_columns(experiments, pool):
        notes.append(f"The model ignores {format_names(unused)}; add columns with --features.")
    if len(objective) < len(experiments.measured):
        notes.append(f"The model uses the best {len(objective) // 2:,} rows and as many others.")
    extended_table = ExtendedTable(
        pool, predictions, notes, collect_input_paths(source, candidates), "suggest"
    )
    return Suggestions(extended_table, pool.frame.index.get_indexer(predictions.index))


def _build_candidate_features(
    experiments: Experiments, pool: Source
) -> tuple[pd.DataFrame, list[str]]:
    """Return the features of the unmeasured rows of `pool`, and notes on the excluded ones."""
    spec, notes = experiments.features.spec, []
    if pool is experiments.source:
        frame = experiments.features.frame.loc[experiments.unmeasured_rows]
        remedy = f"Add rows with an empty `{experiments.target}`, or give `candidates=`."
    else:
        pool, spec = derive_formula(pool, spec)
        if spec.formula and pool.formula and spec.formula not in pool.frame:
            spec = replace(spec, formula=pool.formula)
        matrix = apply_feature_spec(convert_candidate_units(pool, spec.units), spec)
        measured = experiments.features.frame.loc[experiments.measured.index]
        combined = pd.concat([measured, matrix.frame])
        keys = factorize_rows((combined / combined.abs().max()).to_numpy().round(FEATURE_DECIMALS))
        is_measured = np.isin(keys[len(measured) :], keys[: len(measured)])
        frame, remedy = matrix.frame[~is_measured], "Give candidates that are not yet measured."
        repeats = dict.fromkeys(matrix.frame.index[is_measured], "already measured")
        notes = [note for note in matrix.notes if note not in experiments.notes]
        notes += format_exclusion_notes(
            repeats | matrix.excluded_rows | pool.unparsed_cells, "candidate"
        )
    if frame.empty:
        problem = " ".join(["There are no candidates.", *(notes or experiments.notes)])
        raise InputError(problem, remedy, pool.name)
    if empty := [name for name in spec.numbers if name in frame and frame[name].count() == 0]:
        remedy = "Name with `features=` only the columns known before an experiment."
        raise InputError(f"No candidate has a value of {format_names(empty)}.", remedy, pool.name)
    return frame, notes


def _build_prediction_table(
    process: GaussianProcess, points: np.ndarray, experiments: Experiments, inflation: float
) -> pd.DataFrame:
    mean, variance = process.predict(points)
    gain, std = mean - process.best_target, np.sqrt(variance)
    prediction = 10 ** (experiments.sign * mean) if experiments.log else experiments.sign * mean
    columns = {
        # A quantity that was never measured below zero is not predicted there.
        "prediction": prediction.clip(min=get_lower_limit(experiments.measured.to_numpy())),
        "uncertainty": inflation * np.sqrt(variance + process.noise_variance),
        "expected_improvement": np.exp(compute_log_expected_improvement(gain, std)),
        "probability_of_improvement": ndtr(gain / std).round(4),
    }
    return pd.DataFrame(columns).map(lambda value: float(f"{value:.6g}"))


def _plan_validations(
    experiments: Experiments, objective: pd.Series, points: np.ndarray, seed: int
) -> list[Callable[[], Any]]:
    """Return a job for each fold, which gives its rows' error, baseline error and z-score."""
    source, features = experiments.source, experiments.features
    rows = np.random.default_rng(seed).permutation(len(objective))[:MAX_VALIDATION_ROWS]
    groups = group_related_rows(source, features, source.group).codes
    groups = groups[features.frame.index.get_indexer(objective.index[rows])]
    if len(set(groups)) < MIN_VALIDATION_GROUPS:
        return []
    values, target = points[rows], objective.to_numpy()[rows]

    def compute_errors(split: Split) -> np.ndarray:
        train, test = split
        process = GaussianProcess(values[train], target[train])
        mean, variance = process.predict(values[test])
        errors = mean - target[test]
        z_scores = errors / np.sqrt(variance + process.noise_variance)
        z_scores = z_scores.clip(-MAX_STANDARDIZED_ERROR, MAX_STANDARDIZED_ERROR)
        return np.column_stack([errors, process.target_mean - target[test], z_scores])

    splits = make_grouped_folds(groups, FOLD_COUNT, seed)
    return [partial(compute_errors, split) for split in splits]


def _summarize_errors(fold_errors: list[np.ndarray]) -> tuple[float, str]:
    """Return the factor by which held-out errors exceed the predicted ones, and an RMSE note."""
    if not fold_errors:
        return 1, "That is too few unrelated rows to check the model: treat its figures as rough."
    rmse, baseline_rmse, inflation = np.sqrt(np.mean(np.vstack(fold_errors) ** 2, axis=0))
    is_useful = rmse < MAX_USEFUL_ERROR_RATIO * baseline_rmse
    return max(1, inflation), (
        f"On held-out rows the model's RMSE is {format_number(rmse)}, "
        f"against {format_number(baseline_rmse)} for always guessing the mean."
        f"{'' if is_useful else ' So far it has learned next to nothing.'}"
    )


def _find_unused_columns(experiments: Experiments, pool: Source) -> list[str]:
    """Return the numeric columns that every candidate has but the model does not use."""
    source = experiments.source
    used = (*experiments.features.spec.headers, experiments.target, source.id, *source.identifiers)
    rows = experiments.unmeasured_rows if pool is source else pool.frame.index
    return [
        name
        for name in source.frame.columns.drop_duplicates(keep=False)
        if name not in used
        and is_numeric(source, name)
        and name in pool.frame
        and pool.frame.loc[rows, [name]].notna().all(axis=None)
    ]
