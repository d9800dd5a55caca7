"""The terminal summary and the HTML report of a merge."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from curator._utils.text import format_count, format_table, round_number
from curator.multitable.agreement import AgreementScale
from curator.multitable.decisions import MergeDecisions
from curator.multitable.records import AlignedRecords
from curator.multitable.voting import VotingResult

MAX_CONFLICT_COUNT = 200  # in the report; merged.csv marks them all
MAX_VALUE_COUNT = 60  # distinct values of one conflict in the report
_MAX_LOCATION_COUNT = 4  # listed for one value
_MAX_PRINTED_PROPERTIES = 20
_MAX_PRINTED_NOTES = 10
STATUSES = ("agreed", "conflict", "single")
OUTCOMES = ("used", "outvoted", "copy", "failed", "unreadable", "overruled")


@dataclass
class MergeSummary:
    row_count: int
    material_count: int
    shared_material_count: int
    sources: list[dict[str, Any]]
    properties: list[dict[str, Any]]
    conditions: list[str]
    notes: list[str]
    stale_decisions: list[str]

    def count_outcome(self, outcome: str) -> int:
        return sum(source[outcome] for source in self.sources)

    @property
    def conflict_count(self) -> int:
        return sum(item["conflict"] for item in self.properties)


def summarize_merge(
    records: AlignedRecords,
    results: Mapping[int, VotingResult],
    provenance: pd.DataFrame,
    stale_decisions: list[str],
) -> MergeSummary:
    masks = {outcome: provenance["reason"].str.startswith(outcome) for outcome in OUTCOMES}
    counts = pd.DataFrame(masks | {"used": provenance["used"]}).groupby(provenance["file"]).sum()
    counts = counts.reindex([source.name for source in records.sources], fill_value=0)
    valid = records.values.loc[records.values["row"] >= 0, ["row", "source"]]
    pairs = valid.assign(row=records.row_materials[valid["row"]]).drop_duplicates()
    sources = [
        {"file": source.name, "sha256": source.sha256, "rows": source.row_count}
        | {outcome: int(counts.at[source.name, outcome]) for outcome in OUTCOMES}
        for source in sorted(records.sources, key=lambda source: source.name)
    ]
    properties = [_summarize_property(records, index, result) for index, result in results.items()]
    return MergeSummary(
        len(records.rows),
        pairs["row"].nunique(),
        int((pairs["row"].value_counts() > 1).sum()),
        sources,
        properties,
        list(records.rows.columns[1:]),
        records.notes,
        stale_decisions,
    )


def _summarize_property(
    records: AlignedRecords, index: int, result: VotingResult
) -> dict[str, Any]:
    group, statuses = records.properties[index], result.rows["status"].value_counts()
    columns = {
        (records.sources[item.source_index].name, item.header): result.reliabilities[
            item.source_index
        ]
        for item in group.series
    }
    return {
        "name": group.name,
        "header": group.header,
        "unit": group.unit and group.unit.text,
        "tolerance": str(result.scale.tolerance) or "0",
        **{status: int(statuses.get(status, 0)) for status in STATUSES},
        "copies": int((result.values["original"] != result.values.index).sum()),
        "columns": [
            {"file": file, "header": header, "reliability": round(float(reliability), 2)}
            for (file, header), reliability in sorted(columns.items())
        ],
    }


def format_summary(summary: MergeSummary) -> str:
    counts = {outcome: summary.count_outcome(outcome) for outcome in OUTCOMES}
    outcomes = ", ".join(
        format_count(count, "copy", "copies") if outcome == "copy" else f"{count:,} {outcome}"
        for outcome, count in counts.items()
        if count
    )
    materials = format_count(summary.material_count, "material")
    if len(summary.sources) > 1:
        materials += f", {summary.shared_material_count:,} of them in several sources"
    table = [["Property", *map(str.title, STATUSES), "Copies", "Tolerance"]] + [
        [item["header"], *(f"{item[key]:,}" for key in (*STATUSES, "copies")), item["tolerance"]]
        for item in summary.properties[:_MAX_PRINTED_PROPERTIES]
    ]
    lines = [
        f"{format_count(len(summary.sources), 'source')}: {format_count(summary.row_count, 'row')}"
        f" for {materials}",
        f"  {format_count(sum(counts.values()), 'value')}: {outcomes or 'none'}",
        *([f"  Conditions: {', '.join(summary.conditions)}"] if summary.conditions else []),
        *(f"  {note}" for note in summary.notes[:_MAX_PRINTED_NOTES]),
        *(
            f"  Stale decision, {reason}."
            for reason in summary.stale_decisions[:_MAX_PRINTED_NOTES]
        ),
        "",
        format_table(table, range(1, len(table[0]) - 1)),
    ]
    if len(summary.properties) > _MAX_PRINTED_PROPERTIES or len(summary.notes) > _MAX_PRINTED_NOTES:
        lines.append("The report lists the other properties and notes.")
    return "\n".join(lines)


def render_report(
    summary: MergeSummary,
    records: AlignedRecords,
    results: Mapping[int, VotingResult],
    provenance: pd.DataFrame,
    decisions: MergeDecisions | None,
) -> str:
    from curator.report.page import render_page

    return render_page(
        "merge.html",
        summary=summary,
        outcomes=OUTCOMES,
        conflicts=list(_iter_conflicts(records, results, provenance)),
        decisions=[entry.model_dump(exclude_defaults=True) for entry in decisions.entries]
        if decisions
        else [],
    )


def _iter_conflicts(
    records: AlignedRecords, results: Mapping[int, VotingResult], provenance: pd.DataFrame
) -> Iterator[dict[str, Any]]:
    """Yield the conflicts whose votes lie furthest from the chosen value, worst first."""
    if not results:
        return
    rows = pd.concat({index: result.rows for index, result in results.items()})
    worst = rows[rows["status"] == "conflict"].nlargest(MAX_CONFLICT_COUNT, "severity")
    reported = provenance[provenance["merged_row"].isin([row + 1 for _, row in worst.index])]
    cell_keys = [(records.properties[index].name, row + 1) for index, row in worst.index]
    is_listed = pd.MultiIndex.from_frame(reported[["property", "merged_row"]]).isin(cell_keys)
    by_cell = defaultdict(list)
    for line in reported[is_listed].itertuples():
        by_cell[line.property, line.merged_row].append(line)
    for (index, row), conflict in zip(worst.index, worst.to_dict("records"), strict=True):
        group = records.properties[index]
        formula, *cells = records.rows.iloc[row]
        values = _list_values(by_cell[group.name, row + 1], conflict["value"], results[index].scale)
        yield {
            "formula": formula,
            "property": group.name,
            "unit": str(group.unit or ""),
            "conditions": {
                header: "" if pd.isna(cell) else cell if isinstance(cell, str) else f"{cell:.15g}"
                for header, cell in zip(records.rows.columns[1:], cells, strict=True)
            },
            "row": row + 1,
            "value": round_number(conflict["value"]),
            "count": conflict["count"],
            "is_logarithmic": results[index].scale.is_logarithmic,
            "reported": values,
        }


def _list_values(reported: list[Any], chosen: float, scale: AgreementScale) -> list[dict[str, Any]]:
    """Describe the commonest distinct values, each with its `offset` on an axis from 0 to 1."""
    counts = Counter(sorted(line.value for line in reported if pd.notna(line.value)))
    shown = {chosen, min(counts), max(counts)}
    shown |= {value for value, _ in counts.most_common(MAX_VALUE_COUNT - len(shown))}
    values = np.array(sorted(shown))
    positions = scale.compute_positions(values) if scale.is_logarithmic else values / 2
    offsets = (positions - positions[0]) / (np.ptp(positions) or 1)
    lines: dict[float, list[Any]] = {value: [] for value in values.tolist()}
    for line in reported:
        if line.value in shown:
            lines[line.value].append(line)
    return [
        {
            "value": value,
            "text": f"{value:.6g}",
            "offset": offset,
            "is_chosen": value == chosen,
            "is_used": value == chosen or any(line.used for line in items),
            "vote_count": sum(not line.reason.startswith("copy") for line in items),
            "locations": [f"{line.file}, row {line.row}" for line in items[:_MAX_LOCATION_COUNT]],
            "other_count": max(len(items) - _MAX_LOCATION_COUNT, 0),
        }
        for (value, items), offset in zip(lines.items(), offsets.tolist(), strict=True)
    ]
