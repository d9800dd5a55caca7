"""Find the few true entries of a long mask with little memory traffic."""

from collections.abc import Callable

import numpy as np

BLOCK_ROW_COUNT = 1 << 18  # a block of floats and its temporaries stay in the processor's cache
_WORD_BYTES = 8
_MAX_SPARSE_FRACTION = 0.2  # of the words; with more true entries, NumPy's own search is faster


def find_true_indices(mask: np.ndarray) -> np.ndarray:
    """Return `np.flatnonzero(mask)`, testing eight entries at a time if `mask` is long."""
    if len(mask) < BLOCK_ROW_COUNT or not mask.flags.c_contiguous:
        return mask.nonzero()[0]
    end = len(mask) - len(mask) % _WORD_BYTES
    words = mask[:end].view(np.uint64)
    (word_indices,) = (words != 0).nonzero()
    if len(word_indices) > _MAX_SPARSE_FRACTION * len(words):
        return mask.nonzero()[0]
    rows, offsets = np.divmod(words[word_indices].view(bool).nonzero()[0], _WORD_BYTES)
    return np.append(word_indices[rows] * _WORD_BYTES + offsets, mask[end:].nonzero()[0] + end)


def find_block_indices(
    predicate: Callable[[np.ndarray], np.ndarray], values: np.ndarray
) -> np.ndarray:
    """Return the indices of `values` that satisfy `predicate`, applied one block at a time."""
    mask = np.empty(len(values), bool)
    for start in range(0, len(values), BLOCK_ROW_COUNT):
        mask[start : start + BLOCK_ROW_COUNT] = predicate(values[start : start + BLOCK_ROW_COUNT])
    return find_true_indices(mask)
