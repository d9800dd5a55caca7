"""Score one column with its predictors, their mixture and a cheap screen."""

from collections.abc import Sequence
from itertools import batched
from typing import Any, NamedTuple

import numpy as np

from curator.detection.features.marginal import MarginalDistribution
from curator.detection.features.rows import FeatureBatch
from curator.detection.predictors.ensemble import PredictorEnsemble
from curator.detection.predictors.linear import RidgePredictor, predict_ridge_scores
from curator.detection.predictors.training_statistics import TrainingStatistics
from curator.detection.scoring.likelihoods import (
    Likelihoods,
    compute_generic_errors,
    compute_likelihoods,
)
from curator.detection.scoring.mixture import Mixture
from curator.numerics.robust import compute_quantile

MASKED_FRACTION = 0.15  # of training rows repeated with a masked cell, as in attribution
TAIL_ERROR_RATE = 0.4  # errors per row assumed in fitting the outlier weights
TAIL_ERROR_COUNT = 15.0  # errors per column added to that, for small tables
FIT_ERROR_RATE = 0.08  # errors per cell assumed in fitting the mixture
FIT_ERROR_COUNT = 6.0  # errors per column added to that, for small tables
MISSING_RESIDUAL = 3  # score units charged where a predictor gives no value
SCREEN_BATCH_SIZE = 32  # columns whose ridge predictions are one matrix product


class FitBudget(NamedTuple):
    """The amount of computation spent on one column."""

    row_count: int
    """The number of rows on which the mixture is fitted."""
    step_count: int
    has_kriging: bool
    """Whether the expensive nearest-neighbor predictor is used."""
    scored_fraction: float
    """The fraction of cells that are scored in full."""


class ColumnScorer:
    """The fitted model of one numeric column."""

    def __init__(
        self,
        training: TrainingStatistics,
        column: int,
        observed: np.ndarray,
        previous_error_likelihood: np.ndarray,
        budget: FitBudget,
        seed: int,
    ) -> None:
        """`previous_error_likelihood` is each value's likelihood as an error in the first pass."""
        rng = np.random.default_rng([seed, column])
        self.column, self.column_count = column, training.builder.column_count
        self.ensemble = ensemble = PredictorEnsemble(
            training, column, rng if budget.has_kriging else None
        )
        marginal = MarginalDistribution(
            training.features.values[:, column], training.builder.scales[column]
        )
        rows = rng.permutation(np.flatnonzero(np.isfinite(observed[:, column])))[: budget.row_count]
        self.screen: Any = None  # the best cheap predictor, unless every cell is scored
        if budget.scored_fraction < 1:
            features = training.features.take(rows)
            candidates = (
                ensemble.ridge,
                *(equation for equation in ensemble.equations if not equation.source.hides_sign),
                *ensemble.simple_predictors,
            )
            thresholds = [
                self._compute_threshold(
                    predictor.predict_scores(features), features, budget.scored_fraction
                )
                for predictor in candidates
            ]
            self.screen = candidates[thresholds.index(min(thresholds))]
            self.threshold = min(thresholds) + 1e-9
        if (importances := ensemble.compute_importances()).any():
            repeated = np.arange(int(MASKED_FRACTION * len(rows)))
            masked_columns = rng.choice(
                len(importances), len(repeated), p=importances / importances.sum()
            )
            rows = np.concatenate([rows[repeated], rows])
            features = training.features.mask_cells(repeated, masked_columns, rows)
        else:
            features = training.features.take(rows)
        predictions = ensemble.predict(features)
        values = marginal.describe_values(observed[rows, column], predictions.train_values)
        generic = compute_generic_errors(
            marginal, observed[rows], column, predictions.consensus, values
        )
        error_likelihood = np.maximum(sum(generic.values()), previous_error_likelihood[rows])
        # The error rate is overstated, or the fit would widen to cover each error.
        error_rate = FIT_ERROR_RATE + FIT_ERROR_COUNT / len(rows)
        self.mixture = Mixture(
            predictions, marginal, values, error_rate * error_likelihood, budget.step_count
        )
        self.mixture.fit_outlier_weights(
            predictions,
            values,
            (TAIL_ERROR_RATE / self.column_count + TAIL_ERROR_COUNT / len(rows)) * error_likelihood,
        )

    def compute_likelihoods(
        self, features: FeatureBatch, outlier_weight: float, min_ratio: float
    ) -> Likelihoods:
        distribution = self.mixture.predict_distribution(
            self.ensemble.predict(features), outlier_weight
        )
        return compute_likelihoods(
            distribution, features.values[:, : self.column_count], self.column, min_ratio
        )

    def _compute_threshold(
        self, estimate: np.ndarray, features: FeatureBatch, fraction: float
    ) -> float:
        scores = features.scores[:, self.column]
        residuals = np.nan_to_num(
            np.abs(estimate - scores)[np.isfinite(scores)], nan=MISSING_RESIDUAL
        )
        return float(compute_quantile(residuals, 1 - fraction)) if len(residuals) else 0.0


def screen_cells(
    scorers: Sequence[ColumnScorer], features: FeatureBatch, column_count: int
) -> np.ndarray:
    """Return a mask, by row and column, of large residuals under the best cheap predictors."""
    mask = np.zeros((column_count, len(features)), bool)

    def mark_cells(scorer: ColumnScorer, predictions: np.ndarray) -> None:
        residuals = np.abs(predictions - features.scores[:, scorer.column])
        mask[scorer.column] = ~(residuals <= scorer.threshold)

    ridge_scorers = []
    for scorer in scorers:
        if scorer.screen is None:
            mask[scorer.column] = True
        elif isinstance(scorer.screen, RidgePredictor):
            ridge_scorers.append(scorer)
        else:
            mark_cells(scorer, scorer.screen.predict_scores(features))
    for batch in batched(ridge_scorers, SCREEN_BATCH_SIZE, strict=False):
        predictions = predict_ridge_scores([scorer.screen for scorer in batch], features)
        for pair in zip(batch, predictions, strict=True):
            mark_cells(*pair)
    return mask.T
