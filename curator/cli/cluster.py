"""The `curator cluster` command."""

from pathlib import Path
from typing import Any

import click

from curator.cli import _learning_options, _options


@click.command()
@click.argument("source", type=_options.PATH)
@_learning_options.formula
@click.option(
    "-k", type=int, multiple=True, default=(2, 5), show_default=True, help="Classes; repeatable."
)
@_learning_options.encoding
@_learning_options.fractions
@_learning_options.structure_options
@_options.seed
@_learning_options.read_options
@_options.output_directory
@_options.force
def cluster(source: Path, output: Path, force: bool, **options: Any) -> None:
    """Divide a table's formulas into classes by Ward's method.

    SOURCE is a table or a run's directory. Writes clustered.csv, with a column cluster_K for each
    -k, metrics.json and report.html.
    """
    from curator import learn
    from curator.io.output_directory import check_output_directory

    file_names = ["clustered.csv", "metrics.json", "report.html"]
    check_output_directory(output, "cluster", file_names, [source], force)
    result = learn.cluster(source, **options)
    result.save(output, force=force)
    click.echo(result.summary())
    click.echo(f"Wrote {output / 'clustered.csv'} and {output / 'report.html'}.", err=True)
