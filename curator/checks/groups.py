"""Helpers for the group codes of `Dataset.get_group_codes`."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from curator.chemistry import Formula

MAX_RELATED_ROWS = 20  # a group of a million rows must not list a million rows in each finding
_LISTED_ROW_COUNT = 3  # row numbers in a message before "and others"


def build_ratio_key(formula: Formula) -> str | None:
    """Return a key that, unlike `Formula.key`, ignores the size of a solid's formula unit."""
    from curator.alignment.materials import build_material_key

    return build_material_key(formula, formula.text) if formula.composition else formula.key


def find_grouped_indices(codes: np.ndarray) -> np.ndarray:
    """Return the indices of the rows in groups of two or more."""
    return np.flatnonzero((np.bincount(codes + 1)[codes + 1] > 1) & (codes >= 0))


def sort_within_groups(codes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return the indices of the grouped rows with finite `values`, by code and then by value."""
    indices = np.flatnonzero((codes >= 0) & np.isfinite(values))
    return indices[np.lexsort((values[indices], codes[indices]))]


def get_first_indices(codes: np.ndarray) -> np.ndarray:
    """Return, for each row, the index of the first row with its code."""
    _, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
    return first[inverse]


def list_related_rows(codes: np.ndarray, row_numbers: np.ndarray) -> list[list[int]]:
    """List, for each row, the numbers of up to MAX_RELATED_ROWS other rows with its code."""
    members: dict[int, list[int]] = defaultdict(list)
    pairs = list(zip(codes.tolist(), row_numbers.tolist(), strict=True))
    for code, row_number in pairs:
        if len(members[code]) <= MAX_RELATED_ROWS:
            members[code].append(row_number)
    return [
        [other for other in members[code] if other != row_number][:MAX_RELATED_ROWS]
        for code, row_number in pairs
    ]


def format_row_list(row_numbers: Sequence[int]) -> str:
    """Format as `row 3`, `rows 3 and 7`, or `rows 3, 7, 8 and others`."""
    if len(row_numbers) == 1:
        return f"row {row_numbers[0]}"
    *first, last = (
        [*map(str, row_numbers[:_LISTED_ROW_COUNT]), "others"]
        if len(row_numbers) > _LISTED_ROW_COUNT + 1
        else map(str, row_numbers)
    )
    return f"rows {', '.join(first)} and {last}"
