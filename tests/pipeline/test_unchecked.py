"""Data that was not checked does not pass. All tables are synthetic."""

import json

import pandas as pd
import pytest

import curator

HEADERS = "formula,T (K),Seebeck (uV/K),sigma (S/cm),kappa (W/mK),ZT"


def build_table(headers=HEADERS, row_count=24):
    """Rows that satisfy ZT = S² σ T / κ in the units of HEADERS."""
    rows = []
    for index in range(row_count):
        kelvin, seebeck, sigma, kappa = 300 + 5 * index, 120 + 2 * index, 700 - 5 * index, 1.6
        figure_of_merit = (seebeck * 1e-6) ** 2 * sigma * 100 * kelvin / kappa
        rows.append(f"SnTe,{kelvin},{seebeck},{sigma},{kappa},{figure_of_merit:.3f}")
    return "\n".join([headers, *rows, ""])


UNCHECKED = {
    "rule mismatch": (build_table(HEADERS.replace("S/cm", "S/m")), "figure-of-merit"),
    "column mismatch": ("formula,ZT\nSnTe,-1\nPbTe,-2\nGeTe,-0.5\n", "ZT"),
    "only column mismatch": ("ZT\n-1\n-2\n-0.5\n", "ZT"),
    "no rows": (HEADERS + "\n", "empty-table"),
    "empty cells": (HEADERS + "\nSnTe,300,,,,\nPbTe,400,,,,\n", "no-rule-evaluated"),
    "other columns": ("formula,hardness\nSnTe,3\nPbTe,4\n", "no-rule-evaluated"),
    "no units": ("formula,Seebeck,sigma\nSnTe,30,700\nPbTe,200,400\n", "no-rule-evaluated"),
}


@pytest.mark.parametrize("name", ["t.csv", "t*.csv"], ids=["file", "partitions"])
@pytest.mark.parametrize("case", UNCHECKED)
def test_check_fails_and_run_warns(cli, tmp_path, case, name):
    text, rule = UNCHECKED[case]
    (tmp_path / "t.csv").write_text(text)
    arguments = (tmp_path / name, "-r", "thermoelectric")
    assert f"Failed: {rule} (not checked)." in cli("check", *arguments, status=1).stdout
    findings = curator.check(tmp_path / name, "thermoelectric")
    assert findings.query("severity == 'warning'").rule.tolist() == [rule]
    stdout = cli("run", *arguments, "--rules-only", "-o", tmp_path / "out").stdout
    page = (tmp_path / "out/report.html").read_text("utf-8")
    for output in (stdout, page):
        assert "not fully checked" in output and "Nothing needs" not in output
    first_finding = json.loads((tmp_path / "out/audit.jsonl").read_bytes().splitlines()[0])
    assert (first_finding["rule"], first_finding["severity"], first_finding["row"]) == (
        rule,
        "warning",
        None,
    )


@pytest.mark.parametrize(
    ("true_unit", "header_unit", "option"),
    [("S/cm", "S/m", "sigma=S/cm"), ("uV/K", "mV/K", "S=µV/K"), ("(K)", "(degC)", "T=K")],
)
def test_mismatch_names_the_unit_that_resolves_it(cli, tmp_path, true_unit, header_unit, option):
    (tmp_path / "t.csv").write_text(build_table(HEADERS.replace(true_unit, header_unit)))
    arguments = ("check", tmp_path / "t.csv", "-r", "thermoelectric")
    assert f"holds with --unit {option}" in cli(*arguments, status=1).stdout
    assert "Passed." in cli(*arguments, "--unit", option, "--strict").stdout


def test_decision_accepts_a_mismatch(cli, tmp_path):
    (tmp_path / "t.csv").write_text(UNCHECKED["rule mismatch"][0])
    decision = "{whole_table: true, rule: figure-of-merit, keep: true}"
    (tmp_path / "d.yaml").write_text(f"version: 1\ndecisions: [{decision}]")
    arguments = ("-r", "thermoelectric", "--decisions", tmp_path / "d.yaml")
    assert "Passed." in cli("check", tmp_path / "t.csv", *arguments).stdout


def test_strict_fails_on_a_warning(cli, tmp_path):
    (tmp_path / "t.csv").write_text("formula,ZT\nSnTe,0.5\nPbTe,7\n")
    arguments = ("check", tmp_path / "t.csv", "-r", "thermoelectric")
    assert "Passed." in cli(*arguments).stdout
    assert "Failed" in cli(*arguments, "--strict", status=1).stdout
    cli(*arguments, "--strict", "--json", status=1)


def test_formulas_alone_pass_the_common_pack(cli, tmp_path):
    (tmp_path / "t.csv").write_text("formula,hardness\nSnTe,3\nPbTe,4\n")
    assert "Passed." in cli("check", tmp_path / "t.csv", "-r", "common", "--strict").stdout


def test_run_does_not_report_success_while_a_rule_needs_a_unit(run):
    table = build_table(HEADERS.replace(" (S/cm)", ""))
    stdout = run(table, "extends: [thermoelectric]").text
    assert "pass --unit" in stdout and "Nothing needs" not in stdout


@pytest.mark.parametrize(("on_fail", "expected"), [("reject", None), ("blank", "b")])
def test_check_localizes_a_cell_only_for_blank_rules(on_fail, expected):
    table = pd.DataFrame(
        {"a": [20.5 + n for n in range(25)], "b": [3.1 + n / 10 for n in range(25)]}
    )
    table.insert(0, "product", (table.a * table.b).round(2))
    table.loc[7, "b"] = 38.0
    rules = {"rules": [{"name": "area", "check": "product == a * b", "on_fail": on_fail}]}
    assert curator.curate(table, rules, rules_only=True).audit.column.tolist() == ["b"]
    (column,) = curator.check(table, rules).column
    assert (None if pd.isna(column) else column) == expected
