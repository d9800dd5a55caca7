"""Findings of many cells, and findings with a passage. The tables are synthetic."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect


def test_a_block_in_another_unit_is_one_finding_and_one_step(run, open_report, save_file, tmp_path):
    generator = np.random.default_rng(0)
    frame = pd.DataFrame({name: generator.normal(5, 0.3, 120).round(3) for name in ("a", "b")})
    expected = frame["a"].tolist()
    frame.loc[50:59, "a"] = (frame.loc[50:59, "a"] * 1000).round()
    table = frame.to_csv(index=False)
    output = run(table, statistics=True)
    assert [line["row"] for line in output.alarms] == list(range(51, 61))
    assert "0 errors, 1 warning," in output.text
    assert output.text.count("  warning ") == 1
    assert "10 cells from row 51" in output.text
    page = open_report(output.directory)
    expect(page.locator(".first > a")).to_have_count(1)
    expect(page.locator(".group.warning .heading")).to_contain_text("1 finding")
    page.get_by_role("button", name="Accept 10 values").click()
    expect(page.get_by_role("status")).to_have_text("1 of 1 settled")
    page.keyboard.press("u")
    expect(page.locator(".sheet .changed, #new-decisions")).to_have_count(0)
    page.keyboard.press("r")
    save_file(page)
    output = run(table, None, "--decisions", tmp_path / "saved.yaml")
    assert list(map(float, output.read_column("a"))) == expected


def test_a_passage_is_shown_as_text_with_its_evidence_marked(run, open_report):
    passage = f"😀 <b>Thin</b> films. {'They were annealed. ' * 60}The band gap of ZnO is 3.37 eV."
    table = f"material,property,value,unit,passage\nZnO,band gap,33.7,eV,{passage}\n"
    page = open_report(
        run(table, "rules: [{name: grounded, grounded: value, in: passage}]").directory
    )
    quotation = page.locator(".open blockquote")
    expect(quotation).to_contain_text("😀 <b>Thin</b> films.")
    expect(quotation.locator("mark")).to_have_text(["3.37 eV"])
    expect(quotation).to_contain_text("[…]")
