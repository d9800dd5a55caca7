"""Long tables: limits, units and passages, through the public API."""

import json
from pathlib import Path

import pandas as pd
import pytest

import curator
from curator.errors import InputError, RuleError

EXAMPLE = Path(__file__).parents[3] / "datasets/extracted.json"
HEADERS = ["material", "property", "value", "unit", "passage"]


def build_table(*rows):
    return pd.DataFrame(rows, columns=HEADERS[: len(rows[0])])


def get_warnings(result):
    return result.audit.query("severity != 'info'")


def test_each_property_selects_its_limits_and_units():
    table = build_table(
        ("GaN", "band gap", "3400", "meV"),
        ("GaN", "Eg", "340", "eV"),
        ("GaN", "band gap", "3.4", "MPa"),
        ("GaN", "band gap", "3.4", "apples"),
        ("GaN", "band gap", "3.4", ""),
        ("SnSe", "zT", "2.2", ""),
        ("SnSe", "zT", "-2.2", "-"),
        ("Ni", "Curie temperature", "-300", "°C"),
        ("Gd", "Curie temperature", "-100 to 20", "°C"),
        ("pentacene on Au(111)", "wobble", "1e9", "eV"),
        ("Bi-2201", "Voltage", "3.4", "V vs. Li+/Li"),
        ("{'LFP'}", "Capacity", "[Decimal('16000.0')]", "Gram^(-1.0) Hour^(1.0) MilliAmpere^(1.0)"),
    )
    warnings = get_warnings(curator.curate(table))
    assert dict(zip(warnings.row, warnings.column, strict=True)) == {
        **dict.fromkeys([2, 7, 8, 12], "value"),
        **dict.fromkeys([3, 4, 5], "unit"),
    }


@pytest.mark.parametrize("options", [{"property": "band gap"}, {"rules": "band-gap"}])
def test_a_table_without_a_property_column(options):
    table = pd.DataFrame({"material": ["Si", "Ge"], "value": [1.1, 66], "unit": "eV"})
    assert get_warnings(curator.curate(table)).empty
    assert get_warnings(curator.curate(table, **options)).row.tolist() == [2]


def test_property_needs_a_value_column():
    with pytest.raises(InputError, match="`value` column"):
        curator.curate(pd.DataFrame({"gap": [1.1]}), property="band gap")


def test_a_rule_can_require_a_formula():
    table = build_table(("ZnO", "Eg", "3.3", "eV"), ("x = 0.2", "Eg", "3.1", "eV"))
    assert len(curator.curate(table).clean) == 2
    assert len(curator.curate(table, {"columns": {"material": {"type": "formula"}}}).clean) == 1


def test_the_example_has_the_documented_warnings():
    page = (EXAMPLE.parents[1] / "docs/records.md").read_text("utf-8")
    warnings = get_warnings(curator.curate(EXAMPLE))
    assert warnings.row.tolist() == [2, 3, 4, 7, 9]
    assert warnings.id.tolist()[0] == "/0/records/1"
    assert all(f"| {message} |" in page for message in warnings.message)


def test_spans_refer_to_the_original_passage():
    passage = "𝐸 aside, the ﬁlms' gap is $1.9$~eV for MoS$_2$ and 1.6 eV for WSe₂, re- spectively."
    (finding,) = get_warnings(
        curator.curate(build_table(("MoS2", "band gap", "1.6", "eV", passage)))
    ).itertuples()
    spans = {
        span["role"]: passage[span["start"] : span["end"]] for span in finding.related["spans"]
    }
    assert spans == {
        "suggestion": "1.9$~eV",
        "material": "MoS$_2",
        "value": "1.6 eV",
        "conflict": "WSe₂",
    }
    assert finding.suggestion == "1.9"


@pytest.mark.parametrize(
    ("value", "passage"),
    [
        ("3.3", "Its band gap was found to be 3.3 eV."),
        ("3.3", "ZnO has a band gap of 3.2-3.4 eV."),
        ("0", "We find that ZnO becomes a gapless metal."),
        ("3.3", "Table 4 lists the band gap of ZnO."),
        ("3.3", ""),
    ],
)
def test_an_inconclusive_passage_gives_a_note(value, passage):
    confirmed = ("GaN", "band gap", "3.4", "eV", "The band gap of GaN is known to be 3.4 eV.")
    table = build_table(("ZnO", "band gap", value, "eV", passage), confirmed)
    audit = curator.curate(table).audit
    assert audit[["row", "rule", "severity"]].values.tolist() == [[1, "grounded", "info"]]


def test_an_oversized_passage_is_refused():
    table = build_table(("ZnO", "band gap", "3.3", "eV", "ZnO has a gap of 3.3 eV. " * 801))
    (message,) = get_warnings(curator.curate(table)).message
    assert "20,025 characters, and the limit is 20,000" in message


def test_a_rule_names_columns_and_repairs(tmp_path):
    table = pd.DataFrame(
        {"what": ["ZnO", "GaN"], "Eg (eV)": [33, 3.4], "why": "Gaps: ZnO (3.3 eV), GaN (3400 meV)."}
    )
    rule = {"name": "quoted", "grounded": ["Eg (eV)", "what"], "in": "why", "on_fail": "repair"}
    result = curator.curate(table, {"rules": [rule]}, rules_only=True)
    assert result.clean["Eg (eV)"].tolist() == [3.3, 3.4]
    with pytest.raises(RuleError, match="needs a value"):
        curator.curate(table, {"rules": [rule | {"grounded": ["value"]}]})


def test_a_wide_table_is_checked_only_in_the_columns_that_its_passages_state():
    names, gaps = ["ZnO", "GaN", "CdS"], [3.3, 3.4, 2.4]
    quotes = [f"The band gap of {name} is {gap} eV." for name, gap in zip(names, gaps, strict=True)]
    table = pd.DataFrame({"formula": names, "band gap (eV)": [3.3, 3.4, 4.2], "quote": quotes})
    table["density (g/cm3)"] = [5.6, 6.1, 4.8]
    warnings = get_warnings(curator.curate(table, rules_only=True))
    assert warnings[["row", "column", "suggestion"]].values.tolist() == [
        [3, "band gap (eV)", "2.4"]
    ]


def test_mentions_compares_by_value_and_composition():
    table = build_table(
        ("Sb2Te3", "gap", "0.21", "eV", "Sb₂Te₃ has a gap of 210 meV."),
        ("InP", "gap", "1.3", "eV", "A peak lies at 21.35 eV in InP."),
        ("Si", "gap", "1.10", "eV", "A basic fit gives 1.1 eV."),
    )
    rules = {
        "columns": {"material": {"type": "formula"}, "value": {"unit": "eV"}},
        "rules": [
            {"name": name, "check": f"mentions(passage, {name})", "on_fail": "flag"}
            for name in ("value", "material")
        ],
    }
    assert curator.check(table, rules)[["row", "rule"]].values.tolist() == [
        [2, "value"],
        [3, "material"],
    ]


def test_partitions_give_the_same_findings(tmp_path):
    table = curator.curate(EXAMPLE).clean
    (tmp_path / "parts").mkdir()
    for index, start in enumerate(range(0, len(table), 3)):
        table[start : start + 3].to_csv(tmp_path / f"parts/{index}.csv", index=False)
    curator.curate_in_pieces(tmp_path / "parts", tmp_path / "run")
    lines = map(json.loads, (tmp_path / "run/audit.jsonl").read_bytes().splitlines())
    actual = [(line["row"], line["message"], line["related"]) for line in lines]
    assert actual == list(
        map(tuple, curator.curate(EXAMPLE).audit[["row", "message", "related"]].values)
    )


def test_repeats_are_grouped_by_ratio_and_compared_with_another_value():
    table = pd.DataFrame(
        {"formula": ["NaNb2O6", "Na0.5NbO3", "C2H2", "C6H6"] * 2, "y": [1, 900] * 4}
    )
    rules = {
        "rules": [{"name": "same", "repeats_agree": "y", "by": ["formula"], "tolerance": "5%"}]
    }
    findings = curator.curate(
        table, rules | {"columns": {"formula": {"type": "formula"}}}, rules_only=True
    ).audit
    assert findings.row.tolist() == [1, 2, 5, 6]
    assert [message.split(" for ")[0] for message in findings.message] == [
        "y is 1, against 900",
        "y is 900, against 1",
    ] * 2
