"""Tables longer than one block are scanned in blocks, with the findings of a short table."""

import numpy as np
import pandas as pd
import pytest

import curator
from curator._utils.masks import BLOCK_ROW_COUNT
from curator.checks.cells.values import ValueCheck

ROW_COUNT = 2 * BLOCK_ROW_COUNT + 13
BAD_INDICES = [0, 7, 8, BLOCK_ROW_COUNT - 1, BLOCK_ROW_COUNT, ROW_COUNT - 6, ROW_COUNT - 1]


@pytest.mark.parametrize(
    ("rules", "bad_value"),
    [
        ({"columns": {"b": {"range": [0, 99]}}}, -4),
        ({"columns": {"b": {"range": [1, 99]}}}, 100),
        ({"columns": {"b": {"type": "int"}}}, 2.5),
        ({"rules": [{"name": "double", "check": "b == -(-2 * a)"}]}, 77),
        ({"rules": [{"name": "double", "check": "b == 2 * abs(a)"}]}, 77),
    ],
)
def test_failures_at_block_boundaries_are_found(rules, bad_value):
    frame = pd.DataFrame({"a": np.arange(ROW_COUNT) % 9 + 1.0})
    frame["b"] = 2 * frame["a"]
    frame.loc[BAD_INDICES, "b"] = bad_value
    frame.loc[[1, BLOCK_ROW_COUNT + 1], "b"] = np.nan
    assert (curator.check(frame, rules)["row"] - 1).tolist() == BAD_INDICES


@pytest.mark.parametrize(
    ("spec", "cells"),
    [
        ({"range": [0, 9]}, ["1", "10"]),
        ({"type": "float"}, ["1", "word"]),
        ({"type": "float", "nullable": False}, ["1", ""]),
        ({"type": "category", "values": ["x"]}, ["x", "y"]),
        ({"type": "text", "nullable": False}, ["x", ""]),
    ],
)
def test_clean_table_is_verified_independently_of_the_checks(spec, cells, monkeypatch):
    monkeypatch.setattr(ValueCheck, "check_rows", lambda *_: curator.core.findings.NO_FINDINGS)
    with pytest.raises(curator.CuratorError, match="`b` does not hold in row 2"):
        curator.curate(pd.DataFrame({"b": cells}), {"columns": {"b": spec}}, rules_only=True)
