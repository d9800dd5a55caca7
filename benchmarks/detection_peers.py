"""Baseline detectors that score every cell; the benchmark flags as many as it corrupted."""

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor, IsolationForest
from sklearn.neighbors import LocalOutlierFactor
from sklearn.svm import OneClassSVM


def _scale_robustly(numbers: pd.DataFrame) -> np.ndarray:
    spread = numbers.quantile(0.75) - numbers.quantile(0.25)
    return ((numbers - numbers.median()) / spread.where(spread > 0, numbers.std())).fillna(0).values


def _assign_to_extreme_cell(z: np.ndarray, row_scores: np.ndarray) -> np.ndarray:
    extreme = np.abs(z).argmax(axis=1)[:, None] == np.arange(z.shape[1])
    return np.where(extreme, row_scores[:, None], -np.inf)


def score_robust_z(numbers: pd.DataFrame) -> np.ndarray:
    return np.abs(_scale_robustly(numbers))


def score_isolation_forest(numbers: pd.DataFrame) -> np.ndarray:
    z = _scale_robustly(numbers)
    return _assign_to_extreme_cell(z, -IsolationForest(random_state=0).fit(z).score_samples(z))


def score_one_class_svm(numbers: pd.DataFrame) -> np.ndarray:
    z = _scale_robustly(numbers)
    return _assign_to_extreme_cell(z, -OneClassSVM(nu=0.1, gamma="auto").fit(z).score_samples(z))


def score_local_outlier_factor(numbers: pd.DataFrame) -> np.ndarray:
    z = _scale_robustly(numbers)
    return _assign_to_extreme_cell(z, -LocalOutlierFactor().fit(z).negative_outlier_factor_)


def score_forest_residuals(numbers: pd.DataFrame) -> np.ndarray:
    """Each column predicted from the others, out of bag."""
    z = _scale_robustly(numbers)
    clipped, residuals = np.clip(z, -5, 5), np.zeros_like(z)
    for index in range(z.shape[1]):
        predictors = np.column_stack([np.delete(clipped, index, axis=1), np.zeros(len(z))])
        forest = ExtraTreesRegressor(
            40, max_features=0.5, min_samples_leaf=2, bootstrap=True, oob_score=True, random_state=0
        )
        residuals[:, index] = np.abs(
            z[:, index] - forest.fit(predictors, clipped[:, index]).oob_prediction_
        )
    return residuals / (np.quantile(residuals, 0.9, axis=0) + 1e-3)


PEERS = {
    "forest residuals": score_forest_residuals,
    "local outlier factor": score_local_outlier_factor,
    "robust z (box plot)": score_robust_z,
    "one-class SVM": score_one_class_svm,
    "Isolation Forest": score_isolation_forest,
}
