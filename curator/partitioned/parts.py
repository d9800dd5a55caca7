"""Splitting of files into parts that can be read independently."""

import mmap
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple, cast

import pyarrow as pa
import pyarrow.parquet as pq

from curator._utils.decoding import transcode_to_utf8
from curator.config.options import TableOptions
from curator.errors import InputError
from curator.io import limits
from curator.io.formats.delimited import (
    HEAD_BYTES,
    TextReadPlan,
    iter_chunk_bounds,
    plan_text_read,
    read_chunk,
)
from curator.io.formats.parquet import add_range_index, convert_arrow_columns
from curator.io.layout.body import extract_data_rows
from curator.io.layout.header_layout import parse_header_option
from curator.io.layout.read_metadata import attach_read_metadata
from curator.io.layout.rows import SkippedLine
from curator.io.read import read_table
from curator.tables.table import ReadMetadata, Table

PART_BYTES = 48_000_000  # of text; keeps one task under 2 GB of memory
PART_CELLS = 6_000_000  # of Parquet, for the same reason
_PARQUET_BUFFER_BYTES = 1 << 20  # streams a row group instead of loading it whole


class PartContent(NamedTuple):
    table: Table
    line_count: int = 0  # if nonzero, the line numbers are relative to the start of the part
    skipped_lines: list[SkippedLine] = []  # noqa: RUF012


@dataclass(frozen=True)
class WholeFile:
    """A file that is read as one part."""

    path: Path
    options: TableOptions = field(repr=False)

    def read_content(self) -> PartContent:
        names = ("sheet", "header", "encoding", "records")
        return PartContent(
            read_table(self.path, **{name: getattr(self.options, name) for name in names})
        )


@dataclass(frozen=True)
class ParquetRows:
    """A range of rows; `start` is relative to the first of `row_groups`."""

    path: Path
    row_groups: list[int]
    start: int
    row_count: int

    def read_content(self) -> PartContent:
        file = pq.ParquetFile(self.path, pre_buffer=False, buffer_size=_PARQUET_BUFFER_BYTES)
        batches, rows_read = [], 0
        for batch in file.iter_batches(row_groups=self.row_groups):
            if (skip := max(self.start - rows_read, 0)) < len(batch):
                batches.append(batch.slice(skip, self.start + self.row_count - rows_read - skip))
            if (rows_read := rows_read + len(batch)) >= self.start + self.row_count:
                break
        first_group = self.row_groups[0] if self.row_groups else 0
        offset = sum(file.metadata.row_group(index).num_rows for index in range(first_group))
        table = pa.Table.from_batches(batches, file.schema_arrow)
        columns = convert_arrow_columns(
            add_range_index(table, offset + self.start, file.metadata.num_rows)
        )
        return PartContent(Table(columns, ReadMetadata(self.path.name, "parquet")))


@dataclass(frozen=True)
class TextLines:
    """A byte range of a delimited text file that ends at a record boundary."""

    path: Path
    plan: TextReadPlan
    start: int
    end: int
    encoding: str | None = None

    def read_content(self) -> PartContent:
        with self.path.open("rb") as file:
            file.seek(self.start)
            content, encoding = transcode_to_utf8(file.read(self.end - self.start), self.encoding)
        grid, line_count = read_chunk(content, self.plan, 0)
        table, skipped_lines = extract_data_rows(
            grid, self.plan.header_layout, is_last=self.end == self.path.stat().st_size
        )
        limits.check_cell_sizes((column.cells for column in table.columns), None)
        details = {"encoding": encoding, **self.plan.dialect._asdict()}
        # A column may be empty in this part alone, so only the metadata is used.
        metadata = attach_read_metadata(
            table, ReadMetadata(self.path.name, "csv", None, details), self.plan.header_layout, []
        ).metadata
        metadata.details.pop("empty_columns", None)
        return PartContent(replace(table, metadata=metadata), line_count, skipped_lines)


type Part = WholeFile | ParquetRows | TextLines


def split_file(path: Path, options: TableOptions) -> Iterator[Part]:
    """Split large Parquet and uncompressed text files; any other file is one part."""
    suffix = path.suffix.lower()
    try:
        if suffix in (".parquet", ".pq") and path.is_file():
            yield from _split_parquet(path.resolve())
        elif (
            suffix in (".csv", ".tsv", ".txt")
            and path.is_file()
            and path.stat().st_size > PART_BYTES
        ):
            yield from _split_text(path.resolve(), options)
        else:
            yield WholeFile(path.resolve(), options)
    except pa.ArrowException as error:
        raise InputError(
            f"The file cannot be read ({error}).", "Check that it is whole.", path
        ) from None


def _split_parquet(path: Path) -> Iterator[Part]:
    metadata = pq.read_metadata(path)
    limits.check_column_count(metadata.num_columns)
    row_count = PART_CELLS // max(metadata.num_columns, 1)
    ends = list(
        accumulate(metadata.row_group(index).num_rows for index in range(metadata.num_row_groups))
    )
    for start in range(0, max(metadata.num_rows, 1), row_count):
        first_group = bisect_right(ends, start)
        row_groups = list(
            range(first_group, min(bisect_left(ends, start + row_count) + 1, len(ends)))
        )
        yield ParquetRows(path, row_groups, start - [0, *ends][first_group], row_count)


def _split_text(path: Path, options: TableOptions) -> Iterator[Part]:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        head = content[: content.find(b"\n", HEAD_BYTES) + 1 or HEAD_BYTES]
        # A cut at a line feed byte may split a UTF-16 code unit, so `head` may not decode.
        if b"\0" in head or transcode_to_utf8(head, options.encoding)[1] != "utf-8":
            yield WholeFile(path, options)
            return
        plan = plan_text_read(head, parse_header_option(options.header))
        for start, end in iter_chunk_bounds(cast(bytes, content), plan.offset, PART_BYTES):
            yield TextLines(path, plan, start, end, options.encoding)
