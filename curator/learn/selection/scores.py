"""Scores with 95% intervals from a cluster bootstrap, since rows of a group are dependent."""

from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

REPLICATE_COUNT = 1000  # bootstrap replicates per interval
MAX_BLOCK_COUNT = 2000  # more groups than this are resampled in bundles
Z_95 = 1.96  # the 97.5% quantile of the normal distribution
INTERVAL_QUANTILES = [0.025, 0.975]  # a 95% percentile interval
MIN_VARIANCE = 1e-15  # below this the replicates are constant
MIN_RELATIVE_VARIATION = 1e-9  # below this the target is constant and R² undefined
MIN_GROUP_COUNT = 3  # fewer groups give no interval


def bootstrap_sums(columns: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return the column sums of the data, followed by those of each bootstrap replicate."""
    blocks = pd.factorize(groups)[0] % MAX_BLOCK_COUNT
    sums = np.column_stack([np.bincount(blocks, column) for column in columns.T])
    return np.einsum("db,cb->dc", _draw_block_weights(len(sums)), np.ascontiguousarray(sums.T))


@lru_cache(maxsize=2)
def _draw_block_weights(block_count: int) -> np.ndarray:
    """Return a row of ones, then how often each replicate draws each block."""
    probabilities = np.full(block_count, 1 / block_count)
    weights = np.random.default_rng(0).multinomial(block_count, probabilities, REPLICATE_COUNT)
    return np.vstack([np.ones(block_count), weights])


def get_point_estimate(replicates: np.ndarray) -> float | None:
    """Return the estimate that precedes the bootstrap replicates, or None if it is undefined."""
    return float(replicates[0]) if np.isfinite(replicates[0]) else None


def compute_interval(replicates: np.ndarray) -> list[float | None]:
    """Return the percentile interval of an estimate followed by its bootstrap replicates."""
    finite = replicates[1:][np.isfinite(replicates[1:])]
    return np.quantile(finite, INTERVAL_QUANTILES).tolist() if len(finite) else [None, None]


@np.errstate(all="ignore")
def score_classification(
    actual: np.ndarray, predicted: np.ndarray, groups: np.ndarray
) -> dict[str, Any]:
    """Return accuracy and balanced accuracy with their intervals."""
    class_masks = actual[:, None] == np.unique(actual)
    is_correct = class_masks & (actual == predicted)[:, None]
    sizes, correct_counts = np.split(
        bootstrap_sums(np.hstack([class_masks, is_correct]), groups), 2, axis=1
    )
    accuracy = correct_counts.sum(axis=1) / sizes.sum(axis=1)
    recalls = correct_counts / sizes
    balanced = np.nanmean(recalls, axis=1)
    group_counts = np.array([len(np.unique(groups[mask])) for mask in class_masks.T])
    return {
        "accuracy": float(accuracy[0]),
        "balanced_accuracy": float(balanced[0]),
        "interval": {
            "accuracy": _compute_wilson_interval(accuracy, len(actual), len(np.unique(groups))),
            "balanced_accuracy": _compute_wilson_interval(
                balanced, _compute_effective_size(sizes[0]), _compute_effective_size(group_counts)
            ),
        },
    }


def _compute_effective_size(sizes: np.ndarray) -> float:
    """Return the sample size of a proportion as precise as the mean of the classes' recalls."""
    return len(sizes) ** 2 / (1 / sizes).sum()


def _compute_wilson_interval(
    replicates: np.ndarray, row_count: float, group_count: float
) -> list[float]:
    """Return the Wilson interval at the effective sample size implied by the replicates.

    Unlike the percentile interval, it does not collapse when every prediction is correct.
    """
    proportion, variance = replicates[0], replicates[1:].var()
    effective_size = (
        np.clip(proportion * (1 - proportion) / variance, 1, row_count)
        if variance > MIN_VARIANCE
        else group_count
    )
    center = proportion + Z_95**2 / (2 * effective_size)
    half_width = Z_95 * np.sqrt(
        proportion * (1 - proportion) / effective_size + Z_95**2 / (4 * effective_size**2)
    )
    return np.clip(
        (center + np.array([-half_width, half_width])) / (1 + Z_95**2 / effective_size), 0, 1
    ).tolist()


@np.errstate(all="ignore")
def bootstrap_regression_scores(
    actual: np.ndarray,
    predicted: np.ndarray,
    groups: np.ndarray,
    is_scored: np.ndarray | bool = True,
) -> dict[str, np.ndarray]:
    """Return each regression score followed by its replicates, paired across equal `groups`."""
    error, centered, is_nonzero = np.abs(predicted - actual), actual - actual.mean(), actual != 0
    relative = np.where(is_nonzero, error / np.abs(actual), 0)
    columns = [np.ones(len(actual)), error**2, error, centered, centered**2, is_nonzero, relative]
    sums = bootstrap_sums(np.where(is_scored, columns, 0).T, groups).T
    count, squared, absolute, total, total_squared, nonzero_count, relative = sums
    variation = total_squared - total**2 / count
    return {
        "r2": np.where(
            variation > MIN_RELATIVE_VARIATION * total_squared, 1 - squared / variation, np.nan
        ),
        "rmse": np.sqrt(squared / count),
        "mae": absolute / count,
        "mape": relative / nonzero_count,
    }


def score_regression(
    actual: np.ndarray, predicted: np.ndarray, groups: np.ndarray
) -> dict[str, Any]:
    """Return R², RMSE, MAE and MAPE with their intervals."""
    replicates = bootstrap_regression_scores(actual, predicted, groups)
    scores = {name: get_point_estimate(values) for name, values in replicates.items()}
    if len(np.unique(groups)) < MIN_GROUP_COUNT:
        return scores | {"interval": {name: [None, None] for name in replicates}}
    return scores | {
        "interval": {name: compute_interval(values) for name, values in replicates.items()}
    }


def beats_baseline(
    scores: dict[str, Any], baseline: dict[str, Any], is_balanced: bool = False
) -> bool:
    """Return whether the whole interval of `scores` is better than the baseline's score."""
    if "accuracy" in scores:
        name = "balanced_accuracy" if is_balanced else "accuracy"
        return scores["interval"][name][0] > baseline[name]
    rmse_upper = scores["interval"]["rmse"][1]
    r2_lower = scores["interval"]["r2"][0]
    return rmse_upper is not None and (rmse_upper < baseline["rmse"] or (r2_lower or 0) > 0)
