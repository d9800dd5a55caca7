"""Record linkage: which row of the old version each row of the new version is."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from curator.comparison.hashing import EMPTY_HASH, salt_hashes

UNMATCHED = -1
_MIN_SIMILARITY = 0.4  # of a row's information; below it, one row was removed and another added
_MAX_EXHAUSTIVE_CELLS = 2_000_000  # cell comparisons up to which all pairs of rows are scored
_MAX_BLOCKING_COLUMNS = 6  # the keys and most informative columns propose candidate pairs
_MAX_BLOCK_SIZE = 8  # rows with one value beyond which it proposes too many pairs
_MIN_WEIGHT = 0.01  # nats; a constant column still counts a little


def match_equal_keys(old_keys: np.ndarray, new_keys: np.ndarray) -> np.ndarray:
    """Return for each new key the index of an equal old key, or UNMATCHED.

    The n-th occurrence of a key is matched with its n-th occurrence in `old_keys`.
    """
    old_index = pd.Index(old_keys)
    if old_index.is_unique:
        matches = old_index.get_indexer(new_keys)
        indices = np.flatnonzero(matches != UNMATCHED)[::-1]
        first_indices = np.empty(len(old_keys), np.intp)
        first_indices[matches[indices]] = indices
        matches[indices[first_indices[matches[indices]] != indices]] = UNMATCHED
        return matches
    old_keys, new_keys = (
        keys + pd.Series(keys).groupby(keys, sort=False).cumcount().to_numpy(np.uint64)
        for keys in (old_keys, new_keys)
    )
    return pd.Index(old_keys).get_indexer(new_keys)


def find_unmatched_old_rows(matches: np.ndarray, old_row_count: int) -> np.ndarray:
    """Return the ascending indices of the old rows that occur nowhere in `matches`."""
    is_unmatched = np.ones(old_row_count, bool)
    is_unmatched[matches[matches != UNMATCHED]] = False
    return np.flatnonzero(is_unmatched)


def estimate_column_weight(hashes: np.ndarray) -> float:
    """Return the information, in nats, of two rows agreeing in a column with these cells."""
    counts = np.unique(hashes[hashes != EMPTY_HASH], return_counts=True)[1]
    if not len(counts):
        return _MIN_WEIGHT
    return max(-np.log((counts**2).sum() / counts.sum() ** 2), _MIN_WEIGHT)


def match_similar_rows(
    old: np.ndarray, new: np.ndarray, weights: np.ndarray, is_key: np.ndarray, requires_key: bool
) -> np.ndarray:
    """Match rows greedily by the weighted fraction of equal cells.

    `old` and `new` hold value hashes, with a row for each column. Rows that agree in a column
    of `is_key` may match however little else agrees; with `requires_key`, only those may.
    """
    old_salted, new_salted = (
        np.array([salt_hashes(cells, index) for index, cells in enumerate(side)])
        for side in (old, new)
    )
    matches = match_equal_keys(old_salted.sum(axis=0), new_salted.sum(axis=0))
    old_indices = find_unmatched_old_rows(matches, old.shape[1])
    new_indices = np.flatnonzero(matches == UNMATCHED)
    if not len(old_indices) or not len(new_indices):
        return matches
    old_salted, new_salted = old_salted[:, old_indices], new_salted[:, new_indices]
    codes = np.concatenate([*_iter_candidate_codes(old_salted, new_salted, weights, is_key)])
    old_rows, new_rows = np.divmod(pd.unique(codes), len(new_indices))
    old_rows, new_rows = old_indices[old_rows], new_indices[new_rows]
    equal_weight, total_weight = np.zeros((2, len(old_rows)))
    has_equal_key = np.zeros(len(old_rows), bool)
    for index, weight in enumerate(weights):
        old_cells, new_cells = old[index, old_rows], new[index, new_rows]
        is_equal = (old_cells == new_cells) & (old_cells != EMPTY_HASH)
        equal_weight += weight * is_equal
        total_weight += weight * ((old_cells != EMPTY_HASH) & (new_cells != EMPTY_HASH))
        has_equal_key |= is_equal & is_key[index]
    is_similar = (equal_weight > 0) & (equal_weight >= _MIN_SIMILARITY * total_weight)
    pairs = np.flatnonzero(has_equal_key | (is_similar & (not requires_key)))
    pairs = pairs[np.lexsort((np.abs(old_rows - new_rows)[pairs], -equal_weight[pairs]))]
    used_old_rows, used_new_rows = set(), set()
    for old_row, new_row in zip(old_rows[pairs].tolist(), new_rows[pairs].tolist(), strict=True):
        if old_row not in used_old_rows and new_row not in used_new_rows:
            matches[new_row] = old_row
            used_old_rows.add(old_row)
            used_new_rows.add(new_row)
    return matches


def _iter_candidate_codes(
    old: np.ndarray, new: np.ndarray, weights: np.ndarray, is_key: np.ndarray
) -> Iterator[np.ndarray]:
    """Yield pairs of rows worth scoring, each encoded as `old_row * new_row_count + new_row`."""
    new_count = new.shape[1]
    if old.size * new_count <= _MAX_EXHAUSTIVE_CELLS:
        yield np.arange(old.shape[1] * new_count)
        return

    def encode_equal_keys(old_keys: np.ndarray, new_keys: np.ndarray) -> np.ndarray:
        matches = match_equal_keys(old_keys, new_keys)
        return (matches * new_count + np.arange(new_count))[matches != UNMATCHED]

    # Rows that agree in every column with the same cells overall, or in all columns but one.
    is_stable = old.sum(axis=1) == new.sum(axis=1)
    yield encode_equal_keys(old[is_stable].sum(axis=0), new[is_stable].sum(axis=0))
    old_sums, new_sums = old.sum(axis=0), new.sum(axis=0)
    for index in np.flatnonzero(~is_stable):
        yield encode_equal_keys(old_sums - old[index], new_sums - new[index])
    for index in np.lexsort((-weights, ~is_key))[:_MAX_BLOCKING_COLUMNS]:
        old_frame, new_frame = (
            pd.DataFrame({"cell": side[index]}).reset_index() for side in (old, new)
        )
        block_sizes = old_frame["cell"].map(old_frame["cell"].value_counts())
        pairs = old_frame[block_sizes <= _MAX_BLOCK_SIZE].merge(new_frame, on="cell")
        yield (pairs["index_x"] * new_count + pairs["index_y"]).to_numpy()
