"""The number of rows that a method may mark: its configured fraction of the table."""

from functools import reduce

import numpy as np

from curator.core.dataset import Dataset

_STANDARD_ERROR_COUNT = 3  # margin for a fraction that is estimated on a sample


def compute_quota(sample: Dataset) -> int:
    """Return how many rows of `sample` a method may mark.

    If the table is larger than `sample`, the count is reduced by a sampling margin.
    """
    known = (
        np.isfinite(sample.get_unflagged_values(column))
        for column in sample.schema.measured_columns
    )
    max_count = sample.schema.ruleset.anomalies.share * np.count_nonzero(
        reduce(np.logical_or, known, False)
    )
    return int(
        max(
            max_count
            - _STANDARD_ERROR_COUNT * np.sqrt(max_count) * (len(sample) < sample.schema.row_count),
            0,
        )
        + 1e-9
    )
