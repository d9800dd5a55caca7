"""Calibrates the model's error probabilities with the evidence that real tables require.

Real columns have heavier tails than any fitted mixture, so the model is overconfident. The
weights are log odds. docs/finder.md describes how they were obtained.
"""

from typing import NamedTuple

import numpy as np

INTERCEPT = -2.0
LINEAR_LOG_ODDS = 2.0  # the model's log odds count in full up to here, then logarithmically
MAX_PROBABILITY = 1 - 1e-9  # keeps the log odds finite
ERROR_RATE_WEIGHT = 1.0  # per e-fold of the table's error rate above the lowest
MAX_ERROR_RATE_LOG_RATIO = 1.2  # a higher estimate reflects heavy tails, not more errors
NARROW_TABLE_WEIGHT = -1.8  # divided by the count of numeric columns, which could corroborate
EQUATION_WEIGHT = 1.2
UNEXPLAINED_WEIGHT = -1.2  # neither an equation nor an entry error explains the value
DIGIT_ERROR_WEIGHT = -1.0  # with no equation, some digit error fits almost any value
ZERO_WEIGHT = -1.0  # many zeros are true
RARE_SIGN_WEIGHT = 1.8
RECORD_WEIGHT = -1.2  # the best material in a table is an outlier
COEFFICIENT_WEIGHT = -1.2  # fitted coefficients compensate one another
MAX_COEFFICIENT_PROBABILITY = 0.4  # with no entry error, the row may come from another fit
MAX_RARE_SIGN_FRACTION = 0.02  # of a column's values
MAX_RECORD_MARGIN = 10  # score units beyond the other values; further out is no record


class Evidence(NamedTuple):
    """What is known of some cells of one column, apart from their error probabilities."""

    values: np.ndarray
    margins: np.ndarray
    """The distance in score units beyond the range of the other values; negative inside it."""
    sign_fractions: np.ndarray
    """The fraction of the column's values that have each cell's sign."""
    has_equation: np.ndarray
    has_entry_error: np.ndarray
    has_digit_error: np.ndarray
    is_coefficient: bool


def compute_table_log_odds(error_rate_ratio: float, column_count: int) -> float:
    """Return the log odds that all cells share, given the error rate over the lowest rate."""
    log_ratio = min(np.log(max(error_rate_ratio, 1)), MAX_ERROR_RATE_LOG_RATIO)
    return float(INTERCEPT + ERROR_RATE_WEIGHT * log_ratio + NARROW_TABLE_WEIGHT / column_count)


def calibrate_probabilities(
    probabilities: np.ndarray, evidence: Evidence, table_log_odds: float
) -> np.ndarray:
    """Return the calibrated probability for each of the model's `probabilities`."""
    probabilities = np.clip(probabilities, 1 - MAX_PROBABILITY, MAX_PROBABILITY)
    model_log_odds = np.log(probabilities / (1 - probabilities))
    is_zero = evidence.values == 0
    is_record = (evidence.margins > 0) & (evidence.margins <= MAX_RECORD_MARGIN)
    log_odds = (
        table_log_odds
        + LINEAR_LOG_ODDS * np.arcsinh(model_log_odds / LINEAR_LOG_ODDS)
        + EQUATION_WEIGHT * evidence.has_equation
        + UNEXPLAINED_WEIGHT * ~(evidence.has_equation | evidence.has_entry_error)
        + DIGIT_ERROR_WEIGHT * (evidence.has_digit_error & ~evidence.has_equation)
        + ZERO_WEIGHT * is_zero
        + RARE_SIGN_WEIGHT * (~is_zero & (evidence.sign_fractions < MAX_RARE_SIGN_FRACTION))
        + RECORD_WEIGHT * (is_record & ~evidence.has_equation)
        + COEFFICIENT_WEIGHT * evidence.is_coefficient
    )
    is_capped = evidence.is_coefficient & ~evidence.has_entry_error
    return np.minimum(
        1 / (1 + np.exp(-log_odds)), np.where(is_capped, MAX_COEFFICIENT_PROBABILITY, 1)
    )


def compute_margins(
    scores: np.ndarray, train_indices: np.ndarray, train_scores: np.ndarray
) -> np.ndarray:
    """Return how far each of `scores` lies beyond the `train_scores` of the other rows."""
    known = np.flatnonzero(np.isfinite(train_scores))
    if len(known) < 2:
        return np.zeros(len(scores))
    order = known[np.argpartition(train_scores[known], [1, -2])]
    low, high = (
        train_scores[np.where(train_indices == order[end], order[inner], order[end])]
        for end, inner in ((0, 1), (-1, -2))
    )
    return np.maximum(scores - high, low - scores)


def compute_sign_fractions(values: np.ndarray, train_values: np.ndarray) -> np.ndarray:
    """Return the fraction of the known `train_values` that have the sign of each of `values`."""
    signs = np.sign(train_values[np.isfinite(train_values)]).astype(int)
    fractions = np.bincount(signs + 1, minlength=3) / max(len(signs), 1)
    return fractions[np.sign(values).astype(int) + 1]
