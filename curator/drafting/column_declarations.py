"""Inference of each drafted column's name, type and unit."""

import keyword
import re
from collections import Counter
from collections.abc import Mapping
from itertools import chain, count
from typing import Any

from curator.core.schema import BoundColumn, BoundSchema
from curator.drafting.yaml_entries import DraftEntry
from curator.expressions.functions import CONSTANTS
from curator.ruleset.header_matching import HeaderMatcher
from curator.ruleset.type_inference import get_nonmissing_texts
from curator.tables.cell_parser import parse_number
from curator.tables.units import Unit, parse_unit, split_header

_MAX_NAME_LENGTH = 40  # characters, to keep expressions readable
_MIN_UNIT_FRACTION = 0.7  # of cells, that must have a convertible unit
_MAX_UNIT_CANDIDATES = 50  # distinct texts parsed as units, to bound the time


def declare_columns(
    schema: BoundSchema, pack_columns: Mapping[int, BoundColumn]
) -> dict[int, DraftEntry]:
    """Return an entry, by column index, for each column with a unique nonempty header.

    A column in `pack_columns` takes the pack's name, so that the draft can extend the pack.
    """
    matcher = HeaderMatcher([column.header for column in schema.columns])
    header_counts = Counter(matcher.headers)
    pack_names = {column.name for column in pack_columns.values()}
    entries: dict[int, DraftEntry] = {}
    used_names: set[str] = set()
    for column in schema.columns:
        header = column.header.strip()
        if not header or header_counts[header] > 1:
            continue
        pack_column = pack_columns.get(column.index)
        keys, comments = _infer_type_and_unit(column, schema, pack_column)
        unit = parse_unit(keys["unit"]) if "unit" in keys else None
        stem = _make_identifier(split_header(header)[0])
        preferred = [name for name in (stem, _make_identifier(header)) if name not in pack_names]
        numbered = (f"{stem}_{number}" for number in count(2))
        name = next(
            name
            for name in chain([str(pack_column.name)] if pack_column else [], preferred, numbered)
            if name not in used_names
            and matcher.find_candidates([name], unit)[:1] in ([], [[column.index]])
        )
        used_names.add(name)
        alias = {"from": [header]} if name != header else {}
        entries[column.index] = DraftEntry(name, alias | keys, comments)
    return entries


def _make_identifier(header: str) -> str:
    """Convert `header` to a name that needs no backticks in an expression."""
    name = re.sub(r"\W+", "_", header)[:_MAX_NAME_LENGTH].strip("_") or "column"
    return f"_{name}" if name[0].isdigit() or keyword.iskeyword(name) or name in CONSTANTS else name


def _infer_type_and_unit(
    column: BoundColumn, schema: BoundSchema, pack_column: BoundColumn | None
) -> tuple[dict[str, Any], list[str]]:
    """Return the entry's `type` and unit keys, and the comments that explain them."""
    pack_type = pack_column.type if pack_column else None
    if pack_column and pack_type == "text" and pack_column.is_declared and not column.is_numeric:
        return {"type": "text"}, []
    if column.is_identifier:
        return {"type": "int" if pack_type == "int" else "text"}, []
    if column.type in ("text", "category") and (
        unit := _find_dominant_unit(_extract_cell_units(column))
    ):
        return {"type": "float", "unit": unit.text}, ["The cells give their units."]
    if not column.is_numeric:
        return {"type": column.type}, []
    if column.unit is not None:
        return {"type": "float", "unit": column.unit.text}, []
    for next_column in schema.columns[column.index + 1 : column.index + 2]:
        is_unit_column = re.search(r"units?$", next_column.label, re.IGNORECASE) and (
            sum(other.label == next_column.label for other in schema.columns) == 1
        )
        if is_unit_column and (unit := _find_dominant_unit(get_nonmissing_texts(next_column))):
            return {"type": "float", "unit": unit.text, "unit_from": next_column.label}, []
    if pack_column is not None and pack_column.unit is not None and pack_column.is_unit_known:
        return {"type": "float", "unit": pack_column.unit.text}, ["The unit is assumed."]
    return {"type": "float"}, []


def _extract_cell_units(column: BoundColumn) -> list[str]:
    """Return the text after each cell's number. A space is required: `2H` and `3d` are names."""
    return [
        (parse_number(text, column.decimal_comma).unit or "") if re.search(r"\d ", text) else ""
        for text in get_nonmissing_texts(column)
    ]


def _find_dominant_unit(texts: list[str]) -> Unit | None:
    """Return the most frequent unit in `texts`, if enough of them are convertible to it."""
    counts = Counter(texts)
    candidates = counts.most_common(_MAX_UNIT_CANDIDATES)
    units = {text: unit for text, _ in candidates if (unit := parse_unit(text))}
    if not units:
        return None
    dominant = next(iter(units.values()))
    convertible_count = sum(
        counts[text] for text, unit in units.items() if unit.is_convertible_to(dominant)
    )
    return dominant if convertible_count >= _MIN_UNIT_FRACTION * len(texts) else None
