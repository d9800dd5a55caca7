"""Beam search for the formulas that OCR or letter-case errors could turn into a given text.

Costs are rough negative log-likelihoods, on the scale of plausibility.py.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from heapq import nsmallest

from curator.chemistry.repair.plausibility import MISREAD_IODINE, compute_unit_penalty
from curator.chemistry.syntax.grammar import ELEMENTS, NUMBER

# For each observed character, the cost of each substitution.
_CONFUSIONS: dict[str, dict[str, float]] = {
    "0": {"O": 1, "o": 1.2},
    "O": {"0": 1.2},
    "o": {"0": 2},
    "1": {"l": 1.2, "I": 1.8, "i": 2.2},
    "l": {"I": 1, "1": 1.2, "i": 2.5},
    "I": {"l": 1, "1": 1.8},
}
# Digits for capitals, accepted only where the second letter of a symbol follows.
_CAPITALS = {"2": "Z", "5": "S", "8": "B"}
_DIGIT_AS_CAPITAL_COST = 2.0  # per substitution from _CAPITALS
# In a well-formed text, two letters are split only where they often hide CO3, PO4, NH4 or C12.
_UNSPLIT_SYMBOLS = {symbol for symbol in ELEMENTS if len(symbol) == 2}
_UNSPLIT_SYMBOLS -= {"Co", "Po", "No", "Nh", "Bh", "Cn", "Cl"}
_CASE_ERROR_COST = 1.5  # per letter, in a mixed-case text
_EXTRA_LETTER_COST = 2.0  # per letter substitution where case loss alone explains the text
_CASE_LOSS_COST = 1.0  # once, for a text entirely in one case
_MAX_TOTAL_COST = 9.0  # per candidate; prunes the search
_BEAM_WIDTH = 16  # candidates kept per position
_MAX_REPAIR_LENGTH = 80  # characters; bounds the search time
_is_number = re.compile(NUMBER).fullmatch
type Candidate = tuple[str, float, float]  # text, substitution cost, rank


def generate_candidates(text: str, is_well_formed: bool) -> list[Candidate]:
    """Return the likeliest corrections of `text` as (spelling, substitution cost, rank).

    The rank is the cost plus the unit penalties. A well-formed text gets only the most common
    substitutions.
    """
    if len(text) > _MAX_REPAIR_LENGTH:
        return []
    is_single_case = text.islower() or text.isupper()
    max_cost = _MAX_TOTAL_COST
    if is_well_formed:
        max_cost = _CONFUSIONS["1"]["I"] if MISREAD_IODINE.search(text) else _CASE_ERROR_COST
    # beams[i] holds (cost with the penalties of its units, cost, spelling) for text[:i].
    beams: list[list[tuple[float, float, str]]] = [[(0, 0, "")], *([] for _ in text)]
    for start, beam in enumerate(beams[:-1]):
        if not beam:
            continue
        kept = nsmallest(_BEAM_WIDTH, beam) if len(beam) > _BEAM_WIDTH else beam
        for unit, cost, rank in list_unit_candidates(
            _get_window(text, start), is_single_case, max_cost
        ):
            beams[start + len(unit)] += [
                (prefix_rank + rank, prefix_cost + cost, spelling + unit)
                for prefix_rank, prefix_cost, spelling in kept
                if prefix_cost + cost <= _MAX_TOTAL_COST
            ]
    return [
        (spelling, cost + _CASE_LOSS_COST * (is_single_case and changes_case(text, spelling)), rank)
        for rank, cost, spelling in nsmallest(_BEAM_WIDTH, beams[-1])
        if spelling != text
    ]


def changes_case(text: str, spelling: str) -> bool:
    """Return whether `spelling` has a letter of `text` in the opposite case."""
    return any(a != b and a == b.swapcase() for a, b in zip(text, spelling, strict=False))


def generate_decimal_variants(text: str) -> Iterator[str]:
    """Yield `text` with a decimal point inserted at each plausible index (`Pr185`, `O6050`)."""
    with_points = re.sub(r"(?<=[A-Za-z)])0(?=\d)", "0.", text)
    if with_points != text:
        yield with_points
    for number in re.finditer(r"(?<=[A-Za-z)])\d{2,}(?![\d./])", with_points):
        for index in range(number.start() + 1, min(number.end(), number.start() + 4)):
            yield f"{with_points[:index]}.{with_points[index:]}"


_WINDOW = re.compile(r".[A-Za-z01]?[0-9./OolI]{0,10}", re.DOTALL)


def _get_window(text: str, start: int) -> str:
    """Return the longest substring at `start` that one element and its amount could cover."""
    match = _WINDOW.match(text, start)
    return match[0] if match else ""


@lru_cache(maxsize=1 << 14)
def list_unit_candidates(window: str, is_single_case: bool, max_cost: float) -> list[Candidate]:
    """List (text, cost, rank) of each element or bracket with amount that could start `window`."""
    # Where case is lost, the I of TIO2 needs no other explanation; that of KCI does.
    letter_cost = _EXTRA_LETTER_COST if is_single_case and window[:2] not in ("CI", "AI") else 0
    first, second = (
        _get_substitutions(window[i : i + 1], is_single_case, letter_cost, max_cost) for i in (0, 1)
    )
    heads = {a: cost for a, cost in first.items() if a in ELEMENTS or a in "()[]{}"}
    heads |= {a + b: first[a] + second[b] for a in first for b in second if b and a + b in ELEMENTS}
    if window[0] in _CAPITALS and (symbol := _CAPITALS[window[0]] + window[1:2])[1:].islower():
        heads |= {symbol: _DIGIT_AS_CAPITAL_COST} if symbol in ELEMENTS else {}
    if max_cost < _MAX_TOTAL_COST and window[:2] in _UNSPLIT_SYMBOLS:
        heads = {window[:2]: 0}
    return [
        (head + number, cost + amount_cost, cost + amount_cost + compute_unit_penalty(head, number))
        for head, cost in heads.items()
        for number, amount_cost in _list_amounts(window[len(head) :], max_cost)
    ]


@lru_cache(maxsize=1 << 10)
def _get_substitutions(
    character: str, is_single_case: bool, letter_cost: float, max_cost: float
) -> dict[str, float]:
    """Map each character that `character` may stand for to its cost, up to `max_cost`."""
    other_case = {character.swapcase(): 0 if is_single_case else _CASE_ERROR_COST}
    extra_cost = letter_cost * character.isalpha()
    confusions = {
        option: cost + extra_cost for option, cost in _CONFUSIONS.get(character, {}).items()
    }
    options = other_case | confusions | {character: 0}
    return {option: cost for option, cost in options.items() if cost <= max_cost}


@lru_cache(maxsize=1 << 12)
def _list_amounts(remainder: str, max_cost: float) -> list[tuple[str, float]]:
    """List (amount, cost) for each prefix of `remainder` that can be corrected to a number."""
    number, cost = "", 0.0
    amounts = [(number, cost)]
    for character in remainder:
        options = {character: 0.0} | _get_substitutions(character, False, 0, max_cost)
        if not (digit := next((option for option in options if option in "0123456789./"), None)):
            break
        number, cost = number + digit, cost + options[digit]
        if _is_number(number) and not re.match(r"0\d", number):
            amounts.append((number, cost))
    return amounts
