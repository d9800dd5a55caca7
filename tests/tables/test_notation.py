"""Ambiguous cells are resolved from their column and file. All tables are synthetic."""

import csv
import io

import pytest

from curator.tables.cell_parser import parse_number

POINTS = {"density": ["2.33", "5.32", "7.87", "8.96"]}
COMMAS = {"density": ["2,33", "5,32", "7,07", "0,96"]}


@pytest.fixture
def run_columns(run):
    """Run on a table given as {header: cells}."""

    def invoke(columns, rules=None, *options, separator=","):
        text = io.StringIO()
        writer = csv.writer(text, delimiter=separator, lineterminator="\n")
        rows = zip("abcdefgh", *columns.values(), strict=False)
        writer.writerows([["name", *columns], *rows])
        return run(text.getvalue(), rules, *options)

    return invoke


def get_alarm_rows(output):
    return [record["row"] for record in output.alarms]


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize(
    ("header", "cells", "other_columns", "expected", "alarm_rows"),
    [
        ("coordination", ["4,6", "6,8", "12", "3,4"], POINTS, None, []),
        ("charges", ["0,2", "2,3", "4", "3,5"], POINTS, None, []),
        ("References", ["21,22", "3", "9,14", "7,5"], COMMAS, None, []),
        ("peaks", ["1,2,3", "7,2", "4", "5,1"], COMMAS, None, []),
        ("steps", ["100,200,300", "250", "400", "150"], POINTS, None, []),
        ("coordination", ["4,6", "6,8", "12", "3,4"], {}, None, [1, 2, 4]),
        ("hold (min)", ["60", "100,150", "90", "8,10"], COMMAS, None, [2, 4]),
        ("chirality", ["6,5", "7,5", "8,3", "9,1"], POINTS, None, [1, 2, 3, 4]),
        ("x", ["4,6", "6,8", "12", "3,4"], COMMAS, ["4.6", "6.8", "12", "3.4"], []),
        ("x", ["4,06", "6,8", "12", "3,4"], POINTS, ["4.06", "6.8", "12", "3.4"], []),
        ("x", ["2.5", "3", "2,3", "1.5"], {}, None, [3]),
        ("x", ["2.5", "3.1", "2,87", "1.5"], {}, ["2.5", "3.1", "2.87", "1.5"], [3]),
        ("x", ["2.5", "3.1", "2,07", "1.5"], {}, ["2.5", "3.1", "2.07", "1.5"], []),
        ("x", ["5.431", "3.567", "5,65", "4.212"], {}, ["5.431", "3.567", "5.65", "4.212"], [3]),
        ("Tb (K)", ["3.538", "950", "2.835", "630"], COMMAS, None, [1, 3]),
        ("T (K)", ["650", "700 800", "900", "750"], {}, None, []),
        ("T (K)", ["650", "1 250", "900", "750"], {}, ["650", "1250", "900", "750"], []),
        ("n", ["5", "120 450", "800000", "70"], {}, None, [2]),
        ("n", ["5", "120 450", "80 000", "70"], {}, ["5", "120450", "80000", "70"], []),
        ("n", ["5", "120\u202f450", "800000", "70"], {}, ["5", "120450", "800000", "70"], []),
        ("D", ["2e-9", "10-14", "4e-11", "10–11"], {}, None, [2, 4]),
        ("size (nm)", ["25", "10-14", "8", "40"], {}, None, []),
        ("Tm", ["1400", "1650³", "10³", "980"], {}, ["1400", "1650", "1e3", "980"], [2]),
        ("mesh", ["8", "4³", "64", "2"], {}, None, [2]),
        ("hkl", ["1 100", "1 110", "2 200", "1 120"], POINTS, None, []),
        ("site", ["Ca1", "Ca2", "Ca3", "Ca4"], {}, None, []),
    ],
)
def test_column_and_file_resolve_ambiguous_cells(
    run_columns, separator, header, cells, other_columns, expected, alarm_rows
):
    output = run_columns({header: cells} | other_columns, separator=separator)
    assert output.read_column(header) == (expected or cells)
    assert get_alarm_rows(output) == alarm_rows


def test_decimal_option_resolves_ambiguous_cells(run_columns):
    columns = {"x": ["4,6", "12", "3,4"], "Tb": ["3.538", "950", "2.835"], "Ref": ["1,2", "3", "4"]}
    output = run_columns(columns, None, "--decimal", "comma")
    assert output.read_rows("clean.csv")[1] == ["a", "4.6", "3538", "1,2"]


@pytest.mark.parametrize(
    "text",
    [
        "2.7^a",
        "2.7ᵐ",
        "2.7<SUP>B</SUP>",
        "2.7$^{a,b}$",
        r"2.7\textsuperscript{c}",
        "2.7^*",
        r"2.7$^\dagger$",
        "2.7<sup>[4]</sup>",
        "**2.7**",
        "<b>2.7</b>",
        r"\textbf{2.7}",
        "2.7¹²",
        "2.7^{3,4}",
        "2.7(1)²",
        "2.7 ± 0.1ᵇ",
    ],
)
def test_markup_is_stripped_from_the_value(text):
    number = parse_number(text)
    assert (number.normalized_text, number.unit) == ("2.7", None)


@pytest.mark.parametrize("text", ["6₃", "2ⁿ", "1.5^-3", "100 x 105", "2D-10", "C.1", "①"])
def test_labels_and_expressions_are_not_numbers(text):
    assert parse_number(text).kind == "text"


def test_censored_values_are_distinct_from_missing_values(run_columns):
    cells = ["0.4", "BDL", "< l.o.q.", "tr.", "not detected", "n/a", "<0.1"]
    rules = "version: 1\ncolumns: {MnO: {range: '[0, 100]', limits: keep}}"
    output = run_columns({"MnO": cells}, rules)
    assert output.read_column("MnO") == ["0.4", *[""] * 6]
    assert output.read_column("MnO_min") == ["", "0", "0", "0", "0", "", ""]
    assert output.read_column("MnO_max") == [*[""] * 6, "0.1"]
    assert not output.alarms


def test_censoring_words_alone_are_categories(run_columns):
    assert not run_columns({"split": ["tr", "tr", "tr", "te", "tr"]}).audit


@pytest.mark.parametrize(
    ("header", "cell", "expected"),
    [
        ("ΔTad (K)", "3 °C", "3"),
        ("undercooling (°C)", "40 K", "40"),
        ("delta_T_K", "9 °F", "5"),
        ("T error (K)", "2 °C", "2"),
        ("phase change temperature (K)", "20 °C", "293.15"),
        ("Tg ± SD (K)", "20 °C", "293.15"),
        ("T at max ΔT (K)", "20 °C", "293.15"),
        ("T of max ΔT (K)", "20 °C", "293.15"),
        ("Q (kJ/mol)", "60 kJ", None),
        ("M (g/mol)", "3 g", None),
        ("L (mm)", "2 in", "50.8"),
        ("delta transus (K)", "20 °C", "293.15"),
        ("Ea (eV)", "96.485 kJ/mol", "0.9999966"),
        ("Pb (ppm)", "250 ppb", "0.25"),
        ("d (nm)", "2 microns", "2000"),
        ("c (mol/L)", "50 mM", "0.05"),
        ("stress (Pa)", "300 dyn/cm²", "30"),
        ("µ0H (T)", "35 kOe", "3.5"),
        ("Hc (Oe)", "20 mT", "200"),
        ("Br (T)", "12 kG", "1.2"),
        ("Ms (A m2/kg)", "80 emu/g", "80"),
        ("BHmax (kJ/m3)", "10 MGOe", "79.58"),
        ("E (GPa)", "10 Msi", "68.95"),
        ("ω (rad/s)", "50 Hz", None),
        ("O (wt%)", "300 ppm", None),
        ("Ni (ppm)", "3 mol%", None),
        ("yield (%)", "2 mol", None),
        ("Eb (eV)", "12 kcal", None),
        ("Q (kJ)", "2 eV", None),
        ("Hf (eV/atom)", "300 kJ/mol", None),
        ("Ms (kA/m)", "500 G", None),
    ],
)
def test_cells_convert_only_to_the_same_quantity(run_columns, header, cell, expected):
    output = run_columns({header: ["1", "2", cell, "4"]})
    assert output.read_column(header)[2] == (expected or cell)
    assert get_alarm_rows(output) == ([] if expected else [3])


def test_temperature_differences_take_no_offset_in_rules(run_columns):
    rules = """
        version: 1
        columns:
          rise: {from: ΔT, unit: K, range: "[0, 50]"}
          cold: {unit: degC}
          hot: {unit: K}
        rules:
          - {name: balance, check: rise + cold == hot}
        """
    columns = {
        "ΔT (°C)": ["10.0", "60.0", "20.0"],
        "cold (°C)": ["20.00", "20.00", "20.00"],
        "hot (K)": ["303.15", "353.15", "313.15"],
    }
    assert get_alarm_rows(run_columns(columns, rules)) == [2]


@pytest.mark.parametrize(
    ("header", "unit", "problem"),
    [
        ("modulus (tsi)", "GPa", "`tsi` in its header is not a known unit"),
        ("modulus [ton/ft2]", "GPa", "`ton/ft2` in its header is not a known unit"),
        ("modulus, tsi", "GPa", "`tsi` in its header is not a known unit"),
        ("modulus (10^6 tsi)", "GPa", "not a known unit"),
        ("gap (K)", "eV", "cannot be converted"),
        ("E (K)", "eV", "`K` in its header"),
        ("gap (PBE+U)", "eV", None),
        ("log modulus (MPa)", "GPa", "a logarithm"),
        ("modulus × 10³ (MPa)", "GPa", "a scale factor"),
        ("enthalpy (kJ/mol)", "eV/atom", "per mole of formula units"),
        ("frequency (rad/s)", "Hz", "angle"),
        ("modulus (measured)", "GPa", None),
        ("modulus (300 K)", "GPa", None),
        ("enthalpy (kJ/mol-atom)", "eV/atom", None),
    ],
)
def test_header_unit_is_converted_or_refused(run, header, unit, problem):
    table = f'name,"{header}"\na,30\nb,10\n'
    rules = f"version: 1\ncolumns: {{y: {{unit: {unit}}}}}"
    output = run(table, rules, "--column", f"y={header}", status=2 if problem else 0)
    if problem:
        assert problem in " ".join(output.text.split())
        run(table, rules, "--column", f"y={header}", "--unit", f"y={unit}")
