"""Writing CSV, xlsx and Parquet, and escaping formulas."""

import csv
import datetime
import io
from decimal import Decimal

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from curator.errors import InputError
from curator.io.formula_escaping import escape_formulas, find_formula_like_cells, unescape_formulas
from curator.io.read import read_output, read_table
from curator.io.write import write_frame, write_table
from curator.tables.table import CellAnnotation, Column

EDGE_CASE_CELLS = [
    "",
    " ",
    "007",
    "8.50",
    "1E-05",
    "0.30000000000000004",
    "-0",
    "=1+1",
    "_x000D_",
    "#N/A",
]
CELLS = st.sampled_from([*EDGE_CASE_CELLS, "<r>a</r>", "\ufeffa"]) | st.text(
    "a1,\"'\r\n\t\0é <&", max_size=5
)
GRIDS = st.integers(1, 3).flatmap(
    lambda width: st.lists(st.lists(CELLS, min_size=width, max_size=width), min_size=1, max_size=5)
)


def build_text_array(cells):
    return pa.chunked_array([cells], pa.string())


def build_columns(rows):
    return [Column(header, build_text_array(cells)) for header, *cells in zip(*rows, strict=True)]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
@given(rows=GRIDS)
@example(rows=[["", "a"], ["", ""], ["1.50", ""], ["", ""]])
@example(rows=[["a", ""], ["<r>a</r>", ""]])
@example(rows=[[""], [""]])
def test_written_table_round_trips(tmp_path_factory, suffix, rows):
    path = tmp_path_factory.getbasetemp() / f"written.{suffix}"
    write_table(build_columns(rows), path)
    restored = [
        (column.header, *column.get_text().to_pylist()) for column in read_output(path).columns
    ]
    assert restored == list(zip(*rows, strict=True))


def test_csv_quoting_is_minimal(tmp_path):
    rows = [["id", "a,b"], ["007", 'say "x"'], ["", "1.50"]]
    write_table(build_columns(rows), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_bytes() == b'id,"a,b"\n007,"say ""x"""\n,1.50\n'


def test_xlsx_has_numbers_text_and_annotations(tmp_path):
    columns = build_columns([["id", "gap", "note"], ["007", "8.50", "=1+1"], ["7", "", "x"]])
    annotations = {
        (0, 1): CellAnnotation("changed", "was 850"),
        (1, 1): CellAnnotation("flagged", "missing"),
    }
    for name in ("a.xlsx", "b.xlsx"):
        write_table(columns, tmp_path / name, annotations)
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert [(cell.value, cell.data_type) for cell in sheet[2]] == [
        ("007", "s"),
        (8.5, "n"),
        ("=1+1", "s"),
    ]
    assert (sheet["B2"].number_format, sheet["B2"].comment.text) == ("0.00", "was 850")
    assert sheet["B2"].fill.fgColor != sheet["B3"].fill.fgColor
    assert (tmp_path / "a.xlsx").read_bytes() == (tmp_path / "b.xlsx").read_bytes()


def test_unwritable_table_is_rejected(tmp_path):
    with pytest.raises(InputError, match="CSV or Parquet"):
        write_table(build_columns([["cif"], ["x" * 40_000]]), tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="no supported suffix"):
        write_table(build_columns([["a"]]), tmp_path / "t.doc")


def test_parquet_keeps_its_schema(tmp_path):
    table = pa.table(
        {
            "n": pa.array([1, None], pa.int16()),
            "x": pa.array([0.1, None], pa.float32()),
            "kind": pa.array(["a", "b"]).dictionary_encode(),
            "long": pa.array(["", None], pa.large_string()),
            "day": [datetime.date(2024, 1, 2), None],
            "exact": [Decimal("1.50"), None],
            "list": [[1.0], None],
        }
    ).append_column(pa.field("id", pa.int64(), nullable=False), [[1, 2]])
    pq.write_table(table, tmp_path / "in.parquet")
    columns = read_table(tmp_path / "in.parquet").columns
    write_table(columns, tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet").equals(pq.read_table(tmp_path / "in.parquet"))
    first_cells = [column.get_text()[0].as_py() for column in columns]
    assert first_cells == ["1", "0.1", "a", "", "2024-01-02", "1.50", "[1.0]", "1"]


def test_write_frame_escapes_formulas():
    stream = io.StringIO()
    write_frame(pd.DataFrame({"=h": ["@x", None], "v": [-1.5, 2.0]}), stream)
    rows = list(csv.reader(io.StringIO(stream.getvalue())))
    assert rows == [["'=h", "v"], ["'@x", "-1.5"], ["", "2"]]


def test_numbers_and_signs_are_not_formulas():
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "-cmd|x", "\t=1", "'=1"]
    harmless = [
        "",
        "-",
        "+",
        "--",
        "-1.5",
        "+3e-4",
        "-1,5",
        "-1.12(3)",
        "-0.3 ± 0.1",
        "a=b",
        "'tis",
    ]
    assert find_formula_like_cells(build_text_array(formulas + harmless)).tolist() == list(
        range(len(formulas))
    )
    assert (
        escape_formulas(build_text_array(formulas + harmless)).to_pylist()
        == [f"'{cell}" for cell in formulas] + harmless
    )


@given(st.lists(st.text("'=+-@1a.\t", max_size=5)))
def test_unescape_inverts_escape(cells):
    assert unescape_formulas(escape_formulas(build_text_array(cells))).to_pylist() == cells


@pytest.mark.parametrize("rows", [[["note"], ["𝛼" * 16_384]], [["n" * 32_768], ["x"]]])
def test_xlsx_rejects_text_over_the_limit_in_utf16_code_units(tmp_path, rows):
    with pytest.raises(InputError, match="32,768 characters"):
        write_table(build_columns(rows), tmp_path / "t.xlsx")


def test_xlsx_keeps_text_at_the_limit_markup_and_underflowing_numbers(tmp_path):
    cells = ["é" * 32_767, "<r><t>a & b</t></r>", "1e-400"]
    write_table(build_columns([["a", "b", "c"], cells]), tmp_path / "t.xlsx")
    assert [cell.value for cell in openpyxl.load_workbook(tmp_path / "t.xlsx").active[2]] == cells
