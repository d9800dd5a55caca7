"""Predictors that use the rows of the same group."""

import numpy as np

from curator.detection.features.groupings import Grouping
from curator.detection.features.marginal import is_equal
from curator.detection.features.rows import FeatureBatch
from curator.detection.predictors.predictions import (
    DiscretePrediction,
    PointPrediction,
    compute_row_medians,
)
from curator.detection.predictors.training_statistics import TrainingStatistics

NEIGHBOR_RADIUS = 4  # neighbors on each side of a row
PSEUDOCOUNT = 0.3  # added to both counts of a log odds
DEVIATION_PRIOR = 0.03  # score units; equal neighbors do not imply zero spread
RANK_DECAY = 0.85  # weight of each neighbor relative to the next nearer one
SLOPE_UNCERTAINTY = 0.1  # fraction of the local change added to the spread
MIN_SERIES_SPREAD = 0.003  # score units


class GroupNeighbors:
    """Finds a row's nearest neighbors in its group, along a column or in row order."""

    def __init__(
        self, features: FeatureBatch, column: int, grouping: Grouping, axis_column: int
    ) -> None:
        self.grouping, self.axis_column = grouping, axis_column
        keys, positions = grouping.hash_rows(features), self._get_positions(features)
        rows = np.flatnonzero((keys != 0) & np.isfinite(features.values[:, column] + positions))
        self.groups, group = np.unique(keys[rows], return_inverse=True)
        self.distinct_positions, position_codes = np.unique(positions[rows], return_inverse=True)
        ranks = group * (len(self.distinct_positions) + 1) + position_codes
        order = np.argsort(ranks, kind="stable")
        self.ranks, rows = ranks[order], rows[order]
        # A sentinel at the end stands for a missing neighbor.
        self.rows, self.keys = np.append(rows, -2), np.append(keys[rows], 0)
        self.positions = np.append(positions[rows], np.nan)
        self.values = np.append(features.values[rows, column], np.nan)
        self.scores = np.append(features.scores[rows, column], np.nan)

    def _get_positions(self, features: FeatureBatch) -> np.ndarray:
        return (
            features.values[:, -1] if self.axis_column < 0 else features.scores[:, self.axis_column]
        )

    def find_neighbors(
        self, features: FeatureBatch, radius: int = NEIGHBOR_RADIUS
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the neighbors' indices, nearest first, and their offsets along the axis."""
        keys, positions = self.grouping.hash_rows(features), self._get_positions(features)
        rank = np.searchsorted(self.groups, keys) * (len(self.distinct_positions) + 1)
        middle = np.searchsorted(
            self.ranks, rank + np.searchsorted(self.distinct_positions, positions)
        )
        index = (middle[:, None] + np.arange(-radius, radius + 1)).clip(-1, len(self.ranks))
        index[
            (self.keys[index] != keys[:, None])
            | (self.rows[index] == features.train_indices[:, None])
        ] = -1
        index[np.isnan(positions)] = -1
        offsets = self.positions[index] - positions[:, None]
        order = np.argsort(np.abs(offsets), axis=1, kind="stable")[:, :-1]
        order += np.arange(0, index.size, index.shape[1])[:, None]
        return index.take(order), offsets.take(order)


class GroupMedianPredictor(GroupNeighbors):
    """Predicts the median of the group neighbors, and their exact values."""

    def __init__(self, training: TrainingStatistics, column: int, grouping: Grouping) -> None:
        super().__init__(training.features, column, grouping, -1)
        self.source = training.builder.describe_grouping(grouping)

    def predict_scores(self, features: FeatureBatch) -> np.ndarray:
        return compute_row_medians(self.scores[self.find_neighbors(features, 2)[0][:, :3]])

    def predict(self, features: FeatureBatch) -> list[PointPrediction | DiscretePrediction]:
        index, _ = self.find_neighbors(features)
        scores, values = self.scores[index], self.values[index]
        count, center = np.isfinite(scores).sum(axis=1), compute_row_medians(scores)
        deviations = np.nansum(np.minimum(np.abs(scores - center[:, None]), 1), axis=1)
        spread = (deviations + DEVIATION_PRIOR) / np.maximum(count, 1)
        probabilities = np.isfinite(values) * RANK_DECAY ** np.arange(values.shape[1])
        probabilities /= np.maximum(probabilities.sum(axis=1, keepdims=True), 1)
        changes = (np.diff(np.sort(values, axis=1)) > 0).sum(axis=1)
        agreement = np.log(
            (np.maximum(count - 1, 0) - changes + PSEUDOCOUNT) / (changes + PSEUDOCOUNT)
        )
        source = self.source._replace(rows=self.rows[index[:, :3]])
        return [
            PointPrediction(source, center, spread, np.log(count + 0.5)),
            DiscretePrediction(source, values, probabilities, agreement),
        ]


class SeriesPredictor(GroupNeighbors):
    """Averages linear interpolation of two neighbors and quadratic interpolation of three."""

    def __init__(
        self, training: TrainingStatistics, column: int, grouping: Grouping, axis_column: int
    ) -> None:
        super().__init__(training.features, column, grouping, axis_column)
        self.source = training.builder.describe_series(grouping, axis_column)

    def predict_scores(self, features: FeatureBatch) -> np.ndarray:
        return self.predict(features)[0].center

    @np.errstate(all="ignore")
    def predict(self, features: FeatureBatch) -> list[PointPrediction]:
        index, offsets = self.find_neighbors(features, 3)
        (a, b, c), (u, v, w) = offsets[:, :3].T, self.scores[index[:, :3]].T
        slope = np.where(a == b, 0, (v - u) / (b - a))
        curvature = ((w - u) / (c - a) - slope) / (c - b) * a * b
        roughness = np.where(np.isfinite(curvature), np.abs(curvature), np.abs(v - u) / 2)
        center = np.clip(
            u - slope * a + np.where(np.isfinite(curvature), curvature / 2, 0), u - 2, u + 2
        )
        spread = (
            roughness + SLOPE_UNCERTAINTY * (np.abs(v - u) + np.abs(slope * a)) + MIN_SERIES_SPREAD
        )
        is_interpolated = (a * b < 0) | (a * c < 0)
        source = self.source._replace(rows=self.rows[index[:, :3]])
        return [PointPrediction(source, center, spread, is_interpolated * 1.0, has_two_scales=True)]


class EqualColumnPredictor:
    """Predicts the value of another column in some groups, as b equals a in cubic cells."""

    def __init__(self, training: TrainingStatistics, column: int, other: int) -> None:
        self.source = training.builder.describe_column(other)
        self.other = other
        features = training.features
        self.scale = training.builder.scales[column]
        known = np.isfinite(features.values[:, other] + features.values[:, column])
        matches = is_equal(features.values[:, other], features.values[:, column])
        self.flags = np.append(matches, False), np.append(known, False)

        def compute_log_loss(grouping: Grouping) -> float:
            keys = self._count_matches(training, grouping)
            log_odds = self._compute_log_odds(keys, features.train_indices)
            return np.logaddexp(0, log_odds * (1 - 2 * matches))[known].sum()

        usable = [
            grouping
            for grouping in training.groupings.singles
            if not {other, column} & set(grouping.numbers)
        ]
        self._count_matches(training, min([Grouping(), *usable], key=compute_log_loss))

    def _count_matches(self, training: TrainingStatistics, grouping: Grouping) -> np.ndarray:
        """Count the matches in each group, and return the training rows' keys."""
        self.grouping = grouping
        self.groups, group = training.factorize_rows(grouping)
        self.counts = [np.bincount(group, flags[:-1]) for flags in self.flags]
        return self.groups[group]

    def _compute_log_odds(self, keys: np.ndarray, train_indices: np.ndarray) -> np.ndarray:
        index = np.minimum(np.searchsorted(self.groups, keys), len(self.groups) - 1)
        has_group = (self.groups[index] == keys) & (keys != 0)
        matches, known = (
            np.maximum(counts[index] - flags[train_indices], 0) * has_group
            for counts, flags in zip(self.counts, self.flags, strict=True)
        )
        return np.log((matches + PSEUDOCOUNT) / (np.maximum(known - matches, 0) + PSEUDOCOUNT))

    def predict_scores(self, features: FeatureBatch) -> np.ndarray:
        return self.scale.transform(features.values[:, self.other])

    def predict(self, features: FeatureBatch) -> list[DiscretePrediction]:
        values = features.values[:, [self.other]]
        log_odds = self._compute_log_odds(self.grouping.hash_rows(features), features.train_indices)
        return [DiscretePrediction(self.source, values, np.isfinite(values) * 1.0, log_odds)]
