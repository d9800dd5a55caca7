"""The terminal summary: counts, the most important findings and the next step."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate, starmap
from pathlib import Path
from typing import Any

import pyarrow.compute as pc

from curator._utils.text import format_count, round_long_numbers
from curator.audit.run_summary import RunSummary
from curator.core.findings import Findings
from curator.report.hypotheses import count_folded_lines, count_hypothesis_lines, fold_hypotheses
from curator.tables.table import ReadMetadata

_MAX_RUN_FINDINGS = 7  # with the counts, one screen
_MAX_CHECK_FINDINGS = 50
_MAX_NOTES = 6
_MAX_LINE_LENGTH = 600  # characters; only a long cell or list reaches it
_MAX_QUOTATION_LENGTH = 80  # characters of a quoted cell, in a message that is too long


def format_run_summary(run_summary: RunSummary, output_directory: Path | None = None) -> str:
    lines = [
        *_format_counts(run_summary),
        *_format_notes(run_summary),
        *_format_findings(run_summary),
        *_format_next_step(run_summary, output_directory),
    ]
    return "\n".join(map(sanitize_line, lines))


def format_check_summary(run_summary: RunSummary, strict: bool) -> str:
    """Format the output of `curator check`, which lists more findings than a run does."""
    failures = run_summary.list_failures(strict)
    verdict = f"Failed: {', '.join(failures)}." if failures else "Passed."
    lines = [
        *_format_counts(run_summary),
        *_format_notes(run_summary),
        *_format_findings(run_summary, _MAX_CHECK_FINDINGS),
        "",
        verdict,
    ]
    return "\n".join(map(sanitize_line, lines))


def sanitize_line(line: str) -> str:
    """Replace control characters, and shorten `line` if it is over _MAX_LINE_LENGTH."""
    return shorten_message(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", line), _MAX_LINE_LENGTH)


def shorten_message(message: str, max_length: int) -> str:
    """Shorten a `message` that is over `max_length`: its long quotations first, then its middle.

    The start names the cell and the end has the remedy, so both stay, as does a suggestion.
    """
    if len(message) <= max_length:
        return message
    parts = message.split("`")
    parts[1::2] = [
        text if len(text) <= _MAX_QUOTATION_LENGTH else f"{text[:_MAX_QUOTATION_LENGTH]}…"
        for text in parts[1::2]
    ]
    if len(message := "`".join(parts)) <= max_length:
        return message
    suggested = re.search(r" Suggested \S{1,40}", message)
    half = (max_length - len(suggested[0] if suggested else "")) // 2 - 2
    if suggested and suggested.end() > half and suggested.start() < len(message) - half:
        return f"{message[:half]}…{suggested[0]} …{message[-half:]}"
    return f"{message[:half]} … {message[-half:]}"


def locate_file(row: int | None, metadata: ReadMetadata) -> str | None:
    """Return the name of the file that holds `row`, if the table has several files."""
    files = metadata.details.get("files", [])
    if row is None or len(files) < 2:
        return None
    return files[bisect_left(list(accumulate(entry["rows"] for entry in files)), row)]["file"]


def _format_counts(run_summary: RunSummary) -> Iterator[str]:
    rows, severities = run_summary.row_counts, run_summary.count_by("severity")
    yield (
        f"{run_summary.schema.metadata.name}: {format_count(rows['in'], 'row')} in,"
        f" {rows['kept']:,} kept, {rows['rejected']:,} rejected"
    )
    alarm_count = severities.get("error", 0) + severities.get("warning", 0)
    if dropped_count := alarm_count - run_summary.totals["lines", "unsettled"]:
        severities["error"] -= dropped_count
    for key, count in count_folded_lines(run_summary.totals).items():
        severities[key.severity] -= count
    actions = run_summary.count_by("action")
    changes = (
        f"{format_count(actions[action], 'cell')} {action}"
        for action in ("corrected", "blanked")
        if action in actions
    )
    severity_counts = (
        format_count(severities.get(key, 0), noun)
        for key, noun in (("error", "error"), ("warning", "warning"), ("info", "note"))
    )
    decided = f"{format_count(dropped_count, 'row')} dropped by decision" if dropped_count else ""
    yield "  " + "; ".join(filter(None, (", ".join(severity_counts), ", ".join(changes), decided)))
    for column, outcomes in list(run_summary.formula_counts.items())[:2]:
        yield f"  Formulas in {column}: {', '.join(starmap(_format_outcome, outcomes.items()))}"


def _format_outcome(outcome: str, reasons: dict[str, int]) -> str:
    detail = ", ".join(
        f"{count:,} {reason.replace('_', ' ')}" for reason, count in reasons.items() if reason
    )
    return f"{sum(reasons.values()):,} {outcome}{f' ({detail})' if detail else ''}"


def _format_notes(run_summary: RunSummary) -> Iterator[str]:
    notes = run_summary.assumptions
    yield from (f"  {note}" for note in notes[:_MAX_NOTES])
    if len(notes) > _MAX_NOTES:
        yield f"  ({len(notes) - _MAX_NOTES} more assumptions are in the manifest.)"
    if skipped := run_summary.schema.skipped_rules:
        ordered = sorted(skipped.items(), key=lambda item: item[1].startswith("no column"))
        named = ", ".join(f"{name} ({reason})" for name, reason in ordered[:2])
        yield (
            "  Not evaluated:"
            f" {named}{f' and {len(skipped) - 2} more' if len(skipped) > 2 else ''}."
        )
    if decisions := run_summary.decisions:
        yield f"  Decisions: {decisions['applied']:,} applied, {len(decisions['stale']):,} stale."
        yield from (
            f"    stale, line {entry['line']}: {entry['reason']}"
            for entry in decisions["stale"][:3]
        )


def select_top_findings(
    run_summary: RunSummary, count: int, findings: Findings | None = None
) -> list[tuple[dict[str, Any], int]]:
    """Return `count` errors and warnings, each with the number omitted for its rule.

    Every rule and column gets one finding before any gets a second. They are chosen from
    `findings`, by default all. Each has its `file`. One that stands for the `cell_count` lines
    of a hypothesis has that as its message.
    """
    lines = fold_hypotheses(findings or run_summary.findings)[0].lines
    alarms = lines.filter(
        pc.and_(pc.not_equal(lines["severity"], "info"), pc.not_equal(lines["stage"], "review"))
    )
    keys = (
        alarms.select(["severity", "rule", "score", "row", "column_number"])
        .append_column("has_no_suggestion", alarms["suggestion"].is_null())
        .to_pandas()
    )
    has_hypothesis = pc.struct_field(alarms["related"], "hypothesis").is_valid()
    keys["has_row"] = keys["row"].notna() & ~has_hypothesis.to_numpy(zero_copy_only=False)
    keys = keys.sort_values(
        ["severity", "has_row", "has_no_suggestion", "score"],
        ascending=[True, True, True, False],
        kind="stable",
    )
    rules = keys.groupby(["severity", "rule"])
    keys["rank_in_rule"], keys["total"] = rules.cumcount(), rules["rule"].transform("size")
    keys["rank_in_column"] = keys.groupby(
        ["severity", "rule", "column_number"], dropna=False
    ).cumcount()
    top_index = keys.sort_values(["rank_in_column", "rank_in_rule"], kind="stable").index[:count]
    selected = keys.loc[keys.index.isin(top_index)]
    ranks = selected.groupby(["severity", "rule"])["rank_in_rule"]
    is_last = selected["rank_in_rule"] == ranks.transform("max")
    omitted_counts = (selected["total"] - ranks.transform("size")).where(is_last, 0)
    records = list(Findings(alarms.take(selected.index.to_numpy())).iter_records())
    line_counts = count_hypothesis_lines(run_summary.totals)
    for record in records:
        record["file"] = locate_file(record["row"], run_summary.schema.metadata)
        record["cell_count"] = 0
        if hypothesis := (record["related"] or {}).get("hypothesis"):
            cell_count = line_counts[record["rule"], hypothesis].total() - (record["row"] is None)
            if cell_count > 1 and record["row"] is not None:
                record["message"] = _format_hypothesis(hypothesis, record)
                record["cell_count"] = cell_count
    return list(zip(records, omitted_counts.tolist(), strict=True))


def _format_hypothesis(hypothesis: str, first: dict[str, Any]) -> str:
    message = f"{hypothesis.removesuffix('.')}."
    if first["suggestion"] and first["old"]:
        message += (
            f" Suggested {first['suggestion']} for {first['old']} in row {first['row']}, and so on."
        )
    return round_long_numbers(message)


def _format_finding(finding: dict[str, Any]) -> str:
    """Format one finding from `select_top_findings` as one line."""
    if finding["row"] is None:
        location = "column" if finding["column"] is not None else "table"
    elif finding["cell_count"]:
        location = f"{finding['cell_count']:,} cells from row {finding['row']}"
    else:
        location = f"row {finding['row']}" + (f" ({finding['id']})" if finding["id"] else "")
    if finding["file"]:
        location += f" in {finding['file']}" + (
            f", line {finding['line']}" if finding["line"] else ""
        )
    action = "" if finding["action"] in ("flagged", "rejected") else f", {finding['action']}"
    return f"{finding['severity']:<7} {location}, {finding['rule']}{action}: {finding['message']}"


def _format_findings(run_summary: RunSummary, max_count: int = _MAX_RUN_FINDINGS) -> Iterator[str]:
    if important := select_top_findings(run_summary, max_count):
        yield from ("", "Look at these first:")
    for finding, omitted_count in important:
        suffix = f" [+{omitted_count:,} more]" if omitted_count else ""
        yield f"  {_format_finding(finding)}{suffix}"


def _format_next_step(run_summary: RunSummary, output_directory: Path | None) -> Iterator[str]:
    if output_directory is None:
        return
    yield ""
    report = output_directory / "report.html"
    outputs = f"The clean table and its report are in {output_directory}."
    if run_summary.unchecked:
        yield (
            "Next: the table was not fully checked. Correct the cause above and run again. The"
            f" report is {report}."
        )
    elif run_summary.totals["lines", "unsettled"]:
        yield (
            f"Next: settle the findings in {report}, save your decisions, and run again with"
            " --decisions."
        )
    elif rules := run_summary.rules_awaiting_units:
        yield f"Next: pass --unit to evaluate {format_count(len(rules), 'more rule')}. {outputs}"
    else:
        yield f"Nothing needs your attention. {outputs}"
    if not run_summary.schema.ruleset.file_digests and not run_summary.schema.columns_by_name:
        yield (
            "With no rules, nothing is rejected: `curator rules` lists packs, and `curator init`"
            " drafts a file."
        )
