"""Rows that could be shifted, merged, dropped or put under the wrong header. Synthetic values."""

import pytest

from curator.errors import InputError
from curator.io.read import read_table

SETTINGS = "".join(f"Setting {number} = {number}.5\n" for number in range(150))
SERIES = "T,R\n" + "".join(f"{300 + step}.5,{step}.25\n" for step in range(3))


@pytest.fixture(params=[(",", "\n"), (";", "\r\n"), ("\t", "\r")], ids=["comma", "semi", "tab"])
def read_variant(request, tmp_path):
    separator, line_end = request.param
    return lambda text: read_text(tmp_path, text.replace(",", separator).replace("\n", line_end))


def read_text(tmp_path, text):
    (tmp_path / "t.txt").write_bytes(text.encode())
    return read_table(tmp_path / "t.txt")


def get_rows(table):
    columns = (column.get_text().to_pylist() for column in table.columns)
    return ["|".join(row) for row in (table.headers, *zip(*columns, strict=True))]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "name     x      y\nFe    1.25  12.50\nCo          3.75\nNi   10.50\n"
            "       2.00   1.00\n",
            ["name|x|y", "Fe|1.25|12.50", "Co||3.75", "Ni|10.50|", "|2.00|1.00"],
        ),
        (
            "name      T (K)   band gap\nSi        300.0   1.12\n"
            "grey tin          0.08\nGe        310.0   0.66\n",
            ["name|T (K)|band gap", "Si|300.0|1.12", "grey tin||0.08", "Ge|310.0|0.66"],
        ),
        (
            "name  T      E\n      K      eV\nSi    300.0  1.12\nGe           0.66\n",
            ["name|T (K)|E (eV)", "Si|300.0|1.12", "Ge||0.66"],
        ),
        (
            "#  t     x     y\n 1.0   2.5   3.5\n 2.0         4.5\n 3.0   2.7   5.5\n",
            ["t|x|y", "1.0|2.5|3.5", "2.0||4.5", "3.0|2.7|5.5"],
        ),
        (
            "name a b\nSi   1.5   2.5\nGe   3.5   4.5\n",
            ["name|a|b", "Si|1.5|2.5", "Ge|3.5|4.5"],
        ),
    ],
    ids=["blanks", "spaces-in-cells", "units-row", "comment-header", "unaligned-header"],
)
def test_aligned_fields_keep_their_columns(tmp_path, text, expected):
    assert get_rows(read_text(tmp_path, text)) == expected


def test_merged_rows_are_rejected_after_a_change_of_separator(tmp_path):
    with pytest.raises(InputError, match="line 3: A quotation mark"):
        read_text(tmp_path, 'id;size;x\n1;a;0,5\n2;"b,1.5\n3,c,2.5\n4,4";3,5\n')


def test_short_unaligned_row_is_rejected(tmp_path):
    text = "name x y\n" + "Fe 1.5 2.5\n" * 4 + "Co 3.5\nNi 1.5 2.5\n"
    with pytest.raises(InputError, match="line 6: The row has 2 fields for 3 headers"):
        read_text(tmp_path, text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('id,size,x\n1,a,0.5\n2,"b,1.5\n3,c,2.5\n4,4",3.5\n', "line 3: A quotation mark"),
        ('name,phase,x\nFe,bcc,1\nCr,",2\nMo,",3\nNi,fcc,4\n', "line 3: A quotation mark"),
        ('name,phase,x\nFe,bcc,1\n",",2\nNi,fcc,4\n', "line 3: A quotation mark"),
        ("id,T,E\n,K,eV\nA,1,2\nid,T,E\n,K,meV\nB,3,4\n", "line 5: The units change"),
        ("id,T,E\n,K,eV\nA,1,2\nB,1,2\n,°C,eV\nC,3,4\n", "line 5: The units change"),
        ("id,s\n,S/cm\nA,1\nB,2\nid,s\n,10^-3 S/cm\nC,3\n", "line 6: The units change"),
        ("id,T (K)\nA,1\nB,2\nid,T (°C)\nC,3\n", "line 4: A second table"),
        ("id,R (mS)\nA,1\nB,2\nid,R (MS)\nC,3\n", "line 4: A second table"),
        ("id,a,c\nA,1,2\nB,1,2\nid,c,a\nC,3,4\n", "line 4: A second table"),
        ("id,a,c\nA,1,2\nB,1,2\n\nalloy,E,G\nC,3,4\n", "line 5: A second table"),
        ("id,a,c\nA,1,2\nB,1,2\n\nElastic data\nalloy,E,G\nC,3,4\n", "line 6: A second table"),
        ('id,size,x\nA,"5" wafer,1\nB,b,2\n', "line 2: A quotation mark"),
        ("formula,x\nSi,1\nGe,2\n\nid,a,b,c,d\n" + "A,1,2,3,4\n" * 9, "line 5: A second table"),
        ("id,a,,id,E\nA,1,,C,3\nB,2,,D,4\n", "line 1: A second table starts in column 4"),
    ],
)
def test_ambiguous_structure_is_rejected(read_variant, text, message):
    with pytest.raises(InputError, match=message):
        read_variant(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('id,note,x\n1,"a,b\nc,d",0.5\n2,e,1.5\n', ["1", "2"]),
        ("id,T,E\n,K,eV\nA,1,2\n\nID,T,E\n,[K],[eV]\nB,3,4\n", ["A", "B"]),
        ("id,a,c\nA,1,2\n\nB,amorphous,amorphous\nC,3,4\nD,m,m\nE,5,6\n", list("ABCDE")),
        ("id,a,c\nA,1,2\n\nB,melted,broken\nC,3,4\n", list("ABC")),
        ("id,a,,id,E\nA,1,,A,3\nB,2,,B,4\n", ["A", "B"]),
        ("id,x,y\nA,1.0,8.0\nB,3.0,6.0\nmax,3.0,8.0\nMIN,1.0,6.0\n", ["A", "B"]),
        ("id,x,y\nA,1.0,8.0\nB,3.0,6.0\nMax,2.0,9.0\n", ["A", "B", "Max"]),
        ("id,x,y\nA,1.0,8.0\nB,3.0,6.0\nSD,5.0,7.0\nC,1.0,1.0\n", ["A", "B", "SD", "C"]),
        ("id,x\nbulk,5.0\nboundary,2.0\ntotal,1.4\n", ["bulk", "boundary", "total"]),
        ("id,x\nA,5.0\nB,2.0\nTotal,7.0\n", ["A", "B"]),
        ("id,x\nA,5.0\nB,2.0\nSum,7.0\nC,1.0\nD,3.0\nSum,4.0\nTotal,11.0\n", list("ABCD")),
        ("id,x\nHalides,\n\nKF,1\nKI,2\n", ["KF", "KI"]),
        ("id,x\nA,5.0\nB,2.0\nMean,3.5\nTotal,10.5\n", ["A", "B"]),
        ("id,x\nC,1\nO,5\nN,2\n", ["C", "O", "N"]),
        (
            "id,x\nA,1.0\nB,3.0\nAverage (n=2),2.00\ns.d.,1.41\nn,2\n\n"
            "C,5.0\nD,9.0\nAVG,7.00\n2σ,5.66\nE,4.0\n",
            list("ABCDE"),
        ),
        ("lot,id,x\nP,a,1.0\nP,b,3.0\nP,mean,2.0\nQ,a,5.0\nQ,b,6.0\nQ,mean,5.5\n", list("PPQQ")),
    ],
)
def test_only_samples_are_rows(read_variant, text, expected):
    assert read_variant(text).columns[0].get_text().to_pylist() == expected


@pytest.mark.parametrize(
    "settings",
    [
        "[Header]\nBYAPP,probe,1.0,x,y\nNAME,a,b\n[Data]\n",
        "Version,2\n***End_of_Header***\nChannels,2\n***End_of_Header***\n",
        "Operator: Kim\nDate: 2024-01-02\nGain: 5\n",
        SETTINGS,
        "TITLE,run\nDATE,2020\nPOINTS,3\nXYDATA\n",
    ],
    ids=["sections", "labview", "colons", "long", "xydata"],
)
def test_settings_above_the_table_are_skipped(read_variant, settings):
    assert get_rows(read_variant(settings + SERIES)) == SERIES.replace(",", "|").split()


def test_unmarked_settings_above_a_wider_table_are_skipped(read_variant):
    settings = "Model,ZX,3\nOperator,Kim\nMass,1.2,mg\nCurrent,5,mA\n"
    table = read_variant(settings + "t (s),T (K),R,V\n1,300,2.5,1\n2,301,2.6,1\n")
    assert get_rows(table) == ["t (s)|T (K)|R|V", "1|300|2.5|1", "2|301|2.6|1"]


def test_prose_around_a_fenced_table_is_skipped(read_variant):
    table = read_variant("Sure, here it is:\n\n```csv\nid,x\nA,1\nB,2\n```\nIn all, 2\nMore?")
    assert (get_rows(table), table.line_numbers.tolist()) == (["id|x", "A|1", "B|2"], [5, 6])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("+----+---+\n| id | x |\n+====+===+\n| A  | 1 |\n+----+---+\n", ["id|x", "A|1"]),
        ("id|x\nA|1\n--|--\nB|2\n", ["id|x", "A|1", "--|--", "B|2"]),
    ],
)
def test_bar_separated_text_is_not_markdown(tmp_path, text, expected):
    assert get_rows(read_text(tmp_path, text)) == expected


def test_settings_above_aligned_columns_are_skipped(tmp_path):
    text = "Sample: film 2, annealed\nCurrent = 0.5 mA\n\n" + SERIES.replace(",", "   ")
    assert get_rows(read_text(tmp_path, text)) == SERIES.replace(",", "|").split()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Input,Output\nCompound,density\nKF,2.5\nKI,3.1\n", "Compound|density"),
        ("INPUT,OUTPUT\nSAMPLE ID,DENSITY\nKF,2.5\nKI,3.1\n", "SAMPLE ID|DENSITY"),
        (
            "id,hot,,cold,\n,cell (Å),,cell (Å),\n,a,c,a,c\nKF,1,2,3,4\nKI,1,2,3,4\n",
            "id|hot cell a (Å)|hot cell c (Å)|cold cell a (Å)|cold cell c (Å)",
        ),
        (
            ",film,,,\n,hot,,cold,\nid,k,S,k,S\nKF,1,2,3,4\nKI,1,2,3,4\n",
            "id|film hot k|film hot S|film cold k|film cold S",
        ),
    ],
)
def test_all_header_rows_are_joined(read_variant, text, expected):
    rows = get_rows(read_variant(text))
    assert (rows[0], len(rows)) == (expected, 3)
