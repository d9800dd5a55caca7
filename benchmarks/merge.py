"""`curator merge` on a million synthetic records, with its accuracy against the plain median."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.timing import CURATOR, print_table, run_process
from curator.chemistry.elements import SYMBOLS

RECORD_COUNT = 1_000_000
RECORDS_PER_MATERIAL = 10
METALS = np.array([*SYMBOLS[19:33], *SYMBOLS[37:51], *SYMBOLS[56:82]])
OUTLIER_FRACTION = 0.2
ROOM_TEMPERATURE_FRACTION = 0.05  # of the records give the measuring temperature instead
PROPERTY = "Curie temperature"


def make_materials(count: int, rng: np.random.Generator) -> pd.Series:
    """True values by formula, which depend on the elements and on chance."""
    first = rng.integers(len(METALS), size=count)
    second = (first + rng.integers(1, len(METALS), size=count)) % len(METALS)
    fractions = rng.integers(1, 100, count) / 100
    formulas = [
        f"{METALS[a]}{x:.2f}{METALS[b]}{1 - x:.2f}O{oxygen}"
        for a, b, x, oxygen in zip(first, second, fractions, rng.integers(2, 5, count), strict=True)
    ]
    effects = rng.uniform(50, 1000, len(METALS))
    values = fractions * effects[first] + (1 - fractions) * effects[second]
    pairs = pd.DataFrame(
        {"low": np.minimum(first, second), "high": np.maximum(first, second)}
        | {"fraction": np.where(first < second, fractions, 1 - fractions).round(2)}
        | {"oxygen": [formula[-1] for formula in formulas]}
    )
    return pd.Series(values * rng.lognormal(0, 0.1, count), formulas)[
        ~pairs.duplicated().to_numpy()
    ]


def make_records(materials: pd.Series, count: int, rng: np.random.Generator) -> pd.DataFrame:
    indices = (rng.random(count) ** 2 * len(materials)).astype(int)
    values, chance = materials.iloc[indices] * rng.lognormal(0, 0.02, count), rng.random(count)
    values = np.where(chance < OUTLIER_FRACTION, rng.choice(materials, count), values)
    values = np.where(chance < ROOM_TEMPERATURE_FRACTION, 300, values)
    papers = pd.Series(rng.integers(count // 4 + 1, size=count)).astype("str")
    return pd.DataFrame(
        {"compound": materials.index[indices], "property": PROPERTY, "value": values.round(1)}
        | {"unit": "K", "doi": "10.5555/" + papers}
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0)
    count, rng = int(RECORD_COUNT * parser.parse_args().scale), np.random.default_rng(0)
    materials = make_materials(count // RECORDS_PER_MATERIAL, rng)
    records = make_records(materials, count, rng)
    with tempfile.TemporaryDirectory() as name:
        paths = [Path(name, "long.csv"), Path(name, "wide.csv")]
        # A fifth is a wide table in Celsius, half of which copies the long table.
        long, wide = records[: count * 8 // 10], records[count * 7 // 10 : count * 9 // 10]
        long.to_csv(paths[0], index=False)
        celsius = {f"{PROPERTY} (°C)": (wide["value"] - 273.15).round(2)}
        pd.DataFrame({"formula": wide["compound"]} | celsius).to_csv(paths[1], index=False)
        seconds, megabytes = run_process([CURATOR, "merge", *paths, "-o", Path(name, "out")])
        merged = pd.read_csv(Path(name, "out", "merged.csv"), index_col="formula")
    medians = records[: count * 9 // 10].groupby("compound")["value"].median()
    errors = [(values - materials).abs().mean() for values in (merged[f"{PROPERTY} (K)"], medians)]
    headers = ["Records", "Merged rows", "Seconds", "Peak MB", "MAE (K)", "MAE of the median (K)"]
    row = [f"{len(long) + len(wide):,}", f"{len(merged):,}", seconds, megabytes, *errors]
    print_table("Merging synthetic records", headers, [row])


if __name__ == "__main__":
    main()
