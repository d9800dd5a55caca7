"""Acquisition functions and batch selection, for a target that is maximized."""

from collections.abc import Callable

import numpy as np
from scipy.special import erfcx, log_ndtr

from curator.discover.optimization.gaussian_process import (
    BOUND_ROW_COUNT,
    MIN_VARIANCE,
    GaussianProcess,
)
from curator.errors import InputError, suggest_nearest_choice

# From the predicted gain over the best value, and its standard deviation, to a score.
type Acquisition = Callable[[np.ndarray, np.ndarray], np.ndarray]

SHORTLIST_SIZE = 3000  # candidates whose variance is updated within a batch
MAX_Z_SCORE = 1e4  # beyond it, the tail formula loses all precision
TIE_MARGIN = 1e-3  # prior standard deviations; a tie with a pending choice is no improvement
MIN_UPDATE_VARIANCE = 1e-8  # of the amplitude; conditioning on less is numerically unstable


def compute_log_expected_improvement(gain: np.ndarray, std: np.ndarray) -> np.ndarray:
    """Return log EI, which keeps candidates ordered where EI itself underflows."""
    z = gain / std
    distance = np.abs(z).clip(max=MAX_Z_SCORE)
    mills_ratio = np.sqrt(np.pi / 2) * erfcx(distance / np.sqrt(2))
    log_tail = -(distance**2 + np.log(2 * np.pi)) / 2 + np.log1p(-distance * mills_ratio)
    return np.log(std) + np.where(z > 0, np.log(np.abs(z) + np.exp(log_tail)), log_tail)


ACQUISITIONS: dict[str, Acquisition] = {
    "expected": compute_log_expected_improvement,
    "probable": lambda gain, std: log_ndtr(gain / std),
}


def get_acquisition(name: str) -> Acquisition:
    if name not in ACQUISITIONS:
        problem = f"`{name}` is not a valid value of `improvement=`."
        raise InputError(problem, suggest_nearest_choice(name, ACQUISITIONS))
    return ACQUISITIONS[name]


def _rank_candidates(
    process: GaussianProcess, values: np.ndarray, count: int, acquisition: Acquisition
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the indices of the `count` best candidates, and means and variances by index.

    The exact variance is the costly part, so it is computed in the order of an upper bound on
    the score, until no other candidate can be among the best.
    """

    def compute_scores(mean: np.ndarray, variance: np.ndarray) -> np.ndarray:
        return acquisition(mean - process.best_target, np.sqrt(variance))

    mean, variance, scores = np.full((3, len(values)), -np.inf)
    bounds = np.full(len(values), np.inf)
    if len(values) > count and len(process.values) > BOUND_ROW_COUNT:
        mean, variance = process.predict_variance_bound(values)
        min_variance = np.full(len(values), MIN_VARIANCE * process.amplitude)
        # A score is monotonic in the variance: rising, or falling for a probable improvement.
        bounds = np.maximum(compute_scores(mean, variance), compute_scores(mean, min_variance))
    order = np.argsort(-bounds, kind="stable")
    for start in range(0, len(values), count):
        rows = order[start : start + count]
        if (scores > bounds[rows[0]]).sum() >= count:
            break
        mean[rows], variance[rows] = process.predict(values[rows])
        scores[rows] = compute_scores(mean[rows], variance[rows])
    return np.argsort(-scores, kind="stable")[:count], mean, variance


def select_batch(
    process: GaussianProcess, values: np.ndarray, batch_size: int, acquisition: Acquisition
) -> np.ndarray:
    """Return the indices of the candidates to measure, in order, by the kriging believer method.

    Each choice is assumed to come out as predicted, which lowers the variance of similar ones.
    """
    order, mean, variance = _rank_candidates(
        process, values, max(SHORTLIST_SIZE, batch_size), acquisition
    )
    shortlist = order[:SHORTLIST_SIZE]
    mean, variance, best = mean[shortlist], variance[shortlist], process.best_target
    compute_covariance = process.build_covariance_function(values[shortlist])
    factors = np.zeros((min(batch_size, len(shortlist)), len(shortlist)))  # partial Cholesky
    selected: list[int] = []
    for step in range(len(factors)):
        margin = TIE_MARGIN * np.sqrt(process.amplitude) if selected else 0
        scores = acquisition(mean - best - margin, np.sqrt(variance))
        scores[selected] = -np.inf
        selected.append(index := int(scores.argmax()))
        if variance[index] > MIN_UPDATE_VARIANCE * process.amplitude:
            residual = compute_covariance(index) - factors[:step, index] @ factors[:step]
            factors[step] = residual / np.sqrt(variance[index])
        variance = (variance - factors[step] ** 2).clip(MIN_VARIANCE * process.amplitude)
        best = max(best, mean[index])
    return np.concatenate([shortlist[selected], order[SHORTLIST_SIZE:batch_size]])
