"""Conversion of a target column to classes, by its labels or by binning its numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from curator.errors import InputError, suggest_nearest_choice
from curator.learn.selection.target import read_target
from curator.source import Source

MAX_CLASSES = 20  # more suggests an identifier or a continuous target


@dataclass(frozen=True)
class TargetClasses:
    header: str
    names: list[str]  # ascending, if `is_ordered`
    labels: pd.Series  # each row's index in `names`
    is_ordered: bool
    edges: list[float]
    excluded_rows: dict[int, str]
    notes: list[str]

    def resolve_best_label(self, best: str | None) -> int | None:
        """Return the label for `highest` (the default if ordered), `lowest` or a class name."""
        extremes = {"highest": len(self.names) - 1, "lowest": 0} if self.is_ordered else {}
        choices = extremes | {name: label for label, name in enumerate(self.names)}
        if best is not None and best not in choices:
            raise InputError(f"There is no class `{best}`.", suggest_nearest_choice(best, choices))
        return extremes.get("highest") if best is None else choices[best]


def read_classes(source: Source, header: str, edges: str | Sequence[float] | None) -> TargetClasses:
    """Read the target as classes; numbers are binned at `edges`, by default at the tertiles."""
    target = read_target(source, header, "regression" if edges is not None else None)
    values, notes = target.values, []
    if values.nunique() < 2:
        raise InputError(f"`{header}` has only one value.", "Choose another target.", source.name)
    if target.task == "classification":
        numbers = pd.to_numeric(values, errors="coerce")
        is_ordered = bool(numbers.notna().all())
        names = (
            values[numbers.sort_values().index] if is_ordered else values.sort_values()
        ).unique()
        _validate_class_count(len(names), header)
        labels = values.map({name: label for label, name in enumerate(names)})
        return TargetClasses(header, list(names), labels, is_ordered, [], target.excluded_rows, [])
    if edges is None:
        notes = [f"`{header}` was split into thirds; choose your own edges with --classes."]
    bounds = _compute_tertiles(values) if edges is None else _parse_edges(edges)
    _validate_class_count(len(bounds) + 1, header)
    texts = list(map(format_threshold, bounds))
    names = [f"below {texts[0]}", *map(" to ".join, pairwise(texts)), f"{texts[-1]} and above"]
    labels = pd.Series(np.searchsorted(bounds, values, side="right"), values.index)
    if empty_labels := set(range(len(names))) - set(labels):
        problem = f"No row is in the class `{names[min(empty_labels)]}`."
        span = f"{format_threshold(values.min())} to {format_threshold(values.max())}"
        raise InputError(problem, f"`{header}` runs from {span}: change `classes=`.", source.name)
    return TargetClasses(header, names, labels, True, bounds, target.excluded_rows, notes)


def format_threshold(value: float) -> str:
    return f"{value:.12g}"


def _compute_tertiles(values: pd.Series) -> list[float]:
    """Return the rounded tertiles, omitting any that would leave a class empty."""
    tertiles = values.quantile([1 / 3, 2 / 3], interpolation="higher")
    digits = 3 + max(0, int(np.log10(values.abs().max() / values.std())) - 1)
    edges: list[float] = []
    for edge in (float(f"{tertile:.{digits}g}") for tertile in tertiles):
        is_in_class = values.between(edges[-1] if edges else -np.inf, edge, "left")
        if is_in_class.any() and edge <= values.max():
            edges.append(edge)
    return edges or [float(values[values > values.min()].min())]


def _parse_edges(edges: str | Sequence[float]) -> list[float]:
    try:
        bounds = list(map(float, edges.split(",") if isinstance(edges, str) else np.ravel(edges)))
    except ValueError:
        bounds = []
    if not bounds or not np.isfinite(bounds).all() or (np.diff(bounds) <= 0).any():
        problem = f"`{edges}` is not a list of rising numbers."
        raise InputError(problem, 'Write the class edges, as in `classes="10000,20000"`.')
    return bounds


def _validate_class_count(class_count: int, header: str) -> None:
    if class_count > MAX_CLASSES:
        problem = f"`{header}` would have {class_count:,} classes; the limit is {MAX_CLASSES}."
        raise InputError(problem, "Choose another target, or give fewer edges with `classes=`.")
