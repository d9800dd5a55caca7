"""HTML, LaTeX and Markdown tables. All values are synthetic."""

import pytest

from curator.errors import InputError
from curator.io.read import read_output, read_table

HTML = """<!DOCTYPE html><html><body><p>Results, in brief.</p>
<table><caption>Table 3. Conductors</caption>
<thead><tr><th rowspan=2>Formula<th colspan="2">&sigma; (S cm<sup>&minus;1</sup>)<th rowspan=2>Phase
<tr><th>bulk<th>total</thead>
<tbody><tr><td colspan=4>Garnets
<tr><td>Li<sub>3</sub>N<td>2 &times; 10<sup>-3</sup><td><b>10<sup>-4</sup></b><td rowspan=2>cubic
<tr><td>LiI<td colspan=2>&lt;0.5<span style="display:none">999</span>
</tbody><tfoot><tr><td colspan=4>* Measured in dry air.</tfoot></table></body></html>
"""
LATEX = r"""Here is the table you asked for, at $5 a row:
```latex
\begin{table}[ht]\centering\caption{Table 3. Conductors}\label{tab:sigma}
\begin{tabular}{@{}lccl@{}}
\toprule
\multirow{2}{*}{Formula} & \multicolumn{2}{c}{$\sigma$ (S\,cm$^{-1}$)} & \multirow{2}{*}{Phase} \\
\cmidrule(lr){2-3}
 & bulk & total & \\
\midrule
\multicolumn{4}{l}{\textit{Garnets}} \\[2pt]
Li$_3$N & $2 \times 10^{-3}$ & \textbf{10\textsuperscript{-4}} & \multirow{2}{*}{cubic} \\
% Si & 1 & 2 & old \\
\ce{LiI} & \multicolumn{2}{c}{$<$0.5} & \\ % checked
\bottomrule
\end{tabular}
\end{table}
```
"""
MARKDOWN = """Sure, here it is:

**Table 1.** Gaps
```markdown
| Formula | *E*<sub>g</sub> (eV) | Note |
|:--|--:|:-:|
| **TiO<sub>2</sub>** | 3.2<sup>a</sup> | a \\| b |
| $\\mathrm{Al_2O_3}$ | 2*10^3 | `x` <NA> |
```
Let me know, if you need more.
"""
HEADERS = ["Formula", "σ bulk (S cm⁻¹)", "σ total (S cm⁻¹)", "Phase"]
ROWS = [["Li3N", "2 × 10⁻³", "10⁻⁴", "cubic"], ["LiI", "<0.5", "<0.5", "cubic"]]
TEMPLATES = {
    "html": "<table><tr><th>id<th>x<tr><td>A<td>{}</table>",
    "tex": "\\begin{{tabular}}{{ll}}\nid & x \\\\ \\midrule\nA & {} \\\\\n\\end{{tabular}}",
    "md": "| id | x |\n|---|---|\n| A | {} |\n",
}


def read_text(tmp_path, name, text, **options):
    (tmp_path / name).write_bytes(text.encode())
    return read_table(tmp_path / name, **options)


def get_rows(table):
    columns = (column.get_text().to_pylist() for column in table.columns)
    return list(map(list, zip(*columns, strict=True)))


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("name", "text", "lines"),
    [
        ("t.html", HTML, [6, 7]),
        ("t.xls", HTML, [6, 7]),
        ("t.tex", LATEX, [11, 13]),
        ("t.txt", LATEX, [11, 13]),
    ],
    ids=["html", "html-as-xls", "latex", "latex-as-txt"],
)
def test_spans_scripts_and_captions(tmp_path, name, text, lines, line_end):
    table = read_text(tmp_path, name, text.replace("\n", line_end))
    assert (table.headers, get_rows(table), table.line_numbers.tolist()) == (HEADERS, ROWS, lines)
    assert table.metadata.details["caption"] == "Table 3. Conductors"


def test_markdown_in_prose_and_a_code_fence(tmp_path):
    table = read_text(tmp_path, "t.md", MARKDOWN)
    assert table.headers == ["Formula", "Eg (eV)", "Note"]
    assert get_rows(table) == [["TiO2", "3.2^a", "a | b"], ["Al2O3", "2*10^3", "x <NA>"]]
    assert table.line_numbers.tolist() == [7, 8]


@pytest.mark.parametrize(
    ("suffix", "source", "expected"),
    [
        ("html", "10<SUP>3</SUP>", "10³"),
        ("html", '10<span style="vertical-align: super">3</span>', "10³"),
        ("html", "<math><msup><mn>10</mn><mn>3</mn></msup></math>", "10³"),
        ("html", "10<sup>-4.5</sup>", "10^{-4.5}"),
        ("html", "25 <sup>o</sup>C", "25 °C"),
        ("html", "300<br>400", "300; 400"),
        ("html", "<s>1.2</s>", "~~1.2~~"),
        ("html", r"\(10^{3}\)", "10³"),
        ("html", "$5-$10", "$5-$10"),
        ("tex", r"$1.2 \pm 0.1$", "1.2 ± 0.1"),
        ("tex", r"$\le 5$", "≤ 5"),
        ("tex", r"$\sim$5", "~5"),
        ("tex", r"3.2--3.4", "3.2–3.4"),
        ("tex", r"25$^\circ$C", "25°C"),
        ("tex", r"47.6 \AA$^3$", "47.6 Å³"),
        ("tex", r"50\% R\&D run\_1", "50% R&D run_1"),
        ("tex", "50%", "50%"),
        ("tex", r"Fe$^{3+}$", "Fe³⁺"),
        ("tex", r"Li$_{1-x}$CoO$_2$", "Li1-xCoO2"),
        ("tex", r"$Fm\bar{3}m$", "Fm-3m"),
        ("tex", r"\phantom{0}1.5\tnote{b}", "1.5^b"),
        ("tex", r"1.5~\cite{kim}", "1.5 [kim]"),
        ("tex", r"\SI{12}{\micro\volt\per\kelvin}", "12 µV/K"),
        ("tex", r"\makecell{300\\400}", "300; 400"),
        ("tex", r"\begin{tabular}{c}dry\\air\end{tabular}", "dry air"),
        ("tex", r"M\"uller", "Müller"),
        ("tex", r"\custom 5", r"\custom 5"),
        ("tex", r"\input{secret}", r"\input{secret}"),
        ("md", "2*3*4", "2*3*4"),
        ("md", "**1.5**", "1.5"),
        ("md", "1.5*", "1.5*"),
        ("md", "10^3^", "10³"),
        ("md", "H~2~O", "H2O"),
        ("md", "run_1_a", "run_1_a"),
        ("md", r"$1.2 \times 10^{-3}$", "1.2 × 10⁻³"),
        ("md", "<0.1 &plusmn; 2", "<0.1 ± 2"),
        ("md", "[Kim](https://example.org/a)", "Kim"),
    ],
)
def test_cell_text(tmp_path, suffix, source, expected):
    table = read_text(tmp_path, f"t.{suffix}", TEMPLATES[suffix].format(source))
    assert get_rows(table) == [["A", expected]]


@pytest.mark.parametrize("suffix", TEMPLATES)
def test_sheet_selects_one_of_several_tables(tmp_path, suffix):
    text = "\n\n".join(TEMPLATES[suffix].format(value) for value in (1, 2))
    assert get_rows(read_text(tmp_path, f"t.{suffix}", text, sheet="2")) == [["A", "2"]]
    for sheet in (None, "3"):
        with pytest.raises(InputError, match="`sheet=` a number from 1 to 2"):
            read_text(tmp_path, f"t.{suffix}", text, sheet=sheet)


@pytest.mark.parametrize("sheet", ["tab:sigma", "table 3"])
def test_sheet_matches_a_label_or_caption(tmp_path, sheet):
    text = TEMPLATES["tex"].format(1) + LATEX
    assert get_rows(read_text(tmp_path, "t.tex", text, sheet=sheet)) == ROWS


@pytest.mark.parametrize(("suffix", "source"), [("md", "1 | 2"), ("tex", "1 & 2")])
def test_extra_fields_are_kept(tmp_path, suffix, source):
    assert read_text(tmp_path, f"t.{suffix}", TEMPLATES[suffix].format(source)).extra_fields == {
        0: ["2"]
    }


def test_extra_fields_are_kept_beside_merged_cells(tmp_path):
    table = read_text(tmp_path, "t.tex", LATEX.replace("{$<$0.5} &", "{$<$0.5} & & extra"))
    assert (table.headers, table.extra_fields) == (HEADERS, {1: ["extra"]})


def test_latex_rows_without_an_environment(tmp_path):
    assert get_rows(read_text(tmp_path, "t.tex", "id & x \\\\\nA & 1 \\\\\n")) == [["A", "1"]]


def test_markup_in_csv_cells_is_text(tmp_path):
    cell = TEMPLATES["md"].format(1) + TEMPLATES["html"].format(1)
    assert get_rows(read_text(tmp_path, "t.csv", f'id,reply\n1,"{cell}"\n')) == [["1", cell]]


def test_external_entities_are_not_resolved(tmp_path):
    (tmp_path / "other.txt").write_text("content")
    doctype = f'<!DOCTYPE html [<!ENTITY e SYSTEM "{(tmp_path / "other.txt").as_uri()}">]>'
    table = read_text(tmp_path, "t.html", doctype + TEMPLATES["html"].format("&e;"))
    assert get_rows(table) == [["A", "&e;"]]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.html", "<p>No data</p>", "holds no table"),
        ("t.html", "<table><tr><td colspan=99999999>a</table>", "the limit"),
        ("t.html", TEMPLATES["html"].format("<b>" * 3000 + "1"), "cannot be parsed|too deeply"),
        ("t.tex", TEMPLATES["tex"].format("{1"), r"line \d: The LaTeX table cannot be parsed"),
        ("t.tex", TEMPLATES["tex"].format("{" * 3000), "too deeply"),
        ("t.tex", r"\begin{tabular}{r@{.}l} 1 & 5 \end{tabular}", "splits each value"),
    ],
    ids=["no-table", "colspan", "html-depth", "brace", "latex-depth", "split-number"],
)
def test_invalid_markup_is_rejected(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read_text(tmp_path, name, text)


@pytest.mark.parametrize(
    ("name", "text"), [("t.html", HTML), ("t.tex", LATEX)], ids=["html", "tex"]
)
def test_run_reads_powers_and_undo_restores_cells(cli, tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    cli("run", tmp_path / name, "--rules-only", "-o", tmp_path / "out")
    clean = get_rows(read_output(tmp_path / "out" / "clean.csv"))
    assert list(map(float, clean[0][1:3])) == [0.002, 0.0001]
    cli("undo", tmp_path / "out", "-o", tmp_path / "restored.csv")
    restored = read_output(tmp_path / "restored.csv")
    assert (restored.headers, get_rows(restored)) == (HEADERS, ROWS)
