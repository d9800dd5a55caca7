"""Each cell's deviation from what the rest of its row predicts, for every row of the table."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from curator.checks.outliers.axes import ScaledAxis, fit_axes, transform_rows
from curator.checks.outliers.robust_covariance import CORE_RADIUS, RobustCovariance, map_row_chunks
from curator.checks.scanner import TableScanner
from curator.core.dataset import Dataset
from curator.numerics.robust import estimate_location_and_scale

MIN_OUTLIER_Z_SCORE = 3.0  # residual from which a cell is collected
MIN_SOURCE_COUNT = 3  # the smallest count with a robust median


@dataclass(frozen=True)
class ResidualModel:
    """A robust Gaussian model of the logarithms of the magnitudes."""

    axes: Sequence[ScaledAxis]
    covariance: RobustCovariance
    spreads: np.ndarray  # of each axis's residuals, or of their medians by source if larger

    @classmethod
    def fit(cls, sample: Dataset) -> ResidualModel | None:
        source = sample.schema.group
        columns = [column for column in sample.schema.measured_columns if column is not source]
        if not (axes := fit_axes(sample, columns, "magnitudes")):
            return None
        indices, points = transform_rows(sample, axes)
        covariance = RobustCovariance.fit(points, sample.schema.seed, CORE_RADIUS)
        model = cls(axes, covariance, np.diag(covariance.precision) ** -0.5)
        if source is not None:
            codes = sample.encode_text(source).codes[indices]
            residuals = pd.DataFrame(model.compute_residuals(points)[codes >= 0])
            for index, medians in enumerate(residuals.groupby(codes[codes >= 0]).median().values.T):
                if len(medians := medians[np.isfinite(medians)]) >= MIN_SOURCE_COUNT:
                    _, scale = estimate_location_and_scale(medians)
                    model.spreads[index] = max(model.spreads[index], scale)
        return model

    def compute_residuals(self, points: np.ndarray) -> np.ndarray:
        """Return the residuals given the rest of each row. An identity makes them very small."""
        precision = self.covariance.precision
        centered = self.covariance.impute_missing(points) - self.covariance.mean
        return np.where(np.isnan(points), np.nan, centered @ precision / np.diag(precision))

    @np.errstate(all="ignore")
    def find_outliers(self, dataset: Dataset) -> tuple[pd.DataFrame, np.ndarray]:
        """Return the outlying cells of `dataset`, and each axis's count of values.

        A cell's `position` counts the earlier values of its axis, so it skips empty cells.
        """
        indices, points = transform_rows(dataset, self.axes)
        z_scores = np.empty(points.shape, np.float32, order="F")

        def score_chunk(chunk: slice) -> None:
            z_scores[chunk] = self.compute_residuals(points[chunk]) / self.spreads

        map_row_chunks(score_chunk, points)
        axis_indices, rows = np.nonzero(np.abs(z_scores.T) > MIN_OUTLIER_Z_SCORE)
        positions, values = np.empty(len(rows), np.int64), np.empty(len(rows))
        bounds = axis_indices.searchsorted(np.arange(len(self.axes) + 1))
        value_counts = np.empty(len(self.axes), np.int64)
        for index, axis in enumerate(self.axes):
            cells = slice(*bounds[index : index + 2])
            missing = np.flatnonzero(np.isnan(points[:, index]))
            positions[cells] = rows[cells] - missing.searchsorted(rows[cells])
            values[cells] = dataset.get_values(axis.column)[indices[rows[cells]]]
            value_counts[index] = len(points) - len(missing)
        cell_fields = {
            "axis": axis_indices,
            "row": dataset.row_numbers[indices[rows]],
            "position": positions,
            "value": values,
            "z_score": z_scores[rows, axis_indices].astype(float),
        }
        outliers = pd.DataFrame(cell_fields)
        if (source := dataset.schema.group) is not None:
            encoded = dataset.encode_text(source)
            outliers["source"] = np.array([*encoded.values, ""], object)[
                encoded.codes[indices[rows]]
            ]
        return outliers, value_counts

    def scan_outliers(self, scanner: TableScanner) -> tuple[pd.DataFrame, np.ndarray]:
        """Like `find_outliers` for the whole table, sorted by axis and row."""
        parts, value_counts = [], np.zeros(len(self.axes), np.int64)
        for outliers, counts in scanner.collect_results(self.find_outliers):
            outliers["position"] += value_counts[outliers["axis"]]
            parts.append(outliers)
            value_counts += counts
        return pd.concat(parts).sort_values(["axis", "row"], ignore_index=True), value_counts
