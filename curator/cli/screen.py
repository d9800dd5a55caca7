"""The `curator screen` command."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from curator.cli import _learning_options, _options

_column_option = partial(click.option, multiple=True, metavar="COL")
_objective_option = partial(_column_option, is_flag=False, flag_value="", metavar="[COL]")


def _parse_sites(
    _: click.Context, __: click.Parameter, arguments: tuple[str, ...]
) -> dict[str, str]:
    """Parse repeated SITE=ELEMENTS arguments into a dictionary."""
    parts = [text.partition("=") for text in arguments]
    if not all(separator for _, separator, _ in parts):
        raise click.BadParameter("Write a site and its elements, as in A=Ca,Sr,Ba.")
    sites = {site.strip(): elements.strip() for site, _, elements in parts}
    if len(sites) < len(parts):
        raise click.BadParameter("A site is named twice.")
    return sites


@click.command()
@click.argument("source", type=_options.PATH)
@_column_option("--target", help="What to predict; repeatable.")
@_objective_option(
    "--maximize", help="A target that should be high; repeatable. Alone, each --target."
)
@_objective_option(
    "--minimize", help="A target that should be low; repeatable. Alone, each --target."
)
@click.option(
    "--reduct",
    multiple=True,
    type=_options.PATH,
    metavar="DIR",
    help="Use the descriptors that `reduce` kept; repeatable.",
)
@click.option(
    "--features",
    multiple=True,
    metavar="A,B",
    help="The descriptors.  [default: all that the candidates can have]",
)
@_learning_options.descriptor_options
@click.option("--latent", type=int, metavar="N", help="Latent variables.  [default: by RMSECV]")
@click.option("--template", metavar="TEXT", help="Build a library from sites: '{A}{B}O3'.")
@click.option(
    "--site",
    "sites",
    multiple=True,
    callback=_parse_sites,
    metavar="A=Ca,Sr|all",
    help="A site's elements.  [default: those seen there in training]",
)
@click.option("--candidates", type=_options.PATH, metavar="FILE", help="Or rank this table.")
@click.option("--charge-neutral", is_flag=True, help="Keep compounds whose usual valences cancel.")
@click.option("--estimate", is_flag=True, help="Estimate descriptors that cannot be computed.")
@click.option("--inside", is_flag=True, help="Drop extrapolations before ranking.")
@_learning_options.group
@_options.seed
@_learning_options.read_options
@_options.output_directory
@_options.force
def screen(source: Path, output: Path, force: bool, **options: Any) -> None:
    """Fit several targets by partial least squares, and rank a library of new compounds.

    SOURCE is a table or a run's directory. Writes model.json, report.html and, given a template or
    candidates, ranked.csv.
    """
    from curator import discover
    from curator.io.output_directory import check_output_directory

    file_names = ["model.json", "report.html"]
    if options["template"] or options["candidates"]:
        file_names.append("ranked.csv")
    inputs = [source, options["candidates"], *options["reduct"]]
    check_output_directory(output, "screen", file_names, inputs, force)
    result = discover.screen(source, **options)
    result.save(output, force=force)
    click.echo(result.summary())
    click.echo(f"Wrote {output / 'report.html'}.", err=True)
