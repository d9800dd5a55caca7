"""A mixture of experts: per-row weights and widths of the predictors of one column."""

import numpy as np

from curator.detection.features.feature_builder import PredictionSource
from curator.detection.features.marginal import MarginalDistribution, ValueStatistics
from curator.detection.predictors.gradient_descent import Adam
from curator.detection.predictors.predictions import Predictions
from curator.detection.scoring.gating_features import (
    EQUATION_DISTANCE,
    INTERCEPT,
    PREDICTOR_FEATURE,
    SPREAD,
    Components,
)
from curator.detection.scoring.predictive_distribution import (
    ROUNDING_WIDTH,
    T_DOF,
    PredictiveDistribution,
    compute_match_probabilities,
    compute_min_variance,
    compute_t_density,
)

WEIGHT, WIDTH = 0, 1  # a component's outputs
MAX_WIDTH = 1.5  # score units
MIN_WEIGHT = 1e-4  # reserved for the marginal, and again for all predictors together
WEIGHT_PENALTY = 16.0  # L2 penalty towards the prior, for the weight coefficients
WIDTH_PENALTY = 40.0  # the same for the width coefficients
FOLD_ROW_BUDGET = 1500  # rows summed over folds; large samples need no cross-fitting
MAX_FOLD_COUNT = 6
LEARNING_RATE = 0.12  # of Adam, for all coefficients but the intercepts
INTERCEPT_PENALTIES = (0.01, 1)  # for the weight and the width
INTERCEPT_LEARNING_RATES = (0.6, 0.2)  # for the weight and the width
ADAM_EPSILON = 0.03  # gradient magnitude below which steps shrink
INITIAL_WEIGHTS = [0.97, 0.01, 0.01, 0.01]  # the mixture, then the three outlier components
EM_ITERATION_COUNT = 30  # for the outlier weights
MAX_OUTLIER_WEIGHT = 0.2  # per outlier component
SPREAD_WEIGHT_PRIOR = -0.5  # log weight per log spread: narrow predictions are preferred
SPREAD_WIDTH_PRIOR = 0.6  # log width per log spread
WIDE_QUANTILE = 0.85  # of residuals: initial width of a two-scale prediction's wide copy
NARROW_QUANTILE = 0.3  # the same for its narrow copy
MIN_WIDE_WIDTH = 0.01  # score units


class Mixture:
    """Log weights and log widths are linear in the gating features, by maximum likelihood.

    In a small sample one wrong cell could fit a component to itself, so each row is then scored by
    a fit that omits its fold.
    """

    def __init__(
        self,
        predictions: Predictions,
        marginal: MarginalDistribution,
        cells: ValueStatistics,
        error_likelihood: np.ndarray,
        step_count: int,
    ) -> None:
        """Fit the mixture. Residuals that `error_likelihood` explains widen no component."""
        self.marginal = marginal
        components = Components.from_predictions(predictions, marginal.scale)
        is_present, point_count = components.is_present, len(components.points)
        self.feature_means = (
            np.einsum("kcn,kn->kc", components.gating_features, is_present)
            / is_present.sum(1).clip(1)[:, None]
        )
        self.feature_means[:, [INTERCEPT, EQUATION_DISTANCE]] = 0
        gating = self._center_features(components.gating_features)
        values, residuals = cells.values, cells.scores - components.centers
        fixed = np.array(
            [
                *compute_match_probabilities(predictions.discrete, values, slice(None)),
                cells.probability,
            ]
        )
        prior = _build_prior(components, np.hypot(residuals, ROUNDING_WIDTH * cells.width), gating)
        penalty = np.full_like(prior, WIDTH_PENALTY)
        learning_rate = np.full_like(prior, LEARNING_RATE)
        penalty[:, WEIGHT] = WEIGHT_PENALTY
        penalty[..., INTERCEPT] = INTERCEPT_PENALTIES
        learning_rate[..., INTERCEPT] = INTERCEPT_LEARNING_RATES
        # Dividing by the error likelihood keeps probabilities within single precision.
        squares, floor, density_factor, fixed, max_ratio = (
            np.clip(part, 1e-12, 1e15).astype(np.float32)
            for part in (
                residuals**2 / T_DOF,
                compute_min_variance(cells),
                cells.density_factor / error_likelihood,
                fixed / error_likelihood,
                1 / error_likelihood,
            )
        )
        fold_count = min(FOLD_ROW_BUDGET // len(values), MAX_FOLD_COUNT)
        self.fold_count = fold_count if fold_count > 2 else 1
        training_mask = self._get_training_mask(predictions)
        # Arrays are by output, component, fold and row, so each component is one matrix product.
        prior, penalty, learning_rate = (
            part.transpose(1, 0, 2)[:, :, None].repeat(self.fold_count, axis=2)
            for part in (prior, penalty, learning_rate)
        )
        squares, fixed, presence = (
            part[:, None].repeat(self.fold_count, axis=1)
            for part in (squares, fixed, is_present.astype(np.float32))
        )
        floor, density_factor, max_ratio = (
            np.tile(part, (point_count, self.fold_count, 1))
            for part in (floor, density_factor, max_ratio)
        )
        transposed_gating = gating.transpose(0, 2, 1).copy()
        optimizer = Adam(prior, learning_rate, step_count)
        output_gradient = np.zeros((2, *presence.shape), np.float32)
        posterior = np.empty_like(presence)
        for coefficients in optimizer:
            weights, widths = _compute_outputs(coefficients @ gating, presence, point_count)
            variance = widths**2 + floor
            closeness = (variance / (variance + squares)).clip(1e-6, 1)
            smooth = compute_t_density(closeness) * density_factor / np.sqrt(variance)
            np.minimum(smooth.clip(1e-12, np.inf), max_ratio, out=posterior[:point_count])
            posterior[point_count:] = fixed
            posterior *= weights
            posterior *= training_mask / (posterior.sum(axis=0) + 1)
            np.subtract(weights * posterior.sum(axis=0), posterior, out=output_gradient[WEIGHT])
            width_gradient = ((T_DOF + 1) * closeness - T_DOF) * (1 - floor / variance)
            output_gradient[WIDTH, :point_count] = posterior[:point_count] * width_gradient
            optimizer.apply_gradient(
                output_gradient @ transposed_gating + penalty * (coefficients - prior), ADAM_EPSILON
            )
        self.coefficients = optimizer.parameters.astype(float)
        self.outlier_weights = np.zeros((self.fold_count, 3))

    def fit_outlier_weights(
        self, predictions: Predictions, cells: ValueStatistics, error_likelihood: np.ndarray
    ) -> None:
        """Fit the weights of residuals too frequent to be errors, by expectation-maximization."""
        probabilities = self.predict_distribution(predictions).compute_alternatives(
            cells, np.arange(len(error_likelihood))
        )
        weights = np.tile(INITIAL_WEIGHTS, (self.fold_count, 1))
        training_mask = self._get_training_mask(predictions)
        for _ in range(EM_ITERATION_COUNT):
            weights *= (
                training_mask / (weights @ probabilities + error_likelihood)
            ) @ probabilities.T
            weights /= weights.sum(axis=1, keepdims=True) + 1e-300
        self.outlier_weights = np.minimum(weights[:, 1:], MAX_OUTLIER_WEIGHT)

    def predict_distribution(
        self, predictions: Predictions, outlier_weight: float = 0.0
    ) -> PredictiveDistribution:
        """Combine `predictions`, adding `outlier_weight` to each outlier component."""
        points, centers, gating, is_present = Components.from_predictions(
            predictions, self.marginal.scale
        )
        fold = predictions.train_indices % self.fold_count
        outputs = (self.coefficients @ self._center_features(gating))[
            :, :, fold, np.arange(len(fold))
        ]
        weights, widths = _compute_outputs(outputs, is_present, len(points))
        weights += MIN_WEIGHT * is_present / len(weights)
        weights[-1] += MIN_WEIGHT
        sources = [point.source for point in points] + [
            prediction.source for prediction in predictions.discrete
        ]
        sources.append(PredictionSource("the rest of the column", is_estimate=True))
        outlier_weights = self.outlier_weights[fold].T + outlier_weight
        return PredictiveDistribution(
            self.marginal,
            predictions,
            sources,
            weights,
            centers,
            widths,
            outlier_weights,
        )

    def _get_training_mask(self, predictions: Predictions) -> np.ndarray:
        """Return by fold and row whether the fold trains on the row."""
        is_other_fold = (
            predictions.train_indices % self.fold_count != np.arange(self.fold_count)[:, None]
        )
        return (is_other_fold | (self.fold_count == 1)).astype(np.float32)

    def _center_features(self, gating: np.ndarray) -> np.ndarray:
        return np.clip(gating - self.feature_means[..., None].astype(np.float32), -6, 6)


def _build_prior(components: Components, residuals: np.ndarray, gating: np.ndarray) -> np.ndarray:
    """Return coefficients that favor equations, narrow spreads and agreeing discrete values."""
    point_count = len(components.points)
    prior = np.zeros((len(gating), 2, gating.shape[1]), np.float32)
    prior[:point_count, WEIGHT, SPREAD] = SPREAD_WEIGHT_PRIOR
    prior[:point_count, WIDTH, SPREAD] = SPREAD_WIDTH_PRIOR
    prior[point_count:-1, WEIGHT, PREDICTOR_FEATURE], prior[-1, WEIGHT, INTERCEPT] = 1, -1
    prior[:, WEIGHT, EQUATION_DISTANCE] = -2
    for index, point in enumerate(components.points):
        prior[index, WEIGHT, [INTERCEPT, PREDICTOR_FEATURE]] = (
            3 * point.is_equation,
            point.gating_prior,
        )
        scaled = np.sort(
            (residuals[index] / np.exp(SPREAD_WIDTH_PRIOR * gating[index, SPREAD]))[
                components.is_present[index]
            ]
        )
        is_wide_copy = index > 0 and point is components.points[index - 1]
        if len(scaled):
            quantile = (
                WIDE_QUANTILE if is_wide_copy else NARROW_QUANTILE if point.has_two_scales else 0.5
            )
            width = scaled[int(quantile * len(scaled))]
            prior[index, WIDTH, INTERCEPT] = np.log(
                np.clip(width, MIN_WIDE_WIDTH * is_wide_copy, MAX_WIDTH)
            )
    return prior


def _compute_outputs(
    logs: np.ndarray, is_present: np.ndarray, point_count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the weights of all components and the widths of the first `point_count`."""
    weights = np.exp(logs[WEIGHT].clip(-20, 20)) * is_present
    weights /= weights.sum(axis=0)
    return weights, np.exp(logs[WIDTH, :point_count].clip(-20, 20)).clip(0, MAX_WIDTH)
