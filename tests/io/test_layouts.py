"""Layout detection. Each case gives a file's text, its headers, and its rows by line number."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from curator.errors import InputError
from curator.io.read import read_table

GAP_HEADERS = ["formula", "gap"]
CASES = {
    "title and units": (
        "Table 2. Gaps,,\n,,\nformula,gap,a\n,eV,Å\nSi,1.12,5.431\n\nGe,0.66,5.658\n",
        ["formula", "gap (eV)", "a (Å)"],
        {5: "Si|1.12|5.431", 7: "Ge|0.66|5.658"},
    ),
    "bare title": ("Band gaps\nformula,gap\nSi,1.12\n", GAP_HEADERS, {3: "Si|1.12"}),
    "one-word title": ("Gaps\nformula,gap\nSi,1.12\n", GAP_HEADERS, {3: "Si|1.12"}),
    "title with commas": (
        "Gaps, measured\nformula,gap,a\nSi,1.12,5.4\n",
        [*GAP_HEADERS, "a"],
        {3: "Si|1.12|5.4"},
    ),
    "captioned": ("Table 1: gaps, in eV\nformula,gap\nSi,1.12\n", GAP_HEADERS, {3: "Si|1.12"}),
    "title with commas over semicolons": (
        "Gaps, at 300 K, in eV\nformula;gap\nSi;1,12\nGe;0,66\n",
        GAP_HEADERS,
        {3: "Si|1,12", 4: "Ge|0,66"},
    ),
    "comments": ("# by A, B\n# 2024\nformula,gap\nSi,1.12\n# end\n", GAP_HEADERS, {4: "Si|1.12"}),
    "commented header": ("# made by x\n# T,k\n300,1.5\n", ["T", "k"], {3: "300|1.5"}),
    "numbered by hash": ("#,formula\n1,Si\n", ["#", "formula"], {2: "1|Si"}),
    "hash ids": ("id,gap\n#1,1.1\n#2,\n", ["id", "gap"], {2: "#1|1.1", 3: "#2|"}),
    "instrument details": (
        "Instrument,ZEM\nOperator,Kim\nPoints,2\n\nT,k\n300,1.5\n400,1.2\n",
        ["T", "k"],
        {6: "300|1.5", 7: "400|1.2"},
    ),
    "details with colons": (
        "Date:,2024-01-02\nformula,gap\nSi,1.12\n",
        GAP_HEADERS,
        {3: "Si|1.12"},
    ),
    "details over a wider table": (
        "Operator,Kim\nRun,7\nformula,gap,a,c,V\nSi,1,2,3,4\n",
        [*GAP_HEADERS, "a", "c", "V"],
        {4: "Si|1|2|3|4"},
    ),
    "fenced": ("```csv\nformula,gap\nSi,1.12\n```\n", GAP_HEADERS, {3: "Si|1.12"}),
    "stated separator": ("sep=;\nformula;gap\nSi;1,12\n", GAP_HEADERS, {3: "Si|1,12"}),
    "tabs": ("formula\tgap\nSi, doped\t1,12\n", GAP_HEADERS, {2: "Si, doped|1,12"}),
    "bars": ("formula|gap\nSi|1.12\n", GAP_HEADERS, {2: "Si|1.12"}),
    "markdown": ("| formula | gap |\n|---|--:|\n| Si | 1.12 |\n", GAP_HEADERS, {3: "Si|1.12"}),
    "aligned": (
        "formula   gap\n  Si     1.12\nGaAs  1.42 \n",
        GAP_HEADERS,
        {2: "Si|1.12", 3: "GaAs|1.42"},
    ),
    "aligned under a comment": (
        "# T k\n300 1.5\n400 1.2\n",
        ["T", "k"],
        {2: "300|1.5", 3: "400|1.2"},
    ),
    "padded": ('formula, gap\nSi, "1,12"\nGe, 0.66\n', GAP_HEADERS, {2: "Si|1,12", 3: "Ge|0.66"}),
    "semicolons in a cell": ("a,b\nSi,x;y\nGe,u;v\n", ["a", "b"], {2: "Si|x;y", 3: "Ge|u;v"}),
    "commas in every semicolon row": (
        "T, K;k\n300,5;1\n400,5;2\n",
        ["T, K", "k"],
        {2: "300,5|1", 3: "400,5|2"},
    ),
    "old line ends": ("formula,gap\rSi,1.12\r\rGe,0.66", GAP_HEADERS, {2: "Si|1.12", 4: "Ge|0.66"}),
    "line breaks in cells": (
        '"for\nmula",note\r\nSi,"a\r\nb\nc"\r\nGe,5" wafer\r\n',
        ["for\nmula", "note"],
        {3: "Si|a\r\nb\nc", 6: 'Ge|5" wafer'},
    ),
    "trailing separators": (
        "formula,gap\nSi,1.12,\nGe,0.66,\n",
        GAP_HEADERS,
        {2: "Si|1.12", 3: "Ge|0.66"},
    ),
    "empty margins": (",,,\n,formula,gap,\n,Si,1.12,\n", GAP_HEADERS, {3: "Si|1.12"}),
    "unnamed index": (",gap\n0,1.12\n1,0.66\n", ["", "gap"], {2: "0|1.12", 3: "1|0.66"}),
    "unnamed index of words": (",name\na,Si\nb,Ge\n", ["", "name"], {2: "a|Si", 3: "b|Ge"}),
    "row names from R": ('"formula","gap"\n"1","Si",1.12\n', ["", *GAP_HEADERS], {2: "1|Si|1.12"}),
    "short rows": (
        "formula,gap,a\nSi\nGe,1,2\nC,5\nSn\n",
        [*GAP_HEADERS, "a"],
        {2: "Si||", 3: "Ge|1|2", 4: "C|5|", 5: "Sn||"},
    ),
    "mostly unmeasured": (
        "formula,gap\nSi,\nGe,\nSn,\nC,5\n",
        GAP_HEADERS,
        {2: "Si|", 3: "Ge|", 4: "Sn|", 5: "C|5"},
    ),
    "a name without values": (
        "name,gap\nsilicon,1.1\ngrey tin,\ndiamond,5.5\nlead zirconate titanate,\n",
        ["name", "gap"],
        {2: "silicon|1.1", 3: "grey tin|", 4: "diamond|5.5", 5: "lead zirconate titanate|"},
    ),
    "a name among formulas": (
        "formula,gap\nSi,1\ngraphite,\nGe,2\n",
        GAP_HEADERS,
        {2: "Si|1", 3: "graphite|", 4: "Ge|2"},
    ),
    "a formula after a gap": (
        "formula,gap,a\nSi,1,2\n\nKOH,,\nGe,2,3\n\nHI,,\n",
        [*GAP_HEADERS, "a"],
        {2: "Si|1|2", 4: "KOH||", 5: "Ge|2|3", 7: "HI||"},
    ),
    "arsenides without values": (
        "formula,gap\nSi,1\nGaAs,\nGe,2\n",
        GAP_HEADERS,
        {2: "Si|1", 3: "GaAs|", 4: "Ge|2"},
    ),
    "labels": (
        "formula,gap\nOxides,\nZnO,3.4\nHalides\nKCl,8.5\n",
        GAP_HEADERS,
        {3: "ZnO|3.4", 5: "KCl|8.5"},
    ),
    "footnotes": (
        "formula,gap\nSi,1.12\n* at 300 K\nNote: from Kittel, table 1\n",
        GAP_HEADERS,
        {2: "Si|1.12"},
    ),
    "totals": ("formula,gap\nSi,1\nGe,3\nAverage,2\n", GAP_HEADERS, {2: "Si|1", 3: "Ge|3"}),
    "a remark beside a bad value": (
        "formula,gap\nSi,1\na mixture of phases,bad\n",
        GAP_HEADERS,
        {2: "Si|1", 3: "a mixture of phases|bad"},
    ),
    "joined files": ("formula,gap\nSi,1\nformula,gap\nGe,2\n", GAP_HEADERS, {2: "Si|1", 4: "Ge|2"}),
    "one column": ("formula\nSi\nOxides\n\nGe\n", ["formula"], {2: "Si", 3: "Oxides", 5: "Ge"}),
    "one column with units": (
        "band gap\n1.1 eV\n0.6 eV\n",
        ["band gap"],
        {2: "1.1 eV", 3: "0.6 eV"},
    ),
    "one column of names": (
        "sample name\nBatch 1\nBatch 2\n",
        ["sample name"],
        {2: "Batch 1", 3: "Batch 2"},
    ),
    "one column of decimal commas": (
        "gap\n1,12\n0,66\n3\n",
        ["gap"],
        {2: "1,12", 3: "0,66", 4: "3"},
    ),
    "one column of numbers": ("1.5\n2.5\n", ["column_1"], {1: "1.5", 2: "2.5"}),
    "no header": ("Si,1.12\nGe,0.66\n", ["column_1", "column_2"], {1: "Si|1.12", 2: "Ge|0.66"}),
    "no header, sparse first row": (
        "Si,1.1,,\nGe,0.6,2.5,a\n",
        [f"column_{number}" for number in (1, 2, 3, 4)],
        {1: "Si|1.1||", 2: "Ge|0.6|2.5|a"},
    ),
    "numbers as headers": (
        "Probe,300,400\nSi,1.1,1.0\n",
        ["Probe", "300", "400"],
        {2: "Si|1.1|1.0"},
    ),
    "headers alone": ("formula,gap", GAP_HEADERS, {}),
    "unnamed last columns": (
        "formula,gap,,\nSi,1,a,b\nGe,2,c,d\n",
        [*GAP_HEADERS, "", ""],
        {2: "Si|1|a|b", 3: "Ge|2|c|d"},
    ),
    "a bad first row": (
        "formula,gap,a\nSi,x,y\nGe,1,2\n",
        [*GAP_HEADERS, "a"],
        {2: "Si|x|y", 3: "Ge|1|2"},
    ),
    "a first row like units": ("formula,gap\nSi,K\nGe,1\n", GAP_HEADERS, {2: "Si|K", 3: "Ge|1"}),
    "elements like units": (
        "A,B,r\nK,V,\nNa,Ti,1.2\n",
        ["A", "B", "r"],
        {2: "K|V|", 3: "Na|Ti|1.2"},
    ),
    "an unmeasured first row": (
        "formula,a,c\nK,-,-\nNa,1,2\n",
        ["formula", "a", "c"],
        {2: "K|-|-", 3: "Na|1|2"},
    ),
    "bracketed units": (
        "formula,T,k (W/mK),ZT\n-,[°C],(W/mK),-\nSi,25,150,0.01\n",
        ["formula", "T (°C)", "k (W/mK)", "ZT"],
        {3: "Si|25|150|0.01"},
    ),
    "groups over full names": (
        ",Cell (Å),\nformula,a,c\nZnO,3.2,5.2\n",
        ["formula", "a (Å)", "c (Å)"],
        {3: "ZnO|3.2|5.2"},
    ),
    "groups among names": (
        "formula,sigma (S/cm),,Ea\n,bulk,total,\nLi3N,1e-3,1e-4,0.3\n",
        ["formula", "sigma bulk (S/cm)", "sigma total (S/cm)", "Ea"],
        {3: "Li3N|1e-3|1e-4|0.3"},
    ),
    "groups over conditions": (
        "formula,k,,S,\n,300,400,300,400\nSi,1.5,1.2,3.5,4.5\n",
        ["formula", "k 300", "k 400", "S 300", "S 400"],
        {3: "Si|1.5|1.2|3.5|4.5"},
    ),
    "groups over repeated names": (
        ",hot,,cold,\nformula,k,S,k,S\n,W/mK,uV/K,W/mK,uV/K\nSi,1,2,3,4\n",
        ["formula", "hot k (W/mK)", "hot S (uV/K)", "cold k (W/mK)", "cold S (uV/K)"],
        {4: "Si|1|2|3|4"},
    ),
    "text alone": (
        "formula,family\nSi,element\nKCl,halides\n",
        ["formula", "family"],
        {2: "Si|element", 3: "KCl|halides"},
    ),
}


def read_text(tmp_path, text, **options):
    path = tmp_path / "table.csv"
    path.write_bytes(text.encode())
    return read_table(path, **options)


def get_rows_by_line(table):
    rows = zip(*(column.get_text().to_pylist() for column in table.columns), strict=True)
    return dict(zip(table.line_numbers.tolist(), map("|".join, rows), strict=True))


def get_accounted_lines(table):
    details = table.metadata.details
    lines = [
        *table.line_numbers,
        *details["header_lines"],
        *(row["line"] for row in details["skipped"]),
    ]
    return sorted(lines + ([details["units_line"]] if "units" in details else []))


@pytest.mark.parametrize("name", CASES)
def test_layout_is_detected(tmp_path, name):
    text, headers, rows = CASES[name]
    table = read_text(tmp_path, text)
    assert (table.headers, get_rows_by_line(table), table.extra_fields) == (headers, rows, {})


@pytest.mark.parametrize("name", [name for name in CASES if name != "line breaks in cells"])
def test_every_line_is_accounted_for_once(tmp_path, name):
    text = CASES[name][0]
    assert get_accounted_lines(read_text(tmp_path, text)) == list(
        range(1, len(text.splitlines()) + 1)
    )


def test_assumptions_are_recorded(tmp_path):
    metadata = read_text(tmp_path, CASES["title and units"][0]).metadata
    assert metadata.details["skipped"][0] == {"line": 1, "kind": "title", "text": "Table 2. Gaps"}
    assert metadata.details["headers"] == ["formula", "gap", "a"]
    assert metadata.details["units"] == ["", "eV", "Å"]
    assert "units taken from line 4" in metadata.notes


@pytest.mark.parametrize(
    ("text", "extra_fields"),
    [
        ("formula,gap\nSi,1.12\n\nGe,0,66\nC,5\n", {1: ["66"]}),
        ("formula,gap\nSi,1,12\nGe,0,66\n", {0: ["12"], 1: ["66"]}),
        ("formula,gap,note\nSi,1.12,\nGe,0,66,\nC,5,\n", {1: [""]}),
        ("formula,gap,\nSi,1.12,\nGe,0,66,\nC,5,\n", {1: [""]}),
        ("formula,gap\nSi,1.12\nGe,0.66,\nC,5\n", {}),
    ],
)
def test_extra_field_is_reported(tmp_path, text, extra_fields):
    assert read_text(tmp_path, text).extra_fields == extra_fields


def test_the_header_line_can_be_given(tmp_path):
    text = "x,y\nformula,gap\nSi,1.12\n"
    assert read_text(tmp_path, text, header="2").headers == GAP_HEADERS
    assert get_rows_by_line(read_text(tmp_path, text, header="none")) == {
        1: "x|y",
        2: "formula|gap",
        3: "Si|1.12",
    }
    for invalid_header in ("0", "9", "top"):
        with pytest.raises(InputError, match="`header=`"):
            read_text(tmp_path, text, header=invalid_header)


@pytest.mark.parametrize("trailing_text", ["Sn,0\n", 'Sn,"x"\nC,5\n'])
def test_unclosed_quote_does_not_merge_rows(tmp_path, trailing_text):
    with pytest.raises(InputError, match="line 3: A quotation mark"):
        read_text(tmp_path, f'formula,gap\nSi,1\nGe,"0.6\n{trailing_text}')


@pytest.mark.parametrize("last_line", ['"Ge,0.6', 'Ge,"0.6', 'Ge,"0.6""', 'Ge,"'])
@pytest.mark.parametrize("line_end", ["", "\n", "\r\n", "\n\n"])
def test_unclosed_quote_on_the_last_line_is_refused(tmp_path, last_line, line_end):
    with pytest.raises(InputError, match="line 4: A quotation mark"):
        read_text(tmp_path, f"formula,gap\nSi,1\nC,5\n{last_line}{line_end}")


@pytest.mark.parametrize(
    ("field", "cell"), [('5" wafer', '5" wafer'), ('"a\n"', "a\n"), ('""""', '"')]
)
def test_closed_or_literal_quote_on_the_last_line_is_read(tmp_path, field, cell):
    table = read_text(tmp_path, f"formula,gap,form\nSi,1,film\nC,5,film\nGe,0.6,{field}\n")
    assert table.columns[2].get_text().to_pylist() == ["film", "film", cell]


def test_undo_restores_the_units_row(cli, tmp_path):
    text = "formula,gap,a\n,eV,Å\nSi,1.12,5.431\n"
    (tmp_path / "t.csv").write_bytes(text.encode())
    cli("run", tmp_path / "t.csv", "--rules-only", "-o", tmp_path / "out")
    cli("undo", tmp_path / "out", "-o", tmp_path / "back.csv")
    assert (tmp_path / "back.csv").read_bytes() == text.encode()


FRAGMENTS = [*',,,;\t| \n\n\n\r"#-(1', "a", "gap", "1.5", "eV", "Total", "Oxides", "Note: x", "é"]


@given(
    st.lists(st.sampled_from(FRAGMENTS), max_size=25).map("".join),
    st.sampled_from([None, 2, "none"]),
)
def test_any_text_is_read_or_rejected(tmp_path_factory, text, header):
    try:
        table = read_text(tmp_path_factory.getbasetemp(), text, header=header)
    except InputError:
        return
    assert {len(column.cells) for column in table.columns} == {len(table.line_numbers)}
    if '"' not in text:
        assert get_accounted_lines(table) == list(range(1, len(text.splitlines()) + 1))
