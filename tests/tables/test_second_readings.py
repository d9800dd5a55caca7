"""A cell with a plausible second reading keeps its text."""

import pandas as pd
import pytest

from curator import curate


def curate_cell(text, header="x", others=("12", "3", "40", "7", "25", "9")):
    """Return the audit record of `text` in a column of `others`."""
    audit = curate(pd.DataFrame({header: [text, *others]}), rules_only=True).audit
    (record,) = audit[audit["old"] == text].itertuples()
    return record


@pytest.mark.parametrize(
    ("text", "header", "expected_cause"),
    [
        ("5.1 (4.9)", "x", "second value"),
        ("1.34(1.42)", "x", "second value"),
        ("45 (50)", "x", "second value"),
        ("3.2 (300)", "x", "second value"),
        ("4 (2019)", "x", "second value"),
        ("5 x 105", "size (mm)", "dimensions"),
        ("340 nm", "energy (kJ)", "cannot be converted"),
        ("5 mm", "concentration (mol/L)", "cannot be converted"),
    ],
)
def test_ambiguous_cell_is_flagged_and_unchanged(text, header, expected_cause):
    record = curate_cell(text, header)
    assert (record.action, record.severity) == ("flagged", "warning")
    assert expected_cause in record.message


@pytest.mark.parametrize(
    ("text", "others", "expected"),
    [
        ("0.002 (13)", ("0.1", "0.02", "0.3"), 0.002),
        ("12(15)", ("10", "20", "30"), 12),
        ("2 (3)", ("1", "4", "5"), 2),
        ("45.2 (1.3)", ("10", "20", "30"), 45.2),
        ("– 3", ("-1", "4", "5"), -3),
        ("–3", ("1", "4", "5"), -3),
        ("5 x 105", ("20000", "310000", "900"), 500000),
    ],
)
def test_cell_with_one_reading_is_corrected(text, others, expected):
    assert float(curate_cell(text, others=others).new) == expected


@pytest.mark.parametrize(("text", "expected"), [("– 3", "warning"), ("− 3", "info")])
def test_detached_dash_gets_a_warning_unless_it_is_a_minus_sign(text, expected):
    record = curate_cell(text)
    assert (record.new, record.severity) == ("-3", expected)
