"""The `curator run` command."""

from pathlib import Path
from typing import Any

import click

from curator.cli import _options


@click.command()
@click.argument("table", type=_options.PATH)
@_options.build_rules_option()
@_options.output_directory
@_options.read_options
@_options.record_options
@_options.binding_options
@click.option("--rules-only", is_flag=True, help="Leave out the statistical checks.")
@click.option(
    "--format",
    type=click.Choice(["csv", "xlsx", "parquet"]),
    help="Of the clean table. [default: parquet for Parquet input, else csv]",
)
@_options.scheduler
@_options.seed
@_options.force
def run(table: Path, output: Path, format: str | None, force: bool, **options: Any) -> None:
    """Curate a table: a clean table, rejected rows, an audit log and a report.

    TABLE is a file, or a directory or quoted pattern of CSV or Parquet files.
    """
    from curator.io.input_bytes import prefetch_bytes

    if not options["scheduler"] and table.is_file():
        if not options["rules_only"]:
            from curator.checks.outliers.detector_worker import start_detector_worker

            click.get_current_context().with_resource(start_detector_worker())
        prefetch_bytes(table)

    from curator.api import check_run_output, curate, curate_in_pieces
    from curator.partitioned.files import is_partitioned
    from curator.report.summary import format_run_summary

    if (scheduler := options.pop("scheduler")) or is_partitioned(table):
        run_summary = curate_in_pieces(
            table, output, scheduler=scheduler, format=format, force=force, **options
        )
    else:
        check_run_output(table, output, format, options["decisions"], force)
        result = curate(table, **options)
        result.save(output, format, force=force)
        run_summary = result.run_summary
    click.echo(format_run_summary(run_summary, output))
