"""The rule kind `grounded`: a record agrees with the passage from which it was extracted."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field

from curator.checks.base import RowCheck
from curator.checks.rule import Rule
from curator.config.rule_spec import ScalarText, ScalarTextList
from curator.core.dataset import Dataset
from curator.core.findings import Findings
from curator.core.schema import BoundSchema, RecordColumns

_ROLES = ("value", "unit", "material")


class GroundedRule(Rule, RowCheck):
    """Each record's passage states its value, for its property and its material. This runs without
    a rule on a passage column that is recognized; a rule names other columns or sets `on_fail`."""

    key = "grounded"

    grounded: ScalarTextList = Field(
        min_length=1,
        description="What the passage must state: any of `value`, `unit` and `material`, or the"
        " columns that hold them.",
    )
    in_: ScalarText = Field(alias="in", description="The column of passages.")
    property: ScalarText | None = Field(None, description="The property, for rows that name none.")

    def get_required_columns(self) -> Sequence[str]:
        return [*(name for name in self.grounded if name not in _ROLES), self.in_]

    def validate_binding(self, examples: Dataset) -> None:
        if examples.schema.row_count:
            self._list_targets(examples.schema)

    def check_rows(self, dataset: Dataset) -> Findings:
        from curator.checks.evidence.passage_check import PassageCheck

        return Findings.concat(
            PassageCheck(columns, fields, self.name, self.on_fail).check_rows(dataset)
            for columns, fields in self._list_targets(dataset.schema)
        )

    def _list_targets(self, schema: BoundSchema) -> list[tuple[RecordColumns, set[Any]]]:
        """Return the columns of each value to check, and the roles that the rule selects."""
        named = schema.get_columns(self.get_required_columns()[:-1])
        fields = {name for name in self.grounded if name in _ROLES}
        recognized = schema.record_columns
        by_header = {
            column.label.casefold(): column for column in schema.columns
        } | schema.columns_by_name
        roles = {role: by_header.get(role) or getattr(recognized, role, None) for role in _ROLES}
        values = [roles["value"]] if "value" in fields else []
        for column in named:
            is_value = column.is_numeric or column is roles["value"]
            is_unit = "unit" in column.label.casefold() or column is roles["unit"]
            role = "value" if is_value else "unit" if is_unit else "material"
            fields.add(role)
            roles[role] = column
            values += [column] * is_value
        roles["material"] = roles["material"] or next(iter(schema.formula_columns), None)
        for role in ("value", "material"):
            if role in fields and roles[role] is None:
                raise self.location.build_error(
                    f"Rule `{self.name}` needs a {role}, but no column is recognized as one.",
                    f"Write the column's header in place of `{role}`.",
                )
        if not fields - {"unit"}:
            raise self.location.build_error(
                f"Rule `{self.name}` has only a unit to look for.", "Add `value`."
            )
        targets = []
        for value in values or [roles["value"] or roles["material"]]:
            assert value is not None
            known = next((item for item in schema.measurements if item.value is value), None)
            columns = (
                known or RecordColumns(value, property_name=getattr(value.quantity, "label", None))
            )._replace(material=roles["material"], passage=schema[self.in_])
            columns = columns._replace(
                unit=value.unit_column or columns.unit or roles["unit"],
                property_name=self.property or columns.property_name,
            )
            # A unit that the header or a declaration states always applies.
            targets.append((columns, fields | ({"unit"} if value.unit else set())))
        return targets
