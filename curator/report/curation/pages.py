"""The curation report as an HTML page, and its summary for notebooks."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from curator.audit.decisions import Decisions
from curator.audit.run_summary import RunSummary
from curator.chemistry import REASONS
from curator.core.findings import Findings, get_column_rule_key
from curator.pipeline.executor import Executor
from curator.report.curation import wording
from curator.report.curation.counts import STAGE_TITLES, RunCounts
from curator.report.curation.payload import build_payload
from curator.report.page import render_page
from curator.report.summary import select_top_findings

REPORT = "report.html"
_TOP_FINDING_COUNT = 6


def write_report(
    run_summary: RunSummary, executor: Executor, decisions: Decisions | None, output_directory: Path
) -> None:
    """Write report.html. Totals come from `executor`, as `run_summary` may hold only a part."""
    counts = RunCounts.from_run(run_summary, executor)
    data, shown = build_payload(run_summary, executor, decisions, counts)
    findings = Findings.concat(shown.values())
    page = render_page(
        "curation/report.html",
        run_summary=run_summary,
        schema=run_summary.schema,
        row_outcomes=counts.row_outcomes,
        stages=list(counts.iter_stages(_list_executed_stages(run_summary))),
        top_findings=select_top_findings(run_summary, _TOP_FINDING_COUNT, findings),
        omitted_count=counts.groups.total() - len(findings),
        sources=counts.list_worst_sources(executor),
        rules=list(_describe_rules(run_summary)),
        rule_files=wording.format_rule_files(run_summary.schema),
        titles={key: wording.describe_group(key, run_summary.schema).title for key in shown},
        refusals=REASONS,
        methods=wording.format_methods_paragraph(run_summary, decisions),
        data=data,
    )
    (output_directory / REPORT).write_text(page, "utf-8", errors="replace", newline="\n")


def render_notebook_summary(run_summary: RunSummary) -> str:
    """Render HTML without scripts or style sheets, which a notebook would leak or strip."""
    top_findings = select_top_findings(run_summary, _TOP_FINDING_COUNT)
    return render_page(
        "curation/notebook.html",
        run_summary=run_summary,
        schema=run_summary.schema,
        top_findings=top_findings,
    )


def _list_executed_stages(run_summary: RunSummary) -> list[str]:
    schema, stage_counts = run_summary.schema, run_summary.count_by("stage")
    ran = {
        "review": bool(run_summary.decisions),
        "formula": bool(schema.formula_columns),
        "relation": bool(schema.rules),
        "sample": run_summary.depth == "all",
    }
    return [stage for stage in STAGE_TITLES if ran.get(stage, True) or stage in stage_counts]


def _describe_rules(run_summary: RunSummary) -> Iterator[dict[str, Any]]:
    """Yield each rule with its row counts: row rules first, then column rules."""
    schema, counts = run_summary.schema, run_summary.rule_counts
    for name, rule in wording.get_effective_rules(schema).items():
        is_skipped = rule.is_statistical and run_summary.depth != "all"
        reason = {"reason": "left out by --rules-only"} if is_skipped else {}
        description = {
            "name": name,
            "statement": wording.describe_rule(rule, schema),
            "why": rule.why,
        }
        yield description | {"column": False, "reason": None} | reason | counts[name]
    for name, column in schema.columns_by_name.items():
        if column.spec is not None:
            description = {
                "name": column.label,
                "statement": wording.describe_column_spec(column),
                "why": column.spec.description,
            }
            key = get_column_rule_key(name) if name in schema.ruleset.rules else name
            yield description | {"column": True, "reason": None} | counts[key]
