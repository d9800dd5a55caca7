from functools import cache
from itertools import permutations
from pathlib import Path

import pandas as pd
import pytest
import yaml

import curator
from curator.api import summarize_check
from curator.config.packs import list_packs

CASES = yaml.safe_load(Path(__file__).with_name("rule_cases.yaml").read_text("utf-8"))
MULTI_ROW_RULES = {"cell-not-copied", "curves", "larger-ions", "wider-bottlenecks"}
load_pack = cache(curator.load_rules)


def count_outcomes(pack, rule, rows):
    table = pd.DataFrame(rows).dropna(axis="columns", how="all").astype(str)
    counts = summarize_check(table, load_pack(pack)).findings.counts
    return counts[rule, "passed"], counts[rule, "failed"]


@pytest.mark.parametrize(
    ("pack", "rule"), [(pack, rule) for pack in CASES for rule in CASES[pack]["rules"]]
)
def test_rule_passes_valid_row_and_fails_invalid_row(pack, rule):
    case = CASES[pack]["rules"][rule]
    valid_row = CASES[pack]["row"] | case.get("with", {})
    assert count_outcomes(pack, rule, [valid_row]) == (1, 0)
    assert count_outcomes(pack, rule, [valid_row | case["bad"]]) == (0, 1)


def test_a_cell_cannot_be_the_same_at_two_temperatures():
    cold, hot = {"a": 9.186, "c": 22.181, "T": 25}, {"a": 9.199, "c": 22.47, "T": 300}
    assert count_outcomes("nasicon", "cell-not-copied", [cold, hot]) == (2, 0)
    assert count_outcomes("nasicon", "cell-not-copied", [cold, cold | {"T": 300}]) == (0, 2)


@pytest.mark.parametrize(("middle", "rows"), [(-160, []), (160, [4])])
def test_a_curve_keeps_its_sign(middle, rows):
    seebeck = [-130, -141, -150, middle, -169, -177, -184]
    table = pd.DataFrame({"formula": "PbTe", "T (K)": range(300, 650, 50), "S (μV/K)": seebeck})
    audit = curator.curate(table, load_pack("thermoelectric"), rules_only=True).audit
    assert audit.loc[audit.rule == "curves", "row"].tolist() == rows


@pytest.mark.parametrize(
    ("order", "failing"), [(1, []), (-1, ["larger-ions", "wider-bottlenecks"])]
)
def test_nasicon_trends(order, failing):
    rising = pd.Series(range(20)) / 20
    causes = {"avg_Radius_M": 0.6 + rising / 5, "Min_BT": 2 + rising / 4}
    effects = pd.DataFrame({"V": 1400 + 300 * rising, "barrier": 1.5 - rising / 2})[::order]
    table = effects.reset_index(drop=True).assign(**causes)
    audit = curator.curate(table, load_pack("nasicon"), rules_only=True).audit
    assert audit.loc[audit.severity == "warning", "rule"].tolist() == failing


@pytest.mark.parametrize("pack", list_packs())
def test_every_rule_has_a_reason_and_a_test(pack):
    content = yaml.safe_load(list_packs()[pack].read_text("utf-8"))
    assert content["description"]
    assert all(rule["why"].endswith(".") for rule in content["rules"])
    assert {rule["name"] for rule in content["rules"]} - MULTI_ROW_RULES == {*CASES[pack]["rules"]}


def test_no_pack_replaces_a_rule_of_another():
    names = [rule for pack in CASES.values() for rule in pack["rules"]]
    assert len(names) == len(set(names))


def test_packs_agree_on_the_columns_that_they_share():
    for first_pack, second_pack in permutations(map(load_pack, list_packs()), 2):
        for name in first_pack.columns.keys() & second_pack.columns.keys():
            first_spec, second_spec = first_pack.columns[name], second_pack.columns[name]
            assert (first_spec.type, first_spec.unit) == (second_spec.type, second_spec.unit), name


def test_two_packs_apply_to_one_table():
    row = CASES["crystal"]["row"] | {"E": 39.9, "B": 24.9, "G": 14.9, "density": 21.63}
    findings = curator.check(pd.DataFrame([row]), ["crystal", "mechanical"])
    assert set(findings.rule) == {"cell-density", "youngs-modulus"}


@pytest.mark.parametrize(
    "formula", ["Li3P", "LiAlH4", "Li4P2S6", "Li2SO4", "Li2O2", "LiMn2O4", "Li22Si5", "Li3N"]
)
def test_unusual_valences_pass(formula):
    table = pd.DataFrame({"formula": [formula], "ionic conductivity (S/cm)": [1e-5]})
    assert curator.check(table, load_pack("ionic-conductor")).empty


@pytest.mark.parametrize(
    "cell",
    [
        ("Im-3m", 2.482, 2.482, 2.482, 109.471, 109.471, 109.471),  # primitive
        ("I4/mmm", 3.8688, 3.86885, 13.2, 90, 90, 90),
        ("I4/mmm", 3.78, 3.78, 7.12, 105.394, 105.394, 90),  # reduced
        ("R-3m", 4.96, 4.96, 4.96, 32.99, 32.99, 32.99),  # rhombohedral axes
        ("P6_3/mmc", 5.21, 3.21, 3.21, 120, 90, 90),  # the sixfold axis first
        ("P 1 1 21/b", 5.1, 6.2, 7.3, 90, 90, 101.5),
    ],
)
def test_alternative_unit_cell_settings_pass(cell):
    table = pd.DataFrame([cell], columns=["space group", "a", "b", "c", "alpha", "beta", "gamma"])
    assert curator.check(table, load_pack("crystal")).empty
