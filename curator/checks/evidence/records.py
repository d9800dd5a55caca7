"""Reads the property and the unit of each record, and checks its value against the catalog."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from curator.checks.base import RowCheck
from curator.config.catalog import Quantity, find_quantity, split_words
from curator.config.column_spec import Interval, parse_declared_unit
from curator.core.dataset import Dataset
from curator.core.findings import FLAG, NOTE, Findings, Outcome
from curator.core.schema import RECORD_RULE, BoundColumn, RecordColumns
from curator.passages.text import normalize_text
from curator.passages.values import parse_value_cell
from curator.tables.cell_parser import MISSING_TOKENS
from curator.tables.units import Unit, is_unit, parse_unit

_IMPLAUSIBLE_FACTOR = 2  # beyond the typical range; a record-setting material stays within it
_MAX_NEGATIVE_FRACTION = 0.02  # of the typical maximum
_NO_UNIT = MISSING_TOKENS | {"dimensionless", "unitless", "1", "a.u.", "no unit", "—", "–"}


class RecordCells(NamedTuple):
    """The texts of one record. `unit` and `property` may come from a header or an option."""

    value: str
    unit: str
    property: str


class _Problem(NamedTuple):
    is_in_unit: bool
    outcome: Outcome
    message: str


def get_texts(dataset: Dataset, column: BoundColumn | None, default: str = "") -> list[str]:
    """Return the trimmed cells of `column`, with `default` for an empty cell or no column."""
    if column is None:
        return [default] * len(dataset)
    codes, texts = dataset.encode_text(column)
    texts = [*texts, default]
    return [texts[code] for code in codes.tolist()]


def iter_record_cells(
    dataset: Dataset, columns: RecordColumns
) -> Iterator[tuple[int, RecordCells]]:
    """Yield the index and the cells of each kept record whose value is present and unflagged."""
    is_selected = dataset.kept.copy()
    for column in filter(None, (columns.value, columns.unit)):
        is_selected[dataset.get_flagged_indices(column)] = False
    values = get_texts(dataset, columns.value)
    units = get_texts(dataset, columns.unit, str(columns.value.unit or ""))
    properties = get_texts(dataset, columns.property, columns.property_name or "")
    for index in np.flatnonzero(is_selected).tolist():
        if values[index].casefold() not in MISSING_TOKENS:
            yield (
                index,
                RecordCells(values[index], clean_unit_text(units[index]), properties[index]),
            )


@lru_cache(maxsize=4096)
def clean_unit_text(text: str) -> str:
    """Return the unit in `text`, such as `V vs. Li` or `electronvolts (eV)`, or else `text`."""
    if text.casefold() in _NO_UNIT:
        return ""
    bare = re.split(r" ?(?:vs\b|versus| per (?=[A-Z]))|/(?=[A-Z][a-z]?$)(?<=B/)", text)[0].strip(
        " ."
    )
    candidates = (text, bare, *re.findall(r"[(\[]([^()]+)[)\]]$", text), normalize_text(bare))
    return next(filter(is_unit, candidates), text)


@lru_cache(maxsize=4096)
def find_record_quantity(property_name: str, unit: str) -> Quantity | None:
    """Return the quantity of a property. Only its exact name outweighs a unit that does not fit."""
    names = [property_name, property_name.lower(), re.sub(r"[_ ]?values?$", "", property_name)]
    if quantity := next(filter(None, (find_quantity(name, unit or None) for name in names)), None):
        return quantity
    for name in names:
        quantity = find_quantity(name)
        if (
            quantity
            and not quantity.is_generic
            and split_words(name) in map(split_words, (*quantity.names, *quantity.symbols))
        ):
            return quantity
    return None


@dataclass
class RecordValueCheck(RowCheck):
    """Checks each record's unit and value against the dimension and limits of its quantity."""

    stage = "value"
    columns: RecordColumns

    def check_rows(self, dataset: Dataset) -> Findings:
        indices_by_cells = defaultdict(list)
        for index, cells in iter_record_cells(dataset, self.columns):
            indices_by_cells[cells].append(index)
        condition_units = tuple(
            column.quantity.unit
            for column in dataset.schema.columns
            if column.quantity and column.quantity.is_condition and column.quantity.unit
        )
        groups: dict[tuple[bool, Outcome], list[tuple[int, str]]] = defaultdict(list)
        passed_count = failed_count = 0
        for cells, indices in indices_by_cells.items():
            quantity = find_record_quantity(cells.property, cells.unit)
            if problem := self._find_problem(cells, quantity, condition_units):
                groups[problem[:2]] += [(index, problem.message) for index in indices]
            if problem and problem.outcome == FLAG:
                failed_count += len(indices)
            elif quantity:
                passed_count += len(indices)
        findings = Findings.from_counts(RECORD_RULE, passed_count, failed_count)
        for (is_in_unit, outcome), items in sorted(groups.items()):
            row_indices, messages = map(list, zip(*sorted(items), strict=True))
            column = (is_in_unit and self.columns.unit) or self.columns.value
            findings += dataset.build_findings(
                column, row_indices, outcome, stage=self.stage, rule=RECORD_RULE, message=messages
            )
        return findings

    def _find_problem(
        self, cells: RecordCells, quantity: Quantity | None, condition_units: tuple[Unit, ...]
    ) -> _Problem | None:
        if not (numbers := parse_value_cell(cells.value, self.columns.value.decimal_comma)):
            outcome = (
                FLAG
                if self.columns.value.is_numeric and not re.search("[a-z]{4}", cells.value)
                else NOTE
            )
            return _Problem(
                False,
                outcome,
                f"{self.columns.value.label} is `{cells.value}`, which has no number.",
            )
        unit_text = next((number.unit for number in numbers if number.unit), cells.unit)
        if quantity is None:
            message = f"`{unit_text}` is not a known unit."
            return _Problem(True, NOTE, message) if unit_text and not is_unit(unit_text) else None
        unit = _parse_quantity_unit(unit_text, quantity)
        if unit is None and unit_text:
            stated = parse_unit(unit_text)
            # A dimensionless value's object may hold the unit of its temperature.
            if quantity.units or not (
                stated and any(map(stated.is_convertible_to, condition_units))
            ):
                return _describe_wrong_unit(unit_text, stated, quantity)
        problems = [
            _check_range(number.value, unit, quantity, bool(self.columns.passage))
            for number in numbers
        ]
        if not unit_text and quantity.units and self.columns.unit:
            # A passage supplies the unit, and the value has been compared with it.
            message = f"The unit is missing: {quantity.label} is given in {_list_units(quantity)}."
            problems.append(_Problem(True, NOTE if self.columns.passage else FLAG, message))
        return max(
            filter(None, problems), key=lambda problem: problem.outcome == FLAG, default=None
        )


@lru_cache(maxsize=4096)
def _parse_quantity_unit(text: str, quantity: Quantity) -> Unit | None:
    for expected in map(parse_declared_unit, quantity.units) if text else ():
        if (unit := parse_unit(text, expected)) and unit.is_convertible_to(expected):
            return unit
    return None


def _list_units(quantity: Quantity) -> str:
    return " or ".join(quantity.units[:2])


def _describe_wrong_unit(text: str, unit: Unit | None, quantity: Quantity) -> _Problem:
    subject = f"`{text}` is not a {'unit of ' + quantity.label if unit else 'known unit'}"
    expected = f"is given in {_list_units(quantity)}" if quantity.units else "has no unit"
    # Hardness has many scales, and a dimensionless quantity may be given in percent.
    is_doubtful = (quantity.is_generic and not unit) or (
        unit and not unit.dimensions and not quantity.units
    )
    return _Problem(True, NOTE if is_doubtful else FLAG, f"{subject}: {quantity.label} {expected}.")


@lru_cache(maxsize=4096)
def _get_ranges(unit: Unit | None, quantity: Quantity) -> tuple[Interval, Interval]:
    return quantity.convert_limits(unit), quantity.convert_typical_range(unit)


def _check_range(
    value: float, unit: Unit | None, quantity: Quantity, is_quoted: bool
) -> _Problem | None:
    if unit and quantity.unit and "^(" in unit.text and unit.is_convertible_to(quantity.unit):
        # ChemDataExtractor's spelling is unreadable in a message.
        value, unit = unit.convert(value, quantity.unit), quantity.unit
    limits, typical = _get_ranges(unit, quantity)
    is_possible = limits.overlaps(value, value)
    if is_possible and typical.low <= value <= typical.high:
        return None
    unit_text = f" {unit}" if unit else ""
    subject = f"A {quantity.label} of {value:g}{unit_text}"
    # A source may report a slightly negative value by convention, as for inverted bands.
    is_convention = is_quoted and -_MAX_NEGATIVE_FRACTION * typical.high < value < limits.low == 0
    if not is_possible and (quantity.is_logarithmic or np.isinf(typical.high) or not is_convention):
        return _Problem(
            False, FLAG, f"{subject} is impossible: the limits are {limits}{unit_text}."
        )
    margin = (_IMPLAUSIBLE_FACTOR - 1) * (typical.high - typical.low)
    is_implausible = (
        not quantity.is_logarithmic and not typical.low - margin <= value <= typical.high + margin
    )
    advice = (
        "check its decimal point and its unit"
        if is_implausible
        else "unusual, which need not mean wrong"
    )
    typical_text = f"the usual {typical.low:.4g} to {typical.high:.4g}{unit_text}"
    message = f"{subject} is {'far ' * is_implausible}outside {typical_text}: {advice}."
    return _Problem(False, FLAG if is_implausible else NOTE, message)
