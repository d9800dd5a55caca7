import csv
import json
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from curator.cli import main

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.register_profile("long", deadline=None, max_examples=20_000, database=None)
settings.load_profile("quick")

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The directory of real public tables, which is not part of the project."""
    if not SHARED.is_dir():
        pytest.skip("the real tables are absent")
    return SHARED


@pytest.fixture(scope="session", autouse=True)
def isolated_cache(tmp_path_factory):
    """Keep the digests of output files out of the user's cache directory."""
    cache_directory = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("platformdirs.user_cache_path", lambda _: cache_directory)
        yield


@pytest.fixture
def cli():
    """Run `curator ARGS...`, assert its exit status, and return click's result."""

    def run_command(*args, status=0, input=None):
        result = CliRunner().invoke(main, list(map(str, args)), input, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run_command


@pytest.fixture
def run(cli, tmp_path):
    """`curator run` on a table and rules given as text, without the statistics unless asked."""

    def run_command(table, rules=None, *options, status=0, statistics=False):
        (tmp_path / "table.csv").write_text(textwrap.dedent(table).lstrip("\n"), "utf-8")
        if rules is not None:
            (tmp_path / "rules.yaml").write_text(textwrap.dedent(rules).lstrip("\n"), "utf-8")
            options += ("-r", tmp_path / "rules.yaml")
        options += () if statistics else ("--rules-only",)
        directory = tmp_path / "out"
        result = cli("run", tmp_path / "table.csv", *options, "-o", directory, status=status)
        return RunOutput(directory, result.output)

    return run_command


@pytest.fixture
def read_page_data():
    """The data that an output directory's report holds for its script."""

    def read_data(output_directory):
        page = (output_directory / "report.html").read_text("utf-8")
        return json.loads(page.partition('type="application/json">')[2].partition("</script>")[0])

    return read_data


@dataclass
class RunOutput:
    directory: Path
    text: str

    def read_rows(self, name):
        with (self.directory / name).open(newline="", encoding="utf-8") as file:
            return list(csv.reader(file))

    def read_column(self, header, name="clean.csv"):
        headers, *rows = self.read_rows(name)
        return [row[headers.index(header)] for row in rows]

    @property
    def rejected_rows(self):
        return list(map(int, self.read_column("_row", "rejected.csv")))

    @property
    def audit(self):
        return list(map(json.loads, (self.directory / "audit.jsonl").read_bytes().splitlines()))

    @property
    def alarms(self):
        return [line for line in self.audit if line["severity"] != "info"]

    @property
    def manifest(self):
        return json.loads((self.directory / "manifest.json").read_bytes())
