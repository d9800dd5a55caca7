"""Vectorized secant method for solving a rule's equalities for one column."""

import ast
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from curator.checks.relations.equations import EquationRule
from curator.core.schema import BoundColumn
from curator.expressions.parser import list_column_names
from curator.expressions.scope import Scope

type Sides = tuple[ast.expr, ast.expr]
_MAX_ITERATION_COUNT = 60  # the method converges superlinearly; a row that needs more has diverged
_INITIAL_STEP = 1e-3  # relative distance between the two starting points
_STOP_TOLERANCE = 1e-13  # relative residual at which iteration stops, near float noise
_ROOT_TOLERANCE = 1e-9  # relative residual up to which the last iterate is a root
_DIFFERENCE_STEP = 1e-6  # relative step of the finite-difference derivative


def iter_equalities(
    rule: EquationRule, scope: Scope, column: BoundColumn | None = None
) -> Iterator[Sides]:
    """Yield the sides of each numeric equality in `rule`; with `column`, only those using it."""
    evaluator = rule.build_evaluator(scope)
    for node in ast.walk(rule.check.tree):
        if isinstance(node, ast.Compare):
            for operator, sides in zip(
                node.ops, pairwise([node.left, *node.comparators]), strict=True
            ):
                is_numeric = isinstance(operator, ast.Eq) and all(
                    evaluator.infer_type(side) == "float" for side in sides
                )
                if is_numeric and (
                    column is None or column in map(scope.get_column, list_column_names(*sides))
                ):
                    yield sides


def solve_equality(
    rule: EquationRule, sides: Sides, scope: Scope, column: BoundColumn, start: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's root from `start` (NaN if none is found) and its sensitivity.

    The sensitivity is the change of the root per unit of relative error in the equality.
    """

    def compute_residuals(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        left, right = rule.build_evaluator(scope.with_values({column: values})).evaluate_sides(
            *sides
        )
        return left.values - right.values, np.maximum(np.abs(left.values), np.abs(right.values))

    previous, previous_residuals = start, compute_residuals(start)[0]
    current = start + _INITIAL_STEP * np.where(start == 0, 1, np.abs(start))
    for _ in range(_MAX_ITERATION_COUNT):
        residuals, magnitudes = compute_residuals(current)
        is_active = (
            ~(np.abs(residuals) <= _STOP_TOLERANCE * magnitudes)
            & np.isfinite(current)
            & np.isfinite(previous_residuals)
            & (current != previous)
        )
        if not is_active.any():
            break
        # A step out of a function's domain is halved.
        is_undefined = ~np.isfinite(residuals)
        following = np.where(
            is_undefined,
            (current + previous) / 2,
            current - residuals * (current - previous) / (residuals - previous_residuals),
        )
        is_advancing = is_active & ~is_undefined
        previous = np.where(is_advancing, current, previous)
        previous_residuals = np.where(is_advancing, residuals, previous_residuals)
        current = np.where(is_active, following, current)
    residuals, magnitudes = compute_residuals(current)
    step = _DIFFERENCE_STEP * np.where(current == 0, 1, np.abs(current))
    slope = np.abs(compute_residuals(current + step)[0] - residuals) / step
    return np.where(
        np.abs(residuals) <= _ROOT_TOLERANCE * magnitudes, current, np.nan
    ), magnitudes / slope
