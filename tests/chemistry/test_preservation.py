"""A right formula cell keeps its meaning in a run and in an encoding."""

import csv
import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import curator
from curator import learn, parse_formula
from curator.chemistry import parse_formula_column
from curator.chemistry.elements import SYMBOLS

DECLARED = "columns: {formula: {type: formula}}"
REPAIRING = "columns: {formula: {type: formula, on_fail: repair}}"
CORRECTIONS = {
    "Mn203": "Mn2O3",
    "RbCI": "RbCl",
    "SrCo3": "SrCO3",
    "COAl2O4": "CoAl2O4",
    "γ-Al203": "γ-Al2O3",
    "Al2O3.4SiO2": "Al2O3·4SiO2",
    "Mg(NO3)2.6(H2O)": "Mg(NO3)2·6(H2O)",
}


def format_csv(texts, delimiter=",", line_end="\n"):
    buffer = io.StringIO()
    writer = csv.writer(buffer, delimiter=delimiter, lineterminator=line_end)
    writer.writerows([("n", "formula"), *enumerate(texts, 1)])
    return buffer.getvalue()


def encode_rows(texts):
    table = learn.encode(pd.DataFrame({"formula": texts}), "formula").table
    return [row[row > 0].to_dict() for _, row in table.drop(columns="formula").iterrows()]


@pytest.mark.parametrize("rules", [None, DECLARED])
def test_a_well_formed_entry_error_gets_a_warning_and_a_suggestion(run, rules):
    output = run(format_csv(CORRECTIONS), rules)
    assert output.read_column("formula") == list(CORRECTIONS)
    assert {line["old"]: line["suggestion"] for line in output.alarms} == CORRECTIONS


def test_on_fail_repair_applies_the_suggestions(run):
    output = run(format_csv([*CORRECTIONS, "magnesia", "VO 2", "KBr"]), REPAIRING)
    assert output.read_column("formula") == [*CORRECTIONS.values(), "MgO", "VO2", "KBr"]
    assert len(output.alarms) == len(CORRECTIONS) + 1


def test_ill_formed_text_is_corrected_with_a_warning(run):
    output = run(format_csv(["NaMnP04", "KBr"]), DECLARED)
    assert output.read_column("formula") == ["NaMnPO4", "KBr"]
    assert [line["action"] for line in output.alarms] == ["corrected"]


def test_an_encoding_reads_a_well_formed_formula_as_written():
    expected = [{"Mn": 203}, {"Y": 1, "B": 4}, {"Na": 1, "Mn": 1, "P": 1, "O": 4}]
    assert encode_rows(["Mn203", "YB4", "NaMnP04"]) == expected


@pytest.mark.parametrize(
    ("delimiter", "encoding", "line_end"),
    [(",", "utf-8", "\n"), (";", "utf-8-sig", "\r\n"), ("\t", "utf-16", "\r\n")],
)
@pytest.mark.parametrize(
    "texts",
    [
        ["SnO2,136", "KBr,225", "CeO2,225", "Al2O3,167", "GaN"],
        ["NiO 1", "NiO 2", "NiO 700", "CoO 2", "B2 NiAl", "L12 Co3Ti", "Si(111)"],
        ["Pt13", "K20", "Cu20", "Pb13", "Sn14", "Pd55", "Ag147"],
    ],
    ids=["space groups", "sample numbers", "clusters"],
)
def test_the_column_shows_that_a_cell_is_right(tmp_path, texts, delimiter, encoding, line_end):
    path = tmp_path / "table.csv"
    path.write_bytes(format_csv(texts, delimiter, line_end).encode(encoding))
    result = curator.curate(path, {"columns": {"formula": {"type": "formula"}}}, rules_only=True)
    assert result.clean["formula"].tolist() == texts
    assert [formula.message for formula in parse_formula_column(texts)] == [""] * len(texts)


def test_a_label_is_not_encoded_as_an_amount():
    assert encode_rows(["SnO2,136", "KBr,225"])[0] == {"Sn": 1, "O": 2}
    assert encode_rows(["CoO 2", "CoO 1", "CoO 700"])[0] == {"Co": 1, "O": 1}


def test_the_column_shows_that_a_closing_number_is_an_amount(run):
    output = run(format_csv(["WO2,9", "Na0,7CoO2", "VO 2", "Nb 2 O 5"]), DECLARED)
    assert output.read_column("formula") == ["WO2.9", "Na0.7CoO2", "VO2", "Nb2O5"]


@pytest.mark.parametrize(
    "text", ["WO2,9", "VO 2", "CdO_500", "CdO (2)", "PbO²", "Na3.4Zr2Si2.4P0.", "Na OBr 3"]
)
def test_a_cell_with_two_interpretations_is_kept_flagged_and_not_encoded(run, text):
    output = run(format_csv([text, "KBr"]), DECLARED)
    assert output.read_column("formula") == [text, "KBr"]
    assert [(line["row"], line["action"]) for line in output.alarms] == [(1, "flagged")]
    assert encode_rows([text, "KBr"])[0] == {}


def test_a_pack_checks_a_column_of_mostly_truncated_formulas(run):
    output = run(format_csv(["Na3.4Zr2Si2.4P0.", "Na OBr 3", "KBr"]), None, "-r", "common")
    assert [line["row"] for line in output.alarms] == [1, 2]


@pytest.mark.parametrize("mark", ["²", "ᵃ", "<sup>2</sup>", "^b", "†"])
def test_a_footnote_mark_is_not_an_amount(run, mark):
    output = run(format_csv([f"CdO{mark}", "KBr"]), DECLARED)
    assert output.read_column("formula")[0] == f"CdO{mark}"
    assert [line["suggestion"] for line in output.alarms] == ["CdO"]
    assert parse_formula(f"CdO{mark}").composition == {"Cd": 1, "O": 1}


@pytest.mark.parametrize("rules", [None, DECLARED])
def test_names_stay_names(run, rules):
    texts = ["ammonia", "LLZO", "FAPbBr3", "zinc oxide", "KBr", "SnO2", "GaN", "CdTe"]
    output = run(format_csv(texts), rules)
    assert (output.read_column("formula"), output.alarms) == (texts, [])
    assert encode_rows(texts)[0] == {"N": 1, "H": 3}


def test_an_undeclared_column_keeps_its_words(run):
    texts = ["SnO2 nanowires", "SnO2 thin film", "GaN"]
    assert run(format_csv(texts)).read_column("formula") == texts


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("LiFe3+Si2O6", {"Li": 1, "Fe": 1, "Si": 2, "O": 6}),
        ("CaMn{2+}Si2O6", {"Ca": 1, "Mn": 1, "Si": 2, "O": 6}),
        ("Cu0.99998Ag2E-05", {"Cu": 0.99998, "Ag": 0.00002}),
        ("YB2C2", {"Y": 1, "B": 2, "C": 2}),
        ("Na2B10H9O", {"Na": 2, "B": 10, "H": 9, "O": 1}),
        ("Al(SO4)1.25(H2O)2.5", {"Al": 1, "S": 1.25, "O": 7.5, "H": 5}),
        ("KVOFN", {"K": 1, "V": 1, "O": 1, "F": 1, "N": 1}),
        ("MnOT", None),
    ],
)
def test_unusual_notations_have_their_true_composition(text, expected):
    assert parse_formula(text).composition == expected


def test_every_matbench_formula_is_ok(shared):
    texts = pd.read_csv(shared / "data/matbench_expt_gap.csv", na_filter=False)["composition"]
    assert [parse_formula(text).verdict for text in texts] == ["ok"] * 4604


CONFUSABLE = ["C", "O", "I", "N", "S", "B", "P", "H", "Y", "Co", "Sn", "Pb", "Cl", "Li", "Ag"]
AMOUNTS = st.sampled_from(["", "", "1", "2", "3", "12", "13", "20", "203", "0.5", "1.504", "2.17"])
UNITS = st.tuples(st.sampled_from(CONFUSABLE) | st.sampled_from(SYMBOLS), AMOUNTS).map("".join)
CHAINS = st.lists(UNITS, min_size=1, max_size=4).map("".join)
GROUPS = st.tuples(st.sampled_from(["({})", "[{}]"]), CHAINS | st.just("H2O"), AMOUNTS).map(
    lambda group: group[0].format(group[1]) + group[2]
)
FORMULAS = st.tuples(
    CHAINS, st.lists(GROUPS, max_size=2).map("".join), st.sampled_from(["", "", "·2H2O"])
).map("".join)


@given(st.lists(FORMULAS, min_size=1, max_size=20))
def test_a_run_with_no_rules_changes_no_valid_formula(texts):
    # The last cell shows that the column is treated as formulas.
    texts = [*texts, *(f"Mg{count}Si" for count in range(2, 32)), "Fe₂O₃"]
    result = curator.curate(pd.DataFrame({"formula": texts}), rules_only=True)
    assert result.clean["formula"].tolist() == [*texts[:-1], "Fe2O3"]
