"""Classification of a number or mark after a formula as an amount, a label or a footnote.

`TiO2,136` has a space group and `UO2,25` a decimal comma. `ZnO 2` is a sample and `TiO 2` a
detached subscript. The column decides; where it does not, a table's text is left undecided.
"""

import re

from curator.chemistry.compositions import sum_compositions
from curator.chemistry.parser.labels import get_prefix_length
from curator.chemistry.syntax.errors import FormulaParseError, UndecidedFormulaError
from curator.chemistry.syntax.grammar import is_balanced_formula, try_parse_strict
from curator.chemistry.syntax.normalization import FROM_SUPERSCRIPT, SUPERSCRIPT_DIGITS
from curator.chemistry.syntax.state import Material, MaterialParser, ParseState
from curator.chemistry.syntax.vocabulary import MOLECULES

_SUFFIX = re.compile(
    rf"(?P<stem>[^\s,{SUPERSCRIPT_DIGITS}^]+?)(?P<suffix>"
    r"(?P<separator>, ?|\s)(?P<number>[0-9]{1,4})"
    r"|(?:_| ?\((?![0-3]{3}))(?P<marked>[1-9][0-9]{0,3})\)?"  # Si(111) is a crystal face
    r"|(?<=[0-9])(?P<stop>[.,])"
    rf"| ?(?P<raised>[{SUPERSCRIPT_DIGITS}ᵃᵇᶜᵈᵉᶠᵍʰⁱ†‡]{{1,3}})"
    r"|<sup>(?P<html>[0-9]{1,2}|[a-i])</sup>"
    r"|\$?\^\{?(?P<latex>[0-9]{1,2}|[a-i])\}?\$?)"
)
_SPACE_GROUP_DIGIT_COUNT = 3  # at most; a longer number after an element is an alloy grade


def parse_suffixed(text: str, state: ParseState, parse_stem: MaterialParser) -> Material | None:
    """Parse a formula followed by a label or footnote; None if `text` has neither.

    Raises UndecidedFormulaError if the suffix may also be an amount.
    """
    if not (match := _SUFFIX.fullmatch(text.strip())) or "<sup>" in match["stem"]:
        return None
    stem_state = ParseState(state.aliases, state.context, preserves_well_formed=True)
    try:
        stem = parse_stem(match["stem"], stem_state)
    except FormulaParseError:
        return None
    if match["stop"]:
        _check_truncation(stem, state)
        return None
    if match["marked"]:
        _check_marked_number(match["stem"], match["marked"], state)
        return None
    if match["number"]:
        if not _is_label(stem, match["separator"], match["number"], state):
            return None
        state.labels.append(match["number"])
    else:
        mark = (match["raised"] or match["html"] or match["latex"]).translate(FROM_SUPERSCRIPT)
        if not _is_footnote(stem, mark, state):
            return None
        warning = f"The raised {mark} is read as a footnote mark, not as an amount."
        state.record_warning(warning, stem.text + match["suffix"], stem.text)
    material = parse_stem(match["stem"], state)
    spelling = material.text + match["suffix"]
    return Material(text if spelling == text.strip() else spelling, material.parts)


def _is_balanced_text(text: str) -> bool:
    return text in MOLECULES or is_balanced_formula(text[get_prefix_length(text) :])


def _check_truncation(stem: Material, state: ParseState) -> None:
    """Raise if a final period truncates an amount (`Zr1.4Ta0.`), unlike that of `Fe2O3.`."""
    if re.search(r"\.\d+$", stem.text):
        return
    if re.search(r"(?<!\d)0$", stem.text):
        raise UndecidedFormulaError("it appears to be truncated inside its last amount")
    if state.preserves_well_formed and not _is_balanced_text(stem.text):
        raise UndecidedFormulaError("it may be truncated inside its last amount", stem.text)
    state.is_guessed = True


def _check_marked_number(stem: str, number: str, state: ParseState) -> None:
    """Raise if `number` may be a sample number (`ZnO_500`) instead of a subscript (`TiO_2`)."""
    if not (state.preserves_well_formed and try_parse_strict(stem)) or stem[-1].isdigit():
        return
    if number == "1" or not _is_balanced_text(stem + number):
        raise UndecidedFormulaError(f"the closing {number} may be a label or an amount")
    state.is_guessed |= _is_balanced_text(stem)


def _is_footnote(stem: Material, mark: str, state: ParseState) -> bool:
    """Return whether the superscript `mark` is a footnote and not an amount; raise if undecided."""
    if not mark.isdigit() or stem.text[-1].isdigit():
        return True
    joined = stem.text + mark
    is_stem_balanced, is_joined_balanced = _is_balanced_text(stem.text), _is_balanced_text(joined)
    if is_stem_balanced == is_joined_balanced and (
        state.preserves_well_formed or not is_joined_balanced
    ):
        raise UndecidedFormulaError(f"the raised {mark} may be a footnote mark or an amount")
    return not is_joined_balanced


def _is_label(stem: Material, separator: str, number: str, state: ParseState) -> bool:
    """Return whether the final `number` is a label and not an amount; raise if undecided."""
    context, is_comma = state.context, separator.startswith(",")
    is_compound = len(sum_compositions(stem.parts)) > 1
    is_alloy_grade = not is_compound and len(number) > _SPACE_GROUP_DIGIT_COUNT
    if ("," if is_comma else " ") in context.suffix_separators and not is_alloy_grade:
        return True
    if is_comma:
        if separator != "," or not re.search(r"[A-Za-z)\]]\d+$", stem.text):
            return is_compound and not stem.text.endswith(("0", "1"))
        # An amount of 0 or 1 is not written unless decimals follow.
        has_fraction = re.search(r"(?<!\d)[01]$", stem.text) and not context.has_explicit_ones
        if context.has_decimal_commas or has_fraction:
            return False
    elif stem.text[-1].isdigit() or number == "1" or not try_parse_strict(stem.text):
        if number == "1" and state.preserves_well_formed and is_compound:
            raise UndecidedFormulaError("the closing 1 may be a label or part of an amount")
        return False
    joined = f"{stem.text}{'.' * is_comma}{number}"
    is_stem_balanced, is_joined_balanced = _is_balanced_text(stem.text), _is_balanced_text(joined)
    has_spaced_subscript = not is_comma and context.has_spaced_subscripts
    if has_spaced_subscript and (is_joined_balanced or not is_stem_balanced):
        is_stem_balanced, is_joined_balanced = False, True
    detail = f"the closing {number} may be a label or part of an amount"
    has_label_form = not is_comma or len(number) == _SPACE_GROUP_DIGIT_COUNT
    if is_stem_balanced and not is_joined_balanced and has_label_form:
        raise UndecidedFormulaError(detail)
    if state.preserves_well_formed and (is_stem_balanced or not is_joined_balanced):
        raise UndecidedFormulaError(detail, joined)
    state.is_guessed = True
    return False
