"""The choice of one reported value for each row, by a mixture model fitted with EM.

A vote is either near its row's true value, with a probability that depends on its source, or an
outlier from the distribution of the other rows' outliers. The prior of the true value comes from
similar compositions. The consensus is the median of the posterior over the reported values.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from curator.multitable.neighbors import Neighbors

_ITERATION_COUNT = 3
_STEPS_PER_TOLERANCE = 4096  # positions are rounded to integers, which makes windows exact
# Widths are in tolerances. The error of a right vote: (half-width, probability) of nested boxes.
_ERROR_BOXES = ((10.0, 0.15), (3.0, 0.25), (1.0, 0.35), (0.25, 0.25))
# The density of outliers: (half-width, weight) of two box kernels. The rest is uniform.
_OUTLIER_BOXES = ((6.0, 0.5), (0.25, 0.1))
_MARGINAL_WIDTH = 6.0  # of the box kernel for the prior without neighbors
_SPAN_MARGIN = 12.0  # added to the range of positions; exceeds every half-width within a row
_SUPPORT_WIDTH = 2.0  # the posterior within this distance supports a value
_NEIGHBOR_WIDTH = 4.0  # the scale of the Student's t kernel around a neighbor's value
_NEIGHBOR_KERNEL_PEAK = 0.3676  # the density at 0 with three degrees of freedom
_NEIGHBOR_PRIOR_WEIGHT = 0.8  # the probability that a neighbor is informative
_NEIGHBOR_DISTANCE_SCALE = 0.015  # a neighbor's weight falls by e over this cosine distance
_UNCONFIRMED_WEIGHT = 0.5  # of a neighbor whose value has one vote
_NEIGHBOR_VOTES = 3.0  # the neighbors of a row together count as this many observations
_INITIAL_RELIABILITY = 0.5
_RELIABILITY_PRIOR_VOTES = 5.0  # pseudo-votes at the initial reliability
_RELIABILITY_RANGE = (0.05, 0.98)
_OUTLIER_PRIOR_VOTES = 4.0  # pseudo-votes that are uniformly distributed
_REPEAT_DISCOUNT = 0.3  # n equal values of unknown papers count as n**0.7: some share a paper
_MIN_AGREED_FRACTION = 1 / 3  # of a row's votes
_MIN_AGREED_PROBABILITY = 0.85
_BATCH_SIZE = 100_000  # votes whose neighbor kernels are evaluated together
_EPSILON = 1e-9


class Votes(NamedTuple):
    """The votes on one property, in order of row and then of value."""

    rows: np.ndarray  # consecutive codes from 0
    positions: np.ndarray  # on the property's agreement scale
    weights: np.ndarray  # the values of one paper in one row add up to 1
    sources: np.ndarray
    has_paper: np.ndarray


class Consensus(NamedTuple):
    chosen: np.ndarray  # for each row, the index of the vote whose value it gets
    is_decisive: np.ndarray  # for each row, whether that value clearly beats all others
    reliabilities: np.ndarray  # for each source, the probability that a vote is right


class _Windows:
    """Sums over the votes that lie within a distance of each vote."""

    def __init__(self, keys: np.ndarray) -> None:
        self.order = np.argsort(keys, kind="stable")
        self.keys = keys[self.order]
        self._bounds: dict[float, np.ndarray] = {}

    def sum_within(self, width: float, weights: np.ndarray) -> np.ndarray:
        if width not in self._bounds:
            steps = int(width * _STEPS_PER_TOLERANCE)
            bounds = self._bounds[width] = np.empty((2, len(self.keys)), np.int32)
            bounds[0, self.order] = self.keys.searchsorted(self.keys - steps)
            bounds[1, self.order] = self.keys.searchsorted(self.keys + steps, "right")
        totals = np.append(0, np.cumsum(weights[self.order]))
        starts, ends = self._bounds[width]
        return totals[ends] - totals[starts]


class _MixtureModel:
    def __init__(self, votes: Votes) -> None:
        self.votes, self.rows = votes, votes.rows
        self.starts = np.flatnonzero(np.diff(votes.rows, prepend=-1))
        steps = np.rint((votes.positions - votes.positions.min()) * _STEPS_PER_TOLERANCE)
        steps = steps.astype(np.int64)
        self.span = steps.max() / _STEPS_PER_TOLERANCE + _SPAN_MARGIN
        self.in_table = _Windows(steps)
        self.in_row = _Windows(votes.rows * int(self.span * _STEPS_PER_TOLERANCE) + steps)
        repeat_counts = np.maximum(self.in_row.sum_within(0, ~votes.has_paper), 1)
        self.weights = votes.weights * np.where(
            votes.has_paper, 1, repeat_counts**-_REPEAT_DISCOUNT
        )
        self.row_totals = self.sum_by_row(self.weights)[self.rows]
        self.candidate_counts = self.in_row.sum_within(1, np.ones(len(steps)))

    def sum_by_row(self, weights: np.ndarray) -> np.ndarray:
        return np.bincount(self.rows, weights)

    def find_medians(self, weights: np.ndarray) -> np.ndarray:
        """Return the index of each row's weighted median vote; of two, the lower."""
        totals = np.cumsum(weights / self.sum_by_row(weights)[self.rows])
        row_bases = np.append(0, totals)[self.starts]
        return totals.searchsorted(row_bases + 1 / 2 - _EPSILON)

    def estimate_density(self, width: float, weights: np.ndarray) -> np.ndarray:
        """Return the density of the other rows' weighted votes at each vote."""
        nearby = self.in_table.sum_within(width, weights) - self.in_row.sum_within(width, weights)
        total = weights.sum() - self.sum_by_row(weights)[self.rows] + _OUTLIER_PRIOR_VOTES
        return (np.maximum(nearby, 0) / (2 * width) + _OUTLIER_PRIOR_VOTES / self.span) / total

    def compute_log_likelihoods(
        self, reliabilities: np.ndarray, outlier_weights: np.ndarray
    ) -> np.ndarray:
        """Return the log likelihood of a row's votes if each vote's value is the true one."""
        outlier_density = (1 - sum(weight for _, weight in _OUTLIER_BOXES)) / self.span
        for width, weight in _OUTLIER_BOXES:
            outlier_density += weight * self.estimate_density(width, outlier_weights)
        odds = (reliabilities / (1 - reliabilities))[self.votes.sources] / outlier_density
        log_likelihoods, outer_gains, error_density = np.zeros(len(odds)), 0.0, 0.0
        for width, probability in _ERROR_BOXES:
            error_density += probability / (2 * width)
            gains = self.weights * np.log1p(odds * error_density)
            log_likelihoods += self.in_row.sum_within(width, gains - outer_gains)
            outer_gains = gains
        return log_likelihoods

    def compute_posterior(self, log_densities: np.ndarray) -> np.ndarray:
        """Return each vote's probability. Votes that agree share the mass of their interval."""
        peaks = np.maximum.reduceat(log_densities, self.starts)[self.rows]
        masses = np.exp(log_densities - peaks) / self.candidate_counts
        return masses / self.sum_by_row(masses)[self.rows]


def compute_consensus(
    votes: Votes, source_count: int, find_neighbors: Callable[[np.ndarray], Neighbors]
) -> Consensus:
    """Choose a vote for each row. `find_neighbors` receives the rows whose votes disagree."""
    model, rows, positions = _MixtureModel(votes), votes.rows, votes.positions
    is_contested = np.maximum.reduceat(positions, model.starts) - positions[model.starts] > 1
    neighbors = find_neighbors(np.flatnonzero(is_contested))
    contested_votes = np.flatnonzero(is_contested[rows])
    neighbor_rows = (np.cumsum(is_contested) - 1)[rows[contested_votes]]
    marginal = model.estimate_density(_MARGINAL_WIDTH, model.weights / model.row_totals)
    # Rows with many votes would otherwise dominate the estimates for the whole table.
    table_weights = model.weights / np.sqrt(model.row_totals)
    is_compared = model.sum_by_row(votes.weights)[rows] > 1 + _EPSILON
    reliabilities = np.full(source_count, _INITIAL_RELIABILITY)
    chosen, outlier_weights = model.find_medians(model.weights), table_weights
    confidences = np.ones(len(chosen))
    for _ in range(_ITERATION_COUNT):
        log_densities = np.log(marginal)
        log_densities[contested_votes] += _compute_neighbor_evidence(
            marginal[contested_votes],
            positions[contested_votes],
            neighbor_rows,
            neighbors,
            positions[chosen],
            confidences,
        )
        log_densities += model.compute_log_likelihoods(reliabilities, outlier_weights)
        posterior = model.compute_posterior(log_densities)
        chosen = model.find_medians(posterior)
        support = np.clip(model.in_row.sum_within(_SUPPORT_WIDTH, posterior), 0, 1)
        reliabilities = _estimate_reliabilities(
            votes.sources, support, table_weights * is_compared, source_count
        )
        outlier_weights = table_weights * (
            1 - support * np.where(is_compared, 1, reliabilities[votes.sources])
        )
        is_confirmed = model.in_row.sum_within(1, votes.weights)[chosen] > 1 + _EPSILON
        confidences = support[chosen] * np.where(is_confirmed, 1, _UNCONFIRMED_WEIGHT)
    # The posterior locates the mode. Within it, the votes alone choose the value.
    chosen = model.find_medians(model.weights * (np.abs(positions - positions[chosen][rows]) <= 1))
    agreeing_fractions = (model.in_row.sum_within(1, model.weights) / model.row_totals)[chosen]
    is_decisive = (agreeing_fractions > _MIN_AGREED_FRACTION - _EPSILON) & (
        support[chosen] >= _MIN_AGREED_PROBABILITY
    )
    return Consensus(chosen, is_decisive, reliabilities)


def _estimate_reliabilities(
    sources: np.ndarray, support: np.ndarray, weights: np.ndarray, source_count: int
) -> np.ndarray:
    right, total = (
        np.bincount(sources, terms, source_count) for terms in (weights * support, weights)
    )
    prior_right = _RELIABILITY_PRIOR_VOTES * _INITIAL_RELIABILITY
    return np.clip((right + prior_right) / (total + _RELIABILITY_PRIOR_VOTES), *_RELIABILITY_RANGE)


def _compute_neighbor_evidence(
    marginal: np.ndarray,
    positions: np.ndarray,
    neighbor_rows: np.ndarray,
    neighbors: Neighbors,
    row_positions: np.ndarray,
    confidences: np.ndarray,
) -> np.ndarray:
    """Return the log likelihood ratio of the neighbors' values, if each position is the true one.

    The alternative is that they are drawn from `marginal`, the density of all values.
    """
    weights = np.exp(-neighbors.distances.astype(float) / _NEIGHBOR_DISTANCE_SCALE)
    weights *= confidences[neighbors.indices]
    totals = weights.sum(axis=1, keepdims=True)
    weights = (_NEIGHBOR_VOTES * weights / np.where(totals > 0, totals, 1)).astype(np.float32)
    centers = (row_positions / _NEIGHBOR_WIDTH).astype(np.float32)[neighbors.indices]
    peaks = _NEIGHBOR_PRIOR_WEIGHT * _NEIGHBOR_KERNEL_PEAK / _NEIGHBOR_WIDTH / marginal
    evidence = np.empty(len(positions))
    for start in range(0, len(positions), _BATCH_SIZE):
        batch = slice(start, start + _BATCH_SIZE)
        scaled = (positions[batch, None] / _NEIGHBOR_WIDTH).astype(np.float32)
        decays = np.square(1 + np.square(scaled - centers[neighbor_rows[batch]]) / 3)
        ratios = peaks[batch, None].astype(np.float32) / decays + (1 - _NEIGHBOR_PRIOR_WEIGHT)
        evidence[batch] = (weights[neighbor_rows[batch]] * np.log(ratios)).sum(axis=1)
    return evidence
