"""Options shared by the commands of `curator.learn` and `curator.discover`."""

import codecs
from pathlib import Path
from typing import Any

import click

from curator.cli._options import PATH, TEXT_ENCODING_HELP, combine_options, decimal, header, sheet


class _FormulaEncoding(click.Choice):
    """Here `--encoding` selects features, so the error for a codec names `--text-encoding`."""

    def get_invalid_choice_message(self, value: Any, ctx: click.Context | None) -> str:
        try:
            codecs.lookup(value)
        except LookupError:
            return super().get_invalid_choice_message(value, ctx)
        return f"It selects how formulas become numbers. Pass --text-encoding {value}."


FORMULA_ENCODING = _FormulaEncoding(["onehot", "mendeleev", "mendeleev+", "moments", "descriptors"])

formula = click.option("--formula", metavar="COL", help="The column of formulas to encode.")
encoding = click.option("--encoding", type=FORMULA_ENCODING, help="How formulas become numbers.")
fractions = click.option(
    "--fractions", is_flag=True, help="Use each element's fraction of the atoms, not its amount."
)
features = click.option(
    "--features",
    multiple=True,
    metavar="A,B|all",
    help="Other columns to use. With no column named, the formula and all usable ones.",
)
group = click.option(
    "--group", metavar="COL", help="Rows that share this column stay on one side of every split."
)
target = click.option(
    "--target", metavar="COL", help="What to predict.  [default: the rules' target]"
)
log = click.option("--log", is_flag=True, help="Learn the target's logarithm, to base 10.")
optional_output_file = click.option(
    "-o", "--output", type=PATH, metavar="FILE", help="The file to write.  [default: CSV, printed]"
)
exclude = click.option(
    "--exclude", multiple=True, metavar="A,B", help="Columns not to use, such as other outcomes."
)


def check_table_output(output: Path | None, kind: str, inputs: list[Path], force: bool) -> None:
    """Raise the InputError that saving a table to `output` would raise, before any work."""
    from curator.io.output_directory import check_output_directory, check_output_file
    from curator.learn.output import TABLE_FILE, is_file_output

    if output and is_file_output(output):
        check_output_file(output, kind, inputs, force)
    elif output:
        check_output_directory(output, kind, [TABLE_FILE], inputs, force)


text_encoding = click.option("--text-encoding", metavar="CODEC", help=TEXT_ENCODING_HELP)
read_options = combine_options(sheet, header, decimal, text_encoding)
structure_options = combine_options(
    click.option(
        "--structure", metavar="COL", help="CIF text, or CIF paths relative to the table."
    ),
    click.option("--covariances", is_flag=True, help="Add covariances to the moments."),
    click.option(
        "--volume-per-atom",
        type=click.FloatRange(0, min_open=True),
        metavar="Å³",
        help="Scale every structure to this volume.",
    ),
)
descriptor_options = combine_options(
    exclude,
    click.option(
        "--formula", metavar="COL", help="The column of formulas, if it is not recognized."
    ),
    click.option("--encoding", type=FORMULA_ENCODING, help="Add descriptors from the formula."),
)
