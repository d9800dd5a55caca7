"""In-memory tables: headers, unparsed cells, and metadata on how the source was read."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any, Literal, NamedTuple, Protocol, runtime_checkable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from curator.errors import InputError, suggest_nearest_choice
from curator.tables.buffers import take_cells


@runtime_checkable
class ArrowTable(Protocol):
    """A table that exports Arrow buffers, such as a polars DataFrame or a `pyarrow.Table`."""

    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


type TableSource = str | PathLike[str] | pd.DataFrame | ArrowTable


@dataclass(frozen=True)
class Column:
    """A header and its cells: Arrow strings ("" if empty) from text sources, otherwise a Series."""

    header: str
    cells: pa.ChunkedArray | pd.Series
    parquet_field: pa.Field | None = None  # a Parquet column's own field

    @property
    def is_typed(self) -> bool:
        return isinstance(self.cells, pd.Series)

    @property
    def row_count(self) -> int:
        return len(self.cells)

    def rename(self, header: str) -> Column:
        return replace(self, header=header)

    def take(self, indices: np.ndarray) -> Column:
        if isinstance(self.cells, pd.Series):
            cells = pd.Series(self.cells.array.take(indices), dtype=self.cells.dtype, copy=False)
            return replace(self, cells=cells)
        return replace(self, cells=take_cells(self.cells, indices))

    def filter(self, mask: np.ndarray) -> Column:
        if mask.all():
            return self
        cells = self.cells
        return replace(
            self, cells=cells[mask] if isinstance(cells, pd.Series) else cells.filter(mask)
        )

    def get_text(self, indices: np.ndarray | None = None) -> pa.ChunkedArray:
        """Return the cells at `indices` (default: all) as text, with "" for missing cells."""
        cells = self.cells
        if not isinstance(cells, pd.Series):
            return cells if indices is None else take_cells(cells, indices)
        # Skip the Series, which costs more than the work itself on a few cells.
        if isinstance(cells.dtype, pd.ArrowDtype):
            cells = cells.array
        elif cells.dtype == np.float64:
            cells = cells.to_numpy()
        cells = cells if indices is None else cells.take(indices)
        try:
            text = pc.cast(pa.array(cells, from_pandas=True), pa.string())
        except pa.ArrowException, OverflowError:
            text = pa.array(map(str, cells), pa.string(), mask=np.asarray(pd.isna(cells)))
        text = text.fill_null("") if text.null_count else text
        return text if isinstance(text, pa.ChunkedArray) else pa.chunked_array([text])


@dataclass(frozen=True)
class ReadMetadata:
    """How a source was read. `details` goes into the manifest, `notes` into the summary."""

    name: str = "DataFrame"
    format: str = "dataframe"
    sha256: str | None = None
    details: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Table:
    columns: Sequence[Column]
    metadata: ReadMetadata = field(default_factory=ReadMetadata)
    line_numbers: np.ndarray | None = None  # each row's line in the file, or row in the sheet
    index: pd.Index | None = None  # the source DataFrame's index
    # Rows with more fields than headers, by row index: the fields past the last header.
    extra_fields: dict[int, list[str]] = field(default_factory=dict)

    def __len__(self) -> int:
        return self.columns[0].row_count if self.columns else 0

    @property
    def headers(self) -> list[str]:
        return [column.header for column in self.columns]

    def get_column_index(self, header: str) -> int:
        """Return the index of the only column named `header`, ignoring surrounding whitespace."""
        indices = [
            index
            for index, candidate in enumerate(self.headers)
            if candidate.strip() == header.strip()
        ]
        if not indices:
            remedy = suggest_nearest_choice(header, self.headers)
            raise InputError(f"There is no column `{header}`.", remedy, self.metadata.name)
        if len(indices) > 1:
            column_numbers = " and ".join(str(index + 1) for index in indices)
            problem = f"`{header}` is the header of columns {column_numbers}."
            raise InputError(problem, "Rename all but one.", self.metadata.name)
        return indices[0]

    def take(self, indices: np.ndarray) -> Table:
        """Return the rows at `indices`, which must be ascending."""
        ragged_indices = (
            np.flatnonzero(np.isin(indices, list(self.extra_fields))) if self.extra_fields else ()
        )
        return Table(
            [column.take(indices) for column in self.columns],
            self.metadata,
            None if self.line_numbers is None else self.line_numbers[indices],
            None if self.index is None else self.index[indices],
            {int(index): self.extra_fields[int(indices[index])] for index in ragged_indices},
        )


class CellAnnotation(NamedTuple):
    """The fill color category and the comment of a workbook cell."""

    kind: Literal["changed", "flagged"]
    comment: str
