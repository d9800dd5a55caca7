"""The units of numeric feature columns, and the conversion of other tables to them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from curator.core.schema import BoundColumn
from curator.errors import InputError
from curator.learn.features.columns import get_bound_column, get_column_numbers, get_column_text
from curator.source import Source
from curator.tables.units import Unit, find_cell_conflict, parse_unit, split_header


def get_column_unit(source: Source, header: str, cell_unit: str | None = None) -> Unit | None:
    """Return the unit of a column's numbers, from the rules of its run or from its header.

    `cell_unit`, as written in one of its cells, tells whether the `C` of `T (C)` is a unit.
    """
    hint = parse_unit(cell_unit) if cell_unit else None
    return get_bound_column(source, header).unit or split_header(header, hint)[1]


def convert_number(value: float, unit_text: str | None, expected: Unit | None) -> float:
    """Convert `value` from `unit_text`, if any, to `expected`; NaN if that is impossible."""
    if not unit_text:
        return value
    unit = parse_unit(unit_text, expected)
    if not (unit and expected and unit.is_convertible_to(expected)):
        return np.nan
    return np.nan if find_cell_conflict(unit, expected) else unit.convert(value, expected)


def convert_to_training_units(source: Source, units: dict[str, str]) -> Source:
    """Return `source` with each column of `units` in that unit, which is "" if it is unknown.

    Raise InputError for a cell with a unit that does not convert to it.
    """
    frame = source.frame.copy()
    for header, unit_text in units.items():
        column, numbers = get_bound_column(source, header), get_column_numbers(source, header)
        expected = split_header(header)[1] if unit_text else None
        if unit_text and not (expected and expected.text == unit_text):
            expected = parse_unit(unit_text)
        if column.unit and expected and column.unit.is_convertible_to(expected):
            numbers = column.unit.convert(numbers, expected)
        if not column.has_numeric_dtype:
            texts = pd.Series(get_column_text(source, header), dtype=str)
            converted = {
                text: _convert_cell(source, column, text, expected)
                for text in texts[texts.str.contains(r"[^\d\s.,eE+-]")].unique()
            }
            numbers = texts.map(converted).astype(float).fillna(pd.Series(numbers)).to_numpy()
        frame.isetitem(source.table.get_column_index(header), numbers)
    return replace(source, frame=frame)


def convert_candidate_units(candidates: Source, units: dict[str, str] | None) -> Source:
    """Like `convert_to_training_units`, for the columns whose training unit is known."""
    known = {header: unit for header, unit in (units or {}).items() if unit}
    return convert_to_training_units(candidates, known)


def _convert_cell(source: Source, column: BoundColumn, text: str, expected: Unit | None) -> float:
    """Return the number of a cell that states a unit, in `expected`; NaN for any other cell."""
    cell = column.parse_number_cell(text)
    if cell.kind != "number" or not cell.unit:
        return np.nan
    expected = expected or split_header(column.header, parse_unit(cell.unit))[1]
    if not expected:
        raise InputError(
            f"`{text}` has a unit, but the training table stated none for `{column.label}`.",
            "Give a bare number in that table's unit, or state that unit in its header or with"
            " `curator run --unit`, and train again.",
            source.name,
        )
    if np.isnan(value := convert_number(cell.value, cell.unit, expected)):
        problem = f"`{text}` cannot be converted to {expected}, the unit of `{column.label}`."
        raise InputError(problem, "Correct its unit.", source.name)
    return value
