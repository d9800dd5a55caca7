"""HTML, LaTeX and Markdown tables. Each parser is imported only for a file of its format."""

import re
from collections.abc import Sequence
from dataclasses import replace
from importlib import import_module

import numpy as np

from curator.errors import InputError
from curator.io import limits
from curator.io.formats.markup.model import MarkupTable
from curator.io.layout.body import extract_data_rows
from curator.io.layout.header_layout import HEAD_ROW_COUNT, find_layout
from curator.io.layout.merged_cells import fill_merged_cells
from curator.io.layout.read_metadata import attach_read_metadata
from curator.io.layout.rows import MERGED_CELLS_NOTE, Row, SkippedLine, build_grid
from curator.tables.table import ReadMetadata, Table

_SEARCH_BYTES = 1_000_000  # prefix searched for a table; bounds the cost for large text files
_SIGNATURE_BYTES = 4096  # prefix searched for the start of a document
_MAX_LISTED_TABLES = 10  # keeps the error message short
_MAX_CAPTION_LENGTH = 60  # characters quoted for each listed table
_SUFFIXES = {"html": "html", "htm": "html", "xhtml": "html", "tex": "latex"}
_PROLOGUE = rb"(?:\xef\xbb\xbf)?\s*(?:```\w*\s*)?"
_MARKDOWN_HEAD = rb"[^\n]*+\n(?=[^\n]*\|)(?=[^\n]*(?:--|:-|-:))[ \t|:-]+(?:\n|\Z)"
# For each format: the pattern of a document's first bytes, and of a table anywhere in it.
_SIGNATURES = {
    "markdown": (_MARKDOWN_HEAD, rb"(?m)^[^|\n]*+\n" + _MARKDOWN_HEAD),
    "html": (rb"<(?:!doctype|html|\?xml|table|meta|head|body|div)\b", rb"<table[\s>]"),
    "latex": (rb"\\(?:documentclass|begin)\b", rb"\\begin\s*\{(?:tabular|longtable|tblr|array)"),
}


def detect_markup_format(data: bytes, suffix: str) -> str | None:
    """Return "html", "latex", "markdown" or None.

    A CSV or TSV file may hold markup in its cells, so only its first bytes count.
    """
    head = data[: _SIGNATURE_BYTES if suffix in ("csv", "tsv") else _SEARCH_BYTES]
    head = head.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    for name, (start, _) in _SIGNATURES.items():
        if re.match(_PROLOGUE + start, head[:_SIGNATURE_BYTES], re.I):
            return name
    if suffix in ("csv", "tsv"):
        return None
    formats = (name for name, (_, table) in _SIGNATURES.items() if re.search(table, head, re.I))
    return _SUFFIXES.get(suffix) or next(formats, None)


def mask_prose(data: bytes) -> bytes:
    """Replace each line outside the only code fence with a fence line, which readers skip."""
    if len(data) > _SEARCH_BYTES or b"```" not in data:
        return data
    lines = data.splitlines(keepends=True)
    fences = [index for index, line in enumerate(lines) if re.fullmatch(rb"```\w*\s*", line)]
    # After an odd number of quotation marks, the fence is inside a CSV cell.
    if len(fences) != 2 or b"".join(lines[: fences[0]]).count(b'"') % 2:
        return data
    return b"".join(
        line
        if fences[0] <= index <= fences[1] or not line.strip()
        else b"```" + line[len(line.rstrip(b"\r\n")) :]
        for index, line in enumerate(lines)
    )


def read_markup(
    data: bytes, metadata: ReadMetadata, sheet: str | None, header: int | None
) -> Table:
    """Read the table that `sheet` selects from UTF-8 `data` in the format `metadata.format`."""
    limits.check_markup_size(len(data))
    text = re.sub(r"\r\n?", "\n", str(data, "utf-8-sig"))
    try:
        tables = import_module(f"{__name__}.{metadata.format}").parse_tables(text)
    except RecursionError:
        raise InputError("The markup is nested too deeply.", "Save the table as CSV.") from None
    tables = [table for table in tables if any(map(any, table.rows))]
    index = _select_table(tables, sheet)
    if len(tables) > 1:
        metadata.details["sheet"] = str(index + 1)
        metadata.notes.append(f"table {index + 1} of {len(tables)} read")
    if tables[index].caption:
        metadata.details["caption"] = tables[index].caption
    return _build_table(tables[index], metadata, header)


def _select_table(tables: Sequence[MarkupTable], sheet: str | None) -> int:
    """The index of the table whose number, label or caption matches `sheet`."""
    if not tables:
        raise InputError("The document holds no table.", "Save the table as CSV.")
    matches = list(range(len(tables)))
    if sheet is not None and sheet.isdecimal():
        matches = [index for index in matches if index + 1 == int(sheet)]
    elif sheet is not None:
        phrase = re.compile(rf"(?<!\w){re.escape(sheet.strip())}(?!\w)", re.I)
        matches = [index for index in matches if tables[index].label == sheet] or [
            index for index in matches if phrase.search(tables[index].caption)
        ]
    if len(matches) == 1:
        return matches[0]
    listing = "; ".join(
        f"{number}: `{(table.caption or ', '.join(table.rows[0]))[:_MAX_CAPTION_LENGTH]}`"
        f" (line {table.lines[0]})"
        for number, table in enumerate(tables[:_MAX_LISTED_TABLES], 1)
    )
    problem = "The document has several tables" if matches else f"There is no table `{sheet}`"
    remedy = f"Give `sheet=` a number from 1 to {len(tables)}, or words of a caption. {listing}."
    raise InputError(f"{problem}.", remedy)


def _build_table(source: MarkupTable, metadata: ReadMetadata, header: int | None) -> Table:
    """Extract the data rows of `source`.

    Rows may share a line, so the layout is detected on row numbers, which are then mapped to lines.
    """
    row_numbers = range(1, len(source.rows) + 1)
    lines = np.array([0, *source.lines])
    if header:
        if header not in source.lines:
            problem = f"No row of the table starts on line {header}."
            raise InputError(problem, "Give `header=` another line, or `none`.")
        header = source.lines.index(header) + 1
    copies = map(list, source.rows)  # padding the rows must not widen the headers
    head = list(map(Row, row_numbers[: HEAD_ROW_COUNT + (header or 0)], copies, strict=False))
    try:
        layout = find_layout(head, header, source.merged, source.header_row_count)
        if source.merged:
            width = max(map(len, source.rows))
            for row in source.rows:
                row.extend([""] * (width - len(row)))
        if fill_merged_cells(source.rows, 1, source.merged, layout.data_start):
            metadata.notes.append(MERGED_CELLS_NOTE)
        grid = build_grid(
            source.rows[layout.data_start :], row_numbers[layout.data_start :], len(layout.headers)
        )
        table, skipped = extract_data_rows(grid, layout, merged=source.merged)
    except InputError as error:
        raise InputError(
            error.problem, error.remedy, line=error.line and int(lines[error.line])
        ) from None

    def map_lines(rows: list[SkippedLine]) -> list[SkippedLine]:
        return [row._replace(line=int(lines[row.line])) for row in rows]

    details = layout.details | {
        key: lines[layout.details[key]].tolist()
        for key in ("header_lines", "units_line")
        if key in layout.details
    }
    layout = replace(layout, details=details, skipped=map_lines(layout.skipped) + source.skipped)
    return attach_read_metadata(
        replace(table, line_numbers=lines[table.line_numbers]), metadata, layout, map_lines(skipped)
    )
