"""Stage 3: multivariate outliers, as marked by the configured detectors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from curator.checks.base import FittedCheck, RowCheck
from curator.checks.outliers.axes import transform_rows
from curator.checks.outliers.descriptors import (
    DescriptorSpace,
    build_outlier_findings,
    get_descriptor_columns,
)
from curator.checks.outliers.detector_worker import take_detector_worker
from curator.checks.outliers.marking import DetectorTraining, FittedDetectors, Marks
from curator.checks.outliers.quota import compute_quota
from curator.core.dataset import Dataset
from curator.core.findings import NO_FINDINGS, Findings


class OutlierDetectorCheck(FittedCheck):
    """Fits each detector, with a threshold that keeps it within the quota."""

    stage = "sample"

    def fit(self, sample: Dataset) -> tuple[RowCheck | None, Findings]:
        if not (prepared := _prepare_training(sample)):
            return None, NO_FINDINGS
        space, training = prepared
        return _DetectorThresholdCheck(space, training.fit_detectors()), NO_FINDINGS

    def start_in_background(
        self, dataset: Dataset, get_sample: Callable[[], Dataset]
    ) -> Callable[[], Findings] | None:
        is_only_noting = dataset.schema.ruleset.anomalies.on_fail == "flag"
        if not (is_only_noting and (submit := take_detector_worker())):
            return None
        if not (prepared := _prepare_training(get_sample())):
            return lambda: NO_FINDINGS
        space, training = prepared
        indices, points = transform_rows(dataset, space.axes)
        wait_for_marks = submit(partial(training.fit_and_mark_points, points))
        return lambda: _build_findings(dataset, space, indices, wait_for_marks())


def _prepare_training(sample: Dataset) -> tuple[DescriptorSpace, DetectorTraining] | None:
    schema, max_count = sample.schema, compute_quota(sample)
    if not (max_count and (space := DescriptorSpace.fit(sample, get_descriptor_columns(schema)))):
        return None
    names, (_, points) = schema.ruleset.anomalies.detectors, space.build_matrix(sample)
    distinct_names = [str(name) for name in dict.fromkeys(names)]
    return space, DetectorTraining(
        distinct_names, space.point_space, points, max_count, schema.seed
    )


@dataclass
class _DetectorThresholdCheck(RowCheck):
    stage = "sample"

    space: DescriptorSpace
    detectors: FittedDetectors

    def check_rows(self, dataset: Dataset) -> Findings:
        indices, points = transform_rows(dataset, self.space.axes)
        return _build_findings(dataset, self.space, indices, self.detectors.mark_points(points))


def _build_findings(
    dataset: Dataset, space: DescriptorSpace, row_indices: np.ndarray, marks: Sequence[Marks]
) -> Findings:
    """Word `marks`, whose indices are those of the points of the rows at `row_indices`."""
    return Findings.concat(
        build_outlier_findings(
            dataset,
            None,
            row_indices[indices],
            rule=name,
            **space.describe_contrasts(contrasts, f"{title} marks the row, which has"),
        )
        for name, title, indices, contrasts in marks
    )
