"""Every command that reads a table takes the character encoding."""

import pytest

import curator

# In cp1252 the same bytes are valid and give other letters.
TABLE = "formula,ρ\nSi,1.12\nGe,0.66\nZnO,3.37\n"


@pytest.fixture
def table(tmp_path):
    (tmp_path / "t.csv").write_text(TABLE, "cp1253")
    return tmp_path / "t.csv"


@pytest.mark.parametrize("name", ["t.csv", "t*.csv"])
def test_run_and_undo(cli, table, tmp_path, name):
    cli("run", tmp_path / name, "--encoding", "cp1253", "--rules-only", "-o", tmp_path / "out")
    cli("undo", tmp_path / "out", "-o", tmp_path / "back.csv")
    assert (tmp_path / "back.csv").read_text("utf-8") == TABLE


def test_check_init_and_encode(cli, table):
    rules = {"columns": {"ρ": {"range": [1, 9]}}}
    assert curator.check(table, rules, encoding="cp1253").old.tolist() == ["0.66"]
    assert "ρ" in cli("init", table, "--encoding", "cp1253").stdout
    assert "ρ" in cli("encode", table, "--text-encoding", "cp1253").stdout
    assert "--text-encoding cp1253" in cli("encode", table, "--encoding", "cp1253", status=2).stderr


@pytest.mark.parametrize(
    "command", ["cluster", "train", "reduce", "screen", "suggest", "suggest --replay"]
)
def test_learning_commands_decode_with_the_given_codec(cli, table, tmp_path, command):
    options = ("--text-encoding", "ascii", "-o", tmp_path / "result")
    assert "ascii" in cli(*command.split(), table, *options, status=2).stderr
