"""A synthetic table of 45 float columns with 45 range rules and 5 equations, and the same rules
written for the peers. Each peer imports only what it needs."""

import sys
import timeit
from functools import partial
from pathlib import Path
from typing import Any

COLUMNS = [f"x{index}" for index in range(45)]
LOW, HIGH, TOLERANCE = 0.0, 250.0, 1e-3
# The last five columns follow from the first ten.
EQUATIONS = {
    "x40": "x0 + x1",
    "x41": "x2 * x3",
    "x42": "x4 / x5",
    "x43": "0.5 * x6**2 + x7",
    "x44": "x8 + 2 * x9",
}
RULES = {
    "columns": {name: {"type": "float", "range": [LOW, HIGH]} for name in COLUMNS},
    "rules": [
        {"name": f"{name}-follows", "check": f"{name} == {formula}", "tolerance": TOLERANCE}
        for name, formula in EQUATIONS.items()
    ],
}


def make_table(rows: int, bad_fraction: float = 0.01) -> Any:
    """In the bad rows one cell has a wrong sign or a shifted decimal point."""
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(0)
    frame = pd.DataFrame({name: rng.uniform(1, 10, rows).round(4) for name in COLUMNS[:40]})
    for name, formula in EQUATIONS.items():
        frame[name] = frame.eval(formula).round(4)
    values = np.asfortranarray(frame.to_numpy(copy=True))
    bad = rng.choice(rows, int(rows * bad_fraction), replace=False)
    column_indices = rng.integers(len(COLUMNS), size=len(bad))
    in_equation = (column_indices < 10) | (column_indices >= 40)
    values[bad, column_indices] *= np.where(in_equation & (rng.random(len(bad)) < 0.5), 10, -1)
    return pd.DataFrame(values.round(4), columns=COLUMNS)


def _compute_residual(name: str, columns: Any) -> Any:
    return abs(columns[name] - eval(EQUATIONS[name], {}, columns))


def find_pandera_failures(frame: Any) -> Any:
    import pandera.pandas as pandera

    schema = pandera.DataFrameSchema(
        {name: pandera.Column(float, pandera.Check.in_range(LOW, HIGH)) for name in COLUMNS},
        checks=[
            pandera.Check(
                lambda table, name=name: _compute_residual(name, table) <= TOLERANCE, name=name
            )
            for name in EQUATIONS
        ],
    )
    try:
        schema.validate(frame, lazy=True, inplace=True)
    except pandera.errors.SchemaErrors as errors:
        return errors.failure_cases["index"].dropna().unique()
    return []


def build_dataframely_schema() -> Any:
    import dataframely
    import polars

    columns = {name: polars.col(name) for name in COLUMNS}
    members = {name: dataframely.Float64(min=LOW, max=HIGH) for name in COLUMNS}
    for name in EQUATIONS:
        members[f"{name}_follows"] = dataframely.rule()(
            lambda _, name=name: _compute_residual(name, columns) <= TOLERANCE
        )
    return type("Wide", (dataframely.Schema,), members)


def curate_with_peer(peer: str, source: str, directory: str) -> None:
    """CSV in; the good rows and the bad rows out."""
    if peer == "pandera":
        import pandas as pd

        frame = pd.read_csv(source)
        bad = frame.index.isin(find_pandera_failures(frame))
        frame[~bad].to_csv(f"{directory}/clean.csv", index=False)
        frame[bad].to_csv(f"{directory}/rejected.csv", index=False)
    else:
        import polars

        good, failure = build_dataframely_schema().filter(polars.read_csv(source))
        good.write_csv(f"{directory}/clean.csv")
        failure.invalid().write_csv(f"{directory}/rejected.csv")


def time_in_memory(tool: str, row_count: str, result_path: str) -> None:
    """Write the least seconds in which `tool` finds the bad rows of a table in memory."""
    frame = make_table(int(row_count))
    if tool == "curator":
        import curator

        find_failures = partial(curator.check, frame, curator.load_rules(RULES))
    else:
        import polars

        find_failures = partial(build_dataframely_schema().filter, polars.from_pandas(frame))
    seconds = timeit.repeat(find_failures, "gc.enable()", number=1, repeat=9)
    Path(result_path).write_text(str(min(seconds)))


if __name__ == "__main__":
    if sys.argv[1] == "time":
        time_in_memory(*sys.argv[2:])
    else:
        curate_with_peer(*sys.argv[1:])
