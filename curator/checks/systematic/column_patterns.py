"""The check that scans each whole column once, for every error that one column reveals."""

from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

import numpy as np

from curator.checks.scanner import TableScanner
from curator.checks.systematic.blocks import BlockCheck, CellBlock
from curator.checks.systematic.cloned_values import (
    CloneCandidate,
    confirm_clones,
    iter_clone_candidates,
)
from curator.checks.systematic.copied_values import confirm_runs, find_shared_values, iter_runs
from curator.checks.systematic.fused_digits import find_fused_digits
from curator.checks.systematic.scale_blocks import (
    ScaleSplit,
    confirm_scale_blocks,
    find_scale_split,
)
from curator.checks.systematic.value_counts import ColumnValues
from curator.core.dataset import Dataset
from curator.core.schema import BoundColumn


class _ColumnCandidates(NamedTuple):
    is_varied: bool
    runs: list[CellBlock]
    clones: list[CloneCandidate]
    split: ScaleSplit | None
    fused: CellBlock | None


def _find_candidates(column: BoundColumn, values: np.ndarray) -> _ColumnCandidates:
    data = ColumnValues.from_values(column, values)
    return _ColumnCandidates(
        is_varied := data.is_varied,
        list(iter_runs(data)) if is_varied else [],
        list(iter_clone_candidates(data)) if column.role == "quantity" else [],
        find_scale_split(data),
        find_fused_digits(data),
    )


class ColumnPatternCheck(BlockCheck):
    """Finds candidates in single columns, then confirms them against the rest of their rows."""

    def find_blocks(self, sample: Dataset, scanner: TableScanner) -> Iterator[CellBlock]:
        columns = sample.schema.measured_columns
        candidates = scanner.map_columns(_find_candidates, columns)
        varied_columns = list(compress(columns, (item.is_varied for item in candidates)))
        runs = [run for item in candidates for run in item.runs]
        clones = [clone for item in candidates for clone in item.clones]
        splits = [item.split for item in candidates if item.split]
        yield from confirm_scale_blocks(splits, scanner)
        yield from (item.fused for item in candidates if item.fused)
        yield from (copies := confirm_runs(runs, varied_columns, scanner))
        yield from confirm_clones(clones, scanner)
        yield from find_shared_values(sample, varied_columns, copies)
