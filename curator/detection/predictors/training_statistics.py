"""The training rows and the column statistics that all predictors share."""

from dataclasses import replace

import numpy as np

from curator.detection.equations.discovery import ProposalCache, discover_relations
from curator.detection.equations.equation import Equation
from curator.detection.features.feature_builder import FeatureBuilder
from curator.detection.features.groupings import Grouping, GroupingSearch
from curator.detection.features.rows import FeatureBatch
from curator.numerics.precision import Precision

DONOR_COUNT = 4  # most correlated columns from which a missing cell may be imputed
CORRELATION_ROW_COUNT = 3000  # rows sampled for correlations and equations
PRECISION_ROW_COUNT = 1000  # rows sampled for a column's precision
MIN_PAIR_COUNT = 10  # complete rows needed for a correlation
NARROW_COLUMN_COUNT = 20  # up to this width every numeric column ranks first
TOP_FEATURE_COUNT = 8  # most correlated features, which always rank first
EQUALITY_ROW_COUNT = 600  # rows sampled to find equal columns
MIN_EQUAL_FRACTION = 0.04  # of rows, beyond random agreement
MIN_EQUATION_CORRELATION = 0.85  # for a composition feature to enter the equation search


class TrainingStatistics:
    """The training features with their correlations, groupings and equations."""

    def __init__(
        self,
        builder: FeatureBuilder,
        features: FeatureBatch,
        seed: int,
        proposal_cache: ProposalCache | None,
        equations: list[Equation] | None = None,
    ) -> None:
        self.builder, self.features = builder, features
        self._factorized_rows: dict[Grouping, tuple[np.ndarray, np.ndarray]] = {}
        sampled = features.take(
            np.arange(0, len(features), len(features) // CORRELATION_ROW_COUNT + 1)
        )
        self.precisions = [
            Precision.fit(column) for column in sampled.values[:PRECISION_ROW_COUNT].T
        ]
        self.low = np.maximum(np.fmin.reduce(features.scores, initial=0) - 0.5, -6)
        self.high = np.minimum(np.fmax.reduce(features.scores, initial=0) + 0.5, 6)
        known = np.isfinite(sampled.scores) * 1.0
        clipped = np.nan_to_num(np.clip(sampled.scores, -3, 3))
        pairs = np.maximum(known.T @ known, 1)
        self.means = clipped.T @ known / pairs  # of the first column, in the rows that have both
        variances = np.maximum((clipped**2).T @ known / pairs - self.means**2, 1e-6)
        covariances = clipped.T @ clipped / pairs - self.means * self.means.T
        self.slopes = covariances / variances.T
        self.correlations = (
            np.abs(covariances) / np.sqrt(variances * variances.T) * (pairs >= MIN_PAIR_COUNT)
        )
        np.fill_diagonal(self.correlations, 0)
        self.donors = np.argsort(-self.correlations, axis=1, kind="stable")[:, :DONOR_COUNT]
        self.groupings = GroupingSearch(features, builder.column_count)
        if equations is None:
            equations = self._discover_equations(sampled, seed, proposal_cache)
        self.equations = equations
        self._equation_columns = np.unique(
            np.array([index for equation in equations for index in equation.columns], int)
        )

    def factorize_rows(self, grouping: Grouping) -> tuple[np.ndarray, np.ndarray]:
        """Return the sorted distinct keys of the training rows, and each row's index in them."""
        if grouping not in self._factorized_rows:
            keys = grouping.hash_rows(self.features)
            self._factorized_rows[grouping] = np.unique(keys, return_inverse=True)
        return self._factorized_rows[grouping]

    def rank_related_features(self, column: int) -> np.ndarray:
        """Return the indices of the other features, most informative first."""
        order = np.argsort(-self.correlations[column], kind="stable")
        order = order[self.correlations[column, order] > 1e-9]
        # A column may be informative only jointly, so a narrow table ranks all first.
        is_narrow = self.builder.column_count <= NARROW_COLUMN_COUNT
        first = (np.arange(len(order)) < TOP_FEATURE_COUNT) | (
            order < self.builder.column_count
        ) & is_narrow
        return np.concatenate([order[first], order[~first]])

    def find_equal_columns(self, column: int) -> list[int]:
        """Return the columns that equal `column` in more rows than random agreement explains."""
        values = self.features.values[
            :: len(self.features) // EQUALITY_ROW_COUNT + 1, : self.builder.column_count
        ]
        counts = (values == values[:, [column]]).sum(axis=0, dtype=np.int16)
        counts[column] = 0
        candidates = np.flatnonzero(counts / len(values) > MIN_EQUAL_FRACTION)
        shifted = np.roll(values[:, [column]], -(len(values) // 2))
        excess = counts[candidates] / len(values) - (values[:, candidates] == shifted).mean(axis=0)
        best = np.argsort(-excess, kind="stable")[:2]
        return candidates[best[excess[best] > MIN_EQUAL_FRACTION]].tolist()

    def impute_from_equations(self, features: FeatureBatch, target: int) -> FeatureBatch:
        """Impute missing cells from the equations that do not involve `target`."""
        values, scores = features.values, features.scores
        # Imputation only fills cells, so a column without a missing cell never gets one.
        is_incomplete = np.isnan(values[:, self._equation_columns].sum(axis=0))
        incomplete = set(self._equation_columns[is_incomplete].tolist()) - {target}
        for equation in self.equations:
            if target in equation.columns or incomplete.isdisjoint(equation.columns):
                continue
            missing = np.isnan(values[:, equation.columns])
            is_only_missing = missing & (missing.sum(axis=1, keepdims=True) == 1)
            for position in np.flatnonzero(is_only_missing.any(axis=0)):
                if values is features.values:
                    values, scores = values.copy(), scores.copy()
                index, rows = equation.columns[position], is_only_missing[:, position]
                values[rows, index] = equation.solve(values[rows], index)
                scores[rows, index] = self.builder.scales[index].transform(values[rows, index])
        return replace(features, values=values, scores=scores)

    def impute_scores(
        self, features: FeatureBatch, inputs: np.ndarray, target: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the scores of `inputs`, imputed by regression, and the imputation variances."""
        scores = features.scores.take(inputs, axis=1)
        np.minimum(np.maximum(scores, self.low[inputs], out=scores), self.high[inputs], out=scores)
        uncertainty = np.zeros(scores.shape)
        if not len(missing := np.flatnonzero(np.isnan(scores))):
            return scores, uncertainty
        rows, positions = np.divmod(missing, len(inputs))
        missing_columns = inputs[positions]
        donors = self.donors[missing_columns]
        usable = np.isfinite(features.scores[rows[:, None], donors]) & (donors != target)
        donor, has_donor = donors[np.arange(len(rows)), usable.argmax(axis=1)], usable.any(axis=1)
        donor_scores = np.clip(features.scores[rows, donor], self.low[donor], self.high[donor])
        shift = self.slopes[missing_columns, donor] * (
            donor_scores - self.means[donor, missing_columns]
        )
        estimate = np.where(
            has_donor,
            self.means[missing_columns, donor] + shift,
            self.means[missing_columns, missing_columns],
        )
        scores[rows, positions] = np.clip(
            estimate, self.low[missing_columns], self.high[missing_columns]
        )
        uncertainty[rows, positions] = np.maximum(
            1 - has_donor * self.correlations[missing_columns, donor] ** 2, 0
        )
        return scores, uncertainty

    def _discover_equations(
        self, features: FeatureBatch, seed: int, cache: ProposalCache | None
    ) -> list[Equation]:
        """Search the numeric columns, formula sizes and well-correlated composition features."""
        column_count = self.builder.column_count
        inputs = set(self.builder.formula_size_indices)
        for row in self.correlations[:column_count, column_count:-1]:
            inputs.update(
                column_count + int(index)
                for index in np.argsort(-row)[:2]
                if row[index] > MIN_EQUATION_CORRELATION
            )
        columns = [*range(column_count), *sorted(inputs)]
        relations = discover_relations(
            features.values[:, columns], input_only_count=len(inputs), seed=seed, cache=cache
        )
        return [relation.equation.renumber_columns(columns) for relation in relations]
