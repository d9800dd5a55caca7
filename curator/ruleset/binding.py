"""Binds a rule set to a table, which produces the frozen `BoundSchema`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, cast

import numpy as np
import pyarrow as pa

from curator.checks.rule import Rule
from curator.config.options import TableOptions
from curator.config.rule_file import RuleSet
from curator.config.rule_spec import SourceLocation
from curator.core.dataset import Dataset
from curator.core.schema import BoundColumn, BoundSchema, sample_row_numbers
from curator.errors import RuleError
from curator.io.formats.nested_records import RECORD_HEADER
from curator.ruleset import type_inference as inference
from curator.ruleset.column_binding import ColumnBinder
from curator.ruleset.column_roles import assign_column_roles
from curator.ruleset.conditions import apply_header_conditions
from curator.ruleset.record_columns import bind_record_columns
from curator.tables.notation import infer_notations
from curator.tables.numbers import get_evidence_cells, has_comma
from curator.tables.table import Column, Table
from curator.tables.units import parse_unit, split_header

EXAMPLE_ROWS = 1000  # rows; enough to infer types, units and precision
_MIN_NUMERIC_FRACTION = 0.2  # of the cells, for a column that a rule uses as numbers
_MAX_LISTED_COLUMNS = 12  # names in an error message
type ColumnFinder = Callable[[str, SourceLocation], BoundColumn | None]


class NoMatchingColumnError(RuleError):
    """The table has none of the columns that the rules name."""


def sample_example_rows(row_count: int) -> np.ndarray:
    """Return the 1-based numbers of the rows from which types and precisions are inferred."""
    return sample_row_numbers(row_count, 0, EXAMPLE_ROWS)


def bind_schema(
    ruleset: RuleSet,
    table: Table,
    options: TableOptions | None = None,
    stored_columns: Sequence[Mapping[str, Any]] = (),
) -> BoundSchema:
    """Bind the rules to `table`. A manifest's `stored_columns` override the inferred types."""
    examples = table.take(sample_example_rows(len(table)) - 1)
    return bind_examples(ruleset, examples, len(table), options or TableOptions(), stored_columns)


def bind_examples(
    ruleset: RuleSet,
    examples: Table,
    row_count: int,
    options: TableOptions,
    stored_columns: Sequence[Mapping[str, Any]] = (),
) -> BoundSchema:
    """Bind the rules to a table of `row_count` rows, given its `sample_example_rows`."""
    columns = [BoundColumn(index, cells) for index, cells in enumerate(examples.columns)]
    notations = infer_notations(examples.columns, examples.metadata, row_count > len(examples))
    for column, notation in zip(columns, notations, strict=True):
        if not column.has_numeric_dtype:
            column.notation, column.decimal_comma = notation, notation.decimal_comma
    schema = BoundSchema(ruleset, examples.metadata, columns, row_count, options.seed)
    binder = ColumnBinder(schema, examples, options)
    binder.bind_declared_columns()
    _infer_column_properties(schema)
    _bind_roles(schema, binder.find_column)
    _bind_rules(schema, binder.find_column, Dataset.from_table(schema, examples))
    _require_matching_column(schema)
    for column, stored in zip(columns, stored_columns, strict=False):
        column.type, column.is_identifier = stored["type"], stored["identifier"]
        column.unit = column.unit or (stored["unit"] and parse_unit(stored["unit"]))
    assign_column_roles(columns)
    bind_record_columns(schema, options.property)
    return _freeze_schema(schema)


def _freeze_schema(schema: BoundSchema) -> BoundSchema:
    for column in schema.columns:
        column.freeze()
    return schema.freeze()


def bind_nominal_schema(ruleset: RuleSet) -> BoundSchema:
    """Bind the rules to an empty table of the declared columns, which type-checks them."""
    empty = pa.chunked_array([], pa.string())
    columns = [
        BoundColumn(index, Column(name, empty), rule.type or "text", name, rule, rule.unit)
        for index, (name, rule) in enumerate(ruleset.columns.items())
    ]
    table = Table([column.examples for column in columns])
    schema = BoundSchema(ruleset, table.metadata, columns, 0)
    schema.columns_by_name = {column.header: column for column in columns}
    for rule in ruleset.rules.values():
        operands = map(schema.columns_by_name.get, rule.get_required_columns())
        if all(column and column.is_declared for column in operands):
            _validate_rule(cast(Rule, rule), Dataset.from_table(schema, table))
    return _freeze_schema(schema)


def _infer_column_properties(schema: BoundSchema) -> None:
    for column in schema.columns:
        if not column.is_declared:
            column.unit = column.unit or split_header(column.header)[1]
            column.type = inference.infer_type(column)
        column.decimal_comma &= column.is_numeric
        column.is_identifier = inference.is_identifier(column)
        column.decimal_comma &= (
            not column.is_identifier
            or has_comma(get_evidence_cells(column.examples))
            or column.is_declared
        )


def _bind_roles(schema: BoundSchema, find_column: ColumnFinder) -> None:
    for role, (name, location) in schema.ruleset.roles.items():
        setattr(schema, role, find_column(name, location))
    schema.id = schema.id or next((c for c in schema.columns if c.header == RECORD_HEADER), None)
    schema.group = schema.group or inference.find_source_column(schema.columns)
    for column in filter(None, (schema.id, schema.group)):
        column.is_identifier = column.type != "formula" and (
            column is schema.id or not column.is_numeric or not column.is_declared
        )
    for name in schema.ruleset.anomalies.columns or ():
        find_column(name, schema.ruleset.anomalies.location)


def _bind_rules(schema: BoundSchema, find_column: ColumnFinder, examples: Dataset) -> None:
    """Add each rule to `schema.rules`, or to `schema.skipped_rules` with the reason."""
    for declared in schema.ruleset.rules.values():
        adapted, conflict = apply_header_conditions(cast(Rule, declared), schema)
        names = adapted.get_required_columns()
        missing_names = [name for name in names if not find_column(name, adapted.location)]
        rule = adapted.drop_absent_columns(missing_names)
        if absent := [name for name in rule.get_required_columns() if name in missing_names]:
            schema.skipped_rules[rule.name] = f"no column for {', '.join(absent)}"
        elif conflict:
            schema.skipped_rules[rule.name] = conflict
        elif unknown_unit_names := [
            name for name in rule.get_unit_dependent_columns() if not schema[name].is_unit_known
        ]:
            schema.rules_awaiting_units.append(rule.name)
            schema.skipped_rules[rule.name] = "needs " + " ".join(
                f"--unit {name}=UNIT" for name in unknown_unit_names
            )
        else:
            _validate_with_numeric_fallback(rule, examples)
            if mismatch_reason := rule.location.is_pack and rule.get_mismatch_reason(examples):
                schema.skipped_rules[rule.name] = mismatch_reason
                schema.mismatched_rules.append(rule)
                labels = ", ".join(schema[name].label for name in rule.get_required_columns())
                schema.notes.append(
                    f"Rule {rule.name} is {mismatch_reason}: check the units of {labels}."
                )
            else:
                schema.rules.append(rule)


def _validate_rule(rule: Rule, examples: Dataset) -> None:
    if rule.is_unitless(examples):
        examples.schema.unitless_rules |= {rule.name}
    rule.validate_binding(examples)


def _validate_with_numeric_fallback(rule: Rule, examples: Dataset) -> None:
    """Validate `rule`. On failure, retry with its partly numeric undeclared columns as floats."""
    try:
        _validate_rule(rule, examples)
    except RuleError:
        for column in map(examples.schema.columns_by_name.get, rule.get_required_columns()):
            if (
                column
                and not column.is_declared
                and inference.has_numeric_fraction(column, _MIN_NUMERIC_FRACTION)
            ):
                column.type = "float"
        _validate_rule(rule, examples)


def _require_matching_column(schema: BoundSchema) -> None:
    ruleset = schema.ruleset
    declarations = [*ruleset.columns.values(), *ruleset.rules.values()]
    if declarations and not (schema.columns_by_name or schema.mismatched_columns):
        remedy = "Name a column in them."
        if expected := ", ".join(list(ruleset.columns)[:_MAX_LISTED_COLUMNS]):
            remedy = f"They are for {expected}: match those with `columns={{NAME: HEADER}}`."
        problem = f"None of these rules can be evaluated on {schema.metadata.name}."
        raise NoMatchingColumnError(
            problem, " ".join([remedy, *schema.notes]), declarations[0].location.file
        )
