"""The applicability domain: the region of the inputs in which a model's scores hold."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from curator._utils.parallel import parallel_map_with_progress
from curator.learn.estimators.kernels import BLOCK_ROW_COUNT
from curator.learn.estimators.scaling import Scaler
from curator.learn.features.columns import (
    find_unparsed_cells,
    get_column_labels,
    get_column_numbers,
)
from curator.learn.features.feature_matrix import FeatureMatrix
from curator.learn.selection.problem import EncodedSamples, LearningProblem
from curator.numerics.distances import compute_squared_distances
from curator.source import Source

MAX_REFERENCE_ROWS = 4000  # bounds the model file and the distance matrix
REFERENCE_PART_COUNT = 16
RANGE_MARGIN = 0.05  # of a column's range, allowed beyond each end
DISTANCE_QUANTILE = 0.99  # of nearest-neighbor distances among unrelated training rows
MIN_SQUARED_DISTANCE = 1e-3  # floor of the threshold, above single-precision noise


@dataclass
class Domain:
    """The elements, ranges, categories and nearest-neighbor distances of the training rows."""

    elements: list[str]
    ranges: dict[str, list[float]]
    complete_columns: list[str]  # columns that had no missing value
    categories: dict[str, list[str]]
    scaler: Scaler
    reference_rows: np.ndarray  # training rows, scaled
    max_squared_distance: float
    """The squared distance within which 99% of training rows have an unrelated reference row."""

    @classmethod
    def from_training(
        cls, problem: LearningProblem, encoded: EncodedSamples, scaler: Scaler
    ) -> Domain:
        source, spec, samples = problem.source, encoded.spec, encoded.samples
        rows = source.frame.index.get_indexer(problem.rows)
        numbers = {header: get_column_numbers(source, header)[rows] for header in spec.numbers}
        sampled = samples.sample_rows(np.arange(len(rows)), MAX_REFERENCE_ROWS)
        reference_rows = scaler.transform(samples.values[sampled]).astype(np.float32)
        distances, groups = (
            compute_squared_distances(reference_rows, reference_rows),
            samples.groups[sampled],
        )
        distances[groups[:, None] == groups] = np.finfo(np.float32).max
        return cls(
            problem.elements,
            {
                header: [float(np.fmin.reduce(values)), float(np.fmax.reduce(values))]
                for header, values in numbers.items()
            },
            [header for header, values in numbers.items() if not np.isnan(values).any()],
            {
                header: sorted(set(get_column_labels(source, header)[rows]))
                for header in spec.categories
            },
            scaler,
            reference_rows,
            max(
                float(np.quantile(distances.min(axis=1), DISTANCE_QUANTILE, method="higher")),
                MIN_SQUARED_DISTANCE,
            ),
        )

    def find_violations(self, source: Source, features: FeatureMatrix) -> dict[int, str]:
        """Return why each row outside the domain is outside, by row index."""
        row_reasons = defaultdict(list)
        if compositions := features.compositions:
            for symbol, amounts in zip(compositions.symbols, compositions.amounts.T, strict=True):
                if symbol not in self.elements:
                    for index in np.flatnonzero(amounts[compositions.codes]):
                        row_reasons[index].append(f"{symbol} is not in the training rows")
        for header, (low, high) in self.ranges.items():
            values, margin = get_column_numbers(source, header), RANGE_MARGIN * (high - low)
            for index in np.flatnonzero((values < low - margin) | (values > high + margin)):
                row_reasons[index].append(f"{header} is outside {low:.4g} to {high:.4g}")
            is_unparsed = source.frame.index.isin(find_unparsed_cells(source, header).index)
            for index in np.flatnonzero(
                is_unparsed | (np.isnan(values) & (header in self.complete_columns))
            ):
                row_reasons[index].append(
                    f"{header} is {'not a number' if is_unparsed[index] else 'missing'}"
                )
        for header, seen in self.categories.items():
            labels = get_column_labels(source, header)
            for index in np.flatnonzero(~np.isin(labels, seen)):
                row_reasons[index].append(f"{header} {'is new' if labels[index] else 'is missing'}")
        rows = source.frame.index.get_indexer(features.frame.index)
        for index in rows[self._find_distant_rows(features.frame.to_numpy())]:
            row_reasons.setdefault(index, ["far from the training rows"])
        return {int(index): "; ".join(reasons) for index, reasons in row_reasons.items()}

    def _find_distant_rows(self, values: np.ndarray) -> np.ndarray:
        reference_rows = self.reference_rows.astype(float)

        def find_in_block(block: np.ndarray) -> np.ndarray:
            # One near reference row settles a row, and most rows have one in the first part.
            points, is_distant = self.scaler.transform(block), np.ones(len(block), bool)
            for start in range(min(REFERENCE_PART_COUNT, len(reference_rows))):
                part = reference_rows[start::REFERENCE_PART_COUNT]
                distances = compute_squared_distances(points[is_distant], part, clip=False)
                is_distant[is_distant] = distances.min(axis=1) > self.max_squared_distance
            return is_distant

        blocks = np.array_split(values, len(values) // BLOCK_ROW_COUNT + 1)
        description = "Comparing with the training rows"
        return np.concatenate(parallel_map_with_progress(find_in_block, blocks, description))
