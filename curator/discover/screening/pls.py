"""Multi-target partial least squares (PLS) by the kernel algorithm, with fast leave-one-out.

Omitting a row changes the cross-product matrices by one outer product, so all leave-one-out models
are fitted as a batch without another pass over the rows.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from curator._utils.parallel import parallel_map

MAX_BATCH_CELLS = 1_000_000  # floats held for one batch of leave-one-out models
ZERO_TOLERANCE = 1e-11  # a relative sum of squares below this is rounding error
COVARIANCE_FLOOR = 1e-12  # of the initial squared covariance; the scale for ZERO_TOLERANCE


@dataclass(frozen=True)
class PlsModel:
    """A linear model in the columns' original units."""

    coefficients: np.ndarray
    intercepts: np.ndarray
    center: np.ndarray
    rotations: np.ndarray  # from centered values to latent variables of variance 1

    def predict(self, values: np.ndarray) -> np.ndarray:
        return values @ self.coefficients + self.intercepts

    def compute_t_squared(self, values: np.ndarray) -> np.ndarray:
        """Return Hotelling's T²: each row's squared latent distance from the training mean."""
        return np.square((values - self.center) @ self.rotations).sum(axis=1)


def fit_models(values: np.ndarray, targets: np.ndarray, latent_count: int) -> list[PlsModel]:
    """Fit the models with 1 to `latent_count` latent variables, on standardized columns."""
    (x, x_scale), (y, y_scale) = _standardize_columns(values), _standardize_columns(targets)
    xtx, center = x.T @ x, values.mean(axis=0)
    coefficients, rotations, models = np.zeros((x.shape[1], y.shape[1])), [], []
    for rotation, loading in _extract_components(lambda r: r @ xtx, (x.T @ y)[None], latent_count):
        rotations.append(rotation[0] / x_scale * np.sqrt(len(x) - 1))
        coefficients = coefficients + np.outer(rotation[0] / x_scale, loading[0] * y_scale)
        intercepts = targets.mean(axis=0) - center @ coefficients
        models.append(PlsModel(coefficients, intercepts, center, np.array(rotations).T))
    return models


def predict_leave_one_out(values: np.ndarray, targets: np.ndarray, latent_count: int) -> np.ndarray:
    """Predict each row from the others, rescaled each time: latent counts x rows x targets."""
    (x, _), (y, y_scale) = _standardize_columns(values), _standardize_columns(targets)
    xtx, xty, row_count = x.T @ x, x.T @ y, len(x)
    factor = row_count / (row_count - 1)  # a row is this much farther from the others' mean

    def predict_batch(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        x_weights, y_weights = (_invert_root(row_count - factor * z**2, row_count) for z in (x, y))
        batch_xty = xty - factor * x[:, :, None] * y[:, None, :]
        batch_xty *= x_weights[:, :, None] * y_weights[:, None, :]

        def multiply_xtx(rotation: np.ndarray) -> np.ndarray:
            scaled = rotation * x_weights
            return (scaled @ xtx - factor * x * _dot_rows(x, scaled)) * x_weights

        terms = [
            _dot_rows(factor * x * x_weights, rotation) * loading
            for rotation, loading in _extract_components(multiply_xtx, batch_xty, latent_count)
        ]
        return np.cumsum(terms, axis=0) / np.where(y_weights > 0, y_weights, 1) - y / (
            row_count - 1
        )

    batch_size = max(1, MAX_BATCH_CELLS // (x.shape[1] * (2 * latent_count + y.shape[1])))
    splits = range(batch_size, row_count, batch_size)
    pairs = zip(np.split(x, splits), np.split(y, splits), strict=True)
    batches = parallel_map(lambda pair: predict_batch(*pair), pairs, row_count)
    return np.concatenate(batches, axis=1) * y_scale + targets.mean(axis=0)


def _extract_components(
    multiply_xtx: Callable[[np.ndarray], np.ndarray], xty: np.ndarray, latent_count: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield each latent variable's rotations and target loadings, for a batch of models.

    This is Dayal and MacGregor's kernel algorithm, with scores of length 1. A model with no
    covariance left to explain gets zeros.
    """
    components: list[tuple[np.ndarray, np.ndarray]] = []
    floor = COVARIANCE_FLOOR * np.square(xty).sum(axis=(1, 2))[:, None]
    for _ in range(latent_count):
        eigenvalues, eigenvectors = np.linalg.eigh(xty.transpose(0, 2, 1) @ xty)
        rotation = np.einsum("mxy,my->mx", xty, eigenvectors[:, :, -1])
        rotation *= _invert_root(eigenvalues[:, -1:], floor)
        for previous_rotation, x_loading in components:
            rotation -= _dot_rows(x_loading, rotation) * previous_rotation
        x_loading = multiply_xtx(rotation)
        inverse_norm = _invert_root(_dot_rows(rotation, x_loading), 1)
        rotation, x_loading = rotation * inverse_norm, x_loading * inverse_norm
        y_loading = np.einsum("mx,mxy->my", rotation, xty)
        xty = xty - x_loading[:, :, None] * y_loading[:, None, :]
        components.append((rotation, x_loading))
        yield rotation, y_loading


def _dot_rows(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("mx,mx->m", left, right)[:, None]


def _invert_root(squares: np.ndarray, scale: float | np.ndarray) -> np.ndarray:
    """Return `1 / sqrt(squares)`, or 0 where `squares` is negligible relative to `scale`."""
    return 1 / np.sqrt(np.where(squares > ZERO_TOLERANCE * scale, squares, np.inf))


def _standardize_columns(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return z-scores and scales; a constant column gets zeros and a scale of 1."""
    scale = np.where(np.ptp(columns, axis=0) > 0, columns.std(axis=0), np.inf)
    return (columns - columns.mean(axis=0)) / scale, np.where(np.isinf(scale), 1, scale)
