"""Counts over all findings of a run, summed over its partitions."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from curator.audit.run_summary import RunSummary
from curator.core.dataset import Dataset
from curator.core.findings import Findings
from curator.pipeline.executor import Executor
from curator.report.curation.finding_groups import factorize_groups
from curator.report.hypotheses import GroupKey, count_folded_lines

STAGE_TITLES = {
    "review": "Your decisions",
    "read": "Reading",
    "formula": "Formulas",
    "value": "Single values",
    "relation": "Relations",
    "sample": "Whole samples",
}
_MAX_SOURCES = 10


class StageCounts(NamedTuple):
    name: str
    entering: int
    corrected: int
    warned: int
    rejected: int


class SourceCounts(NamedTuple):
    name: str
    faulty: int
    rows: int


@dataclass
class RunCounts:
    groups: Counter[GroupKey] = field(default_factory=Counter)
    rows_by_stage: Counter[tuple[str, str]] = field(default_factory=Counter)
    row_outcomes: Counter[str] = field(default_factory=Counter)  # each row has one
    detector_overlap: Counter[tuple[str, str]] = field(
        default_factory=Counter
    )  # pairs of detectors
    faulty_rows_by_source: Counter[str] = field(default_factory=Counter)

    @classmethod
    def from_run(cls, run_summary: RunSummary, executor: Executor) -> RunCounts:
        total = cls()
        for partition_counts in executor.map_partitions(_count_partition):
            for name, counter in vars(partition_counts).items():
                getattr(total, name).update(counter)
        total.groups.update(_count_groups(*factorize_groups(run_summary.column_findings.lines)))
        total.groups -= count_folded_lines(run_summary.totals)
        return total

    def iter_stages(self, names: Iterable[str]) -> Iterator[StageCounts]:
        entering = self.row_outcomes.total()
        for name in names:
            counts = [self.rows_by_stage[name, outcome] for outcome in StageCounts._fields[2:]]
            yield StageCounts(STAGE_TITLES[name], entering, *counts)
            entering -= self.rows_by_stage[name, "rejected"]

    def list_worst_sources(self, executor: Executor) -> list[SourceCounts]:
        """Return the sources with the most rows that have an error or a warning."""
        worst = sorted(self.faulty_rows_by_source.items(), key=lambda entry: (-entry[1], entry[0]))
        faulty = dict(worst[:_MAX_SOURCES])
        if not faulty:
            return []
        rows = np.sum(
            executor.map_partitions(partial(_count_source_rows, list(faulty))), axis=0
        ).tolist()
        return list(map(SourceCounts, faulty, faulty.values(), rows, strict=False))


def _count_partition(dataset: Dataset) -> RunCounts:
    lines = Findings.concat(dataset.log).lines.select(["row", "new", *GroupKey._fields])
    lines = lines.filter(lines["row"].is_valid()) if lines["row"].null_count else lines
    codes, group_keys = factorize_groups(lines)
    row_numbers, line_rows = np.unique(lines["row"].to_numpy(), return_inverse=True)
    changed = lines["new"].is_valid().to_numpy()

    def find_rows(line_mask: Any = True, **criteria: str) -> np.ndarray:
        """Return, for each row with a finding, whether one matches `line_mask` and `criteria`."""
        is_match = np.array([criteria.items() <= key._asdict().items() for key in group_keys], bool)
        rows = np.zeros(len(row_numbers), bool)
        if is_match.any():
            rows[line_rows[is_match[codes] & line_mask]] = True
        return rows

    counts, kept = RunCounts(_count_groups(codes, group_keys)), np.ones(len(row_numbers), bool)
    for stage in STAGE_TITLES:
        for outcome, rows in (
            ("corrected", find_rows(changed, stage=stage)),
            ("warned", find_rows(stage=stage, severity="warning")),
            ("rejected", rejected := find_rows(stage=stage, severity="error")),
        ):
            counts.rows_by_stage[stage, outcome] = int((rows & kept).sum())
        kept &= ~rejected
    warned = find_rows(severity="warning") & kept
    counts.row_outcomes.update(
        rejected=int((~kept).sum()),
        warned=int(warned.sum()),
        corrected=int((find_rows(changed) & kept & ~warned).sum()),
    )
    counts.row_outcomes["untouched"] = len(dataset) - counts.row_outcomes.total()
    marks = {key.rule: find_rows(rule=key.rule) for key in group_keys if key.stage == "sample"}
    for first, second in product(marks, repeat=2):
        counts.detector_overlap[first, second] = int((marks[first] & marks[second]).sum())
    if dataset.schema.group is not None:
        faulty = dataset.get_row_indices(row_numbers[warned | ~kept])
        sources = pc.utf8_trim_whitespace(dataset.get_text(dataset.schema.group, faulty))
        counts.faulty_rows_by_source.update(filter(None, sources.to_pylist()))
    return counts


def _count_groups(codes: np.ndarray, group_keys: list[GroupKey]) -> Counter[GroupKey]:
    return Counter(dict(zip(group_keys, np.bincount(codes).tolist(), strict=True)))


def _count_source_rows(sources: list[str], dataset: Dataset) -> np.ndarray:
    assert dataset.schema.group is not None
    texts = pc.utf8_trim_whitespace(dataset.get_text(dataset.schema.group))
    indices = pc.index_in(texts, pa.array(sources, texts.type)).drop_null()
    return np.bincount(indices.to_numpy(), minlength=len(sources))
