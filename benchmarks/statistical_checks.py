"""Time the checks that need no rules, apart from the cell finder, on synthetic tables."""

import argparse

import numpy as np
import pandas as pd
from sklearn.ensemble import IsolationForest
from sklearn.svm import OneClassSVM

from benchmarks.timing import measure_min_seconds, print_table
from curator import load_rules
from curator.core.dataset import Dataset
from curator.io.read import read_table
from curator.pipeline.executor import InMemoryExecutor
from curator.pipeline.stages import run_checks
from curator.ruleset.binding import bind_schema

SHAPES = [(5_000, 15), (100_000, 20), (1_000_000, 20), (5_000, 500)]
PEER_ROWS = 20_000  # the exact SVM's time is quadratic


def make_table(rows: int, columns: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    values = rng.normal(size=(rows, 4)) @ rng.normal(size=(4, columns))
    frame = pd.DataFrame((values + rng.normal(20, 0.5, values.shape)).round(4)).add_prefix("x")
    return frame.assign(doi=[f"10.1000/{row // 25}" for row in range(rows)])


def run_curator_checks(frame: pd.DataFrame) -> None:
    ruleset, table = load_rules([]), read_table(frame)
    ruleset.anomalies.cells = False
    run_checks(
        InMemoryExecutor(Dataset.from_table(bind_schema(ruleset, table), table)), "all", None
    )


def run_peer_detectors(frame: pd.DataFrame) -> None:
    values = frame.drop(columns="doi").to_numpy()
    for detector in (IsolationForest(contamination=0.05), OneClassSVM(nu=0.05)):
        detector.fit_predict((values - values.mean(axis=0)) / values.std(axis=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="shrinks the tables")
    scale, lines = parser.parse_args().scale, []
    for rows, columns in SHAPES:
        frame = make_table(max(int(rows * scale), 50), columns)
        times = [
            f"{measure_min_seconds(lambda function=function, frame=frame: function(frame), 2):.2f}"
            if function is run_curator_checks or len(frame) <= PEER_ROWS
            else ""
            for function in (run_curator_checks, run_peer_detectors)
        ]
        lines.append([f"{len(frame):,} x {columns}", *times])
    headers = ["table", "curator, all checks", "scikit-learn, two detectors alone"]
    print_table("Statistical checks, seconds", headers, lines)


if __name__ == "__main__":
    main()
