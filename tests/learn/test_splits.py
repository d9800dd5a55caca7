import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import balanced_accuracy_score, r2_score

from curator.learn.features.feature_matrix import build_features
from curator.learn.selection.scores import score_classification, score_regression
from curator.learn.selection.splits import (
    group_related_rows,
    make_grouped_folds,
    make_holdout_split,
    subsample_rows,
)
from curator.source import load_source

group_and_stratum_pairs = st.lists(
    st.tuples(st.integers(0, 15), st.integers(0, 2)), min_size=2, max_size=60
).filter(lambda pairs: len({group for group, _ in pairs}) > 1)


@given(group_and_stratum_pairs, st.integers(2, 9), st.integers(0, 99))
def test_groups_are_disjoint_across_splits(pairs, count, seed):
    groups, strata = np.array(pairs).T
    parts = make_grouped_folds(groups, count, seed, strata)
    for train, test in [make_holdout_split(groups, 0.15, seed, strata), *parts]:
        assert len(train) and len(test)
        assert sorted([*train, *test]) == list(range(len(groups)))
        assert not set(groups[train]) & set(groups[test])
    assert sorted(np.concatenate([test for _, test in parts])) == list(range(len(groups)))


def test_splits_preserve_class_fractions():
    strata = np.repeat([0, 1], [180, 20])
    assert np.bincount(strata[make_holdout_split(np.arange(200), 0.15, 0, strata)[1]]).tolist() == [
        27,
        3,
    ]
    for _, test in make_grouped_folds(np.arange(200), 10, 0, strata):
        assert np.bincount(strata[test]).tolist() == [18, 2]


def test_sample_keeps_a_rare_class():
    strata = np.repeat([0, 1], [5000, 4])
    assert np.bincount(strata[subsample_rows(np.arange(5004), 100, 0, strata)]).tolist() == [96, 4]


def compute_groups(frame, group=None, **options):
    source = load_source(frame)
    return group_related_rows(source, build_features(source, **options), group).codes.tolist()


def test_relations_chain_through_formulas_and_sources():
    frame = pd.DataFrame(
        {
            "formula": ["Fe2O3", "O6Fe4", "NaCl", "KCl", "LiF", "MgO"],
            "lab": ["a", "b", "B ", "c", None, None],
            "x": [1.5, 2.5, 3.5, 4.5, 5.5, 6.5],
        }
    )
    assert compute_groups(frame, features="x") == [0, 0, 1, 2, 3, 4]
    assert compute_groups(frame, "lab", features="x") == [0, 0, 0, 1, 2, 3]


def test_equal_measurements_are_duplicates_but_equal_categories_are_not():
    frame = pd.DataFrame({"x": np.tile(np.arange(12) + 0.5, 10), "site": list("abc") * 40})
    assert compute_groups(frame, features="x") == list(range(12)) * 10
    assert compute_groups(frame, features="site") == list(range(120))


def test_scores_equal_scikit_learns():
    rng = np.random.default_rng(0)
    truth, predicted = rng.integers(0, 3, (2, 200))
    groups = rng.integers(0, 50, 200)
    balanced = score_classification(truth, predicted, groups)["balanced_accuracy"]
    assert balanced == pytest.approx(balanced_accuracy_score(truth, predicted))
    assert score_regression(truth, predicted, groups)["r2"] == pytest.approx(
        r2_score(truth, predicted)
    )


def test_interval_counts_groups_and_not_rows():
    truth = np.tile([0, 1], 10)
    perfect = score_classification(truth.repeat(30), truth.repeat(30), np.arange(20).repeat(30))
    assert perfect["interval"]["accuracy"] == pytest.approx([20 / (20 + 1.96**2), 1])
    predicted = np.r_[1 - truth[:5], truth[5:]].repeat(30)
    three_in_four = score_classification(truth.repeat(30), predicted, np.arange(20).repeat(30))
    assert three_in_four["interval"]["accuracy"] == pytest.approx([0.531, 0.888], abs=0.02)
