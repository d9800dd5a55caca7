"""The scale on which two values of a property agree if they are at most 1 apart."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from curator.config.catalog import Quantity
from curator.config.rule_spec import Tolerance
from curator.tables.units import Unit

RELATIVE_TOLERANCE = 0.05
SPREAD_TOLERANCE = 0.01  # of the interquartile range; lets values near zero agree
DECADE_TOLERANCE = 0.3  # a factor of two, for a property that spans decades
_MIN_RANGE_COUNT = 20  # values from which half their range replaces an interquartile range of 0
_MIN_OBSERVED_RATIO = 1e4  # of the 95th to the 5th percentile, for such a property
_MIN_TYPICAL_RATIO = 1e8  # of the ends of its typical range in the catalog
_MIN_ABSOLUTE_TOLERANCE = 1e-100  # keeps the position of zero finite
_MAX_POSITION = 1e7  # tolerances; bounds the integer sort keys built from positions


@dataclass(frozen=True)
class AgreementScale:
    tolerance: Tolerance
    origin: float = 0.0  # absolute zero in the property's unit, from which a percentage counts

    @classmethod
    def fit(
        cls,
        values: np.ndarray,
        unit: Unit | None,
        quantity: Quantity | None,
        tolerance: Tolerance | None = None,
    ) -> Self:
        """Return the scale for `tolerance`, which by default depends on the range of `values`."""
        origin = -unit.offset / unit.scale if unit else 0.0
        if tolerance is None and len(values) and _spans_decades(values - origin, quantity):
            tolerance = Tolerance(decades=DECADE_TOLERANCE)
        elif tolerance is None:
            spread = np.ptp(np.percentile(values, [25, 75], method="lower")) if len(values) else 0
            spread = spread or (len(values) > _MIN_RANGE_COUNT and np.ptp(values / 2))
            tolerance = Tolerance(float(f"{SPREAD_TOLERANCE * spread:.2g}"), RELATIVE_TOLERANCE)
        return cls(tolerance, origin)

    @property
    def is_logarithmic(self) -> bool:
        return self.tolerance.decades > 0

    @property
    def log_ratio(self) -> float:
        """The natural logarithm of the ratio of two large values that are 1 apart."""
        return np.log1p(self.tolerance.relative) + np.log(10) * self.tolerance.decades

    def compute_positions(self, values: np.ndarray) -> np.ndarray:
        """Return the position of each value, in tolerances."""
        magnitudes = np.abs(values - self.origin)
        step, absolute = self.log_ratio, self.tolerance.absolute
        with np.errstate(over="ignore"):
            if not step:
                if not absolute:
                    return np.unique(values, return_inverse=True)[1] * 2.0
                return np.clip(
                    (values - np.median(values)) / absolute, -_MAX_POSITION, _MAX_POSITION
                )
            # Without an absolute term, the scale is logarithmic down to the smallest magnitude.
            smallest = magnitudes[magnitudes > 0].min(initial=1.0) * RELATIVE_TOLERANCE**3
            linear_range = max(absolute / np.expm1(step) or smallest, _MIN_ABSOLUTE_TOLERANCE)
            positions = (np.log(magnitudes + linear_range) - np.log(linear_range)) / step
        return np.sign(values - self.origin) * np.minimum(positions, _MAX_POSITION)


def _spans_decades(values: np.ndarray, quantity: Quantity | None) -> bool:
    if quantity and quantity.typical.high > _MIN_TYPICAL_RATIO * quantity.typical.low > 0:
        return quantity.is_logarithmic
    if (values < 0).any() or not (values > 0).any():
        return False
    low, high = np.percentile(values[values > 0], [5, 95], method="nearest")
    return bool(high / _MIN_OBSERVED_RATIO > low)
