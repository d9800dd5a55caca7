"""Detection of values that were filled down, pasted from other rows or shared between rows.

Only columns whose values rarely repeat are checked, since elsewhere a repeat is expected.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from curator.checks.scanner import TableScanner
from curator.checks.systematic.blocks import CellBlock, format_rows
from curator.checks.systematic.value_counts import ColumnValues, has_min_digits
from curator.core.dataset import Dataset
from curator.core.findings import FLAG, NOTE
from curator.core.schema import BoundColumn

_FILLED_RULE, _COPIED_RULE = "filled-down", "copied-values"
_MAX_REPEAT_FRACTION = 0.05  # of rows; more repeats than this are a convention of the table
_MAX_CHANCE_RUN_COUNT = 1e-4  # equally long runs expected by chance, below which a run is flagged
_MAX_CHANCE_NOTE_COUNT = 1.0  # the same for a note
_MAX_REVERSAL_FRACTION = 0.02  # of steps against the trend, in a sorted column
_MAX_MODE_FRACTION = 0.6  # of rows; a more frequent value is the column's default
_MAX_SHARED_FRACTION = 0.25  # of rows; a column with more repeats is no evidence of sharing
_MIN_FILL_LENGTH = 3  # repeated cells in the shortest reported fill-down
_MIN_PASTE_LENGTH = 4  # cells in the shortest reported paste
_MIN_RUN_DIGITS = 3  # significant digits of the values in a flagged run
_MIN_SHARED_DIGITS = 4  # significant digits of values shared between two rows
_MAX_PASTED_FRACTION = _MAX_REPEAT_FRACTION / 5  # of rows in other pastes; more are a convention
_MAX_SHARING_FRACTION = _MAX_REPEAT_FRACTION / 3  # of rows that share values; more are a convention
_MIN_SHARING_LIMIT = 10  # rows that may share values in a table of any size
_MIN_UNIQUE_FRACTION = 0.8  # of a flagged paste's values that occur in no third row
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # odd, so that multiplication is a bijection


def iter_runs(data: ColumnValues) -> Iterator[CellBlock]:
    """Yield the runs that repeat the previous value or an earlier range of values."""
    if len(data.distinct) < len(data.values):
        yield from _iter_filled_runs(data)
        yield from _iter_pasted_runs(data)


def _iter_filled_runs(data: ColumnValues) -> Iterator[CellBlock]:
    values, row_numbers = data.values, data.row_numbers
    steps = np.diff(values)
    if min((steps > 0).mean(), (steps < 0).mean()) < _MAX_REVERSAL_FRACTION:
        return
    repeats = np.flatnonzero((steps == 0) & (np.diff(row_numbers) == 1)) + 1
    for start, length in _find_long_runs(repeats, repeats * 0, _MIN_FILL_LENGTH):
        other_count, first = len(repeats) - length, repeats[start]
        max_count = min(2 * (length + 1), _MAX_MODE_FRACTION * len(values))
        is_default = data.counts[data.distinct.searchsorted(values[first])] > max_count
        if not is_default and other_count <= _MAX_REPEAT_FRACTION * len(values):
            indices = np.arange(first, first + length)
            sources = np.full(length, first - 1)
            yield from _iter_run_block(data, _FILLED_RULE, indices, sources, other_count)


def _iter_pasted_runs(data: ColumnValues) -> Iterator[CellBlock]:
    """Yield ranges that repeat an earlier range, found by hashing each window of values."""
    bits, window_count = data.values.view(np.uint64), len(data.values) - _MIN_PASTE_LENGTH + 1
    hashes = np.zeros(window_count, np.uint64)
    for offset in range(_MIN_PASTE_LENGTH):
        hashes = (hashes ^ (hashes >> np.uint64(29)) ^ bits[offset:][:window_count]) * (
            _HASH_MULTIPLIER
        )
    if not (np.diff(np.sort(hashes)) == 0).any():
        return
    previous = _find_previous_occurrences(hashes)
    windows = np.flatnonzero((previous >= 0) & (np.arange(window_count) - previous > 1))
    lags = windows - previous[windows]
    runs = _find_long_runs(windows, lags, 1)
    # Pairs that repeat in order, as two instruments' or two phases' rows do, are a convention.
    value_lags = np.arange(len(bits)) - _find_previous_occurrences(data.values)
    is_repeat = (value_lags > 1) & (value_lags <= np.arange(len(bits)))
    pair_count = np.count_nonzero(is_repeat[1:] & (value_lags[1:] == value_lags[:-1]))
    for start, run_window_count in runs:
        length = run_window_count + _MIN_PASTE_LENGTH - 1
        other_count = max(pair_count, len(windows), length - 1) - length + 1
        if length <= lags[start] and other_count <= _MAX_PASTED_FRACTION * len(bits):
            indices = np.arange(windows[start], windows[start] + length)
            yield from _iter_run_block(
                data, _COPIED_RULE, indices, indices - lags[start], other_count
            )


def _find_long_runs(
    positions: np.ndarray, keys: np.ndarray, min_length: int
) -> list[tuple[int, int]]:
    """Return (start index, length) of each run of consecutive `positions` with one key."""
    is_start = (np.diff(positions, prepend=-2) > 1) | (np.diff(keys, prepend=-1) != 0)
    starts = np.flatnonzero(is_start)
    lengths = np.diff(starts, append=len(positions))
    is_long = lengths >= min_length
    return list(zip(starts[is_long].tolist(), lengths[is_long].tolist(), strict=True))


def _iter_run_block(
    data: ColumnValues, rule: str, indices: np.ndarray, sources: np.ndarray, other_count: int
) -> Iterator[CellBlock]:
    """Yield the run's block, unless the column's `other_count` repeats make it likely."""
    length, value_count, label = len(indices), len(data.values), data.column.label
    chance_count = value_count * ((other_count + 1) / (value_count - length + 2)) ** length
    if chance_count > _MAX_CHANCE_NOTE_COUNT:
        return
    rows, source_rows = data.row_numbers[indices], data.row_numbers[sources]
    if rule == _FILLED_RULE:
        min_length, cause = _MIN_FILL_LENGTH, "filled down"
        hypothesis = (
            f"{label} keeps the value of row {source_rows[0]} down to row {rows[-1]}, while other"
            " columns change."
        )
    else:
        min_length, cause = _MIN_PASTE_LENGTH, "pasted"
        hypothesis = f"{label} in {format_rows(rows)} repeats {format_rows(source_rows)} in order."
    counts = data.counts[data.distinct.searchsorted(data.values[indices])]
    is_certain = (
        chance_count < _MAX_CHANCE_RUN_COUNT
        and length > min_length  # a flag needs one cell more than the shortest reported run
        and np.median(has_min_digits(data.values[indices], _MIN_RUN_DIGITS)) == 1
        and (rule == _FILLED_RULE or np.mean(counts == 2) >= _MIN_UNIQUE_FRACTION)
        and data.column.role == "quantity"  # similar substances may share fit coefficients
    )
    outcome = FLAG if is_certain else NOTE
    yield CellBlock(
        rule, hypothesis, cause, data.column, rows, outcome, source_rows=source_rows.tolist()
    )


def _find_previous_occurrences(values: np.ndarray) -> np.ndarray:
    """Return the index of the previous occurrence of each value, or -1."""
    order, previous_indices = np.argsort(values, kind="stable"), np.full(len(values), -1)
    is_repeat = values[order[1:]] == values[order[:-1]]
    previous_indices[order[1:][is_repeat]] = order[:-1][is_repeat]
    return previous_indices


def _stack_nonzero_values(dataset: Dataset, columns: Sequence[BoundColumn]) -> np.ndarray:
    values = np.array([dataset.get_unflagged_values(column) for column in columns])
    return np.where(values == 0, np.nan, values)


def _compare_rows(values: np.ndarray, indices: np.ndarray, other_indices: np.ndarray) -> np.ndarray:
    """Return whether each pair of rows differs in any column of `values`."""
    return (np.abs(values[:, indices] - values[:, other_indices]) > 0).any(axis=0)


def confirm_runs(
    runs: Sequence[CellBlock], columns: Sequence[BoundColumn], scanner: TableScanner
) -> list[CellBlock]:
    """Return the `runs` whose rows differ in `columns` from the rows that they repeat."""
    if not runs:
        return []
    pairs = [
        (run.row_numbers, run.row_numbers - 1 if run.rule == _FILLED_RULE else run.source_rows)
        for run in runs
    ]
    rows = scanner.take_rows(np.concatenate(pairs, axis=1).ravel())
    values = _stack_nonzero_values(rows, columns)
    confirmed = []
    for run, pair in zip(runs, pairs, strict=True):
        indices, source_indices = map(rows.get_row_indices, pair)
        if _compare_rows(values, indices, source_indices).all():
            is_explained = (
                _are_isomers(rows, indices)
                if run.rule == _FILLED_RULE
                else _has_repeated_input(rows, indices, source_indices, runs)
            )
            confirmed.append(replace(run, outcome=NOTE) if is_explained else run)
    return confirmed


def _are_isomers(rows: Dataset, indices: np.ndarray) -> bool:
    """Whether the rows at `indices` have one formula and different names."""
    counts = {
        column.role: len(np.unique(rows.encode_values(column).codes[indices]))
        for column in reversed(rows.schema.columns)
        if column.role in ("formula", "name")
    }
    return counts == {"formula": 1, "name": len(indices)}


def _has_repeated_input(
    rows: Dataset, indices: np.ndarray, source_indices: np.ndarray, runs: Sequence[CellBlock]
) -> bool:
    """Whether a column with no flagged run varies over the rows as it does over their sources."""
    pasted_columns = {run.column for run in runs if run.outcome == FLAG}
    return any(
        np.array_equal(values[indices], values[source_indices]) and np.ptp(values[indices]) > 0
        for column in rows.schema.measured_columns
        if column not in pasted_columns
        for values in [rows.get_values(column)]
    )


def find_shared_values(
    sample: Dataset, columns: Sequence[BoundColumn], runs: Sequence[CellBlock]
) -> list[CellBlock]:
    """Find sampled rows that share several precise values, but not all, with an earlier row."""
    if len(columns) < 2:
        return []
    values = _stack_nonzero_values(sample, columns)
    previous_indices = np.array([_find_previous_occurrences(row) for row in values])
    matches = previous_indices >= 0
    matches[matches] = has_min_digits(values[matches], _MIN_SHARED_DIGITS)
    matches[(previous_indices >= 0).mean(axis=1) > _MAX_SHARED_FRACTION] = False
    column_indices, indices = np.nonzero(matches)
    pairs = indices * len(sample) + previous_indices[column_indices, indices]
    pairs, first_indices, counts = np.unique(pairs, return_index=True, return_counts=True)
    indices, source_indices = np.divmod(pairs, len(sample))
    reported_rows = [row for run in runs for row in run.row_numbers]
    repeats = matches.sum(axis=1)
    chance_count = (repeats.sum() ** 2 - repeats @ repeats) / len(sample) ** 2
    selected = np.flatnonzero(
        (counts >= 2 + (2 * chance_count > 1))
        & ~np.isin(sample.row_numbers[indices], reported_rows)
    )
    selected = selected[_compare_rows(values, indices[selected], source_indices[selected])]
    if len(selected) > max(_MAX_SHARING_FRACTION * len(sample), _MIN_SHARING_LIMIT):
        return []
    row_pairs = sample.row_numbers[np.column_stack([indices, source_indices])[selected]]
    return [
        CellBlock(
            _COPIED_RULE,
            f"Row {row} shares several long numbers with row {source}, but differs elsewhere.",
            "copied",
            columns[column_index],
            np.array([row]),
            NOTE,
            source_rows=[source],
        )
        for column_index, (row, source) in zip(
            column_indices[first_indices[selected]], row_pairs.tolist(), strict=True
        )
    ]
