"""The JSON data that the page's script reads, limited in size."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

import numpy as np
import orjson
from markupsafe import Markup

from curator.audit.decisions import Decisions, get_table_name
from curator.audit.run_summary import RunSummary
from curator.checks.relations.correlation import CorrelationRule
from curator.checks.relations.equations import EquationRule
from curator.checks.relations.series import SeriesRule
from curator.core.findings import Findings
from curator.core.schema import BoundColumn, BoundSchema, sample_row_numbers
from curator.expressions.parser import is_column
from curator.pipeline.executor import Executor
from curator.report.curation.counts import STAGE_TITLES, RunCounts
from curator.report.curation.earlier_decisions import describe_earlier_file
from curator.report.curation.excerpt import (
    MAX_CELL_LENGTH,
    build_excerpt,
    collect_rows,
)
from curator.report.curation.finding_groups import select_page_findings
from curator.report.curation.page_findings import (
    add_members,
    add_passages,
    describe_groups,
    get_column_indices,
)
from curator.report.curation.side_effects import add_side_effects
from curator.report.curation.wording import DETECTOR_NAMES, describe_rule
from curator.report.hypotheses import GroupKey, fold_hypotheses

_MAX_PAYLOAD_BYTES = 8_000_000  # small enough to send by email
_MAX_FINDINGS = 3000
_MAX_MEMBERS = 10_000  # audit lines of findings that have many
_MIN_FINDINGS = 50  # however wide the table
_MAX_UNSAMPLED_CELLS = 300_000  # a table up to this size is held whole
_SAMPLE_CELLS = 120_000
_FINDING_CELLS = 60_000  # in the rows with findings
_KEY_LENGTH = 24  # hexadecimal digits
_MAX_TSNE_ROWS, _MAX_TSNE_COLUMNS = 500, 100


def build_payload(
    run_summary: RunSummary, executor: Executor, decisions: Decisions | None, counts: RunCounts
) -> tuple[Markup, dict[GroupKey, Findings]]:
    """Return JSON that is safe inside a script element, and the findings that it holds."""
    schema, fraction = run_summary.schema, 1.0
    width = len(schema.columns)
    max_count, max_member_count, sample_size = _MAX_FINDINGS, _MAX_MEMBERS, schema.row_count
    if schema.row_count * width > _MAX_UNSAMPLED_CELLS:
        max_count = min(max_count, max(_FINDING_CELLS // width, _MIN_FINDINGS))
        max_member_count, sample_size = max_count, _SAMPLE_CELLS // width
    folded, members = fold_hypotheses(run_summary.findings)
    while True:
        shown = select_page_findings(folded, int(max_count * fraction))
        sample = sample_row_numbers(schema.row_count, schema.seed, int(sample_size * fraction**2))
        groups = describe_groups(run_summary, shown, counts)
        add_members(groups, members, run_summary, int(max_member_count * fraction))
        content = _build_rows(run_summary, executor, groups, sample)
        text = _dump_json({"groups": groups} | content | _describe_table(run_summary, counts))
        if len(text) <= _MAX_PAYLOAD_BYTES or max_count * fraction < 1:
            break
        fraction *= 0.5
    review = _dump_json(_describe_decisions(run_summary, decisions, schema.metadata.sha256 or text))
    return Markup(f'{{"run":{text.decode()},"review":{review.decode()}}}'), shown


def _dump_json(content: Any) -> bytes:
    options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS
    return orjson.dumps(content, option=options).replace(b"<", b"\\u003c")


def _build_rows(
    run_summary: RunSummary, executor: Executor, groups: list[dict[str, Any]], sample: np.ndarray
) -> dict[str, Any]:
    """Collect the rows of `sample` and of the findings, and add to those what the rows tell."""
    schema = executor.schema
    findings = [finding for group in groups for finding in group["findings"]]
    lines = [line for finding in findings for line in finding.get("members", [finding])]
    finding_rows = np.unique(np.array([line["row"] for line in lines if "row" in line], np.int64))
    related = dict.fromkeys(row for finding in findings for row in finding.get("rows", ()))
    related_rows = [*related][: max(len(finding_rows), len(sample))]
    rows = np.unique(np.concatenate([finding_rows, sample, np.array(related_rows, np.int64)]))
    dataset = collect_rows(executor, rows)
    add_side_effects(dataset, findings)
    add_passages(dataset, findings)
    failing = {group["rule"] for group in groups}
    equations = [
        rule
        for rule in schema.rules
        if rule.name in failing and isinstance(rule, EquationRule) and rule.comparison
    ]
    excerpt = build_excerpt(executor, dataset, run_summary.findings, equations)
    return {
        "rows": excerpt | {"sample": sample},
        "equations": {rule.name: _label_sides(rule, schema) for rule in equations},
        "clusters": _sample_clusters(schema),
    }


def _label_sides(rule: EquationRule, schema: BoundSchema) -> dict[str, Any]:
    assert rule.comparison is not None
    left, right = (
        schema[side.id].label if is_column(side) else rule.typeset(schema, side)
        for side in rule.comparison
    )
    column = schema.columns_by_name.get(getattr(rule.comparison[0], "id", ""))
    return {"left": left, "right": right, "unit": column and column.unit and column.unit.text}


def _sample_clusters(schema: BoundSchema) -> dict[str, Any] | None:
    clusters = schema.clusters
    if clusters is None:
        return None
    indices = sample_row_numbers(len(clusters.rows), schema.seed, _MAX_TSNE_ROWS) - 1
    return {
        "of": len(clusters.rows),
        "rows": clusters.rows[indices],
        "descriptors": np.ascontiguousarray(
            clusters.descriptors[indices, :_MAX_TSNE_COLUMNS].round(2)
        ),
        "byDescriptors": clusters.by_descriptors[indices],
        "byTarget": None if clusters.by_target is None else clusters.by_target[indices],
    }


def _describe_table(run_summary: RunSummary, counts: RunCounts) -> dict[str, Any]:
    schema = run_summary.schema
    roles = {
        "id": schema.id,
        "target": schema.target,
        "source": schema.group,
        "formula": next(iter(schema.formula_columns), None),
    }
    return {
        "total": schema.row_count,
        "longestCell": MAX_CELL_LENGTH,
        "stages": STAGE_TITLES,
        "detectors": DETECTOR_NAMES,
        "files": [
            [file["file"], file["rows"]] for file in schema.metadata.details.get("files", ())
        ],
        "columns": [_describe_column(column, schema) for column in schema.columns],
        "roles": {role: column and column.index for role, column in roles.items()},
        "correlations": list(_describe_correlations(run_summary)),
        "series": list(_describe_series(schema)),
        "agreement": [[*pair, rows] for pair, rows in sorted(counts.detector_overlap.items())],
    }


def _describe_column(column: BoundColumn, schema: BoundSchema) -> dict[str, Any]:
    allowed, spec = column.allowed_range, column.spec
    return {
        "header": column.header,
        "label": column.label[:80],
        "numeric": column.is_numeric,
        "measured": column.is_numeric and not column.is_identifier,
        "formula": column.type == "formula",
        "comma": column.decimal_comma,
        "name": column.name,
        "allowed": [allowed.low, allowed.high],
        "isOpen": [allowed.is_low_open, allowed.is_high_open],
        "isInteger": column.is_declared and column.type == "int",
        "isRequired": spec is not None and not spec.nullable,
        "values": spec and spec.values,
        "equations": [
            rule.typeset(schema)
            for rule in schema.rules
            if isinstance(rule, EquationRule)
            and rule.on_fail != "flag"
            and column.name in rule.check.columns
        ],
    }


def _describe_correlations(run_summary: RunSummary) -> Iterator[dict[str, Any]]:
    for rule in run_summary.schema.rules:
        if isinstance(rule, CorrelationRule):
            columns = get_column_indices(rule.correlation, run_summary.schema)
            yield {"rule": rule.name, "columns": columns, "expect": rule.expect}


def _describe_series(schema: BoundSchema) -> Iterator[dict[str, Any]]:
    for rule in schema.rules:
        if isinstance(rule, SeriesRule):
            yield {
                "rule": rule.name,
                "columns": get_column_indices(rule.series, schema),
                "by": get_column_indices(rule.by, schema),
                "along": schema[rule.along].index,
            }


def _compute_key(identity: object) -> str:
    return hashlib.sha256(repr(identity).encode()).hexdigest()[:_KEY_LENGTH]


def _describe_decisions(
    run_summary: RunSummary, decisions: Decisions | None, table_digest: str | bytes
) -> dict[str, Any]:
    """Describe the earlier decisions, and the keys under which the browser stores new ones."""
    schema, metadata = run_summary.schema, run_summary.schema.metadata
    identity = (
        decisions and decisions.sha256,
        (list(schema.ruleset.file_digests.values()), run_summary.depth, schema.seed),
        [
            (column.name, column.type, str(column.unit), str(column.allowed_range))
            for column in schema.columns
        ],
        [(rule.name, rule.on_fail, describe_rule(rule, schema)) for rule in schema.rules],
    )
    stem = " ".join([PurePath(metadata.name).stem, str(metadata.details.get("sheet") or "")])
    return {
        "tableKey": _compute_key((table_digest, metadata.name, metadata.details)),
        "runKey": _compute_key(identity),
        "table": get_table_name(metadata),
        "file": f"{'-'.join(re.findall(r'[\w.-]+', stem)).lstrip('.-') or 'table'}.decisions.yaml",
    } | describe_earlier_file(decisions, run_summary.findings)
