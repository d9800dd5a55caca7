"""Expands the lists of records nested in JSON objects into rows with their parents' fields."""

import re
from collections.abc import Iterator
from typing import Any

from curator.errors import InputError

type JsonObject = dict[str, Any]
type KeyPath = tuple[str, ...]

RECORD_HEADER = "_record"  # the column with each record's JSON Pointer
TOP_LEVEL = "."  # the `records` path that expands nothing
_VALUE_KEY = re.compile(r"(?:\w+[_ ])?values?", re.I)
_MATERIAL_KEY = re.compile(
    r"(?:chemical[_ ]?)?(?:material|compound|formula|composition)(?:[_ ]?name)?s?", re.I
)
_GENERIC_LIST_KEY = re.compile(
    r"(?:\w+_)?(?:records|results|data|entries|items|extractions|measurements|properties|samples)|values",
    re.I,
)
_SOURCE_KEY = re.compile(r"doi|title|source|paper|document|article|abstract|passage", re.I)
_UNSPECIFIC_KEYS = ("name", "value", "unit", "units")


def describes_source(document: JsonObject) -> bool:
    """Whether `document` has fields that its records share, unlike a web service's envelope."""
    return any(
        (_SOURCE_KEY.fullmatch(key) or _MATERIAL_KEY.fullmatch(key)) and isinstance(value, str)
        for key, value in document.items()
    )


def find_record_path(objects: list[JsonObject], requested: str | None) -> KeyPath:
    """Return the keys that lead from each of `objects` to its records; none if it is one itself."""
    if requested == TOP_LEVEL:
        return ()
    is_record_list: dict[KeyPath, bool] = {}
    for item in objects:
        _collect_lists(item, (), is_record_list)
    paths = {".".join(path): path for path in is_record_list}
    if requested is not None:
        if (path := paths.get(re.sub(r"\[\*?\]|^\$\.?", "", requested))) is None:
            choices = ", ".join(f"`{name}`" for name in (*paths, TOP_LEVEL))
            raise InputError(
                f"The JSON has no list of objects at `{requested}`.",
                f"Pass `records=` one of {choices}.",
            )
        return path
    candidates = [path for path, is_record in is_record_list.items() if is_record]
    deepest = [
        path
        for path in candidates
        if not any(other != path == other[: len(path)] for other in candidates)
    ]
    if len(deepest) > 1:
        names = ", ".join(f"`{'.'.join(path)}`" for path in deepest)
        raise InputError(
            f"The JSON has several lists of records: {names}.",
            f"Choose one with `records=`, or `{TOP_LEVEL}` for the outer objects.",
        )
    return deepest[0] if deepest else ()


def _collect_lists(item: JsonObject, path: KeyPath, is_record_list: dict[KeyPath, bool]) -> None:
    """Add each list of objects under `item` to `is_record_list`."""
    for key, value in item.items():
        if isinstance(value, dict):
            _collect_lists(value, (*path, key), is_record_list)
        elif _is_object_list(value):
            list_path = (*path, key)
            if not is_record_list.get(list_path):
                is_record_list[list_path] = _holds_records(key, value)
            for member in value:
                _collect_lists(member, list_path, is_record_list)


def _is_object_list(value: Any) -> bool:
    return (
        isinstance(value, list)
        and bool(value)
        and all(isinstance(member, dict) for member in value)
    )


def _holds_records(key: str, members: list[JsonObject]) -> bool:
    """Whether a list holds materials or values, unlike a list of authors or of atomic sites."""
    if re.fullmatch(r"conditions|parameters|metadata", key, re.I):
        return False
    return bool(_MATERIAL_KEY.fullmatch(key) or _GENERIC_LIST_KEY.fullmatch(key)) or any(
        _VALUE_KEY.fullmatch(name) or _MATERIAL_KEY.fullmatch(name)
        for member in members
        for name in member
    )


def expand_records(
    objects: list[JsonObject], path: KeyPath, is_document: bool
) -> Iterator[tuple[int, JsonObject]]:
    """Yield the index in `objects` and the fields of each record at `path`.

    An object without records is one row. With `is_document`, the one object is the file's root.
    """
    expanded = [
        (index, pointer, levels)
        for index, item in enumerate(objects)
        for pointer, levels in _iter_branches(item, path, "" if is_document else f"/{index}")
    ]
    keys_by_depth: list[dict[str, None]] = [{} for _ in range(len(path) + 1)]
    for *_, levels in expanded:
        for keys, level in zip(keys_by_depth, levels, strict=False):
            keys.update(dict.fromkeys(level))
    headers = _name_columns(keys_by_depth, path)
    for index, pointer, levels in expanded:
        fields = {
            names[key]: value
            for names, level in zip(headers, levels, strict=False)
            for key, value in level.items()
        }
        yield index, fields | {RECORD_HEADER: pointer}


def _iter_branches(
    item: JsonObject, path: KeyPath, pointer: str
) -> Iterator[tuple[str, list[JsonObject]]]:
    """Yield the JSON Pointer of each record under `item`, and the fields of each level above it."""
    child = item.get(path[0]) if path else None
    is_branch = isinstance(child, dict) or _is_object_list(child)
    if not path or not is_branch:
        yield (
            pointer,
            [
                {
                    key: value
                    for key, value in item.items()
                    if not (path and key == path[0] and not value)
                }
            ],
        )
        return
    fields = {key: value for key, value in item.items() if key != path[0]}
    pointer += "/" + path[0].replace("~", "~0").replace("/", "~1")
    members = (
        [(pointer, child)]
        if isinstance(child, dict)
        else [(f"{pointer}/{index}", member) for index, member in enumerate(child or ())]
    )
    for member_pointer, member in members:
        for record_pointer, levels in _iter_branches(member, path[1:], member_pointer):
            yield record_pointer, [fields, *levels]


def _name_columns(keys_by_depth: list[dict[str, None]], path: KeyPath) -> list[dict[str, str]]:
    """Name each key by itself, or after its list if it is taken or says too little alone."""
    taken, headers = {RECORD_HEADER}, []
    for depth, keys in enumerate(keys_by_depth):
        names, list_key = {}, path[depth - 1] if depth else ""
        for key in keys:
            is_unspecific = (
                depth
                and key in _UNSPECIFIC_KEYS
                and (key == "name" or not _GENERIC_LIST_KEY.fullmatch(list_key))
            )
            header = f"{list_key}.{key}" if is_unspecific else key
            while header in taken:
                header = f"{list_key}.{header}"
            names[key] = header
            taken.add(header)
        headers.append(names)
    return headers
