"""Fit a proposed equation robustly and round its coefficients."""

from functools import lru_cache
from itertools import product

import numpy as np

from curator.detection.equations.equation import Equation, Term
from curator.detection.equations.proposals import Proposal, linearize
from curator.numerics.robust import compute_median, compute_quantile

FRACTIONS = (1 / 3, 2 / 3, 1 / 9, 2 / 9)
GEOMETRIC = (*FRACTIONS, 3**0.5 / 2, 2**0.5, 0.5**0.5, np.pi, 4 * np.pi / 3)
MAX_RELATIVE_NOISE = 0.1  # residual over response standard deviation
MIN_AFFECTED_ROW_COUNT = 4  # rows in which a term must exceed the noise
MEAN_TOLERANCE = 2e-3  # relative error at which a row fits a weighted mean
POWER_TOLERANCE = 0.05  # distance of an exponent from a half or a third
MAX_POWER = 6  # larger exponents are not physical
RANSAC_TRIAL_COUNT = 24  # random subsets fitted
INLIER_FRACTION = 0.85  # of rows assumed to be free of errors
ROUNDING_NOISE_FACTOR = 1.15  # growth of the residual allowed for a shorter coefficient
UNROUNDED_NOISE_FACTOR = 1.02  # the same, relative to the unrounded coefficient


def fit_equation(
    proposal: Proposal, values: np.ndarray, resolutions: np.ndarray
) -> Equation | None:
    """Return the fitted equation with the shortest coefficients, or None if it fits badly."""
    space, target, terms = proposal
    if space in ("min", "max"):
        return Equation(target, tuple(Term(1.0, ((index, 1.0),)) for (index,) in terms), space)
    design = np.column_stack(
        [np.ones(len(values)), *(linearize(values[:, term], space).prod(axis=1) for term in terms)]
    )
    response = linearize(values[:, target], "sum" if space == "log10" else space)
    rows = np.flatnonzero(np.isfinite(design).all(axis=1) & np.isfinite(response))
    if len(rows) < 8 + 2 * len(terms):
        return None
    usable = values[rows]
    rows = rows[_find_inliers(design[rows], response[rows])]
    design, response = design[rows], response[rows]
    slopes = _solve_least_squares(design, response)
    noise = np.std(response - design @ slopes)
    if not noise < MAX_RELATIVE_NOISE * np.std(response):
        return None
    if space == "log":
        return _fit_power_law(proposal, slopes[1:], values[rows], resolutions[rows])
    slopes = _round_coefficients(design, response, noise, FRACTIONS)
    # A term must matter in several rows, or it only fits one row's entry error.
    effects = np.abs(design * slopes - np.median(design * slopes, axis=0))[:, 1:]
    if ((effects > 3 * noise).sum(axis=0) < MIN_AFFECTED_ROW_COUNT).any() or not slopes[1:].all():
        return None
    power = -1.0 if space == "reciprocal" else 1.0
    fitted = [
        Term(float(slope), tuple((index, power) for index in term))
        for slope, term in zip([*slopes[1:], slopes[0]], [*terms, ()], strict=True)
        if slope
    ]
    return _try_weighted_mean(Equation(target, tuple(fitted), space), usable)


def _try_weighted_mean(equation: Equation, values: np.ndarray) -> Equation:
    """Return `equation` as a weighted mean if dividing by the weights fits more rows."""
    if any(term.coefficient != 1 or len(term.factors) != 2 for term in equation.terms):
        return equation
    forms = [equation]
    for orders in product((1, -1), repeat=len(equation.terms)):
        terms = (
            Term(1.0, term.factors[::direction])
            for term, direction in zip(equation.terms, orders, strict=True)
        )
        forms.append(Equation(equation.target, tuple(terms), "mean"))
    target = values[:, equation.target]
    match_counts = [
        np.isclose(form.solve(values, form.target), target, MEAN_TOLERANCE, 0).sum()
        for form in forms
    ]
    return forms[int(np.argmax(match_counts))]


def _fit_power_law(
    proposal: Proposal, slopes: np.ndarray, values: np.ndarray, resolutions: np.ndarray
) -> Equation | None:
    halves, thirds = np.round(slopes * 2) / 2, np.round(slopes * 3) / 3
    powers = np.where(np.abs(slopes - halves) <= np.abs(slopes - thirds), halves, thirds)
    if (
        np.abs(slopes - powers).max() > POWER_TOLERANCE
        or not powers.all()
        or np.abs(powers).max() > MAX_POWER
    ):
        return None
    factors = tuple(
        (index, float(power)) for (index,), power in zip(proposal.terms, powers, strict=True)
    )
    target = values[:, proposal.target]
    with np.errstate(all="ignore"):
        ratio = Term(1.0, factors).evaluate(values) / target
    if not np.isfinite(ratio).all() or not ratio.all():
        return None
    ratio = ratio[np.sign(ratio) == np.sign(compute_median(ratio))]
    if not len(ratio):
        return None
    noise = max(
        np.std(ratio / compute_median(ratio)),
        compute_median(resolutions[:, proposal.target] / np.abs(target)) / 6,
    )
    (coefficient,) = _round_coefficients(ratio[:, None], np.ones(len(ratio)), noise, GEOMETRIC)
    return Equation(proposal.target, (Term(float(coefficient), factors),))


def _solve_least_squares(design: np.ndarray, response: np.ndarray) -> np.ndarray:
    scale = np.abs(design).max(axis=0, initial=1e-300)
    return (np.linalg.lstsq(design / scale, response)[0].T / scale).T


@lru_cache
def _sample_subsets(row_count: int, term_count: int) -> np.ndarray:
    shape = RANSAC_TRIAL_COUNT, 2 * term_count + 4
    return np.random.default_rng(0).integers(row_count, size=shape)


def _find_inliers(design: np.ndarray, response: np.ndarray) -> np.ndarray:
    """Return a mask of the rows near the best of many fits to random subsets (RANSAC)."""
    magnitudes = np.abs(design)
    typical = [compute_quantile(column, 0.9) for column in magnitudes.T]
    scales = typical + magnitudes.max(axis=0) / 1e6
    scaled = np.nan_to_num(design / np.where(scales > 0, scales, 1))
    subset_indices = _sample_subsets(*design.shape)
    subsets = scaled[subset_indices].transpose(0, 2, 1)
    ridge = 1e-12 * np.eye(design.shape[1]) * (subsets**2).sum(axis=2)[:, None] + 1e-30
    grams = subsets @ scaled[subset_indices] + ridge * np.eye(design.shape[1])
    errors = np.abs(
        np.linalg.solve(grams, subsets @ response[subset_indices, None])[..., 0] @ scaled.T
        - response
    )
    index = int(INLIER_FRACTION * len(design))
    error = errors[np.partition(errors, index, axis=1)[:, index].argmin()]
    noise_floor = 1e-9 * compute_median(np.abs(response))
    is_inlier = error <= 4 * np.partition(error, index)[index] + noise_floor
    slopes = _solve_least_squares(design[is_inlier], response[is_inlier])
    error = np.abs(design @ slopes - response)
    return error <= 4 * np.partition(error, index)[index] + noise_floor


def _round_coefficients(
    design: np.ndarray, response: np.ndarray, noise: float, constants: tuple[float, ...]
) -> np.ndarray:
    """Round each coefficient in turn to its fewest digits, refitting the remaining ones."""
    max_error = ROUNDING_NOISE_FACTOR * noise + 1e-8 * compute_median(np.abs(response))
    slopes = np.zeros(design.shape[1])
    for index in range(design.shape[1]):
        free = design[:, index + 1 :]
        exact = _solve_least_squares(design[:, index:], response)[0]
        pair = np.column_stack([response, design[:, index]])
        if free.shape[1]:
            pair -= free @ _solve_least_squares(free, pair)
        rounded = [float(f"{exact:.{digits}g}") for digits in range(1, 11)]
        candidates = np.array([0, rounded[0], *np.copysign(constants, exact), *rounded[1:]])
        errors = np.sqrt(((pair[:, :1] - pair[:, 1:] * candidates) ** 2).sum(axis=0) / len(pair))
        slopes[index] = candidates[
            np.argmax(errors <= max(max_error, errors[-1] * UNROUNDED_NOISE_FACTOR))
        ]
        if index and not slopes[index]:
            break  # an equation with a needless term is discarded
        response = response - slopes[index] * design[:, index]
    return slopes
