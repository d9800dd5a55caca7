import re
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest

import curator

TABLE = """
    formula,a,b,doi
    Fe2O3,1.0,2.0,10.1000/one
    Fe₃O₄,2 ± 0.1,3.0,10.1000/one
    TiO2,-1,3.0,10.1000/two
    SiO2,4.0,99,10.1000/two
    ZnO,5.0,1.0,10.1000/two
    =1+1,1.0,2.0,10.1000/three
"""
RULES = """
    columns:
      formula: {type: formula, on_fail: flag}
      a: {range: "[0, 10]"}
      b: {range: "[0, 10]", on_fail: flag}
      c: {type: float, required: false}
    rules:
      - {name: ordered, check: a < b}
      - {name: needs-c, check: c > a}
"""


def read_page_text(output_directory):
    page = (output_directory / "report.html").read_text("utf-8")
    main = page.partition("<body>")[2].partition("<script")[0]
    return " ".join(re.sub(r"<[^>]*>", " ", main).split())


def test_the_first_screen_needs_no_script(run):
    text = read_page_text(run(TABLE, RULES).directory)
    for expected in (
        "Of 6 rows, 2 were rejected and 2 need a look",
        "1 Kept as they came",
        "1 Kept and corrected",
        "Reading 6 1 – – 6 Formulas 6 1 1 – 6 Single values 6 – 1 1 5 Relations 5 – – 1 4",
        "needs-c : no column for c",
        "encoding utf-8",
        "10.1000/two 3 of 3 10.1000/three 1 of 1",
    ):
        assert expected in text


def test_the_same_input_gives_the_same_page(run):
    pages = [
        (run(TABLE, RULES, statistics=True).directory / "report.html").read_bytes() for _ in "12"
    ]
    assert pages[0] == pages[1]


@pytest.mark.parametrize("table", ["x,y\n1,2\n", "x\nsome text\n", "x,,x\n,,1\n1e999,,\n"])
def test_minimal_tables_get_a_report(run, table):
    assert "Rows at each stage" in read_page_text(run(table, statistics=True).directory)


def test_the_methods_paragraph_and_the_notebook_view(run, tmp_path):
    run(TABLE.replace("=1+1", "<b>bold"), RULES)
    result = curator.curate(tmp_path / "table.csv", tmp_path / "rules.yaml", rules_only=True)
    assert "6 rows, 4 columns" in result.methods
    assert "3 columns and 1 rule on" in result.methods
    assert "4 rows were kept and 2 rejected, with 2 cells corrected" in result.methods
    assert "statistic" not in result.methods
    assert result.methods in read_page_text(tmp_path / "out")
    view = result._repr_html_()
    assert "<b>2</b> rejected" in view
    assert "&lt;b&gt;bold" in view
    assert "<script" not in view


def test_a_workbook_marks_changed_and_flagged_cells(run):
    sheet = openpyxl.load_workbook(
        run(TABLE, RULES, "--format", "xlsx").directory / "clean.xlsx"
    ).active
    marked = {cell.coordinate: cell for row in sheet.iter_rows() for cell in row if cell.comment}
    assert marked.keys() == {"A3", "B3", "C4", "A5"}
    assert "It was `2 ± 0.1`" in marked["B3"].comment.text
    assert "outside [0, 10]" in marked["C4"].comment.text
    changed, flagged, plain = (sheet[index].fill.fgColor.rgb for index in ("B3", "C4", "B2"))
    assert len({changed, flagged, plain}) == 3
    assert (sheet["A5"].value, sheet["A5"].data_type) == ("=1+1", "s")


def test_many_findings_leave_room_for_the_rare_ones(tmp_path, read_page_data):
    frame = pd.DataFrame({"x": -np.arange(1.0, 50_001), "y": 1.0})
    frame.loc[41_234, "y"] = -1
    rules = {"columns": {name: {"range": "[0, 1]", "on_fail": "flag"} for name in "xy"}}
    output_directory = curator.curate(frame, rules, rules_only=True).save(tmp_path / "out")
    rare, common = read_page_data(output_directory)["run"]["groups"]
    assert [line["row"] for line in rare["findings"]] == [41_235]
    assert common["total"] == 50_000
    assert f"The other {50_000 - len(common['findings']):,} are in audit.jsonl" in read_page_text(
        output_directory
    )


def test_long_cells_cannot_swell_the_page(tmp_path, read_page_data):
    frame = pd.DataFrame({f"c{index}": ["<" * 400] * 1000 for index in range(12)})
    rules = {"columns": {"c0": {"type": "float"}}}
    output_directory = curator.curate(frame, rules, rules_only=True).save(tmp_path / "out")
    assert (output_directory / "report.html").stat().st_size < 10_000_000
    assert len(read_page_data(output_directory)["run"]["groups"][0]["findings"]) > 100


def test_the_report_imports_no_heavy_library(run, tmp_path):
    run(TABLE, RULES)
    script = """
import sys, curator
curator.curate("table.csv", "rules.yaml", rules_only=True).save("again")
assert not {"sklearn", "matplotlib"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_a_partitioned_table_gets_the_same_report(cli, run, tmp_path, read_page_data):
    header, *rows = (line.strip() for line in TABLE.strip().splitlines())
    rows += rows[2:4]  # duplicates in another partition, which their fingerprints must count
    whole = run("\n".join([header, *rows]), RULES).directory
    (tmp_path / "parts").mkdir()
    for index in (0, 3, 6):
        (tmp_path / "parts" / f"{index}.csv").write_text(
            "\n".join([header, *rows[index : index + 3]]), "utf-8"
        )
    rules = ("-r", tmp_path / "rules.yaml", "--rules-only")
    cli("run", tmp_path / "parts", *rules, "-o", tmp_path / "partitioned")
    expected, actual = (
        read_page_data(output_directory)["run"]
        for output_directory in (whole, tmp_path / "partitioned")
    )
    assert actual["rows"] == expected["rows"]
    assert actual["rows"]["fingerprints"][6].endswith("-2")
    audit = pd.read_json(tmp_path / "partitioned" / "audit.jsonl", lines=True)
    assert (audit["file"] == ((audit["row"] - 1) // 3 * 3).astype(str) + ".csv").all()
    assert "Row 7 6.csv ·" in read_page_text(tmp_path / "partitioned")
    counts = [
        read_page_text(output_directory).partition("Of 8 rows")[2].partition("Look at these")[0]
        + read_page_text(output_directory).partition("Rows at each")[2].partition("How the file")[0]
        for output_directory in (whole, tmp_path / "partitioned")
    ]
    assert counts[0] == counts[1] != ""
