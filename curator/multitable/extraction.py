"""Extracts the materials, papers, conditions and values of one curated source."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from curator._utils.text import format_list
from curator.alignment.materials import build_label_key, build_material_key
from curator.chemistry import Formula
from curator.chemistry.compositions import Amounts
from curator.chemistry.space_groups import parse_space_group_number
from curator.config.catalog import find_quantity
from curator.core.dataset import Dataset, EncodedColumn
from curator.core.schema import BoundColumn
from curator.errors import InputError
from curator.multitable.column_roles import SPACE_GROUP, ColumnRoles, assign_roles
from curator.multitable.failures import Failures
from curator.multitable.loading import MergeSource, curate_source
from curator.multitable.options import MergeOptions, is_column_named
from curator.multitable.quantity_names import build_name_keys, remove_temperature
from curator.multitable.series import Series, parse_cell_values, read_cell_values
from curator.ruleset.column_units import parse_unit_option
from curator.ruleset.conditions import parse_conditions
from curator.tables.units import parse_unit, split_header

MAX_SERIES_COUNT = 5000  # pairs of a property and a unit in one long table
_DOI = re.compile(r"\b10\.\d{4,9}/[^\s;,|]+")
_MAX_LISTED_HEADERS = 8


class Material(NamedTuple):
    key: str | None
    spelling: str
    composition: Amounts


@dataclass
class SourceData:
    """What a merge needs of one source. Encoded columns have a code for each input row."""

    name: str
    sha256: str | None
    row_count: int
    headers: list[str]
    materials: EncodedColumn
    material_texts: pa.ChunkedArray
    papers: EncodedColumn
    label_conditions: dict[str, EncodedColumn]  # of (key, spelling) pairs
    numeric_conditions: list[Series]
    properties: list[Series]
    cell_texts: dict[int, pa.ChunkedArray]  # of the property columns, as they came
    used_options: set[tuple[str, str]] = field(default_factory=set)


def extract_source(options: MergeOptions, named_source: tuple[str, MergeSource]) -> SourceData:
    """Curate a source, and read the columns that have a role in the merge."""
    name, source = named_source
    curated = curate_source(source, options)
    dataset, schema = curated.dataset, curated.dataset.schema
    roles = assign_roles(dataset, options)
    _require_roles(name, dataset, roles)
    value_columns = {*roles.properties, *roles.numeric_conditions}

    def is_recovered(column: BoundColumn, text: str) -> bool:
        items = parse_cell_values(column, text) if column in value_columns else []
        return len(items) > 1 or any(
            (item.unit and not column.unit) or (item.reason and column not in roles.properties)
            for item in items
        )

    reader = _SeriesReader(
        dataset, roles, Failures(dataset, curated.findings, is_recovered), options
    )
    materials, material_texts = _read_materials(dataset, roles.materials)
    data = SourceData(
        name,
        curated.sha256,
        len(dataset),
        dataset.table.headers,
        materials,
        material_texts,
        _encode_cells(dataset, roles.paper, _build_paper_key),
        {
            label: _encode_cells(dataset, column, partial(_build_condition, label, column))
            for label, column in roles.label_conditions.items()
        },
        [series for column in roles.numeric_conditions for series in reader.iter_series(column)],
        [series for column in roles.properties for series in reader.iter_series(column)],
        {
            column.index: dataset.table.columns[column.index].get_text()
            for column in roles.properties
        },
    )
    data.used_options = curated.used_options | {("by", name) for name in roles.matched_by}
    data.used_options |= {("rules", name) for name in schema.columns_by_name}
    named = [(column.header, column.name) for column in schema.columns]
    named += [(series.header, series.declared_name) for series in data.properties]
    data.used_options |= {
        ("units", key)
        for key in options.units
        if any(is_column_named(key, *pair) for pair in named)
    }
    return data


def _require_roles(name: str, dataset: Dataset, roles: ColumnRoles) -> None:
    headers = format_list(dataset.table.headers, _MAX_LISTED_HEADERS, "`")
    if not len(dataset):
        raise InputError("The table has no rows.", "Leave it out.", name)
    if not (roles.materials or roles.matched_by):
        problem = f"None of the columns {headers} holds formulas or material names."
        remedy = 'Name that column with `columns={"formula": HEADER}`, or align on `by=COLUMN`.'
        raise InputError(problem, remedy, name)
    if not roles.properties:
        problem = f"None of the columns {headers} holds the numbers of a property."
        raise InputError(problem, "Name that column with `columns={NAME: HEADER}`.", name)


def _encode_cells(
    dataset: Dataset, column: BoundColumn | None, convert: Callable[[str], object]
) -> EncodedColumn:
    if column is None:
        return EncodedColumn(np.full(len(dataset), -1, np.int8), [])
    codes, texts = dataset.encode_text(column)
    return EncodedColumn(codes, list(map(convert, texts)))


def _build_paper_key(text: str) -> str | None:
    """Return the first DOI in `text`, or else the citation as a label."""
    if match := _DOI.search(text):
        return f"doi:{match[0].rstrip('.').casefold()}"
    return build_label_key(text)


def _build_condition(label: str, column: BoundColumn, text: str) -> tuple[str, str] | None:
    """Return the key and the spelling of a condition, or None if it is not stated."""
    key = build_label_key(text)
    if label == SPACE_GROUP and (number := parse_space_group_number(text)):
        return str(number), str(number)
    parsed = column.parse_number_cell(text)
    if parsed.kind == "number" and not parsed.unit:
        key = f"{parsed.value:.15g}"
    return None if key is None else (key, text)


def _read_materials(
    dataset: Dataset, columns: list[BoundColumn]
) -> tuple[EncodedColumn, pa.ChunkedArray]:
    """Return each row's material and its cell. Without `columns`, all rows share one material."""
    if not columns:
        codes = np.zeros(len(dataset), np.int8)
        return EncodedColumn(codes, [Material("", "", {})]), pa.chunked_array([[""] * len(codes)])
    codes, materials = np.full(len(dataset), -1), list[Material]()
    cells = dataset.table.columns[columns[0].index].get_text()
    for column in columns:
        is_open = np.array([material.key is None for material in materials] + [True])[codes]
        if not is_open.any():
            break
        column_codes, texts = dataset.encode_text(column)
        codes = np.where(is_open & (column_codes >= 0), column_codes + len(materials), codes)
        formulas = dataset.encode_formulas(column).values
        materials += (
            _build_material(formula, text, column.type == "formula")
            for formula, text in zip(formulas, texts, strict=True)
        )
    return EncodedColumn(codes, materials), cells


def _build_material(formula: Formula | None, text: str, is_formula_column: bool) -> Material:
    # Among names, `S1` and `S2` are sample codes, not sulfur.
    if formula and not is_formula_column and len(formula.summed()) == 1 and text[-1].isdigit():
        formula = None
    if formula is None:
        return Material(build_material_key(None, text), text, {})
    needs_context = formula.composition and (formula.assumption or formula.has_name)
    spelling = formula.canonical if needs_context and not formula.labels else formula.corrected
    return Material(build_material_key(formula, text), spelling or text, formula.summed())


@dataclass
class _SeriesReader:
    dataset: Dataset
    roles: ColumnRoles
    failures: Failures
    options: MergeOptions

    def iter_series(self, column: BoundColumn) -> Iterator[Series]:
        """Yield a series for each property and unit in `column`."""
        dataset, records = self.dataset, self.dataset.schema.record_columns
        is_long = records is not None and column is records.value
        unit_column = self.roles.unit_columns.get(column)
        name_column = records.property if records and is_long else None
        frame = read_cell_values(dataset, column, self.failures.get_blanked_indices(column))
        rows = frame["row"].to_numpy()
        related = [column, unit_column, name_column, *self.roles.materials[:1]]
        reasons = self.failures.get_reasons([*filter(None, related)])[rows]
        has_reason = (frame["reason"] != "").to_numpy()
        reasons[has_reason] = frame["reason"][has_reason].to_numpy(object)
        if unit_column is not None:
            row_units = self._read_labels(unit_column, rows)
            frame["unit"] = frame["unit"].where(frame["unit"] != "", row_units)
        frame["name"] = self._read_labels(name_column, rows) if name_column else ""
        groups = frame.groupby(["name", "unit"]).indices
        if len(groups) > MAX_SERIES_COUNT:
            problem = f"`{column.label}` has over {MAX_SERIES_COUNT:,} pairs of property and unit."
            raise InputError(
                problem, "Merge fewer properties at a time.", dataset.table.metadata.name
            )
        values = frame["value"].to_numpy()
        for (name, unit_text), indices in groups.items():
            series = Series(
                column.label, column.index, rows[indices], values[indices], reasons[indices]
            )
            default_name = records.property_name if records and is_long else None
            if name_column and not (name or default_name):
                series.exclude_values(series.is_valid, "unreadable: no property is named")
            series.has_cell_units = bool(unit_text or unit_column)
            self._describe_series(series, column, name or default_name, unit_text)
            yield series

    def _read_labels(self, column: BoundColumn, rows: np.ndarray) -> pd.Series:
        codes, texts = self.dataset.encode_text(column)
        labels = [text if build_label_key(text) else "" for text in texts]
        return pd.Series(pd.array([*labels, ""], dtype="str")[codes[rows]])

    def _describe_series(
        self, series: Series, column: BoundColumn, property_name: str | None, unit_text: str
    ) -> None:
        """Set the name, unit and quantity, from `property_name` or else from the header."""
        if property_name:
            name, stated_unit = split_header(property_name)
            series.header = property_name
            for new_name, old_names in self.options.columns.items():
                if property_name in old_names:
                    name = series.declared_name = new_name
        else:
            name, stated_unit = split_header(column.header, column.unit)[0], None
            series.declared_name = column.name
            series.declared_unit = column.spec.unit if column.spec else None
            series.has_declared_range = bool(column.spec and column.spec.range)
            if column in self.roles.properties:
                series.kelvin = parse_conditions(column).kelvin
        series.name = name if series.kelvin is None else remove_temperature(name)
        series.unit = stated_unit or (column.unit if column.is_unit_known else None)
        expected = find_quantity(series.name)
        expected_unit = expected.unit if expected else None
        if unit_text:
            series.unit = parse_unit(unit_text, series.unit or expected_unit)
            if series.unit is None:
                series.exclude_values(
                    series.is_valid, f"unreadable: `{unit_text}` is not a known unit"
                )
        for option_name, text in self.options.units.items():
            if series.unit is None and is_column_named(option_name, name, series.declared_name):
                series.unit = parse_unit_option(option_name, text, expected_unit)
        series.quantity = (
            (None if property_name else column.quantity)
            or find_quantity(series.name, series.unit)
            or (expected if series.has_cell_units else None)
        )
        series.keys = build_name_keys(
            series.name, series.quantity, None if property_name else column
        )
        if not property_name and series.unit == column.unit:
            is_outside = ~column.allowed_range.contains(series.values)
            series.exclude_values(is_outside, f"failed: outside {column.allowed_range}")
