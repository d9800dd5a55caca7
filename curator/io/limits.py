"""Size limits, far above real use, that reject a runaway file quickly."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from curator.errors import InputError
from curator.tables.buffers import get_byte_view, list_nonempty_chunks

MAX_COLUMNS = 20_000
MAX_CELL_BYTES = 4_000_000
MAX_DECOMPRESSED_BYTES = 4_000_000_000
MAX_SHEET_CELLS = 50_000_000
MAX_MARKUP_BYTES = 50_000_000
MAX_MARKUP_CELLS = 5_000_000
# Tables compress by a factor of 3 to 50. A higher ratio is harmless in a small file.
MAX_COMPRESSION_RATIO = 100
RATIO_EXEMPT_BYTES = 100_000_000


def check_column_count(column_count: int) -> None:
    if column_count > MAX_COLUMNS:
        problem = f"The table has {column_count:,} columns; the limit is {MAX_COLUMNS:,}."
        raise InputError(problem, "Check that it has one row for each sample.")


def check_markup_size(byte_count: int) -> None:
    if byte_count > MAX_MARKUP_BYTES:
        problem = f"The document is larger than the limit of {MAX_MARKUP_BYTES // 10**6} MB."
        raise InputError(problem, "Save the table as CSV.")


def check_markup_area(row_count: int, column_count: int) -> None:
    check_column_count(column_count)
    if row_count * column_count > MAX_MARKUP_CELLS:
        problem = f"The table spans more than the limit of {MAX_MARKUP_CELLS:,} cells."
        raise InputError(problem, "Check its merged cells, or save it as CSV.")


def build_long_cell_error(line: int | None) -> InputError:
    """Build the error for a cell on `line` that exceeds `MAX_CELL_BYTES`."""
    problem = f"A cell is longer than the limit of {MAX_CELL_BYTES:,} bytes."
    return InputError(problem, "Look for a quotation mark that is never closed.", line=line)


def check_cell_sizes(columns: Iterable[pa.ChunkedArray], lines: np.ndarray | None) -> None:
    for column in columns:
        for first_index, chunk in (
            list_nonempty_chunks(column) if column.nbytes > MAX_CELL_BYTES else ()
        ):
            content, starts = get_byte_view(chunk)
            if len(content) <= MAX_CELL_BYTES:
                continue
            if (lengths := np.diff(starts)).max() > MAX_CELL_BYTES:
                raise build_long_cell_error(
                    None if lines is None else int(lines[first_index + lengths.argmax()])
                )


def check_decompressed_size(decompressed_bytes: int, compressed_bytes: int) -> None:
    """Raise InputError if the decompressed size or compression ratio is too high."""
    if decompressed_bytes > min(
        MAX_DECOMPRESSED_BYTES, RATIO_EXEMPT_BYTES + MAX_COMPRESSION_RATIO * compressed_bytes
    ):
        raise InputError(
            f"The file decompresses to more than the limit: {MAX_DECOMPRESSED_BYTES // 10**9} GB, "
            f"or {MAX_COMPRESSION_RATIO} times its size.",
            "If it is a real table, give it as a plain CSV file.",
        )
