"""Errors that affect many cells alike, on synthetic tables."""

import json

import numpy as np
import pandas as pd
import pytest

import curator
from curator.core.schema import SAMPLE_ROWS, sample_row_numbers

NO_DETECTORS = {"anomalies": {"cells": False, "detectors": [], "clusters": 0}}


def make_table(row_count=120):
    generator = np.random.default_rng(4)
    size = generator.uniform(40, 400, row_count)
    return pd.DataFrame(
        {
            "name": [f"compound {index}" for index in range(row_count)],
            "size": size.round(3),
            "load": (70 * size * generator.normal(1, 0.01, row_count)).round(1),
            "gain": generator.normal(3.2, 0.3, row_count).round(5),
            "peak": generator.normal(900, 120, row_count).round(),
            "drift": generator.normal(-0.05, 0.005, row_count).round(5),
        }
    )


@pytest.fixture
def table():
    return make_table()


def get_warnings(table):
    return curator.curate(table, NO_DETECTORS).audit.query("severity == 'warning'")


def assert_one_finding(warnings, rule, rows):
    assert set(warnings.rule) == {rule}
    assert len({related["hypothesis"] for related in warnings.related}) == 1
    assert sorted(set(warnings.row.dropna())) == [index + 1 for index in rows]


def test_valid_table_has_no_warning(table):
    assert get_warnings(table).empty


@pytest.mark.parametrize(
    ("column", "factor", "rows"), [("gain", 1000, range(30, 38)), ("load", 10, range(110, 120))]
)
def test_run_in_another_unit(table, column, factor, rows):
    expected = table.loc[rows, column].tolist()
    table.loc[rows, column] = (table.loc[rows, column] * factor).round(4)
    warnings = get_warnings(table)
    assert_one_finding(warnings, "unit-block", rows)
    assert warnings.suggestion.astype(float).tolist() == pytest.approx(expected)


def test_two_short_runs_on_different_scales_are_both_flagged_without_suggestions(table):
    table.loc[10:17, "trace"] = [0.21, 0.35, 0.18, 0.42, 0.3, 0.27, 0.5, 0.33]
    table.loc[90:94, "trace"] = [2400, 3900, 1800, 3100, 4400]
    warnings = get_warnings(table)
    assert_one_finding(warnings, "unit-block", [*range(10, 18), *range(90, 95)])
    assert warnings.suggestion.isna().all()


def test_class_that_differs_in_other_columns_is_not_a_unit_block(table):
    table.loc[30:37, "gain"] /= 1000
    table.loc[30:37, "peak"] = [20, 4, 77, 9, 27, 12, 3, 15]
    table.loc[30:37, "drift"] *= np.linspace(40, 4000, 8)
    assert "unit-block" not in set(get_warnings(table).rule)


@pytest.mark.parametrize("rows", [[50], [50, 51, 52]])
@pytest.mark.parametrize("step", [-1, 1])
def test_shifted_rows(table, rows, step):
    expected, columns = table.copy(), table.columns[1:]
    table.loc[rows, columns] = table.loc[rows, columns].shift(step, axis=1)
    warnings = get_warnings(table)
    assert_one_finding(warnings, "shifted-row", rows)
    repaired = warnings.dropna(subset="suggestion")
    assert len(repaired) == 4 * len(rows)  # the fifth value was lost
    for record in repaired.itertuples():
        assert float(record.suggestion) == expected.loc[record.row - 1, record.column]


def test_values_one_row_too_low(table):
    expected = table.loc[41:51, "load"].tolist()
    table.loc[41:52, "load"] = table.loc[40:51, "load"].to_numpy()
    warnings = get_warnings(table)
    assert set(warnings.rule) == {"wrong-row"} and len(warnings) >= len(expected) - 2
    assert set(warnings.row) <= set(range(42, 54))
    # Two proportional columns cannot tell which of them moved.
    assert {warnings.column.iloc[0], *warnings.related.iloc[0]["columns"]} == {"size", "load"}


def test_values_of_two_rows_exchanged(table):
    table["twin"] = (table["size"] * np.random.default_rng(5).normal(2, 0.02, 120)).round(2)
    table.loc[60:61, ["size", "load", "twin"]] = [[50, 24500, 100], [350, 3500, 700]]
    warnings = get_warnings(table)
    assert_one_finding(warnings, "wrong-row", [60, 61])
    assert warnings.suggestion.astype(float).tolist() == [3500, 24500]


@pytest.mark.parametrize("is_reversed", [True, False])
def test_series_entered_in_reverse(is_reversed):
    fractions = np.linspace(0, 1, 6)
    family = ["SrO", *(f"Sr{1 - x:.1f}Ba{x:.1f}O" for x in fractions[1:-1]), "BaO"]
    lengths = 5.16 + 0.36 * (fractions[::-1] if is_reversed else fractions)
    others = {
        f"{a}{b}": 4 + index / 9
        for index, (a, b) in enumerate(
            (a, b) for a in ("Li", "Na", "K", "Rb", "Cs") for b in ("F", "Cl", "Br", "I")
        )
    } | {"SrO": 5.16, "BaO": 5.52}
    table = pd.DataFrame(
        {"formula": [*family, *others, *others], "spacing": [*lengths, *[*others.values()] * 2]}
    )
    table["spacing"] = (table["spacing"] + np.random.default_rng(0).normal(0, 0.004, 50)).round(4)
    warnings = get_warnings(table).query("rule == 'wrong-row'")
    assert warnings.row.tolist() == [1, 2, 3, 4, 5, 6] * is_reversed


def test_fused_digits(table):
    table.loc[[7, 20, 90], "peak"] = [85030, 820880, 9127]
    warnings = get_warnings(table)
    assert_one_finding(warnings, "fused-digits", [7, 20, 90])
    assert warnings.suggestion.tolist() == ["850", "850", "912"]


def test_large_values_of_a_column_that_spans_decades_are_not_fused(table):
    table["peak"] = np.exp(np.random.default_rng(0).normal(7, 2.5, 120)).round()
    assert get_warnings(table).empty


def test_precise_value_in_unrelated_rows(table):
    rows = [3, 19, 44, 58, 97, 110]
    table.loc[rows, "gain"] = 3.14527
    assert_one_finding(get_warnings(table), "cloned-value", rows)
    table["batch"] = np.where(table.index.isin(rows), "first", "second")
    assert get_warnings(table).empty


def test_column_filled_from_a_template(table):
    rows = list(range(0, 120, 2))
    table = table.rename(columns={"peak": "melting point (K)"})
    table.loc[rows, "melting point (K)"] = 273
    assert_one_finding(get_warnings(table), "cloned-value", rows)
    assert get_warnings(table.rename(columns={"melting point (K)": "temperature (K)"})).empty


def test_floor_value_is_a_placeholder(table):
    table["rate"] = [float(f"{x:.3g}") for x in 10 ** np.random.default_rng(1).uniform(-9, -2, 120)]
    table.loc[5::12, "rate"] = 1e-12
    assert_one_finding(get_warnings(table), "placeholder", range(5, 120, 12))


def test_only_the_zeros_that_their_rows_contradict_are_placeholders(table):
    table["size"], table["load"] = table["size"] - 200, (table["load"] - 14000).round(1)
    table.loc[[9, 33, 70, 81], ["size", "load"]] = [[-120, 0], [-90, 0], [130, 0], [0, 0]]
    assert_one_finding(get_warnings(table), "placeholder", [9, 33, 70])


def test_partitions_give_the_same_blocks_outside_the_sample(tmp_path):
    row_count = 3 * SAMPLE_ROWS
    table, boundary = make_table(row_count), row_count // 2
    unsampled = np.setdiff1d(np.arange(row_count), sample_row_numbers(row_count, 0) - 1)
    table.loc[boundary - 4 : boundary + 3, "gain"] *= 1000
    table.loc[boundary - 3 : boundary + 3, "drift"] = -0.0512345
    table.loc[unsampled[::2000], "peak"] = -999
    table.loc[50_000:50_005, "size"] = table.loc[100:105, "size"].to_numpy()
    table.loc[50_000:50_005, "load"] = (table.loc[100:105, "size"] * 70).to_numpy()
    (tmp_path / "parts").mkdir()
    table[:boundary].to_parquet(tmp_path / "parts/0.parquet")
    table[boundary:].to_parquet(tmp_path / "parts/1.parquet")
    curator.curate_in_pieces(tmp_path / "parts", tmp_path / "out", NO_DETECTORS)
    lines = map(json.loads, (tmp_path / "out/audit.jsonl").read_bytes().splitlines())
    partitioned = [
        (line["row"] or 0, line["rule"], line["message"])
        for line in lines
        if line["severity"] == "warning"
    ]
    warnings = get_warnings(table)
    assert partitioned == list(
        zip(warnings.row.fillna(0), warnings.rule, warnings.message, strict=True)
    )
    counts = warnings.rule.value_counts()
    assert counts[["unit-block", "placeholder", "copied-values"]].tolist() == [8, 21, 6]
