"""Which values vote, and which one wins."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import curator

HEADER = "Curie temperature (K)"


def get_row(result, formula):
    row = result.merged.set_index("formula").loc[formula]
    return tuple(row.iloc[:4])


def test_copies_and_papers_vote_once(merge_tables):
    result = merge_tables(
        """
        formula,gap (eV),doi
        ZnO,3.3712,10.5555/one
        GaN,3.4,10.5555/one
        CdS,2.42,10.5555/one
        CdS,2.42,10.5555/one
        CdS,2.45,10.5555/one
        """,
        """
        formula,gap (meV),source
        ZnO,3371.2,https://doi.org/10.5555/ONE
        GaN,3400,10.5555/two
        """,
        "formula,gap (eV)\nZnO,3.37\nGaN,3.4",
    )
    assert get_row(result, "ZnO") == (3.3712, "single", 1, 0)
    assert get_row(result, "GaN") == (3.4, "agreed", 2, 0)
    assert get_row(result, "CdS") == (2.42, "single", 1, 0.03)
    assert result.merged["gap_sources"].tolist() == ["a.csv", *["a.csv; b.csv; c.csv"] * 2]
    assert result.provenance.query("file == 'c.csv'")["reason"].tolist() == [
        "copy: a.csv, row 1",
        "copy: a.csv, row 2",
    ]


def test_one_paper_does_not_outvote_two(merge_tables):
    repeats = "".join(f"GaAs,{value},10.5555/a\n" for value in (0.70, 0.71, 0.72, 0.73, 0.71))
    table = f"formula,gap (eV),doi\n{repeats}GaAs,1.42,10.5555/b\nGaAs,1.43,10.5555/c"
    assert get_row(merge_tables(table), "GaAs") == (1.42, "agreed", 3, 0.73)


def test_an_impossible_value_does_not_vote(merge_tables):
    result = merge_tables("formula,band gap (eV)\nZnO,-3.3\nZnO,-3.3\nZnO,3.37\nGaN,3.4")
    assert get_row(result, "ZnO") == (3.37, "single", 1, 0)
    assert result.provenance["reason"].str.startswith("failed").tolist() == [True] * 2 + [False] * 2


def test_the_densest_mode_wins_over_the_median():
    values = [4, 20, 77, 150, 300, 420, 1380, 1388, 1390, 1400]
    value, *_ = get_row(curator.merge(pd.DataFrame({"formula": "Co", HEADER: values})), "Co")
    assert value in (1380, 1388, 1390)


def test_values_that_span_decades_agree_within_a_factor_of_two():
    table = pd.DataFrame(
        {"formula": "Li3N", "ionic conductivity (S/cm)": [1e-9, 1.5e-4, 2e-4, 3e-4, 0.1]}
    )
    assert get_row(curator.merge(table), "Li3N")[:3] == (2e-4, "agreed", 5)


@pytest.mark.parametrize("expected", [120, 900])
def test_similar_compositions_settle_a_conflict(expected):
    rows = [(f"Fe{count}Pd{100 - count}", expected + count) for count in range(1, 9)]
    rows += [(f"Gd{count}Si{100 - count}", 1020 - expected + count) for count in range(1, 9)]
    table = pd.DataFrame([*rows, ("FePd9", 120), ("FePd9", 900)], columns=["formula", HEADER])
    assert get_row(curator.merge(table), "FePd9")[:2] == (expected, "conflict")


@pytest.mark.parametrize("expected", [200, 700])
def test_the_source_with_the_better_record_wins(expected):
    names, values = [f"glass {letter}" for letter in "abcdefghijklmnop"], np.linspace(210, 690, 16)
    sources = [
        pd.DataFrame({"name": [*names, "glass z"], HEADER: [*values, expected]}),
        pd.DataFrame({"name": names, HEADER: values * 1.01}),
        pd.DataFrame(
            {"name": [*names, "glass z"], HEADER: [*np.roll(values, 8) + 2, 900 - expected]}
        ),
    ]
    assert get_row(curator.merge(sources), "glass z")[0] == expected


def test_a_value_that_many_materials_wrongly_have_counts_for_less():
    rng = np.random.default_rng(0)
    rows = [("glass z", 300), ("glass z", 300), ("glass z", 801), ("glass z", 805)]
    for index, value in enumerate(rng.uniform(100, 1000, 60).round()):
        rows += [(f"glass {index}", item) for item in (value, value + 1, value + 2, 300)]
    assert get_row(curator.merge(pd.DataFrame(rows, columns=["name", HEADER])), "glass z")[0] == 801


RECORDS = st.tuples(
    st.sampled_from(["Fe", "FeNi", "Ni2Fe2", "FeNi3", "Co", "α-Fe", "permalloy"]),
    st.sampled_from([0.0, 77.0, 300.0, 301.0, 310.0, 627.0, 627.2, 1043.0, 1043.15, -5.0]),
    st.sampled_from(["", "", "10.5555/a", "10.5555/b", "Ito 1999"]),
    st.sampled_from(["", "", "0.5", "0.504", "2"]),
)
TABLES = st.lists(RECORDS, min_size=1, max_size=12).map(
    lambda rows: pd.DataFrame(
        [("Fe3O4", 858.0, "", "0"), *rows], columns=["formula", HEADER, "doi", "pressure (GPa)"]
    )
)


@settings(max_examples=20)
@given(st.lists(TABLES, min_size=1, max_size=3), st.randoms(use_true_random=False))
def test_order_and_repeated_sources_change_nothing(tables, random):
    def merge_values(sources):
        return curator.merge(sources).merged.drop(columns="Curie temperature_sources")

    def shuffle_rows(table):
        return table.iloc[random.sample(range(len(table)), len(table))]

    expected = merge_values(tables)
    shuffled = list(map(shuffle_rows, random.sample(tables, len(tables))))
    pd.testing.assert_frame_equal(merge_values(shuffled), expected)
    pd.testing.assert_frame_equal(merge_values([shuffled[0], *tables]), expected)
    assert set(expected[HEADER]) <= set(pd.concat(tables)[HEADER]) - {-5}


def test_real_tables_of_ionic_conductivity(shared):
    paths = [shared / f"data/{name}.csv" for name in ("obelix", "liion", "laskowski")]
    first, second = (curator.merge(sources) for sources in (paths, paths[::-1]))
    pd.testing.assert_frame_equal(first.merged, second.merged)
    values = first.provenance.query("property == 'Ionic conductivity'")
    assert values["file"].nunique() == 3
    # Counted with pymatgen's formula parser, as values equal to three digits in several tables.
    assert values["reason"].str.startswith("copy").sum() == pytest.approx(468, abs=10)
