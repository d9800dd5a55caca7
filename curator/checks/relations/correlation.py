"""The rule kind `correlation`: an expected dependence between two columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import Field

from curator.checks.base import FittedCheck, RowCheck
from curator.checks.relations.association import Association, Method, compute_association
from curator.checks.rule import Rule
from curator.config.rule_spec import ScalarTextList
from curator.core.dataset import Dataset
from curator.core.findings import FLAG, NO_FINDINGS, NOTE, Findings
from curator.numerics.robust import estimate_location_and_scale

_MIN_ROW_COUNT = 6  # fewer pairs give no useful confidence interval
_OUTLIER_DISTANCE = 4.0  # robust standard deviations
_RANK_OUTLIER_DISTANCE = 3.0  # robust standard deviations; ranks have no long tails
_MIN_RESIDUAL_SCALE = 0.25  # standardized units; a tight trend must not make noise outlying
_MIN_INLIER_FRACTION = 0.7  # with more outliers, the rule itself is suspect
_MAX_UNRELATED_COEFFICIENT = 0.3  # the largest absolute coefficient that counts as no correlation
_MIN_SHIFT = 0.02  # the smallest change in the coefficient that is reported
_DECISIVE_SHIFT = 0.2  # the change in the coefficient at which outliers fail the rule
# Trimming improves any correlation a little, so the inliers' coefficient must reach these.
_MIN_TREND_IF_SATISFIED, _MIN_TREND_IF_VIOLATED = 0.8, 0.5
_CLAIMS = {
    "positive": "rise together",
    "negative": "move oppositely",
    "none": "be unrelated",
    "related": "be related",
}


class CorrelationRule(Rule, FittedCheck):
    """Two columns rise together, move oppositely or are unrelated, at 95% confidence. If a few
    rows cause a contradiction they are named; otherwise the rule gets one finding."""

    key = "correlation"
    is_statistical = True

    correlation: ScalarTextList = Field(min_length=2, max_length=2, description="The two columns.")
    expect: Literal["positive", "negative", "none", "related"] = Field(
        description="The expected dependence. `related` accepts any."
    )
    method: Method | None = Field(
        None, description="By default `spearman`, or `distance` where `related` is expected."
    )
    strength: float | None = Field(
        None,
        ge=0,
        le=1,
        description="The coefficient's minimum size; for `none` its maximum, by default 0.3.",
    )

    def get_required_columns(self) -> Sequence[str]:
        return self.correlation

    def validate_binding(self, examples: Dataset) -> None:
        self.require_numeric_columns(examples.schema, self.correlation)
        if self.method == "distance" and self.expect in ("positive", "negative"):
            problem = f"Rule `{self.name}` expects a sign, but distance correlation has none."
            raise self.location.build_error(
                problem, "Expect `related` or `none`, or use `spearman`."
            )

    def get_pairs(self, dataset: Dataset) -> tuple[np.ndarray, np.ndarray]:
        """Return the indices of the rows that have both values, and those values as (2, n)."""
        values = np.array(
            [dataset.get_unflagged_values(dataset.schema[name]) for name in self.correlation]
        )
        indices = np.flatnonzero(np.isfinite(values).all(axis=0))
        return indices, values[:, indices]

    def _is_satisfied_by(self, result: Association) -> bool:
        rises, falls = (result.significant and sign * result.value > 0 for sign in (1, -1))
        if self.expect == "none":
            max_coefficient = _MAX_UNRELATED_COEFFICIENT if self.strength is None else self.strength
            return not (rises or falls) or abs(result.value) <= max_coefficient
        by_expectation = {"positive": rises, "negative": falls, "related": rises or falls}
        return by_expectation[self.expect] and abs(result.value) >= (self.strength or 0)

    @np.errstate(all="ignore")
    def fit(self, sample: Dataset) -> tuple[RowCheck | None, Findings]:
        pairs = self.get_pairs(sample)[1]
        if pairs.shape[1] < _MIN_ROW_COUNT or not np.ptp(pairs, axis=1).all():
            return None, NO_FINDINGS
        method = self.method or ("distance" if self.expect == "related" else "spearman")
        overall = compute_association(pairs[0], pairs[1], method)
        columns = [sample.schema[name] for name in self.correlation]
        claim = f"{columns[0].label} and {columns[1].label} should {_CLAIMS[self.expect]}"
        measured = f"their {method.title()} correlation is {overall}"
        is_satisfied = self._is_satisfied_by(overall)
        row_check = _FittedCorrelationCheck(self, is_satisfied)
        sign = {"positive": 1, "negative": -1}.get(self.expect, 0)
        model = _OutlierModel.from_pairs(pairs, sign, by_rank=bool(sign) and method == "spearman")
        inliers = pairs[:, ~model.find_outliers(pairs)]
        row_count, inlier_count = pairs.shape[1], inliers.shape[1]
        if max(_MIN_INLIER_FRACTION * row_count, _MIN_ROW_COUNT) <= inlier_count < row_count:
            trimmed = compute_association(inliers[0], inliers[1], method)
            shift, trend = abs(trimmed.value - overall.value), abs(trimmed.value)
            min_trend = _MIN_TREND_IF_SATISFIED if is_satisfied else _MIN_TREND_IF_VIOLATED
            is_clear = trend >= min_trend if sign else shift >= _DECISIVE_SHIFT and not is_satisfied
            is_decisive = not is_satisfied or shift >= _DECISIVE_SHIFT
            if is_clear and self._is_satisfied_by(trimmed) and shift >= _MIN_SHIFT:
                outlier_count = row_count - inlier_count
                outlier_phrase = "it" if outlier_count == 1 else f"the {outlier_count} such rows"
                message = (
                    f"{claim}, but this row is far from the rest: {measured}, and "
                    f"{trimmed.value:.2f} without {outlier_phrase}. Check both cells."
                )
                is_satisfied = True
                row_check = _FittedCorrelationCheck(self, True, model, message, is_decisive)
                if is_decisive:
                    return row_check, NO_FINDINGS
        advice = "and no few rows are the cause: check the columns' meanings and units, or the rule"
        outcome, message = FLAG, f"{claim}, but {measured}, {advice}."
        if is_satisfied:
            outcome, message = NOTE, f"{claim}, and {measured}: the rule holds."
        related = {"columns": [column.header for column in columns]}
        return row_check, self.report_rows(sample, None, outcome, message=message, related=related)


@dataclass
class _OutlierModel:
    """Detects rows far from the expected trend or, without a trend, from the center."""

    sign: int
    sorted_pairs: np.ndarray | None  # the sample's two columns, where ranks are compared
    scales: np.ndarray
    residual_scale: tuple[float, float] = (0.0, 1.0)

    @classmethod
    def from_pairs(cls, pairs: np.ndarray, sign: int, by_rank: bool) -> _OutlierModel:
        scales = np.array([estimate_location_and_scale(values) for values in pairs])
        model = cls(sign, np.sort(pairs) if by_rank else None, scales)
        if sign:
            center, scale = estimate_location_and_scale(model._compute_residuals(pairs))
            model.residual_scale = center, max(scale, _MIN_RESIDUAL_SCALE)
        return model

    def _compute_residuals(self, pairs: np.ndarray) -> np.ndarray:
        if self.sorted_pairs is None:
            x, y = (pairs - self.scales[:, :1]) / self.scales[:, 1:]
        else:
            x, y = (
                np.sqrt(3)
                * (reference.searchsorted(values) + reference.searchsorted(values, "right"))
                / len(reference)
                for reference, values in zip(self.sorted_pairs, pairs, strict=True)
            )
        return x - self.sign * y if self.sign else np.hypot(x, y)

    def find_outliers(self, pairs: np.ndarray) -> np.ndarray:
        center, scale = self.residual_scale
        threshold = _OUTLIER_DISTANCE if self.sorted_pairs is None else _RANK_OUTLIER_DISTANCE
        return np.abs(self._compute_residuals(pairs) - center) > threshold * scale


@dataclass
class _FittedCorrelationCheck(RowCheck):
    """Counts the rows of a fitted correlation rule, and reports its outliers."""

    stage = "relation"

    rule: CorrelationRule
    is_satisfied: bool  # for the inliers
    outlier_model: _OutlierModel | None = None
    message: str = ""
    is_decisive: bool = False

    @np.errstate(all="ignore")
    def check_rows(self, dataset: Dataset) -> Findings:
        rule, (indices, pairs) = self.rule, self.rule.get_pairs(dataset)
        if self.outlier_model is None:
            return rule.count_rows(len(indices), 0 if self.is_satisfied else len(indices))
        outliers = indices[self.outlier_model.find_outliers(pairs)]
        related = {"columns": [dataset.schema[name].header for name in rule.correlation]}
        details = {"message": self.message, "related": related}
        if self.is_decisive:
            findings = rule.report_failures(dataset, None, outliers, **details)
        else:
            findings = rule.report_rows(dataset, outliers, NOTE, **details)
        return findings + rule.count_rows(len(indices), len(outliers) * self.is_decisive)
