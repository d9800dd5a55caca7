"""Read JSON and JSON Lines, keeping each number's source text."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from curator.errors import InputError
from curator.io import limits
from curator.io.formats.nested_records import (
    RECORD_HEADER,
    describes_source,
    expand_records,
    find_record_path,
)

_MIN_ROWS_PER_COLUMN = 4  # with more inner keys per outer key, the outer keys are columns
_MAX_EXPANDED_LENGTH = 2_000_000_000  # characters; each record repeats its parents' fields
_SHAPE_REMEDY = "Give a list of objects, one a row, or an object of columns."
_FENCE = re.compile(r"^(?:```|//).*$", re.M)


class _NumberText(str):
    """The source text of a JSON number."""

    __slots__ = ()


class Records(NamedTuple):
    headers: list[str] | None  # None where the rows are bare lists
    rows: list[list[str]]
    lines: list[int] | None
    notes: list[str]


def read_records(text: str, record_path: str | None = None) -> Records:
    """Parse JSON or JSON Lines into rows of text, one for each record at `record_path`."""
    try:
        values, lines = _decode_values(_FENCE.sub("", text))
        notes: list[str] = []
        # One flat object is one row of JSON Lines.
        is_document = len(values) == 1 and (
            not isinstance(values[0], dict) or any(map(_is_nested, values[0].values()))
        )
        is_parent = is_document and _is_parent_of_records(values[0], record_path)
        rows = _extract_rows(values[0], notes) if is_document and not is_parent else values
        if rows and all(isinstance(row, list) for row in rows):
            cells = [list(map(_format_cell, row)) for row in rows]
            return Records(None, cells, None if is_document else lines, notes)
        if not rows or not all(isinstance(row, dict) for row in rows):
            raise InputError("The JSON holds no table.", _SHAPE_REMEDY)
        if path := find_record_path(rows, record_path):
            notes.append(
                f"one row for each record of `{'.'.join(path)}`, located by `{RECORD_HEADER}`"
            )
            indices, rows = map(list, zip(*expand_records(rows, path, is_parent), strict=True))
            lines = lines if is_document else [lines[index] for index in indices]
        flat_rows = [dict(_flatten_row(row)) for row in rows]
    except RecursionError:
        raise InputError("The JSON is nested too deeply.", _SHAPE_REMEDY) from None
    headers = list(dict.fromkeys(key for row in flat_rows for key in row))
    headers = _drop_null_parents(headers, flat_rows)
    limits.check_column_count(len(headers))
    if not headers:
        raise InputError("The JSON holds no table.", _SHAPE_REMEDY)
    cells = [[row.get(header, "") for header in headers] for row in flat_rows]
    if path and sum(len(cell) for row in cells for cell in row) > _MAX_EXPANDED_LENGTH:
        problem = (
            f"With their parents' fields, the records exceed {_MAX_EXPANDED_LENGTH:,} characters."
        )
        raise InputError(problem, "Split the file, or remove long texts from the outer objects.")
    return Records(headers, cells, None if is_document else lines, notes)


def _is_parent_of_records(document: Any, record_path: str | None) -> bool:
    """Whether the rows are nested in the root object `document`, and share its fields."""
    if not isinstance(document, dict):
        return False
    if record_path is not None:
        return record_path.removeprefix("$.").partition(".")[0].partition("[")[0] in document
    return describes_source(document) and bool(find_record_path([document], None))


def _drop_null_parents(headers: list[str], rows: list[dict[str, str]]) -> list[str]:
    """Drop the empty column that a null leaves where other rows have an object."""
    parents = {header.rpartition(".")[0] for header in headers if "." in header}
    return [
        header
        for header in headers
        if header not in parents or any(row.get(header) for row in rows)
    ]


def _decode_values(text: str) -> tuple[list[Any], list[int]]:
    """Decode consecutive JSON values, and return the line on which each starts."""
    decoder = json.JSONDecoder(
        object_pairs_hook=_build_object,
        parse_float=_NumberText,
        parse_int=_NumberText,
        parse_constant=_NumberText,
    )
    values, lines, line, start, end = [], [], 1, 0, 0
    while match := re.compile(r"\S").search(text, end):
        line, start = line + text.count("\n", start, match.start()), match.start()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            cause = error.msg.removesuffix(" at")
            problem = f"This is not valid JSON at character {error.colno}: {cause}."
            raise InputError(problem, "Correct it there.", line=error.lineno) from None
        values.append(value)
        lines.append(line)
    return values, lines


def _build_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a dict from `pairs`, rejecting duplicate keys."""
    members = dict(pairs)
    if len(members) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InputError(f"An object has the key `{key}` twice.", "Rename or remove one.")
    return members


def _is_nested(value: Any) -> bool:
    return isinstance(value, list | dict)


def _extract_rows(value: Any, notes: list[str]) -> list[Any]:
    """Return the rows of any orientation that pandas or web services write; append to `notes`."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else []
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        return [value["columns"], *value["data"]]
    members = list(value.values())
    table_keys = [
        key
        for key, member in value.items()
        if isinstance(member, list) and member and all(map(_is_nested, member))
    ]
    lengths = {len(member) if isinstance(member, list) else -1 for member in members}
    if len(lengths) == 1 and -1 not in lengths and len(table_keys) < len(members):
        return [dict(zip(value, cells, strict=True)) for cells in zip(*members, strict=True)]
    if len(table_keys) == 1 or "data" in table_keys:
        key = "data" if "data" in table_keys else table_keys[0]
        notes.append(f"rows taken from `{key}`")
        return value[key]
    if not all(isinstance(member, dict) for member in members):
        return [] if table_keys else [value]
    inner_keys = list(dict.fromkeys(key for member in members for key in member))
    is_homogeneous = all(
        len(set(map(type, member.values())) - {type(None)}) < 2 for member in members
    )
    if all(map(str.isdecimal, inner_keys)) or (
        is_homogeneous and len(inner_keys) > _MIN_ROWS_PER_COLUMN * len(members)
    ):
        rows = {
            key: {name: column.get(key) for name, column in value.items()} for key in inner_keys
        }
    else:
        rows = value
    if list(rows) == list(map(str, range(len(rows)))):
        return list(rows.values())
    notes.append("each row's key is in the column `_key`")
    return [{"_key": key, **row} for key, row in rows.items()]


def _flatten_row(row: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Yield (key, text) pairs, joining nested keys with dots."""
    for key, value in row.items():
        is_object = isinstance(value, dict) and value
        if is_object and not any(name.startswith(key + ".") for name in row):
            yield from _flatten_row(value, f"{prefix}{key}.")
        else:
            yield prefix + key, _format_cell(value)


def _format_cell(value: Any) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else _format_json(value)


def _format_json(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_format_json, value))}]"
    if isinstance(value, dict):
        members = (f"{_format_json(key)}: {_format_json(member)}" for key, member in value.items())
        return f"{{{', '.join(members)}}}"
    return value if isinstance(value, _NumberText) else json.dumps(value, ensure_ascii=False)
