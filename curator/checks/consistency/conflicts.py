"""Flags an identifier that the table gives to two different substances."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from curator.checks.base import FittedCheck, GroupCheck
from curator.checks.consistency.columns import FormulaColumn
from curator.checks.consistency.faults import Fault, report_faults
from curator.checks.groups import MAX_RELATED_ROWS, find_grouped_indices, format_row_list
from curator.chemistry.identifiers import IdentifierFormat
from curator.chemistry.names.readings import parse_substance_name
from curator.chemistry.species import Species
from curator.chemistry.syntax.nomenclature import normalize_name
from curator.core.dataset import Dataset
from curator.core.findings import NO_FINDINGS, Findings
from curator.core.schema import BoundColumn, BoundSchema

CONFLICT_RULE = "identifier-conflict"
_MAX_CONFLICT_FRACTION = 0.1  # of the identifiers; with more, the table lists synonyms
_QUALIFIER = re.compile(r"\s+\(.*\)$|, [a-z]+$")  # `water (liquid)`, `iron, ion`


class _Substance(NamedTuple):
    """Keys that tell substances apart. `exact` counts only if all rows of a group have one."""

    coarse: Hashable
    exact: Hashable = None


def _build_name_key(name: str) -> _Substance:
    """Key an inorganic name by its elements: `vanadium dioxide` is `vanadium(IV) oxide`."""
    if (reading := parse_substance_name(name)) and reading.kind != "organic":
        return _Substance(reading.elements)
    return _Substance(re.sub(r"[\W_]", "", _QUALIFIER.sub("", normalize_name(name))))


def _build_formula_key(species: Species) -> _Substance:
    """Key a formula by its ratios, or by its elements if it is of a solid solution."""
    composition = species.composition
    if any(amount % 1 for amount in composition.values()):
        return _Substance(frozenset(composition))
    divisor = math.gcd(*map(int, composition.values()))
    ratios = frozenset((symbol, amount / divisor) for symbol, amount in composition.items())
    return _Substance(frozenset(composition), ratios)


@dataclass
class _FittedConflictCheck(GroupCheck):
    stage = "relation"
    key: BoundColumn
    identifier_format: IdentifierFormat | None
    witness: FormulaColumn | BoundColumn  # the formulas or the names

    def get_key_columns(self, schema: BoundSchema) -> Sequence[BoundColumn]:
        return [self.key]

    def check_rows(self, dataset: Dataset) -> Findings:
        return report_faults(dataset, [self.iter_faults(dataset)])

    def _read_substances(self, dataset: Dataset, indices: np.ndarray) -> list[_Substance | None]:
        """Return the substance of each row at `indices`, or None where it is unknown."""
        build_key: Callable[[Any], _Substance]
        if isinstance(self.witness, BoundColumn):
            (codes, values), build_key = dataset.encode_text(self.witness), _build_name_key
        else:
            (codes, values), build_key = self.witness.read_species(dataset), _build_formula_key
        row_codes = codes[indices].tolist()
        keys = {code: values[code] and build_key(values[code]) for code in set(row_codes) - {-1}}
        return list(map(keys.get, row_codes))

    def iter_faults(self, dataset: Dataset) -> Iterator[Fault]:
        groups = dataset.get_group_codes([self.key])
        if not len(grouped := find_grouped_indices(groups)):
            return
        column = self.witness if isinstance(self.witness, BoundColumn) else self.witness.column
        (codes, texts), keys = dataset.encode_text(column), dataset.encode_text(self.key)
        grouped = np.setdiff1d(grouped, dataset.get_flagged_indices(column))
        members: dict[int, dict[int, _Substance]] = defaultdict(dict)
        row_substances = self._read_substances(dataset, grouped)
        for index, substance in zip(grouped.tolist(), row_substances, strict=True):
            if substance:
                members[groups[index]][index] = substance
        for group in members.values():
            is_exact, indices = all(item.exact for item in group.values()), list(group)
            substances = {index: item if is_exact else item.coarse for index, item in group.items()}
            counts = Counter(substances.values())
            if len(counts) < 2 or not self._is_identifier(keys.values[keys.codes[indices[0]]]):
                continue
            # Without a majority, any of the rows may be the wrong one.
            (majority, count), (runner_up, next_count) = counts.most_common(2)
            rows = {
                substance: [index for index in indices if substances[index] == substance]
                for substance in (majority, runner_up)
            }
            for index in indices:
                is_majority = substances[index] == majority
                if not is_majority or count == next_count:
                    other_indices = rows[runner_up if is_majority else majority][:MAX_RELATED_ROWS]
                    numbers = dataset.row_numbers[other_indices].tolist()
                    reason = (
                        f"it is `{texts[codes[index]]}` here and"
                        f" `{texts[codes[other_indices[0]]]}` in {format_row_list(numbers)}"
                    )
                    yield Fault(index, self.key, CONFLICT_RULE, reason, None, [column], numbers)

    def _is_identifier(self, text: str) -> bool:
        if self.identifier_format:
            return self.identifier_format.is_valid(text)
        return bool(re.search("[1-9]", text))


@dataclass
class ConflictCheck(FittedCheck):
    """Compare the rows of each identifier, unless the table often gives one several names."""

    stage = "relation"
    key: BoundColumn
    identifier_format: IdentifierFormat | None
    witness: FormulaColumn | BoundColumn

    def fit(self, sample: Dataset) -> tuple[GroupCheck | None, Findings]:
        check = _FittedConflictCheck(self.key, self.identifier_format, self.witness)
        codes, texts = sample.encode_text(self.key)
        conflict_count = len({codes[fault.row_index] for fault in check.iter_faults(sample)})
        is_rare = conflict_count <= max(1, _MAX_CONFLICT_FRACTION * len(texts))
        return check if is_rare else None, NO_FINDINGS
