"""Read the numeric columns of a large delimited file directly as numbers, deferring their text."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from curator._utils.parallel import get_thread_count
from curator.io import limits
from curator.io.formats.delimited import (
    TextReadPlan,
    iter_chunk_bounds,
    read_chunk,
    read_regular_chunk,
    read_text,
)
from curator.io.layout.rows import Grid, concatenate_grids
from curator.tables.buffers import build_binary_array, find_byte_offsets, get_byte_view
from curator.tables.deferred_text import BLOCK_BYTES, DeferredColumn, SourceLines
from curator.tables.numbers import parse_plain_numbers
from curator.tables.table import Column

_CHUNK_BYTES = 8_000_000  # parsed by one thread
_LEADING_COLUMN_COUNT = 2  # layout detection reads all the text of these columns
_MIN_DEFERRED_FRACTION = 0.5  # of the bytes; below it, keeping the lines costs too much memory
_MIN_ROW_COUNT = 100_000  # of a shorter table, the samples and findings need much of the text


class _Chunk(NamedTuple):
    """The rows of a byte range."""

    lines: pa.Array
    text_grid: Grid  # of the columns that are not deferred; lines count from 0
    values: np.ndarray  # shape (deferred column count, row count)
    unparsed_indices: list[np.ndarray]


def read_numbers_and_text(data: bytes, plan: TextReadPlan) -> Grid:
    """Like `read_text`, with a `DeferredColumn` for each column of plain numbers."""
    if not (deferred := _select_deferred_columns(data, plan)):
        return read_text(data, plan)
    bounds = list(iter_chunk_bounds(data, plan.offset, _CHUNK_BYTES))
    with ThreadPoolExecutor(get_thread_count()) as pool:
        lines = list(pool.map(partial(_split_lines, data), bounds))
        # One allocation, which the threads fill, if each line turns out to be one row.
        values = np.empty((len(deferred), sum(map(len, lines))))
        outputs = np.split(values, np.cumsum(list(map(len, lines)))[:-1], axis=1)
        read_regular = partial(_read_regular, data, plan, deferred)
        regular_chunks = list(pool.map(read_regular, bounds, lines, outputs))
    chunks, grids, line = [], [], plan.line
    for (start, end), chunk, output in zip(bounds, regular_chunks, outputs, strict=True):
        if chunk is None:
            grid, line = read_chunk(data[start:end], plan, line)
            limits.check_cell_sizes((column.cells for column in grid.columns), grid.lines)
            chunk = _convert_grid(grid, _encode_lines(grid, plan), deferred, output)
            grids.append(chunk.text_grid)
        else:
            grids.append(Grid(chunk.text_grid.columns, chunk.text_grid.lines + line))
            line += len(chunk.lines)
        chunks.append(chunk)
    if any(chunk.values is not output for chunk, output in zip(chunks, outputs, strict=True)):
        values = np.concatenate([chunk.values for chunk in chunks], axis=1)
    grid = concatenate_grids(grids, plan.field_count - len(deferred))
    all_lines = pa.chunked_array([chunk.lines for chunk in chunks])
    source = SourceLines(all_lines, plan.dialect.separator, plan.field_count, deferred)
    first_indices = np.cumsum([0, *(len(chunk.lines) for chunk in chunks[:-1])])
    for index, field_index in enumerate(deferred):
        unparsed = map(
            np.add, (chunk.unparsed_indices[index] for chunk in chunks), first_indices, strict=True
        )
        column = DeferredColumn("", source, field_index, values[index], np.concatenate([*unparsed]))
        grid.columns.insert(field_index, column)
    return grid


def _select_deferred_columns(data: bytes, plan: TextReadPlan) -> list[int]:
    """Return the indices of the columns that have only plain numbers in the first block."""
    numeric = sorted(plan.header_layout.numeric_indices)[1:]  # layout detection reads the first
    if plan.dialect.padded or plan.field_count != len(plan.header_layout.headers):
        return []
    start, end = next(iter_chunk_bounds(data, plan.offset, BLOCK_BYTES), (0, 0))
    grid, _ = read_chunk(data[start:end], plan, plan.line)
    if len(grid.lines) * len(data) < _MIN_ROW_COUNT * (end - start):
        return []
    deferred = [
        index
        for index in numeric
        if _LEADING_COLUMN_COUNT <= index < plan.field_count
        and not len(parse_plain_numbers(grid.columns[index]).unparsed_indices)
    ]
    sizes = np.array([column.cells.nbytes for column in grid.columns])
    return deferred if sizes[deferred].sum() > _MIN_DEFERRED_FRACTION * sizes.sum() else []


def _split_lines(data: bytes, span: tuple[int, int]) -> pa.Array:
    """Split the bytes in `span` after each line feed, without copying them."""
    content = np.frombuffer(data, np.uint8, span[1] - span[0], span[0])
    offsets = np.append(0, find_byte_offsets(content, b"\n") + 1)
    if span[1] == len(data) and offsets[-1] < len(content):
        offsets = np.append(offsets, len(content))
    return build_binary_array(content, offsets)


def _read_regular(
    data: bytes,
    plan: TextReadPlan,
    deferred: Sequence[int],
    span: tuple[int, int],
    lines: pa.Array,
    output: np.ndarray,
) -> _Chunk | None:
    """Parse the bytes in `span`, or return None unless each of `lines` is one regular row."""
    columns = read_regular_chunk(data, span, plan, deferred)
    if not columns or _has_trimmed_blanks(data, span, plan.dialect.separator, columns):
        columns = read_regular_chunk(data, span, plan)
    if not columns or len(columns[0]) != len(lines):
        return None
    grid = Grid([Column("", cells) for cells in columns], np.arange(len(lines)))
    return _convert_grid(grid, lines, deferred, output)


def _has_trimmed_blanks(
    data: bytes, span: tuple[int, int], separator: str, columns: Sequence[pa.ChunkedArray]
) -> bool:
    """Whether Arrow trimmed a space or tab from a number, which is then not a plain number."""
    blanks = bytes(byte for byte in b" \t" if data.find(bytes([byte]), *span) >= 0)
    if not (blanks := blanks.replace(separator.encode(), b"")):
        return False
    texts = (chunk for cells in columns if cells.type == pa.string() for chunk in cells.chunks)
    kept_count = sum(len(find_byte_offsets(get_byte_view(text)[0], blanks)) for text in texts)
    content = np.frombuffer(data, np.uint8, span[1] - span[0], span[0])
    return kept_count < len(find_byte_offsets(content, blanks))


def _convert_grid(
    grid: Grid, lines: pa.Array, deferred: Sequence[int], output: np.ndarray
) -> _Chunk:
    """Parse the columns at `deferred` into `output`, or into a new array if it has other rows."""
    if output.shape[1] != len(lines):
        output = np.empty((len(deferred), len(lines)))
    unparsed_indices = []
    for values, index in zip(output, deferred, strict=True):
        cells = grid.columns[index].cells
        if cells.type == pa.string():
            values[:], indices = parse_plain_numbers(grid.columns[index])
        else:
            np.concatenate(
                [part.to_numpy(zero_copy_only=False) for part in cells.chunks], out=values
            )
            indices = np.flatnonzero(~np.isfinite(values))
            if len(indices) and cells.null_count:
                indices = indices[np.asarray(cells.is_valid())[indices]]
            values[indices] = np.nan
        unparsed_indices.append(indices)
    excluded = set(deferred)
    text_columns = [column for index, column in enumerate(grid.columns) if index not in excluded]
    text_grid = Grid(text_columns, grid.lines, grid.extra_fields)
    return _Chunk(lines, text_grid, output, unparsed_indices)


def _encode_lines(grid: Grid, plan: TextReadPlan) -> pa.Array:
    """Encode irregular rows as regular lines, in which every field is quoted."""
    cells = [pc.replace_substring(column.cells, '"', '""') for column in grid.columns]
    fields = pc.binary_join_element_wise(*cells, f'"{plan.dialect.separator}"')
    lines = pc.binary_join_element_wise('"', fields, '"\n', "")
    return lines.cast(pa.large_binary()).combine_chunks()
