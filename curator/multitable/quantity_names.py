"""The keys by which columns of different sources are recognized as one quantity."""

import re

from curator.config.catalog import Quantity, split_words
from curator.core.schema import BoundColumn
from curator.tables.header_names import CONDITION_PATTERN, normalize_name, remove_prefix

type NameKey = tuple[object, ...]  # its first item is "name" or "quantity"

_POSITIONAL_HEADER = re.compile(r"column_\d+")
_NEUTRAL_WORDS = frozenset(
    {"measured", "reported", "observed", "experimental", "experiment", "exp", "expt", "exptl"}
    | {"value", "values", "of", "the", "at"}
)
_CALCULATED_WORDS = frozenset(
    {"calculated", "calc", "calcd", "computed", "dft", "theoretical", "theory", "predicted"}
)
# The catalog lists these variants under one quantity, whose limits they share.
_VARIANT_WORDS = frozenset(
    {"direct", "indirect", "homo", "electron", "hole", "proton", "vickers", "brinell", "knoop"}
    | {"liquid", "apparent", "metallic", "crystallite", "particle", "spontaneous", "effective"}
    | {"sintering", "annealing", "calcination", "synthesis", "reaction", "substrate", "aging"}
    | {"tempering", "holding", "triple", "min", "max", "minimum", "maximum", "basicity"}
    | {"a", "b", "c", "α", "β", "γ", "31", "33", "tmin", "tmax", "cv", "ps", "hcj"}
)


def is_positional_header(header: str) -> bool:
    """Return whether the reader numbered the column, because the table has no header."""
    return bool(_POSITIONAL_HEADER.fullmatch(header))


def remove_temperature(name: str) -> str:
    """Return `name` without a stated temperature: `σ at 300 K` is `σ`."""
    bare_name = CONDITION_PATTERN.sub(
        lambda match: "" if match["degrees"] or match["room"] else match[0], name
    )
    return re.sub(r"\(\s*\)|\[\s*]", "", bare_name).strip(" _,-") or name


def build_name_keys(
    name: str, quantity: Quantity | None, column: BoundColumn | None
) -> set[NameKey]:
    """Return keys of which any one, if shared, makes two columns the same quantity.

    `name` has no unit. `column` gives the name that rules or options declare, if any.
    """
    name = remove_prefix(name)
    words = {normalize_name(word) for word in split_words(name)} - _NEUTRAL_WORDS
    is_calculated = not words.isdisjoint(_CALCULATED_WORDS)
    keys: set[NameKey] = set()
    if column is not None and column.name and column.spec:
        is_variant = is_calculated and column.spec.location.is_pack
        keys.add(("name", normalize_name(column.name) + " calculated" * is_variant))
        if not column.spec.location.is_pack and normalize_name(column.name) != normalize_name(name):
            # The user renamed it, perhaps to keep it apart from a column of the same header.
            return keys | build_name_keys(column.name, quantity, None)
    if not is_positional_header(name):
        keys.add(("name", normalize_name(name)))
    if quantity is not None:
        own_words = {
            normalize_name(word)
            for spelling in (*quantity.names, *quantity.symbols)
            for word in (*split_words(spelling), normalize_name(spelling).casefold())
        }
        qualifiers = (words - own_words - _CALCULATED_WORDS) | (words & _VARIANT_WORDS)
        keys.add(("quantity", quantity.key, is_calculated, *sorted(qualifiers)))
    return keys
