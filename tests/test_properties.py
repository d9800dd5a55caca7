"""Property-based tests of invariants that hold for any table and any rules."""

import csv
import tempfile
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import curator

NUMBERS = st.one_of(
    st.integers(-3, 12).map(str),
    st.integers(-200, 1200).map(lambda n: f"{n / 100:.2f}"),
    st.sampled_from(
        [
            "",
            "NA",
            "-",
            "x",
            "007",
            "1.0e1",
            "−2",
            "<0.1",
            "3–4",
            "~5",
            "inf",
            "=A1",
            " 4 ",
            "1,5",
            "2500 meV",
        ]
    ),
)
FORMULAS = st.sampled_from(
    ["TiO2", "O2Ti", "Fe₂O₃", "LiFeP04", "SiOx", "Ni2+", "KCl", "", "NaN", "-Fe"]
)
LABELS = st.sampled_from(
    [
        "oxide",
        "Oxide",
        "oxid",
        "halide",
        " halide",
        "salt",
        "",
        "'=1",
        "@x",
        'a "b", c',
        "two\nlines",
    ]
)
ON_FAIL = st.sampled_from(["reject", "flag", "blank", "repair"])
HEADERS = ["n", "formula", "x", "y", "z", "family"]


@st.composite
def draw_table(draw):
    rows = draw(
        st.lists(st.tuples(FORMULAS, NUMBERS, NUMBERS, NUMBERS, LABELS), min_size=1, max_size=12)
    )
    rows += draw(st.lists(st.sampled_from(rows), max_size=2))
    return [["1", "Si", "1.00", "2.00", "3.00", "oxide"], *(["1", *row] for row in rows)]


@st.composite
def draw_rule_file(draw):
    number = st.fixed_dictionaries(
        {"type": st.sampled_from(["float", "int"]), "on_fail": ON_FAIL, "unit": st.just("eV")},
        optional={
            "range": st.sampled_from(["[0, 10]", "(0, inf)"]),
            "missing": st.just([0, "x"]),
            "nullable": st.booleans(),
            "limits": st.just("keep"),
        },
    )
    kinds = [
        {"check": "z == x + y", "tolerance": "0.5"},
        {"check": "x <= y", "when": "family == 'oxide'"},
        {"check": "not contains(formula, 'K')"},
        {"check": "not missing(x) or missing(y)"},
        {"unique": ["formula", "x"]},
        {"distinct": ["y"], "when_differs": "z"},
    ]
    family = {"values": ["oxide", "halide"], "synonyms": {"salt": "halide"}}
    return {
        "columns": {
            **{name: draw(number) for name in "xyz"},
            "formula": {"type": "formula", "on_fail": draw(ON_FAIL)},
            "family": family | {"on_fail": draw(ON_FAIL)},
        },
        "rules": [
            {"name": f"rule-{index}", "on_fail": draw(ON_FAIL), **kind}
            for index, kind in enumerate(kinds)
            if draw(st.booleans())
        ],
    }


def write_rows(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([HEADERS, *rows])


def read_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))[1:]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@given(draw_table(), draw_rule_file(), st.sampled_from(["csv", "csv", "csv", "xlsx", "parquet"]))
def test_curation_is_reversible_and_idempotent(rows, rules, format):
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        write_rows(directory / "in.csv", rows)
        result = curator.curate(directory / "in.csv", rules, rules_only=True)
        assert sorted([*result.clean.index, *result.rejected.index]) == list(range(len(rows)))
        result.save(directory / "out", format)

        curator.undo(directory / "out", directory / "back.csv")
        assert read_rows(directory / "back.csv") == rows

        curator.load_rules(rules).to_pandera().validate(result.clean)

        if format == "csv" and len(result.clean):
            second_result = curator.curate(
                directory / "out/clean.csv", rules, rules_only=True, header=1
            )
            assert second_result.audit.query("action != 'flagged'").message.tolist() == []


@given(
    st.lists(
        st.tuples(st.integers(-5, 20), st.none() | st.floats(-5, 20), LABELS),
        min_size=1,
        max_size=10,
    ),
    ON_FAIL,
)
def test_undo_preserves_column_types(rows, on_fail):
    frame = pd.DataFrame(rows, columns=["k", "x", "family"]).astype({"x": float})
    limits = {"range": [0, 10], "on_fail": on_fail}
    rules = {"columns": {"k": limits, "x": limits, "family": {"synonyms": {"salt": "halide"}}}}
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        frame.to_parquet(directory / "in.parquet")
        curator.curate(directory / "in.parquet", rules, rules_only=True).save(directory / "out")
        assert (directory / "out/clean.parquet").exists()
        curator.undo(directory / "out", directory / "back.parquet")
        pd.testing.assert_frame_equal(pd.read_parquet(directory / "back.parquet"), frame)


OPERANDS = [
    "x",
    "y",
    "f",
    "`x`",
    "1",
    "0",
    "2.5",
    "1e999",
    "'Fe'",
    "'eV'",
    "pi",
    "True",
    "[1, 2]",
    "x.real",
    "missing(f)",
    "molar_mass(f)",
    "crystal_system(x)",
    "scaled(f, y)",
]
TEMPLATES = [
    "{} + {}",
    "{} / {}",
    "{} ** {}",
    "{} % {}",
    "{} == {}",
    "{} < {}",
    "{} in {}",
    "{} and {}",
    "not {}",
    "-{}",
    "min({}, {})",
    "sqrt({})",
    "amount({}, {})",
    "quantity({}, {})",
    "round({}, {})",
    "missing({})",
    "shannon_radius({}, {})",
    "element_property({}, {})",
    "{} if x > 1 else {}",
]
EXPRESSIONS = st.recursive(
    st.sampled_from(OPERANDS),
    lambda inner: st.builds(
        lambda template, *parts: f"({template.format(*parts)})",
        st.sampled_from(TEMPLATES),
        inner,
        inner,
    ),
    max_leaves=5,
)


@given(
    st.builds("{} {} {}".format, EXPRESSIONS, st.sampled_from(["==", "<=", "or"]), EXPRESSIONS)
    | st.text(max_size=20)
)
def test_any_expression_is_evaluated_or_refused(expression):
    frame = pd.DataFrame(
        {"x": [1.0, 0.0, None, 2.0], "y": [2.0, -1.0, 3.0, 2.0], "f": ["Fe2O3", "Si/C", "Si", None]}
    )
    columns = {"x": {"unit": "eV"}, "y": {"type": "float"}, "f": {"type": "formula"}}
    try:
        result = curator.curate(
            frame,
            {"columns": columns, "rules": [{"name": "r", "check": expression}]},
            rules_only=True,
        )
    except curator.RuleError as error:
        assert error.problem
    else:
        assert len(result.clean) + len(result.rejected) == 4


KEYS = st.sampled_from(
    [
        "version",
        "columns",
        "rules",
        "extends",
        "skip",
        "id",
        "aliases",
        "anomalies",
        "name",
        "check",
        "when",
        "unique",
        "tolerance",
        "type",
        "range",
        "unit",
        "values",
        "synonyms",
        "missing",
        "from",
        "share",
        "x",
        "<<",
    ]
)
VALUES = st.recursive(
    KEYS
    | st.sampled_from(
        [
            "1",
            "float",
            "'[0, 1)'",
            "~",
            "x > 0",
            "5%",
            "eV",
            "*a",
            "&a b",
            "!!binary x",
            "2020-01-01",
            "''",
        ]
    ),
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: f"[{', '.join(items)}]")
        | st.dictionaries(KEYS, inner, max_size=3).map(
            lambda pairs: "{" + ", ".join(f"{k}: {v}" for k, v in pairs.items()) + "}"
        )
    ),
    max_leaves=8,
)


@given(
    st.sampled_from(["{}", "columns: {{x: {}}}", "rules: [{}]", "anomalies: {}"]),
    VALUES | st.text(max_size=30),
)
@example("{}", "0000000\x00ࠀ")
@example("{}", "\x00ࣀ")
def test_any_rule_file_is_loaded_or_refused_with_its_name(template, content):
    with tempfile.TemporaryDirectory() as name:
        path = Path(name, "rules.yaml")
        path.write_text(template.format(content), "utf-8")
        try:
            assert str(path) in curator.load_rules(path).file_digests
        except curator.RuleError as error:
            assert str(path) in str(error)
