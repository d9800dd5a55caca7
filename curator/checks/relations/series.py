"""The rule kind `series`: smoothness of curves."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import Field, PrivateAttr

from curator.checks.base import GroupCheck
from curator.checks.groups import MAX_RELATED_ROWS, format_row_list, sort_within_groups
from curator.checks.relations.curves import Curves
from curator.checks.rule import Rule
from curator.config.rule_spec import ScalarText, ScalarTextList
from curator.core.dataset import NO_INDICES, Dataset
from curator.core.findings import FLAG, NO_FINDINGS, NOTE, Findings
from curator.core.schema import BoundColumn, BoundSchema
from curator.numerics.entry_errors import CorrectionCandidate, find_common_correction
from curator.tables.cell_parser import format_like

# Deviations are natural logarithms of the ratio of a value to its interpolated value.
_MIN_DEVIATION = np.log(1.15)  # smaller deviations are measurement noise
_SPIKE_DEVIATION = np.log(1.9)  # a phase transition's peak seldom doubles a value
_GROSS_DEVIATION = 1.5  # exceeded by a wrong sign or a power of ten
_SUGGESTION_DEVIATION = 0.05  # allowed for a suggested value, in addition to the curvature
_MIN_CURVATURE_MULTIPLE = 5  # a deviation must exceed the curve's curvature by this factor
_MIN_RESOLUTION_MULTIPLE = 3  # and the cell's resolution by this factor
_MIN_POINT_COUNT = 3  # a shorter curve is not evaluated


class Spike(NamedTuple):
    """A point that deviates from its curve, and the entry error that may explain it."""

    column: BoundColumn
    expected: float
    size: float
    entry_error: CorrectionCandidate | None


class SeriesRule(Rule, GroupCheck):
    """Curves are smooth. An isolated sign flip or spike is reported on its cell, and two samples
    under one key are flagged once. Steps, peaks and gradual changes of sign pass."""

    key = "series"

    series: ScalarTextList = Field(
        min_length=1, description="The columns that vary smoothly; optional ones may be absent."
    )
    by: ScalarTextList = Field(
        [], description="The columns that tell curves apart; all but the first may be absent."
    )
    along: ScalarText = Field(description="The column that orders each curve.")
    _has_complete_key: bool = PrivateAttr(True)

    def get_required_columns(self) -> Sequence[str]:
        return [*self.series, *self.by, self.along]

    def drop_absent_columns(self, absent: Collection[str]) -> Self:
        series = [name for name in self.series if name not in absent] or self.series
        by = self.by[:1] + [name for name in self.by[1:] if name not in absent]
        rule = self.model_copy(update={"series": series, "by": by})
        rule._has_complete_key = by == self.by
        return rule

    def validate_binding(self, examples: Dataset) -> None:
        self.require_numeric_columns(examples.schema, [*self.series, self.along])

    def get_key_columns(self, schema: BoundSchema) -> Sequence[BoundColumn]:
        return [schema[name] for name in self.by]

    @np.errstate(all="ignore")
    def check_rows(self, dataset: Dataset) -> Findings:
        codes = dataset.get_group_codes(self.get_key_columns(dataset.schema))
        x = dataset.get_unflagged_values(dataset.schema[self.along])
        order = sort_within_groups(codes, x)
        ordered_codes = codes[order]

        def get_related(index: int) -> dict[str, Any]:
            start, end = ordered_codes.searchsorted([codes[index], codes[index] + 1])
            members = order[start:end][: MAX_RELATED_ROWS + 1]
            rows = dataset.row_numbers[members[members != index][:MAX_RELATED_ROWS]].tolist()
            return {"rows": rows, "columns": [dataset.schema[self.along].header]}

        curves_by_column, conflicts, zigzags = {}, NO_INDICES, NO_INDICES
        for column in (dataset.schema[name] for name in self.series):
            y = dataset.get_unflagged_values(column)
            if len(indices := order[np.isfinite(y[order])]):
                curves = Curves(codes[indices], x[indices], y[indices])
                curves_by_column[column] = indices, curves
                conflicts = np.union1d(conflicts, indices[curves.find_conflicts()])
                zigzags = np.union1d(zigzags, indices[curves.find_zigzags()])
        if not curves_by_column:
            return NO_FINDINGS
        merged_indices = np.concatenate([conflicts, zigzags])
        merged_codes, first = np.unique(codes[merged_indices], return_index=True)
        findings = [
            self._report_merged_samples(dataset, index, rank < len(conflicts), get_related(index))
            for rank, index in zip(first, merged_indices[first], strict=True)
        ]
        failed_count = len(findings) * self._has_complete_key
        spikes: dict[int, list[Spike]] = {}
        is_evaluated = np.zeros(len(dataset), bool)
        is_evaluated[merged_indices[first]] = True
        for column, (indices, curves) in curves_by_column.items():
            is_evaluated[indices] |= np.bincount(curves.codes)[curves.codes] >= _MIN_POINT_COUNT
            mask = ~curves.repeated & ~np.isin(curves.codes, merged_codes)
            for index, spike in _find_spikes(dataset, column, indices[mask], curves.take(mask)):
                spikes.setdefault(index, []).append(spike)
        for index in sorted(spikes):
            if selected := _select_spike(spikes[index]):
                findings.append(self._report_spike(dataset, index, selected, get_related(index)))
                failed_count += 1
        return Findings.concat([*findings, self.count_rows(is_evaluated.sum(), failed_count)])

    def _report_merged_samples(
        self, dataset: Dataset, index: int, has_conflict: bool, related: dict[str, Any]
    ) -> Findings:
        key = " and ".join(column.label for column in self.get_key_columns(dataset.schema))
        evidence = "give different values at one" if has_conflict else "zigzag along"
        message = (
            f"This row and {format_row_list(related['rows'])} share their {key or 'series'} but"
            f" {evidence} {dataset.schema[self.along].label}: two samples merged into one? Check"
            " what tells them apart."
        )
        outcome = FLAG if self._has_complete_key else NOTE
        return self.report_rows(dataset, [index], outcome, message=message, related=related)

    def _report_spike(
        self, dataset: Dataset, index: int, spike: Spike, related: dict[str, Any]
    ) -> Findings:
        column, expected, _, entry_error = spike
        cell = dataset.get_text(column, np.array([index]))[0].as_py().strip()
        suggestion, advice = None, "a lone spike? Check it against the source."
        if entry_error:
            suggestion = format_like(entry_error.value, cell)
            advice = f"{entry_error.kind}? Suggested {suggestion}."
        message = (
            f"{column.label} is {cell}, but its series along {dataset.schema[self.along].label}"
            f" gives about {format_like(expected, '100')}: {advice}"
        )
        return self.report_failures(
            dataset, column, [index], message=message, suggestion=suggestion, related=related
        )


def _find_spikes(
    dataset: Dataset, column: BoundColumn, indices: np.ndarray, curves: Curves
) -> Iterator[tuple[int, Spike]]:
    """Yield the row index and spike of each point that deviates from a smooth curve."""
    if not len(indices):
        return
    expected, size, curvature, is_interior, is_spike, is_confirmed = curves.compute_deviations()
    is_sharp = (size > _MIN_DEVIATION) & (size > _MIN_CURVATURE_MULTIPLE * curvature)
    points = np.flatnonzero(is_sharp & (is_interior | is_confirmed))
    noise = _MIN_RESOLUTION_MULTIPLE * np.nan_to_num(
        dataset.get_resolutions(column, indices[points])
    )
    is_spike = is_spike & is_confirmed
    for point in points[np.abs(curves.y - expected)[points] > noise]:
        margin = _SUGGESTION_DEVIATION + curvature[point]
        low, high = np.sort(expected[point] * np.exp([-margin, margin]))
        is_large = size[point] > 2 * _MIN_DEVIATION
        entry_error = find_common_correction(curves.y[point], low, high) if is_large else None
        # Any other point may be part of a step or a peak, so only a gross entry error counts.
        if is_spike[point] or (entry_error and size[point] > _GROSS_DEVIATION):
            yield indices[point], Spike(column, expected[point], size[point], entry_error)


def _select_spike(spikes: list[Spike]) -> Spike | None:
    """Select the erroneous cell among one row's spikes, or None.

    A phase transition affects several columns at once. An entry error affects one column and
    those derived from it.
    """
    for spike in spikes:
        if spike.entry_error and spike.size > _GROSS_DEVIATION:
            return spike
    is_error = spikes[0].entry_error or spikes[0].size > _SPIKE_DEVIATION
    return spikes[0] if len(spikes) == 1 and is_error else None
