"""Parsing of a material, whose parts are joined by dots, dashes, slashes, colons or words.

Parts are summed only if the text states their ratio. Otherwise they remain components.
"""

import re

from curator._utils.patterns import compile_lazily
from curator.chemistry.compositions import is_same_composition, scale_composition, sum_compositions
from curator.chemistry.parser.adduct_dots import restore_adduct_dots
from curator.chemistry.parser.component_separators import (
    COEFFICIENT,
    has_stated_ratio,
    split_components,
)
from curator.chemistry.parser.compound import drop_inline_charges, parse_compound
from curator.chemistry.parser.labels import (
    drop_role_words,
    find_sample_suffix,
    get_prefix_length,
    split_labels,
)
from curator.chemistry.parser.proportions import mix_dopants, parse_proportions
from curator.chemistry.syntax.dopants import DOPED, find_doping
from curator.chemistry.syntax.errors import FormulaParseError
from curator.chemistry.syntax.fast_path import parse_unambiguous
from curator.chemistry.syntax.grammar import parse_amount, parse_strict, try_parse_strict
from curator.chemistry.syntax.normalization import normalize_spelling
from curator.chemistry.syntax.percentages import PERCENT
from curator.chemistry.syntax.state import Fix, Material, ParseState
from curator.chemistry.syntax.vocabulary import Entry, look_up_name

_LEVEL = compile_lazily(rf"^{PERCENT} ?| ?\({PERCENT}\)$")
_ONE_WORD = compile_lazily(r"[A-Za-z0-9.]+")
_FORMULA_WITH_NAME = compile_lazily(r"(.+?)(?: \((.+)\)|, (.+)|(?<=[a-z]{4}) ([A-Z]\S+))")


def parse_material(text: str, state: ParseState) -> Material:
    """Parse normalized `text` with the first notation that matches it."""
    if resolved := _parse_literal(text, state) or _parse_name(text, state):
        return resolved
    if _ONE_WORD.fullmatch(text):
        return _parse_adduct(text, state, is_standalone=True)
    if (stripped := drop_role_words(text, state)) != text:
        return parse_material(stripped, state)
    if number := find_sample_suffix(text):
        state.labels.append(number[1:])
        material = parse_material(text.removesuffix(number), state)
        return Material(material.text + number, material.parts)
    return (
        _parse_formula_with_name(text, state)
        or _parse_doped(text, state)
        or parse_proportions(text, state, _parse_labeled)
        or _parse_mixture(drop_inline_charges(text, state), state)
    )


def _parse_literal(text: str, state: ParseState) -> Material | None:
    """Parse an unambiguous formula that is not an alias; None for any other text."""
    composition = text not in state.aliases and parse_unambiguous(text)
    return Material(text, [composition]) if composition else None


def _parse_name(text: str, state: ParseState) -> Material | None:
    """Resolve an alias, a name or an acronym; None if `text` is none of these."""
    alias = state.aliases.get(text)
    if not (entry := look_up_name(text) if alias is None else Entry(alias)):
        return None
    if entry.is_guessed and state.context.formulas:
        first_symbol = next(iter(parse_strict(entry.formula)))
        if first_symbol not in state.context.elements:
            detail = (
                f"it often stands for {entry.formula}, but no other formula here has {first_symbol}"
            )
            raise FormulaParseError("ambiguous", detail)
    state.is_guessed |= entry.is_guessed
    if entry.phase:
        state.labels.append(entry.phase.lower().removesuffix("s"))
        return Material(text, [parse_strict(entry.formula)])
    state.has_name |= alias is None
    state.fixes.append(
        Fix("name", f"{text} {'usually ' * entry.is_guessed}stands for {entry.formula}")
    )
    aliases, state.aliases = state.aliases, {}
    material = parse_material(normalize_spelling(entry.formula, []), state)
    state.aliases = aliases
    return material


def _parse_formula_with_name(text: str, state: ParseState) -> Material | None:
    """Parse a formula beside its own name: `Iron trifluoride, FeF3`, `LiFePO4 (LFP)`."""
    if not (match := _FORMULA_WITH_NAME.fullmatch(text)):
        return None
    if match[4] and get_prefix_length(text):
        return None
    sides = match[1], match[2] or match[3] or match[4]
    for formula, name in (sides, sides[::-1]):
        if not (composition := try_parse_strict(formula)) or len(composition) < 2:
            continue
        initials = {symbol[0] for symbol in composition}
        is_consistent = (
            re.fullmatch("[A-Z]{3,}", name) and initials >= set(name) and name[0] == formula[0]
        )
        if not is_consistent and (entry := look_up_name(name)) and not entry.phase:
            is_consistent = is_same_composition(parse_strict(entry.formula), composition)
        if is_consistent:
            state.has_name = True
            state.fixes.append(Fix("name", f"dropped the name {name}"))
            return parse_material(formula, state)
    return None


def _parse_doped(text: str, state: ParseState) -> Material | None:
    if not (doping := find_doping(text)):
        return None
    host = parse_material(doping.host, state)
    state.labels += doping.labels
    parts = mix_dopants(host.parts, doping, state)
    return Material(doping.prefix + host.text + doping.suffix, parts)


def _parse_mixture(text: str, state: ParseState) -> Material:
    """Parse each segment of `text`, and sum the parts if their ratio is stated."""
    segments, separators = split_components(text)
    if not separators:
        return _parse_labeled(text, state, is_standalone=True)
    if has_stated_ratio(segments, separators, state):
        materials = [_parse_labeled(segment, state) for segment in segments]
        parts = [sum_compositions(part for material in materials for part in material.parts)]
        if all(len(part) == 1 for material in materials for part in material.parts):
            raise FormulaParseError(
                "ambiguous", "the amounts of an alloy so written may be by weight"
            )
    else:
        materials = [_parse_component(segment, state) for segment in segments]
        parts = [part for material in materials for part in material.parts]
        if re.search(f"{DOPED}|:", " ".join(separators)):
            state.unknown_ratio = state.unknown_ratio or "the level of a dopant is not stated"
        if set(separators) - {"/", "-", "+", " and "}:
            state.labels.append(_join_materials(materials, separators))
    if any(f" {separator}" in text or f"{separator} " in text for separator in separators):
        state.fixes.append(Fix("spaces", "removed spaces"))
    return Material(_join_materials(materials, separators), parts)


def _join_materials(materials: list[Material], separators: list[str]) -> str:
    return "".join(
        m.text + separator for m, separator in zip(materials, [*separators, ""], strict=True)
    )


def _parse_component(text: str, state: ParseState) -> Material:
    """Parse one component of a mixture, and record any percentage as a label."""
    if not (level := _LEVEL.search(text)):
        return _parse_labeled(text, state)
    state.unknown_ratio = "its percentages cannot be assigned to its parts"
    material = _parse_labeled(text[: level.start()] + text[level.end() :], state)
    state.labels.append(f"{level[0].strip(' ()')} {material.text}")
    text = material.text + level[0] if level.start() else level[0] + material.text
    return Material(text, material.parts)


def _parse_labeled(text: str, state: ParseState, is_standalone: bool = False) -> Material:
    """Parse a name or an adduct with optional prefix and suffix labels."""
    if resolved := _parse_literal(text, state) or _parse_name(text, state):
        return resolved
    prefix, core, suffix = split_labels(text, state)
    resolved = (_parse_literal(core, state) or _parse_name(core, state)) if core != text else None
    material = resolved or _parse_adduct(core, state, is_standalone)
    return Material(prefix + material.text + suffix, material.parts)


def _parse_adduct(text: str, state: ParseState, is_standalone: bool) -> Material:
    """Parse and sum compounds joined by dots; an omitted coefficient is 1."""
    terms = re.split(r"·(?![^(\[]*[)\]])", restore_adduct_dots(text, state))
    texts, total = [], []
    for term in terms:
        number = COEFFICIENT.match(term)
        # A number before a lone compound is a rate, a quantity or a code (0.1C, 300K, 8YSZ),
        # unless it is a misread capital (5iO2).
        if number and is_standalone and len(terms) == 1:
            if not re.match("[0258][a-z][A-Z]", term):
                raise FormulaParseError("words")
            number = None
        body = term[number.end() :] if number else term
        named = _parse_name(body, state) if body != text else None
        if named and len(named.parts) > 1:
            raise FormulaParseError("no_fixed_formula", f"{body} has parts in an unstated ratio")
        spelling, composition = (
            (named.text, named.parts[0]) if named else parse_compound(body, state)
        )
        texts.append((number[0] if number else "") + spelling)
        total.append(scale_composition(composition, parse_amount(number[1]) if number else 1))
    state.needs_reparse |= "·".join(texts) != text
    return Material("·".join(texts), [sum_compositions(total)])
