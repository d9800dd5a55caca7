"""`predict` without a file, and the conversion of cells to the training unit."""

import io

import numpy as np
import pandas as pd
import pytest

import curator
from curator import learn
from curator.errors import InputError


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Synthetic: `y` is a hundredth of the temperature in °C, plus 1 for the `hot` route."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "formula": [f"Li{count}PS4" for count in range(1, 81)],
            "Temperature (°C)": rng.uniform(0, 400, 80).round(),
            "load": rng.uniform(1, 2, 80).round(2),
            "route": ["hot", "cold"] * 40,
        }
    )
    table["y"] = table["Temperature (°C)"] / 100 + (table.route == "hot") + rng.normal(0, 0.01, 80)
    directory = tmp_path_factory.mktemp("query") / "model"
    learn.train(table, "y", model="ridge", search=8, folds=3, curve_folds=0).save(directory)
    return directory


@pytest.mark.parametrize("value", ["473.15K", "473.15 K", "200", "200 °C", "392 °F"])
def test_formulas_with_set_values(cli, model, value):
    options = ["--set", f"temperature={value}", "--set", "route=hot", "--set", "load=1.5"]
    table = pd.read_csv(io.StringIO(cli("predict", model, "Li9PS4", "Li5.5PS4", *options).stdout))
    assert table["formula"].tolist() == ["Li9PS4", "Li5.5PS4"]
    assert table["predicted"].tolist() == pytest.approx([3, 3], abs=0.05)
    assert not table["outside_domain"].any()


def test_feature_that_is_not_set_is_imputed_and_named(model):
    row = learn.predict(model, ["Li9PS4"], values={"temperature": 200}).table.iloc[0]
    assert row["predicted"] == pytest.approx(2.5, abs=0.05)
    assert row["note"] == "load is missing; route is missing"


@pytest.mark.parametrize(
    "cells", [["373.15 K", "573.15 K"], ["373.15 K", "300"], ["100", "300 °C"]]
)
def test_cells_of_a_table_are_converted(model, cells):
    table = pd.DataFrame({"formula": "Li9PS4", "Temperature (°C)": cells, "load": 1.5})
    predicted = learn.predict(model, table, values={"route": "cold"}).table["predicted"]
    assert predicted.tolist() == pytest.approx([1, 3], abs=0.05)


def test_unit_from_the_rules_is_remembered(tmp_path):
    pressure = np.arange(1, 41)
    table = pd.DataFrame({"p": [f"{value} GPa" for value in pressure], "y": pressure * 2.0})
    rules = tmp_path / "rules.yaml"
    rules.write_text("version: 1\ncolumns:\n  p: {type: float, unit: GPa}\n")
    result = learn.train(curator.curate(table, rules=rules), "y", model="ridge", search=8, folds=3)
    for query in ({"values": {"p": "5000 MPa"}}, {"table": pd.DataFrame({"p": ["5000 MPa"] * 3})}):
        assert learn.predict(result, **query).table["predicted"].iloc[0] == pytest.approx(
            10, abs=0.1
        )
    with pytest.raises(InputError, match="uses no formula"):
        learn.predict(result, ["NaCl"])


def test_unit_that_the_rules_only_expect_is_unknown():
    table = pd.DataFrame({"T": np.arange(20.0, 60), "y": np.arange(40) ** 2})
    column = {"type": "float", "unit": "K", "assume_unit": False}
    run = curator.curate(table, rules={"version": 1, "columns": {"T": column}})
    result = learn.train(run, "y", model="ridge", search=1, folds=2)
    with pytest.raises(InputError, match="stated none for `T`"):
        learn.predict(result, values={"T": "298 K"})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("Li9PS4 --set temperature=3GPa", "cannot be converted to °C"),
        ("Li9PS4 --set load=3kN", "stated none for `load`"),
        ("Li9PS4 --set temperature=warm", "not one number"),
        ("Li9PS4 --set rout=hot", "Did you mean `route`"),
        ("Li9PS4 --set temperature", "NAME=VALUE"),
        ("--set temperature=200", "needs `formula`"),
        ("", "--set"),
        ("absent.csv", "absent.csv"),
        ("absent.csv NaCl", "one table"),
        ("Qq2", "No row can be predicted"),
    ],
)
def test_bad_query(cli, model, arguments, message):
    assert message in cli("predict", model, *arguments.split(), status=2).stderr


def test_unset_feature_with_empty_training_cells_is_named():
    doses = np.linspace(0, 1, 40)
    table = pd.DataFrame({"formula": [f"Li{count}PS4" for count in range(1, 41)], "y": doses})
    table["load"] = [np.nan, 1.1, 1.7, 1.4] * 10
    model = learn.train(table, "y", model="ridge", search=1, folds=3, curve_folds=0)
    row = learn.predict(model, ["Li9PS4"]).table.iloc[0]
    assert (row["note"], row["outside_domain"]) == ("load is missing", False)
