"""Plans the checks of extracted records that need no rule."""

from collections.abc import Iterator

from curator.checks.base import Check
from curator.checks.evidence.passage_check import PassageCheck
from curator.checks.evidence.records import RecordValueCheck
from curator.core.dataset import Dataset
from curator.core.schema import GROUNDED_RULE, BoundSchema, RecordColumns
from curator.tables.table import Table

_MAX_TRIAL_ROWS = 50
_MIN_QUOTED_FRACTION = 0.5  # of a wide table's values, for its passages to be their source


def plan_record_checks(schema: BoundSchema) -> Iterator[Check]:
    """Yield the passage checks first, since they can name the right value."""
    covered = {schema[name] for rule in schema.rules for name in rule.get_required_columns()}
    for columns in schema.measurements:
        is_long = schema.record_columns is not None and columns.value is schema.record_columns.value
        if (
            columns.passage
            and columns.passage not in covered
            and (is_long or _is_quoted(schema, columns))
        ):
            yield PassageCheck(columns)
    yield from (
        rule for rule in schema.rules if rule.key == GROUNDED_RULE and isinstance(rule, Check)
    )
    for columns in schema.measurements:
        has_range = columns.value.spec is not None and columns.value.spec.range is not None
        if not has_range and (columns.unit or columns.property or not columns.value.quantity):
            yield RecordValueCheck(columns)


def _is_quoted(schema: BoundSchema, columns: RecordColumns) -> bool:
    """Whether the passages state a column's values, which they do not if it was computed."""
    examples = Table([column.examples for column in schema.columns], schema.metadata)
    dataset = Dataset.from_table(schema, examples)
    dataset.kept[_MAX_TRIAL_ROWS:] = False
    counts = PassageCheck(columns, ("value", "unit")).check_rows(dataset).counts
    passed_count, failed_count = (counts[GROUNDED_RULE, status] for status in ("passed", "failed"))
    return passed_count >= max(_MIN_QUOTED_FRACTION * (passed_count + failed_count), 1)
