"""The `curator merge` command."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import click

from curator.cli import _options
from curator.cli._errors import translate_parameters


def _group_headers(
    context: click.Context, option: click.Parameter, arguments: tuple[str, ...]
) -> dict[str, list[str]]:
    """Parse repeated NAME=HEADER arguments, of which several can have one name."""
    headers = defaultdict(list)
    for argument in arguments:
        ((name, header),) = _options.parse_pairs(context, option, (argument,)).items()
        headers[name].append(header)
    return dict(headers)


@click.command()
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True, type=_options.PATH)
@_options.build_rules_option()
@_options.output_directory
@click.option(
    "--by", multiple=True, metavar="COLUMN", help="Keep rows apart by this column too. Repeatable."
)
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="NAME=HEADER",
    callback=_group_headers,
    help="A header that holds the property NAME, or `formula`. Repeatable.",
)
@_options.units
@click.option(
    "--tolerance",
    "tolerances",
    multiple=True,
    metavar="NAME=TOLERANCE",
    callback=_options.parse_pairs,
    help="Within what a property's or a condition's values agree, such as gap=2%. Repeatable.",
)
@click.option("--property", metavar="NAME", help="The property of records that name none.")
@_options.read_options
@_options.decisions
@_options.scheduler
@_options.force
def merge(sources: tuple[Path, ...], output: Path, force: bool, **options: Any) -> None:
    """Merge tables and runs into one row for each material.

    Each SOURCE is a long or wide table, or a directory that `curator run` wrote.
    """
    from curator.multitable import merging

    merging.check_merge_output(sources, output, options["decisions"], force)
    result = merging.merge(sources, **options)
    result.save(output, force=force)
    summary = translate_parameters(str(result), click.get_current_context().command)
    table, report = output / merging.MERGED_FILE, output / merging.REPORT_FILE
    click.echo(f"{summary}\n\nWrote {table}. Settle conflicts in {report}.")
