"""In a browser: the view of the whole table."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect

import curator

TABLE = """
    formula,T (K),gap (eV)
    ZnO,300,3.3
    Fe₂O₃,1200,2.1
    TiO2,77,-3.2
    GaN,500,3.4
    Si,4,
    Ge,900,0.67
"""
RULES = 'columns: {gap: {unit: eV, range: "[0, 15]", on_fail: flag}}'


def expect_rows(page, rows):
    expect(page.get_by_role("rowheader").and_(page.locator(".sheet *"))).to_have_text(
        list(map(str, rows))
    )


def test_sort_filter_and_search(run, open_report):
    page = open_report(run(TABLE, RULES).directory)
    expect(page.locator(".sheet .flagged")).to_have_text(["-3.2"])
    expect(page.locator(".sheet .changed")).to_have_text(["Fe2O3"])
    for rows in ([3, 6, 2, 1, 4, 5], [4, 1, 2, 6, 3, 5], range(1, 7)):
        page.get_by_title("Sort by gap (eV)").click()
        expect_rows(page, rows)
    for query, rows in (("> 500", [2, 6]), ("77..500", [1, 3, 4]), ("=4", [5]), ("", range(1, 7))):
        page.get_by_label("Filter T (K)").fill(query)
        expect_rows(page, rows)
    page.get_by_label("Rows shown").select_option("Flagged")
    expect_rows(page, [3])
    page.get_by_label("Search").fill("gan")  # among the findings, which have no such row
    page.get_by_role("button", name="Show 1 matching row in the table").click()
    expect_rows(page, [4])
    expect(page.locator(".open-row tbody td:first-child")).to_have_text(list("23456"))


def test_any_cell_is_edited_and_any_row_dropped(run, open_report, save_file, tmp_path):
    page = open_report(run(TABLE, RULES).directory)
    page.get_by_role("gridcell", name="3.4").dblclick()
    page.keyboard.type("3.44\n")
    expect(page.locator(".sheet .changed")).to_have_text(["Fe2O3", "3.44"])
    for key in ("ArrowDown", "d", "ArrowDown", "d", "u"):
        page.keyboard.press(key)
    page.get_by_label("Remark on the row").fill("indirect")
    assert save_file(page)["notes"][0]["note"] == "indirect"
    output = run(TABLE, RULES, "--decisions", tmp_path / "saved.yaml")
    assert output.read_column("gap (eV)") == ["3.3", "2.1", "-3.2", "3.44", "0.67"]


def test_a_point_of_the_scatter_plot_opens_its_row(run, open_report):
    page = open_report(run(TABLE, RULES).directory)
    page.get_by_label("Horizontal axis").select_option(label="gap (eV)")
    page.get_by_label("Vertical axis").select_option(label="T (K)")
    plot = page.get_by_role("img", name="Scatter plot")
    position = plot.locator("svg").evaluate(
        "svg => ({x: svg.scale('x').apply(0.67), y: svg.scale('y').apply(900)})"
    )
    plot.click(position=position)
    expect(page.locator(".open-row > p")).to_contain_text("Row 6 Ge")
    page.get_by_label("Horizontal axis").select_option(label="formula")
    expect(plot).to_contain_text("TiO2")


def test_a_table_past_the_size_limit(open_report, save_file, read_page_data, tmp_path):
    # Rows repeat, so a fingerprint has to count rows that the page does not hold.
    frame = pd.DataFrame({f"c{index}": np.arange(15_100) % 500 + index for index in range(20)})
    directory = curator.curate(frame, rules_only=True).save(tmp_path / "out")
    held_rows = read_page_data(directory)["run"]["rows"]["numbers"]
    page = open_report(directory)
    expect(page.locator("#rows")).to_contain_text("holds 6,000 of its 15,100 rows")
    page.get_by_role("grid").evaluate("grid => grid.scrollTop = grid.scrollHeight")
    page.locator(".sheet").get_by_role("rowheader", name=str(held_rows[-1])).click()
    assert page.locator(".sheet [role=row]").count() < 40
    page.keyboard.press("d")
    save_file(page)
    result = curator.curate(frame, decisions=tmp_path / "saved.yaml", rules_only=True)
    assert result.rejected["_row"].tolist() == [held_rows[-1]]
    absent_row = min(set(range(1, 15_101)) - set(held_rows))
    page.get_by_label("Find rows").fill(f"row {absent_row}")
    expect(page.locator("#rows")).to_contain_text(
        f"not in this page. To change it, add {{row: {absent_row},"
    )


def test_logarithmic_axes_are_marked_and_long_headers_keep_their_units(run, open_report):
    header = "electrical conductivity measured along the pressing direction (S/m)"
    rows = (f"{index},{10.0 ** (index % 7)}" for index in range(30))
    page = open_report(run("\n".join([f"x,{header}", *rows])).directory)
    page.set_viewport_size({"width": 800, "height": 700})
    page.get_by_label("Vertical axis").select_option(label=header)
    expect(page.get_by_role("img", name="Scatter plot")).to_contain_text("…(S/m), log scale")
    expect(page.locator(".strip").last).to_contain_text("(S/m), log scale")
