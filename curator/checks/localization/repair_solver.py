"""Bayesian estimation of the value that one cell needs for its row to satisfy the rules.

Two hypotheses for the observed number are weighed: a known entry error applied to a feasible value,
or any other error. Both are multiplied by the ratio of the neighbor density after the repair to
that before it.
"""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from curator.checks.localization.neighbors import NeighborValues
from curator.checks.localization.root_finding import iter_equalities, solve_equality
from curator.checks.relations.equations import EquationRule
from curator.core.dataset import Dataset
from curator.core.schema import BoundColumn, BoundSchema
from curator.expressions.parser import is_column
from curator.expressions.quantities import TruthMasks
from curator.expressions.scope import Scope
from curator.numerics.entry_errors import (
    PLACEHOLDERS,
    TEMPERATURE_ERROR_INDICES,
    CorrectionCandidates,
    invert_entry_errors,
)
from curator.tables.cell_parser import format_like
from curator.tables.numbers import compute_printed_resolutions

UNKNOWN_ERROR_DENSITY = 0.1  # peak density, per log unit, of errors outside the catalog
TOLERANCE_PER_RESIDUAL = 10  # a rule's relative tolerance over its smallest residual scale
_PLACEHOLDER_DENSITY = 0.2  # likelihood added where the observed value is a common placeholder
_PLACEHOLDERS = [value for value in PLACEHOLDERS if value != 1]
_PROPAGATION_ODDS = 0.03  # the odds that a derived column was computed from the wrong value
_NON_INTEGER_ODDS = 0.1  # the odds of a fraction, such as a mixed valence, if it is only flagged
_TEMPERATURE_ERROR_FACTOR = 10  # prior boost of scale mix-ups in a temperature column
_MAX_INTEGER_BONUS = 20  # cap on the likelihood ratio of a root that is an integer
_TESTED_ERROR_COUNT = 3  # most likely entry errors evaluated against the rules
_MIN_NAMED_ERROR_FRACTION = 0.75  # of the total weight; some entry error always comes close
_INTEGER_SPREAD = 0.3  # spread of a root below which being an integer is evidence
_MIN_RELATIVE_WIDTH = 1e-12  # keeps the Cauchy density finite for exact values
_MAX_FORMAT_ERROR = 0.005  # relative rounding error allowed in a printed suggestion
_FALLBACK_DIGIT_COUNTS = (4, 6, 9, 12, 17)  # tried in turn until the rules accept the text


class RepairEstimates(NamedTuple):
    """For each row, the weight of the hypothesis (0 if no value is feasible) and the best value."""

    weight: np.ndarray
    value: np.ndarray  # NaN where the rules do not determine it
    entry_error: np.ndarray  # its description, or ""
    is_propagated: np.ndarray  # whether a derived column would have to change too


def get_derived_column(rule: EquationRule, schema: BoundSchema) -> BoundColumn | None:
    """Return the column that `rule` computes from others, if it has the form `column == ...`."""
    tree = rule.check.tree
    if (
        isinstance(tree, ast.Compare)
        and isinstance(tree.ops[0], ast.Eq)
        and is_column(tree.left)
        and rule.comparison is not None
        and not is_column(tree.comparators[0])
    ):
        return schema[tree.left.id]
    return None


@dataclass
class RepairSolver:
    """Evaluates replacement values for one column in the rows at `indices`."""

    dataset: Dataset
    column: BoundColumn
    indices: np.ndarray
    rules: Sequence[tuple[EquationRule, TruthMasks]]  # those that use the column
    residual_scales: Mapping[str, float]  # each rule's typical relative residual

    def __post_init__(self) -> None:
        self._is_flag_only = self.column.spec is not None and self.column.spec.on_fail == "flag"
        self.scope = Scope(self.dataset, self.indices)
        self.observed = self.scope.get_values(self.column)
        self.uncertainties = self.scope.get_uncertainties(self.column)
        for rule, _ in self.rules:
            for operand in rule.get_operands(self.dataset.schema):
                if operand.is_numeric:
                    self.scope.get_uncertainties(operand)

    def compute_feasibility(self, candidates: np.ndarray, uncertainties: np.ndarray) -> np.ndarray:
        """Return 1 where a candidate satisfies every rule and 0 where it violates one.

        The result is between them for a candidate that only invalidates a derived column, or that
        is a fraction in an integer column whose failures are only flagged.
        """
        feasibility = self.column.allowed_range.contains(candidates).astype(float)
        if self.column.spec and self.column.spec.missing:
            feasibility[np.isin(candidates, self.column.spec.missing_numbers)] = 0
        if self.column.type == "int":
            feasibility *= np.where(
                candidates == np.round(candidates), 1, _NON_INTEGER_ODDS * self._is_flag_only
            )
        scope = self.scope.with_cells(self.column, candidates, uncertainties)
        for rule, truth in self.rules:
            is_violated = truth.known & ~rule.evaluate_rows(scope).holds
            feasibility[is_violated] *= np.where(
                truth.holds[is_violated] & self._derives_other_column(rule), _PROPAGATION_ODDS, 0
            )
        return feasibility

    def _derives_other_column(self, rule: EquationRule) -> bool:
        """Whether `rule` computes another column from this one."""
        return get_derived_column(rule, self.dataset.schema) not in (None, self.column)

    def _find_best_root(
        self, neighbors: NeighborValues
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the likeliest feasible root of a failing equality, its feasibility and spread."""
        root, spread = np.full((2, len(self.observed)), np.nan)
        feasibility, best_score = np.zeros((2, len(self.observed)))
        zeros = self.uncertainties * 0  # a root is exact
        for rule, truth in self.rules:
            equalities = iter_equalities(rule, self.scope, self.column) if truth.fails.any() else ()
            for sides in equalities:
                for start in (self.observed, neighbors.compute_medians()):
                    is_pending = truth.fails & ((feasibility < 1) | (root * start < 0))
                    if not is_pending.any():
                        continue
                    start = np.where(is_pending, start, np.nan)
                    roots, sensitivities = solve_equality(
                        rule, sides, self.scope, self.column, start
                    )
                    if self.column.type == "int":
                        is_feasible = self.compute_feasibility(np.round(roots), zeros) > 0
                        roots = np.where(is_feasible, np.round(roots), roots)
                    new_feasibility = self.compute_feasibility(roots, zeros)
                    score = new_feasibility * neighbors.compute_densities(roots[:, None])[:, 0]
                    is_better = score > best_score
                    best_score[is_better], root[is_better] = score[is_better], roots[is_better]
                    feasibility[is_better] = new_feasibility[is_better]
                    spread[is_better] = sensitivities[is_better] * self.residual_scales[rule.name]
        return root, feasibility, spread

    def _weigh_entry_errors(
        self, neighbors: NeighborValues, root: np.ndarray, spread: np.ndarray, is_solved: np.ndarray
    ) -> tuple[CorrectionCandidates, np.ndarray, np.ndarray]:
        """Return the inverted entry errors with their posterior weights and uncertainties.

        The likelihood is a Cauchy density around `root` where `is_solved`, and the neighbor
        density elsewhere.
        """
        inversions = invert_entry_errors(np.nan_to_num(self.observed, posinf=0, neginf=0))
        if self.column.unit and dict(self.column.unit.dimensions) == {"temperature": 1}:
            inversions.weights[:, TEMPERATURE_ERROR_INDICES] *= _TEMPERATURE_ERROR_FACTOR
        uncertainties = self.uncertainties[:, None] * inversions.jacobians
        weights = inversions.weights * self.column.allowed_range.contains(inversions.values)
        rows, _ = cells = np.nonzero(weights * is_solved[:, None])
        values = inversions.values[cells]
        width = np.hypot(spread[rows], uncertainties[cells]) + _MIN_RELATIVE_WIDTH * np.abs(values)
        density = np.abs(values) / (np.pi * width * (1 + ((values - root[rows]) / width) ** 2))
        weights[cells] *= np.nan_to_num(density)
        rows, _ = cells = np.nonzero(weights * ~is_solved[:, None])
        repeated = neighbors.take(rows)
        weights[cells] *= repeated.compute_densities(inversions.values[cells][:, None])[:, 0]
        return inversions, weights, uncertainties

    @np.errstate(all="ignore")
    def estimate_repairs(self, neighbors: NeighborValues) -> RepairEstimates:
        """Return each row's best replacement value and the weight of the repair hypothesis."""
        root, feasibility, spread = self._find_best_root(neighbors)
        is_solved = feasibility > 0
        inversions, weights, uncertainties = self._weigh_entry_errors(
            neighbors, root, spread, is_solved
        )
        # With no equation to solve, any value like the neighbors' may be the true one.
        medians = neighbors.compute_medians()
        is_invalid = self.compute_feasibility(self.observed, self.uncertainties) == 0
        median_feasibility = self.compute_feasibility(medians, self.uncertainties) * is_invalid
        feasibility = np.where(is_solved, feasibility, median_feasibility)
        expected = np.where(is_solved, root, medians)
        distances = neighbors.compute_log_distances(self.observed, expected)
        total_weight = feasibility * UNKNOWN_ERROR_DENSITY / (1 + distances**2)
        total_weight += feasibility * _PLACEHOLDER_DENSITY * np.isin(self.observed, _PLACEHOLDERS)
        best_weight, value = total_weight.copy(), root.copy()
        is_propagated = (feasibility > 0) & (feasibility <= _PROPAGATION_ODDS)
        entry_error, rows = np.full(len(root), "", object), np.arange(len(root))
        for _ in range(_TESTED_ERROR_COUNT):
            error_indices = weights.argmax(axis=1)
            candidates = inversions.values[rows, error_indices]
            rounding = self.column.precision.get_resolutions(candidates) / 2
            new_feasibility = self.compute_feasibility(
                candidates, np.minimum(uncertainties[rows, error_indices], rounding)
            )
            weight = weights[rows, error_indices] * new_feasibility
            weights[rows, error_indices] = 0
            total_weight += weight
            is_better = weight > best_weight
            best_weight[is_better], value[is_better] = weight[is_better], candidates[is_better]
            is_propagated[is_better] = new_feasibility[is_better] <= _PROPAGATION_ODDS
            entry_error[is_better] = np.array(inversions.kinds, object)[error_indices[is_better]]
        is_ambiguous = best_weight < _MIN_NAMED_ERROR_FRACTION * total_weight
        value[is_ambiguous], entry_error[is_ambiguous] = root[is_ambiguous], ""
        if self.column.type == "int":
            # A precisely determined root is unlikely to be an integer by chance.
            bonus = np.clip(_INTEGER_SPREAD / spread, 1, _MAX_INTEGER_BONUS)
            total_weight *= np.where(root == np.round(root), bonus, 1)
        old_and_new = np.column_stack([self.observed, np.nan_to_num(value)])
        old_density, new_density = neighbors.compute_densities(old_and_new).T
        weight = total_weight * np.where(is_solved, new_density, 1) / old_density
        return RepairEstimates(weight, value, entry_error, is_propagated)

    @np.errstate(all="ignore")
    def format_values(self, values: np.ndarray) -> list[str | None]:
        """Format each value with its cell's digit count, or more if the rules need them.

        A value that the column's type or range forbids gives None.
        """
        cell_texts = self.dataset.get_text(self.column, self.indices).to_pylist()
        texts: list[str | None] = [None] * len(values)
        invalid = self.column.find_invalid_indices(values)
        pending = np.setdiff1d(np.flatnonzero(np.isfinite(values)), invalid)
        get_resolutions = self.column.precision.get_resolutions
        max_errors = np.maximum(get_resolutions(values), _MAX_FORMAT_ERROR * np.abs(values))
        for digit_count in (None, *_FALLBACK_DIGIT_COUNTS):
            if not len(pending):
                break
            for index in pending.tolist():
                texts[index] = (
                    format_like(values[index], cell_texts[index])
                    if digit_count is None
                    else f"{values[index]:.{digit_count}g}"
                )
            formatted = pa.array([text or "nan" for text in texts])
            candidates = formatted.cast(pa.float64()).to_numpy()
            resolutions, _ = compute_printed_resolutions(formatted)
            uncertainties = np.fmin(resolutions, get_resolutions(candidates)) / 2
            is_accepted = np.abs(candidates - values) <= max_errors
            is_accepted &= self.compute_feasibility(candidates, uncertainties) > 0
            pending = pending[~is_accepted[pending]]
        return texts
