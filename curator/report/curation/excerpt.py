"""The rows embedded in the page: a sample of the table, and the rows of its findings."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from curator.audit.fingerprints import (
    find_candidate_rows,
    format_fingerprint,
    hash_cells,
    hash_rows,
    select_distinguishing_columns,
)
from curator.checks.relations.equations import EquationRule
from curator.core.dataset import Dataset
from curator.core.findings import Findings
from curator.expressions.scope import Scope
from curator.pipeline.executor import Executor

MAX_CELL_LENGTH = 300  # characters; one more marks a truncated cell for the page
_CONTEXT_LENGTH = 300  # characters of a long passage kept on each side of a span


def collect_rows(executor: Executor, rows: np.ndarray) -> Dataset:
    """Return the rows with the ascending numbers `rows` as one dataset."""
    partitions = executor.map_partitions(partial(_select_rows, rows))
    partitions = [partition for partition in partitions if len(partition)] or partitions[:1]
    return partitions[0] if len(partitions) == 1 else Dataset.concat(executor.schema, partitions)


def build_excerpt(
    executor: Executor, dataset: Dataset, findings: Findings, equations: Sequence[EquationRule]
) -> dict[str, Any]:
    """Describe the rows of `dataset`: cells, flags, fingerprints and both sides of `equations`."""
    columns = executor.schema.columns
    return {
        "numbers": dataset.row_numbers,
        "kept": dataset.kept.astype(np.uint8),
        "cells": [_truncate_cells(dataset.get_text(column)) for column in columns],
        "originalCells": [dict(_get_original_cells(dataset, column.index)) for column in columns],
        "flagged": _list_flagged_rows(findings, dataset.row_numbers),
        "sides": {rule.name: _evaluate_sides(dataset, rule) for rule in equations},
        "fingerprints": _list_fingerprints(executor, dataset),
    }


def split_passage(text: str, spans: Sequence[dict[str, Any]]) -> list[tuple[str, str | None]]:
    """Split `text` at the sorted `spans` into (text, role) pairs, shortening what lies between."""
    segments: list[tuple[str, str | None]] = []
    end = 0
    for span in spans:
        segments.append((_shorten_context(text[end : span["start"]]), None))
        end = span["end"]
        segments.append((text[span["start"] : end], span["role"]))
    return [*segments, (_shorten_context(text[end:]), None)]


def _shorten_context(text: str) -> str:
    if len(text) <= 3 * _CONTEXT_LENGTH:
        return text
    return f"{text[:_CONTEXT_LENGTH]} […] {text[-_CONTEXT_LENGTH:]}"


def _list_flagged_rows(findings: Findings, rows: np.ndarray) -> dict[int, np.ndarray]:
    """Map each column index, or -1 for whole rows, to those of `rows` with an error or warning."""
    lines = findings.lines.select(["row", "column_number", "severity", "stage"])
    is_fault = pc.not_equal(lines["severity"], "info")
    lines = lines.filter(pc.and_(is_fault, pc.not_equal(lines["stage"], "review")))
    line_rows = lines["row"].fill_null(0).to_numpy()
    indices = lines["column_number"].fill_null(0).to_numpy() - 1
    is_held = np.isin(line_rows, rows)
    line_rows, indices = line_rows[is_held], indices[is_held]
    return {index: np.unique(line_rows[indices == index]) for index in np.unique(indices).tolist()}


def _select_rows(rows: np.ndarray, dataset: Dataset) -> Dataset:
    indices = dataset.get_row_indices(rows)
    is_present = indices < len(dataset)
    return dataset.take(
        indices[is_present][dataset.row_numbers[indices[is_present]] == rows[is_present]]
    )


def _truncate_cells(text: pa.ChunkedArray) -> list[str]:
    return pc.utf8_slice_codeunits(text, 0, MAX_CELL_LENGTH + 1).to_numpy().tolist()


def _get_original_cells(dataset: Dataset, column_index: int) -> list[tuple[int, str]]:
    """Return the row number and input text of each changed cell of a column."""
    if column_index not in dataset.changes:
        return []
    rows = dataset.changes[column_index].index
    text = dataset.table.columns[column_index].get_text(dataset.get_row_indices(rows))
    return list(zip(rows.tolist(), _truncate_cells(text), strict=True))


@np.errstate(all="ignore")
def _evaluate_sides(dataset: Dataset, rule: EquationRule) -> np.ndarray:
    """Return both sides of `rule` in the left column's unit; NaN where it is not evaluated."""
    assert rule.comparison is not None
    left, right = rule.comparison
    evaluator = rule.build_evaluator(Scope(dataset))
    if {evaluator.infer_type(left), evaluator.infer_type(right)} != {"float"}:
        return np.full((2, len(dataset)), np.nan, np.float32)
    sides = evaluator.evaluate_sides(left, right)
    column = dataset.schema.columns_by_name.get(getattr(left, "id", ""))
    unit = column.unit if column else None
    values = [
        side.convert_to(unit)
        if unit and side.unit and side.unit.is_convertible_to(unit)
        else side.values
        for side in sides
    ]
    return np.where(rule.evaluate_rows(Scope(dataset)).known, values, np.nan).astype(np.float32)


def _list_fingerprints(executor: Executor, dataset: Dataset) -> list[str]:
    """Return each row's fingerprint, or "" if a unique id names it in a decisions file."""
    unnamed = dataset.take(np.flatnonzero(~_has_unique_id(executor, dataset)))
    if not len(unnamed):
        return [""] * len(dataset)
    if len(dataset) == executor.schema.row_count:
        rows, hashes = unnamed.row_numbers, hash_rows(unnamed)
    else:  # identical rows outside the excerpt count too
        keys = {
            column.index: hash_cells(unnamed, column)
            for column in select_distinguishing_columns(executor.schema)
        }
        candidates = executor.map_partitions(partial(find_candidate_rows, keys))
        rows, hashes = map(np.concatenate, zip(*candidates, strict=True))
    # A row's count is among all identical rows, and those have the same id.
    is_held = np.isin(rows, unnamed.row_numbers)
    occurrences = pd.Series(hashes).groupby(hashes).cumcount().to_numpy() + 1
    fingerprints = map(
        format_fingerprint, hashes[is_held].tolist(), occurrences[is_held].tolist(), strict=True
    )
    by_row = dict(zip(rows[is_held].tolist(), fingerprints, strict=True))
    return [by_row.get(row, "") for row in dataset.row_numbers.tolist()]


def _has_unique_id(executor: Executor, dataset: Dataset) -> np.ndarray:
    if executor.schema.id is None:
        return np.zeros(len(dataset), bool)
    ids = _get_ids(dataset).to_pylist()
    counts = sum(executor.map_partitions(partial(_count_id_occurrences, ids)), Counter[str]())
    # The page has the first MAX_CELL_LENGTH characters of the id, before trimming.
    texts = dataset.table.columns[executor.schema.id.index].get_text()
    is_whole = pc.utf8_length(texts).to_numpy() <= MAX_CELL_LENGTH
    return is_whole & np.array([bool(text) and counts[text] == 1 for text in ids], bool)


def _get_ids(dataset: Dataset) -> pa.ChunkedArray:
    assert dataset.schema.id is not None
    return pc.utf8_trim_whitespace(dataset.table.columns[dataset.schema.id.index].get_text())


def _count_id_occurrences(target_ids: list[str], dataset: Dataset) -> Counter[str]:
    ids = _get_ids(dataset)
    counts = ids.filter(pc.is_in(ids, pa.array(target_ids, ids.type))).value_counts()
    return Counter(dict(zip(*(field.to_pylist() for field in counts.flatten()), strict=True)))
