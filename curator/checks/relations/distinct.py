"""The rule kind `distinct`: values that must not repeat between rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from pydantic import Field

from curator.checks.base import GroupCheck
from curator.checks.groups import find_grouped_indices, format_row_list, list_related_rows
from curator.checks.rule import Rule
from curator.config.rule_spec import ScalarTextList
from curator.core.dataset import Dataset
from curator.core.findings import Findings
from curator.core.schema import BoundColumn, BoundSchema


class DistinctRule(Rule, GroupCheck):
    """No two rows agree in all of these columns, which would suggest copied values."""

    key = "distinct"

    distinct: ScalarTextList = Field(
        min_length=1,
        description="The columns that no two rows should share. The first is reported.",
    )
    when_differs: ScalarTextList = Field(
        [], description="Only rows that differ in one of these columns must be distinct."
    )

    def get_required_columns(self) -> Sequence[str]:
        return [*self.distinct, *self.when_differs]

    def get_key_columns(self, schema: BoundSchema) -> Sequence[BoundColumn]:
        return [schema[name] for name in self.distinct]

    def _find_duplicates(self, dataset: Dataset) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's group code, and the indices of the rows that violate the rule."""
        keys = dataset.get_group_codes(self.get_key_columns(dataset.schema))
        if not self.when_differs:
            return keys, find_grouped_indices(keys)
        conditions = dataset.get_group_codes([dataset.schema[name] for name in self.when_differs])
        keys = np.where(conditions >= 0, keys, -1)
        indices = find_grouped_indices(keys)
        value_counts = pd.Series(conditions[indices]).groupby(keys[indices]).transform("nunique")
        return keys, indices[value_counts.to_numpy() > 1]

    def check_rows(self, dataset: Dataset) -> Findings:
        keys, indices = self._find_duplicates(dataset)
        columns = self.get_key_columns(dataset.schema)
        related_rows = list_related_rows(keys[indices], dataset.row_numbers[indices])
        subject = " and ".join(column.label for column in columns)
        subject += " are" if len(columns) > 1 else " is"
        differing = " or ".join(dataset.schema[name].label for name in self.when_differs)
        suffix = f"{differing and f', although {differing} differs'}: copied? Check the source."
        subject += " the same as in "
        messages = [subject + format_row_list(rows) + suffix for rows in related_rows]
        headers = [column.header for column in columns[1:]]
        related = [{"rows": rows, "columns": headers} for rows in related_rows]
        findings = self.report_failures(
            dataset, columns[0], indices, message=messages, related=related
        )
        return findings + self.count_rows((keys >= 0).sum(), len(indices))

    def find_valid_rows(self, dataset: Dataset) -> np.ndarray | None:
        return ~np.isin(np.arange(len(dataset)), self._find_duplicates(dataset)[1])
