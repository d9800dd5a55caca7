"""The Python API accepts polars and Arrow tables."""

import numpy as np
import pandas as pd
import polars
import pyarrow as pa
import pytest

import curator
from curator.io.read import read_table
from curator.tables.numbers import parse_plain_numbers

CELLS = {
    "formula": ["Si", "GaAs", "Ge", None],
    "gap": [1.12, -3.5, None, 0.66],
    "T": ["300", "25 °C", "77", "4"],
    "count": [1, 2, 3, None],
}
RULES = {"columns": {"gap": {"range": [0, 9]}, "T": {"unit": "K"}}}


@pytest.fixture(params=[polars.DataFrame, pa.table])
def build_table(request):
    return request.param


def test_curate_corrects_rejects_and_undoes(build_table, tmp_path):
    result = curator.curate(build_table(CELLS | {"gap": [1.12, 1.42, -3.5, None]}), RULES)
    assert result.rejected["_row"].tolist() == [3]
    assert result.clean["T"].tolist() == [300, 298.15, 4]
    assert result.clean["count"].tolist()[:2] == [1, 2]
    restored = curator.undo(result.save(tmp_path / "run"))
    assert restored["T"].tolist() == CELLS["T"]


def test_check_finds_the_same_as_in_pandas(build_table):
    findings = curator.check(build_table(CELLS), RULES)
    assert findings.query("severity == 'error'").row.tolist() == [2]
    pd.testing.assert_frame_equal(findings, curator.check(pd.DataFrame(CELLS), RULES))


def test_numbers_are_not_copied(build_table):
    values = np.arange(5.0)
    (column,) = read_table(build_table({"x": values})).columns
    assert np.shares_memory(parse_plain_numbers(column).values, values)


def test_other_functions_accept_the_table(build_table):
    table = build_table({"formula": ["Si", "GaAs", "Ge"], "band gap (eV)": [1.12, 1.42, 0.66]})
    assert curator.init(table).packs == ["band-gap"]
    assert len(curator.diff(table, table[:2])) == 1
    assert len(curator.merge([table, table[:2]]).merged) == 3
    assert len(curator.learn.encode(table, "formula").table) == 3


def test_column_is_refused():
    with pytest.raises(curator.InputError, match="not a table"):
        curator.check(pa.chunked_array([[1.0]]), RULES)
