"""The temporary directory in which the tasks of a run exchange data."""

import pickle
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from curator.core.dataset import Dataset
from curator.core.schema import BoundSchema
from curator.tables.table import Table

type Step = Callable[[Dataset], object]


@dataclass(frozen=True)
class Workspace:
    """A directory of pickled values, each written atomically."""

    directory: Path

    def store(self, name: str, value: Any) -> None:
        temporary_path = self.directory / f"{uuid.uuid4().hex}.part"
        with temporary_path.open("wb") as file:
            pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)
        temporary_path.replace(self.directory / name)

    def load(self, name: str) -> Any:
        with (self.directory / name).open("rb") as file:
            return pickle.load(file)

    def load_matching(self, pattern: str) -> list[Any]:
        return [self.load(path.name) for path in sorted(self.directory.glob(pattern))]

    def remove_matching(self, pattern: str) -> None:
        for path in self.directory.glob(pattern):
            path.unlink()


class Partition(NamedTuple):
    number: int
    first_row: int
    row_count: int
    line_offset: int  # added to the table's line numbers

    def load_table(self, workspace: Workspace) -> Table:
        table: Table = workspace.load(f"table-{self.number}")
        if table.line_numbers is None:
            return table
        return replace(table, line_numbers=table.line_numbers + self.line_offset)


class PassPlan(NamedTuple):
    """One pass over the partitions, pickled whole so that its fields share column objects."""

    schema: BoundSchema
    steps: Sequence[Step]
    query: Callable[[Dataset], Any]
    state: str | None  # the name of the last pass that changed the partitions


def run_pass(workspace: Workspace, name: str, partition: Partition) -> Any:
    """Apply the steps of the pass `name` to `partition`, and return the result of its query."""
    plan: PassPlan = workspace.load(f"plan-{name}")
    dataset = Dataset.from_table(plan.schema, partition.load_table(workspace), partition.first_row)
    if plan.state is not None:
        dataset.kept, dataset.changes, dataset.flagged_rows, dataset.log = workspace.load(
            f"state-{plan.state}-{partition.number}"
        )
    for step in plan.steps:
        step(dataset)
    if plan.steps:
        workspace.store(
            f"state-{name}-{partition.number}",
            (dataset.kept, dataset.changes, dataset.flagged_rows, dataset.log),
        )
    return plan.query(dataset)
