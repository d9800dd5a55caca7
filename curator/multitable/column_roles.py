"""Decides which columns of a source are its material, paper, conditions and properties."""

import re
from dataclasses import dataclass, field

import numpy as np

from curator.config.catalog import find_quantity
from curator.core.dataset import Dataset
from curator.core.schema import BoundColumn
from curator.multitable.options import MergeOptions, is_column_named
from curator.ruleset.type_inference import get_nonmissing_texts
from curator.tables.header_names import normalize_name
from curator.tables.header_units import find_transform
from curator.tables.units import is_unit, split_header

SPACE_GROUP = "space group"
# The name of a condition, by a pattern for the normalized headers that state it.
_LABEL_CONDITIONS = {
    "method": re.compile(
        r"(?:measurement|measuring|calculation|computational)?(?:method|technique)s?"
    ),
    "functional": re.compile(r"(?:dft|xc)?functional"),
    "phase": re.compile(r"(?:crystal)?(?:phase|polymorph|polytype)s?(?:name|label)?"),
    "dopant": re.compile(r"dopants?|doping|dopedwith"),
    SPACE_GROUP: re.compile(r"spacegroup(?:#|no|num|number|symbol)?|spg"),
}
_OTHER_CONDITION = re.compile(r".*(?:conditions?|method)|(?:dopant|doping).+")
_UNIT_HEADER = re.compile(r"(?P<stem>.*?)units?")
_LOGARITHM_TOLERANCE = 0.02  # decades between a column and the logarithm of another


@dataclass
class ColumnRoles:
    materials: list[BoundColumn]  # the first non-empty cell names a row's material
    paper: BoundColumn | None
    label_conditions: dict[str, BoundColumn] = field(default_factory=dict)
    numeric_conditions: list[BoundColumn] = field(default_factory=list)
    properties: list[BoundColumn] = field(default_factory=list)
    unit_columns: dict[BoundColumn, BoundColumn] = field(default_factory=dict)
    matched_by: set[str] = field(default_factory=set)  # the `by` names that this source has


def assign_roles(dataset: Dataset, options: MergeOptions) -> ColumnRoles:
    schema, records = dataset.schema, dataset.schema.record_columns
    names = [column for column in schema.columns if column.role == "name"]
    formulas = [schema.columns_by_name.get("formula"), records and records.material]
    materials = [*filter(None, formulas), *schema.formula_columns, *names][:1] + names[:1]
    roles = ColumnRoles(
        list(dict.fromkeys(materials)), schema.group or (records and records.source) or None
    )
    # Beside a formula column, a name is only the fallback, and so can also be a condition.
    taken = [
        *roles.materials[:1],
        *((records.value, records.property, records.unit) if records else ()),
    ]
    for column in schema.columns:
        by_names = {
            name for name in options.by if is_column_named(name, column.header, column.name)
        }
        roles.matched_by |= by_names
        if column not in taken:
            _assign_role(roles, column, min(by_names, default=None), is_long=records is not None)
    roles.properties = [
        column for column in roles.properties if not _is_derived(dataset, column, roles.properties)
    ]
    for column in [*roles.properties, *roles.numeric_conditions]:
        if column.unit is None and (unit_column := _find_unit_column(dataset, column, roles)):
            roles.unit_columns[column] = unit_column
    if records:
        roles.properties = [records.value]
        if records.unit:
            roles.unit_columns[records.value] = records.unit
    return roles


def _assign_role(
    roles: ColumnRoles, column: BoundColumn, by_name: str | None, is_long: bool
) -> None:
    name = column.name or split_header(column.header)[0]
    key = normalize_name(name)
    quantity = column.quantity or find_quantity(column.header)
    is_condition = bool(quantity and quantity.is_condition) or key == "T"
    label = next(
        (label for label, pattern in _LABEL_CONDITIONS.items() if pattern.fullmatch(key)), None
    )
    if (is_condition and column.role != "uncertainty") or (by_name and column.unit):
        roles.numeric_conditions.append(column)
    elif by_name or label or (_OTHER_CONDITION.fullmatch(key) and column.type != "text"):
        if column.is_numeric and column.unit:
            roles.numeric_conditions.append(column)
        else:
            roles.label_conditions.setdefault(label or by_name or name.casefold(), column)
    elif not is_long and (column.role == "quantity" or _holds_lists(column)):
        roles.properties.append(column)


def _holds_lists(column: BoundColumn) -> bool:
    """Return whether a text column holds a named quantity, in cells with their own units."""
    if column.role not in ("text", "category") or not (column.spec or find_quantity(column.header)):
        return False
    kinds = [column.parse_number_cell(text).kind for text in get_nonmissing_texts(column)]
    return not column.is_declared and 2 * (kinds.count("number") + kinds.count("list")) > len(kinds)


def _is_derived(dataset: Dataset, column: BoundColumn, others: list[BoundColumn]) -> bool:
    """Return whether `column` is the logarithm of one of `others`."""
    if not find_transform(column.header):
        return False
    for other in others:
        values = dataset.get_values(other)
        with np.errstate(divide="ignore", invalid="ignore"):
            errors = np.abs(dataset.get_values(column) - np.log10(values))
        if (errors < _LOGARITHM_TOLERANCE).sum() > np.isfinite(
            dataset.get_values(column)
        ).sum() / 2:
            return True
    return False


def _find_unit_column(
    dataset: Dataset, column: BoundColumn, roles: ColumnRoles
) -> BoundColumn | None:
    """Return the column of units that is named after `column`, or after no column at all."""
    for other in dataset.schema.columns:
        if match := _UNIT_HEADER.fullmatch(normalize_name(other.header).casefold()):
            is_paired = (
                normalize_name(column.header).casefold().startswith(match["stem"])
                if match["stem"]
                else roles.properties == [column]
            )
            texts = get_nonmissing_texts(other)
            if (
                is_paired
                and column not in roles.label_conditions.values()
                and 2 * sum(map(is_unit, texts)) > len(texts)
            ):
                return other
    return None
