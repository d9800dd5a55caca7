"""The content of metrics.json, with its warnings."""

from dataclasses import asdict
from typing import Any

import numpy as np

from curator._utils.text import format_count
from curator.learn.estimators.models import ENSEMBLE
from curator.learn.selection.model_comparison import Evaluation, ModelComparison, TrainingConfig
from curator.learn.selection.problem import LearningProblem
from curator.learn.selection.scores import beats_baseline
from curator.learn.selection.target import is_clustered

MIN_TEST_GROUP_COUNT = 20  # with fewer, the test score is imprecise
LARGE_GROUP_DIVISOR = 3  # a group with over a third of the rows unbalances the folds
MIN_LARGE_GROUP_SIZE = 10  # rows; smaller groups are never reported


def build_metrics(
    problem: LearningProblem, comparison: ModelComparison, config: TrainingConfig
) -> dict[str, Any]:
    train, test = comparison.split
    groups, spec = problem.samples.groups, comparison.best.encoded.spec
    encodings: dict[str, dict] = {}
    for evaluation in comparison.evaluations if len(problem.encodings_by_name) > 1 else ():
        encodings.setdefault(evaluation.encoded.spec.encoding, {})[evaluation.name] = (
            _build_model_metrics(evaluation, comparison)
        )
    return {
        "task": problem.target.task,
        "best": comparison.best.name,
        "baseline": comparison.baseline,
        "models": {
            evaluation.name: _build_model_metrics(evaluation, comparison)
            for evaluation in comparison.best_per_model
        },
        "encodings": encodings,
        "target": problem.target.header,
        "log": problem.target.log,
        "classes": problem.classes,
        "features": spec.headers,
        "fractions": spec.fractions,
        "rows": {
            "used": len(groups),
            "training": len(train),
            "test": len(test),
            "left_out": problem.left_out["reason"].value_counts().to_dict(),
        },
        "groups": {
            "by": problem.shared if len(np.unique(groups)) < len(groups) else [],
            "count": len(np.unique(groups)),
            "test": len(np.unique(groups[test])),
        },
        "protocol": asdict(config) | {"folds": comparison.folds},
        "curation": problem.source.curation,
        "warnings": [*problem.warnings, *_list_warnings(problem, comparison, config)],
        "notes": [*problem.notes, *_list_notes(comparison, config)],
    }


def _build_model_metrics(evaluation: Evaluation, comparison: ModelComparison) -> dict[str, Any]:
    spec = evaluation.encoded.spec
    return evaluation.scores | {
        "beats_baseline": _beats_baseline(evaluation, comparison),
        "encoding": spec.encoding if spec.formula or spec.structure else None,
        "settings": evaluation.validation.settings,
    }


def _has_balanced_classes(evaluation: Evaluation) -> bool:
    """Whether the model gives up accuracy for balanced accuracy."""
    class_weights = getattr(evaluation.fitted.estimator, "class_weights", None)
    return class_weights is not None and bool(np.ptp(class_weights))


def _beats_baseline(evaluation: Evaluation, comparison: ModelComparison) -> bool:
    return beats_baseline(evaluation.scores, comparison.baseline, _has_balanced_classes(evaluation))


def _list_warnings(
    problem: LearningProblem, comparison: ModelComparison, config: TrainingConfig
) -> list[str]:
    samples, best, test = problem.samples, comparison.best, comparison.split[1]
    warnings = []
    if not _beats_baseline(best, comparison):
        warnings.append("The chosen model does not beat the baseline beyond its interval.")
    if config.split == "random":
        warnings.append("The split is random: related rows on both sides flatter every score.")
    if is_clustered(problem.target.header):
        warnings.append(
            "Labels clustered from the same formulas are easy to learn: a high score shows that"
            " the classes are compact, not that a property was predicted."
        )
    if (group_count := len(np.unique(samples.groups[test]))) < MIN_TEST_GROUP_COUNT:
        warnings.append(
            f"The test rows are only {format_count(group_count, 'independent group')}, so their"
            " score is rough: read the cross-validated one too."
        )
    if (
        (largest := np.bincount(samples.groups).max())
        > len(problem.rows) / LARGE_GROUP_DIVISOR
        > MIN_LARGE_GROUP_SIZE
    ):
        warnings.append(
            f"One group of related rows holds {largest:,} rows, so the folds are uneven."
        )
    if untested := [
        label for index, label in enumerate(problem.classes) if index not in samples.target[test]
    ]:
        warnings.append(f"Too rare to be among the test rows: {', '.join(untested)}.")
    return warnings


def _list_notes(comparison: ModelComparison, config: TrainingConfig) -> list[str]:
    training_count, validation_count = (
        len(comparison.split[0]),
        len(comparison.best.validation.rows),
    )
    notes = [
        f"{model.title} is fitted on a sample of {model.max_row_count:,} rows."
        for model in (evaluation.model for evaluation in comparison.best_per_model)
        if training_count > (model.max_row_count or training_count)
    ]
    best = comparison.best
    if _has_balanced_classes(best):
        notes.append(
            "The classes are unbalanced, so the ensemble aims at balanced accuracy: a rare class"
            " needs a lower probability to be chosen."
        )
    if best.model is ENSEMBLE and {"classifier", "regressor"} <= best.validation.settings.keys():
        notes.append("Many targets are zero, so the ensemble first decides whether a row's is.")
    groups = best.encoded.samples.groups
    if not comparison.has_random_split and len(np.unique(groups)) < len(groups):
        notes.append("Very few rows are related, so the test split stands for the random one too.")
    if validation_count < training_count:
        notes.append(f"Cross-validation uses a sample of {validation_count:,} training rows.")
    if comparison.folds < config.folds:
        notes.append(
            f"{comparison.folds} folds, not {config.folds}: there are too few rows for more."
        )
    return notes
