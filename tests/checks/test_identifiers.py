"""Identifiers, with and without a rule. The tables are synthetic; the CAS numbers are real."""

import pandas as pd
import pytest

import curator
from curator.errors import RuleError

SUBSTANCES = {
    "7732-18-5": "water",
    "64-17-5": "ethanol",
    "67-56-1": "methanol",
    "71-43-2": "benzene",
    "108-88-3": "toluene",
    "67-64-1": "acetone",
    "110-54-3": "hexane",
    "7647-14-5": "sodium chloride",
}
DOIS = [f"10.1000/example.{number}" for number in range(8)]
INCHIKEYS = [f"{letter * 14}-UHFFFAOYSA-N" for letter in "ABCDEFGH"]
DATABASE_IDS = [f"mp-{number}" for number in range(140, 148)]


def list_warnings(findings, rule):
    selected = findings[(findings.rule == rule) & (findings.severity != "info")]
    return list(zip(selected.row, selected.suggestion.fillna(""), strict=True))


@pytest.mark.parametrize(
    ("valid", "cell", "suggestion"),
    [
        (SUBSTANCES, "7440-59-8", ""),  # several single edits restore the check digit
        (SUBSTANCES, "7440597", "7440-59-7"),
        (SUBSTANCES, "7440–59–7", "7440-59-7"),
        (SUBSTANCES, "744O-59-7", "7440-59-7"),
        (SUBSTANCES, "7440-09-07 00:00:00", "7440-09-7"),
        (SUBSTANCES, "9/7/7440", "7440-09-7"),
        (SUBSTANCES, "1975-05-08", "75-05-8"),
        ([cas.replace("-", "") for cas in SUBSTANCES], "7440598", ""),
        (DOIS, "0.1000/abc", "10.1000/abc"),
        (DOIS, "10.1000/abc.", "10.1000/abc"),
        (DOIS, "10.1000", ""),
        (INCHIKEYS, "xlyofnoqvpjjnp-uhfffaoysa-n", "XLYOFNOQVPJJNP-UHFFFAOYSA-N"),
        (INCHIKEYS, "XLYOFNOQVPJJN-UHFFFAOYSA-N", ""),
        (DATABASE_IDS, "mp_149", "mp-149"),
    ],
)
def test_invalid_identifier_is_flagged(audit, valid, cell, suggestion):
    findings = audit(pd.DataFrame({"id": [*valid, cell]}))
    assert list_warnings(findings, "identifier") == [(9, suggestion)]
    assert findings.new.isna().all()


@pytest.mark.parametrize("cell", ["", "n/a", "mixture", "64-17-5; 67-56-1", "0000064-17-5"])
def test_deliberate_entry_gets_no_warning(audit, cell):
    findings = audit(pd.DataFrame({"CAS": [*SUBSTANCES, cell], "x": range(9)}))
    assert list_warnings(findings, "identifier") == []


def test_dates_are_not_cas_numbers(audit):
    table = pd.DataFrame({"date": [f"2020-03-{day:02}" for day in range(1, 29)]})
    assert audit(table).empty


def test_cell_that_breaks_the_pattern_is_flagged(audit):
    codes = [f"AB-{number}" for number in range(100, 200)]
    table = pd.DataFrame({"sample": [*codes, "AB-2O1", "AB_202", "AB-203b"]})
    assert list_warnings(audit(table), "pattern") == [(101, "AB-201"), (102, "AB-202")]


def test_identifier_of_two_substances_is_flagged(audit):
    rows = [*SUBSTANCES.items(), ("64-17-5", "Ethanol"), ("64-17-5", "octane")]
    findings = audit(pd.DataFrame(rows, columns=["CAS", "name"]))
    assert list_warnings(findings, "identifier-conflict") == [(10, "")]


def test_table_of_synonyms_has_no_conflict(audit):
    rows = [*SUBSTANCES.items(), *((cas, f"solvent {cas}") for cas in SUBSTANCES)]
    findings = audit(pd.DataFrame(rows, columns=["CAS", "name"]))
    assert list_warnings(findings, "identifier-conflict") == []


def test_declared_type_repairs_or_rejects():
    table = pd.DataFrame({"cas": ["64-17-5", "7440-09-07", "64-17-6"]})
    rules = curator.load_rules({"columns": {"cas": {"type": "cas", "on_fail": "repair"}}})
    result = curator.curate(table, rules, rules_only=True)
    assert result.clean["cas"].tolist() == ["64-17-5", "7440-09-7"]
    rules.to_pandera().validate(result.clean)


def test_declared_pattern_matches_the_whole_cell():
    table = pd.DataFrame({"lot": ["L12", "L12x", "xL12"]})
    assert curator.check(table, {"columns": {"lot": {"pattern": r"L\d+"}}}).row.tolist() == [2, 3]
    with pytest.raises(RuleError, match="pattern"):
        curator.load_rules({"columns": {"lot": {"pattern": "L("}}})
