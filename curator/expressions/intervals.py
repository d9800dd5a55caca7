"""Three-valued evaluation of an expression over cells that hold intervals."""

import ast
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from curator.config.rule_spec import Tolerance
from curator.core.schema import BoundColumn
from curator.expressions.evaluator import Evaluator
from curator.expressions.quantities import TruthMasks

type Point = Mapping[BoundColumn, np.ndarray]

# Finite substitutes for infinity and zero, so that quotients and logarithms stay defined.
_MAX_MAGNITUDE, _MIN_MAGNITUDE = 1e40, 1e-40


def sample_intervals(intervals: Mapping[BoundColumn, np.ndarray]) -> list[Point]:
    """Return each combination of the intervals' ends and their values nearest to zero.

    Zero is where `abs` and even powers have their minimum. An open end stops at the column's range.
    """
    samples = []
    for column, (low, high) in intervals.items():
        low = np.fmax(low, max(column.allowed_range.low, -_MAX_MAGNITUDE))
        high = np.fmin(high, min(column.allowed_range.high, _MAX_MAGNITUDE))
        low = np.where((low == 0) & (high > 0), _MIN_MAGNITUDE, low)
        spans_zero = ((low < 0) & (high > 0)).any()
        samples.append([low, high, *([np.clip(_MIN_MAGNITUDE, low, high)] if spans_zero else [])])
    return [dict(zip(intervals, values, strict=True)) for values in product(*samples)]


@dataclass(frozen=True)
class IntervalEvaluator(Evaluator):
    """A comparison holds or fails only where it does so at all `points`, else it is unknown."""

    points: Sequence[Point] = ()

    @property
    def exact(self) -> Evaluator:
        return replace(self, tolerance=Tolerance(), allows_uncertainty=False)

    def evaluate_truth(self, node: ast.expr) -> TruthMasks:
        if isinstance(node, ast.Call):
            return self._evaluate_at_points(lambda evaluator: evaluator.evaluate_truth(node))
        return super().evaluate_truth(node)

    def _compare_order(self, op: ast.cmpop, left: ast.expr, right: ast.expr) -> TruthMasks:
        return self._evaluate_at_points(lambda evaluator: evaluator._compare_order(op, left, right))

    def _compare_numbers_equal(self, left: ast.expr, right: ast.expr) -> TruthMasks:
        holds, fails = self._evaluate_at_points(
            lambda evaluator: evaluator._compare_numbers_equal(left, right)
        )
        # Where the difference changes sign, some value between the points solves the equation.
        signs = [
            np.sign(evaluator._compute_difference(left, right)[0])
            for evaluator in self._get_evaluators()
        ]
        return TruthMasks(holds, fails & (np.ptp(signs, axis=0) == 0))

    def _get_evaluators(self) -> list[Evaluator]:
        return [
            Evaluator(self.scope.with_values(point), self.tolerance, self.allows_uncertainty)
            for point in self.points
        ]

    def _evaluate_at_points(self, evaluate: Callable[[Evaluator], TruthMasks]) -> TruthMasks:
        holds, fails = zip(*map(evaluate, self._get_evaluators()), strict=True)
        return TruthMasks(np.all(holds, axis=0), np.all(fails, axis=0))
