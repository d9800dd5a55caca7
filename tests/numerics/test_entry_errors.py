import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from curator.numerics.entry_errors import list_correction_candidates


@pytest.mark.parametrize(
    ("observed", "expected", "expected_text"),
    [
        (0.492, 0.0492, "decimal point"),
        (0.52, 0.25, "swapped"),
        (-1342, -1432, "swapped"),
        (219, -219, "sign"),
        (25, 298.15, "Celsius"),
        (8.31, 3.31, "one wrong digit"),
        (0.86, 5.86, "lost first digit"),
        (134, 1234, "lost digit"),
        (0.53, 0.523, "lost digit"),
        (12234, 1234, "doubled digit"),
        (1.2234, 1.234, "doubled digit"),
        (0.004, 250, "reciprocal"),
        (-3, 0.001, "logarithm"),
        (96.485, 1, "kJ/mol"),
    ],
)
def test_an_entry_error_is_inverted(observed, expected, expected_text):
    kinds = [
        candidate.kind
        for candidate in list_correction_candidates(observed)
        if candidate.value == pytest.approx(expected)
    ]
    assert any(expected_text in kind for kind in kinds), kinds


def test_zero_has_no_candidates():
    assert list_correction_candidates(0) == []


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_candidates_are_finite_and_ranked(observed):
    candidates = list_correction_candidates(observed)
    assert all(
        np.isfinite(candidate.value) and 0 < candidate.weight < 1 for candidate in candidates
    )
    assert [candidate.weight for candidate in candidates] == sorted(
        (candidate.weight for candidate in candidates), reverse=True
    )
