"""Propose equations by sparse least squares on small random subsets of rows.

A small subset probably has no wrong cell in the few columns of an equation, so ordinary least
squares suffices. The proposals are then tested on all rows.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from curator._utils.processes import process_map

SUBSET_SIZES = (24, 24, 32, 32, 48, 48, 64, 96)  # rows in each random subset
SECONDS_PER_TARGET = 0.003  # an estimate, which decides on worker processes
MAX_TERM_COUNT = 12  # per equation
MAX_PRODUCT_COUNT = 400  # column pairs tried as product terms
MAX_EXHAUSTIVE_TERM_COUNT = 36  # up to this many terms, every triple is tried
MAX_UNEXPLAINED_VARIANCE = 0.03**2  # as a fraction of the target's variance
SCAN_ROW_COUNT = 200  # rows scanned for minima, maxima and weighted means
PRODUCT_SUBSET_SIZES = (32, 48)  # the subsets in which products are tried too
MIN_UNIT_INTERVAL_FRACTION = 0.95  # of cells in [0, 1], for a column of fractions
WEIGHT_SUM_TOLERANCE = 0.01  # distance of two weights' sum from 1
MIN_WEIGHT_SUM_FRACTION = 0.6  # of rows in which the weights sum to 1
MEAN_TOLERANCE = 0.002  # relative error at which a row fits a weighted mean
MIN_MEAN_FRACTION = 0.7  # of rows that must fit it
MAX_BOUND_VIOLATION_FRACTION = 0.05  # of rows beyond a minimum or maximum


class Proposal(NamedTuple):
    """The columns of an equation whose coefficients are not yet known."""

    space: str  # "sum", "log", "reciprocal", "log10", "min" or "max"
    target: int
    terms: tuple[tuple[int, ...], ...]

    def iter_rearrangements(self) -> Iterator[Proposal]:
        """Yield the proposal solved for each single-column term, if it is short."""
        if self.space in ("sum", "log") and len(self.terms) <= 4:
            for term in self.terms:
                other_terms = [other for other in self.terms if other != term]
                if len(term) == 1 and not any(term[0] in other for other in other_terms):
                    yield Proposal(
                        self.space, term[0], tuple(sorted([(self.target,), *other_terms]))
                    )


@np.errstate(all="ignore")
def linearize(values: np.ndarray, space: str) -> np.ndarray:
    """Transform `values` so that equations of `space` are linear; NaN where undefined."""
    if space == "sum":
        return values
    mapped = 1 / values if space == "reciprocal" else np.log10(np.abs(values))
    return np.where(np.isfinite(mapped), mapped, np.nan)


def propose_equations(
    values: np.ndarray, target_count: int, rng: np.random.Generator
) -> Iterator[Proposal]:
    """Yield proposals for the first `target_count` columns; the others are only inputs."""
    yield from _propose_extremes(values[:SCAN_ROW_COUNT, :target_count])
    yield from _propose_weighted_means(values[:SCAN_ROW_COUNT, :target_count])
    mapped = {space: linearize(values, space) for space in ("sum", "log", "reciprocal")}
    subsets = [
        (space, size, *_sample_complete_block(mapped[space], size, iteration, rng))
        for iteration, size in enumerate(SUBSET_SIZES)
        for space in mapped
    ]

    def propose_from_subset(subset: tuple[str, int, np.ndarray, np.ndarray]) -> list[Proposal]:
        space, size, rows, columns = subset
        if len(rows) < 10 or len(columns) < 2:
            return []
        block = mapped[space][np.ix_(rows, columns)]
        terms: list[tuple[int, ...]] = [(int(index),) for index in columns]
        proposals = list(_propose_sparse_fits(space, block, terms, target_count))
        if space == "log":
            cells = values[np.ix_(rows, columns)]
            proposals += _propose_logarithms(cells, block, columns, target_count)
        if space == "sum" and size in PRODUCT_SUBSET_SIZES and (columns < target_count).sum() > 2:
            pairs = _select_product_pairs(block[:, columns < target_count])
            left, right = np.transpose(pairs)
            products = block[:, left] * block[:, right]
            block = np.column_stack([block[:, columns < target_count], products])
            singles = [term for term in terms if term[0] < target_count]
            all_terms = [*singles, *(terms[a] + terms[b] for a, b in pairs)]
            proposals += _propose_sparse_fits(space, block, all_terms, target_count)
        return proposals

    for proposals in process_map(propose_from_subset, subsets, target_count * SECONDS_PER_TARGET):
        yield from proposals


def _sample_complete_block(
    values: np.ndarray, size: int, iteration: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return random row indices and the columns that are complete and vary in them."""
    known = np.isfinite(values)
    rows = np.arange(len(values))
    completeness = known.mean(axis=0)
    # Dropping rows keeps nearly complete columns; sparse ones are kept at random.
    for column in np.argsort(
        -completeness - rng.random(len(completeness)) * (iteration % 2), kind="stable"
    ):
        kept = rows[known[rows, column]]
        if len(kept) >= min(size, max(10, len(values) // 2)):
            rows = kept
    rows = rng.permutation(rows)[: min(size, max(10, len(rows) * 3 // 4))]
    block = values[rows]
    return rows, np.flatnonzero(known[rows].all(axis=0) & (block != block[:1]).any(axis=0))


@np.errstate(all="ignore")
def _propose_logarithms(
    block: np.ndarray, logs: np.ndarray, columns: np.ndarray, target_count: int
) -> list[Proposal]:
    """Propose columns that are linear in the logarithm of one that spans a decade or more."""
    close = (
        np.corrcoef(block.T, logs.T)[: len(columns), len(columns) :] ** 2
        > 1 - MAX_UNEXPLAINED_VARIANCE
    )
    pairs = columns[np.argwhere(close & (np.ptp(logs, axis=0) > 1))].tolist()
    return [Proposal("log10", a, ((b,),)) for a, b in pairs if b != a < target_count]


def _select_product_pairs(block: np.ndarray) -> list[tuple[int, int]]:
    """Return the column pairs to multiply, those with a column of fractions first."""
    within = ((block >= 0) & (block <= 1)).mean(axis=0) > MIN_UNIT_INTERVAL_FRACTION
    fraction_score = within * (1 + (block == 1).any(axis=0) + (block == 0).any(axis=0) / 2)
    pairs = combinations(range(block.shape[1]), 2)
    return sorted(pairs, key=lambda pair: -max(fraction_score[pair[0]], fraction_score[pair[1]]))[
        :MAX_PRODUCT_COUNT
    ]


def _propose_sparse_fits(
    space: str, block: np.ndarray, terms: Sequence[tuple[int, ...]], target_count: int
) -> Iterator[Proposal]:
    block = block / (np.abs(block).max(axis=0) + 1e-300)
    block = block - block.mean(axis=0)
    block /= np.linalg.norm(block, axis=0) + 1e-300
    gram = block.T @ block
    members = np.array([(term[0], term[-1]) for term in terms])
    target_indices = np.flatnonzero(
        (members[:, 0] == members[:, 1]) & (members[:, 0] < target_count)
    )
    if not len(target_indices):
        return
    is_excluded = (members[None] == members[target_indices, 0, None, None]).any(axis=2)
    products = len(terms[-1]) > 1
    max_term_count = min(5 if products else MAX_TERM_COUNT, len(block) // 4, len(terms) - 1)
    starts = [np.empty((len(target_indices), 0), int)]
    if max_term_count >= 2 and len(terms) > 3:
        starts.append(_find_best_pairs(gram, target_indices, is_excluded))
    if max_term_count >= 3 and products and len(terms) <= MAX_EXHAUSTIVE_TERM_COUNT:
        starts.append(_find_best_triples(gram, target_indices, is_excluded))
    for start in starts:
        for target, chosen in _select_forward(
            gram, target_indices, is_excluded, start, max_term_count
        ):
            kept = _eliminate_backward(gram, target, chosen)
            if kept and (not products or any(len(terms[index]) > 1 for index in kept)):
                yield Proposal(
                    space, terms[target][0], tuple(sorted(terms[index] for index in kept))
                )
            # In a weighted mean, further terms only patch the rows whose weights fall short of 1.
            if len(pairs := [terms[index] for index in kept if len(terms[index]) > 1]) in (2, 3):
                yield Proposal(space, terms[target][0], tuple(sorted(pairs)))


def _find_best_pairs(
    gram: np.ndarray, target_indices: np.ndarray, is_excluded: np.ndarray
) -> np.ndarray:
    """Return for each target the two terms that fit best jointly."""
    gram, best = gram.astype(np.float32), []
    inverse_residual, explained = 1 / (1.0001 - gram**2), np.empty_like(gram)
    for correlations, excluded in zip(
        np.where(is_excluded, 0, gram[target_indices]), is_excluded, strict=True
    ):
        np.multiply(correlations[:, None], gram, out=explained)
        np.square(np.subtract(correlations, explained, out=explained), out=explained)
        explained *= inverse_residual
        explained += correlations[:, None] ** 2
        explained[excluded] = explained[:, excluded] = -1
        best.append(divmod(int(explained.argmax()), len(gram)))
    return np.array(best)


def _find_best_triples(
    gram: np.ndarray, target_indices: np.ndarray, is_excluded: np.ndarray
) -> np.ndarray:
    """Return for each target the best three terms, by Cramer's rule, as a ratio of sums needs."""
    index = np.arange(len(gram))
    i, j, k = triples = np.array(
        np.nonzero((index[:, None, None] < index[:, None]) & (index[:, None] < index))
    )
    p, q, r = gram[i, j], gram[i, k], gram[j, k]
    a, b, c = (gram[target_indices][:, term] for term in triples)
    determinant = 1 + 2 * p * q * r - p**2 - q**2 - r**2
    explained = a**2 * (1 - r**2) + b**2 * (1 - q**2) + c**2 * (1 - p**2)
    explained += 2 * (a * b * (q * r - p) + a * c * (p * r - q) + b * c * (p * q - r))
    explained /= np.maximum(determinant, 1e-10)
    explained[is_excluded[:, triples].any(axis=1)] = -1
    return triples.T[explained.argmax(axis=1)]


def _select_forward(
    gram: np.ndarray,
    target_indices: np.ndarray,
    is_excluded: np.ndarray,
    start: np.ndarray,
    max_term_count: int,
) -> Iterator[tuple[int, list[int]]]:
    """Run orthogonal least squares for all targets at once and yield the close fits."""
    fit_indices = np.arange(len(target_indices))
    correlations, free = gram[target_indices].copy(), np.where(is_excluded, 0.0, 1.0)
    basis = np.zeros((len(target_indices), max_term_count, len(gram)))
    chosen = np.zeros((len(target_indices), max_term_count), int)
    unexplained = np.ones((len(target_indices), max_term_count + 1))
    for index in range(max_term_count):
        gain = np.where(free > 1e-9, correlations**2 / np.maximum(free, 1e-9), 0)
        best = start[:, index] if index < start.shape[1] else gain.argmax(axis=1)
        scale = np.where(
            free[fit_indices, best] > 1e-9, np.maximum(free[fit_indices, best], 1e-9) ** -0.5, 0
        )
        overlap = np.einsum("tk,tkf->tf", basis[fit_indices, :index, best], basis[:, :index])
        basis[:, index] = (gram[best] - overlap) * scale[:, None]
        chosen[:, index] = best
        unexplained[:, index + 1] = unexplained[:, index] - gain[fit_indices, best]
        correlations -= basis[:, index] * (correlations[fit_indices, best] * scale)[:, None]
        free -= basis[:, index] ** 2
    unexplained = np.maximum(unexplained, 1e-13)
    # The term that completes an equation takes nearly all that was left; later ones fit noise.
    is_complete = (unexplained[:, 1:] < MAX_UNEXPLAINED_VARIANCE) & (
        unexplained[:, 1:] < unexplained[:, :-1] / 6
    )
    for fit in np.flatnonzero(is_complete.any(axis=1)):
        for last in np.flatnonzero(is_complete[fit])[-2:]:
            yield int(target_indices[fit]), list(dict.fromkeys(chosen[fit, : last + 1].tolist()))


def _eliminate_backward(gram: np.ndarray, target: int, chosen: list[int]) -> list[int]:
    while chosen:
        rows = gram.take(chosen, axis=0)
        inverse = np.linalg.inv(rows.take(chosen, axis=1) + 1e-13 * np.eye(len(chosen)))
        slopes = inverse @ rows[:, target]
        loss = slopes**2 / inverse.diagonal()
        if loss.min() > 3 * max(1 - slopes @ rows[:, target], 1e-11):
            break
        del chosen[loss.argmin()]
    return chosen


@np.errstate(all="ignore")
def _propose_weighted_means(values: np.ndarray) -> list[Proposal]:
    """Propose means of two columns, weighted by two others that mostly sum to 1."""
    sums_to_one = np.abs(values[:, :, None] + values[:, None] - 1) < WEIGHT_SUM_TOLERANCE
    mixed = sums_to_one & (values[:, :, None] * values[:, None] > 0)
    proposals = []
    for weights in np.argwhere(
        np.triu((sums_to_one.mean(axis=0) > MIN_WEIGHT_SUM_FRACTION) & (mixed.sum(axis=0) > 4), 1)
    )[:6]:
        rows = values[mixed[:, weights[0], weights[1]]][:15]
        first, second = (rows[:, [index]] * rows for index in weights)
        means = first[:, :, None] + second[:, None]
        for target, column in enumerate(rows.T):
            match_fractions = (np.abs(means / column[:, None, None] - 1) < MEAN_TOLERANCE).mean(
                axis=0
            )
            match_fractions[[target, *weights]] = match_fractions[:, [target, *weights]] = 0
            if match_fractions.max() > MIN_MEAN_FRACTION and target not in weights:
                inputs = np.unravel_index(match_fractions.argmax(), match_fractions.shape)
                terms = np.sort(np.column_stack([weights, inputs])).tolist()
                proposals.append(Proposal("sum", target, tuple(sorted(map(tuple, terms)))))
    return proposals


def _propose_extremes(values: np.ndarray) -> Iterator[Proposal]:
    """Propose columns that are the minimum or maximum of a few others."""
    for target, column in enumerate(values.T):
        equal = values == column[:, None]
        known = np.isfinite(values) & np.isfinite(column)[:, None]
        for space, beyond in (("min", values < column[:, None]), ("max", values > column[:, None])):
            bounds = beyond.sum(axis=0) <= MAX_BOUND_VIOLATION_FRACTION * known.sum(axis=0)
            bounds[target] = False
            unmatched_rows, chosen = np.isfinite(column), []
            while (gain := (equal[unmatched_rows] & bounds).sum(axis=0)).max() >= 3:
                chosen.append(int(gain.argmax()))
                unmatched_rows = unmatched_rows & ~equal[:, chosen[-1]]
            if len(chosen) > 1:
                yield Proposal(space, target, tuple((index,) for index in sorted(chosen)))
