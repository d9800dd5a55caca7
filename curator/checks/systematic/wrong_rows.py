"""Detection of values that belong to nearby rows: exchanged, reordered or offset by one row."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from curator.checks.scanner import TableScanner
from curator.checks.systematic.blocks import CellBlock, format_rows, split_runs
from curator.checks.systematic.residuals import ResidualModel

WRONG_ROW_RULE = "wrong-row"
_MAX_STEP = 3  # rows between outliers of one block; a misplaced value may fit by chance
_MAX_OFFSET_STEP = 5  # rows between the values that show one offset
_MIN_Z_SCORE = 6.0  # residual of each reordered cell
_MAX_REPAIRED_Z_SCORE = 2.5  # residual of a value on its right row
_MIN_REPAIRED_FRACTION = 0.8  # of the adjacent outliers in an offset run
_MIN_OFFSET_COUNT = 5  # values that fit the next or the previous row
_MAX_OTHER_FRACTION = 0.01  # of the column's other cells that are as far from their prediction
_MIN_TIE_RATIO = 0.8  # gain of another column, relative to the best, that explains the rows too


class _Assignment(NamedTuple):
    gain: float  # reduction of the squared residuals
    axis_index: int
    row_numbers: np.ndarray
    donor_rows: np.ndarray  # for each row, the row that holds its value
    offset: int  # 1 if each value is one row too low, -1 if too high, else 0


def iter_wrong_row_blocks(
    model: ResidualModel, outliers: pd.DataFrame, value_counts: np.ndarray, scanner: TableScanner
) -> Iterator[CellBlock]:
    """Yield the clusters of outlying cells that fit each other's rows."""
    assignments = sorted(
        _iter_assignments(model, outliers, value_counts), key=lambda item: -item.gain
    )
    if not assignments:
        return
    rows = scanner.take_rows(np.concatenate([item.row_numbers for item in assignments]))
    by_row: dict[int, list[_Assignment]] = {}
    for assignment in assignments:
        for row in assignment.row_numbers.tolist():
            by_row.setdefault(row, []).append(assignment)
    for assignment in assignments:
        rivals = [item for row in assignment.row_numbers.tolist() for item in by_row[row]]
        if any(by_row[row][0] is not assignment for row in assignment.row_numbers.tolist()):
            continue
        column = model.axes[assignment.axis_index].column
        tied = {item.axis_index for item in rivals if item.gain > _MIN_TIE_RATIO * assignment.gain}
        tied_columns = [
            model.axes[index].column for index in sorted(tied - {assignment.axis_index})
        ]
        texts = dict(zip(rows.row_numbers.tolist(), rows.get_text(column).to_pylist(), strict=True))
        location = format_rows(assignment.row_numbers, is_run=bool(assignment.offset))
        direction = {0: "is in the wrong order", 1: "is one row too low", -1: "is one row too high"}
        alternative = "".join(f", or {other.label} is" for other in tied_columns)
        yield CellBlock(
            WRONG_ROW_RULE,
            f"{column.label} in {location} {direction[assignment.offset]}"
            f"{alternative}{' instead' * bool(tied_columns)}.",
            "another row's value",
            column,
            assignment.row_numbers,
            suggestions=None if tied_columns else [texts.get(row) for row in assignment.donor_rows],
            related_columns=tied_columns,
        )


def _iter_assignments(
    model: ResidualModel, outliers: pd.DataFrame, value_counts: np.ndarray
) -> Iterator[_Assignment]:
    for axis_index, cells in outliers.groupby("axis"):
        z_scores, row_numbers = cells["z_score"].to_numpy(), cells["row"].to_numpy()
        observed = model.axes[axis_index].transform(cells["value"].to_numpy())
        observed /= model.spreads[axis_index]
        predicted = observed - z_scores
        for offset in (1, -1):
            yield from _iter_offsets(axis_index, row_numbers, observed, predicted, offset)
        permutations, is_far = [], np.abs(z_scores) > _MIN_Z_SCORE
        far = np.flatnonzero(is_far)
        for run in split_runs(row_numbers[far], _MAX_STEP):
            if len(indices := far[run]) > 1:
                # In one dimension, the best assignment pairs equal ranks.
                ranks = np.argsort(np.argsort(predicted[indices]))
                donors = indices[np.argsort(observed[indices])[ranks]]
                errors = np.abs(observed[donors] - predicted[indices])
                if errors.max() < _MAX_REPAIRED_Z_SCORE:
                    gain = z_scores[indices] @ z_scores[indices] - errors @ errors
                    rows, donor_rows = row_numbers[indices], row_numbers[donors]
                    permutations.append(_Assignment(gain, axis_index, rows, donor_rows, 0))
        other_count = len(far) - sum(len(item.row_numbers) for item in permutations)
        if other_count <= _MAX_OTHER_FRACTION * value_counts[axis_index]:
            yield from permutations


def _iter_offsets(
    axis_index: int,
    row_numbers: np.ndarray,
    observed: np.ndarray,
    predicted: np.ndarray,
    offset: int,
) -> Iterator[_Assignment]:
    """Yield the runs of outliers that fit the row `offset` rows before their own."""
    donors = row_numbers.searchsorted(row_numbers + offset) % len(row_numbers)
    has_donor = row_numbers[donors] == row_numbers + offset
    old_errors, new_errors = np.abs(observed - predicted), np.abs(observed[donors] - predicted)
    limits = np.minimum(old_errors / 2, _MAX_REPAIRED_Z_SCORE)
    repaired = np.flatnonzero(has_donor & (new_errors < limits))
    for run in split_runs(row_numbers[repaired], _MAX_OFFSET_STEP):
        indices = repaired[run]
        if len(indices) < max(
            _MIN_OFFSET_COUNT,
            _MIN_REPAIRED_FRACTION * has_donor[indices[0] : indices[-1] + 1].sum(),
        ):
            continue
        residuals = (observed - predicted)[indices]
        if abs(residuals.mean()) > 2 * residuals.std():  # a bias along a sorted series fits as well
            continue
        members = np.union1d(indices, donors[indices])
        rows = np.arange(row_numbers[members[0]], row_numbers[members[-1]] + 1)
        gain = (old_errors[members] ** 2).sum() - (new_errors[indices] ** 2).sum()
        yield _Assignment(gain, axis_index, rows, rows + offset, offset)
