"""Arrange predictions as mixture components, each with its gating features."""

from typing import NamedTuple

import numpy as np

from curator.detection.features.scales import AsinhScale
from curator.detection.predictors.predictions import PointPrediction, Predictions

INTERCEPT, SPREAD, PREDICTOR_FEATURE, CONSENSUS_DISTANCE, EQUATION_DISTANCE, SHARED = range(6)
CONSENSUS_FLOOR = 0.05  # score units; keeps the logarithm finite
EQUATION_TOLERANCE = 0.05  # score units within which a value agrees with an equation


class Components(NamedTuple):
    """The point predictions (twice if two-scaled), the discrete ones, then the marginal."""

    points: list[PointPrediction]
    centers: np.ndarray
    """By point and row."""
    gating_features: np.ndarray
    """By component, feature and row."""
    is_present: np.ndarray
    """By component and row: whether the component has a prediction."""

    @classmethod
    def from_predictions(cls, predictions: Predictions, scale: AsinhScale) -> Components:
        points = [point for point in predictions.points for _ in range(1 + point.has_two_scales)]
        component_count = len(points) + len(predictions.discrete) + 1
        row_count = len(predictions.train_values)
        gating = np.zeros(
            (component_count, SHARED + len(predictions.gating_features), row_count), np.float32
        )
        is_present = np.ones((component_count, row_count), bool)
        gating[:, INTERCEPT], gating[:, SHARED:] = 1, predictions.gating_features
        centers = np.array([point.center for point in points])
        solutions = [point.center for point in predictions.points if point.is_equation]
        point_slice = slice(len(points))
        is_present[point_slice] = np.isfinite(centers)
        gating[point_slice, SPREAD] = np.log(np.array([point.spread for point in points]) + 1e-12)
        gating[point_slice, PREDICTOR_FEATURE] = [point.gating_feature for point in points]
        gating[point_slice, CONSENSUS_DISTANCE] = (
            np.log(np.abs(centers - predictions.consensus) + CONSENSUS_FLOOR) / 2
        )
        if solutions:
            gating[point_slice, EQUATION_DISTANCE] = _compute_equation_distance(centers, solutions)
        for position, prediction in enumerate(predictions.discrete, len(points)):
            gating[position, PREDICTOR_FEATURE] = prediction.gating_feature
            is_present[position] = prediction.probabilities.any(axis=1)
            if solutions:
                gating[position, EQUATION_DISTANCE] = _compute_equation_distance(
                    scale.transform(prediction.values[:, 0]), solutions
                )
        gating[~np.isfinite(gating)] = 0
        return cls(
            points,
            np.where(is_present[point_slice], centers, 0).clip(-1e6, 1e6),
            gating,
            is_present,
        )


def _compute_equation_distance(scores: np.ndarray, solutions: list[np.ndarray]) -> np.ndarray:
    """Return the log distance of `scores` from the nearest solution of an equation."""
    return np.log1p(
        np.fmin.reduce([np.abs(scores - solved) for solved in solutions]) / EQUATION_TOLERANCE
    )
