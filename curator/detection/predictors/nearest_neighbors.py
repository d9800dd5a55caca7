"""Predict a column from the most similar rows; the most expensive predictor."""

import numpy as np

from curator.detection.features.feature_builder import PredictionSource
from curator.detection.features.rows import FeatureBatch
from curator.detection.predictors.kriging import Kriging
from curator.detection.predictors.linear import RidgePredictor
from curator.detection.predictors.predictions import DiscretePrediction, PointPrediction
from curator.detection.predictors.training_statistics import TrainingStatistics

MAX_INPUT_COUNT = 16  # numeric inputs of the metric
MAX_TRAINING_ROW_COUNT = 6000  # bounds the neighbor search
CATEGORY_BIT_COUNT = 8  # hash bits that encode a category
INPUT_WEIGHT = 0.1  # initial metric weight of the strongest input
MIN_INPUT_WEIGHT = 0.003  # initial metric weight of an unrelated input
ROW_INDEX_WEIGHT = 0.03  # initial metric weight
TREND_WEIGHT = 0.1  # initial metric weight
EMBEDDING_WEIGHT = 0.3  # initial metric weight
CATEGORY_WEIGHT = 0.1  # initial metric weight
DISTANCE_SMOOTHING = 0.05  # fraction of the mean distance, so that no neighbor dominates
MIN_SCATTER = 0.01  # score units


class NearestNeighborPredictor:
    """Measures similarity in numeric inputs, row index, trend, composition and categories."""

    def __init__(
        self,
        training: TrainingStatistics,
        column: int,
        ridge: RidgePredictor,
        rng: np.random.Generator,
    ) -> None:
        known = np.flatnonzero(np.isfinite(training.features.scores[:, column]))
        features = training.impute_from_equations(
            training.features.take(known[:: -(-len(known) // MAX_TRAINING_ROW_COUNT)]), column
        )
        self.values = features.values[:, column].copy()
        self.scores = features.scores[:, column].copy()
        strength = ridge.importances / (ridge.importances.max(initial=0) + 1e-9)
        strength = strength + training.correlations[column, ridge.inputs] / 2
        self.input_indices = np.argsort(-strength, kind="stable")[:MAX_INPUT_COUNT]
        self.category_columns = list(
            dict.fromkeys(
                text
                for grouping in training.groupings.select_groupings(column)
                for text in grouping.texts
            )
        )
        blocks = [  # (width, initial weight)
            *(
                (1, INPUT_WEIGHT * strength[index] ** 2 + MIN_INPUT_WEIGHT)
                for index in self.input_indices
            ),
            (1, ROW_INDEX_WEIGHT),
            (1, TREND_WEIGHT),
            *((size, EMBEDDING_WEIGHT) for size in training.builder.embedding_sizes),
            *((CATEGORY_BIT_COUNT, CATEGORY_WEIGHT) for _ in self.category_columns),
        ]
        inputs, _ = ridge.impute_inputs(features)
        center = ridge.predict(features, inputs).center
        coordinates = self._build_coordinates(features, inputs, center)
        self.kriging = Kriging(
            coordinates, blocks, center, self.scores, features.train_indices, rng
        )

    def predict(
        self, features: FeatureBatch, inputs: np.ndarray, ridge: np.ndarray
    ) -> tuple[list[PointPrediction | DiscretePrediction], list[np.ndarray]]:
        """Return the kriged mean, weighted mean and exact neighbor values, and gating features."""
        kriged = self.kriging.predict(
            self._build_coordinates(features, inputs, ridge), ridge, features.train_indices
        )
        neighbor_scores, distances = self.scores[kriged.neighbors], kriged.distances
        probabilities = (
            distances + DISTANCE_SMOOTHING * distances.mean(axis=1, keepdims=True) + 1e-6
        ) ** -2.0
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        mean = (neighbor_scores * probabilities).sum(axis=1)
        scatter = (np.abs(neighbor_scores - mean[:, None]) * probabilities).sum(
            axis=1
        ) + MIN_SCATTER
        self_agreement = (probabilities**2).sum(axis=1)
        equal = np.einsum(
            "ijk,ik->ij", neighbor_scores[:, None] == neighbor_scores[..., None], probabilities
        )
        agreement = np.clip(
            ((equal * probabilities).sum(axis=1) - self_agreement) / (1.0001 - self_agreement), 0, 1
        )
        log_odds = np.log((agreement + 0.02) / (1.02 - agreement))
        source = PredictionSource(
            "similar rows",
            rows=self.kriging.train_indices[kriged.neighbors[:, :3]],
            is_estimate=True,
        )
        log_roughness = np.log(kriged.roughness)
        predictions: list[PointPrediction | DiscretePrediction] = [
            PointPrediction(
                source, kriged.center, kriged.spread * kriged.roughness**0.5, log_roughness, True
            ),
            PointPrediction(source, mean, scatter, log_roughness),
            DiscretePrediction(source, self.values[kriged.neighbors], probabilities, log_odds),
        ]
        return predictions, [np.log(kriged.spread), log_roughness]

    def _build_coordinates(
        self, features: FeatureBatch, inputs: np.ndarray, ridge: np.ndarray
    ) -> np.ndarray:
        """Stack the inputs of the metric; hash bits map each category to a hypercube vertex."""
        bits = np.arange(CATEGORY_BIT_COUNT) + 8
        corners = [(features.keys[:, [index]] >> bits & 1) / 2 for index in self.category_columns]
        parts = [
            inputs[:, self.input_indices],
            features.scores[:, -1],
            ridge,
            features.embeddings,
            *corners,
        ]
        return np.column_stack(parts).astype(np.float32)
