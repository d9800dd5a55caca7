"""The `composition` declaration: one column for each element or oxide."""

import re
from collections.abc import Collection, Sequence
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, field_validator

from curator._utils.text import round_number
from curator.checks.base import RowCheck
from curator.checks.rule import Rule
from curator.chemistry.mixtures import Mixture, parse_component_header
from curator.chemistry.syntax.grammar import try_parse_strict
from curator.config.rule_spec import ScalarText, Tolerance, ToleranceText
from curator.core.dataset import Dataset
from curator.core.findings import Findings
from curator.core.schema import BoundSchema

_UNIT_FRACTIONS = {"ppm": 1e-6, "ppb": 1e-9}
_LOSS_ON_IGNITION = re.compile(r"(?i)l\.?o\.?i\b")


class CompositionRule(Rule, RowCheck):
    """One column for each element or oxide. The amounts must sum to `total`, and form a formula."""

    key = "composition"
    name: ScalarText = Field(key, description="Names the sum in findings.")
    columns: list[ScalarText] | dict[str, str | None] = Field(
        description=(
            "Headers that name an element or an oxide, or a mapping from each header to its"
            " formula. A column with a null formula counts only in the sum."
        )
    )
    basis: Literal["wt%", "at%", "mol%"] = Field(description="What the amounts measure.")
    balance: str | None = Field(None, description="The component that makes up the remainder.")
    total: float = Field(100, gt=0, description="The sum of the amounts: 1 for fractions.")
    tolerance: ToleranceText = Field(
        Tolerance.parse("2%"), description="The allowed difference between the sum and `total`."
    )

    @field_validator("columns")
    @classmethod
    def _resolve_formulas(cls, columns: Any) -> dict[str, str | None]:
        if isinstance(columns, list):
            columns = {header: _infer_formula(header) for header in columns}
        if {"formula", "composition"} & columns.keys():
            raise ValueError("`columns` must name columns of amounts, not the formula.")
        if not any(columns.values()):
            raise ValueError("`columns` names no element or oxide.")
        return {header: cls._validate_formula(formula) for header, formula in columns.items()}

    @field_validator("balance")
    @classmethod
    def _validate_formula(cls, formula: str | None) -> str | None:
        if formula is not None and not try_parse_strict(formula):
            raise ValueError(f"`{formula}` is not a formula. Write one like Fe or SiO2.")
        return formula

    def get_required_columns(self) -> Sequence[str]:
        return list(self.columns)

    def drop_absent_columns(self, absent: Collection[str]) -> Self:
        present = {name: text for name, text in self._formulas.items() if name not in absent}
        return self.copy_with(columns=present) if any(present.values()) else self

    @property
    def _formulas(self) -> dict[str, str | None]:
        assert isinstance(self.columns, dict)
        return self.columns

    def validate_binding(self, examples: Dataset) -> None:
        # The column of the balance may hold only `bal.`.
        names = [name for name, text in self._formulas.items() if not text or text != self.balance]
        self.require_numeric_columns(examples.schema, names)

    def build_mixture(self, schema: BoundSchema) -> Mixture:
        headers = [schema[name].header for name in self.columns]
        units = [re.search(r"(?i)(?<![a-z])pp[mb](?![a-z])", header) for header in headers]
        factors = [_UNIT_FRACTIONS[unit[0].lower()] * self.total if unit else 1 for unit in units]
        formulas = list(self._formulas.values())
        return Mixture(headers, formulas, factors, self.basis == "wt%", self.total, self.balance)

    def _find_failures(self, dataset: Dataset) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the amounts in the unit of `total`, and the masks of evaluated and failed rows."""
        mixture = self.build_mixture(dataset.schema)
        parts = [dataset.schema[name] for name in self.columns]
        amounts = dataset.get_amounts(parts) * mixture.factors
        excess = amounts.sum(1) - self.total
        excess = np.where(mixture.find_open_rows(amounts), np.maximum(excess, 0), np.abs(excess))
        allowance = self.tolerance.compute_allowance(amounts.sum(1), np.array(self.total))
        is_evaluated = np.isfinite(excess) & amounts.any(1)
        is_failed = (np.round(excess - allowance, 9) > 0) | (amounts < 0).any(1)
        return amounts, is_evaluated, is_evaluated & is_failed

    def check_rows(self, dataset: Dataset) -> Findings:
        amounts, is_evaluated, is_failed = self._find_failures(dataset)
        parts = [dataset.schema[name] for name in self.columns]
        related = {"columns": [column.header for column in parts]}
        indices = np.flatnonzero(is_failed)
        # Only an amount that is impossible by itself identifies the wrong cell.
        is_impossible = (amounts[indices] < 0) | (amounts[indices] > self.total)
        choices = np.where(is_impossible.any(1), is_impossible.argmax(1), -1)
        findings = self.count_rows(is_evaluated.sum(), len(indices))
        for choice in np.unique(choices).tolist():
            selected, column = indices[choices == choice], parts[choice] if choice >= 0 else None
            messages = [
                f"{column.label} is {text}, outside [0, {self.total:g}] {self.basis}."
                for text in dataset.get_text(column, selected).to_pylist()
            ] if column else [
                f"The composition sums to {round_number(row_sum, 5)}, not to {self.total:g}"
                f" within {self.tolerance}."
                for row_sum in amounts[selected].sum(1)
            ]  # fmt: skip
            findings += self.report_failures(
                dataset, column, selected, message=messages, related=related
            )
        return findings

    def find_valid_rows(self, dataset: Dataset) -> np.ndarray | None:
        return ~self._find_failures(dataset)[2] if self.on_fail == "reject" else None


def _infer_formula(header: str) -> str | None:
    if _LOSS_ON_IGNITION.match(header.strip()):
        return None
    if (formula := parse_component_header(header)) is None:
        raise ValueError(
            f"`{header}` names no element or oxide. Map each header to its formula:"
            f" {{{header}: Fe}}."
        )
    return formula
