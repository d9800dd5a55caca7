"""A synthetic table of measurements with entry errors, and a script that checks it without
curator."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd


def make_table(rows: int, columns: int = 20, seed: int = 0) -> pd.DataFrame:
    """Columns driven by five hidden factors; every fourth is skewed, and the last is a product."""
    loadings = np.random.default_rng(0).normal(size=(5, columns))
    rng = np.random.default_rng([1, seed])
    mixed = rng.normal(size=(rows, 5)) @ loadings + 0.3 * rng.normal(size=(rows, columns))
    values = np.where(np.arange(columns) % 4, 30 + 2 * mixed, np.exp(1 + mixed / 3)).round(3)
    values[:, -1] = (values[:, 0] * values[:, 1]).round(3)
    corrupted_rows = rng.choice(rows, rows // 200, replace=False)
    values[corrupted_rows, rng.integers(columns, size=len(corrupted_rows))] *= rng.choice(
        [10, -1], len(corrupted_rows)
    )
    return pd.DataFrame(values.round(3), columns=[f"x{index}" for index in range(columns)])


def make_rules(columns: int = 20, high: float = 1e5) -> dict:
    return {
        "columns": {f"x{index}": {"type": "float", "range": [0, high]} for index in range(columns)},
        "rules": [{"name": "product", "check": f"x{columns - 1} == x0 * x1"}],
    }


def run_peer_script(source: str, directory: str) -> None:
    import pandera.pandas as pandera
    from sklearn.ensemble import IsolationForest
    from sklearn.preprocessing import scale
    from sklearn.svm import OneClassSVM

    frame = pd.read_csv(source)
    schema = pandera.DataFrameSchema(
        {name: pandera.Column(float, pandera.Check.in_range(0, 1e5)) for name in frame},
        checks=pandera.Check(lambda rows: (rows.iloc[:, -1] - rows.x0 * rows.x1).abs() < 0.05),
    )
    try:
        schema.validate(frame, lazy=True)
    except pandera.errors.SchemaErrors as errors:
        frame = frame.drop(errors.failure_cases["index"].dropna().unique())
    scaled = scale(frame)
    frame["iforest"] = IsolationForest(contamination=0.05, random_state=0).fit_predict(scaled)
    frame["ocsvm"] = OneClassSVM(nu=0.05).fit_predict(scaled)
    frame.to_csv(Path(directory, "clean.csv"), index=False)


if __name__ == "__main__":
    run_peer_script(*sys.argv[1:])
