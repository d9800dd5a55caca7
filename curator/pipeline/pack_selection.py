"""Selects and binds the packs that clearly fit a table that has no rules."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import yaml

from curator.checks.relations.equations import EquationRule
from curator.config.options import TableOptions
from curator.config.packs import BASE_PACK, list_packs
from curator.core.dataset import Dataset
from curator.core.schema import BoundColumn, BoundSchema
from curator.errors import CuratorError
from curator.expressions.scope import Scope
from curator.ruleset.binding import bind_examples
from curator.ruleset.loader import load_rules
from curator.tables.header_names import normalize_name
from curator.tables.table import Table
from curator.tables.units import split_header

_MIN_MATCHED_COUNT = 2  # columns that a pack must know and no better pack does
_MAX_CANDIDATE_COUNT = 3  # packs that are bound; each costs a tenth of a second
_MIN_DISTINCTIVE_LENGTH = 3  # characters; headers such as `a` and `B` occur in every field
_MIN_PASSING_COUNT = 3  # rows that obey a rule, for it to show that the pack fits
_MIN_PASSING_RATIO = 2  # passing rows per failing row, likewise


class SelectedPack(NamedTuple):
    """A pack, bound to the table's columns in a schema of its own."""

    name: str
    schema: BoundSchema


class _PackVocabulary(NamedTuple):
    """The catalog keys and the normalized headers of the columns that a pack itself declares."""

    quantity_keys: set[str]
    headers: set[str]

    def matches(self, column: BoundColumn) -> bool:
        if column.quantity and column.quantity.key in self.quantity_keys:
            return not column.quantity.is_condition
        name = normalize_name(split_header(column.header)[0])
        return len(name) >= _MIN_DISTINCTIVE_LENGTH and name in self.headers


@cache
def _read_vocabularies() -> dict[str, _PackVocabulary]:
    """Read each pack's columns without validating the pack, which is 20 times slower."""
    vocabularies = {}
    for name, path in list_packs().items():
        if name != BASE_PACK:
            columns = yaml.load(path.read_bytes(), yaml.CSafeLoader)["columns"]
            vocabularies[name] = _PackVocabulary(
                {spec["quantity"] for spec in columns.values() if "quantity" in spec},
                {
                    normalize_name(str(header))
                    for key, spec in columns.items()
                    for header in (key, *spec.get("from", ()))
                },
            )
    return vocabularies


def select_packs(schema: BoundSchema) -> Iterator[SelectedPack]:
    """Yield each pack that knows several columns, and relates them by a rule that rows obey."""
    numeric_columns = [column for column in schema.columns if column.is_numeric]
    if len(numeric_columns) < _MIN_MATCHED_COUNT:
        return
    matches = {
        name: {column.index for column in numeric_columns if vocabulary.matches(column)}
        for name, vocabulary in _read_vocabularies().items()
    }
    covered: set[int] = set()
    for name in sorted(matches, key=lambda name: -len(matches[name]))[:_MAX_CANDIDATE_COUNT]:
        if len(matches[name] - covered) >= _MIN_MATCHED_COUNT and (
            bound := _bind_pack(name, schema)
        ):
            covered |= {column.index for column in bound.columns_by_name.values()}
            yield SelectedPack(name, bound)


def _bind_pack(name: str, schema: BoundSchema) -> BoundSchema | None:
    """Bind the pack `name` to the examples of `schema`, or return None if it does not fit."""
    examples = Table([column.examples for column in schema.columns], schema.metadata)
    units = {
        column.label: column.unit.text
        for column in schema.measured_columns
        if column.unit and column.unit != split_header(column.header)[1]
    }
    options = TableOptions(units=units, seed=schema.seed)
    ruleset = load_rules(name)
    ruleset.formulas = schema.ruleset.formulas  # shares the cache of parsed formulas
    try:
        bound = bind_examples(ruleset, examples, schema.row_count, options)
    except CuratorError:
        return None
    scope = Scope(Dataset.from_table(bound, examples))
    for rule in bound.rules:
        if isinstance(rule, EquationRule) and _relates_measurements(rule, bound):
            passed_count, failed_count = (mask.sum() for mask in rule.evaluate_rows(scope))
            if passed_count >= max(_MIN_PASSING_COUNT, _MIN_PASSING_RATIO * failed_count):
                return bound.copy_with(id=schema.id)
    return None


def _relates_measurements(rule: EquationRule, schema: BoundSchema) -> bool:
    return sum(column.is_numeric for column in rule.get_operands(schema)) >= _MIN_MATCHED_COUNT
