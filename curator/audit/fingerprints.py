"""Row fingerprints: content hashes that survive sorting, added rows and format changes.

Decisions files store fingerprints, so the hash function must never change.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from hashlib import blake2b

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from curator.core.dataset import Dataset
from curator.core.schema import BoundColumn, BoundSchema
from curator.tables.numbers import parse_plain_numbers

_TEXT_COLUMN_WEIGHT = 0.2  # relative to a numeric column, which is faster to hash
_MAX_RANKED_COLUMNS = 100  # bounds the time on wide tables


def hash_rows(dataset: Dataset, indices: np.ndarray | None = None) -> np.ndarray:
    """Hash each input row, with numbers taken by value and columns sorted by header."""
    hashes = np.zeros(len(dataset if indices is None else indices), np.uint64)
    for column in sorted(dataset.schema.columns, key=lambda column: column.header.strip()):
        hashes = _mix_bits(hashes + hash_cells(dataset, column, indices))
    return hashes


def hash_cells(
    dataset: Dataset, column: BoundColumn, indices: np.ndarray | None = None
) -> np.ndarray:
    """Return 64 bits per cell: the float64 bits of a number, or the BLAKE2 hash of a text."""
    cells = dataset.table.columns[column.index]
    cells = cells if indices is None else cells.take(indices)
    values = parse_plain_numbers(cells, column.decimal_comma).values + 0.0
    keys, text_indices = values.view(np.uint64), np.flatnonzero(~np.isfinite(values))
    if len(text_indices):
        texts = (
            pc.utf8_trim_whitespace(cells.get_text(text_indices))
            .combine_chunks()
            .dictionary_encode()
        )
        digests = (
            blake2b(text.encode(), digest_size=8).digest() for text in texts.dictionary.to_pylist()
        )
        keys[text_indices] = np.frombuffer(b"".join(digests), "<u8")[texts.indices.to_numpy()]
    return keys


def _mix_bits(bits: np.ndarray) -> np.ndarray:
    """Apply one step of SplitMix64."""
    bits = bits + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits ^= bits >> np.uint64(shift)
        bits *= np.uint64(factor)
    return bits ^ (bits >> np.uint64(31))


def build_fingerprints(hashes: Iterable[int]) -> list[str]:
    """Format `hashes`, given in row order, each with its occurrence number among equal rows."""
    counts: Counter[int] = Counter()
    fingerprints = []
    for row_hash in hashes:
        counts[row_hash] += 1
        fingerprints.append(format_fingerprint(row_hash, counts[row_hash]))
    return fingerprints


def format_fingerprint(row_hash: int, occurrence: int) -> str:
    return f"{row_hash:016x}-{occurrence}"


def parse_fingerprint_hash(fingerprint: str) -> int:
    return int(fingerprint.partition("-")[0], 16)


def select_distinguishing_columns(schema: BoundSchema, count: int = 3) -> list[BoundColumn]:
    """Return the `count` columns with the most distinct values, preferring numeric ones."""

    def score_column(column: BoundColumn) -> float:
        return pc.count_distinct(column.examples.get_text()).as_py() * (
            1 if column.is_numeric else _TEXT_COLUMN_WEIGHT
        )

    return sorted(schema.columns[:_MAX_RANKED_COLUMNS], key=score_column, reverse=True)[:count]


def find_candidate_rows(
    keys: Mapping[int, np.ndarray], dataset: Dataset
) -> tuple[np.ndarray, np.ndarray]:
    """Return the numbers and hashes of the rows whose cell hashes are all among `keys`.

    `keys` maps column indices to `hash_cells` values. This finds the duplicates of a few rows
    without hashing the whole table.
    """
    indices = None
    for column_index, target_hashes in keys.items():
        cell_hashes = hash_cells(dataset, dataset.schema.columns[column_index], indices)
        matches = (
            pc.indices_nonzero(pc.is_in(cell_hashes, pa.array(target_hashes)))
            .to_numpy()
            .astype(np.int64)
        )
        indices = matches if indices is None else indices[matches]
    return dataset.row_numbers[indices], hash_rows(dataset, indices)
