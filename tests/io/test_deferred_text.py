"""Reading numbers directly and copying lines gives the result of the general route."""

import hashlib
import json
import pickle
import random

import numpy as np
import pytest

import curator
from curator.io import input_bytes
from curator.io.formats import delimited_numbers
from curator.io.formats.delimited import iter_chunk_bounds
from curator.io.read import read_table
from curator.tables import deferred_text
from curator.tables.numbers import parse_plain_numbers

ROW_COUNT = 600
HEADERS = ["name", "a", *"bcdefghi", "note"]
RULES = {
    "columns": {
        "b": {"type": "float", "range": [0, 100]},
        "c": {"type": "float", "range": [0, 100], "on_fail": "blank"},
        "d": {"type": "int", "on_fail": "flag"},
    },
    "rules": [{"name": "sum", "check": "i == g + h", "on_fail": "repair"}],
}
ODD_NUMBERS = [
    *["", " ", " 1.5", "1.5 ", "\t2", "+3", "-4.0", "1e1", "1E400", "nan", "-inf", "n/a", ".5"],
    *["5.", "007", "0x1", "1_0", '"2.50"', '""', '" 3"', '"1,5"', "=1+1", "1.2(3)", "−1", "1d2"],
]
ODD_TEXTS = [
    *["", "two words", " padded ", '"quoted"', '"a,b"', '"a;b"', '"a\tb"', '"say ""hi"""', '""'],
    *['5" wafer', 'a "b" c', "=SUM(A1)", "Å²", "\ufeffmark", '"1"', '"-"'],
]


def make_file(seed):
    """A synthetic file in a random dialect, with rare odd cells and lines after its first block."""
    rng = random.Random(seed)
    separator, line_end = rng.choice(",,,;\t|"), rng.choice(["\n", "\n", "\r\n"])
    odd_rate, has_odd_lines = rng.choice([0, 0.01, 0.04]), rng.random() < 0.5
    quote = rng.choice(["", "", '"'])
    lines = [separator.join(HEADERS)]
    for index in range(ROW_COUNT):
        numbers = [rng.randrange(1, 400_000) / 10_000 for _ in HEADERS[1:-2]]
        cells = [f"{number:.4f}" for number in [*numbers, numbers[-1] + numbers[-2]]]
        cells = [f"{quote}s{index}{quote}", *cells[:3], str(index), *cells[4:], "ok"]
        if index > 40 and rng.random() < odd_rate:
            cells[rng.randrange(1, 10)] = rng.choice([*ODD_NUMBERS, "-7.25", "250.0"])
        if index > 40 and rng.random() < 3 * odd_rate:
            cells[rng.choice([0, -1])] = rng.choice([*ODD_TEXTS, *["a,b"] * (separator != ",")])
        line = separator.join(cells)
        if index > 40 and has_odd_lines and rng.random() < 0.01:
            multiline = separator.join([*cells[:-1], '"first\nsecond"'])
            ragged = [separator.join(cells[:5]), f"{line}{separator}surplus"]
            line = rng.choice(["", "# a note", lines[0], multiline, f"{line}\r{line}", *ragged])
        lines.append(line)
    return (line_end.join(lines) + rng.choice(["", line_end, line_end * 2])).encode()


@pytest.fixture
def treat_files_as_large(monkeypatch):
    def apply():
        monkeypatch.setattr(input_bytes, "MIN_LARGE_BYTES", 0)
        monkeypatch.setattr(delimited_numbers, "_MIN_ROW_COUNT", 0)
        monkeypatch.setattr(delimited_numbers, "_CHUNK_BYTES", 4000)
        monkeypatch.setattr(delimited_numbers, "BLOCK_BYTES", 2000)
        monkeypatch.setattr(deferred_text, "_MAX_PARSED_FRACTION", np.inf)

    return apply


@pytest.mark.parametrize("seed", range(20))
def test_deferred_run_writes_the_files_of_the_general_route(seed, tmp_path, treat_files_as_large):
    path = tmp_path / "table.csv"
    path.write_bytes(make_file(seed))
    expected = curator.curate(path, RULES, rules_only=True).save(tmp_path / "expected")
    treat_files_as_large()
    result = curator.curate(path, RULES, rules_only=True)
    assert deferred_text.find_source_lines(result.dataset.table.columns)
    actual = result.save(tmp_path / "actual")
    for name in ("clean.csv", "rejected.csv", "audit.jsonl"):
        assert (actual / name).read_bytes() == (expected / name).read_bytes()
    manifest = json.loads((actual / "manifest.json").read_text())
    digest = hashlib.sha256((actual / "clean.csv").read_bytes()).hexdigest()
    assert manifest["outputs"]["clean.csv"] == digest


@pytest.mark.parametrize("seed", range(20, 50))
def test_deferred_columns_have_the_same_text_and_numbers(seed, tmp_path, treat_files_as_large):
    path = tmp_path / "table.csv"
    path.write_bytes(make_file(seed))
    expected = read_table(path)
    treat_files_as_large()
    actual = read_table(path, defer_text=True)
    assert deferred_text.find_source_lines(actual.columns)
    assert (actual.metadata, actual.extra_fields) == (expected.metadata, expected.extra_fields)
    assert actual.line_numbers.tolist() == expected.line_numbers.tolist()
    shuffled = np.random.default_rng(seed).permutation(len(expected)).repeat(2)
    for indices in (shuffled, None, shuffled[:9]):
        for column, reference in zip(actual.columns, expected.columns, strict=True):
            assert column.get_text(indices).equals(reference.get_text(indices))
            np.testing.assert_equal(parse_plain_numbers(column), parse_plain_numbers(reference))


def test_result_does_not_depend_on_the_file_after_reading(tmp_path, treat_files_as_large):
    path = tmp_path / "table.csv"
    content = "a,b,c,d,e\n" + "".join(f"{row},1,2.50,3.10,4e{row % 9}\n" for row in range(300))
    path.write_text(content)
    treat_files_as_large()
    result = curator.curate(path, rules_only=True)
    path.write_text("overwritten")
    assert (result.save(tmp_path / "run") / "clean.csv").read_text() == content
    copied = pickle.loads(pickle.dumps(result.dataset.table))
    assert copied.columns[2].cells.to_pylist() == ["2.50"] * 300


def test_many_requests_parse_all_lines_once(tmp_path, monkeypatch):
    path = tmp_path / "table.csv"
    path.write_text("a,b,c,d,e\n" + "".join(f"1,1,{row}.0,3.10,4.0\n" for row in range(9000)))
    monkeypatch.setattr(input_bytes, "MIN_LARGE_BYTES", 0)
    monkeypatch.setattr(delimited_numbers, "_MIN_ROW_COUNT", 0)
    columns = read_table(path, defer_text=True).columns
    assert deferred_text.find_source_lines(columns)
    texts = [columns[2].get_text(np.array([row]))[0].as_py() for row in range(50)]
    assert texts == [f"{row}.0" for row in range(50)]
    assert deferred_text.find_source_lines(columns) is None


@pytest.mark.parametrize("size", range(1, 60, 3))
def test_inch_mark_moves_no_chunk_boundary_into_a_quoted_cell(size):
    rows = [b'5" wafer,1\n', b'"two\nlines",2\n', b'"say ""hi""\n",3\n', b'x,"a,\n""\nb"\n'] * 2
    row_ends = set(np.cumsum(list(map(len, rows))).tolist())
    assert {end for _, end in iter_chunk_bounds(b"".join(rows), 0, size)} <= row_ends
