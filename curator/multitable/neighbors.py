"""The search for the most similar compositions."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from curator._utils.parallel import limit_blas_threads
from curator.chemistry.compositions import Amounts
from curator.chemistry.elements import SYMBOLS, get_element_table

NEIGHBOR_COUNT = 24
_FAMILY_WEIGHT = 3.0  # of an element's group in the periodic table, against the element itself
# Up to this many rows the search is exact. Beyond, it covers this many rows around the query,
# in order of conditions and main elements.
_WINDOW_SIZE = 4096
_LARGE_WINDOW_SIZE = 768  # the same for tables of over _LARGE_ROW_COUNT rows
_LARGE_ROW_COUNT = 20_000
_BLOCK_SIZE = 256  # queries per matrix product
_LOOKAHEAD_ROW_COUNT = 4096  # embedded beyond a window, for the windows that overlap it
_SORT_ELEMENT_COUNT = 3  # main elements in the sort key


class Neighbors(NamedTuple):
    """For each query, the indices of its neighbors and their cosine distances (inf if none)."""

    indices: np.ndarray
    distances: np.ndarray


class Compositions(NamedTuple):
    """The atomic fractions of materials, as a sparse matrix in CSR form."""

    offsets: np.ndarray
    elements: np.ndarray
    fractions: np.ndarray
    main_elements: np.ndarray  # by rank of abundance and material; -1 if it has fewer elements

    @classmethod
    def from_amounts(cls, compositions: Sequence[Amounts]) -> Compositions:
        """Build the matrix. The row of an empty composition has no neighbors."""
        counts = np.fromiter(map(len, compositions), np.int64, len(compositions))
        element_indices = {symbol: index for index, symbol in enumerate(SYMBOLS)}
        symbols = chain.from_iterable(compositions)
        elements = np.fromiter(map(element_indices.__getitem__, symbols), np.int64)
        amounts = np.fromiter(chain.from_iterable(row.values() for row in compositions), float)
        rows = np.repeat(np.arange(len(counts)), counts)
        totals = np.bincount(rows, amounts, len(counts))[rows]
        fractions = np.divide(amounts, totals, out=np.zeros(len(rows)), where=totals > 0)
        matrix = np.append(0, np.cumsum(counts)), elements, fractions.astype(np.float32)
        return cls(*matrix, _find_main_elements(*matrix))

    def build_dense_rows(self, materials: np.ndarray) -> np.ndarray:
        counts = np.diff(self.offsets)[materials]
        rows = np.repeat(np.arange(len(materials)), counts)
        entries = (
            np.arange(len(rows)) + (self.offsets[materials] - np.cumsum(counts) + counts)[rows]
        )
        dense = np.zeros((len(materials), len(SYMBOLS)), np.float32)
        dense[rows, self.elements[entries]] = self.fractions[entries]
        return dense


def _find_main_elements(
    offsets: np.ndarray, elements: np.ndarray, fractions: np.ndarray
) -> np.ndarray:
    counts = np.diff(offsets)
    rows = np.repeat(np.arange(len(counts)), counts)
    elements = np.append(elements[np.lexsort((elements, -fractions, rows))], -1).astype(np.int8)
    ranks = np.arange(_SORT_ELEMENT_COUNT)[:, None]
    return elements[np.where(counts > ranks, offsets[:-1] + ranks, -1)]


@limit_blas_threads()  # the products are small: on a busy machine, threads lose severalfold
def find_neighbors(
    compositions: Compositions, materials: np.ndarray, conditions: np.ndarray, queries: np.ndarray
) -> Neighbors:
    """Find the nearest other materials with the same `conditions` code, for the rows `queries`."""
    result = Neighbors(
        np.zeros((len(queries), NEIGHBOR_COUNT), np.int32),
        np.full((len(queries), NEIGHBOR_COUNT), np.inf, np.float32),
    )
    if not len(queries):
        return result
    main_elements = compositions.main_elements[:, materials]
    order = np.lexsort((*main_elements[::-1], conditions))
    order = order[main_elements[0][order] >= 0]
    query_indices = np.full(len(materials), -1)
    query_indices[queries] = np.arange(len(queries))
    size = _LARGE_WINDOW_SIZE if len(order) > _LARGE_ROW_COUNT else _WINDOW_SIZE
    groups = get_element_table(["group"])
    families = (groups == np.unique(groups)).astype(np.float32)
    embedded_start = embedded_end = 0
    for start in range(0, len(order), _BLOCK_SIZE):
        block = start + np.flatnonzero(query_indices[order[start : start + _BLOCK_SIZE]] >= 0)
        if not len(block):
            continue
        first = max(min(start - (size - _BLOCK_SIZE) // 2, len(order) - size), 0)
        window = order[first : first + size]
        if first + len(window) > embedded_end:
            embedded_start, embedded_end = first, first + size + _LOOKAHEAD_ROW_COUNT
            dense = compositions.build_dense_rows(materials[order[embedded_start:embedded_end]])
            embedded = _embed_compositions(dense, families)
        vectors = embedded[first - embedded_start :][: len(window)]
        rows = order[block]
        distances = np.maximum(1 - vectors[block - first] @ vectors.T, 0)
        is_excluded = materials[rows, None] == materials[window]
        distances[is_excluded | (conditions[rows, None] != conditions[window])] = np.inf
        count = min(NEIGHBOR_COUNT, len(window))
        nearest = np.argpartition(distances, count - 1, axis=1)[:, :count]
        result.indices[query_indices[rows], :count] = window[nearest]
        result.distances[query_indices[rows], :count] = np.take_along_axis(distances, nearest, 1)
    return result


def _embed_compositions(fractions: np.ndarray, families: np.ndarray) -> np.ndarray:
    """Return unit vectors of the square roots of the fractions of elements and of their groups."""
    vectors = np.sqrt(np.hstack([fractions, _FAMILY_WEIGHT**2 * (fractions @ families)]))
    return vectors / np.float32(np.sqrt(1 + _FAMILY_WEIGHT**2))
