"""Matches each merge decision to its property, its merged row and a reported value."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from curator.alignment.materials import build_label_key, build_material_key
from curator.config.rule_file import RuleSet
from curator.errors import suggest_nearest_choice
from curator.multitable.decisions import MergeDecision
from curator.multitable.options import is_column_named
from curator.multitable.records import AlignedRecords, find_group
from curator.tables.cell_parser import parse_number

_RELATIVE_TOLERANCE = 1e-9  # absorbs the floating-point error of a unit conversion


class ResolvedMergeDecisions(NamedTuple):
    chosen_values: dict[int, dict[int, float | None]]  # by property index and merged row
    stale: list[str]  # why each decision that no longer fits was not applied


def resolve_decisions(
    entries: Sequence[MergeDecision], records: AlignedRecords, ruleset: RuleSet
) -> ResolvedMergeDecisions:
    resolved = ResolvedMergeDecisions(defaultdict(dict), [])
    if not entries:
        return resolved
    material_codes = {material.key: code for code, material in enumerate(records.materials)}
    spelling_codes = {material.spelling: code for code, material in enumerate(records.materials)}
    values = records.values[["row", "property", "value"]].sort_values("row")
    formulas = ruleset.parse_formulas(entry.formula for entry in entries)
    for entry, formula in zip(entries, formulas, strict=True):
        if (group := find_group(entry.property, records.properties)) is None:
            remedy = suggest_nearest_choice(
                entry.property, [item.name for item in records.properties]
            )
            raise entry.location.build_error(f"No property is named `{entry.property}`.", remedy)
        index, key = records.properties.index(group), build_material_key(formula, entry.formula)
        material = spelling_codes.get(entry.formula, material_codes.get(key, -1))
        first_row, end_row = records.row_materials.searchsorted([material, material + 1])
        start, end = values["row"].searchsorted([first_row, end_row])
        reported = values.iloc[start:end]
        rows = _filter_rows(entry, records.rows.iloc[first_row:end_row])
        reported = reported[(reported["property"] == index) & reported["row"].isin(rows)]
        subject = f"{group.name} of {entry.formula}"
        if reported["row"].nunique() > 1:
            names = ", ".join(records.rows.columns[1:])
            problem = f"The decision on {subject} fits several rows."
            raise entry.location.build_error(problem, f"Give its `conditions`: {names}.")
        if entry.use is not None:
            reported = reported[np.isclose(reported["value"], entry.use, _RELATIVE_TOLERANCE, 0)]
        if reported.empty:
            missing = "a value" if entry.use is None else f"{entry.use:.15g}"
            resolved.stale.append(
                f"line {entry.location.line}: no source reports {missing} for {subject}"
            )
            continue
        value = None if entry.drop else float(reported["value"].min())
        if resolved.chosen_values[index].setdefault(int(reported["row"].iloc[0]), value) != value:
            raise entry.location.build_error(
                f"Two decisions settle {subject}.", "Keep one of them."
            )
    return resolved


def _filter_rows(entry: MergeDecision, rows: pd.DataFrame) -> pd.Index:
    """Return the labels of those `rows` that have the decision's conditions."""
    for name, text in entry.conditions.items():
        headers = list(rows.columns[1:])
        header = next((header for header in headers if is_column_named(name, header)), None)
        if header is None:
            remedy = suggest_nearest_choice(name, headers) if headers else "Remove it."
            raise entry.location.build_error(f"No condition is named `{name}`.", remedy)
        cells = rows[header]
        if not text:
            rows = rows[cells.isna()]
        elif cells.dtype.kind == "f":
            rows = rows[np.isclose(cells, parse_number(text).value, _RELATIVE_TOLERANCE, 0)]
        else:
            rows = rows[cells.map(build_label_key, na_action="ignore") == build_label_key(text)]
    return rows.index
