"""Delimited text: plan the read from the head of a file, then parse its chunks independently."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from curator._utils.parallel import get_thread_count
from curator.errors import InputError
from curator.io import limits
from curator.io.formats.dialect import Dialect, find_dialect
from curator.io.layout.header_layout import HEAD_ROW_COUNT, HeaderLayout, find_layout
from curator.io.layout.rows import Grid, Row, build_grid, concatenate_grids, is_note
from curator.tables.buffers import build_binary_array, find_byte_offsets
from curator.tables.deferred_text import BLOCK_BYTES
from curator.tables.table import Column

HEAD_BYTES = 2 * limits.MAX_CELL_BYTES
_CHUNK_BYTES = 16_000_000  # parsed by one thread
_DIALECT_SAMPLE_BYTES = 200_000  # enough lines to detect the separator
_MAX_IRREGULAR_BYTES = 4 << 20  # a larger irregular chunk is split, as most of it may be regular
_PRECEDES_FIELD = np.isin(np.arange(256), list(b",;|\t \r\n"))
_LINE_END = re.compile(rb"\r\n?|\n")


@dataclass(frozen=True)
class TextReadPlan:
    """The dialect, headers and start of the data, which every chunk of a file shares."""

    dialect: Dialect
    header_layout: HeaderLayout
    field_count: int  # of a typical line, including trailing empty fields
    offset: int  # the byte at which the data begin
    line: int  # the line on which the data begin
    is_exact: bool = False  # curator wrote the file, so its quoting is intended


def plan_text_read(head: bytes, header: int | None = None) -> TextReadPlan:
    """Detect the dialect and layout from the first `HEAD_BYTES` of a UTF-8 file."""
    text = head.removeprefix(codecs.BOM_UTF8)
    dialect = find_dialect(text[: text.find(b"\n", _DIALECT_SAMPLE_BYTES) + 1 or None])
    rows = list(islice(dialect.iter_rows(text), HEAD_ROW_COUNT + (header or 0)))
    limits.check_column_count(max((len(row.cells) for row in rows), default=0))
    if len(head) >= HEAD_BYTES and 1 < len(rows) < HEAD_ROW_COUNT:
        rows.pop()
    layout = find_layout(rows, header)
    line = rows[layout.data_start].line if layout.data_start < len(rows) else _count_lines(text) + 1
    ends = [end.end() for end in islice(_LINE_END.finditer(head), line - 1)]
    offset = [len(head) - len(text), *ends, len(head)][line - 1]
    header_lines = head[len(head) - len(text) : offset]
    _check_quotes(header_lines, [*rows[: layout.data_start], Row(line, [])], dialect)
    widths = Counter(len(row.cells) for row in rows[layout.data_start :] if row.filled_indices)
    field_count = widths.most_common(1)[0][0] if widths else len(layout.headers)
    # R quotes each row's name and gives that column no header.
    is_quoted = head.startswith(b'"') and head[offset : offset + 1] == b'"'
    has_extra_field = set(widths) == {len(layout.headers) + 1}
    if is_quoted and has_extra_field and rows[-1].get_cell(field_count - 1):
        rows[0] = Row(1, ["", *rows[0].cells])
        layout = find_layout(rows, header)
        layout.notes.append("the first column, which has no header, names the rows")
    return TextReadPlan(dialect, layout, max(field_count, len(layout.headers)), offset, line)


def plan_exact_read(head: bytes) -> TextReadPlan:
    """Return the plan of a file that curator wrote, which needs no detection."""
    rows = Dialect().iter_rows(head)
    headers = next(rows, Row(1, [""])).cells
    line = 2 + sum(len(_LINE_END.findall(header.encode())) for header in headers)
    ends = [end.end() for end in islice(_LINE_END.finditer(head), line - 1)]
    offset = max(ends, default=len(head))
    return TextReadPlan(
        Dialect(), HeaderLayout(headers, 1), len(headers), offset, line, is_exact=True
    )


def read_text(data: bytes, plan: TextReadPlan) -> Grid:
    """Parse all rows below the headers, in parallel chunks."""
    return _read_chunks(data, list(iter_chunk_bounds(data, plan.offset)), plan, plan.line)[0]


def read_chunk(chunk: bytes, plan: TextReadPlan, line: int) -> tuple[Grid, int]:
    """Parse a chunk that starts on `line`. Also return the next chunk's first line."""
    return _read_chunks(chunk, list(iter_chunk_bounds(chunk, 0)), plan, line)


def _read_chunks(
    data: bytes, bounds: list[tuple[int, int]], plan: TextReadPlan, line: int
) -> tuple[Grid, int]:
    """Parse each byte range in `bounds` with Arrow, or row by row if Arrow cannot."""
    with ThreadPoolExecutor(get_thread_count()) as pool:
        parsed_chunks = list(pool.map(lambda span: read_regular_chunk(data, span, plan), bounds))
    grids = []
    for (start, end), columns in zip(bounds, parsed_chunks, strict=True):
        if columns is None:
            grid, line = _read_irregular(data[start:end], plan, line)
        else:
            grid, line = _build_grid_from_columns(columns, plan, line), line + len(columns[0])
        grids.append(grid)
    return concatenate_grids(grids, len(plan.header_layout.headers)), line


def iter_chunk_bounds(
    data: bytes, start: int, size: int = _CHUNK_BYTES
) -> Iterator[tuple[int, int]]:
    """Yield byte ranges of about `size` that end at line ends outside quotes.

    `data` may be a memory map.
    """
    while start < len(data):
        end = _find_line_end(data, start + size)
        if data.find(b'"', start, end) >= 0:
            is_in_quotes = _ends_in_quotes(data, start, end, False)
            extended_end = end
            while (
                is_in_quotes
                and (quote := data.find(b'"', extended_end, end + limits.MAX_CELL_BYTES)) >= 0
            ):
                line_start, extended_end = extended_end, _find_line_end(data, quote)
                is_in_quotes = _ends_in_quotes(data, line_start, extended_end, True)
            end = end if is_in_quotes else extended_end
        yield start, end
        start = end


def _ends_in_quotes(data: bytes, start: int, end: int, starts_in_quotes: bool) -> bool:
    """Whether the lines from `start` to `end` leave a quoted cell open. An inch mark opens none."""
    content = np.frombuffer(data, np.uint8, end - start, start)
    quotes = find_byte_offsets(content, b'"')
    run_starts = np.flatnonzero(np.diff(quotes, prepend=-2) > 1)
    # A run of an even number of marks neither opens nor closes a cell.
    odd_runs = quotes[run_starts[np.diff(run_starts, append=len(quotes)) % 2 == 1]]
    # After a mark that does not start a field, no cell is open.
    closing = np.flatnonzero((odd_runs > 0) & ~_PRECEDES_FIELD[content[odd_runs - 1]])
    toggle_count = len(odd_runs) + (-closing[-1] - 1 if len(closing) else starts_in_quotes)
    return bool(toggle_count % 2)


def _find_line_end(data: bytes, offset: int) -> int:
    match = _LINE_END.search(data, offset)
    return match.end() if match else len(data)


def _count_lines(data: bytes | memoryview) -> int:
    content = np.frombuffer(data, np.uint8)
    ends = find_byte_offsets(content, b"\r\n")
    is_pair = (content[ends] == ord("\r")) & (content.take(ends + 1, mode="clip") == ord("\n"))
    return len(ends) - int(is_pair.sum()) + (data[-1:] not in (b"\n", b"\r"))


def read_regular_chunk(
    data: bytes, span: tuple[int, int], plan: TextReadPlan, float_indices: Sequence[int] = ()
) -> list[pa.ChunkedArray] | None:
    """Parse with Arrow, or return None unless all rows in `span` are single lines of one width.

    The fields at `float_indices` must be numbers or empty, and become floats or nulls.
    """
    chunk, is_quoted = memoryview(data)[slice(*span)], data.find(b'"', *span) >= 0
    separator, is_padded = plan.dialect.separator, plan.dialect.padded
    if (is_padded and (is_quoted or separator in " |")) or chunk[:3] == codecs.BOM_UTF8:
        return None
    if is_quoted and not plan.is_exact and _has_text_after_quote(chunk, separator):
        return None
    names = list(map(str, range(plan.field_count)))
    types = dict.fromkeys(names, pa.string()) | {
        names[index]: pa.float64() for index in float_indices
    }
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(chunk),
            arrow_csv.ReadOptions(use_threads=False, block_size=BLOCK_BYTES, column_names=names),
            arrow_csv.ParseOptions(
                delimiter=separator,
                quote_char=is_quoted and '"',
                newlines_in_values=is_quoted,
                ignore_empty_lines=False,
            ),
            arrow_csv.ConvertOptions(check_utf8=False, column_types=types, null_values=[""]),
        )
    except pa.ArrowInvalid:
        return None
    if is_quoted and (
        table.num_rows != _count_lines(chunk) or _leaves_quote_open(data, span, plan.dialect)
    ):
        return None
    columns = [
        pa.chunked_array([column.combine_chunks()]) if column.type == pa.string() else column
        for column in table.columns
    ]
    return [pc.ascii_ltrim(column, " ") for column in columns] if is_padded else columns


def _leaves_quote_open(data: bytes, span: tuple[int, int], dialect: Dialect) -> bool:
    """Whether the last line in `span`, taken as the start of a row, ends inside a quoted cell."""
    start, end = span
    end -= 2 if data[end - 2 : end] == b"\r\n" else 1
    for line_end in (b"\n", b"\r"):
        start = max(start, data.rfind(line_end, start, end) + 1)
    line = data[start : span[1]]
    return b'"' in line and len(list(dialect.iter_rows(line + b"\nnext row"))) == 1


def _has_text_after_quote(data: bytes | memoryview, separator: str) -> bool:
    """Whether a field may read `"5" wafer`, from which CSV parsers drop the quotation marks."""
    content = np.frombuffer(data, np.uint8)
    # Test the bytes around consecutive quotation marks first, since the regex is much slower.
    quotes = find_byte_offsets(content, b'"')
    is_boundary = np.isin(np.arange(256), list(f'"\r\n{separator}'.encode()))
    may_open = (quotes == 0) | is_boundary[content[quotes - 1]]
    if not (may_open[:-1] & ~is_boundary[content.take(quotes[1:] + 1, mode="clip")]).any():
        return False
    escaped_separator = re.escape(separator)
    pattern = rf'(?:^|[\r\n{escaped_separator}])"[^"\r\n]+" *[^" \r\n{escaped_separator}]'
    array = build_binary_array(content, np.array([0, len(content)]))
    return pc.match_substring_regex(array, pattern)[0].as_py()


def _build_grid_from_columns(columns: list[pa.ChunkedArray], plan: TextReadPlan, line: int) -> Grid:
    """Build a Grid in which columns past the last header become extra fields."""
    width, extra_fields = len(plan.header_layout.headers), {}
    if extra_columns := columns[width:]:
        indices = np.flatnonzero(
            sum(np.asarray(pc.binary_length(column)) for column in extra_columns)
        )
        fields = zip(*(column.take(indices).to_pylist() for column in extra_columns), strict=True)
        extra_fields = dict(zip(indices.tolist(), map(list, fields), strict=True))
    text_columns = [Column("", cells) for cells in columns[:width]]
    return Grid(text_columns, np.arange(line, line + len(columns[0])), extra_fields)


def _read_irregular(data: bytes, plan: TextReadPlan, line: int) -> tuple[Grid, int]:
    """Parse row by row with the csv module, but only the blocks that need it."""
    if len(data) > _MAX_IRREGULAR_BYTES:
        blocks = list(iter_chunk_bounds(data, 0, BLOCK_BYTES))
        if len(blocks) > 1:
            return _read_chunks(data, blocks, plan, line)
    rows, end = list(plan.dialect.iter_rows(data, line)), line + _count_lines(data)
    _check_quotes(data, [*rows, Row(end, [])], plan.dialect)
    if not plan.is_exact:
        _check_stray_quotes([*rows, Row(end, [])], plan)
    if plan.dialect.separator == " ":
        _check_missing_fields(rows, plan)
    width = len(plan.header_layout.headers)
    for row in rows:
        if len(row.cells) == plan.field_count and not any(row.cells[width:]):
            del row.cells[width:]
    return build_grid([row.cells for row in rows], [row.line for row in rows], width), end


def _check_quotes(data: bytes, rows: list[Row], dialect: Dialect) -> None:
    """Reject an unclosed quotation mark, which would merge the following cells and rows."""
    spans = [
        (row, next_row.line) for row, next_row in pairwise(rows) if next_row.line > row.line + 1
    ]
    if (
        dialect.separator != " "
        and b'"' in data
        and _has_text_after_quote(data, dialect.separator)
        and rows[0].line < rows[-1].line
    ):
        source_lines = data.splitlines()
        spans += [
            (row, next_row.line)
            for row, next_row in pairwise(rows)
            if next_row.line == row.line + 1 and row.filled_count > 1 and row.has_numbers
            if _has_text_after_quote(source_lines[row.line - rows[0].line], dialect.separator)
        ]
    lines = data.splitlines(keepends=True) if spans else []
    for row, end in spans:
        text = b"".join(lines[row.line - rows[0].line : end - rows[0].line]).decode(errors="ignore")
        reader = csv.reader(
            io.StringIO(text, newline=""),
            delimiter=dialect.separator,
            skipinitialspace=dialect.padded,
            strict=True,
        )
        try:
            next(reader)
        except csv.Error:
            raise _build_open_quote_error(row.line) from None
    is_last_row_one_line = len(rows) > 1 and rows[-1].line == rows[-2].line + 1
    if is_last_row_one_line and _leaves_quote_open(data, (0, len(data)), dialect):
        raise _build_open_quote_error(rows[-2].line)


def _build_open_quote_error(line: int) -> InputError:
    return InputError(
        "A quotation mark opens a cell that is not closed at its end.",
        'Remove it, or write the cell as "…" with each mark inside doubled.',
        line=line,
    )


def _check_stray_quotes(rows: list[Row], plan: TextReadPlan) -> None:
    """Reject two stray quotation marks, such as ditto or inch marks, that pair up across cells."""
    for row, next_row in pairwise(rows):
        is_multiline = next_row.line > row.line + 1
        # Two ditto marks side by side enclose one separator.
        has_dittos = len(row.cells) < plan.field_count and plan.dialect.separator in row.cells
        if has_dittos or (is_multiline and _contains_rows(row, plan)):
            raise InputError(
                f"A quotation mark pairs with one on line {next_row.line - 1} and merges cells.",
                'Replace a ditto mark with its value; write any other cell as "…" with each mark '
                "inside doubled.",
                line=row.line,
            )


def _contains_rows(row: Row, plan: TextReadPlan) -> bool:
    """Whether the lines of `row`, without their quotation marks, are rows of the table."""
    numeric = plan.header_layout.numeric_indices
    width = max(
        (index + 1 for index, name in enumerate(plan.header_layout.headers) if name), default=0
    )
    # A file that was saved again after the merge has its earlier separator inside the cell.
    for separator in {plan.dialect.separator, *",;\t"} if width > 1 else ():
        cells = (
            cell if re.search(r"[\r\n]", cell) else cell.replace(separator, ".")
            for cell in row.cells
        )
        lines = filter(str.strip, separator.join(cells).splitlines())
        parts = [Row(0, line.split(None if separator == " " else separator)) for line in lines]
        is_complete = [
            len(part.cells) in (width, plan.field_count)
            and (
                not numeric or len(part.number_indices & numeric) > len(part.word_indices & numeric)
            )
            for part in parts
        ]
        # With no numeric column, two lines of prose could have the right number of commas.
        has_ditto = any(cell.startswith(separator) or cell.endswith("\n") for cell in row.cells)
        has_enough_lines = len(parts) > (1 if numeric or has_ditto else 2)
        is_mostly_complete = sum(is_complete) * 2 > len(parts)
        if has_enough_lines and is_mostly_complete and is_complete[0] and is_complete[-1]:
            return True
    return False


def _check_missing_fields(rows: list[Row], plan: TextReadPlan) -> None:
    """Reject a short space-separated row, since any of its fields could be the missing one."""
    width = len(plan.header_layout.headers)
    for row in rows:
        if 1 < len(row.cells) < width and row.has_numbers and not row.is_comment:
            is_prose = len(row.word_indices) > max(
                width - len(plan.header_layout.numeric_indices), 1
            )
            if not is_prose and not is_note(" ".join(row.cells)):
                raise InputError(
                    f"The row has {len(row.cells)} fields for {width} headers, and its spacing "
                    "does not show which is blank.",
                    "Write `-` in each blank field, or separate the fields with tabs or commas.",
                    line=row.line,
                )
