"""Detection of sentinel numbers that stand for "unknown" throughout a column."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from curator._utils.parallel import parallel_map
from curator.checks.base import FittedCheck, PartitionMapper, RowCheck
from curator.checks.scanner import TableScanner
from curator.checks.systematic.contradicted_zeros import ZeroTest
from curator.chemistry.elements import SYMBOLS
from curator.core.dataset import Dataset
from curator.core.findings import FLAG, NO_FINDINGS, NOTE, Findings, Outcome, concat_messages
from curator.core.schema import BoundColumn
from curator.numerics.entry_errors import PLACEHOLDERS

_RULE = "placeholder"
_CANDIDATES = sorted(PLACEHOLDERS.keys() - {1.0})
_MIN_DISTINCT_COUNT = 8  # distinct values needed to estimate a column's range
_FREQUENT_COUNT = 15  # occurrences that make a candidate frequent in a table of any size
_MAY_BE_ZERO = re.compile(
    r"gap|magnet|moment|spin|occ|content|%|frac|ratio|hull|strain|dop|entropy|conc|amount|count"
    r"|number|charge|field|pressure|time|load|(^|[\W_])(eg|tc|x|wt|at|mol|ppm|n|num)($|[\W_])",
    re.IGNORECASE,
)
_NEVER_ZERO = re.compile(
    r"length|distance|radius|density|volume|melting|boiling|modulus|strength|hardness|lattice"
    r"|electronegativity|Å|angstrom",
    re.IGNORECASE,
)
_MIN_COUNT = 4  # occurrences needed in the smallest tables
_MIN_FRACTION = 0.02  # of rows, between those two counts
_TAIL_FRACTION = 0.01  # of values ignored at each end of a column's range
_MIN_LARGE_SENTINEL = 999  # magnitude from which a candidate is rarely a measurement
_MAX_SMALL_SENTINEL = 9  # magnitude up to which a negative candidate may be a valence
_MAX_SMALL_VALUE = 20  # columns up to this value may hold valences, and are not percentages
_MIN_SPIKE_RATIO = 5  # count of a large sentinel relative to the next most frequent value
_MAX_GRID_STEPS = 1.5  # steps from zero to the lowest value, if zero is on the value grid
_MIN_ZERO_GAP = 0.4  # lowest value relative to the median, above which zero is a sentinel
_MIN_NEVER_ZERO_GAP = 0.1  # the same for a quantity that cannot be zero
_MAX_NON_INTEGER_FRACTION = 0.02  # of the values in a column of positive integers
_MIN_INTEGER_LEVELS = 4  # distinct values in such a column, so that it is not a flag
_MIN_JACCARD_INDEX = 0.8  # overlap at which two row masks coincide
_MIN_SENTINEL_EXPONENT = 4  # of a power of ten that may be a sentinel, in either direction
_MIN_SENTINEL_RATIO = 5  # factor by which it lies outside the other magnitudes
# Beyond either limit a sentinel is the column's convention: one warning, and a note for each cell.
_MAX_WARNING_COUNT, _MAX_WARNING_FRACTION = 50, 0.25


class PlaceholderCheck(FittedCheck):
    """Report frequent sentinels; rare ones are left to the detector, which suggests values."""

    stage = "value"

    def fit(self, sample: Dataset) -> tuple[RowCheck | None, Findings]:
        return self.fit_table(sample, lambda function: [function(sample)])

    @np.errstate(all="ignore")
    def fit_table(
        self, sample: Dataset, map_partitions: PartitionMapper
    ) -> tuple[RowCheck | None, Findings]:
        columns = [
            column for column in sample.schema.measured_columns if column.role != "coefficient"
        ]
        if not columns:
            return None, NO_FINDINGS
        values = {column: sample.get_unflagged_values(column) for column in columns}
        candidates = {column: _list_candidates(values[column]) for column in columns}
        parts = TableScanner(sample, map_partitions).collect_results(
            partial(_count_candidates, candidates)
        )
        counts = {
            column: dict(
                zip(
                    candidates[column], np.sum([part[index] for part in parts], axis=0), strict=True
                )
            )
            for index, column in enumerate(columns)
        }
        groups, column_findings = [], []
        for column, numbers, zero_test in _iter_placeholders(sample, values, counts):
            count = sum(counts[column][number] for number in numbers)
            if zero_test:
                is_zero = zero_test.find_placeholders(sample)
                count = round(is_zero.sum() * sample.schema.row_count / len(sample))
            is_convention = count > _MAX_WARNING_COUNT or (
                count > _MAX_WARNING_FRACTION * sample.schema.row_count
            )
            finding, hypothesis = _build_column_finding(sample, column, numbers, count)
            outcome: Outcome | None = NOTE if is_convention else FLAG
            if not len(sample.schema.resolved_decisions.remove_resolved(finding)):
                outcome = None
            groups.append(_PlaceholderCells(column, numbers, zero_test, hypothesis, outcome))
            column_findings.append(finding)
        return (_FittedPlaceholderCheck(groups) if groups else None), Findings.concat(
            column_findings
        )


def _list_candidates(values: np.ndarray) -> list[float]:
    """Return the usual sentinels, and the mode of `values` if it is an extreme power of ten."""
    distinct, counts = np.unique(values[np.abs(values) > 0], return_counts=True)
    if len(distinct) >= _MIN_DISTINCT_COUNT:
        exponent = np.log10(abs(mode := float(distinct[counts.argmax()])))
        if abs(exponent) >= _MIN_SENTINEL_EXPONENT and exponent.round(9).is_integer():
            return sorted([*_CANDIDATES, mode])
    return _CANDIDATES


def _count_candidates(
    candidates: Mapping[BoundColumn, Sequence[float]], dataset: Dataset
) -> list[np.ndarray]:
    """Return, for each column, how often each of its ascending `candidates` occurs."""

    def count_in_column(column: BoundColumn) -> np.ndarray:
        values, numbers = dataset.get_unflagged_values(column), candidates[column]
        values.sort()
        return values.searchsorted(numbers, "right") - values.searchsorted(numbers)

    return parallel_map(count_in_column, candidates, len(dataset))


def _iter_placeholders(
    sample: Dataset,
    values_by_column: Mapping[BoundColumn, np.ndarray],
    counts: Mapping[BoundColumn, Mapping[float, int]],
) -> Iterator[tuple[BoundColumn, list[float], ZeroTest | None]]:
    """Yield each column that has placeholders, and a test if only some of its zeros are."""
    placeholders, zero_masks, amount_masks, unknown_masks = {}, {}, [], []
    for column, values in values_by_column.items():
        placeholders[column] = _find_placeholders(column, values, counts[column])
        if (is_missing := np.isnan(values) & sample.kept).any():
            unknown_masks.append(is_missing)
        if (is_zero := values == 0).any():
            zero_masks[column] = is_zero
            if _is_amount(column, values):
                amount_masks.append(is_zero)
    undecided_columns = []
    for column, is_zero in zero_masks.items():
        # Zero is a valid property of a component whose amount in the row is zero.
        if _coincides_with_any(is_zero, amount_masks):
            placeholders[column] = [number for number in placeholders[column] if number]
        elif 0 in placeholders[column]:
            unknown_masks.append(is_zero)
        elif not _may_be_zero(column) or (values_by_column[column] < 0).any():
            undecided_columns.append(column)
    for column in undecided_columns:
        values, is_zero = values_by_column[column], zero_masks[column]
        # In an integer column such as a valence, zero is a sentinel if it coincides with unknowns.
        if is_zero.sum() >= _FREQUENT_COUNT and _is_positive_integer_column(column, values):
            if _coincides_with_any(is_zero, (mask & ~np.isnan(values) for mask in unknown_masks)):
                placeholders[column].append(0)
        elif not placeholders[column] and (test := ZeroTest.fit(column, values_by_column)):
            yield column, [0], test
    yield from ((column, numbers, None) for column, numbers in placeholders.items() if numbers)


def _build_column_finding(
    sample: Dataset, column: BoundColumn, numbers: Sequence[float], count: int
) -> tuple[Findings, str]:
    """Return the finding on the whole column, and its hypothesis."""
    values, texts = sample.get_unflagged_values(column), [f"{number:g}" for number in numbers]
    other_values = values[~np.isin(values, numbers)]
    hypothesis = (
        f"{column.label} is {' or '.join(texts)} in {count:,} rows, and otherwise "
        f"{np.nanmin(other_values):.4g} to {np.nanmax(other_values):.4g}."
    )
    message = (
        f"{hypothesis[:-1]}: a placeholder for unknown? If so, give the column "
        f"`missing: [{', '.join(texts)}]`."
    )
    related = {"hypothesis": hypothesis}
    finding = sample.build_findings(
        column,
        None,
        FLAG,
        stage="value",
        rule=_RULE,
        old=texts[0],
        message=message,
        related=related,
    )
    return finding, hypothesis


def _find_placeholders(
    column: BoundColumn, values: np.ndarray, counts: Mapping[float, int]
) -> list[float]:
    """Return the sentinels, given the sampled `values` and each candidate's count in the table."""
    values = values[np.isfinite(values)]
    min_count = min(max(_MIN_FRACTION * len(values), _MIN_COUNT), _FREQUENT_COUNT)
    frequent = [number for number, count in counts.items() if count >= min_count]
    if not frequent:
        return []
    # Zero is tested last, as it is often a true value among which the others stand out.
    other_values = values[~np.isin(values, [number for number in frequent if number])]
    placeholders = [
        number for number in frequent if number and _is_sentinel(number, other_values, values)
    ]
    other_values = values[~np.isin(values, [0, *placeholders])]
    has_zero = 0 in frequent and _is_zero_sentinel(column, other_values)
    return [*placeholders, 0] if has_zero else placeholders


def _is_sentinel(number: float, other_values: np.ndarray, values: np.ndarray) -> bool:
    """Whether `number` is implausible among `other_values` by sign, frequency or distance."""
    distinct_values, counts = np.unique(other_values, return_counts=True)
    is_large = abs(number) >= _MIN_LARGE_SENTINEL
    if len(distinct_values) < (2 if is_large else _MIN_DISTINCT_COUNT):
        return False
    low, high = np.quantile(other_values, [_TAIL_FRACTION, 1 - _TAIL_FRACTION])
    is_spike = np.count_nonzero(values == number) >= _MIN_SPIKE_RATIO * counts.max()
    if number not in PLACEHOLDERS:  # a power of ten, such as a floor for "too low to measure"
        low, high = np.quantile(np.abs(other_values), [_TAIL_FRACTION, 1 - _TAIL_FRACTION])
        return is_spike and not low / _MIN_SENTINEL_RATIO < abs(number) < high * _MIN_SENTINEL_RATIO
    if number < 0 <= low:
        has_fractions = bool((distinct_values % 1).any())
        return abs(number) > _MAX_SMALL_SENTINEL or has_fractions or high > _MAX_SMALL_VALUE
    if number == 99 and high <= 100 and high > _MAX_SMALL_VALUE:  # a percentage
        return False
    return (is_large and is_spike) or max(low - number, number - high) > high - low


def _may_be_zero(column: BoundColumn) -> bool:
    """Whether the header names an element or a quantity that can be zero.

    A single lowercase letter, such as `c`, is as often a length as an element.
    """
    element = column.label.capitalize() if len(column.label) == 2 else column.label
    return element in SYMBOLS or bool(_MAY_BE_ZERO.search(column.label))


def _is_zero_sentinel(column: BoundColumn, other_values: np.ndarray) -> bool:
    """Whether `other_values` lie on one side of zero and far from it."""
    distinct_values = np.unique(other_values)
    if len(distinct_values) < _MIN_DISTINCT_COUNT or _may_be_zero(column):
        return False
    low, median = np.quantile(
        other_values * np.sign(np.median(other_values)), [_TAIL_FRACTION, 0.5]
    )
    is_zero_on_grid = low <= _MAX_GRID_STEPS * np.median(np.diff(distinct_values))
    min_gap = _MIN_NEVER_ZERO_GAP if _NEVER_ZERO.search(column.label) else _MIN_ZERO_GAP
    return not is_zero_on_grid and low > median * min_gap


def _is_positive_integer_column(column: BoundColumn, values: np.ndarray) -> bool:
    return (
        len(np.unique(values[np.isfinite(values)])) >= _MIN_INTEGER_LEVELS
        and np.mean(values < 0) < _TAIL_FRACTION
        and np.mean(values % 1 > 0) < _MAX_NON_INTEGER_FRACTION
        and not _may_be_zero(column)
    )


def _is_amount(column: BoundColumn, values: np.ndarray) -> bool:
    """Whether the column could hold the amount of a component."""
    other_values = values[np.isfinite(values) & (values != 0)]
    if not len(other_values) or other_values.min() < 0 or _NEVER_ZERO.search(column.label):
        return False
    return _may_be_zero(column) or (
        other_values.max() <= 1 and not _is_zero_sentinel(column, other_values)
    )


def _coincides_with_any(mask: np.ndarray, others: Iterable[np.ndarray]) -> bool:
    return any(
        (mask & other).sum() >= _MIN_JACCARD_INDEX * (mask | other).sum() for other in others
    )


class _PlaceholderCells(NamedTuple):
    column: BoundColumn
    numbers: Sequence[float]
    zero_test: ZeroTest | None
    hypothesis: str
    outcome: Outcome | None  # None if a decision resolved the finding on the column


@dataclass
class _FittedPlaceholderCheck(RowCheck):
    stage = "value"

    groups: Sequence[_PlaceholderCells]

    def check_rows(self, dataset: Dataset) -> Findings:
        parts = []
        for column, numbers, zero_test, hypothesis, outcome in self.groups:
            indices = np.flatnonzero(
                zero_test.find_placeholders(dataset)
                if zero_test
                else np.isin(dataset.get_unflagged_values(column), numbers)
            )
            flagged_cells = [(column.index, dataset.row_numbers[indices])]
            parts.append(Findings(NO_FINDINGS.lines, flagged_cells=flagged_cells))
            if outcome:
                message = concat_messages(
                    f"{column.label} is ",
                    dataset.get_text(column, indices),
                    ": a placeholder for unknown? Empty it, or take the value from the source.",
                )
                details = {"message": message, "related": {"hypothesis": hypothesis}}
                parts.append(
                    dataset.build_findings(
                        column, indices, outcome, stage=self.stage, rule=_RULE, **details
                    )
                )
        return Findings.concat(parts)
