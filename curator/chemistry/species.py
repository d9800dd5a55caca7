"""Parses the formulas of charged species, such as `CO3-2`, `Fe3+`, `Mg++` and `SO4^2-`."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from curator.chemistry.compositions import Composition, format_composition
from curator.chemistry.syntax.grammar import MAX_TEXT_LENGTH, try_parse_strict

_STATE = re.compile(r" ?\((?:aq|g|l|s|cr?|liq|0)\)$")
_CHARGE = re.compile(
    r"(?P<body>.+?)(?:"
    r"(?:\^| |\(|\{|\^\{)(?P<explicit>\d?[+-]|[+-]\d)[)}]?"
    r"|(?P<signed>[+-][1-9])|(?P<signs>\++|-+))"
)
_MONATOMIC_ION = re.compile(r"([A-Z][a-z]?)([1-8])")
# These form diatomic ions: `O2-` is superoxide or oxide, and `N2+` is not N²⁺.
_DIATOMIC_SYMBOLS = frozenset(("H", "N", "O", "F", "Cl", "Br", "I", "S", "C"))
_HEAVY_HYDROGEN = re.compile(r"[DT](?![a-z])")


class Species(NamedTuple):
    composition: Composition
    charge: int = 0
    has_isotope: bool = False  # `composition` counts D and T as H

    def __str__(self) -> str:
        sign = f"{self.charge:+}".removesuffix("1") if self.charge else ""
        return format_composition(self.composition) + sign


@lru_cache(maxsize=1 << 15)
def parse_species(text: str, is_sign_first: bool = False) -> Species | None:
    """Return the composition and charge of a well-formed `text`, or None.

    With `is_sign_first`, the column writes charges as `Fe+3`, so a digit before a sign is an
    amount. Otherwise a text in which that digit may be a charge or an amount gives None.

    >>> parse_species("CO3-2").charge, parse_species("Fe3+").composition
    (-2, {'Fe': 1.0})
    """
    if len(text) > MAX_TEXT_LENGTH:
        return None
    if not text.isascii():
        text = re.sub("(?<![⁰¹²³⁴-⁻])(?=[¹²³⁴-⁻]+$)", "^", text)
        text = unicodedata.normalize("NFKC", text).replace("−", "-")
    body, charge = _STATE.sub("", text), 0
    if match := _CHARGE.fullmatch(body):
        body, notation = match["body"], match["explicit"] or match["signed"] or match["signs"]
        magnitude = int(notation.strip("+-") or len(notation))
        if match["signs"] and magnitude == 1 and not is_sign_first:
            if ion := _MONATOMIC_ION.fullmatch(body):
                if ion[1] in _DIATOMIC_SYMBOLS and ion[2] != "1":
                    return None
                body, magnitude = ion[1], int(ion[2])
            elif re.search(r"(?:[^CH\d]\d|[)\]])[2-6]$", body):  # SO42-, [Fe(CN)6]3-
                return None
        charge = -magnitude if "-" in notation else magnitude
    composition = try_parse_strict(re.sub(r"[*:•](?=\d*H2O)", "·", body))
    if composition is None:
        return None
    return Species(composition, charge, bool(_HEAVY_HYDROGEN.search(body)))
