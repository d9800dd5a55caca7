"""A partitioned run gives the same output as an in-memory run."""

import glob
import json
import os
import signal
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
import yaml

import curator
from curator.partitioned import parts

RULES = {
    "id": "name",
    "columns": {
        "formula": {"type": "formula"},
        "T": {"range": [0, 2000], "limits": "keep"},
        "k": {"missing": -999},
    },
    "rules": [
        {"name": "product", "check": "p == k * T", "on_fail": "repair"},
        {"name": "once", "unique": ["formula", "T", "k"]},
        {"name": "copied", "distinct": ["k", "p"], "when_differs": "formula"},
        {"name": "curves", "series": ["k"], "by": ["formula"], "along": "T"},
    ],
}


@pytest.fixture(scope="module")
def table():
    """Synthetic series, shuffled so that every group lies in several partitions."""
    rng = np.random.default_rng(0)
    sample, T = np.repeat(np.arange(1, 61), 8), np.tile(np.arange(300, 1100, 100), 60)
    k = (rng.uniform(1, 5, 61)[sample] * (1 + T / 1000)).round(3)
    frame = pd.DataFrame(
        {
            "name": [f"s{index}" for index in range(480)],
            "formula": [f"Bi2Te{2 + n / 100}" for n in sample],
            "T": T,
            "k": k,
            "p": (k * T).round(1),
        }
    )
    frame.loc[20, "p"] *= 10
    frame.loc[43, ["k", "p"]] *= -1
    frame.loc[200, ["k", "p", "T"]] = frame.loc[100, ["k", "p", "T"]]
    frame = pd.concat([frame, frame.iloc[[5, 300]]]).sample(frac=1, random_state=0).astype(str)
    frame.iloc[7, 2], frame.iloc[400, 2], frame.iloc[9, 3], frame.iloc[450, 1] = (
        "<300",
        "-5",
        "-999",
        "=x",
    )
    return frame.reset_index(drop=True)


@pytest.fixture(scope="module")
def input_directory(table, tmp_path_factory):
    directory = tmp_path_factory.mktemp("table")
    (directory / "rules.yaml").write_text(yaml.safe_dump(RULES))
    table.to_csv(directory / "whole.csv", index=False)
    (directory / "parts").mkdir()
    for index, start in enumerate(range(0, len(table), 45)):
        table[start : start + 45].to_csv(directory / f"parts/part-{index}.csv", index=False)
    curator.curate(directory / "whole.csv", directory / "rules.yaml").save(directory / "expected")
    return directory


def read_audit(directory, ignore=()):
    ignore = (*ignore, "file")
    lines = map(json.loads, (directory / "audit.jsonl").read_bytes().splitlines())
    return [{key: value for key, value in line.items() if key not in ignore} for line in lines]


def concat_csv_files(paths):
    return pd.concat(
        [pd.read_csv(path, dtype=str, na_filter=False) for path in sorted(paths)], ignore_index=True
    )


def assert_same_output(directory, input_directory, ignore=()):
    expected = input_directory / "expected"
    assert read_audit(directory, ignore) == read_audit(expected, ignore)
    for name in ("clean", "rejected"):
        pd.testing.assert_frame_equal(
            concat_csv_files(directory.glob(f"{name}/*.csv")),
            concat_csv_files([expected / f"{name}.csv"]),
            check_dtype=False,
        )
    manifests = [
        json.loads((path / "manifest.json").read_bytes()) for path in (directory, expected)
    ]
    for key in ("rows", "rules", "findings", "formulas", "changes"):
        assert manifests[0][key] == manifests[1][key]


def test_the_example_has_faults_that_span_rows(input_directory):
    assert {line["rule"] for line in read_audit(input_directory / "expected")} >= {
        "product",
        "once",
        "copied",
        "curves",
        "limits",
        "T",
    }


def test_large_file_is_split_and_restored(cli, input_directory, tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "PART_BYTES", 3000)
    curator.curate_in_pieces(
        input_directory / "whole.csv", tmp_path / "out", input_directory / "rules.yaml"
    )
    assert len(list(tmp_path.glob("out/clean/*"))) > 3
    assert_same_output(tmp_path / "out", input_directory)
    cli("undo", tmp_path / "out", "-o", tmp_path / "back.csv")
    assert (tmp_path / "back.csv").read_bytes() == (input_directory / "whole.csv").read_bytes()


def test_parquet_is_split_across_row_groups(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "PART_CELLS", 60)
    frame = pd.DataFrame({"k": np.arange(100) % 90, "x": np.arange(100) % 90 - 3.5})
    frame.to_parquet(tmp_path / "in.parquet", row_group_size=22)
    rules = {"columns": {"x": {"range": [0, 99]}}, "rules": [{"name": "once", "unique": "k"}]}
    run_summary = curator.curate_in_pieces(
        tmp_path / "in.parquet", tmp_path / "out", rules, rules_only=True
    )
    assert run_summary.row_counts["kept"] == 86
    assert pd.read_parquet(tmp_path / "out/clean").k.tolist() == list(range(4, 90))
    cli("undo", tmp_path / "out", "-o", tmp_path / "back.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "back.parquet"), frame)


def test_files_with_other_columns_are_refused(cli, tmp_path):
    (tmp_path / "a.csv").write_text("n,x\na,1\n")
    (tmp_path / "b.csv").write_text("n,y\nb,2\n")
    assert (
        "b.csv: Its headers"
        in cli("run", tmp_path / "*.csv", "-o", tmp_path / "out", status=2).stderr
    )
    assert not (tmp_path / "out").exists()


def test_check_on_a_local_cluster(cli, input_directory):
    pytest.importorskip("distributed")
    options = ("-r", input_directory / "rules.yaml", "--json")
    dask_output = cli(
        "check", input_directory / "parts", *options, "--scheduler", "local", status=1
    ).stdout
    in_memory_output = cli("check", input_directory / "whole.csv", *options, status=1).stdout
    assert [json.loads(line)["message"] for line in dask_output.splitlines()] == [
        json.loads(line)["message"] for line in in_memory_output.splitlines()
    ]


def test_killed_worker_loses_and_duplicates_no_rows(cli, input_directory, tmp_path):
    distributed = pytest.importorskip("distributed")
    settings = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with distributed.LocalCluster(**settings) as cluster, distributed.Client(cluster) as client:
        marker = tmp_path / "killed"

        class WorkerKiller(distributed.WorkerPlugin):
            """Kills one worker, after it stores a partition's state and before it reports that."""

            def transition(self, key, start, finish, **details):
                # Unlike Path.glob, this tolerates directories that are deleted during the scan.
                states = glob.glob(f"{tmp_path}/out/.curator-writing/*/state-*")  # noqa: PTH207
                if (start, finish) == ("executing", "memory") and states:
                    with suppress(FileExistsError):
                        marker.touch(exist_ok=False)
                        os.kill(os.getpid(), signal.SIGKILL)

        client.register_plugin(WorkerKiller())
        rules, address = input_directory / "rules.yaml", cluster.scheduler_address
        options = ["-r", rules, "--scheduler", address, "-o", tmp_path / "out"]
        cli("run", input_directory / "parts", *options)
        assert marker.exists()
        # A cluster that closes while a worker restarts times out.
        client.wait_for_workers(2)
    assert_same_output(tmp_path / "out", input_directory, ignore=["line"])


@pytest.mark.parametrize("options", [(), ("--decimal", "comma"), ("--decimal", "point")])
def test_files_with_different_decimal_marks_are_refused(cli, tmp_path, options):
    (tmp_path / "a.csv").write_text("n,x\na,1.865\nb,2.5\n")
    (tmp_path / "b.csv").write_text("n;x\nc;1,032\nd;2,5\n")
    result = cli("run", tmp_path / "*.csv", *options, "-o", tmp_path / "out", status=2)
    assert "b.csv: It has decimal commas, but a.csv has decimal points" in result.stderr


def test_directory_includes_workbooks_and_reports_skipped_files(cli, tmp_path):
    (directory := tmp_path / "parts").mkdir()
    (directory / "1.csv").write_text("n,x\na,1.5\n")
    pd.DataFrame({"n": ["b"], "x": [2.5]}).to_excel(directory / "2.xlsx", index=False)
    (directory / "3.txt").write_text("n,x\nc,3.5\n")
    (directory / "README.txt").write_text("Synthetic.")
    summary = cli("run", directory, "--rules-only", "-o", tmp_path / "out").stdout
    assert "2 rows in" in summary
    assert ": 3.txt left out" in summary


def test_the_summary_names_the_file_and_line_of_a_finding(cli, tmp_path):
    (tmp_path / "1.csv").write_text("n,x\na,1\nb,2\n")
    (tmp_path / "2.csv").write_text("n,x\nc,3\nd,-4\n")
    (tmp_path / "3.csv").write_text("n,x\ne,5\n")
    (tmp_path / "rules.yaml").write_text("columns: {x: {range: [0, 9]}}")
    result = cli("check", tmp_path / "*.csv", "-r", tmp_path / "rules.yaml", status=1)
    assert "row 4 in 2.csv, line 3" in result.stdout
