"""Censored targets: rows that give only a bound, such as `<1E-10`."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import erfcx

ITERATION_COUNT = 20  # of expectation maximization
RIDGE = 1.0  # for features whose variances sum to 1


def impute_censored_targets(
    values: np.ndarray, target: np.ndarray, directions: np.ndarray
) -> np.ndarray:
    """Replace each bound by the expected value beyond it under a linear Tobit model.

    `directions` is -1 where the true value is below `target`, 1 where it is above, and else 0.
    `values` is centered. The method is that of Schmee and Hahn (1979).
    """
    is_censored, imputed = directions != 0, target.astype(float)
    signs, bounds = directions[is_censored], target[is_censored]
    factor = cho_factor(values.T @ values + RIDGE * np.eye(values.shape[1]))
    for _ in range(ITERATION_COUNT):
        mean = imputed.mean()
        predicted = mean + values @ cho_solve(factor, values.T @ (imputed - mean))
        std = (imputed - predicted).std()
        if not std:
            break
        z_scores = signs * (bounds - predicted[is_censored]) / std
        inverse_mills_ratio = np.sqrt(2 / np.pi) / erfcx(z_scores / np.sqrt(2))
        imputed[is_censored] = predicted[is_censored] + signs * std * inverse_mills_ratio
    if target.min() >= 0:  # a non-negative quantity stays so: a value under a limit is near half
        imputed = np.where((directions < 0) & (imputed <= 0), target / 2, imputed)
    return imputed
