"""Model comparison: tuning on the training rows, then scoring on the test rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from operator import call
from typing import Any

import numpy as np

from curator._utils.parallel import parallel_map_with_progress
from curator.errors import InputError, suggest_nearest_choice
from curator.learn.estimators.models import ENSEMBLE, Model
from curator.learn.selection.fitting import FittedModel, Samples, fit_model
from curator.learn.selection.problem import EncodedSamples, LearningProblem
from curator.learn.selection.scores import score_classification, score_regression
from curator.learn.selection.search import (
    HeldOutPredictions,
    make_validation_folds,
    search_hyperparameters,
)
from curator.learn.selection.splits import Split, make_holdout_split
from curator.learn.selection.stacking import fit_final_ensemble, select_ensemble

MAX_VALIDATION_ROWS = 20_000  # bounds the cost of cross-validation
# With a smaller fraction of related rows, a random split cannot flatter the ensemble visibly.
MIN_RELATED_FRACTION = 0.03
SPLITS = ("grouped", "random")
LIMITS = {
    "test_size": (0.01, 0.9),
    "search": (1, 1000),
    "folds": (2, 100),
    "curve_folds": (2, 100),
    "seed": (0, 2**32 - 1),
}


@dataclass(frozen=True)
class TrainingConfig:
    """The validated options of splitting and hyperparameter search."""

    split: str = "grouped"
    test_size: float = 0.15
    search: int = 20
    folds: int = 7
    curve_folds: int = 10
    exhaustive: bool = False
    seed: int = 0
    time_budget: float | None = None

    def __post_init__(self) -> None:
        if self.split not in SPLITS:
            raise InputError(
                f"There is no split `{self.split}`.", suggest_nearest_choice(self.split, SPLITS)
            )
        if self.time_budget is not None and not 0 < self.time_budget < np.inf:
            raise InputError(f"`time_budget=` is {self.time_budget}.", "Give seconds, above 0.")
        for name, (low, high) in LIMITS.items():
            value = getattr(self, name)
            if not low <= value <= high and (name, value) != ("curve_folds", 0):
                raise InputError(f"`{name}=` is {value}.", f"Give from {low} to {high}.")


@dataclass(frozen=True)
class Evaluation:
    """The validation and test results of one model under one encoding."""

    name: str
    model: Model
    encoded: EncodedSamples
    validation: HeldOutPredictions
    fitted: FittedModel
    test: HeldOutPredictions
    scores: dict[str, Any]
    refitted: FittedModel | None
    """The ensemble on all rows, fitted beside the tests to use an idle core."""

    @property
    def loss(self) -> float:
        rows, predicted = self.validation.rows, self.validation.predicted
        return float(self.encoded.samples.compute_losses(rows, predicted).mean())


@dataclass(frozen=True)
class ModelComparison:
    """The evaluations of all models on one split, with the constant baseline."""

    split: Split
    has_random_split: bool
    """Whether a random split was scored too; otherwise its scores are those of `split`."""
    folds: int
    baseline: dict[str, Any]
    evaluations: list[Evaluation]

    @property
    def best(self) -> Evaluation:
        return min(self.evaluations, key=lambda evaluation: evaluation.loss)

    @property
    def best_per_model(self) -> list[Evaluation]:
        """Each model under its best encoding."""
        names = dict.fromkeys(evaluation.name for evaluation in self.evaluations)
        per_model = (
            [evaluation for evaluation in self.evaluations if evaluation.name == name]
            for name in names
        )
        return [
            min(evaluations, key=lambda evaluation: evaluation.loss) for evaluations in per_model
        ]


def split_test_rows(samples: Samples, config: TrainingConfig) -> Split:
    """Return the training and the test rows. For numbers, they do not depend on the target."""
    strata = samples.get_strata(np.arange(len(samples.groups)))
    return make_holdout_split(samples.groups, config.test_size, config.seed, strata)


def compare_models(
    problem: LearningProblem, models: dict[str, Model], config: TrainingConfig
) -> ModelComparison:
    """Tune and test each of `models` under each encoding of `problem`."""
    samples, all_rows = problem.samples, np.arange(len(problem.rows))
    train, test = split = split_test_rows(samples, config)
    related_fraction = (np.bincount(samples.groups)[samples.groups] > 1).mean()
    is_ensemble_alone = all(model is ENSEMBLE for model in models.values())
    has_random_split = bool(related_fraction > MIN_RELATED_FRACTION * is_ensemble_alone)
    splits = [split]
    if has_random_split:
        splits.append(split_test_rows(replace(samples, groups=all_rows), config))
    validation_rows = samples.sample_rows(train, None if config.exhaustive else MAX_VALIDATION_ROWS)
    folds = make_validation_folds(samples, validation_rows, config.folds)
    if config.time_budget:
        config = replace(config, time_budget=config.time_budget / len(problem.encodings_by_name))
    evaluations = [
        _evaluate_model(name, model, encoded, config, folds, splits)
        for encoded in problem.encodings_by_name.values()
        for name, model in models.items()
    ]
    training_target = samples.target[train]
    constant = np.bincount(training_target).argmax() if problem.classes else training_target.mean()
    baseline = score_predictions(samples, test, np.full(len(test), constant))
    baseline["answer"] = problem.classes[constant] if problem.classes else float(constant)
    return ModelComparison(split, has_random_split, len(folds), baseline, evaluations)


def _evaluate_model(
    name: str,
    model: Model,
    encoded: EncodedSamples,
    config: TrainingConfig,
    folds: list[Split],
    splits: list[Split],
) -> Evaluation:
    samples = encoded.samples
    if model is ENSEMBLE:
        validation = select_ensemble(samples, folds, config.time_budget)
    else:
        candidates = model.sample_candidates(config.search, config.seed)
        map_jobs = partial(parallel_map_with_progress, description=f"{model.title}: tuning")
        validation = search_hyperparameters(
            model, candidates, samples, folds, map_jobs, config.exhaustive
        )

    def test_split(split: Split) -> tuple[FittedModel, HeldOutPredictions, dict[str, Any]]:
        fitted = fit_model(model, validation.settings, samples, split[0])
        test = HeldOutPredictions(
            validation.settings, split[1], *fitted.predict_with_margins(samples.values[split[1]])
        )
        return fitted, test, score_predictions(samples, test.rows, test.predicted)

    jobs: list[Callable[[], Any]] = [partial(test_split, split) for split in splits]
    jobs.append(partial(score_predictions, samples, validation.rows, validation.predicted))
    if model is ENSEMBLE:
        jobs.insert(0, partial(fit_final_ensemble, samples, validation.settings))
    results = parallel_map_with_progress(call, jobs, f"{model.title}: testing")
    refitted = results.pop(0) if model is ENSEMBLE else None
    validation_scores = results.pop()
    (fitted, test, scores), (*_, random_scores) = results[0], results[-1]
    scores = scores | {"random_split": random_scores, "cross_validation": validation_scores}
    return Evaluation(name, model, encoded, validation, fitted, test, scores, refitted)


def score_predictions(samples: Samples, rows: np.ndarray, predicted: np.ndarray) -> dict[str, Any]:
    scorer = score_classification if samples.class_count else score_regression
    return scorer(samples.get_actual(rows, predicted), predicted, samples.groups[rows])
