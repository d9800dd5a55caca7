"""The `curator suggest` command."""

import sys
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from curator.cli import _learning_options, _options


@click.command()
@click.argument("source", metavar="TABLE", type=_options.PATH)
@click.argument("column", metavar="[COL]", required=False)
@_learning_options.target
@click.option("--maximize", is_flag=True, help="Seek the highest target.")
@click.option("--minimize", is_flag=True, help="Seek the lowest target.")
@click.option("-n", "n", default=5, show_default=True, metavar="N", help="Candidates to choose.")
@click.option(
    "--candidates",
    type=_options.PATH,
    metavar="FILE",
    help="A table to choose from.  [default: the rows with an empty target]",
)
@_learning_options.formula
@click.option(
    "--features", multiple=True, metavar="A,B|all", help="Other columns, such as a temperature."
)
@click.option(
    "--encoding",
    type=_learning_options.FORMULA_ENCODING,
    help="How formulas become numbers.  [default: moments]",
)
@_learning_options.structure_options
@_learning_options.group
@click.option(
    "--improvement",
    type=click.Choice(["expected", "probable"]),
    default="expected",
    show_default=True,
    help="Rank by the size of the likely gain, or by the chance of any.",
)
@click.option("--replay", is_flag=True, help="Test the search on the known rows, against chance.")
@click.option("--replays", default=50, show_default=True, metavar="N", help="Searches to replay.")
@click.option("--start", default=5, show_default=True, metavar="N", help="Their random first rows.")
@click.option(
    "--budget", default=150, show_default=True, metavar="N", help="Their most experiments."
)
@_options.seed
@_learning_options.read_options
@click.option(
    "-o",
    "--output",
    type=_options.PATH,
    metavar="PATH",
    help="A file for the suggestions; with --replay, a directory for the report and its plots.",
)
@_options.force
def suggest(
    source: Path, column: str | None, output: Path | None, replay: bool, force: bool, **options: Any
) -> None:
    """Choose the next experiments, by Bayesian optimization.

    Prints CSV, best first: each candidate's own columns, prediction and uncertainty. COL is
    the target, so `--maximize COL` works as it does in `screen`.
    """
    from curator import discover
    from curator.io.output_directory import check_output_directory, check_output_file

    if column and options["target"]:
        raise click.UsageError(f"`{column}` would be a second target. For several, use `screen`.")
    options["target"] = column or options["target"]
    batch_options = {name: options.pop(name) for name in ("n", "candidates", "group")}
    replay_options = {name: options.pop(name) for name in ("replays", "start", "budget")}
    for name in batch_options if replay else replay_options:
        if click.get_current_context().get_parameter_source(name) is ParameterSource.COMMANDLINE:
            option = "-n" if name == "n" else f"--{name}"
            relation = "does not go with" if replay else "needs"
            raise click.UsageError(f"{option} {relation} --replay.")
    if not replay:
        if output:
            check_output_file(output, "suggest", [source, batch_options["candidates"]], force)
        batch = discover.suggest(source, **batch_options, **options)
        batch.save(output or sys.stdout, force=force)
        click.echo(batch.summary(), err=True)
        return
    if output:
        file_names = ["replay.json", "replay.csv", "report.html"]
        check_output_directory(output, "suggest", file_names, [source], force)
    replay_result = discover.replay(source, **replay_options, **options)
    click.echo(replay_result.summary())
    if output:
        replay_result.save(output, force=force)
    message = f"Wrote {output / 'report.html'}." if output else "For a full report, add -o DIR."
    click.echo(message, err=True)
