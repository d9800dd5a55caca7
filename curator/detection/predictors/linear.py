"""Robust linear predictors: ridge regression on many inputs and a line on one."""

from collections.abc import Iterator, Sequence

import numpy as np

from curator.detection.features.feature_builder import PredictionSource
from curator.detection.features.rows import FeatureBatch
from curator.detection.predictors.predictions import PointPrediction
from curator.detection.predictors.training_statistics import TrainingStatistics
from curator.numerics.robust import compute_quantile

MAX_TRAINING_ROW_COUNT = 1500  # bounds the time per column
MAX_INPUT_COUNT = 48  # bounds the time per column
BLOCK_ROW_COUNT = 2048  # rows screened at a time, within the processor's cache
INITIAL_NOISE_VARIANCE = 0.3  # squared score units
REWEIGHTING_COUNT = 4  # iterations of reweighted least squares
INTERCEPT_VARIANCE = 10  # a weak prior
MAX_LEVERAGE = 0.999  # keeps leave-one-out residuals finite
NOISE_QUANTILE = 0.75  # of squared residuals, so that errors do not count
EMBEDDING_SCALE = 3  # brings embeddings to about the spread of scores
VARIANCE_MOMENTUM = 0.1  # keeps an input's prior variance from collapsing
USAGE_PSEUDOCOUNT = 0.3  # added to an input's effective parameter count
MIN_LEVERAGE_COMPLEMENT = 0.02  # bounds the leave-one-out inflation


class RidgePredictor:
    """Ridge regression with a learned penalty per input and reweighting of outliers."""

    source = PredictionSource("the rest of its row", is_estimate=True)

    def __init__(self, training: TrainingStatistics, column: int) -> None:
        self.training, self.column, row_count = training, column, len(training.features)
        self.inputs = training.rank_related_features(column)[
            : min(MAX_INPUT_COUNT, max(row_count // 3, 8))
        ]
        known = np.flatnonzero(np.isfinite(training.features.scores[:, column]))
        rows = known[:: -(-len(known) // MAX_TRAINING_ROW_COUNT)]
        features = training.impute_from_equations(training.features.take(rows), column)
        x = self.build_design(features, self.impute_inputs(features)[0])
        y = features.scores[:, column]
        weights = 1 / (1 + (y / 3) ** 4)
        variances, noise = np.full(x.shape[1], 1 / x.shape[1]), INITIAL_NOISE_VARIANCE
        for _ in range(REWEIGHTING_COUNT):
            weighted = x * weights[:, None]
            gram, moments = weighted.T @ x, y @ weighted
            for _ in range(2):
                variances[-1] = INTERCEPT_VARIANCE
                self.inverse = np.linalg.inv(gram + np.diag(noise / variances))
                self.slopes = self.inverse @ moments
                used = np.maximum(1 - noise * np.diag(self.inverse) / variances, 1e-6)
                variances = (self.slopes**2 + VARIANCE_MOMENTUM * variances) / (
                    used + USAGE_PSEUDOCOUNT
                ) + 1e-7
            leverage = np.minimum(np.einsum("ij,ij->i", x @ self.inverse, weighted), MAX_LEVERAGE)
            residuals = (y - x @ self.slopes) / (1 - leverage)
            noise = max(
                compute_quantile(residuals**2, NOISE_QUANTILE),
                np.minimum(residuals**2, 1).mean() / 10,
                1e-6,
            )
            weights = 1 / (1 + residuals**2 / (6 * noise))
        self.importances = np.abs(self.slopes[: len(self.inputs)])
        # Each training row's influence on the slopes; the last entry, zeros, is for other rows.
        self.influences = np.vstack([weighted * residuals[:, None], 0 * x[0]]).astype(np.float32)
        self.influence_indices = np.full(row_count + 1, -1)
        self.influence_indices[rows] = np.arange(len(rows))

    def impute_inputs(self, features: FeatureBatch) -> tuple[np.ndarray, np.ndarray]:
        return self.training.impute_scores(features, self.inputs, self.column)

    def predict_scores(self, features: FeatureBatch) -> np.ndarray:
        blocks = (block for _, block in _iter_blocks(features))
        designs = (self.build_design(block, self.impute_inputs(block)[0]) for block in blocks)
        return np.concatenate([design @ self.slopes for design in designs])

    def predict(self, features: FeatureBatch, inputs: np.ndarray) -> PointPrediction:
        """Return the leave-one-out prediction."""
        design = self.build_design(features, inputs)
        entry = self.influence_indices[features.train_indices]
        projected = design @ self.inverse
        center = design @ self.slopes - np.einsum("ij,ij->i", projected, self.influences[entry])
        leverage = np.maximum(np.einsum("ij,ij->i", projected, design), 1e-9)
        leverage /= np.where(entry >= 0, np.maximum(1 - leverage, MIN_LEVERAGE_COMPLEMENT), 1)
        return PointPrediction(self.source, center, np.sqrt(1 + leverage), np.log(leverage) / 2)

    def build_design(self, features: FeatureBatch, inputs: np.ndarray) -> np.ndarray:
        embeddings = EMBEDDING_SCALE * features.embeddings[:, : len(self.training.features) // 8]
        return np.column_stack([inputs, embeddings, np.ones(len(features))])


def predict_ridge_scores(ridges: Sequence[RidgePredictor], features: FeatureBatch) -> np.ndarray:
    """Return each `predict_scores` by predictor and row. Complete rows take one product."""
    training = ridges[0].training
    inputs = np.unique(np.concatenate([ridge.inputs for ridge in ridges]))
    slopes = np.zeros((len(ridges), len(inputs) + len(ridges[0].slopes) - len(ridges[0].inputs)))
    for row, ridge in zip(slopes, ridges, strict=True):
        row[inputs.searchsorted(ridge.inputs)], row[len(inputs) :] = np.split(
            ridge.slopes, [len(ridge.inputs)]
        )
    predictions = np.empty((len(ridges), len(features)))
    for rows, block in _iter_blocks(features):
        scores = block.scores[:, inputs].clip(training.low[inputs], training.high[inputs])
        predictions[:, rows] = slopes @ ridges[0].build_design(block, scores).T
    if len(incomplete := np.flatnonzero(np.isnan(predictions).any(axis=0))):
        features = features.take(incomplete)
        predictions[:, incomplete] = [ridge.predict_scores(features) for ridge in ridges]
    return predictions


def _iter_blocks(features: FeatureBatch) -> Iterator[tuple[slice, FeatureBatch]]:
    for start in range(0, len(features) or 1, BLOCK_ROW_COUNT):
        rows = slice(start, start + BLOCK_ROW_COUNT)
        yield rows, features.take(rows)


class LinePredictor:
    """A line through another column's raw values, with the median of pairwise slopes."""

    def __init__(self, training: TrainingStatistics, column: int, other: int) -> None:
        self.source, self.other = training.builder.describe_column(other), other
        self.scale = training.builder.scales[column]
        pair = training.features.values[:, [other, column]]
        x, y = pair[np.isfinite(pair).all(axis=1)][:MAX_TRAINING_ROW_COUNT].T
        order = np.argsort(x, kind="stable")
        low, high = order[: len(x) // 2], order[len(x) - len(x) // 2 :]
        is_distinct = x[high] != x[low]
        slopes = (y[high] - y[low])[is_distinct] / (x[high] - x[low])[is_distinct]
        self.slope = np.median(slopes) if is_distinct.any() else 0.0
        self.intercept = np.median(y - self.slope * x)

    def predict_scores(self, features: FeatureBatch) -> np.ndarray:
        return self.scale.transform(self.slope * features.values[:, self.other] + self.intercept)

    def predict(self, features: FeatureBatch) -> list[PointPrediction]:
        center = self.predict_scores(features)
        return [
            PointPrediction(
                self.source, center, np.ones(len(features)), center, has_two_scales=True
            )
        ]
