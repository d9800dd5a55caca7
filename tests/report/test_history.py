"""In a browser: decisions are never lost or invented."""

import json
import random
import shutil

import pytest
import yaml
from playwright.sync_api import expect

TABLE = """
    name,a,b,total
    p,1.0,2.0,3.0
    q,2.0,2.5,45
    r,-3.0,5.0,2.0
    s,4.0,1.5,5.5
    t,-2.5,8.5,6.0
    u,3.0,1.0,4.0
    v,-1.0,6.0,5.0
"""
RULES = """
    id: name
    columns:
      a: {type: float, range: "[0, 10)"}
    rules:
      - {name: sum, check: total == a + b}
"""
ACCEPTED = {"id": "q", "column": "total", "old": "45", "set": "4.5"}
BLOCK_STORAGE = """Object.defineProperty(window, "localStorage", {
    get() { throw new DOMException("Access is denied.", "SecurityError"); },
})"""


@pytest.fixture
def page(run, open_report):
    """The report, with row 2 open. Rows 3, 5 and 7 follow, in one group."""
    page = open_report(run(TABLE, RULES).directory)
    page.keyboard.press("ArrowDown")
    return page


@pytest.fixture
def rerun(run, tmp_path):
    def run_with_saved_file(table=TABLE, rules=RULES, **options):
        return run(table, rules, "--decisions", tmp_path / "saved.yaml", **options)

    return run_with_saved_file


def open_finding(page, row):
    line = page.locator(".line", has=page.get_by_text(f"Row {row}", exact=True))
    if line.get_attribute("aria-expanded") == "false":
        line.click()


def expect_settled(page, count):
    expect(page.get_by_role("status")).to_contain_text(f"{count} of")


def test_accepting_then_setting_another_cell_gives_both(page, save_file):
    page.keyboard.press("a")
    open_finding(page, 2)
    page.get_by_role("button", name="Type a value").click()
    page.get_by_label("Column", exact=True).select_option(label="b")
    page.get_by_label("New value").fill("2.50")
    page.keyboard.press("Enter")
    assert save_file(page) == {
        "version": 1,
        "table": "table.csv",
        "decisions": [ACCEPTED, {"id": "q", "column": "b", "old": "2.5", "set": "2.50"}],
    }


def test_a_note_on_an_undecided_finding_survives(page, save_file, rerun, open_report):
    page.keyboard.type("nask the author\n")
    saved = save_file(page)
    assert saved["decisions"] == []
    assert saved["notes"] == [
        {"id": "q", "column": "total", "rule": "sum", "note": "ask the author"}
    ]
    page.reload()
    expect(page.get_by_label("Note")).to_have_value("ask the author")
    open_finding(page, 3)
    expect(page.get_by_label("Note")).to_have_value("")

    output = rerun()
    assert output.rejected_rows == [2, 3, 5, 7]
    page = open_report(output.directory)
    expect(page.get_by_label("Note")).to_have_value("ask the author")
    assert save_file(page) == saved


@pytest.mark.parametrize("by_keyboard", [False, True])
def test_undoing_a_group_leaves_a_typed_value_and_its_note(page, save_file, by_keyboard):
    open_finding(page, 3)
    page.keyboard.type("nFig. 2\nt3\n")
    page.get_by_role("button", name="Drop all 2").click()
    expect_settled(page, 3)
    if by_keyboard:
        open_finding(page, 3)
        page.keyboard.press("Shift+U")
    else:
        page.get_by_role("button", name="Undo 2 drops").click()
    typed = {"id": "r", "column": "a", "old": "-3.0", "set": "3", "note": "Fig. 2"}
    assert save_file(page)["decisions"] == [typed]


def test_a_double_click_is_one_decision(page, save_file):
    for name in ("Accept 4.5", "Keep row", "Drop row"):
        page.locator(".open").get_by_role("button", name=name).click()
        page.locator(".open").get_by_role("button", name="Drop row").hover()
        page.mouse.down(click_count=2)  # the second click lands on the next finding's button
        page.mouse.up(click_count=2)
        assert [entry["id"] for entry in save_file(page)["decisions"]] == ["q"]
        expect(page.locator(".open .place b")).to_have_text("Row 3")
        page.keyboard.press("u")
        expect_settled(page, 0)


def test_undo_and_redo_follow_the_page_moving_on(page, save_file):
    page.keyboard.press("d")
    expect(page.locator(".open .place b")).to_have_text("Row 3")
    page.keyboard.press("u")
    expect_settled(page, 0)
    expect(page.locator(".open .place b")).to_have_text("Row 2")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Shift+D")
    expect_settled(page, 3)
    page.keyboard.press("Shift+U")
    expect_settled(page, 0)
    page.reload()
    page.keyboard.press("r")
    assert save_file(page)["decisions"] == [{"id": name, "drop": True} for name in "rtv"]


def test_reports_under_other_rules_share_no_decisions(page, run, open_report, save_file, tmp_path):
    page.keyboard.press("d")
    expect_settled(page, 1)
    shutil.copytree(tmp_path / "out", tmp_path / "copy")
    other = open_report(run(TABLE, RULES.replace("10)", "20)")).directory)
    assert save_file(other)["decisions"] == []
    copy = open_report(tmp_path / "copy")  # the same report in a second tab does share them
    expect_settled(copy, 1)
    copy.keyboard.press("u")
    expect_settled(page, 0)


def test_work_done_after_the_last_save_is_offered_in_the_next_report(
    page, rerun, open_report, save_file
):
    page.keyboard.press("a")
    save_file(page)
    page.get_by_label("Note").fill("not a solid")
    page.get_by_role("button", name="Drop row").click()
    page = open_report(rerun().directory)
    expect(page.locator("#review > .note")).to_contain_text("1 decision and 1 note")
    page.get_by_role("button", name="Add them here").click()
    dropped = {"id": "r", "drop": True, "note": "not a solid"}
    assert save_file(page)["decisions"] == [ACCEPTED, dropped]


def test_keeping_a_row_that_fails_two_rules_is_one_decision(
    run, rerun, open_report, save_file, cli, tmp_path
):
    table = "name,a,twice,square\np,2,4,4\nq,30,6,9\nr,4,8,16\ns,5,10,25\n"
    rules = (
        "{id: name, rules: [{name: x, check: twice == 2 * a}, {name: y, check: square == a**2}]}"
    )
    page = open_report(run(table, rules).directory)
    page.get_by_role("button", name="Keep row").click()
    (entry,) = save_file(page)["decisions"]
    assert entry["rule"] == ["x", "y"]
    output = rerun(table, rules)
    assert (output.alarms, len(output.audit), output.manifest["decisions"]["applied"]) == ([], 1, 1)
    assert "1 finding dismissed" in (output.directory / "report.html").read_text("utf-8")
    files = ("-r", tmp_path / "rules.yaml", "--decisions", tmp_path / "saved.yaml")
    cli("check", tmp_path / "table.csv", *files)


def test_a_bad_value_is_refused_at_once(page, save_file, rerun):
    open_finding(page, 3)
    page.keyboard.press("t")
    for text, reason in (
        ("abc", "“abc” is not a number"),
        ("1.2.3", "is not a number"),
        ("10", "a must be at least 0 and below 10"),
    ):
        page.get_by_label("New value").fill(text)
        expect(page.get_by_role("alert")).to_contain_text(reason)
        page.keyboard.press("Enter")
        expect_settled(page, 0)
    page.get_by_role("button", name="Use it anyway").click()
    save_file(page)
    assert rerun(rules=RULES.partition("    rules:")[0]).read_column("a")[2] == "10"


def test_undoing_after_a_save_can_be_saved(page, save_file):
    button = page.get_by_role("button", name="Save decisions")
    page.keyboard.press("a")
    assert save_file(page)["decisions"] == [ACCEPTED]
    expect(button).not_to_have_class("primary")
    page.get_by_role("button", name="Undo", exact=True).click()
    expect(button).to_have_class("primary")
    assert save_file(page)["decisions"] == []


def test_a_saved_file_says_which_table_it_belongs_to(page, save_file, cli, tmp_path):
    page.keyboard.press("a")
    with page.expect_download() as download:
        page.keyboard.press("s")
    assert download.value.suggested_filename == "table.decisions.yaml"
    save_file(page)
    (tmp_path / "other.csv").write_text("x,y\n1,2\n")
    arguments = ("--decisions", tmp_path / "saved.yaml", "-o", tmp_path / "other")
    result = cli("run", tmp_path / "other.csv", *arguments, status=2)
    assert "This file belongs to table.csv" in result.output


def test_comments_survive(run, open_report, save_file, tmp_path):
    (tmp_path / "d.yaml").write_text("""# one: header
version: 1  # two
decisions:
  # three
  - {id: p, drop: true, note: "not # a comment"}  # four
  - id: s  # five
    drop: true
    note: |  # six
      # text
  # seven
  - {id: u, drop: true}  # eight
# nine
""")
    page = open_report(run(TABLE, RULES, "--decisions", tmp_path / "d.yaml").directory)
    page.get_by_text("3 earlier decisions").click()
    page.locator("#decided tr", has_text="Row 6").get_by_role("button", name="Withdraw").click()
    page.get_by_role("button", name="Accept 4.5").click()
    save_file(page)
    assert (
        (tmp_path / "saved.yaml").read_text()
        == """# one: header
# two
version: 1
table: "table.csv"
decisions:
  - {id: "p", drop: true, note: "not # a comment"}  # four
  # five
  - {id: "s", drop: true, note: "# text\\n"}  # six
  # seven
  # eight
  - {id: "q", column: "total", old: "45", set: "4.5"}
# nine
""".replace("decisions:\n", "decisions:\n  # three\n")
    )


def test_a_suggestion_that_breaks_a_rule_warns_and_keeps_the_row(
    run, rerun, open_report, save_file
):
    # The wrong y of rows 4 and 12 was carried into `twice`, so only its series shows it.
    values = [(sample, x, 50.0 + x + 9 * sample) for sample in (1, 2) for x in range(1, 9)]
    lines = [
        f"{sample},{x},{y * (10 if x == 4 else 1)},{y * (20 if x == 4 else 2)}"
        for sample, x, y in values
    ]
    table = "\n".join(["sample,x,y,twice", *lines])
    rules = """rules:
      - {name: doubled, check: twice == 2 * y}
      - {name: curve, series: y, by: sample, along: x}
    """
    page = open_report(run(table, rules).directory)
    expect(page.locator(".open")).to_contain_text("twice = 2y would not hold (doubled)")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Shift+A")  # a group action takes no suggestion that has a warning
    expect(page.get_by_role("status")).to_have_text("0 of 2 settled")
    open_finding(page, 4)
    page.get_by_role("button", name="anyway").click()
    save_file(page)
    output = rerun(table, rules)
    assert (output.rejected_rows, float(output.read_column("y")[3])) == ([], 63)


def test_blocked_storage_warns_and_still_saves(run, open_report, save_file):
    page = open_report(run(TABLE, RULES).directory, BLOCK_STORAGE)
    page.get_by_role("button", name="Accept 4.5").click()
    page.keyboard.type("du")
    expect(page.locator("#toolbar")).to_contain_text("cannot remember your work")
    asks_before_leaving = "() => !dispatchEvent(new Event('beforeunload', {cancelable: true}))"
    assert page.evaluate(asks_before_leaving)
    assert save_file(page)["decisions"] == [ACCEPTED]
    assert not page.evaluate(asks_before_leaving)


@pytest.mark.parametrize("is_silent", [False, True])
def test_a_refused_download_leaves_the_text_to_copy(run, open_report, is_silent):
    refusal = "" if is_silent else "throw new DOMException('Not allowed.');"
    script = f"HTMLAnchorElement.prototype.click = () => {{ {refusal} }}"
    page = open_report(run(TABLE, RULES).directory, script)
    page.get_by_role("button", name="Accept 4.5").click()
    page.get_by_role("button", name="Save decisions").click()
    if is_silent:
        page.get_by_role("button", name="No file arrived?").click()
    text = page.get_by_label("Decisions file").input_value()
    assert yaml.safe_load(text)["decisions"] == [ACCEPTED]
    page.reload()
    expect_settled(page, 1)


class Model:
    """A stack of states. A state maps (row, column) to a value or "keep", and (row,) to "drop"."""

    # By row: the id, and the flagged cell's column, text, rule and suggestion.
    FINDINGS = {  # noqa: RUF012
        2: ("q", "total", "45", "sum", "4.5"),
        3: ("r", "a", "-3.0", "a", None),
        5: ("t", "a", "-2.5", "a", None),
        7: ("v", "a", "-1.0", "a", None),
    }

    def __init__(self):
        self.states, self.cursor, self.notes = [{}], 0, {}

    @property
    def state(self):
        return self.states[self.cursor]

    def push_state(self, state):
        self.states[self.cursor + 1 :] = [state]
        self.cursor += 1

    def set_cell(self, row, column, value):
        self.push_state(
            {key: old for key, old in self.state.items() if key != (row,)} | {(row, column): value}
        )

    def drop_rows(self, rows):
        if drops := {(row,): "drop" for row in rows if (row,) not in self.state}:
            self.push_state(self.state | drops)

    def list_decided_rows(self):
        return {key[0] for key in self.state}

    def list_effects(self):
        return {
            (self.FINDINGS[row][0], *column, value)
            for (row, *column), value in self.state.items()
            if value == "drop" or (row,) not in self.state
        }


def list_file_effects(content):
    return {
        (entry["id"], "drop")
        if "drop" in entry
        else (entry["id"], entry["column"], entry.get("set", "keep"))
        for entry in content["decisions"]
    }


def list_stored_effects(page):
    (text,) = page.evaluate("() => Object.values({...localStorage})")
    work, state = json.loads(text), {}
    for step in work["steps"][: work["cursor"]]:
        state |= step["changes"]
    columns = ["name", "a", "b", "total"]
    return {
        (item["row"],)
        if item["kind"] == "drop"
        else (item["row"], columns[item["column"]]): item.get("value", item["kind"])
        for item in state.values()
        if item
    }


@pytest.mark.parametrize("seed", [1, 2])
def test_random_actions_agree_with_a_model(page, save_file, rerun, seed):
    generator, model = random.Random(seed), Model()
    page.keyboard.press("k")
    model.set_cell(2, "total", "keep")
    actions = ["accept", "keep", "drop", "type", "other", "note", "group", "undo", "redo"]
    sequence = generator.sample(3 * [*actions, "undo"] + ["reload"], 31)
    for index, action in enumerate(sequence):
        row = 2 if action == "accept" else generator.choice(list(model.FINDINGS))
        _, column, _, _, suggestion = model.FINDINGS[row]
        value = f"{index / 4 + 0.01:.2f}"
        if action not in ("undo", "redo", "reload"):
            open_finding(page, 3 if action == "group" else row)
            page.locator(".open > .line").focus()
        match action:
            case "accept" | "keep":
                page.keyboard.press(action[0])
                model.set_cell(row, column, suggestion if action == "accept" else "keep")
            case "drop":
                page.keyboard.press("d")
                model.drop_rows([row])
            case "type":
                page.keyboard.type(f"t{value}\n")
                model.set_cell(row, column, value)
            case "other":
                page.keyboard.press("t")
                page.get_by_label("Column", exact=True).select_option(label="b")
                page.get_by_label("New value").fill(value)
                page.keyboard.press("Enter")
                model.set_cell(row, "b", value)
            case "note":
                page.get_by_label("Note").fill(value)
                page.keyboard.press("Enter")
                model.notes[model.FINDINGS[row][0]] = value
            case "group":
                page.keyboard.press("Shift+D")
                model.drop_rows({3, 5, 7} - model.list_decided_rows())
            case "undo":
                page.keyboard.press("Control+z")
                model.cursor = max(model.cursor - 1, 0)
            case "redo":
                page.keyboard.press("r")
                model.cursor = min(model.cursor + 1, len(model.states) - 1)
            case "reload":
                page.reload()
        decided = [f"Row {row}" for row in sorted(model.list_decided_rows())]
        assert page.locator(".finding.decided .place b").all_inner_texts() == decided, sequence[
            : index + 1
        ]
        assert list_stored_effects(page) == model.state, sequence[: index + 1]
    content = save_file(page)
    assert list_file_effects(content) == model.list_effects()
    entries = content["decisions"] + content.get("notes", [])
    assert sorted((entry["id"], entry["note"]) for entry in entries if "note" in entry) == sorted(
        model.notes.items()
    )
    decisions = rerun().manifest["decisions"]
    assert (decisions["applied"], decisions["stale"]) == (len(model.list_effects()), [])
