import ast

import pytest

from curator._utils.text import round_long_numbers
from curator._utils.typesetting import typeset_expression


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("ZT == S**2 * sigma * T / kappa", "ZT = S²σT/κ"),
        ("a / (b * c)", "a/(bc)"),
        ("a / b * c", "(a/b) × c"),
        ("a - (b - c)", "a − (b − c)"),
        ("a * (2 * b)", "a × 2b"),
        ("(a * b)**2", "(ab)²"),
        ("(-a)**2 + b**-1 + c**(1/3)", "(−a)² + b⁻¹ + c^(1/3)"),
        ("PF * T", "PF × T"),
        ("sqrt(3) / 2 <= abs(C11 - C12)", "√3/2 ≤ |C₁₁ − C₁₂|"),
        ("0.8660254038 * a**2 * c", "0.866025a²c"),
        ("quantity(1.49e-8, 'W ohm/K^2') * T", "(1.49e−8 W ohm/K²) × T"),
        ("(a > 0 or b > 0) and not c in (1, 2)", "(a > 0 or b > 0) and not (c in {1, 2})"),
    ],
)
def test_expressions_are_typeset(source, expected):
    assert typeset_expression(ast.parse(source, mode="eval").body, {}) == expected


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("x is -1.0426513466666687, not 0.", "x is -1.043, not 0."),
        ("x is 1.000012345678, above 1.", "x is 1.00001, above 1."),
        ("x is 0.00012345678912.", "x is 0.0001235."),
        ("x is 123456.7891, or 32000000000000000000.", "x is 123457, or 3.2e19."),
        ("x is 1.23456789012e-09.", "x is 1.235e-9."),
        ("x is 0,123456789.", "x is 0.1235."),
        ("`1.23456789012 eV` has a unit.", "`1.234567… eV` has a unit."),
        ("x is 22.695123.", None),
        ("From 10.1021/acsami.123456789, sample 20240131457, Ba0.333333333TiO3.", None),
    ],
)
def test_long_numbers_are_rounded_and_identifiers_are_not(message, expected):
    assert round_long_numbers(message) == (expected or message)


def test_a_failed_equation_leads_with_the_wrong_cell(run):
    rows = [
        f"{side},{2 + index / 7},{side**2 * (2 + index / 7)},{side * (2 + index / 7)}"
        for index, side in enumerate(range(3, 12))
    ]
    rows[1] = "4,21.42857142857143,34.285714285714285,8.571428571428571"
    rules = """
        rules:
          - {name: box, check: volume == a**2 * c}
          - {name: wall, check: face == a * c}
    """
    (line,) = run("\n".join(["a,c,volume,face", *rows]), rules).alarms
    assert line["old"] == "21.42857142857143"
    assert line["message"] == (
        "c is 21.43: a slipped decimal point? Suggested 2.143. "
        "volume is 34.29, but a²c gives 343, and wall fails too."
    )
