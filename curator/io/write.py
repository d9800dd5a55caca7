"""Write tables as CSV, TSV, xlsx or Parquet."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from curator._utils.parallel import map_ahead
from curator.errors import InputError
from curator.io.formats.parquet import write_parquet
from curator.io.formats.verbatim_lines import convert_lines_to_csv
from curator.io.formula_escaping import escape_formulas
from curator.io.read import read_table
from curator.tables.buffers import get_byte_view, list_nonempty_chunks
from curator.tables.deferred_text import SourceLines
from curator.tables.table import CellAnnotation, Column

_BATCH_CELLS = 1_000_000  # cells encoded per task; bounds the memory of pending blocks


def write_table(
    columns: Sequence[Column],
    path: str | Path,
    annotations: Mapping[tuple[int, int], CellAnnotation] | None = None,
    row_mask: np.ndarray | None = None,
) -> None:
    """Write each cell exactly as given, in the format that the suffix names.

    `row_mask` selects the rows to write; for CSV it avoids a copy of the table.
    """
    path = Path(path)
    suffix = path.suffix.lower()
    if row_mask is not None and suffix not in (".csv", ".tsv"):
        columns = [column.filter(row_mask) for column in columns]
    if suffix == ".parquet":
        write_parquet(columns, path)
    elif suffix == ".xlsx":
        from curator.io.formats.workbook.writer import write_xlsx

        write_xlsx(columns, path, annotations or {})
    elif suffix in (".csv", ".tsv"):
        with path.open("wb") as file:
            file.writelines(_iter_csv_blocks(columns, "," if suffix == ".csv" else "\t", row_mask))
    else:
        remedy = "End its name in .csv, .tsv, .xlsx or .parquet."
        raise InputError("The file name has no supported suffix.", remedy, path.name)


def write_source_lines(
    source: SourceLines,
    path: Path,
    row_mask: np.ndarray,
    changed_indices: np.ndarray,
    changed_rows: Sequence[Column],
) -> str:
    """Write the same CSV file as `write_table`, copying unchanged rows. Return its SHA-256 digest.

    `changed_rows` has the headers, and the cells of the rows at the ascending `changed_indices`.
    """
    changed_table = _build_text_table(changed_rows)

    def convert_chunk(item: tuple[int, pa.Array]) -> memoryview:
        start, lines = item
        converted, failed_indices = convert_lines_to_csv(lines, source.separator)
        order = np.arange(len(lines))  # of the lines to write, among those of all `parts`
        parts = [converted]
        first, last = changed_indices.searchsorted([start, start + len(lines)])
        for indices, table in (
            (
                failed_indices,
                len(failed_indices) and source.parse_lines(lines.take(failed_indices)),
            ),
            (changed_indices[first:last] - start, changed_table[first:last]),
        ):
            if len(indices):
                order[indices] = sum(map(len, parts)) + np.arange(len(indices))
                parts.append(_encode_lines(table, ",").cast(converted.type))
        merged = pa.concat_arrays(parts) if len(parts) > 1 else converted
        return get_byte_view(merged.take(order[row_mask[start : start + len(lines)]]))[0].data

    blocks = map_ahead(convert_chunk, list_nonempty_chunks(source.lines))
    digest = hashlib.sha256()
    with path.open("wb") as file, ThreadPoolExecutor(1) as pool:
        for block in chain([_encode_headers(changed_rows, ",")], blocks):
            hashing = pool.submit(digest.update, block)
            file.write(block)
            hashing.result()
    return digest.hexdigest()


def write_frame(frame: pd.DataFrame, target: str | Path | TextIO) -> None:
    """Write `frame` without its index and with formulas escaped. A stream receives CSV."""
    columns = read_table(frame).columns
    if isinstance(target, str | Path) and Path(target).suffix.lower() in (".xlsx", ".parquet"):
        write_table(columns, target)
        return
    headers = escape_formulas(
        _build_string_array([column.header for column in columns])
    ).to_pylist()
    escaped_columns = [
        Column(header, escape_formulas(column.get_text()))
        for header, column in zip(headers, columns, strict=True)
    ]
    if isinstance(target, str | Path):
        write_table(escaped_columns, target)
    else:
        target.writelines(str(block, "utf-8") for block in _iter_csv_blocks(escaped_columns, ","))


def _build_string_array(texts: list[str]) -> pa.ChunkedArray:
    return pa.chunked_array([texts], pa.string())


def _iter_csv_blocks(
    columns: Sequence[Column], separator: str, row_mask: np.ndarray | None = None
) -> Iterator[memoryview]:
    """Yield the CSV bytes in order, encoding a few blocks ahead in parallel."""
    if not columns:
        return
    yield _encode_headers(columns, separator)
    table, batch_row_count = _build_text_table(columns), max(_BATCH_CELLS // len(columns), 1)

    def encode_batch(start: int) -> memoryview:
        batch_mask = None if row_mask is None else row_mask[start : start + batch_row_count]
        return _encode_rows(table.slice(start, batch_row_count), separator, batch_mask)

    yield from map_ahead(encode_batch, range(0, len(table), batch_row_count))


def _build_text_table(columns: Sequence[Column]) -> pa.Table:
    texts = [column.get_text().cast(pa.string()) for column in columns]
    return pa.Table.from_arrays(texts, [""] * len(columns))


def _encode_headers(columns: Sequence[Column], separator: str) -> memoryview:
    headers = [_build_string_array([column.header]) for column in columns]
    return _encode_rows(pa.Table.from_arrays(headers, [""] * len(columns)), separator)


def _encode_rows(table: pa.Table, separator: str, row_mask: np.ndarray | None = None) -> memoryview:
    """Encode rows as CSV lines, quoting only the cells that need it."""
    table = table if row_mask is None or row_mask.all() else table.filter(row_mask)
    if table.num_columns > 1:
        # Arrow's writer is faster, but it quotes either every cell or, failing if it must, none.
        options = arrow_csv.WriteOptions(
            include_header=False, delimiter=separator, quoting_style="none"
        )
        with suppress(pa.ArrowInvalid):
            arrow_csv.write_csv(table, sink := pa.BufferOutputStream(), options)
            return memoryview(sink.getvalue())
    return get_byte_view(_encode_lines(table, separator))[0].data


def _encode_lines(table: pa.Table, separator: str) -> pa.Array:
    is_only_column = table.num_columns == 1
    cells = [
        _quote_cells(column.combine_chunks(), separator, is_only_column) for column in table.columns
    ]
    cells[-1] = pc.binary_join_element_wise(cells[-1], "\n", "")
    return pc.binary_join_element_wise(*cells, separator)


def _quote_cells(text: pa.Array, separator: str, is_only_column: bool) -> pa.Array:
    """Quote cells where needed, including an empty cell that would form a blank line."""
    content = get_byte_view(text)[0].tobytes()
    if not is_only_column and not any(
        character in content for character in f'"\r\n{separator}'.encode()
    ):
        return text
    needs_quotes = pc.match_substring_regex(
        text, f'["\r\n{separator}]' + ("|^$" if is_only_column else "")
    )
    escaped = pc.replace_substring(text.filter(needs_quotes), '"', '""')
    return pc.replace_with_mask(
        text, needs_quotes, pc.binary_join_element_wise('"', escaped, '"', "")
    )
