"""Loading of a table's parts into a workspace, and binding of one schema for all of them."""

import hashlib
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from curator.config.options import TableOptions
from curator.config.rule_file import RuleSet
from curator.core.dataset import Dataset
from curator.core.schema import sample_row_numbers
from curator.errors import InputError
from curator.io.layout.read_metadata import override_decimal_mark
from curator.io.layout.rows import SkippedLine
from curator.io.output_directory import compute_sha256
from curator.partitioned.executor import PartitionedExecutor
from curator.partitioned.files import find_common_directory, is_partitioned, list_skipped_files
from curator.partitioned.hive import PartitionValues, add_partition_columns, read_partition_values
from curator.partitioned.parts import Part, TextLines, split_file
from curator.partitioned.schedulers import TaskMapper
from curator.partitioned.workspace import Partition, Workspace
from curator.ruleset.binding import bind_examples, sample_example_rows
from curator.tables.concatenation import concat_tables
from curator.tables.numbers import count_decimal_marks
from curator.tables.table import ReadMetadata, Table

_MAX_LISTED_FILES = 5  # file names in one note


class _PartInfo(NamedTuple):
    headers: list[str]
    metadata: ReadMetadata
    row_count: int
    line_count: int
    skipped: list[SkippedLine]
    has_extra_fields: bool
    decimal_mark: str | None

    @property
    def is_parquet(self) -> bool:
        return self.metadata.format == "parquet"


def load_partitions(
    source: str | Path,
    files: list[Path],
    ruleset: RuleSet,
    options: TableOptions,
    workspace: Workspace,
    map_tasks: TaskMapper,
) -> PartitionedExecutor:
    """Store each part of `files` in `workspace`, bind the schema, and draw the sample."""
    parts = [part for path in files for part in split_file(path, options)]
    hive_values = read_partition_values(files) if is_partitioned(source) else {}
    tasks = [(index, part, hive_values.get(part.path, {})) for index, part in enumerate(parts)]
    part_infos: list[_PartInfo] = map_tasks(partial(_load_part, workspace), tasks)
    directory = find_common_directory(files)
    names = {path.resolve(): path.absolute().relative_to(directory).as_posix() for path in files}
    _check_decimal_marks(parts, part_infos)
    digests = map_tasks(compute_sha256, [path.resolve() for path in files])
    file_entries = {
        path.resolve(): {"file": names[path.resolve()], "sha256": digest, "rows": 0, "skipped": []}
        for path, digest in zip(files, digests, strict=True)
    }
    partitions = _index_partitions(parts, part_infos, file_entries, files[0].name)
    metadata_by_file = {
        names[part.path]: info.metadata for part, info in zip(parts, part_infos, strict=True)
    }
    keys = list(next(iter(hive_values.values()), {}))
    metadata = _merge_metadata(
        source, part_infos[0].metadata, metadata_by_file, list(file_entries.values()), keys
    )
    row_count = sum(info.row_count for info in part_infos)
    row_selections = sample_example_rows(row_count), sample_row_numbers(row_count, options.seed)
    selected = map_tasks(partial(_take_rows, workspace, row_selections), partitions)
    tables = map(concat_tables, zip(*selected, strict=True))
    examples, sample = (replace(table, metadata=metadata) for table in tables)
    if options.decimal is not None:
        examples = override_decimal_mark(examples, options.decimal)
    schema = bind_examples(ruleset, examples, row_count, options)
    sample_dataset = Dataset(schema, sample, row_selections[1], np.ones(len(sample), bool))
    has_extra_fields = any(info.has_extra_fields for info in part_infos)
    return PartitionedExecutor(workspace, map_tasks, partitions, sample_dataset, has_extra_fields)


def _index_partitions(
    parts: list[Part], part_infos: list[_PartInfo], file_entries: dict[Path, Any], first_name: str
) -> list[Partition]:
    """Number the rows and lines of the nonempty parts, and add their counts to `file_entries`."""
    partitions, first_row, line_offset = [], 1, 0
    for number, (part, info) in enumerate(zip(parts, part_infos, strict=True)):
        if info.headers != part_infos[0].headers or info.is_parquet != part_infos[0].is_parquet:
            raise InputError(
                f"Its headers or its format are not those of {first_name}.",
                "Give only files of one kind, with the same columns in the same order.",
                part.path,
            )
        if not isinstance(part, TextLines):
            line_offset = 0
        elif part.start == part.plan.offset:
            line_offset = part.plan.line
        file: dict[str, Any] = file_entries[part.path]
        file["skipped"] += [] if file["rows"] else info.metadata.details.get("skipped", [])
        file["skipped"] += [
            skipped._replace(line=skipped.line + line_offset)._asdict() for skipped in info.skipped
        ]
        file["rows"] += info.row_count
        if info.row_count or (first_row == 1 and number == len(parts) - 1):
            partitions.append(Partition(number, first_row, info.row_count, line_offset))
        first_row, line_offset = first_row + info.row_count, line_offset + info.line_count
    return partitions


def _merge_metadata(
    source: str | Path,
    first: ReadMetadata,
    metadata_by_file: dict[str, ReadMetadata],
    file_entries: list[dict[str, Any]],
    partition_keys: list[str],
) -> ReadMetadata:
    """Combine the metadata of all files into that of one table."""
    digest = "".join(file["sha256"] for file in file_entries)
    if len(file_entries) > 1:
        digest = hashlib.sha256(digest.encode()).hexdigest()
    details = {key: value for key, value in first.details.items() if key != "skipped"}

    notes = _merge_messages({name: metadata.notes for name, metadata in metadata_by_file.items()})
    details["files"] = file_entries
    if warnings := _merge_messages(
        {name: metadata.details.get("warnings", []) for name, metadata in metadata_by_file.items()}
    ):
        details["warnings"] = warnings
    if partition_keys:
        details["partition_columns"] = partition_keys
        notes.append(f"`{'`, `'.join(partition_keys)}` taken from the directory names")
    if skipped_files := list_skipped_files(source):
        details["files_left_out"] = skipped_files
        listed = ", ".join(skipped_files[:_MAX_LISTED_FILES])
        notes.append(f"{listed} left out (a quoted pattern takes any file)")
    name = "/".join(Path(source).parts[-1 if Path(source).exists() else -2 :]) or str(source)
    return ReadMetadata(name, first.format, digest, details, notes)


def _merge_messages(messages_by_file: dict[str, list[str]]) -> list[str]:
    """Return each distinct message once, prefixed by its files unless it applies to all."""
    files_by_message = defaultdict(list)
    for name, messages in messages_by_file.items():
        for message in messages:
            files_by_message[message].append(name)
    return [
        message
        if len(names) == len(messages_by_file)
        else f"{names[0]}{f' and {len(names) - 1:,} more' if len(names) > 1 else ''}: {message}"
        for message, names in files_by_message.items()
    ]


def _load_part(workspace: Workspace, task: tuple[int, Part, PartitionValues]) -> _PartInfo:
    """Read one part, store its table in `workspace`, and return its description."""
    number, part, partition_values = task
    try:
        table, line_count, skipped = part.read_content()
    except InputError as error:
        # A part does not know on which line of its file it starts.
        line = None if isinstance(part, TextLines) else error.line
        raise InputError(error.problem, error.remedy, part.path, line) from None
    has_extra_fields, mark = bool(table.extra_fields), _get_decimal_mark(table)
    table = add_partition_columns(table, partition_values)
    workspace.store(f"table-{number}", table)
    return _PartInfo(
        table.headers, table.metadata, len(table), line_count, skipped, has_extra_fields, mark
    )


def _get_decimal_mark(table: Table) -> str | None:
    """Return "commas" or "points", or None if no cell has a decimal mark."""
    if table.metadata.details.get("decimal") == ",":
        return "commas"
    if table.metadata.format == "parquet":
        return None
    counts = map(count_decimal_marks, table.columns)
    return "points" if any(points > commas for commas, _, points in counts) else None


def _check_decimal_marks(parts: list[Part], part_infos: list[_PartInfo]) -> None:
    """Raise InputError if files differ in decimal mark, which would scale `1,032` by 1000."""
    marks: dict[Path, str | None] = {}
    for part, info in zip(parts, part_infos, strict=True):
        marks[part.path] = marks.get(part.path) or info.decimal_mark
    paths_by_mark = {mark: path for path, mark in reversed(marks.items()) if mark}
    if len(paths_by_mark) > 1:
        raise InputError(
            f"It has decimal commas, but {paths_by_mark['points'].name} has decimal points.",
            "Save the files alike; `curator run` on this one alone writes it with points.",
            paths_by_mark["commas"],
        )


def _take_rows(
    workspace: Workspace, row_selections: tuple[np.ndarray, ...], partition: Partition
) -> list[Table]:
    """Return the rows of `partition` in each array of row numbers."""
    table, first_row = partition.load_table(workspace), partition.first_row
    return [
        table.take(rows[(rows >= first_row) & (rows < first_row + partition.row_count)] - first_row)
        for rows in row_selections
    ]
