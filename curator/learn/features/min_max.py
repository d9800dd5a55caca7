"""Min-max scaling of encoded compositions."""

import numpy as np

RELATIVE_TOLERANCE = 1e-12  # a column with a smaller relative range is constant


class MinMaxScaler:
    """Min-max scaler in which the leading element columns share one range, as published."""

    def __init__(self, element_column_count: int = 0) -> None:
        self.element_column_count = element_column_count

    def fit(self, values: np.ndarray) -> MinMaxScaler:
        low, high = np.nan_to_num([np.fmin.reduce(values), np.fmax.reduce(values)])
        self.midpoint = (low + high) / 2
        if element_count := self.element_column_count:
            low[:element_count], high[:element_count] = 0, high[:element_count].max()
        self.low, self.span = (
            low,
            np.where(high - low > RELATIVE_TOLERANCE * np.abs(high), high - low, 1),
        )
        return self

    def impute_missing(self, values: np.ndarray) -> np.ndarray:
        """Return a copy with each NaN replaced by the midpoint of its column's range."""
        return np.where(np.isnan(values), self.midpoint, values)

    def transform(self, values: np.ndarray) -> np.ndarray:
        scaled = self.impute_missing(values)
        scaled -= self.low
        scaled /= self.span
        return scaled
