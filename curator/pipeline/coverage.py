"""Table-level warnings for data that was not checked. Each makes `curator check` fail."""

from collections import Counter
from collections.abc import Iterator
from typing import cast

from curator.checks.relations.equations import EquationRule
from curator.checks.relations.likely_units import find_likely_units
from curator.checks.rule import Rule
from curator.config.packs import BASE_PACK
from curator.core.dataset import Dataset
from curator.core.findings import FLAG, Findings, Stage, get_column_rule_key
from curator.core.schema import GROUNDED_RULE, RECORD_RULE, BoundSchema
from curator.ruleset.loader import load_rules

EMPTY_TABLE_RULE = "empty-table"
NOTHING_EVALUATED_RULE = "no-rule-evaluated"


def find_mismatches(sample: Dataset) -> Findings:
    """Warn of each pack rule or pack column that was skipped because most rows fail it."""
    return Findings.concat([*_report_columns(sample), *_report_rules(sample)])


def _report_columns(sample: Dataset) -> Iterator[Findings]:
    schema = sample.schema
    for name, (column, reason) in schema.mismatched_columns.items():
        if name not in schema.columns_by_name and column.spec is None:
            message = f"`{column.label}` was not checked as {name}: {reason}."
            yield sample.build_findings(
                column, None, FLAG, stage="value", rule=name, message=message
            )


def _report_rules(sample: Dataset) -> Iterator[Findings]:
    schema = sample.schema
    for rule in schema.mismatched_rules:
        columns = schema.get_columns(rule.get_required_columns())
        units = find_likely_units(rule, sample) if isinstance(rule, EquationRule) else []
        remedy = f"Check the units of {', '.join(column.label for column in columns)}."
        if options := [f"--unit {column.name}={_quote_unit(unit)}" for column, unit in units]:
            remedy = f"The likely cause is a unit: it holds with {' or '.join(options)}."
        message = f"Not applied: {schema.skipped_rules[rule.name]}. {remedy}"
        related = {"columns": [column.header for column in columns]}
        yield cast(Rule, rule).report_rows(sample, None, FLAG, message=message, related=related)


def _quote_unit(unit: str) -> str:
    return f"'{unit}'" if " " in unit else unit


def find_unchecked_table(
    schema: BoundSchema, counts: Counter[tuple[str, str]], expects_rules: bool
) -> Findings:
    """Warn if the table has no rows, or if `counts` has no row under any rule."""
    if not schema.row_count:
        message = "The table has no rows, so nothing was checked. Check the file and --header."
        return _build_warning("read", EMPTY_TABLE_RULE, message)
    # A column with an unknown unit has only its sign checked, so only a failure counts.
    unknown_unit_keys = [
        get_column_rule_key(name)
        for name, column in schema.columns_by_name.items()
        if not column.is_unit_known
    ]
    if not expects_rules or any(counts[key, "failed"] for key in unknown_unit_keys):
        return Findings()
    if any(counts[key, "passed"] or counts[key, "failed"] for key in _list_required_keys(schema)):
        return Findings()
    message = (
        "No rule on the table's properties could be evaluated on any row. Fill in the columns"
        " that the rules use, or match them with --column NAME=HEADER and --unit NAME=UNIT."
    )
    return _build_warning("value", NOTHING_EVALUATED_RULE, message)


def _build_warning(stage: Stage, rule: str, message: str) -> Findings:
    return Findings.from_fields(1, stage=stage, rule=rule, message=message, **FLAG._asdict())


def _list_required_keys(schema: BoundSchema) -> list[str]:
    """List the count keys of the rules of which at least one must be evaluated.

    A valid formula or temperature does not show that a domain pack checked anything, so the base
    pack's rules count only if no other pack is loaded.
    """
    ruleset = schema.ruleset
    columns = {name for name, column in schema.columns_by_name.items() if column.is_unit_known}
    rules = set(ruleset.rules)
    pack_columns = {name for name, spec in ruleset.columns.items() if spec.location.is_pack}
    pack_rules = {name for name, rule in ruleset.rules.items() if rule.location.is_pack}
    declarations = (*ruleset.columns.values(), *ruleset.rules.values())
    if packs := {spec.location.file for spec in declarations if spec.location.is_pack}:
        base = load_rules(BASE_PACK)
        if packs - base.file_digests.keys():
            columns -= pack_columns & base.columns.keys()
            rules -= pack_rules & base.rules.keys()
    return [*map(get_column_rule_key, columns), *rules, RECORD_RULE, GROUNDED_RULE]
