"""No command replaces a file that it did not write, unless `--force` is given."""

import contextlib
from pathlib import Path

import pytest

import curator

TABLE = "formula,gap\nSi,1.12\nGe,0.66\nZnO,3.37\n"
FILE_COMMANDS = ["undo out", "init t.csv", "encode t.csv", "predict model t.csv", "suggest t.csv"]
DIRECTORY_COMMANDS = [
    ("run absent.csv", "clean.csv"),
    ("run absent.csv --format xlsx", "clean.xlsx"),
    ("run absent.csv", "manifest.json"),
    ("run absent.csv --scheduler local", "clean/part-00000.csv"),
    ("train absent.csv", "review.csv"),
    ("cluster absent.csv", "report.html"),
    ("reduce absent.csv", "boxes.csv"),
    ("screen absent.csv --template {A}O", "ranked.csv"),
    ("impact absent", "report.html"),
    ("suggest absent.csv --replay", "replay.csv"),
    ("encode absent.csv", "table.csv"),
]


@pytest.fixture(autouse=True)
def working_directory(tmp_path):
    with contextlib.chdir(tmp_path):
        Path("t.csv").write_text(TABLE)
        curator.curate("t.csv", rules_only=True).save("out")
        yield


@pytest.mark.parametrize("command", FILE_COMMANDS)
def test_existing_file_is_refused(cli, command):
    Path("raw.csv").write_text("user data")
    assert "--force" in cli(*command.split(), "-o", "raw.csv", status=2).stderr
    assert Path("raw.csv").read_text() == "user data"


@pytest.mark.parametrize(("command", "name"), DIRECTORY_COMMANDS)
def test_file_in_output_directory_is_refused_before_the_input_is_read(cli, command, name):
    path = Path("results", name)
    path.parent.mkdir(parents=True)
    path.write_text("user data")
    error = cli(*command.split(), "-o", "results", status=2).stderr
    assert name in error and "--force" in error
    assert path.read_text() == "user data"


def test_force_replaces_a_file_in_the_api():
    Path("raw.csv").write_text("user data")
    with pytest.raises(curator.InputError, match="did not write"):
        curator.undo("out", "raw.csv")
    curator.undo("out", "raw.csv", force=True)
    assert Path("raw.csv").read_text() == TABLE


def test_rerun_replaces_only_the_unmodified_file_of_the_same_command(cli):
    cli("undo", "out", "-o", "back.csv")
    cli("undo", "out", "-o", "back.csv")
    cli("encode", "t.csv", "-o", "back.csv", status=2)
    Path("back.csv").write_text(TABLE + "GaN,3.4\n")
    assert "edited" in cli("undo", "out", "-o", "back.csv", status=2).stderr
    cli("encode", "t.csv", "-o", "back.csv", "--force")
    assert "GaN" not in Path("back.csv").read_text()


@pytest.mark.parametrize("name", ["report.html", "manifest.json"])
@pytest.mark.parametrize("target", ["notes.txt", "absent.txt"])
def test_symbolic_link_needs_force_and_its_target_is_preserved(cli, name, target):
    Path("notes.txt").write_text("user data")
    Path("results").mkdir()
    Path("results", name).symlink_to(Path(target).resolve())
    arguments = ("run", "t.csv", "--rules-only", "-o", "results")
    assert "symbolic link" in cli(*arguments, status=2).stderr
    cli(*arguments, "--force")
    assert not Path("results", name).is_symlink() and not Path("absent.txt").exists()
    assert Path("notes.txt").read_text() == "user data"


@pytest.mark.parametrize(
    "command",
    [
        "encode t.csv -o t.csv",
        "init t.csv -o t.csv",
        "run out/clean.csv -o out",
        "undo out -o out/audit.jsonl",
        "encode out -o out/clean.csv",
        "cluster out -o out",
    ],
)
def test_force_does_not_replace_an_input(cli, command):
    assert "replace this input" in cli(*command.split(), "--force", status=2).stderr


def test_force_replaces_an_edited_output_and_preserves_other_files(cli):
    Path("out/clean.csv").write_text("edited")
    Path("out/notes.txt").write_text("user data")
    cli("run", "t.csv", "--rules-only", "-o", "out", status=2)
    cli("run", "t.csv", "--rules-only", "-o", "out", "--force")
    assert Path("out/clean.csv").read_text() == TABLE
    assert Path("out/notes.txt").read_text() == "user data"
