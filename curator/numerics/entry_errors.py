"""Entry-error models: the true values from which an observed number could have come.

A weight is the probability that an error in the true value gives exactly the observed one, given
that the cell is wrong. The weights of one true value sum to about 0.7. The rest belongs to errors
that lose the value, such as a placeholder or a copy of another cell.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from curator.numerics.precision import get_leading_digit_place

PLACEHOLDERS = {
    0.0: 0.4,
    -1.0: 0.12,
    **dict.fromkeys([999.0, -999.0, 9999.0, -9999.0], 0.08),
    **dict.fromkeys([1.0, 99.0, -99.0, -9.0, 99999.0, -99999.0, 999.9, -999.25], 0.02),
}
"""Numbers that stand for a missing value, each with its fraction of all placeholders."""

_FACTOR_ERRORS = [  # Each may have been applied either way.
    (10, 0.05, "a slipped decimal point"),
    (100, 0.02, "a factor of 100, as between per cent and a fraction"),
    (1e3, 0.025, "a factor of 1000, as from a wrong unit prefix"),
    (1e4, 0.002, "a factor of 10⁴, as from a wrong unit or exponent"),
    (1e5, 0.001, "a factor of 10⁵, as from a wrong unit or exponent"),
    (1e6, 0.003, "a factor of 10⁶, as from a wrong unit prefix"),
    (1e9, 0.001, "a factor of 10⁹, as from a wrong unit prefix"),
    (2, 0.015, "a factor of 2"),
    *((z, 0.003, f"a factor of {z}, as between a cell and a formula unit") for z in (3, 4, 6, 8)),
    *(
        (factor, weight, f"a factor of {factor:.3g}, as between {units}")
        for factor, weight, units in [
            (96.485, 0.002, "eV and kJ/mol"),
            (23.061, 0.001, "eV and kcal/mol"),
            (4.184, 0.002, "calories and joules"),
            (13.6057, 0.001, "eV and rydbergs"),
            (27.2114, 0.001, "eV and hartrees"),
            (1.88973, 0.001, "ångströms and bohrs"),
            (6.89476, 0.001, "MPa and ksi"),
            (9.80665, 0.001, "newtons and kilograms-force"),
            (57.29578, 0.001, "degrees and radians"),
            (2.302585, 0.001, "natural and common logarithms"),
            (3.6, 0.001, "mAh and coulombs"),
            (60, 0.001, "hours, minutes and seconds"),
        ]
    ),
]
_AFFINE_ERRORS = [  # true = factor * written + offset
    (-1.0, 0.0, 0.07, "a wrong sign"),
    (1.0, 273.15, 0.01, "degrees Celsius written for kelvins"),
    (1.0, -273.15, 0.01, "kelvins written for degrees Celsius"),
    (1 / 1.8, -32 / 1.8, 0.001, "degrees Fahrenheit written for Celsius"),
    *(
        (factor, 0.0, weight, kind)
        for magnitude, weight, kind in _FACTOR_ERRORS
        for factor in (magnitude, 1 / magnitude)
    ),
]
# Columns of `CorrectionCandidates` for confused temperature scales: the errors with an offset.
TEMPERATURE_ERROR_INDICES = [
    index for index, (_, offset, *_) in enumerate(_AFFINE_ERRORS) if offset
]
_AFFINE_COEFFICIENTS = np.array([error[:3] for error in _AFFINE_ERRORS]).T[..., None]
_AFFINE_KINDS = [error[3] for error in _AFFINE_ERRORS]
_DIGITS = np.arange(10)[:, None]
_MIN_COMMON_WEIGHT = 0.02  # the rarer errors together would fit any value
_RECIPROCAL_WEIGHT = 0.003
_LOGARITHM_WEIGHT = 0.002
_MAX_LOGARITHM = 30  # a larger number is not taken for a logarithm
_SWAP_WEIGHTS = (0.004, 0.035, 0.03, 0.01)  # by digit, from the zero before the first one
_SUBSTITUTION_WEIGHTS = (0.002, 0.005, 0.004, 0.001)  # likewise
_DOUBLED_DIGIT_WEIGHT = 0.012
_LOST_DIGIT_WEIGHT = 0.006


class CorrectionCandidate(NamedTuple):
    """A true value that an entry error would turn into the observed one."""

    value: float
    kind: str
    weight: float
    jacobian: float
    """|d true / d observed|, which converts the observed rounding error to the candidate's."""


class CorrectionCandidates(NamedTuple):
    """Candidates by observed number and entry error; the weight is 0 where none exists."""

    values: np.ndarray
    kinds: tuple[str, ...]
    weights: np.ndarray
    jacobians: np.ndarray


class _CorrectionGroup(NamedTuple):
    """Related entry errors. The arrays broadcast to (entry error, observed number)."""

    values: np.ndarray
    kinds: Sequence[str]
    weights: np.ndarray | float
    jacobians: np.ndarray | float = 1.0


def invert_entry_errors(observed: np.ndarray) -> CorrectionCandidates:
    """Apply the inverse of every entry error to each finite number in `observed`."""
    with np.errstate(all="ignore"):
        groups = list(_iter_corrections(observed))
    kinds = tuple(kind for group in groups for kind in group.kinds)
    corrected, weights, jacobians = (np.empty((len(kinds), len(observed))) for _ in range(3))
    end = 0
    for group in groups:
        rows = slice(end, end := end + len(group.kinds))
        corrected[rows], weights[rows], jacobians[rows] = (
            group.values,
            group.weights,
            group.jacobians,
        )
    is_impossible = ~np.isfinite(corrected) | (corrected == observed) | (corrected == 0)
    is_impossible |= (observed == 0) | (weights <= 0)
    for table, default in ((corrected, observed), (weights, 0.0), (jacobians, 1.0)):
        np.copyto(table, default, where=is_impossible)
    return CorrectionCandidates(corrected.T, kinds, weights.T, jacobians.T)


@cache
def list_digit_errors() -> frozenset[str]:
    """Return the descriptions of the entry errors that change, swap, add or drop a digit."""
    return frozenset(kind for group in _iter_digit_corrections(np.ones(1)) for kind in group.kinds)


def list_correction_candidates(observed: float) -> list[CorrectionCandidate]:
    """Return the possible true values of `observed`, the most probable entry error first.

    >>> [item.kind for item in list_correction_candidates(0.52) if item.value == 0.25]
    ['two digits swapped']
    """
    values, kinds, weights, jacobians = invert_entry_errors(np.array([float(observed)]))
    candidates = (
        CorrectionCandidate(float(f"{value:.12g}"), kind, float(weight), float(jacobian))
        for value, kind, weight, jacobian in zip(
            values[0], kinds, weights[0], jacobians[0], strict=True
        )
        if weight
    )
    return sorted(candidates, key=lambda candidate: -candidate.weight)


def find_common_correction(observed: float, low: float, high: float) -> CorrectionCandidate | None:
    """Return the most probable common correction of `observed` within [`low`, `high`]."""
    in_range = (
        candidate
        for candidate in list_correction_candidates(observed)
        if low <= candidate.value <= high
    )
    return next(
        (candidate for candidate in in_range if candidate.weight >= _MIN_COMMON_WEIGHT), None
    )


def _iter_corrections(observed: np.ndarray) -> Iterator[_CorrectionGroup]:
    factors, offsets, weights = _AFFINE_COEFFICIENTS
    yield _CorrectionGroup(factors * observed + offsets, _AFFINE_KINDS, weights, np.abs(factors))
    yield _CorrectionGroup(
        1 / observed,
        ["a reciprocal, as of resistivity for conductivity"],
        _RECIPROCAL_WEIGHT,
        1 / observed**2,
    )
    powers = 10**observed
    yield _CorrectionGroup(
        powers,
        ["a logarithm written for the value"],
        _LOGARITHM_WEIGHT * (np.abs(observed) < _MAX_LOGARITHM),
        powers * np.log(10),
    )
    signs = np.sign(observed)
    for group in _iter_digit_corrections(np.abs(observed)):
        yield group._replace(values=signs * group.values)


def _iter_digit_corrections(magnitude: np.ndarray) -> Iterator[_CorrectionGroup]:
    # By digit, from the zero before the first one.
    units = get_leading_digit_place(magnitude) / np.array([0.1, 1, 10, 100, 1000])[:, None]
    prefixes = np.floor(magnitude / units + 1e-7)
    digits = prefixes % 10
    yield _CorrectionGroup(
        magnitude + (digits[1:] - digits[:-1]) * (units[:-1] - units[1:]),
        ["two digits swapped"] * len(_SWAP_WEIGHTS),
        np.array(_SWAP_WEIGHTS)[:, None],
    )
    for index, weight in enumerate(_SUBSTITUTION_WEIGHTS):
        kinds = ["one wrong digit" if index else "a lost first digit"] * len(_DIGITS)
        yield _CorrectionGroup(magnitude + (_DIGITS - digits[index]) * units[index], kinds, weight)
    # In the whole part a digit more or less moves those before it, else those after.
    is_integer_part = units >= 1
    for index in (1, 2, 3):
        left = prefixes[index] * units[index]
        right = magnitude - left
        tail = right - digits[index + 1] * units[index + 1]
        yield _CorrectionGroup(
            np.where(is_integer_part[index + 1], left / 10 + tail, left + tail * 10),
            ["a doubled digit"],
            _DOUBLED_DIGIT_WEIGHT * (digits[index] == digits[index + 1]),
            np.where(is_integer_part[index + 1], 1.0, 10.0),
        )
        if index < 3:
            inserted = _DIGITS * units[index]
            yield _CorrectionGroup(
                np.where(
                    is_integer_part[index],
                    left * 10 + inserted + right,
                    left + (inserted + right) / 10,
                ),
                ["a lost digit"] * len(_DIGITS),
                _LOST_DIGIT_WEIGHT,
                np.where(is_integer_part[index], 1.0, 0.1),
            )
