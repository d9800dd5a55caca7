"""The vectorized evaluator used by checks, error localization, repair and the pandera schema."""

import ast
import operator
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from curator._utils.masks import BLOCK_ROW_COUNT
from curator.chemistry import Formula
from curator.chemistry.compositions import is_same_composition
from curator.chemistry.elements import PROPERTIES, SYMBOLS
from curator.config.rule_spec import Tolerance
from curator.core.dataset import EncodedColumn
from curator.errors import suggest_nearest_choice
from curator.expressions import quantities
from curator.expressions.encoded_values import (
    fill_missing,
    get_missing_mask,
    map_distinct,
    map_predicate,
)
from curator.expressions.functions import CONSTANTS, FUNCTIONS, Term, require_unit
from curator.expressions.parser import is_column, list_rounded_columns
from curator.expressions.quantities import ExpressionTypeError, Quantity, TruthMasks, align_units
from curator.expressions.rounding import (
    find_within_uncertainty,
    is_within_rounding,
    is_within_rounding_in_blocks,
)
from curator.expressions.scope import Scope
from curator.tables.booleans import parse_boolean
from curator.tables.units import DIMENSIONLESS

_TEXT_TYPES = ("formula", "text", "category")
_FLOAT_TOLERANCE = 1e-12  # relative; absorbs floating-point error
_ARITHMETIC_NODES = (ast.Name, ast.Constant, ast.UnaryOp, ast.BinOp)
_EXACT = Tolerance()
_MAX_LITERAL = 1e308  # a larger integer would overflow float64


@dataclass(frozen=True)
class Evaluator:
    """Evaluates a syntax tree over the rows of `scope`, as the type that each context requires."""

    scope: Scope
    tolerance: Tolerance = _EXACT
    allows_uncertainty: bool = True  # whether a stated uncertainty loosens `<` and `>`

    def evaluate_condition(self, node: ast.expr) -> TruthMasks:
        """Evaluate a Boolean expression into masks with one entry per row."""
        with np.errstate(all="ignore"):
            masks = self.evaluate_truth(node)
        return TruthMasks(*map(self._broadcast_to_rows, masks))

    def evaluate_sides(self, left: ast.expr, right: ast.expr) -> list[Quantity]:
        """Evaluate both sides of a comparison for every row, in the left side's unit."""
        with np.errstate(all="ignore"):
            sides = align_units(self.evaluate_number(left), self.evaluate_number(right))
        return [side._replace(values=self._broadcast_to_rows(side.values)) for side in sides]

    def _broadcast_to_rows(self, values: Any) -> np.ndarray:
        shape = (len(self.scope),)
        return values if getattr(values, "shape", ()) == shape else np.broadcast_to(values, shape)

    def infer_type(self, node: ast.expr) -> str:
        """Return the type of `node` without coercion: "float", "bool", "str" or "Formula"."""
        match node:
            case ast.Name() if is_column(node):
                types = {"float": "float", "int": "float", "bool": "bool", "formula": "Formula"}
                return types.get(self.scope.get_column(node.id).type, "str")
            case ast.Constant(value=str() | bool() as value):
                return type(value).__name__
            case ast.Compare() | ast.BoolOp() | ast.UnaryOp(op=ast.Not()):
                return "bool"
            case ast.IfExp():
                return self.infer_type(node.body)
            case ast.Call(func=ast.Name(id="default")) if self.infer_type(node.args[0]) == "str":
                return "str"
            case ast.Call(func=ast.Name(id=name)):
                return FUNCTIONS[name].return_type.__name__.replace("Quantity", "float")
        return "float"

    def evaluate_number(self, node: ast.expr) -> Quantity:
        match node:
            case _ if self.infer_type(node) == "bool":
                truth = self.evaluate_truth(node)
                return Quantity(np.where(truth.known, truth.holds, np.nan))
            case ast.Name() if is_column(node):
                column = self.scope.get_column(node.id)
                if self.infer_type(node) == "float" or column.has_unknown_type:
                    return self.scope.get_quantity(node.id)
            case ast.Name(id=name):
                value, unit = CONSTANTS[name]
                return Quantity(np.float64(value), require_unit(unit) if unit else None)
            case ast.Constant(value=int() | float() as value):
                return Quantity(np.float64(value if abs(value) < _MAX_LITERAL else np.inf))
            case ast.UnaryOp(op=sign):
                operand = self.evaluate_number(node.operand)
                is_negated = isinstance(sign, ast.USub)
                return operand._replace(values=-operand.values) if is_negated else operand
            case ast.BinOp():
                operands = map(self.evaluate_number, (node.left, node.right))
                return _ARITHMETIC[type(node.op)](*operands)
            case ast.IfExp():
                test = self.exact.evaluate_truth(node.test)
                body, other = align_units(*map(self.evaluate_number, (node.body, node.orelse)))
                otherwise = np.where(test.fails, other.values, np.nan)
                return Quantity(np.where(test.holds, body.values, otherwise), body.unit)
            case ast.Call() if self.infer_type(node) == "float":
                return self._evaluate_call(node)
        raise ExpressionTypeError(f"`{ast.unparse(node)}` is not a number")

    @property
    def exact(self) -> Evaluator:
        """An evaluator of the same scope that allows no tolerance or uncertainty."""
        return Evaluator(self.scope, allows_uncertainty=False)

    def evaluate_truth(self, node: ast.expr) -> TruthMasks:
        """Evaluate `node` in three-valued logic; the masks are scalars if `node` is constant."""
        match node:
            case ast.BoolOp(op=ast.And()):
                return reduce(TruthMasks.logical_and, map(self.evaluate_truth, node.values))
            case ast.BoolOp():
                return reduce(TruthMasks.logical_or, map(self.evaluate_truth, node.values))
            case ast.UnaryOp(op=ast.Not()):
                return replace(self, allows_uncertainty=False).evaluate_truth(node.operand).negate()
            case ast.Compare():
                pairs = zip(node.ops, pairwise([node.left, *node.comparators]), strict=True)
                comparisons = (self._evaluate_comparison(op, *pair) for op, pair in pairs)
                return reduce(TruthMasks.logical_and, comparisons)
            case ast.Constant(value=bool() as value):
                return TruthMasks.from_known(value, True)
            case ast.IfExp():
                test = self.exact.evaluate_truth(node.test)
                branches = zip(*map(self.evaluate_truth, (node.body, node.orelse)), strict=True)
                masks = (test.holds & body | test.fails & other for body, other in branches)
                return TruthMasks(*masks)
            case ast.Call() if self.infer_type(node) == "bool":
                return self._evaluate_call(node)
            case ast.Name() if is_column(node):
                if self.infer_type(node) == "bool" or self._has_boolean_examples(node.id):
                    return map_predicate(parse_boolean, [self.evaluate_text(node)])
        raise ExpressionTypeError(f"`{ast.unparse(node)}` is not true or false")

    def _has_boolean_examples(self, name: str) -> bool:
        """Return whether column `name` is undeclared and its sampled cells are all Booleans."""
        column = self.scope.get_column(name)
        texts = column.examples.get_text().to_pylist()
        return not column.is_declared and all(
            parse_boolean(t.strip()) is not None for t in texts if t
        )

    def evaluate_text(self, node: ast.expr) -> EncodedColumn:
        match node:
            case ast.Name() if is_column(node):
                column = self.scope.get_column(node.id)
                return self.scope.select_encoded_rows(self.scope.dataset.encode_text(column))
            case ast.Constant(value=value):
                return EncodedColumn(np.zeros(len(self.scope), np.int64), [str(value)])
            case ast.Call(func=ast.Name(id="default")):
                return reduce(fill_missing, map(self.evaluate_text, node.args))
            case ast.Call() if self.infer_type(node) == "str":
                return self._evaluate_call(node)
        raise ExpressionTypeError(f"`{ast.unparse(node)}` is not text")

    def evaluate_formula(self, node: ast.expr) -> EncodedColumn:
        dataset = self.scope.dataset
        if is_column(node) and self.infer_type(node) in ("str", "Formula"):
            return self.scope.select_encoded_rows(
                dataset.encode_formulas(self.scope.get_column(node.id))
            )
        if isinstance(node, ast.Call) and self.infer_type(node) == "Formula":
            return self._evaluate_call(node)
        if isinstance(node, ast.Constant):
            codes, texts = self.evaluate_text(node)
            if (formulas := dataset.schema.ruleset.parse_formulas(texts))[0] is not None:
                return EncodedColumn(codes, formulas)
        raise ExpressionTypeError(f"`{ast.unparse(node)}` is not a formula")

    def _evaluate_comparison(self, op: ast.cmpop, left: ast.expr, right: ast.expr) -> TruthMasks:
        if isinstance(op, ast.NotEq | ast.NotIn):
            positive = ast.Eq() if isinstance(op, ast.NotEq) else ast.In()
            return self._evaluate_comparison(positive, left, right).negate()
        if isinstance(op, ast.In):
            if not isinstance(right, ast.List | ast.Tuple) or not right.elts:
                raise ExpressionTypeError("`in` needs a list, such as ['a', 'b'], after it")
            matches = (self._compare_equality(left, choice) for choice in right.elts)
            return reduce(TruthMasks.logical_or, matches)
        if isinstance(op, ast.Eq):
            return self._compare_equality(left, right)
        return self._compare_order(op, left, right)

    def _compare_order(self, op: ast.cmpop, left: ast.expr, right: ast.expr) -> TruthMasks:
        """Evaluate `<`, `<=`, `>` or `>=`, allowing for tolerance and stated uncertainty."""
        difference, allowance = self._compute_difference(left, right)
        excess = difference if isinstance(op, ast.Lt | ast.LtE) else -difference
        is_strict = isinstance(op, ast.Lt | ast.Gt) and self.tolerance == _EXACT
        holds, fails = TruthMasks.from_known(
            excess < 0 if is_strict else excess <= allowance, np.isfinite(difference)
        )
        if self.allows_uncertainty and fails.any():
            tolerated = find_within_uncertainty(
                self.scope,
                np.flatnonzero(fails),
                list_rounded_columns(left, right),
                lambda scope: Evaluator(scope, self.tolerance)._compute_difference(left, right),
            )
            holds[tolerated], fails[tolerated] = True, False
        return TruthMasks(holds, fails)

    def _compute_difference(self, left: ast.expr, right: ast.expr) -> tuple[np.ndarray, np.ndarray]:
        """Return left minus right, and the difference that the tolerance allows."""
        left_values, right_values = (side.values for side in self.evaluate_sides(left, right))
        return left_values - right_values, self._compute_allowance(left_values, right_values)

    def _compute_allowance(self, left_values: np.ndarray, right_values: np.ndarray) -> np.ndarray:
        return _FLOAT_TOLERANCE * np.abs(right_values) + self.tolerance.compute_allowance(
            left_values, right_values
        )

    def _compare_equality(self, left: ast.expr, right: ast.expr) -> TruthMasks:
        types = {self.infer_type(left), self.infer_type(right)}
        if types == {"bool"}:
            first, second = self.evaluate_truth(left), self.evaluate_truth(right)
            return TruthMasks.from_known(first.holds == second.holds, first.known & second.known)
        if "Formula" in types and all(self._is_formula(side) for side in (left, right)):
            return map_predicate(
                _is_same_material, [self.evaluate_formula(left), self.evaluate_formula(right)]
            )
        if not types & {"float", "bool"} or any(
            isinstance(side, ast.Constant) and self.infer_type(side) == "str"
            for side in (left, right)
        ):
            return map_predicate(operator.eq, [self.evaluate_text(left), self.evaluate_text(right)])
        return self._compare_numbers_equal(left, right)

    def _compare_numbers_equal(self, left: ast.expr, right: ast.expr) -> TruthMasks:
        """Test equality by absolute tolerance, full tolerance, then the rounding of the inputs.

        Each test costs more than the previous one and runs only on the rows still undecided.
        """
        holds, fails = np.empty(len(self.scope), bool), np.zeros(len(self.scope), bool)
        is_split = len(self.scope) > BLOCK_ROW_COUNT and self._is_arithmetic(left, right)
        blocks = self.scope.split_into_blocks() if is_split else [(0, self.scope)]
        parts = [
            start
            + Evaluator(scope, self.tolerance)._test_tolerance(
                left, right, holds[start:][: len(scope)]
            )
            for start, scope in blocks
        ]
        if len(undecided := np.concatenate(parts)):
            holds[undecided] = (is_within_rounding_in_blocks if is_split else is_within_rounding)(
                self.scope.select_rows(undecided),
                list_rounded_columns(left, right),
                lambda scope: Evaluator(scope, self.tolerance)._compute_difference(left, right),
            )
            fails[undecided] = ~holds[undecided]
        return TruthMasks(holds, fails)

    def _is_arithmetic(self, *nodes: ast.expr) -> bool:
        """Whether `nodes` have only constants, numeric columns and arithmetic operators."""
        return all(
            isinstance(node, _ARITHMETIC_NODES) and self.infer_type(node) == "float"
            for tree in nodes
            for node in ast.walk(tree)
            if isinstance(node, ast.expr)
        )

    def _test_tolerance(self, left: ast.expr, right: ast.expr, holds: np.ndarray) -> np.ndarray:
        """Fill the mask `holds`. Return the indices of the other rows that have both sides."""
        left_values, right_values = (side.values for side in self.evaluate_sides(left, right))
        difference = left_values - right_values
        np.less_equal(np.abs(difference, out=difference), self.tolerance.absolute, out=holds)
        (undecided,) = (~holds).nonzero()
        undecided = undecided[np.isfinite(difference[undecided])]
        holds[undecided] = is_allowed = difference[undecided] <= self._compute_allowance(
            left_values[undecided], right_values[undecided]
        )
        return undecided[~is_allowed]

    def _is_formula(self, node: ast.expr) -> bool:
        if isinstance(node, ast.Constant):
            ruleset = self.scope.dataset.schema.ruleset
            return ruleset.parse_formulas([str(node.value)])[0] is not None
        return self.infer_type(node) == "Formula"

    def _evaluate_call(self, node: ast.Call) -> Any:
        columns = self.scope.dataset.schema.columns_by_name
        names = (child.id for child in ast.walk(node) if isinstance(child, ast.Name))
        operands = [columns[name] for name in names if name in columns]
        if not operands or any(column.type not in _TEXT_TYPES for column in operands):
            return self._compute_call(node)
        key = f"{self.scope.has_units} {ast.dump(node)}"
        if key not in self.scope.call_results:
            self.scope.call_results[key] = self._compute_call(node)
        return self.scope.call_results[key]

    def _compute_call(self, node: ast.Call) -> Any:
        function = FUNCTIONS[ast.unparse(node.func)]
        types = function.get_parameter_types(len(node.args))
        arguments = list(map(self._evaluate_argument, node.args, types, strict=True))
        if function.return_type is Quantity:
            return function.call(*arguments)
        if function.return_type is bool:
            return map_predicate(function.call, arguments)
        results = map_distinct(function.call, arguments)
        if function.return_type is not float:
            return results
        values = results.broadcast_to_rows(list(np.array(results.values, float)), np.nan)
        if function.unit is None:
            return Quantity(values)
        return Quantity(values, require_unit(function.unit) if function.unit else DIMENSIONLESS)

    def _evaluate_argument(self, node: ast.expr, parameter_type: type) -> Any:
        """Evaluate `node` in the form that a parameter annotated `parameter_type` receives."""
        row_count = len(self.scope)
        literal = node.value if isinstance(node, ast.Constant) else None
        match parameter_type.__name__:
            case "Quantity":
                return self.evaluate_number(node)
            case "float":
                numbers = np.broadcast_to(self.evaluate_number(node).values, row_count)
                codes, values = pd.factorize(numbers)
                return EncodedColumn(codes, values.tolist())
            case "Formula":
                return self.evaluate_formula(node)
            case "Term":
                kind = {"float": "number", "Formula": "formula"}.get(self.infer_type(node), "word")
                unit = self.scope.get_column(node.id).unit if is_column(node) else None
                codes, texts = self.evaluate_text(node)
                return EncodedColumn(codes, [Term(text, kind, str(unit or "")) for text in texts])
            case "Unit":
                return require_unit(str(literal or ast.unparse(node)))
            case "Missing":
                is_missing = np.broadcast_to(self._evaluate_missing(node), row_count)
                return EncodedColumn(is_missing.astype(int), [False, True])
            case "Property" if literal not in PROPERTIES:
                name = str(literal or ast.unparse(node))
                raise ExpressionTypeError(
                    f"`{name}` is no element property", suggest_nearest_choice(name, PROPERTIES)
                )
            case "Element" if literal is not None and literal not in SYMBOLS:
                raise ExpressionTypeError(
                    f"`{literal!s}` is no element", suggest_nearest_choice(str(literal), SYMBOLS)
                )
            case "Element":
                codes, texts = self.evaluate_text(node)
                return EncodedColumn(codes, [text if text in SYMBOLS else None for text in texts])
        return self.evaluate_text(node)

    def _evaluate_missing(self, node: ast.expr) -> Any:
        """Return a mask of the rows in which `node` has no value."""
        match self.infer_type(node):
            case "float":
                return ~np.isfinite(self.evaluate_number(node).values)
            case "bool":
                return ~self.evaluate_truth(node).known
            case "Formula" if not is_column(node):
                return get_missing_mask(self.evaluate_formula(node))
        return get_missing_mask(self.evaluate_text(node))


def _is_same_material(first: Formula, second: Formula) -> bool:
    if first.composition and second.composition:
        return is_same_composition(first.composition, second.composition)
    return first.canonical == second.canonical


_ARITHMETIC: dict[type, Any] = {
    ast.Add: partial(quantities.apply_additive, np.add),
    ast.Sub: partial(quantities.apply_additive, np.subtract),
    ast.Mod: partial(quantities.apply_additive, np.mod),
    ast.Mult: partial(quantities.apply_multiplicative, operator.mul),
    ast.Div: partial(quantities.apply_multiplicative, operator.truediv),
    ast.Pow: quantities.raise_to_power,
}
