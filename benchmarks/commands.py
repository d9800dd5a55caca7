"""Every command and its Python function, on synthetic tables of four shapes or on your table.

python -m benchmarks.commands [--command run] [--shape 5000x10] [--scale 0.1]
python -m benchmarks.commands --table FILE --formula COLUMN --target COLUMN
"""

import argparse
import sys
import tempfile
from collections.abc import Collection
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import curator
from benchmarks import measurements
from benchmarks.learning import make_formulas
from benchmarks.timing import CURATOR, measure_min_seconds, print_table, run_process
from curator import discover, learn

# A small table, a usual one, then ten times its rows and ten times its columns.
SHAPES = ("100x10", "5000x10", "50000x10", "5000x100")
# The commands whose output another one reads.
PREREQUISITES = {"check": ["init"], "check --baseline": ["init"], "predict": ["run", "train"]} | {
    name: ["run"] for name in ("undo", "encode", "cluster", "train", "impact", "reduce", "screen")
}


def make_table(row_count: int, column_count: int) -> pd.DataFrame:
    """A formula, a cell with its volume, a target, and correlated measurements."""
    rng = np.random.default_rng(0)
    formulas = make_formulas(row_count)
    atoms = np.array([sum(curator.parse_formula(text).summed().values()) for text in formulas])
    a, b, c = rng.uniform(3, 12, (3, row_count)).round(3)
    target = (np.log(atoms) + a / 5 + rng.normal(0, 0.1, row_count)).round(3)
    frame = pd.DataFrame(
        {"formula": formulas, "a": a, "b": b, "c": c, "V": (a * b * c).round(2), "y": target}
    )
    return frame.join(measurements.make_table(row_count, column_count - frame.shape[1]))


def measure_commands(
    table: Path, formula: str, target: str, directory: Path, names: Collection[str]
) -> dict[str, str]:
    """For each command: its seconds, its function's without the imports, and its peak memory."""
    rules, run, model, pool, edited = (
        directory / name for name in ("rules.yaml", "run", "train", "pool.csv", "edited.csv")
    )
    frame = pd.read_csv(table)
    frame.assign(**{target: frame[target].where(frame.index % 10 == 0)}).to_csv(pool, index=False)
    # Another version: shuffled, with 1% of the rows removed and 2% of the targets changed.
    changed = frame.assign(**{target: frame[target].mask(frame.index % 50 == 0, frame[target] * 2)})
    changed.sample(frac=0.99, random_state=0).to_csv(edited, index=False)
    texts, new_formulas = frame[formula].tolist(), directory / "new.csv"
    pd.Series(make_formulas(2 * len(frame))[len(frame) :], name=formula).to_csv(new_formulas)
    target_arguments, formula_arguments = ["--target", target], ["--formula", formula]
    keywords = {"target": target, "formula": formula}
    commands = {
        "init": ([table], lambda output: curator.init(table)),
        "run": ([table], lambda output: curator.curate(table).save(output)),
        "check": ([table, "-r", rules], lambda output: curator.check(table, rules)),
        "check --baseline": (
            [edited, "-r", rules, "--baseline", table],
            lambda output: curator.check(edited, rules, baseline=table),
        ),
        "diff": ([table, edited], lambda output: curator.diff(table, edited)),
        "merge": ([table, edited], lambda output: curator.merge([table, edited]).save(output)),
        "undo": ([run], lambda output: curator.undo(run, output.with_suffix(".csv"))),
        "formula": (texts, lambda output: list(map(curator.parse_formula, texts))),
        "encode": ([run, *formula_arguments], lambda output: learn.encode(run, formula)),
        "cluster": (
            [run, *formula_arguments],
            lambda output: learn.cluster(run, formula).save(output),
        ),
        "train": (
            [run, *target_arguments, *formula_arguments],
            lambda output: learn.train(run, **keywords).save(output),
        ),
        "predict": ([model, table], lambda output: learn.predict(model, table)),
        "impact": (
            [run, *target_arguments, *formula_arguments],
            lambda output: learn.impact(run, **keywords).save(output),
        ),
        "reduce": (
            [run, *target_arguments],
            lambda output: discover.reduce(run, target).save(output),
        ),
        "screen": (
            [
                run,
                "--maximize",
                target,
                *formula_arguments,
                "--encoding",
                "moments",
                "--candidates",
                new_formulas,
            ],
            lambda output: discover.screen(
                run, maximize=target, formula=formula, encoding="moments", candidates=new_formulas
            ).save(output),
        ),
        "suggest": (
            [pool, *target_arguments, *formula_arguments, "--maximize"],
            lambda output: discover.suggest(pool, maximize=True, **keywords),
        ),
    }
    files = {
        "init": rules,
        **{name: directory / f"{name}.csv" for name in ("undo", "encode", "predict", "suggest")},
    }
    cells, names = {}, names or commands
    required = {*names, *(other for name in names for other in PREREQUISITES.get(name, ()))}
    for name, (arguments, function) in commands.items():
        if name not in required:
            continue
        command = name.split()[0]
        only_prints = command in ("check", "diff", "formula")
        output = [] if only_prints else ["-o", files.get(name, directory / name)]
        seconds, memory = run_process(
            [CURATOR, command, *arguments, *output], exit_codes=(0, 1) if only_prints else (0,)
        )
        if name in names:
            call = partial(function, directory / f"{name}-function")
            function_seconds = measure_min_seconds(call, 2 if seconds < 3 else 1)
            cells[name] = f"{seconds:.1f} / {function_seconds:.2f} s, {memory:,.0f} MB"
            print(frame.shape, name, cells[name], file=sys.stderr)
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", type=Path)
    parser.add_argument("--formula", default="formula")
    parser.add_argument("--target", default="y")
    parser.add_argument("--command", action="append", default=[], help="repeatable; default: all")
    parser.add_argument("--shape", action="append", help="ROWSxCOLUMNS, with 9 columns or more")
    parser.add_argument("--scale", type=float, default=1.0, help="a factor on the rows")
    options, columns = parser.parse_args(), {}
    for shape in [None] if options.table else options.shape or SHAPES:
        with tempfile.TemporaryDirectory() as name:
            table = options.table or Path(name, "table.csv")
            title = table.name
            if shape:
                row_count, column_count = map(int, shape.split("x"))
                row_count = max(int(row_count * options.scale), 100)
                make_table(row_count, column_count).to_csv(table, index=False)
                title = f"{row_count:,} × {column_count}"
            columns[title] = measure_commands(
                table, options.formula, options.target, Path(name), options.command
            )
    results = pd.DataFrame(columns)
    print_table(
        "Command / Python function, and the command's peak memory",
        ["Command", *results],
        results.itertuples(),
    )


if __name__ == "__main__":
    main()
