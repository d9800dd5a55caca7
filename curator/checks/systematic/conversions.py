"""The unit conversions by which a block of cells can differ from the rest of its column."""

import re
from typing import Any, NamedTuple

import numpy as np

from curator.core.schema import BoundColumn
from curator.tables.cell_parser import format_like


class Conversion(NamedTuple):
    factor: float
    offset: float
    description: str
    header_pattern: str

    def __call__(self, values: Any) -> Any:
        return values * self.factor + self.offset

    @property
    def is_decimal(self) -> bool:
        """Whether the conversion multiplies by a power of ten."""
        return not self.offset and np.log10(self.factor).round(9).is_integer()

    def format_values(self, values: np.ndarray) -> list[str]:
        """Convert `values` and format them without gaining or losing digits."""
        if self.offset or self.is_decimal:
            return [f"{value:.10g}" for value in self(values)]
        return [format_like(self(value), f"{value:.10g}") for value in values]


_TEMPERATURE = r"temp|^T[cmg]?($|[\W_])|melting|boiling|[(\[](K|°C)[)\]]"
_NOT_TEMPERATURE = f"^(?!.*({_TEMPERATURE}))"
_UNIT_FACTORS = [
    (96.485, "eV and kJ/mol", r"eV|mol|energ|enthalp"),
    (23.061, "eV and kcal/mol", r"eV|mol|energ|enthalp"),
    (4.184, "calories and joules", r"cal|J\b|J/|enthalp|entrop|gibbs|heat"),
    (13.6057, "eV and rydbergs", r"eV|\bRy|energ"),
    (27.2114, "eV and hartrees", r"eV|hartree|energ"),
    (1.88973, "ångströms and bohrs", r"Å|angstrom|bohr"),
    (6.89476, "MPa and ksi", r"MPa|ksi|strength|stress"),
]
_CONVERSIONS = [
    Conversion(1, 273.15, "degrees Celsius for kelvins", _TEMPERATURE),
    Conversion(1, -273.15, "kelvins for degrees Celsius", _TEMPERATURE),
    *(
        Conversion(10.0**power, 0, f"a unit {10 ** abs(power):,} times as {size}", _NOT_TEMPERATURE)
        for digits in (1, 2, 3, 4, 6, 9)
        for power, size in ((digits, "large"), (-digits, "small"))
    ),
    *(
        Conversion(factor, 0, f"{units} confused", pattern)
        for size, units, pattern in _UNIT_FACTORS
        for factor in (size, 1 / size)
    ),
]


def list_conversions(column: BoundColumn) -> list[Conversion]:
    """Return the conversions that suit the header, quantity and unit of `column`."""
    is_temperature = column.unit and column.unit.dimensions == (("temperature", 1),)
    if (quantity := column.quantity) and quantity.unit:
        is_temperature = is_temperature or quantity.unit.dimensions == (("temperature", 1),)
    label = "temperature" if is_temperature else column.label
    if quantity and not is_temperature:
        label += f" {quantity.label}"
    return [item for item in _CONVERSIONS if re.search(item.header_pattern, label, re.IGNORECASE)]
