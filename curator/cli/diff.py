"""The `curator diff` command."""

import sys
from pathlib import Path
from typing import Any

import click

from curator.cli import _options


@click.command()
@click.argument("old", type=_options.PATH)
@click.argument("new", type=_options.PATH)
@click.option("--id", metavar="COLUMN", help="The column that identifies rows.  [default: content]")
@_options.read_options
@click.option("--json", "as_json", is_flag=True, help="Print every change, one JSON object a line.")
def diff(old: Path, new: Path, id: str | None, as_json: bool, **options: Any) -> None:
    """List added and removed rows and changed cells.

    Cells are compared by value, in any order of rows and columns. The exit status is 1 if there
    are changes.
    """
    from curator.comparison.changes import compare_tables, iter_json_lines, iter_summary_lines

    changes = compare_tables(old, new, id, **options)
    if as_json:
        sys.stdout.buffer.writelines(iter_json_lines(changes))
    else:
        from curator.report.summary import sanitize_line

        click.echo("\n".join(map(sanitize_line, iter_summary_lines(changes))))
    raise SystemExit(1 if len(changes) else 0)
