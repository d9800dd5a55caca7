"""Declared rules on a wide table, beside pandera and dataframely: in memory, and CSV to CSV."""

import sys
import tempfile
from pathlib import Path

import click
import polars
import yaml

import curator
from benchmarks import wide_table
from benchmarks.timing import CURATOR, measure_min_seconds, print_table, run_process


def measure_in_memory(rows: int) -> None:
    frame = wide_table.make_table(rows)
    in_polars, schema = polars.from_pandas(frame), wide_table.build_dataframely_schema()
    rules = curator.load_rules(wide_table.RULES)
    bad_rows = {
        "curator.check": lambda: curator.check(frame, rules).row.nunique(),
        "dataframely": lambda: len(schema.filter(in_polars).failure),
        "pandera": lambda: len(wide_table.find_pandera_failures(frame)),
    }
    seconds = {name: measure_min_seconds(function, 7) for name, function in bad_rows.items()}
    print_table(
        f"Checking a DataFrame of {rows:,} x 45",
        ["Tool", "Seconds", "Against curator", "Bad rows found"],
        (
            [name, seconds[name], seconds[name] / seconds["curator.check"], function()]
            for name, function in bad_rows.items()
        ),
    )


def measure_file_to_file(rows: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        source, rules = directory / "wide.csv", directory / "rules.yaml"
        polars.from_pandas(wide_table.make_table(rows)).write_csv(source)
        rules.write_text(yaml.safe_dump(wide_table.RULES))
        peer = [sys.executable, "-m", "benchmarks.wide_table"]
        command = [
            CURATOR,
            "run",
            source,
            "-r",
            rules,
            "--rules-only",
        ]
        measured = {
            "curator run --rules-only": min(
                run_process([*command, "-o", directory / f"out{index}"]) for index in range(3)
            ),
            "polars with dataframely": min(
                run_process([*peer, "dataframely", source, directory]) for _ in range(3)
            ),
            "pandas with pandera": run_process([*peer, "pandera", source, directory]),
        }
        curator_seconds = measured["curator run --rules-only"][0]
        print_table(
            f"CSV to CSV, {rows:,} x 45 ({source.stat().st_size / 2**20:,.0f} MB), imports"
            " included",
            ["Tool", "Seconds", "Against curator", "Peak MB"],
            (
                [name, seconds, seconds / curator_seconds, memory]
                for name, (seconds, memory) in measured.items()
            ),
        )


@click.command(help=__doc__)
@click.option("--scale", default=1.0, help="A factor on the number of rows.")
def main(scale: float) -> None:
    measure_file_to_file(int(1_000_000 * scale))
    measure_in_memory(int(1_000_000 * scale))


if __name__ == "__main__":
    main()
