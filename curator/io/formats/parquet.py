"""Read and write Parquet, keeping each column's type."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa

from curator.io import limits
from curator.tables.table import Column

_OFFSET_TYPES = {"string_view": pa.large_string(), "binary_view": pa.large_binary()}


def read_parquet(data: bytes) -> list[Column]:
    import pyarrow.parquet as pq

    file = pq.ParquetFile(pa.BufferReader(data))
    limits.check_column_count(len(file.schema_arrow))
    return convert_arrow_columns(add_range_index(file.read(), 0, file.metadata.num_rows))


def add_range_index(table: pa.Table, first_row: int, file_row_count: int) -> pa.Table:
    """Append a named pandas RangeIndex, which a file stores in its metadata only, as a column.

    `table` holds the rows of the file from the zero-based `first_row` on.
    """
    for index in (table.schema.pandas_metadata or {}).get("index_columns", []):
        if not isinstance(index, dict) or index.get("name") is None:
            continue
        values, name = range(index["start"], index["stop"], index["step"]), str(index["name"])
        # A program that filters rows and copies the metadata leaves a range of another length.
        if len(values) == file_row_count:
            values = values[first_row : first_row + len(table)]
            name = "__index_level_0__" if name in table.column_names else name
            table = table.append_column(name, pa.array(values, pa.int64()))
    return table


def convert_arrow_columns(table: pa.Table) -> list[Column]:
    """Convert a Parquet file or some of its row groups to typed columns."""
    return [
        Column(field.name, pd.Series(pd.arrays.ArrowExtensionArray(cells), copy=False), field)
        for field, cells in zip(table.schema, map(_replace_views, table.columns), strict=True)
    ]


def _replace_views(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Cast view types, which pandas and most Arrow kernels reject, to offset types."""
    offset_type = _get_offset_type(cells.type)
    return cells if offset_type == cells.type else _convert_cells(cells, offset_type)


def _get_offset_type(arrow_type: pa.DataType) -> pa.DataType:
    """Return `arrow_type` with every view type replaced, at any depth."""

    def convert_field(field: pa.Field) -> pa.Field:
        return field.with_type(_get_offset_type(field.type))

    match arrow_type:
        case pa.MapType():
            return pa.map_(
                *map(convert_field, [arrow_type.key_field, arrow_type.item_field]),
                arrow_type.keys_sorted,
            )
        case pa.ListType() | pa.ListViewType():
            return pa.list_(convert_field(arrow_type.value_field))
        case pa.LargeListType() | pa.LargeListViewType():
            return pa.large_list(convert_field(arrow_type.value_field))
        case pa.FixedSizeListType():
            return pa.list_(convert_field(arrow_type.value_field), arrow_type.list_size)
        case pa.StructType():
            return pa.struct(map(convert_field, arrow_type))
    return _OFFSET_TYPES.get(str(arrow_type), arrow_type)


def _convert_cells(cells: pa.ChunkedArray, arrow_type: pa.DataType) -> pa.ChunkedArray:
    if pa.types.is_nested(arrow_type):
        return pa.chunked_array([cells.to_pylist()], arrow_type)  # Arrow cannot cast list views
    return cells.cast(arrow_type)


def write_parquet(columns: Sequence[Column], path: Path) -> None:
    import pyarrow.parquet as pq

    arrays = list(map(_convert_to_arrow, columns))
    fields = [
        (column.parquet_field or pa.field("", cells.type))
        .with_name(column.header)
        .with_type(cells.type)
        for column, cells in zip(columns, arrays, strict=True)
    ]
    schema = pa.schema(
        field.with_nullable(field.nullable or cells.null_count > 0)
        for field, cells in zip(fields, arrays, strict=True)
    )
    pq.write_table(pa.Table.from_arrays(arrays, schema=schema), path)


def _convert_to_arrow(column: Column) -> pa.Array | pa.ChunkedArray:
    """Return the cells of `column` in the Arrow type that they were read with."""
    if not column.is_typed:
        return column.cells
    try:
        cells = pa.array(column.cells, from_pandas=True)
    except pa.ArrowException, OverflowError:
        return column.get_text()  # a column of mixed Python objects
    stored_type = column.parquet_field.type if column.parquet_field else cells.type
    if stored_type != cells.type == _get_offset_type(stored_type):
        return _convert_cells(cells, stored_type)
    return cells
