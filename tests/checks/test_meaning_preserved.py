"""A run without rules preserves the meaning of every cell of a valid synthetic table.

Each generator returns a cell's text with its meaning, so the oracle uses none of curator's parsers:
a number must keep its exact value, and any other cell its text.
"""

import csv
from decimal import Decimal, InvalidOperation

from hypothesis import given
from hypothesis import strategies as st

from curator import curate

SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
CATIONS = ["Li", "Na", "K", "Ca", "Sr", "Ba", "Y", "Yb", "La", "Ti", "V", "Co", "Fe", "Sn", "Ag"]
ANIONS = ["O", "S", "F", "I", "N", "C", "B", "H", "Cl", "Se", "Si", "P"]


def format_texts(template, *strategies):
    return st.builds(template.format, *strategies)


def join_integers(low, high, separator, step=1):
    items = st.lists(st.integers(low, high), min_size=1, max_size=3, unique=True)
    return items.map(lambda values: separator.join(str(value * step) for value in sorted(values)))


small_integers = st.integers(1, 24)
cations, anions = st.sampled_from(CATIONS), st.sampled_from(ANIONS)
amounts = st.sampled_from(["", "", "2", "3", "4", "10", "12", "20", "0.5", "0.02", "1.98"])
FORMULAS = st.one_of(
    format_texts("{}{}{}{}", cations, amounts, anions, amounts),
    format_texts("{}{}{}{}{}{}", cations, amounts, anions, amounts, anions, amounts),
    format_texts("{}{}({}O4){}", cations, amounts, st.sampled_from("PS"), amounts),
    format_texts("{}SO4·{}H2O", cations, st.integers(2, 12)),
    format_texts("{}{}", cations, small_integers),
)
TEXT_COLUMNS = {
    "formula": FORMULAS,
    "coordination": join_integers(2, 12, ","),
    "Ref.": join_integers(1, 140, ","),
    "shells": join_integers(1, 30, ", "),
    "anneal T (°C)": join_integers(6, 18, " ", 50),
    "hold (min)": join_integers(2, 12, ",", 50),
    "plane": format_texts("{} {} {}", *[st.integers(0, 4)] * 3),
    "size (nm)": format_texts("{}-{}", st.integers(1, 12), st.integers(13, 40)),
    "limit": format_texts("{}{}", st.sampled_from("<>≤"), small_integers),
    "date": st.builds(
        lambda date, pattern: date.strftime(pattern),
        st.dates(),
        st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%y", "%d %m %Y"]),
    ),
    "code": st.integers(0, 999).map("{:04}".format),
    "entry": format_texts("{}-{}", st.sampled_from(["mp", "2D", "1E", "10"]), small_integers),
    "label": format_texts(
        "{}{}",
        small_integers,
        st.sampled_from(["H", "T", "R", "a", "L", "'", "+", "b2", "x10", "K"]),
    ),
    "site": format_texts("{}{}", st.sampled_from(["Ca", "C.", "O", "M", "ca"]), st.integers(1, 4)),
    "sample": format_texts("{} {}", st.sampled_from(["ZnO", "TiO2", "B", "No."]), small_integers),
    "axis": format_texts("{}{}", st.sampled_from("2346"), st.sampled_from("12")).map(
        lambda text: text[0] + text[1].translate(SUBSCRIPTS)
    ),
    "dimensions": format_texts("{} x {}", st.integers(10, 120), st.integers(100, 110)),
}


@st.composite
def draw_number(draw, mark):
    digits = draw(st.decimals("0.01", "99.99", places=2))
    power = draw(st.integers(-12, 12))
    text = str(digits).replace(".", mark)
    spellings = [
        (text, digits),
        (f"−{text}", -digits),
        (f"{text}(3)", digits),
        (f"{text} ± 0{mark}02", digits),
        (f"{text}ᵇ", digits),
        (f"{text}e{power}", digits.scaleb(power)),
        (f"{text} × 10{str(power).translate(SUPERSCRIPTS)}", digits.scaleb(power)),
    ]
    return draw(st.sampled_from(spellings))


@st.composite
def draw_table(draw):
    """{header: [(text, meaning)]}, with one column that shows the file's decimal mark."""
    row_count, mark = draw(st.integers(2, 8)), draw(st.sampled_from(".,"))
    # Beside decimal commas, an unmarked `4,6` is a decimal: no writer means a list by it.
    headers = [
        header
        for header in TEXT_COLUMNS
        if mark == "." or header not in ("coordination", "hold (min)")
    ]
    cells = {
        header: TEXT_COLUMNS[header].map(lambda text: (text, text))
        for header in draw(st.lists(st.sampled_from(headers), min_size=4, unique=True))
    }
    cells["value"] = draw_number(mark)
    table = {
        header: draw(st.lists(strategy, min_size=row_count, max_size=row_count))
        for header, strategy in cells.items()
    }
    table["mass"] = [(f"{row}{mark}05", row + Decimal("0.05")) for row in range(row_count)]
    return table


def has_meaning(text, meaning):
    if isinstance(meaning, str):
        return text == meaning
    try:
        return Decimal(text) == meaning
    except InvalidOperation:
        return False


@given(draw_table(), st.sampled_from(",;\t"))
def test_run_without_rules_preserves_every_cell(tmp_path_factory, table, separator):
    directory = tmp_path_factory.mktemp("meaning")
    with (directory / "table.csv").open("w", newline="", encoding="utf-8") as file:
        rows = zip(*([text for text, _ in cells] for cells in table.values()), strict=True)
        csv.writer(file, delimiter=separator).writerows([list(table), *rows])
    curate(directory / "table.csv", rules_only=True).save(directory / "out")
    with (directory / "out" / "clean.csv").open(newline="", encoding="utf-8") as file:
        clean = list(csv.DictReader(file))
    changed = [
        (header, text, row[header])
        for header, cells in table.items()
        for (text, meaning), row in zip(cells, clean, strict=True)
        if row[header] != text and not has_meaning(row[header], meaning)
    ]
    assert not changed
