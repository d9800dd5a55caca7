"""Detect the header rows, units row and title lines from the first rows of a table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from curator.errors import InputError
from curator.io.layout.header_rows import append_units, find_certain_unit, is_units_row, join_levels
from curator.io.layout.merged_cells import MergedRange
from curator.io.layout.rows import (
    DATA_MARKER_PATTERN,
    MAX_HEADER_ROWS,
    SETTING_PATTERN,
    WORD_PATTERN,
    Row,
    SkippedLine,
    find_numeric_columns,
    is_note,
)

HEAD_ROW_COUNT = 300  # rows searched for the headers; covers an instrument's block of settings
_MAX_LABEL_DISTANCE = 30  # rows between a `name:` line and the headers below it
_MAX_HEADER_DIGITS = 8  # a longer integer is an identifier, not a condition
_MAX_GROUP_LABEL_LENGTH = 39  # characters; longer text above the headers is a title
_HEADER_WORD = re.compile(
    r"formula|compo(?:und|sition)|material|sample|name|element|id|no\.?|index|.*\)$(?<![A-Z\d]\))",
    re.I,
)
IDENTIFIER_HEADER = re.compile(
    r"(?:(?:chemical|reduced|nominal|pretty)[ _])?"
    r"(?:formula|compound|composition|material|sample|specimen|alloy|system|element|name|id)s?"
    r"(?:[ _](?:name|id|formula))?",
    re.I,
)


@dataclass(frozen=True)
class HeaderLayout:
    """The headers of a table, where its data start, and what its columns hold."""

    headers: list[str]
    data_start: int  # the index of the first data row among the file's rows
    header_rows: list[Row] = field(default_factory=list)
    numeric_indices: frozenset[int] = frozenset()
    has_text_first_column: bool = False  # then a word in it is not enough for a section label
    has_sparse_last_column: bool = False  # whether the last column is mostly empty
    skipped: list[SkippedLine] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def parse_header_option(header: int | str | None) -> int | None:
    """Return the header line number, 0 for no header, or None to detect it."""
    if header is None:
        return None
    if str(header).lower() == "none":
        return 0
    if str(header).isdecimal() and int(header) > 0:
        return int(header)
    problem = f"`{header}` is not a line for the headers."
    raise InputError(problem, "Give `header=` a line number, counted from 1, or `none`.")


def find_layout(
    head: Sequence[Row],
    header: int | None,
    merged: Sequence[MergedRange] = (),
    declared_count: int = 0,
) -> HeaderLayout:
    """Detect the layout of the first rows `head`.

    `header` is a result of `parse_header_option`. `declared_count` is the number of leading rows
    that the file's markup declares as headers.
    """
    rows = [row for row in head if row.filled_indices]
    if not rows:
        raise InputError("The file is empty.", "Give a table with a line of headers.")
    declared = [row for row in head[:declared_count] if row.filled_count and header is None]
    declared = declared if len(declared) < len(rows) or len(rows) == 1 else []
    if non_titles := [index for index, row in enumerate(declared) if row.filled_indices != [0]]:
        first_index = non_titles[0]
    else:
        first_index = _find_row_on_line(rows, header) if header else _find_first_table_row(rows)
    first_row, below = rows[first_index], rows[first_index + 1 :]
    numeric_indices = find_numeric_columns(below or ([] if header else [first_row]))
    details: dict[str, Any] = {}
    notes, header_rows, headers = [], [first_row], first_row.cells
    while header != 0 and below and len(header_rows) < MAX_HEADER_ROWS:
        if not (
            (below[0] in declared and not is_units_row(below[0], numeric_indices))
            or _is_lower_level(header_rows[-1], below[0], numeric_indices, merged)
            or _is_middle_level(header_rows[-1], below, numeric_indices, merged)
            or (not header and _is_complete_header(header_rows[-1], below, numeric_indices))
        ):
            break
        header_rows.append(below.pop(0))
    is_undeclared = header is None and not declared and len(header_rows) == 1
    if header == 0 or (is_undeclared and _is_data(first_row, below, numeric_indices)):
        header_rows, below = [], rows[first_index:]
        headers = [f"column_{index + 1}" for index in range(_compute_median_width(below))]
        notes.append("no header line: the columns are numbered")
    elif not header and not declared:
        for above in reversed(rows[:first_index]):
            is_adjacent = above.line == header_rows[0].line - 1
            is_full = len(header_rows) == MAX_HEADER_ROWS
            if not is_adjacent or is_full or _is_settings_line(above, first_row):
                break
            if not _is_upper_level(above, first_row if len(header_rows) == 1 else header_rows[-1]):
                break
            header_rows.insert(0, above)
    if len(header_rows) > 1:
        headers = join_levels(header_rows, merged)
    elif header_rows and first_row.is_comment:
        headers = [headers[0].lstrip("# ") or headers[0], *headers[1:]]
    details["header_lines"] = [row.line for row in header_rows]
    if header_rows and below and is_units_row(below[0], numeric_indices):
        units = below.pop(0)
        header_rows.append(units)
        headers = [*headers, *[""] * (len(units.cells) - len(headers))]
        unit_cells = list(map(units.get_cell, range(len(headers))))
        details |= {"headers": headers, "units": unit_cells, "units_line": units.line}
        headers = append_units(headers, units.cells)
    if len(header_rows) > 1:
        details["header_rows"] = [row.cells for row in header_rows]
    start = head.index(header_rows[-1]) + 1 if header_rows else head.index(first_row)
    skipped = [
        SkippedLine(row.line, "title" if row.filled_indices else "empty", row.text)
        for row in head[:start]
        if row not in header_rows
    ]
    first_cells = [row.cells[0] for row in below if row.filled_count > 1]
    word_count = sum(bool(re.search(WORD_PATTERN, cell)) for cell in first_cells)
    has_words = word_count * 2 > len(first_cells)
    is_sparse = sum(len(headers) - 1 in row.filled_indices for row in below) * 2 <= len(below)
    return HeaderLayout(
        headers, start, header_rows, numeric_indices, has_words, is_sparse, skipped, details, notes
    )


def _find_row_on_line(rows: Sequence[Row], line: int) -> int:
    for index, row in enumerate(rows):
        if row.line == line:
            return index
    raise InputError(f"Line {line} holds no headers.", "Give `header=` another line, or `none`.")


def _compute_median_width(rows: Sequence[Row]) -> int:
    """Return the median row width, which a few rows with extra fields do not change."""
    widths = sorted(len(row.cells) for row in rows if row.filled_count > 1 and not row.is_comment)
    return widths[(len(widths) - 1) // 2] if widths else 1


def _find_first_table_row(rows: Sequence[Row]) -> int:
    """Return the index of the first row that is not a title, comment or setting."""
    uncommented = [row for row in rows if not row.is_comment] or list(rows)
    widths = sorted(row.filled_count for row in uncommented)
    typical_width = widths[len(widths) * 3 // 4]
    index = _find_settings_end(rows) or _find_gap_after_settings(rows)
    while index < len(rows) - 1 and _is_title(rows[index], rows[index + 1 :], typical_width):
        index += 1
    if table_start := _find_table_start(rows[:index]):
        raise InputError(
            f"A second table starts here, under the one on line {table_start.line}.",
            f"Save each table in its own file, or read this one with `header={rows[index].line}`.",
            line=rows[index].line,
        )
    return index


def _find_settings_end(rows: Sequence[Row]) -> int:
    """The index of the row after a block of settings or a marker such as `[Data]`, or 0."""
    for index, row in enumerate(rows[:-1]):
        if row.filled_count == 1 and re.fullmatch(DATA_MARKER_PATTERN, row.text):
            # LabVIEW closes the file header and the segment header with the same marker.
            return index + 1 + _find_settings_end(rows[index + 1 :]) * (row.text[0] == "*")
    for index, row in enumerate(rows[:-1]):
        if index > 1 and _follows_settings(rows[:index], row, rows[index + 1]):
            return index
        if row.filled_indices != list(range(row.filled_count)) or 0 in row.number_indices:
            break
    return 0


def _follows_settings(block: Sequence[Row], row: Row, next_row: Row) -> bool:
    """Whether `row` is a header under `block`, whose lines each start with a setting's name."""
    if not row.is_textual or row.filled_count < 2 or next_row.filled_count < row.filled_count - 1:
        return False
    if all(re.match(SETTING_PATTERN, " ".join(setting.cells).strip() + " ") for setting in block):
        return True
    has_values = any(setting.has_numbers for setting in block)
    if not has_values or not next_row.has_numbers or _find_table_start(block):
        return False
    is_wider = all(setting.filled_count < row.filled_count for setting in block)
    return is_wider and (0 in next_row.number_indices or len(block[0].cells) < row.filled_count)


def _find_table_start(rows: Sequence[Row]) -> Row | None:
    """A header row, with an identifier column or a unit, over rows of numbers."""
    for header, first, second in zip(rows, rows[1:], rows[2:], strict=False):
        is_uniform = first.has_numbers and first.number_indices == second.number_indices
        is_uniform = (
            is_uniform and header.filled_indices == first.filled_indices == second.filled_indices
        )
        is_text = header.is_textual and not header.is_comment
        if is_uniform and is_text and _is_column_header(header, first.number_indices):
            return header
    return None


def _is_column_header(row: Row, numeric_indices: set[int]) -> bool:
    """Tell headers (`formula,gap`; `T (K),R (ohm)`) from a setting (`Sample,film 2`)."""
    has_unit = any(find_certain_unit(row.cells[index]) for index in numeric_indices)
    name = row.cells[row.filled_indices[0]].strip()
    return (
        has_unit
        or name.casefold() == "formula"
        or (row.filled_count > 2 and bool(IDENTIFIER_HEADER.fullmatch(name)))
    )


def _is_settings_line(row: Row, header_row: Row) -> bool:
    """Return whether `row` is a data marker, or a setting narrower than the headers."""
    is_short = (
        row.filled_indices[0] == 0 and len(row.cells) < len(header_row.cells) and row.has_numbers
    )
    return bool(is_short or re.fullmatch(DATA_MARKER_PATTERN, row.text))


def _is_complete_header(top: Row, below: Sequence[Row], numeric_indices: frozenset[int]) -> bool:
    """Whether `below[0]` is a complete header row, such as `formula,gap`, under `top`."""
    row, data = below[0], below[1:]
    if not numeric_indices or row.has_numbers or not numeric_indices <= row.word_indices:
        return False
    if row.line != top.line + 1 or is_units_row(row, numeric_indices):
        return False
    # A text value that recurs in a numeric column is data.
    recurring = {
        index
        for index in row.word_indices
        if any(other.has_numbers and other.get_cell(index) == row.cells[index] for other in data)
    }
    return not recurring & numeric_indices and any(
        IDENTIFIER_HEADER.fullmatch(row.cells[index].strip())
        for index in row.word_indices - numeric_indices - recurring
    )


def _is_title(row: Row, below: Sequence[Row], typical_width: int) -> bool:
    """Return whether `row` is a title above a table of `typical_width` filled cells."""
    next_row = below[0]
    if row.is_comment:
        # The last comment may name the columns, as in the output of many programs.
        has_names = row.filled_count >= max(typical_width, 2) and not next_row.is_comment
        return not (has_names and next_row.has_numbers)
    if typical_width == 1 and row.filled_count == 1:
        is_single_column = all(other.filled_count < 2 for other in below)
        if is_single_column or len(row.cells) > 1 or not re.search(r"\s", row.text):
            return is_note(row.text) and not next_row.has_numbers
    if row.filled_count == 1:
        # A single name may head the values beside an unnamed index.
        return (
            row.filled_indices != [1]
            or next_row.filled_indices != [0, 1]
            or (next_row.is_textual and any(other.has_numbers for other in below))
        )
    wider_row = next((other for other in below if other.filled_count > row.filled_count), None)
    is_labeled = row.cells[row.filled_indices[0]].rstrip().endswith((":", "=")) or is_note(row.text)
    if is_labeled and any(
        other.is_textual and other.filled_count >= typical_width
        for other in below[:_MAX_LABEL_DISTANCE]
    ):
        return True
    if wider_row is None or not wider_row.is_textual or wider_row.filled_count < typical_width:
        return False
    between = below[: below.index(wider_row)]
    if row.is_textual and any(
        other.filled_count > 1 and other.has_numbers for other in between[:1]
    ):
        return row.filled_count * 2 < wider_row.filled_count and row.filled_count == 2
    return (
        any(other.has_numbers for other in below) or row.filled_count * 2 <= wider_row.filled_count
    )


def _find_gap_after_settings(rows: Sequence[Row]) -> int:
    """Return the index after `name,value` lines that end with an empty line, or 0."""
    for index, (row, next_row) in enumerate(pairwise(rows), 1):
        if row.filled_count > 2:
            break
        if index > 1 and next_row.line > row.line + 1 and next_row.is_textual:
            block, next_rows = rows[:index], rows[index + 1 : index + 3]
            numeric_row_count = sum(row.has_numbers for row in block)
            is_table = block[0].is_textual and numeric_row_count * 3 >= 2 * index - 1
            starts_table = next_row.filled_count > 1 and any(row.has_numbers for row in next_rows)
            return index if starts_table and not is_table else 0
    return 0


def _is_data(first: Row, below: Sequence[Row], numeric_indices: frozenset[int]) -> bool:
    """Return whether `first` resembles the rows below it, so that there is no header."""
    has_header_words = first.word_indices & numeric_indices
    if has_header_words or first.is_comment or not first.number_indices & numeric_indices:
        return False
    if any(_HEADER_WORD.fullmatch(first.cells[index].strip()) for index in first.word_indices):
        return False
    # Headers may be numbers: 300, 400, 500 over measured values, or 0, 1, 2.
    cells = [first.cells[index].strip() for index in sorted(first.number_indices)]
    is_integral = all(cell.isdecimal() and len(cell) <= _MAX_HEADER_DIGITS for cell in cells)
    if len(cells) < 2 or not below or not is_integral:
        return True
    is_ascending = all(int(left) < int(right) for left, right in pairwise(cells))
    is_integer_row = (
        all(row.get_cell(index).isdecimal() for index in first.number_indices) for row in below
    )
    return not is_ascending or any(is_integer_row)


def _is_lower_level(
    top: Row, row: Row, numeric_indices: frozenset[int], merged: Sequence[MergedRange]
) -> bool:
    """Whether `row` names the columns that `top` only groups."""
    if is_units_row(row, numeric_indices) or row.line != top.line + 1 or row.filled_count < 2:
        return False
    is_merged = any(span.first_line == top.line for span in merged)
    gaps = set(row.filled_indices) - set(top.filled_indices)
    is_indented = 0 not in row.filled_indices
    if gaps and is_indented and top.is_textual and (is_merged or gaps <= numeric_indices):
        # Conditions such as 300 and 400 come again under each group.
        name_count = len({row.cells[index] for index in row.filled_indices})
        is_repeating = name_count * 2 <= row.filled_count and min(gaps) < top.filled_indices[-1]
        return is_merged or not row.has_numbers or is_repeating
    if row.has_numbers or len(row.word_indices & numeric_indices) < 2:
        return False
    has_repeated_groups = any(left.strip() and left == right for left, right in pairwise(top.cells))
    is_grouped = gaps - {0} and (top.filled_count * 3 <= row.filled_count * 2 or is_indented)
    return bool(is_merged or is_grouped or has_repeated_groups or top.has_numbers)


def _is_middle_level(
    top: Row, below: Sequence[Row], numeric_indices: frozenset[int], merged: Sequence[MergedRange]
) -> bool:
    """Whether `below[0]` holds groups under those of `top` and above the columns' names."""
    row = below[0]
    if len(below) < 3 or row.line != top.line + 1 or not row.is_textual or row.get_cell(0).strip():
        return False
    return (
        below[1].is_textual
        and not is_units_row(row, numeric_indices)
        and _is_lower_level(row, below[1], numeric_indices, merged)
    )


def _is_upper_level(above: Row, first: Row) -> bool:
    """Whether `above` groups the columns that `first` names."""
    if above.is_comment or is_note(above.text) or above.text.endswith(":"):
        return False
    start = first.filled_indices[0]
    return (
        above.filled_indices[-1] > start + 1
        or (above.filled_indices[0] > start and len(above.text) <= _MAX_GROUP_LABEL_LENGTH)
        or not first.get_cell(above.filled_indices[0]).strip()
    )
