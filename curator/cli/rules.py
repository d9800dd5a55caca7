"""The `curator rules` command."""

import json

import click

from curator.cli import _options


@click.command()
@click.argument("name", required=False, shell_complete=_options.complete_pack)
@click.option("--schema", is_flag=True, help="Print the JSON Schema of rule files, for editors.")
@click.option("--reference", is_flag=True, help="Print every key and function of the language.")
@click.option("--quantities", is_flag=True, help="Print the catalog of quantities.")
def rules(name: str | None, schema: bool, reference: bool, quantities: bool) -> None:
    """List the rule packs, or print one to copy."""
    from curator.config.packs import get_pack_path, read_pack_descriptions

    if schema or reference:
        from curator.ruleset.reference import build_json_schema, render_reference_page

        text = json.dumps(build_json_schema(), indent=2) if schema else render_reference_page()
        click.echo(text.rstrip())
    elif quantities:
        from curator.config.catalog import CATALOG_PATH

        click.echo(CATALOG_PATH.read_text("utf-8"), nl=False)
    elif name:
        click.echo(get_pack_path(name).read_text("utf-8"), nl=False)
    else:
        for pack_name, description in read_pack_descriptions().items():
            click.echo(f"{pack_name:<17}{description}")
