"""The `curator check` command."""

import sys
from pathlib import Path
from typing import Any

import click

from curator.cli import _options

_MAX_SUMMARY_FINDINGS = 10_000  # findings held in memory; the summary prints only the first


@click.command()
@click.argument("tables", metavar="TABLE...", type=_options.PATH, nargs=-1, required=True)
@_options.build_rules_option(required=True)
@_options.read_options
@_options.record_options
@_options.binding_options
@_options.scheduler
@click.option(
    "--baseline",
    metavar="FILE|git:REVISION",
    help="An earlier version of the table. Only faults that it does not have count.",
)
@click.option(
    "--format",
    type=click.Choice(["text", "json", "github"]),
    default="text",
    show_default=True,
    help="A summary, one JSON object for each finding, or GitHub Actions annotations.",
)
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
def check(
    tables: tuple[Path, ...], format: str, as_json: bool, strict: bool, **options: Any
) -> None:
    """Check tables against their rules, and write nothing.

    The exit status is 1 if a rule fails whose `on_fail` is not `flag`, if a rule is set aside
    as a mismatch, if no rule could be evaluated, or if a table has no rows.
    """
    from curator.io.input_bytes import prefetch_bytes

    if not options["scheduler"]:
        prefetch_bytes(tables[0])

    from curator.api import summarize_check
    from curator.report.annotations import iter_github_annotations
    from curator.report.summary import format_check_summary

    format, has_failed = "json" if as_json else format, False
    if format == "json" and len(tables) > 1:
        raise click.UsageError("JSON findings do not name their file. Check one table at a time.")
    max_findings = None if format == "json" else _MAX_SUMMARY_FINDINGS
    for table in tables:
        run_summary = summarize_check(table, max_findings=max_findings, **options)
        has_failed |= bool(run_summary.list_failures(strict))
        if format == "json":
            sys.stdout.buffer.writelines(run_summary.findings.iter_json_lines())
        elif format == "github":
            for annotation in iter_github_annotations(run_summary, table, strict):
                click.echo(annotation)
        else:
            click.echo(format_check_summary(run_summary, strict))
    raise SystemExit(int(has_failed))
