"""Feature standardization with mean imputation."""

import numpy as np

RELATIVE_TOLERANCE = 1e-12  # a column with a smaller relative range is constant


class Scaler:
    """Center the columns, impute missing values with the mean, and scale to total variance 1.

    The leading element columns share a scale, and together weigh half as much as the others.
    A binary column is scaled by its range, so that a rare value is not inflated. Each column
    with missing training values gains a trailing indicator column.
    """

    def __init__(self, element_column_count: int = 0) -> None:
        self.element_column_count = element_column_count

    def fit(self, values: np.ndarray) -> Scaler:
        is_missing = np.isnan(values)
        is_complete = not is_missing.any()
        counts = np.full(values.shape[1], len(values)) if is_complete else (~is_missing).sum(axis=0)
        self.incomplete_columns = np.flatnonzero((counts > 0) & (counts < len(values)))
        self.center = np.sum(values, axis=0, where=is_complete or ~is_missing) / counts.clip(min=1)
        self.scale = np.ones(values.shape[1] + len(self.incomplete_columns))
        centered = self.transform(values)
        low, high = centered.min(axis=0), centered.max(axis=0)
        is_binary = ((centered == low) | (centered == high)).all(axis=0)
        centered -= centered.mean(axis=0)
        variance = np.einsum("ij,ij->j", centered, centered) / len(values)
        is_varying = high - low > RELATIVE_TOLERANCE * np.abs(
            np.pad(self.center, (0, len(self.incomplete_columns)))
        )
        scale = np.where(is_binary, (high - low) / 2, np.sqrt(variance))
        element_count = self.element_column_count
        weight = max(is_varying[element_count:].sum() / 2, 1)
        scale[:element_count] = np.sqrt(variance[:element_count].sum() / weight)
        # A column that was constant in training is ignored in prediction.
        scale[~is_varying | (scale == 0)] = np.inf
        self.scale = scale * (np.linalg.norm(np.sqrt(variance) / scale) or 1)
        return self

    def transform(self, values: np.ndarray) -> np.ndarray:
        is_missing = np.isnan(values)
        scaled = values - self.center
        np.copyto(scaled, 0, where=is_missing)
        if len(self.incomplete_columns):
            scaled = np.hstack([scaled, is_missing[:, self.incomplete_columns]])
        scaled /= self.scale
        return scaled
