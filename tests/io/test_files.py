"""File formats, encodings, size limits and chunked reading."""

import datetime
import gzip
import hashlib
import json
import pickle
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from curator.errors import InputError
from curator.io import limits
from curator.io.formats.delimited import iter_chunk_bounds, plan_text_read, read_chunk
from curator.io.layout.body import extract_data_rows
from curator.io.read import read_table
from curator.tables.numbers import parse_plain_numbers


def get_cells(table):
    return {column.header: column.get_text().to_pylist() for column in table.columns}


def write_file(tmp_path, name, content):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def write_workbook(tmp_path, merged=(), **sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for span in merged:
            sheet.merge_cells(span)
    workbook.save(tmp_path / "book.xlsx")
    return tmp_path / "book.xlsx"


@pytest.mark.parametrize(
    ("encoding", "header"),
    [
        *((name, "a (Å) ± µ") for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32")),
        *(("cp1252", text) for text in ("a (Å)", "S (µV/K)", "T (°C)", "Größe")),
        *(("cp1252", text) for text in ("V (Å³) at 25 °C", "d (g/cm³)", "Müller – 5×3")),
    ],
)
def test_encoding_is_detected(tmp_path, encoding, header):
    path = write_file(tmp_path, "t.csv", f"formula,{header}\nSi,1.50\n".encode(encoding))
    assert get_cells(read_table(path)) == {"formula": ["Si"], header: ["1.50"]}


@pytest.mark.parametrize(
    ("encoding", "header"),
    [
        ("gbk", "带隙"),
        ("gbk", "T(℃)"),
        ("cp932", "バンドギャップ"),
        ("cp1251", "ширина запрещённой зоны"),
        ("mac_roman", "T (°C)"),
        ("cp1252", "V (Å³)"),  # these bytes are also valid UTF-8
    ],
)
def test_encoding_option_overrides_detection(tmp_path, encoding, header):
    path = write_file(tmp_path, "t.csv", f"formula,{header}\nSi,1.50\n".encode(encoding))
    table = read_table(path, encoding=encoding, decimal="point")
    assert table.headers == ["formula", header]
    assert "guess" not in " ".join(table.metadata.notes)


def test_guessed_encoding_is_reported(tmp_path):
    path = write_file(tmp_path, "t.csv", b"id,note\n" + b"1,ok\n" * 60_000 + b"2,25 \xb0C\n")
    table = read_table(path)
    assert get_cells(table)["note"][-1] == "25 °C"
    assert table.metadata.notes == ["read as cp1252 (a guess: --encoding overrides it)"]


@pytest.mark.parametrize(("encoding", "line"), [("utf-8", 3), ("klingon", None), ("hex", None)])
def test_wrong_encoding_option_is_rejected(tmp_path, encoding, line):
    path = write_file(tmp_path, "t.csv", b"id,note\r\n1,ok\r\n2,25 \xb0C\r\n")
    with pytest.raises(InputError, match=encoding) as exception_info:
        read_table(path, encoding=encoding)
    assert exception_info.value.line == line


def test_gzip_digest_is_of_the_compressed_file(tmp_path):
    compressed = gzip.compress(b"id\tx\n007\tNaN\n")
    table = read_table(write_file(tmp_path, "t.TSV.gz", compressed))
    assert get_cells(table) == {"id": ["007"], "x": ["NaN"]}
    assert table.metadata.sha256 == hashlib.sha256(compressed).hexdigest()


@pytest.mark.parametrize(
    "text",
    [
        '[{"f": "Si", "gap": 1.10}, {"f": "Ge", "gap": null}]',
        '{"f": "Si", "gap": 1.10}\n\n{"f": "Ge"}\n',
        '{"f": ["Si", "Ge"], "gap": [1.10, null]}',
        '{"f": {"0": "Si", "1": "Ge"}, "gap": {"0": 1.10, "1": null}}',
        '{"0": {"f": "Si", "gap": 1.10}, "1": {"f": "Ge"}}',
        '{"columns": ["f", "gap"], "index": [0, 1], "data": [["Si", 1.10], ["Ge", null]]}',
        '{"count": 2, "results": [{"f": "Si", "gap": 1.10}, {"f": "Ge"}]}',
        '[["f", "gap"], ["Si", 1.10], ["Ge"]]',
    ],
)
def test_json_orientations(tmp_path, text):
    table = read_table(write_file(tmp_path, "t.json", text))
    assert get_cells(table) == {"f": ["Si", "Ge"], "gap": ["1.10", ""]}


def test_json_lines_and_nesting(tmp_path):
    text = '{"cell": {"a": 5.40}, "T": [1.0, "x"]}\n\n{"ok": true}\n'
    table = read_table(write_file(tmp_path, "t.jsonl", text))
    assert get_cells(table) == {"cell.a": ["5.40", ""], "T": ['[1.0, "x"]', ""], "ok": ["", "true"]}
    assert table.line_numbers.tolist() == [1, 3]


def test_one_nested_record_is_one_row(tmp_path):
    text = json.dumps({"f": "Si", "cell": {"a": 5.4}})
    assert get_cells(read_table(write_file(tmp_path, "t.jsonl", text))) == {
        "f": ["Si"],
        "cell.a": ["5.4"],
    }


def test_workbook_cells_become_their_shortest_text(tmp_path):
    row = [None, "007", 0.1, 12345678901, datetime.date(2024, 1, 2), True, "#DIV/0!"]
    table = read_table(write_workbook(tmp_path, data=[[], [None, *"abcdef"], row]))
    texts = ["007", "0.1", "12345678901", "2024-01-02", "TRUE", "#DIV/0!"]
    assert get_cells(table) == {name: [text] for name, text in zip("abcdef", texts, strict=True)}
    assert table.line_numbers.tolist() == [3]


def test_merged_headers_and_cells(tmp_path):
    rows = [["formula", "k", None, "T"], [None, "bulk", "film"], ["Si", 1, 2, 300], [None, 3, 4, 9]]
    table = read_table(write_workbook(tmp_path, ["A1:A2", "B1:C1", "D1:D2", "A3:A4"], data=rows))
    assert table.headers == ["formula", "k bulk", "k film", "T"]
    assert get_cells(table)["formula"] == ["Si", "Si"]


def test_sheet_selection(tmp_path):
    first, second = [["a", "b"], [1, 2]], [["c", "d"], [3, 4]]
    path = write_workbook(tmp_path, one=first, blank=[], two=second)
    with pytest.raises(InputError, match=r"`one`, `two`.*`sheet=`"):
        read_table(path)
    with pytest.raises(InputError, match="Did you mean `two`"):
        read_table(path, sheet="twoo")
    assert read_table(path, sheet="Two").headers == ["c", "d"]
    assert read_table(write_workbook(tmp_path, first=[["Made by Kim"]], one=first)).headers == [
        "a",
        "b",
    ]


def test_ods_is_read(tmp_path):
    space = "urn:oasis:names:tc:opendocument:xmlns"
    row = "<table:table-row><table:table-cell office:value-type={}"
    row += "</table:table-cell></table:table-row>"
    rows = row.format('"string"><text:p>gap</text:p>') + row.format('"float" office:value="1.5">')
    with zipfile.ZipFile(tmp_path / "t.ods", "w") as package:
        package.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        package.writestr("META-INF/manifest.xml", "<manifest/>")
        package.writestr(
            "content.xml",
            f'<office:document-content xmlns:office="{space}:office:1.0"><office:body>'
            f'<office:spreadsheet><table:table table:name="s">{rows}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    assert get_cells(read_table(tmp_path / "t.ods")) == {"gap": ["1.5"]}


def test_a_frame_is_not_copied():
    frame = pd.DataFrame({"x": [1.5, np.nan], 3: ["a", None]}, index=["p", "q"])
    table = read_table(frame)
    assert get_cells(table) == {"x": ["1.5", ""], "3": ["a", ""]}
    assert list(table.index) == ["p", "q"]
    assert np.shares_memory(parse_plain_numbers(table.columns[0]).values, frame["x"].to_numpy())


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", b"", "empty"),
        ("t.xlsx", b"", "empty"),
        ("t.csv", b" \n,,\n", "empty"),
        ("t.csv", bytes(range(256)) * 8, "binary"),
        ("t.csv", b"\0" * 100, "binary"),
        ("t.xls", b"<html><table></table></html>", "no table"),
        ("t.xlsx", b"PK\x03\x04 cut short", "workbook cannot be read"),
        ("t.parquet", b"PAR1\0\0 cut short", "cannot be read"),
        ("t.csv.gz", gzip.compress(b"a,b\n1,2\n")[:-9], "cannot be read"),
        ("t.json", b'[{"a": 1},\n]', "line 1: .*comma"),
        ("t.json", b'[{"a": 1, "a": 2}]', "`a` twice"),
        ("t.json", b"[1, 2]", "no table"),
        ("t.json", b"[" * 100_000, "too deeply"),
        ("t.csv", b"a," * limits.MAX_COLUMNS + b"a\n", "20,001 columns"),
        ("t.csv", b"a,b\n1," + b"x" * (limits.MAX_CELL_BYTES + 1), "line 2: A cell is longer"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_name_the_file_and_the_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_table(write_file(tmp_path, name, content))


def test_missing_file_and_directory_are_rejected(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="directory"):
        read_table(tmp_path)


def test_decompressed_size_is_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "RATIO_EXEMPT_BYTES", 1000)
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w", zipfile.ZIP_DEFLATED) as package:
        package.writestr("xl/worksheets/sheet1.xml", b" " * 5_000_000)
    for path in (
        tmp_path / "t.xlsx",
        write_file(tmp_path, "t.gz", gzip.compress(b"1\n" * 20_000_000)),
    ):
        with pytest.raises(InputError, match="decompresses to more"):
            read_table(path)


@pytest.mark.parametrize("size", [1, 40, 300])
def test_chunked_read_equals_single_read(tmp_path, size):
    kinds = ["S{0},{0}.5,a\n", 'S{0},{0},"x\ny,""z"""\n', "S{0},1\n", "\n", "S{0},1,b,c\n"]
    data = (
        "Title\nid,x,note\n" + "".join(kinds[index % 7 % 5].format(index) for index in range(60))
    ).encode()
    expected_table = read_table(write_file(tmp_path, "t.csv", data))
    plan = pickle.loads(pickle.dumps(plan_text_read(data)))
    line, chunks = plan.line, []
    for start, end in iter_chunk_bounds(data, plan.offset, size):
        grid, line = read_chunk(data[start:end], plan, line)
        chunks.append(extract_data_rows(grid, plan.header_layout, is_last=end == len(data))[0])
    assert len(chunks) > 2
    assert (
        np.concatenate([chunk.line_numbers for chunk in chunks]).tolist()
        == expected_table.line_numbers.tolist()
    )
    assert [cell for chunk in chunks for cell in get_cells(chunk)["note"]] == get_cells(
        expected_table
    )["note"]
    assert sum(len(chunk.extra_fields) for chunk in chunks) == len(expected_table.extra_fields) == 8


@pytest.mark.parametrize(
    ("name", "sheet", "shape", "last_line"),
    [
        ("laskowski.csv", None, (1927, 8), 1928),
        ("carbon24_structures.csv", None, (2030, 4), 73425),
        ("nasicon_85.xlsx", "complete information", (85, 49), 87),
        ("coogan_2014_supplement.xlsx", "Sheet1", (68, 36), 71),
        ("stresseng_evaluation.xlsx", "Table Evaluation", (216, 30), 217),
    ],
)
def test_real_tables_are_read(shared, name, sheet, shape, last_line):
    table = read_table(shared / "data" / name, sheet=sheet)
    assert ((len(table), len(table.columns)), table.line_numbers[-1]) == (shape, last_line)
