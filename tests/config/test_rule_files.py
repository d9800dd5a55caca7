import json
from pathlib import Path

import jsonschema
import pandas as pd
import pandera.errors
import pytest
import yaml

import curator

ROOT = Path(__file__).parents[2]
TABLE = "a,gap\n1,1.5\n2,2.5\n"
ALIAS_EXPANSION = "aliases:\n  a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"  a{level}: &a{level} [{', '.join([f'*a{level - 1}'] * 9)}]\n" for level in range(1, 12)
)


@pytest.mark.parametrize(
    ("rules", "line", "expected_text"),
    [
        (
            "columns:\n  gap:\n    type: float\n    rnage: [0, 1]",
            4,
            "Unknown key `rnage`. Did you mean `range`?",
        ),
        ("columns:\n  gap: {type: flaot}", 2, "Did you mean `float`?"),
        ("columns:\n  gap: {}\n  gap: {}", 3, "repeated"),
        ("columns:\n  gap: {range: [5, 1]}", 2, "lower end first"),
        ("columns:\n  gap: {range: [0, 1)}", 2, "in quotes"),
        ("columns:\n  gap: {unit: blorps}", 2, "not a known unit"),
        ("columns:\n  gap: {type: text, range: [0, 1]}", 2, "does not apply to type text"),
        ("columns:\n  gaps: {type: float}", 2, "Did you mean `gap`?"),
        ("version: 2", 1, "`version` cannot be `2`"),
        ("extends: [cristal]", 1, "Did you mean `crystal`?"),
        ("extends: rules.yaml", 1, "cycle"),
        ("rules:\n- {name: r, chek: a > 0}", 2, "Did you mean `check`?"),
        ("rules:\n- {check: a > 0}", 2, "`name` is missing"),
        ("rules:\n- {name: r, check: a > 0}\n- {name: r, unique: a}", 3, "Two rules"),
        ("rules:\n- name: r\n  check: a = 1", 3, "Compare with =="),
        ("rules:\n- {name: r, check: a^2 > 0}", 2, "Write `**`"),
        ("rules:\n- {name: r, check: sqr(a) > 0}", 2, "Did you mean `sqrt`?"),
        ("rules:\n- {name: r, check: gapp > 0}", 2, "Did you mean `gap`?"),
        ("rules:\n- {name: r, check: a + 1}", 2, "not true or false"),
        ("rules:\n- {name: r, check: a > 0, tolerance: lots}", 2, "not a tolerance"),
        (
            "columns: {a: {unit: Å}, gap: {unit: eV}}\nrules:\n- {name: r, check: a == gap}",
            3,
            "different dimensions",
        ),
        ("columns: {z: {required: false}}", None, "None of these rules can be evaluated"),
        ("# nothing", 1, "empty"),
        pytest.param(
            f"rules:\n- {{name: r, check: {'a + ' * 400} a > 0}}",
            2,
            "nested over",
            id="deep expression",
        ),
        pytest.param("columns: " + "[" * 5000, None, "nested over", id="deep file"),
        pytest.param(ALIAS_EXPANSION, None, "expands to over", id="aliases"),
    ],
)
def test_invalid_rule_file_error_has_line_and_remedy(run, rules, line, expected_text):
    output = run(TABLE, rules, status=2)
    assert expected_text in output.text and "rules.yaml" in output.text
    assert line is None or f"line {line}:" in output.text
    assert not output.directory.exists()


@pytest.mark.parametrize(
    "check",
    [
        "__import__('os').getcwd() == 1",
        "a.__class__ == 1",
        "a[0] > 1",
        "(lambda: 1)() > 0",
        "[x for x in a] == 1",
        "open('f') == 1",
        "(a := 1) > 0",
        "f'{a}' == 1",
        "sqrt(x=a) > 0",
        "1) or (2",
    ],
)
def test_expression_accesses_only_columns_and_listed_functions(check):
    with pytest.raises(curator.RuleError):
        curator.check(pd.DataFrame({"a": [1]}), {"rules": [{"name": "r", "check": check}]})


def test_extends_replaces_rules_and_refines_columns(run, tmp_path):
    (tmp_path / "base.yaml").write_text(
        "columns: {E: {unit: eV, range: [0, 2], from: gap}}\n"
        "rules: [{name: small, check: a < 0}, {name: gone, check: a < 0}]"
    )
    output = run(
        TABLE,
        "extends: base.yaml\nskip: gone\ncolumns: {E: {on_fail: flag}}\nrules: [{name: small,"
        " check: a > 1}]",
    )
    assert [(line["row"], line["rule"], line["action"]) for line in output.alarms] == [
        (1, "small", "rejected"),
        (2, "E", "flagged"),
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_rule_file_in_windows_encodings(tmp_path, encoding):
    text = "columns:\r\n  T: {unit: °C, description: température de mesure}\r\n"
    (tmp_path / "rules.yaml").write_bytes(text.encode(encoding))
    assert curator.load_rules(tmp_path / "rules.yaml").columns["T"].unit.offset == 273.15


def test_pandera_schema_fails_rows_that_rules_reject():
    rules = {
        "columns": {
            "E": {"unit": "eV", "range": [0, 2], "from": "gap"},
            "n": {"type": "int", "on_fail": "flag"},
        },
        "rules": [{"name": "order", "check": "n < 9"}, {"name": "once", "unique": "n"}],
    }
    schema = curator.load_rules(rules).to_pandera()
    schema.validate(pd.DataFrame({"gap (meV)": [1500, None], "n": [1, 3.105]}))
    for invalid in (
        {"gap": [3.0], "n": [1]},
        {"gap": [1.0], "n": [10]},
        {"gap": [1.0, 1.0], "n": [1, 1]},
        {"n": [1]},
    ):
        with pytest.raises(pandera.errors.SchemaError):
            schema.validate(pd.DataFrame(invalid))


def test_json_schema_is_current_and_validates_packs(cli):
    schema = json.loads(cli("rules", "--schema").stdout)
    assert schema == json.loads((ROOT / "docs/rules.schema.json").read_bytes()), "run `make docs`"
    for line in cli("rules").stdout.splitlines():
        jsonschema.validate(yaml.safe_load(cli("rules", line.split()[0]).stdout), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"columns": {"gap": {"rnage": "[0, 1]"}}}, schema)


def test_the_reference_page_is_current(cli):
    assert cli("rules", "--reference").stdout == (ROOT / "docs/reference.md").read_text("utf-8"), (
        "run `make docs`"
    )
