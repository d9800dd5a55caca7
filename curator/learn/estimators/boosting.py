"""Gradient boosting by LightGBM, converted to plain arrays: prediction does not need LightGBM."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from curator.errors import InputError
from curator.learn.estimators.trees import LEAF, TreeRegressor

ROUND_COUNT = 100  # at the default effort
LEARNING_RATE = 0.15  # at ROUND_COUNT rounds; more rounds get a proportionally lower rate
MAX_TREE_COUNT = 400  # at the default effort; each round grows a tree for each class
MAX_LEARNING_RATE = 0.3
MIN_LEAF_COUNT = 4
ROWS_PER_LEAF = 80  # sets the leaf count, within its limits
MAX_LEAF_COUNTS = {1: 24, 2: 63}  # at these efforts, and interpolated between them
MIN_LEAF_ROWS_RANGE = (2, 8)
SAMPLED_FEATURE_COUNT = 30  # for each tree, but at most MAX_FEATURE_FRACTION of the features
MAX_FEATURE_FRACTION = 0.8
MIN_FEATURES_TO_SAMPLE = 5  # with fewer features, every tree needs all of them
MAX_FINELY_BINNED_FEATURES = 45
BIN_COUNTS = {True: 255, False: 31}  # up to MAX_FINELY_BINNED_FEATURES, and above
BINNING_ROWS_PER_BIN = 40  # sets the size of the sample that the bin edges come from
_TREE_FIELDS = ("split_feature", "threshold", "left_child", "right_child", "leaf_value")


@dataclass
class BoostedTrees:
    """A sum of trees; consecutive trees belong to consecutive outputs."""

    trees: TreeRegressor
    output_count: int
    is_classification: bool

    def predict(self, values: np.ndarray) -> np.ndarray:
        leaves = self.trees.get_leaf_values(values)
        sums = leaves.reshape(len(values), -1, self.output_count).sum(axis=1)
        if not self.is_classification:
            return sums
        return expit(sums) if self.output_count == 1 else softmax(sums, axis=1)


def import_lightgbm() -> Any:
    """Import LightGBM; raise InputError if the system lacks the OpenMP runtime that it links to."""
    try:
        import lightgbm
    except OSError as error:
        raise InputError(
            f"The default model needs LightGBM, which did not load: {error}.",
            "Install OpenMP (`apt install libgomp1`, `brew install libomp`), or name a `model=`.",
        ) from None
    return lightgbm


def fit_boosted_trees(
    values: np.ndarray, targets: np.ndarray, is_classification: bool, seed: int, effort: float
) -> tuple[BoostedTrees, np.ndarray]:
    """Fit `targets` (rows x outputs); return the model and each feature's total gain."""
    lightgbm, output_count = import_lightgbm(), targets.shape[1]
    row_count, feature_count = values.shape
    round_count = max(int(effort * min(ROUND_COUNT, MAX_TREE_COUNT / output_count)), 1)
    feature_fraction = min(SAMPLED_FEATURE_COUNT / feature_count, MAX_FEATURE_FRACTION)
    objective = "multiclass" if output_count > 1 else "binary" if is_classification else "l2"
    max_leaf_count = np.interp(effort, list(MAX_LEAF_COUNTS), list(MAX_LEAF_COUNTS.values()))
    bin_count = BIN_COUNTS[feature_count <= MAX_FINELY_BINNED_FEATURES]
    parameters = {
        "objective": objective,
        "num_class": output_count,
        "learning_rate": min(LEARNING_RATE * ROUND_COUNT / round_count, MAX_LEARNING_RATE),
        "num_leaves": int(min(row_count // ROWS_PER_LEAF + MIN_LEAF_COUNT, max_leaf_count)),
        "min_data_in_leaf": int(np.clip(row_count // ROWS_PER_LEAF, *MIN_LEAF_ROWS_RANGE)),
        "lambda_l2": float(output_count > 1),  # a rare class's leaves diverge without it
        "feature_fraction": feature_fraction if feature_count >= MIN_FEATURES_TO_SAMPLE else 1,
        "max_bin": bin_count,
        "bin_construct_sample_cnt": int(BINNING_ROWS_PER_BIN * bin_count * max(effort, 1) ** 2),
        "enable_bundle": False,  # centered features are not sparse
        "is_enable_sparse": False,
        "min_data_in_bin": 1,
        "feature_pre_filter": False,
        "use_missing": False,
        "seed": seed % 2**31,
        "num_threads": 1,
        "deterministic": True,
        "force_col_wise": True,
        "verbose": -1,
    }
    labels = targets.argmax(axis=1) if output_count > 1 else targets[:, 0]
    booster = lightgbm.train(
        parameters, lightgbm.Dataset(values, labels), round_count, keep_training_booster=True
    )
    model = BoostedTrees(_parse_trees(booster.model_to_string()), output_count, is_classification)
    return model, booster.feature_importance("gain")


def _parse_trees(text: str) -> TreeRegressor:
    """Convert LightGBM's text format, in which child `~i` is leaf `i` and the root is node 0."""
    features, thresholds, left, right, leaf_values = (
        [np.fromstring(line, sep=" ") for line in re.findall(rf"\n{name}=(.*)", text)]
        for name in _TREE_FIELDS
    )
    leaf_counts = np.array([len(values) for values in leaf_values])
    split_counts = leaf_counts - 1
    # The splits of all trees come first, then the leaves of all trees.
    first_splits = np.cumsum(split_counts) - split_counts
    first_leaves = split_counts.sum() + np.cumsum(leaf_counts) - leaf_counts
    children = np.column_stack([np.concatenate(left), np.concatenate(right)]).astype(int)
    children = np.where(
        children < 0,
        ~children + np.repeat(first_leaves, split_counts)[:, None],
        children + np.repeat(first_splits, split_counts)[:, None],
    )
    padding = (0, leaf_counts.sum())
    return TreeRegressor(
        np.where(split_counts > 0, first_splits, first_leaves),
        np.pad(children, (padding, (0, 0)), constant_values=LEAF).astype(np.int32),
        np.pad(np.concatenate(features), padding).astype(np.int32),
        np.pad(np.concatenate(thresholds), padding),
        np.pad(np.concatenate(leaf_values), (split_counts.sum(), 0))[:, None],
    )
