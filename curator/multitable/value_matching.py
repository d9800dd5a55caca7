"""Recognizes one property under different headers, by its values on shared materials."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from curator.multitable.series import QuantityGroup, Series
from curator.tables.header_names import normalize_name
from curator.tables.units import Unit, find_quantity_conflict

_EQUAL_DECADES = 0.005  # two values this close are one measurement, rounded
_MIN_EQUAL_COUNT = 10  # distinct equal values that identify a column, whatever its header
_MIN_EQUAL_FRACTION = 0.6  # of the shared materials, likewise
_CLOSE_DECADES = 0.1  # two values this close may be separate measurements of one property
_MIN_CLOSE_COUNT = 3  # distinct close values that suggest so, on most of the shared materials
# These names stand for several properties, of which close values select one.
_AMBIGUOUS_NAMES = frozenset({"tc", "σ", "conductivity", "criticaltemperature", "target", "value"})


class ValueMatch(NamedTuple):
    """Evidence that `group`, read in `unit`, holds the property of `other`."""

    group: QuantityGroup
    other: QuantityGroup
    unit: Unit | None
    material_count: int
    is_certain: bool


def find_value_matches(
    groups: Sequence[QuantityGroup], material_codes: Sequence[np.ndarray]
) -> list[ValueMatch]:
    """Compare the groups that have no source in common. The best supported match comes first."""

    @cache
    def get_values(group: QuantityGroup) -> pd.DataFrame:
        return list_values(group.series, group.stated_unit, material_codes)

    matches = []
    for group, other in _iter_candidate_pairs(groups):
        unit, other_unit = group.stated_unit, other.stated_unit
        if unit and other_unit and find_quantity_conflict(unit, other_unit):
            continue
        candidates = []
        for candidate in [unit] if unit else other.list_units():
            pairs = measure_distances(get_values(group), candidate, get_values(other), other_unit)
            equal, close = (
                pairs["value"][pairs["distance"] < limit]
                for limit in (_EQUAL_DECADES, _CLOSE_DECADES)
            )
            if equal.nunique() >= _MIN_EQUAL_COUNT and len(equal) >= _MIN_EQUAL_FRACTION * len(
                pairs
            ):
                candidates.append(ValueMatch(group, other, candidate, len(equal), True))
            elif close.nunique() >= _MIN_CLOSE_COUNT and 2 * len(close) > len(pairs):
                candidates.append(ValueMatch(group, other, candidate, len(close), False))
        certain = [match for match in candidates if match.is_certain]
        if len(candidates) == 1 and other.quantity and _has_ambiguous_name(group):
            certain = [candidates[0]._replace(is_certain=True)]
        matches += (certain or candidates)[:1]
    return sorted(matches, key=lambda match: -match.material_count)


def _has_ambiguous_name(group: QuantityGroup) -> bool:
    return all(normalize_name(item.name).casefold() in _AMBIGUOUS_NAMES for item in group.series)


def _iter_candidate_pairs(
    groups: Sequence[QuantityGroup],
) -> Iterator[tuple[QuantityGroup, QuantityGroup]]:
    """Yield the pairs that may be one property, each with the better described group second."""

    def rank_description(group: QuantityGroup) -> tuple[bool, bool, bool]:
        return bool(group.stated_unit), bool(group.quantity), not _has_ambiguous_name(group)

    sources = {group: group.source_indices for group in groups}
    for group, other in combinations(sorted(groups, key=rank_description), 2):
        if sources[group] & sources[other] or not (other.stated_unit or other.quantity):
            continue
        # Their names keep apart two variants of one quantity, and two columns that the user named.
        is_variant = group.quantity is not None and group.quantity == other.quantity
        is_declared = all(
            any(item.declared_name for item in side.series) for side in (group, other)
        )
        if not (is_variant or is_declared):
            yield group, other


def list_values(
    series: Sequence[Series], unit: Unit | None, material_codes: Sequence[np.ndarray]
) -> pd.DataFrame:
    """Return the distinct pairs of a `material` and a valid `value` in `unit`, sorted by value."""
    materials, values = [np.empty(0, np.int64)], [np.empty(0)]
    for item in series:
        if not (item.unit and unit and find_quantity_conflict(item.unit, unit)):
            is_valid = item.is_valid & np.isfinite(item.values)
            materials.append(material_codes[item.source_index][item.rows[is_valid]])
            numbers = item.values[is_valid]
            values.append(item.unit.convert(numbers, unit) if item.unit and unit else numbers)
    frame = pd.DataFrame({"material": np.concatenate(materials), "value": np.concatenate(values)})
    return frame[frame["material"] >= 0].drop_duplicates().sort_values("value")


def measure_distances(
    values: pd.DataFrame, unit: Unit | None, others: pd.DataFrame, other_unit: Unit | None
) -> pd.DataFrame:
    """Return for each shared material its least `distance` to `others`, in decades."""
    values = values[values["material"].isin(others["material"])]
    if unit and other_unit:
        values = values.assign(value=unit.convert(values["value"].to_numpy(), other_unit))
    pairs = pd.merge_asof(
        values, others.assign(other=others["value"]), on="value", by="material", direction="nearest"
    )
    pairs = pairs[(pairs["value"] != 0) | (pairs["other"] != 0)]
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.log10((pairs["value"] / pairs["other"]).to_numpy())
    pairs = pairs.assign(distance=np.nan_to_num(np.abs(ratios), nan=np.inf, posinf=np.inf))
    return pairs.sort_values(["distance", "value"]).drop_duplicates("material")
