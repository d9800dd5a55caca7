"""Predict a column by solving a discovered equation for it."""

import numpy as np

from curator.detection.equations.equation import Equation
from curator.detection.features.rows import FeatureBatch
from curator.detection.predictors.predictions import PointPrediction
from curator.detection.predictors.training_statistics import TrainingStatistics

MIN_SPREAD = 1e-5  # score units, for an exact equation
SIGN_DISSENT_WEIGHT = 6  # log odds of the opposite root if no predictor supports the sign
OPPOSITE_ROOT_PRIOR = 2.5  # log weight per unit of sign uncertainty


class EquationPredictor:
    def __init__(self, training: TrainingStatistics, column: int, equation: Equation) -> None:
        self.scale = training.builder.scales[column]
        self.columns = list(equation.columns)
        self.position = self.columns.index(column)
        self.equation = equation.renumber_columns(
            {index: position for position, index in enumerate(self.columns)}
        )
        self.precisions = [training.precisions[index] for index in self.columns]
        powers = (
            power for term in equation.terms for index, power in term.factors if index == column
        )
        has_even_power = any(power % 2 == 0 for power in powers)
        self.source = training.builder.describe_equation(equation)._replace(
            hides_sign=has_even_power
        )

    def predict_scores(self, features: FeatureBatch) -> np.ndarray:
        return self.scale.transform(
            self.equation.solve(features.values[:, self.columns], self.position)
        )

    def predict(
        self,
        features: FeatureBatch,
        centers: np.ndarray,
        consensus: np.ndarray,
        disagreement: np.ndarray,
    ) -> list[PointPrediction]:
        """Solve the equation. `consensus` chooses between the two roots of an even power."""
        cells = features.values[:, self.columns]
        cells[:, self.position] = solved = self.equation.solve(cells, self.position)
        resolutions = np.column_stack(
            [
                precision.get_resolutions(values)
                for precision, values in zip(self.precisions, cells.T, strict=True)
            ]
        )
        spread = (
            self.equation.propagate_rounding(cells, resolutions, self.position)
            * self.scale.get_derivative(solved)
            + MIN_SPREAD
        )
        point = PointPrediction(
            self.source, self.scale.transform(solved), spread, np.zeros(len(features)), True, True
        )
        if not self.source.hides_sign:
            return [point]
        solved = np.copysign(solved, self.scale.inverse_transform(consensus))
        zero = self.scale.transform(np.zeros(1))
        uncertainty = disagreement - np.log(np.abs(consensus - zero) + 1e-3)
        opposed = ~((centers - zero) * (consensus - zero)[:, None] > 0)  # or without a prediction
        uncertainty += SIGN_DISSENT_WEIGHT * opposed.mean(axis=1)
        return [
            point._replace(center=self.scale.transform(solved)),
            point._replace(
                center=self.scale.transform(-solved),
                gating_feature=uncertainty,
                gating_prior=OPPOSITE_ROOT_PRIOR,
            ),
        ]
