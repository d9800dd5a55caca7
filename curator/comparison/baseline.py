"""`curator check --baseline`: the findings that an earlier version of the table did not have."""

import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from curator._utils.text import format_count
from curator.audit.run_summary import RunSummary
from curator.comparison.alignment import Alignment, align_tables, read_version
from curator.config.options import TableOptions
from curator.core.findings import Findings
from curator.errors import InputError
from curator.tables.table import Table, TableSource

_GIT_PREFIX = "git:"
_READ_OPTIONS = ("sheet", "header", "decimal", "encoding", "records")


def check_against_baseline(
    table: TableSource,
    baseline: TableSource,
    run_check: Callable[[TableSource | Table], RunSummary],
    options: TableOptions,
    accepts_tables: bool,
) -> RunSummary:
    """Apply `run_check` to both versions, and summarize the findings that only `table` has.

    With `accepts_tables`, `run_check` receives a file as a `Table`, so that it is read once.
    """
    read_options = {name: getattr(options, name) for name in _READ_OPTIONS}

    def read_and_check(source: TableSource) -> tuple[Table, RunSummary]:
        version = read_version(source, **read_options)
        is_reused = accepts_tables and isinstance(source, str | PathLike)
        return version, run_check(version if is_reused else source)

    new, new_summary = read_and_check(table)
    with _open_baseline(baseline, table) as old_source:
        if old_source is None:
            return new_summary
        old, old_summary = read_and_check(old_source)
    return _remove_known_findings(new_summary, old_summary, align_tables(old, new))


@contextmanager
def _open_baseline(baseline: TableSource, table: TableSource) -> Iterator[TableSource | None]:
    """Yield `baseline`; for `git:REVISION`, a copy of `table` there, or None if it is absent."""
    if not (isinstance(baseline, str | Path) and str(baseline).startswith(_GIT_PREFIX)):
        yield baseline
        return
    if not isinstance(table, str | Path):
        raise InputError("A git baseline needs a file.", "Pass the earlier table as `baseline=`.")
    path, revision = Path(table), str(baseline).removeprefix(_GIT_PREFIX)

    def run_git(*arguments: str) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(["git", *arguments], cwd=path.parent, capture_output=True)

    verified = run_git("rev-parse", "--quiet", "--verify", "--end-of-options", revision)
    # Status 1 for HEAD is a repository before its first commit.
    if verified.returncode and (verified.returncode, revision) != (1, "HEAD"):
        remedy = "Check that the table is in a git repository, and fetch that revision."
        raise InputError(f"git cannot find the revision `{revision}`.", remedy, path)
    blob = f"{verified.stdout.decode().strip()}:./{path.name}"
    if verified.returncode or (content := run_git("cat-file", "--filters", blob)).returncode:
        yield None
        return
    with tempfile.TemporaryDirectory() as directory:
        (copy := Path(directory, path.name)).write_bytes(content.stdout)
        yield copy


def _remove_known_findings(new: RunSummary, old: RunSummary, alignment: Alignment) -> RunSummary:
    """Drop each finding that `old` has on the same row, unless one of its cells changed."""
    old_headers = {
        alignment.new.headers[new_index]: alignment.old.headers[old_index]
        for old_index, new_index in alignment.column_pairs
    }
    changed_cells = {
        (index + 1, alignment.new.headers[pair[1]])
        for pair, indices in zip(alignment.column_pairs, alignment.changed_indices, strict=True)
        for index in indices.tolist()
    }
    # Which row of a group gets the finding can depend on the row order.
    known_keys = {
        (row, finding["rule"], finding["severity"], finding["column"])
        for finding in old.findings.iter_records()
        for row in (finding["row"], *_get_related(finding, "rows"))
    }

    def is_known(finding: dict[str, Any]) -> bool:
        row, header = finding["row"], finding["column"]
        old_row = row and int(alignment.old_indices[row - 1]) + 1
        key = old_row, finding["rule"], finding["severity"], old_headers.get(header, header)
        headers = (header, *_get_related(finding, "columns"))
        return key in known_keys and not any((row, name) in changed_cells for name in headers)

    is_new = np.array([not is_known(finding) for finding in new.findings.iter_records()], bool)
    lines = new.findings.lines.filter(is_new)
    is_alarm = np.asarray(new.findings.lines["severity"].to_numpy()) != "info"
    rules = new.findings.lines["rule"].filter(is_new & is_alarm).to_pylist()
    known = format_count(int((is_alarm & ~is_new).sum()), "fault")
    note = f"These counts leave out {known} that the baseline has too."
    return RunSummary(
        new.schema.copy_with(notes=[note, *new.schema.notes]),
        Findings(lines, Counter((rule, "failed") for rule in rules)),
        new.depth,
        new.decisions,
        unchecked=[rule for rule in new.unchecked if rule in rules],
    )


def _get_related(finding: dict[str, Any], name: str) -> list[Any]:
    return (finding["related"] or {}).get(name, [])
