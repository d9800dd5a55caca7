"""The `curator predict` command."""

import re
import sys
from pathlib import Path
from typing import Any

import click

from curator.cli import _learning_options, _options

_FILE_SUFFIX = re.compile(r"\.([a-z][a-z0-9]+|CSV|TSV|TXT|XLSX?)$")  # no formula ends like this


def _parse_assignments(
    context: click.Context, parameter: click.Parameter, texts: tuple[str, ...]
) -> dict[str, str]:
    if malformed := [text for text in texts if "=" not in text]:
        raise click.BadParameter(f"Write NAME=VALUE, not {malformed[0]}.")
    return {name: value for name, _, value in (text.rpartition("=") for text in texts)}


def _is_file(argument: str) -> bool:
    return Path(argument).exists() or bool(_FILE_SUFFIX.search(argument))


@click.command()
@click.argument("model", metavar="MODEL_DIR", type=_options.PATH)
@click.argument("inputs", metavar="[TABLE | FORMULA...]", nargs=-1)
@click.option(
    "--set",
    "values",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_parse_assignments,
    help="A feature's value in every row, such as temperature=298K; repeatable.",
)
@click.option("--formula", metavar="COL", help="The formulas, if their header differs.")
@click.option("--structure", metavar="COL", help="The structures, if their header differs.")
@_options.read_options
@_learning_options.optional_output_file
@_options.force
def predict(
    model: Path, inputs: tuple[str, ...], output: Path | None, force: bool, **options: Any
) -> None:
    """Apply a trained model to a table or to formulas, and mark rows outside its domain.

    MODEL_DIR is the directory that `curator train` wrote.
    """
    from curator import learn

    paths = [Path(argument) for argument in inputs if _is_file(argument)]
    if paths and len(inputs) > 1:
        raise click.UsageError("Give one table, or formulas alone.")
    _learning_options.check_table_output(output, "predict", [model, *paths], force)
    table = paths[0] if paths else list(inputs) or None
    result = learn.predict(model, table, **options)
    result.save(output or sys.stdout, force=force)
    click.echo(result.summary(), err=True)
