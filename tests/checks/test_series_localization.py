"""Error localization with a series, derived columns and integer columns, on synthetic tables."""

import numpy as np
import pandas as pd
import pytest

import curator


@pytest.fixture
def table():
    """Six synthetic samples, each at seven temperatures."""
    generator, temperatures = np.random.default_rng(2), np.arange(300.0, 1000, 100)
    table = pd.concat(
        (
            pd.DataFrame(
                {
                    "formula": f"Pb{1 - index / 50:.2f}Na{index / 50:.2f}Te",
                    "T (K)": temperatures,
                    "S (uV/K)": (generator.uniform(0.15, 0.3) * temperatures).round(1),
                    "sigma (S/m)": (generator.uniform(1e7, 4e7) / temperatures).round(),
                    "kappa (W/mK)": (generator.uniform(30, 60) / temperatures**0.5).round(3),
                }
            )
            for index in range(1, 7)
        ),
        ignore_index=True,
    )
    table["PF (W/mK2)"] = ((table["S (uV/K)"] / 1e6) ** 2 * table["sigma (S/m)"]).round(7)
    return add_merit(table)


def add_merit(table):
    return table.assign(ZT=(table["PF (W/mK2)"] * table["T (K)"] / table["kappa (W/mK)"]).round(4))


def get_warnings(table, rules="thermoelectric"):
    return curator.curate(table, rules, rules_only=True).audit.query("severity != 'info'")


@pytest.mark.parametrize("column", ["PF (W/mK2)", "sigma (S/m)", "S (uV/K)"])
def test_series_tells_a_wrong_input_from_an_inherited_error(table, column):
    expected = table.loc[17, column]
    table.loc[17, column] = float(f"{expected * 0.437:.4g}")
    (record,) = get_warnings(add_merit(table)).itertuples()
    assert (record.row, record.column) == (18, column)
    assert float(record.suggestion) == pytest.approx(expected, rel=0.01)


def test_no_input_is_moved_off_a_series_that_fails_throughout(table):
    table.loc[14:20, "PF (W/mK2)"] *= 1.7
    warnings = get_warnings(add_merit(table))
    assert warnings.row.tolist() == list(range(15, 22))
    assert set(warnings.column.dropna()) <= {"PF (W/mK2)"}


def test_a_fraction_is_never_suggested_for_an_integer():
    table = pd.DataFrame({"valence": [3, 4, 3, 2, 3, 4, 3, 3, 3.105]})
    rules = {"columns": {"valence": {"type": "int", "range": [1, 7], "on_fail": "flag"}}}
    (record,) = get_warnings(table, rules).itertuples()
    assert record.row == 9 and (pd.isna(record.suggestion) or float(record.suggestion) == 3)


def test_cell_finder_moves_no_estm_temperature_out_of_order(shared):
    audit = curator.curate(shared / "data/estm.csv", "thermoelectric").audit
    warnings = audit.query("severity != 'info'").dropna(subset="column").set_index("row")
    assert not {3855, 4220} & set(warnings.query("column == 'temperature(K)'").index)
    assert warnings.suggestion[[307, 590, 593]].astype(float).tolist() == [0.0492, -219, 0.25]
    assert warnings.column[1964] == "power_factor(W/mK2)"
