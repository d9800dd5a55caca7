"""Warnings about unchecked data open in the report without script errors."""

import pytest
from playwright.sync_api import expect

MISMATCHED_ROWS = "".join(f"{index}.0e-4,300,1.5,{index / 5}\n" for index in range(10, 34))


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("PF (W/mK2),T (K),kappa,ZT\n" + MISMATCHED_ROWS, "Not applied"),
        ("formula,ZT\nSnTe,-1\nPbTe,-2\n", "was not checked as ZT"),
        ("formula,hardness\nSnTe,3\nPbTe,4\n", "could be evaluated"),
        ("formula,ZT\n", "has no rows"),
    ],
    ids=["rule mismatch", "column mismatch", "no rule evaluated", "no rows"],
)
def test_table_level_warning_opens(run, browser, table, expected):
    directory = run(table, "extends: [thermoelectric]").directory
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.goto((directory / "report.html").as_uri())
    page.locator(".first a", has_text=expected).click()
    expect(page.locator("#findings")).to_contain_text(expected)
    expect(page.locator("#findings").get_by_role("button", name="Keep").first).to_be_visible()
    page.close()
    assert not errors
