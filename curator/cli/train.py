"""The `curator train` command."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from curator.cli import _learning_options, _options

_DEFAULT_TEST_SIZE = 0.15  # fraction of rows, as in `learn.train`
_option_with_default = partial(click.option, show_default=True)


@click.command()
@click.argument("source", type=_options.PATH)
@_learning_options.target
@click.option("--positive", metavar="CLASS", help="Tell this class from all the others.")
@click.option(
    "--task", type=click.Choice(["classification", "regression"]), help="If it is guessed wrongly."
)
@click.option(
    "--log/--no-log",
    default=None,
    help="Learn the target's logarithm, to base 10.  [default: if it spans decades]",
)
@_learning_options.formula
@_learning_options.features
@_learning_options.exclude
@click.option(
    "--encoding",
    type=_learning_options.FORMULA_ENCODING,
    multiple=True,
    help="Repeat it to compare.  [default: descriptors; mendeleev+ for tuned models]",
)
@_learning_options.fractions
@_learning_options.structure_options
@click.option("--model", multiple=True, metavar="NAME|all", help="A model to try; repeatable.")
@_learning_options.group
@_option_with_default(
    "--split",
    type=click.Choice(["grouped", "random"]),
    default="grouped",
    help="Whether related rows stay on one side.",
)
@_option_with_default(
    "--test-size",
    default=_DEFAULT_TEST_SIZE,
    metavar="FRACTION",
    help="Rows held out for the test.",
)
@click.option(
    "--time-budget", type=float, metavar="SECONDS", help="Time to spend on a larger ensemble."
)
@click.option(
    "--search", type=int, metavar="N", help="Settings tried for each tuned model.  [default: 20]"
)
@click.option(
    "--folds",
    type=int,
    metavar="N",
    help="Folds of the cross-validation.  [default: 4; 7 for tuned models]",
)
@click.option(
    "--curve-folds",
    type=int,
    metavar="N",
    help="Folds of learning curves; 0 for none.  [default: 0; 10 for tuned models]",
)
@click.option("--exhaustive", is_flag=True, help="Try every setting on every fold and row.")
@_options.seed
@_learning_options.read_options
@_options.output_directory
@_options.force
def train(source: Path, output: Path, force: bool, **options: Any) -> None:
    """Train and compare models, with scores that can be believed.

    SOURCE is a table or a run's directory. Writes metrics.json, report.html and the best model.

    The default model is `ensemble`. The tuned models are:

    \b
    For classes: logistic-regression*, decision-tree*, svm*, knn, perceptron,
                 random-forest, gradient-boosting
    For numbers: ridge*, svr*, gradient-boosting*, lasso, gaussian-process,
                 knn, random-forest, kernel-ridge          (* with --search alone)
    """
    from curator import learn
    from curator.io.output_directory import check_output_directory

    tables = ["held_out.csv", "review.csv", "left_out.csv"]
    file_names = ["metrics.json", *tables, "report.html", "model.skops"]
    check_output_directory(output, "train", file_names, [source], force)
    result = learn.train(source, **options)
    click.echo(result.summary())
    result.save(output, force=force)
    click.echo(f"Wrote the model and {output / 'report.html'}.", err=True)
