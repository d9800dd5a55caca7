"""A footnote reference in markup never extends the value before it. All values are synthetic."""

import pytest

from curator.io.read import read_table

TEMPLATES = {
    "html": "<table><tr><th>id<th>x<tr><td>A<td>CELL</table>",
    "tex": r"\begin{tabular}{ll} id & x \\ \midrule A & CELL \\ \end{tabular}",
    "md": "| id | x |\n|---|---|\n| A | CELL |\n",
}


@pytest.mark.parametrize(
    ("suffix", "source", "expected"),
    [
        ("html", '0.67<a href="#fn1">1</a>', "0.67[1]"),
        ("html", '<b>300</b> <a href="paper.html#ref">125</a>', "300 [125]"),
        ("html", 'ZnO<xref ref-type="table-fn">2</xref>', "ZnO[2]"),
        ("html", '<a href="#ref12">12</a>', "12"),
        ("html", '[<a href="#ref12">12</a>]', "[12]"),
        ("html", '10<span class="sup">3</span>', "10³"),
        ("md", "0.67[1](#fn1)", "0.67[1]"),
        ("md", "0.67[2](https://example.org/paper)", "0.67[2]"),
        ("md", "0.67[^1]", "0.67[1]"),
        ("tex", r"8\footnotemark[1]", "8[1]"),
        ("tex", r"8\footnotemark", "8*"),
        ("tex", r"8\onlinecite{kim}", "8[kim]"),
    ],
)
def test_reference_stays_separate_from_value(tmp_path, suffix, source, expected):
    path = tmp_path / f"t.{suffix}"
    path.write_text(TEMPLATES[suffix].replace("CELL", source))
    assert read_table(path).columns[1].get_text().to_pylist() == [expected]
