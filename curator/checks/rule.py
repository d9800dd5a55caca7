"""The base class of the rule kinds: a `RuleSpec` with the hooks that binding and export call."""

from collections.abc import Collection, Sequence
from typing import Any, ClassVar, Self, cast

import numpy as np

from curator.checks.failures import build_failure_findings
from curator.config.rule_spec import RuleSpec
from curator.core.dataset import Dataset
from curator.core.findings import Findings, Outcome, Stage
from curator.core.schema import BoundColumn, BoundSchema


class Rule(RuleSpec):
    """A kind of rule. A subclass's docstring is its entry in the reference page."""

    stage: ClassVar[Stage] = "relation"

    def copy_with(self, **changes: Any) -> Self:
        """Return a copy with `changes` to its fields. Unlike `model_copy`, it drops caches."""
        fields = {key: getattr(self, key) for key in self.model_fields_set}
        rule = cast(Self, self.model_construct(**fields | changes))
        rule._location = self.location
        return rule

    def drop_absent_columns(self, absent: Collection[str]) -> Self:
        """Return a copy of the rule without those of the `absent` columns that are optional."""
        return self

    def get_file_digests(self) -> dict[str, str]:
        """Return the SHA-256 of each file that the rule reads, by path, for the manifest."""
        return {}

    def get_unit_dependent_columns(self) -> Sequence[str]:
        """Return the names of the required columns whose unit must be known."""
        return ()

    def is_unitless(self, examples: Dataset) -> bool:
        """Return whether the rule is written for the cells' numbers without their units."""
        return False

    def validate_binding(self, examples: Dataset) -> None:
        """Raise RuleError if the rule does not fit the types or units of its columns."""

    def get_mismatch_reason(self, examples: Dataset) -> str | None:
        """Return why a pack's rule does not apply to the table of `examples`, or None."""
        return None

    def find_valid_rows(self, dataset: Dataset) -> np.ndarray | None:
        """Return the mask of rows allowed in a clean table, or None if the rule allows all."""
        return None

    def report_failures(
        self, dataset: Dataset, column: BoundColumn | None, indices: Any, **details: Any
    ) -> Findings:
        """Build this rule's findings at `indices`, with the outcome that `on_fail` selects."""
        details |= {"stage": self.stage, "rule": self.name}
        return build_failure_findings(dataset, column, indices, self.on_fail, **details)

    def report_rows(
        self, dataset: Dataset, indices: Any, outcome: Outcome, **details: Any
    ) -> Findings:
        """Build this rule's findings on whole rows, or on the table if `indices` is None."""
        details |= {"stage": self.stage, "rule": self.name}
        return dataset.build_findings(None, indices, outcome, **details)

    def count_rows(self, evaluated_count: Any, failed_count: Any) -> Findings:
        """Return the counts of this rule's passed and failed rows."""
        return Findings.from_counts(self.name, evaluated_count - failed_count, failed_count)

    def require_numeric_columns(self, schema: BoundSchema, names: Sequence[str]) -> None:
        for name in names:
            if not (schema[name].is_numeric or schema[name].has_unknown_type):
                raise self.location.build_error(
                    f"Rule `{self.name}` needs numbers, but `{name}` is {schema[name].type}.",
                    "Name another column, or declare it with `type: float`.",
                )
