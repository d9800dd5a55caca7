"""Calibration of the PLS model: the number of latent variables, its errors and its equations."""

from typing import Any

import numpy as np
import pandas as pd

from curator.discover.screening import pls
from curator.errors import InputError
from curator.learn.selection.splits import Split

MAX_LATENT_COUNT = 20  # latent variables tried unless more are requested
MIN_RMSECV_GAIN = 1e-9  # standard deviations; a smaller gain is rounding error
EXACT_FIT_RMSECV = 1e-6  # standard deviations; below it, residuals are rounding error
MAX_ROW_ERROR_FRACTION = 0.5  # of a target's squared error; a row above it is reported
MIN_ROWS_FOR_ERROR_NOTE = 20  # in fewer rows, one often dominates by chance


class Calibration:
    """A fitted PLS model. By default, latent variables are added while the pooled RMSECV falls."""

    def __init__(
        self, values: pd.DataFrame, targets: pd.DataFrame, latent_count: int | None
    ) -> None:
        x, y = values.to_numpy(), targets.to_numpy()
        max_count = min(len(x) - 2, x.shape[1])
        if latent_count is not None and not 1 <= latent_count <= max_count:
            shape = f"{len(x)} rows of {x.shape[1]} descriptors"
            remedy = f"Set `latent=` from 1 to {max_count}, or omit it."
            raise InputError(f"{shape} cannot give {latent_count} latent variables.", remedy)
        max_count = min(max_count, max(latent_count or 0, MAX_LATENT_COUNT))
        models = pls.fit_models(x, y, max_count)
        loo_predictions = pls.predict_leave_one_out(x, y, max_count)
        self.values, self.targets, self._target_stds = (
            values,
            targets,
            targets.std(ddof=0).to_numpy(),
        )
        # Both errors are latent counts x targets.
        self.rmsec = np.array([_compute_rmse(model.predict(x), y) for model in models])
        self.rmsecv = _compute_rmse(loo_predictions, y)
        pooled = self.pool_rmse(self.rmsecv)
        is_improving = pooled[:-1] > pooled[1:] + MIN_RMSECV_GAIN
        self.latent_count = latent_count or 1 + int(np.argmin([*is_improving, False]))
        self.model = models[self.latent_count - 1]
        self.loo_predictions = loo_predictions[self.latent_count - 1]

    def compute_held_out_rmse(self, splits: list[Split], test_values: pd.DataFrame) -> np.ndarray:
        """Cross-validate over `splits`, taking test rows' descriptors from `test_values`."""
        values, targets = self.values.to_numpy(), self.targets.to_numpy()
        predicted = np.empty_like(targets)
        for train, test in splits:
            model = pls.fit_models(values[train], targets[train], self.latent_count)[-1]
            predicted[test] = model.predict(test_values.to_numpy()[test])
        return _compute_rmse(predicted, targets)

    def pool_rmse(self, rmse: np.ndarray) -> np.ndarray:
        """Return the root mean square over the targets, each in its standard deviations."""
        return np.sqrt(np.square(rmse / self._target_stds).mean(axis=-1))

    def list_dominant_row_notes(self) -> list[str]:
        """Return a note if one row, likely an entry error, causes most of a target's RMSECV."""
        errors = (self.loo_predictions - self.targets) ** 2
        fractions = (errors / errors.sum()).max(axis=1)
        is_dominant = (
            len(errors) >= MIN_ROWS_FOR_ERROR_NOTE and fractions.max() > MAX_ROW_ERROR_FRACTION
        )
        if not is_dominant or self.pool_rmse(self.rmsecv).min() < EXACT_FIT_RMSECV:
            return []
        return [
            f"Row {fractions.idxmax()} alone makes {fractions.max():.0%} of a target's squared "
            "error in cross-validation. If it holds an entry error, `curator run` may find it."
        ]

    def to_dict(self) -> dict[str, Any]:
        """Return the scores and equations as model.json stores them."""
        row_count, stds = len(self.values), self._target_stds
        rmsec, rmsecv = self.rmsec[self.latent_count - 1], self.rmsecv[self.latent_count - 1]
        targets = {}
        for index, name in enumerate(self.targets.columns):
            slopes = self.model.coefficients[:, index].tolist()
            coefficients = dict(zip(self.values.columns, slopes, strict=True))
            intercept = float(self.model.intercepts[index])
            targets[name] = {
                "rmsec": float(rmsec[index]),
                "rmsecv": float(rmsecv[index]),
                "q2": float(1 - (rmsecv[index] / stds[index]) ** 2),
                "baseline_rmsecv": float(stds[index] * row_count / (row_count - 1)),
                "intercept": intercept,
                "coefficients": coefficients,
                "equation": _format_equation(name, intercept, coefficients),
            }
        trials = [
            {
                "latent_variables": index + 1,
                "rmsec": dict(zip(targets, self.rmsec[index].tolist(), strict=True)),
                "rmsecv": dict(zip(targets, self.rmsecv[index].tolist(), strict=True)),
                "pooled_rmsecv": pooled,
            }
            for index, pooled in enumerate(self.pool_rmse(self.rmsecv).tolist())
        ]
        return {
            "rows": row_count,
            "latent_variables": self.latent_count,
            "targets": targets,
            "tried": trials,
        }


def _compute_rmse(predicted: np.ndarray, targets: np.ndarray) -> np.ndarray:
    return np.sqrt(np.square(predicted - targets).mean(axis=-2))


def _format_equation(target: str, intercept: float, coefficients: dict[str, float]) -> str:
    def quote_name(name: str) -> str:
        return name if name.isidentifier() else f"`{name}`"

    terms = "".join(
        f" {'-' if slope < 0 else '+'} {abs(slope):.6g} * {quote_name(name)}"
        for name, slope in coefficients.items()
    )
    return f"{quote_name(target)} = {intercept:.6g}{terms}"
