"""What the relations share: the test of whether one applies, and the reporting of its faults."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from curator.checks.base import RowCheck
from curator.core.dataset import Dataset
from curator.core.findings import FLAG, Findings
from curator.core.schema import BoundColumn

MIN_EVALUATED_COUNT = 8  # rows from which agreement is evidence of a relation
MIN_AGREEING_FRACTION = 0.8  # of the evaluated rows, for a relation to apply
_MAX_QUOTED_LENGTH = 80  # characters of a cell quoted in a message


class Fault(NamedTuple):
    """A cell that contradicts the cells of `related` columns in its row."""

    row_index: int
    column: BoundColumn
    rule: str
    reason: str  # completes "LABEL is CELL, but"
    suggestion: str | None = None
    related: Sequence[BoundColumn] = ()
    related_rows: Sequence[int] = ()


class Relation(Protocol):
    def find_faults(self, dataset: Dataset) -> Iterator[Fault]: ...


def is_mostly_true(agrees: np.ndarray, min_fraction: float = MIN_AGREEING_FRACTION) -> bool:
    """Return whether the mask `agrees` is long enough and true often enough for a relation."""
    return len(agrees) >= MIN_EVALUATED_COUNT and bool(agrees.mean() >= min_fraction)


def take_evenly(dataset: Dataset, max_count: int) -> Dataset:
    """Return at most `max_count` rows of `dataset`, at equal intervals."""
    return dataset.take(np.arange(0, len(dataset), len(dataset) // max_count + 1))


def get_cell_text(dataset: Dataset, column: BoundColumn, index: int) -> str:
    return str(dataset.get_text(column, np.array([index]))[0]).strip()


def report_faults(dataset: Dataset, fault_groups: Iterable[Iterable[Fault]]) -> Findings:
    """Report the faults, except those that a flagged cell or an earlier group explains."""
    flagged: dict[BoundColumn, set[int]] = {}

    def get_flagged(column: BoundColumn) -> set[int]:
        if column not in flagged:
            flagged[column] = set(dataset.get_flagged_indices(column).tolist())
        return flagged[column]

    selected = defaultdict(list)
    for faults in fault_groups:
        unexplained = [
            fault
            for fault in faults
            if dataset.kept[fault.row_index]
            and not any(
                fault.row_index in get_flagged(item) for item in (fault.column, *fault.related)
            )
        ]
        for fault in unexplained:
            if fault.row_index not in get_flagged(fault.column):
                get_flagged(fault.column).add(fault.row_index)
                selected[fault.column, fault.rule].append(fault)
    return Findings.concat(_build_findings(dataset, faults) for faults in selected.values())


def _drop_invalid_suggestion(fault: Fault) -> Fault:
    """Remove a suggested number that the column's rule would reject."""
    if fault.suggestion and fault.column.is_numeric:
        values = np.array([float(fault.suggestion)])
        if len(fault.column.find_invalid_indices(values)):
            return fault._replace(suggestion=None)
    return fault


def _build_findings(dataset: Dataset, faults: list[Fault]) -> Findings:
    faults = sorted(map(_drop_invalid_suggestion, faults), key=lambda fault: fault.row_index)
    column, indices = faults[0].column, np.array([fault.row_index for fault in faults])
    quote = "" if column.is_numeric else "`"
    return dataset.build_findings(
        column,
        indices,
        FLAG,
        stage="relation",
        rule=faults[0].rule,
        message=[
            f"{column.label} is {quote}{text.strip()[:_MAX_QUOTED_LENGTH]}{quote},"
            f" but {fault.reason}."
            + (f" Suggested {quote}{fault.suggestion}{quote}." if fault.suggestion else "")
            for fault, text in zip(
                faults, dataset.get_text(column, indices).to_pylist(), strict=True
            )
        ],
        suggestion=[fault.suggestion for fault in faults],
        related=[
            {
                "columns": [item.header for item in fault.related if item is not column],
                "rows": list(fault.related_rows),
            }
            for fault in faults
        ],
    )


@dataclass
class RelationsCheck(RowCheck):
    """Apply fitted relations in order, so that one fault gives one finding."""

    stage = "relation"
    relations: Sequence[Relation]

    @np.errstate(all="ignore")
    def check_rows(self, dataset: Dataset) -> Findings:
        return report_faults(dataset, (item.find_faults(dataset) for item in self.relations))
