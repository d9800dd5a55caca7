"""Detection of values exchanged between two columns, by the gain in Mahalanobis distance."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from curator.checks.base import FittedCheck, RowCheck
from curator.checks.groups import list_related_rows
from curator.checks.outliers.axes import ScaledAxis, fit_axes, transform_rows
from curator.checks.outliers.robust_covariance import (
    CORE_RADIUS,
    RobustCovariance,
    map_row_chunks,
    sample_point_indices,
)
from curator.core.dataset import Dataset
from curator.core.findings import FLAG, NO_FINDINGS, NOTE, Findings, concat_messages
from curator.core.schema import BoundColumn

SWAP_RULE = "swapped-columns"
_CANDIDATE_COUNT = 4  # most suspicious cells of a row, whose pairs are tested
_MIN_NOTE_GAIN, _MIN_FLAG_GAIN = 30.0, 60.0  # reduction of the squared distance by the swap
_MIN_JOINT_GAIN = 12.0  # reduction beyond that of the best change to only one of the two cells
_MIN_DETERMINED_PRECISION = 30.0  # inverse variance, given the others, of a determined column
_MIN_DISTINCT_COUNT = 40  # a column with fewer values seems determined whenever one is rare
_SAMPLE_SIZE = 2000  # rows from which the median distance is estimated
_INLIER_FACTOR = 3  # multiple of the median squared distance that an inlier may reach
_INLIER_MARGIN = 10  # added to that limit, for tables with few columns
_TRIM_DIVISOR = 500  # one value in this many is trimmed from each end of a column's range
_CONDITIONAL_EXPONENT = 0.25  # weight of the conditional deviation in ranking cells
_NOTE_GAIN_RATIO = 2  # gain relative to the remaining squared distance, for a note
_FLAG_GAIN_RATIO = 5  # the same for a flag
_OUT_OF_RANGE_GAIN_RATIO = 10  # the same for a flag with a small gain and both cells out of range


def describe_swap(first: BoundColumn, second: BoundColumn) -> str:
    return f"{first.label} and {second.label} are swapped."


class SwappedColumnCheck(FittedCheck):
    stage = "sample"

    @np.errstate(all="ignore")
    def fit(self, sample: Dataset) -> tuple[RowCheck | None, Findings]:
        if len(axes := fit_axes(sample, sample.schema.measured_columns, "ratios")) < 2:
            return None, NO_FINDINGS
        (indices, points), seed = transform_rows(sample, axes), sample.schema.seed
        covariance = RobustCovariance.fit(points, seed, CORE_RADIUS)
        distances = covariance.compute_squared_distances(
            covariance.impute_missing(points[sample_point_indices(points, _SAMPLE_SIZE, seed)])
        )
        distinct_counts = (np.diff(np.sort(points, axis=0), axis=0) > 0).sum(axis=0) + 1
        is_determined = np.diag(covariance.precision) > _MIN_DETERMINED_PRECISION
        is_determined &= distinct_counts >= min(_MIN_DISTINCT_COUNT, len(points) / 2)
        max_distance = _INLIER_FACTOR * float(np.median(distances)) + _INLIER_MARGIN
        check = _FittedSwapCheck(axes, covariance, max_distance, is_determined)
        inliers = np.sort(points[~np.isin(indices, check.find_swaps(sample)[:, 0])], axis=0)
        if not len(inliers):
            return None, NO_FINDINGS
        counts = np.isfinite(inliers).sum(axis=0)
        trimmed = counts // _TRIM_DIVISOR
        ranges = np.take_along_axis(inliers, np.array([trimmed, counts - 1 - trimmed]), 0)
        return replace(check, ranges=ranges), NO_FINDINGS


@dataclass
class _FittedSwapCheck(RowCheck):
    stage = "sample"

    axes: Sequence[ScaledAxis]
    covariance: RobustCovariance
    max_inlier_distance: float  # squared Mahalanobis distance
    is_determined: np.ndarray  # whether the other columns nearly determine each column
    ranges: np.ndarray | None = None  # of each axis, in the rows that no swap repairs

    def check_rows(self, dataset: Dataset) -> Findings:
        swaps = self.find_swaps(dataset)
        return Findings.concat(
            self._build_findings(dataset, swaps[(swaps[:, 1:] == key).all(axis=1), 0], key)
            for key in np.unique(swaps[:, 1:], axis=0)
        )

    def find_swaps(self, dataset: Dataset) -> np.ndarray:
        """Return (row index, first axis, second axis, is_certain) for each row a swap repairs."""
        indices, points = transform_rows(dataset, self.axes)
        columns = [dataset.get_values(axis.column) for axis in self.axes]
        no_swaps = np.empty((0, 4), int)

        @np.errstate(all="ignore")
        def search_chunk(chunk: slice) -> np.ndarray:
            imputed = self.covariance.impute_missing(points[chunk])
            is_outlier = self.covariance.compute_squared_distances(imputed) > _MIN_NOTE_GAIN
            if not len(outliers := indices[chunk][is_outlier]):
                return no_swaps
            values = np.array([column[outliers] for column in columns])
            values = np.where(np.isnan(points[chunk][is_outlier]), np.nan, values.T)
            return self._select_best_swaps(outliers, imputed[is_outlier], values)

        return np.concatenate([no_swaps, *map_row_chunks(search_chunk, points)])

    def _select_best_swaps(
        self, indices: np.ndarray, points: np.ndarray, values: np.ndarray
    ) -> np.ndarray:
        """Select, in each row, the swap that most reduces the squared distance, if significant."""
        covariance, rows = self.covariance, np.arange(len(indices))
        precision, diagonal = covariance.precision, np.diag(covariance.precision)
        gradients = (points - covariance.mean) @ precision
        old_distances = covariance.compute_squared_distances(points)
        single_gains = gradients**2 / diagonal  # the maximum gain from changing one cell
        scores = (points - covariance.mean) ** 2 * (1 + single_gains) ** _CONDITIONAL_EXPONENT
        candidates = np.argsort(-scores, axis=1)[:, :_CANDIDATE_COUNT]
        gains, pairs = np.zeros(len(indices)), np.zeros((len(indices), 2), int)
        for first, second in combinations(candidates.T, 2):
            first_shift = self._transform(first, values[rows, second]) - points[rows, first]
            second_shift = self._transform(second, values[rows, first]) - points[rows, second]
            linear = first_shift * gradients[rows, first] + second_shift * gradients[rows, second]
            gain = -2 * (linear + first_shift * second_shift * precision[first, second])
            gain -= first_shift**2 * diagonal[first] + second_shift**2 * diagonal[second]
            single_gain = np.maximum(single_gains[rows, first], single_gains[rows, second])
            is_better = (gain > single_gain + _MIN_JOINT_GAIN) & (gain > gains)
            gains[is_better] = gain[is_better]
            pairs[is_better] = np.sort([first, second], axis=0).T[is_better]
        new_distances = old_distances - gains
        is_repaired = gains > np.maximum(_MIN_NOTE_GAIN, _NOTE_GAIN_RATIO * new_distances)
        is_repaired &= new_distances < self.max_inlier_distance
        is_certain = gains > np.maximum(_MIN_FLAG_GAIN, _FLAG_GAIN_RATIO * new_distances)
        if self.ranges is not None:
            # One element in place of another looks like a swap, but gives values seen elsewhere.
            current, (low, high) = np.take_along_axis(points, pairs, 1), self.ranges[:, pairs]
            is_out_of_range = (current < low) | (current > high)
            is_supported = (is_out_of_range | self.is_determined[pairs]).all(axis=1)
            is_repaired &= is_supported | (is_certain & self.is_determined[pairs].any(axis=1))
            is_decisive = gains > _OUT_OF_RANGE_GAIN_RATIO * new_distances
            is_certain = (is_certain & is_supported) | (is_out_of_range.all(axis=1) & is_decisive)
        return np.column_stack([indices, pairs, is_certain])[is_repaired]

    def _transform(self, axes: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Transform each of `values` by the axis whose index is at the same position in `axes`."""
        order, transformed = axes.astype(np.int16).argsort(kind="stable"), np.empty(len(values))
        for indices in np.split(order, np.flatnonzero(np.diff(axes[order])) + 1):
            transformed[indices] = self.axes[axes[indices[0]]].transform(values[indices])
        return transformed

    def _build_findings(self, dataset: Dataset, indices: np.ndarray, swap: np.ndarray) -> Findings:
        *axis_indices, is_certain = swap
        first, second = (self.axes[index].column for index in axis_indices)
        related_rows = list_related_rows(np.zeros(len(indices), int), dataset.row_numbers[indices])
        message = concat_messages(
            f"{first.label} is ",
            dataset.get_text(first, indices),
            f" and {second.label} is ",
            dataset.get_text(second, indices),
            ", but the row fits the table only the other way round: swapped columns? "
            "Exchange them if so.",
        )
        hypothesis = describe_swap(first, second)
        return Findings.concat(
            dataset.build_findings(
                column,
                indices,
                FLAG if is_certain else NOTE,
                stage=self.stage,
                rule=SWAP_RULE,
                message=message,
                suggestion=dataset.get_text(partner, indices),
                related=[
                    {"rows": rows, "columns": [partner.header], "hypothesis": hypothesis}
                    for rows in related_rows
                ],
            )
            for column, partner in ((first, second), (second, first))
        )
