"""The `sh`, `python` and rule-file examples in the docs work, in the order in which they stand."""

import contextlib
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import curator

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "datasets/README.md", *sorted(ROOT.glob("docs/*.md"))]


def run_shell(block, cli):
    block = block.replace("\\\n", "")
    if re.search(r"<<|\||\$|&&|; ", block):
        subprocess.run(["bash", "-ec", block], check=True, capture_output=True)
        return
    for line in block.splitlines():
        words = shlex.split(line, comments=True)
        if words[:1] == ["curator"] and not {">", "<"} & set(words):
            cli(*words[1:])  # in this process, which saves each command its imports
        else:
            subprocess.run(["bash", "-ec", line], check=True, capture_output=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_examples(page, cli, tmp_path, monkeypatch):
    text = page.read_text("utf-8")
    for link in re.findall(
        r"\]\((?!https?:|#)([^)#\s]+)", re.sub(r"(?s)```.*?```|`[^`\n]*`", "", text)
    ):
        assert (page.parent / link).exists(), link
    shutil.copytree(ROOT / "datasets", tmp_path / "datasets")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {"__name__": "docs"}
    with contextlib.chdir(tmp_path):
        for language, block in re.findall(r"(?ms)^```(sh|python|yaml)\n(.*?)^```", text):
            if language == "sh":
                run_shell(block, cli)
            elif language == "python":
                exec(block, names)
            elif re.search(r"(?m)^(columns|rules|extends|anomalies):", block):
                Path("example.yaml").write_text(block, "utf-8")
                curator.load_rules("example.yaml")
