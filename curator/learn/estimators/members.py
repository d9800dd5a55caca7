"""The learners of the default ensemble. Each is fitted once, without search, to plain arrays.

All of them regress a matrix of targets: one column for numbers or two classes, and an indicator
column for each class if there are more.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import sklearn
from scipy.linalg import cho_solve
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.tree import ExtraTreeRegressor

from curator._utils.parallel import parallel_map
from curator.learn.estimators.boosting import BoostedTrees, fit_boosted_trees
from curator.learn.estimators.kernels import (
    DISTANCE_SAMPLE_SIZE,
    MAX_EXPONENT,
    factorize_kernel_matrix,
)
from curator.learn.estimators.relevance import RelevanceKernel, tune_kernel
from curator.learn.estimators.trees import TreeRegressor

# By boosting gain, at these efforts and interpolated; the kernel's cost is proportional to it.
SELECTED_FEATURE_COUNTS = {2: 64, 4: 160}
GAIN_EXPONENT = 0.25  # turns a feature's gain into its weight in the Laplacian kernel
MAX_KERNEL_ROWS = 2500  # the fit is cubic in the rows
# Above these row counts, for numbers and for classes, a member costs more than it adds.
MAX_MEMBER_ROWS = {
    "extra trees on raw features": (np.inf, 1000),
    "Laplacian kernel": (10_000, 1000),
    "Gaussian process": (400, 0),
}
KERNEL_RIDGES = {False: 0.01, True: 0.03}  # for numbers and for classes
LINEAR_RIDGES = np.logspace(-8, 1, 19)  # per row, as the features' variances sum to 1
GCV_INFLATION = 1.4  # of the degrees of freedom; plain GCV overfits (Kim and Gu 2004)
TREE_COUNT_RANGE = (30, 100)
TREE_ROW_BUDGET = 100_000  # rows times trees, within TREE_COUNT_RANGE
MAX_TREE_ROWS = 6000  # each tree is grown on its own sample; bounds the size of the model file
SELECTED_SPLIT_FRACTION = 0.3  # of the selected features, tried at each split
MAX_RAW_SPLIT_FEATURES = 16  # raw features tried at each split
TRIMMED_FRACTION = 0.15  # of the trees' predictions at each end; resists a wrong target


@dataclass
class MemberData:
    """The training rows of the members, with the results that several of them share."""

    values: np.ndarray  # scaled, in single precision
    targets: np.ndarray  # rows x outputs
    is_classification: bool
    raw_columns: np.ndarray  # element fractions and table columns, without derived descriptors
    seed: int
    effort: float  # a factor on the default cost

    @cached_property
    def boosting(self) -> tuple[BoostedTrees, np.ndarray]:
        """The boosted trees, and each feature's gain in them."""
        return fit_boosted_trees(
            self.values, self.targets, self.is_classification, self.seed, self.effort
        )

    @cached_property
    def selected_columns(self) -> np.ndarray:
        counts = SELECTED_FEATURE_COUNTS
        count = int(np.interp(self.effort, list(counts), list(counts.values())))
        return np.argsort(-self.boosting[1], kind="stable")[:count]

    def sample_rows(self, max_count: float, offset: int = 0) -> np.ndarray:
        rng, row_count = np.random.default_rng([self.seed, offset]), len(self.values)
        return np.sort(rng.choice(row_count, min(int(max_count), row_count), replace=False))


@dataclass
class ExtraTrees:
    """The trimmed mean of extremely randomized trees."""

    columns: np.ndarray
    trees: TreeRegressor
    trimmed_fraction: float

    def predict(self, values: np.ndarray) -> np.ndarray:
        leaves = np.sort(self.trees.get_leaf_values(values[:, self.columns]), axis=1)
        trimmed_count = int(self.trimmed_fraction * leaves.shape[1])
        return leaves[:, trimmed_count : leaves.shape[1] - trimmed_count].mean(axis=1, dtype=float)


@dataclass
class KernelRidge:
    """Kernel ridge regression on weighted columns, with a Laplacian or a Matérn kernel."""

    columns: np.ndarray
    weights: np.ndarray
    is_smooth: bool
    rows: np.ndarray
    coefficients: np.ndarray
    intercepts: np.ndarray

    def predict(self, values: np.ndarray) -> np.ndarray:
        kernel = RelevanceKernel(self.is_smooth, self.weights)
        matrix = _compute_kernel(kernel, values[:, self.columns], self.rows)
        return matrix @ self.coefficients + self.intercepts


@dataclass
class LinearRidge:
    coefficients: np.ndarray
    intercepts: np.ndarray

    def predict(self, values: np.ndarray) -> np.ndarray:
        return values @ self.coefficients + self.intercepts


def _fit_extra_trees(data: MemberData, columns: np.ndarray, split_count: int) -> ExtraTrees:
    values = data.values.take(columns, axis=1)
    values = values if len(values) > MAX_TREE_ROWS else np.asfortranarray(values)
    tree_count = data.effort * np.clip(TREE_ROW_BUDGET / len(values), *TREE_COUNT_RANGE)

    def grow_tree(index: int) -> dict[str, np.ndarray]:
        sample, targets = values, data.targets
        if len(values) > MAX_TREE_ROWS:
            rows = data.sample_rows(MAX_TREE_ROWS, index)
            sample, targets = np.asfortranarray(values[rows]), targets[rows]
        random_state = np.random.RandomState(np.random.PCG64([data.seed, index]))
        tree = ExtraTreeRegressor(max_features=split_count, random_state=random_state)
        with sklearn.config_context(skip_parameter_validation=True):
            state = tree.fit(sample, targets, check_input=False).tree_.__getstate__()
        is_leaf = state["nodes"]["left_child"] < 0
        # Zeros in the inner nodes, which are never read, make the file smaller.
        leaf_values = (state["values"].transpose(0, 2, 1) * is_leaf[:, None, None]).astype("f")
        return {"nodes": state["nodes"], "values": leaf_values}

    # A fit of higher effort outlasts those beside it, and can use the cores that they leave.
    work_size = len(values) * int(tree_count) if data.effort > 1 else 0
    states = parallel_map(grow_tree, range(int(tree_count)), work_size)
    trimmed_fraction = 0 if data.is_classification else TRIMMED_FRACTION
    trees = TreeRegressor.from_states(states)
    # Rounded down, single-precision thresholds split single-precision values in the same way.
    rounded = trees.thresholds.astype(np.float32)
    trees.thresholds = np.where(rounded > trees.thresholds, np.nextafter(rounded, -np.inf), rounded)
    return ExtraTrees(columns, trees, trimmed_fraction)


def _fit_selected_trees(data: MemberData) -> ExtraTrees:
    columns = data.selected_columns
    split_count = max(int(SELECTED_SPLIT_FRACTION * len(columns)), 1)
    if data.is_classification:  # class boundaries are local: a feature of low gain may draw one
        columns = np.arange(data.values.shape[1])
    return _fit_extra_trees(data, columns, split_count)


def _fit_raw_trees(data: MemberData) -> ExtraTrees:
    columns = data.raw_columns
    return _fit_extra_trees(data, columns, min(len(columns), MAX_RAW_SPLIT_FEATURES))


def _compute_kernel(kernel: RelevanceKernel, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Evaluate `kernel`; a Laplacian one in single precision, which its ridge makes safe."""
    if kernel.is_smooth:
        return kernel(left, right)
    weights = kernel.weights / np.sqrt(len(kernel.weights))
    if left is right:
        distances = squareform(pdist(left * weights, "cityblock").astype(np.float32))
    else:
        distances = cdist(left * weights, right * weights, "cityblock").astype(np.float32)
    np.negative(distances.clip(max=MAX_EXPONENT, out=distances), out=distances)
    return np.exp(distances, out=distances)


def _solve_kernel_ridge(
    data: MemberData, columns: np.ndarray, kernel: RelevanceKernel
) -> KernelRidge:
    sampled = data.sample_rows(MAX_KERNEL_ROWS * np.cbrt(data.effort))
    rows, targets = data.values[np.ix_(sampled, columns)], data.targets[sampled]
    lower = factorize_kernel_matrix(_compute_kernel(kernel, rows, rows), kernel.ridge)
    intercepts = targets.mean(axis=0)
    coefficients = cho_solve(
        (lower, True), (targets - intercepts).astype(lower.dtype), check_finite=False
    )
    return KernelRidge(columns, kernel.weights, kernel.is_smooth, rows, coefficients, intercepts)


def _fit_laplacian_kernel(data: MemberData) -> KernelRidge:
    columns = data.selected_columns
    values, gains = data.values[:, columns], data.boosting[1][columns]
    spread = values.std(axis=0, dtype=float)
    weights = (gains if gains.any() else 1) ** GAIN_EXPONENT / np.where(spread > 0, spread, np.inf)
    sample = values[data.sample_rows(DISTANCE_SAMPLE_SIZE)] * weights
    mean_distance = cdist(sample, sample, "cityblock").mean() or 1
    weights *= np.sqrt(len(columns)) / mean_distance
    kernel = RelevanceKernel(False, weights, KERNEL_RIDGES[data.is_classification])
    return _solve_kernel_ridge(data, columns, kernel)


def _fit_gaussian_process(data: MemberData) -> KernelRidge:
    kernel = tune_kernel(data.values.astype(float), data.targets[:, 0])
    return _solve_kernel_ridge(data, np.arange(data.values.shape[1]), kernel)


def _fit_linear_ridge(data: MemberData) -> LinearRidge:
    """Choose the ridge by generalized cross-validation, from one eigendecomposition."""
    center, intercepts = data.values.mean(axis=0, dtype=float), data.targets.mean(axis=0)
    values, targets = data.values - center, data.targets - intercepts
    eigenvalues, vectors = np.linalg.eigh(values.T @ values)
    eigenvalues, projections = eigenvalues.clip(min=0), vectors.T @ (values.T @ targets)
    inverses = 1 / (eigenvalues + len(values) * LINEAR_RIDGES[:, None])
    explained = (inverses * (2 - eigenvalues * inverses)) @ (projections**2).sum(axis=1)
    freedom = len(values) - 1 - GCV_INFLATION * inverses @ eigenvalues
    errors = np.where(freedom > 1, ((targets**2).sum() - explained) / freedom**2, np.inf)
    best = len(errors) - 1 - errors[::-1].argmin()
    coefficients = vectors @ (inverses[best][:, None] * projections)
    return LinearRidge(coefficients, intercepts - center @ coefficients)


MEMBERS: dict[str, Callable[[MemberData], Any]] = {
    "boosting": lambda data: data.boosting[0],
    "extra trees": _fit_selected_trees,
    "extra trees on raw features": _fit_raw_trees,
    "Laplacian kernel": _fit_laplacian_kernel,
    "Gaussian process": _fit_gaussian_process,
    "linear": _fit_linear_ridge,
}


def list_members(row_count: int, is_classification: bool, effort: float) -> list[str]:
    """Return the names of the members that are worth their cost on `row_count` rows."""
    limits = {name: counts[is_classification] for name, counts in MAX_MEMBER_ROWS.items()}
    return [name for name in MEMBERS if row_count <= limits.get(name, np.inf) * effort]
