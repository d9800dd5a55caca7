"""Parses measurement conditions in headers, and adapts a pack's rules to them."""

import ast
import copy
import re
from collections.abc import Mapping
from typing import NamedTuple

from curator.alignment.conditions import RELATIVE_TEMPERATURE_TOLERANCE, ROOM_TEMPERATURE_KELVIN
from curator.checks.rule import Rule
from curator.core.schema import BoundColumn, BoundSchema
from curator.expressions.parser import Expression, format_expression, is_column
from curator.tables.header_names import CONDITION_PATTERN

# The pack columns whose value a header can supply.
TEMPERATURE_COLUMN = "T"
REFERENCE_COLUMN = "reference_electrode"

_CELSIUS_OFFSET = 273.15

_CYCLING_QUANTITY = re.compile(r"capacity|retention|efficiency|energy|voltage", re.IGNORECASE)


class Conditions(NamedTuple):
    kelvin: float | None = None
    settings: frozenset[str] = frozenset()  # pressure, field, rate, frequency or cycle count
    is_statistic: bool = False  # a maximum or a mean over conditions that are not stated
    reference: str | None = None  # the reference electrode


def parse_conditions(column: BoundColumn) -> Conditions:
    """Parse the conditions in `column.header`, except words of the column's declared names."""
    declared_names = " ".join([column.name or "", *(column.spec.from_ if column.spec else ())])
    conditions = Conditions()
    for match in CONDITION_PATTERN.finditer(column.header):
        is_rate = (match["scale"] or "").upper() == "C" and _CYCLING_QUANTITY.search(column.header)
        if match["setting"] or is_rate:
            setting = re.sub(r"[\s_]", "", match["setting"] or f"{match['degrees']}C").casefold()
            conditions = conditions._replace(settings=conditions.settings | {setting})
        elif match["degrees"]:
            offset = 0 if match["scale"].upper() == "K" else _CELSIUS_OFFSET
            kelvin = float(match["degrees"].replace("−", "-")) + offset
            conditions = conditions._replace(kelvin=kelvin)
        elif match["reference"]:
            conditions = conditions._replace(reference=match["reference"])
        elif match[0].casefold() in declared_names.casefold():
            continue
        elif match["room"]:
            conditions = conditions._replace(kelvin=ROOM_TEMPERATURE_KELVIN)
        else:
            conditions = conditions._replace(is_statistic=True)
    return conditions


def apply_header_conditions(rule: Rule, schema: BoundSchema) -> tuple[Rule, str | None]:
    """Adapt a pack's `check` rule to the conditions in its operands' headers.

    Return the adapted rule and, if the operands' conditions are incompatible, the reason.
    """
    check: Expression | None = getattr(rule, "check", None)
    if not rule.location.is_pack or check is None:
        return rule, None
    operands = {
        schema[name]: parse_conditions(schema[name])
        for name in check.columns
        if name in schema.columns_by_name and schema[name].type == "float"
    }
    if all(conditions == Conditions() for conditions in operands.values()):
        return rule, None
    labels = ", ".join(f"`{column.label}`" for column in operands)
    conflict = f"the headers {labels} do not state the same conditions"
    if len(operands) > 1 and (
        any(conditions.is_statistic for conditions in operands.values())
        or len({conditions.settings for conditions in operands.values()}) > 1
    ):
        return rule, conflict

    references = [conditions.reference for conditions in operands.values() if conditions.reference]
    values = {REFERENCE_COLUMN: repr(references[0])} if references else {}
    temperature_column = schema.columns_by_name.get(TEMPERATURE_COLUMN)
    temperatures = [
        conditions.kelvin
        for column, conditions in operands.items()
        if column is not temperature_column
    ]
    row_filter = None
    if stated_temperatures := [kelvin for kelvin in temperatures if kelvin is not None]:
        temperature = f"quantity({stated_temperatures[0]:.6g}, 'K')"
        tolerance = RELATIVE_TEMPERATURE_TOLERANCE * abs(stated_temperatures[0])
        if max(stated_temperatures) - min(stated_temperatures) > tolerance:
            return rule, conflict
        if len(stated_temperatures) == len(temperatures):
            values[TEMPERATURE_COLUMN] = temperature
        elif temperature_column is None:
            return rule, conflict
        else:
            # The other operands are at the row's temperature, so only some rows are comparable.
            row_filter = Expression.parse(
                f"abs({TEMPERATURE_COLUMN} - {temperature}) <= {tolerance:.3g}"
            )
    return _rewrite_rule(rule, values, row_filter), None


def _rewrite_rule(rule: Rule, values: Mapping[str, str], row_filter: Expression | None) -> Rule:
    """Copy `rule` with the columns in `values` substituted and `row_filter` added to `when`."""
    parameters = {key: getattr(rule, key) for key in rule.model_fields_set}
    for key in ("check", "when"):
        if (expression := parameters.get(key)) and not values.keys().isdisjoint(expression.columns):
            tree = _ColumnSubstituter(values).visit(copy.deepcopy(expression.tree))
            parameters[key] = Expression(format_expression(tree), tree)
    if row_filter is not None:
        tree = row_filter.tree
        if when := parameters.get("when"):
            tree = ast.BoolOp(ast.And(), [when.tree, tree])
        parameters["when"] = Expression(format_expression(tree), tree)
    return rule.copy_with(**parameters)


class _ColumnSubstituter(ast.NodeTransformer):
    def __init__(self, values: Mapping[str, str]) -> None:
        self.values = values

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if is_column(node) and node.id in self.values:
            return ast.parse(self.values[node.id], mode="eval").body
        return node
