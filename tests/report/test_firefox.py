"""The page in Debian's Firefox, which Playwright cannot drive. It needs `geckodriver` too."""

import shutil

import numpy as np
import pandas as pd
import pytest
import yaml
from selenium.webdriver import ActionChains, Firefox, FirefoxOptions, FirefoxService, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

import curator

TIMEOUT = 60  # seconds
TABLE = "name,a,b,total\np,1.0,2.0,3.0\nq,2.0,2.5,45\nr,-3.0,5.0,2.0\ns,4.0,1.5,5.5\n"
RULES = "{id: name, columns: {a: {range: [0, 9]}}, rules: [{name: sum, check: total == a + b}]}"
ACCEPTED = {"id": "q", "column": "total", "old": "45", "set": "4.5"}


class FirefoxPage:
    def __init__(self, driver, download_directory):
        self.driver, self.download_directory = driver, download_directory

    def open_report(self, output_directory, init_script=""):
        path = output_directory / "report.html"
        page = path.read_text("utf-8").replace("<body>", f"<body><script>{init_script}</script>")
        path.write_text(page, "utf-8")
        self.driver.get(path.as_uri())

    def find_element(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def send_keys(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def save_file(self):
        for path in self.download_directory.iterdir():
            path.unlink()
        self.send_keys("s")
        (path,) = WebDriverWait(self.driver, TIMEOUT).until(
            lambda _: [
                path for path in self.download_directory.glob("*.yaml") if path.stat().st_size
            ]
        )
        return path


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    browser_path, driver_path = shutil.which("firefox-esr"), shutil.which("geckodriver")
    if not (browser_path and driver_path):
        pytest.skip("install firefox-esr and geckodriver to test the report's page in Firefox")
    download_directory, options = tmp_path_factory.mktemp("downloads"), FirefoxOptions()
    options.binary_location = browser_path
    options.add_argument("-headless")
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(download_directory))
    options.set_preference("browser.download.alwaysOpenPanel", False)
    service = FirefoxService(driver_path)
    service.send_remote_shutdown_command = lambda: None  # geckodriver has none; Selenium leaks it
    with Firefox(options, service) as driver:
        driver.implicitly_wait(TIMEOUT)
        yield FirefoxPage(driver, download_directory)


def test_history_notes_and_saving(page, run):
    page.open_report(run(TABLE, RULES).directory)
    page.send_keys(Keys.DOWN, "a", "nask", Keys.ENTER, "du")
    page.driver.refresh()
    assert page.find_element("[role=status]").text == "1 of 2 settled"
    page.send_keys("r")
    path = page.save_file()
    assert path.name == "table.decisions.yaml"
    dropped = {"id": "r", "drop": True, "note": "ask"}
    assert yaml.safe_load(path.read_bytes())["decisions"] == [ACCEPTED, dropped]


def test_blocked_storage_and_a_refused_download(page, run):
    script = """
        Object.defineProperty(window, "localStorage", { get() { throw new DOMException(); } });
        HTMLAnchorElement.prototype.click = () => { throw new DOMException(); };
    """
    page.open_report(run(TABLE, RULES).directory, script)
    page.send_keys(Keys.DOWN, "a")
    assert "cannot remember your work" in page.find_element("#toolbar").text
    page.send_keys("s")
    text = page.find_element("textarea").get_property("value")
    assert yaml.safe_load(text)["decisions"] == [ACCEPTED]


def test_editing_a_table_past_the_size_limit(page, tmp_path):
    frame = pd.DataFrame({f"c{index}": np.arange(15_100) + index for index in range(20)})
    page.open_report(curator.curate(frame, rules_only=True).save(tmp_path / "out"))
    assert "holds 6,000 of its 15,100 rows" in page.find_element("#rows .note").text
    page.find_element(".headers button").click()
    page.find_element(".headers button").click()
    row = int(page.find_element(".sheet [role=rowheader]").text)
    assert row > 15_000
    page.find_element("[role=gridcell]").click()
    page.send_keys(Keys.ENTER, "7", Keys.ENTER)
    result = curator.curate(frame, decisions=page.save_file(), rules_only=True)
    assert result.clean["c0"][result.clean["c0"] != frame["c0"]].to_dict() == {row - 1: 7}
