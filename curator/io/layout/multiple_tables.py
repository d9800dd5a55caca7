"""Reject stacked or side-by-side tables, whose cells would get the wrong header or unit."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pyarrow.compute as pc

from curator.errors import InputError
from curator.io.layout.header_layout import IDENTIFIER_HEADER, HeaderLayout
from curator.io.layout.header_rows import append_units, find_certain_unit, is_units_row
from curator.io.layout.rows import WORD_PATTERN, Grid, Row, get_leading_bytes
from curator.tables.table import Column

_IS_DIGIT = np.isin(np.arange(256), list(b"0123456789"))
_MAX_QUOTED_LENGTH = 80  # characters of a header row in an error message
_REMEDY = "Save each table in its own file or sheet, or put them under one header with one unit."


def find_rows_without_numbers(grid: Grid, layout: HeaderLayout) -> list[int]:
    """Return the indices of rows with text, but no number, in the numeric columns."""
    columns = [
        grid.columns[index] for index in sorted(layout.numeric_indices) if index < len(grid.columns)
    ]
    if not columns:
        return []
    indices = np.flatnonzero(~_IS_DIGIT[get_leading_bytes(columns[0].cells)])
    has_text = np.zeros(len(indices), bool)
    for column in columns:
        if not len(indices):
            break
        cells = column.get_text(indices)
        has_text |= np.asarray(pc.match_substring_regex(cells, r"[\pL%]"), bool)
        lacks_number = ~np.asarray(pc.match_substring_regex(cells, r"^[^\pL\d]*\d"), bool)
        indices, has_text = indices[lacks_number], has_text[lacks_number]
    return indices[has_text].tolist()


def is_repeated_header(
    row: Row, layout: HeaderLayout, previous_kind: str | None, has_next: bool
) -> bool:
    """Whether `row` restates the headers or units. Raises `InputError` if it states other ones.

    `previous_kind` is the kind of the row above, or None if that is a data row. `has_next`
    is whether any row follows.
    """
    if not row.word_indices & layout.numeric_indices:
        return False
    names = [_split_header(cell) for cell in row.cells]
    known_headers = [
        [_split_header(cell) for cell in header.cells] for header in layout.header_rows
    ]
    if any(_strip_padding(names) == _strip_padding(header) for header in known_headers):
        return True
    is_unnamed = all(
        re.match(r"(?i)\W*(?:units?\W*)?$", row.cells[index])
        for index in set(row.filled_indices) - layout.numeric_indices
    )
    if (is_unnamed or previous_kind == "repeated header") and is_units_row(
        row, layout.numeric_indices
    ):
        if append_units(layout.headers, row.cells)[: len(layout.headers)] == layout.headers:
            return True
        problem = f"The units change to `{row.text}`, so the rows below would be misread."
        raise InputError(problem, _REMEDY, line=row.line)
    if row.has_numbers or row.filled_count < 2 or not has_next or not layout.header_rows:
        return False
    header_names = {
        name
        for header in known_headers[: len(layout.details["header_lines"])]
        for name, _ in header
    }
    shared_indices = [index for index in row.filled_indices if names[index][0] in header_names]
    has_units = any(names[index][1] for index in row.word_indices & layout.numeric_indices)
    first_cell = row.cells[row.filled_indices[0]].strip()
    is_word = re.search(WORD_PATTERN, first_cell) and len(first_cell) > 2
    lacks_sample_name = (
        row.filled_indices[0] in layout.numeric_indices
        or IDENTIFIER_HEADER.fullmatch(first_cell)
        or (is_word and not layout.has_text_first_column)
    )
    follows_gap = previous_kind is not None and (lacks_sample_name or has_units or shared_indices)
    # Several equal words, such as `amorphous` in each column, are values.
    is_distinct = len({names[index] for index in row.filled_indices}) == row.filled_count
    is_complete = len(row.word_indices & layout.numeric_indices) * 2 > min(
        len(layout.numeric_indices), row.filled_count
    )
    is_first_header = names[0][0] != "" and names[0][0] == known_headers[0][0][0]
    is_new_header = is_complete and (follows_gap or (shared_indices and has_units))
    if is_distinct and (len(shared_indices) > 1 or is_first_header or is_new_header):
        problem = (
            f"A second table starts here, with other headers: `{row.text[:_MAX_QUOTED_LENGTH]}`."
        )
        raise InputError(problem, _REMEDY, line=row.line)
    return False


def check_side_by_side(
    columns: Sequence[Column], blank_indices: Collection[int], line: int | None
) -> None:
    """Reject a block after a blank column that repeats the first header over other cells."""
    starts = [
        index
        for index in range(len(columns))
        if index not in blank_indices and (not index or index - 1 in blank_indices)
    ]
    if not starts or starts[0] + 1 in blank_indices:  # A single column is no table of its own.
        return
    for index in starts[1:]:
        first, column = columns[starts[0]], columns[index]
        name = _split_header(column.header)[0]
        if name and name == _split_header(first.header)[0] and not column.cells.equals(first.cells):
            problem = f"A second table starts in column {index + 1}, under `{column.header}`."
            raise InputError(problem, _REMEDY, line=line)


def _split_header(header: str) -> tuple[str, str]:
    """The case-folded name, and the unit, whose case is significant."""
    stated = find_certain_unit(header)
    return (stated.name.casefold(), stated.unit) if stated else (header.strip().casefold(), "")


def _strip_padding(names: list[tuple[str, str]]) -> dict[int, tuple[str, str]]:
    return {index: name for index, name in enumerate(names) if name[0]}
