"""The `curator init` command."""

import shlex
from itertools import chain
from pathlib import Path
from typing import Any

import click

from curator.cli import _options

_READ_OPTIONS = ("sheet", "header", "decimal", "encoding")


@click.command()
@click.argument("table", type=_options.PATH)
@click.option(
    "-o", "--output", type=_options.PATH, metavar="FILE", help="The file to write. [default: print]"
)
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
@_options.read_options
def init(table: Path, output: Path | None, **options: Any) -> None:
    """Draft a commented rule file from a table, for you to edit."""
    from curator import drafting

    draft = drafting.init(table, output, **options)
    if output is None:
        click.echo(draft.text, nl=False)
        return
    read_arguments = [[f"--{name}", options[name]] for name in _READ_OPTIONS if options[name]]
    arguments = [str(table), *chain(*read_arguments), "-r", str(output), "-o", "out"]
    click.echo(f"{draft.summary()}\nNext: edit {output}, then curator run {shlex.join(arguments)}")
