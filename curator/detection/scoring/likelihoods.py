"""The likelihood of a cell under two hypotheses: it is correct, or it is an entry error."""

from typing import NamedTuple

import numpy as np

from curator.detection.features.marginal import (
    EQUALITY_TOLERANCE,
    MarginalDistribution,
    ValueStatistics,
)
from curator.detection.scoring.predictive_distribution import PredictiveDistribution
from curator.numerics.entry_errors import PLACEHOLDERS, invert_entry_errors
from curator.numerics.precision import count_significant_digits

CANDIDATE_COUNT = 12  # corrections per cell that are evaluated in full
MIN_SEARCH_RATIO = 0.3  # likelihood ratio below which no correction changes the result
NEGLIGIBLE_SHIFT = 0.25  # score units; smaller differences are rarely errors
MIN_NAMED_FRACTION = 0.15  # of the error likelihood, for one entry error to be named
RARE_WEIGHT = 0.0035  # prior weight below which an entry error is rare
MIN_RARE_NAMED_FRACTION = 0.5  # replaces MIN_NAMED_FRACTION for a rare entry error

PLACEHOLDER = "a placeholder for a missing value"
SIGN_CHANGE_FACTOR = 0.1  # on the likelihood of an arbitrary factor that is negative
ZERO_REPLACEMENT_WEIGHT = 0.2  # prior of an arbitrary value in place of a true zero
REPLACEMENT_WEIGHT = 0.06  # prior of an arbitrary value otherwise
OFFSET_WEIGHT = 0.06  # prior of an arbitrary offset
SMALL_FACTOR_WEIGHT = 0.12  # prior of an arbitrary factor near 1
LARGE_FACTOR_WEIGHT = 0.04  # prior of an arbitrary factor of several decades
PLACEHOLDER_WEIGHT = 0.1  # prior of a placeholder
ROW_COPY_WEIGHT = 0.13  # prior of a value copied from another row
COLUMN_COPY_WEIGHT = 0.025  # prior of a value copied from another column
PLAUSIBLE_DENSITY = 0.01  # marginal density from which a prediction is fully plausible
MIN_PLAUSIBILITY = 1e-3  # so that no suspect is ruled out
MINOR_COMPONENT_WEIGHT = 0.02  # a value explained by a lighter component is searched too
NEGLIGIBLE_DISCOUNT = 0.99  # fraction of the error likelihood removed at zero shift


class Likelihoods(NamedTuple):
    """The likelihoods and the best correction of each cell."""

    if_correct: np.ndarray
    """The likelihood of the observed value if the cell is correct."""
    if_error: np.ndarray
    """The likelihood of the observed value if the cell is an entry error."""
    plausibility: np.ndarray
    """Below 1 if the rest of the row predicts a value that is improbable for the column."""
    expected: np.ndarray
    suggestion: np.ndarray
    entry_error: np.ndarray
    """A description of the entry error, or empty."""
    source: np.ndarray

    @classmethod
    def create_empty(cls, *shape: int) -> Likelihoods:
        numbers = (np.full(shape, default) for default in (1.0, 0.0, 1.0, np.nan, np.nan))
        return cls._make([*numbers, np.empty(shape, object), np.empty(shape, object)])


def compute_generic_errors(
    marginal: MarginalDistribution,
    cells: np.ndarray,
    column: int,
    expected: np.ndarray,
    observed: ValueStatistics,
) -> dict[str, np.ndarray]:
    """Return, by description, the likelihoods of the errors that lose the true value."""
    values, estimate = cells[:, column], marginal.scale.inverse_transform(expected)
    magnitude, resolution = np.abs(values) + 1e-300, observed.bin_widths
    ratio = np.log(magnitude) - np.log(np.abs(estimate) + resolution)
    relative = (
        resolution
        / np.maximum(magnitude, resolution)
        * (values != 0)
        * np.where(values * estimate >= 0, 1, SIGN_CHANGE_FACTOR)
    )
    placeholder = sum((values == value) * fraction for value, fraction in PLACEHOLDERS.items())
    # No factor changes a true zero, so there the other errors take its prior weight.
    any_value = (
        np.where(np.abs(estimate) < resolution / 2, ZERO_REPLACEMENT_WEIGHT, REPLACEMENT_WEIGHT)
        * observed.novel_probability
    )
    any_value += OFFSET_WEIGHT * _compute_cauchy(observed.scores - expected, 2) * observed.width
    any_factor = relative * (
        SMALL_FACTOR_WEIGHT * _compute_cauchy(ratio, 1)
        + LARGE_FACTOR_WEIGHT * _compute_cauchy(ratio, 5)
    )
    return {
        "": any_value + any_factor + 1e-150,
        PLACEHOLDER: PLACEHOLDER_WEIGHT * placeholder,
        "another row's value": ROW_COPY_WEIGHT * observed.repeat_counts / marginal.size,
        "another column's value": COLUMN_COPY_WEIGHT * _weigh_column_copies(cells, column),
    }


def _weigh_column_copies(cells: np.ndarray, column: int) -> np.ndarray:
    """Return, for each row, the proximity of the one other column that has its value, or 0."""
    values = cells[:, column, None]
    # This is `is_equal` as two bounds, which needs no float temporary of the size of `cells`.
    margins = EQUALITY_TOLERANCE * np.abs(values)
    is_match = cells >= values - margins
    is_match &= cells <= values + margins
    is_match[:, column] = False
    rows, others = np.divmod(np.flatnonzero(is_match), cells.shape[1])
    weights = np.zeros(len(cells))
    weights[rows] = 1 / (others - column) ** 2
    # Round numbers meet in two columns by chance, and a value in three does so by symmetry.
    is_pair = np.bincount(rows, minlength=len(cells)) == 1
    return weights * is_pair * (count_significant_digits(values[:, 0]) > 2)


def compute_likelihoods(
    distribution: PredictiveDistribution, cells: np.ndarray, column: int, min_ratio: float = 0
) -> Likelihoods:
    """Compute both likelihoods for `column` of `cells`, which holds the numeric columns.

    A cell whose `if_error` is below `min_ratio` times `if_correct` may get only an upper bound
    of it, and no suggestion. With an infinite `min_ratio`, only `if_correct` is computed.
    """
    marginal, values = distribution.marginal, cells[:, column]
    (center, width), indices = distribution.dominant_component, np.arange(len(cells))
    observed = distribution.describe_values(values, indices)
    result = Likelihoods.create_empty(len(cells))
    result.if_correct[:] = distribution.compute_probability(observed, indices)
    if np.isinf(min_ratio):
        return result
    generic = compute_generic_errors(marginal, cells, column, center, observed)
    result.plausibility[:] = np.clip(
        marginal.get_density(center) / PLAUSIBLE_DENSITY, MIN_PLAUSIBILITY, 1
    )
    result.if_error[:] = sum(generic.values())
    component = distribution.compute_contributions(observed, indices).argmax(axis=0)
    is_minor = distribution.weights[component, indices] < MINOR_COMPONENT_WEIGHT
    rows = np.flatnonzero(is_minor | (result.if_error > MIN_SEARCH_RATIO * result.if_correct))
    if not len(rows):
        return result
    corrections = _evaluate_corrections(distribution, values[rows], rows)
    upper_bounds = result.if_error[rows] + corrections[-1].sum(axis=1)
    is_relevant = upper_bounds >= min_ratio * result.if_correct[rows]
    result.if_error[rows[~is_relevant]] = upper_bounds[~is_relevant]
    if not len(rows := rows[is_relevant]):
        return result
    corrected, kinds, weights, probabilities = (part[is_relevant] for part in corrections)
    expected = distribution.find_mode(rows)
    shift = marginal.scale.transform(expected) - observed.scores[rows]
    result.if_error[rows] *= _compute_shift_weight(np.hypot(shift, width[rows]))
    result.if_error[rows] += probabilities.sum(axis=1)
    best = np.arange(len(rows)), probabilities.argmax(axis=1)
    min_fraction = np.where(
        weights[best] < RARE_WEIGHT, MIN_RARE_NAMED_FRACTION, MIN_NAMED_FRACTION
    )
    is_named = probabilities[best] > min_fraction * result.if_error[rows]
    best_generic = np.argmax([part[rows] for part in generic.values()], axis=0)
    result.suggestion[rows] = np.where(is_named, corrected[best], expected)
    result.entry_error[rows] = np.where(
        is_named, kinds[best], np.array(list(generic), object)[best_generic]
    )
    if len(rows := rows[result.if_error[rows] > result.if_correct[rows]]):
        explanations = distribution.find_sources(result.suggestion[rows], values[rows], rows)
        result.source[rows], result.expected[rows] = explanations
    return result


def _evaluate_corrections(
    distribution: PredictiveDistribution, observed: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Return each row's best corrections with their descriptions, priors and likelihoods."""
    scale, precision = distribution.marginal.scale, distribution.marginal.precision
    candidates = invert_entry_errors(observed)
    scores = np.clip(scale.transform(candidates.values), -1e6, 1e6)
    approximate_likelihoods = candidates.weights * distribution.approximate_density(scores, rows)
    picked = np.argpartition(-approximate_likelihoods, CANDIDATE_COUNT, axis=1)[:, :CANDIDATE_COUNT]
    index = np.arange(len(rows))[:, None], picked
    corrected = np.clip(candidates.values[index], -1e100, 1e100)
    resolution = precision.get_resolutions(corrected)
    digits = count_significant_digits(observed)[:, None]
    # A conversion leaves a long number, to be cut to the column's length; other errors are exact.
    corrected = np.where(
        count_significant_digits(corrected) > digits + 1,
        np.round(corrected / resolution) * resolution,
        corrected,
    )
    statistics = distribution.describe_values(corrected.T.copy(), rows[None])
    candidate_widths = candidates.jacobians[index] * precision.get_bin_widths(observed)[:, None]
    coverage = np.minimum(candidate_widths / statistics.bin_widths.T, 1)
    probabilities = distribution.compute_probability(statistics, rows[None]).T.copy()
    probabilities *= (
        coverage
        * candidates.weights[index]
        * _compute_shift_weight(scores[index] - scale.transform(observed)[:, None])
    )
    return (
        corrected,
        np.array(candidates.kinds, object)[picked],
        candidates.weights[index],
        probabilities,
    )


def _compute_shift_weight(shift: np.ndarray) -> np.ndarray:
    """Return a weight near 0 for a small `shift`: such differences are common and rarely errors."""
    return 1 - NEGLIGIBLE_DISCOUNT / (1 + np.minimum(np.abs(shift) / NEGLIGIBLE_SHIFT, 1e3) ** 4)


def _compute_cauchy(z: np.ndarray, width: float) -> np.ndarray:
    return width / (np.pi * (width**2 + z**2))
