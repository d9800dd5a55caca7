"""The rules that a kept row would break if a suggestion in it were accepted."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import numpy as np
import pyarrow as pa

from curator.checks.cells.values import ValueCheck
from curator.checks.relations.equations import EquationRule
from curator.checks.relations.unique import UniqueRule
from curator.core.dataset import Dataset
from curator.expressions.scope import Scope

type _Finding = dict[str, Any]


def add_side_effects(dataset: Dataset, findings: Sequence[_Finding]) -> None:
    """Add to each finding, or its members, the `{rule: reason}` that its suggestion breaks.

    `breaks` is for that suggestion alone, and `breaksTogether` for all of the row's. The cells of
    one hypothesis count as one suggestion. `dataset` holds the rows of `findings`.
    """
    schema = dataset.schema
    if not (schema.rules or schema.columns_by_name):
        return
    kept_rows = set(dataset.row_numbers[dataset.kept].tolist())
    by_row: dict[int, dict[int, list[_Finding]]] = defaultdict(lambda: defaultdict(list))
    for index, finding in enumerate(findings):
        for cell in finding.get("members", [finding]):
            is_pending = {"suggestion", "column"} <= cell.keys() and "new" not in cell
            if is_pending and cell.get("row") in kept_rows:
                by_row[cell["row"]][index].append(cell)
    if not by_row:
        return
    if not any(isinstance(rule, UniqueRule) for rule in schema.rules):
        dataset = dataset.take(dataset.get_row_indices(sorted(by_row)))
    # Each trial applies at most one suggestion to each row.
    trials = [
        ("breaks", [finding for cells in suggestions for finding in cells])
        for suggestions in zip_longest(*(row.values() for row in by_row.values()), fillvalue=())
    ]
    several = [cells for row in by_row.values() if len(row) > 1 for cells in row.values()]
    trials.append(("breaksTogether", [finding for cells in several for finding in cells]))
    known = {(row, rule) for row, rule, _ in _iter_failures(dataset)}
    for key, accepted in filter(lambda trial: trial[1], trials):
        reasons: dict[int, dict[str, str]] = defaultdict(dict)
        for row, rule, reason in _iter_failures(_apply_suggestions(dataset, accepted)):
            if (row, rule) not in known:
                reasons[row][rule] = reason
        for finding in accepted:
            if finding["row"] in reasons:
                finding[key] = reasons[finding["row"]]


def _apply_suggestions(dataset: Dataset, findings: Sequence[_Finding]) -> Dataset:
    changed = replace(dataset, changes=dict(dataset.changes), _parsed_numbers={}, _encoded_texts={})
    by_column: dict[int, dict[int, str]] = defaultdict(dict)
    for finding in findings:
        by_column[finding["column"]][finding["row"]] = finding["suggestion"]
    for index, texts in by_column.items():
        column = dataset.schema.columns[index]
        changed.set_cells(column, np.array(list(texts)), pa.chunked_array([list(texts.values())]))
    return changed


def _iter_failures(dataset: Dataset) -> Iterator[tuple[int, str, str]]:
    """Yield the row number, rule name and reason of each failure that does more than flag."""
    schema, rows = dataset.schema, dataset.row_numbers
    for column in schema.columns:
        if column.spec is not None and column.spec.on_fail != "flag":
            for violation in ValueCheck([column]).find_violations(dataset, column)[0]:
                for row in rows[violation.indices].tolist():
                    yield row, str(column.name), f"{column.label} would not be an allowed value"
    for rule in schema.rules:
        if isinstance(rule, EquationRule) and rule.on_fail != "flag":
            reason = f"{rule.typeset(schema)} would not hold"
            for row in rows[rule.evaluate_rows(Scope(dataset)).fails].tolist():
                yield row, rule.name, reason
        elif isinstance(rule, UniqueRule) and rule.on_fail != "flag":
            _, indices, first_indices = rule.find_duplicates(dataset)
            is_copy = indices != first_indices
            pairs = rows[np.stack([indices[is_copy], first_indices[is_copy]], axis=1)].tolist()
            for copy, original in pairs:
                yield copy, rule.name, f"it would repeat row {original}"
                yield original, rule.name, f"row {copy} would repeat it"
