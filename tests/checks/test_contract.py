"""What every kind of rule and every detector must do."""

import pickle

import numpy as np
import pandas as pd
import pytest

import curator
from curator.checks.base import FittedCheck, RowCheck
from curator.checks.outliers.detectors import DETECTORS
from curator.checks.registry import RULE_KINDS
from curator.core.dataset import Dataset
from curator.io.read import read_table
from curator.pipeline.stages import plan_checks
from curator.ruleset.binding import bind_schema

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

RULES = {
    "grounded": "grounded: [z], in: remark",
    "check": "check: y <= 3 * x",
    "reference": "reference: reference.csv, on: id, compare: z",
    "unique": "unique: [sample, T]",
    "distinct": "distinct: [x, z]",
    "series": "series: [S], by: [sample], along: T",
    "repeats_agree": "repeats_agree: z, by: [sample], tolerance: 1 decade",
    "correlation": "correlation: [x, y], expect: positive, method: pearson",
}
CASES = {
    **{kind: (f"rules: [{{name: {kind}, {RULES[kind]}}}]", []) for kind in RULE_KINDS},
    **{name: ("", [name]) for name in DETECTORS},
    "similar-samples": ("target: y", []),
    "boxplot": ("", []),
}
COLUMNS = "columns: {" + ", ".join(f"{name}: {{type: float}}" for name in "TSxyz") + "}"


@pytest.fixture(params=CASES)
def case(request, tmp_path):
    text, detectors = CASES[request.param]
    clusters = 8 * (request.param == "similar-samples")
    anomalies = f"anomalies: {{cells: false, clusters: {clusters}, detectors: {detectors}}}"
    (tmp_path / "reference.csv").write_text("id,z\ns20,1.5\ns55,1.5\n")
    (tmp_path / "rules.yaml").write_text("\n".join(["id: id", COLUMNS, text, anomalies]))
    return request.param, tmp_path / "rules.yaml"


@pytest.fixture
def table():
    rng, indices = np.random.default_rng(0), np.arange(60)
    x = rng.normal(10, 1, 60)
    table = pd.DataFrame(
        {
            "id": [f"s{item}" for item in indices],
            "doi": [f"10.1000/{item // 6}" for item in indices],
            "sample": [f"batch {item // 6}" for item in indices],
            "T": 300.0 + 50 * (indices % 6),
            "S": 100 + 10 * (indices % 6) + rng.random(60),
            "x": x,
            "y": 2 * x + rng.normal(0, 0.2, 60),
            "z": rng.uniform(1, 2, 60),
        }
    ).round(3)
    table["remark"] = [f"It measures {value} here." for value in table.z]
    table.loc[2, "S"] *= -1
    table.loc[9, ["x", "y"]] = 6.5, 60
    table.loc[20, "z"] *= 100
    table.loc[31, "T"] = table.loc[30, "T"]
    table.loc[45, ["x", "z"]] = table.loc[50, ["x", "z"]]
    table.loc[55, "z"] = np.nan
    return table


@pytest.mark.parametrize("rows", [0, 1])
def test_too_few_rows_produce_no_finding(case, table, rows):
    result = curator.curate(table[:rows], rules=case[1])
    assert len(result.clean) == rows
    assert result.audit.rule.tolist() == ([] if rows else ["empty-table"])


@pytest.mark.parametrize("value", [np.nan, 0.0, 1e300])
def test_missing_or_constant_columns(case, table, value):
    table[[*"TSxyz"]] = value
    result = curator.curate(table, rules=case[1])
    should_fail = case[0] in ("unique", "distinct", "reference", "grounded") and not np.isnan(value)
    assert (case[0] in set(result.audit.rule)) == should_fail
    assert len(result.clean) == len(table)


def test_the_order_of_rows_does_not_matter_and_the_input_is_unchanged(case, table):
    name, rules = case
    before = table.copy()
    findings = [
        curator.curate(item, rules=rules).audit.query("rule == @name", local_dict={"name": name})
        for item in (table, table.sample(frac=1, random_state=0))
    ]
    first, second = (sorted(zip(item.id, item.severity, strict=True)) for item in findings)
    assert first and first == second
    pd.testing.assert_frame_equal(table, before)


def test_checks_pickle_and_row_checks_are_partition_independent(case, table):
    parsed_table = read_table(table)
    dataset = Dataset.from_table(
        bind_schema(curator.load_rules(case[1]), parsed_table), parsed_table
    )
    partitions = [dataset.take(part) for part in np.split(np.arange(len(dataset)), 2)]
    for check in plan_checks(dataset.schema, "all"):
        row_check = pickle.loads(pickle.dumps(check))
        if isinstance(check, FittedCheck):
            row_check = pickle.loads(pickle.dumps(check.fit(dataset)[0]))
        if isinstance(row_check, RowCheck):
            unpartitioned_rows = (
                row_check.check_rows(dataset).sort_by_row().lines["row"].to_pylist()
            )
            partition_rows = [
                row_check.check_rows(partition).lines["row"].to_pylist() for partition in partitions
            ]
            assert unpartitioned_rows == sorted(partition_rows[0] + partition_rows[1])
