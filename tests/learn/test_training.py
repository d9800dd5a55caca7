import json

import numpy as np
import pandas as pd
import pytest

import curator
from curator import learn

FAST_OPTIONS = {"search": 2, "folds": 3}


def test_command_reports_scores_that_can_be_checked(cli, write_table, oxides, tmp_path):
    oxides = oxides.rename(columns={"dose": "<i>$dose"}).replace("rich", "<script>rich")
    options = ["--target", "kind", "--formula", "formula", "--features", "<i>$dose"]
    options += ["--search", 3, "--folds", 3, "--curve-folds", 2]
    assert "baseline" in cli("train", write_table(oxides), *options, "-o", tmp_path / "a").stdout
    metrics = json.loads((tmp_path / "a/metrics.json").read_text())
    assert metrics["task"] == "classification"
    assert list(metrics["models"]) == ["logistic-regression", "decision-tree", "svm"]
    validated = {name: m["cross_validation"]["accuracy"] for name, m in metrics["models"].items()}
    assert validated[metrics["best"]] == max(validated.values())
    test = pd.read_csv(tmp_path / "a/held_out.csv").query("part == 'test'")
    best = metrics["models"][metrics["best"]]
    assert best["accuracy"] == (test["actual"] == test["predicted"]).mean() > 0.9
    assert metrics["baseline"]["accuracy"] == (test["actual"] == oxides["kind"].mode()[0]).mean()
    page = (tmp_path / "a/report.html").read_text()
    for part in ("Confusion matrix", "ROC", "decision tree", "boundaries", "Learning curves"):
        assert part in page
    assert "<script" not in page
    assert "<i>" not in page
    assert "://" not in page


def test_same_input_same_files(oxides, tmp_path):
    for name in "ab":
        result = learn.train(
            oxides, "gap", model="gradient-boosting", search=1, folds=2, curve_folds=0
        )
        result.save(tmp_path / name)
    a, b = (json.loads((tmp_path / name / "manifest.json").read_text()) for name in "ab")
    assert "model.skops" in a["outputs"]
    assert a["outputs"] == b["outputs"]


def test_group_level_effect_does_not_leak():
    rng = np.random.default_rng(0)
    papers = pd.DataFrame({"x": rng.normal(size=60), "y": rng.normal(size=60), "lab": range(60)})
    table = papers.loc[papers.index.repeat(5)].assign(x=lambda t: t.x + rng.normal(0, 1e-4, 300))
    result = learn.train(table, "y", features="x", group="lab", model="forest", search=1, folds=2)
    scores = result.metrics["models"]["random-forest"]
    assert scores["r2"] < 0.1
    assert scores["random_split"]["r2"] > 0.8
    assert (result.held_out.groupby("group")["part"].nunique() == 1).all()


@pytest.mark.parametrize("target", ["kind", "gap"])
def test_shuffled_targets_beat_no_baseline(oxides, target):
    oxides[target] = np.random.default_rng(0).permutation(list(oxides[target]))
    metrics = learn.train(oxides, target, formula="formula", model="knn", **FAST_OPTIONS).metrics
    assert not metrics["models"]["knn"]["beats_baseline"]
    assert any("does not beat" in warning for warning in metrics["warnings"])


def test_duplicated_rows_do_not_raise_the_score():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=200), "y": rng.choice(["a", "b"], 200)})
    once, twice = (
        learn.train(item, "y", model="tree", search=1).metrics["models"]["decision-tree"]
        for item in (table, pd.concat([table, table]))
    )
    assert twice["accuracy"] == pytest.approx(once["accuracy"], abs=0.04)
    assert twice["random_split"]["accuracy"] > twice["accuracy"] + 0.2


def test_test_rows_do_not_affect_model_selection(oxides):
    options = {"features": "dose", "formula": "formula", "model": "ridge,knn", "search": 5}
    first = learn.train(oxides, "gap", **options)
    oxides.loc[first.held_out.query("part == 'test'")["row"] - 1, "gap"] *= -1
    second = learn.train(oxides, "gap", **options)
    for name, scores in first.metrics["models"].items():
        assert second.metrics["models"][name]["cross_validation"] == scores["cross_validation"]
        assert second.metrics["models"][name]["r2"] < 0 < scores["r2"]


def test_excluded_rows_are_counted_and_folds_shrink(oxides):
    oxides.loc[0, "formula"], oxides.loc[1, "kind"], oxides.loc[2, "kind"] = "SiOx", None, "odd"
    oxides.loc[[10, 20, 30, 40], "kind"] = "rare"
    result = learn.train(oxides, "kind", formula="formula", model="tree", search=1)
    assert result.left_out["row"].tolist() == [1, 2, 3]
    assert result.left_out["reason"].nunique() == 3
    assert result.metrics["rows"]["used"] == len(oxides) - 3
    assert result.metrics["protocol"]["folds"] == 3


@pytest.mark.parametrize(
    ("labels", "classes"),
    [(["Na", "None", "-", "NA"], ["Na", "None"]), (["+", "-", "?", "n/a"], ["+", "-"])],
)
def test_missing_value_token_is_not_a_class(oxides, labels, classes):
    result = learn.train(oxides.assign(kind=labels * 24), "kind", model="tree", search=1, folds=2)
    assert result.metrics["classes"] == classes
    assert result.metrics["rows"]["left_out"] == {"no target": 48}


def test_identifiers_are_not_features(oxides):
    table = oxides.assign(id=range(1, 97), sample=[f"s-{n}" for n in range(96)])
    features = learn.train(table, "gap", model="ridge", **FAST_OPTIONS).metrics["features"]
    assert features == ["formula", "dose", "kind"]


def test_injected_entry_error_is_listed_for_review(oxides):
    oxides.loc[17, "gap"] += 3
    result = learn.train(oxides.drop(columns="kind"), "gap", model="ridge", search=5)
    assert result.review["row"][0] == 18


def test_informative_feature_ranks_first(oxides):
    table = oxides.assign(noise=np.random.default_rng(1).normal(size=96), y=oxides["dose"] > 0.5)
    result = learn.train(table, "y", features=["noise", "dose"], model="logistic", **FAST_OPTIONS)
    assert result.importance.index.tolist() == ["dose", "noise"]


@pytest.fixture
def blocks():
    a, b, c = np.random.default_rng(0).uniform(2, 9, (3, 60)).round(3)
    return pd.DataFrame({"a": a, "b": b, "c": c, "area": a * b, "volume": a * b * c})


def collect_warnings(source, features):
    metrics = learn.train(
        source, "volume", features=features, model="ridge", **FAST_OPTIONS
    ).metrics
    return " ".join(metrics["warnings"])


def test_equation_in_the_data_is_a_warning(blocks):
    assert "features determine `volume`" in collect_warnings(blocks, "area,c")
    assert "determine" not in collect_warnings(blocks, "a,b")


def test_equations_in_the_rules_are_followed_in_a_chain(blocks, tmp_path):
    rules = tmp_path / "rules.yaml"
    rules.write_text(
        "version: 1\nrules:\n- {name: base, check: area == a * b}\n"
        "- {name: box, check: volume == area * c}\n"
    )
    assert "`base` and `box`" in collect_warnings(curator.curate(blocks, rules=rules), "a,b,c")


def test_encodings_side_by_side(oxides):
    encodings = ["onehot", "mendeleev"]
    options = {"formula": "formula", "model": "logistic", "encoding": encodings}
    metrics = learn.train(oxides, "kind", **options, **FAST_OPTIONS).metrics
    assert list(metrics["encodings"]) == encodings
    assert metrics["models"]["logistic-regression"]["encoding"] == "mendeleev"


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"kind": "rich"}, "--target kind", "only `rich`"),
        ({"gap": 1.5}, "--target gap", "nothing to learn"),
        ({"gap": None}, "--target gap", "is empty"),
        ({}, "--target gaps", "Did you mean `gap`"),
        ({}, "", "--target"),
        ({}, "--target kind --positive rish", "Did you mean `rich`"),
        ({}, "--target kind --task regression", "holds no numbers"),
        ({}, "--target kind --model ridge", "not a model for classification"),
        ({}, "--target kind --model svn", "Did you mean `svm`"),
        ({}, "--target gap --features gap", "cannot be a feature"),
        ({}, "--target gap --formula kind", "No row of `kind`"),
        ({}, "--target gap --group kind", "2 groups"),
        ({}, "--target gap --folds 1", "from 2 to"),
        ({}, "--target formula", "Fewer than two classes"),
    ],
)
def test_bad_input(cli, write_table, oxides, tmp_path, change, options, message):
    table = write_table(oxides.assign(**change))
    assert message in cli("train", table, *options.split(), "-o", tmp_path / "m", status=2).stderr
    assert not (tmp_path / "m").exists()


def test_cubic_perovskites(shared):
    run = curator.curate(shared / "data/perovskites.csv", rules="perovskite")
    options = {"positive": "cubic", "features": "EN(A),EN(B),tG", "model": "tree"}
    metrics = learn.train(run, "Lowest distortion", **options).metrics
    assert metrics["models"]["decision-tree"]["accuracy"] > metrics["baseline"]["accuracy"] + 0.1
    assert metrics["rows"]["left_out"] == {"no target": 53}
