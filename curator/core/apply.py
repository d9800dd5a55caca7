"""Applies findings to a dataset. No other module changes cells or rejects rows."""

from collections import defaultdict

import numpy as np
import pyarrow.compute as pc

from curator.core.dataset import Dataset
from curator.core.findings import Findings


def apply_findings(dataset: Dataset, findings: Findings) -> None:
    """Apply and log the findings that no decision has resolved."""
    for column_index, row_numbers in findings.flagged_cells:
        _add_flagged_rows(dataset, column_index, row_numbers)
    if len(findings):
        findings, resolved = dataset.schema.resolved_decisions.split_findings(findings)
        _flag_uncorrected_cells(dataset, findings)
        _flag_resolved_cells(dataset, resolved)
        lines = findings.lines.select(["row", "column_number", "action", "new"])
        rejected = lines["row"].filter(pc.equal(lines["action"], "rejected"))
        dataset.kept[dataset.get_row_indices(rejected.to_numpy())] = False
        changes = lines.filter(lines["new"].is_valid())
        column_numbers = changes["column_number"].to_numpy()
        for column_number in np.unique(column_numbers):
            column_changes = changes.filter(column_numbers == column_number)
            dataset.set_cells(
                dataset.schema.columns[column_number - 1],
                column_changes["row"].to_numpy(),
                column_changes["new"],
            )
    dataset.log.append(findings)


def _flag_uncorrected_cells(dataset: Dataset, findings: Findings) -> None:
    """Flag the cells that have a warning or an error and no new value."""
    lines = findings.lines
    is_uncorrected = pc.and_(pc.not_equal(lines["severity"], "info"), lines["new"].is_null())
    cells = lines.select(["row", "column_number"]).filter(is_uncorrected).drop_null()
    row_numbers, column_numbers = (array.to_numpy() for array in cells.columns)
    for column_number in np.unique(column_numbers).tolist():
        _add_flagged_rows(dataset, column_number - 1, row_numbers[column_numbers == column_number])


def _flag_resolved_cells(dataset: Dataset, resolved: Findings) -> None:
    """Exclude from statistics the cells whose findings a decision resolved.

    A resolved rejection or formula repair excludes the whole row. Otherwise another check would
    report the same value again.
    """
    rows_by_column = defaultdict(list)
    for record in resolved.iter_records():
        if record["row"] is None or record["severity"] == "info":
            continue
        is_formula_repair = record["stage"] == "formula" and record["new"] is not None
        if record["action"] == "rejected" or is_formula_repair:
            for column in dataset.schema.measured_columns:
                rows_by_column[column.index].append(record["row"])
        if record["column_number"]:
            rows_by_column[record["column_number"] - 1].append(record["row"])
    for column_index, row_numbers in rows_by_column.items():
        _add_flagged_rows(dataset, column_index, np.array(row_numbers))


def _add_flagged_rows(dataset: Dataset, column_index: int, row_numbers: np.ndarray) -> None:
    flagged = dataset.flagged_rows.get(column_index, row_numbers[:0])
    merged = np.concatenate([flagged, row_numbers])
    is_ascending = (merged[1:] > merged[:-1]).all()
    dataset.flagged_rows[column_index] = merged if is_ascending else np.unique(merged)
