"""Record how a file was read: details for the manifest, and short notes for the summary."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pyarrow.compute as pc

from curator._utils.text import format_count, format_list
from curator.errors import InputError, suggest_nearest_choice
from curator.io.layout.header_layout import HeaderLayout
from curator.io.layout.multiple_tables import check_side_by_side
from curator.io.layout.rows import SkippedLine
from curator.tables.notation import infer_decimal_mark
from curator.tables.table import ReadMetadata, Table

_KIND_LABELS = {
    "title": "title line",
    "label": "section label",
    "empty": "empty line",
    "total": "summary row",
}
_DECIMAL_COLUMNS = 200  # columns inspected for the decimal mark; bounds the cost in a wide table
_MAX_LISTED_LINES = 3  # line numbers in a summary note


def attach_read_metadata(
    table: Table, metadata: ReadMetadata, layout: HeaderLayout, skipped: list[SkippedLine]
) -> Table:
    """Drop columns with neither header nor cells, and record how `table` was read."""
    skipped = [*layout.skipped, *skipped]
    details: dict[str, Any] = metadata.details | layout.details
    details["skipped"] = [line._asdict() for line in skipped]
    notes = [
        *metadata.notes,
        *_describe_headers(details),
        *layout.notes,
        *_describe_skipped_lines(skipped),
    ]
    blank_indices = [
        index
        for index, column in enumerate(table.columns)
        if not column.header.strip() and not pc.max(pc.binary_length(column.cells)).as_py()
    ]
    if blank_indices and len(blank_indices) < len(table.columns):
        check_side_by_side(table.columns, blank_indices, next(iter(details["header_lines"]), None))
        table = replace(table, columns=_drop_items(table.columns, blank_indices))
        details["empty_columns"] = [index + 1 for index in blank_indices]
        details |= {
            key: _drop_items(details[key], blank_indices)
            for key in ("headers", "units")
            if key in details
        }
        notes.append(
            f"{format_count(len(blank_indices), 'empty column')} without a header left out"
        )
    details["decimal"] = infer_decimal_mark(table.columns[:_DECIMAL_COLUMNS])
    return replace(table, metadata=replace(metadata, details=details, notes=notes))


def override_decimal_mark(table: Table, decimal: str) -> Table:
    """Return `table` with the mark `decimal`, "point" or "comma", set in its metadata."""
    marks = {"point": ".", "comma": ","}
    if decimal not in marks:
        raise InputError(
            f"`{decimal}` is not a decimal mark.", suggest_nearest_choice(decimal, marks)
        )
    details = table.metadata.details | {"decimal": marks[decimal], "decimal_given": True}
    return replace(table, metadata=replace(table.metadata, details=details))


def _drop_items(items: Sequence[Any], indices: list[int]) -> list[Any]:
    dropped = set(indices)
    return [item for index, item in enumerate(items) if index not in dropped]


def _describe_headers(details: dict[str, Any]) -> list[str]:
    notes = []
    if len(lines := details["header_lines"]) > 1:
        notes.append(f"lines {format_list(lines)} joined as headers")
    if "units_line" in details:
        notes.append(f"units taken from line {details['units_line']}")
    return notes


def _describe_skipped_lines(skipped: list[SkippedLine]) -> list[str]:
    notes = []
    for kind in dict.fromkeys(line.kind for line in skipped if line.kind != "markup"):
        lines = [line.line for line in skipped if line.kind == kind]
        listing = ", ".join(map(str, lines[:_MAX_LISTED_LINES]))
        listing += ", …" if len(lines) > _MAX_LISTED_LINES else ""
        subject = format_count(len(lines), _KIND_LABELS.get(kind, kind))
        notes.append(f"{subject} skipped (line{'s' * (len(lines) > 1)} {listing})")
    return notes
