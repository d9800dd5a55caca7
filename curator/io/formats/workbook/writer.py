"""Write xlsx with typed cells that read back exactly."""

import datetime
import io
import re
import sys
import zipfile
from collections.abc import Mapping, Sequence
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.utility import xl_cell_to_rowcol

from curator.errors import InputError
from curator.io.formats.workbook.reader import read_sheet
from curator.tables.table import CellAnnotation, Column

_MAX_ROWS, _MAX_COLUMNS, _MAX_CELL_LENGTH = 1_048_576, 16_384, 32_767  # Excel's limits
_MIN_WIDTH, _MAX_WIDTH = 8, 40  # characters; keeps columns readable
_WIDTH_SAMPLE_ROWS = 200  # rows measured to size a column
_COMMENT_WIDTH_SCALE = 2.5  # times the default box, to fit a finding's message
_FILLS = {"changed": "#D9EAD3", "flagged": "#FCE8B2"}
# A spreadsheet would drop the zeros of 007 and round an identifier of more than 15 digits.
_NUMBER = r"-?(?:0|[1-9][0-9]{0,14})(?:\.([0-9]{1,30}))?([eE][+-]?[0-9]{1,3})?"
_STORED_NUMBER = re.compile(rb'<c r="(\w+)"(?: s="\d+")?><v>([^<]*)</v>')


class _ExactFloat(float):
    """A number that XlsxWriter stores with its own digits, rather than rounded to 16."""

    text: str

    def __format__(self, _: str) -> str:
        return self.text


def write_xlsx(
    columns: Sequence[Column], path: Path, annotations: Mapping[tuple[int, int], CellAnnotation]
) -> None:
    """Write one sheet. `annotations` gives fills and comments by (row, column) index."""
    texts = [column.get_text() for column in columns]
    _check_size(columns, texts, path)
    workbook = xlsxwriter.Workbook(path)
    workbook.set_properties({"created": datetime.datetime(2000, 1, 1)})
    sheet = workbook.add_worksheet()
    sheet.freeze_panes(1, 0)

    @cache
    def get_format(**properties: Any) -> Any:
        set_properties = {name: value for name, value in properties.items() if value}
        return workbook.add_format(set_properties) if set_properties else None

    for column_index, (column, text) in enumerate(zip(columns, texts, strict=True)):
        max_length = max(
            len(column.header), pc.max(pc.utf8_length(text[:_WIDTH_SAMPLE_ROWS])).as_py() or 0
        )
        sheet.set_column(
            column_index, column_index, min(max(max_length + 2, _MIN_WIDTH), _MAX_WIDTH)
        )
        _write_text(sheet, 0, column_index, column.header, get_format(bold=True))
    is_numeric = list(map(_is_numeric, texts))
    number_pattern = re.compile(_NUMBER)
    for row_index, cells in enumerate(zip(*(text.to_pylist() for text in texts), strict=True)):
        for column_index, cell in enumerate(cells):
            annotation = annotations.get((row_index, column_index))
            fill = annotation and _FILLS[annotation.kind]
            if (
                is_numeric[column_index]
                and (match := number_pattern.fullmatch(cell))
                and _fits_double(cell)
            ):
                value = _ExactFloat(cell)
                value.text = cell
                sheet.write_number(
                    row_index + 1,
                    column_index,
                    value,
                    get_format(bg_color=fill, num_format=_build_number_format(match)),
                )
            elif cell:
                _write_text(sheet, row_index + 1, column_index, cell, get_format(bg_color=fill))
            elif annotation or not column_index:
                # Even an empty row is stored, so that it is read back.
                sheet.write_blank(
                    row_index + 1, column_index, None, get_format(bg_color=fill, align="left")
                )
            if annotation and annotation.comment:
                # Each character takes at most two UTF-16 code units.
                comment = annotation.comment[: _MAX_CELL_LENGTH // 2]
                sheet.write_comment(
                    row_index + 1, column_index, comment, {"x_scale": _COMMENT_WIDTH_SCALE}
                )
    try:
        workbook.close()
    except FileCreateError as error:
        raise error.args[0] from None


def _write_text(sheet: Any, row_index: int, column_index: int, text: str, cell_format: Any) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter stores a string of this form unescaped, as its own rich text XML.
        fragments = [text[:1], text[1:2], text[2:], *filter(None, [cell_format])]
        sheet.write_rich_string(row_index, column_index, *fragments)
    else:
        sheet.write_string(row_index, column_index, text, cell_format)


def _fits_double(text: str) -> bool:
    """Return False if a spreadsheet would show the number as infinite or as zero."""
    return sys.float_info.min <= abs(float(text)) <= sys.float_info.max or not Decimal(text)


def _build_number_format(match: re.Match[str]) -> str | None:
    """Return the format code that displays a number's trailing zeros and exponent."""
    decimals, exponent = match[1] or "", match[2]
    if not exponent and not decimals.endswith("0"):
        return None
    return ("0." + "0" * len(decimals)).rstrip(".") + ("E+00" if exponent else "")


def _is_numeric(text: pa.ChunkedArray) -> bool:
    """Return whether at least half the cells are numbers and none is zero-padded."""

    def count_matches(pattern: str) -> int:
        return pc.sum(pc.match_substring_regex(text, pattern), min_count=0).as_py()

    return not count_matches(r"^0\d+$") and count_matches(f"^{_NUMBER}$") * 2 >= count_matches(".")


def _check_size(columns: Sequence[Column], texts: Sequence[pa.ChunkedArray], path: Path) -> None:
    remedy = "Write this table as CSV or Parquet."
    if len(texts) > _MAX_COLUMNS or any(len(text) >= _MAX_ROWS for text in texts):
        problem = f"A sheet holds at most {_MAX_ROWS:,} rows and {_MAX_COLUMNS:,} columns."
        raise InputError(problem, remedy, path.name)
    for column_number, (column, text) in enumerate(zip(columns, texts, strict=True), 1):
        # A string has at least as many UTF-8 bytes as UTF-16 code units.
        long_cells = text.filter(pc.greater(pc.binary_length(text), _MAX_CELL_LENGTH)).to_pylist()
        for index, cell in enumerate([column.header, *long_cells]):
            if (length := len(cell.encode("utf-16-le")) // 2) > _MAX_CELL_LENGTH:
                raise InputError(
                    f"{'A cell' if index else 'The header'} of column {column_number} has "
                    f"{length:,} characters (UTF-16 code units); "
                    f"a sheet allows at most {_MAX_CELL_LENGTH:,}.",
                    remedy,
                    path.name,
                )


def read_exact_xlsx(data: bytes) -> list[list[str]]:
    """Read the rows of a `write_xlsx` workbook, headers first, with exact digits."""
    rows = read_sheet(data, "Sheet1", formatted=False).rows
    with zipfile.ZipFile(io.BytesIO(data)) as package:
        sheet_xml = package.read("xl/worksheets/sheet1.xml")
    for reference, text in _STORED_NUMBER.findall(sheet_xml):
        row_index, column_index = xl_cell_to_rowcol(reference.decode())
        rows[row_index][column_index] = text.decode()
    return rows + [[] for _ in range(sheet_xml.count(b"<row ") - len(rows))]
