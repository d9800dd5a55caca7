"""The `composition` declaration, on synthetic alloys and glasses."""

import pandas as pd
import pytest

import curator
from curator.errors import RuleError
from curator.learn import encode, predict, train

STEELS = pd.DataFrame(
    {
        "Cr (wt%)": ["18", "12", "180", "60", "17-19"],
        "ni": ["8", "<0.1", "8", "55", "8"],
        "strength": [500, 600, 700, 800, 900],
    }
)
STEEL = {"columns": ["Cr (wt%)", "ni"], "basis": "wt%", "balance": "Fe"}


def test_sum_over_the_total_is_flagged():
    findings = curator.check(STEELS, {"composition": STEEL})
    findings = findings[findings.rule == "composition"]
    assert findings.row.tolist() == [3, 4]
    assert findings.column.fillna("").tolist() == ["Cr (wt%)", ""]


def test_oxides_must_reach_the_total():
    table = pd.DataFrame({"SIO2": [70, 60, 99], "NA2O": [29, 30, None], "LOI": [1, 1, None]})
    declaration = {"columns": list(table), "basis": "wt%", "on_fail": "reject"}
    result = curator.curate(table, {"composition": declaration}, rules_only=True)
    assert result.clean["SIO2"].tolist() == [70, 99]


def test_rules_use_the_composition_as_the_formula(tmp_path):
    rule = {"name": "stainless", "check": "fraction(formula, 'Cr') > 0.15", "on_fail": "reject"}
    rules = curator.load_rules({"composition": STEEL, "rules": [rule]})
    result = curator.curate(STEELS, rules, rules_only=True)
    assert result.rejected["strength"].tolist() == [600]
    rules.to_pandera().validate(result.clean)
    result.save(tmp_path / "run")
    assert (tmp_path / "run/report.html").exists()


def test_run_is_encoded_in_atomic_fractions(tmp_path):
    curator.curate(STEELS, {"composition": STEEL}, rules_only=True).save(tmp_path / "run")
    features = encode(tmp_path / "run").added
    moles = {"Cr": 18 / 51.996, "Ni": 8 / 58.693, "Fe": 74 / 55.845}
    expected = {symbol: amount / sum(moles.values()) for symbol, amount in moles.items()}
    assert features.iloc[0][list(moles)].to_dict() == pytest.approx(expected, rel=1e-4)
    assert len(features.dropna()) == 2  # the other rows have no single valid composition


def test_model_predicts_from_the_same_columns(tmp_path):
    table = pd.DataFrame(
        [(cr, ni, 300 + 10 * cr) for cr in range(10, 22) for ni in (2, 5, 8)], columns=list(STEELS)
    )
    run = curator.curate(table, {"composition": STEEL}, rules_only=True)
    train(run, "strength", model="ridge").save(tmp_path / "model")
    predicted = predict(tmp_path / "model", pd.DataFrame({"Cr (wt%)": [12.5, 19.5], "ni": 4})).added
    assert predicted.iloc[:, 0].tolist() == pytest.approx([425, 495], abs=10)


def test_stated_balance_and_ppm_are_used():
    table = pd.DataFrame({"Al": ["bal.", "90"], "Cu": [4, 4], "B (ppm)": [10_000, 0]})
    declaration = {"columns": list(table), "basis": "at%", "balance": "Al"}
    result = curator.curate(table, {"composition": declaration}, rules_only=True)
    assert result.audit.query("rule == 'composition'").row.tolist() == [2]
    assert encode(result).added["Al"].iloc[0] == pytest.approx(0.95)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"columns": ["strength"]}, "names no element"), ({"balance": "iron"}, "not a formula")],
)
def test_invalid_declaration_is_refused(change, message):
    with pytest.raises(RuleError, match=message):
        curator.load_rules({"composition": STEEL | change})
