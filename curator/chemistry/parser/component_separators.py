"""Splitting of a text into components, and detection of a stated ratio."""

import re

from curator.chemistry.parser.labels import PHASE_AFTER, get_prefix_length
from curator.chemistry.repair.plausibility import NONMETALS
from curator.chemistry.syntax.dopants import DOPED
from curator.chemistry.syntax.errors import FormulaParseError
from curator.chemistry.syntax.grammar import NUMBER, is_balanced_formula
from curator.chemistry.syntax.rejection_patterns import ELEMENT
from curator.chemistry.syntax.state import ParseState

COEFFICIENT = re.compile(rf"({NUMBER}) ?(?:mol\.? ?% ?)?(?=[A-Za-z(\[{{])(?!wt|at|vol|mol)")

_TREATMENT = rf"(?:{DOPED}|coated|modified|decorated|supported|loaded|wrapped|stabili[sz]ed)"
_SEPARATOR = re.compile(rf"[- ]{_TREATMENT} (?:with |by |on )?| (?:and|on) | ?(?:--?|//?|[+@:|]) ?")
# A closing O2 may have been scanned as digits: Co1/302.
_FRACTION = re.compile(
    r"([A-Za-z)\]·]) ?(\d{1,2})/(\d{1,2}?)(?:0\d$|(?![\d.]| ?(?:wt|mol|at|vol|%)))"
)
_DIGITS_AND_SLASH = re.compile(r"/\d")
_GROUP_WITH_AMOUNT = re.compile(rf"\((?:[^()]|\([^()]*\))+\){NUMBER}")
_INNERMOST_BRACKETS = re.compile(r"[(\[{][^()\[\]{}]*[)\]}]")
_MAX_DENOMINATOR = 60  # a larger number after a slash starts another component


def split_components(text: str) -> tuple[list[str], list[str]]:
    """Return the segments and their separators, leaving brackets, fractions and labels intact."""
    masked = text
    if _DIGITS_AND_SLASH.search(text):
        masked = _FRACTION.sub(lambda match: _mask_fraction(match, text), text)
    if "-" in text:
        masked = PHASE_AFTER.sub(_mask_match, masked)
    while (remasked := _INNERMOST_BRACKETS.sub(_mask_match, masked)) != masked:
        masked = remasked
    segments, separators, start = [], [], 0
    while separator := _SEPARATOR.search(masked, start + get_prefix_length(text, start)):
        segments.append(text[start : separator.start()])
        separators.append(
            separator[0] if any(map(str.isalpha, separator[0])) else separator[0].strip()
        )
        start = separator.end()
    segments.append(text[start:])
    _validate_separators(segments, separators)
    return segments, separators


def _mask_match(match: re.Match[str]) -> str:
    return "_" * len(match[0])


def _mask_fraction(match: re.Match[str], text: str) -> str:
    """Mask the slash of a fraction (`Ni1/3`), unless it may be a separator (`LiFePO4/5C`)."""
    numerator, denominator = int(match[2]), int(match[3])
    is_oxide_end = match[1] == "O" and numerator > 1 and match.end() < len(text)
    is_oxide_end &= len(_FRACTION.findall(text)) == 1
    is_fraction = not is_oxide_end and 1 < denominator <= _MAX_DENOMINATOR
    return match[0].replace("/", "_") if is_fraction else match[0]


def _validate_separators(segments: list[str], separators: list[str]) -> None:
    """Raise if a sign belongs to an amount or a charge, as in `Cl-`, `O7-Y` and `Fe2+O`."""
    if not all(segments):
        raise FormulaParseError("syntax", "a part of it is empty")
    for before, separator, after in zip(segments, separators, segments[1:], strict=False):
        if separator not in ("+", "-"):
            continue
        element_with_count = re.fullmatch(rf"({ELEMENT})(\d)", before)
        if (element_with_count and element_with_count[2] == "1" and after[0].isalpha()) or (
            before[-1].isdigit() and after in ("Y", "D")
        ):
            raise FormulaParseError("variable")
        if element_with_count and separator == "+" and element_with_count[1] not in NONMETALS:
            raise FormulaParseError("ion")
        if before == "H" or (after == "B" and before.endswith("O2")):
            raise FormulaParseError("ambiguous", "a letter may be a phase label or an element")


def has_stated_ratio(segments: list[str], separators: list[str], state: ParseState) -> bool:
    """Return whether the segments have molar amounts; raise if their amounts are ambiguous."""
    unlabeled = [segment[get_prefix_length(segment) :] for segment in segments]
    numbers = [COEFFICIENT.match(segment) for segment in unlabeled]
    if all(numbers) or all(map(_GROUP_WITH_AMOUNT.fullmatch, unlabeled)):
        return True
    stated = {number[1] for number in numbers if number and "%" not in number[0]}
    if not stated:
        return False
    # Li2O-2SiO2 is a ratio of moles, but ZrO2-3Y2O3 and WC-6Co give percentages.
    has_small_amounts = stated <= {"2", "3", "4"} and set(separators) <= {"-", "+"}
    are_salts = all(is_balanced_formula(segment.lstrip("234 ")) for segment in unlabeled)
    if has_small_amounts and are_salts and re.match(r"\d?(?:Li|Na|K|Ca)", unlabeled[0]):
        state.is_guessed = True
        state.record_warning("The amounts are read as moles, and a part with none as one mole.")
        return True
    raise FormulaParseError(
        "ambiguous", "only some parts have an amount, which may be a percentage"
    )
