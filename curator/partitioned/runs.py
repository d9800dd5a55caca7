"""The workspace's life cycle, and the writing of a partitioned run."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from curator.audit import outputs
from curator.audit.run_summary import RunSummary
from curator.config.options import TableOptions
from curator.config.rule_file import RuleSet
from curator.core.dataset import Dataset
from curator.errors import InputError
from curator.partitioned.executor import PartitionedExecutor
from curator.partitioned.files import list_table_files
from curator.partitioned.loading import load_partitions
from curator.partitioned.schedulers import open_scheduler
from curator.partitioned.workspace import Workspace
from curator.report.summary import locate_file

_PROBE_TASK_COUNT = 8  # tasks that test whether workers can access the workspace


@contextmanager
def open_executor(
    source: Any,
    ruleset: RuleSet,
    options: TableOptions,
    scheduler: str | None,
    parent_directory: Path | None = None,
) -> Iterator[PartitionedExecutor]:
    """Load `source` into a temporary workspace under `parent_directory`."""
    files = list_table_files(source)
    with (
        tempfile.TemporaryDirectory(prefix="curator-", dir=parent_directory) as directory,
        open_scheduler(scheduler) as map_tasks,
    ):
        workspace = Workspace(Path(directory).resolve())
        if not all(map_tasks(Path.is_dir, [workspace.directory] * _PROBE_TASK_COUNT)):
            raise InputError(
                "The workers cannot see this directory.",
                "Put the table, the output and TMPDIR on a file system that they share.",
                directory,
            )
        yield load_partitions(source, files, ruleset, options, workspace, map_tasks)


def write_run(
    executor: PartitionedExecutor, run_summary: RunSummary, directory: Path, format: str
) -> dict[str, int]:
    """Write the partitions and the audit log; return the row count by file name template."""
    templates = {
        partition.first_row: f"{{}}/part-{index:05}"
        for index, partition in enumerate(executor.partitions)
    }
    write_rows = partial(
        outputs.write_partition,
        directory=directory.resolve(),
        format=format,
        limit_columns=run_summary.limit_columns,
        has_extra_fields=executor.has_extra_fields,
    )
    task = partial(_write_partition, write_rows, executor.workspace, templates)
    log_paths = executor.map_partitions(task)
    outputs.write_audit(run_summary.column_findings, directory / outputs.AUDIT_FILE)
    with (directory / outputs.AUDIT_FILE).open("ab") as audit:
        for log_path in log_paths:
            with log_path.open("rb") as lines:
                shutil.copyfileobj(lines, audit)
    return {templates[part.first_row]: part.row_count for part in executor.partitions}


def _write_partition(
    write_rows: Callable, workspace: Workspace, templates: dict[int, str], dataset: Dataset
) -> Path:
    """Validate and write one partition, and return the path of its audit log."""
    from curator.ruleset.output_validation import validate_output

    validate_output(dataset)
    first_row = int(dataset.row_numbers[0]) if len(dataset) else 1
    log_path = workspace.directory / f"audit-{first_row}"
    findings = write_rows(dataset, name_template=templates[first_row])
    outputs.write_audit(findings, log_path, locate_file(first_row, dataset.schema.metadata))
    return log_path
