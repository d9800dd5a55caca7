"""Replacement of individual cells that preserves the other cells and the column's dtype."""

from contextlib import suppress
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from curator.tables.table import Column


def splice_text(
    text: pa.ChunkedArray, indices: np.ndarray, replacements: pa.ChunkedArray
) -> pa.ChunkedArray:
    """Return `text` with `replacements` at `indices`, which must be ascending."""
    if not len(indices):
        return text
    mask = np.zeros(len(text), bool)
    mask[indices] = True
    return pa.chunked_array(
        [
            pc.replace_with_mask(
                text.combine_chunks(), mask, replacements.cast(text.type).combine_chunks()
            )
        ]
    )


def replace_cells(column: Column, indices: np.ndarray, replacements: pa.ChunkedArray) -> Column:
    """Return `column` with `replacements` at `indices`, widening its dtype only if necessary."""
    cells = column.cells
    if not isinstance(cells, pd.Series):
        return Column(column.header, splice_text(cells, indices, replacements))
    if not len(indices):
        return column
    texts = [text or None for text in replacements.to_pylist()]
    if cells.dtype.kind in "iuf":
        with suppress(ValueError, OverflowError, TypeError):
            return replace(column, cells=_replace_numbers(cells, indices, texts))
    if cells.dtype == object or pd.api.types.is_string_dtype(cells.dtype):
        result = cells.copy()
        result.iloc[indices] = texts
    else:
        result = convert_text_to_series(
            splice_text(column.get_text(), indices, replacements)
        ).set_axis(cells.index)
        if isinstance(cells.dtype, pd.CategoricalDtype):
            result = result.astype("category")
    return replace(column, cells=result)


def _replace_numbers(cells: pd.Series, indices: np.ndarray, texts: list[str | None]) -> pd.Series:
    numbers = [None if text is None else float(text) for text in texts]
    dtype = cells.dtype
    if dtype.kind != "f" and not all(number is None or number.is_integer() for number in numbers):
        dtype = pd.ArrowDtype(pa.float64()) if isinstance(dtype, pd.ArrowDtype) else np.dtype(float)
    elif dtype.kind != "f":
        numbers = [None if text is None else int(Decimal(text)) for text in texts]
        dtype = pd.Int64Dtype() if None in numbers and isinstance(dtype, np.dtype) else dtype
    result = cells.astype(dtype).copy()
    result.iloc[indices] = pd.Series(numbers, dtype=object).astype(dtype).array
    return result


def convert_text_to_series(text: pa.ChunkedArray) -> pd.Series:
    """Convert Arrow text to a string Series in which empty cells are missing."""
    return pd.Series(pc.if_else(pc.equal(text, ""), None, text), dtype="str")
