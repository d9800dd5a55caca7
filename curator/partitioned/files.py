"""Discovery of the files of a partitioned table."""

import glob
import os
import re
from collections.abc import Iterator
from os import PathLike
from pathlib import Path

from curator.errors import InputError
from curator.partitioned.hive import PARTITION_DIRECTORY

_TABLE_PATTERN = re.compile(r"\.(csv|tsv|parquet|pq|xlsx|xls|ods)(\.gz)?$", re.IGNORECASE)
_POSSIBLE_TABLE_PATTERN = re.compile(r"(?<!readme)\.(txt|dat|json|jsonl)(\.gz)?$", re.IGNORECASE)


def is_partitioned(source: object) -> bool:
    """Test whether `source` is a directory or a glob pattern."""
    if not isinstance(source, str | PathLike):
        return False
    return Path(source).is_dir() or (
        not Path(source).exists() and bool(re.search(r"[*?]", str(source)))
    )


def list_table_files(source: object) -> list[Path]:
    """Return the files of `source` in natural order, with part-2 before part-10."""
    if not isinstance(source, str | PathLike):
        raise InputError("A scheduler works on files.", "Save the DataFrame as Parquet first.")
    if not is_partitioned(source):
        return [Path(source)]
    if Path(source).is_dir():
        paths = _list_matching_entries(Path(source), _TABLE_PATTERN)
    else:
        paths = list(map(Path, glob.glob(str(source), recursive=True)))  # noqa: PTH207
    if not (files := [path for path in paths if path.is_file()]):
        raise InputError(
            "There is no CSV or Parquet file here.", "Check the directory or pattern.", source
        )
    return sorted(
        files, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path))
    )


def find_common_directory(files: list[Path]) -> Path:
    return Path(os.path.commonpath([path.absolute().parent for path in files]))


def list_skipped_files(source: str | PathLike[str]) -> list[str]:
    """Return the relative paths of unread files and subdirectories that may hold rows."""
    directory = Path(source)
    if not directory.is_dir():
        return []
    names = [
        path.relative_to(directory).as_posix()
        for path in _list_matching_entries(directory, _POSSIBLE_TABLE_PATTERN)
    ]
    names += [
        f"{path.relative_to(directory).as_posix()}/"
        for path in _list_entries(directory)
        if path.is_dir() and any(_TABLE_PATTERN.search(child.name) for child in path.rglob("*"))
    ]
    return sorted(names)


def _list_matching_entries(directory: Path, pattern: re.Pattern[str]) -> list[Path]:
    return [path for path in _list_entries(directory) if pattern.search(path.name)]


def _list_entries(directory: Path) -> Iterator[Path]:
    """Yield the visible entries of `directory`, descending into Hive partitions."""
    for path in directory.iterdir():
        if PARTITION_DIRECTORY.fullmatch(path.name) and path.name[0] != "." and path.is_dir():
            yield from _list_entries(path)
        elif path.name[0] not in "._~":
            yield path
