"""Compares a formula with the name, or a second formula, in its row."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np

from curator.checks.consistency.columns import FormulaColumn, SubstanceColumns
from curator.checks.consistency.faults import Fault, Relation, is_mostly_true
from curator.checks.consistency.masses import MolarMassColumn, find_molar_mass_column
from curator.chemistry.compositions import (
    Composition,
    compute_atomic_fractions,
    compute_composition_difference,
    format_composition,
    is_same_composition,
)
from curator.chemistry.elements import NAMES
from curator.chemistry.names.line_notations import count_smiles_atoms, parse_inchi_formula
from curator.chemistry.names.readings import parse_substance_name
from curator.chemistry.species import Species, parse_species
from curator.core.dataset import Dataset
from curator.core.schema import BoundColumn

NAME_RULE = "formula-name"
_MIN_AGREEING_FRACTION = 0.85  # of the names of one kind
_MAX_RATIO_DIFFERENCE = 0.03  # relative; amounts rounded to two decimals differ by less
_MIN_ABBREVIATION_COUNT = 4  # rows that must give an abbreviation the same formula
_MIN_ABBREVIATION_FRACTION = 0.75  # of the rows that use it
_MIN_SPELLING_SIMILARITY = 0.8  # between a misspelled element name and the right one
_ABBREVIATION = re.compile(r"\(([A-Z][a-z]+)\)(\d*)")


class _Comparison(NamedTuple):
    kind: str
    agrees: bool
    reason: str
    expected: Species | None = None


def _is_proportional(first: Composition, second: Composition) -> bool:
    return (
        first == second
        or compute_composition_difference(
            compute_atomic_fractions(first), compute_atomic_fractions(second)
        )
        <= _MAX_RATIO_DIFFERENCE
    )


def _is_hydrate(formula: Composition, anhydrous: Composition) -> bool:
    extra = {s: formula.get(s, 0) - anhydrous.get(s, 0) for s in formula.keys() | anhydrous.keys()}
    oxygen, hydrogen = extra.pop("O", 0), extra.pop("H", 0)
    return hydrogen == 2 * oxygen > 0 and not any(extra.values())


@dataclass
class NameRelation:
    """The kinds of name that determine the formula in one pair of columns."""

    formula: FormulaColumn
    name: BoundColumn
    is_sign_first: bool
    mass: MolarMassColumn | None
    is_structure: bool = False  # the names are InChI or SMILES strings
    abbreviations: dict[str, str] = field(default_factory=dict)
    kinds: frozenset[str] = frozenset()

    def fit(self, sample: Dataset) -> bool:
        """Learn the abbreviations and the reliable kinds. Return whether any kind is reliable."""
        pairs = self._list_pairs(sample)[1]
        self._learn_abbreviations(pairs)
        results = defaultdict(list)
        for name, species in pairs:
            for comparison in self._iter_comparisons(name, species):
                results[comparison.kind].append(comparison.agrees)
        self.kinds = frozenset(
            kind
            for kind, agrees in results.items()
            if is_mostly_true(np.array(agrees), _MIN_AGREEING_FRACTION)
        )
        return bool(self.kinds)

    def _list_pairs(self, dataset: Dataset) -> tuple[np.ndarray, list[tuple[str, Species | None]]]:
        """Return each row's index in a list of the distinct (name, species) pairs, and the list."""
        names, formulas = dataset.encode_text(self.name), self.formula.read_species(dataset)
        texts, species = ["", *names.values], [None, *formulas.values]
        keys = (names.codes + 1).astype(np.int64) * len(species) + formulas.codes + 1
        distinct, codes = np.unique(keys, return_inverse=True)
        return codes, [
            (texts[key // len(species)], species[key % len(species)]) for key in distinct.tolist()
        ]

    def _learn_abbreviations(self, pairs: list[tuple[str, Species | None]]) -> None:
        """Solve names such as `Na(Mal)-` for the formula of the ligand."""
        votes: dict[str, Counter[str]] = defaultdict(Counter)
        for name, species in pairs:
            if species is None or len(matches := _ABBREVIATION.findall(name)) != 1:
                continue
            ((abbreviation, count),) = matches
            if remainder := parse_species(_ABBREVIATION.sub("", name), True):
                ligand = {
                    symbol: difference / (int(count or 1) or 1)
                    for symbol, amount in species.composition.items()
                    if (difference := amount - remainder.composition.get(symbol, 0))
                }
                votes[abbreviation][format_composition(ligand)] += 1
        for abbreviation, counts in votes.items():
            ((ligand_text, count),) = counts.most_common(1)
            if count >= max(_MIN_ABBREVIATION_COUNT, _MIN_ABBREVIATION_FRACTION * counts.total()):
                self.abbreviations[abbreviation] = ligand_text

    def _parse_as_formula(self, name: str) -> Species | None:
        if re.fullmatch(r"[A-Z]{2,}(?:[-+]?\d+)?[-+]?", name):
            return None  # An acronym, such as `PVC` or `HFC-23`, can look like a formula.
        expanded = _ABBREVIATION.sub(
            lambda match: f"({self.abbreviations.get(match[1], '?')}){match[2]}", name
        )
        return parse_species(expanded, self.is_sign_first)

    def _iter_comparisons(self, name: str, species: Species | None) -> Iterator[_Comparison]:
        """Yield the comparisons that `name` allows, the strictest first."""
        if species is None or not name:
            return
        composition, subject = species.composition, f"{self.name.label} `{name}`"
        if self.is_structure:
            # Hydrogen is implicit in SMILES, and an InChI moves protons to another layer.
            if atoms := parse_inchi_formula(name) or count_smiles_atoms(name):
                atoms, heavy_atoms = (
                    {symbol: amount for symbol, amount in item.items() if symbol != "H"}
                    for item in (atoms, composition)
                )
                reason = f"{self.name.label} has {format_composition(atoms)} apart from hydrogen"
                yield _Comparison("structure", atoms == heavy_atoms, reason)
        elif expected := self._parse_as_formula(name):
            agrees = _is_proportional(composition, expected.composition) and (
                expected.charge == species.charge or not (expected.charge and species.charge)
            )
            meaning = f"{expected} elsewhere" if _ABBREVIATION.search(name) else "another substance"
            yield _Comparison("formula", agrees, f"{subject} is {meaning}", expected)
        elif reading := parse_substance_name(name):
            if reading.composition and reading.kind:
                if reading.kind == "organic":
                    agrees = is_same_composition(composition, reading.composition)
                else:
                    agrees = _is_proportional(composition, reading.composition) or (
                        _is_hydrate(composition, reading.composition)
                    )
                    # `chlorine monoxide` is Cl2O: a prefix fixes only the amount that it precedes.
                    anion, anion_count = list(reading.composition.items())[-1]
                    if reading.kind == "prefixed" and composition.keys() == reading.elements:
                        agrees |= composition[anion] == anion_count and "(" not in name
                expected = Species(reading.composition)
                if not species.charge:
                    yield _Comparison(reading.kind, agrees, f"{subject} is {expected}", expected)
            agrees = reading.elements <= composition.keys() <= reading.elements | {"H", "O"}
            reason = f"{subject} has the elements {', '.join(sorted(reading.elements))}"
            yield _Comparison("elements", agrees, reason)

    def find_faults(self, dataset: Dataset) -> Iterator[Fault]:
        codes, pairs = self._list_pairs(dataset)
        failures = {}
        for code, pair in enumerate(pairs):
            reliable = (item for item in self._iter_comparisons(*pair) if item.kind in self.kinds)
            if (comparison := next(reliable, None)) and not comparison.agrees:
                failures[code] = comparison
        related = (self.formula.column, self.name)
        for index in np.flatnonzero(np.isin(codes, list(failures))).tolist():
            (_, species), comparison = pairs[codes[index]], failures[codes[index]]
            if self.mass and species and self.mass.matches_species(dataset, index, species):
                reason = f"{self.formula.column.label} and {self.mass.column.label} give {species}"
                yield Fault(index, self.name, NAME_RULE, reason, related=related)
                continue
            # Two formulas do not show which is right, and the name of an element fixes no amount.
            is_certain = comparison.expected and comparison.kind not in ("formula", "element")
            suggestion = str(comparison.expected) if is_certain else None
            yield Fault(
                index, self.formula.column, NAME_RULE, comparison.reason, suggestion, related
            )


@dataclass
class ElementSpellingRelation:
    """A column of element names, in which a near miss is a misspelling."""

    column: BoundColumn

    def find_faults(self, dataset: Dataset) -> Iterator[Fault]:
        codes, texts = dataset.encode_text(self.column)
        for code, text in enumerate(texts):
            if not text.isalpha() or parse_substance_name(text):
                continue
            for name in get_close_matches(
                text.lower(), NAMES.values(), 1, _MIN_SPELLING_SIMILARITY
            ):
                suggestion = name if text.islower() else name.capitalize()
                for index in np.flatnonzero(codes == code).tolist():
                    yield Fault(
                        index, self.column, NAME_RULE, "no element has that name", suggestion
                    )


def fit_name_relations(sample: Dataset, columns: SubstanceColumns) -> Iterator[Relation]:
    yield from (
        ElementSpellingRelation(item.column)
        for item in columns.elements
        if item.column in columns.names
    )
    if not columns.formulas:
        return
    formula, *other_formulas = columns.formulas
    sign_conventions = dict.fromkeys(columns.names, formula.is_sign_first)
    sign_conventions |= {other.column: other.is_sign_first for other in other_formulas}
    sign_conventions |= dict.fromkeys(columns.structures, True)
    sign_conventions.pop(formula.column, None)
    mass = find_molar_mass_column(sample, formula) if sign_conventions else None
    for name, is_sign_first in sign_conventions.items():
        relation = NameRelation(formula, name, is_sign_first, mass, name in columns.structures)
        if relation.fit(sample):
            yield relation
