"""Zero-copy NumPy views of Arrow strings, which scan many times faster than a regex."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_MAX_MERGED_CELL_COUNT = 65_536  # smaller results are concatenated into one chunk
_SCAN_BYTES = 1 << 18  # compared at once, so that the mask stays in the processor's cache


def get_byte_view(text: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Return the concatenated bytes of `text` and the `len(text) + 1` cell offsets into them."""
    _, offset_buffer, data_buffer = text.buffers()
    offset_type = np.int64 if text.type in (pa.large_string(), pa.large_binary()) else np.int32
    offsets = np.frombuffer(offset_buffer, offset_type)[text.offset : text.offset + len(text) + 1]
    content = np.frombuffer(data_buffer or b"", np.uint8)[offsets[0] : offsets[-1]]
    return content, offsets - offsets[0] if offsets[0] else offsets


def build_binary_array(content: np.ndarray, offsets: np.ndarray) -> pa.Array:
    """Invert `get_byte_view` without copying `content`."""
    offsets = np.ascontiguousarray(offsets if len(offsets) else [0], np.int64)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(content)]
    return pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, buffers)


def find_byte_offsets(content: np.ndarray, characters: bytes) -> np.ndarray:
    """Return the ascending offsets at which `content` has one of `characters`."""
    parts = [np.empty(0, np.int64)]
    for start in range(0, len(content), _SCAN_BYTES):
        block = content[start : start + _SCAN_BYTES]
        mask = block == characters[0]
        for character in characters[1:]:
            mask |= block == character
        parts.append(mask.nonzero()[0] + start)
    return np.concatenate(parts)


def select_slices(cells: pa.ChunkedArray, slices: Sequence[slice]) -> pa.ChunkedArray:
    """Concatenate `slices` of `cells`, sharing their memory."""
    chunks = [chunk for rows in slices for chunk in cells[rows].chunks if len(chunk)]
    return pa.chunked_array(chunks, cells.type)


def find_marked_cells(byte_mask: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Return a mask of the cells that contain a byte selected by `byte_mask`."""
    cell_mask = np.zeros(len(offsets) - 1, bool)
    if np.count_nonzero(byte_mask) > len(cell_mask):  # a search for each byte would cost more
        filled = np.flatnonzero(offsets[1:] > offsets[:-1])
        cell_mask[filled] = np.logical_or.reduceat(byte_mask, offsets[filled])
    else:
        marked = np.flatnonzero(byte_mask).astype(offsets.dtype)
        cell_mask[offsets.searchsorted(marked, "right") - 1] = True
    return cell_mask


def list_nonempty_chunks(text: pa.ChunkedArray) -> list[tuple[int, pa.Array]]:
    """Return the non-empty chunks as (index of first cell, chunk) pairs."""
    chunk_offsets = np.cumsum([0, *map(len, text.chunks)]).tolist()
    return [
        (offset, chunk)
        for offset, chunk in zip(chunk_offsets, text.chunks, strict=False)
        if len(chunk)
    ]


def take_cells(text: pa.ChunkedArray, indices: np.ndarray) -> pa.ChunkedArray:
    """Select cells by index without concatenating all chunks first, as Arrow's `take` does."""
    indices = np.asarray(indices, np.int64)
    if (indices[1:] < indices[:-1]).any():
        order = indices.argsort(kind="stable")
        return take_cells(text, indices[order]).take(order.argsort())
    chunks = text.chunks
    chunk_offsets = np.cumsum([0, *map(len, chunks)])
    boundaries = np.append(indices.searchsorted(chunk_offsets[:-1]), len(indices))
    local_indices = pa.array(indices - np.repeat(chunk_offsets[:-1], np.diff(boundaries)))
    taken = [
        pc.call_function("array_take", [chunk, local_indices.slice(start, end - start)])
        for chunk, (start, end) in zip(chunks, pairwise(boundaries.tolist()), strict=True)
        if end > start
    ]
    if len(taken) > 1 and len(indices) <= _MAX_MERGED_CELL_COUNT:
        taken = [pa.concat_arrays(taken)]
    return pa.chunked_array(taken, text.type)
