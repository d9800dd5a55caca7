"""Discover the equations that nearly all rows of a table satisfy."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from itertools import chain

import numpy as np

from curator._utils.processes import process_map
from curator.detection.equations.coefficients import fit_equation
from curator.detection.equations.equation import Equation, Term
from curator.detection.equations.proposals import Proposal, propose_equations
from curator.numerics.precision import Precision, count_significant_digits, get_leading_digit_place
from curator.numerics.robust import compute_median, compute_quantile

SEARCH_ROW_COUNT = 600  # rows sampled for the search
BLOCK_SIZE = 64  # columns searched together
MAX_PROPOSAL_COUNT = 300  # proposals tested per block
SECONDS_PER_PROPOSAL = 1e-3  # an estimate, which decides on worker processes
MIN_ROW_COUNT = 10  # complete rows needed to test an equation
ROUNDING_MARGIN = 1.001  # factor that covers floating-point error
EXACT_FRACTION = 0.75  # of distinct values within rounding, for an exact equation
MAX_EXACT_ERROR = 0.05  # median error of an exact equation, in MADs of the target
MAX_MEDIAN_ERROR = 0.004  # of an inexact equation, in MADs of the target
MAX_LARGE_ERROR = 0.05  # the same for the 80th percentile
GROSS_ABSOLUTE_ERROR = 0.3  # MADs; larger errors are exceptions, not scatter
GROSS_RELATIVE_ERROR = 0.25  # the same as a fraction of the value
MAX_FREE_ROUNDING_RATIO = 0.3  # with several free coefficients
MAX_FREE_MEDIAN_ERROR = 3e-4  # MADs, with several free coefficients
MAX_EXCEPTION_FRACTION = 0.2  # among rows where an input differs from its mode
MIN_FREE_NOVELTY = 0.3  # replaces MIN_NOVELTY with several free coefficients
MIN_NOVELTY = 0.05  # norm of the unit gradient outside the span of earlier equations


@dataclass(frozen=True, eq=False)
class Relation:
    """An equation with statistics of how well the table satisfies it."""

    equation: Equation
    support: int
    """The number of rows that satisfy it."""
    exceptions: np.ndarray
    """The indices of the rows that violate it. A row with a missing cell is in neither set."""
    absolute: float
    """The tolerance needed beyond rounding, in the left side's unit; often 0."""
    relative: float
    """The same as a fraction of the right side. At most one of the two is not 0."""
    rounding_ratio: float
    """The median error as a fraction of what rounding allows, up to 1."""

    @property
    def columns(self) -> tuple[int, ...]:
        return self.equation.columns

    def format_expression(self, names: Sequence[str]) -> str:
        return self.equation.format_expression(names)


type ProposalCache = dict[tuple[Proposal, bytes], tuple[tuple[float, ...], Equation] | None]
"""The cost and equation of each tested proposal, by a digest of the cells that it reads."""


def discover_relations(
    values: np.ndarray,
    resolutions: np.ndarray | None = None,
    *,
    input_only_count: int = 0,
    seed: int = 0,
    cache: ProposalCache | None = None,
) -> list[Relation]:
    """Return the simplest independent equations that nearly all rows satisfy.

    `values` is rows by numeric columns, with NaN for missing cells. `resolutions` is the unit of
    each cell's last digit and defaults to its column's precision. The last `input_only_count`
    columns are never a left side. With the `cache` of an earlier search, proposals whose columns
    are unchanged are not tested again.
    """
    values = np.where(np.abs(values) < 1e100, values, np.nan)
    if min(values.shape) < 2:
        return []
    if resolutions is None:
        resolutions = np.column_stack(
            [Precision.fit(column).get_resolutions(column) for column in values.T]
        )
    rng = np.random.default_rng(seed)
    rows = rng.permutation(len(values))[:SEARCH_ROW_COUNT]
    sample = values[rows]
    sample_steps = resolutions[rows]
    target_count = values.shape[1] - input_only_count
    cache = {} if cache is None else cache
    candidates = [
        (cost, equation.renumber_columns(block.tolist()))
        for block in _split_column_blocks(sample, target_count)
        for cost, equation in _search_block(
            sample[:, block], sample_steps[:, block], int((block < target_count).sum()), rng, cache
        )
    ]
    equations = _select_independent(
        [equation for _, equation in sorted(candidates, key=lambda candidate: candidate[0])], sample
    )
    tested = (_test_equation(equation, values, resolutions) for equation in equations)
    return sorted(filter(None, tested), key=lambda relation: relation.columns)


def _split_column_blocks(values: np.ndarray, target_count: int) -> list[np.ndarray]:
    """Return all columns, or for a wide table overlapping ranges with correlated columns added."""
    if values.shape[1] <= BLOCK_SIZE:
        return [np.arange(values.shape[1])]
    order = np.argsort(np.argsort(values, axis=0), axis=0)
    ranks = np.where(np.isnan(values), 0.0, order - np.isfinite(values).sum(axis=0) / 2)
    ranks /= np.linalg.norm(ranks, axis=0) + 1e-9
    blocks = []
    for start in range(0, max(target_count - BLOCK_SIZE // 4, 1), BLOCK_SIZE // 2):
        run = np.arange(start, min(start + BLOCK_SIZE * 3 // 4, target_count))
        similarity = np.abs(ranks[:, run].T @ ranks).max(axis=0)
        similarity[run] = 2
        blocks.append(
            np.sort(np.argsort(-similarity, kind="stable")[: max(BLOCK_SIZE, len(run) + 32)])
        )
    return blocks


def _search_block(
    values: np.ndarray,
    resolutions: np.ndarray,
    target_count: int,
    rng: np.random.Generator,
    cache: ProposalCache,
) -> Iterator[tuple[tuple[float, ...], Equation]]:
    """Test the short or frequent proposals and their rearrangements; yield those that hold."""
    votes = Counter(propose_equations(values, target_count, rng))
    proposals = sorted(votes, key=lambda other: len(other.terms) / votes[other])[
        :MAX_PROPOSAL_COUNT
    ]

    def test_proposal(proposal: Proposal) -> tuple[tuple[float, ...], Equation] | None:
        equation = fit_equation(proposal, values, resolutions)
        if equation and (relation := _test_equation(equation, values, resolutions)):
            return _compute_cost(relation), equation
        return None

    digests = [blake2b(cells.tobytes()).digest() for cells in np.vstack([values, resolutions]).T]

    def build_key(proposal: Proposal) -> tuple[Proposal, bytes]:
        columns = chain([proposal.target], *proposal.terms)
        return proposal, b"".join(digests[index] for index in columns)

    tested_count = 0
    while pending := proposals[tested_count:]:
        tested_count = len(proposals)
        untested = [proposal for proposal in pending if build_key(proposal) not in cache]
        results = process_map(test_proposal, untested, len(untested) * SECONDS_PER_PROPOSAL)
        cache.update(zip(map(build_key, untested), results, strict=True))
        for proposal in pending:
            if result := cache[build_key(proposal)]:
                yield result
            if result and len(proposals) < 2 * MAX_PROPOSAL_COUNT:
                proposals += [
                    other
                    for other in proposal.iter_rearrangements()
                    if other.target < target_count and other not in proposals
                ]


def _test_equation(
    equation: Equation, values: np.ndarray, resolutions: np.ndarray
) -> Relation | None:
    """Return `equation` with its tolerance and exceptions, or None if it does not hold."""
    solved = equation.solve(values, equation.target)
    rows = np.flatnonzero(np.isfinite(solved + values[:, equation.target]))
    if len(rows) < MIN_ROW_COUNT:
        return None
    target, solved = values[rows, equation.target], solved[rows]
    rounding = equation.propagate_rounding(values, resolutions, equation.target)[rows]
    error = np.abs(target - solved)
    excess = np.maximum(error - rounding * ROUNDING_MARGIN, 0)
    # A nearly constant column fits anything at its mode, so test its distinct values.
    distinct, first = np.unique(target, return_index=True)
    if len(distinct) < 4 + len(equation.terms):
        return None
    spread = compute_median(np.abs(distinct - compute_median(distinct)))
    is_exact = (
        compute_quantile(excess[first], EXACT_FRACTION) == 0
        and compute_median(error[first]) < MAX_EXACT_ERROR * spread
    )
    typical, large = (compute_quantile(error[first], level) / spread for level in (0.5, 0.8))
    if not is_exact and (typical > MAX_MEDIAN_ERROR or large > MAX_LARGE_ERROR):
        return None
    magnitude = np.abs(solved) + 1e-300
    absolute = _estimate_tolerance(excess, GROSS_ABSOLUTE_ERROR * spread)
    relative = _estimate_tolerance(excess / magnitude, GROSS_RELATIVE_ERROR)
    outside = (excess > absolute).sum(), (excess > relative * magnitude).sum()
    is_proportional = len(equation.terms) == 1 or relative * compute_median(magnitude) < absolute
    if outside[1] <= outside[0] + len(rows) // 100 and is_proportional:
        absolute = 0.0
    else:
        relative = 0.0
    is_exception = excess > absolute + relative * magnitude
    if not all(_is_term_supported(term, values[rows], is_exception) for term in equation.terms):
        return None
    rounding_ratio = min(float(compute_median(error / (rounding + 1e-300))), 1)
    # With several free coefficients, anything smooth can be matched roughly.
    if (
        equation.free_coefficient_count > 1
        and (rounding_ratio > MAX_FREE_ROUNDING_RATIO or absolute or relative)
        and typical > MAX_FREE_MEDIAN_ERROR
    ):
        return None
    return Relation(
        equation, int((~is_exception).sum()), rows[is_exception], absolute, relative, rounding_ratio
    )


def _estimate_tolerance(excess: np.ndarray, gross: float) -> float:
    """Return the tolerance that covers 99% of the errors up to `gross`."""
    scatter = np.sort(excess[excess <= gross])[: -1 - len(excess) // 100]
    return _round_up(scatter.max(initial=0))


def _is_term_supported(term: Term, values: np.ndarray, is_exception: np.ndarray) -> bool:
    """Reject a term whose few distinct values act as a constant or fit only a few rows."""
    if (
        term.factors
        and abs(term.coefficient) != 1
        and len(np.unique(term.evaluate(values[~is_exception]))) < 5
    ):
        return False
    for column, power in term.factors:
        distinct, counts = np.unique(values[~is_exception, column], return_counts=True)
        if len(distinct) < (2 if abs(power) == 1 else 5):
            return False
        if (
            is_exception[values[:, column] != distinct[counts.argmax()]].mean()
            > MAX_EXCEPTION_FRACTION
        ):
            return False
    return True


def _round_up(value: float) -> float:
    """Round `value` up to 0, 1, 2 or 5 times a power of ten."""
    leading_place = float(get_leading_digit_place(np.array(value)))
    return next(
        float(f"{digit * leading_place:.1g}")
        for digit in (0, 1, 2, 5, 10)
        if digit * leading_place >= value
    )


def _compute_cost(relation: Relation) -> tuple[float, ...]:
    """Return a sort key that prefers short, exact forms without division."""
    equation = relation.equation
    factors = [power for term in equation.terms for _, power in term.factors]
    digits = count_significant_digits(np.array([term.coefficient for term in equation.terms])).sum()
    return (
        len(factors)
        + 2 * bool(relation.absolute or relation.relative)
        + round(6 * relation.rounding_ratio) * bool(equation.free_coefficient_count)
        + round(20 * len(relation.exceptions) / relation.support),
        equation.form == "reciprocal",
        sum(power % 1 != 0 for power in factors),
        sum(power < 0 for power in factors) + sum(term.coefficient < 0 for term in equation.terms),
        digits // 3,
        -equation.target,
    )


def _select_independent(equations: list[Equation], values: np.ndarray) -> list[Equation]:
    """Drop each equation whose gradient is, in most rows, a combination of earlier ones'."""
    cells = values[:100]
    spread = np.array([_compute_interquartile_range(column) for column in values.T])
    kept: list[Equation] = []
    basis: list[np.ndarray] = []
    for equation in equations:
        if any(set(other.columns) <= set(equation.columns) for other in kept):
            continue
        solved = equation.solve(cells, equation.target)
        gradient = np.zeros_like(cells)
        gradient[:, equation.target] = -spread[equation.target]
        for column in equation.columns[1:]:
            perturbed = cells.copy()
            perturbed[:, column] += 1e-6 * spread[column]
            gradient[:, column] = (equation.solve(perturbed, equation.target) - solved) * 1e6
        known = np.isfinite(gradient).all(axis=1)
        gradient[~known] = 0
        gradient /= np.linalg.norm(gradient, axis=1, keepdims=True) + 1e-300
        for other in basis:
            gradient -= other * (gradient * other).sum(axis=1, keepdims=True)
        novelty = np.linalg.norm(gradient, axis=1, keepdims=True)
        if (
            not known.any()
            or np.mean(
                novelty[known]
                > (MIN_FREE_NOVELTY if equation.free_coefficient_count > 1 else MIN_NOVELTY)
            )
            > 0.5
        ):
            kept.append(equation)
            basis.append(
                np.where(novelty > MIN_NOVELTY, gradient / np.maximum(novelty, MIN_NOVELTY), 0)
            )
    return kept


def _compute_interquartile_range(column: np.ndarray) -> float:
    distinct = np.unique(column[np.isfinite(column)])
    return float(np.subtract(*np.quantile(distinct, [0.75, 0.25]))) if len(distinct) else 1.0
