"""The order of the parsing stages: suffix, normalization, variables, then components."""

from curator.chemistry.parser.labels import find_composite_word, get_prefix_length
from curator.chemistry.parser.materials import parse_material
from curator.chemistry.parser.suffixes import parse_suffixed
from curator.chemistry.repair.word_filters import is_literal_formula
from curator.chemistry.syntax.errors import FormulaParseError, UndecidedFormulaError
from curator.chemistry.syntax.fast_path import parse_unambiguous
from curator.chemistry.syntax.grammar import MAX_TEXT_LENGTH, try_parse_strict
from curator.chemistry.syntax.normalization import UNCERTAIN_HYDRATE, normalize_spelling
from curator.chemistry.syntax.rejection_patterns import match_rejection_pattern
from curator.chemistry.syntax.state import Fix, Material, ParseState, format_correction_warning
from curator.chemistry.syntax.variables import substitute_variables
from curator.chemistry.syntax.vocabulary import is_missing


def parse_text(text: str, state: ParseState) -> Material:
    """Return the corrected text and its parts, or raise FormulaParseError.

    A correction must parse to itself, so that curation is idempotent.
    """
    material = _parse_once(text, state)
    if state.preserves_well_formed and state.is_guessed and not state.has_name:
        material = _restore_well_formed(text, material, state)
    if len(material.text) > MAX_TEXT_LENGTH:
        raise FormulaParseError(
            "too_long", f"the limit is {MAX_TEXT_LENGTH} characters, once written out"
        )
    if state.needs_reparse and not parse_unambiguous(material.text):
        second_state = ParseState(state.aliases, state.context, state.preserves_well_formed)
        if _parse_once(material.text, second_state) != material:
            raise FormulaParseError("ambiguous")
        state.labels = second_state.labels
    return material


def _restore_well_formed(text: str, guess: Material, state: ParseState) -> Material:
    """Return a well-formed `text` unchanged, with `guess` as the suggestion; otherwise `guess`."""
    if guess.text == text or not (is_literal_formula(text) and (literal := try_parse_strict(text))):
        return guess
    state.is_guessed = state.needs_reparse = False
    state.record_warning(format_correction_warning(text, guess.text), text, guess.text)
    return Material(text, [literal])


def _check_unnamed_component(text: str, material: Material) -> None:
    """Raise for a text such as `MoS2 composite`, whose composition is not that of MoS2."""
    word = find_composite_word(text)
    if word and try_parse_strict(material.text[get_prefix_length(material.text) :]):
        raise UndecidedFormulaError(
            f"`{word}` implies a second component, which is not named", material.text
        )


def _parse_once(text: str, state: ParseState) -> Material:
    if len(text) > MAX_TEXT_LENGTH:
        raise FormulaParseError("too_long", f"the limit is {MAX_TEXT_LENGTH} characters")
    if text in state.aliases:
        return parse_material(text, state)
    if suffixed := parse_suffixed(text, state, _parse_once):
        return suffixed
    if is_missing(text) or is_missing(text := normalize_spelling(text, state.fixes)):
        raise FormulaParseError("missing")
    state.is_guessed |= UNCERTAIN_HYDRATE in state.fixes
    if "=" in text and (substituted := substitute_variables(text)) != text:
        text, state.needs_reparse = substituted, True
        state.fixes.append(Fix("variable", "put in the stated values"))
    if text == "NaN":
        state.record_warning("NaN is read as sodium nitride, but may mark a missing value.")
    try:
        material = parse_material(text, state)
    except UndecidedFormulaError:
        raise
    except FormulaParseError as error:
        if error.reason in ("syntax", "words", "ambiguous"):
            raise match_rejection_pattern(text) or error from None
        raise
    if state.preserves_well_formed:
        _check_unnamed_component(text, material)
    parts = [{symbol: n for symbol, n in part.items() if n} for part in material.parts]
    if not all(parts):
        raise FormulaParseError("syntax", "it has no atoms")
    return Material(material.text, parts)
