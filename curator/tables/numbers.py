"""Vectorized parsing of plain numbers and conversion of decimal marks."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from curator.tables.buffers import find_marked_cells, get_byte_view, list_nonempty_chunks
from curator.tables.deferred_text import DeferredColumn
from curator.tables.table import Column

_PLAIN_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
_COMMA_NUMBER = r"^[+-]?(\d+,\d*|,\d+)([eE][+-]?\d+)?$"
_POINT_NUMBER = _COMMA_NUMBER.replace(",", r"\.")
_EVIDENCE_ROW_COUNT = 1000  # leading rows from which the decimal mark is inferred
_DECIMAL_RESOLUTIONS = 10.0 ** -np.arange(32.0)  # by the count of decimals
_NO_TEXT = pa.array([], pa.string())
_NO_INDICES = np.empty(0, np.int64)


class ParsedNumbers(NamedTuple):
    values: np.ndarray  # NaN unless the cell is a plain number
    unparsed_indices: np.ndarray  # indices of the other cells that are not empty


def parse_plain_numbers(column: Column, decimal_comma: bool = False) -> ParsedNumbers:
    """Parse the cells that are plain numbers; the others are left for `parse_number`."""
    if isinstance(column, DeferredColumn) and not decimal_comma:
        return ParsedNumbers(column.values, column.unparsed_indices)
    cells = column.cells
    if isinstance(cells, pd.Series):
        if isinstance(cells.dtype, np.dtype) and cells.dtype == np.float64:
            return ParsedNumbers(cells.to_numpy(), _NO_INDICES)
        if isinstance(cells.dtype, pd.ArrowDtype) and cells.dtype.pyarrow_dtype == pa.float64():
            values = np.asarray(pa.array(cells.array))  # a view, without nulls
            return ParsedNumbers(values, _NO_INDICES)
        # Narrower floats are parsed from their text, so that a float32 0.1 is 0.1.
        if cells.dtype.kind in "iu" or (
            cells.dtype.kind == "f" and getattr(cells.dtype, "itemsize", 8) == 8
        ):
            return ParsedNumbers(cells.to_numpy(np.float64, na_value=np.nan), _NO_INDICES)
    text = column.get_text()
    values, unparsed, is_clean = np.empty(len(text)), [_NO_INDICES], False
    for offset, chunk in list_nonempty_chunks(text):
        numbers = parse_plain_chunk(_swap_marks(chunk) if decimal_comma else chunk, is_clean)
        values[offset : offset + len(chunk)] = numbers.values
        unparsed.append(offset + numbers.unparsed_indices)
        is_clean = not len(numbers.unparsed_indices)
    return ParsedNumbers(values, np.concatenate(unparsed))


def parse_plain_chunk(text: pa.Array, is_likely_clean: bool = False) -> ParsedNumbers:
    """Parse one chunk of text. `is_likely_clean` tries a cast before scanning for invalid cells."""
    content, offsets = get_byte_view(text)
    if not len(content):
        return ParsedNumbers(np.full(len(text), np.nan), _NO_INDICES)
    is_filled = offsets[1:] > offsets[:-1]
    try:
        values = _cast_masked_cells(
            text,
            is_filled
            if is_likely_clean
            else is_filled & ~_find_non_numeric_cells(content, offsets),
        )
    except pa.ArrowInvalid:
        if is_likely_clean:
            return parse_plain_chunk(text)
        values = _cast_masked_cells(
            text, pc.match_substring_regex(text, _PLAIN_NUMBER).to_numpy(zero_copy_only=False)
        )
    is_finite = np.isfinite(values)
    if is_finite.all():
        return ParsedNumbers(values, _NO_INDICES)
    return ParsedNumbers(
        np.where(is_finite, values, np.nan), np.flatnonzero(is_filled & ~is_finite)
    )


def _find_non_numeric_cells(content: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Return a mask of nearly all non-numeric cells, since one fails Arrow's cast of the chunk."""
    is_exponent = (content | 32) == ord("e")
    is_invalid = (content == ord("-")) | (content == ord("+"))
    is_invalid[1:] &= ~is_exponent[:-1]
    is_invalid[offsets[: offsets.searchsorted(offsets[-1])]] = False
    is_invalid |= (content - np.uint8(ord("+")) > ord("9") - ord("+")) & ~is_exponent
    is_invalid |= (content == ord(",")) | (content == ord("/"))
    last_bytes = content.take(offsets[1:] - 1)
    return find_marked_cells(is_invalid, offsets) | (
        last_bytes - np.uint8(ord(".")) > ord("9") - ord(".")
    )


def _cast_masked_cells(text: pa.Array, mask: np.ndarray) -> np.ndarray:
    """Cast the cells in `mask` to float without copying the text; the others become NaN."""
    if not mask.all():
        validity = np.packbits(np.pad(mask, (text.offset % 8, 0)), bitorder="little")
        _, offsets, data_buffer = text.buffers()
        skipped_bytes = (text.offset - text.offset % 8) * (
            8 if text.type == pa.large_string() else 4
        )
        buffers = [pa.py_buffer(validity), offsets.slice(skipped_bytes), data_buffer]
        text = pa.Array.from_buffers(text.type, len(text), buffers, offset=text.offset % 8)
    return text.cast(pa.float64()).to_numpy(zero_copy_only=False)


def _swap_marks(text: pa.Array) -> pa.Array:
    """Exchange commas and points."""
    content, offsets = get_byte_view(text)
    swapped = content ^ (((content | 2) == ord(".")).view(np.uint8) * np.uint8(2))
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(swapped)]
    return pa.Array.from_buffers(text.type, len(text), buffers)


def count_decimal_marks(column: Column) -> tuple[int, int, int]:
    """Count decimal commas, ambiguous commas (1,234) and decimal points in the leading rows."""
    text = get_evidence_cells(column)
    if not has_comma(text):
        return 0, 0, _count_matches(text, _POINT_NUMBER)
    ambiguous_count = _count_matches(text, _build_thousands_pattern(",", ""))
    comma_count = (
        _count_matches(text, _COMMA_NUMBER)
        - ambiguous_count
        + _count_matches(text, _build_thousands_pattern(".", ","))
    )

    point_count = _count_matches(text, _POINT_NUMBER) - (
        _count_matches(text, _build_thousands_pattern(".", "")) if comma_count else 0
    )
    return comma_count, ambiguous_count, point_count


def _build_thousands_pattern(mark: str, decimal: str) -> str:
    """Return a regex for thousands separated by `mark`.

    With a `decimal` mark it matches unambiguous numbers; without, ambiguous ones such as 1,234.
    """
    group = rf"[{mark}]\d{{3}}"
    suffix = rf"(({group})+|({group})*{decimal}\d+)" if decimal else ""
    return rf"^[+-]?[1-9]\d{{0,2}}{group}{suffix}$"


def get_evidence_cells(column: Column) -> pa.Array:
    """Return the leading text cells, from which notation is inferred; none for a numeric dtype."""
    if isinstance(column, DeferredColumn):
        column = column.take(np.arange(min(column.row_count, _EVIDENCE_ROW_COUNT)))
    cells = column.cells
    if isinstance(cells, pd.Series):
        head = cells.iloc[:_EVIDENCE_ROW_COUNT] if cells.dtype.kind in "OU" else ()
    else:
        head = cells[:_EVIDENCE_ROW_COUNT]
    return Column(column.header, head).get_text().combine_chunks() if len(head) else _NO_TEXT


def has_comma(text: pa.Array) -> bool:
    return len(text) > 0 and ord(",") in get_byte_view(text)[0]


def _count_matches(text: pa.Array, pattern: str) -> int:
    return pc.match_substring_regex(text, pattern).true_count if len(text) else 0


def convert_to_decimal_points(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """Convert `1,5` to `1.5`, leaving cells that are not plain numbers unchanged."""
    return _swap_marks_in_matches(text, _COMMA_NUMBER)


def convert_to_decimal_commas(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """Convert `1.5` to `1,5`, leaving cells that are not plain numbers unchanged."""
    return _swap_marks_in_matches(text, _POINT_NUMBER)


def _swap_marks_in_matches(text: pa.ChunkedArray, pattern: str) -> pa.ChunkedArray:
    chunks = [
        pc.if_else(pc.match_substring_regex(chunk, pattern), _swap_marks(chunk), chunk)
        for _, chunk in list_nonempty_chunks(text)
    ]
    return pa.chunked_array(chunks, text.type)


def compute_cell_resolutions(text: pa.ChunkedArray, is_plain: np.ndarray) -> np.ndarray:
    """Return the resolutions of `compute_printed_resolutions`, given which cells are plain numbers.

    Plain numbers with no exponent need no regex, which is many times slower.
    """
    resolutions = np.empty(len(text))
    for start, chunk in list_nonempty_chunks(text):
        content, offsets = get_byte_view(chunk)
        mark_offsets = np.asarray(pc.find_substring(chunk, "."))
        decimal_counts = np.where(mark_offsets < 0, 0, np.diff(offsets) - mark_offsets - 1)
        output = resolutions[start : start + len(chunk)]
        output[:] = _DECIMAL_RESOLUTIONS.take(decimal_counts, mode="clip")
        needs_regex = find_marked_cells((content > ord("9")) | (content == ord(",")), offsets)
        needs_regex |= ~is_plain[start : start + len(chunk)]
        needs_regex |= decimal_counts >= len(_DECIMAL_RESOLUTIONS)
        if needs_regex.any():
            output[needs_regex], _ = compute_printed_resolutions(chunk.filter(needs_regex))
    return resolutions


def compute_printed_resolutions(text: pa.ChunkedArray | pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Return each plain number's resolution and significant digit count; NaN and 0 for others."""
    parts = pc.extract_regex(
        text, r"^[+-]?(?P<whole>\d*)[.,]?(?P<decimals>\d*)(?:[eE]\+?(?P<power>-?\d{1,4}))?$"
    )
    integer_part, decimals, power = (
        pc.struct_field(parts, index).fill_null("") for index in range(3)
    )
    digits = pc.binary_join_element_wise(integer_part, decimals, pa.scalar("", integer_part.type))
    is_numeric = np.asarray(pc.binary_length(digits)) > 0
    exponent = np.asarray(pc.if_else(pc.equal(power, ""), "0", power).cast(pa.float64()))
    with np.errstate(over="ignore"):
        resolutions = 10.0 ** (exponent - np.asarray(pc.binary_length(decimals)))
    digit_counts = np.maximum(np.asarray(pc.binary_length(pc.ascii_ltrim(digits, "0"))), 1)
    return np.where(is_numeric, resolutions, np.nan), digit_counts * is_numeric
