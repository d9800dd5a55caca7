"""The time of `curator train` with its defaults, beside another installation's, on synthetic data.

python -m benchmarks.training_time [--other PATH/TO/curator] [--rows 300 4000 50000] [--classes]
"""

import argparse
import json
import resource
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.learning import make_formulas
from benchmarks.timing import CURATOR, print_table
from curator import learn


def make_table(row_count: int, has_classes: bool) -> pd.DataFrame:
    """Random formulas with a noisy, non-linear function of their elements' properties."""
    formulas = make_formulas(row_count)
    encoder = learn.CompositionEncoder("mendeleev+", fractions=True).set_output(transform="pandas")
    features = encoder.fit_transform(formulas)
    target = (
        np.sin(6 * features["mean_mendeleev_number"]) * features["range_atomic_volume"]
        + 2 * features["std_density"] * features["mean_p_valence"]
        + np.random.default_rng(0).normal(0, 0.05, row_count)
    ).round(4)
    labels = np.where(target > target.quantile(0.3), "high", "low")
    return pd.DataFrame({"formula": formulas, "y": labels if has_classes else target})


def measure_training(command: str | Path, table: Path) -> tuple[float, float, float, float]:
    """Return the seconds, the CPU seconds, the test score and the model's MB of one `train`."""
    with tempfile.TemporaryDirectory() as name:
        output = Path(name, "model")
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        arguments = [command, "train", table, "--target", "y", "-o", output]
        start = time.perf_counter()
        subprocess.run(arguments, check=True, capture_output=True)
        seconds = time.perf_counter() - start
        cpu_seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        metrics = json.loads((output / "metrics.json").read_text())
        score = metrics["models"][metrics["best"]][
            "balanced_accuracy" if metrics["classes"] else "r2"
        ]
        return seconds, cpu_seconds, score, (output / "model.skops").stat().st_size / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--other", help="the `curator` command of another version")
    parser.add_argument("--rows", type=int, nargs="+", default=[300, 4000, 50_000])
    parser.add_argument("--classes", action="store_true")
    options = parser.parse_args()
    commands = {"this": CURATOR} | ({"other": options.other} if options.other else {})
    rows = []
    with tempfile.TemporaryDirectory() as name:
        table = Path(name, "table.csv")
        for row_count in options.rows:
            make_table(row_count, options.classes).to_csv(table, index=False)
            for version, command in commands.items():
                *seconds, score, megabytes = measure_training(command, table)
                rows.append((row_count, version, *seconds, f"{score:.3f}", megabytes))
    headers = ["Rows", "Version", "Seconds", "CPU seconds", "Test score", "Model MB"]
    print_table("curator train with its defaults, file to report", headers, rows)


if __name__ == "__main__":
    main()
