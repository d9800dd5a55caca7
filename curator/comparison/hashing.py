"""Vectorized 64-bit hashes of cells, by their text or by their value."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from curator.tables.buffers import get_byte_view, list_nonempty_chunks
from curator.tables.numbers import parse_plain_numbers
from curator.tables.table import Column

EMPTY_HASH = 0
_WORD_SIZE = 8  # bytes
_MAX_VECTORIZED_LENGTH = 256  # bytes; longer cells are hashed one by one
_MAX_EXACT_INTEGER = 2**53  # larger integers differ in digits that a float loses
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_MASKS = np.array([(1 << 8 * length) - 1 for length in range(_WORD_SIZE + 1)], np.uint64)


def scramble_bits(bits: np.ndarray) -> np.ndarray:
    """Apply a multiply-xorshift bijection in place. It maps 0 to 0."""
    bits *= _MULTIPLIER
    bits ^= bits >> np.uint64(32)
    return bits


def hash_texts(text: pa.ChunkedArray) -> np.ndarray:
    """Hash the bytes of each cell. An empty cell has `EMPTY_HASH`."""
    hashes = np.empty(len(text), np.uint64)
    for start, chunk in list_nonempty_chunks(text):
        hashes[start : start + len(chunk)] = _hash_chunk(chunk)
    return hashes


def _hash_chunk(text: pa.Array) -> np.ndarray:
    content, offsets = get_byte_view(text)
    padded = np.concatenate([content, np.zeros(_WORD_SIZE, np.uint8)])
    words = np.ndarray(len(content) + 1, np.uint64, padded, strides=(1,))  # one at every byte
    starts, lengths = offsets[:-1].astype(np.intp), np.diff(offsets).astype(np.intp)
    hashes = scramble_bits(words[starts] & _MASKS.take(lengths, mode="clip"))
    indices = np.flatnonzero(lengths > _WORD_SIZE)
    for offset in range(_WORD_SIZE, _MAX_VECTORIZED_LENGTH, _WORD_SIZE):
        if not len(indices):
            return hashes
        remaining = lengths[indices] - offset
        word = words[starts[indices] + offset] & _MASKS.take(remaining, mode="clip")
        hashes[indices] = scramble_bits(scramble_bits(hashes[indices]) + word)
        indices = indices[remaining > _WORD_SIZE]
    long_hashes = [hash(cell) for cell in text.take(indices).to_pylist()]
    hashes[indices] = np.array(long_hashes, np.int64).view(np.uint64)
    return hashes


def hash_values(column: Column, decimal_comma: bool) -> np.ndarray:
    """Hash numbers by value, and other cells by their text without surrounding whitespace.

    Zero-padded and very long integers are identifiers, so they count as text.
    """
    text = pc.utf8_trim_whitespace(column.get_text())
    values = parse_plain_numbers(Column("", text), decimal_comma and not column.is_typed).values
    is_number = np.isfinite(values)
    indices = np.flatnonzero(values == np.trunc(values))
    cells = Column("", text).get_text(indices)
    is_long = np.abs(values[indices]) >= _MAX_EXACT_INTEGER
    is_padded = np.asarray(pc.starts_with(cells, "0")) & (np.asarray(pc.binary_length(cells)) > 1)
    is_number[indices[(is_long | is_padded) & np.asarray(pc.ascii_is_decimal(cells))]] = False
    # The complement keeps the hash of 0 apart from that of an empty cell.
    hashes = scramble_bits(~(values + 0.0).view(np.uint64))
    indices = np.flatnonzero(~is_number)
    hashes[indices] = hash_texts(Column("", text).get_text(indices))
    return hashes


def salt_hashes(hashes: np.ndarray, column_index: int) -> np.ndarray:
    """Return hashes specific to a column, whose sum over the columns is a row hash."""
    salted = scramble_bits(hashes * np.uint64(2 * column_index + 1))
    return scramble_bits(salted)
