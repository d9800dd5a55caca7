"""`curator.diff` of two large synthetic CSV files, against the time to read them."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

import curator
from benchmarks.timing import measure_min_seconds, print_table
from curator.io.read import read_table

COLUMN_COUNT = 20
EDITED_FRACTION = 0.01  # of the rows


def measure_diff(row_count: int, directory: Path) -> list[object]:
    random = np.random.default_rng(0)
    values = random.lognormal(2, 2, (COLUMN_COUNT, row_count)).round(4)
    paths = directory / "old.csv", directory / "new.csv"
    names = [f"x{index}" for index in range(COLUMN_COUNT)]
    pyarrow.csv.write_csv(pa.table(list(values), names), paths[0])
    edit_count = int(row_count * EDITED_FRACTION)
    values[random.integers(COLUMN_COUNT, size=edit_count), np.arange(edit_count)] += 1
    shuffled = values[:, random.permutation(row_count)]
    pyarrow.csv.write_csv(pa.table(list(shuffled), names).select(names[::-1]), paths[1])
    assert len(curator.diff(*paths)) == edit_count
    read_seconds = measure_min_seconds(lambda: list(map(read_table, paths)))
    diff_seconds = measure_min_seconds(lambda: curator.diff(*paths))
    return [f"{row_count:,}", read_seconds, diff_seconds, diff_seconds / read_seconds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="a factor on the sizes")
    scale = parser.parse_args().scale
    with tempfile.TemporaryDirectory() as directory:
        print_table(
            f"diff of {COLUMN_COUNT} columns, shuffled, with 1% of the rows edited",
            ["Rows", "Reading both, s", "diff, s", "Ratio"],
            (measure_diff(int(count * scale), Path(directory)) for count in (100_000, 1_000_000)),
        )


if __name__ == "__main__":
    main()
