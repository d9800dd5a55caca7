"""A stack-based parser for the strict grammar of normalized formulas.

    formula = term {"·" [number] term}
    term    = unit {unit}
    unit    = (element | open [number] formula close) [number]
    number  = digits ["." digits] | digits "/" digits

Inside brackets, terms that all have a number may also be joined by a dash. D and T count as H.
"""

import re
from functools import lru_cache

from curator.chemistry.balance import is_balanced
from curator.chemistry.compositions import Composition
from curator.chemistry.elements import SYMBOLS
from curator.chemistry.syntax.errors import FormulaParseError

MAX_TEXT_LENGTH = 500  # characters; bounds the parsing time
MAX_BRACKET_DEPTH = 12  # levels; far above any real formula

ELEMENTS = {symbol: symbol for symbol in SYMBOLS} | {"D": "H", "T": "H"}
NUMBER = r"[0-9]+(?:\.[0-9]+|/[1-9][0-9]*)?"
CLOSING_BRACKETS = {"(": ")", "[": "]", "{": "}"}

tokenize = re.compile(r"(.[a-z]?+)([0-9./]*+)", re.DOTALL).findall
_is_number = re.compile(NUMBER).fullmatch
_MAX_DIGIT_COUNT = 40  # per amount; keeps products of amounts finite
type _Frame = tuple[str, Composition, Composition, float | None]


@lru_cache(maxsize=1 << 14)
def parse_amount(number: str) -> float:
    """Parse a decimal or a fraction; an empty `number` is 1."""
    if not number:
        return 1.0
    if len(number) > _MAX_DIGIT_COUNT or not _is_number(number):
        raise FormulaParseError("syntax", f"`{number[:_MAX_DIGIT_COUNT]}` is not an amount")
    numerator, _, denominator = number.partition("/")
    return float(numerator) / float(denominator or 1)


def parse_strict(text: str) -> Composition:
    """Return the nonzero amounts of `text` in written order, or raise FormulaParseError."""
    term: Composition = {}
    previous_terms: Composition = {}
    coefficient: float | None = None
    stack: list[_Frame] = []
    for token, number in tokenize(text):
        if token in ELEMENTS:
            if (symbol := ELEMENTS[token]) in term:
                term[symbol] += parse_amount(number)
            else:
                term[symbol] = parse_amount(number)
        elif token in CLOSING_BRACKETS:
            stack.append((CLOSING_BRACKETS[token], term, previous_terms, coefficient))
            if len(stack) > MAX_BRACKET_DEPTH:
                raise FormulaParseError(
                    "too_long", f"the limit is {MAX_BRACKET_DEPTH} levels of brackets"
                )
            term, previous_terms, coefficient = {}, {}, parse_amount(number) if number else None
        elif stack and token == stack[-1][0]:
            if coefficient is not None and not previous_terms:
                raise FormulaParseError("syntax", "a number opens a bracket")
            group = _add_term(previous_terms, term, coefficient) if previous_terms else term
            _, term, previous_terms, coefficient = stack.pop()
            _add_term(term, group, parse_amount(number))
        elif token == "·" or (token == "-" and number and stack and coefficient is not None):
            _add_term(previous_terms, term, coefficient)
            term, coefficient = {}, parse_amount(number)
        else:
            raise FormulaParseError("syntax", _describe_unexpected_token(token))
    if stack:
        raise FormulaParseError("syntax", "a bracket is not closed")
    if previous_terms:
        term = _add_term(previous_terms, term, coefficient)
    if not all(term.values()):
        term = {symbol: amount for symbol, amount in term.items() if amount}
    if not term:
        raise FormulaParseError("syntax", "it has no atoms")
    return term


def try_parse_strict(text: str) -> Composition | None:
    """Return `parse_strict(text)`, or None if `text` is ill formed."""
    try:
        return parse_strict(text)
    except FormulaParseError:
        return None


def is_balanced_formula(text: str) -> bool:
    """Return whether `text` is well formed and its charges balance."""
    return is_balanced(try_parse_strict(text) or {})


def _add_term(total: Composition, term: Composition, multiplier: float | None) -> Composition:
    """Add `term` times `multiplier` to `total` in place, and return `total`."""
    if not term:
        raise FormulaParseError("syntax", "a part of it is empty")
    for symbol, amount in term.items():
        product = amount if multiplier is None else amount * multiplier
        total[symbol] = total.get(symbol, 0.0) + product
    if max(total.values()) > 10.0**_MAX_DIGIT_COUNT:
        raise FormulaParseError("syntax", "an amount is too large")
    return total


def _describe_unexpected_token(token: str) -> str:
    if token in CLOSING_BRACKETS.values():
        return f"`{token}` closes no bracket of its kind"
    return f"`{token}` is not an element" if token.isalpha() else f"{token!r} is out of place"
