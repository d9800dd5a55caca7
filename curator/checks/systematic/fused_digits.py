"""Detection of numbers fused with an uncertainty, a range or a footnote: 3500±300 as 3500300."""

from typing import NamedTuple

import numpy as np

from curator.checks.systematic.blocks import CellBlock
from curator.checks.systematic.value_counts import ColumnValues
from curator.numerics.precision import compute_shortest_resolutions, count_significant_digits

_RULE = "fused-digits"
_MIN_VALUE_COUNT = 20  # distinct values needed to estimate the upper tail
_MAX_FUSED_FRACTION = 0.1  # of the distinct values
_MAX_FUSED_COUNT = 1000  # distinct values examined in a column
_TAIL_FRACTION, _TAIL_COUNT_RANGE = 0.1, (8, 200)  # of the distinct values that estimate the tail
_MIN_GAP_RATIO = 2.0  # of a fused number to the largest sound one
_MIN_TAIL_DISTANCE = 3.5  # logarithm of that ratio, in units of the tail's mean excess
_MIN_CERTAIN_DISTANCE = 7.0  # the same for the cell that establishes the error in a column
_RANGE_MARGIN = 1.3  # factor by which a repaired value may exceed the sound values
_MIN_VALUE_DIGITS = 2  # digits before the fused part
_MIN_CERTAIN_DIGITS = 3  # the same for an uncertainty or footnote that establishes the error
_MAX_RANGE_RATIO = 1.5  # of a range's upper bound to its lower bound
_MAX_UNCERTAINTY_FRACTION = 0.25  # of the value
_MAX_UNCERTAINTY_DIGITS = 2  # significant digits
_NEIGHBOR_COUNT = 5  # sound values on each side that show the usual decimals
_MAX_DECIMAL_FRACTION = 0.3  # of those values; if more have decimals, a point may be lost instead
_MAX_EXACT_INTEGER = 1e15


class _Split(NamedTuple):
    reading: str  # the cell as it was probably printed
    suggestion: str | None  # None if the digits split in several ways
    is_certain: bool  # no lost decimal point explains the number as well


def find_fused_digits(data: ColumnValues) -> CellBlock | None:
    """Return the integers far above a column's range that split into a value and a suffix."""
    if len(data.distinct) < _MIN_VALUE_COUNT or data.column.role != "quantity":
        return None
    magnitudes = data.distinct if data.distinct[0] > 0 else np.sort(np.abs(data.distinct))
    sound_count, tail_scale = _find_upper_gap(magnitudes)
    sound, splits, is_established = magnitudes[:sound_count], {}, False
    for magnitude in magnitudes[sound_count:].tolist():
        if split := _split_number(magnitude, sound):
            splits[magnitude] = split
            distance = np.log(magnitude / sound[-1]) / tail_scale
            is_established |= split.is_certain and distance >= _MIN_CERTAIN_DISTANCE
    if not is_established:
        return None
    indices = np.flatnonzero(np.isin(np.abs(data.values), list(splits)))
    values = data.values[indices].tolist()
    texts = [splits[abs(value)].suggestion for value in values]
    example = splits[max(splits, key=lambda magnitude: (splits[magnitude].is_certain, magnitude))]
    return CellBlock(
        _RULE,
        f"{data.column.label} is otherwise at most {sound[-1]:.4g}, and its larger numbers read"
        f" as two, such as {example.reading}.",
        "fused with an uncertainty or a range, or a lost decimal point",
        data.column,
        data.row_numbers[indices],
        suggestions=[
            text and "-" * (value < 0) + text for value, text in zip(values, texts, strict=True)
        ],
    )


def _find_upper_gap(magnitudes: np.ndarray) -> tuple[int, float]:
    """Return the count of ascending `magnitudes` below the lowest wide gap, and their tail scale.

    The upper tail is modeled as exponential in the logarithm, so that a column that spans decades
    needs a wider gap.
    """
    count = len(magnitudes)
    tail_count = int(np.clip(_TAIL_FRACTION * count, *_TAIL_COUNT_RANGE))
    first = count - min(int(_MAX_FUSED_FRACTION * count), _MAX_FUSED_COUNT)
    ratios = magnitudes[first:] / magnitudes[first - 1 : -1]
    for index in (first + np.flatnonzero(ratios >= _MIN_GAP_RATIO)).tolist():
        tail = np.log(magnitudes[index - tail_count - 1 : index])
        scale = float(np.mean(tail[1:] - tail[0]))
        if np.log(magnitudes[index]) - tail[-1] >= _MIN_TAIL_DISTANCE * scale:
            return index, scale
    return count, 1.0


def _split_number(magnitude: float, sound: np.ndarray) -> _Split | None:
    """Return the best reading of the integer `magnitude` as a value like `sound` and a suffix."""
    if magnitude % 1 or magnitude >= _MAX_EXACT_INTEGER:
        return None
    digits, splits = f"{magnitude:.0f}", []
    for length in range(_MIN_VALUE_DIGITS, len(digits)):
        value, suffix = int(digits[:length]), int(digits[length:])
        if (
            digits[length] == "0"
            or not sound[0] / _RANGE_MARGIN < value < sound[-1] * _RANGE_MARGIN
        ):
            continue
        position = sound.searchsorted(value)
        neighbors = sound[max(position - _NEIGHBOR_COUNT, 0) : position + _NEIGHBOR_COUNT]
        # The resolution that the number would have with a decimal point before the suffix.
        resolution = 10.0 ** -len(digits[length:].rstrip("0"))
        is_as_fine = compute_shortest_resolutions(neighbors) < 2 * resolution
        is_certain = is_as_fine.mean() <= _MAX_DECIMAL_FRACTION
        if value < suffix <= _MAX_RANGE_RATIO * value:
            middle = f"{(value + suffix) / 2:g}"
            splits.append((0, _Split(f"{value}–{suffix}", middle, is_certain)))
        elif (
            suffix <= _MAX_UNCERTAINTY_FRACTION * value
            and count_significant_digits(np.array([suffix]))[0] <= _MAX_UNCERTAINTY_DIGITS
        ):
            is_certain &= length >= _MIN_CERTAIN_DIGITS
            splits.append((1, _Split(f"{value}±{suffix}", str(value), is_certain)))
    if not splits:
        return None
    rank, best = min(splits, key=lambda item: item[0])
    return best._replace(suggestion=None) if rank and splits[1:] else best
