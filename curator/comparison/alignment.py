"""Alignment of the rows and columns of two versions of a table."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from curator._utils.parallel import parallel_map
from curator.comparison.hashing import EMPTY_HASH, hash_texts, hash_values, scramble_bits
from curator.comparison.matching import (
    UNMATCHED,
    estimate_column_weight,
    find_unmatched_old_rows,
    match_equal_keys,
    match_similar_rows,
)
from curator.errors import InputError
from curator.io.read import read_table
from curator.tables.notation import infer_notations
from curator.tables.table import Column, Table, TableSource

_SAMPLE_ROW_COUNT = 2000  # rows from which notation, column weights and the key are inferred
_BATCH_COUNT = 4  # groups of columns that are hashed in parallel
_MIN_KEY_UNIQUENESS = 0.9  # distinct values per row in a column that identifies rows
_EXTRA_FIELDS_HEADER = "(extra fields)"


@dataclass(frozen=True)
class Alignment:
    """Two tables, their matched rows and columns, and the cells whose values differ."""

    old: Table
    new: Table
    column_pairs: list[tuple[int, int]]  # the old and the new index of each shared column
    old_indices: np.ndarray  # for each new row; UNMATCHED for an added one
    changed_indices: list[np.ndarray]  # of new rows, for each of `column_pairs`


def read_version(source: TableSource, **read_options: Any) -> Table:
    """Read a table. The named index levels of a DataFrame become columns."""
    if isinstance(source, pd.DataFrame):
        names = [name for name in source.index.names if name is not None and name not in source]
        source = source.reset_index(names) if names else source
    return read_table(source, **read_options)


def align_tables(old: Table, new: Table, id_header: str | None = None) -> Alignment:
    """Match columns by header and rows by content, or by the column `id_header`."""
    if old.extra_fields or new.extra_fields:
        old, new = _append_extra_fields(old), _append_extra_fields(new)
    if not (column_pairs := _match_columns(old, new)):
        problem = f"It has no header in common with {old.metadata.name}."
        raise InputError(problem, "Check the files, or set `header=`.", new.metadata.name)
    sides = [
        _Version(table, [table.columns[pair[side]] for pair in column_pairs])
        for side, table in enumerate((old, new))
    ]
    # Most rows have the same text in both versions, and need no parsing.
    old_indices = match_equal_keys(*(side.hash_row_texts() for side in sides))
    old_unmatched = find_unmatched_old_rows(old_indices, len(old))
    new_unmatched = np.flatnonzero(old_indices == UNMATCHED)
    if id_header is not None:
        pair = old.get_column_index(id_header), new.get_column_index(id_header)
        is_key = np.array([candidate == pair for candidate in column_pairs])
    if not len(old_unmatched) or not len(new_unmatched):
        return Alignment(
            old, new, column_pairs, old_indices, [new_unmatched[:0]] * len(column_pairs)
        )
    (old_hashes, old_sample), (new_hashes, new_sample) = (
        side.hash_cell_values(indices)
        for side, indices in zip(sides, (old_unmatched, new_unmatched), strict=True)
    )
    if id_header is None:
        is_key = _find_key_columns(old_sample) & _find_key_columns(new_sample)
    weights = np.array([estimate_column_weight(cells) for cells in old_sample])
    matches = match_similar_rows(old_hashes, new_hashes, weights, is_key, id_header is not None)
    indices = np.flatnonzero(matches != UNMATCHED)
    old_indices[new_unmatched[indices]] = old_unmatched[matches[indices]]
    is_changed = old_hashes[:, matches[indices]] != new_hashes[:, indices]
    changed_indices = [new_unmatched[indices[mask]] for mask in is_changed]
    return Alignment(old, new, column_pairs, old_indices, changed_indices)


@dataclass(frozen=True)
class _Version:
    """One table and its shared columns, in the order of the column pairs."""

    table: Table
    columns: list[Column]

    def hash_row_texts(self) -> np.ndarray:
        def hash_columns(indices: range) -> np.ndarray:
            total = np.full(len(self.table), indices.start + 1, np.uint64)
            for index in indices:
                scramble_bits(total)
                total += hash_texts(self.columns[index].get_text())
            return scramble_bits(total)

        batches = [range(start, len(self.columns), _BATCH_COUNT) for start in range(_BATCH_COUNT)]
        return reduce(np.add, parallel_map(hash_columns, batches, len(self.table)))

    def hash_cell_values(self, indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the value hashes of the rows at `indices`, and those of a sample of all rows."""
        row_count = len(self.table)
        sample_indices = np.arange(0, row_count, -(-row_count // _SAMPLE_ROW_COUNT))
        sample = [column.take(sample_indices) for column in self.columns]
        notations = infer_notations(sample, self.table.metadata, len(sample_indices) < row_count)

        def hash_column(rows: np.ndarray, index: int) -> np.ndarray:
            return hash_values(self.columns[index].take(rows), notations[index].decimal_comma)

        hashes, sample_hashes = (
            np.array(parallel_map(partial(hash_column, rows), range(len(sample)), len(rows)))
            for rows in (indices, sample_indices)
        )
        return hashes, sample_hashes


def _match_columns(old: Table, new: Table) -> list[tuple[int, int]]:
    """Pair equal headers, then those that differ only in letter case and whitespace."""
    old_headers, new_headers = dict(enumerate(old.headers)), dict(enumerate(new.headers))
    pairs = []
    for normalize in (str.strip, lambda header: "".join(header.casefold().split())):
        indices_by_key: list[dict[tuple[str, int], int]] = []
        for headers in (old_headers, new_headers):
            counts, keys = Counter[str](), {}
            for index, header in headers.items():
                counts[name := normalize(header)] += 1
                keys[name, counts[name]] = index
            indices_by_key.append(keys)
        for key in indices_by_key[0].keys() & indices_by_key[1].keys():
            pairs.append((indices_by_key[0][key], indices_by_key[1][key]))
            del old_headers[pairs[-1][0]], new_headers[pairs[-1][1]]
    return sorted(pairs, key=lambda pair: pair[1])


def _find_key_columns(sample: np.ndarray) -> np.ndarray:
    """Return a mask of the columns that are nearly unique, and so identify rows."""
    counts = np.array([len(np.setdiff1d(cells, np.uint64(EMPTY_HASH))) for cells in sample])
    return counts >= _MIN_KEY_UNIQUENESS * sample.shape[1]


def _append_extra_fields(table: Table) -> Table:
    cells = [",".join(table.extra_fields.get(index, ())) for index in range(len(table))]
    column = Column(_EXTRA_FIELDS_HEADER, pa.chunked_array([cells], pa.string()))
    return replace(table, columns=[*table.columns, column])
