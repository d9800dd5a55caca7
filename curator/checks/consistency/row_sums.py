"""Finds columns that sum to a total, to 100, to 1 or to the electron count, and checks each row."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from curator._utils.text import round_number
from curator.checks.consistency.blame import (
    RARE_EDIT_WEIGHT,
    Edit,
    Suspect,
    choose_suspect,
    compute_ranges,
    describe_columns,
    score_suspect,
)
from curator.checks.consistency.columns import ElementColumn, SubstanceColumns
from curator.checks.consistency.faults import (
    MIN_AGREEING_FRACTION,
    MIN_EVALUATED_COUNT,
    Fault,
    Relation,
    get_cell_text,
)
from curator.core.dataset import Dataset
from curator.core.schema import BoundColumn

SUM_RULE = "sum"
_WHOLES = (100.0, 1.0)
_SEARCH_ROW_COUNT = 200  # rows on which runs of adjacent columns are tried
_MAX_PART_COUNT = 100  # columns in one run
_WHOLE_TOLERANCE = 0.03  # relative; the totals of chemical analyses scatter this much
_TOTAL_TOLERANCE = 0.003  # relative, for a column of totals
_ELECTRON_TOLERANCE = 0.1  # electrons, for a fitted form factor at zero angle
_MIN_ELECTRON_DEVIATION = 0.25  # electrons
_MIN_ELECTRON_FRACTION = 0.08  # of the rows; so exact an agreement does not occur by chance
_MAX_SPREAD_RATIO = 0.5  # of the sum's spread to the largest spread of a part
_SPREAD_FACTOR = 4  # times the 0.8 quantile of the deviations, from which a sum is flagged
_MIN_DEVIATION = 0.005  # relative to the total
_MIN_GROSS_EXCESS = 0.25  # relative; a sum this far above its whole needs no further evidence
_MIN_COMMON_EDIT_GAIN = 2  # scales by which a changed or added digit must approach the center
_MIN_SYSTEMATIC_COUNT = 10  # failing rows from which one column is blamed for all
_MAX_VOTE_COUNT = 200  # failing rows that choose that column
_TOTAL_HEADER = re.compile(r"(?i)(?<![a-z])(?:total|tot|sum)(?![a-z])|Σ")
_OCCUPANCY_HEADER = re.compile(r"(?i)occ")
# Total iron restates FeO and Fe2O3, and loss on ignition restates H2O and CO2.
_RESTATING_HEADER = re.compile(r"(?i)fe(?:o|2o3)[\W_]*(?:t|\*)|tfe|loi")


@dataclass
class SumRelation:
    """Parts and what they sum to: a column, a constant, or the electrons of an element."""

    parts: Sequence[BoundColumn]
    total: BoundColumn | ElementColumn | float
    spread: float = 0.0  # of the sums, relative to the total or in electrons
    centers: np.ndarray = field(default_factory=lambda: np.empty(0))
    scales: np.ndarray = field(default_factory=lambda: np.empty(0))
    is_usually_filled: np.ndarray = field(default_factory=lambda: np.empty(0, bool))
    systematic_index: int | None = None  # the part that explains most failing rows

    @property
    def operands(self) -> list[BoundColumn]:
        return [*self.parts, *([self.total] if isinstance(self.total, BoundColumn) else [])]

    def _read_operands(self, dataset: Dataset) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the operands' values, each row's total, and its parts' sum minus that total."""
        values = np.column_stack([dataset.get_values(column) for column in self.operands])
        if isinstance(self.total, ElementColumn):
            totals = self.total.count_electrons(dataset)
        else:
            is_column = isinstance(self.total, BoundColumn)
            totals = values[:, -1] if is_column else np.full(len(dataset), self.total)
        parts = values[:, : len(self.parts)]
        sums = np.where(np.nan_to_num(parts).any(1), np.nansum(parts, 1), np.nan)
        return values, totals, sums - totals

    def fit(self, sample: Dataset) -> SumRelation:
        values, totals, residuals = self._read_operands(sample)
        is_known = np.isfinite(residuals)
        if isinstance(self.total, ElementColumn):
            self.spread = _ELECTRON_TOLERANCE
        else:
            deviations = np.abs(residuals / totals)[is_known & (totals != 0)]
            self.spread = float(np.quantile(deviations, MIN_AGREEING_FRACTION))
        filled = np.nan_to_num(values[is_known])
        self.centers, self.scales = describe_columns(filled)
        self.is_usually_filled = (filled != 0).mean(0) > 1 / 2
        failures = list(self._iter_failures(sample))[:_MAX_VOTE_COUNT]
        votes = Counter(
            part_index
            for _, _, suspects in failures
            for part_index, suspect in enumerate(suspects)
            if score_suspect(suspect)[1]
        )
        for part_index, count in votes.most_common(1):
            if count >= max(_MIN_SYSTEMATIC_COUNT, MIN_AGREEING_FRACTION * len(failures)):
                self.systematic_index = part_index
        return self

    def _iter_failures(self, dataset: Dataset) -> Iterator[tuple[int, float, list[Suspect]]]:
        """Yield each failing row's index, its parts' sum and a suspect for each operand."""
        values, totals, residuals = self._read_operands(dataset)
        if isinstance(self.total, ElementColumn):
            tolerances = np.full(len(dataset), _ELECTRON_TOLERANCE)
            limits = np.full(len(dataset), _MIN_ELECTRON_DEVIATION)
        else:
            tolerances = np.abs(totals) * self.spread
            limits = np.maximum(_SPREAD_FACTOR * tolerances, _MIN_DEVIATION * np.abs(totals))
        indices = np.flatnonzero(np.isfinite(residuals) & (np.abs(residuals) > limits))
        if not len(indices):
            return
        uncertainties = [dataset.get_uncertainties(column, indices) for column in self.operands]
        roundings = (np.column_stack(uncertainties) * (np.abs(values[indices]) > 0)).sum(1)
        texts = [dataset.get_text(column, indices).to_pylist() for column in self.operands]
        is_restating = [bool(_RESTATING_HEADER.match(column.label)) for column in self.operands]
        signs = np.where(np.arange(len(self.operands)) < len(self.parts), 1, -1)
        for index, rounding, *row_texts in zip(indices.tolist(), roundings, *texts, strict=True):
            row, residual = np.nan_to_num(values[index]), residuals[index]
            is_incomplete = (
                residual < 0 and (np.isnan(values[index]) & self.is_usually_filled).any()
            )
            restated = np.r_[0, row[is_restating], row[is_restating].sum()]
            if is_incomplete or (np.abs(residual - restated) <= limits[index] + rounding).any():
                continue
            tolerance = [tolerances[index] + rounding] * len(row)
            fields = (row, row - signs * residual, tolerance, self.centers, self.scales)
            yield (
                index,
                totals[index] + residual,
                list(map(Suspect, row_texts, *fields, strict=True)),
            )

    def find_faults(self, dataset: Dataset) -> Iterator[Fault]:
        operands = self.operands
        for index, row_sum, suspects in self._iter_failures(dataset):
            choice, edit = self._choose_operand(suspects)
            if not self._is_evidence(row_sum, operands[choice], suspects[choice], edit):
                continue
            reason = (
                f"{self._describe_parts()} sum to {round_number(row_sum, 5)}, not to"
                f" {self._describe_total(dataset, index)}"
            )
            suggestion = edit.text if edit else None
            yield Fault(index, operands[choice], SUM_RULE, reason, suggestion, operands)

    def _is_evidence(
        self, row_sum: float, column: BoundColumn, suspect: Suspect, edit: Edit | None
    ) -> bool:
        """Return whether a wrong sum shows an error, and not an omitted component or a vacancy."""
        if not isinstance(self.total, float) or row_sum > self.total * (1 + _MIN_GROSS_EXCESS):
            return True
        if self.spread > _MIN_DEVIATION:  # chemical analyses
            gain = abs(suspect.value - suspect.center) - abs(suspect.implied - suspect.center)
            min_gain = 1 if edit and edit.weight == RARE_EDIT_WEIGHT else _MIN_COMMON_EDIT_GAIN
            return edit is not None and gain > min_gain * suspect.scale
        return row_sum > self.total or bool(edit and not _OCCUPANCY_HEADER.search(column.header))

    def _choose_operand(self, suspects: list[Suspect]) -> tuple[int, Edit | None]:
        if self.systematic_index is not None:
            return self.systematic_index, score_suspect(suspects[self.systematic_index])[1]
        is_signed = isinstance(self.total, ElementColumn)
        indices = [
            index
            for index, suspect in enumerate(suspects)
            if suspect.text.strip() and (is_signed or suspect.implied >= -suspect.tolerance)
        ] or list(range(len(suspects)))
        choice, edit = choose_suspect([suspects[index] for index in indices])
        return indices[choice], edit

    def _describe_parts(self) -> str:
        if isinstance(self.total, ElementColumn) or len(self.parts) == 2:
            return " + ".join(column.label for column in self.parts)
        return f"the columns from {self.parts[0].label} to {self.parts[-1].label}"

    def _describe_total(self, dataset: Dataset, index: int) -> str:
        if isinstance(self.total, ElementColumn):
            return f"the electron count of {get_cell_text(dataset, self.total.column, index)}"
        if isinstance(self.total, BoundColumn):
            return f"{self.total.label} {get_cell_text(dataset, self.total, index)}"
        return f"{self.total:g}"


def _find_best_run(parts: np.ndarray, totals: np.ndarray | float, tolerance: float) -> slice | None:
    """Return the run of adjacent columns of `parts` whose sum best matches `totals`."""
    spreads = compute_ranges(parts)
    best, best_loss = None, np.inf
    for start in range(parts.shape[1] - 1):
        # Summed anew for each start, since a column of large numbers would absorb small ones.
        sums = np.cumsum(parts[:, start : start + _MAX_PART_COUNT], axis=1)
        deviations = np.abs(sums / np.reshape(totals, (-1, 1)) - 1)
        fractions = (deviations <= tolerance).mean(0)
        for last in np.flatnonzero(fractions >= MIN_AGREEING_FRACTION).tolist():
            run = slice(start, start + last + 1)
            spread = compute_ranges(sums[:, last] - totals)
            loss = np.minimum(deviations[:, last], 3 * tolerance).mean()
            is_cancelling = spread < _MAX_SPREAD_RATIO * spreads[run].max()
            # Of equally good runs, the last and shortest is kept: it has no column of zeros.
            is_better = loss < best_loss or (loss == best_loss and best and best.start < start)
            if last and is_cancelling and is_better:
                best, best_loss = run, loss
    return best


def _iter_electron_sums(sample: Dataset, element: ElementColumn) -> Iterator[SumRelation]:
    """Try each family of numbered columns (a1, a2, …), alone and with one unnumbered column."""
    families = defaultdict(list)
    for column in sample.schema.measured_columns:
        if match := re.fullmatch(r"(\D+)\d\W*", column.label):
            families[match[1]].append(column)
    numbered = [column for family in families.values() for column in family]
    unnumbered = [column for column in sample.schema.measured_columns if column not in numbered]
    electrons = element.count_electrons(sample)
    min_count = max(MIN_EVALUATED_COUNT, _MIN_ELECTRON_FRACTION * np.isfinite(electrons).sum())
    for family in (family for family in families.values() if len(family) > 2):
        residuals = sum(map(sample.get_values, family)) - electrons
        counts = [
            (np.abs(residuals + constant) < _ELECTRON_TOLERANCE).sum()
            for constant in (0, *map(sample.get_values, unnumbered))
        ]
        if counts[best := int(np.argmax(counts))] >= min_count:
            yield SumRelation([*family, *unnumbered[best - 1 : best]] if best else family, element)


def _iter_run_sums(sample: Dataset) -> Iterator[SumRelation]:
    columns = sample.schema.measured_columns
    totals = [column for column in columns if _TOTAL_HEADER.search(column.header)]
    totals = [column for column in totals if not _RESTATING_HEADER.match(column.label)]
    columns = [column for column in columns if column not in totals]
    if len(columns) < 2:
        return
    step = len(sample) // _SEARCH_ROW_COUNT + 1
    values = np.column_stack([sample.get_values(column)[::step] for column in columns])
    values = np.where(np.isfinite(values), values, 0)
    for total in totals:
        expected = sample.get_values(total)[::step]
        is_known = np.isfinite(expected) & (expected != 0)
        if is_known.sum() >= MIN_EVALUATED_COUNT and (
            run := _find_best_run(values[is_known], expected[is_known], _TOTAL_TOLERANCE)
        ):
            yield SumRelation(columns[run], total)
    for whole in _WHOLES if len(values) >= MIN_EVALUATED_COUNT else ():
        remaining = values.copy()
        while run := _find_best_run(remaining, whole, _WHOLE_TOLERANCE):
            yield SumRelation(columns[run], whole)
            remaining[:, run] = np.nan


def fit_sum_relations(sample: Dataset, columns: SubstanceColumns) -> Iterator[Relation]:
    for element in columns.elements[:1]:
        yield from (relation.fit(sample) for relation in _iter_electron_sums(sample, element))
    yield from (relation.fit(sample) for relation in _iter_run_sums(sample))
