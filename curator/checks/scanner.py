"""Read access to every row of a table, for checks whose evidence spans partitions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import batched

import numpy as np

from curator._utils.parallel import parallel_map
from curator.checks.base import PartitionMapper
from curator.core.dataset import Dataset
from curator.core.schema import BoundColumn

_MAX_BATCH_CELL_COUNT = 16_000_000  # values collected in one pass: 128 MB, or one longer column


@dataclass
class TableScanner:
    """Each method is one pass over the partitions, or none if `sample` is the whole table."""

    sample: Dataset
    map_partitions: PartitionMapper

    def collect_results[Result](self, function: Callable[[Dataset], Result]) -> list[Result]:
        """Return the result of the picklable `function` for each partition, in row order."""
        if len(self.sample) == self.sample.schema.row_count:
            return [function(self.sample)]
        return self.map_partitions(function)

    def map_columns[Result](
        self, function: Callable[[BoundColumn, np.ndarray], Result], columns: Sequence[BoundColumn]
    ) -> list[Result]:
        """Apply `function` to each column and its unflagged values, in row order from row 1."""
        row_count = self.sample.schema.row_count

        def map_column(item: tuple[BoundColumn, *tuple[np.ndarray, ...]]) -> Result:
            column, *arrays = item
            return function(column, arrays[0] if len(arrays) == 1 else np.concatenate(arrays))

        results = []
        batch_size = max(_MAX_BATCH_CELL_COUNT // max(row_count, 1), 1)
        for batch in batched(columns, batch_size, strict=False):
            items = zip(batch, *self.collect_results(partial(_list_values, batch)), strict=True)
            results += parallel_map(map_column, items, row_count)
        return results

    def select_rows(self, build_mask: Callable[[Dataset], np.ndarray]) -> Dataset:
        """Return the rows for which the picklable `build_mask` is true."""
        parts = self.collect_results(partial(_select_rows, build_mask))
        return parts[0] if len(parts) == 1 else Dataset.concat(self.sample.schema, parts)

    def take_rows(self, row_numbers: np.ndarray) -> Dataset:
        """Return the rows with `row_numbers`."""
        return self.select_rows(partial(_match_row_numbers, row_numbers))


def _list_values(columns: Sequence[BoundColumn], dataset: Dataset) -> list[np.ndarray]:
    return [dataset.get_unflagged_values(column) for column in columns]


def _select_rows(build_mask: Callable[[Dataset], np.ndarray], dataset: Dataset) -> Dataset:
    return dataset.take(np.flatnonzero(build_mask(dataset)))


def _match_row_numbers(row_numbers: np.ndarray, dataset: Dataset) -> np.ndarray:
    return np.isin(dataset.row_numbers, row_numbers)
