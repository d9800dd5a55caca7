"""Columns of space-aligned text, located by character offset so that blank fields are kept."""

import re
from collections import Counter
from collections.abc import Sequence

from curator.io.layout.rows import Row, is_note

type Extents = tuple[tuple[int, int], ...]  # each column's start and end offset

_TOKEN = re.compile(r"\S+")
_WORD_SPACE = re.compile(r"(?<=[^\W\d]) (?=[^\W\d])")


def find_extents(lines: Sequence[str]) -> Extents:
    """Return the character range of each column, or () if `lines` are not aligned."""
    rows = {line.expandtabs().rstrip(): Row(0, line.split()) for line in lines}
    data_rows = {
        line: row
        for line, row in rows.items()
        if row.has_numbers and len(row.number_indices) + 1 >= len(row.word_indices)
        if not row.is_comment and not is_note(line)
    }
    if not any("  " in line for line in data_rows) or any('"' in line for line in data_rows):
        return ()
    occupied = bytearray(b" " * max(map(len, data_rows)))
    for token in (token for line in data_rows for token in _TOKEN.finditer(line)):
        occupied[token.start() : token.end()] = b"x" * len(token[0])
    # A space inside a few names, as in `grey tin`, is not a gutter.
    spaces = Counter(space.start() for line in data_rows for space in _WORD_SPACE.finditer(line))
    for offset, count in spaces.items():
        if count * 2 < len(data_rows):
            occupied[offset] = ord("x")
    extents = tuple(token.span() for token in _TOKEN.finditer(occupied.decode()))
    modal_count = Counter(len(row.number_indices) for row in data_rows.values()).most_common(1)[0][
        0
    ]
    # A row with one token in each range, or a header with one name for each, confirms them.
    is_confirmed = any(len(extents) == len(re.split(r"\s{2,}", line.strip())) for line in rows)
    is_confirmed |= any(len(extents) == len(row.cells) for row in data_rows.values())
    return extents if is_confirmed and len(extents) >= max(modal_count, 2) else ()


def split_aligned(line: str, extents: Extents) -> list[str] | None:
    """Split `line` into one cell per extent, or return None if its tokens do not fit."""
    line = re.sub(r"^(\s*)#(?=\s)", r"\1 ", line.expandtabs())
    tokens = list(_TOKEN.finditer(line))
    numbers = Row(0, [token[0] for token in tokens]).number_indices
    if len(tokens) == len(extents) and (not numbers or "  " not in line.strip()):
        return None
    cells = [""] * len(extents)
    column_index = -1
    for index, token in enumerate(tokens):
        gaps = [max(start - token.end(), token.start() - end) for start, end in extents]
        overlap_count = sum(gap < 0 for gap in gaps)
        is_adjacent = index > 0 and token.start() == tokens[index - 1].end() + 1
        previous_index = column_index
        if not (is_adjacent and (not overlap_count or (not numbers and token[0][0] in "(["))):
            column_index = gaps.index(min(gaps))
        joins_values = column_index == previous_index and (
            not is_adjacent or {index - 1, index} <= numbers
        )
        if (
            overlap_count > 1
            or column_index < previous_index
            or joins_values
            or (numbers and min(gaps) > 1)
        ):
            return None
        cells[column_index] = f"{cells[column_index]} {token[0]}".lstrip()
    return cells
