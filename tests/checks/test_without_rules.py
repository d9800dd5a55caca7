"""Column roles, physical limits, automatic packs and column conventions, on synthetic tables."""

import numpy as np
import pandas as pd
import pytest

import curator
from curator.errors import RuleError

NO_STATISTICS = {"anomalies": {"cells": False, "detectors": [], "clusters": 0}}


def curate_frame(frame):
    return curator.curate(frame, NO_STATISTICS)


def list_findings(result, rule, severity="warning"):
    return result.audit.query("rule == @rule and severity == @severity")


def make_solar_cells(row_count=40):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "Voc (V)": rng.uniform(0.9, 1.15, row_count).round(3),
            "Jsc (mA/cm2)": rng.uniform(18, 24, row_count).round(2),
            "FF": rng.uniform(0.6, 0.8, row_count).round(3),
        }
    )
    return frame.assign(**{"PCE (%)": frame.prod(axis="columns").round(2)})


def test_roles_are_inferred():
    rng = np.random.default_rng(0)
    headers = ["A", "B", "C", "Tb (K)", "Tb error", "score"]
    frame = pd.DataFrame(rng.uniform(1, 9, (20, 6)).round(2), columns=headers).assign(
        **{"Registry Number": rng.permutation(900)[:20] + 100, "phase": ["gas", "liquid"] * 10},
        formula=[f"C{count}H{2 * count + 2}" for count in range(2, 22)],
        substance_name=[f"alkane {count}" for count in range(20)],
    )
    columns = curator.curate(frame, rules_only=True).run_summary.schema.columns
    assert [column.role for column in columns] == [
        *["coefficient"] * 3,
        *["quantity", "uncertainty", "quantity", "identifier", "category", "formula", "name"],
    ]
    assert columns[3].quantity.key == "boiling_point"


def test_impossible_values_are_flagged_although_they_agree():
    rng = np.random.default_rng(0)
    values = np.r_[rng.normal(6, 0.2, 60), rng.normal(-3, 0.2, 40), 0.25].round(3)
    frame = pd.DataFrame({"phase": ["L21"] * 60 + ["D022"] * 41, "lattice const": values})
    findings = list_findings(curator.curate(frame), "physical-limit")
    flagged_rows = set(curator.curate(frame).audit.query("severity == 'warning'").row)
    assert flagged_rows == set(range(61, 102))
    assert "impossible" in findings.message.iloc[0]


@pytest.mark.parametrize(
    ("header", "rows"),
    [("melting point (K)", [1, 2]), ("melting point (°C)", [2]), ("melting point", [])],
)
def test_a_limit_follows_the_unit(header, rows):
    frame = pd.DataFrame({header: [-39, -300, 660, 1538, 1085, 232, 327]})
    assert list_findings(curate_frame(frame), "physical-limit").row.tolist() == rows


def test_a_column_of_logarithms_gets_one_note():
    frame = pd.DataFrame({"ionic conductivity": np.linspace(-9, 1, 30).round(2)})
    result = curate_frame(frame)
    assert list_findings(result, "physical-limit").empty
    assert len(list_findings(result, "physical-limit", "info")) == 1


def test_a_declared_range_replaces_the_limits():
    frame = pd.DataFrame({"band gap (eV)": [1.1, -0.3, 2.2, 0.7]})
    assert list_findings(curate_frame(frame), "physical-limit").row.tolist() == [2]
    result = curator.curate(frame, {"columns": {"band gap": {"range": [-1, 9]}}})
    assert list_findings(result, "physical-limit").empty


def test_a_column_declaration_refers_to_the_catalog():
    frame = pd.DataFrame({"Melting temp. (°C)": [660, -300]})
    findings = curator.check(frame, {"columns": {"Tm": {"quantity": "melting_point"}}})
    assert findings.row.tolist() == [2]
    with pytest.raises(RuleError, match="melting_point"):
        curator.load_rules({"columns": {"Tm": {"quantity": "meltingpoint"}}})


def test_a_fitting_pack_is_named_and_only_flags():
    frame = make_solar_cells()
    frame.loc[7, "PCE (%)"] *= 0.1
    frame.loc[9, "FF"] = -0.7
    result = curate_frame(frame)
    assert "Pack solar-cell fits" in str(result)
    assert set(result.audit.query("severity != 'info'").row) == {8, 10}
    assert set(result.audit.action) == {"flagged"}
    pd.testing.assert_frame_equal(result.clean, frame)


def test_a_pack_that_the_rows_contradict_is_not_applied():
    frame = make_solar_cells()
    frame["PCE (%)"] *= 0.3
    result = curate_frame(frame)
    assert "Pack" not in str(result)
    assert result.audit.query("severity != 'info'").empty


def test_no_pack_is_added_to_declared_rules():
    assert "Pack" not in str(curator.curate(make_solar_cells(), {"columns": {"FF": {}}}))


SALTS = [f"{metal}{anion}" for metal in ("Li", "Na", "Rb", "Cs") for anion in ("Cl", "Br", "NO3")]


@pytest.mark.parametrize(("ion_count", "warning_count", "note_count"), [(1, 1, 0), (6, 0, 1)])
def test_ions_are_normal_in_a_table_of_ions(ion_count, warning_count, note_count):
    ions = ["MgCl+", "CaCl+", "NaSO4-", "ZnCl+", "C2O4-2", "FeCl+2"][:ion_count]
    result = curate_frame(pd.DataFrame({"formula": SALTS + ions}))
    assert len(list_findings(result, "formula")) == warning_count
    assert len(list_findings(result, "formula", "info")) == note_count


def test_hill_formulas_are_not_acronyms():
    formulas = [
        f"C{count}H{2 * count + 1}{halogen}" for count in range(2, 14) for halogen in ("Cl", "Br")
    ]
    result = curate_frame(pd.DataFrame({"formula": [*formulas, "CHN", "FK", "BI", "COSe"]}))
    assert result.audit.query("rule == 'formula'").empty


def test_annotated_numbers_get_one_note_and_a_damaged_one_a_warning():
    cells = [*map(str, range(100, 140)), "12.26 Y", "5.3 d", "88 ms", "[259]", "1O5"]
    result = curate_frame(pd.DataFrame({"lifetime": cells}))
    assert list_findings(result, "not-a-number").old.tolist() == ["1O5"]
    assert list_findings(result, "not-a-number", "info").row.isna().tolist() == [True]
