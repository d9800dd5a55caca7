"""Detection of runs of rows that lie a power of ten away from the rest of their column.

It needs no other column, so it also works where the column is sparse or half of it is wrong.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from curator.checks.scanner import TableScanner
from curator.checks.systematic.blocks import CellBlock, format_rows, split_runs
from curator.checks.systematic.conversions import Conversion, list_conversions
from curator.checks.systematic.value_counts import ColumnValues
from curator.core.findings import NOTE
from curator.core.schema import BoundColumn

UNIT_BLOCK_RULE = "unit-block"
_MIN_RUN_LENGTH = 3  # cells of a block
_MIN_DISTINCT_COUNT = 3  # values on each side of the gap; fewer are the levels of a setting
_MIN_MAJORITY_DISTINCT_COUNT = 5  # the same for the larger side
_MIN_GAP = 0.5  # decades between the two scales
_MIN_GAP_IN_SPREADS = 3  # the same, in standard deviations of the logarithm
_MAX_MISMATCH_IN_SPREADS = 2  # difference between the two medians after the conversion
_MIN_SPREAD = 0.02  # decades
_MAX_REVERSAL_FRACTION = 0.1  # of steps against the trend, in a sorted column
MAX_TIE_COUNT = 30  # cells of one run that do not outvote another run
_MAX_TIE_RATIO = 4  # likewise, relative to the other run's cell count
_MIN_CLASS_RATIO = 3  # least factor by which another column sets a class of rows apart
_MAX_EXAMINED_ROW_COUNT = 200  # rows of a block that are compared in the other columns


class ScaleSplit(NamedTuple):
    """A column's cells on the rarer of its two scales."""

    column: BoundColumn
    runs: list[np.ndarray]  # row numbers
    values: list[np.ndarray]
    conversion: Conversion
    tied_rows: np.ndarray | None  # the other scale's rows, if they may be the wrong ones


def find_scale_split(data: ColumnValues) -> ScaleSplit | None:
    """Return the runs on one side of a wide gap in magnitude, if a power of ten closes it."""
    levels = np.log10(
        data.distinct if data.distinct[:1].sum() > 0 else np.unique(abs(data.distinct))
    )
    gaps = np.diff(levels)[_MIN_DISTINCT_COUNT - 1 : -_MIN_DISTINCT_COUNT + 1]
    if not len(gaps) or gaps.max() < _MIN_GAP:
        return None
    low_count = int(gaps.argmax()) + _MIN_DISTINCT_COUNT
    if max(low_count, len(levels) - low_count) < _MIN_MAJORITY_DISTINCT_COUNT:
        return None
    logs = np.log10(np.abs(data.values))
    is_rare = logs > levels[low_count - 1 : low_count + 1].mean()
    is_rare ^= 2 * is_rare.sum() > len(logs)
    indices, rare, common = np.flatnonzero(is_rare), logs[is_rare], logs[~is_rare]
    runs = [indices[run] for run in split_runs(indices)]
    steps, spread = np.diff(logs), max(rare.std(), common.std(), _MIN_SPREAD)
    if (
        min(map(len, runs)) < _MIN_RUN_LENGTH
        or gaps.max() < _MIN_GAP_IN_SPREADS * spread
        or min((steps > 0).mean(), (steps < 0).mean()) < _MAX_REVERSAL_FRACTION
    ):
        return None
    offset = np.median(common) - np.median(rare)
    mismatches = [
        (abs(np.log10(conversion.factor) - offset), conversion)
        for conversion in list_conversions(data.column)
        if conversion.is_decimal
    ]
    mismatch, conversion = min(mismatches, default=(np.inf, None))
    if conversion is None or mismatch > _MAX_MISMATCH_IN_SPREADS * spread:
        return None
    is_tie = np.count_nonzero(np.diff(is_rare)) == 1 and len(common) <= min(
        MAX_TIE_COUNT, _MAX_TIE_RATIO * len(rare)
    )
    return ScaleSplit(
        data.column,
        [data.row_numbers[run] for run in runs],
        [data.values[run] for run in runs],
        conversion,
        data.row_numbers[~is_rare] if is_tie else None,
    )


def confirm_scale_blocks(splits: Sequence[ScaleSplit], scanner: TableScanner) -> list[CellBlock]:
    """Return the blocks of `splits`, as notes if other columns set their rows apart too."""
    blocks = [(block, split.conversion) for split in splits for block in _iter_blocks(split)]
    return demote_classes(blocks, scanner)


def demote_classes(
    blocks: Sequence[tuple[CellBlock, Conversion]], scanner: TableScanner
) -> list[CellBlock]:
    """Return `blocks`, as notes where the rows are a class of materials, such as the gases.

    A class differs from the other rows about as much in a column that no block converts.
    """
    if not blocks:
        return []
    examined = [block.row_numbers[:_MAX_EXAMINED_ROW_COUNT] for block, _ in blocks]
    rows, sample = scanner.take_rows(np.concatenate(examined)), scanner.sample
    converted, results = {block.column for block, _ in blocks}, []
    for (block, conversion), row_numbers in zip(blocks, examined, strict=True):
        indices = rows.get_row_indices(row_numbers)
        is_other = ~np.isin(sample.row_numbers, block.row_numbers)
        is_other &= np.isfinite(sample.get_values(block.column))
        min_ratio = max(np.exp(abs(np.log(conversion.factor)) / 2), _MIN_CLASS_RATIO)
        is_class = any(
            _are_separated(
                rows.get_values(column)[indices], sample.get_values(column)[is_other], min_ratio
            )
            for column in sample.schema.measured_columns
            if column not in converted
        )
        results.append(replace(block, outcome=NOTE) if is_class else block)
    return results


def _are_separated(first: np.ndarray, second: np.ndarray, min_ratio: float) -> bool:
    """Whether the magnitudes of two samples are disjoint and their medians `min_ratio` apart."""
    samples = [np.abs(values[np.abs(values) > 0]) for values in (first, second)]
    if min(map(len, samples)) < _MIN_RUN_LENGTH:
        return False
    low, high = sorted(samples, key=np.median)
    return low.max() < high.min() and np.median(high) > min_ratio * np.median(low)


def _iter_blocks(split: ScaleSplit) -> Iterator[CellBlock]:
    column, conversion = split.column, split.conversion
    if split.tied_rows is None:
        for row_numbers, values in zip(split.runs, split.values, strict=True):
            yield build_unit_block(column, row_numbers, values, conversion)
        return
    first, second = sorted([split.runs[0], split.tied_rows], key=lambda rows: rows[0])
    hypothesis = (
        f"{column.label} has one scale in {format_rows(first)} and another in "
        f"{format_rows(second)}, about {max(conversion.factor, 1 / conversion.factor):,.0f} times"
        " apart. Either may be the wrong one."
    )
    rows = np.concatenate([first, second])
    yield CellBlock(UNIT_BLOCK_RULE, hypothesis, "two units in one column", column, rows)


def build_unit_block(
    column: BoundColumn, row_numbers: np.ndarray, values: np.ndarray, conversion: Conversion
) -> CellBlock:
    """Return the block of a run of rows whose `values` need `conversion`."""
    return CellBlock(
        UNIT_BLOCK_RULE,
        f"{column.label} in {format_rows(row_numbers)} fits the table only in another unit.",
        conversion.description,
        column,
        row_numbers,
        suggestions=conversion.format_values(values),
    )
