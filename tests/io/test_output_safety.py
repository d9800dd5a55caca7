"""Crashes, full disks and concurrent runs lose no data and leave no partial output."""

import errno
import json
import os
import resource
import subprocess
import sys
from itertools import count

import pandas as pd
import pytest

import curator
from curator.io.output_directory import write_output_directory

RULES = {"columns": {"x": {"range": [0, 9]}}}
OLD, NEW = (
    pd.DataFrame({"n": list("abc"), "x": values}) for values in (["1", "-1", "2"], ["3", "4", "-2"])
)
CURATOR = [sys.executable, "-c", "from curator.cli import main; main()"]


def curate_frame(frame):
    return curator.curate(frame, RULES, rules_only=True)


def list_file_names(directory):
    return sorted(path.name for path in directory.iterdir())


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


@pytest.fixture
def previous_output(tmp_path):
    return curate_frame(OLD).save(tmp_path / "out")


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_crash_at_any_step_leaves_the_old_or_new_output(tmp_path):
    def save_output(directory, text):
        def write_files(staging):
            for name in ("clean.csv", "audit.jsonl", f"only-{text}"):
                (staging / name).write_text(text)

        write_output_directory(directory, "run", write_files, {"text": text})

    def exit_at_step(step, directory):
        steps = count()

        def count_file_event(event, arguments):
            if (
                event in ("open", "os.rename", "os.remove", "os.mkdir", "os.rmdir")
                and str(directory) in str(arguments)
                and next(steps) == step
            ):
                os._exit(9)

        sys.addaudithook(count_file_event)
        save_output(directory, "new")
        os._exit(0)

    observed_versions = set()
    for step in count():
        directory = tmp_path / f"out{step}"
        save_output(directory, "old")
        if (child := os.fork()) == 0:
            exit_at_step(step, directory)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        visible = {path.name: path.read_text() for path in directory.glob("[!.]*")}
        manifest_text = visible.pop("manifest.json", None)
        assert len(set(visible.values())) <= 1
        assert (
            manifest_text is None
            or list(visible.values()) == [json.loads(manifest_text)["text"]] * 3
        )
        manifest = curator.io.output_directory.read_manifest(
            directory, "run", ["clean.csv", "audit.jsonl"]
        )
        observed_versions.add(manifest["text"])
        save_output(directory, "next")
        assert list_file_names(directory) == [
            "audit.jsonl",
            "clean.csv",
            "manifest.json",
            "only-next",
        ]
        if status == 0:
            break
    assert observed_versions == {"old", "new"} and step > 10


def test_full_disk_preserves_the_previous_output(previous_output, tmp_path):
    pd.concat([NEW] * 2000).to_csv(tmp_path / "large.csv", index=False)
    before = read_files(previous_output)
    process = subprocess.run(
        [*CURATOR, "run", tmp_path / "large.csv", "--rules-only", "-o", previous_output],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
    )
    assert (
        process.returncode == 2
        and os.strerror(errno.EFBIG) in process.stderr
        and "Traceback" not in process.stderr
    )
    assert read_files(previous_output) == before


def test_interrupt_preserves_the_previous_output(cli, previous_output, tmp_path, monkeypatch):
    def raise_interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("curator.audit.outputs.write_audit", raise_interrupt)
    NEW.to_csv(tmp_path / "new.csv", index=False)
    before = read_files(previous_output)
    assert (
        "Interrupted"
        in cli(
            "run", tmp_path / "new.csv", "--rules-only", "-o", previous_output, status=130
        ).stderr
    )
    assert read_files(previous_output) == before


def test_closed_pipe_prints_no_traceback():
    process = subprocess.Popen(
        [*CURATOR, "formula", "--json", *["TiO2"] * 5000],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    process.stdout.readline()
    process.stdout.close()
    with process:
        assert process.stderr.read() == b""


def test_run_leaves_no_lock_file(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    curate_frame(NEW).save(tmp_path / "out")
    assert list_file_names(tmp_path) == ["out"]


def test_concurrent_run_into_one_directory_is_rejected(tmp_path):
    def write_files(staging):
        with pytest.raises(curator.InputError, match="Another run"):
            curate_frame(NEW).save(tmp_path / "out")
        (staging / "clean.csv").write_text("first")

    write_output_directory(tmp_path / "out", "run", write_files, {})
    assert (tmp_path / "out/clean.csv").read_text() == "first"


def test_unrelated_files_are_preserved(cli, tmp_path):
    NEW.to_csv(tmp_path / "table.csv", index=False)
    (tmp_path / "notes.txt").write_text("mine")
    for format in ("parquet", "csv"):
        cli("run", tmp_path / "table.csv", "--rules-only", "--format", format, "-o", tmp_path)
    assert list_file_names(tmp_path) == [
        "audit.jsonl",
        "clean.csv",
        "manifest.json",
        "notes.txt",
        "rejected.csv",
        "report.html",
        "table.csv",
    ]


@pytest.mark.parametrize("name", ["clean.csv", "manifest.json"])
def test_user_file_with_an_output_name_is_not_replaced(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(curator.InputError, match="another output directory"):
        curate_frame(NEW).save(tmp_path)
    assert read_files(tmp_path) == {name: b"mine"}


def test_the_input_is_never_replaced(cli, previous_output):
    before = read_files(previous_output)
    assert (
        "replace this input"
        in cli(
            "run", previous_output / "clean.csv", "--rules-only", "-o", previous_output, status=2
        ).stderr
    )
    assert (
        "replace this input"
        in cli("undo", previous_output, "-o", previous_output / "clean.csv", status=2).stderr
    )
    assert read_files(previous_output) == before


@pytest.mark.parametrize("name", ["clean.csv", "rejected.csv", "audit.jsonl", "manifest.json"])
def test_modified_output_is_detected(cli, previous_output, tmp_path, name):
    (previous_output / name).write_bytes((previous_output / name).read_bytes()[:-3])
    assert name in cli("undo", previous_output, "-o", tmp_path / "back.csv", status=2).stderr
    assert (
        name
        in cli("train", previous_output, "--target", "x", "-o", tmp_path / "model", status=2).stderr
    )
    assert list_file_names(tmp_path) == ["out"]


def test_newer_format_version_is_rejected(previous_output):
    manifest = json.loads((previous_output / "manifest.json").read_bytes())
    (previous_output / "manifest.json").write_text(json.dumps(manifest | {"format_version": 99}))
    with pytest.raises(curator.InputError, match="Upgrade"):
        curator.undo(previous_output)
