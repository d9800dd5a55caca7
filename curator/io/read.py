"""Read a file or DataFrame into a Table, choosing the reader from the file's content."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from curator._utils.decoding import describe_uncertain_encoding, transcode_to_utf8
from curator.errors import InputError
from curator.io import input_bytes, limits
from curator.io.formats.delimited import HEAD_BYTES, plan_exact_read, plan_text_read, read_text
from curator.io.formats.delimited_numbers import read_numbers_and_text
from curator.io.formats.dialect import SEPARATOR_NAMES
from curator.io.formats.json_records import read_records
from curator.io.formats.markup import detect_markup_format, mask_prose, read_markup
from curator.io.formats.parquet import convert_arrow_columns, read_parquet
from curator.io.layout.body import extract_data_rows
from curator.io.layout.header_layout import (
    HEAD_ROW_COUNT,
    HeaderLayout,
    find_layout,
    parse_header_option,
)
from curator.io.layout.merged_cells import MergedRange, fill_merged_cells
from curator.io.layout.read_metadata import attach_read_metadata, override_decimal_mark
from curator.io.layout.rows import MERGED_CELLS_NOTE, Grid, Row, build_grid
from curator.tables.deferred_text import DeferredColumn
from curator.tables.table import ArrowTable, Column, ReadMetadata, Table

_SIGNATURE_BYTES = 4096  # a Parquet file has a NUL byte within this prefix; text has none
_GZIP_BLOCK_BYTES = 1 << 22  # the decompressed size is checked after each block
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_SIGNATURE = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:\{\s*"[^"]*"\s*:|\[\s*[{\[])')
_PDF_SIGNATURE = re.compile(rb"\s*%PDF-", re.I)


def read_table(
    source: str | Path | pd.DataFrame | ArrowTable | Table,
    *,
    sheet: str | None = None,
    header: int | str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    records: str | None = None,
    defer_text: bool = False,
) -> Table:
    """Read a table, keeping each cell's text or stored type.

    Parameters
    ----------
    source : str, Path, DataFrame or Table
        A file in any supported format, optionally gzipped, or a table in memory.
    sheet : str, optional
        The sheet of a workbook, or the number, label or caption of a table in a document.
    header : int or "none", optional
        The 1-based line of the headers. Detected by default.
    decimal : {"point", "comma"}, optional
        The decimal mark. Inferred from the cells by default.
    encoding : str, optional
        The codec name of a text file. Detected by default.
    records : str, optional
        The dotted path of the list of records in nested JSON. Detected by default.
    defer_text : bool, default False
        Store the numeric columns of a large text file as `DeferredColumn`. That is faster for a
        caller that reads the text of few cells.

    Returns
    -------
    Table
        The data rows. `metadata` records what was detected and which lines were skipped.

    Raises
    ------
    InputError
        If the file is missing, malformed, ambiguous or larger than a limit.

    Examples
    --------
    >>> read_table(pd.DataFrame({"formula": ["Si", "Ge"]})).headers
    ['formula']
    """
    if decimal is not None:
        table = read_table(
            source,
            sheet=sheet,
            header=header,
            encoding=encoding,
            records=records,
            defer_text=defer_text,
        )
        return override_decimal_mark(table, decimal)
    if isinstance(source, Table):
        return source
    if isinstance(source, pd.DataFrame):
        return _convert_frame(source)
    if isinstance(source, ArrowTable):
        return _convert_arrow_table(source)
    if not isinstance(source, str | PathLike):
        remedy = "Give a path or a data frame; call `collect()` on a lazy one."
        raise InputError(f"A {type(source).__name__} is not a table.", remedy)
    path = Path(source)
    with _report_read_errors(path):
        data, digest = input_bytes.read_and_hash_bytes(path)
        header_line = parse_header_option(header)
        table = _parse_bytes(data, path, sheet, header_line, encoding, records, defer_text)
        if records is not None and table.metadata.format != "json":
            raise InputError("The file is not JSON.", "Omit `records=`.")
        stored = (column for column in table.columns if not isinstance(column, DeferredColumn))
        texts = (column.cells for column in stored if not column.is_typed)
        limits.check_cell_sizes(texts, table.line_numbers)
        return replace(table, metadata=replace(table.metadata, sha256=digest.result()))


def read_output(path: str | Path) -> Table:
    """Read a file that `write_table` wrote, exactly and without layout detection."""
    path = Path(path)
    metadata = ReadMetadata(path.name, path.suffix.lower()[1:])
    with _report_read_errors(path):
        data = input_bytes.read_bytes(path)
        if metadata.format == "parquet":
            return Table(read_parquet(data), metadata)
        if metadata.format == "xlsx":
            from curator.io.formats.workbook.writer import read_exact_xlsx

            headers, *rows = read_exact_xlsx(data)
            return _build_exact_table(
                headers, build_grid(rows, range(2, len(rows) + 2), len(headers)), metadata
            )
        plan = plan_exact_read(data[:HEAD_BYTES])
        return _build_exact_table(plan.header_layout.headers, read_text(data, plan), metadata)


@contextmanager
def _report_read_errors(path: Path) -> Iterator[None]:
    """Raise any error of reading `path` as an InputError that names it."""
    try:
        yield
    except FileNotFoundError:
        raise InputError("There is no such file.", "Check the path.", path) from None
    except IsADirectoryError:
        raise InputError("This is a directory, not a table.", "Name a file in it.", path) from None
    except (OSError, EOFError, zlib.error, UnicodeError, pa.ArrowException) as error:
        problem = f"The file cannot be read ({getattr(error, 'strerror', None) or error})."
        raise InputError(problem, "Check that it is complete and readable.", path) from None
    except InputError as error:
        raise InputError(error.problem, error.remedy, path, error.line) from None


def _convert_frame(frame: pd.DataFrame) -> Table:
    limits.check_column_count(frame.shape[1])
    columns = [
        Column(" ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name), cells)
        for name, cells in frame.items()
    ]
    return Table(columns, index=frame.index)


def _convert_arrow_table(source: ArrowTable) -> Table:
    """Wrap the buffers of `source`. Only polars's strings, which are views, are copied."""
    try:
        table = pa.table(source)
    except pa.ArrowInvalid as error:
        raise InputError(f"This is not a table ({error}).", "Give a data frame.") from None
    limits.check_column_count(table.num_columns)
    return Table(convert_arrow_columns(table))


def _parse_bytes(
    data: bytes,
    path: Path,
    sheet: str | None,
    header: int | None,
    encoding: str | None,
    records: str | None,
    defer_text: bool,
) -> Table:
    """Dispatch on the content of `data`, because a file's suffix is often wrong."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix[1:]
    if data.startswith(b"\x1f\x8b"):
        data = _decompress_gzip(data)
    if data.startswith(_WORKBOOK_SIGNATURES):
        file_format = suffix if suffix in ("xls", "ods") else "xlsx"
        return _read_workbook(data, ReadMetadata(path.name, file_format), sheet, header)
    if data.startswith(b"PAR1") and b"\0" in data[:_SIGNATURE_BYTES]:
        _reject_sheet(sheet)
        return Table(read_parquet(data), ReadMetadata(path.name, "parquet"))
    if _PDF_SIGNATURE.match(data):
        raise InputError("This is a PDF document, not a table.", "Save the table as CSV.")
    data, codec = transcode_to_utf8(data, encoding)
    is_guess = not encoding and not codec.startswith("utf")
    caveat = " (a guess: --encoding overrides it)" if is_guess else ""
    notes = [] if codec == "utf-8" else [f"read as {codec}{caveat}"]
    metadata = ReadMetadata(path.name, "csv", None, {"encoding": codec}, notes)
    if is_guess and (warning := describe_uncertain_encoding(data, codec)):
        metadata.details["warnings"] = [warning]
    if _JSON_SIGNATURE.match(data) or (suffix in ("json", "jsonl", "ndjson") and data.strip()):
        _reject_sheet(sheet)
        return _read_json(data, replace(metadata, format="json"), header, records)
    if markup_format := detect_markup_format(data, suffix):
        return read_markup(data, replace(metadata, format=markup_format), sheet, header)
    _reject_sheet(sheet)
    data = mask_prose(data)
    plan = plan_text_read(data[:HEAD_BYTES], header)
    if codec != "utf-8" and not encoding and plan.header_layout.headers == [data.decode()]:
        problem = "This is a binary file of no known kind: it has no separator or line end."
        raise InputError(problem, "Give a text, xlsx, xls, ods or Parquet file.")
    metadata.details.update(plan.dialect._asdict())
    if plan.dialect.separator != "," and len(plan.header_layout.headers) > 1:
        notes.append(
            f"separated by {SEPARATOR_NAMES.get(plan.dialect.separator, plan.dialect.separator)}"
        )
    is_deferred = defer_text and len(data) > input_bytes.MIN_LARGE_BYTES
    grid = (read_numbers_and_text if is_deferred else read_text)(data, plan)
    table, skipped = extract_data_rows(grid, plan.header_layout)
    return attach_read_metadata(table, metadata, plan.header_layout, skipped)


def _reject_sheet(sheet: str | None) -> None:
    if sheet is not None:
        raise InputError("The file has no sheets.", "Omit `sheet=`.")


def _decompress_gzip(data: bytes) -> bytes:
    compressed, decompressed = io.BytesIO(data), io.BytesIO()
    with gzip.open(compressed) as stream:
        while block := stream.read(_GZIP_BLOCK_BYTES):
            decompressed.write(block)
            limits.check_decompressed_size(decompressed.tell(), compressed.tell())
    return decompressed.getvalue()


def _read_workbook(
    data: bytes, metadata: ReadMetadata, sheet_name: str | None, header: int | None
) -> Table:
    from curator.io.formats.workbook.reader import flatten_header_subscripts, read_sheet

    sheet = read_sheet(data, sheet_name)
    metadata.details.update(sheet=sheet.name, **sheet.details)
    metadata.notes.extend(sheet.notes)
    if sheet.ignored_sheets:
        metadata.notes.append(
            f"sheet `{sheet.name}` read, not `{'`, `'.join(sheet.ignored_sheets)}`"
        )
    lines = range(sheet.first_line, sheet.first_line + len(sheet.rows))
    layout = _detect_layout(sheet.rows, lines, header, sheet.merged)
    if flatten_header_subscripts(sheet, layout.data_start):
        layout = _detect_layout(sheet.rows, lines, header, sheet.merged)
    if filled_ranges := fill_merged_cells(
        sheet.rows, sheet.first_line, sheet.merged, layout.data_start
    ):
        metadata.details["merged"] = [span._asdict() for span in filled_ranges]
        metadata.notes.append(MERGED_CELLS_NOTE)
    return _build_data_table(sheet.rows, lines, layout, metadata, sheet.merged)


def _read_json(
    data: bytes, metadata: ReadMetadata, header: int | None, records: str | None
) -> Table:
    headers, rows, lines, notes = read_records(str(data, "utf-8-sig"), records)
    metadata.notes.extend(notes)
    line_numbers = lines or range(1, len(rows) + 1)
    if headers is None:
        table = _build_data_table(
            rows, line_numbers, _detect_layout(rows, line_numbers, header), metadata
        )
    else:
        table = _build_exact_table(headers, build_grid(rows, line_numbers, len(headers)), metadata)
    return replace(table, line_numbers=None if lines is None else np.asarray(table.line_numbers))


def _detect_layout(
    rows: list[list[str]],
    lines: Sequence[int],
    header: int | None,
    merged: Sequence[MergedRange] = (),
) -> HeaderLayout:
    return find_layout(
        list(map(Row, lines[: HEAD_ROW_COUNT + (header or 0)], rows, strict=False)), header, merged
    )


def _build_data_table(
    rows: list[list[str]],
    lines: Sequence[int],
    layout: HeaderLayout,
    metadata: ReadMetadata,
    merged: Sequence[MergedRange] = (),
) -> Table:
    """Build a Table from the data rows that `layout` locates in `rows`."""
    grid = build_grid(rows[layout.data_start :], lines[layout.data_start :], len(layout.headers))
    table, skipped = extract_data_rows(grid, layout, merged=merged)
    return attach_read_metadata(table, metadata, layout, skipped)


def _build_exact_table(headers: Sequence[str], grid: Grid, metadata: ReadMetadata) -> Table:
    """Build a Table from every row of `grid`."""
    columns = list(map(Column.rename, grid.columns, headers, strict=False))
    return Table(columns, metadata, grid.lines, extra_fields=grid.extra_fields)
