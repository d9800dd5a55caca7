"""A default run, all stages, beside a script of pandas, pandera, Isolation Forest and an exact
one-class SVM; at ten times the size; on 500 columns; and where every row fails."""

import argparse
import sys
import tempfile
from pathlib import Path

import yaml

from benchmarks import measurements
from benchmarks.timing import CURATOR, print_table, run_process
from curator.io.write import write_frame


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--no-peer", action="store_true")
    options = parser.parse_args()
    rows, results = int(100_000 * options.scale), []
    cases = [
        ("", rows, 20, 1e5),
        ("", rows * 10, 20, 1e5),
        ("", rows // 20, 500, 1e5),
        (", every cell fails", rows, 20, 0.01),
    ]
    for suffix, size, columns, high in cases:
        with tempfile.TemporaryDirectory() as name:
            source, rules = Path(name, "table.csv"), Path(name, "rules.yaml")
            write_frame(measurements.make_table(size, columns), source)
            rules.write_text(yaml.safe_dump(measurements.make_rules(columns, high)))
            shape = f"{size:,} x {columns}{suffix}"
            results.append(
                [
                    shape,
                    "curator run",
                    *run_process([CURATOR, "run", source, "-r", rules, "-o", Path(name, "out")]),
                ]
            )
            if len(results) == 1 and not options.no_peer:
                results.append(
                    [
                        shape,
                        "the script",
                        *run_process(
                            [sys.executable, "-m", "benchmarks.measurements", source, name]
                        ),
                    ]
                )
    print_table("A default run, imports included", ["Table", "Tool", "Seconds", "Peak MB"], results)


if __name__ == "__main__":
    main()
