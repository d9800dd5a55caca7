"""Prevent CSV formula injection by prefixing formula-like text with an apostrophe."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from curator.tables.buffers import get_byte_view, list_nonempty_chunks
from curator.tables.numbers import parse_plain_chunk

_FORMULA_PREFIX = r"^'*[=+\-@\t\r]"
# A number in any notation, or signs alone, cannot name a function or a cell.
_HARMLESS = r"^'*([+\-]([\d.,()±% ]|\d[eE][+\-]?)*|-+|[=@\t\r])$"
_IS_PREFIX_BYTE = np.isin(np.arange(256), list(b"'=+-@\t\r"))


def find_formula_like_cells(text: pa.ChunkedArray) -> np.ndarray:
    """Return the indices of the cells that `escape_formulas` changes."""
    index_chunks = [np.empty(0, np.int64)]
    for first_index, chunk in list_nonempty_chunks(text):
        content, starts = get_byte_view(chunk)
        if not len(content):
            continue
        candidates = np.flatnonzero(_IS_PREFIX_BYTE.take(content.take(starts[:-1], mode="clip")))
        if len(candidates):
            candidates = candidates[parse_plain_chunk(chunk.take(candidates))[1]]
        if len(candidates):
            is_formula = _is_formula_like(chunk.take(candidates)).to_numpy(zero_copy_only=False)
            index_chunks.append(first_index + candidates[is_formula])
    return np.concatenate(index_chunks)


def escape_formulas(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """Prefix an apostrophe to formulas, and to text that looks already escaped."""
    if not len(find_formula_like_cells(text)):
        return text
    return pc.if_else(_is_formula_like(text), pc.utf8_replace_slice(text, 0, 0, "'"), text)


def unescape_formulas(text: pa.ChunkedArray) -> pa.ChunkedArray:
    """Invert `escape_formulas` exactly."""
    if not len(find_formula_like_cells(text)):
        return text
    is_escaped = pc.and_(_is_formula_like(text), pc.starts_with(text, "'"))
    return pc.if_else(is_escaped, pc.utf8_replace_slice(text, 0, 1, ""), text)


def _is_formula_like(text: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    return pc.and_not(
        pc.match_substring_regex(text, _FORMULA_PREFIX), pc.match_substring_regex(text, _HARMLESS)
    )
