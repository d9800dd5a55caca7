"""Runs planned checks through an executor, according to their shapes."""

from collections.abc import Sequence
from functools import partial

from curator._utils.progress import track_progress
from curator.checks.base import Check, FittedCheck, GroupCheck, RowCheck
from curator.core.apply import apply_findings
from curator.core.dataset import Dataset
from curator.core.findings import NO_FINDINGS, Findings
from curator.pipeline.executor import Executor, InMemoryExecutor


def execute_checks(executor: Executor, checks: Sequence[Check]) -> Findings:
    """Run `checks` on every partition, which logs its findings. Return column-level findings."""
    table_findings, pending = [], []
    dataset = executor.dataset if isinstance(executor, InMemoryExecutor) else None
    for check in track_progress(checks, "Checking"):
        if dataset is not None and (
            wait := check.start_in_background(dataset, executor.get_sample)
        ):
            pending.append((dataset, len(dataset.log), wait))
            dataset.log.append(NO_FINDINGS)  # reserves the check's index in the log
        else:
            table_findings.append(_execute_check(executor, check))
    for dataset, log_index, wait in pending:
        apply_findings(dataset, wait())
        dataset.log[log_index] = dataset.log.pop()
    return Findings.concat(table_findings)


def _execute_check(executor: Executor, check: Check) -> Findings:
    fitted: Check | None = check
    findings = NO_FINDINGS
    if isinstance(check, FittedCheck):
        fitted, findings = check.fit_table(executor.get_sample(), executor.map_partitions)
    if isinstance(fitted, GroupCheck):
        executor.update_groups(fitted)
    elif isinstance(fitted, RowCheck):
        executor.update_partitions(partial(_apply_row_check, fitted))
    return findings


def _apply_row_check(check: RowCheck, dataset: Dataset) -> None:
    apply_findings(dataset, check.check_rows(dataset))
