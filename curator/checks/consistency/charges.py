"""Compares a formula with a column of charges, and with the charge balance of its column."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from curator.checks.consistency.columns import FormulaColumn, SubstanceColumns, map_to_rows
from curator.checks.consistency.faults import Fault, Relation, get_cell_text, is_mostly_true
from curator.checks.identifiers.formats import select_evenly
from curator.chemistry.balance import ANIONS, CATIONS, compute_charge_imbalance
from curator.chemistry.compositions import Composition, count_atoms
from curator.chemistry.elements import get_element_property, get_oxidation_states
from curator.chemistry.species import Species
from curator.core.dataset import Dataset
from curator.core.schema import BoundColumn

CHARGE_RULE = "charge"
BALANCE_RULE = "charge-balance"
_MIN_CHARGE_FRACTION = 0.95  # of the ions whose charge a column must equal
_MIN_BALANCED_FRACTION = 0.95  # of the salts in a column, for balance to be expected
_MIN_SALT_COUNT = 20  # distinct salts from which a column's balance is judged
_MAX_FIT_FORMULA_COUNT = 1000  # distinct formulas from which it is judged
_MIN_ELEMENT_COUNT = 3
_MIN_LIGAND_RATIO = 2.5  # ligands for each central atom, as in P2S5
_IONIC_METALS = frozenset(
    ["Li", "Na", "K", "Rb", "Cs", "Be", "Mg", "Ca", "Sr", "Ba", "Al", "Sc", "Y", "La", "Zn"]
)
_LAYER_METALS = ("Fe", "Co", "Ni", "Ru")
_D_BLOCK = 2
_COMPUTED_ID = re.compile(r"(?i)(?:mp|mvc|jvasp|oqmd)-")
_LIGANDS = ("O", "F", "Cl", "Br", "I", "S", "Se")
_CENTRAL_ATOMS = ("C", "N", "P", "As", "Sb")
_MAX_IMBALANCE = 0.06  # fraction of the charge; vacancies and dopants leave less


@dataclass
class ChargeRelation:
    formula: FormulaColumn
    column: BoundColumn

    def find_faults(self, dataset: Dataset) -> Iterator[Fault]:
        charges, source = _read_charges(dataset, self.formula), self.formula.column
        differences = np.abs(dataset.get_values(self.column) - charges)
        # A formula without a sign may leave its charge to the column.
        for index in np.flatnonzero((differences > 0) & (charges != 0)).tolist():
            charge = f"{charges[index]:g}"
            reason = f"{source.label} `{get_cell_text(dataset, source, index)}` has charge {charge}"
            yield Fault(index, self.column, CHARGE_RULE, reason, charge, [source])


def _read_charges(dataset: Dataset, formula: FormulaColumn) -> np.ndarray:
    return map_to_rows(formula.read_species(dataset), lambda species: species.charge)


def fit_charge_relations(sample: Dataset, columns: SubstanceColumns) -> Iterator[Relation]:
    for formula in columns.formulas[:1]:
        charges = _read_charges(sample, formula)
        indices = np.flatnonzero(np.abs(charges) > 0)
        if len(np.unique(charges[indices])) < 2:
            continue
        for column in sample.schema.measured_columns:
            values = sample.get_values(column)[indices]
            agrees = (values == charges[indices])[np.isfinite(values)]
            if is_mostly_true(agrees, _MIN_CHARGE_FRACTION):
                yield ChargeRelation(formula, column)


def _compute_imbalance(species: Species) -> float:
    """Return the charge imbalance of a salt of several elements, or NaN for another substance.

    Binary and molecular compounds, and those with P, As or C as anions, have too many exceptions.
    """
    composition = species.composition
    if species.charge or len(composition) < _MIN_ELEMENT_COUNT:
        return np.nan
    if _IONIC_METALS.isdisjoint(composition) or all(n == 1 for n in composition.values()):
        return np.nan  # Without amounts, a text such as `ZnMgBeSe` names a system.
    if "Cu" in composition and "O" in composition:
        return np.nan  # The oxygen content of a cuprate is nominal.
    ligand_count = sum(composition.get(symbol, 0) for symbol in _LIGANDS)
    central_count = sum(composition.get(symbol, 0) for symbol in _CENTRAL_ATOMS)
    if ligand_count < max(_MIN_LIGAND_RATIO * central_count, count_atoms(composition) / 3):
        return np.nan
    imbalance = compute_charge_imbalance(composition)
    return 0.0 if imbalance > _MAX_IMBALANCE and _has_rare_balance(composition) else imbalance


def _has_rare_balance(composition: Composition) -> bool:
    """Return whether a rare valence, or FeAs-like layers, make `composition` nearly neutral."""
    metal_count = sum(composition.get(symbol, 0) for symbol in _LAYER_METALS)
    pnictogen_count = composition.get("P", 0) + composition.get("As", 0)
    is_layered = 0 < metal_count == pnictogen_count
    low, high, anion_charge = 0.0, 0.0, 0.0
    for symbol, amount in composition.items():
        if symbol in _LIGANDS:
            anion_charge -= ANIONS[symbol] * amount
            continue
        states: Sequence[float] = CATIONS[symbol]
        if is_layered and symbol in ("P", "As"):
            states = [ANIONS[symbol]]
        elif get_element_property(symbol, "block") == _D_BLOCK and states[0] < states[1]:
            states = [
                state for state in get_oxidation_states(symbol) if state > 1 or symbol == "Cu"
            ]
        low, high = low + min(states) * amount, high + max(states) * amount
    return low * (1 - _MAX_IMBALANCE) <= anion_charge <= high / (1 - _MAX_IMBALANCE)


@dataclass
class BalanceRelation:
    formula: FormulaColumn

    def find_faults(self, dataset: Dataset) -> Iterator[Fault]:
        imbalances = map_to_rows(self.formula.read_species(dataset), _compute_imbalance)
        for index in np.flatnonzero(imbalances > _MAX_IMBALANCE).tolist():
            reason = (
                f"the usual valences leave {imbalances[index]:.0%} of its charge unbalanced,"
                " unlike most formulas of the column"
            )
            yield Fault(index, self.formula.column, BALANCE_RULE, reason)


def _has_computed_entries(column: BoundColumn) -> bool:
    """Return whether every row has an id of a database that includes hypothetical compounds."""
    if column.is_numeric:
        return False
    return all(map(_COMPUTED_ID.match, column.examples.get_text().to_pylist()))


def fit_balance_relations(sample: Dataset, columns: SubstanceColumns) -> Iterator[Relation]:
    if any(map(_has_computed_entries, sample.schema.columns)):
        return
    for formula in columns.formulas:
        distinct = select_evenly(formula.read_species(sample).values, _MAX_FIT_FORMULA_COUNT)
        imbalances = np.array([_compute_imbalance(species) for species in distinct if species])
        is_balanced = imbalances[np.isfinite(imbalances)] <= _MAX_IMBALANCE
        if len(is_balanced) >= _MIN_SALT_COUNT and is_mostly_true(
            is_balanced, _MIN_BALANCED_FRACTION
        ):
            yield BalanceRelation(formula)
