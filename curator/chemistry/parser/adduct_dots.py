"""Restoration of an adduct's dot that was typed as a period or omitted: `3CaO.SiO2`."""

import re
from collections.abc import Iterator
from itertools import product

from curator.chemistry.balance import is_balanced
from curator.chemistry.parser.component_separators import COEFFICIENT
from curator.chemistry.syntax.errors import FormulaParseError
from curator.chemistry.syntax.grammar import is_balanced_formula, try_parse_strict
from curator.chemistry.syntax.state import ParseState, format_correction_warning

_MAY_HIDE_DOT = re.compile(r"\.(?<![A-Za-z )][01]\.)|\d\dH2O$")
_GROUP_AMOUNT = re.compile(r"\)\d+\.\d+ ?\(")
_MAX_PERIOD_COUNT = 5  # the number of placements doubles with each period


def restore_adduct_dots(text: str, state: ParseState) -> str:
    """Insert `·` into `text` if exactly one placement leaves only balanced compounds."""
    if not _MAY_HIDE_DOT.search(text) or _GROUP_AMOUNT.search(text):
        return text
    literal = try_parse_strict(text.replace(" ", ""))
    if literal and is_balanced(literal):
        return text
    placements = _generate_dot_placements(text)
    candidates = [p for p in placements if all(map(_is_complete_compound, p.split("·")))]
    if len(candidates) != 1:
        return text
    as_zeros = re.sub(r"(?<=[A-Za-z])O\.(?=\d)", "0.", text)
    if as_zeros != text and is_balanced_formula(as_zeros):
        raise FormulaParseError("ambiguous", suggestion=f"{candidates[0]} or {as_zeros}")
    if literal and state.preserves_well_formed:
        state.record_warning(format_correction_warning(text, candidates[0]), text, candidates[0])
        return text
    state.is_guessed |= literal is not None
    return state.record_fix(text, candidates[0], "dot", "restored the dot between compounds")


def _generate_dot_placements(text: str) -> Iterator[str]:
    """Yield `text` with each subset of periods as `·`, and each split of the digits before H2O."""
    segments = text.split(".")
    if len(segments) <= _MAX_PERIOD_COUNT + 1:
        for dots in product("·.", repeat=len(segments) - 1):
            if "·" in dots:
                yield "".join(map(str.__add__, segments, (*dots, ""), strict=False))
    if digits := re.search(r"\d{2,4}(?=H2O$)", text):
        yield from (
            f"{text[:index]}·{text[index:]}" for index in range(digits.start() + 1, digits.end())
        )


def _is_complete_compound(term: str) -> bool:
    """Return whether `term` is a balanced compound, not a fragment cut at a decimal point."""
    number = COEFFICIENT.match(term)
    body = term[number.end() :] if number else term
    # Halves of a decimal leave a written 0 or 1, or an O that was a zero (LiO.5CoO2).
    if re.search(r"[A-Za-z)][01](?![\d.])|\.0$", body) or re.match(r"O|[01][A-Z(]|0\d|\d{3}", term):
        return False
    return not re.fullmatch("(?:H|Li|Na|K|Rb|Cs)O", body) and is_balanced_formula(body)
