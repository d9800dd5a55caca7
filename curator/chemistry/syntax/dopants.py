"""Dopant notations: `Y2O3:Eu3+`, `Nd:YAG`, `NaI(Tl)`, `Al-doped ZnO`."""

import re
from typing import NamedTuple

from curator._utils.patterns import compile_lazily
from curator.chemistry.elements import NAMES
from curator.chemistry.syntax.nomenclature import SYMBOL_OF_NAME, normalize_name
from curator.chemistry.syntax.normalization import FROM_SUPERSCRIPT, SUPERSCRIPTS
from curator.chemistry.syntax.percentages import PERCENT
from curator.chemistry.syntax.rejection_patterns import ELEMENT

DOPED = r"(?:co-?)?(?:doped|substituted|activated)"

_CHARGE = rf"\d?\+|[{SUPERSCRIPTS}]+|\([IV]+\)"
_DOPANT = compile_lazily(
    rf"(?:{PERCENT} ?|0\.\d+ ?)?([A-Za-z][a-z]{{2,}}|{ELEMENT})(?:{_CHARGE})?"
    rf"(?: ?\({PERCENT}\)| ?{PERCENT})?"
)
_DOPANT_SEPARATOR = compile_lazily(r"-? and |-?, ?| ?[/:] ?")
_NOTATIONS = [
    re.compile(pattern)
    for pattern in (
        rf"(?P<dopants>.+?)[- ](?i:{DOPED}) (?!with |by )(?P<host>.+)",
        rf"(?P<host>.+?) {DOPED} (?:with|by) (?P<dopants>.+)",
        r"(?P<host>[^:]+?) ?: ?(?P<dopants>.+)",
        r"(?P<dopants>.+?) ?: ?(?P<host>[^:]+)",
        # In brackets, I and V are oxidation states, and S and the B of TiO2(B) are phases.
        r"(?!\w*O2 ?\(B\))(?P<host>[A-Z][^A-Z(]*[A-Z][^(]*?) ?\((?P<dopants>(?![IVSO]\))\w\w?)\)",
    )
]


class Doping(NamedTuple):
    """A host's text, the text around it, and the symbol and label of each dopant."""

    prefix: str
    host: str
    suffix: str
    symbols: list[str]
    labels: list[str]


def find_doping(text: str) -> Doping | None:
    """Split `text` into host and dopants; None if it matches no dopant notation."""
    if ":" not in text and "ed " not in text and not text.endswith(")"):
        return None
    for notation in _NOTATIONS:
        if (match := notation.fullmatch(text)) and (dopants := _parse_dopants(match["dopants"])):
            start, end = match.span("host")
            symbols = list(dopants.values())
            return Doping(text[:start], match["host"], text[end:], symbols, list(dopants))
    return None


def _parse_dopants(text: str) -> dict[str, str]:
    """Map each dopant's label to its symbol; empty unless every item is an element."""
    dopants = {}
    for item in _DOPANT_SEPARATOR.split(text):
        match = _DOPANT.fullmatch(item)
        symbol = SYMBOL_OF_NAME.get(normalize_name(match[1]), match[1]) if match else ""
        if not match or symbol not in NAMES:
            return {}
        dopants[f"doped with {item.replace(match[1], symbol).translate(FROM_SUPERSCRIPT)}"] = symbol
    return dopants
