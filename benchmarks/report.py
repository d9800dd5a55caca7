"""What the report adds to a run, and how large it grows.

python -m benchmarks.report [TABLE [RULES]] [--scale 0.1]
"""

import argparse
import sys
import tempfile
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.csv
import yaml

import curator
from benchmarks import wide_table
from benchmarks.timing import CURATOR, measure_min_seconds, print_table, run_process
from curator.pipeline.executor import InMemoryExecutor
from curator.report.curation.pages import REPORT, write_report
from curator.report.page import _get_environment

EXAMPLE = Path(__file__).parents[1] / "datasets" / "thermoelectrics.csv"


def measure_report(table: Path, rules: Any, rules_only: bool, directory: Path) -> list[object]:
    options = [*(["-r", rules] if rules else []), *["--rules-only"] * rules_only]
    run_seconds, _ = run_process([CURATOR, "run", table, *options, "-o", directory])
    result = curator.curate(table, rules, rules_only=rules_only)

    def render_report() -> None:
        _get_environment.cache_clear()  # a run compiles the templates too
        write_report(result.run_summary, InMemoryExecutor(result.dataset), None, directory)

    imports = run_process([sys.executable, "-c", "import jinja2"])[0]
    report = measure_min_seconds(render_report) + imports
    added = f"{report / (run_seconds - report):.0%}"
    megabytes = (directory / REPORT).stat().st_size / 1e6
    return [f"{len(result.run_summary.findings):,}", run_seconds, report, added, megabytes]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table_path", nargs="?", type=Path, default=EXAMPLE)
    parser.add_argument("rules", nargs="?")
    parser.add_argument("--scale", type=float, default=1.0)
    arguments = parser.parse_args()
    rows = int(1_000_000 * arguments.scale)
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        wide, output_directory = directory / "wide.csv", directory / "out"
        pyarrow.csv.write_csv(pa.table(wide_table.make_table(rows)), wide)
        every_row_fails = {"columns": {"x0": {"range": [-2000, -1000], "on_fail": "flag"}}}
        lines = [
            [
                arguments.table_path.name,
                *measure_report(arguments.table_path, arguments.rules, False, output_directory),
            ]
        ]
        for title, rules in (("1% bad", wide_table.RULES), ("all bad", every_row_fails)):
            (directory / "rules.yaml").write_text(yaml.safe_dump(rules))
            figures = measure_report(wide, directory / "rules.yaml", True, output_directory)
            lines.append([f"{rows:,} x 45, {title}, rules only", *figures])
    headers = ["Table", "Findings", "Whole run (s)", "Report (s)", "Added", "Page (MB)"]
    print_table("The report", headers, lines)


if __name__ == "__main__":
    main()
