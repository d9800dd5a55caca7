"""Gaussian process regression for few rows and many features."""

from collections.abc import Callable
from itertools import product

import numpy as np
from scipy.linalg import cho_solve, lapack, solve_triangular

from curator._utils.processes import process_map
from curator.learn.estimators.kernels import factorize_kernel_matrix
from curator.learn.estimators.relevance import (
    RelevanceKernel,
    sample_tuning_rows,
    tune_kernel,
)

MIN_ROWS_FOR_WEIGHTS = 60  # fewer rows cannot determine a weight per feature
KERNEL_SCALES = (0.25, 0.5, 1.0, 2.0)  # inverse length scales, for features of total variance 1
NOISE_RATIOS = np.geomspace(1e-5, 10, 13)  # noise variance over the kernel's amplitude
PRIOR_SCALE = 0.7  # median of the log-normal prior on the scale
PRIOR_NOISE_RATIO = 0.01  # median of the log-normal prior on the noise ratio
MEAN_VARIANCE = 1.0  # prior variance of the constant mean, in units of the amplitude
BOUND_ROW_COUNT = 500  # training rows that bound the variance; its cost is quadratic in them
BLOCK_CELL_COUNT = 500_000  # kernel entries computed at a time
SECONDS_PER_CELL = 3e-8  # of a kernel entry; an estimate, which decides on worker processes
MIN_VARIANCE = 1e-12  # relative; keeps logarithms and square roots finite


def select_kernel(values: np.ndarray, target: np.ndarray) -> RelevanceKernel:
    """Return the maximum a posteriori kernel and noise, for features of total variance 1."""
    weights = np.ones(values.shape[1])
    if len(target) >= MIN_ROWS_FOR_WEIGHTS:
        weights = tune_kernel(values, target).weights
        weights /= np.sqrt(np.mean(weights**2))
    rows = sample_tuning_rows(len(target))
    values, target = values[rows], target[rows]
    standardized = (target - target.mean()) / (target.std() or 1)
    scored_kernels = []
    for is_smooth, scale in product((False, True), KERNEL_SCALES):
        matrix = RelevanceKernel(is_smooth, weights * scale)(values, values) + MEAN_VARIANCE
        costs = _compute_deviances(matrix, standardized)
        costs += (
            np.log(scale / PRIOR_SCALE) ** 2 + (np.log(NOISE_RATIOS / PRIOR_NOISE_RATIO) / 2) ** 2
        )
        kernel = RelevanceKernel(is_smooth, weights * scale, NOISE_RATIOS[costs.argmin()])
        scored_kernels.append((costs.min(), kernel))
    return min(scored_kernels, key=lambda pair: pair[0])[1]


def _compute_deviances(matrix: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Return -2 log likelihood for each of `NOISE_RATIOS`, with the amplitude profiled out.

    One reduction of `matrix` to tridiagonal form serves them all, in a third of the time of `eigh`.
    """
    work_size = int(lapack.dsytrd_lwork(len(matrix), lower=True)[0])
    reflectors, diagonal, subdiagonal, factors, _ = lapack.dsytrd(matrix, True, work_size)
    rotated = target[:, None].astype(float)
    rotated[1:] = lapack.dormqr("L", "T", reflectors[1:, :-1], factors, rotated[1:], 1)[0]
    deviances = []
    for ratio in NOISE_RATIOS:
        pivots, _, solved, _ = lapack.dptsv(diagonal + ratio, subdiagonal, rotated)
        amplitude = np.mean(rotated * solved) + MIN_VARIANCE
        deviances.append(len(target) * np.log(amplitude) + np.log(pivots).sum())
    return np.array(deviances)


class GaussianProcess:
    """The posterior given `target` at `values`; `kernel` defaults to `select_kernel`'s."""

    def __init__(
        self, values: np.ndarray, target: np.ndarray, kernel: RelevanceKernel | None = None
    ) -> None:
        self.kernel = kernel = kernel or select_kernel(values, target)
        self.values, self.target_mean, self.best_target = values, target.mean(), target.max()
        self._cholesky = factorize_kernel_matrix(
            kernel(values, values) + MEAN_VARIANCE, kernel.ridge
        )
        self._whitened_target = solve_triangular(
            self._cholesky, target - self.target_mean, lower=True
        )
        self.amplitude = np.mean(self._whitened_target**2) or 1.0
        self.noise_variance = self.amplitude * kernel.ridge

    def predict(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the posterior mean and variance, without measurement noise."""
        return self._predict_in_blocks(self.predict_from_kernel, values)

    def predict_variance_bound(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the posterior mean, and a bound on the variance from the first training rows."""
        coefficients = solve_triangular(self._cholesky, self._whitened_target, "T", lower=True)
        leading = np.asfortranarray(self._cholesky[:BOUND_ROW_COUNT, :BOUND_ROW_COUNT])

        def predict_block(cross_kernel: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            cross_kernel += MEAN_VARIANCE
            whitened = solve_triangular(leading, cross_kernel[:BOUND_ROW_COUNT], lower=True)
            return self.target_mean + coefficients @ cross_kernel, self._compute_variance(whitened)

        return self._predict_in_blocks(predict_block, values)

    def _predict_in_blocks(
        self, predict_block: Callable[[np.ndarray], tuple], values: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        cell_count = len(values) * len(self.values)
        block_count = cell_count // BLOCK_CELL_COUNT + 1
        # SciPy's triangular solver holds the GIL, so processes gain more than threads.
        predictions = process_map(
            lambda block: predict_block(self.kernel(self.values, block)),
            np.array_split(values, block_count),
            cell_count * SECONDS_PER_CELL,
            cell_count if block_count > 1 else 0,
        )
        mean, variance = np.hstack(predictions)
        return mean, variance

    def _compute_variance(self, whitened: np.ndarray) -> np.ndarray:
        variance = 1 + MEAN_VARIANCE - np.einsum("sn,sn->n", whitened, whitened)
        return self.amplitude * variance.clip(MIN_VARIANCE)

    def predict_from_kernel(self, cross_kernel: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Predict from the precomputed kernel matrix of training rows by new rows."""
        whitened = self._whiten_kernel(cross_kernel)
        return self.target_mean + self._whitened_target @ whitened, self._compute_variance(whitened)

    def build_covariance_function(self, values: np.ndarray) -> Callable[[int], np.ndarray]:
        """Return a function that gives the posterior covariance of `values` with one of them."""
        cross_kernel = self.kernel(self.values, values) + MEAN_VARIANCE

        def compute_covariance(index: int) -> np.ndarray:
            solved = cho_solve((self._cholesky, True), cross_kernel[:, index], check_finite=False)
            prior = self.kernel(values[index, None], values)[0] + MEAN_VARIANCE
            return self.amplitude * (prior - solved @ cross_kernel)

        return compute_covariance

    def _whiten_kernel(self, cross_kernel: np.ndarray) -> np.ndarray:
        return solve_triangular(
            self._cholesky, cross_kernel + MEAN_VARIANCE, lower=True, check_finite=False
        )
