"""Prediction for a library in blocks, detection of extrapolations, and Pareto ranking."""

from collections.abc import Mapping

import moocore
import numpy as np
import pandas as pd

from curator._utils.parallel import parallel_map_with_progress
from curator.discover.screening.calibration import Calibration
from curator.discover.screening.candidates import DescriptorSources
from curator.discover.screening.library import Library

BLOCK_SIZE = 20_000  # compounds whose dense features are in memory at once, per thread
RANGE_MARGIN = 0.001  # fraction of a training range, so that rounding is no extrapolation
SIGNIFICANT_DIGITS = 7  # further digits differ between machines


class ExtrapolationDetector:
    """Tests rows against the training ranges and the training maximum of Hotelling's T²."""

    def __init__(self, calibration: Calibration) -> None:
        values, targets = calibration.values, calibration.targets
        self.model = calibration.model
        self.low, self.high = np.quantile(values, [0, 1], axis=0)
        self.max_t_squared = self.model.compute_t_squared(values.to_numpy()).max()
        self.is_positive_target = (targets > 0).all().to_numpy()
        sides = ("below", "above")
        self.reasons = [
            "",
            *(f"{name} {side} the training range" for name in values for side in sides),
            "an unusual combination of descriptors",
            *(f"{name} predicted below zero" for name in targets),
            "an element not seen in training",
        ]

    def find_reason_codes(
        self, values: np.ndarray, predicted: np.ndarray, has_unseen_element: np.ndarray
    ) -> np.ndarray:
        """Return each row's index in `reasons`; 0 means no extrapolation."""
        offsets = (values - (self.low + self.high) / 2) / ((self.high - self.low) / 2)
        farthest = np.abs(offsets).argmax(axis=1)
        offsets = offsets[np.arange(len(values)), farthest]
        is_negative = (predicted < 0) & self.is_positive_target
        is_distant = self.model.compute_t_squared(values) > self.max_t_squared * (1 + RANGE_MARGIN)
        distant_code = 1 + 2 * values.shape[1]
        cases = [
            (has_unseen_element, len(self.reasons) - 1),
            (is_negative.any(axis=1), distant_code + 1 + is_negative.argmax(axis=1)),
            (np.abs(offsets) > 1 + 2 * RANGE_MARGIN, 1 + 2 * farthest + (offsets > 0)),
            (is_distant, distant_code),
        ]
        return np.select(*zip(*cases, strict=True))


def rank_library(
    library: Library,
    calibration: Calibration,
    sources: DescriptorSources,
    goals: Mapping[str, int],
    inside: bool,
) -> tuple[Library, pd.DataFrame]:
    """Return the compounds that can be predicted, and their ranked table.

    `goals` maps a target to 1 (maximize) or -1 (minimize); `inside` drops extrapolations.
    """
    detector, names = ExtrapolationDetector(calibration), list(calibration.values.columns)
    derived_indices = [names.index(name) for name in sources.surrogates]

    def predict_block(start: int) -> tuple[np.ndarray, ...]:
        values, has_unseen_element = sources.compute_descriptors(
            library, slice(start, start + BLOCK_SIZE)
        )
        predicted, is_missing = calibration.model.predict(values), np.isnan(values)
        first_missing = np.where(is_missing.any(axis=1), is_missing.argmax(axis=1), -1)
        codes = detector.find_reason_codes(values, predicted, has_unseen_element)
        return predicted, values[:, derived_indices], codes, first_missing

    starts = range(0, len(library.indices), BLOCK_SIZE)
    blocks = parallel_map_with_progress(predict_block, starts, "Screening")
    predicted, derived, codes, first_missing = map(np.concatenate, zip(*blocks, strict=True))
    kept = np.arange(len(codes))
    filters = [
        (first_missing == index, f"no value of `{names[index]}`")
        for index in np.unique(first_missing[first_missing >= 0])
    ]
    for mask, reason in [*filters, (inside & (codes > 0), "extrapolation")]:
        library, kept = library.drop_rows(mask[kept], reason), kept[~mask[kept]]
    predictions = _round_columns(predicted[kept], calibration.targets)
    ranks = _rank_predictions(predictions, goals, calibration.targets)
    order = ranks.index.to_numpy()
    codes = codes[kept[order]]
    parts = [
        pd.DataFrame({"rank": np.arange(1, len(order) + 1)}),
        predictions.take(order).add_prefix("predicted_"),
        ranks,
        pd.DataFrame({"extrapolation": codes > 0}),
        pd.DataFrame({"outside": pd.array(detector.reasons, dtype="str").take(codes)}),
    ]
    renames = {name: f"{name} (input)" for part in parts for name in part.columns}
    parts.insert(1, library.get_display_columns(library.indices[order]).rename(columns=renames))
    descriptors = _round_columns(derived[kept[order]], calibration.values.iloc[:, derived_indices])
    parts.append(descriptors.rename(columns=renames))
    return library, pd.concat([part.set_axis(pd.RangeIndex(len(order))) for part in parts], axis=1)


def _rank_predictions(
    predictions: pd.DataFrame, goals: Mapping[str, int], targets: pd.DataFrame
) -> pd.DataFrame:
    """Order rows best first: the Pareto front, then the rest, each by mean standardized gain."""
    names, signs = list(goals), np.array(list(goals.values()))
    means, stds = targets[names].mean().to_numpy(), targets[names].std().to_numpy()
    gains = signs * (predictions[names].to_numpy() - means) / stds
    if len(names) > 1:
        is_pareto = moocore.is_nondominated(gains, maximise=True, keep_weakly=True)
    else:
        is_pareto = gains[:, 0] == gains.max()
    scores = gains.mean(axis=1).round(6) + 0.0  # adding 0.0 turns -0.0 into 0.0
    ranks = pd.DataFrame(gains, columns=names).rank(method="min", ascending=False).astype(int)
    table = ranks.add_prefix("rank_").assign(score=scores, pareto=is_pareto)
    return table.take(np.argsort(-scores - is_pareto * (np.ptp(scores) + 1), kind="stable"))


def _round_columns(values: np.ndarray, training: pd.DataFrame) -> pd.DataFrame:
    """Round each column to SIGNIFICANT_DIGITS of its largest magnitude in `training`."""
    exponents = np.floor(np.log10(training.abs().max().to_numpy())).astype(int)
    columns = zip(training.columns, values.T, SIGNIFICANT_DIGITS - 1 - exponents, strict=True)
    return pd.DataFrame({name: column.round(decimals) + 0.0 for name, column, decimals in columns})
