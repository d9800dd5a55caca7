"""Workbook formatting that carries meaning, in xlsx, xls and ods. All data are synthetic."""

import csv
import json
import re
import zipfile

import openpyxl
import pytest
import xlsxwriter
import xlwt
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont

from curator.io.read import read_table

NUMBER_CASES = [
    (0.573, "0.0%", "57.3%"),
    (0.57349, "0%", "57.349%"),
    (-0.07, "0.00%", "-7%"),
    (57.3, '0.0"%"', "57.3%"),
    (42, "00000", "00042"),
    (42, '"S-"000', "S-042"),
    (7732185, '0"-"00"-"0', "7732-18-5"),
    (0.05, '"<"0.0', "<0.05"),
    (-12.75, '0" °C"', "-12.75 °C"),
    (-1.5, '0.0" eV";-0.0" eV"', "-1.5 eV"),
    (300.15, 'General" K"', "300.15 K"),
    (1.5, '# ?/8" in"', "1.5 in"),
    (210456789, '0.0,," MPa"', "210.456789 MPa"),
    (0, '0.0;-0.0;"n.d."', "n.d."),
    (2, '0.0;-0.0;"n.d."', "2"),
    (0.003, '[<0.01]"<0.01";0.00', "<0.01"),
    (0.515, '[<0.01]"<0.01";0.00', "0.515"),
    ("A1", '"lot "@', "lot A1"),
    # These formats only round, group, colour or hide the value.
    (1.23456, "0.00", "1.23456"),
    (1234567.891, "#,##0", "1234567.891"),
    (1.2345e-7, "0.0E+00", "1.2345e-07"),
    (12345, '0,"K"', "12345"),
    (-1.5, "0.0;(0.0)", "-1.5"),
    (-1.5, "0.0;[Red]0.0", "-1.5"),
    (0, '_(* #,##0.0_);_(* (#,##0.0);_(* "-"??_);_(@_)', "0"),
    (4.2, ";;;", "4.2"),
    (12.5, "[$€-407]#,##0.00", "12.5"),
]
# Runs as (text, script): 0 is the baseline, 1 a superscript and 2 a subscript.
RICH_TEXT_CASES = [
    ([("4.7 × 10", 0), ("-5", 1)], "4.7 × 10⁻⁵"),
    ([("2.26", 0), ("c", 1)], "2.26ᶜ"),
    ([("2.26", 0), ("a,b", 1)], "2.26<sup>a,b</sup>"),
    ([("18", 1), ("O", 0)], "¹⁸O"),
    ([("Ba", 0), ("0.5", 2), ("FeO", 0), ("3-δ", 2)], "Ba₀.₅FeO<sub>3-δ</sub>"),
    ([("12", 0), ("5", 0)], "125"),
]


def read_columns(path):
    return {column.header: column.cells.to_pylist() for column in read_table(path).columns}


def write_with_xlsxwriter(path, rows):
    """A cell of `rows` is a value, a (value, format code) tuple or a list of runs."""
    with xlsxwriter.Workbook(path) as workbook:
        sheet = workbook.add_worksheet()
        for row_index, row in enumerate(rows, 2):
            for column_index, cell in enumerate(row, 1):
                if isinstance(cell, list):
                    parts = [
                        part
                        for text, script in cell
                        for part in (workbook.add_format({"font_script": script}), text)
                    ]
                    sheet.write_rich_string(row_index, column_index, *parts)
                else:
                    value, code = cell if isinstance(cell, tuple) else (cell, "General")
                    style = workbook.add_format({"num_format": code})
                    sheet.write(row_index, column_index, value, style)


def write_with_openpyxl(path, rows):
    workbook = openpyxl.Workbook()
    fonts = [InlineFont(vertAlign=name) for name in ("baseline", "superscript", "subscript")]
    for row_index, row in enumerate(rows, 1):
        for column_index, cell in enumerate(row, 1):
            if isinstance(cell, list):
                cell = CellRichText(*(TextBlock(fonts[script], text) for text, script in cell))
            value, code = cell if isinstance(cell, tuple) else (cell, "General")
            workbook.active.cell(row_index, column_index, value).number_format = code
    workbook.save(path)


def write_with_xlwt(path, rows):
    workbook = xlwt.Workbook()
    sheet, fonts = workbook.add_sheet("data"), [xlwt.Font() for _ in range(3)]
    for script, font in enumerate(fonts):
        font.escapement = script
    for row_index, row in enumerate(rows):
        for column_index, cell in enumerate(row):
            if isinstance(cell, list):
                runs = [(text, fonts[script]) for text, script in cell]
                sheet.write_rich_text(row_index, column_index, runs)
            else:
                value, code = cell if isinstance(cell, tuple) else (cell, "General")
                sheet.write(row_index, column_index, value, xlwt.easyxf(num_format_str=code))
    workbook.save(path)


@pytest.fixture(params=[write_with_xlsxwriter, write_with_openpyxl, write_with_xlwt])
def write_workbook(request, tmp_path):
    def write_rows(rows):
        path = tmp_path / ("table.xls" if request.param is write_with_xlwt else "table.xlsx")
        request.param(path, rows)
        return path

    return write_rows


def read_csv_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def test_number_formats_keep_their_meaning_and_all_digits(write_workbook):
    rows = [[index, (value, code)] for index, (value, code, _) in enumerate(NUMBER_CASES)]
    columns = read_columns(write_workbook([["id", "value"], *rows]))
    assert columns["value"] == [expected for *_, expected in NUMBER_CASES]


def test_superscripts_and_subscripts_are_kept(write_workbook):
    rows = [[index, runs] for index, (runs, _) in enumerate(RICH_TEXT_CASES)]
    columns = read_columns(write_workbook([["id", "value"], *rows]))
    assert columns["value"] == [expected for _, expected in RICH_TEXT_CASES]


def test_headers_keep_superscripts_and_flatten_subscripts(write_workbook):
    headers = ["formula", [("T", 0), ("c", 2)], [("n (10", 0), ("19", 1), (" cm-3)", 0)]]
    path = write_workbook([headers, ["Nb", 9.2, 4], headers, ["Pb", 7.2, 5]])
    expected = {"formula": ["Nb", "Pb"], "Tc": ["9.2", "7.2"], "n (10¹⁹ cm-3)": ["4", "5"]}
    assert read_columns(path) == expected


def test_currency_symbols_are_kept_where_a_column_mixes_them(write_workbook):
    rows = [["id", "cost"], [1, (3.5, '"$"0.00')], [2, (4, "[$€-407]0.00")]]
    assert read_columns(write_workbook(rows))["cost"] == ["$3.5", "€4"]


def test_first_run_inherits_the_superscript_of_the_cell_font(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "table.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["isotope", "shift"])
        raised = workbook.add_format({"font_script": 1})
        sheet.write_rich_string(1, 0, "29", workbook.add_format({"bold": True}), "Si", raised)
        sheet.write(1, 1, 81, raised)
    assert read_columns(tmp_path / "table.xlsx") == {"isotope": ["²⁹Si"], "shift": ["81"]}


def test_run_converts_formatted_cells_and_undo_restores_them(cli, tmp_path):
    rows = [
        ["formula", "sigma (S/cm)", "porosity (%)"],
        [[("Cu", 0), ("2", 2), ("Se", 0)], [("10", 0), ("2", 1)], (0.125, "0%")],
        ["SnSe", 35, 8],
        ["GeTe", 7000, 3.5],
    ]
    write_with_xlsxwriter(tmp_path / "table.xlsx", rows)
    cli("run", tmp_path / "table.xlsx", "--rules-only", "-o", tmp_path / "out")
    formula, sigma, porosity = read_csv_rows(tmp_path / "out/clean.csv")[1]
    assert (formula, float(sigma), float(porosity)) == ("Cu2Se", 100, 12.5)
    cli("undo", tmp_path / "out", "-o", tmp_path / "restored.xlsx")
    assert read_columns(tmp_path / "restored.xlsx") == read_columns(tmp_path / "table.xlsx")


@pytest.mark.parametrize("writer", [write_with_xlsxwriter, write_with_openpyxl])
def test_formulas_without_saved_values_are_empty_and_warned_of(cli, tmp_path, writer):
    writer(tmp_path / "table.xlsx", [["mass", "density"], [8, "=8/2"], [9, 4.5], [0, 0]])
    result = cli("run", tmp_path / "table.xlsx", "--rules-only", "-o", tmp_path / "out")
    assert read_csv_rows(tmp_path / "out/clean.csv")[1:] == [["8", ""], ["9", "4.5"], ["0", "0"]]
    [finding] = map(json.loads, (tmp_path / "out/audit.jsonl").read_text().splitlines())
    assert finding["severity"] == "warning"
    assert ("C4" if writer is write_with_xlsxwriter else "B2") in finding["message"]
    assert "no saved values" in result.output


def test_saved_formula_results_are_values_even_if_zero(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "table.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_column(0, 0, ["T", 300, 350])
        sheet.write(0, 1, "rise")
        sheet.write_formula(1, 1, "=A2-300", None, 0)
        sheet.write_formula(2, 1, "=A3-300", None, 50)
    assert read_columns(tmp_path / "table.xlsx")["rise"] == ["0", "50"]
    assert not read_table(tmp_path / "table.xlsx").metadata.notes


def test_warning_of_a_later_file_in_a_directory_names_that_file(cli, tmp_path):
    (tmp_path / "parts").mkdir()
    write_with_openpyxl(tmp_path / "parts/a.xlsx", [["mass", "density"], [8, 4]])
    write_with_openpyxl(tmp_path / "parts/b.xlsx", [["mass", "density"], [8, "=8/2"]])
    result = cli("run", tmp_path / "parts", "--rules-only", "-o", tmp_path / "out")
    assert "b.xlsx: Formulas with no saved values" in result.output


def test_merged_values_fill_their_range_but_section_labels_do_not(tmp_path):
    workbook = openpyxl.Workbook()
    rows = [["formula", "a", "c"], ["Cubic"], ["MgO", 4.21], ["NaCl", 5.64], ["NaCl"], ["Zn", 2, 5]]
    for row in rows:
        workbook.active.append(row)
    for merged_range in ("A2:C2", "B3:C3", "B4:C5"):
        workbook.active.merge_cells(merged_range)
    workbook.save(tmp_path / "table.xlsx")
    assert read_columns(tmp_path / "table.xlsx") == {
        "formula": ["MgO", "NaCl", "NaCl", "Zn"],
        "a": ["4.21", "5.64", "5.64", "2"],
        "c": ["4.21", "5.64", "5.64", "5"],
    }


@pytest.mark.parametrize("suffix", ["xlsx", "xls"])
def test_summary_names_hidden_and_struck_through_cells(cli, tmp_path, suffix):
    path, rows = tmp_path / f"table.{suffix}", [["id", "old", "new"], [1, 2, 3], [4, 5, 6]]
    if suffix == "xlsx":
        workbook = openpyxl.Workbook()
        for row in rows:
            workbook.active.append(row)
        workbook.active.row_dimensions[3].hidden = workbook.active.column_dimensions["B"].hidden = (
            True
        )
        workbook.active["C2"].font = openpyxl.styles.Font(strike=True)
    else:
        workbook = xlwt.Workbook()
        sheet = workbook.add_sheet("data")
        for row_index, row in enumerate(rows):
            for column_index, value in enumerate(row):
                style = xlwt.easyxf("font: struck_out on" if value == 3 else "")
                sheet.write(row_index, column_index, value, style)
        sheet.row(2).hidden = sheet.col(1).hidden = True
    workbook.save(path)
    output = cli("run", path, "--rules-only", "-o", tmp_path / "out").output
    assert "hidden rows included (3); hidden columns included (B)" in output
    assert "struck-through cells included (C2)" in output
    assert read_csv_rows(tmp_path / "out/clean.csv")[2] == ["4", "5", "6"]


ODS_CONTENT = """<office:document-content {namespaces}>
<office:automatic-styles>
 <number:number-style style:name="N1"><number:number number:min-integer-digits="3"/>
 </number:number-style>
 <number:number-style style:name="N2P0"><number:text>&lt;</number:text><number:number/>
 </number:number-style>
 <number:number-style style:name="N2"><number:number number:decimal-places="1"/>
  <style:map style:condition="value()&lt;0.1" style:apply-style-name="N2P0"/></number:number-style>
 <style:style style:name="padded" style:data-style-name="N1"/>
 <style:style style:name="bounded" style:data-style-name="N2"/>
 <style:style style:name="child" style:parent-style-name="bounded"/>
 <style:style style:name="T1"><style:text-properties style:text-position="super 58%"/></style:style>
</office:automatic-styles>
<office:body><office:spreadsheet><table:table table:name="data">
 <table:table-column table:default-cell-style-name="padded"/>
 <table:table-column/><table:table-column table:visibility="collapse"/>
 <table:table-row>{headers}</table:table-row>
 <table:table-row>
  <table:table-cell office:value-type="float" office:value="1"/>
  <table:table-cell office:value-type="percentage" office:value="0.25"
   table:number-columns-spanned="2" table:number-rows-spanned="2"/><table:covered-table-cell/>
 </table:table-row>
 <table:table-row table:visibility="filter">
  <table:table-cell office:value-type="float" office:value="2"/>
  <table:covered-table-cell table:number-columns-repeated="2"/>
 </table:table-row>
 <table:table-row table:number-rows-repeated="2">
  <table:table-cell office:value-type="float" office:value="3"/>
  <table:table-cell table:style-name="child" office:value-type="float" office:value="0.05"
   table:number-columns-repeated="2"/>
 </table:table-row>
 <table:table-row>
  <table:table-cell office:value-type="float" office:value="4"/>
  <table:table-cell office:value-type="string"><text:p>10<text:span
   text:style-name="T1">-4</text:span></text:p></table:table-cell>
  <table:table-cell table:formula="of:=1+1"/>
 </table:table-row>
 <table:table-row table:number-rows-repeated="1048570" table:visibility="filter">
  <table:table-cell table:number-columns-repeated="1024"/></table:table-row>
</table:table></office:spreadsheet></office:body></office:document-content>"""


def write_ods(path, has_namespaces=True):
    prefixes = {name: name for name in ("office", "style", "table", "text")}
    namespaces = " ".join(
        f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for prefix, name in (prefixes | {"number": "datastyle"}).items()
    )
    headers = "".join(
        f'<table:table-cell office:value-type="string"><text:p>{name}</text:p></table:table-cell>'
        for name in ("id", "first", "second")
    )
    content = ODS_CONTENT.format(namespaces=namespaces * has_namespaces, headers=headers)
    with zipfile.ZipFile(path, "w") as package:
        package.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        package.writestr("META-INF/manifest.xml", "<manifest/>")
        package.writestr("content.xml", re.sub(r">\s+<", "><", content))
    return path


def test_ods_formatting(tmp_path):
    path = write_ods(tmp_path / "table.ods")
    assert read_columns(path) == {
        "id": ["001", "002", "003", "003", "004"],
        "first": ["25%", "25%", "<0.05", "<0.05", "10⁻⁴"],
        "second": ["25%", "25%", "<0.05", "<0.05", ""],
    }
    details = read_table(path).metadata.details
    assert (details["hidden_rows"], details["hidden_columns"]) == ([3], ["C"])
    assert details["uncalculated_formulas"] == ["C6"]


def test_unreadable_formatting_is_warned_of(cli, tmp_path):
    path = write_ods(tmp_path / "table.ods", has_namespaces=False)
    result = cli("run", path, "--rules-only", "-o", tmp_path / "out")
    assert "formatting cannot be read" in result.output


@pytest.mark.parametrize(("upper_bound", "expected"), [(1, [0.4, 0.925]), (100, [40, 92.5])])
def test_percent_cells_take_the_scale_of_the_rule(cli, tmp_path, upper_bound, expected):
    rows = [["formula", "share"], ["LiI", (0.4, "0%")], ["AgI", (0.925, "0%")]]
    write_with_openpyxl(tmp_path / "table.xlsx", rows)
    rules = tmp_path / "rules.yaml"
    rules.write_text(f'columns:\n  share: {{type: float, range: "[0, {upper_bound}]"}}\n')
    cli("run", tmp_path / "table.xlsx", "-r", rules, "--rules-only", "-o", tmp_path / "out")
    assert [float(row[1]) for row in read_csv_rows(tmp_path / "out/clean.csv")[1:]] == expected


def test_header_with_a_raised_footnote_letter_matches_its_rule(cli, tmp_path):
    header = [("E", 0), ("g", 2), (" (eV)", 0), ("a", 1)]
    write_with_openpyxl(
        tmp_path / "table.xlsx", [["formula", header], ["Si", 1.1], ["Ge", 66], ["InP", 1.3]]
    )
    cli("run", tmp_path / "table.xlsx", "-r", "band-gap", "--rules-only", "-o", tmp_path / "out")
    assert read_csv_rows(tmp_path / "out/rejected.csv")[1][:2] == ["Ge", "66"]
