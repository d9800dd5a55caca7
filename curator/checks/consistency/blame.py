"""Chooses which number of a failed relation is wrong."""

import math
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

_MAX_DECIMAL_SHIFT = 6  # places
_MAX_TEXT_LENGTH = 25  # characters of a number whose edits are enumerated
# The log-odds that an edit gives to its cell. Kinds with few candidates rarely fit by chance.
RARE_EDIT_WEIGHT = 4.0  # a sign, the decimal point, an extra digit, two swapped digits
_MISSING_DIGIT_WEIGHT = 2.5
_WRONG_DIGIT_WEIGHT = 2.0
_ZERO_WEIGHT = 3.0  # a zero often stands for an unknown value
_NUMBER = re.compile(r"-?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?")
_DECILES = (0.1, 0.9)
_MIN_RELATIVE_SCALE = 0.01  # of the center, for a column that is nearly constant
_TAIL_EXPONENT = 2  # of Student's t with 3 degrees of freedom


class Edit(NamedTuple):
    text: str
    weight: float


class Suspect(NamedTuple):
    """A number, the value that would satisfy the relation, and what other rows predict for it."""

    text: str
    value: float
    implied: float
    tolerance: float  # of `implied`
    center: float = 0.0
    scale: float = math.inf


def compute_ranges(values: np.ndarray) -> np.ndarray:
    """Return the interdecile range of each column of `values`."""
    return np.ptp(np.quantile(values, _DECILES, axis=0), axis=0)


def describe_columns(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's center and scale. A column of zeros gets the smallest other scale."""
    centers = np.median(values, axis=0)
    scales = np.maximum(compute_ranges(values) / 2, _MIN_RELATIVE_SCALE * np.abs(centers))
    return centers, np.where(scales > 0, scales, scales[scales > 0].min(initial=np.inf))


def _iter_edits(text: str) -> Iterator[Edit]:
    yield Edit(text[1:] if text[0] == "-" else f"-{text}", RARE_EDIT_WEIGHT)
    for shift in range(-_MAX_DECIMAL_SHIFT, _MAX_DECIMAL_SHIFT + 1):
        yield Edit(f"{Decimal(text).scaleb(shift):f}", RARE_EDIT_WEIGHT)
    for index, character in enumerate(text):
        before, after = text[:index], text[index + 1 :]
        if character.isdigit():
            yield Edit(before + after, RARE_EDIT_WEIGHT)
            if swap := re.match(r"(\.?)(\d)(.*)", after):
                yield Edit(before + swap[2] + swap[1] + character + swap[3], RARE_EDIT_WEIGHT)
            yield from (Edit(f"{before}{digit}{after}", _WRONG_DIGIT_WEIGHT) for digit in range(10))
    for index in range(text[0] == "-", len(text) + 1):
        for digit in range(10):
            yield Edit(f"{text[:index]}{digit}{text[index:]}", _MISSING_DIGIT_WEIGHT)


def find_edit(text: str, target: float, tolerance: float) -> Edit | None:
    """Return the likeliest single edit of the number `text` that is within `tolerance` of `target`.

    >>> find_edit("13073", 13.2, 1).text
    '13.073'
    """
    text = text.strip().replace(",", ".")
    if not _NUMBER.fullmatch(text):
        return None
    if "e" in text.lower():
        text = f"{Decimal(text):f}"
    if len(text) > _MAX_TEXT_LENGTH:
        return None
    fitting = [
        edit
        for edit in _iter_edits(text)
        if edit.text.strip("-.") and abs(float(edit.text) - target) <= tolerance
    ]
    best = max(fitting, key=lambda e: (e.weight, -abs(float(e.text) - target)), default=None)
    return best and best._replace(text=f"{Decimal(best.text):f}")


def score_suspect(suspect: Suspect) -> tuple[float, Edit | None]:
    """Return the log-odds that `suspect` is the wrong number, and the edit that repairs it."""

    def compute_surprise(value: float) -> float:
        distance = (value - suspect.center) / suspect.scale
        return _TAIL_EXPONENT * math.log1p(distance * distance / 3)

    gain = compute_surprise(suspect.value) - compute_surprise(suspect.implied)
    if suspect.value == 0:
        return gain + _ZERO_WEIGHT * (gain >= 0), None
    edit = find_edit(suspect.text, suspect.implied, suspect.tolerance)
    if edit is None:
        return gain, None
    error = abs(float(edit.text) - suspect.implied)
    return gain + edit.weight - (error and error / suspect.tolerance), edit


def choose_suspect(suspects: Sequence[Suspect]) -> tuple[int, Edit | None]:
    """Return the index of the likeliest wrong number, the first of equals, and its edit."""
    scores = [score_suspect(suspect) for suspect in suspects]
    index = max(range(len(scores)), key=lambda item: scores[item][0])
    return index, scores[index][1]
