"""The rule kind `check`: a statement that each row must satisfy."""

import ast
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import Field, model_validator

from curator._utils.masks import find_true_indices
from curator._utils.parallel import parallel_map
from curator._utils.text import round_number
from curator._utils.typesetting import typeset_expression, typeset_symbol
from curator.checks.base import RowCheck
from curator.checks.rule import Rule
from curator.config.rule_spec import OnFail, Tolerance, ToleranceText, declare_on_fail
from curator.core.dataset import NO_INDICES, Dataset
from curator.core.findings import Findings, concat_messages
from curator.core.schema import BoundColumn, BoundSchema
from curator.errors import suggest_nearest_choice
from curator.expressions import optional_columns
from curator.expressions.evaluator import Evaluator
from curator.expressions.parser import ExpressionText, is_column
from curator.expressions.quantities import DimensionError, ExpressionTypeError, TruthMasks
from curator.expressions.scope import Scope
from curator.tables.header_units import parse_header_units

_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_MIN_MISMATCH_FAILURES = 20  # failing rows; fewer may be real errors
_MIN_MISMATCH_RATIO = 2  # failing rows per passing row
_MIN_CONVERSION_FACTOR = 10  # smaller integers are typical of formulas, not of unit conversions
_MAX_LISTED_OPERANDS = 6  # cells quoted in a message
_MAX_LISTED_TEXT_OPERANDS = 2  # text cells quoted after a computed value
_MIN_DIGITS, _MAX_DIGITS = 3, 8  # significant digits of a number in a message


class EquationRule(Rule):
    """An expression is true in every row. `==` allows for the rounding of the printed cells."""

    key = "check"

    check: ExpressionText = Field(description="The statement.")
    when: ExpressionText | None = Field(None, description="The rows to which it applies.")
    tolerance: ToleranceText = Field(
        Tolerance(),
        description=(
            "Tolerance beyond rounding: an amount in the left side's unit, a percentage of the"
            " right side, or decades, joined by `+`."
        ),
    )
    says: str | None = Field(
        None, description="A custom failure message, with `{column}` for a cell's text."
    )
    on_fail: OnFail = declare_on_fail("reject")

    @model_validator(mode="after")
    def _validate_placeholders(self) -> Self:
        for name in _PLACEHOLDER.findall(self.says or ""):
            if name not in self.get_required_columns():
                remedy = suggest_nearest_choice(name, self.get_required_columns())
                raise ValueError(f"`says` names `{name}`, which the rule does not use. {remedy}")
        return self

    def get_required_columns(self) -> Sequence[str]:
        return list(dict.fromkeys([*self.check.columns, *(self.when.columns if self.when else ())]))

    def drop_absent_columns(self, absent: Collection[str]) -> Self:
        if not absent:
            return self
        return self.copy_with(
            check=optional_columns.remove_absent_columns(self.check, absent),
            when=self.when and optional_columns.remove_absent_columns(self.when, absent),
        )

    def get_unit_dependent_columns(self) -> Sequence[str]:
        return self.get_required_columns()

    def get_interdependent_columns(self) -> Sequence[str]:
        tree, names = self.check.tree, self.check.columns
        is_equality = isinstance(tree, ast.Compare) and isinstance(tree.ops[0], ast.Eq)
        return names if is_equality and self.when is None and len(names) > 1 else ()

    def get_operands(self, schema: BoundSchema) -> list[BoundColumn]:
        return schema.get_columns(self.check.columns)

    def build_evaluator(self, scope: Scope) -> Evaluator:
        return Evaluator(
            scope.with_units(self.name not in scope.dataset.schema.unitless_rules), self.tolerance
        )

    def evaluate_rows(self, scope: Scope) -> TruthMasks:
        """Return the masks of rows that pass and fail. Other rows are not evaluated."""
        evaluator = self.build_evaluator(scope)
        if self.when is None:
            return evaluator.evaluate_condition(self.check.tree)
        applies = evaluator.exact.evaluate_condition(self.when.tree).holds
        holds, fails = np.zeros((2, len(scope)), bool)
        indices = np.flatnonzero(applies)
        holds[indices], fails[indices] = self.build_evaluator(
            scope.select_rows(indices)
        ).evaluate_condition(self.check.tree)
        return TruthMasks(holds, fails)

    def is_unitless(self, examples: Dataset) -> bool:
        if self.location.is_pack or not self._may_convert_units(examples):
            return False
        schema = examples.schema.copy_with(unitless_rules=frozenset([self.name]))
        return self._count_failures(replace(examples, schema=schema)) < self._count_failures(
            examples
        )

    def validate_binding(self, examples: Dataset) -> None:
        try:
            self.evaluate_rows(Scope(examples, NO_INDICES))
        except ExpressionTypeError as error:
            problem, *remedy = error.args
            if isinstance(error, DimensionError):
                remedy = ["Correct the expression, or the `unit` of its columns."]
            raise self.location.build_error(
                f"In rule `{self.name}`, {problem}.",
                *remedy or ["Check the columns, or declare their `type`."],
            ) from None

    def _may_convert_units(self, examples: Dataset) -> bool:
        """Return whether the expression may convert units itself, as `100 * x / y` does."""
        schema = examples.schema
        names = self.get_required_columns()
        if not (units := [unit for name in names if (unit := schema[name].unit)]):
            return False
        declared = schema.ruleset.columns
        from_headers = [
            name
            for name in names
            if schema[name].unit and not (name in declared and declared[name].unit)
        ]
        try:
            self.evaluate_rows(Scope(examples, NO_INDICES))
        except ExpressionTypeError:
            return bool(from_headers)
        factors = (
            abs(node.value)
            for node in ast.walk(self.check.tree)
            if isinstance(node, ast.Constant) and isinstance(node.value, int | float)
        )
        has_conversion_factor = any(
            factor >= _MIN_CONVERSION_FACTOR or factor % 1 for factor in factors
        )
        return has_conversion_factor or sum(bool(unit.offset) for unit in units) > 1

    def _count_failures(self, examples: Dataset) -> float:
        """Count the failing rows. A type or dimension error counts as infinitely many."""
        try:
            return self.evaluate_rows(Scope(examples)).fails.sum()
        except ExpressionTypeError:
            return np.inf

    def get_mismatch_reason(self, examples: Dataset) -> str | None:
        holds, fails = (int(side.sum()) for side in self.evaluate_rows(Scope(examples)))
        if fails < max(_MIN_MISMATCH_RATIO * holds, _MIN_MISMATCH_FAILURES):
            return None
        return f"a mismatch, as {fails / (holds + fails):.0%} of its rows fail"

    def find_valid_rows(self, dataset: Dataset) -> np.ndarray | None:
        return ~self.evaluate_rows(Scope(dataset)).fails

    @cached_property
    def comparison(self) -> tuple[ast.expr, ast.expr] | None:
        """The two sides, where the statement is a single comparison."""
        tree = self.check.tree
        if (
            isinstance(tree, ast.Compare)
            and len(tree.ops) == 1
            and not isinstance(tree.ops[0], ast.In | ast.NotIn | ast.NotEq)
        ):
            return tree.left, tree.comparators[0]
        return None

    def get_symbols(self, schema: BoundSchema) -> dict[str, str]:
        """Map each column's name to its symbol (σ) or, if it has none, its header without unit."""
        symbols = {}
        for name in self.get_required_columns():
            if column := schema.columns_by_name.get(name):
                units = parse_header_units(column.header) if column.unit else ()
                header = (units and units[0].name.strip()) or column.label
                symbols[name] = typeset_symbol(name) or typeset_symbol(header) or header
        return symbols

    def typeset(self, schema: BoundSchema, node: ast.expr | None = None) -> str:
        """Write the statement, or its part `node`, as a paper would: ZT = S²σT/κ."""
        return typeset_expression(node or self.check.tree, self.get_symbols(schema))

    def describe_failures(self, dataset: Dataset, indices: np.ndarray) -> pa.ChunkedArray:
        """Return a message, without a final period, for each failing row at `indices`."""
        if self.says:
            return _fill_placeholders(self.says, dataset, indices)
        evaluator = self.build_evaluator(Scope(dataset, indices))
        if self.comparison and all(
            evaluator.infer_type(side) == "float" for side in self.comparison
        ):
            return self._describe_comparison(evaluator, indices, *self.comparison)
        parts: list[Any] = [f"`{self.typeset(dataset.schema)}` does not hold"]
        for index, name in enumerate(self.get_required_columns()[:_MAX_LISTED_OPERANDS]):
            column = dataset.schema[name]
            parts += [
                f"{', ' if index else ': '}{column.label} is ",
                dataset.get_text(column, indices),
            ]
        return concat_messages(*parts, pa.repeat("", len(indices)))

    def _describe_comparison(
        self, evaluator: Evaluator, indices: np.ndarray, left: ast.expr, right: ast.expr
    ) -> pa.ChunkedArray:
        dataset = evaluator.scope.dataset
        left_value, right_value = evaluator.evaluate_sides(left, right)
        if is_column(left):
            column = dataset.schema[left.id]
            subject = [f"{column.label} is ", dataset.get_text(column, indices)]
            expected = (
                right_value.convert_to(column.unit)
                if right_value.unit
                and column.unit
                and right_value.unit.is_convertible_to(column.unit)
                else right_value.values
            )
            actual = dataset.get_values(column)[indices]
        else:
            actual, expected = left_value.values, right_value.values
            left_text = self.typeset(dataset.schema, left)
            subject = [f"{left_text} is ", _format_distinguishably(actual, expected)]
            text_names = [
                name for name in self.check.columns if not dataset.schema[name].is_numeric
            ]
            for name in text_names[:_MAX_LISTED_TEXT_OPERANDS]:
                subject += [" for ", dataset.get_text(dataset.schema[name], indices)]
        operator = type(self.check.tree.ops[0])  # type: ignore[attr-defined]
        link = f", but should be {_OPERATOR_WORDS[operator]}"
        if not isinstance(right, ast.Constant):
            name, verb = self.typeset(dataset.schema, right), "gives"
            if is_column(right):
                name, verb = dataset.schema[right.id].label, "is"
            link = f", but {name} {verb} " if operator is ast.Eq else f"{link}{name}, which {verb} "
        return concat_messages(*subject, link, _format_distinguishably(expected, actual))


_OPERATOR_WORDS = {
    ast.Eq: "",
    ast.Lt: "below ",
    ast.LtE: "at most ",
    ast.Gt: "above ",
    ast.GtE: "at least ",
}


def _fill_placeholders(template: str, dataset: Dataset, indices: np.ndarray) -> pa.ChunkedArray:
    parts: list[Any] = _PLACEHOLDER.split(template.strip().removesuffix("."))
    parts[1::2] = [
        pc.utf8_trim_whitespace(dataset.get_text(column, indices))
        if (column := dataset.schema.columns_by_name.get(name))
        else "not given"
        for name in parts[1::2]
    ]
    return concat_messages(*parts, pa.repeat("", len(indices)))


def _format_distinguishably(values: np.ndarray, references: np.ndarray) -> pa.Array:
    """Format `values` with enough digits to distinguish each from its reference."""
    with np.errstate(all="ignore"):
        digits = (
            np.nan_to_num(np.log10(np.abs(values / (values - references))), posinf=0) + _MIN_DIGITS
        )
        digits = np.clip(digits, _MIN_DIGITS, _MAX_DIGITS).astype(int) + (np.abs(values) >= 1000)
    pairs = zip(values.tolist(), digits.tolist(), strict=True)
    return pa.array([round_number(value, count) for value, count in pairs], pa.string())


@dataclass
class EquationCheck(RowCheck):
    """Reports each failure without localizing it. A rule with one operand names that cell."""

    stage = "relation"
    rules: Sequence[EquationRule]

    def evaluate_rules(self, dataset: Dataset) -> tuple[list[TruthMasks], Findings]:
        results = parallel_map(
            lambda rule: self._evaluate_rule(dataset, rule), self.rules, len(dataset)
        )
        counts = (
            Findings.from_counts(rule.name, np.count_nonzero(holds), np.count_nonzero(fails))
            for rule, (holds, fails) in zip(self.rules, results, strict=True)
        )
        return results, Findings.concat(counts)

    @staticmethod
    def _evaluate_rule(dataset: Dataset, rule: EquationRule) -> TruthMasks:
        holds, fails = rule.evaluate_rows(Scope(dataset))
        # Skip rows already rejected for one of the operands, so that one error is one finding.
        columns = dataset.schema.get_columns(rule.get_required_columns())
        rejected_indices = np.concatenate([NO_INDICES, *map(dataset.get_flagged_indices, columns)])
        if len(rejected_indices := rejected_indices[~dataset.kept[rejected_indices]]):
            fails = fails.copy()
            fails[rejected_indices] = False
        return TruthMasks(holds, fails)

    def check_rows(self, dataset: Dataset) -> Findings:
        results, counts = self.evaluate_rules(dataset)
        return counts + Findings.concat(
            self.build_unlocalized_findings(dataset, rule, find_true_indices(masks.fails))
            for rule, masks in zip(self.rules, results, strict=True)
        )

    def build_unlocalized_findings(
        self, dataset: Dataset, rule: EquationRule, indices: np.ndarray
    ) -> Findings:
        if not len(indices):
            return Findings()
        operands = rule.get_operands(dataset.schema)
        names_cell = operands and (len(operands) == 1 or rule.on_fail == "blank")
        related_headers = [column.header for column in operands[bool(names_cell) :]]
        message = concat_messages(rule.describe_failures(dataset, indices), ".")
        related = {"columns": related_headers} if related_headers else None
        column = operands[0] if names_cell else None
        return rule.report_failures(dataset, column, indices, message=message, related=related)
