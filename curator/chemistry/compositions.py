"""Arithmetic on compositions, which are plain dictionaries from element to amount."""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import lru_cache

from curator.chemistry.elements import SYMBOLS, get_element_property

type Composition = dict[str, float]
type Amounts = Mapping[str, float]

_ATOMIC_WEIGHTS = {symbol: get_element_property(symbol, "atomic_weight") for symbol in SYMBOLS}
_BY_ELECTRONEGATIVITY = sorted(
    SYMBOLS, key=lambda s: (x if (x := get_element_property(s, "electronegativity")) > 0 else 0, s)
)
_ELECTRONEGATIVITY_RANKS = {symbol: index for index, symbol in enumerate(_BY_ELECTRONEGATIVITY)}
_RELATIVE_TOLERANCE = 1e-6  # of an amount; absorbs floating-point and formatting error


def count_atoms(composition: Amounts) -> float:
    return sum(composition.values())


def compute_molar_mass(composition: Amounts) -> float:
    """Return the mass in grams of one mole of the formula as written."""
    return sum(_ATOMIC_WEIGHTS[symbol] * amount for symbol, amount in composition.items())


def scale_composition(composition: Amounts, factor: float) -> Composition:
    return {symbol: amount * factor for symbol, amount in composition.items()}


def compute_atomic_fractions(composition: Amounts) -> Composition:
    """Return each element's fraction of the atoms."""
    total = count_atoms(composition)
    return {symbol: amount / total for symbol, amount in composition.items()}


def compute_mass_fractions(composition: Amounts) -> Composition:
    """Return each element's fraction of the mass."""
    return compute_atomic_fractions(
        {symbol: _ATOMIC_WEIGHTS[symbol] * n for symbol, n in composition.items()}
    )


def sum_compositions(compositions: Iterable[Amounts]) -> Composition:
    total: Composition = {}
    for composition in compositions:
        for symbol, amount in composition.items():
            total[symbol] = total.get(symbol, 0) + amount
    return total


def compute_composition_difference(first: Amounts, second: Amounts) -> float:
    """Return the largest relative difference between the two amounts of any element.

    It is 0 for equal compositions and 1 if an element is in only one. Pass atomic fractions to
    ignore the size of the formula unit.
    """
    pairs = ((first.get(symbol, 0), second.get(symbol, 0)) for symbol in {*first, *second})
    return max((abs(a - b) / max(abs(a), abs(b)) for a, b in pairs if a != b), default=0.0)


def is_same_composition(first: Amounts, second: Amounts) -> bool:
    return compute_composition_difference(first, second) <= _RELATIVE_TOLERANCE


@lru_cache(maxsize=1 << 14)
def format_amount(amount: float) -> str:
    """Format `amount` with at most ten significant digits and no exponent."""
    text = f"{amount:.10g}"
    return format(Decimal(text), "f") if "e" in text else text


def format_composition(composition: Amounts, trailing_zeros: bool = False) -> str:
    """Format unreduced amounts by rising electronegativity, or in Hill order with C and H.

    >>> format_composition({"O": 2, "Ti": 1}), format_composition({"O": 1.5, "Ti": 1}, True)
    ('TiO2', 'Ti1.0O1.50')
    """
    if "C" in composition and "H" in composition:
        symbols = ["C", "H", *sorted(composition.keys() - {"C", "H"})]
    else:
        symbols = sorted(composition, key=_ELECTRONEGATIVITY_RANKS.__getitem__)
    amounts = [format_amount(composition[symbol]) for symbol in symbols]
    if trailing_zeros:
        amounts = [amount + ("0" if "." in amount else ".0") for amount in amounts]
    return "".join(s if n == "1" else s + n for s, n in zip(symbols, amounts, strict=True))
