"""Raw rows of a file, before they are classified as headers, data or skipped lines."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from curator.tables.buffers import get_byte_view, list_nonempty_chunks
from curator.tables.cell_parser import MISSING_TOKENS
from curator.tables.table import Column

MERGED_CELLS_NOTE = "merged cells repeated in each cell that they cover"
_MIN_SAMPLE_ROWS, _SAMPLE_CELLS = 20, 4000  # bound the cost of classifying a wide table's columns
MAX_HEADER_ROWS = 5  # more rows of text above the numbers are titles or data
# These two patterns must be valid for both Python's `re` and Arrow's RE2.
NOTE_PATTERN = (
    r"(?i)\s*(?:#+\s|#+$|```|//\s|[*†‡§]+\s*[a-z].*\s|(?:foot)?notes?\s*[:.]|sources?\s*:"
    r"|(?:supplementary )?table\s+s?[\divx]+\b|abbreviations?\s*:)"
)
WORD_PATTERN = r"[a-z]{3}|^[A-Z ]*[ADEGJLMQRTXZ][A-Z ]*$|[一-鿿]{2}|[а-я]{3}"
# The line that ends an instrument's block of settings.
DATA_MARKER_PATTERN = (
    r"(?i)\[(?:(?:raw|measure\w*|scan) ?)?(?:data|points|results)\]"
    r"|[*#>=< -]*(?:end[ _]of[ _]header|xydata|(?:begin|start)(?: of)?(?: \w+)? data)[*#>=< -]*"
)
SETTING_PATTERN = r"[A-Za-z][\w .()/-]*(?:=|: )|\[[\w ]+\]\s*$|\s*$"
_NUMBER = re.compile(r"[\s<>≤≥~∼≈+\-−–(]*[.,]?\d(?:[\W\d]|[eEx](?=[\W\d]))*")


@dataclass(eq=False)
class Row:
    """The cells of one row and the line on which it starts."""

    line: int
    cells: list[str]

    def get_cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""

    @cached_property
    def filled_indices(self) -> list[int]:
        return [index for index, cell in enumerate(self.cells) if cell.strip()]

    @cached_property
    def filled_count(self) -> int:
        return len(self.filled_indices)

    @property
    def has_numbers(self) -> bool:
        return bool(self.number_indices)

    @cached_property
    def number_indices(self) -> set[int]:
        return {index for index in self.filled_indices if _NUMBER.fullmatch(self.cells[index])}

    @cached_property
    def word_indices(self) -> set[int]:
        """The indices of the cells that hold neither a number nor a missing-value token."""
        non_numbers = set(self.filled_indices) - self.number_indices
        return {
            index
            for index in non_numbers
            if self.cells[index].strip().casefold() not in MISSING_TOKENS
        }

    @property
    def is_textual(self) -> bool:
        """Whether the row has no number, and most of its filled cells are words."""
        return not self.number_indices and len(self.word_indices) * 2 > self.filled_count

    @property
    def text(self) -> str:
        return " | ".join(self.cells[index].strip() for index in self.filled_indices)

    @property
    def is_comment(self) -> bool:
        """Whether the row is a comment. A header `#` or a sample `#1` is not one."""
        first = self.get_cell(0).strip()
        return bool(re.match(r"#\D|#$|```|//|sep=", first)) and (first != "#" or self.text == "#")


def is_note(text: str) -> bool:
    """Return whether `text` starts like a comment, footnote or caption."""
    return bool(re.match(NOTE_PATTERN, text))


class SkippedLine(NamedTuple):
    """A line of the file that is not a row of the table."""

    line: int
    kind: str
    text: str


@dataclass(frozen=True)
class Grid:
    """Rows of text in columnar storage, with their line numbers."""

    columns: list[Column]  # without headers
    lines: np.ndarray
    extra_fields: dict[int, list[str]] = field(default_factory=dict)  # fields past the last column


def build_grid(rows: Sequence[Sequence[str]], lines: Sequence[int], width: int) -> Grid:
    """Build a Grid of `width` columns. Short rows are padded; long rows get extra fields."""
    extra_fields = {index: list(row[width:]) for index, row in enumerate(rows) if len(row) > width}
    cells = zip_longest([""] * width, *(row[:width] for row in rows), fillvalue="")
    columns = [Column("", pa.chunked_array([column[1:]], pa.string())) for column in cells]
    return Grid(columns, np.array(lines, np.int64), extra_fields)


def concatenate_grids(grids: Sequence[Grid], width: int) -> Grid:
    chunks = (
        [chunk for grid in grids for chunk in grid.columns[index].cells.chunks]
        for index in range(width)
    )
    columns = [Column("", pa.chunked_array(arrays, pa.string())) for arrays in chunks]
    first_indices = np.cumsum([0, *(len(grid.lines) for grid in grids)]).tolist()
    extra_fields = {
        first_index + index: fields
        for first_index, grid in zip(first_indices, grids, strict=False)
        for index, fields in grid.extra_fields.items()
    }
    lines = np.concatenate([np.empty(0, np.int64), *(grid.lines for grid in grids)])
    return Grid(columns, lines, extra_fields)


def get_leading_bytes(column: pa.ChunkedArray, offset: int = 0) -> np.ndarray:
    """The byte at `offset` of each cell, or 0: a prefilter cheaper than a regular expression."""
    result = np.zeros(len(column), np.uint8)
    for first_index, chunk in list_nonempty_chunks(column):
        content, starts = get_byte_view(chunk)
        if len(content):
            leading = content.take(starts[:-1] + offset, mode="clip")
            result[first_index : first_index + len(chunk)] = leading * (np.diff(starts) > offset)
    return result


def find_numeric_columns(rows: Sequence[Row]) -> frozenset[int]:
    """Return the indices of mostly numeric columns, ignoring leading header rows."""
    rows = rows[
        : max(_MIN_SAMPLE_ROWS, _SAMPLE_CELLS // max((len(row.cells) for row in rows), default=1))
    ]
    start = next(
        (index for index, row in enumerate(rows[:MAX_HEADER_ROWS]) if row.number_indices), 0
    )
    multi_cell_rows = [row for row in rows[start:] if row.filled_count > 1] or rows[start:]
    number_counts = Counter(index for row in multi_cell_rows for index in row.number_indices)
    word_counts = Counter(index for row in multi_cell_rows for index in row.word_indices)
    return frozenset(index for index, count in number_counts.items() if count >= word_counts[index])
