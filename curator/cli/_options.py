"""Options shared by several commands, each named after the API parameter that it sets."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

import click
from click.shell_completion import CompletionItem

PATH = click.Path(path_type=Path)


def combine_options(*options: Callable) -> Callable:
    """Return one decorator that adds all `options`, in the given order."""
    return lambda command: reduce(lambda result, option: option(result), options[::-1], command)


sheet = click.option("--sheet", metavar="NAME", help="The sheet of a workbook.")
header = click.option(
    "--header", metavar="N|none", help="The line that holds the headers, if it is not found."
)
decimal = click.option(
    "--decimal",
    type=click.Choice(["point", "comma"]),
    help="The decimal mark, where cells such as 1,234 leave it in doubt.",
)
TEXT_ENCODING_HELP = "The character encoding of a text file, such as cp1252.  [default: detected]"
encoding = click.option(
    "--encoding", "--text-encoding", "encoding", metavar="CODEC", help=TEXT_ENCODING_HELP
)
read_options = combine_options(sheet, header, decimal, encoding)
record_options = combine_options(
    click.option(
        "--records",
        metavar="PATH",
        help="The list of records in nested JSON, such as materials.values.",
    ),
    click.option(
        "--property", metavar="NAME", help="The property of records that have no property column."
    ),
)
seed = click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    show_default=True,
    help="Seed of every random choice.",
)


output_directory = click.option(
    "-o", "--output", required=True, type=PATH, metavar="DIR", help="The directory to write."
)
force = click.option(
    "--force", is_flag=True, help="Replace files that this command did not write, or were edited."
)
output_file = click.option(
    "-o", "--output", required=True, type=PATH, metavar="FILE", help="The file to write."
)


def parse_pairs(
    _: click.Context, option: click.Parameter, arguments: tuple[str, ...]
) -> dict[str, str]:
    """Parse repeated NAME=VALUE arguments into a dictionary."""
    pairs = [text.partition("=") for text in arguments]
    if not all(name and value for name, _, value in pairs):
        raise click.BadParameter(f"Write it as {option.metavar}.")
    return {name.strip(): value for name, _, value in pairs}


columns = click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="NAME=HEADER",
    callback=parse_pairs,
    help="The header of a column in the rules. Repeatable.",
)
units = click.option(
    "--unit",
    "units",
    multiple=True,
    metavar="NAME=UNIT",
    callback=parse_pairs,
    help="The unit that a column is in. Repeatable.",
)
decisions = click.option(
    "--decisions", type=PATH, metavar="FILE", help="A decisions file to apply."
)
scheduler = click.option(
    "--scheduler",
    metavar="local|ADDRESS",
    help="Work on Dask: a cluster on this machine, or a running one.",
)


binding_options = combine_options(columns, units, decisions)


def complete_pack(_: click.Context, __: click.Parameter, prefix: str) -> list[str]:
    from curator.config.packs import list_packs

    return [name for name in list_packs() if name.startswith(prefix)]


def _complete_rules(context: click.Context, option: click.Parameter, prefix: str) -> list[Any]:
    pack_names = complete_pack(context, option, prefix) if prefix else []
    return pack_names or [CompletionItem(prefix, type="file")]


def build_rules_option(required: bool = False) -> Callable[[Any], Any]:
    return click.option(
        "-r",
        "--rules",
        multiple=True,
        required=required,
        metavar="FILE|PACK",
        shell_complete=_complete_rules,
        help="A rule file, or a pack from `curator rules`. Repeatable.",
    )
