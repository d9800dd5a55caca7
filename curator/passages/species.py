"""The parts of a material's name, and how two names compare."""

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from typing import Literal, NamedTuple

from curator.chemistry import parse_formula
from curator.chemistry.compositions import (
    Composition,
    compute_atomic_fractions,
    compute_composition_difference,
)
from curator.chemistry.elements import SYMBOLS
from curator.chemistry.syntax.errors import FormulaParseError
from curator.chemistry.syntax.grammar import parse_strict
from curator.chemistry.syntax.nomenclature import SYMBOL_OF_NAME

type Kind = Literal["formula", "label", "dopant", "qualifier", "variable"]

_MAX_COMPOSITION_DIFFERENCE = 0.012  # relative; 0.33 and 1/3 are one amount
_MAX_DEFICIENCY = 0.15  # relative; the difference that a formula with δ allows
_ELEMENTS = frozenset(SYMBOLS)
_VARIABLE_AMOUNT = re.compile(r"(?<!D)y|[xz,-]")
_DEFICIENCY = re.compile(r"[-+±][\d.]*[δd]|δ")


class Match(IntEnum):
    DIFFERENT = 0
    UNKNOWN = 1  # names of different kinds, such as a formula and an undefined acronym
    PARTIAL = 2  # one name is more specific, such as a doped form or a member of a family
    EXACT = 3


class Part(NamedTuple):
    """One word of a material's name: `Mn-doped GaAs` has a dopant and a formula."""

    kind: Kind
    key: str

    @property
    def is_host(self) -> bool:
        return self.kind in ("formula", "label")

    @property
    def is_element(self) -> bool:
        return self.kind == "formula" and self.key in _ELEMENTS


UNDOPED = Part("dopant", "none")


class Species(NamedTuple):
    elements: frozenset[str]
    fractions: Composition | None  # None if the formula has a variable
    has_placeholder: bool = False  # such as the R of RMnO3
    is_deficient: bool = False  # such as O7-δ
    may_be_system: bool = False  # GaMnAs, with no amounts, may stand for any ratio


@lru_cache(maxsize=1 << 14)
def parse_species(formula: str) -> Species:
    """Parse a formula without spaces, which may have variables and placeholders."""
    symbols = frozenset(re.findall(r"Dy|[A-Z][a-w]?", _DEFICIENCY.sub("", formula)))
    definite = re.sub(r"(?<=\d)\(\d\)", "", _DEFICIENCY.sub("", formula))
    composition: Composition | None = None
    if not _VARIABLE_AMOUNT.search(definite):
        try:
            composition = parse_strict(definite)
        except FormulaParseError:
            composition = None if symbols - _ELEMENTS else parse_formula(definite).composition
    if composition := {symbol: n for symbol, n in (composition or {}).items() if n}:
        fractions = compute_atomic_fractions(composition)
        is_deficient = bool(_DEFICIENCY.search(formula))
        may_be_system = formula.isalpha() and len(fractions) > 2
        return Species(frozenset(fractions), fractions, False, is_deficient, may_be_system)
    return Species(symbols & _ELEMENTS, None, not symbols <= _ELEMENTS)


def is_constituent(symbol: str, name: Sequence[Part]) -> bool:
    """Whether the element `symbol` is, or may be, a dopant or one of several elements of `name`."""
    for part in name:
        if part.kind == "dopant" and symbol in _remove_charges({part.key}):
            return True
        if part.kind == "formula" and not part.is_element:
            species = parse_species(part.key)
            if symbol in species.elements or species.has_placeholder:
                return True
    return False


def is_fragment(fragment: Sequence[Part], name: Sequence[Part]) -> bool:
    """Whether the formula of `fragment` has only some of the elements of `name`."""
    return any(
        parse_species(part.key).elements < parse_species(whole.key).elements
        for part in fragment
        for whole in name
        if part.kind == whole.kind == "formula"
    )


def substitute_variable(template: str, name: str, value: str) -> str:
    """Return `template` with a number for x, or an element for a placeholder such as R."""
    if value[0].isalpha():
        return re.sub(rf"{name}(?![a-w])", value, template)

    def evaluate_amount(match: re.Match[str]) -> str:
        constant, sign, factor = match.groups()
        term = float(factor or 1) * float(value)
        return f"{abs(float(constant or 0) + (-term if sign == '-' else term)):.6g}"

    return re.sub(
        rf"(?:(\d+(?:\.\d+)?)([-+]))?(\d+(?:\.\d+)?)?(?<!D){name}", evaluate_amount, template
    )


@lru_cache(maxsize=1 << 14)
def compare_names(first: tuple[Part, ...], second: tuple[Part, ...]) -> Match:
    """Compare two materials by their hosts, and by each other kind of part that both state."""
    if first == second:
        return Match.EXACT
    hosts = [[part for part in parts if part.is_host] for parts in (first, second)]
    match = _compare_hosts(*hosts) if all(hosts) else Match.UNKNOWN
    if match < Match.PARTIAL and (_is_doped_form(first, second) or _is_doped_form(second, first)):
        return Match.PARTIAL
    if match == Match.DIFFERENT:
        return match
    aspects, other_aspects = _group_modifiers(first), _group_modifiers(second)
    for aspect in sorted(aspects.keys() | other_aspects.keys()):
        keys, other_keys = aspects.get(aspect, set()), other_aspects.get(aspect, set())
        if keys and other_keys:
            has_charges = all("+" in key for key in keys | other_keys)
            if keys.isdisjoint(other_keys) and (
                has_charges or _remove_charges(keys).isdisjoint(_remove_charges(other_keys))
            ):
                return Match.DIFFERENT
            if not all(hosts):
                match = Match.EXACT
            if keys != other_keys:
                match = min(match, Match.PARTIAL)
        elif (keys | other_keys) - {UNDOPED.key} and aspect[0] != "qualifier" and all(hosts):
            match = min(match, Match.PARTIAL)
    return match


def _is_doped_form(doped: Sequence[Part], formula: Sequence[Part]) -> bool:
    """Whether a name such as Co-doped ZnO has the elements of a formula such as Zn0.9Co0.1O."""
    dopants = _remove_charges({part.key for part in doped if part.kind == "dopant"}) & _ELEMENTS
    if not dopants:
        return False
    hosts, compounds = (
        [parse_species(part.key).elements for part in name if part.kind == "formula"]
        for name in (doped, formula)
    )
    return any(not dopants <= host and host | dopants in compounds for host in hosts)


def _group_modifiers(name: Sequence[Part]) -> dict[tuple[Kind, str], set[str]]:
    """Group the dopants, and the values of each variable and each aspect of a qualifier."""
    groups: dict[tuple[Kind, str], set[str]] = {}
    for part in name:
        if not part.is_host:
            aspect, _, value = part.key.rpartition("=")
            groups.setdefault((part.kind, aspect), set()).add(value)
    return groups


def _remove_charges(keys: set[str]) -> set[str]:
    return {re.sub(r"\d?\+", "", key) for key in keys}


def _compare_hosts(first: Sequence[Part], second: Sequence[Part]) -> Match:
    matches = [[_compare_parts(a, b) for b in second] for a in first]
    best_of_first, best_of_second = (
        list(map(max, matches)),
        list(map(max, zip(*matches, strict=True))),
    )
    worst = min(best_of_first), min(best_of_second)
    if min(worst) == Match.EXACT:
        return Match.EXACT
    if max(best_of_first) >= Match.PARTIAL:
        # Composites that share one component and differ in another are different materials.
        return Match.DIFFERENT if max(worst) == Match.DIFFERENT else Match.PARTIAL
    return max(best_of_first)


def _compare_parts(first: Part, second: Part) -> Match:
    if first.key == second.key:
        return Match.EXACT
    if first.kind == second.kind == "label":
        keys = first.key.casefold(), second.key.casefold()
        if keys[0] == keys[1]:
            return Match.EXACT
        shorter, longer = sorted(keys, key=len)
        if re.fullmatch(r"[a-z]{1,2}", longer.removeprefix(shorter)) and shorter[-1].isdigit():
            return Match.PARTIAL  # AZ31 and AZ31B
        if re.match(r"\d{3}", shorter) and re.search(rf"(?<!\d){re.escape(shorter)}(?!\d)", longer):
            return Match.PARTIAL  # 718 and IN718
        is_numbered = [any(map(str.isdigit, key)) for key in keys]
        if " " in first.key + second.key:
            return Match.UNKNOWN
        return Match.DIFFERENT if is_numbered[0] == is_numbered[1] else Match.UNKNOWN
    if first.kind != second.kind:
        formula, label = (first, second) if first.kind == "formula" else (second, first)
        return Match.PARTIAL if _is_abbreviation(label.key, formula.key) else Match.UNKNOWN
    return _compare_species(parse_species(first.key), parse_species(second.key))


def _compare_species(first: Species, second: Species) -> Match:
    if first.fractions and second.fractions:
        if first.elements != second.elements:
            return Match.DIFFERENT
        difference = compute_composition_difference(first.fractions, second.fractions)
        if difference <= _MAX_COMPOSITION_DIFFERENCE:
            return Match.EXACT
        if first.may_be_system or second.may_be_system:
            return Match.PARTIAL
        is_deficient = first.is_deficient or second.is_deficient
        return Match.PARTIAL if is_deficient and difference < _MAX_DEFICIENCY else Match.DIFFERENT
    if first.elements == second.elements:
        return Match.PARTIAL
    for family, member in ((first, second), (second, first)):
        if family.has_placeholder and family.elements <= member.elements:
            return Match.PARTIAL
        # An end member lacks one element of its series.
        is_end_member = member.elements < family.elements and len(member.elements) > 1
        if not family.fractions and is_end_member and len(family.elements - member.elements) == 1:
            return Match.UNKNOWN
    return Match.DIFFERENT


def _is_abbreviation(label: str, formula: str) -> bool:
    """Whether `label` is made of the initials (LSMO) or a symbol and amounts (Bi2212) of it."""
    elements = parse_species(formula).elements
    if named := {SYMBOL_OF_NAME[word] for word in label.split() if word in SYMBOL_OF_NAME}:
        return named < elements
    if "-" in label:
        return parse_species(label).elements == elements
    if numbered := re.fullmatch(r"([A-Z][a-z]?)\d{3,4}", label):
        return numbered[1] in elements and len(elements) > 2
    initials, letters = {symbol[0] for symbol in elements}, set(re.findall("[A-Z]", label))
    return len(letters) > 1 and letters <= initials and len(initials - letters) <= 1
