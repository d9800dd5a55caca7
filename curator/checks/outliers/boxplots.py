"""Stage 1: univariate outliers beyond box-plot fences, adjusted for skewed columns."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from curator.checks.base import ColumnsCheck, FittedCheck, RowCheck
from curator.checks.outliers.medcouple import compute_medcouple
from curator.checks.outliers.quota import compute_quota
from curator.core.dataset import Dataset
from curator.core.findings import NO_FINDINGS, NOTE, Findings, concat_messages
from curator.core.schema import BoundColumn
from curator.numerics.thresholds import compute_threshold

PLAIN_RULE, ADJUSTED_RULE = "boxplot", "adjusted-boxplot"
_MIN_DISTINCT_COUNT = 7  # with fewer levels, a rare level is not an outlier
_MIN_SKEW = 0.1  # medcouple below which a column counts as symmetric
_QUANTILE_COUNT = 2000  # enough to fix the medcouple to three decimals
_MIN_QUOTA = 10  # notes allowed per rule, however small the table is
_WHISKER_LENGTH = 1.5  # interquartile ranges, after Tukey
_SKEW_SIGNIFICANCE = 2.2  # two standard errors of the medcouple, times sqrt(n)


class Fences(NamedTuple):
    rule: str
    low: float
    high: float
    spread: float
    mode: float  # a value so frequent that the box is drawn without it, or NaN

    def compute_excess(self, values: np.ndarray) -> np.ndarray:
        """Return each value's distance outside the fences in interquartile ranges; <= 0 inside."""
        beyond = np.maximum(self.low - values, values - self.high) / self.spread
        return np.where(np.isnan(values) | (values == self.mode), 0, beyond)


def compute_fences(values: np.ndarray) -> Fences | None:
    """Return Tukey's fences, or Hubert and Vandervieren's if `values` are clearly skewed.

    Return None for a column with few distinct values.
    """
    values = np.sort(values[np.isfinite(values)])
    levels, counts = np.unique(values, return_counts=True)
    if len(levels) < _MIN_DISTINCT_COUNT:
        return None
    mode = levels[counts.argmax()] if counts.max() > max(len(values) / 4, 4) else np.nan
    values = values[values != mode]
    first, third = np.quantile(values, [0.25, 0.75])
    if not (spread := third - first):
        return None
    skew = compute_medcouple(values[:: len(values) // _QUANTILE_COUNT + 1])
    # A symmetric column's medcouple has a standard error of about 1.1 / sqrt(n).
    if abs(skew) <= max(_MIN_SKEW, _SKEW_SIGNIFICANCE / np.sqrt(len(values))):
        return Fences(
            PLAIN_RULE,
            first - _WHISKER_LENGTH * spread,
            third + _WHISKER_LENGTH * spread,
            spread,
            mode,
        )
    down, up = _WHISKER_LENGTH * spread * np.exp(skew * np.array([-4, 3] if skew > 0 else [-3, 4]))
    return Fences(ADJUSTED_RULE, first - down, third + up, spread, mode)


class BoxPlotCheck(FittedCheck):
    """Fits fences to every measured column, with thresholds that keep within the quota."""

    stage = "value"

    @np.errstate(all="ignore")
    def fit(self, sample: Dataset) -> tuple[RowCheck | None, Findings]:
        if not sample.schema.ruleset.anomalies.share:
            return None, NO_FINDINGS
        fences_by_column, outside = {}, {}
        for column in sample.schema.measured_columns:
            if fences := compute_fences(values := sample.get_unflagged_values(column)):
                excess = fences.compute_excess(values)
                fences_by_column[column], outside[column] = fences, excess[excess > 0]
        thresholds: dict[BoundColumn, tuple[Fences, float]] = {}
        for rule in (PLAIN_RULE, ADJUSTED_RULE):
            rule_columns = [
                column for column, fences in fences_by_column.items() if fences.rule == rule
            ]
            max_count = _compute_column_quota(
                [len(outside[column]) for column in rule_columns],
                max(compute_quota(sample), _MIN_QUOTA),
            )
            thresholds |= {
                column: (
                    fences_by_column[column],
                    max(compute_threshold(outside[column], max_count), 1e-9),
                )
                for column in rule_columns
            }
        return _FenceCheck(thresholds), NO_FINDINGS


def _compute_column_quota(counts: list[int], total: int) -> int:
    """Return the max-min fair limit on one column's notes, given `total` for all columns."""
    for rank, count in enumerate(sorted(counts)):
        if count * (len(counts) - rank) > total:
            return max(total // (len(counts) - rank), 1)
        total -= count
    return max(counts, default=0)


class _FenceCheck(ColumnsCheck):
    stage = "value"

    def __init__(self, thresholds: Mapping[BoundColumn, tuple[Fences, float]]) -> None:
        super().__init__(list(thresholds))
        self.thresholds = thresholds

    @np.errstate(all="ignore")
    def check_column(self, dataset: Dataset, column: BoundColumn) -> Findings:
        fences, threshold = self.thresholds[column]
        if not len(
            indices := np.flatnonzero(
                fences.compute_excess(dataset.get_unflagged_values(column)) > threshold
            )
        ):
            return NO_FINDINGS
        plot = "box plot" if fences.rule == PLAIN_RULE else "skew-adjusted box plot"
        suffix = (
            f", outside the fences of its {plot}, {fences.low:.4g} to {fences.high:.4g}: unusual, "
            "which need not mean wrong."
        )
        message = concat_messages(f"{column.label} is ", dataset.get_text(column, indices), suffix)
        return dataset.build_findings(
            column, indices, NOTE, stage=self.stage, rule=fences.rule, message=message
        )
