import textwrap

import pytest

import curator


@pytest.fixture
def write_tables(tmp_path):
    """Write each text to `a.csv`, `b.csv` and so on, and return the paths."""

    def write_files(*texts):
        paths = [tmp_path / f"{name}.csv" for name in "abcdef"[: len(texts)]]
        for path, text in zip(paths, texts, strict=True):
            path.write_text(textwrap.dedent(text).lstrip("\n"), "utf-8")
        return paths

    return write_files


@pytest.fixture
def merge_tables(write_tables):
    """`curator.merge` on tables given as text."""
    return lambda *texts, **options: curator.merge(write_tables(*texts), **options)
