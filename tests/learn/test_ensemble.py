"""The default model, on synthetic tables."""

import io
import json
import zipfile

import lightgbm
import numpy as np
import pandas as pd
import pytest

from curator import learn
from curator.errors import InputError
from curator.learn.estimators.boosting import fit_boosted_trees
from curator.learn.selection import stacking


@pytest.fixture
def points():
    return pd.DataFrame(np.random.default_rng(0).uniform(0, 1, (400, 3)), columns=list("abc"))


def draw_noise(std, count=400):
    return np.random.default_rng(1).normal(0, std, count)


def test_default_model_is_stored_as_arrays_and_round_trips(cli, write_table, oxides, tmp_path):
    table = oxides.drop(columns="kind")
    cli("train", write_table(table), "--target", "gap", "-o", tmp_path / "model")
    metrics = json.loads((tmp_path / "model/metrics.json").read_text())
    scores = metrics["models"]["ensemble"]
    assert list(metrics["models"]) == ["ensemble"]
    assert scores["encoding"] == "descriptors"
    assert scores["r2"] > 0.95
    assert sum(scores["settings"]["regressor"].values()) == pytest.approx(1)
    schema = zipfile.ZipFile(tmp_path / "model/model.skops").read("schema.json").decode()
    assert not any(name in schema for name in ("sklearn", "lightgbm", "curator.learn"))
    page = (tmp_path / "model/report.html").read_text()
    assert f"R² {scores['cross_validation']['r2']:.3f}</b> in cross-validation" in page
    assert "Learning curves" not in page
    stored = pd.read_csv(io.StringIO(cli("predict", tmp_path / "model", write_table(table)).stdout))
    retrained = learn.predict(learn.train(table, "gap"), table).table
    assert stored["predicted"].tolist() == retrained["predicted"].tolist()


def test_mass_at_zero_is_predicted_exactly(points):
    points["y"] = np.where(points.a > 0.5, 2 + points.b + draw_noise(0.05), 0)
    result = learn.train(points, "y")
    query = pd.DataFrame({"a": [0.1, 0.3, 0.9], "b": 0.5, "c": 0.5})
    predicted = learn.predict(result, query).table
    assert predicted["predicted"].tolist() == [0, 0, pytest.approx(2.5, abs=0.05)]
    assert predicted["low"].min() == 0


def test_target_that_spans_decades_is_learned_as_a_logarithm(points):
    points["y"] = 10 ** (-8 * points.a + draw_noise(0.2))
    result = learn.train(points, "y")
    predicted = learn.predict(result, points.head(1).assign(a=0.875)).table
    assert result.metrics["log"]
    assert 0 < predicted["low"][0] < 1e-7 < predicted["high"][0] < 1e-6
    assert not learn.train(points, "y", model="ridge", search=1).metrics["log"]
    assert not learn.train(points.head(60), "y", log=False).metrics["log"]


def test_rare_class_is_not_ignored():
    rng = np.random.default_rng(0)
    is_rare = rng.random(900) < 0.1
    table = pd.DataFrame({"x": rng.normal(1.5 * is_rare), "y": np.where(is_rare, "rare", "usual")})
    scores = learn.train(table, "y").metrics["models"]["ensemble"]
    # The optimum is Φ(0.75) = 0.77; the most accurate rule gets 0.61.
    assert scores["cross_validation"]["balanced_accuracy"] > 0.7
    assert scores["beats_baseline"]


def test_several_classes_with_a_very_rare_one(points, tmp_path):
    points["y"] = np.array(list("pqrs"))[(points.a > 0.5) + 2 * (points.b > 0.5)]
    points.loc[:1, "y"] = "t"
    result = learn.train(points, "y")
    result.save(tmp_path / "model")
    query = pd.DataFrame({"a": [0.2, 0.8, 0.2, 0.8], "b": [0.2, 0.2, 0.8, 0.8], "c": 0.5})
    assert learn.predict(tmp_path / "model", query).table["predicted"].tolist() == list("pqrs")


def test_non_zero_targets_of_one_group_and_learning_curves(points, tmp_path):
    table = points[:100].assign(y=(points.a + 1).where(points.index < 25, 0))
    table["lab"] = np.maximum(table.index, 24)
    learn.train(table, "y", group="lab", curve_folds=2).save(tmp_path / "model")
    assert "Learning curves" in (tmp_path / "model/report.html").read_text()


def test_intervals_hold_nine_rows_in_ten():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(0, 1, (4000, 2)), columns=["a", "b"])
    table["y"] = np.sin(5 * table.a) + table.b + rng.normal(0, 0.2, len(table))
    predicted = learn.predict(learn.train(table[:800], "y"), table[800:]).table
    assert 0.87 < predicted.eval("low <= y <= high").mean() < 0.93


@pytest.mark.parametrize("target", ["kind", "gap"])
def test_shuffled_targets_beat_no_baseline(oxides, target):
    oxides[target] = np.random.default_rng(0).permutation(list(oxides[target]))
    metrics = learn.train(oxides, target, formula="formula").metrics
    assert not metrics["models"]["ensemble"]["beats_baseline"]


def test_doubled_rows_gain_nothing(points):
    points["y"] = draw_noise(1)
    scores = learn.train(pd.concat([points[:150]] * 2), "y").metrics["models"]["ensemble"]
    assert scores["cross_validation"]["r2"] < 0.05


@pytest.mark.parametrize(("repeated_count", "is_scored"), [(1, False), (50, True)])
def test_random_split_is_scored_unless_very_few_rows_are_related(points, repeated_count, is_scored):
    points["y"] = draw_noise(1)
    metrics = learn.train(pd.concat([points[:100], points[:repeated_count]]), "y").metrics
    scores = metrics["models"]["ensemble"]
    assert (scores["random_split"]["r2"] != scores["r2"]) == is_scored
    assert any("stands for the random one" in note for note in metrics["notes"]) != is_scored


def test_test_rows_do_not_affect_the_weights(points):
    points["y"] = points.a * points.b + draw_noise(0.05)
    first = learn.train(points[:120], "y")
    points.loc[first.held_out.query("part == 'test'")["row"] - 1, "y"] *= -1
    before, after = (
        result.metrics["models"]["ensemble"] for result in (first, learn.train(points[:120], "y"))
    )
    assert (before["settings"], before["cross_validation"]) == (
        after["settings"],
        after["cross_validation"],
    )
    assert after["r2"] < 0 < before["r2"]


@pytest.mark.parametrize("row_count", [5, 6, 12])
def test_smallest_tables(oxides, row_count):
    result = learn.train(oxides[::7][:row_count], "gap", formula="formula")
    assert np.isfinite(learn.predict(result, ["Li2TiO3"]).table["predicted"]).all()


@pytest.mark.parametrize(("time_budget", "efforts"), [(2, [1]), (9, [1, 2])])
def test_time_budget_buys_a_second_ensemble(points, monkeypatch, time_budget, efforts):
    validated, validate = [], stacking._validate_ensemble
    monkeypatch.setattr(stacking, "perf_counter", iter([0, 1]).__next__)
    monkeypatch.setattr(
        stacking,
        "_validate_ensemble",
        lambda *arguments: validated.append(arguments[-1]) or validate(*arguments),
    )
    table = points.assign(y=points.a + draw_noise(0.1))[:40]
    learn.train(table, "y", time_budget=time_budget)
    assert validated == efforts


@pytest.mark.parametrize(
    ("options", "message"),
    [({"time_budget": 0}, "above 0"), ({"time_budget": 9, "model": "ridge"}, "for the ensemble")],
)
def test_bad_time_budget(oxides, options, message):
    with pytest.raises(InputError, match=message):
        learn.train(oxides, "gap", **options)


@pytest.mark.parametrize("class_count", [0, 2, 3])
def test_converted_trees_predict_as_lightgbm_does(points, monkeypatch, class_count):
    boosters, train = [], lightgbm.train
    monkeypatch.setattr(
        lightgbm,
        "train",
        lambda *args, **options: boosters.append(train(*args, **options)) or boosters[0],
    )
    values = points.to_numpy(np.float32)
    labels = (points.a * class_count).to_numpy(int)
    targets = {0: values[:, :1], 2: labels[:, None], 3: np.eye(3)[labels]}[class_count]
    model, _ = fit_boosted_trees(values[:300], targets[:300], bool(class_count), 0, 0.2)
    expected = boosters[0].predict(values).reshape(len(values), -1)
    np.testing.assert_allclose(model.predict(values), expected, atol=1e-9)


def test_descriptors_of_known_compounds():
    formulas = ["NaCl", "Fe2O3", "O6Fe4", "FeO", "CaSO4", "NaCl2", "Zr50Cu50", "Cu", "Og"]
    encoder = learn.CompositionEncoder("descriptors", fractions=True, scale=False)
    table = pd.DataFrame(encoder.fit_transform(formulas), formulas, encoder.get_feature_names_out())
    assert np.isfinite(table).all(axis=None)
    np.testing.assert_array_equal(table.loc["Fe2O3"], table.loc["O6Fe4"])
    assert table["cation_max_oxidation_state"][:5].tolist() == [1, 3, 3, 2, 6]
    assert table["charge_imbalance"][:6].tolist() == pytest.approx([0] * 5 + [-1 / 3], abs=1e-9)
    assert table.loc["Fe2O3", "norm_2"] == pytest.approx(np.hypot(0.4, 0.6))
    assert table.loc["Fe2O3", "cation_d_electrons"] == pytest.approx(5)
    assert table.loc["NaCl", "max_ionicity"] == pytest.approx(1 - np.exp(-((3.16 - 0.93) ** 2) / 4))
    assert table.loc["Zr50Cu50", "mixing_entropy"] == pytest.approx(np.log(2))
    # Takeuchi and Inoue (2005) tabulate -23 kJ/mol.
    assert np.sinh(table.loc["Zr50Cu50", "mixing_enthalpy"]) == pytest.approx(-23, abs=2)


def test_report_says_why_another_model_leads_on_the_test_rows(points, tmp_path):
    points["y"] = points.a + draw_noise(0.1)
    options = {"model": "ridge,knn", "search": 1, "folds": 2, "curve_folds": 0}
    table = points[:100].copy()
    held_out = learn.train(table, "y", **options).held_out
    assert "leads on" not in learn.train(table, "y", **options).summary()
    # Test targets that are the neighbors' predictions favor that model, and change no choice.
    neighbors = learn.train(table, "y", **options | {"model": "knn"}).held_out
    is_test = (held_out["part"] == "test").to_numpy()
    table.loc[is_test, "y"] = neighbors["predicted"][is_test]
    result = learn.train(table, "y", **options)
    result.save(tmp_path / "model")
    assert result.metrics["best"] == "ridge"
    assert "`knn` leads on the 15 test rows" in result.summary()
    assert "</code> leads on the 15 test rows" in (tmp_path / "model/report.html").read_text()
