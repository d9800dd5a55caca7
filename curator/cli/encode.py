"""The `curator encode` command."""

import sys
from pathlib import Path
from typing import Any

import click

from curator.cli import _learning_options, _options


@click.command()
@click.argument("source", type=_options.PATH)
@_learning_options.formula
@_learning_options.encoding
@_learning_options.fractions
@click.option("--scale", is_flag=True, help="Min-max scale the features to between 0 and 1.")
@_learning_options.structure_options
@_learning_options.read_options
@_learning_options.optional_output_file
@_options.force
def encode(source: Path, output: Path | None, force: bool, **options: Any) -> None:
    """Add the features of each row's formula or structure to a table.

    SOURCE is a table or a run's directory. The encoding is `mendeleev` unless another is named.
    """
    from curator import learn

    _learning_options.check_table_output(output, "encode", [source], force)
    result = learn.encode(source, **options)
    result.save(output or sys.stdout, force=force)
    click.echo(result.summary(), err=True)
