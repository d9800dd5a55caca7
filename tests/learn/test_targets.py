"""Leaking features, censored targets and class labels, on synthetic tables."""

import numpy as np
import pandas as pd
import pytest

import curator
from curator import discover, learn

RIDGE = {"model": "ridge", "search": 1, "folds": 3}


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(1, 2, (120, 2)).round(3), columns=["a", "b"])
    return table.assign(y=(3 * table.a + table.b + rng.normal(0, 0.2, 120)).round(3))


COPIES = {
    "logarithm": lambda y: np.log10(y).round(4),
    "rescaled": lambda y: y / 1000,
    "reciprocal": lambda y: 1 / y,
    "with wrong cells": lambda y: np.exp(y).mask(y.index < 2, [1e6, 0] * 60),
    "partly filled": lambda y: y.where(y.index % 2 == 0),
    "mostly equal": lambda y: y.mask(y.index % 4 == 0, 9 - y),
}


@pytest.mark.parametrize("kind", COPIES)
def test_copy_of_the_target_is_left_out_and_named(table, kind):
    metrics = learn.train(table.assign(other=COPIES[kind](table.y)), "y", **RIDGE).metrics
    assert metrics["features"] == ["a", "b"]
    assert any("give the target away): other." in note for note in metrics["notes"])


def test_named_copy_is_kept_with_a_warning(table):
    table["other"] = table.y * 2
    metrics = learn.train(table, "y", features="all,other", **RIDGE).metrics
    assert set(metrics["features"]) == {"a", "b", "other"}
    assert any("`other` ranks the rows" in warning for warning in metrics["warnings"])


def test_only_feature_is_kept_with_a_warning(table):
    metrics = learn.train(table[["y"]].assign(other=table.y * 2), "y", **RIDGE).metrics
    assert metrics["features"] == ["other"]
    assert any("`other` ranks the rows" in warning for warning in metrics["warnings"])


def test_strong_predictor_is_no_leak(table):
    table["other"] = table.y + np.random.default_rng(1).normal(0, 0.1, len(table))
    assert learn.train(table, "y", **RIDGE).metrics["features"] == ["a", "b", "other"]


def test_equation_loses_its_outcomes_and_keeps_its_conditions(table):
    table["temperature (K)"] = np.random.default_rng(1).uniform(300, 900, len(table)).round()
    table["product"] = table.y * table["temperature (K)"]
    assert learn.train(table, "y", **RIDGE).metrics["features"] == ["a", "b", "temperature (K)"]


def test_number_that_defines_the_classes_is_left_out(table):
    table["grade"] = np.where(table.y > 6, "high", "low")
    assert learn.train(table, "grade", model="tree", search=1).metrics["features"] == ["a", "b"]


def test_discovery_leaves_out_a_copy(table):
    table["other"] = table.y / 1000
    candidates = table.head(3).drop(columns="y").assign(a=1.2345)
    for result in (
        discover.reduce(table, "y"),
        discover.screen(table, "y"),
        discover.suggest(table, maximize="y", candidates=candidates),
    ):
        assert "give the target away): other." in " ".join(result.summary().split())
    assert "other" in str(discover.reduce(table, "y", features="other,a").reduct["descriptors"])


def test_curated_conductors_do_not_learn_from_their_logarithm(shared):
    run = curator.curate(shared / "data/liion.csv", rules="ionic-conductor")
    result = learn.train(run, "target")
    assert "log_target" not in result.metrics["features"]
    assert result.metrics["log"]
    assert 0.3 < result.metrics["models"]["ensemble"]["cross_validation"]["r2"] < 0.95


@pytest.mark.parametrize("options", [RIDGE, {}])
def test_bounds_are_censored_targets(options):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 1, 200).round(4)
    sigma = 10 ** (-14 + 10 * x + rng.normal(0, 0.2, len(x)))
    cells = [f"{value:.3e}" if value > 1e-10 else "<1E-10" for value in sigma]
    result = learn.train(pd.DataFrame({"x": x, "sigma": cells}), "sigma", log=True, **options)
    assert result.metrics["rows"]["used"] == 200
    assert (result.held_out["bound"] == "<").sum() == cells.count("<1E-10")
    assert result.review.empty
    scores = result.metrics["models"][result.metrics["best"]]
    assert scores["cross_validation"]["rmse"] < 0.3
    predicted = learn.predict(result, pd.DataFrame({"x": [0.1, 0.9]})).table["predicted"]
    assert np.log10(predicted).tolist() == [pytest.approx(-13, abs=1), pytest.approx(-5, abs=0.3)]


def test_bounds_survive_a_run(table, tmp_path):
    table["y"] = table.y.astype(str).mask(table.y < 5, "<5").mask(table.y > 7, ">7")
    expected = table.y.str[0].where(table.y.str[0].isin(["<", ">"]), "").tolist()
    table.loc[len(table)] = [1.5, 1.5, "6-7"]
    column = {"type": "float", "limits": "keep"}
    run = curator.curate(table, rules={"version": 1, "columns": {"y": column}})
    run.save(tmp_path / "run")
    assert run.clean["y"].isna().sum() > 10
    for source in (run, tmp_path / "run", tmp_path / "run/clean.csv"):
        result = learn.train(source, "y", **RIDGE)
        assert result.held_out["bound"].tolist() == expected
        assert result.metrics["features"] == ["a", "b"]


def test_lower_bound_is_converted_to_the_column_unit(table):
    cells = table.pop("y").astype(str)
    cells[0] = "> 0.008 kV"
    held_out = learn.train(table.assign(**{"y (V)": cells}), "y (V)", **RIDGE).held_out
    assert held_out.loc[0, ["actual", "bound"]].tolist() == [8, ">"]


@pytest.mark.parametrize("task", [None, "classification"])
def test_labels_that_resemble_numbers_are_classes(table, task):
    table["y"] = (["-1", "432", "222"] * 6 + ["4/m", "mm2"]) * 6
    metrics = learn.train(table, "y", task=task, model="tree", search=1).metrics
    assert set(metrics["classes"]) == {"-1", "432", "222", "4/m", "mm2"}
    assert metrics["rows"]["left_out"] == {}


def test_suggested_conductivity_is_positive(table):
    table["y"] = 10 ** (-2 * table.y)
    table.loc[:19, "y"] = np.nan
    batch = discover.suggest(table, minimize="y").table
    expected = -2 * (3 * batch.a + batch.b)
    assert np.log10(batch["prediction"]).tolist() == pytest.approx(expected.tolist(), abs=0.5)
    assert expected.max() < -12


def test_test_rows_do_not_decide_on_the_logarithm(table):
    held_out = learn.train(table, "y").held_out
    table.loc[held_out["part"] == "test", "y"] *= 1e6
    result = learn.train(table, "y")
    assert not result.metrics["log"]
    assert result.held_out["predicted"].equals(held_out["predicted"])


@pytest.mark.parametrize(("offset", "expected"), [(0, 0), (-4.5, -7)])
def test_only_a_non_negative_target_gets_no_negative_prediction(table, tmp_path, offset, expected):
    table["y"] += offset
    learn.train(table, "y", model="ridge", search=8, folds=3, curve_folds=0).save(tmp_path / "m")
    row = learn.predict(tmp_path / "m", values={"a": -1, "b": 0.5}).table.iloc[0]
    assert row["predicted"] == pytest.approx(expected, rel=0.15)
    assert (row["low"] == 0) == (offset == 0)
    assert row["high"] > row["predicted"]


def test_logarithm_of_a_negative_target_names_the_cause():
    frame = pd.DataFrame({"x": np.arange(30.0), "y": -np.arange(1.5, 31)})
    with pytest.raises(curator.InputError, match="`y` has no positive value"):
        learn.train(frame, "y", log=True)
