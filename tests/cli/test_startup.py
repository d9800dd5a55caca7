"""Imports dominate a run on a small table, so each command loads only what it uses."""

import subprocess
import sys

import pytest

STATISTICS = [
    "sklearn",
    "scipy",
    "curator.detection",
    "curator.checks.outliers",
    "curator.checks.systematic",
    "curator.learn",
]
OUTPUT = ["jinja2", "curator.report.curation", "curator.checks.localization"]
UNUSED = [
    "pandera",
    "pyarrow.acero",
    "rich",
    "matplotlib",
    "dask",
    "curator.chemistry.parser.stages",
    "curator.audit.undo",
]


@pytest.mark.parametrize(
    ("arguments", "unexpected"),
    [
        (["check"], [*UNUSED, *STATISTICS, *OUTPUT]),
        (["run", "--rules-only", "-o", "output"], [*UNUSED, *STATISTICS]),
    ],
)
def test_command_imports_only_the_modules_that_it_uses(tmp_path, arguments, unexpected):
    (tmp_path / "table.csv").write_text("formula,x\nSi,1.5\nGaAs,2.5\n")
    (tmp_path / "rules.yaml").write_text("columns: {formula: {type: formula}, x: {range: [0, 9]}}")
    code = "import sys, curator.cli as c\ntry: c.main.main()\nfinally: print(*sys.modules)"
    command = [sys.executable, "-c", code, *arguments, "table.csv", "-r", "rules.yaml"]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    modules = set(process.stdout.splitlines()[-1].split())
    assert "curator.checks.cells.values" in modules
    assert modules & set(unexpected) == set()


def test_detector_process_needs_no_pandas():
    code = "import sys, curator.checks.outliers.marking; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
