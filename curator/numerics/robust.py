"""Robust location and scale: the median and the median absolute deviation (MAD)."""

import numpy as np

MAD_TO_SIGMA = 1.4826  # standard deviations per MAD of a normal distribution
MEAN_DEVIATION_TO_SIGMA = 1.2533  # standard deviations per mean absolute deviation, likewise


def compute_quantile(values: np.ndarray, fraction: float) -> float:
    """Return `np.quantile` of a nonempty vector, without overhead that dominates on short ones."""
    ordered, position = np.sort(values), fraction * (len(values) - 1)
    if np.isnan(ordered[-1]):
        return ordered[-1]
    weight = position - (index := int(position))
    low, high = ordered[index], ordered[min(index + 1, len(values) - 1)]
    return low + (high - low) * weight if 2 * weight < 1 else high - (high - low) * (1 - weight)


def compute_median(values: np.ndarray) -> float:
    """Return `np.median` of a nonempty vector, likewise."""
    ordered, count = np.sort(values), len(values)
    if np.isnan(ordered[-1]):
        return ordered[-1]
    return ordered[count // 2] if count % 2 else ordered[count // 2 - 1 : count // 2 + 1].sum() / 2


def estimate_location_and_scale(values: np.ndarray) -> tuple[float, float]:
    """Return the median of `values` and the standard deviation that their MAD implies.

    If the MAD is 0 the mean absolute deviation replaces it. The scale of a constant is 1.
    """
    median = float(np.median(values))
    deviations = np.abs(values - median)
    scale = MAD_TO_SIGMA * np.median(deviations) or MEAN_DEVIATION_TO_SIGMA * deviations.mean()
    return median, float(scale or 1)
