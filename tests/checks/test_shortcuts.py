"""Long tables take shortcuts, which must give the results of the direct computation."""

import numpy as np
import pandas as pd
import pytest

import curator
from curator.checks.outliers.detectors import IsolationForestDetector


@pytest.mark.parametrize(("decimals", "training_count"), [(0, 2000), (6, 2000), (6, 12)])
def test_isolation_forest_marks_the_rows_that_scikit_learn_scores_highest(decimals, training_count):
    points = np.random.default_rng(0).standard_t(4, (26_000, 3)).round(decimals)
    detector = IsolationForestDetector(points[:training_count], seed=0)
    scores = -detector.forest.score_samples(points)
    threshold = np.quantile(scores, 0.95)
    assert (detector.find_outliers(points, threshold) == (scores > threshold)).all()


def test_rounding_is_allowed_for_in_every_block():
    a, b = np.random.default_rng(0).uniform(1, 9, (2, 300_000))
    frame = pd.DataFrame({"a": a, "b": b, "c": a * b}).round(2)
    wrong_indices = [0, 65_536, 150_000, 299_999]
    frame.loc[wrong_indices, "c"] += 0.5  # rounding explains at most 0.005 * (9 + 9 + 1)
    findings = curator.check(frame, {"rules": [{"name": "product", "check": "c == a * b"}]})
    assert (findings.row - 1).tolist() == wrong_indices


def test_key_of_many_varied_columns_does_not_overflow():
    # With a radix of 256, the first of nine codes would be shifted out of 64 bits.
    frame = pd.DataFrame({name: np.arange(255) for name in "abcdefghi"})
    frame.loc[255], frame.loc[256] = [1, *[0] * 8], [7] * 9
    findings = curator.check(frame, {"rules": [{"name": "key", "unique": list(frame)}]})
    assert findings.row.max() == 257
    assert 256 not in findings.row.tolist()
