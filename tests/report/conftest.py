import shutil

import pytest
import yaml
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("no browser: install Debian's chromium to test the report's page")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_report(browser):
    """Open a report. The test fails on any console message or on a request beyond the file."""
    context, problems = browser.new_context(), []
    context.set_default_timeout(20_000)
    context.on("console", lambda message: problems.append(message.text))
    context.on("weberror", lambda error: problems.append(error.error.stack))
    context.on(
        "request",
        lambda request: request.url.endswith("/report.html") or problems.append(request.url),
    )

    def open_page(output_directory, init_script=None):
        page = context.new_page()
        if init_script:
            page.add_init_script(init_script)
        page.goto((output_directory / "report.html").as_uri())
        page.wait_for_selector("#overview figure")
        return page

    yield open_page
    context.close()
    assert not problems


@pytest.fixture
def save_file(tmp_path):
    """Click a page's save button, store the download as saved.yaml, and return its content."""

    def save_page(page):
        with page.expect_download() as download:
            page.get_by_role("button", name="Save decisions").click()
        download.value.save_as(tmp_path / "saved.yaml")
        assert download.value.suggested_filename.endswith(".decisions.yaml")
        return yaml.safe_load((tmp_path / "saved.yaml").read_bytes())

    return save_page
