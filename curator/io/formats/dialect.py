"""Detect the field separator and padding of a delimited text file."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from curator.io import limits
from curator.io.formats.aligned import Extents, find_extents, split_aligned
from curator.io.layout.header_layout import HEAD_ROW_COUNT
from curator.io.layout.rows import DATA_MARKER_PATTERN, SETTING_PATTERN, Row, is_note
from curator.tables.units import is_unit

SEPARATOR_NAMES = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
_COMMA_NUMBER = re.compile(r"\s*[-+−]?[\d.]+,\d+(?:[eE][-+]?\d+)?\s*")
_SETTING = re.compile(SETTING_PATTERN.encode())
_MIN_SETTINGS = 2  # lines; a single `name=value` line may be a row
_SAMPLE_ROW_COUNT = 100  # rows scored for each separator
_COMMENTED_ROW_COUNT = 1000  # rows searched for a sample in a file that starts with comments
_CLEAN_SAMPLE_SIZE = 30  # rows, and cells per row, searched for other separators
_MIN_SCORE = 0.3  # below this, a separator does not split the rows consistently
_CLEAN_WEIGHT = 0.3  # fraction of the score that depends on cells free of other separators
_MIN_PADDED_FRACTION = 0.8  # of cells with a leading space; fewer make the spaces content
_MIN_ALIGNED_FRACTION = 0.8  # of rows with the modal width; fewer indicate prose

csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_CELL_BYTES))


class Dialect(NamedTuple):
    separator: str = ","
    padded: bool = False  # spaces follow each separator, and are no part of the cells
    extents: Extents = ()  # the columns' character ranges, if spaces align them

    def iter_rows(self, data: bytes, first_line: int = 1) -> Iterator[Row]:
        """Yield each row of `data` with the line on which it starts."""
        lines: Iterator[str] = io.TextIOWrapper(io.BytesIO(data), "utf-8", "ignore", newline="")
        if self.separator == " ":
            lines = map(self._normalize_line, lines)
        elif self.separator == "|":  # the rules of a grid table are empty lines
            lines = (re.sub(r"^\s*\+[-=:+]{3,}\+", "", line) for line in lines)
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=self.padded)
        line, is_trimmed = first_line, self.separator == "|" and self.padded
        try:
            for cells in reader:
                yield Row(line, [cell.strip() for cell in cells] if is_trimmed else cells)
                line = first_line + reader.line_num
        except csv.Error:
            raise limits.build_long_cell_error(line) from None

    def _normalize_line(self, line: str) -> str:
        """Prepare a space-separated line for `csv.reader`, quoting blank aligned fields."""
        stripped = re.sub(r"^#\s+", "#", line.replace("\t", " ").strip())
        if self.extents and stripped and '"' not in line:
            cells = split_aligned(line, self.extents)
            is_prose = cells is not None and (stripped[0] == "#" or is_note(stripped))
            if cells is not None and not is_prose:
                return " ".join(f'"{cell}"' for cell in cells) + "\n"
        return stripped + "\n"


def find_dialect(head: bytes) -> Dialect:
    """Detect the dialect of the table in `head`, ignoring any settings above it."""
    if declaration := re.match(rb'"?sep=([\t,;|:])"?[,;]*[\r\n]', head):
        return Dialect(declaration[1].decode())
    # Settings above the table may use another separator, or none.
    lines = head.splitlines(keepends=True)[:HEAD_ROW_COUNT]
    for index, line in enumerate(lines[:-1]):
        if re.fullmatch(DATA_MARKER_PATTERN, line.decode(errors="ignore").rstrip(" \t,;|\r\n")):
            return _detect_dialect(b"".join(lines[index + 1 :]))
    settings = list(takewhile(_SETTING.match, lines[1:]))
    if len(settings) >= _MIN_SETTINGS and len(lines) > len(settings) + 2:
        table = b"".join(lines[len(settings) + 1 :])
        rows = _sample_rows(table, dialect := _detect_dialect(table))
        if _score_rows(rows) > _MIN_SCORE and any(row.has_numbers for row in rows):
            return dialect
    return _detect_dialect(head)


def _detect_dialect(head: bytes) -> Dialect:
    """Score each separator. `csv.Sniffer` is misled by titles and decimal commas."""
    samples = {
        separator: _sample_rows(head, Dialect(separator))
        for separator in "\t;,|"
        if separator.encode() in head
    }
    scores = {separator: _score_rows(rows) for separator, rows in samples.items()}
    best = max(scores, key=scores.__getitem__, default=",")
    if scores.get(best, 0) < _MIN_SCORE:
        lines = head.decode(errors="ignore").splitlines()[:HEAD_ROW_COUNT]
        space_dialect = Dialect(" ", True, find_extents(lines))
        if _is_aligned(_sample_rows(head, space_dialect)):
            return space_dialect
        if not scores.get(best) or len(samples[best][0].cells) == 1:
            best = ","
    rows = samples.get(best, [])
    if best == "," and _is_one_column(rows):
        return Dialect(";")
    trailing_cells = [cell for row in rows if not row.is_comment for cell in row.cells[1:] if cell]
    # What follows a separator inside quotes is not padded.
    padding = [
        cell[0] == " " for cell in trailing_cells if cell[0] == " " or not cell.endswith('"')
    ]
    rule_count = (
        sum(bool(re.fullmatch(":?-+:?", cell)) for cell in trailing_cells) if best == "|" else 0
    )
    return Dialect(
        best, sum(padding) + rule_count > _MIN_PADDED_FRACTION * len(padding) and any(padding)
    )


def _sample_rows(head: bytes, dialect: Dialect) -> list[Row]:
    """Return the first nonblank rows, without comments if there are other rows."""
    rows = (row for row in dialect.iter_rows(head[: limits.MAX_CELL_BYTES]) if row.filled_count)
    sample = list(
        islice(rows, _COMMENTED_ROW_COUNT if head.startswith(b"#") else _SAMPLE_ROW_COUNT)
    )
    return [row for row in sample if not row.is_comment][:_SAMPLE_ROW_COUNT] or sample


def _score_rows(rows: list[Row]) -> float:
    """Score from 0 to 1 how evenly `rows` split into cells free of other separators."""
    split_rows = [row for row in rows if len(row.cells) > 1]
    if not split_rows:
        return 0.0
    modal_count = Counter(len(row.cells) for row in split_rows).most_common(1)[0][1]
    cells = [
        cell for row in split_rows[:_CLEAN_SAMPLE_SIZE] for cell in row.cells[:_CLEAN_SAMPLE_SIZE]
    ]
    clean_count = sum(
        not re.search(r'[\t;,|"]', cell) or bool(_COMMA_NUMBER.fullmatch(cell)) for cell in cells
    )
    consistency = (len(split_rows) + modal_count) / (2 * len(rows))
    return consistency * (1 - _CLEAN_WEIGHT + _CLEAN_WEIGHT * clean_count / len(cells))


def _is_one_column(rows: list[Row]) -> bool:
    """Return whether `rows` are one header over numbers with decimal commas."""
    split_rows = [",".join(row.cells) for row in rows if len(row.cells) > 1]
    return (
        bool(split_rows)
        and len(rows[0].cells) == 1
        and all(map(_COMMA_NUMBER.fullmatch, split_rows))
    )


def _is_aligned(rows: list[Row]) -> bool:
    """Return whether `rows` are space-separated numeric columns, not phrases or `27 K`."""
    widths = Counter(len(row.cells) for row in rows)
    is_ragged = max(widths.values(), default=0) < _MIN_ALIGNED_FRACTION * len(rows)
    if len(rows) < 2 or is_ragged or len(rows[0].cells) < 2:
        return False
    numeric_rows = [
        row
        for row in rows
        if (
            len(row.number_indices) > 1
            or any("." in row.cells[index] for index in row.number_indices)
        )
        and not (len(row.cells) - 1 in row.word_indices and is_unit(row.cells[-1]))
    ]
    return len(numeric_rows) * 2 >= len(rows) and not any("±" in row.cells for row in rows)
