"""The three check interfaces. A check that implements one of them can run on partitions."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, ClassVar

from curator._utils.parallel import parallel_map
from curator.core.dataset import Dataset
from curator.core.findings import Findings, Stage
from curator.core.schema import BoundColumn, BoundSchema

type PartitionMapper = Callable[[Callable[[Dataset], Any]], list[Any]]
"""Returns the result of a picklable function for each partition, in row order."""


class Check(ABC):
    stage: ClassVar[Stage]

    def start_in_background(
        self, dataset: Dataset, get_sample: Callable[[], Dataset]
    ) -> Callable[[], Findings] | None:
        """Start on a whole table in another process, and return a function that waits for it.

        Only for a check that adds notes, which no later check reads. None means: run it in turn.
        """
        return None


class RowCheck(Check):
    """A check whose findings for a row depend on that row alone."""

    @abstractmethod
    def check_rows(self, dataset: Dataset) -> Findings: ...


class ColumnsCheck(RowCheck):
    """A row check that handles each column independently, and so in parallel."""

    def __init__(self, columns: Sequence[BoundColumn]) -> None:
        self.columns = columns

    @abstractmethod
    def check_column(self, dataset: Dataset, column: BoundColumn) -> Findings: ...

    def check_rows(self, dataset: Dataset) -> Findings:
        # Stored numbers need no parsing, so starting threads would take longer than the check.
        has_text = not all(column.has_numeric_dtype for column in self.columns)
        check_column = partial(self.check_column, dataset)
        return Findings.concat(parallel_map(check_column, self.columns, len(dataset) * has_text))


class GroupCheck(Check):
    """A check that compares rows with equal keys. It receives whole groups in row order."""

    @abstractmethod
    def get_key_columns(self, schema: BoundSchema) -> Sequence[BoundColumn]: ...

    @abstractmethod
    def check_rows(self, dataset: Dataset) -> Findings: ...


class FittedCheck(Check):
    """A check that is fitted on a sample of the table and then applied to each row or group."""

    @abstractmethod
    def fit(self, sample: Dataset) -> tuple[RowCheck | GroupCheck | None, Findings]:
        """Return the fitted check, if one is needed, and the column-level findings."""

    def fit_table(
        self, sample: Dataset, map_partitions: PartitionMapper
    ) -> tuple[RowCheck | GroupCheck | None, Findings]:
        """Like `fit`, for a check that also collects evidence from rows outside `sample`."""
        return self.fit(sample)
