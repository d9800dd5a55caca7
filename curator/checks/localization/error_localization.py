"""Error localization: the rules that fail in a row become one finding on the causing cell."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from curator._utils.parallel import limit_blas_threads
from curator._utils.processes import process_map
from curator.checks.base import FittedCheck, PartitionMapper, RowCheck
from curator.checks.failures import build_failure_findings
from curator.checks.localization.hypotheses import Failure, Hypothesis, select_hypotheses
from curator.checks.localization.neighbors import NeighborIndex
from curator.checks.localization.repair_solver import (
    TOLERANCE_PER_RESIDUAL,
    RepairSolver,
    get_derived_column,
)
from curator.checks.localization.root_finding import iter_equalities
from curator.checks.localization.series_expectations import SeriesExpectations
from curator.checks.relations.equations import EquationCheck, EquationRule
from curator.checks.scanner import TableScanner
from curator.core.dataset import NO_INDICES, Dataset
from curator.core.findings import NO_FINDINGS, Findings
from curator.core.schema import BoundColumn
from curator.expressions.quantities import TruthMasks
from curator.expressions.scope import Scope

_MIN_WEIGHT_WITHOUT_SUGGESTION = 0.2  # a cell with no repair must be this unlike its neighbors
_BATCH_SIZE = 20_000  # failing rows solved at once, which bounds memory
_SECONDS_PER_FAILURE = 1e-4  # of one row; an estimate, which decides on worker processes
_MAX_UNLIMITED_FAILURES = 200  # for fewer rows, limiting BLAS costs more than it saves
_MAX_ISOLATED_FAILURES = 20  # failures that may be entry errors even if they outnumber passes
_MAX_FAILURES_WITHOUT_PASS = 2  # the same for a rule that no row passes
_RESIDUAL_QUANTILE = 0.75  # of the passing rows' relative residuals, taken as their scale

type RuleResults = list[tuple[EquationRule, TruthMasks]]


@dataclass
class ErrorLocalizationCheck(FittedCheck):
    """Check equation rules and attribute each failure to the most probable cell."""

    stage = "relation"
    rules: Sequence[EquationRule]

    def fit(self, sample: Dataset) -> tuple[RowCheck | None, Findings]:
        return self.fit_table(sample, lambda function: [function(sample)])

    def fit_table(
        self, sample: Dataset, map_partitions: PartitionMapper
    ) -> tuple[RowCheck | None, Findings]:
        masks, _ = EquationCheck(self.rules).evaluate_rules(sample)
        residual_scales, systematic_rules = {}, set()
        for rule, (holds, fails) in zip(self.rules, masks, strict=True):
            passing = Scope(sample, np.flatnonzero(holds))
            residual_scales[rule.name] = _estimate_residual_scale(rule, passing)
            min_limit = _MAX_ISOLATED_FAILURES if holds.any() else _MAX_FAILURES_WITHOUT_PASS
            if fails.sum() > max(holds.sum(), min_limit):
                systematic_rules.add(rule.name)
        operands = dict.fromkeys(
            operand for rule in self.rules for operand in rule.get_operands(sample.schema)
        )
        columns = [operand for operand in operands if operand.is_numeric]
        scanner = TableScanner(sample, map_partitions)
        series = SeriesExpectations.fit(scanner, columns, self._find_failures)
        check = _FittedLocalizationCheck(
            self.rules, residual_scales, systematic_rules, NeighborIndex(sample, columns), series
        )
        return check, NO_FINDINGS

    def _find_failures(self, dataset: Dataset) -> np.ndarray:
        masks, _ = EquationCheck(self.rules).evaluate_rules(dataset)
        return np.flatnonzero(np.any([fails for _, fails in masks], axis=0))


def _estimate_residual_scale(rule: EquationRule, passing: Scope) -> float:
    """Return the typical relative residual of the rule's equalities in the passing rows."""
    residuals = [np.empty(0)]
    for sides in iter_equalities(rule, passing):
        left, right = (side.values for side in rule.build_evaluator(passing).evaluate_sides(*sides))
        with np.errstate(all="ignore"):
            residuals.append(np.abs(left / right - 1))
    finite = np.concatenate(residuals)
    finite = finite[np.isfinite(finite)]
    scale = float(np.quantile(finite, _RESIDUAL_QUANTILE)) if len(finite) else 0.0
    return max(scale, rule.tolerance.relative / TOLERANCE_PER_RESIDUAL)


@dataclass
class _FittedLocalizationCheck(EquationCheck):
    residual_scales: dict[str, float]
    systematic_rules: set[str]  # rules that most rows fail, which no entry error explains
    neighbor_index: NeighborIndex
    series: SeriesExpectations | None

    def check_rows(self, dataset: Dataset) -> Findings:
        masks, counts = self.evaluate_rules(dataset)
        parts, results = [counts], []
        for rule, (holds, fails) in zip(self.rules, masks, strict=True):
            if rule.name in self.systematic_rules:
                parts.append(self.build_unlocalized_findings(dataset, rule, np.flatnonzero(fails)))
            else:
                results.append((rule, TruthMasks(holds, fails)))
        failing = np.flatnonzero(np.any([truth.fails for _, truth in results], axis=0))
        for start in range(0, len(failing), _BATCH_SIZE):
            batch = failing[start : start + _BATCH_SIZE]
            parts.extend(self._localize_failures(dataset, batch, _select_rows(results, batch)))
        return Findings.concat(parts)

    def _build_hypotheses(
        self, dataset: Dataset, indices: np.ndarray, results: RuleResults
    ) -> list[list[Hypothesis]]:
        """Return, for each row at `indices`, the cells whose repair would satisfy their rules."""
        columns = list(self.neighbor_index.values)
        # The neighbor search multiplies thin matrices, on which BLAS threads only wait.
        with limit_blas_threads() if len(indices) > _MAX_UNLIMITED_FAILURES else nullcontext():
            column_hypotheses = process_map(
                lambda column: list(
                    self._iter_column_hypotheses(dataset, indices, results, column)
                ),
                columns,
                len(indices) * _SECONDS_PER_FAILURE,
            )
        hypotheses: list[list[Hypothesis]] = [[] for _ in indices]
        for column, pairs in zip(columns, column_hypotheses, strict=True):
            for index, fields in pairs:
                hypotheses[index].append(Hypothesis(column, *fields))
        return hypotheses

    def _iter_column_hypotheses(
        self, dataset: Dataset, indices: np.ndarray, results: RuleResults, column: BoundColumn
    ) -> Iterator[tuple[int, tuple[Any, ...]]]:
        """Yield an index into `indices`, with the fields of a `Hypothesis` after its column."""
        rules = [pair for pair in results if column in pair[0].get_operands(dataset.schema)]
        failing = np.flatnonzero(np.any([truth.fails for _, truth in rules], axis=0))
        if not len(failing):
            return
        rules, row_indices = _select_rows(rules, failing), indices[failing]
        solver = RepairSolver(dataset, column, row_indices, rules, self.residual_scales)
        neighbors = self.neighbor_index.find_values(dataset, row_indices, column)
        if self.series:
            series = self.series.get_values(dataset.row_numbers[row_indices], column)
            neighbors = replace(neighbors, series=series)
        weight, value, entry_error, is_propagated = solver.estimate_repairs(neighbors)
        suggestions = solver.format_values(np.where(weight > 0, value, np.nan))
        cells = dataset.get_text(column, row_indices).to_pylist()
        entry_error[[suggestion is None for suggestion in suggestions]] = ""
        leaves_series = neighbors.leaves_series(solver.observed, value)
        if self.series:
            row_numbers = dataset.row_numbers[row_indices]
            is_inconsistent = np.isin(row_numbers, self.series.inconsistent_rows)
            leaves_series |= is_inconsistent & (entry_error == "")
        attributes = weight.tolist(), suggestions, entry_error, is_propagated.tolist(), cells
        for index in np.flatnonzero(
            weight > np.where(np.isfinite(value), 0, _MIN_WEIGHT_WITHOUT_SUGGESTION)
        ).tolist():
            values = (array[index] for array in (*attributes, leaves_series))
            yield int(failing[index]), tuple(values)

    def _localize_failures(
        self, dataset: Dataset, indices: np.ndarray, results: RuleResults
    ) -> Iterator[Findings]:
        """Yield findings on the localized cells, and on rows whose failures no cell explains."""
        records_by_cell = defaultdict(list)
        unexplained = defaultdict(list)
        row_failures = _list_failures(dataset, indices, results)
        row_hypotheses = self._build_hypotheses(dataset, indices, results)
        for index, failures, hypotheses in zip(indices, row_failures, row_hypotheses, strict=True):
            diagnoses, uncovered = select_hypotheses(failures, hypotheses)
            for column, on_fail, rule, details in diagnoses:
                records_by_cell[column, on_fail, rule].append({"index": index, **details})
            for failure in uncovered:
                unexplained[failure.rule].append(index)
        for (column, on_fail, name), records in records_by_cell.items():
            details = {key: [record[key] for record in records] for key in records[0]}
            row_indices = details.pop("index")
            yield build_failure_findings(
                dataset, column, row_indices, on_fail, stage=self.stage, rule=name, **details
            )
        for equation, _ in results:
            row_indices = np.array(unexplained[equation.name], np.int64)
            yield self.build_unlocalized_findings(dataset, equation, row_indices)


def _select_rows(results: RuleResults, indices: np.ndarray) -> RuleResults:
    return [(rule, TruthMasks(holds[indices], fails[indices])) for rule, (holds, fails) in results]


def _list_failures(
    dataset: Dataset, indices: np.ndarray, results: RuleResults
) -> list[list[Failure]]:
    failures: list[list[Failure]] = [[] for _ in indices]
    for rule, truth in results:
        failing, operands = np.flatnonzero(truth.fails), rule.get_operands(dataset.schema)
        if rule.on_fail == "flag":
            # Skip failures that an already flagged operand explains.
            flagged = np.concatenate([NO_INDICES, *map(dataset.get_flagged_indices, operands)])
            failing = failing[~np.isin(indices[failing], flagged)]
        derived = get_derived_column(rule, dataset.schema)
        statements = rule.describe_failures(dataset, indices[failing]).to_pylist()
        for row, statement in zip(failing.tolist(), statements, strict=True):
            failures[row].append(Failure(rule.name, rule.on_fail, operands, statement, derived))
    return failures
