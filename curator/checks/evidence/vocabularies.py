"""Builds, from the catalog, the words by which passages refer to a record's property."""

import re
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import yaml

from curator.config.catalog import Quantity, load_catalog, split_words
from curator.config.column_spec import parse_declared_unit
from curator.passages.vocabulary import Vocabulary
from curator.tables.units import DIMENSIONLESS

_MIN_STEM_LENGTH = 4  # letters; shorter words are prepositions and symbols
_ACRONYM = re.compile("[A-Z]{3,}")
_STEM_LENGTH = 7  # letters that the forms of a word share
# Words that say nothing of a property without their modifier.
_GENERIC_WORDS = frozenset(
    {"temperature", "temp", "point", "energy", "coefficient", "constant", "factor", "ratio"}
    | {"number", "time", "rate", "size", "direct", "indirect", "optical", "total", "specific"}
    | {"critical", "transition", "static", "maximum", "average"}
)


@cache
def _load_wording() -> dict[str, Any]:
    return yaml.load(Path(__file__).with_name("wording.yaml").read_bytes(), yaml.CSafeLoader)


@lru_cache(maxsize=1024)
def build_vocabulary(property_name: str, quantity: Quantity | None) -> Vocabulary:
    """Return the vocabulary of a property, which outside the catalog is its own words."""
    names = [" ".join(split_words(property_name))] if len(property_name) >= _MIN_STEM_LENGTH else []
    if quantity is None:
        symbols = [property_name] if property_name.isalnum() else []
        return Vocabulary(property_name or "property", names, symbols, _list_stems(names))
    wording = _load_wording()["quantities"].get(quantity.key, {})
    names = [name.lower() for name in (*names, *quantity.names)]
    stems = [*_list_stems(names), *wording.get("stems", ())]
    symbols = [*quantity.symbols, *wording.get("symbols", ())]
    names += [
        symbol
        for symbol in symbols
        if symbol.isalpha() and symbol.islower() and len(symbol) >= _MIN_STEM_LENGTH
    ]
    head = quantity.label.split()[-1]
    names += [*wording.get("names", ()), *([] if head in _GENERIC_WORDS else [head])]
    return Vocabulary(
        quantity.label,
        names,
        [symbol for symbol in symbols if symbol not in names],
        stems,
        sorted(_list_other_names(quantity) - set(names)),
        tuple(map(parse_declared_unit, quantity.units)) or (DIMENSIONLESS,),
        is_signed=quantity.limits.low < 0 or quantity.is_temperature,
    )


def _list_stems(names: list[str]) -> list[str]:
    words = {word for name in names for word in name.split()} - _GENERIC_WORDS
    return sorted({word[:_STEM_LENGTH] for word in words if len(word) >= _MIN_STEM_LENGTH})


def _list_other_names(quantity: Quantity) -> set[str]:
    """Return the names of the other quantities that share a unit with `quantity`."""
    units = set(quantity.units or [""])
    names = {
        name
        for other in load_catalog().values()
        if other is not quantity
        and not units.isdisjoint(other.units or [""])
        and not other.is_generic
        for name in (*other.names, *filter(_ACRONYM.fullmatch, other.symbols))
    }
    for unit, other_names in _load_wording()["other_names"].items():
        names.update(other_names if unit in units else ())
    # `conductivity` alone, or a kind of the quantity, is no other quantity.
    return {name.lower().replace("é", "e") for name in names if not quantity.label.endswith(name)}
