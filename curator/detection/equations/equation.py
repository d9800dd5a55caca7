"""Evaluate, solve and format an equation between columns."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from curator._utils.typesetting import typeset_expression, typeset_symbol
from curator.numerics.precision import get_leading_digit_place


class Term(NamedTuple):
    """A coefficient times columns raised to powers; a constant when there are none."""

    coefficient: float
    factors: tuple[tuple[int, float], ...] = ()

    @np.errstate(all="ignore")
    def evaluate(self, values: np.ndarray, omitted_column: int = -1) -> np.ndarray:
        product = np.full(len(values), self.coefficient)
        for column, power in self.factors:
            if column != omitted_column:
                product = product * values[:, column] ** power
        return product

    def format_magnitude(self, names: Sequence[str]) -> str:
        numerator = [
            _format_power(names[column], power) for column, power in self.factors if power > 0
        ]
        denominator = [
            _format_power(names[column], -power) for column, power in self.factors if power < 0
        ]
        if abs(self.coefficient) != 1 or not numerator:
            numerator.insert(0, f"{abs(self.coefficient):.10g}")
        return " / ".join([" * ".join(numerator), *denominator])


@dataclass(frozen=True)
class Equation:
    """`target` equals the sum, the least or the greatest of the terms, or 1 over their sum.

    A mean is the sum divided by that of the weights, which are the terms' first factors. In the
    form "log10", the one column of the right side stands for its logarithm.
    """

    target: int
    terms: tuple[Term, ...]
    form: str = "sum"  # or "min", "max", "reciprocal", "mean", "log10"

    @cached_property
    def columns(self) -> tuple[int, ...]:
        """The target, then the columns of the right side."""
        inputs = (column for term in self.terms for column, _ in term.factors)
        return (self.target, *dict.fromkeys(inputs))

    @property
    def free_coefficient_count(self) -> int:
        """The number of coefficients that are not integers, simple fractions or powers of ten."""
        magnitudes = np.abs([term.coefficient for term in self.terms])
        is_simple = np.isclose(18 * magnitudes, np.rint(18 * magnitudes), 1e-8, 0)
        return int(
            np.sum(
                ~is_simple & (np.abs(magnitudes / get_leading_digit_place(magnitudes) - 1) > 1e-9)
            )
        )

    @np.errstate(all="ignore")
    def solve(self, values: np.ndarray, column: int) -> np.ndarray:
        """Return the value of `column` that satisfies each row, or NaN. Even roots are positive."""
        target = values[:, self.target]
        if self.form in ("min", "max"):
            sign = 1 if self.form == "min" else -1
            operands = [values[:, index] for index in self.columns[1:] if index != column]
            extreme = sign * np.min(sign * np.array(operands), axis=0)
            if column == self.target:
                return extreme
            return np.where(sign * target < sign * extreme, target, np.nan)
        if self.form == "log10":
            line, logs = Equation(self.target, self.terms), values.copy()
            logs[:, self.columns[1]] = np.log10(values[:, self.columns[1]])
            solved = line.solve(logs, column)
            return solved if column == self.target else 10 ** np.clip(solved, -100, 100)
        if self.form == "mean":
            weights = [term.factors[0] for term in self.terms]
            if column == self.target:
                total = sum(values[:, index] for index, _ in weights)
                return Equation(column, self.terms).solve(values, column) / np.where(
                    total == 0, np.nan, total
                )
            balance = (Term(-1.0, (weight, (self.target, 1.0))) for weight in weights)
            return _isolate_column((*self.terms, *balance), 0.0, values, column)
        if column != self.target:
            total = 1 / target if self.form == "reciprocal" else target
            return _isolate_column(self.terms, total, values, column)
        total = np.sum([term.evaluate(values) for term in self.terms], axis=0)
        solved = 1 / total if self.form == "reciprocal" else total
        return np.where(np.isfinite(solved), solved, np.nan)

    def propagate_rounding(
        self, values: np.ndarray, resolutions: np.ndarray, column: int
    ) -> np.ndarray:
        """Return the largest error in `column` that the rounding of all cells can cause."""
        columns = list(self.columns)
        local = self.renumber_columns({index: position for position, index in enumerate(columns)})
        cells, position = values[:, columns], columns.index(column)
        solved, bound = local.solve(cells, position), resolutions[:, column] / 2
        for other, index in enumerate(columns):
            if index != column:
                perturbed = cells.copy()
                perturbed[:, other] += resolutions[:, index] / 2
                bound = bound + np.fmax(np.abs(local.solve(perturbed, position) - solved), 0)
        return bound

    def renumber_columns(self, new_indices: Sequence[int] | dict[int, int]) -> Equation:
        terms = (
            Term(
                term.coefficient,
                tuple((new_indices[index], power) for index, power in term.factors),
            )
            for term in self.terms
        )
        return Equation(new_indices[self.target], tuple(terms), self.form)

    def format_right_side(self, names: Sequence[str]) -> str:
        if self.form in ("min", "max"):
            return f"{self.form}({', '.join(term.format_magnitude(names) for term in self.terms)})"
        if self.form == "log10":
            names = [f"log10({name})" for name in names]
        terms = sorted(self.terms, key=lambda term: term.coefficient < 0)
        signed = (
            f"{'-' if term.coefficient < 0 else '+'} {term.format_magnitude(names)}"
            for term in terms
        )
        text = " ".join(signed)
        text = text[2:] if text[0] == "+" else f"-{text[2:]}"
        if self.form == "mean":
            return f"({text}) / ({' + '.join(names[term.factors[0][0]] for term in terms)})"
        return f"1 / ({text})" if self.form == "reciprocal" else text

    def format_expression(self, names: Sequence[str]) -> str:
        """Format the equation in Python syntax. The caller quotes `names` where needed."""
        return f"{names[self.target]} == {self.format_right_side(names)}"

    def typeset(self, names: Sequence[str]) -> str:
        """Write the equation as a paper would: V = 0.866025a²c."""
        labels = {f"_{index}": typeset_symbol(name) or name for index, name in enumerate(names)}
        tree = ast.parse(self.format_expression(list(labels)), mode="eval").body
        return typeset_expression(tree, labels)


def _isolate_column(
    terms: Sequence[Term], total: np.ndarray | float, values: np.ndarray, column: int
) -> np.ndarray:
    """Solve sum(`terms`) = `total` for `column`, which has one exponent in all terms."""
    slope, power = np.zeros(len(values)), 1.0
    for term in terms:
        if powers := [power for index, power in term.factors if index == column]:
            slope, power = slope + term.evaluate(values, omitted_column=column), powers[0]
        else:
            total = total - term.evaluate(values)
    raised = total / slope
    solved = np.abs(raised) ** (1 / power) * (np.sign(raised) if power % 2 == 1 else 1)
    return np.where(np.isfinite(solved), solved, np.nan)


def _format_power(name: str, power: float) -> str:
    fraction = Fraction(power).limit_denominator(6)
    if fraction == 1:
        return name
    return f"{name}**{fraction}" if fraction.denominator == 1 else f"{name}**({fraction})"
