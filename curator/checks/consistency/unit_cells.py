"""Compares the content of a unit cell with its volume and its density."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from curator._utils.text import round_number
from curator.checks.consistency.blame import Suspect, choose_suspect, describe_columns
from curator.checks.consistency.columns import (
    FormulaColumn,
    SubstanceColumns,
    get_quantity_key,
    map_to_rows,
)
from curator.checks.consistency.faults import Fault, Relation, get_cell_text, is_mostly_true
from curator.checks.consistency.masses import compute_species_mass
from curator.chemistry.compositions import compute_atomic_fractions, count_atoms
from curator.chemistry.species import Species
from curator.core.dataset import Dataset
from curator.core.schema import BoundColumn, BoundSchema
from curator.tables.units import split_header

VOLUME_RULE = "volume-per-atom"
DENSITY_RULE = "density"
CONTENT_RULE = "cell-content"
_VOLUME_FACTORS = (1, 1e3, 1e-6)  # Å³ for one unit of the column: Å³, nm³ and pm³
_DENSITY_FACTORS = (1, 1e-3)  # g/cm³ for one unit of the column: g/cm³ and kg/m³
_ATOMIC_DENSITY = 1.66053907  # g/cm³ of one dalton in one Å³
_MIN_VOLUME_PER_ATOM, _MAX_VOLUME_PER_ATOM = 4.5, 125  # Å³; diamond has 5.7 and cesium 117
_MIN_VOLUME_DEVIATION = np.log(1.8)  # from the fitted volume; polymorphs differ by less
_SPREAD_QUANTILE = 0.95  # of the absolute log residuals
_SPREAD_FACTOR = 3  # spreads from which a volume per atom is flagged
_MIN_AXIS_DEVIATION = np.log(1.25)  # from which exchanged axes may explain a volume
_AXIS_SPREAD_FACTOR = 1.5  # spreads from which they may
_MAX_USUAL_TILT = 45  # degrees between a cell angle and a right angle
_ITERATION_COUNT = 5  # of the reweighted least squares
_RESIDUAL_SCALE = 0.2  # log residual at which a row has half its weight
_RIDGE_PENALTY = 0.01  # pulls the volume of a rare element to the median
_DENSITY_TOLERANCE = 0.02  # relative, within which most computed densities must agree
_MIN_DENSITY_DEVIATION = 0.1  # relative; vacancies and measured densities differ by less
_EDIT_TOLERANCE = 0.003  # relative, between an edited cell and its implied value
_MIN_POSSIBLE_FRACTION = 0.9  # of the rows, whose volume per atom must be within those limits
_COUNT_TOLERANCE = 0.03  # relative, between atom counts with rounded amounts
_AFFIXES = r"(?:unit|cell|lattice|length|angle|parameter|param|constant|[\W_])*"
_AXES = ("a", "b", "c", "alpha|α", "beta|β", "gamma|γ")


def _find_columns(schema: BoundSchema, pattern: str, key: str = "") -> list[BoundColumn]:
    return [
        column
        for column in schema.columns
        if column.is_numeric
        and (
            re.fullmatch(pattern, split_header(column.header)[0].strip().lower())
            or get_quantity_key(column) == key
        )
    ]


@dataclass
class _CellVolume:
    """One column of volumes, or the six columns of lengths and angles."""

    columns: Sequence[BoundColumn]
    factor: float

    def compute_volumes(self, dataset: Dataset) -> np.ndarray:
        values = np.array([dataset.get_values(column) for column in self.columns])
        if len(values) == 1:
            return values[0] * self.factor
        cosines = np.cos(np.radians(values[3:]))
        shape = np.sqrt(1 - (cosines**2).sum(0) + 2 * cosines.prod(0))
        return values[:3].prod(0) * shape * self.factor


@dataclass
class _CellContent:
    """A formula, which is multiplied by a column of formula units or scaled to one of sites."""

    formula: FormulaColumn
    count: BoundColumn | None = None
    is_site_count: bool = False

    def compute_content(self, dataset: Dataset) -> tuple[np.ndarray, np.ndarray]:
        """Return the number of atoms in each cell and their mass in daltons."""
        species = self.formula.read_species(dataset)
        atoms = map_to_rows(species, lambda item: count_atoms(item.composition))
        units = dataset.get_values(self.count) if self.count else 1
        units = units / atoms if self.is_site_count else units
        return atoms * units, map_to_rows(species, compute_species_mass) * units

    @property
    def columns(self) -> list[BoundColumn]:
        return [*filter(None, [self.count]), self.formula.column]


@dataclass
class VolumeRelation:
    """The volume of each element's atoms. `contents` are equivalent statements of the content."""

    volume: _CellVolume
    contents: Sequence[_CellContent]
    log_volumes: dict[str, float]
    spread: float  # of the log residuals
    length_medians: np.ndarray

    def _find_exchanged_axes(self, dataset: Dataset, deviations: np.ndarray) -> np.ndarray:
        """Return the mask of cells with a = b whose volume is usual only if a and c are swapped."""
        if len(self.volume.columns) == 1:
            return np.zeros(len(dataset), bool)
        a, b, c = map(dataset.get_values, self.volume.columns[:3])
        remaining = np.abs(deviations + np.log(c / a))
        return (
            np.isclose(a, b, rtol=_EDIT_TOLERANCE)
            & (np.abs(deviations) > max(_MIN_AXIS_DEVIATION, _AXIS_SPREAD_FACTOR * self.spread))
            & (remaining < np.minimum(np.abs(deviations) / 2, self.spread))
        )

    def _iter_axis_faults(
        self, dataset: Dataset, indices: np.ndarray, content: _CellContent
    ) -> Iterator[Fault]:
        a, b, c = self.volume.columns[:3]
        related = [a, b, c, *content.columns]
        reason = f"the volume per atom is usual only if {a.label} and {c.label} are exchanged"
        for index, (column, source) in product(indices.tolist(), ((a, c), (b, c), (c, a))):
            suggestion = get_cell_text(dataset, source, index).replace(",", ".")
            yield Fault(index, column, VOLUME_RULE, reason, suggestion, related)

    def _find_wrong_size(
        self, dataset: Dataset, index: int, deviation: float
    ) -> BoundColumn | None:
        """Return the angle or size whose repair explains the log volume `deviation`, if any.

        A size is repaired to its median, or to another axis of its row.
        """
        columns = self.volume.columns
        sizes, angles = np.split(
            np.array([dataset.get_values(item)[index] for item in columns]), [3]
        )
        tilts = np.abs(angles - 90)
        if deviation < 0 and (tilts > _MAX_USUAL_TILT).any():
            return columns[3 + tilts.argmax()]
        references = [self.length_medians]
        if len(sizes) > 1:
            # A longer c is often a superstructure, so only a and b are compared with each other.
            references.append(sizes[[1, 0, 2]])
        offsets = np.abs(np.log(sizes / references) - deviation).min(0)
        return columns[offsets.argmin()] if offsets.min() < abs(deviation) / 3 else None

    def _predict_volume(self, species: Species) -> float:
        fractions = compute_atomic_fractions(species.composition).items()
        return math.exp(sum(self.log_volumes.get(symbol, math.nan) * x for symbol, x in fractions))

    def find_faults(self, dataset: Dataset) -> Iterator[Fault]:
        volumes = self.volume.compute_volumes(dataset)
        max_deviation = max(_MIN_VOLUME_DEVIATION, _SPREAD_FACTOR * self.spread)
        for content in self.contents:
            per_atom = volumes / content.compute_content(dataset)[0]
            expected = map_to_rows(content.formula.read_species(dataset), self._predict_volume)
            deviations = np.log(per_atom / expected)
            is_exchanged = self._find_exchanged_axes(dataset, deviations)
            if is_exchanged.any():
                yield from self._iter_axis_faults(dataset, np.flatnonzero(is_exchanged), content)
            is_failing = (np.abs(deviations) > max_deviation) | (per_atom < _MIN_VOLUME_PER_ATOM)
            for index in np.flatnonzero(
                is_failing & ~is_exchanged & np.isfinite(deviations)
            ).tolist():
                reason = (
                    f"the cell then has {round_number(per_atom[index], 3)} Å³ per atom, and"
                    f" the table has {round_number(expected[index], 3)} for these elements"
                )
                column = self._find_wrong_size(dataset, index, deviations[index])
                column = column or content.columns[0]
                related = [*content.columns, *self.volume.columns]
                yield Fault(index, column, VOLUME_RULE, reason, related=related)


@dataclass
class ContentRelation:
    """A formula of the whole cell, which is the reduced formula times the formula units."""

    reduced: _CellContent
    whole: _CellContent

    def compute_ratios(self, dataset: Dataset) -> np.ndarray:
        return self.whole.compute_content(dataset)[0] / self.reduced.compute_content(dataset)[0]

    def find_faults(self, dataset: Dataset) -> Iterator[Fault]:
        ratios, column = self.compute_ratios(dataset), self.reduced.columns[0]
        reduced, whole = self.reduced.formula.column, self.whole.formula.column
        for index in np.flatnonzero(np.abs(ratios - 1) > _COUNT_TOLERANCE).tolist():
            units = round_number(ratios[index] * dataset.get_values(column)[index], 3)
            reason = f"{whole.label} holds {units} times the atoms of {reduced.label}"
            yield Fault(index, column, CONTENT_RULE, reason, related=[reduced, whole])


@dataclass
class DensityRelation:
    """A density that is the cell's mass over its volume."""

    column: BoundColumn
    factor: float
    volume: _CellVolume
    content: _CellContent
    distributions: Sequence[tuple[float, float]] = ()  # the center and scale of each operand

    @property
    def exponents(self) -> dict[BoundColumn, int]:
        """For each operand, the power of a row's ratio that repairs it."""
        exponents = dict.fromkeys([self.column, *self.volume.columns[:3]], 1)
        return exponents | dict.fromkeys(filter(None, [self.content.count]), -1)

    def fit(self, sample: Dataset) -> bool:
        """Describe the operands, and return whether most rows satisfy the relation."""
        ratios = self.compute_ratios(sample)
        if not _is_mostly_one(ratios, _DENSITY_TOLERANCE):
            return False
        values = np.column_stack([sample.get_values(column) for column in self.exponents])
        is_known = np.isfinite(values).all(1)
        self.distributions = list(zip(*describe_columns(values[is_known]), strict=True))
        return True

    def compute_ratios(self, dataset: Dataset) -> np.ndarray:
        masses = self.content.compute_content(dataset)[1]
        densities = masses * _ATOMIC_DENSITY / self.volume.compute_volumes(dataset)
        return densities / (dataset.get_values(self.column) * self.factor)

    def find_faults(self, dataset: Dataset) -> Iterator[Fault]:
        ratios = self.compute_ratios(dataset)
        exponents = self.exponents
        related = [*exponents, self.content.formula.column]
        is_failing = np.isfinite(ratios) & (np.abs(ratios - 1) > _MIN_DENSITY_DEVIATION)
        for index in np.flatnonzero(is_failing & (ratios != 0)).tolist():
            suspects = []
            for (column, exponent), distribution in zip(
                exponents.items(), self.distributions, strict=True
            ):
                value = dataset.get_values(column)[index]
                implied, text = (
                    value * ratios[index] ** exponent,
                    get_cell_text(dataset, column, index),
                )
                suspects.append(
                    Suspect(text, value, implied, abs(implied) * _EDIT_TOLERANCE, *distribution)
                )
            choice, edit = choose_suspect(suspects)
            reason = (
                "the formula, cell and density agree only if it is"
                f" {round_number(suspects[choice].implied)}"
            )
            suggestion = edit.text if edit else None
            yield Fault(index, related[choice], DENSITY_RULE, reason, suggestion, related)


def _iter_volumes(schema: BoundSchema) -> Iterator[_CellVolume]:
    sources = [
        [column] for column in _find_columns(schema, rf"{_AFFIXES}vol(?:ume)?", "cell_volume")
    ]
    axes = [_find_columns(schema, f"{_AFFIXES}(?:{name}){_AFFIXES}") for name in _AXES]
    if all(axes):
        sources.append([columns[0] for columns in axes])
    return (_CellVolume(columns, factor) for columns in sources for factor in _VOLUME_FACTORS)


def _iter_contents(schema: BoundSchema, columns: SubstanceColumns) -> Iterator[_CellContent]:
    for formula in columns.formulas:
        for column in _find_columns(schema, rf"{_AFFIXES}z", "formula_units"):
            yield _CellContent(formula, column)
        for column in _find_columns(schema, "n_?(?:sites|atoms)", "site_count"):
            yield _CellContent(formula, column, is_site_count=True)
        yield _CellContent(formula)


def _is_mostly_one(ratios: np.ndarray, tolerance: float) -> bool:
    return is_mostly_true(np.abs(ratios[np.isfinite(ratios)] - 1) <= tolerance)


def _fit_atomic_volumes(
    species: Sequence[Species], per_atom: np.ndarray
) -> tuple[dict[str, float], float]:
    """Fit each element's log volume robustly. Return them, and the spread of the log residuals."""
    symbols = sorted({symbol for item in species for symbol in item.composition})
    amounts = np.array([[item.composition.get(s, 0) for s in symbols] for item in species])
    fractions = amounts / amounts.sum(1, keepdims=True)
    logs = np.log(per_atom)
    median, weights = np.median(logs), np.ones(len(per_atom))
    for _ in range(_ITERATION_COUNT):
        weighted = fractions.T * weights
        # Unlike `@`, einsum starts no BLAS threads, which cost more than this product.
        gram = np.einsum("ij,jk->ik", weighted, fractions) + _RIDGE_PENALTY * np.eye(len(symbols))
        volumes = median + np.linalg.solve(gram, weighted @ (logs - median))
        residuals = logs - fractions @ volumes
        weights = 1 / (1 + (residuals / _RESIDUAL_SCALE) ** 2)
    spread = float(np.quantile(np.abs(residuals), _SPREAD_QUANTILE))
    return dict(zip(symbols, volumes.tolist(), strict=True)), spread


def _iter_volume_relations(
    sample: Dataset, volumes: Sequence[_CellVolume], contents: Sequence[_CellContent]
) -> Iterator[VolumeRelation]:
    """Yield the relation of each content that gives possible volumes per atom."""
    counts = [content.compute_content(sample)[0] for content in contents]
    for volume, (content, atom_counts) in product(volumes, zip(contents, counts, strict=True)):
        per_atom = volume.compute_volumes(sample) / atom_counts
        is_possible = (per_atom > _MIN_VOLUME_PER_ATOM) & (per_atom < _MAX_VOLUME_PER_ATOM)
        if not is_mostly_true(is_possible[np.isfinite(per_atom)], _MIN_POSSIBLE_FRACTION):
            continue
        codes, species = content.formula.read_species(sample)
        log_volumes, spread = _fit_atomic_volumes(
            [species[code] for code in codes[is_possible]], per_atom[is_possible]
        )
        equivalents = [
            other
            for other, other_counts in zip(contents, counts, strict=True)
            if _is_mostly_one(other_counts / atom_counts, _COUNT_TOLERANCE)
        ]
        sizes = np.array([np.nanmedian(sample.get_values(item)) for item in volume.columns[:3]])
        yield VolumeRelation(volume, equivalents, log_volumes, spread, sizes)


def fit_unit_cell_relations(sample: Dataset, columns: SubstanceColumns) -> Iterator[Relation]:
    volumes = list(_iter_volumes(sample.schema))
    contents = list(_iter_contents(sample.schema, columns))
    for reduced in contents:
        for whole in contents:
            if reduced.count and not (reduced.is_site_count or whole.count):
                relation = ContentRelation(reduced, whole)
                if whole.formula is not reduced.formula and _is_mostly_one(
                    relation.compute_ratios(sample), _COUNT_TOLERANCE
                ):
                    yield relation
    if not volumes:
        return
    for column in _find_columns(sample.schema, r".*density.*", "density"):
        candidates = (
            DensityRelation(column, factor, volume, content)
            for content in contents
            for volume in volumes
            for factor in _DENSITY_FACTORS
        )
        for density in candidates:
            if density.fit(sample):
                yield density
                break
    relations = _iter_volume_relations(sample, volumes, contents)
    if best := min(relations, key=lambda item: item.spread, default=None):
        yield best
