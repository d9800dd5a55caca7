"""Matches the columns that rules declare or use to the columns of a table."""

from dataclasses import replace
from itertools import chain
from typing import NamedTuple, cast

from curator.checks.cells.values import compute_failure_fraction
from curator.checks.relations.composition import CompositionRule
from curator.config.column_spec import ColumnSpec
from curator.config.options import TableOptions
from curator.config.rule_spec import SourceLocation
from curator.core.dataset import Dataset
from curator.core.schema import BoundColumn, BoundSchema
from curator.errors import InputError, suggest_nearest_choice
from curator.ruleset import type_inference as inference
from curator.ruleset.column_units import ColumnUnits, parse_unit_option
from curator.ruleset.composition_column import build_composition_column, is_composition_name
from curator.ruleset.element_headers import find_element_neighbors
from curator.ruleset.header_matching import HeaderMatcher
from curator.tables.table import Table

_MAX_FAILURE_FRACTION = 0.5  # above this, the header probably names another quantity


class _Conflict(NamedTuple):
    """Why a table column cannot be bound to a declared column."""

    reason: str
    is_mismatch: bool = False  # most cells fail, which makes `curator check` fail


def _format_column_parameter(name: str) -> str:
    return f'`columns={{"{name}": HEADER}}`'


class ColumnBinder:
    def __init__(self, schema: BoundSchema, examples: Table, options: TableOptions) -> None:
        self.schema, self.ruleset = schema, schema.ruleset
        self.examples, self.options = examples, options
        self.headers = HeaderMatcher(examples.headers)
        self.units = ColumnUnits(schema.columns, self.headers, options)

    def bind_declared_columns(self) -> None:
        known_names = self.ruleset.list_column_names()
        for name in self.options.columns.keys() - set(known_names):
            raise InputError(
                f"The rules have no column `{name}`.", suggest_nearest_choice(name, known_names)
            )
        # Names that the user mapped are bound first, then those that equal a header.
        for name in sorted(
            self.ruleset.columns,
            key=lambda name: (name not in self.options.columns, name not in self.headers.headers),
        ):
            spec = self.ruleset.columns[name]
            self._bind_column(name, spec, self._find_candidates(name, spec))
        for name, spec in self.ruleset.columns.items():
            if spec.location.is_pack and name not in self.schema.columns_by_name:
                guesses = self._guess_columns(name, spec)
                self._bind_column(name, spec, [[column.index] for column in guesses])
        for name, text in self.options.units.items():
            if name not in self.schema.columns_by_name:
                column = self.schema.columns[self.examples.get_column_index(name)]
                if not column.is_declared:
                    column.unit = parse_unit_option(name, text, None)

    def _find_candidates(self, name: str, spec: ColumnSpec | None) -> list[list[int]]:
        """Return groups of indices of the headers that match `name`, best group first."""
        if name in self.options.columns:
            return [[self.examples.get_column_index(self.options.columns[name])]]
        return self.headers.find_candidates(
            [name, *(spec.from_ if spec else ())], spec.unit if spec else None
        )

    def _guess_columns(self, name: str, spec: ColumnSpec) -> list[BoundColumn]:
        """Return unbound columns whose header paraphrases `name`, or the only formula column."""
        excluded = set(chain.from_iterable(self._find_candidates(name, spec)))
        unbound = [
            column
            for column in self.schema.columns
            if not column.spec and column.index not in excluded
        ]
        indices = self.headers.find_paraphrases([name, *spec.from_], spec.unit)
        paraphrased = [column for column in unbound if column.index in indices]
        if paraphrased or name != "formula":
            return paraphrased
        formulas = [column for column in unbound if inference.infer_type(column) == "formula"]
        return formulas if len(formulas) == 1 else []

    def _select_column(
        self, name: str, indices: list[int], location: SourceLocation
    ) -> BoundColumn:
        """Return the first column at `indices`, or raise RuleError if the match is ambiguous."""
        headers = [self.headers.headers[index] for index in indices]
        if len(indices) > 1 and not (location.is_pack and len(set(headers)) == len(headers)):
            column_numbers = " and ".join(str(index + 1) for index in indices)
            problem = (
                f"The rules name `{name}`, which is the header of columns {column_numbers} in"
                f" {self.examples.metadata.name}."
            )
            raise location.build_error(
                problem, f"Rename all but one, or choose with {_format_column_parameter(name)}."
            )
        return self.schema.columns[indices[0]]

    def _bind_column(self, name: str, spec: ColumnSpec, candidates: list[list[int]]) -> None:
        """Bind `name` to the first candidate without a conflict."""
        for indices in candidates:
            if spec.location.is_pack and len(indices) > 1:
                compatible = [
                    index for index in indices if not self._try_binding(index, name, spec)[1]
                ]
                indices = compatible or indices[:1]
            column = self._select_column(name, indices, spec.location)
            if column.spec is not None:
                if self._can_share_column(column, spec):
                    self.schema.columns_by_name[name] = column
                    return
                continue
            bound, conflict = self._try_binding(column.index, name, spec)
            if conflict:
                subject = f"`{column.label}` is not taken for {name} of {spec.location.file}"
                self.schema.notes.append(f"{subject}: {conflict.reason}.")
                if conflict.is_mismatch:
                    self.schema.mismatched_columns.setdefault(name, (column, conflict.reason))
                continue
            vars(column).update(vars(bound))
            self.schema.columns_by_name[name] = column
            return
        if spec.required and not self._is_composition_name(name):
            hint = suggest_nearest_choice(name, self.headers.headers)
            remedy = (
                f"{hint} Add its header under `from`, or pass {_format_column_parameter(name)}."
            )
            raise spec.location.build_error(
                f"{self.examples.metadata.name} has no column `{name}`.", remedy
            )

    def _try_binding(
        self, index: int, name: str, spec: ColumnSpec
    ) -> tuple[BoundColumn, _Conflict | None]:
        """Return a copy of the column at `index` bound to `spec`, and its conflict, if any."""
        bound = replace(self.schema.columns[index], name=name, spec=spec, type=spec.type or "text")
        if problem := self.units.resolve_unit(bound, name, spec):
            return bound, _Conflict(problem)
        return bound, self._find_content_conflict(bound, name, spec)

    @staticmethod
    def _can_share_column(column: BoundColumn, spec: ColumnSpec) -> bool:
        """Return whether `spec` is another file's declaration of the already bound `column`."""
        if column.spec is None or column.spec.location.file == spec.location.file:
            return False
        has_compatible_unit = spec.unit is None or (
            column.unit is not None and column.unit.is_convertible_to(spec.unit)
        )
        return has_compatible_unit and (
            column.type == spec.type or (column.is_numeric and spec.type in ("float", "int"))
        )

    def _find_content_conflict(
        self, column: BoundColumn, name: str, spec: ColumnSpec
    ) -> _Conflict | None:
        """Return why the cells of `column` do not fit a pack's `spec`, or None."""
        if not spec.location.is_pack or name in self.options.columns or not column.is_declared:
            return None
        hint = f"pass --column {name}=HEADER to insist"
        if (
            column.is_numeric
            and spec.quantity != "content"
            and (
                symbols := find_element_neighbors(column, self.schema.columns, self._is_pack_header)
            )
        ):
            return _Conflict(f"beside {', '.join(symbols[:3])} it is an element's content ({hint})")
        is_text_symbol = column.type == "text" and len(column.label) == 1
        if is_text_symbol and inference.infer_type(column) == "float":
            return _Conflict(f"it holds numbers ({hint})")
        fraction = compute_failure_fraction(Dataset.from_table(self.schema, self.examples), column)
        if fraction <= _MAX_FAILURE_FRACTION:
            return None
        if column.is_unit_assumed:
            hint += f", or --unit {name}=UNIT if it is in another unit"
        reason = f"a mismatch, as {fraction:.0%} of its cells fail ({hint})"
        return _Conflict(reason, is_mismatch=True)

    def _is_pack_header(self, column: BoundColumn) -> bool:
        """Whether the header of `column` is exactly one of the declared names."""
        return any(
            column.label in (name, *spec.from_) for name, spec in self.ruleset.columns.items()
        )

    def _is_composition_name(self, name: str) -> bool:
        """Whether `name` means the formula that `composition` derives, not a table column."""
        return (
            is_composition_name(self.ruleset, name)
            and name not in self.schema.columns_by_name
            and not self._find_candidates(name, None)
        )

    def _bind_composition(self, name: str) -> None:
        rule = cast(CompositionRule, self.ruleset.rules[CompositionRule.key])
        absent = [part for part in rule.columns if not self.find_column(part, rule.location)]
        rule = rule.drop_absent_columns(absent)
        if not set(absent).intersection(rule.columns):
            column = build_composition_column(rule.build_mixture(self.schema), self.schema.columns)
            self.schema.columns_by_name[name] = column.freeze()

    def find_column(self, name: str, location: SourceLocation) -> BoundColumn | None:
        """Return the column that a rule calls `name`. An undeclared name must match a header."""
        if self._is_composition_name(name):
            self._bind_composition(name)
        if name not in self.schema.columns_by_name and name not in self.ruleset.columns:
            if candidates := self._find_candidates(name, None):
                self.schema.columns_by_name[name] = self._select_column(
                    name, candidates[0], location
                )
            elif not location.is_pack:
                hint = suggest_nearest_choice(name, [*self.headers.headers, *self.ruleset.columns])
                remedy = (
                    f"{hint} Put text in quotes, and declare a column that may be absent with"
                    " `required: false`."
                )
                raise location.build_error(
                    f"{self.examples.metadata.name} has no column `{name}`.", remedy
                )
        return self.schema.columns_by_name.get(name)
