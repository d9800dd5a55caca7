import math

import pytest

from curator.chemistry import compositions, parse_formula
from curator.chemistry.balance import compute_charge_imbalance
from curator.chemistry.data import load_generated_data
from curator.chemistry.elements import (
    SYMBOLS,
    get_element_property,
    get_element_table,
    get_oxidation_states,
    get_shannon_radius,
)
from curator.chemistry.space_groups import get_crystal_system, parse_space_group_number
from curator.chemistry.syntax import vocabulary
from curator.errors import InputError


def test_the_generated_files_agree_with_their_sources():
    from curator.chemistry import build_data

    assert load_generated_data("elements") == build_data.build_elements()
    assert load_generated_data("space_groups") == build_data.build_space_groups()


def test_element_properties():
    names = ["atomic_number", "row", "group", "column", "block", "d_valence", "valence", "density"]
    table = get_element_table(names)
    assert table.shape == (118, 8)
    assert table[SYMBOLS.index("Fe")].tolist() == [26, 4, 8, 22, 2, 6, 8, 7.874]
    assert table[SYMBOLS.index("Ce")].tolist()[:7] == [58, 6, 3, 4, 3, 1, 4]
    assert math.isnan(get_element_property("He", "electronegativity"))
    with pytest.raises(InputError, match="Did you mean `density`"):
        get_element_table(["densty"])


def test_shannon_radii_and_oxidation_states():
    assert get_shannon_radius("Al", 3, 6) == 0.535
    assert get_shannon_radius("La", 3.0, 12.0) == 1.36
    assert get_shannon_radius("Fe", 3, 6) == 0.645
    assert math.isnan(get_shannon_radius("Na", 2, 6))
    assert get_oxidation_states("Sr")[-1] == 2


@pytest.mark.parametrize(
    ("number", "system", "spellings"),
    [
        (2, "triclinic", ["P-1", "P 1̄", "C-1", 2, 2.0, "No. 2"]),
        (14, "monoclinic", ["P 21/c", "P2_1/n", "P2₁/a", "P 1 21/c 1", "P2(1)/c", "P21/C"]),
        (62, "orthorhombic", ["Pnma", "Pbnm", "P 21/n 21/m 21/a", "Pnma (62)"]),
        (64, "orthorhombic", ["Cmce", "Cmca", "Bmab"]),
        (141, "tetragonal", ["I41/amd", "I 41/a m d :2"]),
        (161, "trigonal", ["R3c"]),
        (167, "trigonal", ["R3̅c", "R -3 c :H", "R-3cH", "R$\\bar{3}$c", "R−3c", "R3-c"]),
        (194, "hexagonal", ["P63/mmc", "P6<sub>3</sub>/mmc"]),
        (227, "cubic", ["Fd-3m", "Fd3m", "F d -3 m Z", "#227"]),
    ],
)
def test_space_groups(number, system, spellings):
    assert [parse_space_group_number(text) for text in spellings] == [number] * len(spellings)
    assert get_crystal_system(number) == system


def test_every_space_group_agrees_with_pymatgen():
    from pymatgen.symmetry.groups import SYMM_DATA

    for symbol, group in SYMM_DATA["space_group_encoding"].items():
        assert parse_space_group_number(symbol) == group["int_number"], symbol


def test_invalid_space_group_parses_to_none():
    texts = ["", "cubic", "0", "231", "14.5", "Pnma (14)", "P7", math.nan]
    assert [parse_space_group_number(text) for text in texts] == [None] * len(texts)
    assert get_crystal_system(231) is None


def compute_imbalance(text):
    return compute_charge_imbalance(parse_formula(text).composition)


@pytest.mark.parametrize(
    "text",
    [
        "Li4P2S6",
        "Li2SO4",
        "Na2S2O3",
        "Li2O2",
        "KO2",
        "BaO2",
        "Fe3O4",
        "LiMn2O4",
        "YBa2Cu3O7",
        "Li3Ti2(PO4)3",
        "LiNbO2",
        "TiO",
        "Li3N",
        "NaN3",
        "LiNO3",
        "NH4Cl",
        "LiClO4",
        "Li2S8",
        "La2O2S",
        "Li6PS5Cl",
        "CaCO3",
        "CuSO4·5H2O",
    ],
)
def test_real_salts_balance(text):
    assert compute_imbalance(text) == 0


@pytest.mark.parametrize(
    "text",
    ["Fe", "Ni3Al", "Li3P", "LiAlH4", "Li4BN3H10", "CoSb3", "Fe3C", "Co9S8", "C6H12O6", "Ti6O"],
)
def test_imbalance_is_nan_for_alloys_and_molecules(text):
    assert math.isnan(compute_imbalance(text))


def test_the_imbalance_is_a_fraction_of_the_charge_at_any_scale():
    assert compute_imbalance("MgCl3") == compute_imbalance("Mg8Cl24") == pytest.approx(1 / 3)
    # 5.4 + 9 + 9 + 2.25 against 24
    assert compute_imbalance("Li5.4La3Nb1.8Y0.75O12") == pytest.approx(1.65 / 25.65)
    assert compute_imbalance("Li1.05Al0.05Ti1.95(PO4)") > 0.2


def test_arithmetic_on_compositions():
    water = {"H": 2, "O": 1}
    assert compositions.compute_molar_mass(water) == pytest.approx(18.015, abs=0.001)
    assert compositions.count_atoms(water) == 3
    assert compositions.compute_atomic_fractions(water) == pytest.approx({"H": 2 / 3, "O": 1 / 3})
    assert compositions.compute_mass_fractions(water)["O"] == pytest.approx(0.8881, abs=1e-4)
    assert compositions.is_same_composition(
        compositions.scale_composition(water, 2), {"O": 2, "H": 4}
    )
    assert compositions.compute_composition_difference(water, {"H": 1.5, "O": 1}) == 0.25
    assert compositions.compute_composition_difference(water, {"H": 2}) == 1


def test_every_name_in_the_vocabulary_is_parsed_as_its_formula():
    for name, entry in vocabulary.ENTRIES.items():
        expected = parse_formula(entry.formula)
        assert expected.verdict == "ok", entry.formula
        assert parse_formula(name).composition == expected.composition, name
