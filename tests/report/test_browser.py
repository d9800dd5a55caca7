import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from playwright.sync_api import expect

EXAMPLE = Path(__file__).parents[2] / "datasets" / "thermoelectrics.csv"
TABLE = """
    name,a,b,total,doi
    p,1.0,2.0,3.0,10.1000/one
    q,2.0,2.5,45,10.1000/one
    r,-3.0,5.0,2.0,10.1000/two
    s,4.0,1.5,5.5,10.1000/two
    t,-2.5,8.5,6.0,10.1000/two
    u,3.0,1.0,4.0,10.1000/one
    v,-1.0,6.0,5.0,10.1000/three
    v,1.5,3.0,4.5,10.1000/three
"""
RULES = """
    id: name
    columns:
      a: {type: float, range: "[0, 10]"}
    rules:
      - {name: sum, check: total == a + b, why: The parts add up.}
"""


def save_decisions(page, path):
    with page.expect_download() as download:
        page.get_by_role("button", name="Save decisions").click()
    download.value.save_as(path)
    return yaml.safe_load(path.read_bytes())["decisions"]


def open_row(page, row):
    page.get_by_label("Search").fill(f"row {row}")
    page.get_by_label("Search").press("Enter")


def get_listed_rows(page):
    return page.locator(".finding .place b")


def test_filter_decide_by_keyboard_reload_save_and_rerun(run, open_report, tmp_path):
    first = run(TABLE, RULES)
    assert first.read_column("name") == ["p", "s", "u", "v"]
    page = open_report(first.directory)
    expect(page.locator(".open mark")).to_have_text("45")
    expect(page.locator(".open")).to_contain_text("The parts add up.")
    expect(page.locator(".open a")).to_have_attribute("href", "https://doi.org/10.1000/one")

    page.get_by_label("source", exact=True).select_option("10.1000/two")
    expect(get_listed_rows(page)).to_have_text(["Row 3", "Row 5"])
    page.get_by_role("button", name="Clear").click()
    page.get_by_label("column", exact=True).select_option("total")
    expect(get_listed_rows(page)).to_have_text(["Row 2"])
    page.get_by_role("button", name="Clear").click()

    page.keyboard.press("/")
    page.keyboard.press("Escape")
    page.keyboard.type("nfrom Table 2\na")  # a note, then accept; row 3 opens
    page.keyboard.press("k")
    page.keyboard.press("ArrowDown")
    expect(page.locator(".open .place b")).to_have_text("Row 7")
    page.keyboard.press("d")
    expect(page.get_by_role("status")).to_have_text("3 of 4 settled")
    page.reload()
    expect(page.get_by_role("status")).to_have_text("3 of 4 settled")

    file = tmp_path / "decisions.yaml"
    accepted, kept, dropped = save_decisions(page, file)
    assert accepted == {
        "id": "q",
        "column": "total",
        "old": "45",
        "set": "4.5",
        "note": "from Table 2",
    }
    assert kept == {"id": "r", "column": "a", "rule": "a", "old": "-3.0", "keep": True}
    assert dropped.keys() == {"fingerprint", "drop"}  # two rows are called v
    second = run(TABLE, RULES, "--decisions", file)
    assert second.read_column("total") == ["3.0", "4.5", "2.0", "5.5", "4.0", "4.5"]

    page = open_report(second.directory)
    expect(get_listed_rows(page)).to_have_text(["Row 5"])
    page.get_by_role("button", name="Type a value").click()
    page.keyboard.type("2.5\n")
    assert save_decisions(page, file) == [
        accepted,
        kept,
        dropped,
        {"id": "t", "column": "a", "old": "-2.5", "set": "2.5"},
    ]


def test_later_decisions_replace_earlier_ones_without_conflict(run, open_report, tmp_path):
    file = tmp_path / "decisions.yaml"
    file.write_text("""decisions:
      - {id: r, column: a, set: -4}
      - {id: t, column: a, set: -5}
      - {id: q, column: b, set: 2.6}
      - {id: gone, drop: true}
      - {id: p, drop: true}
    """)
    rules = RULES.partition("    rules:")[0] + '      total: {range: "[0, 10]"}'
    page = open_report(run(TABLE, rules, "--decisions", file).directory)
    expect(page.locator("#decided tr").first).to_contain_text("no row has the id gone")
    page.locator("#decided tr", has_text="Row 1").get_by_role("button", name="Withdraw").click()
    for row, keys in ((3, "k"), (5, "t5\n"), (2, "d"), (7, "d"), (7, "u")):
        open_row(page, row)
        page.keyboard.type(keys)
    save_decisions(page, file)
    output = run(TABLE, rules, "--decisions", file)
    assert output.read_column("a") == ["1.0", "-4", "4.0", "5", "3.0", "1.5"]
    assert [entry["id"] for entry in output.manifest["decisions"]["stale"]] == ["gone"]


@pytest.mark.parametrize("rules", [("-r", "thermoelectric"), ()])
def test_every_finding_has_its_evidence_and_once_kept_is_gone(cli, open_report, tmp_path, rules):
    cli("run", EXAMPLE, *rules, "-o", tmp_path / "first")
    page = open_report(tmp_path / "first")
    expect(page.get_by_role("img", name="Clusters of the descriptors")).to_be_visible()
    page.keyboard.press("ArrowDown")
    expect(page.locator(".open > .line")).to_be_focused()
    alarms = int(page.get_by_role("status").inner_text().split()[2])
    assert alarms > 3
    for _ in range(alarms - 1):
        page.keyboard.press("ArrowDown")
    for _ in page.locator(".group:not(.info)").all():
        page.keyboard.press("Shift+K")
    expect(page.get_by_role("status")).to_have_text(f"{alarms} of {alarms} settled")
    save_decisions(page, tmp_path / "d.yaml")
    cli("run", EXAMPLE, *rules, "--decisions", tmp_path / "d.yaml", "-o", tmp_path / "second")
    audit = pd.read_json(tmp_path / "second" / "audit.jsonl", lines=True)
    assert audit.query("severity != 'info'")["message"].tolist() == []
    assert len(pd.read_csv(tmp_path / "second" / "clean.csv")) == len(pd.read_csv(EXAMPLE))


def test_text_stays_text_in_the_page_and_the_file(run, open_report, tmp_path):
    markup = "</script><img src=x onerror=alert(1)><!-- \"'{a}: #\\ \u0085\u2028 😀"
    table = io.StringIO()
    csv.writer(table, lineterminator="\n").writerows(
        [("key", "<b>x</b>", "source"), (markup, markup, "javascript:alert(1)"), ("2", "1", "")]
    )
    rules = 'id: key\ncolumns: {"<b>x</b>": {type: float, description: "<i>why</i>"}}'
    page = open_report(run(table.getvalue(), rules).directory)
    expect(page.locator(".open mark")).to_contain_text("</script><img src=x")
    assert page.locator("main img, main i, main b b, main a:not([href^='#'])").count() == 0
    page.get_by_label("Note").fill(markup)
    page.get_by_role("button", name="Keep row").click()
    (entry,) = save_decisions(page, tmp_path / "d.yaml")
    assert (entry["id"], entry["old"], entry["note"]) == (markup,) * 3
    assert run(table.getvalue(), rules, "--decisions", tmp_path / "d.yaml").rejected_rows == []


def test_the_overview_computes_what_scipy_and_scikit_learn_do(run, open_report):
    from sklearn.manifold import trustworthiness

    rng = np.random.default_rng(0)
    x = rng.integers(0, 9, 80).astype(float)
    frame = pd.DataFrame({"x": x, "y": (rng.normal(size=80) - x).round(1)})
    frame.loc[::7, "y"] = np.nan
    page = open_report(run(frame.to_csv(index=False)).directory)
    expected = f"{frame.corr('spearman').x.y:.2f}".replace("-", "−")
    expect(page.get_by_role("img", name="Correlation map")).to_contain_text(expected)
    expect(page.locator("figure", has_text="Missing values").locator("td.num")).to_have_text("12")

    points = rng.normal(size=(150, 6)) + np.repeat(8 * rng.normal(size=(5, 6)), 30, axis=0)
    mapped = np.array(page.evaluate("points => computeTsne(points)", points.tolist()))
    assert trustworthiness(points, mapped) > 0.96


def test_print_shows_a_finding_of_each_group_and_a_phone_needs_no_side_scrolling(run, open_report):
    page = open_report(run(TABLE, RULES).directory)
    page.set_viewport_size({"width": 360, "height": 700})
    page.wait_for_function("() => document.documentElement.scrollWidth <= 360")
    page.emulate_media(media="print")
    page.evaluate("() => dispatchEvent(new Event('beforeprint'))")
    expect(page.locator(".case .plot svg")).to_have_count(2)
    expect(page.get_by_role("button", name="Save decisions")).to_be_hidden()


def test_a_finding_on_the_whole_table_can_be_settled(run, open_report, tmp_path):
    table = "x,y\n" + "".join(
        f"{index * 1.5},{100 - 2 * index + index % 3}\n" for index in range(30)
    )
    rules = "rules: [{name: rising, correlation: [x, y], expect: positive}]"
    page = open_report(run(table, rules, statistics=True).directory)
    expect(page.get_by_role("img", name="Correlation map")).to_contain_text("+✕")
    expect(page.locator(".open .plot svg")).to_be_visible()
    page.get_by_role("button", name="Keep as it is").click()
    assert save_decisions(page, tmp_path / "d.yaml") == [
        {"whole_table": True, "rule": "rising", "keep": True}
    ]
    output = run(table, rules, "--decisions", tmp_path / "d.yaml", statistics=True)
    assert output.alarms == []
    assert [line["related"] for line in output.audit if line["stage"] == "review"] == [
        {"rules": ["rising"]}
    ]
