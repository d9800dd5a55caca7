"""Runs a selected pack's checks on a view of the dataset, so that they can only flag."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
import pyarrow.compute as pc

from curator.checks.base import Check, FittedCheck, GroupCheck, RowCheck
from curator.checks.cells.limits import Limit, PhysicalLimitCheck
from curator.checks.cells.spellings import MissingTokenCheck
from curator.checks.registry import RULE_KINDS
from curator.checks.relations.equations import EquationRule
from curator.checks.rule import Rule
from curator.config.rule_spec import RuleSpec
from curator.core.apply import apply_findings
from curator.core.dataset import Dataset
from curator.core.findings import NO_FINDINGS, NOTE, Findings
from curator.core.schema import BoundColumn, BoundSchema
from curator.expressions.scope import Scope
from curator.pipeline.pack_selection import SelectedPack

# A rule that more rows fail describes the table's convention, and gets one note.
_MAX_FAILURE_FRACTION = 0.02
_MIN_CONVENTION_COUNT = 10  # failing rows; fewer are reported one by one
_MAX_LISTED_ROW_COUNT = 20  # in the note's `related`


def describe_pack(pack: SelectedPack) -> str:
    """Return the summary's line about `pack`."""
    return f"Pack {pack.name} fits, and only flags. To enforce it, pass -r {pack.name}."


def plan_pack_checks(pack: SelectedPack) -> Iterator[Check]:
    """Yield the checks of the pack's ranges and rules, each with `on_fail: flag`."""
    rules = [cast(Rule, rule).copy_with(on_fail="flag") for rule in pack.schema.rules]
    schema = pack.schema.copy_with(rules=rules)
    limits = {
        column.index: Limit(column.allowed_range, f"for pack {pack.name}, {column.name}")
        for column in schema.columns
        if column.spec and column.spec.range
    }
    yield _wrap_check(PhysicalLimitCheck(limits), schema)
    for kind in RULE_KINDS.values():
        if selected := [rule for rule in rules if isinstance(rule, kind.spec)]:
            is_equation = kind.spec is EquationRule
            checks = (
                [_EquationTriage(selected)] if is_equation else kind.build_checks(selected, True)
            )
            yield from (_wrap_check(check, schema) for check in checks)


@dataclass
class _EquationTriage(FittedCheck):
    """Notes each rule that many unflagged rows fail, and localizes the failures of the others."""

    stage = "relation"
    rules: Sequence[RuleSpec]

    def fit(self, sample: Dataset) -> tuple[RowCheck | GroupCheck | None, Findings]:
        applicable, notes = [], []
        for rule in self.rules:
            assert isinstance(rule, EquationRule)
            holds, fails = rule.evaluate_rows(Scope(sample))
            flagged = [*map(sample.get_flagged_indices, rule.get_operands(sample.schema))]
            failing = np.setdiff1d(np.flatnonzero(fails), np.concatenate([[], *flagged]))
            if len(failing) < max(_MIN_CONVENTION_COUNT, _MAX_FAILURE_FRACTION * holds.sum()):
                applicable.append(rule)
                continue
            message = (
                f"{len(failing) / (holds | fails).sum():.0%} of the rows fail this rule of"
                f" {rule.location.file}, which may be the table's convention. {rule.why or ''}"
            )
            rows = sample.row_numbers[failing[:_MAX_LISTED_ROW_COUNT]].tolist()
            notes.append(
                rule.report_rows(
                    sample, None, NOTE, message=message.strip(), related={"rows": rows}
                )
            )
        check = None
        if applicable:
            (localization,) = RULE_KINDS[EquationRule.key].build_checks(applicable, True)
            assert isinstance(localization, FittedCheck)
            check = localization.fit(sample)[0]
        return check, Findings.concat(notes)


def _wrap_check(check: Check, schema: BoundSchema) -> Check:
    if isinstance(check, FittedCheck):
        return _PackFittedCheck(check, schema)
    return _wrap_fitted_check(check, schema)


def _wrap_fitted_check(check: Check, schema: BoundSchema) -> RowCheck | GroupCheck:
    if isinstance(check, GroupCheck):
        return _PackGroupCheck(check, schema)
    assert isinstance(check, RowCheck)
    return _PackRowCheck(check, schema)


def _build_view(dataset: Dataset, schema: BoundSchema) -> Dataset:
    """Return a copy of `dataset` under the pack's `schema`, with its missing values blanked."""
    view = dataset.copy_with_schema(schema)
    columns = [column for column in schema.columns if column.spec and column.spec.missing]
    apply_findings(view, MissingTokenCheck(columns).check_rows(view))
    return view


def _select_flags(findings: Findings) -> Findings:
    """Drop the counts, and any finding that would change a cell or reject a row."""
    if not len(findings):
        return NO_FINDINGS
    return Findings(findings.lines.filter(pc.equal(findings.lines["action"], "flagged")))


@dataclass
class _PackRowCheck(RowCheck):
    stage = "relation"
    check: RowCheck
    schema: BoundSchema

    def check_rows(self, dataset: Dataset) -> Findings:
        return _select_flags(self.check.check_rows(_build_view(dataset, self.schema)))


@dataclass
class _PackGroupCheck(GroupCheck):
    stage = "relation"
    check: GroupCheck
    schema: BoundSchema

    def get_key_columns(self, schema: BoundSchema) -> Sequence[BoundColumn]:
        return self.check.get_key_columns(self.schema)

    def check_rows(self, dataset: Dataset) -> Findings:
        return _select_flags(self.check.check_rows(_build_view(dataset, self.schema)))


@dataclass
class _PackFittedCheck(FittedCheck):
    stage = "relation"
    check: FittedCheck
    schema: BoundSchema

    def fit(self, sample: Dataset) -> tuple[RowCheck | GroupCheck | None, Findings]:
        fitted, findings = self.check.fit(_build_view(sample, self.schema))
        return fitted and _wrap_fitted_check(fitted, self.schema), _select_flags(findings)
