"""The predictive distribution of one column in each row of a batch."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from curator.detection.features.feature_builder import PredictionSource
from curator.detection.features.marginal import MarginalDistribution, ValueStatistics, is_equal
from curator.detection.predictors.predictions import DiscretePrediction, Predictions
from curator.numerics.precision import get_leading_digit_place

T_DOF = 7  # degrees of freedom of the Student's t around each point prediction
WIDE_TAIL_FACTOR = 4  # width of the wide outlier component, in dominant widths
ROUNDING_WIDTH = 0.3  # least width of a component, in units of the last digit
MIN_WIDTH = 1e-3  # score units; a column with many digits must not be the default suspect
T_DENSITY_PEAK = 0.385  # the density of that t at 0
BACKGROUND_WEIGHT = 0.02  # of the consensus in the approximate density
APPROXIMATE_WIDTH_FLOOR = 0.01  # score units


def compute_t_density(closeness: np.ndarray) -> np.ndarray:
    """Return the Student's t density at z; `closeness` = 1 / (1 + z² / T_DOF)."""
    return T_DENSITY_PEAK * np.square(np.square(closeness))


def compute_min_variance(cells: ValueStatistics) -> np.ndarray:
    return (ROUNDING_WIDTH * cells.width) ** 2 + MIN_WIDTH**2


def compute_match_probabilities(
    discrete: Sequence[DiscretePrediction], values: np.ndarray, rows: np.ndarray | slice
) -> list[np.ndarray]:
    """Return the probability that each discrete prediction gives to `values`."""
    return [
        np.einsum(
            "...k,...k->...",
            is_equal(prediction.values[rows], values[..., None]),
            prediction.probabilities[rows],
        )
        for prediction in discrete
    ]


@dataclass(frozen=True)
class PredictiveDistribution:
    """A mixture of point predictions, discrete ones and the marginal, by component and row.

    The methods broadcast `rows` against the values, so a row's parameters serve several values.
    """

    marginal: MarginalDistribution
    predictions: Predictions
    sources: Sequence[PredictionSource]
    weights: np.ndarray
    centers: np.ndarray
    widths: np.ndarray
    outlier_weights: np.ndarray
    """The weights of the three outlier components, for correct values outside the mixture."""

    def describe_values(self, values: np.ndarray, rows: np.ndarray) -> ValueStatistics:
        return self.marginal.describe_values(values, self.predictions.train_values[rows])

    def compute_contributions(self, cells: ValueStatistics, rows: np.ndarray) -> np.ndarray:
        """Return each component's weighted probability of the values in `cells`."""
        variance = self.widths[:, rows] ** 2 + compute_min_variance(cells)
        squares = (cells.scores - self.centers[:, rows]) ** 2
        smooth = (
            compute_t_density(variance / (variance + squares / T_DOF))
            * cells.density_factor
            / np.sqrt(variance)
        )
        exact = compute_match_probabilities(self.predictions.discrete, cells.values, rows)
        contributions = np.concatenate([np.minimum(smooth, 1), [*exact, cells.probability]])
        return contributions * self.weights[:, rows]

    def compute_alternatives(self, cells: ValueStatistics, rows: np.ndarray) -> np.ndarray:
        """Return the probabilities under the mixture, its wide tail, the marginal and novelty."""
        center, spread = (part[rows] for part in self.dominant_component)
        spread = np.minimum(WIDE_TAIL_FACTOR * (spread + cells.width), 1)
        wide_tail = (
            compute_t_density(1 / (1 + ((cells.scores - center) / spread) ** 2 / T_DOF))
            / spread
            * cells.density_factor
        )
        mixed = self.compute_contributions(cells, rows).sum(axis=0)
        return np.array(
            [
                mixed,
                np.minimum(wide_tail, 1),
                cells.probability,
                cells.novel_probability * cells.sign_factor,
            ]
        )

    def compute_probability(self, cells: ValueStatistics, rows: np.ndarray) -> np.ndarray:
        probabilities = self.compute_alternatives(cells, rows)
        return (
            probabilities[0]
            + (probabilities[1:] * self.outlier_weights[:, rows]).sum(axis=0)
            + 1e-200
        )

    @cached_property
    def dominant_component(self) -> tuple[np.ndarray, np.ndarray]:
        """The center and width of each row's point prediction with the largest weight."""
        best = self.weights[: len(self.centers)].argmax(axis=0), np.arange(self.weights.shape[1])
        return self.centers[best], self.widths[best]

    def approximate_density(self, scores: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Return a cheap Cauchy approximation of the density at several `scores` per row."""
        scores = scores.astype(np.float32)
        density = BACKGROUND_WEIGHT / (
            1 + (scores - self.predictions.consensus[rows, None].astype(np.float32)) ** 2
        )
        for index in np.argsort(-self.weights[: len(self.centers), rows], axis=0, kind="stable")[
            :3
        ]:
            center = self.centers[index, rows, None].astype(np.float32)
            width = self.widths[index, rows, None] + APPROXIMATE_WIDTH_FLOOR
            density += self.weights[index, rows, None] * width / (width**2 + (scores - center) ** 2)
        return density

    def find_mode(self, rows: np.ndarray) -> np.ndarray:
        """Return the most probable of the predicted values in each of `rows`."""
        repeated = [prediction.values[rows][:, :3] for prediction in self.predictions.discrete]
        options = np.column_stack([self._round_centers(rows), *repeated])
        options = np.where(np.isnan(options), options[:, :1], options)
        statistics = self.describe_values(options.T.copy(), rows[None])
        best = self.compute_probability(statistics, rows[None]).argmax(axis=0)
        return options[np.arange(len(rows)), best]

    def find_sources(
        self, corrected: np.ndarray, observed: np.ndarray, rows: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the source that contributes most to each corrected value, and its prediction."""
        lacks_sign = np.outer(
            [source.hides_sign for source in self.sources], corrected * observed < 0
        )
        best = np.where(
            lacks_sign, -1, self.compute_contributions(self.describe_values(corrected, rows), rows)
        ).argmax(axis=0)
        sources = (
            source if source.rows is None else source._replace(rows=source.rows[row])
            for source, row in zip((self.sources[index] for index in best), rows, strict=True)
        )
        values = self._round_centers(rows)[
            np.arange(len(rows)), np.minimum(best, len(self.centers) - 1)
        ]
        return np.fromiter(sources, object), np.where(best < len(self.centers), values, corrected)

    def _round_centers(self, rows: np.ndarray) -> np.ndarray:
        """Return the predicted values by row and point, rounded to match their widths."""
        scale, precision = self.marginal.scale, self.marginal.precision
        values = scale.inverse_transform(self.centers[:, rows].T)
        leading_place = get_leading_digit_place(values)
        significant_place = get_leading_digit_place(
            self.widths[:, rows].T / scale.get_derivative(values) / 3
        )
        resolution = np.maximum(
            precision.get_resolutions(values), np.minimum(significant_place, leading_place / 10)
        )
        is_zero = np.abs(values) < 1e-9 * min(scale.knee, precision.resolution)
        return np.where(is_zero, 0, np.round(values / resolution) * resolution)
