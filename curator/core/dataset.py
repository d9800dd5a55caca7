"""The state of a table or partition during a run: input cells, changes and flags."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from curator._utils.masks import find_true_indices
from curator.chemistry import Formula
from curator.core.findings import NO_FINDINGS, Findings, Outcome, Stage
from curator.core.schema import BoundColumn, BoundSchema
from curator.numerics.precision import compute_shortest_resolutions
from curator.tables.concatenation import concat_tables
from curator.tables.editing import replace_cells, splice_text
from curator.tables.numbers import ParsedNumbers, compute_cell_resolutions, parse_plain_numbers
from curator.tables.table import Column, Table
from curator.tables.units import parse_unit

type FormulaKey = Callable[[Formula], str | None]

_get_formula_key = attrgetter("key")
NO_INDICES = np.empty(0, np.int64)
_REMAINDER_WORDS = ("bal", "balance", "rem", "remainder", "rest", "base")
_RELATIVE_TOLERANCE = 1e-9  # absorbs the floating-point error of a unit conversion


class EncodedColumn(NamedTuple):
    """A dictionary-encoded column: `codes` index `values`, with -1 for a missing cell."""

    codes: np.ndarray
    values: Sequence[Any]

    def broadcast_to_rows(self, results: Sequence[Any], missing: Any) -> np.ndarray:
        """Expand `results`, one for each distinct value, to one for each row."""
        return np.array([*results, missing])[self.codes]


@dataclass(eq=False)
class Dataset:
    """A table or partition with its changes so far. Only `apply_findings` modifies it.

    Checks address rows by 0-based index. `changes` and `flagged_rows` are keyed by column
    index, and their contents by row number.
    """

    schema: BoundSchema
    table: Table  # the input, unchanged
    row_numbers: np.ndarray  # each row's 1-based number in the whole table, ascending
    kept: np.ndarray
    changes: dict[int, pd.Series] = field(default_factory=dict)
    flagged_rows: dict[int, np.ndarray] = field(default_factory=dict)  # warnings and errors
    log: list[Findings] = field(default_factory=list)
    _parsed_numbers: dict[int, ParsedNumbers] = field(default_factory=dict)
    _encoded_texts: dict[int, EncodedColumn] = field(default_factory=dict)

    @classmethod
    def from_table(cls, schema: BoundSchema, table: Table, first_row: int = 1) -> Dataset:
        row_numbers = np.arange(first_row, first_row + len(table))
        return cls(schema, table, row_numbers, np.ones(len(table), bool))

    @classmethod
    def concat(cls, schema: BoundSchema, parts: Sequence[Dataset]) -> Dataset:
        """Concatenate partitions given in row order. The result has an empty log."""
        changes, flagged_rows = defaultdict(list), defaultdict(list)
        for part in parts:
            for index, new_texts in part.changes.items():
                changes[index].append(new_texts)
            for index, row_numbers in part.flagged_rows.items():
                flagged_rows[index].append(row_numbers)
        return cls(
            schema,
            concat_tables([part.table for part in parts]),
            np.concatenate([part.row_numbers for part in parts]),
            np.concatenate([part.kept for part in parts]),
            {index: pd.concat(series) for index, series in changes.items()},
            {index: np.concatenate(arrays) for index, arrays in flagged_rows.items()},
        )

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_parsed_numbers": {}, "_encoded_texts": {}}

    def __len__(self) -> int:
        return len(self.row_numbers)

    def get_row_indices(self, row_numbers: Any) -> np.ndarray:
        """Return the indices of the rows with the 1-based `row_numbers`."""
        row_numbers = np.asarray(row_numbers, np.int64)
        if len(self) and self.row_numbers[-1] - self.row_numbers[0] < len(self):
            return np.clip(row_numbers - self.row_numbers[0], 0, len(self))
        return np.searchsorted(self.row_numbers, row_numbers)

    def take(self, indices: np.ndarray, previous: Dataset | None = None) -> Dataset:
        """Return the rows at ascending `indices`, with their changes and an empty log.

        `previous`, an earlier result for the same `indices`, saves parsing unchanged columns.
        """
        if len(indices) == len(self):
            return replace(self, log=[])
        is_selected = np.zeros(len(self) + 1, bool)
        is_selected[indices] = True
        table = self.table.take(indices) if previous is None else previous.table
        subset = Dataset(self.schema, table, self.row_numbers[indices], self.kept[indices])
        if previous is not None:
            changed = self.changes.keys() | previous.changes.keys()
            for index in previous._parsed_numbers.keys() - changed:
                subset._parsed_numbers[index] = previous._parsed_numbers[index]
            for index in previous._encoded_texts.keys() - changed:
                subset._encoded_texts[index] = previous._encoded_texts[index]
        for index, (values, unparsed) in list(self._parsed_numbers.items()):
            if index not in subset._parsed_numbers:
                unparsed = indices.searchsorted(unparsed[is_selected[unparsed]])
                subset._parsed_numbers[index] = ParsedNumbers(values[indices], unparsed)
        for index, new_texts in self.changes.items():
            subset.changes[index] = new_texts[is_selected[self.get_row_indices(new_texts.index)]]
        for index, row_numbers in self.flagged_rows.items():
            subset.flagged_rows[index] = row_numbers[is_selected[self.get_row_indices(row_numbers)]]
        return subset

    def copy_with_schema(self, schema: BoundSchema) -> Dataset:
        """Return a copy under `schema`, with an empty log. Changing it leaves this one intact."""
        state = {
            name: value.copy()
            for name, value in vars(self).items()
            if name == "kept" or isinstance(value, dict)
        }
        return replace(self, schema=schema, log=[], **state)

    def set_cells(
        self, column: BoundColumn, row_numbers: np.ndarray, new_texts: pa.ChunkedArray
    ) -> None:
        updates = pd.Series(new_texts, index=row_numbers, dtype="str")
        index = column.index
        merged = pd.concat([self.changes[index], updates]) if index in self.changes else updates
        self.changes[index] = merged[~merged.index.duplicated(keep="last")].sort_index()
        self._encoded_texts.pop(index, None)
        self._encoded_texts.pop(len(self.schema.columns), None)  # the derived formula column
        if (numbers := self._parsed_numbers.get(index)) is not None:
            self._parsed_numbers[index] = self._update_parsed_numbers(numbers, updates)

    def get_text(self, column: BoundColumn, indices: np.ndarray | None = None) -> pa.ChunkedArray:
        """Return the current text of the cells, with "" for an empty cell."""
        if column.mixture:
            amounts = self.get_amounts(column.parts)[slice(None) if indices is None else indices]
            return pa.chunked_array([column.mixture.format_formulas(amounts)], pa.string())
        text = self.table.columns[column.index].get_text(indices)
        if (changed := self.changes.get(column.index)) is None:
            return text
        row_numbers = self.row_numbers if indices is None else self.row_numbers[indices]
        change_indices = changed.index.get_indexer(row_numbers)
        new_texts = _convert_to_arrow(changed.iloc[change_indices[change_indices >= 0]])
        return splice_text(text, np.flatnonzero(change_indices >= 0), new_texts)

    def get_column(self, column: BoundColumn) -> Column:
        """Return the column with its changes applied, in the dtype of the input."""
        original = self.table.columns[column.index]
        if (changed := self.changes.get(column.index)) is None:
            return original
        indices = self.get_row_indices(changed.index)
        return replace_cells(original, indices, _convert_to_arrow(changed))

    def get_parsed_numbers(self, column: BoundColumn) -> ParsedNumbers:
        if column.index not in self._parsed_numbers:
            numbers = parse_plain_numbers(self.table.columns[column.index], column.decimal_comma)
            if column.index in self.changes:
                numbers = self._update_parsed_numbers(numbers, self.changes[column.index])
            self._parsed_numbers[column.index] = numbers
        return self._parsed_numbers[column.index]

    def _update_parsed_numbers(self, numbers: ParsedNumbers, new_texts: pd.Series) -> ParsedNumbers:
        indices = self.get_row_indices(new_texts.index)
        parsed = parse_plain_numbers(Column("", _convert_to_arrow(new_texts)))
        values = numbers.values.copy()
        values[indices] = parsed.values
        unchanged = np.setdiff1d(numbers.unparsed_indices, indices)
        return ParsedNumbers(values, np.union1d(unchanged, indices[parsed.unparsed_indices]))

    def get_values(self, column: BoundColumn) -> np.ndarray:
        """Return the cached values in the column's unit, NaN if missing. Do not modify them."""
        return self.get_parsed_numbers(column).values

    def get_amounts(self, columns: Sequence[BoundColumn]) -> np.ndarray:
        """Return a matrix of amounts: 0 if missing, `bal.` or below a limit; NaN for other text."""
        amounts = np.zeros((len(self), len(columns)))
        for column_amounts, column in zip(amounts.T, columns, strict=True):
            values, indices = self.get_parsed_numbers(column)
            column_amounts[:] = np.where(np.isnan(values), 0, values)
            texts = self.get_text(column, indices).to_pylist()
            is_zero = {text: _is_zero_amount(column, text) for text in set(texts)}
            column_amounts[indices] = [0 if is_zero[text] else np.nan for text in texts]
        return amounts

    def get_flagged_indices(self, column: BoundColumn) -> np.ndarray:
        """Return the indices of the cells that already have a warning or an error."""
        return self.get_row_indices(self.flagged_rows.get(column.index, NO_INDICES))

    def get_unflagged_values(self, column: BoundColumn, rows: slice = slice(None)) -> np.ndarray:
        """Return a copy of the values of consecutive `rows`, with NaN if rejected or flagged."""
        values = self.get_values(column)[rows].copy()
        values[find_true_indices(~(self.kept[rows] & np.isfinite(values)))] = np.nan
        flagged = self.get_flagged_indices(column)
        if rows != slice(None):
            flagged = flagged[(rows.start <= flagged) & (flagged < rows.stop)] - rows.start
        values[flagged] = np.nan
        return values

    def get_resolutions(self, column: BoundColumn, indices: np.ndarray | None = None) -> np.ndarray:
        """Return the value of each cell's last digit, or the column's typical one if finer."""
        values = self.get_values(column) if indices is None else self.get_values(column)[indices]
        if column.has_numeric_dtype:
            cell_resolutions = compute_shortest_resolutions(values)
        else:
            text = self.get_text(column, indices)
            cell_resolutions = compute_cell_resolutions(text, np.isfinite(values))
        return np.fmin(cell_resolutions, column.precision.get_resolutions(values))

    def get_uncertainties(self, column: BoundColumn, indices: np.ndarray) -> np.ndarray:
        """Return each cell's stated uncertainty, or half its resolution if that is larger."""
        uncertainties = np.nan_to_num(self.get_resolutions(column, indices)) / 2
        if (changes := self.changes.get(column.index)) is None:
            return uncertainties
        changed = np.flatnonzero(np.isin(self.row_numbers[indices], changes.index))
        input_texts = self.table.columns[column.index].get_text(indices[changed]).to_pylist()
        values = self.get_values(column)[indices[changed]]
        for index, text, value in zip(changed, input_texts, values, strict=True):
            if (parsed := column.parse_number_cell(text)).uncertainty:
                bounds = parsed.value + np.array([0, parsed.uncertainty])
                if parsed.unit and column.unit and (unit := parse_unit(parsed.unit, column.unit)):
                    bounds = unit.convert(bounds, column.unit)
                if np.isclose(bounds[0], value, rtol=_RELATIVE_TOLERANCE, atol=0):
                    uncertainties[index] = max(uncertainties[index], bounds[1] - bounds[0])
        return uncertainties

    def encode_text(self, column: BoundColumn) -> EncodedColumn:
        """Dictionary-encode the trimmed text of the cells, in order of first appearance."""
        if column.index not in self._encoded_texts:
            text = pc.utf8_trim_whitespace(self.get_text(column)).combine_chunks()
            encoded = pc.if_else(pc.equal(text, ""), None, text).dictionary_encode()
            codes = encoded.indices.fill_null(-1).to_numpy()
            self._encoded_texts[column.index] = EncodedColumn(codes, encoded.dictionary.to_pylist())
        return self._encoded_texts[column.index]

    def encode_formulas(self, column: BoundColumn) -> EncodedColumn:
        """Like `encode_text`, with each distinct text parsed as a formula, or None if refused."""
        codes, texts = self.encode_text(column)
        formulas = self.schema.ruleset.parse_formulas(texts, column.formula_context)
        return EncodedColumn(codes, formulas)

    def encode_values(
        self, column: BoundColumn, build_key: FormulaKey = _get_formula_key
    ) -> EncodedColumn:
        """Dictionary-encode the cells: numbers by value, formulas by key, others by text."""
        if column.is_numeric and not len(self.get_parsed_numbers(column).unparsed_indices):
            codes, values = pd.factorize(self.get_values(column) + 0.0)
            return EncodedColumn(codes, values)
        labels = self.encode_text(column)
        if column.type == "formula":
            formulas = self.encode_formulas(column).values
            keys = [
                (formula and build_key(formula)) or text
                for formula, text in zip(formulas, labels.values, strict=True)
            ]
        elif column.is_numeric:
            first_indices = np.unique(labels.codes, return_index=True)[1][-len(labels.values) :]
            numbers = self.get_values(column)[first_indices] + 0.0
            keys = [
                text if np.isnan(number) else number
                for number, text in zip(numbers, labels.values, strict=False)
            ]
        else:
            return labels
        codes, values = pd.factorize(np.array(keys, object))
        return EncodedColumn(labels.broadcast_to_rows(codes, -1), values)

    def get_group_codes(
        self,
        columns: Sequence[BoundColumn],
        missing_matches: bool = False,
        build_key: FormulaKey = _get_formula_key,
    ) -> np.ndarray:
        """Return one code for each group of kept rows that agree in `columns`, else -1.

        A row with a missing key cell gets -1, unless `missing_matches` is true.
        """
        codes, is_grouped = np.zeros(len(self), np.int64), self.kept.copy()
        code_count = 1
        for column in columns:
            encoded = self.encode_values(column, build_key)
            is_grouped &= missing_matches | (encoded.codes >= 0)
            if code_count * (radix := len(encoded.values) + 1) > np.iinfo(np.int64).max:
                codes, code_count = pd.factorize(codes)[0], len(self)
            codes, code_count = codes * radix + encoded.codes + 1, code_count * radix
        return np.where(is_grouped, pd.factorize(codes)[0], -1)

    def build_findings(
        self,
        column: BoundColumn | None,
        indices: np.ndarray | Sequence[int] | None,
        outcome: Outcome,
        *,
        stage: Stage,
        rule: str,
        message: Any,
        **details: Any,
    ) -> Findings:
        """Build findings on cells, on rows (`column` is None) or a column (`indices` is None).

        `message` and `details` (`new`, `suggestion`, `score`, and `related`, a dictionary of
        `rows`, `columns` and `rules`) are each one value for all findings, or a list with one
        for each index.
        """
        details |= outcome._asdict() | {"stage": stage, "rule": rule, "message": message}
        column = None if column and column.mixture else column
        if column is not None:
            details |= {"column": column.header, "column_number": column.index + 1}
        if indices is None:
            return Findings.from_fields(1, **details)
        if not len(indices):
            return NO_FINDINGS
        index_array = np.asarray(indices)
        if outcome.action == "blanked":
            details["new"] = ""
        if column is not None and details.get("old") is None:
            details["old"] = self.get_text(column, index_array)
        if self.schema.id is not None:
            details["id"] = self.table.columns[self.schema.id.index].get_text(index_array)
        if self.table.line_numbers is not None:
            details["line"] = self.table.line_numbers[index_array]
        return Findings.from_fields(len(index_array), row=self.row_numbers[index_array], **details)


def _is_zero_amount(column: BoundColumn, text: str) -> bool:
    cell = column.parse_number_cell(text)
    is_remainder = text.strip(" .").casefold() in _REMAINDER_WORDS
    return is_remainder or cell.kind == "missing" or (cell.kind == "bound" and not cell.low)


def _convert_to_arrow(text: pd.Series) -> pa.ChunkedArray:
    return Column("", text).get_text()
