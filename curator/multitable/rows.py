"""Aligns the values of all sources into rows, by material and conditions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from curator.alignment.conditions import (
    ROOM_TEMPERATURE_KELVIN,
    cluster_conditions,
    compute_condition_allowances,
    convert_from_kelvin,
    snap_to_ambient,
)
from curator.config.rule_spec import Tolerance
from curator.multitable.column_roles import SPACE_GROUP
from curator.multitable.extraction import Material, SourceData
from curator.multitable.series import ROOM_TEMPERATURE, QuantityGroup, Series
from curator.numerics.precision import get_leading_digit_place

_COPIED_DIGITS = 3  # significant digits that a value shares with its copy
_ROUNDED_DIGITS = 9  # decimals; removes the floating-point error of a conversion


@dataclass
class Condition:
    """One condition for every input value: a code to align on, and the text to show."""

    header: str
    codes: np.ndarray
    cells: pd.api.extensions.ExtensionArray | np.ndarray  # missing where it is not stated


def encode_materials(sources: Sequence[SourceData]) -> tuple[list[Material], list[np.ndarray]]:
    """Return the distinct materials in key order, and each source's material code by row.

    A material is shown in its shortest spelling.
    """
    by_key: dict[str, Material] = {}
    for source in sources:
        for material in source.materials.values:
            if material.key is not None:
                known = by_key.setdefault(material.key, material)
                if _rank_spelling(material.spelling) < _rank_spelling(known.spelling):
                    by_key[material.key] = material
    codes = {key: code for code, key in enumerate(sorted(by_key))}
    return [by_key[key] for key in codes], [
        source.materials.broadcast_to_rows(
            [codes.get(material.key, -1) for material in source.materials.values], -1
        )
        for source in sources
    ]


def _rank_spelling(spelling: str) -> tuple[int, str]:
    return len(spelling), spelling


def combine_codes(columns: Iterable[np.ndarray], length: int) -> np.ndarray:
    """Return consecutive codes in the lexicographic order of `columns`, whose codes start at -1."""
    combined = np.zeros(length, np.int64)
    for codes in columns:
        combined = combined * (int(codes.max(initial=0)) + 2) + codes
        combined = np.unique(combined, return_inverse=True)[1]
    return combined


@dataclass
class ConditionAligner:
    """Builds the conditions of the values of `series`, concatenated in that order."""

    sources: Sequence[SourceData]
    series: Sequence[Series]
    materials: np.ndarray
    properties: np.ndarray
    tolerances: Mapping[QuantityGroup, Tolerance]

    def _expand_to_values(self, by_source: Sequence[np.ndarray]) -> np.ndarray:
        return np.concatenate([by_source[item.source_index][item.rows] for item in self.series])

    def exclude_unreadable(self, group: QuantityGroup) -> None:
        """Exclude the values whose condition is stated but has no single valid number."""
        reasons = [np.full(source.row_count, "", object) for source in self.sources]
        for item in group.series:
            is_list = np.bincount(item.rows)[item.rows] > 1
            is_unusable = is_list | ~(item.is_valid | (item.reasons == ROOM_TEMPERATURE))
            reason = f"unreadable: its `{item.header}` is not one valid number"
            reasons[item.source_index][item.rows[is_unusable]] = reason
        for item in self.series:
            row_reasons = reasons[item.source_index][item.rows]
            item.exclude_values(row_reasons != "", row_reasons)

    def align_labels(self, name: str, is_valid: np.ndarray) -> Condition:
        columns = [source.label_conditions.get(name) for source in self.sources]
        spellings = dict(
            sorted(
                (label for column in filter(None, columns) for label in column.values if label),
                reverse=True,
            )
        )
        key_codes = {key: code for code, key in enumerate(sorted(spellings))}
        codes = self._expand_to_values(
            [
                column.broadcast_to_rows(
                    [key_codes[label[0]] if label else -1 for label in column.values], -1
                )
                if column
                else np.full(source.row_count, -1)
                for source, column in zip(self.sources, columns, strict=True)
            ]
        )
        if name == SPACE_GROUP:
            codes = self._infer_unstated_codes(codes, is_valid)
        return Condition(
            name, codes, pd.Categorical.from_codes(codes, [spellings[key] for key in key_codes])
        )

    def _infer_unstated_codes(self, codes: np.ndarray, is_valid: np.ndarray) -> np.ndarray:
        """Give an unstated code the only one of its material, or else of its copies."""
        values = np.where(is_valid, np.concatenate([item.values for item in self.series]), 0)
        resolutions = get_leading_digit_place(values) / 10 ** (_COPIED_DIGITS - 1)
        copy_keys = [self.materials, self.properties, resolutions, np.rint(values / resolutions)]
        stated = pd.Series(np.where(is_valid & (codes >= 0), codes, np.nan))
        for keys in ([self.materials], copy_keys):
            lowest, highest = (stated.groupby(keys).transform(name) for name in ("min", "max"))
            codes = np.where((codes < 0) & (lowest == highest), lowest, codes).astype(np.int64)
        return codes

    def align_numbers(self, group: QuantityGroup, is_valid: np.ndarray) -> Condition:
        by_source = [np.full(source.row_count, np.nan) for source in self.sources]
        is_temperature = bool(group.unit and group.quantity and group.quantity.key == "temperature")
        room = (
            convert_from_kelvin(ROOM_TEMPERATURE_KELVIN, group.unit)
            if group.unit and is_temperature
            else np.nan
        )
        for item in group.series:
            values = np.where(
                item.reasons == ROOM_TEMPERATURE, round(room, _ROUNDED_DIGITS), item.values
            )
            by_source[item.source_index][item.rows] = values
        stated = self._expand_to_values(by_source)
        if group.unit and is_temperature:
            from_headers = [
                np.full(
                    len(item.rows),
                    round(convert_from_kelvin(item.kelvin or np.nan, group.unit), _ROUNDED_DIGITS),
                )
                for item in self.series
            ]
            stated = np.where(
                np.isnan(header_values := np.concatenate(from_headers)), stated, header_values
            )
        values = snap_to_ambient(stated, group.unit, group.quantity)
        if group in self.tolerances:
            values = np.where(np.isnan(stated), values, stated)
        indices = np.flatnonzero(is_valid & np.isfinite(values))
        indices = indices[np.lexsort((values[indices], self.materials[indices]))]
        allowances = compute_condition_allowances(
            values[indices], group.unit, self.tolerances.get(group)
        )
        clusters = cluster_conditions(self.materials[indices], values[indices], allowances)
        # A cluster shows the middle one of its distinct stated values.
        distinct = pd.DataFrame({"cluster": clusters, "value": stated[indices]}).drop_duplicates()
        middles = distinct.groupby("cluster")["value"].quantile(1 / 2, interpolation="lower")
        cells, lowest = np.full((2, len(values)), np.nan)
        cells[indices] = middles.to_numpy()[clusters]
        lowest[indices] = values[indices][np.flatnonzero(np.diff(clusters, prepend=-1))][clusters]
        return Condition(group.header, pd.factorize(lowest, sort=True)[0], cells)
