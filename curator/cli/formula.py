"""The `curator formula` command."""

import os
import sys

import click


@click.command()
@click.argument("texts", nargs=-1, metavar="[TEXT]...")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each formula.")
def formula(texts: tuple[str, ...], as_json: bool) -> None:
    """Read chemical formulas, from arguments or one a line on standard input.

    Each line of output has the verdict (ok, corrected or rejected), the canonical formula, and what
    was changed or why the text was refused.
    """
    import orjson

    from curator.chemistry import parse_formula

    for line in map(os.fsencode, texts) if texts else sys.stdin.buffer:
        parsed = parse_formula(line.decode("utf-8-sig", "replace").rstrip("\r\n"))
        if as_json:
            click.echo(orjson.dumps(parsed.to_dict()))
        else:
            click.echo(f"{parsed.verdict:10}{parsed.key or '-':20}  {parsed.message}".rstrip())
