"""The registry of rule kinds: each kind's specification model and check factory."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from curator.checks.base import Check
from curator.checks.evidence.grounded import GroundedRule
from curator.checks.evidence.reference import ReferenceRule
from curator.checks.relations.correlation import CorrelationRule
from curator.checks.relations.distinct import DistinctRule
from curator.checks.relations.equations import EquationCheck, EquationRule
from curator.checks.relations.repeats import RepeatsAgreeRule
from curator.checks.relations.series import SeriesRule
from curator.checks.relations.unique import UniqueRule
from curator.checks.rule import Rule


class RuleKind(NamedTuple):
    """A kind's model, and the factory that builds the checks for all rules of that kind.

    The factory takes the rules and whether errors are to be localized. The default factory is for
    rules that are checks themselves.
    """

    spec: type[Rule]
    build_checks: Callable[[Sequence[Any], bool], Sequence[Check]] = lambda rules, _: rules


def _build_equation_checks(rules: Sequence[EquationRule], should_localize: bool) -> list[Check]:
    # `blank` changes a cell, so `curator check` must choose the same cell as a full run.
    if should_localize or any(rule.on_fail == "blank" for rule in rules):
        from curator.checks.localization.error_localization import ErrorLocalizationCheck

        return [ErrorLocalizationCheck(rules)]
    return [EquationCheck(rules)]


# In execution order: `unique` sees the repairs made by equations, and removes duplicates before
# the later kinds compare rows.
RULE_KINDS = {
    kind.spec.key: kind
    for kind in (
        RuleKind(GroundedRule, lambda *_: []),  # planned with the other checks of records
        RuleKind(ReferenceRule),
        RuleKind(EquationRule, _build_equation_checks),
        RuleKind(UniqueRule),
        RuleKind(DistinctRule),
        RuleKind(SeriesRule),
        RuleKind(RepeatsAgreeRule),
        RuleKind(CorrelationRule),
    )
}
