"""Units as an SI scale and dimensions, resolved with pint, and conversions between them."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

import numpy as np

from curator.tables.base_units import get_base_unit
from curator.tables.header_units import (
    is_difference_name,
    iter_bracketed_splits,
    parse_header_units,
)
from curator.tables.unit_syntax import (
    UnitExpression,
    list_case_variants,
    parse_unit_spellings,
)

type Dimensions = tuple[tuple[str, Fraction], ...]

_FIELD_STRENGTH = (("current", 1), ("length", -1))
_FLUX_DENSITY = (("current", -1), ("mass", 1), ("time", -2))
_VACUUM_PERMEABILITY = 4e-7 * np.pi
_TEMPERATURE = (("temperature", 1),)
_ATOMIC_ENERGIES = ("electron_volt", "rydberg", "hartree")
_ATOMIC_UNITS = (*_ATOMIC_ENERGIES, "dalton", "bohr_magneton", "angstrom")
_MAX_POWER_DENOMINATOR = 1000  # recovers an exact fraction from a float such as 1/3


@dataclass(frozen=True)
class Unit:
    """A value in this unit is `value * scale + offset` in SI. A mole counts as a number."""

    text: str
    scale: float = 1.0
    offset: float = 0.0
    dimensions: Dimensions = ()
    basis: str = ""  # wt, at, mol or vol for a percentage; atom, fu or cell for an amount
    difference: bool = False  # of two temperatures: no offset applies to or from it
    powers: Dimensions = field(default=(), compare=False)  # pint's units, as spelled

    def __str__(self) -> str:
        return self.text

    def __mul__(self, other: Unit) -> Unit:
        return self._combine(other, 1, "·")

    def __truediv__(self, other: Unit) -> Unit:
        return self._combine(other, -1, "/")

    def __pow__(self, power: float | Fraction) -> Unit:
        exact = Fraction(power).limit_denominator(_MAX_POWER_DENOMINATOR)
        dimensions = tuple((name, exponent * exact) for name, exponent in self.dimensions if exact)
        text = f"{self._format_operand()}^{float(power):g}" if self.text else ""
        return Unit(text, self.scale ** float(power), 0.0, dimensions)

    def is_convertible_to(self, other: Unit) -> bool:
        """Whether one converts to the other: wt% does not to at%, nor eV/atom to eV/f.u."""
        bases = {self.basis, other.basis} - {""}
        return self.dimensions == other.dimensions and len(bases) < 2

    def convert[Values: (float, np.ndarray)](self, values: Values, target: Unit) -> Values:
        offset, target_offset = (
            (0, 0) if self.difference or target.difference else (self.offset, target.offset)
        )
        factor, shift = _compute_conversion(self.scale, offset, target.scale, target_offset)
        return values if (factor, shift) == (1, 0) else values * factor + shift

    def to_difference(self) -> Unit:
        """Return this unit for a difference of two values, so that 7 °C converts to 7 K."""
        is_temperature = self.dimensions == _TEMPERATURE
        return replace(self, offset=0.0, difference=True) if is_temperature else self

    def sum_powers(self, *names: str) -> Fraction:
        """Return the total power of the pint units `names`, with any prefix, in this unit."""
        return sum((power for name, power in self.powers if name.endswith(names)), Fraction())

    def _combine(self, other: Unit, power: int, operator: str) -> Unit:
        """Return `self * other**power`, with `operator` between their texts."""
        powers: Counter[Any] = Counter(dict(self.dimensions))
        powers.update({name: exponent * power for name, exponent in other.dimensions})
        dimensions = tuple(
            sorted((name, Fraction(exponent)) for name, exponent in powers.items() if exponent)
        )
        if not other.text or (not self.text and power == 1):
            text = self.text or other.text
        else:
            text = f"{self._format_operand() or 1}{operator}{other._format_operand()}"
        return Unit(text, self.scale * other.scale**power, 0.0, dimensions)

    def _format_operand(self) -> str:
        return f"({self.text})" if re.search(r"[/·^ \d]", self.text) else self.text


DIMENSIONLESS = Unit("")


@lru_cache(maxsize=4096)
def _compute_conversion(
    scale: float, offset: float, target_scale: float, target_offset: float
) -> tuple[float, float]:
    """Return (factor, shift), rounded so that a change of prefix is an exact power of ten."""
    return float(f"{scale / target_scale:.15g}"), float(
        f"{(offset - target_offset) / target_scale:.13g}"
    )


def is_unit(text: str) -> bool:
    """Whether `text` spells a unit."""
    return bool(parse_unit_spellings(text))


@lru_cache(maxsize=4096)
def parse_unit(text: str, expected_unit: Unit | None = None) -> Unit | None:
    """Parse `text`, preferring an interpretation (of A or C) that converts to `expected_unit`."""
    units = [_build_unit(text.strip(), expression) for expression in parse_unit_spellings(text)]
    compatible = expected_unit and (
        _find_compatible_unit(text, expected_unit) or _restore_case(text, expected_unit)
    )
    return compatible or (units[0] if units else None)


def _find_compatible_unit(text: str, expected_unit: Unit) -> Unit | None:
    units = (
        _match_magnetic_unit(_build_unit(text.strip(), candidate), expected_unit)
        for candidate in parse_unit_spellings(text)
    )
    return next((unit for unit in units if unit.is_convertible_to(expected_unit)), None)


def _restore_case(text: str, expected_unit: Unit) -> Unit | None:
    """Parse single-case text such as `S/CM` if one compatible scale results.

    `MS/CM` has two scales, so `expected_unit` must have one of them.
    """
    variants = (
        _find_compatible_unit(candidate, expected_unit)
        for candidate in list_case_variants(text.strip())
    )
    # A single symbol that is valid as written is no product in another case: nm is not N·m.
    is_symbol = any(len(expression.powers) == 1 for expression in parse_unit_spellings(text))
    units = [unit for unit in variants if unit and not (is_symbol and len(unit.powers) > 1)]
    by_scale = {unit.scale: unit for unit in reversed(units)}
    return by_scale.popitem()[1] if len(by_scale) == 1 else by_scale.get(expected_unit.scale)


def _match_magnetic_unit(unit: Unit, expected_unit: Unit) -> Unit:
    """Convert between field strength H and flux density µ0·H if `expected_unit` is the other."""
    if (unit.dimensions, expected_unit.dimensions) == (_FIELD_STRENGTH, _FLUX_DENSITY):
        factor = _VACUUM_PERMEABILITY
    # A magnetisation in gauss is M or 4πM, so gauss converts to oersted but not to A/m.
    elif (unit.dimensions, expected_unit.dimensions) == (_FLUX_DENSITY, _FIELD_STRENGTH) and (
        expected_unit.sum_powers("si_oersted") or not unit.sum_powers("si_gauss")
    ):
        factor = 1 / _VACUUM_PERMEABILITY
    else:
        return unit
    return replace(unit, scale=unit.scale * factor, dimensions=expected_unit.dimensions)


def find_quantity_conflict(unit: Unit, target: Unit) -> str | None:
    """Return why values in `unit` cannot be converted to `target`, or None if they can.

    Equal dimensions are not enough: rad/s is not Hz, and a mole is not always a mole of atoms.
    """
    problem = f"{unit} cannot be converted to {target}"
    if not unit.is_convertible_to(target):
        return problem
    if (
        unit.powers
        and target.powers
        and len({_sum_angle_powers(candidate) for candidate in (unit, target)}) > 1
    ):
        return f"{problem}: only one of them measures an angle"
    for molar, counted in ((unit, target), (target, unit)):
        if molar.sum_powers("mole") >= 0:
            continue
        if not _is_per_particle(counted):
            return f"{problem}: only one of them is per mole"
        if not molar.basis and counted.basis in ("atom", "cell"):
            return (
                f"{problem}: {molar} may be per mole of formula units"
                " (kJ/mol-atom is per mole of atoms)"
            )
    if not unit.dimensions and unit.sum_powers("mole") != target.sum_powers("mole"):
        return f"{problem}: only one of them is an amount of substance"
    return None


def find_cell_conflict(unit: Unit, target: Unit) -> str | None:
    """Extend `find_quantity_conflict` with the ambiguities that forbid converting a single cell."""
    if conflict := find_quantity_conflict(unit, target):
        return conflict
    if unit.basis != target.basis and not unit.dimensions and unit.scale != target.scale:
        unspecified = target if unit.basis else unit
        return f"{unspecified} does not say whether it is by weight, atoms or volume"
    # 60 kJ among energies in eV is a kJ/mol that lost its denominator, not 4e23 eV.
    if _is_per_particle(unit) != _is_per_particle(target) and any(
        candidate.sum_powers(*_ATOMIC_ENERGIES)
        and len(candidate.powers) == 1 + bool(candidate.basis)
        for candidate in (unit, target)
    ):
        return (
            f"{unit} cannot be converted to {target}: only one of them is per particle or per mole"
        )
    return None


def _sum_angle_powers(unit: Unit) -> Fraction:
    return unit.sum_powers("radian", "degree")


def _is_per_particle(unit: Unit) -> bool:
    return bool(unit.sum_powers(*_ATOMIC_UNITS) or unit.sum_powers("mole", "count") < 0)


def _build_unit(text: str, expression: UnitExpression) -> Unit:
    unit = Unit("", expression.factor)
    for name, power in expression.powers:
        unit *= _load_pint_unit(name) ** power
    is_single_symbol = len(expression.powers) == 1 and expression.powers[0][1] == 1
    offset = _load_pint_unit(expression.powers[0][0]).offset if is_single_symbol else 0.0
    scale = float(f"{unit.scale:.15g}")
    return Unit(text, scale, offset, unit.dimensions, expression.basis, powers=expression.powers)


@cache
def _load_pint_unit(name: str) -> Unit:
    scale, offset, dimensions = get_base_unit(name)
    powers = tuple((dimension, Fraction(power)) for dimension, power in dimensions.items())
    return Unit(name, scale, offset, powers)


def split_header(header: str, expected_unit: Unit | None = None) -> tuple[str, Unit | None]:
    """Split `header` into its name and its unit, if it states one.

    An ambiguous unit, such as the A of `r (A)`, counts only if it converts to `expected_unit`.
    """
    for name, text, is_certain in parse_header_units(header):
        unit = parse_unit(text, expected_unit) if is_certain or expected_unit is not None else None
        if unit is not None and (
            is_certain or (expected_unit is not None and unit.is_convertible_to(expected_unit))
        ):
            return name, unit.to_difference() if is_difference_name(name) else unit
    if expected_unit is not None and (header.isupper() or header.islower()):
        for name, text in iter_bracketed_splits(header):
            if unit := _restore_case(text, expected_unit):
                return name, unit
    return header.strip(), None
