import pickle

import pytest

from curator.chemistry import (
    build_composition_matrix,
    fit_column_context,
    is_formula_column,
    parse_formula_column,
)

ALLOYS = [f"Cu{n}{metal}" for n in range(2, 7) for metal in ("Zn", "Ni", "Al", "Sn", "Au")]


def test_column_context_resolves_ambiguous_text():
    assert parse_formula_column(["co"])[0].reason == "ambiguous"
    assert parse_formula_column(["co", "Co", "Ni"])[0].corrected == "Co"
    assert parse_formula_column(["fept"])[0].verdict == "rejected"
    assert parse_formula_column(["fept", "FePt"])[0].corrected == "FePt"


def test_an_oxide_is_only_suggested_for_a_well_formed_text():
    for other_texts in ([], ALLOYS):
        formula = parse_formula_column(["Cu20", *other_texts])[0]
        assert (formula.composition, formula.suggestion) == ({"Cu": 20}, "Cu2O")


def test_partitions_parsed_with_one_context_agree_with_the_whole():
    texts = ["Cu20", "cu2zn", *ALLOYS, "SiOx"]
    context = pickle.loads(pickle.dumps(fit_column_context(texts)))
    partitions = [parse_formula_column([text], context=context)[0] for text in texts]
    assert partitions == parse_formula_column(texts)


def test_equal_texts_are_parsed_once():
    first, other, repeated = parse_formula_column(["Ti02", "ZnO", "Ti02"])
    assert first is repeated
    assert (first.corrected, other.canonical) == ("TiO2", "ZnO")


def test_aliases_apply_to_well_formed_texts_too():
    assert parse_formula_column(["BiS"], aliases={"BiS": "Bi2S3"})[0].canonical == "Bi2S3"


def test_the_matrix_adds_components_and_leaves_rejections_empty():
    symbols, matrix = build_composition_matrix(parse_formula_column(["Fe2O3", "Fe3C/C", "SiOx"]))
    assert symbols == ["C", "O", "Fe"]
    assert matrix.tolist() == [[0, 3, 2], [2, 0, 3], [0, 0, 0]]
    assert build_composition_matrix([])[1].shape == (0, 0)


@pytest.mark.parametrize(
    ("header", "texts", "expected"),
    [
        ("x", ["TiO2", "Fe₂O₃", "NaCl", "SiOx", "", "n/a"], True),
        ("formula", ["KCl", "NaN", "LiF", ""], True),
        ("formula", ["Si", "Ge", "C"], True),
        ("Material", ["LFP", "graphite", "Si / C anodes", "PVDF", "our sample"], True),
        ("A", ["La", "Sr", "Ba", "K"], False),
        ("sample", ["S1", "S2", "B1", "C12"], False),
        ("state", ["CO", "NY", "IN", "WI", "SC"], False),
        ("space group", ["P21/c", "C2/m", "P1", "I4/mmm", "Pnma"], False),
        ("Name", ["Alice", "Bob", "Coco", "Nina"], False),
        ("phase", ["cubic", "spinel", "olivine"], False),
        ("formula", ["a + b", "=SUM(A1:A3)"], False),
        ("formula", [], False),
    ],
)
def test_formula_columns_are_recognized(header, texts, expected):
    assert is_formula_column(header, texts) is expected
