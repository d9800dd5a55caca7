"""The stored model: feature specification, estimator, calibration and domain."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from curator.learn.features.feature_matrix import FeatureSpec
from curator.learn.persistence.domain import Domain
from curator.learn.selection.fitting import FittedModel, Samples
from curator.learn.selection.search import HeldOutPredictions

MODEL_FILE = "model.skops"
COVERAGE = 0.9  # fraction of cross-validated errors inside the prediction interval
CONFIDENCE_DECIMALS = 3  # more would overstate the calibration


@dataclass
class Calibration:
    """Platt scaling of class margins, or a conformal error bound, from cross-validation."""

    slope: float = 0.0
    intercept: float = 0.0
    error_bound: float = 0.0  # the COVERAGE quantile of the absolute error

    @classmethod
    def from_validation(cls, samples: Samples, trial: HeldOutPredictions) -> Calibration:
        losses = samples.compute_losses(trial.rows, trial.predicted)
        if not samples.class_count:
            error_bound = np.quantile(np.sqrt(losses), COVERAGE, method="higher")
            return cls(error_bound=float(error_bound * trial.error_ratio))
        # Two pseudo-observations, one correct and one wrong, keep the probability below 1.
        margin_std, mean_margin = trial.margins.std() or 1.0, trial.margins.mean()
        margins = np.append(trial.margins, [mean_margin, mean_margin]) / margin_std
        regression = LogisticRegression().fit(
            margins[:, None], np.append(losses == 0, [True, False])
        )
        return cls(float(regression.coef_[0, 0] / margin_std), float(regression.intercept_[0]))

    def compute_confidence(self, margins: np.ndarray) -> np.ndarray:
        """Return the probability that a prediction with each of `margins` is correct."""
        return expit(self.slope * margins + self.intercept).round(CONFIDENCE_DECIMALS)


@dataclass
class Predictor:
    target: str
    classes: list[str]
    log: bool
    spec: FeatureSpec
    fitted: FittedModel
    calibration: Calibration
    domain: Domain
    lower_limit: float | None  # 0 if no training target is negative

    def predict(self, features: pd.DataFrame) -> pd.DataFrame:
        predicted, margins = self.fitted.predict_with_margins(features.to_numpy())
        if self.classes:
            columns = {
                "predicted": np.array(self.classes)[predicted],
                "confidence": self.calibration.compute_confidence(margins),
            }
        else:
            # The first files of format 2 hold the limit in their ensemble alone.
            lower_limit = getattr(self.fitted.estimator, "lower_limit", self.lower_limit)
            lower_limit = None if self.log else lower_limit
            predicted, error_bound = predicted.clip(min=lower_limit), self.calibration.error_bound
            columns = {
                "predicted": predicted,
                "low": (predicted - error_bound).clip(min=lower_limit),
                "high": predicted + error_bound,
            }
            columns = {
                name: round_significant(10**values if self.log else values)
                for name, values in columns.items()
            }
        return pd.DataFrame(columns, features.index)


def round_significant(values: np.ndarray) -> np.ndarray:
    """Round to eight significant digits; further digits differ between machines."""
    return np.char.mod("%.8g", values).astype(float)
