"""The default model: weighted means of several learners, adapted to the shape of the target."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.stats import skew

from curator.learn.estimators.kernels import BLOCK_ROW_COUNT
from curator.learn.estimators.members import MEMBERS, MemberData

MIN_ZERO_FRACTION = 0.1  # of the rows; fewer zeros are regressed like any other value
MIN_STAGE_ROWS = 20  # zeros and other values, for a classifier between them
# The prediction rises from 0 to the regressed value between these probabilities of a non-zero
# value. That follows the median, which minimizes the absolute error.
NONZERO_RAMP = (0.4, 0.7)
POWERS = (1.0, 0.5, 0.0)  # of the target; 0 stands for the logarithm
MAX_SKEWNESS = 0.75  # the first of POWERS that brings the target below it is used
MIN_IMBALANCE_RATIO = 1.5  # of the largest class to the smallest, for balanced decisions
MAX_CLASS_WEIGHT = 20  # bounds the false alarms that a very rare class can cause

type Weights = Mapping[str, float]


@dataclass
class Blend:
    """A weighted mean of members. Member `i` has learned the target to the power `powers[i]`."""

    members: list[Any]
    weights: list[float]
    powers: list[float]
    centers: list[float]
    scales: list[float]

    def predict_members(self, values: np.ndarray) -> np.ndarray:
        """Return members x rows x outputs."""
        blocks = np.array_split(values.astype(np.float32), len(values) // BLOCK_ROW_COUNT + 1)
        return np.array(
            [
                _invert_power(
                    np.concatenate([member.predict(block) for block in blocks]) * scale + center,
                    power,
                )
                for member, power, center, scale in zip(
                    self.members, self.powers, self.centers, self.scales, strict=True
                )
            ]
        )

    def predict(self, values: np.ndarray) -> np.ndarray:
        return np.tensordot(self.weights, self.predict_members(values), 1)


@dataclass
class Ensemble:
    """A classifier, a regressor, or both for a target with a mass at zero."""

    classifier: Blend | None
    regressor: Blend | None
    class_weights: np.ndarray | None  # factors on the probabilities when a class is chosen
    lower_limit: float | None  # 0 if no training target is negative
    gains: np.ndarray  # each feature's share of the boosting gain

    @property
    def classes_(self) -> np.ndarray:
        assert self.class_weights is not None
        return np.arange(len(self.class_weights))

    def predict_proba(self, values: np.ndarray) -> np.ndarray:
        assert self.classifier is not None
        return convert_to_probabilities(self.classifier.predict(values))

    def predict(self, values: np.ndarray) -> np.ndarray:
        assert self.regressor is not None
        nonzero = self.classifier.predict(values) if self.classifier else None
        return combine_stages(self.regressor.predict(values), nonzero, self.lower_limit)


def convert_to_probabilities(outputs: np.ndarray) -> np.ndarray:
    """Turn a classifier's outputs into rows x classes probabilities."""
    outputs = outputs.clip(0, 1)
    if outputs.shape[1] == 1:
        return np.hstack([1 - outputs, outputs])
    return outputs / outputs.sum(axis=1, keepdims=True).clip(min=np.finfo(float).tiny)


def combine_stages(
    regressed: np.ndarray, nonzero: np.ndarray | None, lower_limit: float | None
) -> np.ndarray:
    """Return the predictions, given the outputs of the regressor and the zero classifier."""
    factor = 1 if nonzero is None else np.interp(nonzero[:, 0], NONZERO_RAMP, (0, 1))
    return regressed[:, 0].clip(min=lower_limit) * factor + 0.0


def get_lower_limit(target: np.ndarray) -> float | None:
    return 0.0 if target.min() >= 0 else None


def has_zero_mass(target: np.ndarray) -> bool:
    zero_count = int((target == 0).sum())
    return (
        zero_count >= MIN_ZERO_FRACTION * len(target)
        and min(zero_count, len(target) - zero_count) >= MIN_STAGE_ROWS
    )


def compute_class_weights(target: np.ndarray, class_count: int) -> np.ndarray:
    """Return the inverse class frequencies, which maximize balanced accuracy; 1 if balanced."""
    counts = np.bincount(target, minlength=class_count)
    weights = np.minimum(counts.max() / counts.clip(min=1), MAX_CLASS_WEIGHT)
    return weights if weights.max() >= MIN_IMBALANCE_RATIO else np.ones(class_count)


def encode_classes(target: np.ndarray, class_count: int) -> np.ndarray:
    """Return an indicator column for each class, or of two classes for the second alone."""
    indicators = np.eye(class_count)[target.astype(int)]
    return indicators[:, 1:] if class_count == 2 else indicators


def fit_ensemble(
    values: np.ndarray,
    target: np.ndarray,
    class_count: int,
    raw_columns: np.ndarray,
    seed: int,
    *,
    classifier: Weights | None = None,
    regressor: Weights | None = None,
    effort: float = 1,
) -> Ensemble:
    """Fit the members that `classifier` and `regressor` weight, on scaled `values`."""
    values, gains = values.astype(np.float32), np.zeros(values.shape[1])
    blends: list[Blend | None] = []
    for is_classification, weights in ((True, classifier), (False, regressor)):
        if not weights:
            blends.append(None)
            continue
        if is_classification:
            labels = target if class_count else target != 0
            rows, targets = ..., encode_classes(labels, class_count or 2)
        else:
            rows = target != 0 if classifier and target.any() else ...
            targets = target[rows][:, None]
        data = MemberData(values[rows], targets, is_classification, raw_columns, seed, effort)
        blend, stage_gains = _fit_blend(data, weights)
        blends.append(blend)
        gains += stage_gains / (stage_gains.sum() or 1)
    if class_count:
        return Ensemble(blends[0], None, compute_class_weights(target, class_count), None, gains)
    return Ensemble(blends[0], blends[1], None, get_lower_limit(target), gains)


def _fit_blend(data: MemberData, weights: Weights) -> tuple[Blend, np.ndarray]:
    """Fit the members in `weights`; return their blend and the features' boosting gains."""
    blend = Blend([], list(weights.values()), [], [], [])
    shared_power = 1.0 if data.is_classification else _choose_power(data.targets[:, 0])
    scaled = {power: _standardize_targets(data, power) for power in {1.0, shared_power}}
    for name in weights:
        power = 1.0 if name == "linear" else shared_power  # a power would bend a linear relation
        member_data, center, scale = scaled[power]
        blend.members.append(MEMBERS[name](member_data))
        blend.powers.append(power)
        blend.centers.append(center)
        blend.scales.append(scale)
    return blend, scaled[shared_power][0].boosting[1]


def _standardize_targets(data: MemberData, power: float) -> tuple[MemberData, float, float]:
    if data.is_classification:
        return data, 0.0, 1.0
    targets = _apply_power(data.targets, power)
    center, scale = float(targets.mean()), float(targets.std()) or 1.0
    return replace(data, targets=(targets - center) / scale), center, scale


def _choose_power(target: np.ndarray) -> float:
    """Return the mildest of POWERS that removes the right skew of a non-negative `target`."""
    usable = POWERS if target.min() > 0 else POWERS[:-1] if target.min() == 0 else POWERS[:1]
    suitable = (power for power in usable if not skew(_apply_power(target, power)) > MAX_SKEWNESS)
    return next(suitable, usable[-1])


def _apply_power(values: np.ndarray, power: float) -> np.ndarray:
    return values**power if power else np.log(values)


def _invert_power(values: np.ndarray, power: float) -> np.ndarray:
    if power == 1:
        return values
    return values.clip(min=0) ** (1 / power) if power else np.exp(values)
