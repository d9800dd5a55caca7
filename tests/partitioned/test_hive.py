"""Hive-partitioned directories. All data are synthetic."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest


@pytest.mark.parametrize("source", ["table", "table/**/*.parquet"])
def test_partition_directories_become_columns(cli, tmp_path, source):
    rows = [
        {"mass": 1.5, "lot": "007", "x": 0.25, "gas": "Ar/H2", "T": 4},
        {"mass": 2.5, "lot": "12", "x": 1.0, "gas": None, "T": -300},
    ]
    keys = ["lot", "x", "gas", "T"]
    pq.write_to_dataset(
        pa.Table.from_pylist(rows), tmp_path / "table", keys, basename_template="{i}.parquet"
    )
    (tmp_path / "rules.yaml").write_text('columns:\n  T: {type: int, range: "[0, inf)"}\n')
    options = "-r", tmp_path / "rules.yaml", "--rules-only", "-o", tmp_path / "out"
    assert "T=-300/0.parquet" in cli("run", tmp_path / source, *options).output
    assert pq.read_table(tmp_path / "out/clean").to_pylist() == rows[:1]
    cli("undo", tmp_path / "out", "-o", tmp_path / "restored.parquet")
    assert pq.read_table(tmp_path / "restored.parquet").to_pylist() == rows


def test_csv_partitions_are_read_and_other_subdirectories_are_named(cli, tmp_path):
    for name, mass in [("T=5", 1), ("T=40", 2), ("archive", 3)]:
        (tmp_path / "table" / name).mkdir(parents=True)
        (tmp_path / "table" / name / "part.csv").write_text(f"formula,mass\nSi,{mass}\n")
    result = cli("run", tmp_path / "table", "--rules-only", "-o", tmp_path / "out")
    assert "archive/ left out" in result.output
    cli("undo", tmp_path / "out", "-o", tmp_path / "restored.csv")
    assert (tmp_path / "restored.csv").read_text() == "formula,mass,T\nSi,1,5\nSi,2,40\n"
