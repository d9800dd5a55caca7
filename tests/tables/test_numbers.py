import math
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from curator import curate
from curator.io.read import read_output
from curator.tables.batch_parser import parse_cells
from curator.tables.cell_parser import format_like, parse_number
from curator.tables.notation import infer_notations
from curator.tables.numbers import (
    compute_cell_resolutions,
    compute_printed_resolutions,
    convert_to_decimal_commas,
    convert_to_decimal_points,
    parse_plain_numbers,
)
from curator.tables.table import Column, ReadMetadata

# Cell text, normalized text, resolution, uncertainty and unit.
NUMBERS = [
    ("1.50", "1.50", 0.01, None, None),
    ("1.12(3)", "1.12", 0.01, 0.03, None),
    ("12.3(1.5)", "12.3", 0.1, 1.5, None),
    ("1.234(12)e-3", "1.234e-3", 1e-6, 1.2e-5, None),
    ("309 ± 2", "309", 1, 2, None),
    ("309+/-2 K", "309", 1, 2, "K"),
    ("309 (±2)", "309", 1, 2, None),
    ("200 (±5%)", "200", 1, 10, None),
    ("151 Â± 1", "151", 1, 1, None),
    ("(1.2 ± 0.3) × 10^-2", "1.2e-2", 1e-3, 3e-3, None),
    ("1.2 ± 0.3 × 10⁻²", "1.2e-2", 1e-3, 3e-3, None),
    ("1.2 ± 3e-2", "1.2", 0.1, 0.03, None),
    ("1.2e-3 ± 2e-4", "1.2e-3", 1e-4, 2e-4, None),
    ("1.7 × 10⁻¹", "1.7e-1", 0.01, None, None),
    ("3.2 × 10 − 3", "3.2e-3", 1e-4, None, None),
    ("3.2x10-3 S/cm", "3.2e-3", 1e-4, None, "S/cm"),
    (r"$3.2\times10^{-3}$", "3.2e-3", 1e-4, None, None),
    ("10⁻⁶", "1e-6", 1e-6, None, None),
    ("1.5D+02", "1.5e2", 10, None, None),
    ("∼ 230", "230", 1, None, None),
    ("ca. 230", "230", 1, None, None),
    ("−0.3", "-0.3", 0.1, None, None),
    ("– 0.3", "-0.3", 0.1, None, None),
    ("12\u2009345.6", "12345.6", 0.1, None, None),
    ("1,234.5", "1234.5", 0.1, None, None),
    ("1.234,5", "1234.5", 0.1, None, None),
    ("1,5", "1.5", 0.1, None, None),
    ("0,125", "0.125", 0.001, None, None),
    ("１２.５", "12.5", 0.1, None, None),
    ("45 %", "45", 1, None, "%"),
    ("1420 meV", "1420", 1, None, "meV"),
    ("2eV", "2", 1, None, "eV"),
    ("25℃", "25", 1, None, "°C"),
    (" 1.30E-10̅", "1.30e-10", 1e-12, None, None),
    ("0.58*", "0.58", 0.01, None, None),
    ("0.58 [12]", "0.58", 0.01, None, None),
]
NON_NUMBERS = {
    "missing": ["", " ", "-", "—", "N/A", "NaN", "n.d."],
    "ambiguous": ["1,234", "(3.4)", "10-3", "10−3"],
    "list": [
        "521.4 and 448.0",
        "190.9 , 242.9 , 286.5 and 214.3",
        "1, 5",
        "1,2,3",
        "1.5 2.5",
        "1;2",
    ],
    "text": [
        "inf",
        "1e999",
        "x",
        "2H",
        "316L",
        "1/2",
        "2024-01-02",
        "1.2.3",
        "12abc",
        "3.37-",
        "10.1002/a",
    ],
}


def build_column(*cells):
    return Column("x", pa.chunked_array([cells], pa.string()))


@pytest.mark.parametrize(("text", "normalized_text", "resolution", "uncertainty", "unit"), NUMBERS)
def test_formatted_numbers_are_parsed(text, normalized_text, resolution, uncertainty, unit):
    number = parse_number(text)
    assert number[:6] == (
        "number",
        normalized_text,
        float(normalized_text),
        resolution,
        uncertainty,
        unit,
    )
    assert bool(number.description) == (text != normalized_text)


@pytest.mark.parametrize(
    ("kind", "text"), [(kind, text) for kind in NON_NUMBERS for text in NON_NUMBERS[kind]]
)
def test_non_numbers_are_classified(kind, text):
    assert parse_number(text).kind == kind
    assert math.isnan(parse_number(text).value)


@pytest.mark.parametrize(
    ("text", "kind", "low", "high"),
    [
        ("<1E-10", "bound", None, 1e-10),
        ("≥ 5 K", "bound", 5, None),
        ("3.2–3.4", "range", 3.2, 3.4),
        ("-5 to -3", "range", -5, -3),
        ("-5--3", "range", -5, -3),
        ("300 K - 400 K", "range", 300, 400),
        ("1e-3-2e-3", "range", 1e-3, 2e-3),
        ("1–5 × 10⁻³", "range", 1e-3, 5e-3),
    ],
)
def test_bounds_and_ranges_are_parsed(text, kind, low, high):
    number = parse_number(text)
    assert (number.kind, number.low, number.high, number.normalized_text) == (
        kind,
        low,
        high,
        "",
    )


def test_decimal_comma_resolves_ambiguous_numbers():
    assert parse_number("1,234(5)", True)[:5] == ("number", "1.234", 1.234, 0.001, 0.005)
    assert parse_number("1.234", True).kind == "ambiguous"
    values, unparsed_indices = parse_plain_numbers(build_column("1,5", "1.5", "2", ""), True)
    np.testing.assert_equal(values, [1.5, np.nan, 2, np.nan])
    assert unparsed_indices.tolist() == [1]


@pytest.mark.parametrize(
    ("cells", "decimal", "expected"),
    [
        (["1,234", "0,5"], ".", True),
        (["1,234"], ".", False),
        (["1,234"], ",", True),
        (["1.200", "3"], ",", True),
        (["1.200", "3.5"], ",", False),
        (["1,5", "2.5", "3.5"], ",", False),
        (["Si"], ",", False),
    ],
)
def test_a_column_or_its_file_decides_the_decimal_mark(cells, decimal, expected):
    other_columns = [build_column(f"0{decimal}25"), build_column(f"7{decimal}05")]
    assert (
        infer_notations([build_column(*cells), *other_columns], ReadMetadata())[0].decimal_comma
        == expected
    )


def test_marks_are_swapped_in_plain_numbers_only():
    text = build_column("1,5", "a,b", "-2,5e3", "").cells
    assert convert_to_decimal_points(text).to_pylist() == ["1.5", "a,b", "-2.5e3", ""]
    assert convert_to_decimal_commas(convert_to_decimal_points(text)).equals(text)


@given(
    st.lists(st.text("0123456789.+-eE ,x", max_size=4) | st.sampled_from(["nan", "inf", "1e999"])),
    st.integers(0, 11),
)
def test_columns_agree_with_float(cells, split_index):
    array = pa.array(["1"] * 11 + cells)
    values, unparsed_indices = parse_plain_numbers(
        Column("x", pa.chunked_array([array[:split_index], array[split_index:]]))
    )
    pattern = r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d\d?)?"
    expected = [float(cell) if re.fullmatch(pattern, cell) else math.nan for cell in cells]
    np.testing.assert_equal(values[11:], expected)
    assert list(unparsed_indices - 11) == [
        index for index, cell in enumerate(cells) if cell and math.isnan(expected[index])
    ]


def test_typed_columns():
    for cells in (pd.Series([0.1, None], dtype="float32"), pd.Series([0.1, None], dtype="Float64")):
        np.testing.assert_equal(parse_plain_numbers(Column("x", cells)).values, [0.1, np.nan])
    assert parse_plain_numbers(
        Column("x", pd.Series([1, "2 K", None]))
    ).unparsed_indices.tolist() == [1]


TOKENS = [
    "1",
    "10",
    "0",
    "234",
    "7",
    ".",
    ",",
    " ",
    "-",
    "−",
    "(3)",
    "±",
    "e",
    "×10",
    "^",
    "%",
    "K",
    "<",
    "(",
    ")",
    "²",
    "１",
]


@given(st.lists(st.lists(st.sampled_from(TOKENS), max_size=6).map("".join)), st.booleans())
def test_batch_parser_matches_cell_parser(cells, decimal_comma):
    cells += [case[0] for case in NUMBERS] + [
        text for texts in NON_NUMBERS.values() for text in texts
    ]
    templates, template_indices, normalized_texts, values = parse_cells(
        pa.array(cells), decimal_comma
    )
    for index, cell in enumerate(cells):
        batched = templates[template_indices[index]]._replace(
            normalized_text=normalized_texts[index].as_py(), value=float(values[index])
        )
        assert repr(batched) == repr(parse_number(cell, decimal_comma)), cell


def test_printed_resolutions():
    resolutions, digit_counts = compute_printed_resolutions(
        build_column("1.50", "0.002", "-1.2E+3", "300", "x", "").cells
    )
    np.testing.assert_allclose(resolutions, [0.01, 0.001, 100, 1, np.nan, np.nan])
    assert digit_counts.tolist() == [3, 1, 2, 3, 0, 0]


@pytest.mark.parametrize(
    ("value", "reference", "text"),
    [
        (0.04972, "0.492", "0.0497"),
        (-219.0, "219", "-219"),
        (2.5, "25.00", "2.500"),
        (12345.0, "1.2", "12000"),
        (0.0011432, "1.558E-03", "1.143E-03"),
    ],
)
def test_format_like(value, reference, text):
    assert format_like(value, reference) == text


@pytest.mark.parametrize(
    ("cells", "options", "clean"),
    [
        (["1,234", "850"], [], ["850"]),
        (["1,234", "850"], ["--decimal", "point"], ["1234", "850"]),
        (["1,234", "850"], ["--decimal", "comma"], ["1.234", "850"]),
        (["1.234", "850"], ["--decimal", "comma"], ["1234", "850"]),
        (["1,234", "2,500.5"], [], ["1234", "2500.5"]),
        (["1.234", "2.500,5", "3,5"], [], ["1234", "2500.5", "3.5"]),
    ],
)
def test_thousands_are_read_only_on_evidence(cli, tmp_path, cells, options, clean):
    (tmp_path / "t.tsv").write_text("id\tT\n" + "".join(f"s\t{cell}\n" for cell in cells))
    (tmp_path / "r.yaml").write_text("version: 1\ncolumns: {T: {type: float}}")
    output_directory = tmp_path / "out"
    cli(
        "run",
        tmp_path / "t.tsv",
        "-r",
        tmp_path / "r.yaml",
        "--rules-only",
        "-o",
        output_directory,
        *options,
    )
    assert read_output(output_directory / "clean.csv").columns[1].get_text().to_pylist() == clean
    assert ("--decimal" in (output_directory / "audit.jsonl").read_text()) == (clean == ["850"])
    cli("undo", output_directory, "-o", tmp_path / "back.tsv")
    assert (tmp_path / "back.tsv").read_text() == (tmp_path / "t.tsv").read_text()


def test_many_cells_in_other_units_are_converted():
    cells = [f"{n} meV" for n in range(1, 100)] + ["1.5 eV", "2 K"]
    rules = {"version": 1, "columns": {"gap": {"type": "float", "unit": "eV"}}}
    result = curate(pd.DataFrame({"gap": cells}), rules, rules_only=True)
    np.testing.assert_allclose(result.clean["gap"], [*np.arange(1, 100) / 1000, 1.5])
    assert result.rejected["gap"].tolist() == ["2 K"]


def test_cell_resolutions_of_plain_and_other_cells():
    cells = ["1.50", "-12", "3.", "2,25", "1.5e-3", "", "1.2(3)", "0." + "1" * 40]
    is_plain = np.array([True] * 5 + [False] * 2 + [True])
    resolutions = compute_cell_resolutions(pa.chunked_array([cells[:3], cells[3:]]), is_plain)
    np.testing.assert_allclose(resolutions, [0.01, 1, 1, 0.01, 1e-4, np.nan, np.nan, 1e-40])
