"""Greedy set cover of one row's rule failures by candidate cells, and the resulting messages."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from curator.checks.localization.repair_solver import UNKNOWN_ERROR_DENSITY
from curator.config.rule_spec import OnFail
from curator.core.schema import BoundColumn

_MIN_LOCALIZATION_PROBABILITY = 0.8  # posterior probability at which one cell is reported as wrong
_MIN_REPAIR_PROBABILITY = 0.9  # posterior probability at which its value is replaced
_MIN_MENTION_RATIO = 0.03  # of the best hypothesis's weight; weaker ones are not listed
_INHERITANCE_PROBABILITY = 0.3  # that a derived cell was computed from another derived cell
_STRICTEST_FIRST: Sequence[OnFail] = ("reject", "repair", "blank", "flag")
_MAX_LISTED_COUNT = 5  # candidate cells named in one message


class Failure(NamedTuple):
    rule: str
    on_fail: OnFail
    operands: Sequence[BoundColumn]
    statement: str
    derived: BoundColumn | None = None  # the column that the rule computes from the others


class Hypothesis(NamedTuple):
    """The hypothesis that one cell causes some of its row's failures."""

    column: BoundColumn
    weight: float
    suggestion: str | None = None
    entry_error: str = ""
    is_propagated: bool = False
    cell: str = ""  # its current text
    leaves_series: bool = False  # the cell's series does not support the suggestion


class Diagnosis(NamedTuple):
    column: BoundColumn | None
    on_fail: OnFail
    rule: str
    details: dict[str, Any]


def select_hypotheses(
    failures: list[Failure], hypotheses: Sequence[Hypothesis]
) -> tuple[list[Diagnosis], list[Failure]]:
    """Return diagnoses that greedily cover `failures`, and the failures left uncovered."""
    diagnoses: list[Diagnosis] = []
    while True:
        covers = [
            [failure for failure in failures if hypothesis.column in failure.operands]
            for hypothesis in hypotheses
        ]
        if not (covered := max(covers, key=len, default=[])):
            return diagnoses, failures
        competitors = [
            item for item, cover in zip(hypotheses, covers, strict=True) if cover == covered
        ]
        competitors += _list_inherited_errors(covered, competitors, hypotheses)
        # A formula or a symbol cannot be solved for, but it may be the wrong cell. That is less
        # likely with each further rule that one numeric value satisfies.
        competitors += [
            Hypothesis(column, UNKNOWN_ERROR_DENSITY ** len(covered))
            for column in covered[0].operands
            if not column.is_numeric and all(column in failure.operands for failure in covered)
        ]
        diagnoses.append(_build_diagnosis(covered, competitors))
        failures = [failure for failure in failures if failure not in covered]


def _list_inherited_errors(
    covered: list[Failure], competitors: Sequence[Hypothesis], hypotheses: Sequence[Hypothesis]
) -> list[Hypothesis]:
    """Return the hypotheses that one derived cell is wrong and the others were computed from it.

    If one value of an input satisfies several definitions, the derived cells agree with each other.
    They do so too if the cell with the fewest inputs is wrong and the others inherited its error.
    """
    first, *others = sorted(covered, key=lambda failure: len(failure.operands))
    inputs = set(first.operands) - {first.derived}
    if not (
        others
        and all(failure.derived and inputs < set(failure.operands) for failure in others)
        and any(item.suggestion and item.column in inputs for item in competitors)
    ):
        return []
    return [
        item._replace(weight=_INHERITANCE_PROBABILITY * item.weight, is_propagated=True)
        for item in hypotheses
        if item.column is first.derived and item not in competitors
    ]


def _build_diagnosis(covered: list[Failure], competitors: list[Hypothesis]) -> Diagnosis:
    """Attribute `covered` to the best of `competitors`, or to the row if none is dominant."""
    first, *others = sorted(covered, key=lambda failure: _STRICTEST_FIRST.index(failure.on_fail))
    # A derived cell follows its inputs wherever they lead, but an input keeps to its series.
    derived = {failure.derived for failure in covered}
    ranked = [
        item._replace(suggestion=None)
        if item.leaves_series and item.column not in derived
        else item._replace(leaves_series=False)
        for item in sorted(competitors, key=lambda hypothesis: -hypothesis.weight)
    ]
    best, subject, on_fail = ranked[0], first.operands[0], first.on_fail
    probability = best.weight / sum(hypothesis.weight for hypothesis in competitors)
    listed = [
        item
        for item in ranked
        if item.weight >= _MIN_MENTION_RATIO * best.weight
        or (best.leaves_series and item.column in derived)
    ]
    rules, statement = [failure.rule for failure in others], first.statement
    if rules:
        statement += f", and {' and '.join(rules)} {'fail' if rules[1:] else 'fails'} too"
    is_localized = probability >= _MIN_LOCALIZATION_PROBABILITY and not best.leaves_series
    if is_localized:
        message, listed = _format_cell_message(statement, best, subject), listed[1:]
    else:
        message = _format_tie_message(statement, listed)
    details = {
        "message": message,
        "suggestion": best.suggestion if is_localized else None,
        "score": round(probability, 3) if is_localized else None,
        "related": {"rules": rules, "columns": [hypothesis.column.header for hypothesis in listed]},
    }
    if not is_localized:
        return Diagnosis(subject if on_fail == "blank" else None, on_fail, first.rule, details)
    if on_fail == "repair" and (probability < _MIN_REPAIR_PROBABILITY or best.is_propagated):
        on_fail = "reject"
    return Diagnosis(best.column, on_fail, first.rule, details)


def _format_tie_message(statement: str, competitors: list[Hypothesis]) -> str:
    choices = (
        hypothesis.column.label
        + (f" (suggested {hypothesis.suggestion})" if hypothesis.suggestion else "")
        for hypothesis in competitors[:_MAX_LISTED_COUNT]
    )
    return f"The wrong cell may be {', or '.join(choices)}: {statement}."


def _format_cell_message(statement: str, best: Hypothesis, subject: BoundColumn) -> str:
    """Lead with the wrong cell. `statement` does that already if the cell is its `subject`."""
    derived = ", and recompute what was derived from it" if best.is_propagated else ""
    suggestion = f" Suggested {best.suggestion}{derived}." if best.suggestion else ""
    diagnosis = f": {best.entry_error}?" if best.entry_error else ""
    if best.column is subject:
        return f"{statement}{diagnosis or '.'}{suggestion}"
    diagnosis = diagnosis or ", which is probably wrong."
    return f"{best.column.label} is {best.cell.strip()}{diagnosis}{suggestion} {statement}."
