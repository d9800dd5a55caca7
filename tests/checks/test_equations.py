import numpy as np
import pandas as pd
import pytest

import curator


def find_failing_rows(table, check, columns=None, **keys):
    rules = {"columns": columns or {}, "rules": [{"name": "r", "check": check, **keys}]}
    return curator.check(pd.DataFrame(table), rules).query("rule == 'r'").row.tolist()


@pytest.mark.parametrize(
    ("table", "check", "rows"),
    [
        # 1.5 squared may be anything from 2.1025 to 2.4025.
        ({"a": ["1.5"] * 4, "s": ["2.11", "2.40", "2.09", "2.41"]}, "s == a * a", [3, 4]),
        ({"a": ["1.5"], "z": ["0.01"]}, "z == a - a", [1]),
        ({"a": ["1"], "b": ["2"]}, "a == b", [1]),
        ({"a": ["0.987", "0.912", "1"], "b": ["0.987", "0.912", "0.700"]}, "a == b", [3]),
        ({"a": ["9.186(4)", "9.186"], "b": ["9.189", "9.189"]}, "a == b", [2]),
        (
            {"a": ["3.8688", "3.8688"], "b": ["3.86885", "3.86895"], "c": ["3.8688", "3.8688"]},
            "a == b == c",
            [2],
        ),
        ({"a": [1.0, None, 1.0], "b": [0.0, 1.0, 2.0]}, "a / b > 5", [3]),
        ({"a": [None, 1.0, -1.0]}, "missing(a) or a > 0", [3]),
        (
            {"r(B) (Å)": [1.0, -1.0], "yield": [1, 1], "µ": [1, 1]},
            "`r(B) (Å)` * yield * µ > 0",
            [2],
        ),
        ({"kind": ["a", "b", "c"]}, "kind in ['a', 'c']", [2]),
        ({"ok": ["TRUE", "false"], "x": [1, 1]}, "ok == (x > 0)", [2]),
        ({"f": ["NaCl", "KCl", "CsI", "Sc2O3"]}, "not contains(f, 'K', 'Cs')", [2, 3]),
        ({"f": ["Na3Zr2(SiO4)2PO4"] * 2, "n": [12, 8]}, "amount(f, 'O') == n", [2]),
        ({"f": ["TiO2", "TiO2"], "g": ["O4Ti2", "Ti2O3"]}, "g == scaled(f, 2)", [2]),
        ({"sg": ["Fm-3m", "R-3c"]}, "crystal_system(sg) == 'cubic'", [2]),
    ],
)
def test_expressions(table, check, rows):
    assert find_failing_rows(table, check) == rows


def test_integer_columns_are_exact():
    table = {"n": [2], "x": ["2.3"]}
    assert find_failing_rows(table, "n == x") == []
    assert find_failing_rows(table, "n == x", {"n": {"type": "int"}}) == [1]


@pytest.mark.parametrize(
    ("tolerance", "rows"),
    [("0.5", [2, 3, 4]), ("10%", [3, 4]), ("1.5 + 10%", [4]), ("1 decade", [])],
)
def test_tolerance(tolerance, rows):
    assert (
        find_failing_rows(
            {"a": [10.41, 10.91, 12.41, 99.01], "b": [10.01] * 4}, "a == b", tolerance=tolerance
        )
        == rows
    )


def test_when_limits_the_rows_that_are_evaluated(run):
    output = run(
        "sg,a,c\nFm-3m,4.1,4.1\nFm-3m,4.1,5.2\nP4mm,4.1,5.2\n",
        """rules: [{name: cubic, when: 'crystal_system(sg) == "cubic"', check: a == c}]""",
    )
    assert output.manifest["rules"]["cubic"] == {"passed": 1, "failed": 1, "not_evaluated": 1}


def test_equations_are_evaluated_in_consistent_units():
    # (200 µV/K)² x 1000 S/cm x 500 K / 2 W/mK = 1
    table = {
        "S (mV/K)": [0.200] * 2,
        "sigma (S/m)": [1e5] * 2,
        "T (°C)": [226.85] * 2,
        "kappa": [2.001] * 2,
        "ZT": [1.001, 0.454],
    }
    units = {"S": "uV/K", "sigma": "S/cm", "T": "degC", "kappa": "W/mK"}
    columns = {name: {"unit": unit} for name, unit in units.items()}
    assert find_failing_rows(table, "ZT == S**2 * sigma * T / kappa", columns, tolerance="1%") == [
        2
    ]


def test_a_density_needs_no_constant():
    table = {"f": ["NaCl"] * 2, "Z": [4, 4], "a": [5.640] * 2, "density": [2.164, 2.5]}
    columns = {
        "f": {"type": "formula"},
        "Z": {"type": "int"},
        "a": {"unit": "Å"},
        "density": {"unit": "g/cm3"},
    }
    assert find_failing_rows(table, "density == Z * molar_mass(f) / a**3", columns) == [2]


@pytest.mark.parametrize("check", ["gap == E", "gap == E / 1000"])
def test_rule_without_units_uses_header_units_or_explicit_factors(check):
    assert find_failing_rows(
        {"gap (eV)": [1.12, 0.66, 1.42], "E (meV)": [1120, 660, 1240]}, check
    ) == [3]


def build_unit_cell_table():
    rng = np.random.default_rng(1)
    a, c = rng.uniform(8.5, 9.2, 40).round(3), rng.uniform(21, 23, 40).round(3)
    return pd.DataFrame(
        {"a": a, "c": c, "V": (3**0.5 / 2 * a**2 * c).round(2), "ratio": (c / a).round(4)}
    )


VOLUME = {"name": "volume", "check": "V == sqrt(3) / 2 * a**2 * c"}
RATIO = {"name": "ratio", "check": "ratio == c / a"}


def curate_with_rules(frame, *rules):
    result = curator.curate(frame, {"rules": list(rules)}, rules_only=True)
    return result, result.audit.query("severity != 'info'")


@pytest.mark.parametrize(
    ("column", "factor"), [("a", 1.03), ("c", 10), ("V", 0.1), ("ratio", -1), ("a", 0)]
)
def test_failing_rules_become_one_finding_on_the_wrong_cell(column, factor):
    frame = build_unit_cell_table()
    true_value = frame.loc[7, column]
    frame.loc[7, column] = round(true_value * factor, 4)
    _, findings = curate_with_rules(frame, VOLUME, RATIO)
    assert findings[["row", "column"]].to_numpy().tolist() == [[8, column]]
    assert float(findings.suggestion.item()) == pytest.approx(true_value, rel=2e-4)


def test_repair_applies_suggestion_and_names_entry_error():
    frame = build_unit_cell_table()
    frame.loc[3, "V"] = round(frame.loc[3, "V"] * 10, 1)
    result, findings = curate_with_rules(frame, VOLUME | {"on_fail": "repair"})
    pd.testing.assert_frame_equal(result.clean, build_unit_cell_table())
    assert "slipped decimal point" in findings.message.item()


def test_a_tie_names_the_candidates_and_repairs_none():
    frame = pd.DataFrame({"x": [1.13, 1.52, 1.91, 1.35, 1.74], "y": [1.13, 1.52, 1.91, 1.61, 1.74]})
    result, findings = curate_with_rules(
        frame, {"name": "same", "check": "x == y", "on_fail": "repair"}
    )
    assert findings.column.isna().item() and sorted(findings.related.item()["columns"]) == [
        "x",
        "y",
    ]
    assert result.rejected._row.tolist() == [4]


def test_error_propagated_to_derived_column_is_localized():
    frame = build_unit_cell_table()
    frame.loc[5, "c"] = round(frame.loc[5, "c"] * 10, 2)
    frame["ratio"] = (frame.c / frame.a).round(4)
    _, findings = curate_with_rules(frame, VOLUME, RATIO)
    assert findings.column.item() == "c" and "recompute" in findings.message.item()


def test_out_of_range_cell_is_one_finding_with_solved_value():
    frame = build_unit_cell_table()
    true_value, frame.loc[2, "V"] = frame.loc[2, "V"], -999
    findings = curator.curate(
        frame, {"columns": {"V": {"range": [0, 1e4]}}, "rules": [VOLUME]}, rules_only=True
    ).audit
    assert findings.rule.tolist() == ["V"]
    assert float(findings.suggestion.item()) == pytest.approx(true_value, abs=0.01)


def test_unique_keeps_the_first_copy_and_flags_rows_that_differ(run):
    table = (
        "f,T,k\nTiO2,300,1.5\nO2Ti,300.0,1.50\nZnO,300,2\nZnO,300,3\nα-Fe2O3,300,1\nγ-Fe2O3,300,1\n"
    )
    output = run(table, "columns: {f: {type: formula}}\nrules: [{name: once, unique: [f, T]}]")
    assert [(line["row"], line["action"], line["related"]["rows"]) for line in output.alarms] == [
        (2, "rejected", [1]),
        (3, "flagged", [4]),
        (4, "flagged", [3]),
    ]


def test_distinct_finds_copied_cells(run):
    table = "a,c,T\n9.1,22.3,25\n9.1,22.3,300\n8.8,21.0,25\n8.8,21.0,25\n9.1,22.4,600\n"
    output = run(table, "rules: [{name: copied, distinct: [a, c], when_differs: T}]")
    assert [(line["row"], line["column"], line["action"]) for line in output.alarms] == [
        (1, "a", "flagged"),
        (2, "a", "flagged"),
    ]


@pytest.mark.parametrize("check", ["share == rho / full", "share == 100 * rho / full"])
def test_percentage_rule_with_or_without_factor_100(check):
    table = {"rho": [5.70, 5.88, 5.10], "full": [6.01] * 3, "share": [94.8, 97.8, 48.9]}
    assert find_failing_rows(table, check, {"share": {"unit": "%"}}) == [3]


def test_equal_numbers_in_other_units_are_not_equal():
    assert find_failing_rows({"gap (eV)": [1.12], "E (meV)": [1.12]}, "gap == E") == [1]


@pytest.mark.parametrize("check", ["hot == cold + rise", "rise == hot - cold"])
def test_differences_of_celsius(check):
    table = {"cold": [20.5, 25.5, 20.5], "rise": [100.1] * 3, "hot": [120.6, 125.6, 393.8]}
    assert find_failing_rows(table, check, {name: {"unit": "degC"} for name in table}) == [3]


def test_a_rule_that_no_row_passes_repairs_nothing():
    result, _ = curate_with_rules(
        build_unit_cell_table()[:4], {"name": "r", "check": "V == a**2 * c", "on_fail": "repair"}
    )
    assert result.clean.empty and result.audit.suggestion.isna().all()


@pytest.mark.parametrize(
    "rule", [{"check": "kind > 3"}, {"check": "x"}, {"series": "x", "by": "x", "along": "kind"}]
)
def test_a_rule_cannot_pass_by_not_reading_its_column(rule):
    with pytest.raises(curator.RuleError):
        curator.check(
            pd.DataFrame({"kind": ["a", "b"], "x": [2, 3]}), {"rules": [{"name": "r", **rule}]}
        )


def test_cells_that_a_rule_cannot_read_are_reported():
    findings = curator.check(
        pd.DataFrame({"gap": ["33.7", "wide", "3..x"]}),
        {"rules": [{"name": "r", "check": "gap < 10"}]},
    )
    assert findings.rule.tolist() == ["r", "not-a-number", "not-a-number"]


def test_count_and_derived_value_are_both_candidates():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"Z": [4, 4, 4, 2, 4, 8, 4, 4, 1, 4, 4, 3], "m": rng.uniform(0.5, 2, 12).round(3)}
    )
    frame["density"], frame.loc[11, "Z"] = (frame.Z * frame.m).round(3), 6
    rules = {
        "columns": {"Z": {"type": "int"}},
        "rules": [{"name": "r", "check": "density == Z * m"}],
    }
    (line,) = curator.curate(frame, rules, rules_only=True).audit.itertuples()
    assert line.column == "Z" or "Z" in line.related["columns"]


def test_repair_is_never_a_missing_value_token():
    frame = pd.DataFrame({"x": [1.0, 2.0, 0.04], "y": [2.0, 2.0, -0.04], "z": [3, 4, 4.54]})
    rules = {
        "columns": {"z": {"type": "int", "missing": 0, "on_fail": "repair"}},
        "rules": [{"name": "r", "check": "z == x + y"}],
    }
    assert curator.curate(frame, rules, rules_only=True).clean.z.tolist() == [3, 4]
