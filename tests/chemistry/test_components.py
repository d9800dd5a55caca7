"""Composites and dopants keep every component."""

import pandas as pd
import pytest

from curator import curate, parse_formula


def curate_formula(text):
    return curate(pd.DataFrame({"formula": [text, "Fe2O3", "NaCl"]}), "common", rules_only=True)


@pytest.mark.parametrize(
    "text", ["WS2 composite", "α-MnO2 nanocomposites", "GaN heterostructure", "Si composite anode"]
)
def test_composite_with_unnamed_component_is_flagged_and_unchanged(text):
    result = curate_formula(text)
    assert result.clean["formula"][0] == text
    (record,) = result.audit.itertuples()
    assert record.severity == "warning"
    assert "second component" in record.message


def test_composite_with_named_components_drops_only_the_word():
    assert curate_formula("SnO2/C composite").clean["formula"][0] == "SnO2/C"


def test_dopant_percentage_may_follow_its_symbol_without_a_space():
    expected = {"Zn": 0.97, "S": 0.97, "Mn": 0.02, "Cu": 0.01}
    assert parse_formula("ZnS:Mn2%,Cu1%").composition == pytest.approx(expected)


@pytest.mark.parametrize(
    ("other_texts", "expected"),
    [(["GAAS", "ZNO"], ["Co"]), (["CO2", "H2O"], []), (["CoO", "ZnO"], [])],
)
def test_two_capitals_are_flagged_only_in_a_column_that_lost_its_case(other_texts, expected):
    result = curate(pd.DataFrame({"formula": ["CO", *other_texts]}), "common", rules_only=True)
    assert result.clean["formula"][0] == "CO"
    assert result.audit.query("old == 'CO'")["suggestion"].tolist() == expected
