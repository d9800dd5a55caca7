"""Patterns for ranges, variables, shared sites and ions. The first match gives the reason."""

import re

from curator.chemistry.elements import SYMBOLS
from curator.chemistry.syntax.errors import FormulaParseError


def _build_element_pattern() -> str:
    """Group the symbols by initial, which compiles and matches faster than a branch for each."""
    branches = []
    for initial in sorted({symbol[0] for symbol in SYMBOLS}):
        letters = "".join(symbol[1:] for symbol in SYMBOLS if symbol[0] == initial)
        branches.append(f"{initial}[{letters}]{'?' * (initial in SYMBOLS)}" if letters else initial)
    return f"(?:{'|'.join(branches)})"


ELEMENT = _build_element_pattern()
# A two-letter symbol is matched whole, so that the y of Dy and the n of Sn are no variables.
_AFTER_UNIT = rf"(?:(?>{ELEMENT}|T)|[\d)\]])"

_PATTERN_SOURCES = {
    "range": [
        r"[≤≥<>] ?[xyzδ]|[xyzδ] ?[≤≥<>]",
        rf"^(?![\d(])[^-]*{ELEMENT}[\d.]+(?:-|~| to )[\d.]+(?:$|(?<=\d){ELEMENT})",
    ],
    "variable": [
        rf"{_AFTER_UNIT} ?[xyzδ](?![a-z])|{_AFTER_UNIT}[nm](?![a-z])",
        r"[\dA-Za-z] ?[-+±=] ?[\d.]*(?:[xyzδεXZΔ]|delta)(?![a-z])|\d[-+±][dnYD](?![a-z])",
        r"(?:^|[·(])[xyzn](?:[A-Z(]|\))|±",
        r"[\da-z]OY$",
        rf"(?:^|[\d(a-z])(?:RE|Ln|TM)(?:\d|{ELEMENT}(?:\d|(?<=[a-z])|[A-Z]\d))",
    ],
    "shared_site": [rf"[(\[] ?{ELEMENT}[\d.]* ?(?:[,/] ?{ELEMENT}[\d.]* ?)+[)\]]"],
    "ion": [
        rf"(?:{ELEMENT}|[\d)\]]) ?\(?\d*[+-]+\)?(?:$|/| ?\(| ions?$)|[⁺⁻]",
        rf"^[\w()\[\]]*(?:{ELEMENT}|\d|\])[+-][1-4]$|{ELEMENT}[\d.]*\+\d$",
        r"^[A-Za-z]+ ?\((?:[IV]+|0)\)(?: ions?)?$|(?<![A-Za-z])(?:cat|an)?ions?$",
    ],
}
_PATTERNS = {reason: re.compile("|".join(sources)) for reason, sources in _PATTERN_SOURCES.items()}
_SPELLS_ELEMENTS = re.compile(rf"(?:{ELEMENT}|[\d.()\[\]])+")
_PLACEHOLDER = re.compile(r"(?:Ln|RE|TM|Me|A(?![1I])|[MXR])(?![a-z])")


def match_rejection_pattern(text: str) -> FormulaParseError | None:
    """Return the error for the first pattern that matches `text`, or None."""
    reasons = (reason for reason, pattern in _PATTERNS.items() if pattern.search(text))
    return next(map(FormulaParseError, reasons), None)


def has_placeholder(text: str) -> bool:
    """Return whether `text` is a formula with a placeholder for an element, as in LaMO3."""
    remainder = _PLACEHOLDER.sub("", text)
    return remainder != text and bool(
        _SPELLS_ELEMENTS.fullmatch(remainder) and re.search(r"[\da-z]", remainder)
    )


def build_fallback_error(text: str, syntax_error: FormulaParseError | None) -> FormulaParseError:
    """Build the error for a text that could be neither parsed nor corrected."""
    if has_placeholder(text):
        return FormulaParseError("variable", "a letter stands for an element")
    is_formula_like = re.match(rf"[(\[{{]*{ELEMENT}(?![a-z])", text) and re.search(r"[\d(]", text)
    return syntax_error if syntax_error and is_formula_like else FormulaParseError("words")
