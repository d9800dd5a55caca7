"""Hash shuffle of the rows of groups that span several partitions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from curator.checks.base import GroupCheck
from curator.checks.groups import build_ratio_key
from curator.core.apply import apply_findings
from curator.core.dataset import Dataset
from curator.core.findings import Findings
from curator.partitioned.workspace import Workspace


def _hash_keys(check: GroupCheck, dataset: Dataset) -> np.ndarray:
    """Hash each row's key identically in any partition; a collision only shares a bucket."""
    hashes = np.zeros(len(dataset), np.uint64)
    for column in check.get_key_columns(dataset.schema):
        codes, values = dataset.encode_values(column, build_ratio_key)  # the coarsest key
        if isinstance(values, np.ndarray) and values.dtype.kind == "f":
            value_hashes = pd.util.hash_array(values)
        else:
            value_hashes = pd.util.hash_array(np.array(list(map(str, values)), object))
            number_indices = [
                index for index, value in enumerate(values) if isinstance(value, float)
            ]
            value_hashes[number_indices] = pd.util.hash_array(
                np.array([values[index] for index in number_indices], float)
            )
        hashes = pd.util.hash_array(hashes + np.append(value_hashes, np.uint64(0))[codes])
    return hashes


def count_keys(check: GroupCheck, dataset: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct key hashes of the kept rows, and the row count of each."""
    hashes, counts = np.unique(_hash_keys(check, dataset)[dataset.kept], return_counts=True)
    return hashes, counts.astype(np.int32)


def find_shared_keys(key_counts: Sequence[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, int]:
    """Return the key hashes that occur in several partitions, and their total row count."""
    all_hashes = np.sort(np.concatenate([hashes for hashes, _ in key_counts]))
    keys = np.unique(all_hashes[1:][all_hashes[1:] == all_hashes[:-1]])
    return keys, sum(
        int(counts[_is_in_sorted(hashes, keys)].sum()) for hashes, counts in key_counts
    )


def _is_in_sorted(hashes: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Return a mask of the `hashes` that occur in the sorted array `keys`."""
    if not len(keys):
        return np.zeros(len(hashes), bool)
    return keys.take(keys.searchsorted(hashes), mode="clip") == hashes


@dataclass(frozen=True)
class GroupShuffle:
    """The shuffle for one group check."""

    workspace: Workspace
    name: str
    check: GroupCheck
    keys: np.ndarray  # hashes that occur in several partitions
    bucket_count: int
    first_rows: np.ndarray  # of the partitions
    sample_rows: np.ndarray

    def scatter_rows(self, dataset: Dataset) -> Findings:
        """Check the groups local to this partition, and store other rows in their buckets."""
        if not len(dataset):
            return Findings()
        is_shuffled = np.zeros(len(dataset), bool)
        if self.bucket_count:
            hashes = _hash_keys(self.check, dataset)
            is_shuffled = _is_in_sorted(hashes, self.keys) & dataset.kept
            row_buckets = np.where(
                is_shuffled, (hashes % np.uint64(self.bucket_count)).astype(int), -1
            )
            for bucket in np.unique(row_buckets[is_shuffled]):
                rows = dataset.take(np.flatnonzero(row_buckets == bucket))
                without_schema = replace(rows, schema=None)  # type: ignore[arg-type]
                self.workspace.store(
                    f"{self.name}-rows-{bucket}-{dataset.row_numbers[0]:015}", without_schema
                )
        return self.check_groups(
            dataset.take(np.flatnonzero(~is_shuffled)), "here", int(dataset.row_numbers[0])
        )

    def check_groups(self, groups: Dataset, sender: str, counts_first_row: int) -> Findings:
        """Check `groups`, store the findings by partition, and return those on the sample.

        The pass and fail counts are stored once, with the partition at `counts_first_row`.
        """
        findings = self.check.check_rows(groups)
        rows = findings.lines["row"].to_numpy()
        first_rows = self.first_rows[self.first_rows.searchsorted(rows, "right") - 1]
        for first_row in np.union1d(first_rows, [counts_first_row]):
            partition_findings = findings.filter(first_rows == first_row)
            self.workspace.store(
                f"{self.name}-findings-{first_row}-{sender}",
                partition_findings
                if first_row == counts_first_row
                else Findings(partition_findings.lines),
            )
        return findings.filter(np.isin(rows, self.sample_rows))


def check_bucket(workspace: Workspace, name: str, bucket: int) -> Findings:
    """Check the groups shuffled into `bucket`, and return the findings on the sample."""
    schema, shuffle = workspace.load(name)
    if not (parts := workspace.load_matching(f"{name}-rows-{bucket}-*")):
        return Findings()
    return shuffle.check_groups(Dataset.concat(schema, parts), str(bucket), 1)


def apply_stored_findings(workspace: Workspace, name: str, dataset: Dataset) -> None:
    """Apply the findings that the shuffle `name` stored for this partition."""
    if len(dataset):
        apply_findings(
            dataset,
            Findings.concat(workspace.load_matching(f"{name}-findings-{dataset.row_numbers[0]}-*")),
        )
