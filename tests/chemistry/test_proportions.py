"""Stated percentages, against values worked out from tabulated atomic weights."""

import io

import pandas as pd
import pytest

from curator import learn, parse_formula
from curator.learn import CompositionEncoder


def encode_fractions(texts, header="formula"):
    return learn.encode(pd.DataFrame({header: texts}), header, fractions=True).table


@pytest.mark.parametrize(
    ("text", "symbol", "expected"),
    [
        # (10 / 118.71) / (10 / 118.71 + 90 / 63.546)
        ("Cu-10wt%Sn", "Sn", 0.05614),
        ("Cu – 10 Wt.% Sn", "Sn", 0.05614),
        ("Cu-10 wt-% Sn", "Sn", 0.05614),
        ("Cu + 10 mass% Sn", "Sn", 0.05614),
        ("90Cu-10Sn (wt%)", "Sn", 0.05614),
        ("Cu90Sn10 (wt%)", "Sn", 0.05614),
        ("Ni-20at%Cr", "Cr", 0.2),
        ("Ti-45Al-8Nb (at.%)", "Al", 0.45),
        # (3 / 26.982) / (3 / 26.982 + 2.5 / 50.942 + 94.5 / 47.867)
        ("Ti-3Al-2.5V", "Al", 0.05209),
        # (20 / 195.08) / (20 / 195.08 + 80 / 12.011)
        ("20 wt% Pt/C", "Pt", 0.01516),
        # 0.1 * 2 / (0.9 * 3 + 0.1 * 5)
        ("CeO2-10 mol% Gd2O3", "Gd", 0.0625),
        ("CeO2 doped with 10 mol% Gd2O3", "Gd", 0.0625),
        ("3 at% Ga-doped CdO", "Ga", 0.03),
        # 0.04 / (0.96 * 2 + 0.04)
        ("4% Mg-doped GaN", "Mg", 0.02041),
        ("CaF2:0.03Eu", "Eu", 0.03 / 3.03),
    ],
)
def test_a_stated_proportion_gives_its_composition(text, symbol, expected):
    assert encode_fractions([text])[symbol][0] == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("Ti-45Al-8Nb", "wt% or at%"),
        ("Ni-20%Cr", "wt%, at% and mol%"),
        ("Cu-5 wt% Sn-2 at% Zn", "wt%, at% and mol%"),
        ("MgO-15 vol% SiC", "densities"),
        ("Mg-doped GaN", "level of a dopant"),
        ("GaN:Mg", "level of a dopant"),
        ("2 wt% Pt/TiO2/C", "no percentage"),
        ("Cu-70 wt% Sn-60 wt% Zn", "add up to 130"),
    ],
)
def test_a_row_with_an_unclear_basis_is_left_out_with_the_reason(cli, tmp_path, text, reason):
    path = tmp_path / "table.csv"
    path.write_text(f"formula,n\n{text},1\nKBr,2\n")
    result = cli("encode", path, "--formula", "formula")
    features = pd.read_csv(io.StringIO(result.stdout)).drop(columns=["formula", "n"])
    assert features.isna().all(axis=1).tolist() == [True, False]
    assert reason in " ".join(result.stderr.split())


def test_the_header_states_the_basis():
    assert encode_fractions(["Ti-3Al-2.5V"], "alloy (at%)")["Al"][0] == pytest.approx(0.03)
    by_weight = encode_fractions(["Cu-10Sn", "Cu90Sn10"], "alloy (wt.%)")
    assert by_weight["Sn"].tolist() == pytest.approx([0.05614] * 2, rel=1e-3)


def test_rules_use_the_basis_of_the_header(run):
    rules = """
        columns: {alloy: {type: formula, from: ["alloy (at%)"]}}
        rules: [{name: lean, check: "amount(alloy, 'Al') < 0.04"}]
    """
    assert run("alloy (at%),n\nTi-3Al-2.5V,1\nTi-5Al-2.5V,2\n", rules).rejected_rows == [2]


def test_no_convention_is_assumed_in_a_column_of_atomic_percentages():
    assert encode_fractions(["Ti-3Al-2.5V", "Ti-10at%Nb"])["Ti"].isna().tolist() == [True, False]


def test_the_transformer_rejects_a_dopant_with_no_level():
    with pytest.raises(ValueError, match="level of a dopant"):
        CompositionEncoder().fit(["GaN:Mg"])


def test_levels_with_no_basis_still_tell_materials_apart():
    assert parse_formula("Ni-20%Cr").key != parse_formula("Ni-30%Cr").key


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("LiLuF4:18%Yb,2%Tm", {"Li": 1, "Lu": 0.8, "Yb": 0.18, "Tm": 0.02, "F": 4}),
        ("5% Eu-doped Gd2O3", {"Gd": 1.9, "Eu": 0.1, "O": 3}),
    ],
)
def test_rare_earth_dopants_share_the_rare_earth_site(text, expected):
    assert parse_formula(text).composition == pytest.approx(expected)
