import json

import numpy as np
import pandas as pd
import pytest

import curator
from curator import learn


@pytest.fixture
def linear_table():
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 2, 120).round(4)
    return pd.DataFrame({"x": x, "y": (3 * x + rng.normal(0, 0.1, 120)).round(4), "flag": 0})


@pytest.fixture
def rules(tmp_path):
    (tmp_path / "rules.yaml").write_text(
        "version: 1\ncolumns:\n  x: {type: float, missing: [999]}\n"
        "rules:\n- {name: unflagged, check: flag == 0}\n"
    )
    return tmp_path / "rules.yaml"


def measure_impact(table, rules):
    run = curator.curate(table, rules=rules)
    metrics = learn.impact(run, "y", features="x", model="ridge", repeats=2).metrics
    gains = metrics["models"]["ridge"]["gains"]["rmse"]
    return metrics["verdict"], {name: gain["value"] for name, gain in gains.items()}


def test_no_change_is_no_gain(linear_table, rules):
    verdict, gains = measure_impact(linear_table, rules)
    assert verdict.startswith("No gain")
    assert set(gains.values()) == {0}


def test_removing_outliers_only_changes_the_test_set(linear_table, rules):
    outlier_rows = linear_table.head(20).assign(flag=1)
    table = pd.concat(
        [
            linear_table,
            outlier_rows.assign(y=outlier_rows["y"] + 1),
            outlier_rows.assign(y=outlier_rows["y"] - 1),
        ]
    )
    verdict, gains = measure_impact(table, rules)
    assert verdict.startswith("No gain is shown")
    assert gains["easier_test_set"] == pytest.approx(np.sqrt(0.1**2 + 1 / 4) - 0.1, abs=0.02)
    assert abs(gains["fair"]) < 0.01


def test_removing_misleading_rows_helps(linear_table, rules):
    linear_table.loc[:19, ["y", "flag"]] += [3, 1]
    verdict, gains = measure_impact(linear_table, rules)
    assert "helps 1 of 1" in verdict
    assert gains["removed_rows"] == pytest.approx(np.hypot(0.1, 3 / 6) - 0.1, abs=0.1)
    assert gains["corrected_cells"] == 0


def test_corrected_cells_help(cli, write_table, linear_table, rules, tmp_path):
    linear_table.loc[:4, "x"] = 999
    cli("run", write_table(linear_table), "-r", rules, "--rules-only", "-o", tmp_path / "run")
    options = ["--target", "y", "--model", "lasso", "--repeats", 1, "-o", tmp_path / "impact"]
    assert "changed 5 cells" in cli("impact", tmp_path / "run", *options).stdout
    gains = json.loads((tmp_path / "impact/impact.json").read_text())["models"]["lasso"]["gains"]
    assert gains["r2"]["corrected_cells"]["interval"][0] > 0.7
    assert gains["r2"]["easier_test_set"]["value"] == gains["r2"]["removed_rows"]["value"] == 0
    assert "The fair comparison" in (tmp_path / "impact/report.html").read_text()


def test_plain_table_is_rejected(cli, write_table, linear_table):
    assert (
        "curator run" in cli("impact", write_table(linear_table), "--target", "y", status=2).stderr
    )
