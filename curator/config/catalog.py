"""The catalog of physical quantities, and the lookup of a header or a property name in it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

import yaml

from curator.config.column_spec import Interval, parse_declared_unit
from curator.tables.header_names import normalize_name, remove_prefix, remove_qualifiers
from curator.tables.header_units import find_transform, is_difference_name, parse_header_units
from curator.tables.units import Unit, find_quantity_conflict, parse_unit

CATALOG_PATH = Path(__file__).with_name("quantities.yaml")
_LOWEST_FAHRENHEIT = -459.67  # absolute zero on the scale where it is lowest
_MAX_NAME_WORDS = 12  # a longer header is prose, and its word spans are not searched
_WORD = re.compile(r"[A-Z]?[^\W\d_A-Z]+|[A-Z]+(?![a-z])|\d+")
# Beside the name of a quantity, these words make the header another quantity.
_MODIFIERS = frozenset(
    {"anisotropy", "coef", "coeff", "coefficient", "correction", "delta", "derivative", "dev"}
    | {"excess", "exponent", "factor", "flag", "gradient", "id", "index", "mismatch", "method"}
    | {"normalised", "normalized", "per", "range", "rank", "rate", "ratio", "reduced", "ref"}
    | {"relative", "residual", "scaled", "score", "shift", "slope", "source", "standardized"}
    | {"type", "unit", "units", "var", "variance", "change", "loss", "gain", "count", "δ"}
)
# Without a unit, these symbols as often head an element's content, a coefficient or a count.
_AMBIGUOUS_SYMBOLS = frozenset({"Br", "Hf", "Pr", "Tb", "Tm", "a0", "nH", "vol", "volume"})
_REFERENCE_TEMPERATURE = re.compile(r"(?<=[a-z])_?298(?:\.15)?$")  # as in `Hvap298`
_DOTTED_NAME = re.compile(r"\w+\.\w+")  # `z.T` joins two names, and is not ZT


@dataclass(frozen=True)
class Quantity:
    """A physical quantity. `limits` and `typical` are in `unit`, the first of `units`."""

    key: str
    names: tuple[str, ...]
    symbols: tuple[str, ...]
    units: tuple[str, ...]  # the usual spellings; none if it is dimensionless
    limits: Interval  # values outside are impossible
    typical: Interval  # values outside are rare
    exceptional: Interval | None = None  # true values that lie far from most, such as a gas's
    is_integer: bool = False
    is_logarithmic: bool = False  # its values span decades
    is_condition: bool = False  # the experimenter sets it
    is_generic: bool = False  # inside a longer header, its name means something else

    @property
    def label(self) -> str:
        return self.names[0]

    @cached_property
    def unit(self) -> Unit | None:
        return parse_declared_unit(self.units[0]) if self.units else None

    @property
    def is_temperature(self) -> bool:
        return self.units[:1] == ("K",)

    def accepts_unit(self, unit: Unit) -> bool:
        """Return whether `unit` has the dimension of one of the usual units."""
        if not self.units:
            return not unit.dimensions and unit.scale == 1
        return any(unit.is_convertible_to(parse_declared_unit(text)) for text in self.units)

    def convert_limits(self, unit: Unit | None) -> Interval:
        """Return the limits in `unit`. If it is None, return those that hold in any usual unit."""
        if not self.units:
            return self.limits
        if unit is not None and self._converts_to(unit):
            return self.limits.convert_unit(self.unit, unit)
        if self.is_temperature:
            return Interval(_LOWEST_FAHRENHEIT)
        if self.units in (("%",), ("deg",)):  # fractions and radians lie inside these limits
            return self.limits
        if self.limits.low < 0:
            return Interval()
        return Interval(0, is_low_open=self.limits.is_low_open or self.limits.low > 0)

    def convert_typical_range(self, unit: Unit | None) -> Interval:
        """Return the typical range in `unit`, or the limits if it does not convert."""
        if not self.units:
            return self.typical
        if unit is None or not self._converts_to(unit):
            return self.convert_limits(None)
        return self.typical.convert_unit(self.unit, unit)

    def is_known_exception(self, value: float, unit: Unit | None) -> bool:
        """Return whether `value` is in `exceptional`, in `unit` or else in the most usual one."""
        if self.exceptional is None:
            return False
        usual_texts = self.units[: 2 if self.is_temperature else 1]  # K and °C are equally usual
        return any(
            self.exceptional.convert_unit(self.unit, target).overlaps(value, value)
            for target in ([unit] if unit else map(parse_declared_unit, usual_texts))
            if self._converts_to(target)
        )

    def _converts_to(self, unit: Unit) -> bool:
        return self.unit is not None and not find_quantity_conflict(self.unit, unit)


def _build_quantity(key: str, entry: dict[str, Any]) -> Quantity:
    limits = Interval.parse(entry["limits"]) if "limits" in entry else Interval()
    return Quantity(
        key,
        (key.replace("_", " "), *entry.get("names", ())),
        tuple(entry.get("symbols", ())),
        tuple(entry.get("units", ())),
        limits,
        Interval.parse(entry["typical"]) if "typical" in entry else limits,
        Interval.parse(entry["exceptional"]) if "exceptional" in entry else None,
        **{f"is_{trait}": True for trait in entry.get("traits", ())},
    )


@cache
def load_catalog() -> dict[str, Quantity]:
    """Return the quantities by key."""
    entries = yaml.load(CATALOG_PATH.read_bytes(), yaml.CSafeLoader)
    return {key: _build_quantity(key, entry) for key, entry in entries.items()}


@cache
def _build_name_index() -> dict[str, Quantity]:
    return {
        normalize_name(name).casefold(): quantity
        for quantity in load_catalog().values()
        for name in quantity.names
    }


@cache
def _build_symbol_index() -> dict[str, list[Quantity]]:
    index = defaultdict(list)
    for quantity in load_catalog().values():
        for symbol in dict.fromkeys(map(normalize_name, quantity.symbols)):
            index[symbol].append(quantity)
    return dict(index)


def split_words(name: str) -> list[str]:
    """Split `name` at separators, digits and camel case into casefolded words."""
    return [word.casefold() for word in _WORD.findall(name)]


@lru_cache(maxsize=4096)
def find_quantity(header: str, unit: Unit | str | None = None) -> Quantity | None:
    """Return the quantity that a header or a property name denotes, or None.

    The unit is `unit`, or else the one in `header`. It must have the quantity's dimension.
    A symbol such as `a` or `E`, which denotes several things, matches only with a unit.
    """
    header = remove_prefix(header.strip())
    if find_transform(header):
        return None
    if not unit and (quantity := _build_name_index().get(normalize_name(header).casefold())):
        return quantity
    splits = parse_header_units(header)
    readings = [(name, unit or text) for name, text, _ in splits]
    if not any(split.is_certain for split in splits):
        readings.append((header, unit or ""))
    for name, stated_unit in readings:
        for quantity in _iter_candidates(name, bool(stated_unit)):
            parsed = stated_unit
            if isinstance(parsed, str):
                parsed = (parsed and parse_unit(parsed, quantity.unit)) or ""
            if isinstance(parsed, str) or quantity.accepts_unit(parsed):
                return quantity
    return None


def _iter_candidates(name: str, has_unit: bool) -> Iterator[Quantity]:
    """Yield the quantities that `name` may denote, best match first."""
    if is_difference_name(name):
        return
    names, bare_name = _build_name_index(), remove_qualifiers(_REFERENCE_TEMPERATURE.sub("", name))
    for normalized in dict.fromkeys(map(normalize_name, (name, bare_name))):
        if quantity := names.get(normalized.casefold()):
            yield quantity
        is_distinctive = len(normalized) > 1 and normalized not in _AMBIGUOUS_SYMBOLS
        if (has_unit or is_distinctive) and not _DOTTED_NAME.fullmatch(name):
            yield from _build_symbol_index().get(normalized, [])
    words = split_words(bare_name)
    if len(words) > _MAX_NAME_WORDS:
        return
    for length in range(len(words) - 1, 0, -1):
        for start in range(len(words) - length + 1):
            quantity = names.get("".join(words[start : start + length]))
            other_words = words[:start] + words[start + length :]
            if (
                quantity
                and (has_unit or not quantity.is_generic)
                and _MODIFIERS.isdisjoint(other_words)
            ):
                yield quantity
