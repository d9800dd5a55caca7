"""Search for groups of rows within which a column is constant or smooth."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from curator.detection.features.rows import FeatureBatch

MAX_SEARCH_CELL_COUNT = 60_000  # cells compared per grouping, to bound the time
MAX_CATEGORY_COUNT = 12  # a numeric column with no more distinct values is categorical
MAX_SEARCH_ROW_COUNT = 3000  # rows compared per grouping, to bound the time
MAX_SINGLE_COUNT = 16  # best one-column groupings, which are combined in pairs
MIN_PAIR_GAIN = 0.02  # log units by which a pair must differ from each of its parts
MIN_GAIN = 0.08  # log units; a weaker grouping gets no predictor
KEY_PENALTY = 0.93  # factor per key column, to prefer simple groupings
MAX_GROUPING_COUNT = 3  # per predicted column
MIN_REPEAT_FRACTION = 0.25  # of pairs with an equal measurement
MAX_SERIES_GROUPING_COUNT = 8  # groupings tried for a series
MAX_AXIS_COUNT = 16  # leading columns tried as the axis of a series
MIN_SERIES_GAIN = 0.3  # log units; below this only row order serves as an axis
DIFFERENCE_FLOOR = 0.01  # score units; keeps the logarithm of equal values finite


class Grouping(NamedTuple):
    """A group-by key of text columns and numeric columns."""

    texts: tuple[int, ...] = ()
    numbers: tuple[int, ...] = ()

    def hash_rows(self, features: FeatureBatch) -> np.ndarray:
        """Return a hash of each row's key, or 0 where a key cell is missing."""
        key, is_known = np.ones(len(features), np.int64), np.ones(len(features), bool)
        parts = [features.keys[:, index] for index in self.texts]
        for part in parts:
            is_known &= part != 0
        for index in self.numbers:
            numbers = features.values[:, index] + 0.0
            is_known &= np.isfinite(numbers)
            parts.append(numbers.view(np.int64))
        for part in parts:
            key = (key ^ part ^ (part >> 31)) * 0x2545F4914F6CDD1D + 1
        return (key | 1) * is_known

    def overlaps(self, other: Grouping) -> bool:
        is_refinement = other.texts and set(other.texts) < set(self.texts)
        return bool(self == other or set(self.numbers) & set(other.numbers) or is_refinement)


class GroupingSearch:
    """Scores groupings by their gain: how much closer values are within groups than at random."""

    def __init__(self, features: FeatureBatch, column_count: int) -> None:
        scores = features.scores[:, :column_count].astype(np.float32)
        log_differences = _compute_log_differences(
            scores[:MAX_SEARCH_ROW_COUNT]
            - np.random.default_rng(0).permutation(scores)[:MAX_SEARCH_ROW_COUNT]
        )
        self.baseline = np.nansum(log_differences, axis=0) / np.maximum(
            np.isfinite(log_differences).sum(axis=0), 1
        )
        texts = [Grouping(texts=(index,)) for index in range(features.keys.shape[1])]
        numbers = [Grouping(numbers=(index,)) for index in range(column_count)]
        gains = {
            candidate: self._compute_gain(candidate, features, scores)
            for candidate in (*texts, *numbers)
        }
        self.gains = {candidate: gain for candidate, gain in gains.items() if gain.any()}
        self.singles = sorted(
            self.gains, key=lambda candidate: (not candidate.texts, -self.gains[candidate].sum())
        )[:MAX_SINGLE_COUNT]
        for first, second in combinations(self.singles, 2):
            if first.texts:
                pair = Grouping(first.texts + second.texts, first.numbers + second.numbers)
                gain = self._compute_gain(pair, features, scores)
                if not any(
                    np.allclose(gain, self.gains[part], 0, MIN_PAIR_GAIN)
                    for part in (first, second)
                ):
                    self.gains[pair] = gain
        self.series = self._find_series(features, scores)

    def select_groupings(self, column: int) -> list[Grouping]:
        """Return the best text-only grouping for `column`, and the best disjoint others."""
        ranked = sorted(
            (candidate for candidate, gain in self.gains.items() if gain[column] > MIN_GAIN),
            key=lambda candidate: (
                -self.gains[candidate][column]
                * KEY_PENALTY ** len(candidate.texts + candidate.numbers)
            ),
        )
        chosen = [candidate for candidate in ranked if not candidate.numbers][:1]
        for grouping in ranked:
            if len(chosen) < MAX_GROUPING_COUNT and not any(map(grouping.overlaps, chosen)):
                chosen.append(grouping)
        return chosen

    def _compute_gain(
        self, grouping: Grouping, features: FeatureBatch, scores: np.ndarray
    ) -> np.ndarray:
        keys = grouping.hash_rows(features)
        order = np.argsort(keys, kind="stable")
        pairs = np.flatnonzero((np.diff(keys[order]) == 0) & (keys[order][1:] != 0))
        if len(pairs) < max(5, len(keys) / 20):
            return np.zeros(len(self.baseline))
        sampled = pairs[:: len(pairs) * scores.shape[1] // MAX_SEARCH_CELL_COUNT + 1]
        differences = scores[order[sampled + 1]] - scores[order[sampled]]
        gain = np.nansum(self.baseline - _compute_log_differences(differences), axis=0)
        gain = gain * len(pairs) / len(sampled) / len(keys)
        if not grouping.texts and len(keys) - len(pairs) > MAX_CATEGORY_COUNT:
            # Equal measurements add to their magnitude only if another column repeats with them.
            gain[(differences == 0).mean(axis=0) < MIN_REPEAT_FRACTION] = 0
        gain[list(grouping.numbers)] = 0
        return gain

    def _find_series(
        self, features: FeatureBatch, scores: np.ndarray
    ) -> list[tuple[Grouping, int]]:
        """Return the grouping and axis along which the other columns are smoothest.

        Axis -1 is row order.
        """
        by_text = sorted(
            (candidate for candidate in self.gains if not candidate.numbers),
            key=lambda candidate: -self.gains[candidate].sum(),
        )
        candidates = []
        for grouping in [*by_text[:MAX_SERIES_GROUPING_COUNT], Grouping()]:
            keys = grouping.hash_rows(features)
            sampled = np.argsort(keys, kind="stable")[
                -min(MAX_SEARCH_ROW_COUNT, MAX_SEARCH_CELL_COUNT // scores.shape[1]) :
            ]
            for axis_column in range(min(scores.shape[1], MAX_AXIS_COUNT)):
                candidates.append(
                    (
                        self._compute_smoothness(keys[sampled], scores[sampled], axis_column),
                        grouping,
                        axis_column,
                    )
                )
        gain, grouping, axis_column = max(candidates)
        return [(grouping, axis_column)] * bool(grouping.texts and gain > MIN_SERIES_GAIN) + [
            (grouping, -1)
        ]

    def _compute_smoothness(self, keys: np.ndarray, scores: np.ndarray, axis_column: int) -> float:
        order = np.lexsort((scores[:, axis_column], keys))
        keys, scores = keys[order], scores[order]
        increments = np.diff(scores[:, axis_column])
        index = np.flatnonzero(
            (keys[2:] == keys[:-2]) & (increments[1:] > 0) & (increments[:-1] > 0)
        )
        fraction = (increments[index] / (increments[index] + increments[index + 1]))[:, None]
        log_differences = _compute_log_differences(
            scores[index] * (1 - fraction) + scores[index + 2] * fraction - scores[index + 1]
        )
        return float(
            np.nansum(np.delete(self.baseline - log_differences, axis_column, axis=1)) / len(keys)
        )


def _compute_log_differences(differences: np.ndarray) -> np.ndarray:
    return np.log(np.abs(differences) + DIFFERENCE_FLOOR)
