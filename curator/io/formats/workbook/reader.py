"""Read a sheet of an xlsx, xls or ods workbook as text."""

import datetime
import io
import re
import zipfile
import zlib
from typing import Any, NamedTuple

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from curator.errors import InputError, suggest_nearest_choice
from curator.io import limits
from curator.io.formats.workbook.formatted_cells import apply_formatting
from curator.io.formats.workbook.formatting import SheetFormatting, flatten_subscripts
from curator.io.formats.workbook.formatting_ods import read_ods_formatting
from curator.io.formats.workbook.formatting_xlsx import read_xlsx_formatting
from curator.io.formats.workbook.number_formats import format_general
from curator.io.layout.merged_cells import MergedRange

_NOTES_SAMPLE_ROWS = 50  # rows inspected to tell a sheet of notes from a table
_NOTES_SHEET_NAME = re.compile(r"read ?me|notes?|about|info|legend|description|licen[cs]e", re.I)
_FORMATTING_ERRORS = (LookupError, ValueError, SyntaxError, zlib.error, zipfile.BadZipFile)


class Sheet(NamedTuple):
    name: str
    rows: list[list[str]]
    first_line: int  # the sheet's row number of `rows[0]`
    merged: list[MergedRange]
    ignored_sheets: list[str]  # names of hidden sheets and sheets of notes
    notes: list[str]  # formatting that was applied, for `ReadMetadata`
    details: dict[str, Any]


def read_sheet(data: bytes, name: str | None, *, formatted: bool = True) -> Sheet:
    """Read the sheet `name`, or else the only sheet that holds a table.

    With `formatted=False`, cells are their stored values whatever their formatting.
    """
    try:
        supports_merges = _check_package(data)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        is_visible = {
            metadata.name: metadata.visible == SheetVisibleEnum.Visible
            for metadata in workbook.sheets_metadata
            if metadata.typ == SheetTypeEnum.WorkSheet
        }
        names = list(is_visible) if name is None else [_match_sheet_name(name, list(is_visible))]
        sheets = [
            workbook.get_sheet_by_name(name, load_merged_cells=supports_merges) for name in names
        ]
    except (CalamineError, zipfile.BadZipFile) as error:
        remedy = "Save it again, without a password, or as CSV."
        raise InputError(f"The workbook cannot be read ({error}).", remedy) from None
    nonempty_sheets = [sheet for sheet in sheets if sheet.start is not None]
    tables = [
        sheet for sheet in nonempty_sheets if is_visible[sheet.name] and not _is_notes(sheet)
    ] or nonempty_sheets
    if not tables:
        problem = f"The sheet `{names[0]}` is empty." if name else "The workbook is empty."
        raise InputError(problem, "Give a table with a row of headers.")
    if len(tables) > 1:
        listing = ", ".join(f"`{sheet.name}`" for sheet in nonempty_sheets)
        raise InputError(
            f"The workbook has several sheets: {listing}.", "Choose one with `sheet=`."
        )
    sheet = tables[0]
    _check_area(sheet)
    formatting = _read_formatting(data, sheet) if formatted else SheetFormatting()
    formatting.merged_ranges += sheet.merged_cell_ranges if supports_merges else []
    return _convert_sheet(
        sheet, formatting, [other.name for other in nonempty_sheets if other is not sheet]
    )


def _read_formatting(data: bytes, sheet: CalamineSheet) -> SheetFormatting:
    """Read the formatting with a parser for the file format; calamine reads values only."""
    errors: tuple[type[Exception], ...] = _FORMATTING_ERRORS
    try:
        if not data.startswith(b"PK"):
            from xlrd import XLRDError
            from xlrd.compdoc import CompDocError

            from curator.io.formats.workbook.formatting_xls import read_xls_formatting

            errors += (XLRDError, CompDocError, AssertionError)
            return read_xls_formatting(data, sheet.name)
        with zipfile.ZipFile(io.BytesIO(data)) as package:
            if "content.xml" in package.namelist():
                last_row, last_column = sheet.end or (0, 0)
                return read_ods_formatting(package, sheet.name, (last_row + 1, last_column + 1))
            if "xl/workbook.bin" in package.namelist():
                return SheetFormatting(read_error="xlsb is a binary format")
            return read_xlsx_formatting(package, sheet.name)
    except errors as error:
        return SheetFormatting(read_error=str(error))


def _check_package(data: bytes) -> bool:
    """Check the decompressed size. Return whether calamine reads merged cells (not ods)."""
    if not data.startswith(b"PK"):
        return True
    with zipfile.ZipFile(io.BytesIO(data)) as package:
        limits.check_decompressed_size(
            sum(part.file_size for part in package.infolist()), len(data)
        )
        return "content.xml" not in package.namelist()


def _match_sheet_name(name: str, names: list[str]) -> str:
    """Return the sheet name that equals `name`, if necessary ignoring case and padding."""
    matches = [
        candidate for candidate in names if candidate.strip().casefold() == name.strip().casefold()
    ]
    if name not in names and not matches:
        raise InputError(f"There is no sheet `{name}`.", suggest_nearest_choice(name, names))
    return name if name in names else matches[0]


def _is_notes(sheet: CalamineSheet) -> bool:
    """Return whether `sheet` holds prose, or only text under a name such as `README`."""
    cells = [
        cell for row in sheet.to_python(nrows=_NOTES_SAMPLE_ROWS) for cell in row if cell != ""
    ]
    if not all(isinstance(cell, str) for cell in cells):
        return False
    is_prose = sheet.width == 1 and sum(" " in str(cell) for cell in cells) * 2 >= len(cells)
    return is_prose or _NOTES_SHEET_NAME.fullmatch(sheet.name.strip()) is not None


def _check_area(sheet: CalamineSheet) -> None:
    limits.check_column_count(sheet.width)
    if sheet.width * sheet.height > limits.MAX_SHEET_CELLS:
        problem = f"The sheet spans more than the limit of {limits.MAX_SHEET_CELLS:,} cells."
        raise InputError(problem, "Delete stray cells far from the table, or save it as CSV.")


def _convert_sheet(
    sheet: CalamineSheet, formatting: SheetFormatting, ignored_sheets: list[str]
) -> Sheet:
    top, left = sheet.start or (0, 0)
    values = sheet.to_python(preserve_errors=True)
    notes, details = apply_formatting(values, (top, left), formatting)
    rows = [[cell if type(cell) is str else _format_cell(cell) for cell in row] for row in values]
    merged = [
        MergedRange(first[0] + 1, last[0] + 1, first[1] - left, last[1] - left)
        for first, last in formatting.merged_ranges
    ]
    return Sheet(sheet.name, rows, top + 1, merged, ignored_sheets, notes, details)


def _format_cell(cell: Any) -> str:
    if type(cell) is float:
        return format_general(cell)
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, datetime.date | datetime.time):
        return cell.isoformat()
    return cell.value if isinstance(cell, CellError) else str(cell)


def flatten_header_subscripts(sheet: Sheet, data_start: int) -> bool:
    """Flatten subscripts in the rows before index `data_start`. Return whether any changed.

    Users type headers in options and rule files, and `Tc` loses no meaning. Repeated header rows
    change too, so that they still equal the first.
    """
    if "script_cells" not in sheet.details:
        return False
    header_rows = [list(row) for row in sheet.rows[:data_start]]
    for row in sheet.rows:
        if row in header_rows:
            row[:] = map(flatten_subscripts, row)
    return header_rows != sheet.rows[: len(header_rows)]
