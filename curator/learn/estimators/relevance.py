"""Kernel ridge regression with automatic relevance determination (ARD).

The posterior mean of a Gaussian process is kernel ridge regression, so the feature weights and
the ridge can maximize the marginal likelihood. A prior shrinks the weights to a common value.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_solve, lapack
from scipy.optimize import minimize
from scipy.spatial.distance import squareform

from curator.learn.estimators.kernels import (
    BLOCK_ROW_COUNT,
    MAX_EXPONENT,
    compute_manhattan_distances,
    factorize_kernel_matrix,
)
from curator.numerics.distances import compute_squared_distances

MAX_TUNING_ROWS = 700  # each evaluation is cubic in the rows
MAX_EVALUATION_COUNT = 25  # of the objective, by L-BFGS
LOG_WEIGHT_STD = 1.2  # prior standard deviation of the features' log weights
_MAX_DIFFERENCE_COUNT = 20_000_000  # pairwise differences held to tune the Laplacian kernel
_LOG_RIDGE_MEAN, _LOG_RIDGE_STD = -5.0, 2.0  # normal prior of the log ridge

# Maps weights to the kernel matrix and its vector-Jacobian product with respect to log weights.
type _DifferentiableKernel = Callable[
    [np.ndarray], tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]
]
MAX_SQUARED_DISTANCE = 300  # gives a Matérn exponent of MAX_EXPONENT
_INITIAL_LOG_WEIGHT = -0.7  # starting point of the optimizer
_LOG_WEIGHT_BOUNDS = (-5, 3)  # of the weight common to all features
_LOG_RIDGE_BOUNDS = (-14, 4)  # the lower one keeps the kernel matrix well conditioned
_OFFSET_BOUNDS = (-4, 4)  # of each feature's log weight, in prior standard deviations


class RelevanceKernel(NamedTuple):
    """An ARD kernel for features whose variances sum to 1."""

    is_smooth: bool
    """Matérn 3/2 on Euclidean distances; otherwise Laplacian on Manhattan distances."""
    weights: np.ndarray
    ridge: float = 0.0

    def __call__(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        is_square, left = left is right, left * self.weights
        right = left if is_square else right * self.weights
        if self.is_smooth:
            return _compute_matern_kernel(left, right)[0]
        sums = compute_manhattan_distances(left, right)
        return _compute_decay(sums / np.sqrt(left.shape[1]))


class RelevanceRidge:
    """A Matérn and a Laplacian kernel ridge, weighted by inverse leave-one-out error.

    The Matérn kernel fits trends, and the Laplacian the steps caused by a change of element.
    """

    def fit(self, values: np.ndarray, target: np.ndarray) -> RelevanceRidge:
        self.values, self.target_mean = values, float(target.mean())
        centered, rows = target - self.target_mean, sample_tuning_rows(len(target))
        kernels = [tune_kernel(values, target, is_smooth) for is_smooth in (True, False)]
        precisions = np.array(
            [
                1 / _compute_leave_one_out_error(kernel, values[rows], centered[rows])
                for kernel in kernels
            ]
        )
        self.components = []
        for kernel, fraction in zip(kernels, precisions / precisions.sum(), strict=True):
            lower = factorize_kernel_matrix(kernel(values, values), kernel.ridge)
            self.components.append(
                (kernel.is_smooth, kernel.weights, fraction * cho_solve((lower, True), centered))
            )
        return self

    def predict(self, values: np.ndarray) -> np.ndarray:
        sums = [
            sum(
                RelevanceKernel(is_smooth, weights)(block, self.values) @ coefficients
                for is_smooth, weights, coefficients in self.components
            )
            for block in np.array_split(values, len(values) // BLOCK_ROW_COUNT + 1)
        ]
        return self.target_mean + np.concatenate(sums)


def sample_tuning_rows(row_count: int, max_count: int = MAX_TUNING_ROWS) -> np.ndarray:
    return np.random.default_rng(0).permutation(row_count)[:max_count]


def tune_kernel(values: np.ndarray, target: np.ndarray, is_smooth: bool = True) -> RelevanceKernel:
    """Estimate the maximum a posteriori weights and ridge on a fixed sample of the rows."""
    feature_count = values.shape[1]
    max_row_count = (
        MAX_TUNING_ROWS if is_smooth else int(np.sqrt(2 * _MAX_DIFFERENCE_COUNT / feature_count))
    )
    rows = sample_tuning_rows(len(target), min(MAX_TUNING_ROWS, max_row_count))
    varying_columns = np.flatnonzero(np.ptp(values[rows], axis=0) > 0)
    parameters = np.r_[_INITIAL_LOG_WEIGHT, _LOG_RIDGE_MEAN, np.zeros(len(varying_columns))]
    if np.ptp(target[rows]) > 0 and len(varying_columns):
        sample = values[np.ix_(rows, varying_columns)]
        standardized = (target[rows] - target[rows].mean()) / target[rows].std()
        parameters = minimize(
            _compute_objective,
            parameters,
            (
                _build_matern_kernel(sample)
                if is_smooth
                else _build_laplacian_kernel(sample / np.sqrt(feature_count)),
                standardized,
            ),
            method="L-BFGS-B",
            jac=True,
            bounds=[
                _LOG_WEIGHT_BOUNDS,
                _LOG_RIDGE_BOUNDS,
                *[_OFFSET_BOUNDS] * len(varying_columns),
            ],
            options={"maxfun": MAX_EVALUATION_COUNT},
        ).x
    weights = np.full(feature_count, np.exp(parameters[0]))
    weights[varying_columns] *= np.exp(LOG_WEIGHT_STD * parameters[2:])
    return RelevanceKernel(is_smooth, weights, float(np.exp(parameters[1])))


def _compute_objective(
    parameters: np.ndarray, kernel: _DifferentiableKernel, target: np.ndarray
) -> tuple[float, np.ndarray]:
    """Return the negative log posterior, with the amplitude profiled out, and its gradient."""
    log_weight, log_ridge, offsets = parameters[0], parameters[1], parameters[2:]
    matrix, backpropagate = kernel(np.exp(log_weight + LOG_WEIGHT_STD * offsets))
    lower = factorize_kernel_matrix(matrix, np.exp(log_ridge))
    inverse = _invert_from_cholesky(lower)
    coefficients = inverse @ target
    amplitude = coefficients @ target / len(target)
    matrix_gradient = (inverse - np.outer(coefficients, coefficients / amplitude)) / 2
    ridge_gradient, weight_gradient = (
        np.trace(matrix_gradient) * np.exp(log_ridge),
        backpropagate(matrix_gradient),
    )
    ridge_z_score = (log_ridge - _LOG_RIDGE_MEAN) / _LOG_RIDGE_STD
    negative_log_likelihood = len(target) * np.log(amplitude) / 2 + np.log(lower.diagonal()).sum()
    shared_gradient = [
        weight_gradient.sum() + log_weight,
        ridge_gradient + ridge_z_score / _LOG_RIDGE_STD,
    ]
    cost = negative_log_likelihood + (log_weight**2 + ridge_z_score**2 + offsets @ offsets) / 2
    return cost, np.concatenate([shared_gradient, LOG_WEIGHT_STD * weight_gradient + offsets])


def _build_matern_kernel(values: np.ndarray) -> _DifferentiableKernel:
    def evaluate_kernel(
        weights: np.ndarray,
    ) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]:
        weighted = values * weights
        matrix, decay = _compute_matern_kernel(weighted, weighted)

        def backpropagate(matrix_gradient: np.ndarray) -> np.ndarray:
            matrix_gradient = 6 * matrix_gradient * decay
            return (weighted * (matrix_gradient @ weighted)).sum(axis=0) - matrix_gradient.sum(
                axis=1
            ) @ weighted**2

        return matrix, backpropagate

    return evaluate_kernel


def _build_laplacian_kernel(values: np.ndarray) -> _DifferentiableKernel:
    differences = np.concatenate([values[index + 1 :] - row for index, row in enumerate(values)])
    np.abs(differences, out=differences)

    def evaluate_kernel(
        weights: np.ndarray,
    ) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]:
        pairs = _compute_decay(differences @ weights)

        def backpropagate(matrix_gradient: np.ndarray) -> np.ndarray:
            return (
                -2 * weights * ((squareform(matrix_gradient, checks=False) * pairs) @ differences)
            )

        return squareform(pairs) + np.eye(len(values)), backpropagate

    return evaluate_kernel


def _compute_leave_one_out_error(
    kernel: RelevanceKernel, values: np.ndarray, target: np.ndarray
) -> float:
    inverse = _invert_from_cholesky(factorize_kernel_matrix(kernel(values, values), kernel.ridge))
    return float(np.mean((inverse @ target / inverse.diagonal()) ** 2)) or 1.0


def _invert_from_cholesky(lower: np.ndarray) -> np.ndarray:
    triangle = lapack.dpotri(lower, lower=True)[0]
    return triangle + np.tril(triangle, -1).T


# Distances are capped, since arithmetic on subnormal numbers is very slow.
def _compute_matern_kernel(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the kernel matrix and its exponential factor, allocating no other array."""
    matrix = compute_squared_distances(left, right, clip=False)
    matrix.clip(0, MAX_SQUARED_DISTANCE, out=matrix)
    matrix *= 3
    decay = np.negative(np.sqrt(matrix, out=matrix))
    np.exp(decay, out=decay)
    matrix += 1
    matrix *= decay
    return matrix, decay


def _compute_decay(distance: np.ndarray) -> np.ndarray:
    return np.exp(-distance.clip(max=MAX_EXPONENT))
