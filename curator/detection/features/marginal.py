"""The marginal distribution of a column: a kernel density with absolute discounting of repeats."""

from typing import NamedTuple

import numpy as np

from curator.detection.features.scales import AsinhScale
from curator.numerics.precision import Precision

GRID = np.sinh(np.linspace(-6, 6, 401)) / 2
QUANTILES = (1 - np.cos(np.linspace(0, np.pi, 41))) / 2  # one kernel between each two
EQUALITY_TOLERANCE = 1e-11  # relative; covers floating-point rounding
MIN_SIGN_FRACTION = 0.02  # of cells with each sign, for a column to have both
MAX_ZERO_FRACTION = 0.01  # of cells; with more zeros, small values are normal
SMALL_VALUE_QUANTILE = 0.01  # of magnitudes, below which the density decays
SMALL_VALUE_EXPONENT = 0.7  # power law of that decay
DISCOUNTS = [0.3, 0.5, 0.7, 0.85, 0.95, 0.98, 0.995]  # counts; chosen by leave-one-out likelihood
SIGN_PSEUDOCOUNT = 0.05  # cells; keeps an unseen sign possible
UNSEEN_PSEUDOCOUNT = 0.3  # cells reserved for new values
BANDWIDTH_FACTOR = 0.7  # score units; least kernel width for one value
BANDWIDTH_EXPONENT = -0.3  # of the value count


def is_equal(values: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Compare elementwise within a relative tolerance."""
    return np.abs(values - reference) <= EQUALITY_TOLERANCE * np.abs(reference)


class ValueStatistics(NamedTuple):
    """Values with their statistics under the marginal distribution."""

    values: np.ndarray
    scores: np.ndarray
    bin_widths: np.ndarray
    width: np.ndarray
    """The width of each value's rounding interval, in score units."""
    repeat_counts: np.ndarray
    """The number of other rows with each value."""
    probability: np.ndarray
    density_factor: np.ndarray
    """The factor that converts a smooth density to a probability of the value."""
    novel_probability: np.ndarray
    """The probability of the value in a row that repeats no other row."""
    sign_factor: np.ndarray
    """Below 1 for a sign that is rare in the column, and near zero in a column of one sign."""


class MarginalDistribution:
    """A smooth density combined with point masses at repeated values."""

    def __init__(self, values: np.ndarray, scale: AsinhScale) -> None:
        values = values[np.isfinite(values)]
        self.scale, self.precision, self.size = scale, Precision.fit(values), len(values)
        self.distinct, self.counts = np.unique(values, return_counts=True)
        scores = scale.transform(self.distinct)
        # As the two parts of complex numbers, both tables are interpolated with one search.
        self.log_densities = _fit_log_density(np.repeat(scores, self.counts))
        self.log_densities = self.log_densities + 1j * _fit_log_density(scores)
        self.signs = np.bincount(np.sign(values).astype(int) + 1, minlength=3)
        self.smallest = 0.0  # in a column of one sign, values thin out towards zero
        if self.signs[::2].min() > MIN_SIGN_FRACTION * self.size:
            self.signs[1] = self.size
        elif self.signs[1] < MAX_ZERO_FRACTION * self.size:
            self.smallest = float(
                np.quantile(np.abs(values[values != 0]), SMALL_VALUE_QUANTILE, method="higher")
            )
        # Absolute discounting: each value seen gives up this much of a count to unseen ones.
        discounts = np.array(DISCOUNTS)[:, None]
        width = scale.transform_widths(self.distinct, self.precision.get_bin_widths(self.distinct))
        density, distinct_density = self._get_densities(scores)
        probabilities = self._compute_probability(
            width, self.counts - 1, density, distinct_density, discounts
        )
        self.discount = float(discounts[np.argmax(np.log(probabilities) @ self.counts), 0])

    def get_density(self, scores: np.ndarray) -> np.ndarray:
        return self._get_densities(scores)[0]

    def _get_densities(self, scores: np.ndarray) -> np.ndarray:
        """Return the density of all values, then that of the distinct values."""
        logs = np.interp(scores, GRID, self.log_densities)
        densities = np.exp([logs.real, logs.imag])
        if (beyond := np.abs(scores) > GRID[-1]).any():
            densities[:, beyond] /= np.minimum(np.abs(scores[beyond]) / GRID[-1], 1e12) ** 5
        return densities

    def describe_values(self, values: np.ndarray, train_values: np.ndarray) -> ValueStatistics:
        """Compute the statistics of `values`, leaving each row's `train_values` out."""
        scores, bin_widths = self.scale.transform(values), self.precision.get_bin_widths(values)
        width = self.scale.transform_widths(values, bin_widths)
        count = self._count_repeats(values, train_values)
        density, distinct_density = self._get_densities(scores)
        sign_factor = self._compute_sign_factor(values, train_values)
        probability = (
            self._compute_probability(width, count, density, distinct_density, self.discount)
            * sign_factor
        )
        density_factor = probability / np.maximum(density, 3 * count / self.size)
        return ValueStatistics(
            values,
            scores,
            bin_widths,
            width,
            count,
            probability,
            density_factor,
            distinct_density * width,
            sign_factor,
        )

    def _count_repeats(self, values: np.ndarray, train_values: np.ndarray) -> np.ndarray:
        index = np.searchsorted(self.distinct, values - EQUALITY_TOLERANCE * np.abs(values))
        index = np.minimum(index, len(self.distinct) - 1)
        return np.maximum(
            self.counts[index] * is_equal(self.distinct[index], values)
            - is_equal(train_values, values),
            0,
        )

    def _compute_sign_factor(self, values: np.ndarray, train_values: np.ndarray) -> np.ndarray:
        sign = np.sign(values).astype(int)
        with_sign = self.signs[sign + 1] - (np.sign(train_values) == sign)
        factor = np.minimum(1, (with_sign + SIGN_PSEUDOCOUNT) / min(self.size / 10, 20))
        if 0 < self.smallest < self.scale.knee:
            small = (np.abs(values) < self.smallest) & (sign != 0)
            factor[small] *= (np.abs(values[small]) / self.smallest) ** SMALL_VALUE_EXPONENT
        return factor

    def _compute_probability(
        self,
        width: np.ndarray,
        counts: np.ndarray,
        density: np.ndarray,
        distinct_density: np.ndarray,
        discount: np.ndarray | float,
    ) -> np.ndarray:
        unseen_density = np.minimum(
            (discount * len(self.distinct) + UNSEEN_PSEUDOCOUNT) * distinct_density / self.size,
            density,
        )
        return np.maximum(counts - discount, 0) / self.size + np.minimum(unseen_density * width, 1)


def _fit_log_density(ordered: np.ndarray) -> np.ndarray:
    """Return the log density on GRID, from quantiles that omit the most extreme values."""
    trim_count = min(1 + len(ordered) // 500, (len(ordered) - 1) // 2)
    positions = trim_count + QUANTILES * (len(ordered) - 1 - 2 * trim_count)
    edges = np.interp(positions, np.arange(len(ordered)), ordered)
    centers = (edges[1:] + edges[:-1]) / 2
    widths = np.clip(np.diff(edges), BANDWIDTH_FACTOR * len(ordered) ** BANDWIDTH_EXPONENT, 1)
    z = np.clip((GRID[:, None] - centers) / widths, -1e6, 1e6)
    base = 1 + z * z / 4  # of Student's t with four degrees of freedom
    return np.log(0.375 / (base * base * np.sqrt(base)) @ (np.diff(QUANTILES) / widths))
