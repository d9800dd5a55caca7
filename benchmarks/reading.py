"""Reading and writing a large CSV file, clean and with 1% of its cells oddly spelled.

python -m benchmarks.reading [--scale 0.1]
"""

import argparse
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.timing import measure_min_seconds, print_table
from curator.io.read import read_table
from curator.io.write import write_table
from curator.tables.batch_parser import parse_cells
from curator.tables.cell_parser import parse_number
from curator.tables.numbers import parse_plain_numbers
from curator.tables.table import Column

ROW_COUNT, COLUMN_COUNT, IRREGULAR_FRACTION = 1_000_000, 45, 0.01
SPELLINGS = [
    "{value}({digit})",
    "{value} ± 0.0{digit}{other}",
    "{value} × 10⁻{power}",
    "−{value}",
    "∼ {value}",
    "{value} meV",
    "{value}%",
    " {value} ",
]


def make_columns(rows: int, irregular_fraction: float) -> list[Column]:
    rng = np.random.default_rng(0)
    columns = []
    for index in range(COLUMN_COUNT):
        text = pa.array(rng.uniform(0, 100, rows).round(4)).cast(pa.string())
        irregular = pa.array(rng.random(rows) < irregular_fraction)
        values = text.filter(irregular).to_pylist()
        draws = rng.integers(0, [len(SPELLINGS), 9, 10, 5], (len(values), 4)).tolist()
        spelled = [
            SPELLINGS[form].format(value=value, digit=digit + 1, other=other, power="¹²³⁴⁵"[power])
            for value, (form, digit, other, power) in zip(values, draws, strict=True)
        ]
        text = pc.replace_with_mask(text, irregular, pa.array(spelled, pa.string()))
        columns.append(Column(f"x{index}", pa.chunked_array([text])))
    return columns


def parse_column_values(column: Column) -> np.ndarray:
    values, irregular = parse_plain_numbers(column)
    values[irregular] = parse_cells(column.get_text(irregular)).value
    return values


def read_values(path: Path) -> None:
    """Text, hash, line numbers and every cell's value."""
    parse_number.cache_clear()
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        for values in pool.map(parse_column_values, read_table(path).columns):
            assert np.isfinite(values).all()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0)
    rows = int(ROW_COUNT * parser.parse_args().scale)
    with tempfile.TemporaryDirectory() as directory:
        clean, irregular, written = (
            Path(directory, f"{name}.csv") for name in ("clean", "odd", "written")
        )
        write_table(make_columns(rows, 0), clean)
        write_table(make_columns(rows, IRREGULAR_FRACTION), irregular)
        times = {
            "curator, clean": measure_min_seconds(lambda: read_values(clean)),
            "curator, 1% oddly spelled": measure_min_seconds(lambda: read_values(irregular)),
            "pandas, clean, values only": measure_min_seconds(lambda: pd.read_csv(clean), 1),
            "polars, clean, values only": measure_min_seconds(lambda: pl.read_csv(clean)),
        }
        print_table(
            f"Reading {rows:,} x {COLUMN_COUNT} numbers from CSV",
            ["Reader", "Seconds", "Relative to curator, clean"],
            [(name, seconds, seconds / times["curator, clean"]) for name, seconds in times.items()],
        )
        columns, frame, polars_frame = (
            read_table(clean).columns,
            pd.read_csv(clean),
            pl.read_csv(clean),
        )
        print_table(
            f"Writing {rows:,} x {COLUMN_COUNT} numbers to CSV",
            ["Writer", "Seconds"],
            [
                ("curator", measure_min_seconds(lambda: write_table(columns, written))),
                ("pandas", measure_min_seconds(lambda: frame.to_csv(written, index=False), 1)),
                ("polars", measure_min_seconds(lambda: polars_frame.write_csv(written))),
            ],
        )


if __name__ == "__main__":
    main()
