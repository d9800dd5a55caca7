"""Heuristic scoring of a formula's chemistry and notation.

A penalty is a rough negative log-likelihood: 0 is a common compound, 3 is suspect and 6 is
almost never correct. To add a criterion, add a function to _NOTATION_SCORERS.
"""

import math
import re
from itertools import pairwise
from typing import NamedTuple

from curator.chemistry.balance import compute_valence_imbalance, is_salt
from curator.chemistry.compositions import Composition
from curator.chemistry.elements import SYMBOLS
from curator.chemistry.syntax.context import FormulaContext
from curator.chemistry.syntax.grammar import ELEMENTS, tokenize
from curator.chemistry.syntax.vocabulary import MOLECULES

SYNTHETIC = frozenset(SYMBOLS[SYMBOLS.index("Es") :])
NONMETALS = frozenset(
    ["H", "He", "B", "C", "N", "O", "F", "Ne", "P", "S", "Cl", "Ar", "Se", "Br", "Kr", "I", "Xe"]
)
CLUSTER_FORMERS = frozenset(("B", "C", "Si", "Au"))
# The common iodides, with their I read as 1: CsPb13.
MISREAD_IODINE = re.compile(r"^(?!.*(?:[OFS](?![a-z])|Cl|Br|Se)).*(?:Pb|Sn|Bi)1[2-6]$")

_RARITY_PENALTIES = dict.fromkeys(SYNTHETIC, 8.0) | {
    symbol: rarity
    for rarity, symbols in {
        0.5: "Be Sc Rb Ru Rh Pd Cs Pr Sm Eu Tb Dy Ho Er Tm Yb Lu Hf Re Ir Hg I",
        1.5: "Os Tl Th U",
        2.5: "He Ne Ar Kr Xe Tc Pu Np D",
        4.0: "Pm Ac Pa Am Cm Ra",
        6.0: "Po At Rn Fr Bk Cf T",
    }.items()
    for symbol in symbols.split()
}
_HALOGENS = frozenset(("F", "Cl", "Br", "I"))
_ORGANIC = _HALOGENS | {"C", "H", "N", "O", "S", "P"}
_SOFT_METALS = frozenset(["Li", "Na", "K", "Rb", "Cs", "Ca", "Sr", "Ba"])
_HARD_METALS = frozenset(["Ti", "V", "Cr", "Mn", "Fe", "Co", "Zr", "Nb", "Mo", "Ta", "W"])
_OXIDIZERS = _HALOGENS | {"O"}
_ANIONS = _OXIDIZERS | {"S", "Se", "Te", "N", "Sb"}
_MAX_IMBALANCE = 0.02  # fraction of the charge; allows for slight nonstoichiometry
_FULLERENES = (60, 70)
# Two capitals that are more often one symbol in the wrong case, or Cl misread.
_SPLIT_SYMBOL = re.compile(
    r"(?:S[BNIC]|N[BIDP]|BI|P[BDU]|C[UISD]|H[OF]|YB|IN|DY|OS|CO(?![3)OH]))(?![a-z])"
)
_SYMBOL_PENALTY = 0.7  # per symbol; favors the candidate with fewer elements
_UNVERIFIED_PENALTY = 1.5  # charge balance neither confirms nor refutes the formula
_ABSENT_ELEMENT_PENALTY = 1.5  # per element that the column lacks
_IN_COLUMN_BONUS = 3  # the column has this very formula
_INVALID_AMOUNT_PENALTY = 5  # an amount of zero or of three digits
_PERCENT_TOLERANCE = 0.5  # percentage points by which an alloy may miss 100
_SINGLE_ELEMENT_PENALTY = 0.5  # compounds are more common than elements
_ORGANOMETALLIC_PENALTY = 4  # C, H and a metal with no oxidizer
_IMMISCIBLE_PENALTY = 5.5  # metals that form no alloy
_IMBALANCE_SLOPE = 12  # penalty per unit of charge imbalance
_MIN_IMBALANCE_PENALTY = 2  # any unbalanced salt
IMPOSSIBLE_PENALTY = 6  # violates valence rules
_RADICAL_PENALTY = 2.5  # an odd number of free valences
_EXPLICIT_ONE_PENALTY = 4.5  # an amount of 1 is written for some elements only
_OCR_PATTERN_PENALTY = 3.5  # digits or capitals typical of a misread O or Cl
_EXTRA_DECIMALS_PENALTY = 1.5  # the last amount has two more decimals than the others
_EXTREME_RATIO_PENALTY = 3.5  # one amount exceeds the others by _EXTREME_RATIO
_EXTREME_RATIO = 12  # the smallest ratio that a misread Cl2 gives (C12)
_LARGE_CLUSTER_PENALTY = 5  # ten or more atoms of a single element
_REPEATED_OXYGEN_PENALTY = 4  # per adjacent pair of O in an organic formula
_REPEATED_ELEMENT_PENALTY = 2  # per repeat outside brackets
_UNUSUAL_PENALTY = 3  # any other notation or element combination that is seldom correct


class _ScoringInput(NamedTuple):
    text: str
    composition: Composition
    units: list[tuple[str, str]]
    context: FormulaContext


class PlausibilityScore(NamedTuple):
    penalty: float
    # `penalty` plus a cost per symbol, so that NiO ranks before NIO. Compares candidates.
    rank: float
    # Whether its charges cancel, its bond counts are consistent, or it is a known molecule.
    is_valid_chemistry: bool
    # The part of the penalty that is not due to charges or bonds.
    notation_penalty: float


def score_plausibility(
    text: str, composition: Composition, context: FormulaContext
) -> PlausibilityScore:
    """Sum the penalties for the chemistry, the notation and the disagreement with `context`."""
    units = [unit for unit in tokenize(text) if unit[0] in ELEMENTS]
    chemistry_penalty = notation_penalty = 0.0
    if text not in MOLECULES:
        formula = _ScoringInput(text, composition, units, context)
        chemistry_penalty = _score_chemistry(composition)
        notation_penalty = sum(scorer(formula) for scorer in _NOTATION_SCORERS)
    absent_count = sum(map(context.is_absent_element, composition))
    bonus = _IN_COLUMN_BONUS * (text in context.formulas)
    context_penalty = _ABSENT_ELEMENT_PENALTY * absent_count - bonus
    penalty = chemistry_penalty + notation_penalty + context_penalty
    rank = penalty + _SYMBOL_PENALTY * len(units)
    return PlausibilityScore(penalty, rank, chemistry_penalty == 0, notation_penalty)


def find_misordered_metals(text: str) -> list[bool]:
    """Return, for each symbol after the first, whether it is a metal that follows a nonmetal."""
    symbols = [ELEMENTS[symbol] for symbol, _ in tokenize(text) if symbol in ELEMENTS]
    return [a in NONMETALS and a != "H" and b not in NONMETALS for a, b in pairwise(symbols)]


def compute_unit_penalty(symbol: str, number: str) -> float:
    """Return what one element and its amount add to a rank, independent of other elements."""
    symbol_penalty = _SYMBOL_PENALTY * symbol.isalpha() + _RARITY_PENALTIES.get(symbol, 0)
    return symbol_penalty + _score_amount(number)


def _score_amount(number: str) -> float:
    is_zero = number and not number.strip("0.")
    is_large = number != "100" and max(map(len, number.partition(".")[0].split("/"))) > 2
    return _INVALID_AMOUNT_PENALTY if is_zero or is_large else 0


def _sums_to_100(composition: Composition) -> bool:
    return math.isclose(sum(composition.values()), 100, abs_tol=_PERCENT_TOLERANCE)


def _score_chemistry(composition: Composition) -> float:
    """Return the penalty for unbalanced charges, impossible bonds or immiscible metals."""
    elements = composition.keys()
    if len(elements) == 1:
        return _SINGLE_ELEMENT_PENALTY
    if "C" in elements and "H" in elements:
        if elements <= _ORGANIC:
            return _score_organic(composition)
        if elements.isdisjoint(_OXIDIZERS):
            return _ORGANOMETALLIC_PENALTY
    if "O" not in elements and (composition.get("C") in _FULLERENES or _sums_to_100(composition)):
        return 0
    if "C" in elements and 0 < composition.get("O", 0) < composition["C"]:
        return _UNVERIFIED_PENALTY  # Carbon's many valences would balance almost anything.
    if (imbalance := compute_valence_imbalance(composition)) <= _MAX_IMBALANCE:
        return 0
    if elements & _SOFT_METALS and elements & _HARD_METALS and elements.isdisjoint(_ANIONS):
        return _IMMISCIBLE_PENALTY  # These metals do not alloy: CaCo3 is CaCO3.
    is_ionic = elements & _OXIDIZERS or elements <= NONMETALS or is_salt(composition)
    if is_ionic and imbalance > 0:
        return min(_MIN_IMBALANCE_PENALTY + _IMBALANCE_SLOPE * imbalance, IMPOSSIBLE_PENALTY)
    return _UNVERIFIED_PENALTY


def _score_organic(composition: Composition) -> float:
    """Penalize a hydrogen count or parity that tetravalent carbon does not allow."""
    monovalent = sum(composition.get(symbol, 0) for symbol in ("H", *_HALOGENS))
    trivalent = composition.get("N", 0) + composition.get("P", 0)
    free_valence = 2 * composition["C"] + 2 + trivalent - monovalent
    if free_valence < -2 * trivalent or composition.get("O", 0) > 2 * composition["C"] + 4:
        return IMPOSSIBLE_PENALTY
    return 0 if free_valence % 2 == 0 else _RADICAL_PENALTY


def _score_rare_elements(formula: _ScoringInput) -> float:
    new_symbols = {symbol for symbol, _ in formula.units} - formula.context.elements
    return sum(_RARITY_PENALTIES.get(symbol, 0) for symbol in new_symbols)


def _score_amounts(formula: _ScoringInput) -> float:
    numbers = [number for _, number in formula.units]
    penalty = sum(map(_score_amount, numbers))
    penalty += _UNUSUAL_PENALTY * bool(MISREAD_IODINE.search(formula.text))
    if "1" in numbers and "" in numbers and not formula.context.has_explicit_ones:
        penalty += _EXPLICIT_ONE_PENALTY
    *earlier_counts, last_count = (len(number.partition(".")[2]) for number in numbers)
    max_count = max(earlier_counts, default=0)  # of decimals
    if last_count >= 2 + max_count > 2:
        # In Mn1.504, the surplus digits look like O4.
        has_misread_oxygen = re.search(r"[1-9]0(?:[2-9]|1\d)$", numbers[-1])
        penalty += _OCR_PATTERN_PENALTY if has_misread_oxygen else _EXTRA_DECIMALS_PENALTY
    elif last_count > max_count > 0 and numbers[-1].endswith("0"):
        penalty += _UNUSUAL_PENALTY
    return penalty


def _score_extreme_ratio(formula: _ScoringInput) -> float:
    """Penalize a lone element with a count (Li20), or one dominant amount (MgC12)."""
    amounts = sorted(formula.composition.values())
    if len(amounts) == 1:
        is_usual = amounts[0] in (1, 100) or formula.composition.keys() <= CLUSTER_FORMERS
        return 0 if is_usual else _UNUSUAL_PENALTY if amounts[0] < 10 else _LARGE_CLUSTER_PENALTY
    if formula.composition.get("C") in _FULLERENES:
        return 0
    return _EXTREME_RATIO_PENALTY * (amounts[-1] >= _EXTREME_RATIO * max(amounts[-2], 1))


def _score_repeated_elements(formula: _ScoringInput) -> float:
    """Penalize an element repeated outside brackets, except in OH and OOH."""
    if {"C", "H"} <= formula.composition.keys():
        return _REPEATED_OXYGEN_PENALTY * len(re.findall(r"O\d+O|OO\d", formula.text))
    outside = re.sub(r"\([^()]*\)|\[[^\[\]]*\]|OH(?![a-z])", "|", formula.text)
    symbols = [symbol for symbol, _ in tokenize(outside)]
    adjacent_repeat_count = sum(a == b for a, b in pairwise(symbols) if a in ELEMENTS)
    symbols = [symbol for symbol in symbols if symbol in ELEMENTS and symbol != "H"]
    repeat_count = len(symbols) - len(set(symbols))
    return _REPEATED_ELEMENT_PENALTY * repeat_count + _UNUSUAL_PENALTY * adjacent_repeat_count


def _score_element_order(formula: _ScoringInput) -> float:
    """Penalize a metal that follows a nonmetal or is inside an organic chain."""
    misordered = find_misordered_metals(formula.text)
    in_chain = re.search(r"CH\d?(?!Cl|Br)[A-Z][a-z]", formula.text)
    return sum(misordered) + sum(misordered[:1]) + _UNUSUAL_PENALTY * bool(in_chain)


def _score_element_combination(formula: _ScoringInput) -> float:
    elements = formula.composition.keys()
    penalty = 0.0
    if len(elements) > 2 and elements <= NONMETALS and "H" not in elements:
        penalty += _UNUSUAL_PENALTY
    if "C" in elements and elements & {"S", "P", "I"} and not elements & {"H", "N"}:
        penalty += _UNUSUAL_PENALTY
    if 0 < formula.composition.get("O", 0) < 2 * formula.composition.get("P", 0):
        penalty += _UNUSUAL_PENALTY
    return penalty


def _score_split_symbols(formula: _ScoringInput) -> float:
    """Penalize two characters that are more often one misread symbol (SI, CI, C1)."""
    elements = formula.composition.keys()
    if "C" in elements and "H" in elements and elements <= _ORGANIC:
        return _OCR_PATTERN_PENALTY * len(re.findall("CI", formula.text))
    if re.match(r"Cl\dH\d", formula.text):
        return IMPOSSIBLE_PENALTY
    split_count = len(_SPLIT_SYMBOL.findall(formula.text)) if len(elements) > 2 else 0
    has_misread_chlorine = "H" not in elements and bool(re.search(r"C1\d(?!\d)", formula.text))
    return _UNUSUAL_PENALTY * split_count + _OCR_PATTERN_PENALTY * has_misread_chlorine


_NOTATION_SCORERS = (
    _score_rare_elements,
    _score_amounts,
    _score_extreme_ratio,
    _score_repeated_elements,
    _score_element_order,
    _score_element_combination,
    _score_split_symbols,
)
