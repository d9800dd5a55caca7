"""Checks ΔfG = ΔfH − T(S − ΣS of the elements), with the elements taken from the formula."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from curator._utils.text import round_number
from curator.checks.consistency.blame import Suspect, choose_suspect
from curator.checks.consistency.columns import (
    FormulaColumn,
    SubstanceColumns,
    get_quantity_key,
    map_to_rows,
)
from curator.checks.consistency.faults import Fault, Relation, get_cell_text, is_mostly_true
from curator.chemistry.species import Species
from curator.chemistry.thermochemistry import STANDARD_TEMPERATURE, compute_element_entropy
from curator.core.dataset import Dataset, EncodedColumn
from curator.core.schema import BoundColumn

GIBBS_RULE = "gibbs-energy"
_CALORIE = 4.184  # J
_MATCH_TOLERANCE = 1000  # J/mol, within which most rows must agree
_MIN_MATCHING_FRACTION = 0.7  # of the rows; tables mix sources and reference states
_MIN_RESIDUAL = 8000  # J/mol; other reference states, as of phosphorus, give less
_MIN_GROSS_RESIDUAL = 25_000  # J/mol; two sources for one substance can differ by less
_SPREAD_QUANTILE = 0.95  # of the residuals; it measures how much the table mixes sources
_SPREAD_FACTOR = 4  # spreads from which a residual needs no typing error to explain it
_EDIT_TOLERANCE = 60  # J/mol, between an edited cell and its implied value
_MAX_CANDIDATE_COUNT = 4  # columns tried for each of the three quantities
_NEIGHBOR_COUNT = 25  # peers of similar composition in one local regression
_RIDGE_PENALTY = 1e-3  # keeps the regression defined for elements that the peers lack
_HEADERS = {
    "formation_gibbs_energy": "g|gibbs|free",
    "formation_enthalpy": "h|enthalpy|heat",
    "entropy": "s|entropy",
}


@dataclass
class GibbsRelation:
    """The columns of ΔfG, ΔfH and S, and the energy unit over the entropy unit: 1 or 1000 K."""

    formula: FormulaColumn
    columns: tuple[BoundColumn, ...]
    energy_factor: float
    is_aqueous: bool  # the convention for ions
    has_calories: bool = False  # the unit of most rows
    spread: float = 0.0  # J/mol
    peer_symbols: Sequence[str] = ()
    peer_amounts: np.ndarray | None = None  # of `peer_symbols`, followed by the charge
    peer_values: np.ndarray | None = None

    def read_values(self, dataset: Dataset) -> np.ndarray:
        return np.column_stack([dataset.get_values(column) for column in self.columns])

    def compute_residuals(
        self, values: np.ndarray, element_entropies: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's residual in J/mol, and its unit in J: joules or calories, as fits."""
        gibbs, enthalpy, entropy = values.T
        own_terms = (gibbs - enthalpy) * self.energy_factor + STANDARD_TEMPERATURE * entropy
        joules, calories = (
            own_terms * unit - STANDARD_TEMPERATURE * element_entropies for unit in (1, _CALORIE)
        )
        is_joules, is_calories = (np.abs(item) < _MIN_RESIDUAL for item in (joules, calories))
        uses_calories = is_calories & ~(np.abs(joules) < np.abs(calories))
        uses_calories |= ~(is_joules | is_calories) & self.has_calories
        return np.where(uses_calories, calories, joules), np.where(uses_calories, _CALORIE, 1)

    def find_faults(self, dataset: Dataset) -> Iterator[Fault]:
        species, values = self.formula.read_species(dataset), self.read_values(dataset)
        entropies = _compute_entropies(species, self.is_aqueous)
        residuals, units = self.compute_residuals(values, entropies)
        related = [*self.columns, self.formula.column]
        is_failing = np.isfinite(residuals) & (np.abs(residuals) > _MIN_RESIDUAL)
        # A row of zeros, or an element's zero energies, states a convention.
        for index in np.flatnonzero(is_failing & values[:, :2].any(1)).tolist():
            slopes = units[index] * np.array(
                [self.energy_factor, -self.energy_factor, STANDARD_TEMPERATURE]
            )
            implied = values[index] - residuals[index] / slopes
            centers, scales = self._predict_values(species.values[species.codes[index]])
            texts = [get_cell_text(dataset, column, index) for column in self.columns]
            fields = (values[index], implied, _EDIT_TOLERANCE / np.abs(slopes), centers, scales)
            choice, edit = choose_suspect(list(map(Suspect, texts, *fields, strict=True)))
            is_gross = abs(residuals[index]) > max(
                _MIN_GROSS_RESIDUAL, _SPREAD_FACTOR * self.spread
            )
            if not (is_gross or values[index, choice] == 0 or (edit and choice < 2)):
                continue  # An entropy has so few digits that an edit often fits by chance.
            other_labels = " and ".join(
                item.label for item in self.columns if item is not related[choice]
            )
            reason = (
                f"{other_labels} give {round_number(implied[choice], 7)} for"
                f" `{get_cell_text(dataset, self.formula.column, index)}` at 298.15 K"
            )
            suggestion = edit.text if edit else None
            yield Fault(index, related[choice], GIBBS_RULE, reason, suggestion, related)

    def _predict_values(self, species: Species) -> tuple[np.ndarray, np.ndarray]:
        """Predict the three values, and their errors, from peers of similar composition."""
        assert self.peer_amounts is not None and self.peer_values is not None
        differences = self.peer_amounts - _list_amounts(species, self.peer_symbols)
        is_present = np.isin(self.peer_symbols, list(species.composition))
        elements, charges = differences[:, :-1], differences[:, -1]
        amounts = np.column_stack(
            [elements[:, is_present], elements[:, ~is_present].sum(1), charges]
        )
        distances = np.abs(amounts).sum(1) + 2 * amounts[:, -2]  # Other elements count thrice.
        nearest = np.argsort(distances, kind="stable")[:_NEIGHBOR_COUNT]
        design = np.column_stack([np.ones(len(nearest)), amounts[nearest]])
        targets = self.peer_values[nearest]
        gram = design.T @ design + _RIDGE_PENALTY * np.eye(design.shape[1])
        coefficients = np.linalg.solve(gram, design.T @ targets)
        errors = np.sqrt(((design @ coefficients - targets) ** 2).mean(0))
        return coefficients[0], np.where(errors > 0, errors, np.inf)


def _compute_entropies(species: EncodedColumn, is_aqueous: bool) -> np.ndarray:
    return map_to_rows(species, lambda item: compute_element_entropy(item, is_aqueous))


def _list_amounts(species: Species, symbols: Sequence[str]) -> list[float]:
    return [*(species.composition.get(symbol, 0) for symbol in symbols), species.charge]


def fit_gibbs_relations(sample: Dataset, columns: SubstanceColumns) -> Iterator[Relation]:
    candidates = [
        [
            column
            for column in sample.schema.measured_columns
            if get_quantity_key(column) == key
            or re.match(
                rf"(?:delta|[dδ∆]|[\W_])*f?_?(?:{words})(?![a-eh-km-z])", column.label.lower()
            )
        ][:_MAX_CANDIDATE_COUNT]
        for key, words in _HEADERS.items()
    ]
    if not (columns.formulas and all(candidates)):
        return
    formula = columns.formulas[0]
    species = formula.read_species(sample)
    entropies = {choice: _compute_entropies(species, choice) for choice in (True, False)}
    for triple, energy_factor in product(product(*candidates), (1, 1000)):
        variants = [GibbsRelation(formula, triple, energy_factor, choice) for choice in entropies]
        values = variants[0].read_values(sample)
        results = [item.compute_residuals(values, entropies[item.is_aqueous]) for item in variants]
        best = int(np.argmax([(np.abs(item) < _MATCH_TOLERANCE).sum() for item, _ in results]))
        relation, (residuals, units) = variants[best], results[best]
        agrees = np.abs(residuals) < _MATCH_TOLERANCE
        if is_mostly_true(agrees[np.isfinite(residuals)], _MIN_MATCHING_FRACTION):
            relation.has_calories = bool(np.median(units[agrees]) > 1)
            residuals = relation.compute_residuals(values, entropies[relation.is_aqueous])[0]
            finite = np.abs(residuals[np.isfinite(residuals)])
            relation.spread = float(np.quantile(finite, _SPREAD_QUANTILE))
            indices = np.flatnonzero(agrees & ((units > 1) == relation.has_calories))
            peers = [species.values[code] for code in species.codes[indices]]
            symbols = sorted({symbol for peer in peers for symbol in peer.composition})
            relation.peer_symbols, relation.peer_values = symbols, values[indices]
            relation.peer_amounts = np.array([_list_amounts(peer, symbols) for peer in peers])
            yield relation
