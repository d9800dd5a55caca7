import numpy as np
import pandas as pd
import pytest

from curator.detection.equations.discovery import discover_relations

INPUTS = list("abcdef")


def make_inputs(row_count=120):
    return pd.DataFrame(
        np.random.default_rng(1).uniform(1, 9, (row_count, 6)).round(2), columns=INPUTS
    )


def discover_by_expression(frame):
    return {
        relation.format_expression(list(frame)): relation
        for relation in discover_relations(frame.to_numpy(float))
    }


def evaluate_expression(text, frame):
    return eval(text, {"min": np.minimum, "max": np.maximum}, dict(frame.items()))


@pytest.mark.parametrize(
    "formula",
    [
        "a + b + c",
        "6 * a + 18 * b - 2.5 * c + 4",
        "0.8660254 * a**2 * c",
        "a * b / c**(1/2)",
        "min(a, d)",
        "max(b, c)",
        "a * b + c * d",
        "(a + c) / (b + c) / 2**0.5",
        "1 / (1 / a + 1 / b)",
    ],
)
def test_an_equation_is_found_with_its_exceptions(formula):
    frame = make_inputs()
    frame["y"] = evaluate_expression(formula, frame).round(4)
    frame.loc[[7, 50], "y"] *= 10
    frame.loc[90, "y"] = np.nan
    ((text, relation),) = discover_by_expression(frame).items()
    assert (relation.exceptions.tolist(), relation.support) == ([7, 50], 117)
    clean = frame.drop([7, 50, 90])
    left, right = (evaluate_expression(side, clean) for side in text.split("=="))
    np.testing.assert_allclose(left, right, rtol=1e-3, atol=1e-3)
    for column in relation.columns:
        solved = relation.equation.solve(clean.to_numpy(), column)
        known = np.isfinite(solved)
        assert known.mean() > 0.3
        np.testing.assert_allclose(solved[known], clean.iloc[known, column], rtol=0.02, atol=1e-3)


def test_a_weighted_mean_is_normalized_by_its_weights():
    frame = make_inputs()
    frame["a"] = (frame.a / 10).round(2)
    frame["b"] = (1 - frame.a).round(2)
    frame.loc[:4, "b"] /= 2
    frame["y"] = evaluate_expression("(a * c + b * d) / (a + b)", frame).round(4)
    assert "y == (a * c + b * d) / (a + b)" in discover_by_expression(frame)


def test_a_logarithm_is_found():
    frame = make_inputs()
    frame["sigma"] = (10**-frame.a).map(lambda value: float(f"{value:.3g}"))
    assert list(discover_by_expression(frame)) == ["a == -log10(sigma)"]


def test_scatter_becomes_a_tolerance():
    frame = make_inputs(400)
    scatter = np.where(frame.index % 4, 1, np.random.default_rng(2).uniform(0.92, 1.08, 400))
    frame["y"] = (frame.a * frame.b * scatter).round(4)
    relation = discover_by_expression(frame)["y == a * b"]
    assert (relation.relative, relation.absolute, relation.support) == (0.1, 0, 400)


def test_dependent_equations_are_omitted():
    frame = make_inputs().eval("x = a * b").eval("y = x * c")
    assert list(discover_by_expression(frame)) == ["x == a * b", "y == c * x"]


def test_a_wide_table_is_searched_in_blocks():
    frame = pd.DataFrame(np.random.default_rng(3).uniform(1, 9, (80, 100)).round(2)).add_prefix("x")
    frame["y"] = frame.x3 * frame.x40
    assert list(discover_by_expression(frame)) == ["y == x3 * x40"]


@pytest.mark.parametrize("row_count", [0, 1, 9, 30, 300])
def test_unrelated_and_nearly_constant_columns_give_no_equation(row_count):
    frame = make_inputs(row_count).assign(zero=0.0, empty=np.nan)
    frame["rare"] = frame.a.where(frame.index % 15 == 0, 0).to_numpy()[::-1]
    assert not discover_by_expression(frame)


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (
            "nasicon_85",
            [
                "V == 0.8660254038 * a**2 * c",
                "C_Na == 6 * Occu_6b + 18 * Occu_18e + 36 * Occu_36f",
                "Min_BT == min(BT2, BT1)",
                "Entropy_Na == Entropy_6b + Entropy_18e + Entropy_36f",
            ],
        ),
        (
            "estm",
            [
                "power_factor == 1e-12 * seebeck_coefficient**2 * electrical_conductivity",
                "ZT == temperature * power_factor / thermal_conductivity",
            ],
        ),
    ],
)
def test_real_identities_are_found_and_vanish_on_shuffling(shared, table, expected):
    frame = pd.read_csv(shared / "data" / f"{table}.csv").select_dtypes("number")
    frame.columns = frame.columns.str.replace(r"\(.*\)$", "", regex=True)
    assert set(expected) <= discover_by_expression(frame).keys()
    assert not discover_relations(np.random.default_rng(0).permuted(frame.to_numpy(float), axis=0))
