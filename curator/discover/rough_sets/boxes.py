"""Variable-precision rough sets over the boxes that cuts define, and their design ranges."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

type Thresholds = dict[int, list[float]]  # ascending, by descriptor; a value on a cut is above it

COUNT_TOLERANCE = 1e-9  # rows; absorbs rounding in fraction * row count


@dataclass(frozen=True)
class DesignRange:
    """Adjacent boxes of one class's lower approximation, merged into a hyperrectangle."""

    first_intervals: np.ndarray
    last_intervals: np.ndarray
    box_mask: np.ndarray


class Boxes:
    """The non-empty boxes. A fraction `exceptions` of a box's rows may be of other classes."""

    def __init__(
        self,
        thresholds: Thresholds,
        values: np.ndarray,
        labels: np.ndarray,
        class_count: int,
        exceptions: float,
    ) -> None:
        self.thresholds = thresholds
        self.intervals, self.box_by_row = np.unique(
            self._digitize_values(values), axis=0, return_inverse=True
        )
        self.counts = np.zeros((len(self.intervals), class_count), int)
        np.add.at(self.counts, (self.box_by_row, labels), 1)
        self.sizes = self.counts.sum(axis=1)
        max_exception_counts = exceptions * self.sizes[:, None] + COUNT_TOLERANCE
        # The lower and upper approximations, as boxes x classes.
        self.is_in_lower = self.sizes[:, None] - self.counts <= max_exception_counts
        self.is_in_upper = self.counts > max_exception_counts
        self.is_certain = self.is_in_lower.any(axis=1)
        # Ties go to the class that is more frequent overall.
        self.majority = (self.counts + self.counts.sum(axis=0) / (len(labels) + 1)).argmax(axis=1)

    def _digitize_values(self, values: np.ndarray) -> np.ndarray:
        """Return each row's interval index along each descriptor that has cuts."""
        intervals = np.zeros((len(values), max(1, len(self.thresholds))), int)
        for axis, (descriptor, cuts) in enumerate(self.thresholds.items()):
            intervals[:, axis] = np.searchsorted(cuts, values[:, descriptor], side="right")
        return intervals

    def predict(self, values: np.ndarray) -> np.ndarray:
        """Return the majority class of each row's box, or of the nearest non-empty box."""
        return self.majority[cKDTree(self.intervals).query(self._digitize_values(values), p=1)[1]]

    def find_design_ranges(self, label: int) -> list[DesignRange]:
        """Cover the lower approximation of `label` with ranges, largest first; they may overlap."""
        is_allowed = self.is_in_lower[:, label]
        is_uncovered, ranges = is_allowed.copy(), []
        while is_uncovered.any():
            ranges.append(self._grow_range(int((self.sizes * is_uncovered).argmax()), is_allowed))
            is_uncovered &= ~ranges[-1].box_mask
        return sorted(ranges, key=self._count_rows, reverse=True)

    def _count_rows(self, design_range: DesignRange) -> int:
        return self.sizes[design_range.box_mask].sum()

    def _grow_range(self, box: int, is_allowed: np.ndarray) -> DesignRange:
        """Extend a range from `box` greedily by row count, over allowed boxes only."""
        intervals = self.intervals
        current = DesignRange(intervals[box], intervals[box], np.arange(len(intervals)) == box)
        while True:
            first, last = current.first_intervals, current.last_intervals
            distances = ((first - intervals).clip(0) + (intervals - last).clip(0)).sum(axis=1)
            extensions = []
            for neighbor in intervals[is_allowed & (distances == 1)]:
                low, high = np.minimum(first, neighbor), np.maximum(last, neighbor)
                box_mask = ((intervals >= low) & (intervals <= high)).all(axis=1)
                if is_allowed[box_mask].all():
                    extensions.append(DesignRange(low, high, box_mask))
            if not extensions:
                return current
            current = max(extensions, key=self._count_rows)
