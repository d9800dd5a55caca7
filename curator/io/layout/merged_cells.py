"""Merged ranges of a sheet or markup table, and the filling of the cells that they cover."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple


class MergedRange(NamedTuple):
    """A range of merged cells, both ends included. Lines count from 1, columns from 0."""

    first_line: int
    last_line: int
    first_column: int
    last_column: int


def fill_merged_cells(
    rows: list[list[str]], first_line: int, merged: Sequence[MergedRange], data_start: int
) -> list[MergedRange]:
    """Copy each merged data cell to the cells that it covers, and return the ranges filled.

    `rows[0]` is on `first_line`, and the data begin at `rows[data_start]`. Empty rows and columns
    stay empty. Section labels and repeated header rows are not data.
    """
    spans = [span for span in merged if span.first_line >= first_line + data_start]
    if not spans:
        return []
    header_rows = rows[:data_start]
    is_used = [any(column) for column in zip(*rows, strict=True)]
    filled_ranges = []
    for span in spans:
        covered = rows[span.first_line - first_line : span.last_line - first_line + 1]
        start = span.first_column
        if not covered or not 0 <= start < len(is_used) or covered[0] in header_rows:
            continue
        is_label = sum(map(bool, covered[0])) == 1
        stop = start + 1 if is_label else min(span.last_column + 1, len(is_used))
        indices = [index for index in range(start, stop) if is_used[index]]
        covered = list(filter(any, covered)) if covered[0][start] else []
        for row, index in product(covered, indices):
            row[index] = covered[0][start]
        if len(covered) * len(indices) > 1:
            filled_ranges.append(span)
    return filled_ranges
