import pytest

from curator.tables.base_units import compute_base_unit, get_base_unit, read_base_units
from curator.tables.unit_syntax import list_pint_names


def test_stored_units_equal_pints():
    """If this fails, run `python -m curator.tables.base_units`."""
    assert list(read_base_units()) == list_pint_names()
    for name in list_pint_names():
        stored, expected = get_base_unit(name), compute_base_unit(name)
        assert stored.dimensions == expected.dimensions, name
        assert stored[:2] == pytest.approx(expected[:2], rel=1e-12, abs=0), name


def test_unit_that_is_not_stored_comes_from_pint():
    assert get_base_unit("foot") == (pytest.approx(0.3048), 0, {"length": "1"})
