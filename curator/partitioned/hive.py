"""Hive partitioning: columns stored in `key=value` directory names, not in the files."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from curator.io.formats.parquet import convert_arrow_columns
from curator.tables.table import Column, Table

type PartitionValues = dict[str, tuple[str | None, pa.DataType]]

PARTITION_DIRECTORY = re.compile(r"[^=]+=.*")
_NULL_VALUE = "__HIVE_DEFAULT_PARTITION__"


def read_partition_values(files: Sequence[Path]) -> dict[Path, PartitionValues]:
    """Return each file's partition values, with one type per key across all `files`."""
    parsed = {path: _parse_path(path) for path in files}
    keys = dict.fromkeys(key for values in parsed.values() for key in values)
    types = {key: _infer_type({values.get(key) for values in parsed.values()}) for key in keys}
    return {
        path.resolve(): {key: (values.get(key), types[key]) for key in keys}
        for path, values in parsed.items()
    }


def add_partition_columns(table: Table, values: PartitionValues) -> Table:
    """Append a constant column for each key of `values` that `table` does not have."""
    columns = list(table.columns)
    for key, (text, arrow_type) in values.items():
        if key in table.headers:
            continue
        if table.metadata.format == "parquet":
            cells = pa.repeat(pa.scalar(text, pa.string()).cast(arrow_type), len(table))
            columns += convert_arrow_columns(pa.table({key: cells}))
        else:
            columns.append(Column(key, pa.chunked_array([pa.repeat(text or "", len(table))])))
    return replace(table, columns=columns)


def _parse_path(path: Path) -> dict[str, str | None]:
    names = list(takewhile(PARTITION_DIRECTORY.fullmatch, reversed(path.parent.parts)))
    pairs = (name.split("=", 1) for name in reversed(names))
    return {unquote(key): None if text == _NULL_VALUE else unquote(text) for key, text in pairs}


def _infer_type(values: set[str | None]) -> pa.DataType:
    """Return a numeric type only if it preserves every text, so that `007` stays a string."""
    texts = [text for text in values if text is not None]
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text) for text in texts):
        return pa.int64()
    try:
        is_float = all(repr(float(text)) in (text, f"{text}.0") for text in texts)
    except ValueError:
        is_float = False
    return pa.float64() if is_float else pa.string()
