"""Matching of decisions to rows and cells, and their conversion into findings."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from curator.audit.decisions import (
    Decision,
    DecisionResolution,
    Decisions,
    Entry,
    Note,
    NoteResolution,
    get_table_name,
)
from curator.audit.fingerprints import build_fingerprints, hash_rows, parse_fingerprint_hash
from curator.checks.base import RowCheck
from curator.checks.cells.cell_parsing import parse_in_column_unit
from curator.chemistry import parse_formula
from curator.core.dataset import Dataset
from curator.core.findings import NOTE, REJECT, RESPELL, Findings
from curator.core.resolved_decisions import WHOLE_TABLE, ResolvedDecisions, RowDecision
from curator.core.schema import BoundColumn, BoundSchema
from curator.errors import RuleError, suggest_nearest_choice

type _PartitionMapper = Callable[[Callable[[Dataset], Any]], list[Any]]

_RULE = "decision"
_OUTCOMES = {"set": RESPELL, "keep": NOTE, "drop": REJECT}
_PARTICIPLES = {"set": "Set", "keep": "Kept", "drop": "Dropped"}
_RESOLUTION_ORDER = {"set": 0, "drop": 0, "keep": 1}  # a keep may refer to a value that was set
_MAX_LISTED_ROWS = 5  # row numbers in one error message


class _Row(NamedTuple):
    number: int
    id: str | None
    hash: int
    cells: Sequence[str]


@dataclass
class DecisionCheck(RowCheck):
    """The check that applies resolved decisions before any rule is evaluated."""

    stage = "review"
    by_row: dict[int, list[DecisionResolution]]
    stale: list[dict[str, Any]]

    def check_rows(self, dataset: Dataset) -> Findings:
        batches = defaultdict(list)
        for row in np.intersect1d(list(self.by_row), dataset.row_numbers).tolist():
            for resolution in self.by_row[row]:
                batches[resolution.decision.kind, resolution.column_number].append(resolution)
        return Findings.concat(
            dataset.build_findings(
                dataset.schema.columns[number - 1] if number else None,
                dataset.get_row_indices([resolution.row for resolution in batch]),
                _OUTCOMES[kind],
                stage=self.stage,
                rule=_RULE,
                **_build_finding_fields(batch),
            )
            for (kind, number), batch in batches.items()
        )

    def build_table_findings(self, schema: BoundSchema) -> Findings:
        """Return a finding for each `whole_table` decision."""
        resolutions = self.by_row.get(WHOLE_TABLE, [])
        numbers = [resolution.column_number for resolution in resolutions]
        return Findings.from_fields(
            len(resolutions),
            stage=self.stage,
            rule=_RULE,
            column=[number and schema.columns[number - 1].header for number in numbers],
            column_number=numbers,
            **NOTE._asdict(),
            **_build_finding_fields(resolutions),
        )


def _build_finding_fields(resolutions: Sequence[DecisionResolution]) -> dict[str, list[Any]]:
    decisions = [resolution.decision for resolution in resolutions]
    notes = [(decision.note or "").strip().removesuffix(".") for decision in decisions]
    return {
        "new": [decision.set for decision in decisions],
        "message": [
            f"{_PARTICIPLES[decision.kind]} by a decision{note and ': '}{note}."
            for decision, note in zip(decisions, notes, strict=True)
        ],
        "related": [{"rules": decision.rules} if decision.rule else None for decision in decisions],
    }


def resolve_decisions(
    decisions: Decisions, schema: BoundSchema, map_partitions: _PartitionMapper
) -> tuple[DecisionCheck, ResolvedDecisions]:
    """Match each decision to its row. Return the check that applies them, and their index."""
    rows = _find_rows_by_name([*decisions.entries, *decisions.notes], schema, map_partitions)
    _check_table(decisions, schema, rows)
    resolutions: dict[int, DecisionResolution] = {}
    by_row: dict[int, list[DecisionResolution]] = defaultdict(list)
    row_decisions: dict[int, list[RowDecision]] = defaultdict(list)
    ordered = sorted(enumerate(decisions.entries), key=lambda pair: _RESOLUTION_ORDER[pair[1].kind])
    for index, decision in ordered:
        resolution = _resolve_decision(decision, schema, rows[decision.row_name], by_row)
        resolutions[index] = resolution
        row, number = resolution.row, resolution.column_number
        if row is not None and not resolution.stale:
            header = schema.columns[number - 1].header if number else None
            rules: Sequence[str | None] = decision.rules or [None]
            row_decisions[row] += [
                RowDecision(index, decision.kind, rule, number, header) for rule in rules
            ]
            by_row[row].append(resolution)
    for row_resolutions in by_row.values():
        _check_conflicts(row_resolutions, schema)
    applied = {row: _merge_repeats(entries) for row, entries in by_row.items()}
    decisions.applied = [entry.decision for entry in chain(*applied.values())]
    decisions.note_resolutions = [
        _resolve_note(note, schema, rows[note.row_name]) for note in decisions.notes
    ]
    decisions.resolutions = [resolutions[index] for index in sorted(resolutions)]
    statistical_rules = frozenset(rule.name for rule in schema.rules if rule.is_statistical)
    resolved = ResolvedDecisions(dict(row_decisions), statistical_rules)
    stale = [
        {"line": decision.location.line, "reason": reason, **decision.to_dict()}
        for decision, *_, reason in decisions.resolutions
        if reason
    ]
    return DecisionCheck(applied, stale), resolved


def _check_table(decisions: Decisions, schema: BoundSchema, rows: dict[str, list[_Row]]) -> None:
    """Raise RuleError if the decisions were made for another table.

    A file name that differs is no proof, as tables get renamed. So they still apply if most of
    those that a fingerprint or an `old` value can confirm are confirmed.
    """
    name = get_table_name(schema.metadata)
    if decisions.table not in (None, name) and decisions.entries:
        confirmable = [entry for entry in decisions.entries if entry.fingerprint or entry.old]
        confirmed_count = 0
        for entry in confirmable:
            with suppress(RuleError):
                resolution = _resolve_decision(entry, schema, rows[entry.row_name], {})
                confirmed_count += not resolution.stale
        if 2 * confirmed_count <= len(confirmable):
            raise decisions.document.build_error(
                ("table",),
                f"This file belongs to {decisions.table}, not to {name}.",
                "Give that table's own decisions. If it was only renamed, correct `table`.",
            )
    with_id = next((entry for entry in decisions.entries if entry.id is not None), None)
    if with_id and schema.id is None:
        raise with_id.location.build_error(
            f"This decision names its row by `id`, but no id column is known for {name}.",
            "Check that the file belongs to this table, and add `id: COLUMN` to the rules.",
        )


def _find_rows_by_name(
    entries: Sequence[Entry], schema: BoundSchema, map_partitions: _PartitionMapper
) -> dict[str, list[_Row]]:
    """Map each `Entry.row_name` to the rows that have that id, number or fingerprint."""
    ids = [entry.id.strip() for entry in entries if entry.id is not None]
    hashes = [parse_fingerprint_hash(entry.fingerprint) for entry in entries if entry.fingerprint]
    numbers = [entry.row for entry in entries if entry.row and entry.row <= schema.row_count]
    select_rows = partial(_select_rows, ids, numbers, np.array(hashes, np.uint64))
    rows = list(chain(*map_partitions(select_rows)))
    by_name: dict[str, list[_Row]] = defaultdict(list)
    for row, fingerprint in zip(rows, build_fingerprints(row.hash for row in rows), strict=True):
        by_name[f"fingerprint {fingerprint}"].append(row)
        by_name[f"number {row.number}"].append(row)
        if row.id is not None:
            by_name[f"id {row.id}"].append(row)
    return by_name


def _select_rows(
    ids: list[str], row_numbers: list[int], hashes: np.ndarray, dataset: Dataset
) -> list[_Row]:
    """Return the rows of `dataset` that are among `ids`, `row_numbers` or `hashes`."""
    is_selected, id_column = np.isin(dataset.row_numbers, row_numbers), dataset.schema.id
    if ids and id_column:
        row_ids = pc.utf8_trim_whitespace(dataset.get_text(id_column))
        is_selected |= pc.is_in(row_ids, pa.array(ids, row_ids.type)).to_numpy()
    if len(hashes):
        is_selected |= np.isin(hash_rows(dataset), hashes)
    indices = np.flatnonzero(is_selected)
    texts = (dataset.get_text(column, indices).to_pylist() for column in dataset.schema.columns)
    numbers = dataset.row_numbers[indices].tolist()
    row_hashes = hash_rows(dataset, indices).tolist()
    return [
        _Row(number, cells[id_column.index].strip() if id_column else None, row_hash, cells)
        for number, row_hash, *cells in zip(numbers, row_hashes, *texts, strict=True)
    ]


def _resolve_decision(
    decision: Decision,
    schema: BoundSchema,
    rows: list[_Row],
    earlier: dict[int, list[DecisionResolution]],
) -> DecisionResolution:
    """Match `decision` to its row and column, or mark it stale if `old` no longer matches."""
    named_column = _find_named_column(decision, schema)
    if decision.whole_table:
        number = named_column.index + 1 if named_column else None
        return DecisionResolution(decision, WHOLE_TABLE, number)
    if not rows:
        return DecisionResolution(decision, stale=f"no row has the {decision.row_name}")
    if len(rows) > 1:
        numbers = ", ".join(str(row.number) for row in rows[:_MAX_LISTED_ROWS])
        raise decision.location.build_error(
            f"The {decision.row_name} fits several rows ({numbers}).",
            "Name the row by its `fingerprint`, as the report does.",
        )
    (row,) = rows
    columns = [named_column] if named_column else _list_implied_columns(decision, schema)
    set_values = {other.column_number: other.decision.set for other in earlier.get(row.number, ())}
    for column in columns:
        # A decision may keep a value that another decision set and a rule then flagged.
        set_value = set_values.get(column.index + 1) if decision.keep else None
        cells = row.cells[column.index], set_value
        if any(_matches_old_value(column, cell, decision.old) for cell in cells):
            return DecisionResolution(decision, row.number, column.index + 1)
    if not columns:
        return DecisionResolution(decision, row.number)
    stale = f"the row no longer holds `{decision.old}`"
    if len(columns) == 1:
        stale = f"{columns[0].label} is now `{row.cells[columns[0].index]}`, not `{decision.old}`"
    return DecisionResolution(decision, row.number, stale=stale)


def _resolve_note(note: Note, schema: BoundSchema, rows: list[_Row]) -> NoteResolution:
    """Match `note` to its row and column. A note that matches nothing is no error."""
    with suppress(RuleError):
        column = _find_named_column(note, schema)
        row = rows[0].number if len(rows) == 1 else None
        return NoteResolution(note, row, column.index + 1 if column else None)
    return NoteResolution(note, None, None)


def _find_named_column(decision: Entry, schema: BoundSchema) -> BoundColumn | None:
    """Return the column given by `column` and `column_number`, or None if both are absent."""
    name, number = decision.column, decision.column_number
    if name is None and number is None:
        return None
    columns = [
        column for column in schema.columns if name is None or column.header.strip() == name.strip()
    ]
    if not columns and name in schema.columns_by_name:
        return schema[name]
    if number and (name is None or len(columns) > 1):
        columns = [column for column in columns if column.index + 1 == number]
    if len(columns) > 1:
        problem = f"The table has more than one column `{name}`."
        raise decision.location.build_error(problem, "Add its `column_number`.")
    if not columns:
        description = (
            f"`{name}`" if number is None else f"{f'`{name}` ' if name else ''}at place {number}"
        )
        remedy = suggest_nearest_choice(name or "", [column.header for column in schema.columns])
        raise decision.location.build_error(f"The table has no column {description}.", remedy)
    return columns[0]


def _list_implied_columns(decision: Decision, schema: BoundSchema) -> list[BoundColumn]:
    """Return the columns that may hold `old`, for a decision that names no column."""
    name = next(iter(decision.rules), "")
    rule = schema.ruleset.rules.get(name)
    if rule is None and name in schema.columns_by_name:
        return [schema[name]]
    if decision.old is None:
        return []
    if rule is None:
        return schema.columns
    return schema.get_stored_columns(rule.get_required_columns())


def _matches_old_value(column: BoundColumn, cell: str | None, old: str | None) -> bool:
    """Compare `cell` with `old` by value, so that a normalized spelling matches too."""
    if cell is None:
        return False
    if old is None or cell.strip() == old.strip():
        return True
    if column.type == "formula":
        return (key := parse_formula(cell).key) is not None and key == parse_formula(old).key
    old_values = np.array(
        [parse_in_column_unit(column, old).value, pd.to_numeric(old, errors="coerce")], float
    )
    return bool((old_values == parse_in_column_unit(column, cell).value).any())


def _merge_repeats(resolutions: list[DecisionResolution]) -> list[DecisionResolution]:
    """Merge the decisions on one row that have the same effect, with all their rules and notes."""
    by_effect = defaultdict(list)
    for resolution in resolutions:
        by_effect[_get_effect_key(resolution)].append(resolution)
    merged = []
    for first, *repeats in by_effect.values():
        if repeats:
            decisions = [resolution.decision for resolution in (first, *repeats)]
            rules = dict.fromkeys(chain(*(decision.rules for decision in decisions)))
            notes = dict.fromkeys(decision.note for decision in decisions if decision.note)
            changes = {"rule": list(rules) or None, "note": "; ".join(notes)}
            first = first._replace(decision=first.decision.model_copy(update=changes))
        merged.append(first)
    return merged


def _get_effect_key(resolution: DecisionResolution) -> tuple[object, ...]:
    """Return a key that is equal for decisions with the same effect on a row."""
    decision = resolution.decision
    if decision.drop:
        return ("drop",)
    if not decision.keep:
        return ("set", resolution.column_number, decision.set)
    if resolution.row and resolution.column_number:  # a cell is kept under every rule
        return ("keep", resolution.column_number)
    return ("keep", resolution.column_number, *decision.rules)


def _check_conflicts(resolutions: list[DecisionResolution], schema: BoundSchema) -> None:
    """Raise RuleError if two decisions on one row contradict each other."""
    for pair in combinations(resolutions, 2):
        if len(set(map(_get_effect_key, pair))) > 1 and _are_conflicting(*pair, schema):
            first, second = sorted(
                (entry.decision for entry in pair), key=lambda entry: entry.location.line or 0
            )
            raise second.location.build_error(
                f"This decision on the row with {second.row_name} conflicts with the one on "
                f"line {first.location.line}.",
                "Remove one of them.",
            )


def _are_conflicting(
    earlier: DecisionResolution, later: DecisionResolution, schema: BoundSchema
) -> bool:
    """Test two decisions on one row, given in the order of `_RESOLUTION_ORDER`."""
    first, second, number = earlier.decision, later.decision, earlier.column_number
    if first.drop or second.drop:
        return True
    if first.keep or number is None or number != later.column_number:
        return False
    has_kept_value = second.keep and second.old is not None
    return not (
        has_kept_value and _matches_old_value(schema.columns[number - 1], first.set, second.old)
    )
