"""`curator diff`: the added and removed rows and columns, and the changed cells."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import orjson
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from curator._utils.text import format_count, format_list, truncate_text
from curator.comparison.alignment import Alignment, align_tables, read_version
from curator.comparison.matching import UNMATCHED, find_unmatched_old_rows
from curator.tables.table import Table, TableSource

_SCHEMA = pa.schema(
    {
        "change": pa.string(),
        "row": pa.int64(),
        "column": pa.string(),
        "old": pa.large_string(),
        "new": pa.large_string(),
        "old_row": pa.int64(),
    }
)
_MAX_LISTED_CHANGES = 50  # lines in the terminal; JSON has all
_MAX_TEXT_LENGTH = 100  # characters of one cell or row in the terminal
_BATCH_ROW_COUNT = 50_000  # changes converted to Python objects at a time
_CHANGE_NOUNS = {
    "changed": ("cell", "changed"),
    "added": ("row", "added"),
    "removed": ("row", "removed"),
    "column_added": ("column", "added"),
    "column_removed": ("column", "removed"),
}


def diff(
    old: TableSource, new: TableSource, *, id: str | None = None, **read_options: Any
) -> pd.DataFrame:
    """List the changes between two versions of a table, in any order of rows and columns.

    Parameters
    ----------
    old, new : path or DataFrame
        The two versions. They may be in different file formats.
    id : str, optional
        The header of a column that identifies rows. By default rows are matched by content.
    **read_options
        `sheet`, `header`, `decimal` and `encoding`, as in `curate`, for both tables.

    Returns
    -------
    DataFrame
        One row for each change, with `change`, `row` (in `new`), `column`, `old`, `new` and
        `old_row`. It is empty if the tables hold the same values.

    Raises
    ------
    InputError
        If a table cannot be read, lacks `id`, or shares no header with the other.

    Examples
    --------
    >>> import curator, pandas as pd
    >>> old = pd.DataFrame({"formula": ["Si", "Ge"], "gap": [1.12, 6.6]})
    >>> new = pd.DataFrame({"gap": [0.66, 1.12], "formula": ["Ge", "Si"]})
    >>> curator.diff(old, new)[["row", "column", "old", "new"]].to_numpy().tolist()
    [[1, 'gap', '6.6', '0.66']]
    """
    changes = compare_tables(old, new, id, **read_options)
    return changes.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)


def compare_tables(
    old: TableSource, new: TableSource, id_header: str | None, **read_options: Any
) -> pa.Table:
    """Return the changes of columns, then those of rows in the new order, then removed rows."""
    with ThreadPoolExecutor() as pool:
        old_table, new_table = pool.map(partial(read_version, **read_options), (old, new))
    alignment = align_tables(old_table, new_table, id_header)
    row_changes = pa.concat_tables(_iter_row_changes(alignment)).sort_by("row")
    return pa.concat_tables([*_iter_column_changes(alignment), row_changes])


def _build_changes(change: str, count: int, **fields: Any) -> pa.Table:
    fields["change"] = pa.repeat(change, count)
    return pa.table({name: fields.get(name, pa.nulls(count)) for name in _SCHEMA.names}).cast(
        _SCHEMA
    )


def _iter_column_changes(alignment: Alignment) -> Iterator[pa.Table]:
    for side, change in enumerate(("column_removed", "column_added")):
        shared = {pair[side] for pair in alignment.column_pairs}
        headers = (alignment.old, alignment.new)[side].headers
        headers = [header for index, header in enumerate(headers) if index not in shared]
        yield _build_changes(change, len(headers), column=headers)


def _iter_row_changes(alignment: Alignment) -> Iterator[pa.Table]:
    old, new, old_indices = alignment.old, alignment.new, alignment.old_indices
    for pair, indices in zip(alignment.column_pairs, alignment.changed_indices, strict=True):
        if len(indices):
            yield _build_changes(
                "changed",
                len(indices),
                row=indices + 1,
                old_row=old_indices[indices] + 1,
                column=pa.repeat(new.columns[pair[1]].header, len(indices)),
                old=old.columns[pair[0]].get_text(old_indices[indices]),
                new=new.columns[pair[1]].get_text(indices),
            )
    added = np.flatnonzero(old_indices == UNMATCHED)
    yield _build_changes("added", len(added), row=added + 1, new=_join_cells(new, added))
    removed = find_unmatched_old_rows(old_indices, len(old))
    yield _build_changes(
        "removed", len(removed), old_row=removed + 1, old=_join_cells(old, removed)
    )


def _join_cells(table: Table, indices: np.ndarray) -> pa.ChunkedArray:
    cells = [column.get_text(indices).cast(pa.large_string()) for column in table.columns]
    return pc.binary_join_element_wise(*cells, pa.scalar(" | ", pa.large_string()))


def iter_json_lines(changes: pa.Table) -> Iterator[bytes]:
    for batch in changes.to_batches(_BATCH_ROW_COUNT):
        for change in batch.to_pylist():
            yield orjson.dumps(change, option=orjson.OPT_APPEND_NEWLINE)


def iter_summary_lines(changes: pa.Table) -> Iterator[str]:
    """Yield the first changes and the counts, for a terminal."""
    for change in changes[:_MAX_LISTED_CHANGES].to_pylist():
        old, new = (
            truncate_text(change[side] or "(empty)", _MAX_TEXT_LENGTH) for side in ("old", "new")
        )
        yield {
            "changed": f"~ row {change['row']}, {change['column']}: {old} -> {new}",
            "added": f"+ row {change['row']}: {new}",
            "removed": f"- old row {change['old_row']}: {old}",
            "column_added": f"+ column {change['column']}",
            "column_removed": f"- column {change['column']}",
        }[change["change"]]
    if (omitted_count := len(changes) - _MAX_LISTED_CHANGES) > 0:
        yield f"({omitted_count:,} more are in the JSON output.)"
    counts = {
        item["values"]: item["counts"] for item in changes["change"].value_counts().to_pylist()
    }
    totals = [
        f"{format_count(counts[change], noun)} {verb}"
        for change, (noun, verb) in _CHANGE_NOUNS.items()
        if change in counts
    ]
    yield f"{format_list(totals)}." if totals else "No changes."
