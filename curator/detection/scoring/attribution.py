"""Attribute an inconsistency to the cells of a row by pairwise likelihood ratios.

One wrong cell makes the cells that depend on it look wrong too. For two suspects j and k, the odds
of "j is wrong" against "k is wrong" are q(j) p(k | all but j) / (q(k) p(j | all but k)), where q is
the likelihood of a value as an entry error and p its likelihood if correct. Each suspect is
therefore scored with the other masked.
"""

from typing import Protocol

import numpy as np

from curator.detection.features.rows import FeatureBatch
from curator.detection.scoring.likelihoods import Likelihoods

MAX_SUSPECT_COUNT = 4  # per row
SUSPECT_ODDS = 0.02  # odds of an error at which a cell becomes a suspect
MASKED_OUTLIER_WEIGHT = 0.01  # the predictors have few training rows with masked cells
SECOND_ERROR_FACTOR = 0.3  # on the prior odds of another error in the same row
MIN_CORROBORATED_PROBABILITY = 0.1  # cells below this are not tested for corroboration
RANDOM_GAIN = 2.0  # likelihood gain that an uninformative cell can give by accident
MAX_DISCOUNT = 100.0  # factor on the odds of a corroborated cell


class LikelihoodFunction(Protocol):
    def __call__(
        self, features: FeatureBatch, mask: np.ndarray, outlier_weight: float, min_ratio: float = 0
    ) -> Likelihoods: ...


def attribute_errors(
    features: FeatureBatch,
    likelihoods: Likelihoods,
    error_rate: float,
    compute_likelihoods: LikelihoodFunction,
) -> np.ndarray:
    """Return each cell's error probability, given the prior `error_rate` per cell.

    The most probable error of a row is then masked and the other cells are scored again.
    `likelihoods` is updated in place for those that are wrong as well.
    """
    odds = error_rate * likelihoods.if_error / likelihoods.if_correct
    probabilities = odds / (1 + odds)
    ambiguous_rows = np.flatnonzero((odds > SUSPECT_ODDS).sum(axis=1) > 1)
    if not len(ambiguous_rows):
        return probabilities
    columns = np.argsort(-odds[ambiguous_rows], axis=1, kind="stable")[:, :MAX_SUSPECT_COUNT]
    top = ambiguous_rows[:, None], columns
    is_suspect = odds[top] > SUSPECT_ODDS
    rows, slots = np.nonzero(is_suspect)
    masked = features.mask_cells(np.arange(len(rows)), columns[rows, slots], ambiguous_rows[rows])
    mask = np.zeros((len(rows), odds.shape[1]), bool)
    np.put_along_axis(mask, columns[rows], is_suspect[rows], 1)
    conditional = compute_likelihoods(masked, mask, MASKED_OUTLIER_WEIGHT)

    shape = (*is_suspect.shape, is_suspect.shape[1])  # by row, masked cell and scored cell
    if_correct, if_error = np.ones(shape), np.zeros(shape)
    if_correct[rows, slots] = np.take_along_axis(conditional.if_correct, columns[rows], 1)
    if_error[rows, slots] = np.take_along_axis(conditional.if_error, columns[rows], 1)
    pairs = is_suspect[:, :, None] & is_suspect[:, None] & ~np.eye(is_suspect.shape[1], dtype=bool)
    log_support = np.log(likelihoods.if_error[top] * likelihoods.plausibility[top] + 1e-300)[
        :, None
    ] - np.log(if_correct)
    alternative_odds = (
        np.exp(np.clip(log_support - log_support.transpose(0, 2, 1), -200, 200)) * pairs
    ).sum(axis=2)
    odds_against = alternative_odds + 1 / (odds[top] + 1e-200)
    probabilities[ambiguous_rows] = np.minimum(probabilities[ambiguous_rows], SUSPECT_ODDS)
    probabilities[top] = 1 / (1 + odds_against)

    primary = np.flatnonzero(
        slots == np.where(is_suspect, odds_against, np.inf).argmin(axis=1)[rows]
    )
    index = rows[primary], slots[primary]
    second_error_odds = np.minimum(
        SECOND_ERROR_FACTOR * error_rate * if_error[index] / if_correct[index], 1e80
    ).sum(axis=1)
    probabilities[ambiguous_rows, columns[index]] = (1 + second_error_odds) / (
        1 + second_error_odds + odds_against[index]
    )
    remaining = Likelihoods(*(part[primary] for part in conditional))
    second_probabilities = attribute_errors(
        masked.take(primary), remaining, SECOND_ERROR_FACTOR * error_rate, compute_likelihoods
    )
    row, column = np.nonzero(second_probabilities > probabilities[ambiguous_rows])
    for table, part in zip(
        (probabilities, *likelihoods), (second_probabilities, *remaining), strict=True
    ):
        table[ambiguous_rows[row], column] = part[row, column]
    return probabilities


def discount_corroborated(
    features: FeatureBatch,
    likelihoods: Likelihoods,
    probabilities: np.ndarray,
    compute_likelihoods: LikelihoodFunction,
) -> np.ndarray:
    """Lower the error probability of each cell that helps to predict another in its row.

    An entry error carries no information about other cells, but a true extreme value does.
    """
    rows, columns = np.nonzero(probabilities > MIN_CORROBORATED_PROBABILITY)
    masked = features.mask_cells(np.arange(len(rows)), columns, rows)
    is_scored = (likelihoods.if_error[rows] > 0) & (probabilities[rows] < SUSPECT_ODDS)
    conditional = compute_likelihoods(masked, is_scored, MASKED_OUTLIER_WEIGHT, np.inf)
    gain = np.where(is_scored, likelihoods.if_correct[rows] / conditional.if_correct, 1).max(axis=1)
    probability = probabilities[rows, columns]
    discount = np.clip(gain / RANDOM_GAIN, 1, MAX_DISCOUNT)
    probabilities = probabilities.copy()
    probabilities[rows, columns] = probability / (probability + (1 - probability) * discount)
    return probabilities
