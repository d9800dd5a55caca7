"""Groups the series of all sources into quantities, and converts each group to one unit."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from curator._utils.text import format_count, format_list
from curator.alignment.conditions import ROOM_TEMPERATURE_RANGE, USUAL_TEMPERATURE_UNITS
from curator.checks.cells.cell_parsing import is_same_scale
from curator.config.column_spec import parse_declared_unit
from curator.errors import InputError
from curator.multitable.quantity_names import NameKey, is_positional_header
from curator.multitable.series import QuantityGroup, Series
from curator.multitable.value_matching import find_value_matches, list_values, measure_distances
from curator.tables.units import Unit, find_quantity_conflict

_MIN_SHARED_COUNT = 3  # shared materials that reveal the unit of a column of a known property
_MAX_UNIT_DECADES = 0.5  # the median distance between shared values, in the right unit
_MIN_UNIT_MARGIN = 3  # times further in any other unit
_MIN_ROOM_FRACTION = 0.25  # of the temperatures, for room temperature to reveal their unit
_MIN_ROOM_COUNT = 10
_MIN_ROOM_MARGIN = 4  # times fewer in the other unit, as 300 is also usual in Celsius
_MIN_CONVENTION_COUNT = 3  # impossible values from which they may be a convention
_MAX_IMPOSSIBLE_FRACTION = 0.9  # above this, the column is a logarithm or another quantity
_MAX_LISTED_COLUMNS = 6

_CONVERTED_DIGITS = 12  # significant digits that are free of the error of a conversion


@dataclass
class QuantityMatcher:
    source_names: Sequence[str]
    material_codes: Sequence[np.ndarray]  # for each source and row; -1 if it names none
    notes: list[str] = field(default_factory=list)

    def match_properties(self, series: list[Series]) -> list[QuantityGroup]:
        groups = self._join_by_values(_group_by_keys(series))
        named = [group for group in groups if any(item.keys for item in group.series)]
        unnamed = (self._get_label(group.series[0]) for group in groups if group not in named)
        if columns := format_list(unnamed, _MAX_LISTED_COLUMNS):
            self.notes.append(f"Left out for lack of a header: {columns}. Name them with --column.")
        if not named:
            problem = f"No property has a name and a value{columns and ': '}{columns}."
            raise InputError(problem, "Name a column with `columns={NAME: HEADER}`.")
        for group in named:
            self._convert_group(group)
            _exclude_impossible_values(group)
        named.sort(key=lambda group: -max(len(item.values) for item in group.series))
        return _assign_names(named)

    def match_conditions(self, series: list[Series]) -> list[QuantityGroup]:
        for item in series:
            if item.unit is None and item.quantity and item.quantity.key == "temperature":
                self._infer_temperature_unit(item)
        groups = _group_by_keys(series)
        for group in groups:
            self._convert_group(group, is_condition=True)
            is_temperature = group.quantity is not None and group.quantity.key == "temperature"
            if is_temperature and group.unit is None:
                self.notes.append(
                    f"{self._get_label(group.series[0])} states no unit, so its rows at room"
                    " temperature stay apart from rows that state no temperature. Give its unit"
                    f' with `units={{"{group.series[0].header}": UNIT}}`.'
                )
        return _assign_names(groups)

    def _get_label(self, series: Series) -> str:
        return f"`{series.header}` of {self.source_names[series.source_index]}"

    def _join_by_values(self, groups: list[QuantityGroup]) -> list[QuantityGroup]:
        """Join the groups whose values show that they are one property, best evidence first."""
        while matches := find_value_matches(groups, self.material_codes):
            certain = [match for match in matches if match.is_certain]
            joined = set[QuantityGroup]()
            for group, other, unit, count, _ in certain:
                if not joined.isdisjoint((group, other)):
                    break
                joined |= {group, other}
                self.notes.append(
                    f"{self._get_label(group.series[0])} is taken for"
                    f" {self._get_label(other.series[0])}{f', in {unit}' if unit else ''}:"
                    f" they agree on {format_count(count, 'material')}."
                )
                has_unit = group.stated_unit is not None
                for series in group.series:
                    series.quantity = other.quantity or series.quantity
                    if not (has_unit or series.has_cell_units):
                        series.unit, series.is_unit_inferred = unit, True
                other.series += group.series
                groups.remove(group)
            if not certain:
                self.notes += (
                    f"{self._get_label(group.series[0])} is close to"
                    f" {self._get_label(other.series[0])}. If they are one property, give both one"
                    " name with --column NAME=HEADER."
                    for group, other, *_ in matches
                    if group.series[0].keys
                )
                break
        return groups

    def _convert_group(self, group: QuantityGroup, is_condition: bool = False) -> None:
        unit = group.unit = group.stated_unit
        if unit is None:
            return
        stated = [series for series in group.series if series.unit]
        example = next((item for item in stated if item.unit == unit), stated[0])
        for series in group.series:
            if series.unit is None and series.is_valid.any():
                own_units = {
                    item.unit for item in stated if item.source_index == series.source_index
                }
                if series.has_cell_units or len(own_units) > 1:
                    series.exclude_values(series.is_valid, "unreadable: no unit is stated")
                elif not is_condition and (inferred := self._infer_unit(series, stated, group)):
                    series.unit, series.is_unit_inferred = inferred, True
                    self.notes.append(
                        f"{self._get_label(series)} is taken to be in {inferred}, by the materials"
                        " that it shares with other rows."
                    )
                elif own_units:
                    series.exclude_values(series.is_valid, "unreadable: no unit is stated")
                else:
                    raise InputError(
                        f"{self._get_label(series)} states no unit, but {self._get_label(example)}"
                        f" is in {example.unit}.",
                        f'Give its unit with `units={{"{series.header}": UNIT}}`.',
                    )
            if series.unit and (conflict := find_quantity_conflict(series.unit, unit)):
                if not series.has_cell_units:
                    raise InputError(
                        f"{self._get_label(series)} and {self._get_label(example)} seem to be one"
                        f" quantity, but {conflict}.",
                        f'Keep them apart with `columns={{NAME: "{series.header}"}}`.',
                    )
                series.exclude_values(series.is_valid, f"failed: {conflict}")
                series.unit = None
        for series in group.series:
            if series.unit is None:
                series.values = np.full(len(series.values), np.nan)
            elif series.unit != unit:
                series.values = _round_digits(series.unit.convert(series.values, unit))

    def _infer_unit(
        self, series: Series, stated: list[Series], group: QuantityGroup
    ) -> Unit | None:
        """Return the usual unit in which `series` is clearly closest to the `stated` series."""
        values, others = (
            list_values([series], None, self.material_codes),
            list_values(stated, group.unit, self.material_codes),
        )
        scores = []
        for unit in group.list_units():
            distances = measure_distances(values, unit, others, group.unit)["distance"]
            if len(distances) >= _MIN_SHARED_COUNT:
                scores.append((distances.median(), unit))
        scores.sort(key=lambda score: score[0])
        if not scores or scores[0][0] > _MAX_UNIT_DECADES:
            return None
        is_clear = all(score > _MIN_UNIT_MARGIN * scores[0][0] for score, _ in scores[1:])
        return scores[0][1] if is_clear else None

    def _infer_temperature_unit(self, series: Series) -> None:
        """Choose between kelvin and Celsius if many values are room temperature in only one."""
        values = series.values[series.is_valid]
        materials = self.material_codes[series.source_index][series.rows[series.is_valid]]
        (unit, count), (_, other_count) = _count_room_temperatures(values).most_common()
        if count < max(_MIN_ROOM_COUNT, _MIN_ROOM_MARGIN * other_count):
            return
        # A heating series has one value at room temperature, however long it is.
        minima = pd.Series(values).groupby(materials).min().to_numpy()
        for sample, label in ((values, "its values"), (minima, "its materials' lowest values")):
            fraction = _count_room_temperatures(sample)[unit] / len(sample)
            if fraction >= _MIN_ROOM_FRACTION:
                series.unit = unit
                self.notes.append(
                    f"{self._get_label(series)} is taken to be in {unit}:"
                    f" {fraction:.0%} of {label} are then room temperature."
                )
                return


def _count_room_temperatures(values: np.ndarray) -> Counter[Unit]:
    """Return how many `values` are room temperature in kelvin, and how many in Celsius."""
    counts = Counter[Unit]()
    low, high = ROOM_TEMPERATURE_RANGE
    for unit in map(parse_declared_unit, USUAL_TEMPERATURE_UNITS):
        kelvin = values * unit.scale + unit.offset
        # 20 and 30 are left out, as they are also usual in kelvin.
        counts[unit] = ((kelvin > low + 1) & (kelvin < high - 1)).sum()
    return counts


def _group_by_keys(series: list[Series]) -> list[QuantityGroup]:
    """Return the connected components of the series that share a key."""
    # A quantity's key says nothing where one table has two columns of it under different names.
    names: dict[tuple[NameKey, int], dict[int, str]] = defaultdict(dict)
    for item in series:
        for key in item.keys:
            names[key, item.source_index].setdefault(item.column_index, item.name)
    ambiguous = {key for (key, _), items in names.items() if len(set(items.values())) > 1}
    groups: list[tuple[set[NameKey], list[Series]]] = []
    for item in series:
        keys = item.keys - ambiguous or {
            (item.source_index, item.column_index) if not item.keys else (item.name,)
        }
        linked = [group for group in groups if group[0] & keys]
        groups = [group for group in groups if not group[0] & keys]
        members = [member for _, items in linked for member in items]
        groups.append((keys.union(*(items for items, _ in linked)), [*members, item]))
    ranks = {item: rank for rank, item in enumerate(series)}
    ordered = (sorted(members, key=ranks.__getitem__) for _, members in groups)
    return sorted(map(QuantityGroup, ordered), key=lambda group: ranks[group.series[0]])


def _round_digits(values: np.ndarray) -> np.ndarray:
    distinct, codes = np.unique(values, return_inverse=True)
    return np.array([float(f"{value:.{_CONVERTED_DIGITS}g}") for value in distinct.tolist()])[codes]


def _exclude_impossible_values(group: QuantityGroup) -> None:
    for series in group.series:
        series.exclude_values(~np.isfinite(series.values), "unreadable: not a number")
        if (quantity := group.quantity) is None or series.has_declared_range:
            continue
        limits = quantity.convert_limits(group.unit)
        is_impossible = series.is_valid & ~limits.contains(series.values)
        count = is_impossible.sum()
        if (
            count < _MIN_CONVENTION_COUNT
            or count <= _MAX_IMPOSSIBLE_FRACTION * series.is_valid.sum()
        ):
            series.exclude_values(
                is_impossible, f"failed: impossible, as {quantity.label} is in {limits}"
            )


def _respell_unit(group: QuantityGroup) -> Unit | None:
    """Return the group's unit, in its usual spelling if a text miner wrote it as `Volt^(1.0)`."""
    if group.unit is None or "^(" not in group.unit.text:
        return group.unit
    usual_units = map(parse_declared_unit, group.quantity.units if group.quantity else ())
    return next(
        (
            unit
            for unit in usual_units
            if is_same_scale(unit, group.unit) and unit.is_convertible_to(group.unit)
        ),
        group.unit,
    )


def _assign_names(groups: list[QuantityGroup]) -> list[QuantityGroup]:
    """Name each group as the rules do, or else as its largest series with a known name does."""
    counts = Counter[str]()
    for group in groups:
        series = max(
            group.series,
            key=lambda item: (
                bool(item.declared_name),
                not is_positional_header(item.name)
                and ("quantity" in {key[0] for key in item.keys}),
                bool(item.keys),
                not item.is_unit_inferred,
                len(item.values),
            ),
        )
        name = series.declared_name or series.name or "value"
        counts[name] += 1
        group.unit = _respell_unit(group)
        group.name = name if counts[name] == 1 else f"{name} {counts[name]}"
    return groups
