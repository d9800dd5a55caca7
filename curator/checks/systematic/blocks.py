"""The cells that one hypothesis explains, and the row check that reports them."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from curator.checks.base import FittedCheck, PartitionMapper, RowCheck
from curator.checks.groups import MAX_RELATED_ROWS, format_row_list
from curator.checks.scanner import TableScanner
from curator.core.dataset import Dataset
from curator.core.findings import FLAG, NO_FINDINGS, Findings, Outcome
from curator.core.schema import BoundColumn


@dataclass(frozen=True)
class CellBlock:
    """Cells of one column. Blocks with the same `hypothesis` are one finding."""

    rule: str
    hypothesis: str  # a sentence
    cause: str  # the question in each cell's message
    column: BoundColumn
    row_numbers: np.ndarray  # ascending
    outcome: Outcome = FLAG
    suggestions: Sequence[str | None] | None = None
    source_rows: Sequence[int] | None = None  # for each cell, the row that its value belongs to
    related_columns: Sequence[BoundColumn] = ()

    def build_record(self, index: int) -> tuple[str | None, str, dict[str, Any]]:
        """Return the suggestion, message suffix and `related` field of the cell at `index`."""
        suggestion = self.suggestions[index] if self.suggestions else None
        advice = f"Suggested {suggestion}. {self.hypothesis}" if suggestion else self.hypothesis
        sources = [self.source_rows[index]] if self.source_rows else []
        rows = dict.fromkeys([*sources, *self.row_numbers[: MAX_RELATED_ROWS + 1].tolist()])
        rows.pop(int(self.row_numbers[index]), None)
        related = {
            "rows": list(rows)[:MAX_RELATED_ROWS],
            "columns": [column.header for column in self.related_columns],
            "hypothesis": self.hypothesis,
        }
        return suggestion, f": {self.cause}? {advice}", related


class BlockCheck(FittedCheck):
    """A check that finds its blocks in the whole table while it is fitted."""

    stage = "sample"

    @abstractmethod
    def find_blocks(self, sample: Dataset, scanner: TableScanner) -> Iterable[CellBlock]:
        """Return the blocks. Where two share a cell, the earlier one reports it."""

    def fit(self, sample: Dataset) -> tuple[RowCheck | None, Findings]:
        return self.fit_table(sample, lambda function: [function(sample)])

    @np.errstate(all="ignore")
    def fit_table(
        self, sample: Dataset, map_partitions: PartitionMapper
    ) -> tuple[RowCheck | None, Findings]:
        blocks = list(self.find_blocks(sample, TableScanner(sample, map_partitions)))
        return (_BlockReporter(blocks) if blocks else None), NO_FINDINGS


@dataclass
class _BlockReporter(RowCheck):
    stage = "sample"

    blocks: Sequence[CellBlock]

    def check_rows(self, dataset: Dataset) -> Findings:
        return Findings.concat(self._iter_findings(dataset)) if len(dataset) else NO_FINDINGS

    def _iter_findings(self, dataset: Dataset) -> Iterator[Findings]:
        records_by_key = defaultdict(list)
        reported_indices: dict[BoundColumn, set[int]] = defaultdict(set)
        for block in sorted(self.blocks, key=lambda block: block.outcome != FLAG):
            row_indices = dataset.row_numbers.searchsorted(block.row_numbers) % len(dataset)
            is_present = dataset.row_numbers[row_indices] == block.row_numbers
            for index in np.flatnonzero(is_present & dataset.kept[row_indices]).tolist():
                if (row_index := int(row_indices[index])) not in reported_indices[block.column]:
                    reported_indices[block.column].add(row_index)
                    key = block.column, block.rule, block.outcome
                    records_by_key[key].append((row_index, *block.build_record(index)))
        for (column, rule, outcome), records in sorted(
            records_by_key.items(), key=lambda item: item[0][0].index
        ):
            indices, suggestions, suffixes, related = map(list, zip(*records, strict=True))
            cells = dataset.get_text(column, np.array(indices)).to_pylist()
            yield dataset.build_findings(
                column,
                indices,
                outcome,
                stage=self.stage,
                rule=rule,
                suggestion=suggestions,
                related=related,
                message=[
                    f"{column.label} is {cell.strip() or 'empty'}{suffix}"
                    for cell, suffix in zip(cells, suffixes, strict=True)
                ],
            )


def format_rows(row_numbers: np.ndarray, is_run: bool = True) -> str:
    """Format as `rows 3 to 9` if `is_run` and there are several, else as a list."""
    if is_run and len(row_numbers) > 2:
        return f"rows {row_numbers[0]} to {row_numbers[-1]}"
    return format_row_list(row_numbers[: MAX_RELATED_ROWS + 1].tolist())


def split_runs(positions: np.ndarray, max_step: int = 1) -> list[np.ndarray]:
    """Return the indices of each run of ascending `positions` with steps up to `max_step`."""
    breaks = np.flatnonzero(np.diff(positions) > max_step) + 1
    return np.split(np.arange(len(positions)), breaks) if len(positions) else []
