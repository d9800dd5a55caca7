"""The executor protocol, which hides whether a table is in memory or partitioned."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from curator.checks.base import GroupCheck
from curator.core.apply import apply_findings
from curator.core.dataset import Dataset
from curator.core.schema import BoundSchema, sample_row_numbers


class Executor(Protocol):
    @property
    def schema(self) -> BoundSchema: ...

    def update_partitions(self, step: Callable[[Dataset], object]) -> None:
        """Run `step`, which applies findings, on each partition."""

    def update_groups(self, check: GroupCheck) -> None:
        """Run `check` on complete groups, and apply its findings."""

    def map_partitions[Result](self, function: Callable[[Dataset], Result]) -> list[Result]:
        """Return the result of `function` for each partition, in row order."""

    def get_sample(self) -> Dataset:
        """Return the rows of `sample_row_numbers`, with their changes so far."""


@dataclass
class InMemoryExecutor:
    """The executor for a table that is a single partition in memory."""

    dataset: Dataset
    _sample: Dataset | None = None  # the previous one, whose cells are selected and parsed

    @property
    def schema(self) -> BoundSchema:
        return self.dataset.schema

    def update_partitions(self, step: Callable[[Dataset], object]) -> None:
        step(self.dataset)

    def update_groups(self, check: GroupCheck) -> None:
        apply_findings(self.dataset, check.check_rows(self.dataset))

    def map_partitions[Result](self, function: Callable[[Dataset], Result]) -> list[Result]:
        return [function(self.dataset)]

    def get_sample(self) -> Dataset:
        indices = sample_row_numbers(len(self.dataset), self.schema.seed) - 1
        self._sample = self.dataset.take(indices, self._sample)
        return self._sample
