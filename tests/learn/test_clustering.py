import json

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score, silhouette_score

from curator import learn
from curator.learn.estimators import ward


def compute_reference_labels(values, count):
    return AgglomerativeClustering(count).fit_predict(values)


def test_command_equals_ward_on_the_amounts(cli, write_table, tmp_path):
    amounts = np.random.default_rng(0).uniform(1, 4, (40, 3)).round(2)
    formulas = [f"Li{a}Fe{b}O{c}" for a, b, c in amounts]
    table = pd.DataFrame({"<b>formula": [*formulas, "SiOx"]})
    cli(
        "cluster",
        write_table(table),
        "--formula",
        "<b>formula",
        "-k",
        2,
        "-k",
        4,
        "-o",
        tmp_path / "out",
    )
    written = pd.read_csv(tmp_path / "out/clustered.csv")
    assert written.columns.tolist() == ["<b>formula", "cluster_2", "cluster_4"]
    assert written.iloc[-1, 1:].isna().all()
    labels = written["cluster_4"][:-1]
    assert adjusted_rand_score(labels, compute_reference_labels(amounts, 4)) == 1
    actual = json.loads((tmp_path / "out/metrics.json").read_text())["clusterings"]["4"]
    assert actual["silhouette"] == pytest.approx(silhouette_score(amounts, labels))
    largest = actual["classes"][0]
    assert largest["rows"] == labels.value_counts().max()
    assert largest["mean_composition"]["Fe"] == pytest.approx(amounts[labels == 1, 1].mean())
    page = (tmp_path / "out/report.html").read_text()
    assert page.count("<svg") == 2
    assert "<b>formula" not in page
    metrics = learn.train(tmp_path / "out", "cluster_2", model="tree", search=1).metrics
    assert metrics["features"] == ["<b>formula"]
    assert any("easy to learn" in warning for warning in metrics["warnings"])


def test_repeated_rows_are_merged_exactly_by_their_weight(monkeypatch):
    monkeypatch.setattr(ward, "MAX_EXACT_ROWS", 10)
    rng = np.random.default_rng(1)
    values = rng.normal(size=(60, 4)).repeat(rng.integers(1, 9, 60), axis=0)
    actual, is_exact = ward.cluster_by_ward(values, [2, 5, 17])
    assert is_exact
    for labels, count in zip(actual, [2, 5, 17], strict=True):
        assert adjusted_rand_score(labels, compute_reference_labels(values, count)) == 1


def test_large_table_is_approximated_with_a_note(monkeypatch):
    for limit in ("MAX_EXACT_ROWS", "MAX_WEIGHTED_POINTS", "MICRO_CLUSTER_COUNT"):
        monkeypatch.setattr(ward, limit, 30)
    shifts = np.random.default_rng(0).uniform(1, 2, 70).round(4)
    formulas = [f"{metal}9O{shift}" for metal in ("Ti", "Fe", "Zr") for shift in shifts]
    result = learn.cluster(pd.DataFrame({"formula": formulas}), "formula", k=3)
    assert adjusted_rand_score(result.table["cluster_3"], np.repeat([0, 1, 2], 70)) == 1
    assert "Approximate" in result.summary()


@pytest.mark.parametrize(("k", "message"), [(1, "from 2 to"), (3, "2 distinct materials")])
def test_invalid_cluster_counts_are_rejected(cli, write_table, tmp_path, k, message):
    table = write_table(pd.DataFrame({"formula": ["NaCl", "ClNa", "Fe2O3", "NaCl"]}))
    result = cli("cluster", table, "--formula", "formula", "-k", k, "-o", tmp_path / "o", status=2)
    assert message in result.stderr
