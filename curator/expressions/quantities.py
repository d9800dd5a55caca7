"""The values that expressions compute with, and arithmetic that keeps their units consistent."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from curator.tables.units import DIMENSIONLESS, Unit

type _BinaryOperation = Callable[[Any, Any], Any]

_MAX_EXPONENT = 10  # of a value with dimensions; keeps the unit's scale finite


class ExpressionTypeError(Exception):
    """An expression applies an operation to the wrong kind of value."""


class DimensionError(ExpressionTypeError):
    """An expression combines quantities whose dimensions are incompatible."""


class Quantity(NamedTuple):
    """Values (NaN if unknown) with a unit. Without one, they adopt the other operand's unit."""

    values: Any
    unit: Unit | None = None
    is_difference: bool = False  # of temperatures: no offset applies

    def to_absolute(self) -> Quantity:
        """Convert to a scale with no offset (Celsius to kelvin), as products require."""
        if self.unit is None or not self.unit.offset:
            return self
        return Quantity(
            self.values + self.unit.offset / self.unit.scale, replace(self.unit, offset=0.0)
        )

    def convert_to(self, unit: Unit | None) -> Any:
        if unit is None or self.unit is None or unit == self.unit:
            return self.values
        if not unit.is_convertible_to(self.unit):
            raise DimensionError(
                f"{_format_unit(unit)} and {_format_unit(self.unit)} have different dimensions"
            )
        return self.unit.convert(
            self.values, replace(unit, offset=0.0) if self.is_difference else unit
        )

    def to_dimensionless(self) -> Any:
        """Return dimensionless values: a percentage as a fraction and an angle in radians."""
        return self.convert_to(DIMENSIONLESS)


class TruthMasks(NamedTuple):
    """Masks of the rows where a condition holds and fails. Other rows are not evaluated."""

    holds: Any
    fails: Any

    @classmethod
    def from_known(cls, holds: Any, known: Any) -> TruthMasks:
        return cls(np.logical_and(holds, known), np.logical_and(np.logical_not(holds), known))

    @property
    def known(self) -> Any:
        return self.holds | self.fails

    def negate(self) -> TruthMasks:
        return TruthMasks(self.fails, self.holds)

    def logical_and(self, other: TruthMasks) -> TruthMasks:
        """Return the conjunction, which is evaluated only where both operands are."""
        return TruthMasks.from_known(self.holds & other.holds, self.known & other.known)

    def logical_or(self, other: TruthMasks) -> TruthMasks:
        """Return the disjunction, which holds where either operand does."""
        return TruthMasks(self.holds | other.holds, self.fails & other.fails)


def _format_unit(unit: Unit) -> str:
    return unit.text or "a pure number"


def align_units(*quantities: Quantity) -> list[Quantity]:
    """Convert all `quantities` to the unit of the first that has one."""
    unit = next((quantity.unit for quantity in quantities if quantity.unit is not None), None)
    if unit is not None and unit.offset and any(quantity.is_difference for quantity in quantities):
        quantities = tuple(
            quantity._replace(unit=quantity.unit and replace(quantity.unit, offset=0.0))
            for quantity in quantities
        )
        unit = replace(unit, offset=0.0)
    return [
        Quantity(quantity.convert_to(unit), unit, quantity.is_difference) for quantity in quantities
    ]


def apply_additive(operation: _BinaryOperation, left: Quantity, right: Quantity) -> Quantity:
    """Apply `operation` (addition, subtraction or modulo) to operands in a common unit."""
    is_difference = False
    if left.unit is not None and right.unit is not None:
        is_difference = operation is np.subtract and bool(left.unit.offset and right.unit.offset)
        left, right = left.to_absolute(), right.to_absolute()
    left, right = align_units(left, right)
    return Quantity(operation(left.values, right.values), left.unit, is_difference)


def apply_multiplicative(operation: _BinaryOperation, left: Quantity, right: Quantity) -> Quantity:
    """Apply `operation` (multiplication or division) to both the values and the units."""
    left, right = left.to_absolute(), right.to_absolute()
    values = operation(left.values, right.values)
    if right.unit is None:
        return Quantity(values, left.unit)
    unit = operation(left.unit or DIMENSIONLESS, right.unit)
    if right.unit.dimensions and not unit.dimensions:
        return Quantity(values * unit.scale, DIMENSIONLESS)
    return Quantity(values, unit)


def raise_to_power(base: Quantity, exponent: Quantity) -> Quantity:
    """Raise `base` to `exponent`, which must be constant if `base` has dimensions."""
    base, power = base.to_absolute(), exponent.to_dimensionless()
    # NumPy makes 1 of NaN**0 and of 1**NaN, but a missing operand must stay missing.
    if base.unit is None or not base.unit.dimensions:
        values = base.to_dimensionless() ** power
        if np.ndim(power) or power == 0:
            values = np.where(np.isnan(base.values + power), np.nan, values)
        return Quantity(values, base.unit and DIMENSIONLESS)
    if np.ndim(power) or not 0 < abs(power) <= _MAX_EXPONENT:
        raise DimensionError(
            f"{base.unit} can be raised only to a fixed power, {_MAX_EXPONENT} at most"
        )
    return Quantity(base.values**power, base.unit ** float(power))
