"""Multi-row headers: group labels above the column names, and units below them."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from curator.io.layout.merged_cells import MergedRange
from curator.io.layout.rows import Row
from curator.tables.header_units import HeaderUnit, parse_header_units
from curator.tables.units import is_unit

_NO_UNIT = re.compile(r":?-+:?|[-–—−/1]*|none|n/?a|units?:?|unitless|dimensionless", re.I)
_ARBITRARY_UNIT = re.compile(
    r"a\.? ?u\.?|arb\.?(?:itrary)? ?(?:u\.?|units?)?|counts?|cps|HRC", re.I
)


def is_units_row(row: Row, numeric_indices: frozenset[int]) -> bool:
    """Return whether `row` holds the units of the columns in `numeric_indices`."""
    texts = {index: _unwrap_unit(row.cells[index]) for index in row.filled_indices}
    texts = {index: text for index, text in texts.items() if not _NO_UNIT.fullmatch(text)}
    unit_indices = {
        index for index, text in texts.items() if is_unit(text) or _ARBITRARY_UNIT.fullmatch(text)
    }
    unit_indices -= {
        index for index in unit_indices if re.fullmatch(r"[A-Za-z]{4,} \(.*\)", texts[index])
    }  # cell (Å)
    unit_indices |= {index for index in texts if re.fullmatch(r"\s*\[.*\]\s*", row.cells[index])}
    if row.number_indices & texts.keys() - unit_indices:
        return False
    if not texts and all("--" in row.cells[index] for index in row.filled_indices):
        return True  # the rule under the headers of a Markdown table
    if not texts:
        # Only dashes, with no sample name in the first column.
        is_aligned = 0 not in numeric_indices and numeric_indices.issuperset(row.filled_indices)
        return is_aligned and row.filled_count > 1 and not row.has_numbers
    if not numeric_indices:
        return len(unit_indices) == len(texts) and not row.get_cell(0).strip()
    # A sample's name beside one odd cell (`Si,K`) is data.
    name_indices = texts.keys() - numeric_indices - unit_indices
    unit_count = len(unit_indices & numeric_indices)
    min_count = 2 if name_indices or row.has_numbers else 1
    return unit_count >= min_count and unit_count * 2 >= len(texts.keys() & numeric_indices)


def append_units(headers: Sequence[str], units: Sequence[str]) -> list[str]:
    """Append each unit to its header: `gap` over `eV` becomes `gap (eV)`."""
    folded = []
    for header, cell in zip_longest(headers, units, fillvalue=""):
        unit = _unwrap_unit(cell)
        has_unit = any(header_unit.unit == unit for header_unit in parse_header_units(header))
        is_unchanged = has_unit or _NO_UNIT.fullmatch(unit)
        folded.append(header if is_unchanged else f"{header.strip()} ({unit})".strip())
    return folded


def join_levels(levels: Sequence[Row], merged: Sequence[MergedRange]) -> list[str]:
    """Join header rows into one header per column.

    A name that is unique in a complete lower row takes only its group's unit.
    """
    *upper_levels, lower = levels
    width = max(len(row.cells) for row in levels)
    names = [lower.get_cell(index).strip() for index in range(width)]
    groups = [""] * width
    for depth in range(len(upper_levels)):
        labels = _spread_labels(levels, depth, width, merged)
        groups = [
            _join_group_and_name(group, label, False)
            if group and label and group != label
            else label or group
            for group, label in zip(groups, labels, strict=True)
        ]
    name_counts = Counter(names)
    # Numbers above the names are column numbers.
    is_numbered = len(levels[0].number_indices) > 1 and all(
        name_counts[name] == 1 for name in names if name
    )
    is_covered = all(
        set(upper.filled_indices) <= set(lower.filled_indices) for upper in upper_levels
    )
    is_complete = is_numbered or (is_covered and not lower.has_numbers)
    return [
        _join_group_and_name(group, name, is_complete and name_counts[name] == 1)
        if group and name and group != name
        else lower.get_cell(index) or group
        for index, (group, name) in enumerate(zip(groups, names, strict=True))
    ]


def _spread_labels(
    levels: Sequence[Row], depth: int, width: int, merged: Sequence[MergedRange]
) -> list[str]:
    """The labels of `levels[depth]`, each repeated over the columns that it groups."""
    row = levels[depth]
    spans = [span for span in merged if span.first_line <= row.line <= span.last_line]
    name_indices = {index for lower in levels[depth + 1 :] for index in lower.filled_indices}
    group_starts = {index for upper in levels[:depth] for index in upper.filled_indices}
    labels: list[str] = []
    for index in range(width):
        is_merged = any(span.first_column < index <= span.last_column for span in spans)
        is_implied = not spans and index - 1 in name_indices and index not in group_starts
        is_continuation = index and index in name_indices and (is_merged or is_implied)
        labels.append(row.get_cell(index).strip() or (labels[-1] if is_continuation else ""))
    return labels


def find_certain_unit(header: str) -> HeaderUnit | None:
    """Return the first unit that `header` states unambiguously, or None."""
    return next((unit for unit in parse_header_units(header) if unit.is_certain), None)


def _join_group_and_name(group: str, name: str, is_unique: bool) -> str:
    """Combine `group` and `name`, with the unit last. `is_unique` omits the group's name."""
    if re.fullmatch(r"[(\[].*[)\]]", name):
        return f"{group} {name}"
    unit = find_certain_unit(group)
    if unit is None or find_certain_unit(name):
        return name if is_unique else f"{group} {name}"
    return f"{name} ({unit.unit})" if is_unique else f"{unit.name} {name} ({unit.unit})"


def _unwrap_unit(cell: str) -> str:
    """Strip brackets, a leading slash or `in ` from a unit."""
    cell = cell.strip()
    wrapped = re.fullmatch(r"\[(.*)\]|\(((?:[^()]|\([^()]*\))*)\)|(?:/|in )(.+)", cell)
    return wrapped[wrapped.lastindex or 0].strip() if wrapped else cell
