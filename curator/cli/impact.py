"""The `curator impact` command."""

from pathlib import Path
from typing import Any

import click

from curator.cli import _learning_options, _options


@click.command()
@click.argument("run", metavar="DIR", type=_options.PATH)
@_learning_options.target
@_learning_options.log
@_learning_options.formula
@_learning_options.features
@_learning_options.exclude
@_learning_options.encoding
@_learning_options.fractions
@_learning_options.group
@click.option(
    "--model",
    multiple=True,
    metavar="NAME",
    help="A regressor; repeatable.  [default: lasso, gaussian-process, ridge, svr, knn, "
    "random-forest]",
)
@click.option(
    "--repeats", type=int, metavar="N", help="Of five folds.  [default: 5, or 2 from 500 rows]"
)
@_options.seed
@click.option(
    "-o", "--output", type=_options.PATH, metavar="DIR", help="Write impact.json and a report."
)
@_options.force
def impact(run: Path, output: Path | None, force: bool, **options: Any) -> None:
    """Measure what a curation did for models, on the same test rows.

    DIR is the directory that `curator run` wrote. The change in score is divided among corrected
    cells, removed training rows and an easier test set.
    """
    from curator import learn
    from curator.io.output_directory import check_output_directory

    if output:
        check_output_directory(output, "impact", ["impact.json", "report.html"], [run], force)
    result = learn.impact(run, **options)
    click.echo(result.summary())
    if output:
        result.save(output, force=force)
        click.echo(f"Wrote {output / 'report.html'}.", err=True)
