"""Training samples, and the fitting of one model with its preprocessing."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import sklearn
from sklearn.dummy import DummyClassifier

from curator.learn.estimators.models import ENSEMBLE, Model, Settings
from curator.learn.estimators.scaling import Scaler
from curator.learn.selection.censoring import impute_censored_targets
from curator.learn.selection.splits import subsample_rows

UNSEEN_CLASS_OFFSET = 1e-9  # ranks a class absent from training below all others


@dataclass(frozen=True)
class Samples:
    """Features, targets and group codes of the rows available for learning."""

    values: np.ndarray
    target: np.ndarray  # numbers or class indices
    groups: np.ndarray
    class_count: int = 0  # 0 for regression
    element_column_count: int = 0
    seed: int = 0
    descriptor_count: int = 0  # columns computed from the formula; they follow the elements'
    censoring: np.ndarray | None = None  # -1 or 1 where the true target is below or above `target`

    def get_strata(self, rows: np.ndarray) -> np.ndarray | None:
        return self.target[rows] if self.class_count else None

    def sample_rows(self, rows: np.ndarray, max_count: int | None) -> np.ndarray:
        """Return a seeded, stratified sample of at most `max_count` of `rows`."""
        return subsample_rows(rows, max_count or len(rows), self.seed, self.get_strata(rows))

    def get_actual(self, rows: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """Return the targets to score against: a prediction within a bound is taken as exact."""
        actual = self.target[rows]
        if self.censoring is None:
            return actual
        return np.where(self.censoring[rows] * (predicted - actual) > 0, predicted, actual)

    def compute_losses(self, rows: np.ndarray, predicted: np.ndarray) -> np.ndarray:
        """Return the 0-1 loss or the squared error of each row."""
        actual = self.get_actual(rows, predicted)
        return (
            (predicted != actual).astype(float) if self.class_count else (predicted - actual) ** 2
        )


@dataclass
class FittedModel:
    """A fitted estimator with its feature scaler and target standardization."""

    scaler: Scaler
    estimator: Any
    class_count: int
    target_mean: float = 0.0
    target_std: float = 1.0

    def predict_with_margins(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the predictions and, for classes, each one's margin over the runner-up."""
        if not self.class_count:
            predicted = self.estimator.predict(self.scaler.transform(values))
            return predicted * self.target_std + self.target_mean, np.zeros(len(values))
        class_weights = getattr(self.estimator, "class_weights", 1)
        return choose_classes(self.predict_class_scores(values), class_weights)

    def predict(self, values: np.ndarray) -> np.ndarray:
        return self.predict_with_margins(values)[0]

    def predict_class_scores(self, values: np.ndarray) -> np.ndarray:
        """Return a matrix of rows x classes: probabilities if available, else margins."""
        estimator, scaled = self.estimator, self.scaler.transform(values)
        score_rows = getattr(estimator, "predict_proba", None) or estimator.decision_function
        seen_scores = score_rows(scaled)
        seen_scores = (
            np.column_stack([-seen_scores, seen_scores]) if seen_scores.ndim == 1 else seen_scores
        )
        scores = np.repeat(
            seen_scores.min(axis=1, keepdims=True) - UNSEEN_CLASS_OFFSET, self.class_count, axis=1
        )
        scores[:, estimator.classes_] = seen_scores
        return scores


def choose_classes(
    scores: np.ndarray, class_weights: np.ndarray | float = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's class of highest weighted score, and its unweighted margin."""
    chosen = (scores * class_weights).argmax(axis=1)
    is_chosen = chosen[:, None] == np.arange(scores.shape[1])
    return chosen, scores[is_chosen] - np.where(is_chosen, -np.inf, scores).max(axis=1)


def fit_model(model: Model, settings: Settings, samples: Samples, rows: np.ndarray) -> FittedModel:
    """Fit the scaler and `model` with `settings` on `rows`, subsampled to the model's limit."""
    rows = samples.sample_rows(rows, model.max_row_count)
    values, target = samples.values[rows], samples.target[rows]
    scaler = Scaler(samples.element_column_count).fit(values)
    values = scaler.transform(values)
    if samples.censoring is not None:
        target = impute_censored_targets(values, target, samples.censoring[rows])
    if model is ENSEMBLE:
        raw_columns = _list_raw_columns(samples, values.shape[1])
        estimator = model.build_estimator(
            values, target, samples.class_count, raw_columns, samples.seed, **settings
        )
        return FittedModel(scaler, estimator, samples.class_count)
    estimator = model.build_estimator(**settings)
    if samples.class_count and not np.ptp(target):
        estimator = DummyClassifier()
    if hasattr(estimator, "random_state"):
        estimator.random_state = samples.seed
    if hasattr(estimator, "n_neighbors"):
        estimator.n_neighbors = min(estimator.n_neighbors, len(rows))
    fitted = FittedModel(scaler, estimator, samples.class_count)
    if not samples.class_count:
        fitted.target_mean, fitted.target_std = float(target.mean()), float(target.std()) or 1.0
        target = (target - fitted.target_mean) / fitted.target_std
    with sklearn.config_context(skip_parameter_validation=True):
        estimator.fit(values, target)
    return fitted


def _list_raw_columns(samples: Samples, column_count: int) -> np.ndarray:
    """Return the columns but the descriptors that were computed from the elements' columns."""
    start = samples.element_column_count
    return np.delete(np.arange(column_count), slice(start, start + samples.descriptor_count))
