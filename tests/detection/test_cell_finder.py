"""The cell finder through `curator.curate`, on synthetic tables whose true values are known."""

import numpy as np
import pandas as pd
import pytest

import curator


def make_thermoelectric_table(sample_count=30):
    rng, parts = np.random.default_rng(0), []
    temperature = np.arange(300, 800, 50)
    for index in range(sample_count):
        shape, sign = temperature / 500, rng.choice([-1, 1])
        curves = {
            "S": (sign * rng.uniform(80, 250) * shape ** rng.uniform(0.3, 0.8)).round(1),
            "sigma": (rng.uniform(2e4, 9e4) * shape ** rng.uniform(-1.2, -0.3)).round(),
            "kappa": (rng.uniform(0.8, 3) * shape ** rng.uniform(-0.9, -0.2)).round(3),
        }
        parts.append(pd.DataFrame({"sample": f"batch {index}", "T": temperature * 1.0, **curves}))
    frame = pd.concat(parts, ignore_index=True)
    return frame.assign(ZT=frame.eval("S**2 * sigma * T / kappa * 1e-12").round(4))


def find_warnings(frame, **options):
    audit = curator.curate(frame, **options).audit
    findings = audit[(audit.rule == "cell-finder") & (audit.severity == "warning")]
    return {(finding.row - 1, finding.column): finding for finding in findings.itertuples()}


@pytest.fixture(scope="module")
def corrupted():
    expected = make_thermoelectric_table()
    frame = expected.copy()
    frame.loc[14, "ZT"] = round(expected.ZT[14] * 10, 3)
    frame.loc[55, "S"] *= -1
    frame.loc[93, "T"] -= 273.15
    frame.loc[131, "kappa"] = -999
    frame.loc[186, "sigma"] = round(expected.sigma[186] * 1.47)
    frame.loc[[20, 200], "S"] = np.nan
    return expected, find_warnings(frame)


def test_only_the_wrong_cell_of_each_row_is_flagged(corrupted):
    assert set(corrupted[1]) == {(14, "ZT"), (55, "S"), (93, "T"), (131, "kappa"), (186, "sigma")}


def test_the_true_values_are_suggested(corrupted):
    expected, findings = corrupted
    for cell, finding in findings.items():
        assert float(finding.suggestion) == pytest.approx(expected.loc[cell], rel=0.005)
        assert (finding.stage, finding.action) == ("sample", "flagged")


@pytest.mark.parametrize(
    ("cell", "expected_text"),
    [
        ((14, "ZT"), "a slipped decimal point?"),
        ((55, "S"), "a wrong sign?"),
        ((93, "T"), "Celsius"),
        ((131, "kappa"), "a placeholder"),
        ((186, "sigma"), "which other rows obey"),
    ],
)
def test_the_message_names_the_entry_error(corrupted, cell, expected_text):
    assert expected_text in corrupted[1][cell].message


def test_a_consistent_extreme_row_is_not_flagged():
    frame = make_thermoelectric_table()
    best = frame["sample"] == frame["sample"][frame.ZT.idxmax()]
    frame.loc[best, "kappa"] = (frame.kappa[best] / 3).round(3)
    frame["ZT"] = frame.eval("S**2 * sigma * T / kappa * 1e-12").round(4)
    assert frame.ZT[best].max() > 2 * frame.ZT[~best].max()
    assert not find_warnings(frame)


def test_two_wrong_cells_in_one_row_are_both_found():
    frame = make_thermoelectric_table()
    frame.loc[44, ["sigma", "kappa"]] = frame.sigma[44] * 100, -frame.kappa[44]
    assert set(find_warnings(frame)) == {(44, "sigma"), (44, "kappa")}


def test_thirty_rows_suffice_and_identifiers_are_ignored():
    rng = np.random.default_rng(1)
    radius = rng.uniform(0.6, 1.4, 30).round(3)
    edge = (2 * radius + 2.8 + rng.normal(0, 0.02, 30)).round(3)
    frame = pd.DataFrame({"ICSD": np.arange(1000, 1030), "radius": radius, "edge": edge})
    frame.loc[4, "ICSD"], frame.loc[9, "edge"] = 998877, round(edge[9] * 10, 2)
    ((cell, finding),) = find_warnings(frame).items()
    assert (cell, float(finding.suggestion)) == ((9, "edge"), edge[9])


def test_an_error_is_found_at_the_minimum_row_count():
    edge = np.random.default_rng(4).normal(5.4, 0.2, 20).round(3)
    edge[6] = 5412
    assert set(find_warnings(pd.DataFrame({"edge": edge}))) == {(6, "edge")}


def test_a_value_is_checked_against_its_formula():
    weights = {"Li": 6.94, "Na": 22.99, "K": 39.098, "Rb": 85.468, "Cs": 132.905}
    rng, rows = np.random.default_rng(2), []
    for _ in range(60):
        metal, amount = rng.choice(list(weights)), rng.integers(10, 99) / 100
        rows.append([f"{metal}{amount}WO3", round(weights[metal] * amount + 131.837, 2)])
    frame = pd.DataFrame(rows, columns=["formula", "y"])
    expected, frame.loc[17, "y"] = frame.y[17], frame.y[17] + 20
    ((cell, finding),) = find_warnings(frame).items()
    assert (cell, float(finding.suggestion)) == ((17, "y"), pytest.approx(expected, abs=0.02))


def test_a_column_that_spans_decades_is_not_flagged():
    values = 10 ** np.random.default_rng(3).normal(-6, 2.5, (300, 2))
    frame = pd.DataFrame(values, columns=["bulk", "total"]).map(lambda v: float(f"{v:.3g}"))
    assert not find_warnings(frame)


def test_the_cell_finder_can_be_disabled():
    frame = make_thermoelectric_table(5)
    frame.loc[14, "ZT"] *= -1
    assert not find_warnings(frame, rules={"version": 1, "anomalies": {"cells": False}})


def test_known_entry_errors_of_a_real_table_are_corrected(shared):
    # A fitting pack's equation may reach a cell before the cell finder does.
    warnings = curator.curate(shared / "data" / "estm.csv").audit.query("severity == 'warning'")
    findings = {(item.row - 1, item.column): item for item in warnings.itertuples()}
    cells = (306, "ZT"), (592, "ZT"), (589, "seebeck_coefficient(μV/K)")
    assert [float(findings[cell].suggestion) for cell in cells] == [0.0492, 0.25, -219]
    assert len(findings) < 0.02 * 5205


@pytest.mark.parametrize(("table", "rows"), [("m2ax_elastic", 223), ("steel_strength", 312)])
def test_clean_real_tables_get_few_warnings(shared, table, rows):
    assert len(find_warnings(shared / "data" / f"{table}.csv")) <= 0.02 * rows


def test_no_measurement_is_invented_for_a_placeholder():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(1600, 90, (80, 2)).round(), columns=["firing", "anneal"])
    frame.loc[20, "firing"] = -999
    (finding,) = (
        curator.curate(frame).audit.query("rule == 'cell-finder' and row == 21").itertuples()
    )
    assert pd.isna(finding.suggestion) and "Empty it" in finding.message


def test_true_zeros_beside_rounding_noise_are_not_flagged():
    rng = np.random.default_rng(0)
    strain = rng.uniform(0, 1, 1000)
    above_hull = np.maximum(600 * strain - 70 + rng.normal(0, 40, 1000), 0)
    stable = np.flatnonzero(above_hull == 0)
    above_hull[stable[:15]] = rng.uniform(1e-13, 1e-11, 15)
    findings = find_warnings(pd.DataFrame({"strain": strain.round(4), "above_hull": above_hull}))
    assert len(stable) > 80
    assert len(findings) <= 2


def test_a_round_suggestion_is_not_padded_to_the_length_of_a_long_cell():
    frame = make_thermoelectric_table()
    frame.loc[93, "T"] = 1000 / 7
    assert find_warnings(frame)[93, "T"].suggestion == "450"


def test_gases_among_solids_and_room_temperature_among_high_ones_are_not_flagged():
    rng = np.random.default_rng(5)
    mass = rng.uniform(20, 200, 120).round(2)
    frame = pd.DataFrame(
        {
            "mass": mass,
            "density": (mass / 14 * rng.lognormal(0, 0.15, 120)).round(2),
            "test temperature (°C)": rng.normal(900, 25, 120).round(),
        }
    )
    frame.loc[[10, 50, 90], "density"] = 0.00178, 0.00375, 0.00589
    frame.loc[30, "test temperature (°C)"] = 25
    assert not find_warnings(frame)


def test_an_uncertainty_column_is_not_scored():
    frame = make_thermoelectric_table(8)
    frame["ZT error"] = (frame.ZT * 0.05).round(5)
    frame.loc[14, "ZT error"] *= 1000
    assert not find_warnings(frame)


def test_a_coefficient_is_flagged_only_for_a_known_entry_error():
    rng = np.random.default_rng(6)
    frame = pd.DataFrame(rng.uniform(2, 9, (80, 2)).round(4), columns=["a0", "a1"])
    frame["a2"] = (frame.a0 + 2.5 * frame.a1).round(4)
    frame.loc[10, "a2"] *= 100
    frame.loc[40, ["a0", "a1", "a2"]] = 5.3172, 4.7719, 23.8856  # from another fit
    assert set(find_warnings(frame)) == {(10, "a2")}
