"""The bound schema: each column's type, unit, precision and constraints, fixed per table."""

from collections.abc import Iterable, Sequence
from dataclasses import FrozenInstanceError, dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd

from curator._utils.masks import find_block_indices
from curator.chemistry import FormulaContext, fit_column_context
from curator.chemistry.mixtures import Mixture
from curator.config.catalog import Quantity
from curator.config.column_spec import ColumnSpec, Interval
from curator.config.rule_file import RuleSet
from curator.config.rule_spec import RuleSpec
from curator.core.resolved_decisions import ResolvedDecisions
from curator.numerics.precision import TypicalPrecision
from curator.tables.cell_parser import MISSING_TOKENS, ColumnContext, ParsedNumber, parse_number
from curator.tables.notation import DEFAULT_NOTATION, Notation, build_context
from curator.tables.numbers import parse_plain_numbers
from curator.tables.table import Column, ReadMetadata
from curator.tables.units import Unit

RECORD_RULE, GROUNDED_RULE = "record", "grounded"  # the built-in checks of `measurements`
SAMPLE_ROWS = 20_000  # rows; bounds the time and memory of fitting

type ColumnRole = Literal[
    "quantity", "identifier", "coefficient", "uncertainty", "name", "formula", "category", "text"
]


def sample_row_numbers(row_count: int, seed: int, size: int = SAMPLE_ROWS) -> np.ndarray:
    """Return the sorted 1-based numbers of a seeded sample of at most `size` rows."""
    if row_count <= size:
        return np.arange(1, row_count + 1)
    return np.sort(np.random.default_rng(seed).choice(row_count, size, replace=False)) + 1


class _Freezable:
    """An object that binding builds step by step, and whose attributes are then read-only."""

    _is_frozen = False

    def freeze(self) -> Self:
        vars(self)["_is_frozen"] = True
        return self

    def __setattr__(self, name: str, value: Any) -> None:
        if self._is_frozen:
            raise FrozenInstanceError(f"Cannot assign to {type(self).__name__}.{name}.")
        super().__setattr__(name, value)


@dataclass(eq=False)
class BoundColumn(_Freezable):
    """A table column with its inferred or declared type, unit and constraints."""

    index: int
    examples: Column  # a sample of its input cells, with its header
    type: str = "text"
    name: str | None = None  # its name in the rules, if they declare it
    spec: ColumnSpec | None = None
    unit: Unit | None = None  # the unit that its cells are in
    unit_column: BoundColumn | None = None  # the column that gives each cell's unit
    decimal_comma: bool = False
    notation: Notation = DEFAULT_NOTATION
    is_identifier: bool = False
    is_unit_assumed: bool = False  # it states no unit, and the declared unit is assumed
    is_unit_known: bool = True  # False if it states no unit and `assume_unit` is false
    role: ColumnRole = "text"
    quantity: Quantity | None = None  # its entry in the catalog, if the header names one
    # A derived formula column has no cells: `mixture` computes them from the columns `parts`.
    mixture: Mixture | None = None
    parts: Sequence[BoundColumn] = ()

    @property
    def header(self) -> str:
        return self.examples.header

    @property
    def label(self) -> str:
        """The column's name in messages."""
        return self.header.strip() or f"column {self.index + 1}"

    @property
    def is_declared(self) -> bool:
        """Whether a rule gives its type. If not, the type is inferred and never enforced."""
        return self.spec is not None and self.spec.type is not None

    @cached_property
    def has_unknown_type(self) -> bool:
        """Whether the type is undeclared and every example cell is missing."""
        texts = self.examples.get_text().to_pylist()
        return not self.is_declared and all(
            text.strip().casefold() in MISSING_TOKENS for text in texts
        )

    @property
    def is_numeric(self) -> bool:
        return self.type in ("float", "int")

    @cached_property
    def formula_context(self) -> FormulaContext:
        """The context for parsing the column's formulas, the same in every partition."""
        return fit_column_context(map(str.strip, self.examples.get_text().to_pylist()), self.header)

    @cached_property
    def has_numeric_dtype(self) -> bool:
        cells = self.examples.cells
        return isinstance(cells, pd.Series) and cells.dtype.kind in "iuf"

    @property
    def allowed_range(self) -> Interval:
        """The declared range in the column's unit, or only its sign if the unit is unknown."""
        if self.spec is None:
            return Interval()
        allowed = self.spec.convert_range(self.unit)
        if self.is_unit_known:
            return allowed
        may_be_celsius = self.unit is not None and self.unit.dimensions == (("temperature", 1),)
        is_nonnegative = allowed.low >= 0 and not may_be_celsius
        return (
            Interval(0, is_low_open=allowed.is_low_open or allowed.low > 0)
            if is_nonnegative
            else Interval()
        )

    def find_invalid_indices(self, values: np.ndarray) -> np.ndarray:
        """Return the indices of values that are missing, out of range or wrongly fractional."""
        outside = self.allowed_range.find_outside_indices(values)
        if self.type != "int":
            return outside
        return np.union1d(outside, find_block_indices(lambda block: block != block.round(), values))

    @cached_property
    def context(self) -> ColumnContext:
        return build_context(self.examples, self.notation)

    def parse_number_cell(self, text: str) -> ParsedNumber:
        """Parse `text` with this column's notation, without converting its unit."""
        return parse_number(text, self.decimal_comma, self.context)

    @cached_property
    def precision(self) -> TypicalPrecision:
        return TypicalPrecision.from_values(self.example_values)

    @cached_property
    def example_values(self) -> np.ndarray:
        """The examples that are plain numbers, and NaN for the others. Read it after binding."""
        return parse_plain_numbers(self.examples, self.decimal_comma).values


class RecordColumns(NamedTuple):
    """The roles of a long table's columns. Each row is one value of a material's property."""

    value: BoundColumn
    material: BoundColumn | None = None
    property: BoundColumn | None = None
    unit: BoundColumn | None = None
    passage: BoundColumn | None = None  # the text from which the record was extracted
    source: BoundColumn | None = None
    property_name: str | None = None  # of the rows that state no property


class SampleClusters(NamedTuple):
    """The similar-sample check's clustering of the sample, which the report plots."""

    rows: np.ndarray
    descriptors: np.ndarray  # scaled, with missing values imputed
    by_descriptors: np.ndarray
    by_target: np.ndarray | None  # ordered by the target; -1 where it is missing


@dataclass(eq=False)
class BoundSchema(_Freezable):
    """A rule set bound to the columns of one table. It is frozen when binding ends."""

    ruleset: RuleSet
    metadata: ReadMetadata
    columns: list[BoundColumn]
    row_count: int
    seed: int = 0
    columns_by_name: dict[str, BoundColumn] = field(default_factory=dict)  # by name in the rules
    rules: list[RuleSpec] = field(default_factory=list)  # those that can be evaluated
    skipped_rules: dict[str, str] = field(default_factory=dict)  # reasons by rule name
    rules_awaiting_units: list[str] = field(default_factory=list)  # skipped for an unknown unit
    mismatched_rules: list[RuleSpec] = field(default_factory=list)  # skipped: most rows fail them
    # By column name: the matching column and the reason, where most of its cells fail.
    mismatched_columns: dict[str, tuple[BoundColumn, str]] = field(default_factory=dict)
    unitless_rules: frozenset[str] = frozenset()  # evaluated on the numbers without their units
    resolved_decisions: ResolvedDecisions = field(default_factory=ResolvedDecisions)
    notes: list[str] = field(default_factory=list)
    id: BoundColumn | None = None
    target: BoundColumn | None = None
    group: BoundColumn | None = None
    record_columns: RecordColumns | None = None  # None unless it is a long table
    # Each column of values that has its own unit column or passage, in a long or a wide table.
    measurements: list[RecordColumns] = field(default_factory=list)
    clusters: SampleClusters | None = None  # the pipeline adds them to a copy, for the report

    def copy_with(self, **changes: Any) -> Self:
        """Return a frozen copy with `changes` to its fields. The copy shares the columns."""
        return replace(self, **changes).freeze()

    def __getitem__(self, name: str) -> BoundColumn:
        return self.columns_by_name[name]

    def get_columns(self, names: Iterable[str]) -> list[BoundColumn]:
        """Return the distinct columns that the rules call `names`, in order."""
        return list(dict.fromkeys(self[name] for name in names))

    def get_stored_columns(self, names: Iterable[str]) -> list[BoundColumn]:
        """Return the table's columns behind the bound `names`, or a derived formula's parts."""
        columns = self.get_columns(name for name in names if name in self.columns_by_name)
        return list(dict.fromkeys(part for item in columns for part in item.parts or [item]))

    @property
    def measured_columns(self) -> list[BoundColumn]:
        """The numeric columns that are not identifiers."""
        return [column for column in self.columns if column.is_numeric and not column.is_identifier]

    @property
    def formula_columns(self) -> list[BoundColumn]:
        """The formula columns, declared ones first."""
        columns = [column for column in self.columns if column.type == "formula"]
        return sorted(columns, key=lambda column: not column.is_declared)
