import math
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from curator import parse_formula
from curator.chemistry import REASONS, format_formula
from curator.chemistry.elements import SYMBOLS


@pytest.mark.parametrize(
    ("text", "corrected", "kinds"),
    [
        ("α-Fe₂O₃", "α-Fe2O3", ["unicode"]),
        ("Y<sub>2</sub>O<sub>3</sub>:Eu3+", "Y2O3:Eu3+", ["markup"]),
        ("H$_2^{18}$O", "H2¹⁸O", ["markup"]),
        ('"(LiCl)0.5 (P2O5)0.5"', "(LiCl)0.5(P2O5)0.5", ["quotes", "spaces"]),
        ("Li0,5CoO2", "Li0.5CoO2", ["decimal_comma"]),
        ("CuSO4.5H2O", "CuSO4·5H2O", ["dot"]),
        ("CuSO45H2O", "CuSO4·5H2O", ["dot"]),
        ("Zn2SnO4 anodes", "Zn2SnO4", ["role"]),
        ("40-CuO / C", "40-CuO/C", ["spaces"]),
        ("CoII(OH)2", "Co(OH)2", ["oxidation"]),
        ("Fe²⁺Fe³⁺₂O₄", "FeFe2O4", ["unicode", "oxidation"]),
        ("LFP/graphene", "LiFePO4/graphene", ["name"]),
        ("Iron trifluoride, FeF3", "FeF3", ["name"]),
        ("copper(II) sulfate pentahydrate", "CuSO4·5H2O", ["name"]),
        ("Zn(OAc)2", "Zn(CH3COO)2", ["name"]),
        ("Li3xLa2/3-xTiO3 (x=1/6)", "Li0.5La0.5TiO3", ["variable"]),
        ("CsPb13", "CsPbI3", ["ocr"]),
        ("LiNi1/3Mn1/3Co1/302", "LiNi1/3Mn1/3Co1/3O2", ["ocr"]),
        ("Se02", "SeO2", ["ocr"]),
        ("magnetite Fe3O4", "Fe3O4", ["name"]),
        ("CCI4", "CCl4", ["ocr"]),
        ("Cl2H22O11", "C12H22O11", ["ocr"]),
        ("vanadium pentoxide", "V2O5", ["name"]),
        ("titanium trisulfide", "TiS3", ["name"]),
        ("8aTiO3", "BaTiO3", ["ocr"]),
    ],
)
def test_only_the_spelling_is_repaired(text, corrected, kinds):
    formula = parse_formula(text)
    assert formula.corrected == corrected
    assert [fix.kind for fix in formula.fixes] == kinds


REJECTED_TEXTS = {
    "missing": ["", " ", "N/A", "#REF!", "nan", "—", None, math.nan],
    "words": ["This work", "0.1C", "02", "state", "Plt1", "CVO", "ICSD 15545", "Al6061", "No"],
    "no_fixed_formula": [
        "PVDF",
        "NMC",
        "YSZ",
        "LiPON",
        "iron oxide",
        "vanadium trioxide",
        "Ti6Al4V",
        "NMC812",
    ],
    "variable": [
        "SiOx",
        "TiO2−x",
        "LaMO3",
        "REBa2Cu3O7",
        "YBa2Cu3O7-Y",
        "Bi2Sr2CuOY",
        "Li1-xCoO2 (x=2)",
    ],
    "range": ["Al0-2Cu", "Na1-3MoF6", "TiO1.8-2.0", "LixCoO2 (0 < x < 1)", "SiOx (x = 1-2)"],
    "ion": ["Ni2+", "Ni(II)", "FeIII", "SO₄²⁻", "Fe2+/Fe3+"],
    "shared_site": ["(Ba,Sr)TiO3", "Ba(Sr)TiO3"],
    "ambiguous": ["co", "tin", "WC-6Co", "60Sn-40Pb", "Li2S P2S5", "Fe05Ni05", "Zn(Ac)2"],
    "syntax": ["Li(Ni0.8Co", "Li0.5.5CoO2", "Fe" + "9" * 400],
    "too_long": ["CH2" * 200, "(" * 13 + "Fe" + ")" * 13],
}


@pytest.mark.parametrize("reason", REASONS)
def test_each_rejection_has_its_reason(reason):
    formulas = [parse_formula(text) for text in REJECTED_TEXTS[reason]]
    assert [formula.reason for formula in formulas] == [reason] * len(formulas)
    for formula in formulas:
        assert (formula.verdict, formula.summed(), formula.key) == ("rejected", {}, None)
        assert REASONS[reason] in formula.message


def test_a_ranked_repair_is_a_guess_and_a_spelling_is_not():
    assert all(parse_formula(text).guessed for text in ("Fe203", "CaCo3", "lifepo4", "LMO"))
    assert not any(parse_formula(text).guessed for text in ("Fe₂O₃", "LFP", "Li0,5CoO2"))


@pytest.mark.parametrize(
    ("text", "suggestion"),
    [
        ("Y1Ba2Cu3O6050", "Y1Ba2Cu3O6.050"),
        ("Pr185Ce0.15Cu1O4/C", "Pr1.85Ce0.15Cu1O4/C"),
        ("Co2", "CO2"),
        ("NaN", None),
    ],
)
def test_an_implausible_formula_is_kept_with_a_warning(text, suggestion):
    formula = parse_formula(text)
    assert (formula.verdict, formula.suggestion) == ("ok", suggestion)
    assert formula.warning in formula.message


def test_a_rejection_suggests_the_likely_corrections():
    assert parse_formula("La07Sr03MnO3").suggestion == "La0.7Sr0.3MnO3"
    assert set(parse_formula("cos").suggestion.split(" or ")) == {"CoS", "COS"}


@pytest.mark.parametrize(
    "text", ["V2SC", "KVPCO7", "COF2", "Ba4C60", "Mg149Cr", "Li5NI2", "Cf", "CsC12", "LiAgCoNiC12"]
)
def test_an_unusual_formula_is_not_changed(text):
    assert parse_formula(text).verdict == "ok"


def test_components_have_no_invented_ratio():
    formula = parse_formula("Li2S-P2S5")
    assert formula.composition is None
    assert formula.components == [{"Li": 2, "S": 1}, {"P": 2, "S": 5}]
    assert formula.summed() == {"Li": 2, "S": 6, "P": 2}


@pytest.mark.parametrize(
    "spellings",
    [
        ("TiO2", "O2Ti", "titania", "Ti1 O2", "TiO2 nanoparticles"),
        ("α-Fe2O3", "alpha-Fe2O3", "Fe2O3 (α)"),
        ("anatase", "anatase TiO2", "TiO2 (anatase)", "TiO2-anatase"),
        ("ZnO:Al", "Al-doped ZnO", "ZnO doped with aluminium"),
        ("LiFePO4/C", "C-LiFePO4"),
    ],
)
def test_spellings_of_one_material_share_a_key(spellings):
    (key,) = {parse_formula(text).key for text in spellings}
    assert key is not None


@pytest.mark.parametrize(
    "materials",
    [
        ("Fe2O3", "α-Fe2O3", "γ-Fe2O3", "Fe2O3-500"),
        ("H2O", "D2O", "HDO", "H2¹⁸O"),
        ("Si@C", "C@Si", "Si/C", "Si:C"),
        ("CaF2:Eu2+", "CaF2:Eu3+"),
    ],
)
def test_labels_tell_materials_of_one_formula_apart(materials):
    formulas = [parse_formula(text) for text in materials]
    assert len({formula.canonical for formula in formulas}) == 1
    assert len({formula.key for formula in formulas}) == len(materials)


def test_aliases_come_before_the_vocabulary_and_the_grammar():
    aliases = {"LMO": "LaMnO₃", "NCS": "NiCo2S4", "BiS": "Bi2S3", "loop": "loop"}
    assert parse_formula("LMO", aliases=aliases).corrected == "LaMnO3"
    assert parse_formula("NCS / C anodes", aliases=aliases).corrected == "NiCo2S4/C"
    assert parse_formula("BiS", aliases=aliases).composition == {"Bi": 2, "S": 3}
    assert parse_formula("loop", aliases=aliases).verdict == "rejected"


def test_a_formula_can_be_sent_to_another_process():
    formula = parse_formula("α-Fe₂O₃ / C")
    assert pickle.loads(pickle.dumps(formula)) == formula


FRAGMENTS = [
    *"()[]{}·.,/-+@:= _^$\\01lIxδ'%²⁺₂½",
    *[
        "Li",
        "Fe",
        "O",
        "O2",
        "C",
        "H2O",
        "PO4",
        "0.5",
        "12",
        " doped ",
        "α-",
        " (x=0.2)",
        "<sub>",
        "LFP",
        " anode",
    ],
]


@given(st.text() | st.lists(st.sampled_from(FRAGMENTS), max_size=8).map("".join))
def test_no_text_raises_and_curating_twice_changes_nothing(text):
    formula = parse_formula(text)
    assert formula.to_dict()["verdict"] in ("ok", "corrected", "rejected")
    assert all(0 < amount < math.inf for amount in formula.summed().values())
    if formula.corrected:
        repeated = parse_formula(formula.corrected)
        assert (repeated.verdict, repeated.key) == ("ok", formula.key)


AMOUNTS = st.sampled_from([1, 12, 20, 203, 1.504]) | st.integers(1, 999) | st.floats(1e-9, 1e6)
ELEMENTS = st.sampled_from(SYMBOLS) | st.sampled_from(
    ["H", "B", "C", "N", "O", "P", "S", "I", "Co"]
)


@given(st.dictionaries(ELEMENTS, AMOUNTS, min_size=1, max_size=5))
def test_a_printed_composition_round_trips(composition):
    formula = parse_formula(format_formula(composition))
    assert formula.verdict == "ok"
    assert formula.composition == pytest.approx(composition, rel=1e-9)
