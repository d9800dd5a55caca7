"""The tolerances within which two numeric conditions are the same."""

import re

import numpy as np

from curator.config.catalog import Quantity
from curator.config.rule_spec import Tolerance
from curator.tables.units import Unit, parse_unit

AMBIENT_QUANTITY_KEYS = ("temperature", "pressure")  # conditions that are ambient if unstated
USUAL_TEMPERATURE_UNITS = ("K", "°C")  # of a temperature that states no unit
ROOM_TEMPERATURE_KELVIN = 298.15
ROOM_TEMPERATURE_RANGE = (293.0, 303.2)  # kelvin: 20 °C to 30 °C
AMBIENT_PRESSURE_RANGE = (0.99e5, 1.02e5)  # pascals: 1 bar and 1 atm
RELATIVE_TEMPERATURE_TOLERANCE = 0.025  # 293 K and 300 K are both room temperature
MAX_TEMPERATURE_TOLERANCE = 10.0  # kelvin; keeps apart the steps of a high-temperature series
RELATIVE_CONDITION_TOLERANCE = 0.01  # of every other numeric condition
_ROUNDING_MARGIN = 1 + 1e-9  # absorbs the floating-point error of a unit conversion
_ROOM_TEMPERATURE_TEXT = re.compile(r"r\.?t\.?|room(?:[\s_-]?temp\w*\.?)?|ambient", re.IGNORECASE)


def is_temperature_unit(unit: Unit | None) -> bool:
    return unit is not None and unit.dimensions == (("temperature", 1),)


def is_room_temperature_text(text: str) -> bool:
    return bool(_ROOM_TEMPERATURE_TEXT.fullmatch(text.strip()))


def convert_from_kelvin(kelvin: float, unit: Unit) -> float:
    kelvin_unit = parse_unit("K")
    assert kelvin_unit is not None
    return kelvin_unit.convert(kelvin, unit)


def snap_to_ambient(values: np.ndarray, unit: Unit | None, quantity: Quantity | None) -> np.ndarray:
    """Give one value to every ambient temperature or pressure, and to an unstated one (NaN)."""
    if unit is None or quantity is None or quantity.key not in AMBIENT_QUANTITY_KEYS:
        return values
    is_pressure = quantity.key == "pressure"
    low, high = AMBIENT_PRESSURE_RANGE if is_pressure else ROOM_TEMPERATURE_RANGE
    ambient = 0 if is_pressure else convert_from_kelvin(ROOM_TEMPERATURE_KELVIN, unit)
    in_si = values * unit.scale + unit.offset
    return np.where((in_si < low) | (in_si > high), values, ambient)


def find_ambient_values(values: np.ndarray, unit: Unit | None, quantity: Quantity) -> np.ndarray:
    """Return which `values` are ambient or unstated; if `unit` is None, in any usual unit."""
    is_ambient = np.isnan(values)
    usual_units = USUAL_TEMPERATURE_UNITS if quantity.key == "temperature" else quantity.units
    for candidate in [unit] if unit else map(parse_unit, usual_units):
        snapped = snap_to_ambient(np.append(values, np.nan), candidate, quantity)
        is_ambient |= snapped[:-1] == snapped[-1]
    return is_ambient


def compute_condition_allowances(
    values: np.ndarray, unit: Unit | None, tolerance: Tolerance | None = None
) -> np.ndarray:
    """Return the largest difference from each of `values` that leaves the condition the same."""
    if tolerance is not None:
        allowances = np.broadcast_to(tolerance.compute_allowance(values, values), values.shape)
    elif unit is not None and is_temperature_unit(unit):
        relative = RELATIVE_TEMPERATURE_TOLERANCE * np.abs(values * unit.scale + unit.offset)
        allowances = np.minimum(relative, MAX_TEMPERATURE_TOLERANCE) / unit.scale
    else:
        allowances = RELATIVE_CONDITION_TOLERANCE * np.abs(values)
    return allowances * _ROUNDING_MARGIN


def cluster_conditions(
    groups: np.ndarray, values: np.ndarray, allowances: np.ndarray
) -> np.ndarray:
    """Return a cluster code for each value, given in order of group and then of value.

    A cluster lies in one group, and extends from its lowest value by that value's allowance.
    """
    is_start = np.ones(len(values), bool)
    is_start[1:] = (groups[1:] != groups[:-1]) | (values[1:] > (values + allowances)[:-1])
    # A chain of close values can be wider than one allowance, and is then split from below.
    starts = np.flatnonzero(is_start)
    ends = np.append(starts[1:], len(values))[: len(starts)]
    is_wide = values[ends - 1] > values[starts] + allowances[starts]
    for start, end in zip(starts[is_wide].tolist(), ends[is_wide].tolist(), strict=True):
        while start < end:
            is_start[start] = True
            start += int(values[start:end].searchsorted(values[start] + allowances[start], "right"))
    return np.cumsum(is_start) - 1
