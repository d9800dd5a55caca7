"""The score above which a given number of rows lie."""

import numpy as np

_THRESHOLD_MARGIN = 1e-5  # relative; covers rounding differences between batches


def compute_threshold(scores: np.ndarray, max_count: int) -> float:
    """Return a score that at most `max_count` of `scores` exceed, despite ties and rounding."""
    if max_count >= len(scores):
        return -np.inf
    largest_excluded = float(np.partition(scores, -max_count - 1)[-max_count - 1])
    return largest_excluded + _THRESHOLD_MARGIN * abs(largest_excluded) + 1e-9
