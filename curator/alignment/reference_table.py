"""A trusted table, and the alignment of a dataset's rows with its rows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from curator.alignment.conditions import (
    AMBIENT_QUANTITY_KEYS,
    compute_condition_allowances,
    find_ambient_values,
    snap_to_ambient,
)
from curator.alignment.materials import build_label_key, build_material_key
from curator.chemistry import NO_CONTEXT, fit_column_context
from curator.config.catalog import find_quantity
from curator.config.rule_spec import SourceLocation
from curator.core.dataset import Dataset
from curator.core.schema import BoundColumn
from curator.errors import InputError, suggest_nearest_choice
from curator.io.read import read_table
from curator.tables.cell_parser import parse_number
from curator.tables.header_names import normalize_name
from curator.tables.notation import build_context, infer_notations
from curator.tables.table import Column, Table
from curator.tables.units import Unit, find_quantity_conflict, parse_unit, split_header


@dataclass
class ReferenceTable:
    path: Path
    table: Table
    location: SourceLocation  # of the rule that names it
    _numbers: dict[tuple[str, Unit | None], tuple[np.ndarray, np.ndarray]] = field(
        default_factory=dict
    )

    @classmethod
    def read_file(cls, path: Path, location: SourceLocation) -> Self:
        if not path.is_file():
            problem = f"There is no reference table `{path}`."
            raise location.build_error(problem, "Give its path from the rule file.")
        try:
            return cls(path, read_table(path), location)
        except InputError as error:
            raise location.build_error(f"The reference table cannot be read: {error}") from None

    @property
    def sha256(self) -> str:
        return self.table.metadata.sha256 or ""

    def get_column(self, header: str) -> Column:
        """Return the column with `header`, which may lack the unit or differ in letter case."""
        for convert in (str.strip, lambda text: normalize_name(split_header(text)[0])):
            matches = [
                column for column in self.table.columns if convert(column.header) == convert(header)
            ]
            if len(matches) == 1:
                return matches[0]
        amount = "several columns" if matches else "no column"
        raise self.location.build_error(
            f"{self.path.name} has {amount} `{header}`.",
            f"{suggest_nearest_choice(header, self.table.headers)} Write `NAME: HEADER` for it.",
        )

    def validate_column(self, header: str, column: BoundColumn) -> None:
        """Raise RuleError unless the column `header` can be compared with `column`."""
        reference = self.get_column(header)
        unit = split_header(reference.header, column.unit)[1]
        if (
            column.is_numeric
            and unit
            and column.unit
            and (conflict := find_quantity_conflict(unit, column.unit))
        ):
            subject = f"`{reference.header}` of {self.path.name}"
            problem = f"{subject} does not fit `{column.label}`: {conflict}."
            raise self.location.build_error(problem, "Name another column.")

    def get_numbers(self, header: str, column: BoundColumn) -> tuple[np.ndarray, np.ndarray]:
        """Return the values and their uncertainties in the unit of `column`; NaN if not a number.

        Where either table states no unit, both are taken to have the same.
        """
        if (header, column.unit) not in self._numbers:
            reference = self.get_column(header)
            notations = infer_notations(self.table.columns, self.table.metadata, False)
            notation = notations[[item is reference for item in self.table.columns].index(True)]
            context = build_context(reference, notation)
            header_unit = split_header(reference.header, column.unit)[1]
            codes, texts = pd.factorize(pd.Series(reference.get_text(), dtype="str"))
            numbers = np.full((len(texts), 2), np.nan)
            for index, text in enumerate(texts):
                parsed = parse_number(
                    text, notation.decimal_comma and not reference.is_typed, context
                )
                unit = parse_unit(parsed.unit, column.unit) if parsed.unit else header_unit
                if parsed.kind != "number" or (
                    unit and column.unit and find_quantity_conflict(unit, column.unit)
                ):
                    continue
                bounds = parsed.value + np.array(
                    [0, max(parsed.uncertainty or 0, parsed.resolution / 2)]
                )
                low, high = unit.convert(bounds, column.unit) if unit and column.unit else bounds
                numbers[index] = low, high - low
            self._numbers[header, column.unit] = numbers[codes, 0], numbers[codes, 1]
        return self._numbers[header, column.unit]

    def encode_keys(
        self, dataset: Dataset, column: BoundColumn, header: str
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return codes for the cells of `column` and of `header` that are equal if they align.

        A missing cell has the code -1.
        """
        reference, encoded = self.get_column(header), dataset.encode_text(column)
        codes, distinct = pd.factorize(pd.Series(reference.get_text(), dtype="str").str.strip())
        texts = distinct.tolist()
        if column.type == "formula":
            context = fit_column_context(texts, reference.header) if texts else NO_CONTEXT
            formulas = [
                *dataset.encode_formulas(column).values,
                *dataset.schema.ruleset.parse_formulas(texts, context),
            ]
            keys = list(map(build_material_key, formulas, [*encoded.values, *texts], strict=True))
        else:
            keys = list(map(build_label_key, [*encoded.values, *texts]))
        key_codes = pd.factorize(np.array(keys, object))[0]
        count = len(encoded.values)
        return encoded.broadcast_to_rows(key_codes[:count].tolist(), -1), key_codes[count:][codes]

    def match_rows(
        self, dataset: Dataset, keys: Sequence[tuple[BoundColumn, str]]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the indices of all aligned pairs of a kept row and a reference row."""
        row_count, conditions = len(dataset), []
        codes = np.zeros(row_count + len(self.table), np.int64)
        is_usable = np.append(dataset.kept, np.ones(len(self.table), bool))
        for column, header in keys:
            if column.is_numeric:
                values = np.append(dataset.get_values(column), self.get_numbers(header, column)[0])
                quantity = column.quantity or find_quantity(column.header)
                if quantity and quantity.is_condition:
                    snapped = snap_to_ambient(values, column.unit, quantity)
                    conditions.append(
                        (values, snapped, compute_condition_allowances(values, column.unit))
                    )
                    continue
                key_codes = pd.factorize(values)[0]
            else:
                key_codes = np.concatenate(self.encode_keys(dataset, column, header))
            is_usable &= key_codes >= 0
            codes = pd.factorize(codes * (key_codes.max(initial=0) + 2) + key_codes)[0]
        frame = pd.DataFrame({"code": codes, "index": np.arange(len(codes))})[is_usable]
        left, right = frame[frame["index"] < row_count], frame[frame["index"] >= row_count]
        if len(conditions) == 1:
            # This avoids the product of two long series of one material.
            snapped = conditions[0][1]
            left, right = (
                _select_nearest(left, right, snapped),
                right.assign(value=snapped[right["index"]]),
            )
        pairs = left.merge(right, on=list(left.columns.drop("index")))
        first, second = pairs["index_x"].to_numpy(), pairs["index_y"].to_numpy()
        for values, snapped, allowances in conditions:
            is_same = np.abs(values[first] - values[second]) <= allowances[second]
            is_same |= snapped[first] == snapped[second]
            first, second = first[is_same], second[is_same]
        return first, second - row_count

    def match_rows_and_conditions(
        self, dataset: Dataset, keys: Sequence[tuple[BoundColumn, str]], excluded: Collection[str]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the pairs of `match_rows` that also have the same temperature and pressure.

        Where this table lacks the condition, it is ambient. The columns of `dataset` whose
        headers are in `excluded` are not conditions.
        """
        keys, is_comparable = list(keys), np.ones(len(dataset), bool)
        for key in AMBIENT_QUANTITY_KEYS:
            columns = [
                (column, quantity)
                for column in dataset.schema.columns
                if column.is_numeric
                and (quantity := column.quantity or find_quantity(column.header))
                and quantity.key == key
            ]
            if len(columns) != 1 or columns[0][0].header in excluded:
                continue
            column, quantity = columns[0]
            headers = [item for item in self.table.headers if find_quantity(item) == quantity]
            if not headers:
                values = dataset.get_values(column)
                is_comparable &= find_ambient_values(values, column.unit, quantity)
            elif len(headers) == 1:
                keys.append((column, headers[0]))
        indices, reference_indices = self.match_rows(dataset, keys)
        return indices[is_comparable[indices]], reference_indices[is_comparable[indices]]


def _select_nearest(left: pd.DataFrame, right: pd.DataFrame, values: np.ndarray) -> pd.DataFrame:
    """Give each row of `left` the nearest `value` among the rows of `right` with its code."""
    left, right = (
        frame.assign(target=values[frame["index"]]).dropna().sort_values("target")
        for frame in (left, right)
    )
    candidates = right[["code", "target"]].assign(value=right["target"])
    nearest = pd.merge_asof(left, candidates, on="target", by="code", direction="nearest")
    return nearest.drop(columns="target").dropna()
