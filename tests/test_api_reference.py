"""The docstring examples run, and the generated API reference is current."""

import contextlib
import doctest
import runpy
import shutil
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MODULES_WITH_EXAMPLES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(ROOT.glob("curator/**/*.py"))
    if ">>> " in path.read_text("utf-8")
]


@pytest.mark.parametrize("module_name", MODULES_WITH_EXAMPLES)
def test_docstring_examples(module_name, tmp_path):
    shutil.copytree(ROOT / "datasets", tmp_path / "datasets")
    with contextlib.chdir(tmp_path):
        results = doctest.testmod(import_module(module_name), optionflags=doctest.ELLIPSIS)
    assert results.attempted and not results.failed


def test_api_reference_is_current():
    page = runpy.run_path(str(ROOT / "scripts/build_api_reference.py"))["build_page"]()
    assert (ROOT / "docs/api.md").read_text("utf-8") == page, "run `make docs`"
