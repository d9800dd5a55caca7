"""Applying a decisions file to a table."""

import json
import random

import pandas as pd
import pytest

import curator

TABLE = """
    name,a,b,total,kind
    p,1.0,2.0,3.0,oxide
    q,2.0,2.5,45,oxide
    r,-3.0,5.0,2.0,halide
    s,4.0,1.5,5.5,halide
    t,2.5,3.5,6.0,oxide
"""
RULES = """
    id: name
    columns:
      a: {type: float, range: "[0, 10]"}
    rules:
      - {name: sum, check: total == a + b}
"""


@pytest.fixture
def run_with_decisions(run, tmp_path):
    """Run with a decisions file that holds these entries, one a line from line 2."""

    def run_command(*entries, table=TABLE, rules=RULES, **options):
        lines = "".join(f"  - {entry}\n" for entry in entries)
        (tmp_path / "decisions.yaml").write_text(f"decisions:\n{lines}", "utf-8")
        return run(table, rules, "--decisions", tmp_path / "decisions.yaml", **options)

    return run_command


def list_review_findings(output):
    lines = (line for line in output.audit if line["stage"] == "review")
    return [(line["row"], line["column"], line["action"], line["new"]) for line in lines]


def test_set_keep_and_drop_are_applied_logged_and_undone(run_with_decisions, cli, tmp_path):
    output = run_with_decisions(
        "{id: q, column: total, old: 45, set: 4.5, note: from Table 2}",
        "{id: r, rule: a, old: -3, keep: true}",
        "{id: t, drop: true, note: not a solid}",
    )
    assert output.read_column("total") == ["3.0", "4.5", "2.0", "5.5"]
    assert list_review_findings(output) == [
        (2, "total", "corrected", "4.5"),
        (3, "a", "flagged", None),
        (5, None, "rejected", None),
    ]
    assert {line["stage"] for line in output.audit} == {"review"}
    assert "Nothing needs your attention" in output.text
    assert "Look at these" not in output.text
    assert "from Table 2" in output.audit[0]["message"]
    assert "not a solid" in output.read_column("_reasons", "rejected.csv")[0]
    cli("undo", output.directory, "-o", tmp_path / "back.csv")
    assert (tmp_path / "back.csv").read_text() == (tmp_path / "table.csv").read_text()


def test_a_value_that_is_set_must_pass_the_rules_unless_it_is_kept_too(run_with_decisions):
    set_entries = ("{id: p, column: a, set: 11}", "{id: p, column: total, set: 13}")
    assert 1 in run_with_decisions(*set_entries).rejected_rows
    assert (
        run_with_decisions(*set_entries, "{id: p, rule: a, old: 11, keep: true}").read_column("a")[
            0
        ]
        == "11"
    )


@pytest.mark.parametrize(
    ("entry", "reason"),
    [
        ("{id: gone, drop: true}", "no row has the id gone"),
        ("{id: q, column: total, old: 46, set: 4.5}", "total is now `45`, not `46`"),
        ("{id: q, rule: sum, old: 46, keep: true}", "the row no longer holds `46`"),
        ("{id: q, rule: cell-finder, old: 46, keep: true}", "the row no longer holds `46`"),
        ("{fingerprint: 0123456789abcdef-1, drop: true}", "no row has the fingerprint"),
    ],
)
def test_a_stale_decision_is_listed_and_not_applied(run_with_decisions, entry, reason):
    output = run_with_decisions(entry)
    (stale,) = output.manifest["decisions"]["stale"]
    assert stale["line"] == 2
    assert reason in stale["reason"]
    assert reason in output.text
    assert (output.rejected_rows, list_review_findings(output)) == ([2, 3], [])


@pytest.mark.parametrize("old", ["45", '"45.0"', "4.5e1"])
def test_old_is_compared_by_value(run_with_decisions, old):
    assert run_with_decisions(f"{{id: q, column: total, old: {old}, set: 4.5}}").rejected_rows == [
        3
    ]


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("{id: q, column: total, set: 5}", "conflicts with the one on line 2"),
        ("{id: q, column: total, keep: true}", "conflicts with the one on line 2"),
        ("{id: q, rule: sum, old: 45, keep: true}", "conflicts with the one on line 2"),
        ("{id: q, drop: true}", "conflicts with the one on line 2"),
        ("{id: p, column: totl, set: 5}", "total"),
        ("{id: p, column_number: 9, set: 5}", "no column at place 9"),
        ("{id: p, set: 5}", "needs the `column`"),
        ("{id: p, keep: true, drop: true}", "does one thing"),
        ("{id: p, keep: false}", "does one thing"),
        ("{column: a, set: 5}", "names its row once"),
        ("{whole_table: true, drop: true}", "goes with a `rule`"),
        ("{fingerprint: xyz, drop: true}", "not a fingerprint"),
        ("{id: p, dorp: true}", "drop"),
        ("{id: p, column: a, set: [1, 2]}", "`set` cannot be"),
        ("just words", "mapping"),
    ],
)
def test_invalid_entry_is_rejected_with_its_line(run_with_decisions, entry, expected):
    output = run_with_decisions("{id: q, column: total, set: 4.5}", entry, status=2)
    assert expected in output.text
    assert "decisions.yaml, line 3" in output.text or "decisions.yaml:3" in output.text
    assert not output.directory.exists()


def test_a_repeated_decision_counts_once(run_with_decisions):
    output = run_with_decisions(*["{id: q, column: total, set: 4.5}", "{id: t, drop: true}"] * 2)
    assert len(list_review_findings(output)) == output.manifest["decisions"]["applied"] == 2


def test_id_must_match_one_row(run_with_decisions):
    output = run_with_decisions(
        "{id: p, drop: true}", table=TABLE.replace("s,4.0", "p,4.0"), status=2
    )
    assert "several rows (1, 4)" in output.text


def test_kept_cell_is_not_reported_by_another_rule(run_with_decisions):
    # The range rejected the row, and so hid that the cell breaks the sum as well.
    table = TABLE.replace("r,-3.0,5.0,2.0", "r,-3.0,2.0,5.0")
    output = run_with_decisions("{id: r, column: a, rule: a, keep: true}", table=table)
    assert [line["row"] for line in output.alarms] == [2]


def test_keeping_one_cell_preserves_other_findings_of_its_row(run_with_decisions):
    rules = RULES.replace("    rules:", "      kind: {values: [oxide]}\n    rules:")
    output = run_with_decisions("{id: r, rule: a, keep: true}", rules=rules)
    assert [line["rule"] for line in output.alarms if line["row"] == 3] == ["kind"]


def test_check_passes_once_every_failure_is_resolved(run_with_decisions, cli, tmp_path):
    arguments = ("check", tmp_path / "table.csv", "-r", tmp_path / "rules.yaml", "--decisions")
    run_with_decisions("{id: r, rule: a, keep: true}")
    cli(*arguments, tmp_path / "decisions.yaml", status=1)
    for last_entry in ("{id: q, rule: sum, keep: true}", "{id: q, drop: true}"):
        run_with_decisions("{id: r, rule: a, keep: true}", last_entry)
        cli(*arguments, tmp_path / "decisions.yaml")


def test_a_ragged_row_cannot_be_kept(run_with_decisions):
    table = TABLE.replace("5.5,halide", "5.5,halide,extra")
    assert 4 in run_with_decisions("{id: s, keep: true}", table=table).rejected_rows


def test_setting_among_decimal_commas_and_repeated_headers(run_with_decisions, cli, tmp_path):
    table = "name;x;x\np;1,5;2,5\nq;3,5;4,5\nr;5,5;6,5\n"
    output = run_with_decisions(
        '{id: p, column: x, column_number: 3, old: "2,5", set: "2,75"}',
        "{id: q, column_number: 2, old: 3.5, set: 3.25}",
        '{id: r, column_number: 2, set: ""}',
        table=table,
        rules="id: name",
    )
    assert output.read_rows("clean.csv")[1:] == [
        ["p", "1.5", "2.75"],
        ["q", "3.25", "4.5"],
        ["r", "", "6.5"],
    ]
    assert curator.undo(output.directory).iloc[:, 1].tolist() == ["1,5", "3,5", "5,5"]


def test_data_frame_keeps_its_types_and_is_not_modified(tmp_path):
    frame = pd.DataFrame({"key": [7, 8], "x": [1.5, 20.0]}, index=["one", "two"])
    (tmp_path / "d.yaml").write_text("decisions: [{id: 8, column: x, old: 20.0, set: 2}]")
    result = curator.curate(frame, {"id": "key"}, decisions=tmp_path / "d.yaml", rules_only=True)
    assert result.clean["x"].to_dict() == {"one": 1.5, "two": 2.0}
    assert frame["x"].tolist() == [1.5, 20.0]


def test_fingerprints_are_stable_and_count_identical_rows(run, run_with_decisions, read_page_data):
    rules = 'columns: {x: {range: "[0, 9]"}}'
    output = run("x,y\n1,u\n-2.50,v\n-2.5,v\n-2.5,w\n", rules)
    _, first, second, other = read_page_data(output.directory)["run"]["rows"]["fingerprints"]
    assert (first, second) == ("d7fd259f5894c106-1", "d7fd259f5894c106-2")
    assert other[:16] != first[:16]
    reordered = "y,x\nw,-2.5\nv,-25e-1\nnew,3\nv,-2.5\n"
    output = run_with_decisions(
        f"{{fingerprint: {second}, keep: true}}", table=reordered, rules=rules
    )
    assert output.rejected_rows == [1, 2]


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("by_id", [True, False])
def test_the_published_nasicon_curation(shared, run, read_page_data, tmp_path, shuffled, by_id):
    raw, published = (
        pd.read_csv(shared / "data" / name, dtype=str).rename(columns=str.strip)
        for name in ("nasicon_90_raw.csv", "nasicon_85.csv")
    )
    published = published.set_index("ICSD")
    numbers = raw.columns[2:]
    table = raw if by_id else raw.drop(columns="ICSD")
    report_run = run(table.to_csv(index=False))
    fingerprints = read_page_data(report_run.directory)["run"]["rows"]["fingerprints"]
    decisions = [
        ({"id": row.ICSD} if by_id else {"fingerprint": fingerprints[index]})
        | {"column": header, "old": row[header], "set": published.loc[row.ICSD, header]}
        for index, row in raw.iterrows()
        for header in numbers
        if row.ICSD in published.index
        and float(row[header]) != float(published.loc[row.ICSD, header])
    ]
    assert len(decisions) == 39
    (tmp_path / "d.yaml").write_text(json.dumps({"version": 1, "decisions": decisions}))
    order = random.Random(1).sample(range(90), 90) if shuffled else range(90)
    table.iloc[order].to_csv(tmp_path / "raw.csv", index=False)

    result = curator.curate(
        tmp_path / "raw.csv", "nasicon", decisions=tmp_path / "d.yaml", rules_only=True
    )
    ids = raw.ICSD.iloc[order].iloc[result.clean.index]
    assert sorted(ids) == sorted(published.index)
    expected = published.loc[ids]
    assert (result.clean[numbers].to_numpy(float) == expected[numbers].to_numpy(float)).all()
    assert result.clean["ChemicalFormula"].tolist() == expected["formula"].tolist()
    assert "cell-not-copied" not in set(result.audit["rule"])


def test_a_row_is_named_by_its_number_and_an_old_value(run_with_decisions):
    output = run_with_decisions(
        "{row: 2, column: total, old: 45, set: 4.5}",
        "{row: 4, old: s, drop: true}",
        "{row: 5, old: s, drop: true}",
        "{row: 99, old: s, drop: true}",
        rules=None,
    )
    assert output.read_column("total") == ["3.0", "4.5", "2.0", "6.0"]
    assert [entry["reason"] for entry in output.manifest["decisions"]["stale"]] == [
        "the row no longer holds `s`",
        "no row has the number 99",
    ]
    assert "`row` needs `old`" in run_with_decisions("{row: 4, drop: true}", status=2).text


def test_keeping_one_cell_under_two_rules_counts_once(run_with_decisions):
    output = run_with_decisions(
        "{id: r, column: a, rule: a, keep: true, note: measured}",
        "{id: r, column: a, rule: sum, keep: true, note: twice}",
    )
    (line,) = (line for line in output.audit if line["stage"] == "review")
    assert line["related"] == {"rules": ["a", "sum"]}
    assert line["message"] == "Kept by a decision: measured; twice."


@pytest.mark.parametrize(
    ("entries", "is_applied"),
    [
        ("[{id: q, column: total, old: 45, set: 4.5}, {id: p, drop: true}]", True),
        ("[{id: q, column: total, old: 7, set: 4.5}, {id: p, drop: true}]", False),
        ("[{id: p, drop: true}]", False),
        ("[{id: q, column: other, old: 45, set: 4.5}]", False),
        ("[{fingerprint: 0123456789abcdef-1, drop: true}]", False),
    ],
)
def test_decisions_for_another_name_apply_only_if_the_cells_confirm_them(
    run, tmp_path, entries, is_applied
):
    (tmp_path / "d.yaml").write_text(f"table: first.csv\ndecisions: {entries}")
    output = run(TABLE, RULES, "--decisions", tmp_path / "d.yaml", status=0 if is_applied else 2)
    assert ("This file belongs to first.csv, not to table.csv" in output.text) != is_applied
