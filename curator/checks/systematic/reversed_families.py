"""Detection of a composition series whose values were entered against the wrong members.

Such a series can be smooth, so the evidence is elsewhere in the table: other rows with the formulas
of two members give those two each other's values.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from curator.checks.scanner import TableScanner
from curator.checks.systematic.blocks import BlockCheck, CellBlock, format_rows
from curator.checks.systematic.wrong_rows import WRONG_ROW_RULE
from curator.core.dataset import Dataset
from curator.core.schema import BoundColumn

_MAX_FAMILY_SPAN = 15  # rows; more distant rows with the same formula are independent evidence
_MAX_REFERENCE_COUNT = 7  # rows of one formula that are compared with
_MIN_COMPARISON_COUNT = 10  # cells with a reference, which measure a column's reproducibility
_MAX_RELATIVE_SCATTER = 0.01  # median difference from the reference, in a reproducible column
_MIN_RELATIVE_SCATTER = 2e-4  # its lower bound, for repeats that are exact copies
_MIN_DEVIATION = 5  # difference from the reference, in units of the scatter
_MAX_RELATIVE_DEVIATION = 0.2  # a larger difference suggests another polymorph
_MAX_REMAINDER = 0.35  # of that difference, after two members exchange their values
_MAX_REPEAT_FRACTION = 0.5  # of rows; with more repeated formulas, a condition varies between them


@dataclass
class _References:
    """The first few sampled rows of each formula."""

    formula: BoundColumn
    columns: Sequence[BoundColumn]
    rows: pd.DataFrame

    def compare_rows(self, dataset: Dataset) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the values and the median reference values of the rows that have any."""
        frame = _build_frame(dataset, self.formula, self.columns)
        pairs = frame[["row", "key"]].merge(self.rows, on="key", suffixes=("", "_reference"))
        pairs = pairs[(pairs["row"] - pairs["row_reference"]).abs() > _MAX_FAMILY_SPAN]
        labels = list(range(len(self.columns)))
        expected = pairs.groupby("row")[labels].median()
        return frame.set_index("row").loc[expected.index, labels], expected


@dataclass
class _MismatchFinder:
    references: _References
    scatters: np.ndarray  # relative; infinite for a column that is not reproducible

    @np.errstate(all="ignore")
    def __call__(self, dataset: Dataset) -> list[tuple[int, int, float, float]]:
        """Return (column index, row number, value, expected value) for each mismatch."""
        frame, expected_frame = self.references.compare_rows(dataset)
        values, expected = frame.to_numpy(), expected_frame.to_numpy()
        deviations = np.abs(values / expected - 1)
        rows, columns = cells = np.nonzero(
            (deviations > _MIN_DEVIATION * self.scatters) & (deviations < _MAX_RELATIVE_DEVIATION)
        )
        return list(zip(columns, frame.index[rows], values[cells], expected[cells], strict=True))


class ReversedFamilyCheck(BlockCheck):
    def find_blocks(self, sample: Dataset, scanner: TableScanner) -> Iterator[CellBlock]:
        columns = [column for column in sample.schema.measured_columns if column.role == "quantity"]
        if not (columns and sample.schema.formula_columns):
            return
        formula = sample.schema.formula_columns[0]
        codes, texts = sample.encode_text(formula)
        repeat_count = np.count_nonzero(codes >= 0) - len(texts)
        if not _MIN_COMPARISON_COUNT / 2 <= repeat_count <= _MAX_REPEAT_FRACTION * len(sample):
            return
        frame = _build_frame(sample, formula, columns)
        references = _References(formula, columns, frame.groupby("key").head(_MAX_REFERENCE_COUNT))
        values, expected = references.compare_rows(sample)
        differences = (values / expected - 1).abs()
        differences = differences.where(differences > 0)  # equal values may be copies
        scatters = differences.median().clip(lower=_MIN_RELATIVE_SCATTER)
        is_reproducible = (differences.count() >= _MIN_COMPARISON_COUNT) & (
            scatters <= _MAX_RELATIVE_SCATTER
        )
        if not is_reproducible.any():
            return
        finder = _MismatchFinder(references, scatters.where(is_reproducible, np.inf).to_numpy())
        mismatches = sorted(cell for part in scanner.collect_results(finder) for cell in part)
        if not (pairs := list(_iter_exchanged_pairs(mismatches))):
            return
        offsets = np.arange(-_MAX_FAMILY_SPAN, _MAX_FAMILY_SPAN + 1)
        rows = scanner.take_rows(np.concatenate([first + offsets for _, first, _ in pairs]))
        for column_index, first, second in pairs:
            if len(family := _find_family(rows, formula, first, second)):
                column = columns[column_index]
                is_filled = np.isfinite(rows.get_unflagged_values(column)[family])
                hypothesis = (
                    f"The series in {format_rows(rows.row_numbers[family])} seems to be in the"
                    f" wrong order: elsewhere in the table, the formulas of rows {first} and"
                    f" {second} have each other's values."
                )
                row_numbers = rows.row_numbers[family[is_filled]]
                yield CellBlock(
                    WRONG_ROW_RULE, hypothesis, "another row's value", column, row_numbers
                )


def _build_frame(
    dataset: Dataset, formula: BoundColumn, columns: Sequence[BoundColumn]
) -> pd.DataFrame:
    """Return the row number, formula hash and values of each row that has a formula."""
    codes, texts = dataset.encode_text(formula)
    indices = np.flatnonzero(codes >= 0)
    values = np.column_stack([dataset.get_unflagged_values(column)[indices] for column in columns])
    keys = pd.util.hash_array(np.array(texts, object), categorize=False)[codes[indices]]
    return pd.DataFrame(values).assign(row=dataset.row_numbers[indices], key=keys)


def _iter_exchanged_pairs(
    mismatches: Sequence[tuple[int, int, float, float]],
) -> Iterator[tuple[int, int, int]]:
    """Yield (column index, row, later row) for nearby mismatches that fit each other's rows."""
    for index, (column_index, row, value, expected) in enumerate(mismatches):
        following = mismatches[index + 1 : index + 1 + _MAX_FAMILY_SPAN]
        for other_column_index, other_row, other_value, other_expected in following:
            if other_column_index != column_index or other_row - row > _MAX_FAMILY_SPAN:
                break
            remainder = abs(value - other_expected) + abs(other_value - expected)
            deviation = abs(value - expected) + abs(other_value - other_expected)
            if remainder < _MAX_REMAINDER * deviation:
                yield column_index, int(row), int(other_row)


def _find_family(rows: Dataset, formula: BoundColumn, first: int, second: int) -> np.ndarray:
    """Return the indices of the run around two rows that has no elements but theirs.

    The result is empty if another element interrupts the run between them.
    """
    codes, formulas = rows.encode_formulas(formula)
    elements = [set(item.summed()) if item else None for item in (*formulas, None)]
    start, end = rows.get_row_indices([first, second]).tolist()
    system = (elements[codes[start]] or set()) | (elements[codes[end]] or set())
    is_member = np.array([bool(item and item <= system) for item in elements])[codes]
    is_member &= np.abs(rows.row_numbers - first) <= _MAX_FAMILY_SPAN
    run_ids = np.cumsum(~is_member)
    family = np.flatnonzero(is_member & (run_ids == run_ids[start]))
    return family if start in family and end in family else family[:0]
