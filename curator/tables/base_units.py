"""The SI scale, offset and dimensions of each of pint's units that curator can spell.

Building pint's registry takes as long as importing pandas, so its answers are stored in
`base_units.json`. `python -m curator.tables.base_units` regenerates that file.
"""

import json
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from curator.tables.unit_syntax import PINT_DEFINITIONS, list_pint_names

_TABLE_PATH = Path(__file__).with_suffix(".json")


class BaseUnit(NamedTuple):
    """A value in this unit is `value * scale + offset` in SI. A mole counts as a number."""

    scale: float
    offset: float
    dimensions: dict[str, str]  # the exponent of each dimension, as the text of a fraction


def get_base_unit(name: str) -> BaseUnit:
    """Return the stored definition of pint's unit `name`, or compute one that is not stored."""
    stored = read_base_units().get(name)
    return BaseUnit(*stored) if stored else compute_base_unit(name)


@cache
def read_base_units() -> dict[str, list[Any]]:
    return json.loads(_TABLE_PATH.read_bytes())


def compute_base_unit(name: str) -> BaseUnit:
    registry = _load_registry()
    zero_quantity, unit_quantity = (
        registry.Quantity(value, name).to_base_units() for value in (0.0, 1.0)
    )
    powers = {
        key.strip("[]"): Fraction(power) for key, power in unit_quantity.dimensionality.items()
    }
    particles = registry.Quantity(1, "mole").m_as("particle") ** powers.pop("substance", 0)
    # Subtracting an offset leaves rounding noise.
    size = unit_quantity.magnitude - zero_quantity.magnitude
    scale = (float(f"{size:.13g}") if zero_quantity.magnitude else size) * particles
    dimensions = {dimension: str(power) for dimension, power in sorted(powers.items())}
    return BaseUnit(scale, zero_quantity.magnitude, dimensions)


@cache
def _load_registry() -> Any:
    import pint

    registry: Any = pint.UnitRegistry()
    for definition in PINT_DEFINITIONS:
        registry.define(definition)
    return registry


if __name__ == "__main__":
    entries = (f'"{name}": {json.dumps(compute_base_unit(name))}' for name in list_pint_names())
    _TABLE_PATH.write_text("{\n" + ",\n".join(entries) + "\n}\n")
