"""Headers such as `B`, `S` and `V`, which name a quantity or the content of an element."""

from collections.abc import Callable, Sequence
from itertools import takewhile

import numpy as np

from curator.chemistry.elements import SYMBOLS
from curator.core.schema import BoundColumn
from curator.tables.numbers import parse_plain_numbers
from curator.tables.units import split_header

_HEAVIEST_COMMON_ELEMENT = "U"
# As headers, these more often abbreviate something else: number, roughness, critical temperature.
_ABBREVIATIONS = frozenset({"No", "Ra", "Tc", "At", "Pa", "Fr", "Po", "Pm"})
_ELEMENTS = frozenset(SYMBOLS[: SYMBOLS.index(_HEAVIEST_COMMON_ELEMENT) + 1]) - _ABBREVIATIONS
# One two-letter symbol, or two one-letter symbols, are evidence of a composition.
_MIN_SYMBOL_LETTERS = 2
_MAX_TRACE_CONTENT = 1


def find_element_neighbors(
    column: BoundColumn,
    columns: Sequence[BoundColumn],
    is_pack_header: Callable[[BoundColumn], bool],
) -> list[str]:
    """Return the element headers which show that `column` holds an element's content too.

    They count if they are adjacent to `column`, or anywhere if its values are trace amounts.
    """
    header = column.header.strip()
    if header.capitalize() not in _ELEMENTS:
        return []

    def is_element(other: BoundColumn) -> bool:
        name, unit = split_header(other.header)
        return (
            name.capitalize() in _ELEMENTS
            and name.islower() == header.islower()
            and not (unit and unit.dimensions)
        )

    before, after = columns[: column.index], columns[column.index + 1 :]
    values = parse_plain_numbers(column.examples, column.decimal_comma).values
    values = values[np.isfinite(values)]
    if len(values) and np.median(np.abs(values)) < _MAX_TRACE_CONTENT:
        neighbors = list(filter(is_element, [*before, *after]))
    else:
        neighbors = [*takewhile(is_element, reversed(before)), *takewhile(is_element, after)]
    symbols = [split_header(other.header)[0] for other in neighbors if not is_pack_header(other)]
    return symbols if sum(map(len, symbols)) >= _MIN_SYMBOL_LETTERS else []
