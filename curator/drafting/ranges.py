"""Inference of a column's allowed range: its physical sign and rounded bounds with a margin."""

import math
import re

import numpy as np

from curator.config.column_spec import Interval
from curator.tables.units import Unit, parse_unit

_MARGIN_FACTOR = 2  # the bound over the largest magnitude
_WIDE_MARGIN_FACTOR = 10  # the same for a wide column
_WIDE_RATIO = 1000  # the largest magnitude over the low quantile, above which a column is wide
_LOW_QUANTILE = 0.05  # of magnitudes; ignores a few values near zero
_MAX_OUTLIER_FRACTION = 0.01  # of a column's cells, that a range may exclude
_OUTLIER_GAP_RATIO = 10  # between consecutive magnitudes, that separates outliers
_MAX_POSITIVE_RATIO = 20  # largest over smallest magnitude, below which zero is excluded
_MAX_MAGNITUDE = 1e300  # keeps the bound finite in float64
_MIN_ONES_COUNT = 3  # cells equal to 1 that identify a column of fractions
_MAX_ANGLE = 180  # degrees

_SIGNED_HEADER_PATTERN = re.compile(
    r"seebeck|thermopower|enthalp|formation|e_?form|potential|voltage|^charge$|moment|hall|shift"
    r"|offset|change|diff(?!us)|error|residual|delta|Δ|(?:^|[\W_])(?:log|ln)(?![a-z])",
    re.IGNORECASE,
)
_FRACTION_HEADER_PATTERN = re.compile(r"occ|frac(?!tur)|share|probab|porosity", re.IGNORECASE)
_UNBOUNDED_PERCENT_PATTERN = re.compile(
    r"elong|strain|expan|change|swell|retention|efficien", re.IGNORECASE
)


def infer_range(values: np.ndarray, header: str, unit: Unit | None) -> Interval:
    """Return a range for finite `values` that excludes rare wrong signs and extreme outliers."""
    magnitudes = _drop_outliers(np.sort(np.abs(values[values != 0])))
    if not len(magnitudes):
        return Interval()
    is_wide = magnitudes[-1] / _WIDE_RATIO > np.quantile(magnitudes, _LOW_QUANTILE)
    bound = _round_up(
        min(float(magnitudes[-1]), _MAX_MAGNITUDE)
        * (_WIDE_MARGIN_FACTOR if is_wide else _MARGIN_FACTOR)
    )
    if unit is not None and unit.offset:
        return Interval(round(-unit.offset / unit.scale, 2), bound)
    negative_count, positive_count = np.sum(values < 0), np.sum(values > 0)
    if _SIGNED_HEADER_PATTERN.search(header) or min(
        negative_count, positive_count
    ) > _MAX_OUTLIER_FRACTION * len(values):
        return Interval(-bound, bound)
    if negative_count > positive_count:
        return Interval(-bound, 0)
    if (maximum := _get_natural_maximum(values, header, unit)) and magnitudes[-1] <= maximum:
        return Interval(0, maximum)
    # Quantities such as lengths and masses stay far from zero; others may reach it.
    return Interval(
        0,
        bound,
        is_low_open=bool(values.all() and magnitudes[0] > magnitudes[-1] / _MAX_POSITIVE_RATIO),
    )


def _drop_outliers(magnitudes: np.ndarray) -> np.ndarray:
    """Cut sorted `magnitudes` at the first large gap among the highest values."""
    start = max(len(magnitudes) - 1 - int(_MAX_OUTLIER_FRACTION * len(magnitudes)), 0)
    gaps = np.flatnonzero(magnitudes[start + 1 :] / _OUTLIER_GAP_RATIO > magnitudes[start:-1])
    return magnitudes[: start + gaps[0] + 1] if len(gaps) else magnitudes


def _get_natural_maximum(values: np.ndarray, header: str, unit: Unit | None) -> float | None:
    """Return the upper bound of a fraction, a percentage or an angle, and otherwise None."""
    if unit is None:
        return (
            1
            if _FRACTION_HEADER_PATTERN.search(header) or np.sum(values == 1) >= _MIN_ONES_COUNT
            else None
        )
    percent, degree = parse_unit("%"), parse_unit("deg")
    assert percent and degree
    if (
        unit.is_convertible_to(percent)
        and unit.scale == percent.scale
        and not _UNBOUNDED_PERCENT_PATTERN.search(header)
    ):
        return 100
    return _MAX_ANGLE if unit.is_convertible_to(degree) and unit.scale == degree.scale else None


def _round_up(value: float) -> float:
    """Round `value` up to 1, 2 or 5 times a power of ten."""
    power = math.floor(math.log10(value))
    return next(bound for digit in (1, 2, 5, 10) if (bound := float(f"{digit}e{power}")) >= value)
