"""The medcouple, a robust measure of skewness (Brys, Hubert and Struyf)."""

import numpy as np

_BISECTION_COUNT = 24  # narrows [-1, 1] to about 1e-7


def compute_medcouple(values: np.ndarray) -> float:
    """Return the median of (a - b) / (a + b) over distances a above and b below the median.

    Pairs are counted, not enumerated, so the time is O(n log n). The result is accurate to 1e-7.

    >>> round(compute_medcouple(np.array([1.0, 2, 3, 6, 11])), 6)
    0.5
    """
    offsets = np.sort(values) - np.median(values)
    above, below = offsets[offsets > 0], -offsets[offsets < 0][::-1]
    tie_count = len(offsets) - len(above) - len(below)
    pair_count = (len(above) + tie_count) * (len(below) + tie_count)
    # Pairs of values on the median count as -1, 0 and 1, the zeros being those of each with itself.
    minus_one_count = tie_count * len(below) + tie_count * (tie_count - 1) // 2

    def find_order_statistic(rank: int) -> float:
        low, high = -1.0, 1.0
        for _ in range(_BISECTION_COUNT):
            middle = (low + high) / 2
            count_below = above.searchsorted(below * ((1 + middle) / (1 - middle)), "right").sum()
            if count_below + minus_one_count + tie_count * (middle >= 0) > rank:
                high = middle
            else:
                low = middle
        return high

    return float(
        np.mean([find_order_statistic(rank) for rank in {(pair_count - 1) // 2, pair_count // 2}])
    )
