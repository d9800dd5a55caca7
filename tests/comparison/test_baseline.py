"""`curator check --baseline`, GitHub annotations and the pre-commit hook, on synthetic tables."""

import shlex
import subprocess
from pathlib import Path

import pytest
import yaml

import curator

HEADER = "formula,gap,a,b,note\n"
GOOD, BAD_GAP, BAD_SUM = "Si,1.12,1,2,x\n", "Ge,66,3,4,y\n", "ZnO,3.37,9,6,z\n"
RULES = """
columns: {gap: {range: "[0, 15]"}}
rules: [{name: ordered, check: a < b}, {name: once, unique: formula}]
"""


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rules.yaml").write_text(RULES)
    Path("old.csv").write_text(HEADER + GOOD + BAD_GAP + BAD_SUM)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (BAD_SUM + BAD_GAP + GOOD, []),
        (GOOD + BAD_GAP.replace("y", "checked") + BAD_SUM.replace("z", "checked"), []),
        (GOOD + BAD_GAP.replace("66", "66.0") + BAD_SUM + "GaN,3.4,1,5,w\n", []),
        (GOOD + BAD_GAP.replace("66", "67") + BAD_SUM, [(2, "gap")]),
        (GOOD + BAD_GAP + BAD_SUM.replace("9", "8"), [(3, "ordered")]),
        (GOOD.replace("1.12", "66") + BAD_GAP.replace("66", "0.66") + BAD_SUM, [(1, "gap")]),
        (GOOD + BAD_GAP + BAD_SUM + GOOD, [(4, "once")]),
    ],
)
def test_only_new_faults_fail(cli, rows, expected):
    Path("new.csv").write_text(HEADER + rows)
    cli("check", "new.csv", "-r", "rules.yaml", "--baseline", "old.csv", status=len(expected))
    findings = curator.check("new.csv", "rules.yaml", baseline="old.csv")
    assert list(zip(findings.row, findings.rule, strict=True)) == expected


def test_an_emptied_table_fails(cli):
    Path("new.csv").write_text(HEADER)
    output = cli("check", "new.csv", "-r", "rules.yaml", "--baseline", "old.csv", status=1).output
    assert "empty-table" in output


def test_annotations_keep_cell_text_in_one_command(cli):
    Path("a,b.csv").write_text(f'# title\n{HEADER}{GOOD}Ge,"5%\n::stop-commands::x",3,4,y\n')
    output = cli("check", "a,b.csv", "-r", "rules.yaml", "--format", "github", status=1).output
    (line,) = output.splitlines()
    assert line.startswith("::error file=a%2Cb.csv,line=4,title=gap::Row 2: ")
    assert "5%25" in line


def test_the_hook_compares_each_table_with_the_last_commit(cli):
    (hook,) = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text())
    arguments = *shlex.split(hook["entry"])[1:], "-r", "rules.yaml"
    assert "git repository" in cli(*arguments, "old.csv", status=2).output
    subprocess.run(["git", "init", "-q"], check=True)
    cli(*arguments, "old.csv", status=1)
    for command in ("add .", "-c user.name=test -c user.email=test@example.org commit -qm data"):
        subprocess.run(["git", *command.split()], check=True)
    Path("old.csv").write_text(HEADER + BAD_SUM + BAD_GAP)
    assert "leave out 2 faults" in cli(*arguments, "old.csv").output
    Path("added.csv").write_text(HEADER + BAD_GAP)
    cli(*arguments, "added.csv", "old.csv", status=1)
