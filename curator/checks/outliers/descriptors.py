"""The descriptor space in which whole rows are compared."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from curator.checks.outliers.axes import MIN_ROW_COUNT, ScaledAxis, fit_axes, transform_rows
from curator.checks.outliers.point_space import PointSpace
from curator.core.dataset import Dataset
from curator.core.findings import NOTE, REJECT, RELATED, Findings
from curator.core.schema import BoundColumn, BoundSchema


def get_descriptor_columns(schema: BoundSchema) -> list[BoundColumn]:
    """Return the numeric columns of `anomalies.columns`, by default all measured ones."""
    names = schema.ruleset.anomalies.columns
    if names is None:
        return schema.measured_columns
    return [
        schema[name] for name in names if name in schema.columns_by_name and schema[name].is_numeric
    ]


@dataclass(frozen=True)
class DescriptorSpace:
    """Scaled numeric columns with their robust covariance."""

    axes: Sequence[ScaledAxis]
    point_space: PointSpace

    @classmethod
    def fit(cls, sample: Dataset, columns: Sequence[BoundColumn]) -> DescriptorSpace | None:
        if not (axes := fit_axes(sample, columns)):
            return None
        if len(points := transform_rows(sample, axes)[1]) < MIN_ROW_COUNT:
            return None
        return cls(axes, PointSpace.fit(points, sample.schema.seed))

    def map_chunks[Result](
        self, function: Callable[[np.ndarray, np.ndarray], Result], dataset: Dataset
    ) -> list[Result]:
        """Apply `function` to each chunk's row indices and points, with missing values imputed."""
        indices, points = transform_rows(dataset, self.axes)
        return self.point_space.map_chunks(
            lambda chunk, imputed: function(indices[chunk], imputed), points
        )

    def build_matrix(self, dataset: Dataset) -> tuple[np.ndarray, np.ndarray]:
        indices, points = zip(*self.map_chunks(lambda *chunk: chunk, dataset), strict=True)
        return np.concatenate(indices), np.concatenate(points)

    def describe_contrasts(self, contrasts: np.ndarray, subject: str) -> dict[str, Any]:
        """Return the `message` and `related` of each row of `PointSpace.find_contrasts`."""
        shape = (2 * len(self.axes) + 1,) * contrasts.shape[1]
        keys = np.ravel_multi_index(tuple(contrasts.T + 1), shape)
        _, first_indices, inverse = np.unique(keys, return_index=True, return_inverse=True)
        columns = [axis.column for axis in self.axes]
        phrases = [f"{level} {column.label}" for column in columns for level in ("low", "high")]
        messages, related = [], []
        for row in contrasts[first_indices].tolist():
            codes = [code for code in row if code >= 0]
            messages.append(
                f"{subject} {', '.join(phrases[code] for code in codes)} beside the most similar "
                "rows: unusual, which need not mean wrong."
            )
            related.append({"columns": [columns[code // 2].header for code in codes]})
        return {
            "message": pa.array(messages, pa.large_string()).take(inverse),
            "related": pa.array(related, RELATED).take(inverse),
        }


def build_outlier_findings(
    dataset: Dataset, column: BoundColumn | None, indices: np.ndarray, **details: Any
) -> Findings:
    """Return notes for the rows at `indices`, or rejections if `anomalies.on_fail` says so."""
    outcome = REJECT if dataset.schema.ruleset.anomalies.on_fail == "reject" else NOTE
    return dataset.build_findings(column, indices, outcome, stage="sample", **details)
