"""The rule kind `repeats_agree`: consistency of repeated measurements."""

from collections.abc import Collection, Sequence
from itertools import compress
from typing import Any, Self

import numpy as np
from pydantic import Field, NonNegativeFloat

from curator.checks.base import GroupCheck
from curator.checks.groups import (
    build_ratio_key,
    find_grouped_indices,
    format_row_list,
    list_related_rows,
    sort_within_groups,
)
from curator.checks.rule import Rule
from curator.config.rule_spec import ScalarText, ScalarTextList, Tolerance, ToleranceText
from curator.core.dataset import Dataset
from curator.core.findings import Findings
from curator.core.schema import BoundColumn, BoundSchema
from curator.numerics.entry_errors import find_common_correction
from curator.tables.cell_parser import format_like

_ROUNDOFF_FACTOR = 1 + 1e-9  # a difference exactly at its limit passes
_SUGGESTION_FACTOR = 1.3  # a suggested value is within this factor of the median
_NO_SUGGESTION = "check the sources, or add what tells the samples apart to `by`.", None


class RepeatsAgreeRule(Rule, GroupCheck):
    """Repeated measurements agree. A value far from the median of its repeats is reported; where
    there is no majority, as in a pair, all of them are."""

    key = "repeats_agree"

    repeats_agree: ScalarText = Field(description="The column whose values should agree.")
    by: ScalarTextList = Field(min_length=1, description="The columns that repeats share.")
    also_by: ScalarTextList = Field([], description="Further such columns, if the table has them.")
    within: dict[str, NonNegativeFloat] = Field(
        {}, description="Differences that still count as equal, in the rule's unit: `{T: 5}`."
    )
    tolerance: ToleranceText = Field(
        Tolerance(), description="How far repeats may differ beyond rounding, such as `1 decade`."
    )

    def get_required_columns(self) -> Sequence[str]:
        return list(dict.fromkeys([self.repeats_agree, *self.by, *self.also_by, *self.within]))

    def drop_absent_columns(self, absent: Collection[str]) -> Self:
        also_by = [name for name in self.also_by if name not in absent]
        within = {name: gap for name, gap in self.within.items() if name not in absent}
        return self.model_copy(update={"also_by": also_by, "within": within})

    def get_unit_dependent_columns(self) -> Sequence[str]:
        return [self.repeats_agree] if self.tolerance.absolute else []

    def validate_binding(self, examples: Dataset) -> None:
        self.require_numeric_columns(examples.schema, [self.repeats_agree, *self.within])

    def get_key_columns(self, schema: BoundSchema) -> Sequence[BoundColumn]:
        return [schema[name] for name in (*self.by, *self.also_by) if name not in self.within]

    def _compute_group_codes(self, dataset: Dataset) -> np.ndarray:
        codes = dataset.get_group_codes(
            self.get_key_columns(dataset.schema), build_key=build_ratio_key
        )
        for name, gap in self.within.items():
            column = dataset.schema[name]
            values = dataset.get_unflagged_values(column) * _get_unit_factor(column)
            order = sort_within_groups(codes, values)
            bin_codes = _bin_sorted_values(codes[order], values[order], gap)
            codes = np.full(len(dataset), -1)
            codes[order] = bin_codes
        return codes

    @np.errstate(all="ignore")
    def check_rows(self, dataset: Dataset) -> Findings:
        column = dataset.schema[self.repeats_agree]
        values = dataset.get_unflagged_values(column)
        codes = np.where(np.isfinite(values), self._compute_group_codes(dataset), -1)
        indices = find_grouped_indices(codes)
        codes, values = codes[indices], values[indices]
        uncertainties, scale = dataset.get_uncertainties(column, indices), _get_unit_factor(column)
        scaled = values * scale

        def exceeds_tolerance(first: np.ndarray, second: np.ndarray) -> np.ndarray:
            allowed = self.tolerance.compute_allowance(scaled[first], scaled[second]) / scale
            difference = np.abs(values[first] - values[second])
            excess = difference - uncertainties[first] - uncertainties[second]
            return excess > allowed * _ROUNDOFF_FACTOR

        order, sizes = np.lexsort((values, codes)), np.bincount(codes)
        starts = (np.cumsum(sizes) - sizes)[codes]
        low, high = (order[starts + (sizes[codes] - side) // 2] for side in (1, 0))
        points = np.arange(len(indices))
        fails = exceeds_tolerance(points, low) & exceeds_tolerance(points, high)
        # Where the two middle values disagree, there is no majority, so the whole group fails.
        fails |= exceeds_tolerance(low, high) & exceeds_tolerance(high, low)
        is_minority = (2 * np.bincount(codes, fails) < sizes)[codes][fails]
        members = np.flatnonzero(np.isin(codes, codes[fails]))
        related_rows = list_related_rows(codes[members], dataset.row_numbers[indices[members]])
        related_rows = list(compress(related_rows, fails[members]))
        # A value is compared with the middle value that it disagrees with.
        medians = values[np.where(exceeds_tolerance(points, low), low, high)][fails]
        cells = dataset.get_text(column, indices[fails]).to_pylist()
        key = " and ".join(dataset.schema[name].label for name in self.get_required_columns()[1:])
        details: dict[str, list[Any]] = {"message": [], "suggestion": [], "related": []}
        for cell, value, median, has_majority, rows in zip(
            cells, values[fails], medians, is_minority, related_rows, strict=True
        ):
            advice, suggestion = (
                _suggest_value(cell, value, median) if has_majority else _NO_SUGGESTION
            )
            details["message"].append(
                f"{column.label} is {cell.strip()}, against {median:.4g} for the same {key} in"
                f" {format_row_list(rows)}: {advice}"
            )
            details["suggestion"].append(suggestion)
            details["related"].append({"rows": rows})
        findings = self.report_failures(dataset, column, indices[fails], **details)
        return findings + self.count_rows(len(indices), fails.sum())


def _suggest_value(cell: str, value: float, median: float) -> tuple[str, str | None]:
    """Return advice, and the value near `median` that an entry error turns into `value`, if any."""
    low, high = sorted((median / _SUGGESTION_FACTOR, median * _SUGGESTION_FACTOR))
    if not (entry_error := find_common_correction(value, low, high)):
        return _NO_SUGGESTION
    suggestion = format_like(entry_error.value, cell)
    return f"{entry_error.kind}? Suggested {suggestion}.", suggestion


def _get_unit_factor(column: BoundColumn) -> float:
    """Return the factor that converts a difference in the column's unit to the declared unit."""
    declared_unit = column.spec and column.spec.unit
    return column.unit.scale / declared_unit.scale if declared_unit and column.unit else 1.0


def _bin_sorted_values(codes: np.ndarray, values: np.ndarray, gap: float) -> np.ndarray:
    """Bin sorted values by at most `gap`, so that a fine sweep is not one long repeat."""
    bin_codes, bin_code, start = [], -1, (-1, 0.0)
    for code, value in zip(codes.tolist(), values.tolist(), strict=True):
        if code != start[0] or value - start[1] > gap * _ROUNDOFF_FACTOR:
            bin_code, start = bin_code + 1, (code, value)
        bin_codes.append(bin_code)
    return np.array(bin_codes, int)
