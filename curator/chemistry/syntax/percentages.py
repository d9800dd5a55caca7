"""The notation of percentages, and the composition of a mixture that is given in them."""

import math
import re
from collections.abc import Sequence
from typing import Literal

from curator.chemistry.compositions import (
    Composition,
    compute_molar_mass,
    count_atoms,
    scale_composition,
    sum_compositions,
)

type Basis = Literal["wt", "at", "mol", "vol"]

_SPELLINGS: dict[Basis, str] = {
    "wt": "weight|wt|mass|w/w",
    "at": "atomic|atom|at",
    "mol": "molar|mole|mol",
    "vol": "volume|vol|v/v",
}
_BASIS_WORD = "|".join(_SPELLINGS.values())
PERCENT_UNIT = rf"(?i:(?:{_BASIS_WORD})[. -]{{0,2}}%|%(?: ?(?:{_BASIS_WORD})(?![a-z])\.?)?)"
PERCENT = rf"(?:\d+(?:\.\d+)? ?{PERCENT_UNIT})"
_BASIS_PATTERNS = {
    basis: re.compile(rf"(?i)(?<![a-z])(?:{words})[. -]{{0,2}}%|% ?(?:{words})(?![a-z])")
    for basis, words in _SPELLINGS.items()
}
_SIGNIFICANT_DIGITS = 10  # as in format_amount, so a formatted mixture parses to equal amounts
_PERCENT_TOLERANCE = 1.0  # percentage points; rounded percentages seldom sum to exactly 100


def find_bases(text: str) -> frozenset[Basis]:
    """Return every basis that `text` names next to a percent sign."""
    return frozenset(basis for basis, pattern in _BASIS_PATTERNS.items() if pattern.search(text))


def is_percent_total(amounts: Sequence[float]) -> bool:
    return math.isclose(sum(amounts), 100, abs_tol=_PERCENT_TOLERANCE)


def mix_parts(parts: Sequence[Composition], percents: Sequence[float], basis: Basis) -> Composition:
    """Return the composition of one mole of `parts`, mixed in `percents` of the given `basis`.

    >>> mix_parts([{"Cu": 1}, {"Zn": 1}], [70, 30], "at")
    {'Cu': 0.7, 'Zn': 0.3}
    """
    get_size = {"wt": compute_molar_mass, "at": count_atoms, "mol": lambda _: 1.0}[basis]
    moles = [percent / get_size(part) for part, percent in zip(parts, percents, strict=True)]
    total = sum_compositions(
        scale_composition(part, n / sum(moles)) for part, n in zip(parts, moles, strict=True)
    )
    return {symbol: float(f"{n:.{_SIGNIFICANT_DIGITS}g}") for symbol, n in total.items() if n}
