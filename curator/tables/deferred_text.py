"""Numeric columns of a large text file, whose cell text is parsed from the file's lines on demand.

The lines take about two thirds of the memory of one string for each cell, and a run reads the text
of few cells. They also let the writer copy unchanged rows.
"""

import codecs
import threading
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from curator._utils.parallel import parallel_map
from curator.tables.buffers import get_byte_view, select_slices, take_cells
from curator.tables.table import Column

BLOCK_BYTES = 1 << 20  # small enough to be parsed in the processor's cache
_MAX_PARSED_FRACTION = 0.5  # of the rows, summed over requests; beyond it, all are parsed once
_MIN_REQUEST_ROW_COUNT = 200  # the fixed cost of a request, in rows
_lock = threading.Lock()  # not an attribute, which would keep a table from being pickled


@dataclass(eq=False)
class SourceLines:
    """The bytes of each row of a delimited file, with its line end."""

    lines: pa.ChunkedArray | None  # None once the text of all rows is parsed
    separator: str
    field_count: int
    deferred_indices: Sequence[int]  # the fields whose text is stored only here
    # By the bytes of the requested row indices, or None for all rows: the text of each field.
    _parsed: dict[bytes | None, dict[int, pa.ChunkedArray]] = field(default_factory=dict)
    _parsed_row_count: int = 0

    def get_text(self, field_index: int, indices: np.ndarray | None) -> pa.ChunkedArray:
        """Return the text of one field in the rows at `indices` (default: all)."""
        if indices is not None and not len(indices := np.asarray(indices, np.int64)):
            return pa.chunked_array([], pa.string())
        key = None if indices is None else indices.tobytes()
        with _lock:
            if self.lines is not None and key not in self._parsed:
                self._parse_rows(self.lines, indices, key)
            if key in self._parsed:
                return self._parsed[key][field_index]
        assert indices is not None
        return take_cells(self._parsed[None][field_index], indices)

    def _parse_rows(
        self, lines: pa.ChunkedArray, indices: np.ndarray | None, key: bytes | None
    ) -> None:
        """Cache the text of the rows at `indices`, or of all rows if that has become cheaper."""
        self._parsed_row_count += len(lines if indices is None else indices)
        self._parsed_row_count += _MIN_REQUEST_ROW_COUNT
        if indices is None or self._parsed_row_count > _MAX_PARSED_FRACTION * len(lines):
            self._parsed, self.lines = {None: self._parse_deferred_fields(lines)}, None
        elif (indices[1:] > indices[:-1]).all():
            self._parsed[key] = self._parse_deferred_fields(take_cells(lines, indices))
        else:  # The file's last line may lack its line end, so it must stay last.
            distinct, inverse = np.unique(indices, return_inverse=True)
            fields = self._parse_deferred_fields(take_cells(lines, distinct))
            self._parsed[key] = {index: text.take(inverse) for index, text in fields.items()}

    def _parse_deferred_fields(self, lines: pa.ChunkedArray) -> dict[int, pa.ChunkedArray]:
        parse = partial(self.parse_lines, field_indices=self.deferred_indices)
        table = pa.concat_tables(parallel_map(parse, filter(len, lines.chunks), len(lines)))
        return dict(zip(self.deferred_indices, table.columns, strict=True))

    def parse_lines(self, lines: pa.Array, field_indices: Sequence[int] = ()) -> pa.Table:
        """Return the text of the fields at `field_indices` (default: all) in some of the lines."""
        content, offsets = get_byte_view(lines)
        names = list(map(str, range(self.field_count)))
        if content[:3].tobytes() == codecs.BOM_UTF8:  # Arrow drops the first
            content = np.concatenate([content[:3], content])
        block_size = BLOCK_BYTES + int(np.diff(offsets).max())
        return arrow_csv.read_csv(
            pa.BufferReader(pa.py_buffer(content)),
            arrow_csv.ReadOptions(use_threads=False, block_size=block_size, column_names=names),
            arrow_csv.ParseOptions(
                delimiter=self.separator, newlines_in_values=True, ignore_empty_lines=False
            ),
            arrow_csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.string()),
                include_columns=list(map(str, field_indices)),
            ),
        ).combine_chunks()


class DeferredColumn(Column):
    """A column of text cells that is stored as numbers. Reading `cells` parses every line."""

    def __init__(
        self,
        header: str,
        source: SourceLines,
        field_index: int,
        values: np.ndarray,
        unparsed_indices: np.ndarray,
    ) -> None:
        object.__setattr__(self, "header", header)
        self.source, self.field_index = source, field_index
        self.values, self.unparsed_indices = values, unparsed_indices  # as in `ParsedNumbers`

    @property
    def cells(self) -> pa.ChunkedArray:
        return self.get_text()

    @property
    def is_typed(self) -> bool:
        return False

    @property
    def row_count(self) -> int:
        return len(self.values)

    def get_text(self, indices: np.ndarray | None = None) -> pa.ChunkedArray:
        return self.source.get_text(self.field_index, indices)

    def rename(self, header: str) -> Column:
        return DeferredColumn(
            header, self.source, self.field_index, self.values, self.unparsed_indices
        )

    def take(self, indices: np.ndarray) -> Column:
        return Column(self.header, self.get_text(indices))

    def filter(self, mask: np.ndarray) -> Column:
        return Column(self.header, self.cells).filter(mask)


def find_source_lines(columns: Sequence[Column]) -> SourceLines | None:
    """Return the lines from which some of `columns` get their text, if they are still stored."""
    sources = (column.source for column in columns if isinstance(column, DeferredColumn))
    source = copy(next(sources, None))  # keeps the lines if another thread releases them
    return source if source and source.lines is not None else None


def select_row_slices(columns: Sequence[Column], slices: Sequence[slice]) -> list[Column]:
    """Select ascending `slices` of the rows of text columns, without copying any text."""
    if source := find_source_lines(columns):
        lines = select_slices(source.lines, slices)
        source = SourceLines(lines, source.separator, source.field_count, source.deferred_indices)
    kept = np.concatenate([np.arange(rows.start, rows.stop) for rows in slices])

    def select_rows(column: Column) -> Column:
        if not (source and isinstance(column, DeferredColumn)):
            return Column(column.header, select_slices(column.cells, slices))
        parts = [part for rows in slices if len(part := column.values[rows])]
        values = parts[0] if len(parts) == 1 else column.values[kept]
        unparsed = column.unparsed_indices
        unparsed = np.flatnonzero(np.isin(kept, unparsed)) if len(unparsed) else unparsed
        return DeferredColumn(column.header, source, column.field_index, values, unparsed)

    return list(map(select_rows, columns))
