import numpy as np
import pandas as pd
import pytest
from scipy import stats

import curator
from curator.checks.relations.association import compute_association
from curator.errors import RuleError

SERIES = "rules: [{name: r, series: [S], by: [sample], along: T}]"
REPEATS = "rules: [{name: r, repeats_agree: sigma, by: [sample, T], %s}]"
CORRELATION = "rules: [{name: r, correlation: [x, y], %s}]"


def build_curve(values, sample="first"):
    return pd.DataFrame({"sample": sample, "T": 300 + 50 * np.arange(len(values)), "S": values})


def select_failures(findings):
    return findings.query("rule == 'r' and severity != 'info'")


@pytest.mark.parametrize(
    ("values", "row", "suggestion"),
    [
        ([-199, -210, 219, -231, -240, -247], 3, -219),
        ([199, -210, -219, -231, -240, -247], 1, -199),
        ([-199, 210, -219], 2, -210),
        ([101, 112, 124, 1350, 147, 158], 4, 135),
        ([1.1, 3.2, 9.5, 2.81, 83, 245], 4, 28.1),
        ([0.95, 0.91, 0.88, 0.585, 0.83, 0.81], 4, 0.855),
        ([101, 112, 124, 460, 147, 158], 4, None),
    ],
)
def test_isolated_entry_error_is_reported_on_its_cell(audit, values, row, suggestion):
    (line,) = select_failures(audit(build_curve(values), SERIES)).itertuples()
    assert (line.row, line.column) == (row, "S")
    assert pd.isna(line.suggestion) if suggestion is None else float(line.suggestion) == suggestion


@pytest.mark.parametrize(
    "values",
    [
        [100, 104, 108, 1110, 1150, 1190],
        [100, 104, 108, 340, 1150, 1190, 1230],
        [100, 120, 210, 420, 230, 130, 110],
        [100, 102, 104, 171, 108, 110],
        [300, 210, 90, -20, -140, -220],
        [310, 300, 290, -280, -270, -260],
        [40, 12, -3, 10, 42],
        [64000, 52000, 43500, 14500, 15600, 9500, 6000],
        [0.01, 0.01, 0.02, 0.01, 0.01],
    ],
)
def test_steps_peaks_and_sign_changes_pass(audit, values):
    assert select_failures(audit(build_curve(values), SERIES)).empty


@pytest.mark.parametrize("shift", [0, 20])
def test_two_samples_under_one_key_are_one_finding(audit, shift):
    second = build_curve([200, 215, 230, 245, 260]).eval(f"T = T + {shift}")
    parts = [build_curve([100, 110, 120, 130, 140]), second, build_curve([5, 6, 7], "other")]
    (line,) = select_failures(audit(pd.concat(parts), SERIES)).itertuples()
    assert "merged" in line.message
    assert sorted([line.row, *line.related["rows"]]) == list(range(1, 11))


def test_series_uses_available_optional_columns(audit):
    rules = """
columns: {kappa: {type: float, required: false}, doi: {required: false}}
rules: [{name: r, series: [kappa, S], by: [sample, doi], along: T, on_fail: repair}]"""
    (line,) = select_failures(audit(build_curve([-199, -210, 219, -231, -240]), rules)).itertuples()
    assert line.new == "-219"


def test_the_series_of_a_real_table(audit, shared):
    rules = """
extends: [thermoelectric]
rules: [{name: curves, series: [S, sigma, kappa], by: [formula, doi], along: T}]"""
    findings = audit(shared / "data/estm.csv", rules).query("rule == 'curves'").set_index("row")
    assert findings.column[590].startswith("seebeck") and float(findings.suggestion[590]) == -219
    assert 2604 in findings.index and len(findings) < 20


def test_repeats_report_the_outlier_or_both_of_a_pair(audit):
    table = pd.DataFrame(
        {"sample": [*"aaaabbccd"], "T": 300, "sigma": [2.1, 2.4, 2200, 1.9, 1.5, 90, 1.5, 9, 4]}
    )
    findings = select_failures(audit(table, REPEATS % "tolerance: 1 decade"))
    assert findings.row.tolist() == [3, 5, 6]
    assert float(findings.suggestion.iloc[0]) == 2.2 and findings.suggestion.iloc[1:].isna().all()
    assert [value["rows"] for value in findings.related] == [[1, 2, 4], [6], [5]]


def test_repeats_at_nearly_the_same_temperature(audit):
    table = pd.DataFrame({"sample": "a", "T": [298, 300, 304, 400], "sigma": [1.5, 90, 900, 7]})
    assert select_failures(audit(table, REPEATS % "tolerance: 50%")).empty
    assert select_failures(
        audit(table, REPEATS % "tolerance: 50%, within: {T: 5}")
    ).row.tolist() == [1, 2]


@pytest.fixture
def pairs():
    rng = np.random.default_rng(0)
    x = rng.normal(10, 1, 80)
    return pd.DataFrame({"x": x, "y": 2 * x + rng.normal(0, 0.5, 80)}).round(3)


@pytest.mark.parametrize("method", ["pearson", "spearman"])
def test_rows_that_contradict_a_correlation_are_named(audit, pairs, method):
    pairs.loc[[4, 20, 33, 61]] = [[16, 5], [17, 4], [3, 33], [4, 35]]
    findings = select_failures(audit(pairs, CORRELATION % f"expect: positive, method: {method}"))
    assert findings.row.tolist() == [5, 21, 34, 62]


@pytest.mark.parametrize("method", ["pearson", "distance"])
def test_rows_that_cause_spurious_correlation_are_reported(audit, pairs, method):
    pairs["y"] = pairs.y.sample(frac=1, random_state=1).to_numpy()
    pairs.loc[[4, 20]] = [[30, 70], [33, 75]]
    findings = select_failures(audit(pairs, CORRELATION % f"expect: none, method: {method}"))
    assert findings.row.tolist() == [5, 21]


@pytest.mark.parametrize("expect", ["negative", "none", "positive, strength: 0.999"])
def test_a_wrong_expectation_is_one_finding(audit, pairs, expect):
    (line,) = select_failures(audit(pairs, CORRELATION % f"expect: {expect}")).itertuples()
    assert pd.isna(line.row) and "95% interval" in line.message


def test_distance_correlation_detects_parabola(audit, pairs):
    pairs["x"] = np.linspace(-1, 1, 80)
    pairs["y"] = pairs.x**2
    assert select_failures(audit(pairs, CORRELATION % "expect: related")).empty
    assert len(select_failures(audit(pairs, CORRELATION % "expect: related, method: pearson"))) == 1
    with pytest.raises(RuleError, match="has none"):
        audit(pairs, CORRELATION % "expect: positive, method: distance")


def test_coefficients_agree_with_scipy(pairs):
    x, y = pairs.round(0).to_numpy().T
    pearson = stats.pearsonr(x, y)
    assert compute_association(x, y, "pearson")[:3] == pytest.approx(
        (pearson.statistic, *pearson.confidence_interval())
    )
    assert compute_association(x, y, "spearman").value == pytest.approx(
        stats.spearmanr(x, y).statistic
    )
    assert compute_association(x, 3 - 2 * x, "distance").value == pytest.approx(1)


def test_check_skips_correlation_rules(tmp_path, pairs):
    (tmp_path / "rules.yaml").write_text(CORRELATION % "expect: negative")
    assert curator.check(pairs, tmp_path / "rules.yaml").rule.tolist() == ["no-rule-evaluated"]
