"""Parquet input and output through the CLI. All data are synthetic."""

import datetime
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from curator.partitioned import parts


def test_arrow_types_survive_run_and_undo(cli, tmp_path):
    table = pa.table(
        {
            "formula": pa.array(["CdTe", "InP", "LiFeP04"], pa.string_view()),
            "gap (eV)": pa.array(["1500 meV", "900", "3.7"], pa.string_view()),
            "blob": pa.array([b"\xff", None, b"a"], pa.binary_view()),
            "tags": pa.array([["a"], None, []], pa.list_(pa.string_view())),
            "peaks": pa.array([[1], None, [2, 3]], pa.list_view(pa.int64())),
            "origin": pa.array([{"lab": "x"}, None, None], pa.struct({"lab": pa.string_view()})),
            "phase": pa.array(["a", None, "a"]).dictionary_encode(),
            "key": pa.array([2**64 - 1, None, 1], pa.uint64()),
            "mass": pa.array([Decimal("1.10"), None, Decimal("2.25")]),
            "day": pa.array([datetime.date(2020, 1, 1), None, None]),
            "empty": pa.nulls(3),
        }
    )
    pq.write_table(table, tmp_path / "table.parquet")
    cli("run", tmp_path / "table.parquet", "-r", "band-gap", "--rules-only", "-o", tmp_path / "out")
    clean = pq.read_table(tmp_path / "out/clean.parquet")
    assert clean["formula"].to_pylist() == ["CdTe", "LiFePO4"]
    assert clean["gap (eV)"].to_pylist() == ["1.5", "3.7"]
    cli("undo", tmp_path / "out", "-o", tmp_path / "restored.parquet")
    restored = pq.read_table(tmp_path / "restored.parquet")
    assert restored.to_pylist() == table.to_pylist()
    assert clean.schema.types == restored.schema.types == table.schema.types


@pytest.mark.parametrize("source", ["table.parquet", "*.parquet"])
def test_named_range_index_is_a_column(cli, tmp_path, monkeypatch, source):
    monkeypatch.setattr(parts, "PART_CELLS", 4)
    frame = pd.DataFrame({"mass": range(10)}, pd.RangeIndex(50, 20, -3, name="specimen"))
    frame.to_parquet(tmp_path / "table.parquet", row_group_size=3)
    cli("run", tmp_path / source, "--rules-only", "-o", tmp_path / "out")
    cli("undo", tmp_path / "out", "-o", tmp_path / "restored.parquet")
    restored = pq.read_table(tmp_path / "restored.parquet").to_pydict()
    assert restored == {"mass": list(range(10)), "specimen": list(range(50, 20, -3))}


def test_default_index_is_not_a_column(cli, tmp_path):
    pd.DataFrame({"mass": [1.5, 2.5]}).to_parquet(tmp_path / "table.parquet")
    cli("run", tmp_path / "table.parquet", "--rules-only", "-o", tmp_path / "out")
    assert pq.read_schema(tmp_path / "out/clean.parquet").names == ["mass"]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (
            ["20240101123000001", "", "-20240101123000003"],
            [20240101123000001, None, -20240101123000003],
        ),
        (["123456789012345678901", "7", "8"], ["123456789012345678901", "7", "8"]),
        (["20240101123000001", "0.5", "8"], ["20240101123000001", "0.5", "8"]),
        (["2.5e19", "1e20", "8"], [2.5e19, 1e20, 8.0]),
    ],
)
def test_long_integers_are_written_exactly(run, cells, expected):
    table = "stamp,mass\n" + "".join(f"{cell},1.5\n" for cell in cells)
    output = run(table, None, "--format", "parquet")
    assert pq.read_table(output.directory / "clean.parquet")["stamp"].to_pylist() == expected
