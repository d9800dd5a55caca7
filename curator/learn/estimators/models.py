"""The model registry. Its hyperparameters assume scaled features and a standardized target."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
from scipy.stats import loguniform
from sklearn import ensemble, linear_model, neighbors, svm, tree
from sklearn.model_selection import ParameterSampler

from curator.errors import InputError, suggest_nearest_choice
from curator.learn.estimators.ensemble import fit_ensemble
from curator.learn.estimators.kernels import KernelMachine, MaternProcess
from curator.learn.estimators.relevance import RelevanceRidge

type Settings = dict[str, Any]
MAX_SOLVER_ITERATIONS = 200_000  # libsvm can take minutes on settings that the search will drop
MAX_NEWTON_COEFFICIENTS = 800  # bounds the size of the Hessian
_LBFGS_SOLVER = ("lbfgs", 200)  # name and max_iter
_NEWTON_SOLVER = ("newton-cholesky", 30)  # name and max_iter
OVERSAMPLING_FACTOR = 3  # spare samples replace duplicates


@dataclass(frozen=True)
class Model:
    """An estimator factory with its default hyperparameters and search space."""

    title: str
    build_estimator: Callable[..., Any]
    defaults: Settings
    """The first candidate of a search, and the only one without a search."""
    space: dict | list[dict]
    """The distributions to sample; a list of them is sampled round-robin."""
    max_row_count: int | None = None
    """Beyond this many rows it is fitted on a sample."""

    def sample_candidates(self, count: int, seed: int) -> list[Settings]:
        """Return up to `count` distinct hyperparameter settings, starting with the defaults."""
        spaces = self.space if isinstance(self.space, list) else [self.space]
        with warnings.catch_warnings(action="ignore"):  # of a space smaller than the count
            samples = [
                list(ParameterSampler(space, OVERSAMPLING_FACTOR * count, random_state=seed))
                for space in spaces
            ]
        unique_settings = [self.defaults]
        for sample in chain.from_iterable(zip(*samples, strict=True)):
            rounded = {
                name: float(f"{value:.3g}") if isinstance(value, float) else value
                for name, value in sample.items()
            }
            if rounded not in unique_settings:
                unique_settings.append(rounded)
        return unique_settings[:count]


class AdaptiveLogisticRegression(linear_model.LogisticRegression):
    """Logistic regression by Newton's method, which tolerates poor scaling, or L-BFGS if large."""

    def fit(self, values: np.ndarray, target: np.ndarray) -> AdaptiveLogisticRegression:
        is_small = values.shape[1] * target.max() <= MAX_NEWTON_COEFFICIENTS
        self.solver, self.max_iter = _NEWTON_SOLVER if is_small else _LBFGS_SOLVER
        return super().fit(values, target)


def _build_kernel_factory(machine: Any, **fixed: Any) -> Callable[..., KernelMachine]:
    def build_estimator(kernel: str, gamma: float = 1.0, **settings: Any) -> KernelMachine:
        return KernelMachine(machine(kernel="precomputed", **fixed, **settings), kernel, gamma)

    return build_estimator


def _define_neighbors(estimator_class: Any) -> Model:
    space = {"n_neighbors": [1, 2, 3, 5, 7, 10, 15, 25, 40], "weights": ["uniform", "distance"]}
    return Model(
        "Nearest neighbours",
        partial(estimator_class, algorithm="brute"),
        {"n_neighbors": 5},
        space,
        50_000,
    )


def _define_forest(estimator_class: Any, max_features: float | str) -> Model:
    space = {"max_features": ["sqrt", 0.2, 0.33, 0.5], "min_samples_leaf": [1, 2, 3, 5, 10]}
    defaults = {"max_features": max_features, "min_samples_leaf": 1}
    return Model("Random forest", estimator_class, defaults, space, 50_000)


def _define_boosting(estimator_class: Any) -> Model:
    space = {
        "learning_rate": loguniform(0.04, 0.25),
        "max_leaf_nodes": [4, 8, 16, 31],
        "min_samples_leaf": [2, 5, 10, 20],
        "max_features": [0.3, 0.6, 1.0],
    }
    return Model(
        "Gradient boosting",
        partial(estimator_class, early_stopping=False, max_bins=63),
        {"learning_rate": 0.1, "max_leaf_nodes": 16, "min_samples_leaf": 10},
        space,
    )


CLASSIFIERS = {
    "logistic-regression": Model(
        "Logistic regression",
        lambda C: AdaptiveLogisticRegression(alpha=1 / C),
        {"C": 30.0},
        {"C": loguniform(0.1, 1e5)},
    ),
    "decision-tree": Model(
        "Decision tree",
        tree.DecisionTreeClassifier,
        {"max_depth": None, "min_samples_leaf": 1},
        {
            "criterion": ["gini", "entropy"],
            "max_depth": [2, 4, 6, 8, 12, 16, None],
            "min_samples_leaf": [1, 2, 5, 10, 20],
        },
    ),
    "svm": Model(
        "SVM",
        _build_kernel_factory(
            svm.SVC, max_iter=MAX_SOLVER_ITERATIONS, decision_function_shape="ovo"
        ),
        {"kernel": "exponential", "C": 30.0, "gamma": 0.5},
        [
            {"kernel": ["exponential"], "C": loguniform(1, 300), "gamma": loguniform(0.1, 3)},
            {"kernel": ["laplacian"], "C": loguniform(8, 100), "gamma": loguniform(1, 4)},
            {"kernel": ["rbf"], "C": loguniform(1, 300), "gamma": loguniform(0.1, 10)},
            {"kernel": ["polynomial"], "C": loguniform(0.3, 100), "gamma": loguniform(0.1, 2)},
            {"kernel": ["linear"], "C": loguniform(0.3, 300)},
        ],
        6000,
    ),
    "knn": _define_neighbors(neighbors.KNeighborsClassifier),
    "perceptron": Model(
        "Perceptron",
        linear_model.Perceptron,
        {"penalty": None},
        {"penalty": ["l1", "l2"], "alpha": loguniform(1e-7, 1e-3)},
    ),
    "random-forest": _define_forest(ensemble.RandomForestClassifier, "sqrt"),
    "gradient-boosting": _define_boosting(ensemble.HistGradientBoostingClassifier),
}

REGRESSORS = {
    "lasso": Model(
        "LASSO",
        partial(linear_model.Lasso, precompute=True),
        {"alpha": 0.003},
        {"alpha": loguniform(1e-5, 0.1)},
    ),
    "ridge": Model("Ridge", linear_model.Ridge, {"alpha": 0.3}, {"alpha": loguniform(1e-5, 100)}),
    "gaussian-process": Model(
        "Gaussian process",
        MaternProcess,
        {"length_scale": 2.0, "noise": 0.03},
        {"length_scale": loguniform(0.3, 10), "noise": loguniform(1e-5, 1)},
        2500,
    ),
    "svr": Model(
        "SVR",
        _build_kernel_factory(svm.SVR, max_iter=MAX_SOLVER_ITERATIONS),
        {"kernel": "exponential", "C": 3.0, "gamma": 0.3, "epsilon": 0.05},
        {
            "kernel": ["exponential", "laplacian", "rbf"],
            "C": loguniform(0.3, 100),
            "gamma": loguniform(0.02, 5),
            "epsilon": loguniform(0.01, 0.2),
        },
        6000,
    ),
    "knn": _define_neighbors(neighbors.KNeighborsRegressor),
    "random-forest": _define_forest(ensemble.RandomForestRegressor, 0.33),
    # It weights its features and sets its ridge while fitting, and so needs no search.
    "kernel-ridge": Model("Kernel ridge", RelevanceRidge, {}, {}, 5000),
    "gradient-boosting": _define_boosting(ensemble.HistGradientBoostingRegressor),
}

MODELS = {"classification": CLASSIFIERS, "regression": REGRESSORS}
# It has no search: `selection.stacking` chooses its settings.
ENSEMBLE = Model("Ensemble", fit_ensemble, {}, {})
ENSEMBLE_NAME = "ensemble"
_DEFAULT_MODELS = {
    "classification": ["logistic-regression", "decision-tree", "svm"],
    "regression": ["ridge", "svr", "gradient-boosting"],
}
_ABBREVIATIONS = {
    "logistic": "logistic-regression",
    "tree": "decision-tree",
    "forest": "random-forest",
}


def resolve_models(
    names: str | Sequence[str] | None, task: str, has_ensemble: bool = False
) -> dict[str, Model]:
    """Return the models in `names`, the usual three if None, or every tuned one for `all`."""
    available = MODELS[task] | ({ENSEMBLE_NAME: ENSEMBLE} if has_ensemble else {})
    joined_names = names if isinstance(names, str) else ",".join(names or _DEFAULT_MODELS[task])
    selected = [
        _ABBREVIATIONS.get(name, name) for name in map(str.strip, joined_names.lower().split(","))
    ]
    if "all" in selected:
        selected = [*MODELS[task], *(name for name in selected if name == ENSEMBLE_NAME)]
    for name in selected:
        if name not in available and name in CLASSIFIERS | REGRESSORS:
            remedy = f"Choose from {', '.join(available)}, or change the task with `task=`."
            raise InputError(f"`{name}` is not a model for {task}.", remedy)
        if name not in available:
            raise InputError(
                f"There is no model `{name}`.", suggest_nearest_choice(name, available)
            )
    return {name: available[name] for name in selected}
