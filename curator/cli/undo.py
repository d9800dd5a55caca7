"""The `curator undo` command."""

from pathlib import Path

import click

from curator.cli import _options


@click.command()
@click.argument("run_directory", metavar="DIR", type=_options.PATH)
@_options.output_file
@_options.force
def undo(run_directory: Path, output: Path, force: bool) -> None:
    """Rebuild the input table from a run's output."""
    from curator.audit.undo import StoredRun

    run = StoredRun(run_directory)
    run.write_input(output, force)
    click.echo(f"Restored {run.manifest['rows']['in']:,} rows to {output}.", err=True)
