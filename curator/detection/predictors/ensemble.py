"""The ensemble of predictors for one column."""

import numpy as np

from curator.detection.features.rows import FeatureBatch
from curator.detection.predictors.equation_predictor import EquationPredictor
from curator.detection.predictors.group_neighbors import (
    EqualColumnPredictor,
    GroupMedianPredictor,
    SeriesPredictor,
)
from curator.detection.predictors.linear import LinePredictor, RidgePredictor
from curator.detection.predictors.nearest_neighbors import NearestNeighborPredictor
from curator.detection.predictors.predictions import (
    DiscretePrediction,
    PointPrediction,
    Predictions,
    compute_row_medians,
)
from curator.detection.predictors.training_statistics import TrainingStatistics

MAX_EQUATION_COUNT = 3  # per column, to bound the time
MIN_LINE_CORRELATION = 0.8  # for a column to get a one-input line
SOURCE_IMPORTANCE = 0.5  # added for each predictor that reads a column
UNCERTAINTY_FLOOR = 0.05  # score units; keeps the logarithm finite
DISAGREEMENT_FLOOR = 0.02  # score units; keeps the logarithm finite


class PredictorEnsemble:
    """The predictors of one column. None uses a row's own value to predict it."""

    def __init__(
        self, training: TrainingStatistics, column: int, rng: np.random.Generator | None
    ) -> None:
        """Fit the predictors; the expensive nearest-neighbor one only if `rng` is given."""
        self.training, self.column = training, column
        self.ridge = RidgePredictor(training, column)
        self.nearest_neighbors = (
            NearestNeighborPredictor(training, column, self.ridge, rng) if rng else None
        )
        self.equations = [
            EquationPredictor(training, column, equation)
            for equation in training.equations
            if column in equation.columns
        ]
        del self.equations[MAX_EQUATION_COUNT:]
        correlated = [
            index
            for index in self.ridge.inputs[:2]
            if training.correlations[column, index] > MIN_LINE_CORRELATION
        ]
        self.simple_predictors: list[
            GroupMedianPredictor | SeriesPredictor | LinePredictor | EqualColumnPredictor
        ] = [
            *(
                GroupMedianPredictor(training, column, grouping)
                for grouping in training.groupings.select_groupings(column)
            ),
            *(
                SeriesPredictor(training, column, *series)
                for series in training.groupings.series
                if series[1] != column
            ),
            *(LinePredictor(training, column, int(other)) for other in correlated),
            *(
                EqualColumnPredictor(training, column, other)
                for other in training.find_equal_columns(column)
            ),
        ]

    def compute_importances(self) -> np.ndarray:
        """Return how much the predictors depend on each numeric column."""
        importances = np.zeros(len(self.training.builder.names))
        importances[self.ridge.inputs] = self.ridge.importances
        for predictor in (*self.equations, *self.simple_predictors):
            importances[list(predictor.source.columns)] += SOURCE_IMPORTANCE
        importances[self.column] = 0
        return importances[: self.training.builder.column_count]

    def predict(self, features: FeatureBatch) -> Predictions:
        features = self.training.impute_from_equations(features, self.column)
        inputs, uncertainty = self.ridge.impute_inputs(features)
        ridge = self.ridge.predict(features, inputs)
        predictions: list[PointPrediction | DiscretePrediction] = [ridge]
        predictions += [
            prediction
            for predictor in self.simple_predictors
            for prediction in predictor.predict(features)
        ]
        gating = [np.log(np.sqrt(uncertainty @ self.ridge.importances**2) + UNCERTAINTY_FLOOR)]
        if self.nearest_neighbors:
            neighbor_predictions, neighbor_features = self.nearest_neighbors.predict(
                features, inputs, ridge.center
            )
            predictions, gating = (predictions + neighbor_predictions, gating + neighbor_features)
        points = [
            prediction for prediction in predictions if isinstance(prediction, PointPrediction)
        ]
        centers = np.column_stack([point.center for point in points])
        consensus = compute_row_medians(centers)
        disagreement = np.log(
            compute_row_medians(np.abs(centers - consensus[:, None])) + DISAGREEMENT_FLOOR
        )
        for equation in self.equations:
            points += equation.predict(features, centers, consensus, disagreement)
        return Predictions(
            points,
            [
                prediction
                for prediction in predictions
                if isinstance(prediction, DiscretePrediction)
            ],
            consensus,
            [*gating, disagreement, np.clip(consensus, -3, 3)],
            np.where(
                features.train_indices < 0,
                np.nan,
                self.training.features.values[features.train_indices, self.column],
            ),
            features.train_indices,
        )
