"""The physical limits of recognized quantities, for columns whose range no rule declares."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from curator.checks.base import FittedCheck, RowCheck
from curator.config.column_spec import Interval
from curator.core.dataset import Dataset
from curator.core.findings import FLAG, NOTE, Findings, concat_messages
from curator.core.schema import BoundColumn, BoundSchema
from curator.tables.units import parse_unit

RULE = "physical-limit"
_MAX_FAILURE_FRACTION = 0.9  # above this, the header probably names another quantity
_MAX_NEGATIVE_FRACTION = 0.2  # above this, a quantity that spans decades is probably a logarithm
_MIN_CONVENTION_COUNT = 3  # failing cells from which they can be the column's convention
_MIN_TYPICAL_FRACTION = 0.9  # of the values, for a unit's typical range to be the column's
_MIN_PLAUSIBILITY_COUNT = 10  # values; fewer do not show the unit
_TYPICAL_MARGIN = 3  # factor beyond the typical range from which a value is implausible


class Limit(NamedTuple):
    """The possible values in a column's unit, and the name of the quantity that they bound."""

    interval: Interval
    subject: str
    plausible: Interval = Interval()  # the typical range, widened


def get_physical_limits(schema: BoundSchema) -> dict[int, Limit]:
    """Return the catalog's limits by column index, for the columns with no declared range."""
    return {
        column.index: Limit(
            column.quantity.convert_limits(column.unit if column.is_unit_known else None),
            column.quantity.label,
        )
        for column in schema.measured_columns
        if column.quantity and not (column.spec and column.spec.range)
    }


@dataclass
class PhysicalLimitCheck(FittedCheck):
    """Flags each impossible value, however many cells of the column agree with it."""

    stage = "sample"
    limits: Mapping[int, Limit]

    def fit(self, sample: Dataset) -> tuple[RowCheck | None, Findings]:
        applicable, notes = {}, []
        for index, limit in self.limits.items():
            column = sample.schema.columns[index]
            values = sample.get_values(column)
            values = values[np.isfinite(values) & (values != 0)]
            failure_count = len(limit.interval.find_outside_indices(values))
            may_be_logarithm = column.quantity and column.quantity.is_logarithmic
            max_fraction = _MAX_NEGATIVE_FRACTION if may_be_logarithm else _MAX_FAILURE_FRACTION
            if failure_count < _MIN_CONVENTION_COUNT or failure_count <= max_fraction * len(values):
                applicable[index] = limit._replace(plausible=_fit_plausible_range(column, values))
                continue
            message = (
                f"{column.label} is not checked as {limit.subject}, which is"
                f" {_describe_interval(limit.interval, column)}:"
                f" {failure_count / len(values):.0%} of its values fail. Is it a logarithm, a"
                " difference or another quantity?"
            )
            notes.append(
                sample.build_findings(column, None, NOTE, stage="value", rule=RULE, message=message)
            )
        return _FittedLimitCheck(applicable) if applicable else None, Findings.concat(notes)


def _fit_plausible_range(column: BoundColumn, values: np.ndarray) -> Interval:
    """Return the widened typical range, in the usual units that nearly all `values` fit.

    The lower end is that of the most usual of these units, and the upper end is the highest.
    """
    quantity = column.quantity
    if not quantity or quantity.is_logarithmic or quantity.is_condition:
        return Interval()
    is_stated = not quantity.units or (column.unit and not column.is_unit_assumed)
    units = [column.unit] if is_stated else map(parse_unit, quantity.units)
    values = values[quantity.convert_limits(None).contains(values)]
    ranges = [
        typical
        for typical in map(quantity.convert_typical_range, units)
        if typical.contains(values).sum() > _MIN_TYPICAL_FRACTION * len(values)
    ]
    if not ranges or len(values) < _MIN_PLAUSIBILITY_COUNT:
        return Interval()
    low, high = ranges[0].low, max(typical.high for typical in ranges)
    return Interval(
        low / _TYPICAL_MARGIN if low > 0 and not quantity.is_temperature else -np.inf,
        high * _TYPICAL_MARGIN if high > 0 else np.inf,
    )


@dataclass
class _FittedLimitCheck(RowCheck):
    stage = "sample"
    limits: Mapping[int, Limit]

    def check_rows(self, dataset: Dataset) -> Findings:
        return Findings.concat(
            findings
            for index, limit in self.limits.items()
            for findings in _check_column(dataset, dataset.schema.columns[index], limit)
        )


def _check_column(dataset: Dataset, column: BoundColumn, limit: Limit) -> Iterator[Findings]:
    values = dataset.get_unflagged_values(column)
    is_possible = limit.interval.contains(values)
    is_implausible = is_possible & (values != 0) & ~limit.plausible.contains(values)
    for mask, verdict, interval, adverb in (
        (np.isfinite(values) & ~is_possible, "impossible", limit.interval, "always"),
        (is_implausible, "implausible", limit.plausible, "almost always"),
    ):
        if len(indices := np.flatnonzero(mask)):
            reason = f"{limit.subject} is {adverb} {_describe_interval(interval, column)}"
            texts = dataset.get_text(column, indices)
            yield dataset.build_findings(
                column,
                indices,
                FLAG,
                stage="value",
                rule=RULE,
                message=concat_messages(
                    f"{column.label} is ", texts, f", which is {verdict}: {reason}."
                ),
                related={"hypothesis": f"{column.label} has {verdict} values: {reason}."},
            )


def _describe_interval(interval: Interval, column: BoundColumn) -> str:
    """Describe `interval` in words, such as "at least 0 and at most 100 %"."""
    bounds = [
        f"{word} {bound:.5g}"
        for word, bound in (
            ("above" if interval.is_low_open else "at least", interval.low),
            ("below" if interval.is_high_open else "at most", interval.high),
        )
        if np.isfinite(bound)
    ]
    return f"{' and '.join(bounds)} {column.unit or ''}".rstrip()
