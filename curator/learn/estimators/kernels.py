"""Kernel models on a matrix computed by BLAS, which is faster than libsvm and scikit-learn."""

from typing import Any

import numpy as np
from scipy.linalg import cho_solve, cholesky
from scipy.spatial.distance import cdist, pdist, squareform

from curator.numerics.distances import compute_squared_distances

BLOCK_ROW_COUNT = 1000  # rows predicted at a time
DISTANCE_SAMPLE_SIZE = 200  # rows used to estimate the mean Manhattan distance
MAX_EXPONENT = 30  # caps the decay: arithmetic on subnormal numbers is very slow


class KernelMachine:
    """Wraps an SVC or SVR whose own kernel is `precomputed`."""

    def __init__(self, machine: Any, kernel: str, gamma: float) -> None:
        self.machine, self.kernel, self.gamma = machine, kernel, gamma

    def fit(self, values: np.ndarray, target: np.ndarray) -> KernelMachine:
        sample = values[:: len(values) // DISTANCE_SAMPLE_SIZE + 1]
        self.mean_distance = float(pdist(sample, "cityblock").mean()) or 1.0
        self.machine.fit(self._compute_kernel(values, values), target)
        self.training_row_count = len(values)
        self.support = self.machine.support_
        self.vectors = values[self.support]
        return self

    @property
    def classes_(self) -> np.ndarray:
        return self.machine.classes_

    def predict(self, values: np.ndarray) -> np.ndarray:
        return self._call_in_blocks(self.machine.predict, values)

    def decision_function(self, values: np.ndarray) -> np.ndarray:
        """Return each class's smallest one-vs-one margin, which is more informative than votes."""
        pair_margins = self._call_in_blocks(self.machine.decision_function, values)
        if pair_margins.ndim == 1:
            return pair_margins
        first, second = np.triu_indices(len(self.classes_), 1)
        class_margins = (
            np.hstack([pair_margins[:, first == index], -pair_margins[:, second == index]])
            for index in range(len(self.classes_))
        )
        return np.column_stack([margins.min(axis=1) for margins in class_margins])

    def _call_in_blocks(self, method: Any, values: np.ndarray) -> np.ndarray:
        results = []
        for block in np.array_split(values, len(values) // BLOCK_ROW_COUNT + 1):
            kernel_matrix = np.zeros((len(block), self.training_row_count))
            if len(self.support):
                kernel_matrix[:, self.support] = self._compute_kernel(block, self.vectors)
            results.append(method(kernel_matrix))
        return np.concatenate(results)

    def _compute_kernel(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        if self.kernel == "linear":
            return left @ right.T
        if self.kernel == "polynomial":
            matrix = self.gamma * left @ right.T + 1
            return np.square(matrix, out=matrix)
        if self.kernel == "laplacian":
            matrix = compute_manhattan_distances(left, right)
            matrix /= self.mean_distance
        else:
            matrix = compute_squared_distances(left, right)
        if self.kernel == "exponential":
            np.sqrt(matrix, out=matrix)
        matrix *= -self.gamma
        return np.exp(np.maximum(matrix, -MAX_EXPONENT, out=matrix), out=matrix)


class MaternProcess:
    """The posterior mean of a Gaussian process with a fixed Matérn 5/2 kernel."""

    def __init__(self, length_scale: float, noise: float) -> None:
        self.length_scale, self.noise = length_scale, noise

    def fit(self, values: np.ndarray, target: np.ndarray) -> MaternProcess:
        self.rows = values
        lower = factorize_kernel_matrix(self._compute_kernel(values), self.noise)
        self.coefficients = cho_solve((lower, True), target, check_finite=False)
        return self

    def predict(self, values: np.ndarray) -> np.ndarray:
        blocks = np.array_split(values, len(values) // BLOCK_ROW_COUNT + 1)
        return np.concatenate([self._compute_kernel(block) @ self.coefficients for block in blocks])

    def _compute_kernel(self, values: np.ndarray) -> np.ndarray:
        squared = compute_squared_distances(values, self.rows) * (5 / self.length_scale**2)
        distances = np.sqrt(squared.clip(max=MAX_EXPONENT**2, out=squared))
        return (1 + distances + squared / 3) * np.exp(-distances)


def factorize_kernel_matrix(matrix: np.ndarray, ridge: float) -> np.ndarray:
    """Return the lower Cholesky factor of `matrix` plus `ridge` on its diagonal, in its memory."""
    matrix[np.diag_indices_from(matrix)] += ridge
    # The transpose of this symmetric matrix is in Fortran order, which LAPACK need not copy.
    return cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)


def compute_manhattan_distances(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    if left is right:
        return squareform(pdist(left, "cityblock"))
    return cdist(left, right, "cityblock")
