"""Partition invariance of the cell finder, and degenerate columns."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from curator.detection.features.rows import RowBatch, TextColumn
from curator.detection.model import fit_cell_finder


def test_scores_do_not_depend_on_partitioning():
    rng = np.random.default_rng(0)
    family, size = rng.integers(8, size=3000), rng.uniform(1, 3, 3000)
    numbers = np.column_stack([size, size**2 + family, np.sin(size) * 5 + 9])
    numbers = (numbers + rng.normal(0, 0.02, numbers.shape)).round(2)
    error_indices = np.arange(10, 3000, 100)
    numbers[error_indices, 1] *= 10
    rows = RowBatch(numbers, [TextColumn(family, list("abcdefgh"))], np.arange(3000))
    sample = rows.take(np.sort(rng.choice(3000, 700, replace=False)))
    finder = fit_cell_finder(sample, ["x", "y", "z"], ["family"])
    scores = finder.score_cells(rows, 0.5)
    assert [(score.row, score.column) for score in scores] == [(row, 1) for row in error_indices]

    restored = pickle.loads(pickle.dumps(fit_cell_finder(sample, ["x", "y", "z"], ["family"])))
    partitioned_scores = [
        score._replace(row=partition[score.row])
        for partition in np.array_split(np.arange(3000), [11, 1234])
        for score in restored.score_cells(rows.take(partition), 0.5)
    ]
    assert [
        score._replace(probability=pytest.approx(score.probability)) for score in scores
    ] == partitioned_scores


COLUMNS = {
    "constant": lambda rng, row_count: np.full(row_count, 3.0),
    "empty": lambda rng, row_count: np.full(row_count, np.nan),
    "sparse": lambda rng, row_count: np.where(
        rng.random(row_count) < 0.7, np.nan, rng.normal(size=row_count)
    ),
    "mostly zero": lambda rng, row_count: (
        rng.random(row_count).round(2) * (rng.random(row_count) < 0.1)
    ),
    "nearly constant": lambda rng, row_count: np.where(
        np.arange(row_count) < 2, np.arange(row_count) * 1e6, 90.0
    ),
    "counter": lambda rng, row_count: np.arange(row_count) * 1.0,
    "any size": lambda rng, row_count: (
        rng.choice([-1, 1], row_count) * 10 ** rng.uniform(-300, 300, row_count)
    ),
    "last digits": lambda rng, row_count: 1e15 + rng.integers(5, size=row_count),
}


@pytest.mark.filterwarnings("error")
@settings(max_examples=40)
@given(
    st.lists(st.sampled_from(list(COLUMNS)), min_size=1, max_size=4),
    st.sampled_from([1, 19, 21, 80]),
    st.integers(0, 5),
)
def test_degenerate_columns_give_valid_scores_or_none(kinds, row_count, seed):
    rng = np.random.default_rng(seed)
    numbers = np.column_stack([COLUMNS[kind](rng, row_count) for kind in kinds])
    rows = RowBatch(
        numbers, [TextColumn(np.arange(row_count) % 2, ["a", ""])], np.arange(row_count)
    )
    finder = fit_cell_finder(rows, kinds, ["label"])
    for score in finder.score_cells(rows, 0.01) if finder else []:
        assert 0 < score.probability <= 1
        assert np.isfinite(numbers[score.row, score.column])
        assert score.suggestion is None or np.isfinite(score.suggestion)
