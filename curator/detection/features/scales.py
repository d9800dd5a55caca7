"""The inverse hyperbolic sine transform that standardizes a column."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

MAX_WIDTH = 2.0  # score units; bounds the rounding interval of a coarse column
LINEAR_PREFERENCE = 0.04  # log likelihood per value by which a log scale must win
MAX_UNTRIMMED_COUNT = 7  # a column with no more distinct values keeps its tails


@dataclass(frozen=True)
class AsinhScale:
    """Linear below `knee` and logarithmic above it, then centered and scaled to unit spread."""

    knee: float
    center: float
    spread: float

    @classmethod
    def fit(cls, values: np.ndarray) -> AsinhScale:
        """Choose the knee under which the trimmed `values` are closest to normal."""
        values = np.sort(values[np.isfinite(values)])
        if not values.any():
            return cls(1.0, 0.0, 1.0)
        # Thinning the repeats keeps a column that is mostly one value from having no spread.
        distinct, counts = np.unique(values, return_counts=True)
        thinned = np.repeat(distinct, np.ceil(np.sqrt(counts)).astype(int))
        trim_count = len(thinned) // 30 + 1 if len(distinct) > MAX_UNTRIMMED_COUNT else 0
        quantiles = thinned[np.linspace(trim_count, len(thinned) - 1 - trim_count, 64).astype(int)]
        magnitudes = np.sort(
            np.abs(quantiles[quantiles != 0] if quantiles.any() else values[values != 0])
        )
        lowest = (
            np.abs(values[values != 0]).min() if quantiles[0] * quantiles[-1] > 0 else magnitudes[0]
        ) / 3
        knees = np.array(
            [magnitudes[-1] * 30, *magnitudes[[len(magnitudes) // 2, len(magnitudes) // 6]], lowest]
        )
        transformed = np.arcsinh(quantiles / knees[:, None])
        spreads = np.maximum(transformed.std(axis=1), 1e-12)
        loss = np.log(spreads) + np.log(np.hypot(quantiles, knees[:, None])).mean(axis=1)
        best = int(np.argmin(loss - [LINEAR_PREFERENCE, 0, 0, 0]))
        return cls(float(knees[best]), float(np.median(transformed[best])), float(spreads[best]))

    @classmethod
    def from_scales(cls, scales: Sequence[AsinhScale]) -> AsinhScale:
        """Return one scale that applies each of `scales` to its column of a matrix."""
        return cls(*np.array([(scale.knee, scale.center, scale.spread) for scale in scales]).T)

    def transform(self, values: np.ndarray) -> np.ndarray:
        return (np.arcsinh(values / self.knee) - self.center) / self.spread

    def inverse_transform(self, scores: np.ndarray) -> np.ndarray:
        return self.knee * np.sinh(np.clip(scores * self.spread + self.center, -300, 300))

    def get_derivative(self, values: np.ndarray) -> np.ndarray:
        """d score / d value."""
        return 1 / (self.spread * np.hypot(values, self.knee))

    def transform_widths(self, values: np.ndarray, bin_widths: np.ndarray) -> np.ndarray:
        """Convert `bin_widths` around `values` to score units."""
        return np.minimum(bin_widths * self.get_derivative(values), MAX_WIDTH)
