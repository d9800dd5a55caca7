"""Parsing of formatted cells and their conversion to the column's unit."""

from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from curator.core.dataset import Dataset
from curator.core.schema import BoundColumn
from curator.tables.batch_parser import ParsedCells, parse_cells
from curator.tables.cell_parser import POSITIONAL_EXPONENTS, ParsedNumber
from curator.tables.numbers import parse_plain_numbers
from curator.tables.units import DIMENSIONLESS, Unit, find_cell_conflict, parse_unit

_SCALED_DIGIT_COUNTS = (14, 2)  # digits free of float noise; digits kept beyond those printed
_SHIFTED_DIGIT_COUNTS = (11, 6)  # the same with an offset, which adds digits and cancellation


def parse_distinct_cells(
    dataset: Dataset, column: BoundColumn, indices: np.ndarray
) -> tuple[np.ndarray, list[tuple[str, ParsedNumber]]]:
    """Return a code for each of `indices`, and the distinct (text, parsed number) pairs."""
    texts = pd.Series(dataset.get_text(column, indices), dtype="str")
    if column.unit_column is None:
        codes, distinct = pd.factorize(texts)
        pairs: Iterator[tuple[str, str]] = ((text, "") for text in distinct.tolist())
    else:
        units = pd.Series(dataset.get_text(column.unit_column, indices), dtype="str").str.strip()
        codes, distinct = pd.MultiIndex.from_arrays([texts, units]).factorize()
        pairs = iter(distinct.tolist())
    return codes, [(text, parse_in_column_unit(column, text, unit)) for text, unit in pairs]


def parse_in_column_unit(column: BoundColumn, text: str, row_unit: str = "") -> ParsedNumber:
    """Parse and convert one cell. If its unit does not convert, its kind is "ambiguous"."""
    return _convert_to_column_unit(column, column.parse_number_cell(text), row_unit)


def parse_cells_in_column_unit(
    dataset: Dataset, column: BoundColumn, indices: np.ndarray
) -> ParsedCells:
    """Apply `parse_in_column_unit` to many cells, parsing each template once."""
    templates, template_codes, texts, values = parse_cells(
        dataset.get_text(column, indices), column.decimal_comma, column.context
    )
    units = [""]
    if column.unit_column is not None:
        encoded = dataset.encode_text(column.unit_column)
        units += encoded.values
        template_codes = template_codes * len(units) + encoded.codes[indices] + 1
    pairs, template_codes = np.unique(template_codes, return_inverse=True)
    unconverted = [
        (templates[pair // len(units)], units[pair % len(units)]) for pair in pairs.tolist()
    ]
    templates = [_convert_to_column_unit(column, *pair) for pair in unconverted]
    source_units = [
        parse_unit(old.unit or unit, column.unit)
        if new.is_converted and new.normalized_text
        else None
        for (old, unit), new in zip(unconverted, templates, strict=True)
    ]
    needs_conversion = np.array([unit is not None for unit in source_units])[template_codes]
    if column.unit is not None and needs_conversion.any():
        cell_units = (
            source_units[code] or DIMENSIONLESS for code in template_codes[needs_conversion]
        )
        cells = zip(texts.filter(needs_conversion).to_pylist(), cell_units, strict=True)
        new = pa.array([_convert_text(text, unit, column.unit) for text, unit in cells])
        texts = pc.replace_with_mask(texts, pa.array(needs_conversion), new)
        values[needs_conversion] = new.cast(pa.float64())
    return ParsedCells(templates, template_codes, texts, values)


def _convert_to_column_unit(
    column: BoundColumn, number: ParsedNumber, row_unit: str
) -> ParsedNumber:
    unit_text = number.unit or row_unit
    if not unit_text or number.kind not in ("number", "bound", "range"):
        return number
    unit = parse_unit(unit_text, column.unit)
    if unit is None:
        return ParsedNumber("ambiguous", description=f"`{unit_text}` is not a known unit")
    if column.unit is None:
        description = "the column has no unit to convert it to; put one in its header"
        return ParsedNumber("ambiguous", description=description)
    if not column.is_unit_known:
        return number._replace(kind="missing", description="unsettled")
    if conflict := find_cell_conflict(unit, column.unit):
        return ParsedNumber("ambiguous", description=conflict)
    if unit.basis and not column.unit.basis and len(bases := _list_bases(column)) > 1:
        description = f"the column mixes {' and '.join(bases)} amounts; give each its own column"
        return ParsedNumber("ambiguous", description=description)
    if unit.basis and not column.unit.basis and number.unit and _has_plain_numbers(column):
        # The other cells state no basis, and may have another.
        number = number._replace(is_certain=False)
    if column.unit.difference:
        unit = unit.to_difference()
    if is_same_scale(unit, column.unit):
        return number
    low, high = (
        end if end is None else float(f"{unit.convert(end, column.unit):.12g}")
        for end in (number.low, number.high)
    )
    conversion = f"converted from {unit_text} to {column.unit}"
    description = "; ".join(filter(None, (number.description, conversion)))
    number_text = (
        _convert_text(number.normalized_text, unit, column.unit) if number.kind == "number" else ""
    )
    return number._replace(
        normalized_text=number_text,
        value=float(number_text or "nan"),
        low=low,
        high=high,
        description=description,
        is_converted=True,
    )


@lru_cache(maxsize=16)
def _list_bases(column: BoundColumn) -> list[str]:
    """Return the bases (wt, at, mol, vol) that the column's percentages state."""
    unit_texts = {
        column.parse_number_cell(text).unit for text in column.examples.get_text().to_pylist()
    }
    units = (parse_unit(text) for text in unit_texts if text)
    return sorted({unit.basis for unit in units if unit and unit.basis})


@lru_cache(maxsize=16)
def _has_plain_numbers(column: BoundColumn) -> bool:
    values, _ = parse_plain_numbers(column.examples, column.decimal_comma)
    return bool(np.isfinite(values).any())


@lru_cache(maxsize=1024)
def is_same_scale(unit: Unit, other: Unit) -> bool:
    return unit.convert(0.0, other) == 0 and unit.convert(1.0, other) == 1


def _convert_text(number_text: str, unit: Unit, target: Unit) -> str:
    """Convert a number's text: exactly for prefixes and offsets, else with two extra digits."""
    exact_count, extra_count = (
        _SCALED_DIGIT_COUNTS if unit.offset == target.offset else _SHIFTED_DIGIT_COUNTS
    )
    exact = Decimal(f"{unit.convert(float(number_text), target):.{exact_count}g}")
    digit_count = len(Decimal(number_text).as_tuple().digits) + extra_count
    value = Decimal(f"{exact:.{digit_count}g}")
    low, high = POSITIONAL_EXPONENTS
    return format(value, "f" if low < value.adjusted() < high else "e")
