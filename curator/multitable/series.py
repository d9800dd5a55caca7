"""Reads the numbers of one column as series, each of one quantity in one unit."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from curator.alignment.conditions import is_room_temperature_text
from curator.config.catalog import Quantity
from curator.config.column_spec import parse_declared_unit
from curator.core.dataset import Dataset
from curator.core.schema import BoundColumn
from curator.multitable.quantity_names import NameKey
from curator.tables.cell_parser import ParsedNumber
from curator.tables.units import Unit, find_quantity_conflict

ROOM_TEMPERATURE = "unreadable: room temperature"  # the reason of a cell with these words
_LIST_SEPARATOR = re.compile(r"\s*(?:[;&]|,(?!\d)|(?<=\s),|\s(?:and|or|/)\s)\s*(?:and\s)?")
_DENSE_LIST_SEPARATOR = re.compile(r"[\s,;&]+(?:and\s|or\s)?")
_POWER_OF_TEN = re.compile(r"[×xX*·]\s*10")
_REASONS_BY_KIND = {"bound": "unreadable: a bound", "range": "unreadable: a range"}


@dataclass(eq=False)
class Series:
    """The values of one quantity in one unit, from one column of one source."""

    header: str
    column_index: int
    rows: np.ndarray  # the row index of each value; the values of a list share one
    values: np.ndarray
    reasons: np.ndarray  # why a value does not vote; empty if it does
    name: str = ""
    keys: set[NameKey] = field(default_factory=set)
    quantity: Quantity | None = None
    unit: Unit | None = None
    source_index: int = 0
    declared_name: str | None = None
    declared_unit: Unit | None = None
    has_cell_units: bool = False  # the unit is stated row by row, so an odd one is a row's fault
    is_unit_inferred: bool = False  # from its values
    has_declared_range: bool = False  # it replaces the limits of the catalog
    kelvin: float | None = None  # the temperature that the header states

    @property
    def is_valid(self) -> np.ndarray:
        return self.reasons == ""

    def exclude_values(self, mask: np.ndarray, reason: str | np.ndarray) -> None:
        """Give `reason` to the values in `mask` that have none yet."""
        self.reasons = np.where(mask & self.is_valid, np.asarray(reason, object), self.reasons)


@dataclass(eq=False)
class QuantityGroup:
    """The series that hold one property or condition, in the order of their sources."""

    series: list[Series]
    name: str = ""
    unit: Unit | None = None

    @property
    def header(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit and self.unit.text else self.name

    @property
    def quantity(self) -> Quantity | None:
        return next((series.quantity for series in self.series if series.quantity), None)

    @property
    def stated_unit(self) -> Unit | None:
        """The unit that the rules declare, or else that of the largest series that has one."""
        stated = [series for series in self.series if series.unit]
        if not stated:
            return None
        largest = max(stated, key=lambda item: (not item.is_unit_inferred, item.is_valid.sum()))
        return next((item.declared_unit for item in stated if item.declared_unit), largest.unit)

    @property
    def source_indices(self) -> set[int]:
        return {series.source_index for series in self.series}

    def list_units(self) -> list[Unit | None]:
        """Return the stated unit and the other usual units that convert to it."""
        if (unit := self.stated_unit) is None:
            return [None]
        usual_units = [
            *map(parse_declared_unit, self.quantity.units if self.quantity else ()),
            unit,
        ]
        compatible = (item for item in usual_units if not find_quantity_conflict(item, unit))
        return list({(item.scale, item.offset): item for item in compatible}.values())


class CellValue(NamedTuple):
    value: float
    unit: str = ""
    reason: str = ""


@lru_cache(maxsize=1 << 16)
def parse_cell_values(column: BoundColumn, text: str) -> list[CellValue]:
    """Return the values in a cell: none if it is missing, and several for a list."""
    parsed = column.parse_number_cell(text)
    if parsed.kind == "missing":
        return []
    if parsed.kind == "number":
        return [CellValue(parsed.value, parsed.unit or "")]
    if parsed.kind == "list" and (items := _split_list(column, text)):
        return [CellValue(item.value, item.unit or parsed.unit or "") for item in items]
    reason = _REASONS_BY_KIND.get(parsed.kind, "unreadable: not a number")
    return [
        CellValue(np.nan, reason=ROOM_TEMPERATURE if is_room_temperature_text(text) else reason)
    ]


def _split_list(column: BoundColumn, text: str) -> list[ParsedNumber]:
    """Return the numbers of a list, or none if they have no single reading."""
    for separator in (_LIST_SEPARATOR, _DENSE_LIST_SEPARATOR):
        texts = separator.split(text.strip())
        # In `1.2 and 3.4 × 10^-3` the power may belong to one number or to both.
        if _POWER_OF_TEN.search(texts[-1]) and not _POWER_OF_TEN.search(texts[0]):
            return []
        items = list(map(column.parse_number_cell, texts))
        if all(item.kind == "number" for item in items):
            return items
    return []


def read_cell_values(dataset: Dataset, column: BoundColumn, blanked: np.ndarray) -> pd.DataFrame:
    """Return the `row` index, `value`, `unit` and `reason` of each value in `column`.

    The cells at the indices `blanked` held a value that curation removed.
    """
    values, unparsed_indices = dataset.get_parsed_numbers(column)
    has_value = np.isfinite(values)
    has_value[unparsed_indices] = False
    indices = (
        np.union1d(np.flatnonzero(has_value), blanked)
        if len(blanked)
        else np.flatnonzero(has_value)
    )
    plain = pd.DataFrame({"row": indices, "value": values[indices], "unit": "", "reason": ""})
    if not len(unparsed_indices):
        return plain
    codes, texts = pd.factorize(pd.Series(dataset.get_text(column, unparsed_indices), dtype="str"))
    parsed = pd.DataFrame(
        [
            (code, *item)
            for code, text in enumerate(texts)
            for item in parse_cell_values(column, text)
        ],
        columns=["code", *CellValue._fields],
    ).astype({"code": int, "value": float, "unit": "str", "reason": "str"})
    formatted = pd.DataFrame({"row": unparsed_indices, "code": codes}).merge(parsed, on="code")
    return pd.concat([plain, formatted.drop(columns="code")], ignore_index=True)
