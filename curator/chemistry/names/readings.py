"""Reads a name as a formula, or failing that, as the elements that it mentions."""

import re
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from curator.chemistry.compositions import Composition
from curator.chemistry.names.organic import parse_organic_name
from curator.chemistry.syntax.errors import FormulaParseError
from curator.chemistry.syntax.grammar import parse_strict, try_parse_strict
from curator.chemistry.syntax.nomenclature import (
    ANION_FORMULAS,
    SYMBOL_OF_NAME,
    normalize_name,
    parse_systematic_name,
)

# Tables follow each kind of name to a different degree. A table of gases calls AlCl, AlCl2 and
# AlCl3 `aluminum chloride`, but means Na2CO3 by `sodium carbonate`.
type NameKind = Literal["element", "organic", "salt", "prefixed", "binary"]
_PREFIX = "mono?|di|tri|tetra?|penta?|hexa?|hepta?|octa?|nona|deca"
_REMARK = re.compile(r"\s+\([^()]*\)$|, (?:ion|gas|liquid|solid|crystal|alpha|beta|gamma)$")


class NameReading(NamedTuple):
    """The formula that a name implies, if any, and the elements that it mentions."""

    elements: frozenset[str]
    composition: Composition | None = None
    kind: NameKind | None = None


@cache
def _build_word_pattern() -> tuple[re.Pattern[str], dict[str, frozenset[str]]]:
    elements = {
        word: frozenset(parse_strict(formula))
        for word, formula in (SYMBOL_OF_NAME | ANION_FORMULAS | {"ammonium": "NH4"}).items()
    }
    return re.compile(rf"(?:{_PREFIX})??({'|'.join(elements)})(?: ?\([ivx]+\))?"), elements


@lru_cache(maxsize=1 << 15)
def parse_substance_name(text: str) -> NameReading | None:
    """Return what the name `text` implies, or None if any word of it is unknown.

    >>> parse_substance_name("Sodium Carbonate").composition
    {'Na': 2.0, 'C': 1.0, 'O': 3.0}
    """
    name = _REMARK.sub("", normalize_name(text).replace("_", " "))
    if symbol := SYMBOL_OF_NAME.get(name):
        return NameReading(frozenset([symbol]), {symbol: 1.0}, "element")
    if composition := parse_organic_name(name):
        return NameReading(frozenset(composition), composition, "organic")
    try:
        composition = try_parse_strict(parse_systematic_name(name, text) or "")
    except FormulaParseError:
        composition = None
    # The valences of a metal do not fix the formula of its nitride: ZrN is not Zr3N4.
    if composition and not re.search(" (?:nitr|phosph|arsen|antimon|hydr)ide", name):
        is_explicit = re.search(rf"\(| (?:{_PREFIX})", name)
        is_salt = name.endswith(("ate", "ite"))
        kind: NameKind = "salt" if is_salt else "prefixed" if is_explicit else "binary"
        return NameReading(frozenset(composition), composition, kind)
    pattern, elements = _build_word_pattern()
    words = [pattern.fullmatch(word) for word in re.split(r" (?!\()", name)]
    if len(words) < 2 or not all(words):
        return None
    return NameReading(frozenset().union(*(elements[word[1]] for word in words if word)))
