"""The rule kind `unique`: a key that no two rows share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import Field

from curator.checks.base import GroupCheck
from curator.checks.groups import (
    find_grouped_indices,
    format_row_list,
    get_first_indices,
    list_related_rows,
)
from curator.checks.rule import Rule
from curator.config.rule_spec import OnFail, ScalarTextList, declare_on_fail
from curator.core.dataset import Dataset
from curator.core.findings import FLAG, Findings
from curator.core.schema import BoundColumn, BoundSchema


class UniqueRule(Rule, GroupCheck):
    """No two rows share a key. Of identical rows the first is kept. Rows that share the key but
    differ are all flagged, since their order cannot say which is right. A row with an empty key
    cell is not evaluated."""

    key = "unique"

    unique: ScalarTextList = Field(
        min_length=1,
        description="The columns of the key. Numbers match by value, formulas by material.",
    )
    on_fail: OnFail = declare_on_fail("reject")

    def get_required_columns(self) -> Sequence[str]:
        return self.unique

    def get_key_columns(self, schema: BoundSchema) -> Sequence[BoundColumn]:
        return [schema[name] for name in self.unique]

    def find_duplicates(self, dataset: Dataset) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the key codes, the indices with a shared key, and their first identical rows."""
        keys = dataset.get_group_codes(self.get_key_columns(dataset.schema))
        indices = find_grouped_indices(keys)
        codes = dataset.take(indices).get_group_codes(dataset.schema.columns, missing_matches=True)
        return keys, indices, indices[get_first_indices(codes)]

    def report_duplicates(
        self, dataset: Dataset, indices: np.ndarray, first_indices: np.ndarray
    ) -> Findings:
        is_copy = first_indices != indices
        originals = dataset.row_numbers[first_indices[is_copy]].tolist()
        texts = [f"The row repeats row {row}, which is kept." for row in originals]
        related = [{"rows": [row]} for row in originals]
        return self.report_failures(dataset, None, indices[is_copy], message=texts, related=related)

    def check_rows(self, dataset: Dataset) -> Findings:
        keys, indices, first_indices = self.find_duplicates(dataset)
        kept = indices[first_indices == indices]
        differing = kept[find_grouped_indices(keys[kept])]
        related_rows = list_related_rows(keys[differing], dataset.row_numbers[differing])
        key = ", ".join(column.label for column in self.get_key_columns(dataset.schema))
        messages = [
            f"The row has the {key} of {format_row_list(rows)}, but other values: keep the right"
            " one, or add what tells them apart to the key."
            for rows in related_rows
        ]
        related = [{"rows": rows} for rows in related_rows]
        findings = self.report_duplicates(dataset, indices, first_indices)
        findings += self.report_rows(dataset, differing, FLAG, message=messages, related=related)
        return findings + self.count_rows((keys >= 0).sum(), len(findings))

    def find_valid_rows(self, dataset: Dataset) -> np.ndarray | None:
        _, indices, first_indices = self.find_duplicates(dataset)
        return ~np.isin(np.arange(len(dataset)), indices[first_indices != indices])


@dataclass
class NewDuplicateCheck(GroupCheck):
    """Reports rows that became identical when later rules blanked or repaired their cells."""

    stage = "relation"
    rule: UniqueRule

    def get_key_columns(self, schema: BoundSchema) -> Sequence[BoundColumn]:
        return self.rule.get_key_columns(schema)

    def check_rows(self, dataset: Dataset) -> Findings:
        return self.rule.report_duplicates(dataset, *self.rule.find_duplicates(dataset)[1:])
