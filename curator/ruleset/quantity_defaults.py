"""Expands the `quantity` key of column declarations with the catalog's unit, limits and names."""

from collections.abc import Mapping
from typing import Any

from curator.config.catalog import Quantity, load_catalog
from curator.config.column_spec import Interval
from curator.tables.header_names import normalize_name
from curator.tables.units import parse_unit


def get_quantity_key(keys: Any) -> str | None:
    """Return the `quantity` of an unvalidated column declaration, if it has one."""
    key = keys.get("quantity") if isinstance(keys, Mapping) else None
    return key if isinstance(key, str) else None


def add_quantity_defaults(name: str, columns: Mapping[str, Any]) -> dict[str, Any]:
    """Return the keys of `columns[name]`, with the defaults of its quantity added.

    A name that another entry of `columns` also matches is not added to `from`.
    """
    keys = columns[name]
    quantity = load_catalog()[keys["quantity"]]
    defaults: dict[str, Any] = {"type": "int" if quantity.is_integer else "float"}
    if quantity.units:
        defaults["unit"] = quantity.units[0]
    if quantity.limits != Interval():
        unit = (defaults | keys).get("unit")
        defaults["range"] = str(quantity.convert_limits(parse_unit(str(unit or ""), quantity.unit)))
    claimed_names = {
        normalize_name(header)
        for other, other_keys in columns.items()
        if other != name
        for header in (str(other), *_list_headers(other_keys), *_list_names(other_keys))
    }
    names = [header for header in quantity.names if normalize_name(header) not in claimed_names]
    return defaults | keys | {"from": [*_list_headers(keys), *names]}


def _list_headers(keys: Any) -> list[str]:
    headers = keys.get("from", []) if isinstance(keys, Mapping) else []
    return list(map(str, headers if isinstance(headers, list) else [headers]))


def _list_names(keys: Any) -> tuple[str, ...]:
    quantity: Quantity | None = load_catalog().get(get_quantity_key(keys) or "")
    return quantity.names if quantity else ()
