"""Nested JSON becomes one row for each record."""

import json

import pytest

import curator
from curator.errors import InputError

PAPER = {
    "doi": "10.0/x",
    "authors": [{"family": "A"}, {"family": "B"}],
    "materials": [
        {"name": "GeTe", "zt": [{"value": 1.5, "T": 700}, {"value": 19, "T": 750}]},
        {"name": "SnTe", "zt": []},
    ],
}


@pytest.fixture
def write_json(tmp_path):
    def write(*values):
        (path := tmp_path / "data.json").write_text("\n".join(map(json.dumps, values)))
        return path

    return write


@pytest.mark.parametrize(("document", "prefix"), [(PAPER, ""), ([PAPER], "/0")])
def test_records_have_their_parents_fields(write_json, document, prefix):
    result = curator.curate(write_json(document))
    assert result.clean[["doi", "materials.name", "_record"]].values.tolist() == [
        ["10.0/x", "GeTe", f"{prefix}/materials/0/zt/0"],
        ["10.0/x", "GeTe", f"{prefix}/materials/0/zt/1"],
        ["10.0/x", "SnTe", f"{prefix}/materials/1"],
    ]
    assert result.audit[["row", "column"]].values.tolist() == [[2, "zt.value"]]


def test_json_lines_keep_their_line_and_undo_restores_the_cell(write_json, cli, tmp_path):
    record = {"material": "InSb", "gap": {"value": 170, "unit": "meV"}}
    empty = {"material": "Ge", "gap": None}
    path = write_json({"doi": "a", "records": [empty, empty]}, {"doi": "b", "records": [record]})
    result = curator.curate(path, "band-gap", rules_only=True)
    assert "gap" not in result.clean
    assert result.audit[["row", "line", "id", "new"]].values.tolist()[0] == [
        3,
        2,
        "/1/records/0",
        "0.17",
    ]
    result.save(tmp_path / "run")
    cli("undo", tmp_path / "run", "-o", tmp_path / "input.csv")
    assert (tmp_path / "input.csv").read_text().splitlines()[-1].startswith("b,InSb,")
    assert "170,meV" in (tmp_path / "input.csv").read_text()


def test_records_settles_between_lists(write_json):
    path = write_json(
        [{"formula": "Si", "gaps": [{"value": 1}, {"value": 2}], "masses": [{"value": 3}] * 3}]
    )
    with pytest.raises(InputError, match="`gaps`, `masses`"):
        curator.curate(path)
    with pytest.raises(InputError, match="no list of objects at `gap`"):
        curator.curate(path, records="gap")
    results = [
        curator.curate(path, records=name, rules_only=True) for name in (".", "gaps", "masses")
    ]
    assert [len(result.clean) for result in results] == [1, 2, 3]


def test_other_lists_of_objects_stay_in_their_cell(write_json):
    path = write_json([{"formula": "Si", "sites": [{"label": "Si", "abc": [0, 0, 0]}] * 2}])
    assert curator.curate(path, rules_only=True).clean.shape == (1, 2)


def test_passage_without_records_has_no_pattern_finding(tmp_path):
    documents = [
        {"doi": "synthetic", "records": [{"material": "GaAs", "value": index, "unit": "meV"}]}
        for index in range(120)
    ]
    path = tmp_path / "records.json"
    path.write_text(json.dumps([*documents, {"doi": "synthetic", "records": []}]))
    result = curator.curate(path)
    assert result.clean["_record"].iloc[-1] == "/120"
    assert "pattern" not in set(result.audit.rule)
