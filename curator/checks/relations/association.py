"""Correlation coefficients with their 95% confidence intervals."""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from curator.core.schema import sample_row_numbers

Method = Literal["pearson", "spearman", "distance"]

_Z = 1.959964  # the 97.5% quantile of the standard normal distribution
_MAX_COEFFICIENT = 1 - 1e-15  # keeps arctanh finite
_MAX_DISTANCE_ROWS = 1500  # its time and memory are quadratic


class Association(NamedTuple):
    value: float
    low: float
    high: float
    significant: bool

    def __str__(self) -> str:
        return f"{self.value:.2f} (95% interval {self.low:.2f} to {self.high:.2f})"


_NO_ASSOCIATION = Association(0.0, 0.0, 0.0, False)


def compute_association(x: np.ndarray, y: np.ndarray, method: Method) -> Association:
    """Correlate four or more pairs of finite values. A constant input gives zero."""
    if not (np.ptp(x) and np.ptp(y)):
        return _NO_ASSOCIATION
    if method == "spearman":
        x, y = (pd.Series(values).rank().to_numpy() for values in (x, y))
    x, y = x / np.abs(x).max(), y / np.abs(y).max()
    if method == "distance":
        indices = sample_row_numbers(len(x), 0, _MAX_DISTANCE_ROWS) - 1
        return _compute_distance_correlation(x[indices], y[indices])
    coefficient = float(np.clip(np.corrcoef(x, y)[0, 1], -_MAX_COEFFICIENT, _MAX_COEFFICIENT))
    # Fisher's transformation, with Bonett and Wright's variance for ranks.
    variance = (1 + coefficient**2 / 2 * (method == "spearman")) / (len(x) - 3)
    low, high = np.tanh(np.arctanh(coefficient) + np.array([-_Z, _Z]) * np.sqrt(variance))
    return Association(coefficient, low, high, bool(low * high > 0))


def _compute_distance_correlation(x: np.ndarray, y: np.ndarray) -> Association:
    """Return the square root of Székely and Rizzo's bias-corrected distance correlation."""
    a, b = _compute_u_centered_distances(x), _compute_u_centered_distances(y)
    ab, aa, bb = (np.einsum("ij,ij->i", *pair) for pair in ((a, b), (a, a), (b, b)))
    if not (scale := np.sqrt(aa.mean() * bb.mean())):
        return _NO_ASSOCIATION
    square = ab.mean() / scale
    influence = 2 * ab / scale - square * (aa / aa.mean() + bb / bb.mean())
    # Near zero the statistic is not normal, and is bounded by a chi-square instead.
    critical_value = (_Z**2 - 1) / len(x)
    margin = max(_Z * influence.std() / np.sqrt(len(x)), critical_value)
    value, low, high = np.sqrt(np.clip(square + np.array([0, -margin, margin]), 0, 1))
    return Association(value, low, high, bool(square > critical_value))


def _compute_u_centered_distances(values: np.ndarray) -> np.ndarray:
    count, distances = len(values), np.abs(values[:, None] - values)
    sums = distances.sum(axis=0)
    distances -= (sums[:, None] + sums) / (count - 2) - sums.sum() / ((count - 1) * (count - 2))
    np.fill_diagonal(distances, 0)
    return distances
