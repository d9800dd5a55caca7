"""Stage 3: rows whose target disagrees with that of rows with similar descriptors."""

from dataclasses import dataclass

import numpy as np

from curator.checks.base import FittedCheck, RowCheck
from curator.checks.outliers import peers
from curator.checks.outliers.axes import fit_axes
from curator.checks.outliers.descriptors import (
    DescriptorSpace,
    build_outlier_findings,
    get_descriptor_columns,
)
from curator.checks.outliers.minmax_kmeans import Centroids, fit_minmax_kmeans
from curator.checks.outliers.quota import compute_quota
from curator.checks.outliers.robust_covariance import sample_point_indices
from curator.core.dataset import Dataset
from curator.core.findings import NO_FINDINGS, Findings
from curator.core.schema import BoundColumn, SampleClusters
from curator.numerics.thresholds import compute_threshold

RULE = "similar-samples"
_MIN_CLUSTER_SIZE = 5  # rows; a smaller cluster has no reliable median
_MAX_CLASS_COUNT = 50  # a text target with more values is not a class
_MAX_PLOTTED_COLUMN_COUNT = 100  # coordinates kept for the report


class SimilarSampleCheck(FittedCheck):
    """Clusters the rows by their descriptors and fits a comparison within clusters."""

    stage = "sample"
    clusters: SampleClusters | None = None  # set by `fit`

    def fit(self, sample: Dataset) -> tuple[RowCheck | None, Findings]:
        schema, target = sample.schema, sample.schema.target
        columns = [column for column in get_descriptor_columns(schema) if column is not target]
        if not (space := DescriptorSpace.fit(sample, columns)):
            return None, NO_FINDINGS
        indices, points = space.build_matrix(sample)
        cluster_count = min(schema.ruleset.anomalies.clusters, len(indices) // _MIN_CLUSTER_SIZE)
        training_points = points[
            sample_point_indices(points, peers.MAX_CLUSTERED_ROW_COUNT, schema.seed)
        ]
        centroids = fit_minmax_kmeans(
            training_points, cluster_count, schema.seed, _MIN_CLUSTER_SIZE
        )
        members = peers.ClusteredRows(indices, points, centroids.assign_clusters(points))
        cluster_count = len(centroids.points)
        comparison: peers.Comparison
        if target and target.is_numeric and (axes := fit_axes(sample, [target])):
            comparison = peers.TargetComparison(sample, members, cluster_count, axes[0])
        elif target and 1 < len(sample.encode_text(target).values) <= _MAX_CLASS_COUNT:
            comparison = peers.ClassComparison(sample, members, cluster_count, target)
        else:
            comparison, target = peers.DistanceComparison(members, centroids, space), None
        classes = comparison.get_classes(sample)
        self.clusters = SampleClusters(
            sample.row_numbers[indices],
            points[:, :_MAX_PLOTTED_COLUMN_COUNT].astype(np.float32),
            members.clusters,
            None if classes is None else classes[indices],
        )
        threshold = max(
            compute_threshold(comparison.compute_scores(sample, members), compute_quota(sample)), 1
        )
        return _ClusterOutlierCheck(space, centroids, comparison, target, threshold), NO_FINDINGS


@dataclass
class _ClusterOutlierCheck(RowCheck):
    stage = "sample"

    space: DescriptorSpace
    centroids: Centroids
    comparison: peers.Comparison
    target: BoundColumn | None
    threshold: float

    def check_rows(self, dataset: Dataset) -> Findings:
        def check_chunk(indices: np.ndarray, points: np.ndarray) -> Findings:
            # A comparison reads the whole target column, so pass it only this chunk.
            chunk = dataset
            if self.target:
                chunk, indices = dataset.take(indices), np.arange(len(indices))
            members = peers.ClusteredRows(indices, points, self.centroids.assign_clusters(points))
            outliers = members.take(self.comparison.compute_scores(chunk, members) > self.threshold)
            details = self.comparison.describe_rows(chunk, outliers)
            return build_outlier_findings(
                chunk, self.target, outliers.indices, rule=RULE, **details
            )

        return Findings.concat(self.space.map_chunks(check_chunk, dataset))
