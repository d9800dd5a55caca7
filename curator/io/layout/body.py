"""Separate data rows from section labels, notes, summary rows and empty rows."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from curator.io.layout.header_layout import HeaderLayout
from curator.io.layout.merged_cells import MergedRange
from curator.io.layout.multiple_tables import find_rows_without_numbers, is_repeated_header
from curator.io.layout.rows import (
    NOTE_PATTERN,
    WORD_PATTERN,
    Grid,
    Row,
    SkippedLine,
    get_leading_bytes,
    is_note,
)
from curator.io.layout.summary_rows import find_summary_rows
from curator.tables.buffers import take_cells
from curator.tables.deferred_text import select_row_slices
from curator.tables.table import Table

# Labels that never name a sample. A closing row with one is a summary even if its numbers differ.
_SUMMARY = re.compile(
    r"\s*(?:grand totals?|average|mean|median|std?\.? ?dev\.?|standard deviation)\s*:?\s*", re.I
)
_PARTIAL_SUMMARY = re.compile(
    r"\s*(?:totals?|sum|avg|min|max|minimum|maximum|std\.?)\s*:?\s*", re.I
)
_SENTENCE = r"(?:\pL{2}\S*\s+(?:\S+\s+)*){2}\pL{2}|:\s*$"
_TAIL_ROWS = 60  # last rows searched for footnotes and totals
_MAX_SLICED_DROPS = 30  # dropping more rows by slicing would fragment the columns
_MIN_WIDE_COLUMNS = 8  # from this width, a word with no values is a label, not a sample


def extract_data_rows(
    grid: Grid, layout: HeaderLayout, *, is_last: bool = True, merged: Sequence[MergedRange] = ()
) -> tuple[Table, list[SkippedLine]]:
    """Return the data rows and the skipped lines. `is_last`: `grid` ends the file."""
    extra_fields = {
        index: fields
        for index, fields in grid.extra_fields.items()
        if _has_extra_fields(grid, index, layout)
    }
    counts = _count_filled_cells(grid)
    counts[list(extra_fields)] = 2
    kinds = dict.fromkeys(np.flatnonzero(counts == 0).tolist(), "empty")
    kinds |= dict.fromkeys(_find_section_labels(grid, layout, counts, merged), "label")
    kinds |= _classify_notes_and_headers(grid, layout)
    kinds |= dict.fromkeys(_find_repeated_headers(grid, layout, kinds), "repeated header")
    kinds |= dict.fromkeys(find_summary_rows(grid, layout, kinds), "total")
    if is_last:
        kinds |= _classify_trailing_rows(grid, layout, counts, kinds)
    empty_indices = {index for index, kind in kinds.items() if kind == "empty"}
    skipped = [SkippedLine(int(grid.lines[index]), "empty", "") for index in empty_indices]
    nonempty_indices = sorted(kinds.keys() - empty_indices)
    for index, row in zip(nonempty_indices, _get_rows(grid, nonempty_indices), strict=True):
        skipped.append(SkippedLine(row.line, kinds[index], row.text))
    columns = [
        column.rename(name) for column, name in zip(grid.columns, layout.headers, strict=True)
    ]
    table = Table(columns, line_numbers=grid.lines, extra_fields=extra_fields)
    return _drop_rows(table, sorted(kinds)), sorted(skipped)


def _drop_rows(table: Table, dropped: list[int]) -> Table:
    if not dropped:
        return table
    kept = np.delete(np.arange(len(table)), dropped)
    if len(dropped) > _MAX_SLICED_DROPS:
        return table.take(kept)
    # Slices share the cells' memory, whereas `take` would copy the whole table.
    slices = [slice(before + 1, after) for before, after in pairwise([-1, *dropped, len(table)])]
    columns = select_row_slices(table.columns, slices)
    return replace(replace(table, columns=[]).take(kept), columns=columns)


def _get_rows(grid: Grid, indices: Sequence[int]) -> list[Row]:
    if not indices:
        return []
    columns = [column.get_text(np.array(indices)).to_pylist() for column in grid.columns]
    return [
        Row(int(grid.lines[index]), [*cells, *grid.extra_fields.get(index, ())])
        for index, *cells in zip(indices, *columns, strict=True)
    ]


def _has_extra_fields(grid: Grid, index: int, layout: HeaderLayout) -> bool:
    """Return whether the row at `index` has more fields than there are headers."""
    if any(field.strip() for field in grid.extra_fields[index]):
        return True
    # An unquoted 0,66 pushes only an empty cell off the end if the last column is mostly empty.
    if not layout.has_sparse_last_column or len(grid.extra_fields) * 2 > len(grid.lines):
        return False
    cells = _get_rows(grid, [index])[0].cells[: len(grid.columns)]
    return (
        bool(cells[-1]) and re.search(r"(?:^|\t)-?\d+\t\d+(?:\t|$)", "\t".join(cells)) is not None
    )


def _count_filled_cells(grid: Grid) -> np.ndarray:
    """Count each row's filled cells up to two, which most rows reach in two columns."""
    counts = np.zeros(len(grid.lines), np.int8)
    pending = np.arange(len(counts))
    for column in grid.columns:
        cells = column.get_text(None if len(pending) == len(counts) else pending)
        is_space = np.asarray(pc.utf8_is_space(cells), bool)
        counts[pending] += (np.asarray(pc.binary_length(cells)) > 0) & ~is_space
        pending = pending[counts[pending] < 2]
        if not len(pending):
            break
    return counts


def _match_cells(cells: pa.ChunkedArray, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(cells, pattern), bool)


def _find_section_labels(
    grid: Grid, layout: HeaderLayout, counts: np.ndarray, merged: Sequence[MergedRange]
) -> list[int]:
    """Return the indices of single-cell rows that are section labels, not empty samples."""
    indices = np.flatnonzero(counts == 1)
    width = len(layout.headers)
    if width == 1 or not len(indices) or len(indices) * 2 > len(counts) + 2:
        return []
    cells = grid.columns[0].get_text(indices)
    has_word = _match_cells(cells, WORD_PATTERN)
    follows_gap = np.where(indices > 0, counts[indices - 1] == 0, True)
    padded = np.pad(counts, (0, 2))
    next_counts = padded[indices + 1]
    precedes_data = np.where(next_counts == 0, padded[indices + 2], next_counts) == 2
    is_group_name = _match_cells(cells, r"[^su]s\s*$|(?i:group|series|family|type|system)")
    merged_lines = [span.first_line for span in merged if span.last_column > span.first_column == 0]
    is_label = np.isin(grid.lines[indices], merged_lines) | _match_cells(cells, r":\s*$")
    if 0 in layout.numeric_indices:
        is_label |= has_word
    elif layout.has_text_first_column:
        is_label |= has_word & precedes_data & follows_gap & is_group_name
    else:
        is_distinct = is_group_name | (follows_gap & (width > 2)) | (width >= _MIN_WIDE_COLUMNS)
        is_label |= has_word & precedes_data & is_distinct
        is_label |= _match_cells(cells, _SENTENCE)
    return indices[is_label].tolist()


def _classify_notes_and_headers(grid: Grid, layout: HeaderLayout) -> dict[int, str]:
    """Classify, by row index, exact repeats of a header row and notes in any field count."""
    first_column = grid.columns[0].cells
    header_rows = [
        row.cells + [""] * (len(grid.columns) - len(row.cells)) for row in layout.header_rows
    ]
    # No note starts with a digit, and skipping such cells is much faster than matching them.
    indices = np.flatnonzero(get_leading_bytes(first_column) - np.uint8(ord("0")) > 9)
    has_note = np.zeros(len(first_column), bool)
    has_note[indices] = _match_cells(take_cells(first_column, indices), "^" + NOTE_PATTERN)
    is_candidate = has_note.copy()
    for cells in header_rows:
        index = next(index for index, cell in enumerate(cells) if cell.strip())
        if index < len(grid.columns):
            is_candidate |= np.asarray(pc.equal(grid.columns[index].cells, cells[index]), bool)
    kinds: dict[int, str] = {}
    candidates = np.flatnonzero(is_candidate).tolist()
    for index, row in zip(candidates, _get_rows(grid, candidates), strict=True):
        if any(row.cells[: len(cells)] == cells for cells in header_rows):
            # In a single column, a cell may well equal its header.
            kinds |= {index: "repeated header"} if len(layout.headers) > 1 else {}
        elif has_note[index] and (
            row.filled_count == 1 or (layout.numeric_indices and not row.has_numbers)
        ):
            kinds[index] = "note"
    return kinds


def _find_repeated_headers(grid: Grid, layout: HeaderLayout, kinds: dict[int, str]) -> list[int]:
    """Return the indices of rows that restate the headers or units.

    Raises InputError for a row with different headers or units.
    """
    if len(layout.headers) == 1:
        return []
    following = (index + 1 for index, kind in kinds.items() if kind == "repeated header")
    candidates = {*find_rows_without_numbers(grid, layout), *following} - {len(grid.lines)}
    indices = sorted(candidates - kinds.keys())
    repeated: dict[int, str] = {}
    for index, row in zip(indices, _get_rows(grid, indices), strict=True):
        previous_kind = repeated.get(index - 1) or kinds.get(index - 1)
        if is_repeated_header(row, layout, previous_kind, index + 1 < len(grid.lines)):
            repeated[index] = "repeated header"
    return list(repeated)


def _classify_trailing_rows(
    grid: Grid, layout: HeaderLayout, counts: np.ndarray, known_kinds: dict[int, str]
) -> dict[int, str]:
    """Classify, by row index, the totals and footnotes under the last data row."""
    if len(layout.headers) == 1:
        return {}
    indices = np.flatnonzero(counts)[-_TAIL_ROWS:].tolist()[1:]
    kinds: dict[int, str] = {}
    pending: list[int] = []
    for index, row in zip(indices[::-1], _get_rows(grid, indices)[::-1], strict=True):
        first_cell = row.cells[row.filled_indices[0]]
        is_sentence = re.search(r"[^\W\d_]{2}\S*\s+\S+\s+.*[^\W\d_]{2}", first_cell)
        # A partition, whose lines count from 0, lacks the rows to recompute a statistic from.
        is_unverifiable = grid.lines[0] == 0 and _PARTIAL_SUMMARY.fullmatch(first_cell)
        if known_kinds.get(index) == "total" or (
            row.has_numbers and (is_unverifiable or _SUMMARY.fullmatch(first_cell))
        ):
            kinds[index] = "total"
        elif row.filled_count > 1 and (
            row.has_numbers or not layout.numeric_indices or not is_sentence
        ):
            break
        else:
            pending.append(index)
            is_single_cell = row.filled_count == 1
            has_marker = re.match(r"\s*[*†‡§ᵃᵇᶜᵈ]", first_cell) or is_note(first_cell)
            has_letter_marker = is_single_cell and re.match(r"\s*\(?[a-e][).]? ", first_cell)
            follows_gap = counts[index - 1] == 0 and re.search(WORD_PATTERN, first_cell)
            is_prose = is_single_cell and is_sentence and not layout.has_text_first_column
            if has_marker or has_letter_marker or follows_gap or is_prose:
                kinds |= dict.fromkeys(pending, "footnote")
    return kinds
