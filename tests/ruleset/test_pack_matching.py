"""Matching of packs to unfamiliar headers, units and columns."""

from functools import cache

import pandas as pd
import pytest

import curator
from curator.api import summarize_check

load_pack = cache(curator.load_rules)


def bind_pack(pack, cells, **options):
    return summarize_check(pd.DataFrame(cells), load_pack(pack), **options).schema


@pytest.mark.parametrize(
    ("pack", "header", "name", "unit"),
    [
        ("thermoelectric", "Seebeck coefficient, S (μV K−1)", "S", "μV K−1"),
        ("thermoelectric", "SeebeckCoefficient [V/K]", "S", "V/K"),
        ("thermoelectric", "Electrical Resistivity (Ohm cm)", "rho", "Ohm cm"),
        ("thermoelectric", "Thermal conductivity κ (W/m K)", "kappa", "W/m K"),
        ("thermoelectric", r"$\kappa_{L}$ (W/mK)", "kappa_lattice", "W/mK"),
        ("thermoelectric", "κ<sub>tot</sub> (W/mK)", "kappa", "W/mK"),
        ("thermoelectric", "Figure of merit (zT)", "ZT", None),
        ("ionic-conductor", "σ at 25 °C (mS/cm)", "conductivity", "mS/cm"),
        ("ionic-conductor", "RT ionic conductivity [S/cm]", "conductivity", "S/cm"),
        ("ionic-conductor", "Activation energy Ea (kJ/mol)", "Ea", "kJ/mol"),
        ("crystal", "a (Å)", "a", "Å"),
        ("crystal", "β (°)", "beta", "°"),
        ("crystal", "symmetry.number", "space_group_no", None),
        ("mechanical", "Young’s Modulus, E (GPa)", "youngs_modulus", "GPa"),
        ("mechanical", "Ultimate tensile strength (UTS) (MPa)", "tensile_strength", "MPa"),
        ("band-gap", "Bandgap (eV)", "gap", "eV"),
        ("band-gap", "Band gap (HSE06) [eV]", "hybrid_gap", "eV"),
        ("band-gap", "Eg (exp.)", "gap", "eV"),
        ("battery", "Specific capacity (mAh g-1)", "capacity", "mAh g-1"),
        ("superconductor", "critical_temp", "Tc", "K"),
        ("superconductor", "$T_c$ (K)", "Tc", "K"),
    ],
)
def test_common_header_variants_match(pack, header, name, unit):
    column = bind_pack(pack, {header: ["1", "2"]}).columns_by_name[name]
    assert (column.header, column.unit and column.unit.text) == (header, unit)


@pytest.mark.parametrize(
    "header", ["Sintering temperature (K)", "Hall coefficient", "ZT error", "log conductivity"]
)
def test_other_quantities_are_not_matched(header):
    assert list(bind_pack("thermoelectric", {"ZT": ["1"], header: ["1"]}).columns_by_name) == ["ZT"]


def test_the_only_column_of_formulas_is_the_formula():
    cells = {"Electrolyte": ["Li6PS5Cl", "Li3PS4", "Li3OCl", "LiTi2(PO4)"]}
    findings = curator.check(pd.DataFrame(cells), load_pack("ionic-conductor"))
    assert findings[["row", "rule"]].values.tolist() == [[4, "charge-balance"]]


def test_header_without_unit_gets_only_a_sign_check():
    table = pd.DataFrame({"ionic conductivity": [12.5, 0.4, -0.3]})
    assert curator.check(table, load_pack("ionic-conductor")).row.tolist() == [3]
    for name in ("conductivity", "ionic conductivity"):
        findings = curator.check(table, load_pack("ionic-conductor"), units={name: "S/cm"})
        assert findings.row.tolist() == [1, 3]


def test_a_column_of_units_is_found():
    table = pd.DataFrame(
        {"kappa": ["1.5", "2.5", "15"], "kappa unit": ["W/mK", "W\\m K", "mW/cmK"]}
    )
    assert curator.curate(table, load_pack("thermoelectric")).clean.kappa.tolist() == [
        1.5,
        2.5,
        1.5,
    ]


def test_mismatched_rule_is_reported_and_rejects_nothing():
    table = pd.DataFrame({"PF (W/mK2)": range(10, 40), "T (K)": 300, "kappa": 1.5})
    table["ZT"] = table["PF (W/mK2)"] * 0.02
    result = curator.curate(table, load_pack("thermoelectric"), rules_only=True)
    assert result.rejected.empty
    assert "merit-from-power-factor is a mismatch, as 100% of its rows fail" in repr(result)


def test_repeated_header_binds_the_compatible_column(tmp_path):
    path = tmp_path / "labelled.csv"
    path.write_text("gap,gap\ncorrect,1.1\nwrong,-2\ncorrect,0.7\n")
    assert curator.check(path, load_pack("band-gap")).old.tolist() == ["-2"]


OPTIONAL = {name: {"type": "float", "required": False} for name in "xyz"}


@pytest.mark.parametrize(
    ("rule", "rows"),
    [
        ({"check": "default(z, x) > 0"}, [2]),
        ({"check": "default(x, z, y) > 0"}, [2, 3]),
        ({"check": "y > 0", "when": "missing(z) or z > 5"}, [3]),
        ({"check": "y > 0", "when": "z > 5"}, []),
    ],
)
def test_default_and_missing_skip_absent_columns(rule, rows):
    table = pd.DataFrame({"x": [1, -1, None], "y": [1, 1, -1]})
    findings = curator.check(table, {"columns": OPTIONAL, "rules": [{"name": "rule", **rule}]})
    assert findings.row.tolist() == rows


def test_says_sets_the_failure_message():
    rule = {"name": "rule", "check": "x < y", "says": "{x} is not below {y}"}
    findings = curator.check(pd.DataFrame({"x": ["1", "3.50"], "y": ["2", "2"]}), {"rules": [rule]})
    assert findings.message.tolist() == ["3.50 is not below 2."]
    with pytest.raises(curator.RuleError, match="`says` names `z`"):
        curator.load_rules({"rules": [rule | {"says": "{z} is wrong"}]})
