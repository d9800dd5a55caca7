"""Point predictions and discrete predictions of a cell."""

from typing import NamedTuple

import numpy as np

from curator.detection.features.feature_builder import PredictionSource


class PointPrediction(NamedTuple):
    """A predicted score per row; NaN where the predictor has none."""

    source: PredictionSource
    center: np.ndarray
    spread: np.ndarray
    """Proportional to the expected residual; the mixture learns the factor."""
    gating_feature: np.ndarray
    """A predictor-specific input of the mixture's gate."""
    has_two_scales: bool = False
    """Whether residuals may have two scales, as when rows are partly computed, partly measured."""
    is_equation: bool = False
    """Whether it solves an equation, which lowers the weight of distant predictions."""
    gating_prior: float = 0.0
    """The prior coefficient of `gating_feature` in the log weight."""


class DiscretePrediction(NamedTuple):
    """Exact `values` with `probabilities`, which are all 0 where the predictor has none."""

    source: PredictionSource
    values: np.ndarray
    probabilities: np.ndarray
    gating_feature: np.ndarray


class Predictions(NamedTuple):
    """All predictions for one column of a batch of rows."""

    points: list[PointPrediction]
    discrete: list[DiscretePrediction]
    consensus: np.ndarray
    gating_features: list[np.ndarray]
    """Measures of each row's difficulty, shared by all predictors."""
    train_values: np.ndarray
    """Each row's value in the training column, or NaN."""
    train_indices: np.ndarray
    """Each row's index among the training rows, or -1."""


def compute_row_medians(table: np.ndarray) -> np.ndarray:
    """Return `nanmedian` along rows, faster and without warnings."""
    ordered, count = np.sort(table, axis=1), np.isfinite(table).sum(axis=1)
    indices = np.arange(len(table))
    return (ordered[indices, np.maximum(count - 1, 0) // 2] + ordered[indices, count // 2]) / 2
