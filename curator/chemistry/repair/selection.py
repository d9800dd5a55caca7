"""Selection between an ambiguous text as written and its correction candidates."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from curator.chemistry.balance import is_balanced
from curator.chemistry.compositions import Composition, is_same_composition
from curator.chemistry.elements import NAMES
from curator.chemistry.repair.candidates import (
    changes_case,
    generate_candidates,
    generate_decimal_variants,
)
from curator.chemistry.repair.plausibility import (
    CLUSTER_FORMERS,
    IMPOSSIBLE_PENALTY,
    NONMETALS,
    SYNTHETIC,
    PlausibilityScore,
    find_misordered_metals,
    score_plausibility,
)
from curator.chemistry.repair.word_filters import (
    LEADING_ZERO,
    is_admissible_correction,
    is_code,
    is_literal_formula,
)
from curator.chemistry.syntax.context import EXPLICIT_ONE, FormulaContext
from curator.chemistry.syntax.errors import FormulaParseError
from curator.chemistry.syntax.grammar import parse_strict, try_parse_strict
from curator.chemistry.syntax.percentages import is_percent_total
from curator.chemistry.syntax.rejection_patterns import build_fallback_error, has_placeholder
from curator.chemistry.syntax.state import Fix, format_correction_warning
from curator.chemistry.syntax.vocabulary import is_word

# Penalties, gains and margins are negative log-likelihoods, as in plausibility.py.
_MAX_PLAUSIBLE_PENALTY = 3.0  # up to this, a well-formed text is accepted as written
_MIN_REPLACE_GAIN = 3.0  # of a candidate over a well-formed text, to replace it
_MIN_SUGGEST_GAIN = 1.0  # to suggest a candidate with valid chemistry
_MIN_UNVERIFIED_SUGGEST_GAIN = 3.0  # to suggest any other candidate
_MIN_MARGIN = 1.8  # of the best candidate over every other
_MIN_VERIFIED_MARGIN = 0.6  # the same, if only the best has valid chemistry
_PRUNING_MARGIN = 2.5  # a candidate this far behind on spelling alone is not scored
_MAX_REPAIR_PENALTY = 4.5  # of the correction of a text with digits
# An amount of 1 is seldom written, so a repair should not make one.
_EXPLICIT_ONE_COST = 3.0
_FIXED_VALENCE_ANIONS = frozenset(("O", "F", "Cl", "Br", "I", "S", "Se", "Te"))
_MAX_WORD_PENALTY = 2  # of the correction of a text without digits, which may be a word
_MAX_AMOUNT = 100  # atoms of one element; more suggests a code or a lost decimal point
_SUSPECT_OXYGEN_AMOUNT = 30  # atoms; O65 is usually O6.5
_DOMINANCE_RATIO = 4  # of a suspect amount to the sum of the others


class Selection(NamedTuple):
    text: str
    composition: Composition
    fix: Fix | None = None
    warning: str | None = None
    suggestion: str | None = None


class _Candidate(NamedTuple):
    rank: float
    text: str
    composition: Composition
    score: PlausibilityScore


def select_correction(
    text: str, context: FormulaContext, preserves_well_formed: bool = False
) -> Selection:
    """Accept, correct or reject one compound.

    With `preserves_well_formed`, the correction of a well-formed text is only suggested.
    """
    syntax_error = None
    try:
        literal = parse_strict(text)
    except FormulaParseError as error:
        if error.reason == "too_long":
            raise
        syntax_error = error
    if syntax_error or not is_literal_formula(text):
        return _correct_ill_formed(text, context, syntax_error)
    score = score_plausibility(text, literal, context)
    if score.penalty <= _MAX_PLAUSIBLE_PENALTY or context.is_cluster(text):
        return Selection(text, literal)
    candidates = [] if text in NAMES else _rank_candidates(text, context, is_well_formed=True)
    candidates = [c for c in candidates if not _loses_only_oxygen(text, c)]
    best = next(filter(_is_ordinary, candidates), None)
    gain = score.rank - best.rank if best else 0
    is_verified = best is not None and best.score.is_valid_chemistry
    if not best or gain < (_MIN_SUGGEST_GAIN if is_verified else _MIN_UNVERIFIED_SUGGEST_GAIN):
        return _accept_literal(text, literal, context)
    is_clear = gain >= _MIN_REPLACE_GAIN and is_verified and _has_evidence(text, score, best)
    if is_clear and (competitor := _find_competitor(best, candidates)):
        warning = format_correction_warning(text, f"{best.text} or {competitor.text}")
        return Selection(text, literal, warning=warning)
    if is_clear and not preserves_well_formed:
        return _accept_candidate(text, best, candidates)
    if not preserves_well_formed and re.search(r"[A-Za-z]0(?![.\d])", text):
        raise FormulaParseError("ambiguous", "the 0 may be an amount or a letter", best.text)
    warning = format_correction_warning(text, best.text)
    return Selection(text, literal, warning=warning, suggestion=best.text)


def _loses_only_oxygen(text: str, candidate: _Candidate) -> bool:
    """Return whether `candidate` turns an oxide's final O (K2B10H9O) into 0 with no 100% total."""
    is_percent = is_percent_total(list(candidate.composition.values()))
    is_oxide = text.endswith("O") and not text.endswith("1O")
    return is_oxide and "O" not in candidate.composition and not is_percent


def _is_ordinary(candidate: _Candidate) -> bool:
    """Return whether `candidate` is plausible and lists its metals first."""
    return candidate.score.penalty <= _MAX_PLAUSIBLE_PENALTY and not any(
        find_misordered_metals(candidate.text)
    )


def _has_evidence(text: str, literal: PlausibilityScore, candidate: _Candidate) -> bool:
    """Return whether `candidate` is supported by more than a chance balance of charges.

    Among many elements or decimals, some substitution always balances them.
    """
    if candidate.composition.keys().isdisjoint(_FIXED_VALENCE_ANIONS):
        return False  # Borides and carbides take almost any ratio: YB2C is no slip for Yb2C.
    is_simple = len(candidate.composition) <= 3 and "." not in text
    notation_gain = literal.notation_penalty - candidate.score.notation_penalty
    return is_simple or notation_gain >= _MIN_REPLACE_GAIN


def _rank_candidates(
    text: str, context: FormulaContext, is_well_formed: bool = False
) -> list[_Candidate]:
    """Score the well-formed correction candidates of `text` and sort them, best first."""
    candidates: list[_Candidate] = []
    best_rank = math.inf
    explicit_one_count = len(EXPLICIT_ONE.findall(text))
    for spelling, cost, min_rank in generate_candidates(text, is_well_formed):
        if min_rank > best_rank + _PRUNING_MARGIN and spelling not in context.formulas:
            continue
        if (composition := try_parse_strict(spelling)) and is_literal_formula(spelling):
            score = score_plausibility(spelling, composition, context)
            cost += _EXPLICIT_ONE_COST * (len(EXPLICIT_ONE.findall(spelling)) > explicit_one_count)
            candidates.append(_Candidate(score.rank + cost, spelling, composition, score))
            best_rank = min(best_rank, candidates[-1].rank)
    return sorted(candidates, key=lambda candidate: candidate[:2])


def _correct_ill_formed(
    text: str, context: FormulaContext, syntax_error: FormulaParseError | None
) -> Selection:
    """Return the best correction of a text that is invalid as written, or raise."""
    word = re.fullmatch(r"([A-Za-z]{3,})(?!(?<=[oO])2$)\d*", text)  # `ceo2` is a dioxide
    if len(text) < 2 or text.lower() == text.upper() or (word and is_word(word[1])):
        raise FormulaParseError("words")
    ranked = _rank_candidates(text, context)
    candidates = [c for c in ranked if is_admissible_correction(text, c.text, context)]
    best = candidates[0] if candidates else None
    if best and (best.text in context.formulas or _is_credible(text, best)):
        return _accept_candidate(text, best, candidates)
    if LEADING_ZERO.search(text) and not syntax_error:
        # With no O and no point elsewhere, a lone leading zero is more likely a letter.
        is_letter = text.count("0") == 1 and not {"O", "."} & set(text)
        variants = generate_decimal_variants(text)
        hint = best.text if best and is_letter else _find_most_plausible(variants, context)
        raise FormulaParseError("ambiguous", "an amount starts with 0", hint)
    if not syntax_error and text.isalpha():
        raise FormulaParseError(
            "words", "it looks like an acronym; if it is a formula, write its amounts"
        )
    raise build_fallback_error(text, syntax_error)


def _is_credible(text: str, candidate: _Candidate) -> bool:
    """Return whether `candidate` is plausible enough, given that many words spell an alloy."""
    penalty, is_valid_chemistry = candidate.score.penalty, candidate.score.is_valid_chemistry
    if is_valid_chemistry:
        return penalty <= (_MAX_REPAIR_PENALTY if re.search(r"\d", text) else _MAX_WORD_PENALTY)
    if len(candidate.composition) == 1:
        return text.isalpha() and candidate.text.isalpha() and penalty <= _MAX_WORD_PENALTY
    if has_placeholder(text) or penalty > _MAX_PLAUSIBLE_PENALTY:
        return False
    if text.islower() or text.isupper():
        return len(re.findall(r"\d+", text)) > 1 or (
            candidate.text.lower() == text.lower() and bool(re.search("[2-9]", text))
        )
    return not changes_case(text, candidate.text)


def _find_competitor(best: _Candidate, candidates: list[_Candidate]) -> _Candidate | None:
    """Return a candidate with another composition within the margin of `best`, or None."""
    for other in candidates:
        if is_same_composition(other.composition, best.composition):
            continue
        is_only_valid = best.score.is_valid_chemistry and not other.score.is_valid_chemistry
        if other.rank - best.rank < (_MIN_VERIFIED_MARGIN if is_only_valid else _MIN_MARGIN):
            return other
    return None


def _accept_candidate(text: str, best: _Candidate, candidates: list[_Candidate]) -> Selection:
    """Return `best` with a description of its fix; raise if it has a competitor."""
    if competitor := _find_competitor(best, candidates):
        raise FormulaParseError("ambiguous", suggestion=f"{best.text} or {competitor.text}")
    if best.text.lower() == text.lower():
        return Selection(best.text, best.composition, Fix("case", "restored letter case"))
    pairs = zip(text, best.text, strict=True)
    substitutions = dict.fromkeys(
        f"{old} as {new}" for old, new in pairs if old.lower() != new.lower()
    )
    case_note = " and restored letter case" if changes_case(text, best.text) else ""
    fix = Fix("ocr", f"read {', '.join(substitutions)}{case_note}")
    return Selection(best.text, best.composition, fix)


def _accept_literal(text: str, composition: Composition, context: FormulaContext) -> Selection:
    """Return `text` unchanged, with a warning if it is implausible; raise if it is a code."""
    if is_code(text):
        raise FormulaParseError("words", "it looks like a code")
    if synthetic := sorted(SYNTHETIC.intersection(composition)):
        warning = f"{synthetic[0]} is a short-lived synthetic element: is it an abbreviation?"
        return Selection(text, composition, warning=warning)
    symbol = max(composition, key=composition.__getitem__)
    largest = composition[symbol]
    remaining_amount = sum(composition.values()) - largest
    is_alloy = len(composition) > 1 and composition.keys().isdisjoint(NONMETALS)
    if symbol in CLUSTER_FORMERS or is_alloy or is_balanced(composition):
        return Selection(text, composition)
    if largest > _MAX_AMOUNT and not remaining_amount:
        raise FormulaParseError("words", "it looks like the code of a grade, a phase or an isotope")
    is_large = largest > _MAX_AMOUNT or (symbol == "O" and largest >= _SUSPECT_OXYGEN_AMOUNT)
    if is_large and largest > _DOMINANCE_RATIO * remaining_amount:
        suggestion = _find_most_plausible(generate_decimal_variants(text), context)
        hint = f": has a decimal point been lost from {suggestion}?" if suggestion else "."
        warning = f"{largest:g} atoms of {symbol} are implausible in {text}{hint}"
        return Selection(text, composition, warning=warning, suggestion=suggestion)
    return Selection(text, composition)


def _find_most_plausible(spellings: Iterable[str], context: FormulaContext) -> str | None:
    """Return the compound in `spellings` with the lowest penalty; None if all are impossible."""
    scored = [
        (score_plausibility(spelling, composition, context).penalty, spelling)
        for spelling in spellings
        if (composition := try_parse_strict(spelling)) and len(composition) > 1
    ]
    return min(scored)[1] if scored and min(scored)[0] < IMPOSSIBLE_PENALTY else None
