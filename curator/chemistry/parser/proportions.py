"""Mixtures in stated percentages: `Al-4.5wt%Cu`, `Fe-18Cr-8Ni (wt%)`, `2 mol% Eu-doped Y2O3`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from curator._utils.patterns import compile_lazily
from curator.chemistry.compositions import (
    Composition,
    format_composition,
    scale_composition,
    sum_compositions,
)
from curator.chemistry.elements import NAMES, SYMBOLS
from curator.chemistry.parser.component_separators import split_components
from curator.chemistry.syntax.dopants import Doping
from curator.chemistry.syntax.errors import FormulaParseError
from curator.chemistry.syntax.grammar import try_parse_strict
from curator.chemistry.syntax.percentages import (
    PERCENT_UNIT,
    Basis,
    find_bases,
    is_percent_total,
    mix_parts,
)
from curator.chemistry.syntax.state import Material, MaterialParser, ParseState

_NUMBER = r"(?P<number>\d+(?:\.\d+)?)"
_LEADING_PERCENT = compile_lazily(rf"{_NUMBER} ?(?P<unit>{PERCENT_UNIT})? ?(?P<body>[^\d. ].*)")
_TRAILING_PERCENT = compile_lazily(rf"(?P<body>.+?) ?\({_NUMBER} ?(?P<unit>{PERCENT_UNIT})\)")
_COMMON_UNIT = compile_lazily(rf"(?: ?[(\[](?:in )?{PERCENT_UNIT}[)\]]|,? (?:in )?{PERCENT_UNIT})$")
_DOPANT_PERCENT = compile_lazily(rf"{_NUMBER} ?(?P<unit>{PERCENT_UNIT})")
_DOPANT_AMOUNT = compile_lazily(r"doped with (0\.\d+)")
_ALLOY_DESIGNATION = compile_lazily(r"[A-Z][a-z]?(?: ?- ?\d+(?:\.\d+)? ?[A-Z][a-z]?)+")
# Designations of these base metals are in wt% by convention, up to this percentage of a solute.
# Above it are the intermetallics, which are given in at%: Ti-48Al-2Cr-2Nb, Fe-28Al, Ti-50Ni.
_WEIGHT_CONVENTION_LIMITS = {"Ti": 15, "Al": 20, "Mg": 15, "Fe": 25, "Zr": 5, "Sn": 60, "Zn": 30}
_FERROUS_INTERMETALLIC_LIMITS = {"Al": 10, "Ga": 0, "Si": 7}
_RARE_EARTHS = frozenset(["Sc", "Y", *SYMBOLS[SYMBOLS.index("La") : SYMBOLS.index("Hf")]])


class _Term(NamedTuple):
    body: str
    percent: float | None = None
    unit: str = ""


def parse_proportions(text: str, state: ParseState, parse_part: MaterialParser) -> Material | None:
    """Parse a mixture given in percentages; None if `text` gives none."""
    common_unit = _COMMON_UNIT.search(text)
    mixture = text[: common_unit.start()] if common_unit else text
    is_designation = bool(_ALLOY_DESIGNATION.fullmatch(mixture))
    if not (mixture and ("%" in text or is_designation or state.context.header_basis)):
        return None
    if common_unit and (amounts := try_parse_strict(mixture)):
        terms = [_Term(symbol, amount) for symbol, amount in amounts.items()]
    else:
        normalized = re.sub(r"(?<!ed) with ", "+", re.sub(PERCENT_UNIT, "%", mixture))
        terms = list(map(_parse_term, split_components(normalized)[0]))
    if len(terms) < 2 or all(term.percent is None for term in terms):
        return None
    if is_designation and not all(term.body in NAMES for term in terms):
        return None
    if not is_designation and "%" not in text and not is_percent_total(_list_percents(terms)):
        return None
    # In `Sn-3Ag-0.5 wt% Cu` the unit is shared; in `2Li2O-SiO2-5 wt% C` it is not.
    is_alloy = all(term.body in NAMES for term in terms)
    if not is_alloy and any(term.unit for term in terms) and any(map(_lacks_unit, terms)):
        raise FormulaParseError("ambiguous", "only some of its amounts are percentages")
    materials = [_parse_term_material(term, state, parse_part) for term in terms]
    parts = [material.parts[0] for material in materials]
    bases = find_bases(text) or frozenset(filter(None, [state.context.header_basis]))
    if not bases and is_designation:
        bases = frozenset([_get_conventional_basis(terms, state)])
    for term, material in zip(terms, materials, strict=True):
        text = text.replace(term.body, material.text)
    return Material(text, _mix_if_determined(parts, [term.percent for term in terms], bases, state))


def mix_dopants(
    host: Sequence[Composition], doping: Doping, state: ParseState
) -> list[Composition]:
    """Return one composition if each dopant's level is stated, otherwise the components."""
    dopants = [{symbol: 1.0} for symbol in doping.symbols]
    levels = [_DOPANT_PERCENT.search(label) for label in doping.labels]
    amounts = [_DOPANT_AMOUNT.match(label) for label in doping.labels]
    if len(host) == 1 and all(levels):
        bases = find_bases(" ".join(doping.labels))
        percents = [float(level["number"]) for level in levels if level]
        if not bases and not (bases := frozenset(filter(None, [state.context.header_basis]))):
            if substituted := _substitute_rare_earths(host[0], doping.symbols, percents):
                state.assumption = "A rare-earth dopant's percentage is read as that of its site."
                return [substituted]
            bases = frozenset(["mol"])
            state.assumption = "A dopant's percentage with no basis is read as mol%."
        elif bases == {"at"} and len(host[0]) > 1:
            state.assumption = "A dopant's at% is read as its share of all atoms, not of one site."
        return _mix_if_determined([*host, *dopants], [None, *percents], bases, state)
    if len(host) == 1 and all(amounts) and not any(levels):
        counts = [float(amount[1]) for amount in amounts if amount]
        return [sum_compositions([*host, *map(scale_composition, dopants, counts, strict=True)])]
    state.unknown_ratio = "the level of a dopant is not stated"
    return [*host, *dopants]


def _substitute_rare_earths(
    host: Composition, symbols: Sequence[str], percents: Sequence[float]
) -> Composition | None:
    """Put rare-earth dopants on the host's one rare-earth site; None if that does not apply."""
    sites = host.keys() & _RARE_EARTHS
    if len(sites) != 1 or not _RARE_EARTHS.issuperset(symbols) or sum(percents) >= 100:
        return None
    site = sites.pop()
    dopants = [
        {symbol: host[site] * percent / 100}
        for symbol, percent in zip(symbols, percents, strict=True)
    ]
    return sum_compositions([host | {site: host[site] * (100 - sum(percents)) / 100}, *dopants])


def _list_percents(terms: Sequence[_Term]) -> list[float]:
    """List the stated percentages, with the remainder if exactly one term has none."""
    stated = [term.percent for term in terms if term.percent is not None]
    return [*stated, 100 - sum(stated)] if len(stated) == len(terms) - 1 else stated


def _lacks_unit(term: _Term) -> bool:
    return term.percent is not None and not term.unit


def _parse_term(segment: str) -> _Term:
    match = _LEADING_PERCENT.fullmatch(segment) or _TRAILING_PERCENT.fullmatch(segment)
    if not match:
        return _Term(segment)
    return _Term(match["body"], float(match["number"]), match["unit"] or "")


def _parse_term_material(term: _Term, state: ParseState, parse_part: MaterialParser) -> Material:
    if term.body in NAMES:
        return Material(term.body, [{term.body: 1.0}])
    material = parse_part(term.body, state)
    if len(material.parts) > 1:
        raise FormulaParseError("no_fixed_formula", f"{term.body} has parts in an unstated ratio")
    return material


def _get_conventional_basis(terms: Sequence[_Term], state: ParseState) -> Basis:
    """Return "wt" for an alloy designation within the conventional limits; raise otherwise."""
    base, *solutes = terms
    limit = _WEIGHT_CONVENTION_LIMITS.get(base.body, 0)
    limits = _FERROUS_INTERMETALLIC_LIMITS if base.body == "Fe" else {}
    is_conventional = all((term.percent or 0) <= limits.get(term.body, limit) for term in solutes)
    if not is_conventional or state.context.cell_bases - {"wt"}:
        raise FormulaParseError(
            "ambiguous", "its amounts may be wt% or at%; add `(wt%)` or `(at%)`"
        )
    state.assumption = "The amounts of an alloy designation are read as wt%."
    return "wt"


def _mix_if_determined(
    parts: list[Composition],
    percents: list[float | None],
    bases: frozenset[Basis],
    state: ParseState,
) -> list[Composition]:
    """Mix `parts` into one composition, or set `state.unknown_ratio` and return them unmixed."""
    stated = [percent for percent in percents if percent is not None]
    missing_count, total = len(percents) - len(stated), sum(stated)
    if total > 100 if missing_count else not is_percent_total(stated):
        raise FormulaParseError("ambiguous", f"its percentages add up to {total:g}")
    if missing_count > 1:
        state.unknown_ratio = f"{missing_count} of its parts have no percentage"
    elif len(bases) != 1:
        state.unknown_ratio = "its percentages are not all stated as one of wt%, at% and mol%"
    elif "vol" in bases:
        state.unknown_ratio = "vol% cannot be converted without densities"
    else:
        all_percents = [100 - total if percent is None else percent for percent in percents]
        return [mix_parts(parts, all_percents, next(iter(bases)))]
    state.labels += [
        f"{percent:g} {'/'.join(sorted(bases))}% {format_composition(part)}"
        for part, percent in zip(parts, percents, strict=True)
        if percent is not None
    ]
    return parts
