"""`curator diff`. All tables are synthetic."""

import csv
import json
from collections import defaultdict

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import curator

OLD = "formula,route,gap,density\nSi,flux,1.12,2.33\nGe,flux,6.6,5.32\nZnO,melt,3.37,5.61\n"


@pytest.fixture
def run_diff(cli, tmp_path):
    def run_command(old, new, *options, status=1):
        for name, text in (("old.csv", old), ("new.csv", new)):
            (tmp_path / name).write_text(text, "utf-8")
        paths = tmp_path / "old.csv", tmp_path / "new.csv"
        lines = cli("diff", *paths, "--json", *options, status=status).stdout.splitlines()
        return [tuple(json.loads(line).values())[:5] for line in lines]

    return run_command


def test_order_and_spelling_are_no_change(run_diff):
    new = "Density;gap;formula;route\n5,610;3,37;ZnO ;melt\n2,33;1,12;Si;flux\n5,32;66e-1;Ge;flux\n"
    assert run_diff(OLD, new, status=0) == []


def test_changed_added_and_removed(run_diff):
    new = "gap,formula,route,doi\n3.4,GaN,vapor,x\n0.66,Ge,flux,y\n1.12,Si,flux,z\n"
    assert run_diff(OLD, new) == [
        ("column_removed", None, "density", None, None),
        ("column_added", None, "doi", None, None),
        ("added", 1, None, None, "3.4 | GaN | vapor | x"),
        ("changed", 2, "gap", "6.6", "0.66"),
        ("removed", None, None, "ZnO | melt | 3.37 | 5.61", None),
    ]


def test_identifiers_are_compared_as_text(run_diff):
    old, new = "id,a,b\n007,1,2\n9007199254740992,3,4\n", "id,a,b\n7,1,2\n9007199254740993,3,4\n"
    assert [change[1:3] for change in run_diff(old, new)] == [(1, "id"), (2, "id")]


def test_zero_differs_from_an_empty_cell(run_diff):
    assert run_diff("id,a\nx,0\n", "id,a\nx,\n") == [("changed", 1, "a", "0", "")]


def test_a_repeated_row_counts(run_diff):
    assert [change[:2] for change in run_diff(OLD, OLD + "Si,flux,1.12,2.33\n")] == [("added", 4)]


def test_an_id_overrides_similarity(run_diff):
    new = OLD.replace("ZnO", "ZnS")
    assert run_diff(OLD, new) == [("changed", 3, "formula", "ZnO", "ZnS")]
    assert [change[0] for change in run_diff(OLD, new, "--id", "formula")] == ["added", "removed"]


def test_unrelated_tables_are_refused(cli, tmp_path):
    (tmp_path / "a.csv").write_text(OLD)
    (tmp_path / "b.csv").write_text("x,y\n1,2\n")
    output = cli("diff", tmp_path / "a.csv", tmp_path / "b.csv", status=2).output
    assert "no header in common" in output


def test_long_cells_and_parquet(cli, tmp_path):
    frame = pd.DataFrame({"id": [1, 2], "text": ["a" * 300 + "x", "b" * 20], "value": [0.5, 2.0]})
    frame.to_parquet(tmp_path / "old.parquet")
    frame.replace("a" * 300 + "x", "a" * 300 + "y").to_csv(tmp_path / "new.csv", index=False)
    output = cli("diff", tmp_path / "old.parquet", tmp_path / "new.csv", status=1).output
    assert output.startswith("~ row 1, text: ") and output.endswith("\n1 cell changed.\n")


@given(st.integers(0, 10**6), st.sampled_from([6, 40, 1500]), st.booleans())
def test_edits_of_a_shuffled_table_are_recovered(seed, row_count, rescales_column):
    random = np.random.default_rng(seed)
    old = pd.DataFrame(random.random((row_count, 6)), columns=list("abcdef"))
    new = old.sample(frac=1, axis=1, random_state=seed).sample(frac=1, random_state=seed)
    new, expected = new.reset_index(drop=True), set()
    for index in random.choice(row_count, 3, replace=False):
        new.loc[index, header := random.choice(list("abcde"))] += 1
        expected.add((index + 1, header))
    if rescales_column:
        new["f"] *= 1000
        expected |= {(row, "f") for row in range(1, row_count + 1)}
    changes = curator.diff(old, new)
    assert set(zip(changes.row, changes.column, strict=True)) == expected


def test_real_corrections_are_recovered(shared):
    corrections = defaultdict(dict)
    with (shared / "data/corrected/truth.csv").open(encoding="utf-8") as file:
        for cell in csv.DictReader(file):
            corrections[cell["table"]][int(cell["row"]), cell["column"]] = "corrected"
    for name in ("antoine", "janaf", "magpie", "obelix", "pcsaft", "verma-rocks"):
        old = pd.read_csv(shared / f"data/corrected/{name}.csv", dtype=str, keep_default_na=False)
        new = old.copy()
        for (row, header), text in corrections[name].items():
            new.loc[row - 1, header] = text
        changes = curator.diff(old, new[::-1])
        actual = zip(len(old) + 1 - changes.row, changes.column, strict=True)
        assert set(actual) == corrections[name].keys(), name
