"""Checks fractions that sum to 100 or to 1 over the rows of a group, such as isotope abundances."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from curator._utils.text import round_number
from curator.checks.base import FittedCheck, GroupCheck, PartitionMapper
from curator.checks.consistency.blame import Suspect, score_suspect
from curator.checks.consistency.columns import ElementColumn
from curator.checks.consistency.faults import (
    MIN_AGREEING_FRACTION,
    Fault,
    get_cell_text,
    is_mostly_true,
    report_faults,
)
from curator.checks.consistency.row_sums import SUM_RULE
from curator.checks.groups import MAX_RELATED_ROWS
from curator.chemistry.elements import SYMBOLS, get_element_property
from curator.core.dataset import Dataset
from curator.core.findings import NO_FINDINGS, Findings
from curator.core.schema import BoundColumn, BoundSchema

FRACTION_HEADER = re.compile(
    r"(?i)abund|frac|percent|pct|%|(?<![a-z])(?:wt|at|mol)(?![a-z])|share|proportion|branch"
    r"|probab|occup|amount|content|weight|composition"
)
_WHOLES = (100.0, 1.0)
_MATCH_TOLERANCE = 0.02  # relative, within which most groups must reach the whole
_MIN_DEVIATION = 0.005  # relative, from which a group is flagged
_SPREAD_FACTOR = 4  # times the 0.8 quantile of the deviations, from which a group is flagged
_FIRST_ROW_COUNT = 2000  # leading rows of a large table, on which the key is chosen
_LARGEST_QUANTILE = 0.98  # of the values; it stands for the largest part of a group
_MIN_LARGEST_PART = 0.2  # of the whole; a column of smaller values is not worth a pass
_MAX_KEY_COUNT = 12  # leading columns that are tried as the key
_MAX_MASS_DEVIATION = 0.005  # relative, between a group's mean mass and the atomic weight
_WEIGHT_UNCERTAINTY = 0.02  # g/mol, of a standard atomic weight


def _sum_groups(codes: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the sum and the count of the nonzero `values` for each group code."""
    is_used = (codes >= 0) & np.isfinite(values) & (values != 0)
    length = codes.max(initial=0) + 1
    sums = np.bincount(codes[is_used], values[is_used], length)
    return sums, np.bincount(codes[is_used], minlength=length)


def _take_first_rows(dataset: Dataset) -> Dataset:
    return dataset.take(np.flatnonzero(dataset.row_numbers <= _FIRST_ROW_COUNT))


@dataclass
class _FittedGroupSumCheck(GroupCheck):
    stage = "relation"
    column: BoundColumn
    key: BoundColumn
    whole: float
    spread: float
    element: ElementColumn | None = None
    mass: BoundColumn | None = None  # isotope masses, whose mean is the atomic weight

    def get_key_columns(self, schema: BoundSchema) -> Sequence[BoundColumn]:
        return [self.key]

    @np.errstate(all="ignore")
    def check_rows(self, dataset: Dataset) -> Findings:
        return report_faults(dataset, [self._iter_faults(dataset)])

    def _iter_faults(self, dataset: Dataset) -> Iterator[Fault]:
        codes, values = dataset.get_group_codes([self.key]), dataset.get_values(self.column)
        sums, counts = _sum_groups(codes, values)
        limit = self.whole * max(_MIN_DEVIATION, _SPREAD_FACTOR * self.spread)
        is_failing = np.append((counts > 0) & (np.abs(sums - self.whole) > limit), False)
        # A group is explained if one of its cells is flagged or is not a number.
        is_failing[codes[dataset.get_flagged_indices(self.column)]] = False
        is_failing[codes[dataset.get_parsed_numbers(self.column).unparsed_indices]] = False
        failing = np.flatnonzero(is_failing[codes] & np.isfinite(values) & (values != 0))
        failing = failing[np.argsort(codes[failing], kind="stable")]
        for indices in filter(len, np.split(failing, np.flatnonzero(np.diff(codes[failing])) + 1)):
            residual = values[indices].sum() - self.whole
            rounding = dataset.get_uncertainties(self.column, indices).sum()
            if abs(residual) > rounding:
                yield self._blame_row(
                    dataset, indices, residual, rounding + self.whole * self.spread
                )

    def _blame_row(
        self, dataset: Dataset, indices: np.ndarray, residual: float, tolerance: float
    ) -> Fault:
        values = dataset.get_values(self.column)[indices]
        texts = dataset.get_text(self.column, indices).to_pylist()
        scores, edits = zip(
            *(
                score_suspect(Suspect(text, value, value - residual, tolerance))
                for text, value in zip(texts, values, strict=True)
            ),
            strict=True,
        )
        odds = np.where(values - residual > -tolerance, scores, -np.inf)
        if self.element and self.mass:
            number = self.element.read_atomic_numbers(dataset)[indices[0]]
            weight = get_element_property(SYMBOLS[number - 1], "atomic_weight")
            masses = dataset.get_values(self.mass)[indices]
            errors = (values @ masses - residual * masses) / self.whole - weight
            odds -= np.nan_to_num(np.log1p((errors / _WEIGHT_UNCERTAINTY) ** 2))
        choice = int(np.lexsort((values, odds))[-1])
        edit = edits[choice] if (odds == odds[choice]).sum() == 1 else None
        reason = (
            f"the rows with {self.key.label} {get_cell_text(dataset, self.key, indices[0])} sum to"
            f" {round_number(self.whole + residual, 5)}, not to {self.whole:g}"
        )
        rows = np.delete(dataset.row_numbers[indices], choice)[:MAX_RELATED_ROWS].tolist()
        suggestion = edit.text if edit else None
        return Fault(int(indices[choice]), self.column, SUM_RULE, reason, suggestion, (), rows)


@dataclass
class GroupSumCheck(FittedCheck):
    """Find the key within whose groups `column` sums to a whole."""

    stage = "relation"
    column: BoundColumn
    elements: Sequence[ElementColumn]

    @np.errstate(all="ignore")
    def fit(self, sample: Dataset) -> tuple[GroupCheck | None, Findings]:
        values = sample.get_values(self.column)
        for key in self._list_keys(sample):
            codes = sample.get_group_codes([key])
            sums, counts = _sum_groups(codes, values)
            for whole in _WHOLES:
                deviations = np.abs(sums[counts > 1] / whole - 1)
                if is_mostly_true(deviations <= _MATCH_TOLERANCE):
                    spread = float(np.quantile(deviations, MIN_AGREEING_FRACTION))
                    check = _FittedGroupSumCheck(self.column, key, whole, spread)
                    check.element = next((e for e in self.elements if e.column is key), None)
                    check.mass = self._find_mass_column(sample, check)
                    return check, NO_FINDINGS
        return None, NO_FINDINGS

    def fit_table(
        self, sample: Dataset, map_partitions: PartitionMapper
    ) -> tuple[GroupCheck | None, Findings]:
        """Fit on the table's first rows if it is sampled, since a sample splits its groups."""
        if len(sample) == sample.schema.row_count:
            return self.fit(sample)
        values = sample.get_values(self.column)
        values = values[np.isfinite(values)]
        largest = np.quantile(values, _LARGEST_QUANTILE) if len(values) else 0
        if not any(_MIN_LARGEST_PART * whole <= largest <= whole for whole in _WHOLES):
            return None, NO_FINDINGS
        return self.fit(Dataset.concat(sample.schema, map_partitions(_take_first_rows)))

    def _list_keys(self, sample: Dataset) -> list[BoundColumn]:
        keys = [element.column for element in self.elements] + [
            column
            for column in sample.schema.columns
            if column.is_identifier or not column.is_numeric
        ]
        return list(dict.fromkeys(keys))[:_MAX_KEY_COUNT]

    def _find_mass_column(self, sample: Dataset, check: _FittedGroupSumCheck) -> BoundColumn | None:
        if check.element is None:
            return None
        numbers, fractions = (
            check.element.read_atomic_numbers(sample),
            sample.get_values(self.column),
        )
        weights = np.array([np.nan, *(get_element_property(s, "atomic_weight") for s in SYMBOLS)])
        for column in sample.schema.measured_columns:
            means, counts = _sum_groups(
                numbers, fractions * sample.get_values(column) / check.whole
            )
            deviations = np.abs(means / weights[: len(means)] - 1)[counts > 1]
            if is_mostly_true(deviations <= _MAX_MASS_DEVIATION):
                return column
        return None
