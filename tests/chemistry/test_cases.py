"""The model-labelled cases, and what must hold for every one of them."""

import pytest

from benchmarks.formula_cases import CASE_FILES, parse_compositions, read_cases
from curator import parse_formula


@pytest.fixture(params=CASE_FILES, ids=lambda file: file.stem)
def labeled_cases(request):
    actual = list(read_cases(request.param))
    assert len(actual) > 300
    return actual


def test_each_case_has_its_labeled_composition(labeled_cases):
    assert {text: parse_compositions(text) for text, _ in labeled_cases} == dict(labeled_cases)


def test_a_correction_round_trips_unchanged(labeled_cases):
    for text, _ in labeled_cases:
        first = parse_formula(text)
        assert (first.verdict == "corrected") == bool(first.corrected) == bool(first.fixes), text
        if first.corrected:
            second = parse_formula(first.corrected)
            assert (second.verdict, second.key) == ("ok", first.key), text
