"""Local kriging: a Gaussian process on the nearest neighbors, with a learned metric."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from curator.detection.predictors.gradient_descent import Adam
from curator.numerics.distances import find_smallest

NEIGHBOR_COUNT = 16  # per predicted row
BATCH_SIZE = 64  # rows per gradient step and per prediction block
STEP_COUNT = 24  # of Adam
BLOCK_SIZE = 8  # rows whose minimum distance is compared first in the neighbor search
PADDING_DISTANCE = 1e30  # of the rows that complete the last block
PRIOR_ROW_COUNT = 1.5  # weight of the initial parameters, in rows
LEARNING_RATE = 0.5  # of Adam, on log parameters
ADAM_EPSILON = 0.02  # gradient magnitude below which steps shrink
INITIAL_LOG_TREND_AMPLITUDE = -2.5  # a small correction to the trend's slope


class KrigingResult(NamedTuple):
    center: np.ndarray
    spread: np.ndarray
    """The posterior standard deviation, which depends only on the distances."""
    roughness: np.ndarray
    """The neighbors' scatter relative to what their distances explain."""
    neighbors: np.ndarray
    """Nearest first."""
    distances: np.ndarray


class _LocalSystem(NamedTuple):
    """The kriging system of each row, with the row itself at index 0."""

    neighbors: np.ndarray
    offsets: np.ndarray
    distances: np.ndarray
    kernel_terms: list[np.ndarray]
    """The Matérn 3/2 and exponential terms of the kernel, which also has noise and a trend."""
    rise: np.ndarray
    """Each neighbor's trend relative to the row's; its outer product is the trend's term."""
    weights: np.ndarray
    dual_weights: np.ndarray
    variance: np.ndarray


class Kriging:
    """Corrects a trend by kriging its residuals in the nearest rows.

    The inputs of a block share one weight. The weights minimize the leave-one-out Student's t loss.
    """

    def __init__(
        self,
        inputs: np.ndarray,
        blocks: Sequence[tuple[int, float]],
        trend: np.ndarray,
        target: np.ndarray,
        train_indices: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        self.train_indices, self.trend, self.residuals = train_indices, trend, target - trend
        self.neighbor_count = min(NEIGHBOR_COUNT, len(train_indices) - 1)
        widths, start = zip(*blocks, strict=True)
        block = np.repeat(np.arange(len(blocks)), widths)
        amplitude = np.log(np.mean(np.minimum(self.residuals**2, 1)) + 1e-6)
        prior = np.array(
            [
                amplitude + 1,
                amplitude - 1,
                amplitude - 3,
                INITIAL_LOG_TREND_AMPLITUDE,
                *np.log(start),
            ]
        )
        optimizer = Adam(prior, LEARNING_RATE, STEP_COUNT)
        for log_parameters in optimizer:
            self._set_parameters(inputs, log_parameters, block)
            batch = rng.permutation(len(train_indices))[:BATCH_SIZE]
            amplitude_gradient, input_gradient = self._compute_gradient(batch)
            gradient = np.concatenate(
                [amplitude_gradient, np.bincount(block, input_gradient)]
            ) / len(batch)
            optimizer.apply_gradient(
                gradient + (log_parameters - prior) * PRIOR_ROW_COUNT / len(train_indices),
                ADAM_EPSILON,
            )
        self._set_parameters(inputs, optimizer.parameters, block)

    def _set_parameters(
        self, inputs: np.ndarray, log_parameters: np.ndarray, block: np.ndarray
    ) -> None:
        self.amplitudes = np.exp(log_parameters[:4])
        self.input_scales = np.exp(log_parameters[4:] / 2)[block].astype(np.float32)
        padded_count = -(-len(inputs) // BLOCK_SIZE) * BLOCK_SIZE
        # The last column holds half of each squared norm, so one product ranks the neighbors.
        self.augmented_points = np.zeros((padded_count, len(block) + 1), np.float32)
        points = inputs * self.input_scales
        self.augmented_points[: len(inputs), :-1] = points
        self.augmented_points[: len(inputs), -1] = np.einsum("ij,ij->i", points, points) / 2
        self.augmented_points[len(inputs) :, -1] = PADDING_DISTANCE

    @property
    def points(self) -> np.ndarray:
        return self.augmented_points[:, :-1]

    def predict(
        self, inputs: np.ndarray, trend: np.ndarray, train_indices: np.ndarray
    ) -> KrigingResult:
        points, parts = inputs * self.input_scales, []
        for start in range(0, len(train_indices), BATCH_SIZE):
            part = slice(start, start + BATCH_SIZE)
            local = self._solve_local(points[part], trend[part], train_indices[part])
            distances = local.distances[:, 0, 1:].astype(float)
            parts.append(
                (local.neighbors, distances, local.weights, local.dual_weights, local.variance)
            )
        neighbors, distances, weights, dual_weights, variance = map(
            np.concatenate, zip(*parts, strict=True)
        )
        residuals, order = self.residuals[neighbors], np.argsort(distances, axis=1, kind="stable")
        return KrigingResult(
            trend + (weights * residuals).sum(axis=1),
            np.sqrt(variance),
            np.sqrt((dual_weights * residuals).mean(axis=1).clip(0) + 1e-4),
            np.take_along_axis(neighbors, order, 1),
            np.take_along_axis(distances, order, 1),
        )

    def _find_neighbors(self, points: np.ndarray, train_indices: np.ndarray) -> np.ndarray:
        # A product of one shape rounds alike, so ties fall the same way however rows are batched.
        padded = np.ones((BATCH_SIZE, points.shape[1] + 1), np.float32)
        padded[: len(points), :-1] = -points
        distances = (padded @ self.augmented_points.T)[: len(points)]
        index = np.minimum(
            np.searchsorted(self.train_indices, train_indices), len(self.train_indices) - 1
        )
        training_rows = np.flatnonzero(self.train_indices[index] == train_indices)
        distances[training_rows, index[training_rows]] = np.inf
        stride = distances.shape[1] // BLOCK_SIZE
        if stride <= 2 * self.neighbor_count:
            return find_smallest(distances, self.neighbor_count)
        block_minima = distances.reshape(len(distances), BLOCK_SIZE, stride).min(axis=1)
        blocks = find_smallest(block_minima, self.neighbor_count)[..., None]
        rows = (blocks + stride * np.arange(BLOCK_SIZE)).reshape(len(distances), -1)
        batch_indices = np.arange(len(rows))[:, None]
        candidates = distances.take(rows + batch_indices * distances.shape[1])
        return rows[batch_indices, find_smallest(candidates, self.neighbor_count)]

    def _solve_local(
        self, points: np.ndarray, trend: np.ndarray, train_indices: np.ndarray
    ) -> _LocalSystem:
        neighbors = self._find_neighbors(points, train_indices)
        size = self.neighbor_count + 1
        offsets = np.zeros((len(neighbors), size, points.shape[1]), np.float32)
        nearest = self.augmented_points.take(neighbors, axis=0)[..., :-1]
        np.subtract(nearest, points[:, None], out=offsets[:, 1:])
        gram = offsets @ offsets.transpose(0, 2, 1).copy()
        norms = np.diagonal(gram, axis1=1, axis2=2).copy()
        distances = norms[:, :, None] + norms[:, None]
        gram *= 2
        distances -= gram
        np.sqrt(distances.clip(0, np.inf, out=distances), out=distances)
        decay = np.exp(-distances.clip(0, 30))
        rise = np.zeros((len(neighbors), size))
        rise[:, 1:] = self.trend[neighbors] - trend[:, None]
        kernel_terms = [(1 + distances) * decay, decay]
        smooth, rough, noise, slope = self.amplitudes
        kernel = np.einsum("bi,bj->bij", slope * rise, rise)
        kernel += smooth * kernel_terms[0].astype(float)
        kernel += rough * decay.astype(float)
        kernel.reshape(len(kernel), -1)[:, :: size + 1] += noise + 1e-5 * smooth + 1e-8
        right_sides = np.stack([kernel[:, 0, 1:], self.residuals[neighbors]], axis=2)
        weights, dual_weights = np.linalg.solve(kernel[:, 1:, 1:], right_sides).transpose(2, 0, 1)
        variance = np.maximum(kernel[:, 0, 0] - (weights * kernel[:, 0, 1:]).sum(axis=1), 1e-8)
        return _LocalSystem(
            neighbors, offsets, distances, kernel_terms, rise, weights, dual_weights, variance
        )

    def _compute_gradient(self, batch: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the loss gradient in the log amplitudes and in the log input weights."""
        neighbors, offsets, distances, kernel_terms, rise, weights, dual_weights, variance = (
            self._solve_local(self.points[batch], self.trend[batch], self.train_indices[batch])
        )
        error = self.residuals[batch] - (weights * self.residuals[neighbors]).sum(axis=1)
        error_gradient = 5 * error / (4 * variance + error**2)
        variance_gradient = (1 - error_gradient * error) / (2 * variance)
        a = np.column_stack([np.ones(len(batch)), -weights])
        b = np.column_stack([np.zeros(len(batch)), dual_weights])
        b = variance_gradient[:, None] * a - error_gradient[:, None] * b
        kernel_gradient = np.einsum("bi,bj->bij", a, b)  # of rank 1 in each row
        amplitude_gradient = self.amplitudes * [
            *(np.vdot(kernel_gradient, term) for term in kernel_terms),
            np.vdot(a, b),
            np.einsum("bi,bi->b", a, rise) @ np.einsum("bi,bi->b", b, rise),
        ]
        smooth, rough = self.amplitudes[:2].astype(np.float32)
        slope = kernel_terms[1] * (smooth + rough * (distances > 1e-3) / (distances + 1e-3))
        distance_gradient = kernel_gradient.astype(np.float32) * slope
        distance_gradient = (distance_gradient + distance_gradient.transpose(0, 2, 1)) / 2
        diagonal = distance_gradient.reshape(len(batch), -1)[:, :: self.neighbor_count + 2]
        diagonal -= np.einsum("bij->bi", distance_gradient)
        return amplitude_gradient, np.einsum("bkf,bkf->f", distance_gradient @ offsets, offsets)
