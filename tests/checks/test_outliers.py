import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from curator.checks.outliers.medcouple import compute_medcouple
from curator.checks.outliers.minmax_kmeans import fit_minmax_kmeans

DETECTORS = ["iforest", "ocsvm", "lof", "knn", "mcd"]


def make_table(values):
    return pd.DataFrame(np.round(values, 3)).add_prefix("x")


@given(st.lists(st.integers(-9, 30), min_size=3, max_size=25))
def test_the_medcouple_follows_its_definition(values):
    offsets = np.sort(values) - np.median(values)
    above, below, ties = offsets[offsets >= 0], offsets[offsets <= 0], (offsets == 0).sum()
    kernel = [(a + b) / (a - b) for a in above for b in below if a != b]
    kernel += [np.sign(i + j + 1 - ties) for i in range(ties) for j in range(ties)]
    assert compute_medcouple(np.array(values, float)) == pytest.approx(np.median(kernel), abs=1e-6)


def test_a_box_plot_notes_what_lies_beyond_its_fences(audit):
    (finding,) = audit(make_table([*np.arange(1.5, 13), 20.5])).itertuples()
    assert (finding.row, finding.rule, finding.severity) == (13, "boxplot", "info")
    assert "-4.5 to 19.5" in finding.message


def test_a_skewed_column_keeps_its_tail(audit):
    values = -np.log(np.linspace(0.005, 0.995, 199))
    assert audit(make_table(values)).empty
    assert audit(make_table([*values, 30]))[["row", "rule"]].values.tolist() == [
        [200, "adjusted-boxplot"]
    ]


def test_zeros_and_discrete_levels_get_no_notes(audit):
    table = pd.DataFrame(
        {"Ni": [0] * 160 + [*np.linspace(1, 9, 40)], "layers": [3] * 190 + [1, 2, 4, 5, 6] * 2}
    )
    assert not audit(table).rule.str.contains("boxplot").any()


def make_correlated_points(rng):
    common = rng.normal(size=(300, 1)) + 0.15 * rng.normal(size=(300, 2))
    return np.hstack([common, rng.normal(size=(300, 4))]), [1.2, -1.2]


def make_clustered_points(rng):
    centers = np.array([[0, 0], [0, 8], [8, 0]])[rng.integers(3, size=300)]
    return np.hstack([centers + rng.normal(0, 0.6, (300, 2)), rng.random((300, 2))]), [8, 8]


def make_ring_points(rng):
    angle = rng.uniform(0, 2 * np.pi, 300)
    return np.c_[np.cos(angle), np.sin(angle)] + rng.normal(0, 0.05, (300, 2)), [0, 0]


@pytest.mark.parametrize(
    "make_points", [make_correlated_points, make_clustered_points, make_ring_points]
)
def test_detectors_find_a_row_that_is_ordinary_in_each_column(audit, make_points):
    values, outlier = make_points(np.random.default_rng(0))
    values[41, :2] = outlier
    detectors = (
        DETECTORS if make_points is make_correlated_points else DETECTORS[:4]
    )  # MCD fits one ellipse
    findings = audit(
        make_table(values), anomalies=f"detectors: {detectors}, clusters: 0, share: 3%"
    )
    on_row = findings[findings.row == 42]
    assert on_row.rule.tolist() == detectors and set(on_row.severity) == {"info"}
    assert all(related["columns"][0] in ("x0", "x1") for related in on_row.related)
    assert findings[findings.rule.isin(detectors)].rule.value_counts().max() <= 9


@pytest.mark.parametrize("kind", ["number", "class", "trend"])
def test_a_target_unlike_its_cluster_is_marked(audit, kind):
    rng = np.random.default_rng(0)
    family = np.arange(240) % 4
    table = make_table(rng.uniform(0, 10, (4, 3))[family] + rng.normal(0, 0.3, (240, 3)))
    table["y"] = (10 * family + rng.normal(0, 1, 240)).round(2)
    if kind == "class":
        table["y"] = np.array(["cubic", "hexagonal", "cubic", "monoclinic"])[family]
    if kind == "trend":
        table = make_table(rng.random((240, 5))).eval("y = x0 + x1 + x2")
    table.loc[40, "y"] = table.y[43] if kind != "trend" else table.y[40] + 0.6
    findings = audit(table, "target: y", "detectors: []")
    assert findings.query("row == 41").rule.tolist() == ["similar-samples"]
    assert (findings.rule == "similar-samples").sum() <= 3


def test_the_quota_holds_with_ties(audit):
    table = make_table(np.random.default_rng(0).integers(0, 3, (200, 3)))
    findings = audit(table, anomalies=f"detectors: {DETECTORS}, share: 4%")
    assert 0 < findings.rule.value_counts().max() <= 8


def test_the_quota_holds_beyond_the_sample(audit):
    table = make_table(np.random.default_rng(0).standard_t(4, (45_000, 3)))
    counts = audit(table, anomalies="share: 2%").rule.value_counts()
    assert counts[["iforest", "ocsvm", "similar-samples", "boxplot"]].between(600, 900).all()


def test_marked_rows_may_be_rejected(audit):
    table = make_table(make_correlated_points(np.random.default_rng(0))[0])
    findings = audit(table, anomalies="detectors: iforest, clusters: 0, share: 1%, on_fail: reject")
    assert findings.query("action == 'rejected'").rule.tolist() == ["iforest"] * 3


def test_minmax_recovers_clusters():
    family = np.arange(300) % 3
    points = 10.0 * np.eye(3)[family] + np.random.default_rng(0).normal(size=(300, 3))
    labels = fit_minmax_kmeans(points, 3, seed=0).assign_clusters(points)
    assert len(set(labels)) == len(set(zip(labels, family, strict=True))) == 3
