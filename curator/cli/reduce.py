"""The `curator reduce` command."""

from pathlib import Path
from typing import Any

import click

from curator.cli import _learning_options, _options


@click.command()
@click.argument("source", type=_options.PATH)
@_learning_options.target
@click.option(
    "--classes", metavar="X,Y,…", help="Edges between a number's classes.  [default: thirds]"
)
@click.option(
    "--best", metavar="highest|lowest|CLASS", help="The class to design for.  [default: highest]"
)
@click.option(
    "--exceptions",
    type=float,
    metavar="FRACTION",
    help="Of a box's rows, may be of other classes.  [default: 0.2; 0 under 30 rows]",
)
@click.option("--features", multiple=True, metavar="A,B", help="The descriptors.  [default: all]")
@_learning_options.descriptor_options
@_learning_options.group
@_options.seed
@_learning_options.read_options
@_options.output_directory
@_options.force
def reduce(source: Path, output: Path, force: bool, **options: Any) -> None:
    """Find the few descriptors and cuts that decide a target, by rough sets.

    SOURCE is a table or a run's directory. Writes reduct.json, boxes.csv and report.html.
    """
    from curator import discover
    from curator.io.output_directory import check_output_directory

    file_names = ["reduct.json", "boxes.csv", "report.html"]
    check_output_directory(output, "reduce", file_names, [source], force)
    result = discover.reduce(source, **options)
    result.save(output, force=force)
    click.echo(result.summary())
    click.echo(f"Wrote {output / 'report.html'}.", err=True)
