"""Estimate the precision of a column from its values, regardless of their spelling."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

MAX_DIGIT_COUNT = 7  # significant digits; longer values count as this long
_FLOAT_DIGIT_COUNT = 15  # decimal digits that a float64 always preserves
_POWERS_OF_TEN = 10.0 ** np.arange(-300, 309.0)
# For each five-digit integer, its digit count without trailing zeros.
_TRIMMED_DIGIT_COUNTS = np.full(100_000, 5)
for _zero_count in range(1, 6):
    _TRIMMED_DIGIT_COUNTS[:: 10**_zero_count] = 5 - _zero_count
RESOLUTION_QUANTILE = 0.2  # of last-digit units; values with trailing zeros look coarser
DIGIT_COUNT_QUANTILE = 0.8  # of digit counts, for the same reason


def get_leading_digit_place(values: np.ndarray) -> np.ndarray:
    """Return the unit of the first digit: 100 for 345, 0.01 for 0.02, and 1 for zero or NaN."""
    magnitudes = np.abs(values)
    power = np.log10(np.where(magnitudes > 1e-290, np.minimum(magnitudes, 1e308), 1.0))
    return _POWERS_OF_TEN.take((power + (300 + 1e-12)).astype(np.intp))


def count_significant_digits(
    values: np.ndarray, leading_place: np.ndarray | None = None
) -> np.ndarray:
    """Return the significant digits of each value, up to MAX_DIGIT_COUNT."""
    mantissa = np.abs(values) / (
        get_leading_digit_place(values) if leading_place is None else leading_place
    )
    integers = np.rint(np.where(mantissa < 11, mantissa, 0) * 1e9).astype(np.int64)
    head = integers // 10_000
    return np.where(
        head * 10_000 == integers, _TRIMMED_DIGIT_COUNTS.take(head % 100_000) + 1, MAX_DIGIT_COUNT
    )


class DigitSuffixes(NamedTuple):
    """Trailing digits that many values share, such as .15 in kelvins converted from Celsius."""

    resolution: float
    common: np.ndarray
    fractions: np.ndarray

    @classmethod
    def fit(cls, distinct: np.ndarray, resolution: float) -> DigitSuffixes:
        suffixes, counts = np.unique(_get_suffix(distinct, resolution), return_counts=True)
        common = (counts > 2 + len(distinct) / 500) & (suffixes > 0)
        return cls(resolution, suffixes[common], (counts[common] - 1) / len(distinct))

    def get_bin_widths(self, values: np.ndarray) -> np.ndarray | float:
        if not len(self.common):
            return 0.0
        suffixes = _get_suffix(values, self.resolution)
        index = np.minimum(np.searchsorted(self.common, suffixes), len(self.common) - 1)
        return self.resolution * self.fractions[index] * (self.common[index] == suffixes)


def _get_suffix(values: np.ndarray, resolution: float) -> np.ndarray:
    integers = np.rint(np.abs(values) / resolution * 1e4)
    return integers - np.floor(integers / 1e4) * 1e4


@dataclass(frozen=True)
class Precision:
    """A column's decimal resolution and significant digit count; the coarser one applies."""

    resolution: float
    digit_count: int
    digit_count_cdf: tuple[float, ...]
    """The fraction of distinct values with at most one digit, at most two, and so on."""
    suffixes: tuple[DigitSuffixes, ...] = ()

    @classmethod
    def fit(cls, values: np.ndarray) -> Precision:
        distinct = np.unique(values[np.isfinite(values) & (values != 0)])
        if not len(distinct):
            return cls(1.0, 1, (1.0,) * MAX_DIGIT_COUNT)
        digits = count_significant_digits(distinct)
        resolutions = get_leading_digit_place(distinct) / 10.0 ** (digits - 1)
        leading_place = float(get_leading_digit_place(np.median(np.abs(distinct))))
        return cls(
            float(np.quantile(resolutions, RESOLUTION_QUANTILE, method="higher")),
            int(np.quantile(digits, DIGIT_COUNT_QUANTILE, method="lower")),
            tuple(np.bincount(digits, minlength=MAX_DIGIT_COUNT + 1).cumsum()[1:] / len(digits)),
            tuple(
                DigitSuffixes.fit(distinct, resolution)
                for resolution in (leading_place / 10, leading_place / 100)
            ),
        )

    def get_resolutions(
        self, values: np.ndarray, leading_place: np.ndarray | None = None
    ) -> np.ndarray:
        """Return the unit of the last digit with which the column would write each value."""
        leading_place = get_leading_digit_place(values) if leading_place is None else leading_place
        resolutions = np.minimum(
            np.maximum(self.resolution, leading_place / 10.0 ** (self.digit_count - 1)),
            leading_place,
        )
        return np.where(values == 0, self.resolution, resolutions)

    def get_bin_widths(self, values: np.ndarray) -> np.ndarray:
        """Return the interval that each value represents, wider where round values are frequent."""
        leading_place = get_leading_digit_place(values)
        digits = count_significant_digits(values, leading_place) - 1
        heaping = (np.array(self.digit_count_cdf) / 10.0 ** np.arange(MAX_DIGIT_COUNT))[digits]
        bin_widths = np.maximum(
            self.get_resolutions(values, leading_place), heaping * leading_place * (values != 0)
        )
        for suffixes in self.suffixes:
            bin_widths = np.maximum(bin_widths, suffixes.get_bin_widths(values))
        return bin_widths


def compute_shortest_resolutions(values: np.ndarray) -> np.ndarray:
    """Return the unit of the last nonzero digit of each value, and 1 for integers."""
    resolutions, unresolved = get_leading_digit_place(values), np.flatnonzero(np.isfinite(values))
    for _ in range(_FLOAT_DIGIT_COUNT):
        scaled = values[unresolved] / resolutions[unresolved]
        unresolved = unresolved[np.abs(scaled - np.rint(scaled)) > 1e-15 * np.abs(scaled)]
        if not len(unresolved):
            break
        resolutions[unresolved] /= 10
    return np.minimum(resolutions, 1)


@dataclass(frozen=True)
class TypicalPrecision:
    """A decimal `resolution` or, where values span decades, a significant `digit_count`."""

    resolution: float = np.inf
    digit_count: int | None = None

    @classmethod
    def from_values(cls, values: np.ndarray) -> TypicalPrecision:
        if len(values) and not np.nan_to_num(values).any():
            return cls(resolution=0.0)  # A column of zeros was not rounded to whole numbers.
        # Whole numbers say nothing where others have decimals: their zeros were dropped.
        values = values[np.isfinite(values) & (values != np.round(values))]
        if not len(values):
            return cls()
        resolutions = compute_shortest_resolutions(values)
        decimals = np.sort(np.rint(-np.log10(resolutions)).astype(int))
        digits = (
            np.sort(np.rint(np.log10(get_leading_digit_place(values) / resolutions)).astype(int))
            + 1
        )
        middle = (len(values) - 1) // 2
        if np.bincount(digits).max() > np.bincount(decimals).max():
            return cls(digit_count=int(digits[middle]))
        return cls(resolution=10.0 ** -int(decimals[middle]))

    def get_resolutions(self, values: np.ndarray) -> np.ndarray:
        """Return the unit of the last digit if `values` were written with this precision."""
        if self.digit_count is None:
            return np.full(len(values), self.resolution)
        return np.where(
            values == 0, 0, get_leading_digit_place(values) * 10.0 ** (1 - self.digit_count)
        )
