import hashlib

import pytest

import curator

HANDBOOK = """Compound,Melting point (°C),Color
NaCl,801,white
ZnS,1185,white
ZnS,1700,white
Li0.5La0.5TiO3,1400,white
CuO,1326,black
KBr,n/a,white
"""


@pytest.fixture(autouse=True)
def write_handbook(tmp_path):
    (tmp_path / "handbook.csv").write_text(HANDBOOK, "utf-8")


def test_cells_are_compared_by_composition_and_across_units(run):
    output = run(
        """
        formula,Tm (K),color
        ClNa,1074,White
        LiLa(TiO3)2,167.3,white
        ZnS,1970,white
        CuO,1620,red
        KBr,1007,
        GaN,2770,yellow
        """,
        """
        rules:
          - name: handbook
            reference: handbook.csv
            on: {formula: Compound}
            compare: {Tm: Melting point, color: Color}
            tolerance: 5
        """,
    )
    assert [(line["row"], line["column"], line["suggestion"]) for line in output.alarms] == [
        (2, "Tm (K)", "1673.15"),
        (4, "Tm (K)", "1599.15"),
        (4, "color", "black"),
    ]
    assert "row 4 of handbook.csv" in output.alarms[0]["message"]
    assert hashlib.sha256(HANDBOOK.encode()).hexdigest() in output.manifest["rule_files"].values()
    counts = output.manifest["rules"]["handbook"]
    assert (counts["passed"], counts["failed"]) == (2, 2)


def test_conditions_align_within_their_tolerance_and_cells_are_repaired(run, tmp_path):
    (tmp_path / "gaps.csv").write_text(
        "formula,T (K),gap (eV)\nGaAs,4,1.519\nGaAs,300,1.424\nGaAs,500,1.33"
    )
    output = run(
        "formula,T (°C),gap (eV)\nGaAs,20,1.4\nGaAs,25,1.52\nGaAs,230,13.3\nGaAs,100,9\nGaAs,,1.9",
        "rules: [{name: x, reference: gaps.csv, on: [formula, T], compare: gap, on_fail: repair}]",
    )
    assert output.read_column("gap (eV)") == ["1.4", "1.424", "1.33", "9", "1.424"]


@pytest.mark.parametrize(
    ("parameters", "fragment"),
    [
        ("reference: absent.csv, compare: Tm", "no reference table"),
        ("reference: handbook.csv, compare: Tm", "handbook.csv has no column `formula`"),
        (
            "reference: handbook.csv, on: {formula: Compound}, compare: {gap: Melting point}",
            "cannot be converted",
        ),
    ],
)
def test_errors(run, parameters, fragment):
    output = run(
        "formula,Tm (K),gap (eV)\nNaCl,1074,8.5\nKCl,1043,8.4",
        f"rules: [{{name: x, {parameters}}}]",
        status=2,
    )
    assert fragment in output.text and "rules.yaml, line 1" in output.text


def test_a_dictionary_of_rules_names_the_table_from_the_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text("compound,melting point (°C)\nNaCl,810\nCuO,1326")
    rule = {"name": "x", "reference": "handbook.csv", "on": "compound", "compare": "melting point"}
    assert curator.check("t.csv", {"rules": [rule]})["suggestion"].tolist() == ["801"]


@pytest.mark.parametrize(
    ("header", "room", "heated"), [("T (K)", 300, 500), ("temperature", 25, 70)]
)
def test_a_reference_without_temperatures_holds_at_room_temperature(
    run, tmp_path, header, room, heated
):
    (tmp_path / "gaps.csv").write_text("formula,gap (eV)\nGaAs,1.42\nInP,1.34")
    output = run(
        f"formula,{header},gap (eV)\nGaAs,{room},14.2\nGaAs,{heated},1.33\nInP,,13.4",
        "rules: [{name: x, reference: gaps.csv, compare: gap, on_fail: repair}]",
    )
    assert output.read_column("gap (eV)") == ["1.42", "1.33", "1.34"]


def test_temperatures_align_without_being_listed(run, tmp_path):
    (tmp_path / "gaps.csv").write_text(
        "formula,Temperature (K),gap (eV)\nGaAs,300,1.42\nGaAs,500,1.33"
    )
    output = run(
        "formula,T (°C),gap (eV)\nGaAs,25,1.33\nGaAs,227,1.42\nGaAs,100,1.39",
        "rules: [{name: x, reference: gaps.csv, compare: gap, on_fail: repair}]",
    )
    assert output.read_column("gap (eV)") == ["1.42", "1.33", "1.39"]
