"""Keys that are equal for all spellings of one material."""

import re
import unicodedata

from curator.chemistry import Formula
from curator.chemistry.compositions import Amounts
from curator.tables.cell_parser import MISSING_TOKENS

# An amount's ratio to the largest amount snaps to a multiple of 1/36 within this relative
# tolerance, so that 0.333 is 1/3.
RATIO_TOLERANCE = 0.0011
_RATIO_DENOMINATOR = 36
_ROUNDING_BIAS = 1 + 1e-9  # keeps floating-point error from deciding a tie in rounding
_MAX_ELEMENT_SIZE = 2  # atoms; N2 is the element
_PERCENT_TOTAL = 100  # Fe100 is the end member of a series of alloys
_ORGANIC_ELEMENTS = frozenset({"C", "H", "N", "O", "F", "Si", "P", "S", "Cl", "Br", "I"})
_PERCENTAGE = re.compile(r"(\d*\.?\d+)\s*(wt|at|mol|vol)?\.?\s*%")
_DASHES = re.compile(r"\s*[-‐-―−]\s*")
# `x = 0.1`, `0.15` and `sample B` identify a material only inside one paper.
_LOCAL_NAME = re.compile(
    r"(?:\w ?[=~≈] ?)?[\d. %]+|(?:the |this |our )?(?:sample|specimen|compound|film)s? ?#?\w?\d*"
)


def build_material_key(formula: Formula | None, text: str) -> str | None:
    """Return the key of a material: its composition and labels, or else its name.

    The result is None if `text` is missing or identifies no material outside its paper.

    >>> from curator import parse_formula
    >>> texts = ["LiLa(TiO3)2", "Li0.5La0.5TiO3"]
    >>> len({build_material_key(parse_formula(text), text) for text in texts})
    1
    """
    if formula is None or not (formula.composition or formula.parts):
        name = build_label_key(text)
        return None if name is None or _LOCAL_NAME.fullmatch(name) else f"name {name}"
    if formula.composition:
        key = _format_ratios(formula.composition) + _format_molecule_size(formula.composition)
    else:
        # The parser leaves out percentages whose basis it cannot use, such as 30 vol%.
        percentages = [f"{float(size):g}{basis}%" for size, basis in _PERCENTAGE.findall(text)]
        key = "/".join([*sorted(map(_format_ratios, formula.parts)), *percentages])
        if formula.unknown_ratio and not percentages:
            key += "/unknown ratio"
    return f"{key} [{', '.join(formula.labels)}]" if formula.labels else key


def build_label_key(text: str) -> str | None:
    """Return `text` without differences of case, spacing and dashes; None if it is missing."""
    label = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return None if label in MISSING_TOKENS else _DASHES.sub("-", label)


def _format_molecule_size(composition: Amounts) -> str:
    """Return a suffix that tells C6H6 from C2H2, and C60 from C; empty for other compositions."""
    size = max(composition.values())
    is_cluster = len(composition) == 1 and size > _MAX_ELEMENT_SIZE and size != _PERCENT_TOTAL
    is_organic = {"C", "H"} <= composition.keys() <= _ORGANIC_ELEMENTS
    return f" x{size:g}" if is_cluster or is_organic else ""


def _format_ratios(composition: Amounts) -> str:
    """Format each amount's ratio to the largest, with four significant digits."""
    scale = _RATIO_DENOMINATOR / (max(composition.values()) or 1)
    terms = []
    for symbol, amount in sorted(composition.items()):
        ratio = amount * scale
        if abs(ratio - (multiple := round(ratio))) > RATIO_TOLERANCE * multiple:
            terms.append(f"{symbol}{ratio * _ROUNDING_BIAS / _RATIO_DENOMINATOR:.4g}")
        elif multiple:
            terms.append(f"{symbol}{multiple}/{_RATIO_DENOMINATOR}")
    return " ".join(terms)
