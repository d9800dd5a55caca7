"""Surrogates that derive a descriptor column from the composition alone.

A virtual compound has only a formula. A column is computed for it exactly if the training rows
show the column to be a linear function of composition features; otherwise it is estimated.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg import null_space
from sklearn.linear_model import RidgeCV

from curator.discover.screening.library import Compounds
from curator.learn.estimators.scaling import Scaler
from curator.learn.features.encodings import compute_property_statistics
from curator.learn.features.moments import (
    PROPERTIES,
    compute_composition_moments,
    list_moment_names,
)
from curator.learn.selection.splits import Split

type Surrogates = dict[str, ExactSurrogate | RidgeSurrogate]

MAX_RESIDUAL_FRACTION = 1e-3  # of a column's variance; rounding may leave this unexplained
MIN_DEGREES_OF_FREEDOM = 8  # distinct compounds beyond those that any coefficients would fit
NULL_SPACE_RCOND = 1e-10  # relative singular value below which a direction is unconstrained
NULL_SPACE_TOLERANCE = 1e-6  # a larger component in such directions makes a value unknown
MIN_RELATIVE_VARIATION = 1e-12  # of a feature's sum of squares
SAMPLE_ROW_COUNT = 300  # rows on which a hypothesis is tried first
MAX_SAMPLE_STEP = 50  # a sparser sample's residual would be too small to reject anything
RIDGE_ALPHAS = np.geomspace(1e-5, 100, 15)
MEANS_AND_DEVIATIONS = list_moment_names(PROPERTIES, covariances=False)[: 2 * len(PROPERTIES)]


class CompoundFeatures:
    """Feature tables of some compounds by basis name, each computed on first use."""

    def __init__(
        self, compounds: Compounds, training_symbols: list[str], occupants: np.ndarray | None
    ) -> None:
        self.compounds, self.training_symbols, self.occupants = (
            compounds,
            training_symbols,
            occupants,
        )
        self._fractions = compounds.to_dense()
        self._cache: dict[str, pd.DataFrame] = {}
        self._centered: dict[str, tuple[pd.Index, np.ndarray, np.ndarray, np.ndarray]] = {}

    def __getitem__(self, basis: str) -> pd.DataFrame:
        if basis not in self._cache:
            self._cache[basis] = self._compute_basis(basis)
        return self._cache[basis]

    @np.errstate(all="ignore")
    def correlate_column(self, basis: str, column: np.ndarray) -> pd.Series:
        """Return each feature's correlation with `column`, over the rows where both are known."""
        if basis not in self._centered:
            frame = self[basis].loc[:, self[basis].max() > self[basis].min()]
            values = (frame - frame.mean()).fillna(0).to_numpy()
            self._centered[basis] = frame.columns, frame.notna().to_numpy(float), values, values**2
        names, is_known, values, squares = self._centered[basis]
        has_value = np.isfinite(column)
        centered = np.where(has_value, column - column.mean(where=has_value), 0)
        counts, column_sums, column_squares = (
            np.array([has_value, centered, centered**2]) @ is_known
        )
        sums, products = np.array([has_value, centered]) @ values
        square_sums = has_value @ squares
        variation = square_sums - sums**2 / counts
        column_variation = column_squares - column_sums**2 / counts
        correlations = (products - sums * column_sums / counts) / np.sqrt(
            variation * column_variation
        )
        # A feature that is constant on these rows varies by rounding error alone.
        is_varying = variation > MIN_RELATIVE_VARIATION * square_sums
        return pd.Series(
            np.where(is_varying & np.isfinite(correlations), correlations, np.nan), names
        )

    def _compute_basis(self, basis: str) -> pd.DataFrame:
        symbols = self.compounds.symbols
        match basis:
            case "fractions":
                frame = pd.DataFrame(self._fractions, columns=symbols, copy=False)
                return frame.reindex(columns=self.training_symbols, fill_value=0.0)
            case "moments":
                return compute_composition_moments(symbols, self._fractions)
            case "statistics":
                return compute_property_statistics(symbols, self._fractions)
            case "sites":
                return self._encode_sites()
        return pd.concat([self["moments"][MEANS_AND_DEVIATIONS], self["fractions"]], axis=1)

    def _encode_sites(self) -> pd.DataFrame:
        """One-hot encode each site's element; rows that do not match the template get NaN."""
        assert self.occupants is not None
        symbols = self.training_symbols
        one_hot = (self.occupants[:, :, None] == np.arange(len(symbols))).astype(float)
        one_hot[self.occupants[:, 0] < 0] = np.nan
        names = [f"{site} {symbol}" for site in range(one_hot.shape[1]) for symbol in symbols]
        return pd.DataFrame(one_hot.reshape(len(one_hot), -1), columns=names, copy=False)


@dataclass(frozen=True)
class ExactSurrogate:
    """A linear function of one basis that reproduces a column up to rounding."""

    description: str
    basis: str
    names: list[str]
    coefficients: np.ndarray  # the last is the intercept
    null_directions: np.ndarray  # unconstrained by training, such as an element new to a site

    def predict(self, features: CompoundFeatures) -> np.ndarray:
        """Return the column's values, or NaN where the training rows do not determine them."""
        terms = features[self.basis][self.names].to_numpy()
        null_components = terms @ self.null_directions[:-1] + self.null_directions[-1]
        values = terms @ self.coefficients[:-1] + self.coefficients[-1]
        return np.where(np.abs(null_components).sum(axis=1) < NULL_SPACE_TOLERANCE, values, np.nan)


def find_exact_surrogate(
    column: np.ndarray, features: CompoundFeatures, site_names: list[str]
) -> ExactSurrogate | None:
    """Return the simplest function of the formula that reproduces `column`, if there is one."""
    column = np.where(features.compounds.fractions.any(axis=1), column, np.nan)
    hypotheses = []
    for basis in ("moments", "statistics"):
        correlations = features.correlate_column(basis, column).abs().dropna()
        if len(correlations):
            name = str(correlations.round(9).idxmax())
            hypotheses.append((f"follows {name}", basis, [name]))
    for index, site in enumerate(site_names):
        names = [f"{index} {symbol}" for symbol in features.training_symbols]
        hypotheses.append((f"depends on the element at site {site}", "sites", names))
    hypotheses.append(
        ("is a mean of values for each element", "fractions", features.training_symbols)
    )
    if len(site_names) > 1:
        hypotheses.append(("is a sum of values for each site", "sites", list(features["sites"])))
    for description, basis, names in hypotheses:
        terms = np.column_stack([features[basis][names], np.ones(len(column))])
        is_complete = np.isfinite(terms).all(axis=1) & np.isfinite(column)
        terms, target = terms[is_complete], column[is_complete]
        if len(target) < MIN_DEGREES_OF_FREEDOM:
            continue
        max_variance = MAX_RESIDUAL_FRACTION * target.var()
        # The residual of some rows is a lower bound on that of all, and rejects most hypotheses.
        sample = slice(
            None, None, int(np.clip(len(target) // SAMPLE_ROW_COUNT, 1, MAX_SAMPLE_STEP))
        )
        if _fit_terms(terms[sample], target[sample])[1] > max_variance * len(target):
            continue
        coefficients, residual, rank = _fit_terms(terms, target)
        compound_count = len(set(features.compounds.compute_hashes()[is_complete]))
        is_overdetermined = compound_count >= rank + MIN_DEGREES_OF_FREEDOM
        if is_overdetermined and residual < max_variance * max(len(target) - rank, 1):
            null_directions = null_space(np.linalg.qr(terms, mode="r"), rcond=NULL_SPACE_RCOND)
            return ExactSurrogate(description, basis, names, coefficients, null_directions)
    return None


def _fit_terms(terms: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, float, int]:
    """Return the least-squares coefficients, the residual sum of squares and the rank."""
    coefficients, _, rank, _ = np.linalg.lstsq(terms, target)
    return coefficients, np.square(terms @ coefficients - target).sum(), int(rank)


class RidgeSurrogate:
    """A ridge regression of a column on element fractions and property moments."""

    def __init__(self, column: np.ndarray, features: CompoundFeatures, splits: list[Split]) -> None:
        values = features["general"].to_numpy()
        self.scaler = Scaler(0).fit(values)
        values = self.scaler.transform(values)
        self.model = RidgeCV(RIDGE_ALPHAS).fit(values, column)
        self.out_of_fold_values = np.full(len(column), column.mean())
        for train, test in splits:
            model = RidgeCV(RIDGE_ALPHAS).fit(values[train], column[train])
            self.out_of_fold_values[test] = model.predict(values[test])
        self.r2 = float(1 - np.mean((self.out_of_fold_values - column) ** 2) / (column.var() or 1))
        self.description = f"is estimated from the formula, with a held-out R² of {self.r2:.2f}"

    def predict(self, features: CompoundFeatures) -> np.ndarray:
        return self.model.predict(self.scaler.transform(features["general"].to_numpy()))
