"""Builds one table of every input value, with its property and its merged row."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from curator.config.catalog import load_catalog
from curator.config.rule_spec import Tolerance
from curator.errors import InputError, suggest_nearest_choice
from curator.multitable.extraction import Material, SourceData
from curator.multitable.matching import QuantityMatcher
from curator.multitable.options import is_column_named
from curator.multitable.quantity_names import build_name_keys
from curator.multitable.rows import ConditionAligner, combine_codes, encode_materials
from curator.multitable.series import QuantityGroup, Series

MAX_MERGED_CELLS = 100_000_000  # rows times properties times columns per property
COLUMNS_PER_PROPERTY = 5


@dataclass
class AlignedRecords:
    sources: list[SourceData]  # in an order that depends on their contents alone
    materials: list[Material]
    properties: list[QuantityGroup]
    tolerances: dict[QuantityGroup, Tolerance]
    # By input value: property, source, table, input_row, value, reason, paper, has_doi and row.
    values: pd.DataFrame
    rows: pd.DataFrame  # by merged row: formula and the conditions
    row_materials: np.ndarray
    row_conditions: np.ndarray
    notes: list[str]

    @property
    def series(self) -> list[Series]:
        """The series in the order in which `values` concatenates them."""
        return [series for group in self.properties for series in group.series]


def align_records(sources: list[SourceData], tolerances: Mapping[str, Tolerance]) -> AlignedRecords:
    """Match the sources' columns, and give each valid value its merged row."""
    sources = sorted(sources, key=_rank_source)
    for index, source in enumerate(sources):
        for item in [*source.properties, *source.numeric_conditions]:
            item.source_index = index
    materials, material_codes = encode_materials(sources)
    matcher = QuantityMatcher([source.name for source in sources], material_codes)
    properties = matcher.match_properties(
        [item for source in sources for item in source.properties]
    )
    series = [item for group in properties for item in group.series]
    condition_groups = matcher.match_conditions(
        [item for source in sources for item in source.numeric_conditions]
        + _build_header_temperature(series)
    )
    group_tolerances = _resolve_tolerances(tolerances, [*properties, *condition_groups])
    for item in series:
        item.exclude_values(
            material_codes[item.source_index][item.rows] < 0, "unreadable: no material is named"
        )
    value_materials = np.concatenate(
        [material_codes[item.source_index][item.rows] for item in series]
    )
    value_counts = [sum(len(item.rows) for item in group.series) for group in properties]
    value_properties = np.repeat(np.arange(len(properties)), value_counts)
    aligner = ConditionAligner(sources, series, value_materials, value_properties, group_tolerances)
    for group in condition_groups:
        aligner.exclude_unreadable(group)
    is_valid = np.concatenate([item.is_valid for item in series])
    labels = sorted({label for source in sources for label in source.label_conditions})
    conditions = [aligner.align_numbers(group, is_valid) for group in condition_groups]
    conditions += [aligner.align_labels(label, is_valid) for label in labels]
    valid_indices = np.flatnonzero(is_valid)
    condition_codes = combine_codes(
        (item.codes[is_valid] for item in conditions), len(valid_indices)
    )
    row_codes = combine_codes([value_materials[is_valid], condition_codes], len(valid_indices))
    first_indices = np.unique(row_codes, return_index=True)[1]
    _require_size_limit(len(first_indices), len(properties))
    examples = valid_indices[first_indices]
    spellings = pd.array([material.spelling for material in materials], dtype="str")
    rows = pd.DataFrame({"formula": spellings[value_materials[examples]]})
    for condition in conditions:
        if pd.notna(cells := np.asarray(condition.cells[examples])).any():
            rows[condition.header] = cells
    values = _build_value_table(sources, properties)
    values["row"] = -1
    values.loc[is_valid, "row"] = row_codes
    return AlignedRecords(
        sources,
        materials,
        properties,
        group_tolerances,
        values,
        rows,
        value_materials[examples],
        condition_codes[first_indices],
        list(dict.fromkeys(matcher.notes)),
    )


def _rank_source(source: SourceData) -> tuple[int, int, str]:
    """Order sources by size, then by a checksum that ignores the order of their rows."""
    keys = [zlib.crc32((material.key or "").encode()) for material in source.materials.values]
    row_keys = source.materials.broadcast_to_rows(keys, 0).astype(np.uint64)
    checksum = sum(
        int((pd.util.hash_array(item.values) * (2 * row_keys[item.rows] + 1)).sum())
        + zlib.crc32(f"{item.header} {item.unit}".encode())
        for item in source.properties
    )
    return -sum(len(item.values) for item in source.properties), checksum, source.name


def _build_header_temperature(series: Sequence[Series]) -> list[Series]:
    """Return an empty temperature series if a header states one."""
    item = next((item for item in series if item.kelvin is not None), None)
    if item is None:
        return []
    quantity = load_catalog()["temperature"]
    keys = build_name_keys(quantity.label, quantity, None)
    empty = Series(
        item.header, -1, item.rows[:0], item.values[:0], item.reasons[:0], quantity.label
    )
    return [
        replace(
            empty, keys=keys, quantity=quantity, unit=quantity.unit, source_index=item.source_index
        )
    ]


def _resolve_tolerances(
    tolerances: Mapping[str, Tolerance], groups: Sequence[QuantityGroup]
) -> dict[QuantityGroup, Tolerance]:
    resolved = {}
    for name, tolerance in tolerances.items():
        if (group := find_group(name, groups)) is None:
            remedy = suggest_nearest_choice(name, [group.name for group in groups])
            raise InputError(f"`tolerances=` names `{name}`, which is not merged.", remedy)
        resolved[group] = tolerance
    return resolved


def find_group(name: str, groups: Sequence[QuantityGroup]) -> QuantityGroup | None:
    """Return the group that has `name` in the merged table, or else in one of its sources."""
    matches = [group for group in groups if is_column_named(name, group.header, group.name)]
    matches += [
        group
        for group in groups
        if any(is_column_named(name, item.header) for item in group.series)
    ]
    return next(iter(matches), None)


def _require_size_limit(row_count: int, property_count: int) -> None:
    if row_count * property_count * COLUMNS_PER_PROPERTY > MAX_MERGED_CELLS:
        raise InputError(
            f"{row_count:,} rows of {property_count:,} properties make a merged table of over"
            f" {MAX_MERGED_CELLS:,} cells.",
            "Merge fewer properties at a time.",
        )


def _build_value_table(
    sources: Sequence[SourceData], properties: Sequence[QuantityGroup]
) -> pd.DataFrame:
    # A citation such as `[12]` identifies a paper only inside its own table.
    paper_keys = [
        [
            (index if key and not any(map(str.isalpha, key)) else -1, key) if key else None
            for key in source.papers.values
        ]
        for index, source in enumerate(sources)
    ]
    papers = sorted({key for keys in paper_keys for key in keys if key})
    paper_codes = {key: code for code, key in enumerate(papers)}
    row_papers = [
        source.papers.broadcast_to_rows([paper_codes[key] if key else -1 for key in keys], -1)
        for source, keys in zip(sources, paper_keys, strict=True)
    ]
    series = [item for group in properties for item in group.series]
    tables = sorted({(item.source_index, item.column_index) for item in series})
    table_codes = {table: code for code, table in enumerate(tables)}

    def repeat_by_series(codes: list[int]) -> np.ndarray:
        return np.repeat(np.array(codes, np.int32), [len(item.rows) for item in series])

    value_papers = np.concatenate([row_papers[item.source_index][item.rows] for item in series])
    has_doi = np.array([key.startswith("doi:") for _, key in papers] + [False])
    return pd.DataFrame(
        {
            "property": repeat_by_series(
                [index for index, group in enumerate(properties) for _ in group.series]
            ),
            "source": repeat_by_series([item.source_index for item in series]),
            "table": repeat_by_series(
                [table_codes[item.source_index, item.column_index] for item in series]
            ),
            "input_row": np.concatenate([item.rows for item in series]) + 1,
            "value": np.concatenate([item.values for item in series]) + 0.0,
            "reason": pd.array(np.concatenate([item.reasons for item in series]), dtype="str"),
            "paper": value_papers,
            "has_doi": has_doi[value_papers],
        }
    )
