"""General behavior of the commands and of their Python equivalents."""

import csv
import json
import subprocess
import sys

import pandas as pd
import pytest
from click.testing import CliRunner

import curator
from curator.cli import main

TABLE = "n,gap\nSi,1.12\nGe,-3\n"


def test_help_imports_no_heavy_library():
    code = "import sys, curator.cli as c\ntry: c.main(['--help'])\nfinally: print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "click" in modules and not {"pandas", "sklearn", "numpy"} & set(modules)


@pytest.mark.parametrize(
    ("on_fail", "status"), [("reject", 1), ("blank", 1), ("repair", 1), ("flag", 0)]
)
def test_check_fails_unless_the_rule_only_flags(cli, tmp_path, on_fail, status):
    (tmp_path / "t.csv").write_text(TABLE)
    (tmp_path / "r.yaml").write_text(f"columns: {{gap: {{range: [0, 9], on_fail: {on_fail}}}}}")
    arguments = ("check", tmp_path / "t.csv", "-r", tmp_path / "r.yaml")
    assert "row 2" in cli(*arguments, status=status).stdout
    assert json.loads(cli(*arguments, "--json", status=status).stdout)["old"] == "-3"
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("content", [None, b"", b"\x00\x01\x02\xff" * 50])
def test_unreadable_table_is_named_in_the_error(cli, tmp_path, content):
    if content is not None:
        (tmp_path / "t.csv").write_bytes(content)
    assert "t.csv" in cli("run", tmp_path / "t.csv", "-o", tmp_path / "out", status=2).stderr


def test_output_is_deterministic(cli, tmp_path, request):
    table = request.config.rootpath / "datasets/thermoelectrics.csv"
    manifests = []
    for name in "ab":
        stdout = cli("run", table, "-r", "thermoelectric", "-o", tmp_path / name).stdout
        manifests.append(
            json.loads((tmp_path / name / "manifest.json").read_bytes()) | {"created": None}
        )
    assert manifests[0] == manifests[1]
    assert sorted(manifests[0]["outputs"]) == [
        "audit.jsonl",
        "clean.csv",
        "rejected.csv",
        "report.html",
    ]
    assert len(stdout.splitlines()) <= 24


def test_terminal_escape_sequences_are_not_printed(run):
    assert "\x1b" not in run("n,gap\na,1\nb,\x1b[2Jx\nc,2\n", "columns: {gap: {type: float}}").text


def test_undo_restores_a_unit_row(run, cli, tmp_path):
    table = "formula,gap,a\n,eV,Å\nSi,1.12,5.431\nGe,0.66,5.658\n"
    output = run(table)
    assert output.read_rows("clean.csv")[0] == ["formula", "gap (eV)", "a (Å)"]
    cli("undo", output.directory, "-o", tmp_path / "back.csv")
    assert (tmp_path / "back.csv").read_text("utf-8") == table


@pytest.mark.parametrize(
    "name", ["obelix", "liion", "battery_cde_eval100", "citrine_thermal_conductivity"]
)
def test_real_tables_are_restored_cell_for_cell(shared, tmp_path, name):
    path = shared / "data" / f"{name}.csv"
    result = curator.curate(path, rules_only=True)
    assert result.rejected.empty
    restored = curator.undo(result.save(tmp_path / "out")).fillna("")
    with path.open(newline="", encoding="utf-8-sig") as file:
        assert [list(restored), *restored.to_numpy().tolist()] == list(csv.reader(file))


@pytest.mark.parametrize(
    ("prefix", "expected"), [("thermoe", "plain,thermoelectric"), ("./m", "file,./m")]
)
def test_rules_are_completed_from_packs_or_files(prefix, expected):
    environment = {"COMP_WORDS": f"curator run t.csv -r {prefix}", "COMP_CWORD": "4"}
    result = CliRunner().invoke(
        main, env={"_CURATOR_COMPLETE": "bash_complete", **environment}, prog_name="curator"
    )
    assert result.stdout.split() == [expected]


def test_a_long_finding_keeps_its_suggestion_in_the_summary(cli, tmp_path):
    header = "length " * 40 + "of the cell"
    rows = [f"{a},{a / 2},{a / 2}" for a in range(11, 31)] + ["315,15.75,15.75"]
    (tmp_path / "t.csv").write_text("\n".join([f"a,{header} b,{header} c", *rows]))
    rules = f"rules: [{{name: sum, check: 'a == `{header} b` + `{header} c`'}}]"
    (tmp_path / "r.yaml").write_text(rules)
    options = ("-r", tmp_path / "r.yaml", "--rules-only", "-o", tmp_path / "out")
    lines = cli("run", tmp_path / "t.csv", *options).stdout.splitlines()
    (line,) = (line for line in lines if "row 21" in line)
    assert "…" in line and "Suggested 31.5" in line


@pytest.mark.parametrize("keys", [["gap"], ["formula", "gap"]])
def test_clean_index_has_the_changes_of_a_rule(keys):
    table = pd.DataFrame({"formula": ["Si₂", "Ge"], "gap": [1.12, -3.0], "n": [1, 2]})
    rules = {"columns": {"gap": {"range": [0, 9], "on_fail": "blank"}}}
    index = curator.curate(table.set_index(keys), rules, rules_only=True).clean.index
    assert index.names == keys
    assert index.get_level_values("gap").fillna(0).tolist() == [1.12, 0]
    assert "formula" not in keys or index[0][0] == "Si₂"
