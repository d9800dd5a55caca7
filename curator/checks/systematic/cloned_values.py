"""Detection of one value in the rows of many unrelated substances.

A row that is started as a copy of another keeps the values that nobody replaces.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from curator.checks.scanner import TableScanner
from curator.checks.systematic.blocks import CellBlock, format_rows
from curator.checks.systematic.value_counts import ColumnValues
from curator.core.dataset import Dataset
from curator.core.findings import FLAG, NOTE
from curator.core.schema import BoundColumn
from curator.numerics.precision import count_significant_digits

_RULE = "cloned-value"
_MIN_CLONE_COUNT = 5  # rows with one value
_MIN_DISTINCT_COUNT = 8  # a column with fewer values holds levels, not measurements
_MIN_TEMPLATE_COUNT = 15  # rows with the most frequent value, in a column filled from a template
_MIN_TEMPLATE_FRACTION = 0.25  # the same, as a fraction of the column's values
_MIN_CLONE_FRACTION = 0.015  # of the values, for each other clone in such a column
_MIN_SINGLETON_FRACTION = 0.3  # of the distinct values; measurements mostly occur once
_MIN_TEMPLATE_DIGITS = 2  # significant digits; one digit is a nominal value
_MIN_SPIKE_DIGITS = 4  # significant digits of a value that cannot repeat by chance
_MIN_SPIKE_RATIO = 5  # count of such a value relative to the mean count of the values near it
_MAX_SPIKE_COUNT = 20  # rows; more may share a constant, such as a monatomic gas's heat capacity
_NEIGHBOR_COUNT = 10  # distinct values on each side that give that mean
_MAX_OTHER_REPEAT_FRACTION = 0.1  # of values; in a column with more, repeats are a convention
_MAX_EXAMINED_ROW_COUNT = 500  # rows of one value that are compared with each other
_MIN_SUBSTANCE_FRACTION = 0.6  # distinct names or formulas per row, among unrelated rows
_MIN_SHARED_LABEL_FRACTION = 0.8  # of the rows, with a label that explains their equal values
_MIN_LABEL_LIFT = 2  # that fraction relative to the label's frequency in the table


class CloneCandidate(NamedTuple):
    column: BoundColumn
    value: float
    row_numbers: np.ndarray
    is_template: bool  # the column is mostly clones


def iter_clone_candidates(data: ColumnValues) -> Iterator[CloneCandidate]:
    """Yield the values that are too frequent for a measurement."""
    quantity, counts = data.column.quantity, data.counts
    if len(counts) < _MIN_DISTINCT_COUNT or counts.max() < _MIN_CLONE_COUNT:
        return
    if quantity and (quantity.is_condition or quantity.is_integer or "angle" in quantity.key):
        return
    frequent = np.flatnonzero(counts >= _MIN_CLONE_COUNT)
    digit_counts = count_significant_digits(data.distinct[frequent])
    is_template = bool(
        quantity
        and counts.max() >= max(_MIN_TEMPLATE_COUNT, _MIN_TEMPLATE_FRACTION * counts.sum())
        and np.mean(counts == 1) >= _MIN_SINGLETON_FRACTION
        and digit_counts[counts[frequent].argmax()] >= _MIN_TEMPLATE_DIGITS
    )
    if is_template:
        frequent = frequent[counts[frequent] >= _MIN_CLONE_FRACTION * counts.sum()]
    else:
        frequent = frequent[digit_counts >= _MIN_SPIKE_DIGITS]
        other_counts = np.delete(counts, frequent)
        is_unique = (other_counts - 1).sum() < _MAX_OTHER_REPEAT_FRACTION * other_counts.sum()
        frequent = frequent[_is_spike(counts, frequent)] if is_unique else frequent[:0]
    for value in data.distinct[frequent]:
        yield CloneCandidate(
            data.column, value, data.row_numbers[data.values == value], is_template
        )


def _is_spike(counts: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """Whether each count at `indices` far exceeds those of the nearest distinct values."""
    offsets = np.r_[-_NEIGHBOR_COUNT:0, 1 : _NEIGHBOR_COUNT + 1]
    neighbor_counts = counts[(indices[:, None] + offsets) % len(counts)]
    return counts[indices] >= _MIN_SPIKE_RATIO * np.median(neighbor_counts, axis=1)


def confirm_clones(
    candidates: Sequence[CloneCandidate], scanner: TableScanner
) -> Iterator[CellBlock]:
    """Yield the `candidates` whose rows are different substances with no label in common."""
    if not candidates:
        return
    examined = [candidate.row_numbers[:_MAX_EXAMINED_ROW_COUNT] for candidate in candidates]
    rows, sample = scanner.take_rows(np.concatenate(examined)), scanner.sample
    substances = [column for column in rows.schema.columns if column.role in ("name", "formula")]
    for candidate, row_numbers in zip(candidates, examined, strict=True):
        indices = rows.get_row_indices(row_numbers)
        substance_counts = [
            len(np.unique(rows.encode_values(column).codes[indices])) for column in substances
        ]
        if substances and max(substance_counts) < _MIN_SUBSTANCE_FRACTION * len(indices):
            continue
        if not candidate.is_template and _is_explained(candidate, rows, indices, sample):
            continue
        column, count = candidate.column, len(candidate.row_numbers)
        text = rows.get_text(column, indices[:1])[0].as_py().strip()
        hypothesis = (
            f"{column.label} is {text} in {count:,} unrelated rows: "
            f"{format_rows(candidate.row_numbers, is_run=False)}."
        )
        cause = "copied from another row"
        outcome = (
            FLAG if count <= _MAX_SPIKE_COUNT or (candidate.is_template and substances) else NOTE
        )
        yield CellBlock(_RULE, hypothesis, cause, column, candidate.row_numbers, outcome)


def _is_explained(
    candidate: CloneCandidate, rows: Dataset, indices: np.ndarray, sample: Dataset
) -> bool:
    """Whether the rows at `indices` share a value in another column, such as their source."""
    for column in rows.schema.columns:
        codes, texts = rows.encode_text(column)
        counts = np.bincount(codes[indices] + 1)[1:]
        if column is candidate.column or counts.max(initial=0) < (
            _MIN_SHARED_LABEL_FRACTION * len(indices)
        ):
            continue
        sample_codes, sample_texts = sample.encode_text(column)
        label = texts[counts.argmax()]
        frequency = (
            np.mean(sample_codes == sample_texts.index(label)) if label in sample_texts else 0
        )
        if counts.max() / len(indices) > _MIN_LABEL_LIFT * frequency:
            return True
    return False
