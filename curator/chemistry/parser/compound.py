"""Parsing of one compound: spaces, abbreviations, oxidation states, isotopes, then grammar."""

import re

from curator._utils.patterns import compile_lazily
from curator.chemistry.balance import is_balanced
from curator.chemistry.compositions import Composition
from curator.chemistry.elements import NAMES, get_element_property, get_oxidation_states
from curator.chemistry.repair.plausibility import NONMETALS
from curator.chemistry.repair.selection import select_correction
from curator.chemistry.syntax.context import SPACED_SUBSCRIPT
from curator.chemistry.syntax.errors import FormulaParseError, UndecidedFormulaError
from curator.chemistry.syntax.fast_path import parse_unambiguous
from curator.chemistry.syntax.grammar import is_balanced_formula, try_parse_strict
from curator.chemistry.syntax.nomenclature import NUMERALS
from curator.chemistry.syntax.normalization import FROM_SUPERSCRIPT, SUPERSCRIPT_DIGITS
from curator.chemistry.syntax.rejection_patterns import ELEMENT, match_rejection_pattern
from curator.chemistry.syntax.state import Fix, ParseState
from curator.chemistry.syntax.vocabulary import GROUPS

_GROUP = compile_lazily(rf"(\()?({'|'.join(GROUPS)})(?(1)\)|(?![a-z]))([\d./]*)")
_NUMERAL = compile_lazily(rf"({ELEMENT})(?:\(([IV]+)\)|(VIII|VII|VI|IV|III|II)(?![a-z]))")
_CHARGE = compile_lazily(rf"(?<=[A-Za-z\d])(?:[{SUPERSCRIPT_DIGITS}]?[⁺⁻]|\(\d?[+-]\))")
_INLINE_CHARGE = compile_lazily(rf"({ELEMENT})([2-7])\+(?=[A-Z\d(\[)\],])")
_ISOTOPE = compile_lazily(
    rf"([{SUPERSCRIPT_DIGITS}]{{1,3}})({ELEMENT})([\d.]*)|[(\[](\d{{1,3}})({ELEMENT})[)\]]([\d.]*)"
)
_HEAVY_HYDROGEN = compile_lazily(r"[DT](?![a-z])[\d.]*")
_BRACKETED_AMOUNT = compile_lazily(r"(?<=[A-Za-z)])[({](?!0\))(\d[\d./]*)[)}]")
_BRACKETED_ELEMENT = compile_lazily(rf"(?<=[A-Za-z])\((?!O\)){ELEMENT}\)(?![\d.])")
_HALOGENS = ("F", "Cl", "Br")  # alone, neither a label nor a second material
_SINGLE_UNIT = compile_lazily(r"[A-Z][a-z]?[\d./]*|[(\[].*")
_TWO_CAPITALS = compile_lazily(r"[A-Z]{2}")
_NANOSTRUCTURE = compile_lazily(r"[A-Z][a-z](?:NP|NW|NR|QD)s?")
_MASS_TOLERANCE = 2.1  # mass units between an isotope and the atomic weight; admits tritium
_MASS_TOLERANCE_DIVISOR = 12  # the tolerance grows by 1/12 of the atomic weight


def parse_compound(text: str, state: ParseState) -> tuple[str, Composition]:
    """Return the corrected text of one compound and its composition."""
    if composition := parse_unambiguous(text):
        return text, composition
    for step in (_remove_spaces, _unbracket_amounts, _expand_groups, _drop_oxidation_marks):
        text = step(text, state)
    if not text.isascii() or "[" in text or "(" in text:
        if isotope_composition := _parse_isotopes(text, state):
            return text, isotope_composition
        text = _lower_superscripts(text, state)
    if composition := parse_unambiguous(text):
        return text, composition
    if not text.islower() and (error := match_rejection_pattern(text)):
        raise error
    if _NANOSTRUCTURE.fullmatch(text):
        raise FormulaParseError("ambiguous", "its last letters may name a shape", text[:2])
    if re.search(r"\(Ac\)\d", text):
        raise FormulaParseError(
            "ambiguous", "Ac may be acetate or actinium", text.replace("Ac", "OAc")
        )
    selection = select_correction(text, state.context, state.preserves_well_formed)
    if _BRACKETED_ELEMENT.search(text) and not is_balanced(selection.composition):
        raise FormulaParseError("shared_site")
    if selection.fix:
        state.fixes.append(selection.fix)
        state.is_guessed = True
    if selection.warning:
        state.record_warning(selection.warning, text, selection.suggestion)
    elif state.context.has_lost_case and not selection.fix and _TWO_CAPITALS.fullmatch(text):
        _warn_if_element_symbol(text, state)
    state.labels += _HEAVY_HYDROGEN.findall(selection.text)
    return selection.text, selection.composition


def _warn_if_element_symbol(text: str, state: ParseState) -> None:
    """Warn that `CO` may be Co, in a column that lost its letter case."""
    if (symbol := text.title()) in NAMES:
        state.record_warning(
            f"{text} may be {symbol}, since the column is in upper case.", text, symbol
        )


def _remove_spaces(text: str, state: ParseState) -> str:
    """Remove spaces inside a formula; raise if they may separate words or materials."""
    if " " not in text:
        return text
    if re.search(r"\d [\d.]", text):
        raise FormulaParseError("syntax", "two numbers stand side by side")
    if re.search(r"(?<![A-Za-z])[A-Z]?[a-z]{3}", text) and not text.islower():
        raise FormulaParseError("words")
    chunks = re.sub(r" (?=[\d)\]])|(?<=[(\[]) ", "", text).split(" ")
    joined = "".join(chunks)
    if not try_parse_strict(joined) and (len(text.split()) < 3 or not re.search(r"\d", text)):
        raise match_rejection_pattern(joined) or FormulaParseError("words")
    # Text from a PDF has spaces around every subscript; only a last C may then stand apart.
    is_from_pdf = re.search(r"[A-Za-z] \d", text) and chunks[-1] != "C"
    symbols = re.findall(ELEMENT, joined)
    if len(set(symbols)) < len(symbols) or not all(map(_SINGLE_UNIT.fullmatch, chunks)):
        for split_index in range(1, len(chunks)):
            if _are_two_materials(
                "".join(chunks[:split_index]), "".join(chunks[split_index:]), bool(is_from_pdf)
            ):
                raise FormulaParseError(
                    "ambiguous", "a space may separate two materials", "/".join(chunks)
                )
    has_unit_spacing = len(chunks) > 1 and all(map(_SINGLE_UNIT.fullmatch, chunks))
    has_bracket_spacing = " " not in re.sub(r" (?=[(\[][A-Z])", "", text)
    if not (has_unit_spacing or has_bracket_spacing or SPACED_SUBSCRIPT.search(text)):
        # The spaces follow no pattern of typesetting, so one may be a boundary.
        composition = try_parse_strict(joined)
        if state.preserves_well_formed and composition and not is_balanced(composition):
            raise UndecidedFormulaError("a space may separate a label or a second material")
        # A space is certainly inside a formula if no part is a neutral compound but the whole is.
        parts = filter(None, map(try_parse_strict, () if chunks[-1] in _HALOGENS else chunks))
        is_certain = composition and is_balanced(composition) and not any(map(is_balanced, parts))
        state.is_guessed |= not is_certain
    state.fixes.append(Fix("spaces", "removed spaces"))
    return joined


def _are_two_materials(left: str, right: str, is_from_pdf: bool) -> bool:
    """Return whether `left` and `right` are likelier two materials than one split formula."""
    first, second, combined = map(try_parse_strict, (left, right, left + right))
    if not (first and second and combined) or right[0] in "([":
        return False
    common_symbols = first.keys() & second.keys() - {"H"}
    if is_from_pdf:
        return is_balanced(first) and is_balanced(second) and bool(common_symbols)
    if is_balanced(first):
        is_salt_anion = second.keys() <= NONMETALS - {"B", "C", "P"} and len(second) == 1
        is_lone_element = len(second) == 1 and not is_salt_anion
        return not is_balanced(combined) or bool(common_symbols) or is_lone_element
    return is_balanced(second) and len(first) == 1 and not is_balanced(combined)


def _unbracket_amounts(text: str, state: ParseState) -> str:
    """Remove the brackets of `Fe(2)O(3)`, the subscript notation of abstracting services."""
    return state.record_fix(
        text, _BRACKETED_AMOUNT.sub(r"\1", text), "markup", "unbracketed amounts"
    )


def _expand_groups(text: str, state: ParseState) -> str:
    """Replace abbreviated groups, such as the MA of `MAPbI3`, with their formulas."""

    def expand_group(match: re.Match[str]) -> str:
        group, count = GROUPS[match[2]], match[3]
        return f"({group}){count}" if count or match[1] else group

    expanded = text if text.isupper() else _GROUP.sub(expand_group, text)
    if expanded == text or not try_parse_strict(expanded):
        return text
    state.has_name = True
    return state.record_fix(text, expanded, "name", "wrote out an abbreviated group")


def _drop_oxidation_marks(text: str, state: ParseState) -> str:
    """Drop oxidation states from a neutral compound (`CoII(OH)2`); raise for an ion (`Ni(II)`)."""

    def drop_numeral(match: re.Match[str]) -> str:
        oxidation_state = NUMERALS.get(match[2] or match[3])
        is_upper_case_numeral = match[3] and text.isupper()
        is_known_state = oxidation_state in get_oxidation_states(match[1])
        return match[1] if is_known_state and not is_upper_case_numeral else match[0]

    stripped = _CHARGE.sub("", _NUMERAL.sub(drop_numeral, text))
    if stripped == text:
        return text
    composition = try_parse_strict(stripped)
    final_charge = re.search(r"[⁺⁻]$|[+-]\)$", text)
    if not composition or len(composition) == 1 or final_charge:
        raise FormulaParseError("ion")
    if not is_balanced(composition) and not {"C", "H"} <= composition.keys():
        raise FormulaParseError("ion")
    # Without brackets, IV and VI also spell iodine and vanadium.
    state.is_guessed |= bool(re.search(r"(?<![(I])(?:IV|VI)(?!I)", text))
    return state.record_fix(text, stripped, "oxidation", "dropped oxidation states")


def drop_inline_charges(text: str, state: ParseState) -> str:
    """Drop a `+` that marks a valence (`NaFe3+Si2O6`), not one between phases (`TiAl3+TiB2`)."""

    def drop_charge(match: re.Match[str]) -> str:
        is_valence = match[1] not in NONMETALS and int(match[2]) in get_oxidation_states(match[1])
        return match[1] if is_valence else match[0]

    if "+" not in text or (stripped := _INLINE_CHARGE.sub(drop_charge, text)) == text:
        return text
    composition = try_parse_strict(stripped) or {}
    first, *_, last = (try_parse_strict(segment) or {} for segment in text.split("+"))
    if composition.keys().isdisjoint(("O", "F", "Cl", "S")):
        return text
    may_be_mixture = len(first) > 1 and is_balanced(last)
    if is_balanced(composition) and not may_be_mixture:
        return state.record_fix(text, stripped, "oxidation", "dropped oxidation states")
    if may_be_mixture and not is_balanced(composition):
        return text
    raise FormulaParseError("ambiguous", "a + may mark a valence or join two materials", stripped)


def _parse_isotopes(text: str, state: ParseState) -> Composition | None:
    """Parse a formula with mass numbers and record them as labels; None if it has none."""
    labels = []

    def drop_mass_number(match: re.Match[str]) -> str:
        mass, symbol, count = (part for part in match.groups() if part is not None)
        mass = mass.translate(FROM_SUPERSCRIPT)
        weight = get_element_property(symbol, "atomic_weight")
        tolerance = _MASS_TOLERANCE + weight / _MASS_TOLERANCE_DIVISOR
        if mass[0] == "0" or abs(int(mass) - weight) > tolerance:
            return match[0]
        labels.append(f"{mass}{symbol}{count}")
        return symbol + count

    composition = try_parse_strict(_ISOTOPE.sub(drop_mass_number, text))
    if not (composition and labels):
        return None
    state.labels += labels
    return composition


def _lower_superscripts(text: str, state: ParseState) -> str:
    """Convert `Fe²O³` to Fe2O3 if the charges balance, since a superscript may be a footnote."""
    lowered = re.sub(
        rf"(?<=[A-Za-z)])[{SUPERSCRIPT_DIGITS}]+", lambda n: n[0].translate(FROM_SUPERSCRIPT), text
    )
    if lowered == text or not is_balanced_formula(lowered):
        return text
    state.is_guessed = True
    return state.record_fix(text, lowered, "unicode", "read superscripts as subscripts")
