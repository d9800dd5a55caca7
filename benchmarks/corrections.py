"""Score a default run against a list of known corrections, for any tables.

    python -m benchmarks.corrections [CORRECTIONS.csv] [--tables DIRECTORY] [--only NAME ...]

The list has a line for each wrong cell, with the columns `table` (a file name, `.csv` optional),
`row` (1-based, without the header) and `column`, and optionally `new` (the right value) and `kind`.
Without a list, a small synthetic example is scored.
"""

import argparse
import math
import sys
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from rich.console import Console
from rich.table import Table

import curator
from curator.errors import InputError

EXAMPLE = Path(__file__).parent / "corrections_example" / "corrections.csv"
_REQUIRED_COLUMNS = ["table", "row", "column"]
_SHIFT_KINDS = {"wrong-column", "wrong-row"}  # a finding may name these cells under `related`
_REPAIR_TOLERANCE = 0.005  # relative


class TableScore(NamedTuple):
    cells: pd.DataFrame  # the corrections, with `is_found` and `is_repaired`
    other_count: int  # rows with an alarm and no correction, plus alarms with no row
    row_count: int


def read_corrections(path: Path) -> pd.DataFrame:
    corrections = pd.read_csv(path, dtype=str, keep_default_na=False)
    if absent := [name for name in _REQUIRED_COLUMNS if name not in corrections]:
        raise InputError(f"{path} lacks the columns {', '.join(absent)}.")
    if len(invalid := corrections.index[~corrections["row"].str.fullmatch(r"[1-9]\d*")]):
        raise InputError(f"{path}, line {invalid[0] + 2}: `row` must be a positive integer.")
    defaults = {name: "" for name in ("new", "kind") if name not in corrections}
    return corrections.assign(row=corrections["row"].astype(int), **defaults)


def is_same_value(proposed: str | None, expected: str) -> bool:
    try:
        return math.isclose(float(proposed or ""), float(expected), rel_tol=_REPAIR_TOLERANCE)
    except ValueError:
        return proposed == expected


def score_table(path: Path, corrections: pd.DataFrame) -> TableScore:
    """Run curator on the table at `path`, and match its warnings and errors to `corrections`."""
    result = curator.curate(path)
    schema = result.run_summary.schema
    is_unknown = ~corrections["column"].isin([column.header for column in schema.columns])
    if len(unknown := corrections[is_unknown | (corrections["row"] > schema.row_count)]):
        cell = unknown.iloc[0]
        raise InputError(f"{path} has no cell in row {cell['row']}, column {cell['column']}.")
    records = result.run_summary.findings.iter_records()
    alarms = [record for record in records if record["severity"] != "info"]
    proposals = {
        (alarm["row"], alarm["column"]): alarm["new"] or alarm["suggestion"] for alarm in alarms
    }
    related = {
        (alarm["row"], header)
        for alarm in alarms
        for header in (alarm["related"] or {}).get("columns", [])
    }
    keys = list(zip(corrections["row"], corrections["column"], strict=True))
    cells = corrections.assign(
        is_found=[
            key in proposals or (kind in _SHIFT_KINDS and key in related)
            for key, kind in zip(keys, corrections["kind"], strict=True)
        ],
        is_repaired=list(
            map(is_same_value, map(proposals.get, keys), corrections["new"], strict=True)
        ),
    )
    other_rows = {alarm["row"] for alarm in alarms} - {None, *corrections["row"]}
    other_count = len(other_rows) + sum(alarm["row"] is None for alarm in alarms)
    return TableScore(cells, other_count, schema.row_count)


def score_tables(corrections: pd.DataFrame, directory: Path) -> dict[str, TableScore]:
    scores = {}
    for name, cells in corrections.groupby("table", sort=False):
        path = directory / name
        scores[name] = score_table(path if path.is_file() else directory / f"{name}.csv", cells)
    return scores


def summarize_scores(scores: dict[str, TableScore], no_noise: set[str]) -> str:
    """Format the recall, a mean over incidents (one kind of error in one table), and the noise."""
    cells = pd.concat(score.cells for score in scores.values())
    recalls = cells.groupby(["table", "kind"])["is_found"].mean()
    counted = [score for name, score in scores.items() if name not in no_noise]
    other_count = sum(score.other_count for score in counted)
    noise = 1000 * other_count / max(sum(score.row_count for score in counted), 1)
    return (
        f"recall {recalls.mean():.2f} of {len(recalls)} incidents, noise {noise:.1f} per 1,000"
        f" rows, right value for {cells['is_repaired'].sum()} of {len(cells)} cells"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corrections", nargs="?", type=Path, default=EXAMPLE)
    parser.add_argument("--tables", type=Path, help="their directory; by default the list's")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="score only these tables")
    parser.add_argument(
        "--exclude",
        action="append",
        default=[],
        metavar="COLUMN=VALUE",
        help="leave these corrections out of the recall, such as those that no table can reveal",
    )
    parser.add_argument(
        "--no-noise", nargs="+", default=[], metavar="NAME", help="tables left out of the noise"
    )
    options = parser.parse_args()
    corrections = read_corrections(options.corrections)
    if options.only:
        corrections = corrections[corrections["table"].isin(options.only)]
    is_excluded = pd.Series(False, corrections.index)
    for name, _, value in (text.partition("=") for text in options.exclude):
        if name not in corrections:
            parser.error(f"--exclude: {options.corrections} has no column {name}")
        is_excluded |= corrections[name].astype(str) == value
    if is_excluded.all():
        parser.error("no correction is left to score")
    scores = score_tables(corrections, options.tables or options.corrections.parent)
    table = Table("Table", "Other rows", "Cells found", box=None)
    for name, score in scores.items():
        cells = score.cells[~is_excluded[score.cells.index]]
        scores[name] = score._replace(cells=cells)
        hits_by_kind = cells.groupby("kind", sort=False)["is_found"]
        counts = (f"{kind} {hits.sum()}/{len(hits)}".strip() for kind, hits in hits_by_kind)
        table.add_row(name, str(score.other_count), ", ".join(counts))
    Console(markup=False).print(table)
    print(summarize_scores(scores, set(options.no_noise)))


if __name__ == "__main__":
    try:
        main()
    except (InputError, OSError) as error:
        sys.exit(str(error))
