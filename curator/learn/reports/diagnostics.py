"""Model diagnostics: permutation importance, learning curves and held-out errors."""

import numpy as np
import pandas as pd

from curator._utils.parallel import parallel_map_with_progress
from curator.learn.estimators.models import ENSEMBLE
from curator.learn.features.columns import get_column_text
from curator.learn.persistence.predictor import Calibration, round_significant
from curator.learn.selection.fitting import Samples, fit_model
from curator.learn.selection.model_comparison import Evaluation
from curator.learn.selection.problem import LearningProblem
from curator.learn.selection.search import make_validation_folds

PERMUTATION_ROW_BUDGET = 100_000  # predicted in all, to rank the features
ENSEMBLE_ROW_BUDGET = 4000  # the same for the ensemble
MAX_ROW_REPEATS = 3  # of each test row, with different permuted values
MAX_ENSEMBLE_FEATURES = 20  # those of highest boosting gain are permuted; the others score 0
MAX_CURVE_ROWS = 10_000  # bounds the cost of a learning curve
CURVE_FRACTIONS = (1 / 27, 1 / 9, 1 / 3, 1)
MIN_REVIEW_CONFIDENCE = 0.9  # a misclassified row is listed from this confidence
REVIEW_ERROR_FACTOR = 3  # a row is listed beyond this multiple of the error bound
MIN_IMPORTANCE_ROWS = 100  # per feature, for a stable estimate
MAX_IMPORTANCE_ROWS = 3000  # per feature, to bound the cost
TRAINING_SCORE_ROWS = 500  # sample on which the training score is computed
MIN_CURVE_ROWS = 8  # smaller points of the learning curve are skipped
ALWAYS_PLOTTED_FRACTION = 0.3  # larger fractions are kept even below MIN_CURVE_ROWS
MIN_ERROR_STD_FRACTION = 0.01  # smaller errors are never listed for review


def compute_primary_score(samples: Samples, rows: np.ndarray, predicted: np.ndarray) -> float:
    """Return the accuracy, or the RMSE for regression."""
    loss = samples.compute_losses(rows, predicted).mean()
    return 1 - loss if samples.class_count else np.sqrt(loss)


def compute_permutation_importance(evaluation: Evaluation) -> pd.Series:
    """Return the permutation importance of each feature on the test rows, largest first."""
    samples = evaluation.encoded.samples
    varying = np.flatnonzero(
        pd.DataFrame(samples.values[evaluation.test.rows]).nunique(dropna=False) > 1
    )
    row_budget = PERMUTATION_ROW_BUDGET
    if evaluation.model is ENSEMBLE:  # its predictions cost more
        order = np.argsort(-evaluation.fitted.estimator.gains[varying], kind="stable")
        varying, row_budget = varying[order[:MAX_ENSEMBLE_FEATURES]], ENSEMBLE_ROW_BUDGET
        row_budget = min(row_budget, MAX_ROW_REPEATS * len(evaluation.test.rows) * len(varying))
    row_count = int(
        np.clip(row_budget // max(len(varying), 1), MIN_IMPORTANCE_ROWS, MAX_IMPORTANCE_ROWS)
    )
    rng = np.random.default_rng(samples.seed)
    rows = np.resize(rng.permutation(evaluation.test.rows), row_count)
    values, order = samples.values[rows], rng.permutation(row_count)

    def score_permuted(column: int | None) -> float:
        shuffled = values.copy()
        if column is not None:
            shuffled[:, column] = values[order, column]
        return compute_primary_score(samples, rows, evaluation.fitted.predict(shuffled))

    reference_score, *scores = parallel_map_with_progress(
        score_permuted, [None, *varying], "Ranking features"
    )
    degradation = np.zeros(values.shape[1])
    degradation[varying] = (np.array(scores) - reference_score) * (-1 if samples.class_count else 1)
    return pd.Series(degradation, evaluation.encoded.names).sort_values(
        ascending=False, kind="stable"
    )


def compute_learning_curve(
    evaluation: Evaluation, train: np.ndarray, fold_count: int
) -> pd.DataFrame:
    """Return each fold's training and held-out score as whole groups are added to training."""
    samples, model = evaluation.encoded.samples, evaluation.model
    rows = samples.sample_rows(
        train, min(MAX_CURVE_ROWS, (model.max_row_count or 2 * MAX_CURVE_ROWS) // 2)
    )
    rng = np.random.default_rng(samples.seed)
    jobs = []
    for fold_train, fold_test in make_validation_folds(samples, rows, fold_count):
        group_ranks = rng.permutation(samples.groups.max() + 1)[samples.groups[fold_train]]
        fold_train = fold_train[np.argsort(group_ranks, kind="stable")]
        jobs += [
            (fraction, fold_train[: max(round(fraction * len(fold_train)), 2)], fold_test)
            for fraction in CURVE_FRACTIONS
        ]

    def score_subset(job: tuple[float, np.ndarray, np.ndarray]) -> tuple[float, ...]:
        fraction, fold_train, fold_test = job
        fitted = fit_model(model, evaluation.validation.settings, samples, fold_train)
        parts = samples.sample_rows(fold_train, TRAINING_SCORE_ROWS), fold_test
        scores = (
            compute_primary_score(samples, part, fitted.predict(samples.values[part]))
            for part in parts
        )
        return fraction, len(fold_train), *scores

    jobs = [
        job
        for job in jobs
        if job[0] * len(rows) >= MIN_CURVE_ROWS or job[0] > ALWAYS_PLOTTED_FRACTION
    ]
    points = parallel_map_with_progress(score_subset, jobs, f"{model.title}: learning curve")
    return pd.DataFrame(points, columns=["fraction", "rows", "training", "held_out"])


def tabulate_held_out_predictions(
    problem: LearningProblem, evaluation: Evaluation, calibration: Calibration
) -> pd.DataFrame:
    """Tabulate each row's prediction by a model that was not fitted on its group."""
    samples, results = evaluation.encoded.samples, (evaluation.validation, evaluation.test)
    rows = np.concatenate([result.rows for result in results])
    predicted = np.concatenate([result.predicted for result in results])
    source, actual = problem.source, samples.target[rows]
    indices = source.frame.index.get_indexer(problem.rows[rows])
    names = {"id": source.id, "formula": evaluation.encoded.spec.formula or source.formula}
    columns = {"row": problem.rows[rows]}
    columns |= {
        name: get_column_text(source, header)[indices] for name, header in names.items() if header
    }
    columns["group"] = samples.groups[rows] + 1
    columns["part"] = np.repeat(
        ["cross-validation", "test"], [len(result.rows) for result in results]
    )
    if problem.classes:
        classes = np.array(problem.classes)
        confidence = calibration.compute_confidence(
            np.concatenate([result.margins for result in results])
        )
        columns |= {"actual": classes[actual], "predicted": classes[predicted]}
        columns |= {"confidence": confidence}
    else:
        columns |= {"actual": actual, "predicted": round_significant(predicted)}
        if samples.censoring is not None:
            columns["bound"] = np.array(["", ">", "<"])[samples.censoring[rows]]
    return pd.DataFrame(columns).sort_values("row", ignore_index=True)


def find_rows_to_review(held_out: pd.DataFrame, calibration: Calibration) -> pd.DataFrame:
    """Return the rows whose recorded target the model confidently contradicts, worst first."""
    if "confidence" in held_out:
        severity = held_out["confidence"].where(held_out["actual"] != held_out["predicted"])
        severity = severity[severity >= MIN_REVIEW_CONFIDENCE]
    else:
        errors = held_out["predicted"] - held_out["actual"]
        is_within_bound = np.where(errors < 0, "<", ">") == held_out.get("bound", "")
        severity = errors.abs().mask(is_within_bound, 0)
        severity = severity[
            severity
            > max(
                REVIEW_ERROR_FACTOR * calibration.error_bound,
                MIN_ERROR_STD_FRACTION * held_out["actual"].std(),
            )
        ]
    worst = severity.sort_values(ascending=False, kind="stable").index
    return held_out.loc[worst].drop(columns=["group", "part"]).reset_index(drop=True)
