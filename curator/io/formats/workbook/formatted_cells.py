"""Apply a sheet's formatting to its cells, and record what was applied."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from xlsxwriter.utility import xl_col_to_name, xl_rowcol_to_cell

from curator._utils.text import format_count
from curator.io.formats.workbook.formatting import Coordinate, SheetFormatting

_LISTED_ITEM_COUNT = 8  # keeps a summary note on one line


def apply_formatting(
    values: list[list[Any]], origin: Coordinate, formatting: SheetFormatting
) -> tuple[list[str], dict[str, Any]]:
    """Replace formatted `values` in place by text. `origin` is the coordinate of `values[0][0]`.

    Returns the notes and the details for `ReadMetadata`.
    """
    top, left = origin
    rows, columns = range(top, top + len(values)), range(left, left + len(values[0]))

    def select_cells(cells: Any) -> Iterator[tuple[Coordinate, list[Any], int]]:
        for row, column in cells:
            if row in rows and column in columns:
                yield (row, column), values[row - top], column - left

    for _, row, index in select_cells(formatting.uncalculated):
        row[index] = ""
    rich_cells = []
    for cell, row, index in select_cells(formatting.rich_text):
        row[index] = formatting.rich_text[cell]
        rich_cells.append(cell)
    currencies = defaultdict(set)
    for (_, column), number_format in formatting.number_formats.items():
        if number_format.currency:
            currencies[column].add(number_format.currency)
    format_counts: Counter[str] = Counter()
    for cell, row, index in select_cells(formatting.number_formats):
        number_format, value = formatting.number_formats[cell], row[index]
        if type(value) is str:
            row[index] = number_format.format_text(value)
        elif type(value) in (float, int):
            row[index] = number_format.format_number(value)
            # A currency symbol distinguishes values only in a column that has several.
            if len(currencies[cell[1]]) > 1:
                row[index] = number_format.currency + row[index]
        if row[index] not in (value, str(value).removesuffix(".0")):
            format_counts[number_format.code] += 1

    struck_cells = [
        cell for cell, row, index in select_cells(formatting.strikethrough) if row[index] != ""
    ]
    hidden_rows = _clip_ranges(formatting.hidden_rows, rows)
    hidden_columns = _clip_ranges(formatting.hidden_columns, columns)
    listings: dict[str, tuple[str, Sequence[Any]]] = {
        "number_formats": ("number formats applied", [f"`{code}`" for code in format_counts]),
        "script_cells": ("superscripts or subscripts kept", _format_references(rich_cells)),
        "hidden_rows": ("hidden rows included", [row + 1 for row in hidden_rows]),
        "hidden_columns": ("hidden columns included", list(map(xl_col_to_name, hidden_columns))),
        "strikethrough_cells": ("struck-through cells included", _format_references(struck_cells)),
    }
    notes = [f"{label} ({_format_items(items)})" for label, items in listings.values() if items]
    details: dict[str, Any] = {key: items for key, (_, items) in listings.items() if items}
    if format_counts:
        details["number_formats"] = dict(format_counts)
    if cells := _format_references(formatting.uncalculated):
        details["uncalculated_formulas"] = cells
        details["warnings"] = [
            f"Formulas with no saved values are read as empty cells: {_format_items(cells)}."
            " Recalculate the workbook in a spreadsheet program and save it."
        ]
        notes.append(f"{format_count(len(cells), 'formula')} with no saved value")
    if formatting.read_error:
        details["warnings"] = [
            f"The sheet's formatting cannot be read ({formatting.read_error}), so any superscripts"
            " and number formats are lost. Save the workbook again as xlsx."
        ]
        notes.append("stored values only, without formatting")
    return notes, details


def _clip_ranges(ranges: Sequence[range], bounds: range) -> list[int]:
    """Return the sorted indices in `ranges` that lie within `bounds`."""
    return sorted(
        index
        for indices in ranges
        for index in range(max(indices.start, bounds.start), min(indices.stop, bounds.stop))
    )


def _format_references(cells: Sequence[Coordinate]) -> list[str]:
    return [xl_rowcol_to_cell(*cell) for cell in sorted(cells)]


def _format_items(items: Sequence[Any]) -> str:
    listed, remainder = map(str, items[:_LISTED_ITEM_COUNT]), len(items) - _LISTED_ITEM_COUNT
    return ", ".join(listed) + (f" and {remainder:,} more" if remainder > 0 else "")
