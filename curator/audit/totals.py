"""Counts of findings that can be summed over the partitions of a table."""

from collections import Counter
from typing import Any

import pyarrow.compute as pc

from curator.checks.cells.spellings import LIMITS_RULE
from curator.core.findings import Findings

Totals = Counter[tuple[str, Any]]
"""Findings by (field, value), rows by ("rows", outcome), and the "limits" and "enforced" counts.

The key ("hypothesis", (hypothesis, severity, stage, rule)) counts the lines that share one."""


def compute_totals(findings: Findings) -> Totals:
    """Count `findings` by each summarized field, and their rows by outcome."""
    lines, totals = findings.lines, Totals()

    def add_counts(name: str, values: Any) -> None:
        for entry in values.drop_null().value_counts().to_pylist():
            totals[name, entry["values"]] += entry["counts"]

    def is_equal(name: str, value: str) -> Any:
        return pc.equal(lines[name], value)

    for name in ("severity", "action", "stage", "rule", "column"):
        add_counts(name, lines[name])
    hypotheses = pc.struct_field(lines["related"], "hypothesis")
    if hypotheses.null_count < len(lines):
        members = lines.select(["severity", "stage", "rule"]).add_column(0, "text", hypotheses)
        counts = members.drop_null().group_by(members.column_names).aggregate([([], "count_all")])
        for entry in counts.to_pylist():
            totals["hypothesis", tuple(map(entry.get, members.column_names))] = entry["count_all"]
    is_limit = pc.and_(is_equal("rule", LIMITS_RULE), is_equal("stage", "read"))
    add_counts("limits", lines["column_number"].filter(is_limit))
    is_resolved = pc.or_(is_equal("severity", "info"), is_equal("stage", "review"))
    totals["lines", "unsettled"] = len(is_resolved) - pc.sum(is_resolved, min_count=0).as_py()
    is_formula_fix = pc.and_(is_equal("stage", "formula"), is_equal("action", "corrected"))
    is_exempt = pc.or_(pc.or_(is_resolved, is_equal("action", "flagged")), is_formula_fix)
    add_counts("enforced", lines["rule"].filter(pc.invert(is_exempt)))
    rejected_rows = lines["row"].filter(is_equal("severity", "error")).unique()
    is_kept = pc.invert(pc.is_in(lines["row"], rejected_rows))
    totals["rows", "rejected"] = len(rejected_rows)
    masks = {"corrected": lines["new"].is_valid(), "warned": is_equal("severity", "warning")}
    for outcome, mask in masks.items():
        rows = lines["row"].filter(pc.and_(is_kept, mask))
        totals["rows", outcome] = len(rows.drop_null().unique())
    return totals
