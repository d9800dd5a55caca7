"""Fit the cell finder to a sample of a table and score any of its rows."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from curator._utils.parallel import limit_blas_threads
from curator._utils.processes import process_map
from curator.detection.equations.discovery import ProposalCache
from curator.detection.features.feature_builder import FeatureBuilder
from curator.detection.features.rows import FeatureBatch, RowBatch
from curator.detection.predictors.training_statistics import TrainingStatistics
from curator.detection.scoring import calibration
from curator.detection.scoring.attribution import (
    SUSPECT_ODDS,
    attribute_errors,
    discount_corroborated,
)
from curator.detection.scoring.column_scorer import ColumnScorer, FitBudget, screen_cells
from curator.detection.scoring.likelihoods import PLACEHOLDER, Likelihoods
from curator.numerics.entry_errors import list_digit_errors

MIN_CELL_COUNT = 20  # per column; a column with fewer is not scored
FULL_PRIOR_ROW_COUNT = 30  # below this, rare values are often unique: lower the prior
MAX_SCORED_CELL_COUNT = 20_000  # cells scored in full; the screen passes the others
MIN_SCORED_FRACTION = 0.015  # of cells, however large the table is
WIDE_COLUMN_COUNT = 60  # wider tables skip kriging and the second equation search
ROW_SCORING_RATIO = 30  # likelihood ratio of a cell at which its whole row is scored
MIN_ERROR_RATE = 0.02  # errors per row; few hand-compiled tables have fewer
MASKING_PROBABILITY = 0.25  # above this, a cell is left out of the second pass
ROW_COST = 100  # relative to a plain pass over a column; decides on threads
SECONDS_PER_FIT = 0.02  # of one column; these estimates decide on worker processes
SECONDS_PER_SCORED_COLUMN = 0.003
SECONDS_PER_SCORED_CELL = 5e-5
PRIOR_ERROR_RATE = 0.033  # errors per row
PRIOR_ROW_COUNT = 60  # weight of that prior, in rows
FIRST_PASS_STEP_COUNT = 30  # Adam steps; enough to find gross errors
SECOND_PASS_STEP_COUNT = 60  # Adam steps of the final mixture
FIRST_PASS_WIDE_ROW_COUNT = 300  # training rows per column of a wide table
FIRST_PASS_ROW_COUNT = 700  # training rows per column
SECOND_PASS_WIDE_ROW_COUNT = 600  # training rows per column of a wide table
SECOND_PASS_ROW_COUNT = 1200  # training rows per column
CERTAIN_LIKELIHOOD = 0.1  # a value at least this likely counts as predicted exactly
MAX_UNCERTAIN_FRACTION = 0.02  # of a column's cells, for kriging to be skipped
ALWAYS_KRIGED_ROW_COUNT = 1000  # up to this size kriging is cheap and always runs
EM_ITERATION_COUNT = 20  # for the error rate
GROSS_MARGIN = 3  # score units beyond the trimmed range of a column
ROWS_PER_TRIMMED_CELL = 80  # at each end of a column, in finding its range


class CellScore(NamedTuple):
    """The error probability of one cell, by row index in the batch and numeric column index."""

    row: int
    column: int
    probability: float
    expected: float
    """The value predicted from the rest of the table alone."""
    source: str
    """A description of the predictor behind `expected`."""
    inputs: list[int]
    """The other numeric columns that the predictor reads."""
    evidence_rows: list[int]
    """The table indices of the rows with most influence on the prediction."""
    suggestion: float | None
    """The most probable true value given the observed one; None if it would be invented."""
    entry_error: str
    """A description of the entry error; empty if no kind dominates."""
    has_equation: bool
    """Whether `source` is an equation."""


@dataclass(frozen=True)
class CellFinder:
    """A fitted model. The scores of a row depend only on that row and on the model."""

    builder: FeatureBuilder
    scorers: Sequence[ColumnScorer]
    error_rate: float
    """The estimated fraction of cells that are wrong."""
    coefficient_columns: Collection[int] = ()

    @limit_blas_threads()
    def score_cells(self, rows: RowBatch, min_probability: float) -> list[CellScore]:
        """Return the cells whose probability reaches `min_probability` before calibration.

        The cells are in table order, and have their calibrated probabilities.
        """
        features = self.builder.build_features(rows)
        mask = screen_cells(self.scorers, features, self.builder.column_count)
        screened = np.flatnonzero(mask.any(axis=1))
        features = features.take(screened)
        min_ratio = min(SUSPECT_ODDS / self.error_rate, ROW_SCORING_RATIO)
        likelihoods = self.score_screened(features, mask[screened], min_ratio)
        posterior = attribute_errors(
            features, likelihoods, self.error_rate, self.compute_likelihoods
        )
        posterior = discount_corroborated(
            features, likelihoods, posterior, self.compute_likelihoods
        )
        cell_scores = []
        for row, column in np.argwhere(posterior >= min_probability).tolist():
            *_, expected, suggestion, entry_error, source = (a[row, column] for a in likelihoods)
            if source is None:
                continue
            neighbors = np.array([], int) if source.rows is None else source.rows[source.rows >= 0]
            column_count = self.builder.column_count
            is_invented = entry_error == PLACEHOLDER and source.is_estimate
            cell_scores.append(
                CellScore(
                    row,
                    column,
                    float(posterior[row, column]),
                    float(expected),
                    source.description,
                    [index for index in source.columns if column != index < column_count],
                    sorted(self.builder.positions[neighbors].tolist()),
                    None if is_invented else float(suggestion),
                    entry_error,
                    source.is_equation,
                )
            )
        return sorted(
            score._replace(row=int(screened[score.row]))
            for scorer in self.scorers
            for score in self._calibrate_scores(
                [score for score in cell_scores if score.column == scorer.column], scorer, features
            )
        )

    def _calibrate_scores(
        self, scores: list[CellScore], scorer: ColumnScorer, features: FeatureBatch
    ) -> list[CellScore]:
        """Return `scores`, which are in the column of `scorer`, with calibrated probabilities."""
        if not scores:
            return []
        rows, column = np.array([score.row for score in scores]), scorer.column
        values, training = features.values[rows, column], scorer.ensemble.training.features
        evidence = calibration.Evidence(
            values,
            calibration.compute_margins(
                features.scores[rows, column],
                features.train_indices[rows],
                training.scores[:, column],
            ),
            calibration.compute_sign_fractions(values, training.values[:, column]),
            np.array([score.has_equation for score in scores]),
            np.array([bool(score.entry_error) for score in scores]),
            np.array([score.entry_error in list_digit_errors() for score in scores]),
            column in self.coefficient_columns,
        )
        column_count = self.builder.column_count
        table_log_odds = calibration.compute_table_log_odds(
            self.error_rate * column_count / MIN_ERROR_RATE, column_count
        )
        probabilities = calibration.calibrate_probabilities(
            np.array([score.probability for score in scores]), evidence, table_log_odds
        )
        return [
            score._replace(probability=probability)
            for score, probability in zip(scores, probabilities.tolist(), strict=True)
        ]

    def score_screened(
        self, features: FeatureBatch, mask: np.ndarray, min_ratio: float = 0
    ) -> Likelihoods:
        """Compute likelihoods for the cells in `mask`, then for the rest of each suspect row."""
        likelihoods = self.compute_likelihoods(features, mask, min_ratio=min_ratio)
        is_suspect = (likelihoods.if_error > ROW_SCORING_RATIO * likelihoods.if_correct).any(
            axis=1, keepdims=True
        )
        return self.compute_likelihoods(features, is_suspect & ~mask, 0, min_ratio, likelihoods)

    def compute_likelihoods(
        self,
        features: FeatureBatch,
        mask: np.ndarray,
        outlier_weight: float = 0,
        min_ratio: float = 0,
        into: Likelihoods | None = None,
    ) -> Likelihoods:
        """Compute likelihoods for the cells in `mask`, updating `into` if it is given."""
        likelihoods = into or Likelihoods.create_empty(*mask.shape)

        mask = mask & np.isfinite(features.values[:, : mask.shape[1]])
        is_scored = mask.any(axis=0)
        scorers = [scorer for scorer in self.scorers if is_scored[scorer.column]]

        def score_column(scorer: ColumnScorer) -> tuple[np.ndarray, Likelihoods]:
            rows = np.flatnonzero(mask[:, scorer.column])
            return rows, scorer.compute_likelihoods(features.take(rows), outlier_weight, min_ratio)

        cell_count = int(mask.sum())
        seconds = len(scorers) * SECONDS_PER_SCORED_COLUMN + cell_count * SECONDS_PER_SCORED_CELL
        row_count = cell_count // len(self.scorers) * ROW_COST
        results = process_map(score_column, scorers, seconds, row_count)
        for scorer, (rows, result) in zip(scorers, results, strict=True):
            for table, part in zip(likelihoods, result, strict=True):
                table[rows, scorer.column] = part
        return likelihoods


# The matrices are small: BLAS threads gain nothing, and on a busy machine they lose severalfold.
@limit_blas_threads()
def fit_cell_finder(
    sample: RowBatch, numeric_names: Sequence[str], text_names: Sequence[str], seed: int = 0
) -> CellFinder | None:
    """Fit a cell finder to `sample`, or return None if no column has enough values.

    A quick first pass finds the gross errors, and a second pass trains without them.
    """
    if not (scored_columns := _select_scored_columns(sample.numbers)):
        return None
    sample = sample.take(np.flatnonzero(np.isfinite(sample.numbers).any(axis=1)))
    builder = FeatureBuilder(sample, numeric_names, text_names)
    features = builder.build_features(sample)
    observed = features.values[:, : builder.column_count]
    cell_count = np.isfinite(observed).mean() * builder.column_count * (sample.positions[-1] + 1)
    scored_fraction = float(np.clip(MAX_SCORED_CELL_COUNT / cell_count, MIN_SCORED_FRACTION, 1))
    is_wide = builder.column_count > WIDE_COLUMN_COUNT

    outliers = _find_gross_outliers(observed, features.scores[:, : builder.column_count])
    proposal_cache: ProposalCache | None = None if is_wide else {}  # for the second search
    training = TrainingStatistics(builder, features.mask_cells(*outliers), seed, proposal_cache)
    budget = FitBudget(
        FIRST_PASS_WIDE_ROW_COUNT if is_wide else FIRST_PASS_ROW_COUNT,
        FIRST_PASS_STEP_COUNT,
        False,
        scored_fraction,
    )
    zeros = np.zeros(len(features))

    def fit_scorers(fit_scorer: Callable[[int], ColumnScorer]) -> list[ColumnScorer]:
        seconds, row_count = len(scored_columns) * SECONDS_PER_FIT, len(features) * ROW_COST
        return process_map(fit_scorer, scored_columns, seconds, row_count, [training])

    first_scorers = fit_scorers(
        lambda index: ColumnScorer(training, index, observed, zeros, budget, seed),
    )
    first_pass = CellFinder(builder, first_scorers, 0)
    mask = screen_cells(first_scorers, features, builder.column_count)
    likelihoods = first_pass.score_screened(features, mask)
    error_rate = _estimate_error_rate(likelihoods, np.isfinite(observed).sum(axis=1))
    posterior = attribute_errors(features, likelihoods, error_rate, first_pass.compute_likelihoods)
    is_suspect = posterior > MASKING_PROBABILITY
    is_suspect &= is_suspect.sum(axis=0) <= np.isfinite(observed).sum(axis=0) / 3

    equations = training.equations if is_wide else None
    training = TrainingStatistics(
        builder, features.mask_cells(*np.nonzero(is_suspect)), seed, proposal_cache, equations
    )

    def fit_final_scorer(index: int) -> ColumnScorer:
        # Kriging adds nothing where a cheap predictor gives nearly every value.
        uncertain_fraction = np.mean(
            likelihoods.if_correct[~is_suspect[:, index], index] < CERTAIN_LIKELIHOOD
        )
        is_predictable = (
            uncertain_fraction < min(MAX_UNCERTAIN_FRACTION, scored_fraction / 4)
            and len(features) > ALWAYS_KRIGED_ROW_COUNT
        )
        budget = FitBudget(
            SECOND_PASS_WIDE_ROW_COUNT if is_wide else SECOND_PASS_ROW_COUNT,
            SECOND_PASS_STEP_COUNT,
            not (is_predictable or is_wide),
            scored_fraction,
        )
        return ColumnScorer(training, index, observed, likelihoods.if_error[:, index], budget, seed)

    scorers = fit_scorers(fit_final_scorer)
    return CellFinder(
        builder, scorers, error_rate * min(len(features) / FULL_PRIOR_ROW_COUNT, 1) ** 2
    )


def _select_scored_columns(values: np.ndarray) -> list[int]:
    """Return the indices of the columns with enough cells and over two distinct values."""
    known = (column[np.isfinite(column)] for column in values.T)
    return [
        index
        for index, finite in enumerate(known)
        if len(finite) >= MIN_CELL_COUNT and len(np.unique(finite)) > 2
    ]


def _find_gross_outliers(values: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the indices of extreme or wrongly signed cells, which would mask one another."""
    ordered, counts = np.sort(scores, axis=0), np.isfinite(scores).sum(axis=0)
    column_indices, trim_count = np.arange(scores.shape[1]), counts // ROWS_PER_TRIMMED_CELL + 2
    low, high = (
        ordered[index.clip(0, len(scores) - 1), column_indices]
        for index in (trim_count, counts - 1 - trim_count)
    )
    outliers = (scores < np.minimum(low, -1) - GROSS_MARGIN) | (
        scores > np.maximum(high, 1) + GROSS_MARGIN
    )
    for signed, opposed in ((values < 0, values > 0), (values > 0, values < 0)):
        outliers |= signed & (
            signed.sum(axis=0) <= np.minimum(trim_count, opposed.sum(axis=0) / 10)
        )
    return np.nonzero(outliers)


def _estimate_error_rate(likelihoods: Likelihoods, cell_counts: np.ndarray) -> float:
    """Estimate the fraction of wrong cells by expectation-maximization, one per row at most."""
    ratios, width = (likelihoods.if_error / likelihoods.if_correct).sum(axis=1), cell_counts.mean()
    rate = PRIOR_ERROR_RATE / width
    for _ in range(EM_ITERATION_COUNT):
        error_count = (rate * ratios / (1 + rate * ratios)).sum()
        rate = (error_count + PRIOR_ERROR_RATE * PRIOR_ROW_COUNT) / (
            cell_counts.sum() + PRIOR_ROW_COUNT * width
        )
    return float(max(rate, MIN_ERROR_RATE / width))
