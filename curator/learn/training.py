"""The `train` entry point: model selection with grouped validation."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from curator._utils.parallel import limit_native_threads
from curator._utils.processes import can_fork, start_worker
from curator.errors import InputError
from curator.learn.estimators.ensemble import get_lower_limit
from curator.learn.estimators.models import ENSEMBLE_NAME, resolve_models
from curator.learn.output import SummarizedResult, collect_input_paths, write_result_files
from curator.learn.persistence.domain import Domain
from curator.learn.persistence.predictor import MODEL_FILE, Calibration, Predictor
from curator.learn.reports.diagnostics import (
    compute_permutation_importance,
    find_rows_to_review,
    tabulate_held_out_predictions,
)
from curator.learn.reports.summaries import format_training_summary
from curator.learn.selection.fitting import fit_model
from curator.learn.selection.metrics import build_metrics
from curator.learn.selection.model_comparison import (
    ModelComparison,
    TrainingConfig,
    compare_models,
    split_test_rows,
)
from curator.learn.selection.problem import LearningProblem, build_problem, choose_target_scale
from curator.learn.selection.target import (
    is_clustered,
    read_bounds,
    read_target,
    resolve_target_header,
)
from curator.source import load_source

ENSEMBLE_PROTOCOL: dict[str, Any] = {
    "folds": 4,
    "curve_folds": 0,
}  # the defaults that differ from a tuned model's


@dataclass(repr=False)
class TrainingResult(SummarizedResult):
    """The result of `train`. Its properties are computed on first access.

    Attributes
    ----------
    metrics : dict
        The content of metrics.json.
    """

    metrics: dict[str, Any]
    problem: LearningProblem
    comparison: ModelComparison
    input_paths: list[Path]

    @property
    def left_out(self) -> pd.DataFrame:
        """The excluded rows, each with its reason."""
        return self.problem.left_out

    @cached_property
    def held_out(self) -> pd.DataFrame:
        """The best model's predictions for rows that it had not seen."""
        return tabulate_held_out_predictions(self.problem, self.comparison.best, self._calibration)

    @cached_property
    def review(self) -> pd.DataFrame:
        """The rows whose recorded target the best model confidently contradicts."""
        return find_rows_to_review(self.held_out, self._calibration)

    @cached_property
    def importance(self) -> pd.Series:
        """The best model's permutation importance per feature, largest first."""
        return compute_permutation_importance(self.comparison.best)

    @cached_property
    def predictor(self) -> Predictor:
        """The best model, fitted again on the training and the test rows."""
        problem, best = self.problem, self.comparison.best
        with limit_native_threads():
            all_rows = np.arange(len(problem.rows))
            fitted = best.refitted or fit_model(
                best.model, best.validation.settings, best.encoded.samples, all_rows
            )
            domain = Domain.from_training(problem, best.encoded, fitted.scaler)
        target, log = problem.target.header, self.metrics["log"]
        lower_limit = None if problem.classes or log else get_lower_limit(problem.samples.target)
        spec, calibration = best.encoded.spec, self._calibration
        return Predictor(
            target, problem.classes, log, spec, fitted, calibration, domain, lower_limit
        )

    @cached_property
    def _calibration(self) -> Calibration:
        with limit_native_threads():
            return Calibration.from_validation(
                self.comparison.best.encoded.samples, self.comparison.best.validation
            )

    def summary(self) -> str:
        """Return the table of scores that the command prints."""
        return format_training_summary(self.metrics)

    def save(self, output_directory: str | Path, *, force: bool = False) -> None:
        """Write the model, its metrics, predictions and report.

        Parameters
        ----------
        output_directory : str or Path
            The directory to write.
        force : bool
            Overwrite an existing output that curator did not write.
        """
        get_model_content: Callable[[], bytes] = self._serialize_model
        with ExitStack() as stack:
            # The model file and the report each begin with a slow import, which holds the GIL.
            # A model that is still to be refitted may need OpenMP, which hangs after a fork.
            if can_fork() and self.comparison.best.refitted:
                submit = stack.enter_context(start_worker(lambda: None, [self]))
                get_model_content = submit(get_model_content)
            report, model_content = self._render_report(), get_model_content()
        files = {
            "metrics.json": self.metrics,
            "held_out.csv": self.held_out,
            "review.csv": self.review,
            "left_out.csv": self.left_out,
            "report.html": report,
            MODEL_FILE: lambda path: path.write_bytes(model_content),
        }
        write_result_files(
            output_directory, "train", files, self.problem.source, self.input_paths, force
        )

    def _serialize_model(self) -> bytes:
        from curator.learn.persistence.model_file import serialize_model

        return serialize_model(self.predictor)

    def _render_report(self) -> str:
        from curator.learn.reports.training_page import render_training_page

        return render_training_page(
            self.metrics, self.problem.source.name, self.comparison, self.importance, self.review
        )


def train(
    source: Any,
    target: str | None = None,
    *,
    positive: object = None,
    task: str | None = None,
    log: bool | None = None,
    encoding: str | Sequence[str] | None = None,
    model: str | Sequence[str] | None = None,
    group: str | None = None,
    split: str = "grouped",
    test_size: float = 0.15,
    search: int | None = None,
    folds: int | None = None,
    curve_folds: int | None = None,
    exhaustive: bool = False,
    time_budget: float | None = None,
    seed: int = 0,
    sheet: str | None = None,
    header: str | None = None,
    decimal: str | None = None,
    text_encoding: str | None = None,
    **columns: Any,
) -> TrainingResult:
    """Train a model of a target column, keeping related rows on one side of each split.

    Parameters
    ----------
    source : str, Path, DataFrame, list of str or Result
        A table file, a run directory, a DataFrame, formulas or the result of `curator.curate`.
    target : str, optional
        The column to predict; by default the target in the rules.
    positive : object, optional
        The class to set against all others.
    task : {"classification", "regression"}, optional
        Inferred from the target by default.
    log : bool, optional
        Learn the base-10 logarithm of the target. By default the ensemble does if it spans decades.
    encoding, model : str or sequence of str, optional
        The encodings and the models to compare; by default `ensemble` on `descriptors`.
    group : str, optional
        A column whose equal values mark related rows.
    split : {"grouped", "random"}
        Whether related rows stay together.
    test_size : float
        The fraction of rows held out for the test.
    search : int, optional
        The number of hyperparameter settings per tuned model; 20 by default. Without `model`,
        this and `exhaustive` select three tuned models in place of the ensemble.
    folds, curve_folds : int, optional
        The fold counts of cross-validation and of the learning curves (0 for no curves). By
        default 4 and 0 for the ensemble alone, and 7 and 10 with a tuned model.
    exhaustive : bool
        Evaluate every setting on every fold, without subsampling.
    time_budget : float, optional
        The seconds that the ensemble may take, for more trees and larger kernels.
    seed : int
        The seed of all random choices.
    sheet, header, decimal, text_encoding : str, optional
        How to read a file, as in `curator.curate`.
    **columns
        `formula`, `features`, `exclude`, `fractions`, `structure`, `covariances` and
        `volume_per_atom`.

    Returns
    -------
    TrainingResult
        The scores and the best model.

    Raises
    ------
    InputError
        If an option is invalid, or the table has too few usable rows, groups or classes.

    Examples
    --------
    >>> train("datasets/melting.csv", "melting_point", model="ridge", search=1).metrics["best"]
    'ridge'
    """
    counts: dict[str, Any] = {"search": search, "folds": folds, "curve_folds": curve_folds}
    counts = {name: count for name, count in counts.items() if count is not None}
    config = TrainingConfig(
        split, test_size, exhaustive=exhaustive, seed=seed, time_budget=time_budget, **counts
    )
    if any((directory / "clustered.csv").is_file() for directory in collect_input_paths(source)):
        source = Path(source, "clustered.csv")
    loaded = load_source(
        source, sheet=sheet, header=header, decimal=decimal, encoding=text_encoding
    )
    target_header = resolve_target_header(loaded, target)
    # Labels from `cluster` keep the published protocol: its three classifiers on `mendeleev`.
    is_published_protocol = is_clustered(target_header) and not time_budget
    if not (model or search or exhaustive or is_published_protocol):
        model = ENSEMBLE_NAME
    bounds = read_bounds(loaded, target_header, source)
    target_column = read_target(loaded, target_header, task, positive, log, bounds)
    models = resolve_models(model, target_column.task, has_ensemble=True)
    if ENSEMBLE_NAME not in models:
        if time_budget:
            raise InputError("`time_budget=` is for the ensemble.", 'Add `model="ensemble"`.')
        if log is None and target_column.task == "regression":
            target_column = read_target(loaded, target_header, task, bounds=bounds)
    elif len(models) == 1:
        config = replace(config, **ENSEMBLE_PROTOCOL | counts)
    default_encoding = "descriptors" if ENSEMBLE_NAME in models else "mendeleev+"
    encodings = [encoding] if isinstance(encoding, str) else list(dict.fromkeys(encoding or ()))
    problem = build_problem(
        loaded,
        target_column,
        group=group,
        encodings=encodings,
        grouped=split == "grouped",
        seed=seed,
        default_encoding=None if is_published_protocol else default_encoding,
        **columns,
    )
    if log is None and ENSEMBLE_NAME in models:
        problem = choose_target_scale(problem, split_test_rows(problem.samples, config)[0])
    comparison = compare_models(problem, models, config)
    metrics = build_metrics(problem, comparison, config)
    return TrainingResult(metrics, problem, comparison, collect_input_paths(source))
