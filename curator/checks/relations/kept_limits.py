"""Bounds and ranges kept by `limits: keep`, checked against the rules that use their column."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from curator.checks.base import RowCheck
from curator.checks.cells.cell_parsing import parse_distinct_cells
from curator.checks.cells.charges import parse_charges
from curator.checks.relations.equations import EquationRule
from curator.core.dataset import NO_INDICES, Dataset
from curator.core.findings import FLAG, NO_FINDINGS, REJECT, Findings, concat_messages
from curator.core.schema import BoundColumn
from curator.expressions.intervals import IntervalEvaluator, sample_intervals
from curator.expressions.scope import Scope
from curator.tables.cell_parser import ParsedNumber

MAX_INTERVAL_OPERANDS = 4  # a row needs up to 3**n evaluations


def read_limits(dataset: Dataset, column: BoundColumn) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices of the kept limits in `column`, and their lower and upper ends.

    The ends have shape (2, n), with NaN for the open side of a bound.
    """
    changes = dataset.changes.get(column.index)
    if changes is None or column.spec is None or column.spec.limits != "keep":
        return NO_INDICES, np.empty((2, 0))
    has_charges = column.spec.notation == "charge"

    def get_ends(text: str, parsed: ParsedNumber) -> tuple[float | None, float | None]:
        if has_charges and len(charges := parse_charges(text)) > 1:
            return min(charges), max(charges)
        return parsed.low, parsed.high

    indices = dataset.get_row_indices(changes.index[changes == ""])
    original = Dataset(dataset.schema, dataset.table, dataset.row_numbers, dataset.kept)
    codes, cells = parse_distinct_cells(original, column, indices)
    ends = np.array([get_ends(*cell) for cell in cells], float).reshape(-1, 2)[codes].T
    is_limit = ~np.isnan(ends).all(axis=0)
    return indices[is_limit], ends[:, is_limit]


@dataclass
class KeptLimitCheck(RowCheck):
    """A rule fails on a bound or range only if no value within it satisfies the rule."""

    stage = "relation"
    rules: Sequence[EquationRule]

    def check_rows(self, dataset: Dataset) -> Findings:
        limits = {}
        for column in dict.fromkeys(dataset.schema.columns_by_name.values()):
            indices, ends = read_limits(dataset, column)
            if len(indices):
                limits[column] = np.full((2, len(dataset)), np.nan)
                limits[column][:, indices] = ends
        if not limits:
            return NO_FINDINGS
        findings, is_reported = [], np.zeros(len(dataset), bool)
        # A row gets one finding, so the rules that reject come first.
        for rule in sorted(self.rules, key=lambda rule: rule.on_fail == "flag"):
            required = dataset.schema.get_columns(rule.get_required_columns())
            if not (columns := [column for column in required if column in limits]):
                continue
            has_limits = np.array([~np.isnan(limits[column]).all(axis=0) for column in columns])
            indices = np.flatnonzero(has_limits.any(axis=0) & dataset.kept)
            indices = indices[~rule.evaluate_rows(Scope(dataset, indices)).known]
            patterns, groups = np.unique(has_limits[:, indices].T, axis=0, return_inverse=True)
            for index, pattern in enumerate(patterns):
                if pattern.sum() > MAX_INTERVAL_OPERANDS:
                    continue
                group_indices = indices[groups == index]
                intervals = {
                    columns[operand]: limits[columns[operand]][:, group_indices]
                    for operand in np.flatnonzero(pattern)
                }
                holds, fails = _evaluate_rule(rule, Scope(dataset, group_indices), intervals)
                findings.append(Findings.from_counts(rule.name, holds.sum(), fails.sum()))
                if len(group_indices := group_indices[fails & ~is_reported[group_indices]]):
                    findings.append(
                        self._report_failures(dataset, rule, list(intervals), group_indices)
                    )
                    is_reported[group_indices] = True
        return Findings.concat(findings)

    def _report_failures(
        self, dataset: Dataset, rule: EquationRule, columns: list[BoundColumn], indices: np.ndarray
    ) -> Findings:
        """Name the cell only if it is the rule's one numeric operand."""
        operands = [column for column in rule.get_operands(dataset.schema) if column.is_numeric]
        column = operands[0] if len(operands) == 1 else None
        parts = []
        for operand in dict.fromkeys([*columns, *operands]):
            parts += [
                f"{operand.label} is ",
                dataset.table.columns[operand.index].get_text(indices),
            ]
            parts.append(", ")
        problem = f"and no value within the limits satisfies `{rule.typeset(dataset.schema)}`."
        return dataset.build_findings(
            column,
            indices,
            FLAG if rule.on_fail == "flag" else REJECT,
            stage=self.stage,
            rule=rule.name,
            message=concat_messages(*parts, problem),
            old=column and dataset.table.columns[column.index].get_text(indices),
            related=None if column else {"columns": [operand.header for operand in operands]},
        )


def _evaluate_rule(
    rule: EquationRule, scope: Scope, intervals: dict[BoundColumn, np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Return where `rule` holds, and where it fails, for every value within `intervals`."""
    scope = rule.build_evaluator(scope).scope
    for column in intervals:  # The ends of an interval are exact.
        scope = scope.with_cells(column, scope.get_values(column), np.zeros(len(scope)))
    evaluator = IntervalEvaluator(scope, rule.tolerance, points=sample_intervals(intervals))
    applies = evaluator.exact.evaluate_condition(rule.when.tree).holds if rule.when else True
    holds, fails = evaluator.evaluate_condition(rule.check.tree)
    return holds & applies, fails & applies
