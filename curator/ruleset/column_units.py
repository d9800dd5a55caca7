"""Resolves the unit of a declared column from options, header, unit column and cells."""

from collections import Counter
from dataclasses import dataclass

from curator.config.column_spec import ColumnSpec
from curator.config.options import TableOptions
from curator.core.schema import BoundColumn
from curator.errors import InputError, suggest_nearest_choice
from curator.ruleset import type_inference as inference
from curator.ruleset.header_matching import HeaderMatcher
from curator.tables.header_names import fold_name
from curator.tables.header_units import find_transform, find_unknown_unit, is_difference_name
from curator.tables.numbers import parse_plain_numbers
from curator.tables.units import Unit, find_quantity_conflict, parse_unit, split_header


@dataclass
class ColumnUnits:
    columns: list[BoundColumn]
    headers: HeaderMatcher
    options: TableOptions

    def resolve_unit(self, column: BoundColumn, name: str, spec: ColumnSpec) -> str | None:
        """Set the unit of `column`. Return the reason if it conflicts with a pack's `spec`."""
        if not column.is_numeric:
            return None
        if unit_option := self.options.units.get(name) or self.options.units.get(column.label):
            column.unit = parse_unit_option(name, unit_option, spec.unit)
        else:
            column.unit = split_header(column.header, spec.unit)[1]
        for indices in self.headers.find_candidates(spec.unit_from)[:1] if spec.unit_from else ():
            column.unit_column = self.columns[indices[0]]
        if spec.unit_from and column.unit_column is None and not spec.location.is_pack:
            remedy = suggest_nearest_choice(spec.unit_from[0], self.headers.headers)
            raise spec.location.build_error(
                f"There is no column `{spec.unit_from[0]}` of units.", remedy
            )
        if column.unit is None and column.unit_column is None and spec.location.is_pack:
            column.unit_column = self._find_unit_column(
                [column.label, name, *spec.from_], spec.unit
            )
        if column.unit is None and column.unit_column is None:
            column.unit = _infer_unit_from_cells(column, spec.unit)
            # A range that ends at 1 is a fraction's, so cells such as `50%` convert to 0.5.
            if column.unit and column.unit.text == "%" and spec.convert_range(None).high == 1:
                column.unit = parse_unit("1")
        problem = None if unit_option else self._find_header_problem(column, name, spec)
        if column.unit is None and spec.unit is not None:
            column.unit = spec.unit
            column.is_unit_known = spec.assume_unit or column.unit_column is not None
            column.is_unit_assumed = column.unit_column is None
        if column.unit is not None and (
            is_difference_name(name) or is_difference_name(column.header)
        ):
            column.unit = column.unit.to_difference()
        if column.unit is not None and spec.unit is not None:
            problem = problem or find_quantity_conflict(column.unit, spec.unit)
            problem = problem and problem.replace(
                f"{column.unit} cannot", f"its unit, {column.unit}, cannot"
            )
        if problem is None:
            return None
        if spec.location.is_pack and not unit_option and name not in self.options.columns:
            return problem
        raise spec.location.build_error(
            f"`{column.label}` is {name} in the rules, but {problem}.",
            f'Correct the rule, or pass `units={{"{name}": UNIT}}`.',
        )

    def _find_header_problem(self, column: BoundColumn, name: str, spec: ColumnSpec) -> str | None:
        """Return why the header makes the unit of the cells unknown, or None."""
        if spec.unit is None or column.unit_column is not None:
            return None
        spellings = [name, *spec.from_]
        bare_name = split_header(column.header, spec.unit)[0]
        folded_names = {fold_name(column.label), fold_name(bare_name)}
        is_spelled = not folded_names.isdisjoint(map(fold_name, spellings))
        is_declared = is_spelled or name not in self.options.columns
        transform = find_transform(bare_name)
        if not is_declared and transform and not find_transform(name):
            return f"its header applies {transform}, so its unit is unknown"
        if column.unit is None and (
            unknown := find_unknown_unit(column.header, spellings, is_declared)
        ):
            return f"`{unknown}` in its header is not a known unit of {name}"
        return None

    def _find_unit_column(
        self, spellings: list[str], expected_unit: Unit | None
    ) -> BoundColumn | None:
        """Find a column such as `kappa units` in which most cells convert to `expected_unit`."""
        if expected_unit is None:
            return None
        headers = [f"{spelling} {word}" for spelling in spellings for word in ("unit", "units")]
        for index, *_ in self.headers.find_candidates(headers):
            texts = inference.get_nonmissing_texts(self.columns[index])
            units = filter(None, (parse_unit(text, expected_unit) for text in texts))
            if 2 * sum(unit.is_convertible_to(expected_unit) for unit in units) > len(texts):
                return self.columns[index]
        return None


def parse_unit_option(name: str, text: str, expected_unit: Unit | None) -> Unit:
    if (unit := parse_unit(text, expected_unit)) is None:
        raise InputError(
            f"`{text}`, given for {name}, is not a known unit.", "Write one like K, degC or S/cm."
        )
    return unit


def _infer_unit_from_cells(column: BoundColumn, expected_unit: Unit | None) -> Unit | None:
    """Return the most common unit in the cells, if half state one and none is expected."""
    if expected_unit is not None:
        return None
    unparsed_indices = parse_plain_numbers(column.examples, column.decimal_comma).unparsed_indices
    if not len(unparsed_indices):
        return None
    texts = column.examples.get_text(unparsed_indices).to_pylist()
    unit_counts = Counter(column.parse_number_cell(text).unit for text in texts)
    unit_counts.pop(None, None)
    if unit_counts.total() < len(column.examples.cells) / 2:
        return None
    return parse_unit(str(unit_counts.most_common(1)[0][0]))
