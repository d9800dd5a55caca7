from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import curator

EXAMPLE = Path(__file__).parents[2] / "datasets" / "thermoelectrics.csv"


def draft_column(cells, header="x"):
    (keys,) = curator.init(pd.DataFrame({header: cells})).rules["columns"].values()
    return keys


def list_checks(draft):
    return [rule["check"] for rule in draft.rules["rules"] if "check" in rule]


def test_the_draft_is_written_and_can_be_run(cli, tmp_path):
    path = tmp_path / "rules.yaml"
    assert "Packs that fit: thermoelectric" in cli("init", EXAMPLE, "-o", path).stdout
    assert path.read_text("utf-8") == cli("init", EXAMPLE).stdout
    content = yaml.safe_load(path.read_bytes())
    assert (content["group"], content["target"]) == ("doi", "ZT")
    assert content["columns"]["formula"]["type"] == "formula"
    assert content["columns"]["kappa"] == {
        "from": ["Thermal conductivity (W/mK)"],
        "type": "float",
        "unit": "W/mK",
        "missing": ["n/a"],
        "range": "(0, 20]",
    }
    assert {rule["check"].replace("T * PF", "PF * T") for rule in content["rules"]} == {
        "PF == S**2 * sigma",
        "ZT == PF * T / kappa",
    }
    result = curator.curate(EXAMPLE, path, rules_only=True)
    assert result.rejected.empty
    assert {30, 83, 103} <= set(result.audit.row[result.audit.stage == "relation"])


def test_suggested_pack_can_be_enabled(tmp_path):
    path = tmp_path / "rules.yaml"
    path.write_text(curator.init(EXAMPLE).text.replace("# extends", "extends"), "utf-8")
    assert curator.curate(EXAMPLE, path, rules_only=True).rejected["_row"].tolist() == [30, 83]


def test_a_file_is_replaced_only_by_force_and_the_table_never(cli, tmp_path):
    table, rules = tmp_path / "table.csv", tmp_path / "rules.yaml"
    table.write_text("x\n1\n2\n")
    rules.write_text("my edits")
    assert "--force" in cli("init", table, "-o", rules, status=2).stderr
    assert rules.read_text() == "my edits"
    cli("init", table, "-o", rules, "--force")
    assert "columns:" in rules.read_text()
    cli("init", table, "-o", table, "--force", status=2)
    assert table.read_text() == "x\n1\n2\n"


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("length (nm)", [8.4, 8.8, 9.2], "(0, 20]"),
        ("dose", [0, 3, 40.5], "[0, 100]"),
        ("rate", [1e-9, 1e-6, 0.03], "[0, 0.5]"),
        ("slope", [-3.2, 0.4, 1.1], "[-10, 10]"),
        ("depth", [-3.2, -0.4, -1.1], "[-10, 0]"),
        ("formation energy", [-3.2, -0.4, -1.1], "[-10, 10]"),
        ("occupancy", [0.2, 0.4, 0.45], "[0, 1]"),
        ("yield (%)", [12, 80.5, 64], "[0, 100]"),
        ("oven (°C)", [20, 400.5, 900], "[-273.15, 2000]"),
        ("flux", [2e7, 3.5e7, 9e7], "(0, 2e+08]"),
    ],
)
def test_range_keeps_the_sign_and_adds_a_margin(header, cells, expected):
    assert draft_column(cells, header)["range"] == expected


@pytest.mark.parametrize("outlier", [-2.5, 25000.5])
def test_outlier_is_flagged_and_does_not_widen_the_range(outlier):
    keys = draft_column([*np.linspace(1, 4, 200), outlier])
    assert (keys["range"], keys["on_fail"]) == ("(0, 10]", "flag")


def test_placeholders_bounds_and_words_among_numbers():
    keys = draft_column([*map(str, range(10, 40)), "-999", "n/a", "<5", "broken"])
    assert keys["missing"] == ["n/a", "-999"]
    assert (keys["range"], keys["limits"], keys["on_fail"]) == ("(0, 100]", "keep", "flag")


def test_units_in_cells_and_in_a_column():
    assert draft_column(["27 K", "300 K", "25 °C", "4.2 K"])["unit"] == "K"
    assert draft_column(["2H", "4H", "6H", "3H"])["type"] == "text"
    table = pd.DataFrame({"load": [1.5, 2.5, 3500], "load unit": ["kN", "kN", "N"]})
    keys = curator.init(table).rules["columns"]["load"]
    assert (keys["unit"], keys["unit_from"], keys["range"]) == ("kN", "load unit", "(0, 10]")


def test_misspelled_category_is_omitted():
    assert draft_column(["garnet"] * 5 + ["NO"] * 3 + ["Garnets"])["values"] == ["garnet", "NO"]


def test_the_id_is_a_name_rather_than_a_row_count():
    table = pd.DataFrame({"No": range(1, 13), "sample id": [f"{n:03}" for n in range(30, 18, -1)]})
    rules = curator.init(table).rules
    assert (rules["id"], rules["columns"]["sample_id"]["type"]) == ("sample_id", "text")


@pytest.fixture
def wires():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"U (V)": rng.uniform(1, 9, 80).round(2), "current (mA)": rng.uniform(5, 90, 80).round(1)}
    )
    table["power (W)"] = (table["U (V)"] * table["current (mA)"] / 1000).round(5)
    table["height (nm)"] = rng.uniform(10, 90, 80).round(1)
    table["mass (g)"] = (2.7 * table["height (nm)"]).round(2)
    table["wear"] = rng.uniform(1, 9, 80).round(2)
    table["life"] = (100 * np.exp(-table["wear"] / 3 + rng.normal(0, 0.15, 80))).round(1)
    return table


def test_equations_are_written_for_their_units(wires):
    wires.loc[6, "power (W)"] *= 10
    draft = curator.init(wires)
    assert list_checks(draft)[0] == "power == U * current"
    assert "in_unit(" in list_checks(draft)[1]
    assert "Holds in 79 of 80 rows. Exceptions: 7." in draft.text
    findings = curator.check(wires, draft.rules)
    assert set(findings.row) == {7}


def test_a_strong_correlation_is_offered_unless_an_equation_explains_it(wires):
    (rule,) = [rule for rule in curator.init(wires).rules["rules"] if "correlation" in rule]
    assert (rule["correlation"], rule["expect"]) == (["wear", "life"], "negative")


def test_shuffled_columns_yield_no_rules(wires):
    rng = np.random.default_rng(1)
    assert not curator.init(wires.apply(lambda cells: rng.permutation(cells))).rules["rules"]


YAML_SYNTAX_TEXTS = [
    "null",
    "a: b",
    "# x",
    "`",
    "x\nrules: []",
    "!!python/none",
    "*a",
    "<<",
    "pi",
    "in",
    "1",
]
TEXTS = st.sampled_from(
    [*YAML_SYNTAX_TEXTS, "T (K)", "T (°C)", "T", "\u2028", "\x85y", '"', "{x}", "\\"]
)
CELLS = TEXTS | st.text(max_size=6) | st.floats().map(str) | st.integers(-5, 5).map(str)


@settings(max_examples=25)
@given(
    st.lists(TEXTS | st.text(max_size=6), min_size=1, max_size=4),
    st.lists(CELLS, min_size=4, max_size=12),
)
def test_arbitrary_text_round_trips_through_yaml(tmp_path_factory, headers, cells):
    rows = [
        [cells[(row * (index + 1)) % len(cells)] for index in range(len(headers))]
        for row in range(8)
    ]
    table = pd.DataFrame(rows, columns=headers)
    path = tmp_path_factory.mktemp("draft") / "rules.yaml"
    draft = curator.init(table, path)
    written = yaml.load(path.read_bytes(), yaml.BaseLoader)
    assert (written["columns"] or {}) == draft.rules["columns"]
    assert curator.curate(table, path, rules_only=True).rejected.empty
