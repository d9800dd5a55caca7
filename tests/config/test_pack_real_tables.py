import pytest

import curator


@pytest.fixture
def curate_shared(shared):
    def curate_table(table, pack, **options):
        return curator.curate(shared / "data" / table, pack, **{"rules_only": True} | options)

    return curate_table


def select_failures(result):
    return result.audit[result.audit.severity != "info"]


def get_failing_rows(result, rule):
    findings = select_failures(result)
    return set(findings.row[findings.rule == rule])


def test_nasicon(curate_shared):
    result = curate_shared(
        "nasicon_90_raw.xlsx", "nasicon", sheet="complete information", rules_only=False
    )
    findings = select_failures(result).groupby("rule").id.agg(set)
    assert len(result.clean) == 85
    assert findings["sodium-only"] == {"167728", "167729", "167730", "174461", "250394"}
    assert findings["Valence_M1"] == {"182793", "71326"}
    assert findings["cell-not-copied"] == {"15545", "15546", "15547"}
    assert findings["mean-valence-M"] == {"260210"}
    assert findings["two-bottlenecks"] == {"202713"}
    assert select_failures(result).row.nunique() <= 11 + 15


def test_perovskites(curate_shared):
    result = curate_shared("perovskites.csv", "perovskite")
    (finding,) = select_failures(result).itertuples()
    assert (finding.row, finding.column, float(finding.suggestion)) == (2120, "r(BVI)(Å)", 0.54)
    blank = result.clean.isna().sum()
    assert blank[["l(A-O)(Å)", "l(B-O)(Å)", "v(A)"]].tolist() == [365, 365, 1881 + 1233]
    assert (result.audit.column == "Lowest distortion").sum() == 53


def test_thermoelectrics(curate_shared):
    result = curate_shared("estm.xlsx", "thermoelectric")
    findings = select_failures(result).set_index("row")
    assert findings.loc[[307, 593, 590], ["column", "suggestion"]].values.tolist() == [
        ["ZT", "0.0492"],
        ["ZT", "0.25"],
        ["seebeck_coefficient(μV/K)", "-219"],
    ]
    assert findings.column[73] == "power_factor(W/mK²)"
    assert len(result.rejected) <= 0.02 * 5205
    assert findings.index.nunique() - len(result.rejected) <= 0.03 * 5205


def test_thermal_conductivities_in_five_spellings_of_one_unit(curate_shared):
    result = curate_shared("citrine_thermal_conductivity.csv", "thermoelectric")
    assert result.rejected.empty
    assert not get_failing_rows(result, "kappa")
    assert "room temperature" in set(select_failures(result).old)


def test_obelix(curate_shared):
    result = curate_shared("obelix.csv", "ionic-conductor")
    assert result.rejected.empty
    assert result.clean["Ionic conductivity (S cm-1)_max"].count() == 37
    # Row 79 is LiGa2GeS6, which has one negative charge too many.
    assert set(select_failures(result).row) == {79, 222, 470, 577}


def test_misspelled_family(curate_shared):
    findings = select_failures(curate_shared("obelix.csv", "ionic-conductor", rules_only=False))
    assert findings.suggestion[findings.old == "cholorides"].tolist() == ["chlorides"]


def test_lithium_conductors(curate_shared):
    result = curate_shared(
        "liion.csv", "ionic-conductor", units={"T": "degC", "conductivity": "S/cm"}
    )
    assert not result.clean.composition.str.contains('"').any()
    assert set(select_failures(result).rule) == {"charge-balance"}
    assert {355, 404} <= get_failing_rows(result, "charge-balance")
    assert len(select_failures(result)) <= 0.02 * 820


def test_a_table_without_headers(curate_shared):
    columns, units = {"conductivity": "column_2", "Ea": "column_3"}, {"conductivity": "S/cm"}
    result = curate_shared("laskowski.csv", "ionic-conductor", columns=columns, units=units)
    assert result.clean.column_2[0] == 1.3e-10
    assert len(result.rejected) <= 0.05 * 1927


def test_calculated_electrodes(curate_shared):
    result = curate_shared("mp_batteries.csv", "battery")
    assert set(select_failures(result).rule) == {"positive-voltage", "plausible-voltage"}
    assert len(get_failing_rows(result, "positive-voltage")) == 159
    assert {3475, 3684} <= get_failing_rows(result, "plausible-voltage")
    assert result.run_summary.findings.counts["capacity-from-formulas", "passed"] == 4351


def test_mined_electrodes(curate_shared):
    result = curate_shared("battery_cde_eval100.csv", "battery")
    counts = result.run_summary.findings.counts
    assert [
        counts[f"mined-{description}", "passed"] for description in ("voltage", "capacity")
    ] == [32, 60]
    assert result.clean.Name[0] == "Zn2SnO4"


def test_elastic_constants(curate_shared):
    result = curate_shared("m2ax_elastic.csv", "mechanical")
    assert result.run_summary.findings.counts["youngs-modulus", "passed"] == 223
    assert get_failing_rows(result, "stable-in-plane") == {208, 215}
    assert select_failures(result).row.nunique() <= 0.02 * 223


def test_steels(curate_shared):
    result = curate_shared("steel_strength.csv", "mechanical")
    assert select_failures(result).empty
    assert result.run_summary.findings.counts["yields-before-breaking", "passed"] == 312


def test_mined_strengths(curate_shared):
    result = curate_shared("stresseng_evaluation.xlsx", "mechanical", sheet="Text Evaluation")
    assert result.rejected.empty
    assert result.run_summary.findings.counts["mined-strength", "passed"] > 50


def test_superconductors(curate_shared):
    result = curate_shared("supercon_stanev.csv", "superconductor")
    findings = set(select_failures(result).old)
    assert {"Y1Ba2Cu3O6050", "Pr185Ce0.15Cu1O4", "Sm1Ba-1Cu3O6.94"} <= findings
    assert any(text.endswith("O10=z") for text in findings)
    assert result.rejected.empty


def test_calculated_gaps(curate_shared):
    result = curate_shared("perov5_structures.csv", "band-gap")
    assert result.run_summary.findings.counts["direct-not-below-indirect", "passed"] > 100
    assert set(select_failures(result).rule) <= {"formula"}


def test_alloy(curate_shared):
    result = curate_shared("steel_strength.csv", "alloy")
    assert result.run_summary.rule_counts["contents-fit"]["passed"] == 312
    assert select_failures(result).empty


def test_magnetic(curate_shared):
    result = curate_shared("curated_curie.csv", "magnetic")
    assert get_failing_rows(result, "curie-needs-moments") == {3100, 3848}


def test_thermochemistry(curate_shared):
    result = curate_shared("corrected/janaf.csv", "thermochemistry")
    assert get_failing_rows(result, "gas-above-liquid") == {174, 329}
    assert len(select_failures(result)) < 10


def test_geochemistry(curate_shared):
    result = curate_shared("corrected/verma-rocks.csv", "geochemistry")
    suggestions = select_failures(result).set_index("row").suggestion.to_dict()
    assert suggestions == {530: "13.073", 531: "13.096"}
