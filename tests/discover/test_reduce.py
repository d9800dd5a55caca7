import json
from collections import Counter, defaultdict
from itertools import combinations
from math import lgamma, log

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from curator import InputError, discover
from curator.discover.rough_sets.search import find_thresholds

PATTERNS = {
    "corner": (lambda t: (t.a > 0.4) & (t.b < 0.7), {"a": [0.4], "b": [0.7]}),
    "band": (lambda t: 1 * t.a.between(0.3, 0.7) + (t.b > 0.5), {"a": [0.3, 0.7], "b": [0.5]}),
    "chessboard": (lambda t: (t.a > 0.5) ^ (t.b > 0.5), {"a": [0.5], "b": [0.5]}),
    "stairs": (
        lambda t: 1 * (t.a > 0.3) + (t.b > 0.6) + (t.c > 0.5),
        {"a": [0.3], "b": [0.6], "c": [0.5]},
    ),
}


def make_planted_table(pattern, rows=400, seed=0):
    """Plant `pattern` among ten irrelevant columns, with 5% label noise."""
    rng, (rule, cuts) = np.random.default_rng(seed), PATTERNS[pattern]
    names = [*cuts, *(f"useless_{index}" for index in range(10))]
    table = pd.DataFrame(rng.random((rows, len(names))).round(3), columns=names)
    labels = np.array(rule(table), int)
    noisy_rows, class_count = rng.permutation(rows)[: rows // 20], labels.max() + 1
    labels[noisy_rows] = (
        labels[noisy_rows] + rng.integers(1, class_count, len(noisy_rows))
    ) % class_count
    return table.assign(y=labels)


@pytest.mark.parametrize("pattern", PATTERNS)
def test_planted_descriptors_and_cuts_are_recovered(pattern):
    reduct = discover.reduce(make_planted_table(pattern), "y").reduct
    actual = {name: entry["cuts"] for name, entry in reduct["descriptors"].items()}
    assert actual == {
        name: pytest.approx(cuts, abs=0.03) for name, cuts in PATTERNS[pattern][1].items()
    }
    assert reduct["held_out"]["accuracy"] > 0.9


def test_random_labels_give_no_cuts(tmp_path):
    table = make_planted_table("corner").assign(y=np.random.default_rng(1).integers(0, 3, 400))
    result = discover.reduce(table, "y")
    result.save(tmp_path)
    assert result.reduct["descriptors"] == {} and "No cut" in result.summary()


def count_labels_by_box(values, labels, cuts):
    boxes = defaultdict(Counter)
    for row, label in zip(values.tolist(), labels.tolist(), strict=True):
        boxes[tuple(row[column] > threshold for column, threshold in cuts)][label] += 1
    return boxes.values()


def make_small_case(seed, rows):
    rng = np.random.default_rng(seed)
    values = rng.integers(0, 4, (rows, 3)).astype(float)
    labels = np.digitize(values @ rng.normal(size=3) + rng.normal(0, 0.5, rows), [-1, 1])
    labels = np.unique(labels, return_inverse=True)[1]
    cuts = [
        (column, threshold + 0.1)
        for column in range(3)
        for threshold in np.unique(values[:, column])[:-1]
    ]
    return values, labels, [s for size in range(len(cuts) + 1) for s in combinations(cuts, size)]


def flatten_thresholds(thresholds):
    return [(column, threshold) for column, cuts in thresholds.items() for threshold in cuts]


@settings(max_examples=30)
@given(st.integers(0, 10**6))
def test_exact_search_matches_exhaustive_search(seed):
    values, labels, subsets = make_small_case(seed, 16)

    def score_cuts(cuts):
        certain_count = sum(
            box.total() for box in count_labels_by_box(values, labels, cuts) if len(box) == 1
        )
        return -certain_count, len(cuts), len({column for column, _ in cuts})

    assert score_cuts(flatten_thresholds(find_thresholds(values, labels, 0, seed=0))) == min(
        map(score_cuts, subsets)
    )


@settings(max_examples=15)
@given(st.integers(0, 10**6))
def test_mdl_search_matches_exhaustive_search(seed):
    values, labels, subsets = make_small_case(seed, 50)
    prior = 1 / (labels.max() + 1)
    gap_counts = [max(2, len(set(column)) - 1) for column in values.T]

    def compute_length(cuts):
        model_length = sum(log(gap_counts[column]) for column, _ in cuts) + log(6) * len(dict(cuts))
        return model_length + sum(
            lgamma(box.total() + 1) - sum(lgamma(n + prior) - lgamma(prior) for n in box.values())
            for box in count_labels_by_box(values, labels, cuts)
        )

    assert compute_length(
        flatten_thresholds(find_thresholds(values, labels, 0.2, seed=0))
    ) == pytest.approx(min(map(compute_length, subsets)))


def test_approximations_of_a_table_worked_by_hand():
    table = pd.DataFrame({"x": [1.0, 2, 3, 3, 5, 6, 7], "grade": [*"aaabbbb"]})
    result = discover.reduce(table, "grade", features="x", best="b")
    reduct = result.reduct
    assert reduct["descriptors"]["x"]["cuts"] == [2.5, 4] and reduct["quality"] == 5 / 7
    sizes = {
        name: (entry["lower"], entry["upper"], entry["accuracy"])
        for name, entry in reduct["classes"].items()
    }
    assert sizes == {"a": (2, 4, 0.5), "b": (3, 5, 0.6)}
    assert "x at least 4 (3 of 3 rows)" in result.summary()
    assert result.table["region"].tolist() == ["a", "a", "boundary", "boundary", "b", "b", "b"]


def test_design_range_counts_match_their_limits():
    table = make_planted_table("stairs")
    reduct = discover.reduce(table, "y").reduct
    for name, entry in reduct["classes"].items():
        is_covered = np.zeros(len(table), bool)
        for design_range in entry["ranges"]:
            is_inside = np.ones(len(table), bool)
            for column, limit in design_range["limits"].items():
                is_inside &= table[column].between(limit["from"] or -9, limit["below"] or 9, "left")
            assert is_inside.sum() == design_range["rows"]
            assert (table["y"][is_inside] != int(name)).sum() == design_range["exceptions"]
            is_covered |= is_inside
        assert is_covered.sum() == entry["lower"]


def test_categories_are_descriptors_and_only_kept_descriptors_exclude_rows():
    table = make_planted_table("corner")
    table["family"] = np.where(table.pop("a") > 0.4, "garnet", np.resize(["halide", "oxide"], 400))
    table.loc[::3, "useless_0"] = table.loc[:9, "b"] = np.nan
    reduct = discover.reduce(table, "y").reduct
    assert (
        reduct["rows"] == 390 and "family is garnet" in reduct["classes"]["1"]["ranges"][0]["words"]
    )


def test_copies_of_rows_do_not_raise_the_held_out_accuracy():
    table = make_planted_table("corner", 40).assign(y=np.random.default_rng(0).integers(0, 2, 40))
    reduct = discover.reduce(pd.concat([table] * 4), "y", exceptions=0).reduct
    assert reduct["quality"] == 1 and reduct["held_out"]["accuracy"] < 0.7


def test_command_writes_reduct_and_escapes_headers(cli, tmp_path):
    table = make_planted_table("band").rename(columns={"a": "<i>a</i>"})
    table.assign(y=table["y"] * 10_000 + 5000).to_csv(tmp_path / "t.csv", index=False)
    cli(
        "reduce",
        tmp_path / "t.csv",
        "--target",
        "y",
        "--classes",
        "10000,20000",
        "-o",
        tmp_path / "o",
    )
    reduct = json.loads((tmp_path / "o/reduct.json").read_text())
    importance = {name: entry["importance"] for name, entry in reduct["descriptors"].items()}
    assert importance == {"<i>a</i>": 2 / 3, "b": 1 / 3} and reduct["best"] == "20000 and above"
    page = (tmp_path / "o/report.html").read_text()
    assert "<svg" in page and "<i>" not in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"classes": "0.5,7"}, "No row is in the class `7 and above`"),
        ({"classes": "2,1"}, "rising numbers"),
        ({"classes": "low"}, "rising numbers"),
        ({"best": "7"}, "no class"),
        ({"exceptions": 0.5}, "fraction of exceptions"),
        ({"exclude": "nothing"}, "no column"),
    ],
)
def test_invalid_parameters_raise_input_error(options, message):
    with pytest.raises(InputError, match=message):
        discover.reduce(make_planted_table("corner", 40), "y", **options)
