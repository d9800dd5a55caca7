"""The `Executor` for partitions on disk.

Row steps are deferred until a query needs all partitions, and then run in one pass. The sample gets
each step immediately, with the same result, because the steps are row-local.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from curator.checks.base import GroupCheck
from curator.core.apply import apply_findings
from curator.core.dataset import Dataset
from curator.core.findings import Findings
from curator.core.schema import BoundSchema
from curator.partitioned import shuffle
from curator.partitioned.schedulers import TaskMapper
from curator.partitioned.workspace import Partition, PassPlan, Step, Workspace, run_pass


@dataclass
class PartitionedExecutor:
    workspace: Workspace
    map_tasks: TaskMapper
    partitions: list[Partition]
    sample: Dataset
    has_extra_fields: bool  # whether any row has more fields than headers
    _pending_steps: list[Step] = field(default_factory=list)
    _pass_count: int = 0
    _state: str | None = None

    @property
    def schema(self) -> BoundSchema:
        return self.sample.schema

    def get_sample(self) -> Dataset:
        return self.sample.take(np.arange(len(self.sample)))

    def update_partitions(self, step: Step) -> None:
        step(self.sample)
        self._pending_steps.append(step)

    def map_partitions[T](self, query: Callable[[Dataset], T]) -> list[T]:
        self._pass_count += 1
        name = str(self._pass_count)
        plan = PassPlan(self.schema, self._pending_steps, query, self._state)
        self.workspace.store(f"plan-{name}", plan)
        results = self.map_tasks(partial(run_pass, self.workspace, name), self.partitions)
        if self._pending_steps:
            self.workspace.remove_matching(f"state-{self._state}-*")
            self._pending_steps, self._state = [], name
        return results

    def update_groups(self, check: GroupCheck) -> None:
        """Check groups within their partition, shuffling only those that span several."""
        key_counts = self.map_partitions(partial(shuffle.count_keys, check))
        shared_keys, row_count = shuffle.find_shared_keys(key_counts)
        max_row_count = max(partition.row_count for partition in self.partitions)
        bucket_count = math.ceil(row_count / max_row_count) if row_count else 0
        first_rows = np.array([partition.first_row for partition in self.partitions])
        workspace, name = self.workspace, f"groups-{self._pass_count}"
        group_shuffle = shuffle.GroupShuffle(
            workspace, name, check, shared_keys, bucket_count, first_rows, self.sample.row_numbers
        )
        sample_findings = self.map_partitions(group_shuffle.scatter_rows)
        workspace.store(name, (self.schema, group_shuffle))
        check_bucket = partial(shuffle.check_bucket, workspace, name)
        sample_findings += self.map_tasks(check_bucket, range(bucket_count))
        workspace.remove_matching(f"{name}-rows-*")
        apply_findings(self.sample, Findings.concat(sample_findings))
        self._pending_steps.append(partial(shuffle.apply_stored_findings, workspace, name))
