"""The search for a column unit under which a mismatched equation holds."""

import numpy as np

from curator.checks.relations.equations import EquationRule
from curator.core.dataset import Dataset
from curator.core.schema import BoundColumn
from curator.expressions.scope import Scope
from curator.tables.units import DIMENSIONLESS, Unit, parse_unit

_MIN_PASS_RATE = 0.8  # fraction of the evaluated rows; allows for real errors
_MAX_SUGGESTIONS = 3  # units named in one message
# The units that tables commonly use, one quantity per line. The rule's own unit is tried first.
_COMMON_UNITS = """
    K, degC
    uV/K, mV/K, V/K
    S/cm, S/m, mS/cm, uS/cm, kS/m, kS/cm, MS/m
    ohm cm, ohm m, mohm cm, uohm cm, uohm m, mohm m
    W/(m K), W/(cm K), mW/(cm K), mW/(m K)
    uW/(cm K^2), mW/(m K^2), uW/(m K^2), W/(m K^2), W/(cm K^2)
    cm^-3, m^-3
    cm^2/(V s), m^2/(V s)
    GPa, MPa, kPa, Pa, kbar
    Å, nm, pm, bohr, um
    Å^3, nm^3, pm^3
    g/cm^3, kg/m^3
    eV, meV, kJ/mol, kcal/mol, J/mol
    V, mV
    mAh/g, Ah/g
    Wh/kg, kWh/kg
    mA/cm^2, A/m^2, A/cm^2
    %
"""


def find_likely_units(rule: EquationRule, sample: Dataset) -> list[tuple[BoundColumn, str]]:
    """Return (column, unit) pairs, each of which alone makes most rows satisfy `rule`.

    A unit is excluded if it makes most rows fail another rule or the column's range. Declared
    units come first.
    """
    schema = sample.schema
    equations = [other for other in schema.rules if isinstance(other, EquationRule)]
    scope, matches = Scope(sample), []
    for column in rule.get_operands(schema):
        for unit in _list_alternative_units(column):
            values = unit.convert(scope.get_values(column), column.unit or DIMENSIONLESS)
            factor = unit.scale / (column.unit or DIMENSIONLESS).scale
            converted = scope.with_cells(column, values, scope.get_uncertainties(column) * factor)
            if (
                _compute_pass_rate(rule, converted) >= _MIN_PASS_RATE
                and column.allowed_range.contains(values[~np.isnan(values)]).mean()
                >= _MIN_PASS_RATE
                and not any(
                    _compute_pass_rate(other, converted)
                    < _MIN_PASS_RATE
                    <= _compute_pass_rate(other, scope)
                    for other in equations
                    if column in other.get_operands(schema)
                )
            ):
                matches.append((column, unit))
    matches.sort(key=lambda match: not (match[0].spec and match[0].spec.unit == match[1]))
    return [(column, unit.text) for column, unit in matches[:_MAX_SUGGESTIONS]]


def _compute_pass_rate(rule: EquationRule, scope: Scope) -> float:
    """NaN if the rule is evaluated on no row."""
    passed, failed = map(np.count_nonzero, rule.evaluate_rows(scope))
    return passed / (passed + failed) if passed + failed else np.nan


def _list_alternative_units(column: BoundColumn) -> list[Unit]:
    if not column.is_numeric or column.unit_column is not None:
        return []
    current = column.unit or DIMENSIONLESS
    texts = (text for line in _COMMON_UNITS.strip().splitlines() for text in line.split(","))
    candidates = [column.spec and column.spec.unit, *(parse_unit(text.strip()) for text in texts)]
    by_conversion: dict[tuple[float, float], Unit] = {}
    for unit in candidates:
        if unit and unit.is_convertible_to(current):
            by_conversion.setdefault((unit.scale, unit.offset), unit)
    by_conversion.pop((current.scale, current.offset), None)
    return list(by_conversion.values())
