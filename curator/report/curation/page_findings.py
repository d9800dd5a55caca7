"""The findings in the page's data: groups, the lines of each hypothesis, and passages."""

from collections.abc import Sequence
from typing import Any

import pyarrow.compute as pc

from curator._utils.text import round_long_numbers
from curator.audit.run_summary import RunSummary
from curator.core.dataset import Dataset
from curator.core.findings import Findings
from curator.core.resolved_decisions import UNKEEPABLE_RULES
from curator.core.schema import BoundSchema
from curator.report.curation.counts import RunCounts
from curator.report.curation.excerpt import (
    split_passage,
)
from curator.report.curation.wording import describe_group
from curator.report.hypotheses import GroupKey, count_hypothesis_lines
from curator.report.summary import shorten_message

_MEMBER_KEYS = ("row", "column", "new", "suggestion", "rules")
_MAX_MESSAGE_LENGTH = 1000


def describe_groups(
    run_summary: RunSummary, shown: dict[GroupKey, Findings], counts: RunCounts
) -> list[dict[str, Any]]:
    schema = run_summary.schema
    return [
        key._asdict()
        | describe_group(key, schema)._asdict()
        | {
            "total": counts.groups[key],
            "findings": list(map(_compact_finding, findings.iter_records())),
        }
        | {"keepable": key.rule not in UNKEEPABLE_RULES, "columns": _get_rule_columns(key, schema)}
        for key, findings in shown.items()
    ]


def add_members(
    groups: list[dict[str, Any]], members: Findings, run_summary: RunSummary, max_count: int
) -> None:
    """Give each hypothesis its number of audit lines and, smallest first, `max_count` of them."""
    line_counts = count_hypothesis_lines(run_summary.totals)
    findings = {
        (group["rule"], finding["hypothesis"]): finding
        for group in groups
        for finding in group["findings"]
        if "hypothesis" in finding
    }
    if not findings:
        return
    keys = members.lines.select(["rule"]).to_pandas()
    keys["hypothesis"] = pc.struct_field(members.lines["related"], "hypothesis").to_pandas()
    indices_by_key = keys.groupby(["rule", "hypothesis"]).indices
    for key in sorted(findings, key=lambda key: len(indices_by_key[key])):
        indices = indices_by_key[key][: max(max_count, 1)]
        max_count -= len(indices)
        lines = Findings(members.lines.take(indices)).iter_records()
        findings[key]["hypothesis"] = round_long_numbers(key[1])
        findings[key]["memberCount"] = line_counts[key].total()
        findings[key]["members"] = [
            {name: value for name, value in _compact_finding(line).items() if name in _MEMBER_KEYS}
            for line in lines
        ]


def add_passages(dataset: Dataset, findings: list[dict[str, Any]]) -> None:
    """Replace each finding's `spans` by the passage, split at them."""
    columns = {column.header: column for column in reversed(dataset.schema.columns)}
    passage_column = dataset.schema.record_columns and dataset.schema.record_columns.passage
    for finding in findings:
        spans = finding.pop("spans", [])
        header = spans[0]["column"] if spans else passage_column.header if passage_column else ""
        if "row" in finding and (
            spans or (passage_column and header in finding.get("columns", ()))
        ):
            cells = dataset.table.columns[columns[header].index]
            text = cells.get_text(dataset.get_row_indices([finding["row"]]))[0].as_py()
            finding["passage"] = split_passage(text, spans)


def _compact_finding(line: dict[str, Any]) -> dict[str, Any]:
    """Drop the fields of an audit line that its group or row already gives."""
    compact = {key: line[key] for key in ("row", "line", "action", "new", "suggestion", "score")}
    compact["column"] = line["column_number"] and line["column_number"] - 1
    compact["message"] = shorten_message(line["message"], _MAX_MESSAGE_LENGTH)
    return {key: value for key, value in compact.items() if value is not None} | (
        line["related"] or {}
    )


def _get_rule_columns(key: GroupKey, schema: BoundSchema) -> list[int]:
    rule = schema.ruleset.rules.get(key.rule) if key.stage == "relation" else None
    return get_column_indices(rule.get_required_columns(), schema) if rule else []


def get_column_indices(names: Sequence[str], schema: BoundSchema) -> list[int]:
    return [column.index for column in schema.get_stored_columns(names)]
