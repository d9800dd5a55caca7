"""Compare a row with its cluster by numeric target, class or descriptor distance.

A score above 1 marks an outlier.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd

from curator.checks.outliers.axes import ScaledAxis
from curator.checks.outliers.descriptors import DescriptorSpace
from curator.checks.outliers.minmax_kmeans import Centroids, fit_minmax_kmeans
from curator.checks.outliers.robust_covariance import sample_point_indices
from curator.core.dataset import Dataset
from curator.core.schema import BoundColumn
from curator.numerics.robust import MAD_TO_SIGMA, estimate_location_and_scale

MAX_CLUSTERED_ROW_COUNT = 2000  # bounds the time of k-means
_OUTLIER_DISTANCE = 3.5  # robust standard deviations
_RARE_CLASS_FRACTION = 0.1  # of a cluster; a rarer class is an outlier
_DOMINANT_CLASS_FRACTION = 0.8  # of a cluster; without such a class none is an outlier
_MAX_TARGET = 8  # robust standard deviations; an extreme target gets no band of its own
_SIMILAR_ROWS = "rows with similar descriptors"
_MIN_CLUSTER_SIZE = 3  # rows needed for a median and a MAD
_MIN_SPREAD = 0.02  # in standard deviations of the whole column
_MIN_ROWS_PER_PARAMETER = 5  # for a linear trend to be fitted
_INLIER_DISTANCE = 3  # robust standard deviations; farther rows do not affect the trend


class ClusteredRows(NamedTuple):
    """Row indices of a dataset with their points and cluster labels."""

    indices: np.ndarray
    points: np.ndarray
    clusters: np.ndarray

    def take(self, chosen: np.ndarray) -> ClusteredRows:
        return ClusteredRows(*(array[chosen] for array in self))


class Comparison(Protocol):
    def get_classes(self, dataset: Dataset) -> np.ndarray | None:
        """Return each row's target class, or -1 where it has none."""

    def compute_scores(self, dataset: Dataset, members: ClusteredRows) -> np.ndarray: ...

    def describe_rows(self, dataset: Dataset, members: ClusteredRows) -> dict[str, Any]: ...


def _estimate_cluster_scales(
    values: np.ndarray, clusters: np.ndarray, cluster_count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return each cluster's median and spread, the spread being at least the pooled one."""
    centers, spreads = np.full((2, cluster_count), np.nan)
    for cluster in np.flatnonzero(
        np.bincount(clusters, minlength=cluster_count) >= _MIN_CLUSTER_SIZE
    ):
        cluster_values = values[clusters == cluster]
        centers[cluster] = np.median(cluster_values)
        spreads[cluster] = MAD_TO_SIGMA * np.median(np.abs(cluster_values - centers[cluster]))
    pooled_spread = estimate_location_and_scale(np.nan_to_num(values - centers[clusters]))[1]
    return centers, np.maximum(spreads, max(pooled_spread, _MIN_SPREAD))


class TargetComparison:
    """Compares a numeric target with its cluster's, allowing for a within-cluster linear trend."""

    def __init__(
        self, sample: Dataset, members: ClusteredRows, cluster_count: int, axis: ScaledAxis
    ) -> None:
        self.axis, schema = axis, sample.schema
        targets = self._transform_targets(sample)
        targets = targets[np.isfinite(targets)][:, None]
        chosen = np.clip(
            targets[sample_point_indices(targets, MAX_CLUSTERED_ROW_COUNT, schema.seed)],
            -_MAX_TARGET,
            _MAX_TARGET,
        )
        bands = fit_minmax_kmeans(chosen, max(schema.ruleset.anomalies.clusters, 2), schema.seed)
        self.bands = Centroids(*(array[bands.points[:, 0].argsort()] for array in bands))
        members = members.take(np.isfinite(self._transform_targets(sample)[members.indices]))
        self.slopes = np.zeros(members.points.shape[1])
        self.centers = self.spreads = np.full(cluster_count, np.nan)
        if len(members.indices):
            self._fit_trend(
                self._transform_targets(sample)[members.indices], members, cluster_count
            )

    def _fit_trend(self, y: np.ndarray, members: ClusteredRows, cluster_count: int) -> None:
        _, x, clusters = members
        self.centers, self.spreads = _estimate_cluster_scales(y, clusters, cluster_count)
        for _ in range(
            2 if len(y) >= _MIN_ROWS_PER_PARAMETER * (x.shape[1] + cluster_count) else 0
        ):
            is_inlier = (
                np.abs(y - self._predict_targets(members))
                <= _INLIER_DISTANCE * self.spreads[clusters]
            )
            within = pd.DataFrame(np.column_stack([x, y])[is_inlier])
            within = (within - within.groupby(clusters[is_inlier]).transform("mean")).to_numpy()
            moments = within.T @ within
            self.slopes = np.linalg.solve(moments[:-1, :-1] + np.eye(x.shape[1]), moments[:-1, -1])
            self.centers, self.spreads = _estimate_cluster_scales(
                y - x @ self.slopes, clusters, cluster_count
            )

    def _transform_targets(self, dataset: Dataset) -> np.ndarray:
        return self.axis.transform(dataset.get_unflagged_values(self.axis.column))

    def _predict_targets(self, members: ClusteredRows) -> np.ndarray:
        return self.centers[members.clusters] + members.points @ self.slopes

    def get_classes(self, dataset: Dataset) -> np.ndarray:
        targets = self._transform_targets(dataset)
        return np.where(np.isnan(targets), -1, self.bands.assign_clusters(targets[:, None]))

    def compute_scores(self, dataset: Dataset, members: ClusteredRows) -> np.ndarray:
        observed = self._transform_targets(dataset)[members.indices]
        expected = self._predict_targets(members)
        changes_band = self.bands.assign_clusters(observed[:, None]) != self.bands.assign_clusters(
            expected[:, None]
        )
        distances = np.abs(observed - expected) / self.spreads[members.clusters] / _OUTLIER_DISTANCE
        return np.nan_to_num(distances * (changes_band | (distances > 2)))

    def describe_rows(self, dataset: Dataset, members: ClusteredRows) -> dict[str, Any]:
        column = self.axis.column
        expected = self.axis.inverse_transform(self._predict_targets(members))
        cells = dataset.get_text(column, members.indices).to_pylist()
        message = [
            f"{column.label} is {cell.strip()}, but {_SIMILAR_ROWS} have about {value:.3g}: "
            "unusual, which need not mean wrong."
            for cell, value in zip(cells, expected, strict=True)
        ]
        return {"message": message, "related": {"columns": [column.header]}}


class ClassComparison:
    """Finds a class that is rare in a cluster dominated by another."""

    def __init__(
        self, sample: Dataset, members: ClusteredRows, cluster_count: int, column: BoundColumn
    ) -> None:
        self.column, self.names = column, pd.Index(sorted(sample.encode_text(column).values))
        classes = self.get_classes(sample)[members.indices]
        counts = np.zeros((cluster_count, len(self.names)))
        np.add.at(counts, (members.clusters[classes >= 0], classes[classes >= 0]), 1)
        self.fractions = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)

    def get_classes(self, dataset: Dataset) -> np.ndarray:
        labels = dataset.encode_text(self.column)
        return labels.broadcast_to_rows(self.names.get_indexer(labels.values), -1)

    def compute_scores(self, dataset: Dataset, members: ClusteredRows) -> np.ndarray:
        classes = self.get_classes(dataset)[members.indices]
        is_scored = (classes >= 0) & (self.fractions.max(axis=1) >= _DOMINANT_CLASS_FRACTION)[
            members.clusters
        ]
        return (
            is_scored
            * _RARE_CLASS_FRACTION
            / np.maximum(self.fractions[members.clusters, classes], 1e-6)
        )

    def describe_rows(self, dataset: Dataset, members: ClusteredRows) -> dict[str, Any]:
        message = [
            f"{self.column.label} is {self.names[label]}, but {fractions.max():.0%} of the "
            f"{_SIMILAR_ROWS} are {self.names[fractions.argmax()]}: unusual, which need not mean "
            "wrong."
            for label, fractions in zip(
                self.get_classes(dataset)[members.indices],
                self.fractions[members.clusters],
                strict=True,
            )
        ]
        return {"message": message, "related": {"columns": [self.column.header]}}


class DistanceComparison:
    """Scores the distance from the cluster's centroid, for tables without a target."""

    def __init__(self, members: ClusteredRows, centers: Centroids, space: DescriptorSpace) -> None:
        self.centroids, self.space = centers.points, space
        distances = self._compute_distances(members)
        self.centers, self.spreads = _estimate_cluster_scales(
            distances, members.clusters, len(self.centroids)
        )

    def _compute_distances(self, members: ClusteredRows) -> np.ndarray:
        return np.linalg.norm(members.points - self.centroids[members.clusters], axis=1)

    def get_classes(self, dataset: Dataset) -> None:
        return None

    def compute_scores(self, dataset: Dataset, members: ClusteredRows) -> np.ndarray:
        excess = self._compute_distances(members) - self.centers[members.clusters]
        return np.nan_to_num(excess / self.spreads[members.clusters] / _OUTLIER_DISTANCE)

    def describe_rows(self, dataset: Dataset, members: ClusteredRows) -> dict[str, Any]:
        contrasts = self.space.point_space.find_contrasts(members.points)
        return self.space.describe_contrasts(contrasts, "The row lies far from its cluster, with")
