"""The training data of `screen`: complete rows of targets and descriptors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from curator.discover.descriptors import Names, build_descriptors, find_usable_columns
from curator.discover.messages import format_exclusion_notes, format_names
from curator.discover.rough_sets.reduct import read_reduct
from curator.errors import InputError
from curator.learn.features.feature_matrix import FeatureMatrix, FeatureSpec
from curator.learn.selection.target import read_target, spans_decades
from curator.source import Source

MIN_ROWS = 4  # leave-one-out fits need three
MAX_MISSING_FRACTION = 0.1  # a column with more missing values is used only if named


@dataclass(frozen=True)
class TrainingSet:
    features: FeatureMatrix
    values: pd.DataFrame
    targets: pd.DataFrame
    notes: list[str]

    @property
    def header_by_descriptor(self) -> dict[str, str]:
        """The source header of each descriptor that comes from a column, not from an encoding."""
        headers = _map_features_to_headers(self.features.spec)
        return {name: headers[name] for name in self.values.columns if name in headers}


def _map_features_to_headers(spec: FeatureSpec) -> dict[str, str]:
    headers = {name: header for header in spec.numbers for name in (header, f"{header} (column)")}
    for header, categories in spec.categories.items():
        headers |= {f"{header} = {category}": header for category in categories}
    return headers


def find_default_columns(
    source: Source, exclude: Sequence[str | None], targets: Sequence[str]
) -> tuple[list[str], list[str]]:
    """Return the usable columns with few missing values, and notes on the others."""
    columns, notes = find_usable_columns(source, exclude, targets)
    if sparse := [
        name for name in columns if source.frame[name].isna().mean() > MAX_MISSING_FRACTION
    ]:
        notes.append(
            f"Not descriptors (over {MAX_MISSING_FRACTION:.0%} empty): {format_names(sparse)}."
        )
    return [name for name in columns if name not in sparse], notes


def build_from_reducts(source: Source, reducts: Sequence[Any], targets: list[str]) -> TrainingSet:
    """Build the training set on the union of the reducts' descriptors."""
    name_lists, encodings = zip(*map(read_reduct, reducts), strict=True)
    names = list(dict.fromkeys(name for kept in name_lists for name in kept))
    encoding, *other_encodings = set(filter(None, encodings)) or [None]
    if other_encodings:
        raise InputError("The reducts use different encodings.", "Run `curator reduce` with one.")
    notes = [f"`{name}` is a target, so it is no descriptor." for name in names if name in targets]
    if not (names := [name for name in names if name not in targets]):
        raise InputError("The reduct keeps nothing but targets.", "Reduce again, with `exclude=`.")
    columns = [
        header
        for header in source.frame.columns
        if any(
            name in (header, f"{header} (column)") or name.startswith(f"{header} = ")
            for name in names
        )
    ]
    features = build_descriptors(source, targets, columns, encoding)
    if missing := [name for name in names if name not in features.frame]:
        problem = f"The reduct's {format_names(missing)} is not in this table."
        raise InputError(problem, "Give the table that was reduced.", source.name)
    return _select_complete_rows(source, features, names, targets, notes)


def build_from_columns(
    source: Source,
    columns: Names,
    encoding: str | None,
    targets: list[str],
    exclude: list[str],
    notes: list[str],
) -> TrainingSet:
    """Build the training set on `columns` and the complete features of `encoding`."""
    features = build_descriptors(source, [*targets, *exclude], columns, encoding)
    headers, frame = _map_features_to_headers(features.spec), features.frame
    # Linear terms in skewness and kurtosis generalize poorly to new compounds.
    names = [
        name
        for name in frame.columns
        if name in headers
        or (not name.startswith(("skewness_", "kurtosis_")) and frame[name].notna().all())
    ]
    return _select_complete_rows(source, features, names, targets, notes)


def _select_complete_rows(
    source: Source, features: FeatureMatrix, names: list[str], targets: list[str], notes: list[str]
) -> TrainingSet:
    """Drop the rows with a missing value, then the descriptors that are constant."""
    frame = pd.concat(
        {header: read_target(source, header, "regression").values for header in targets}, axis=1
    )
    frame = pd.concat([frame.reindex(features.frame.index), features.frame[names]], axis=1)
    is_missing = frame.isna()
    first_missing = is_missing[is_missing.any(axis=1)].idxmax(axis=1)
    excluded_rows = {row: f"no number for `{name}`" for row, name in first_missing.items()}
    excluded_rows |= features.excluded_rows | source.unparsed_cells
    frame = frame.dropna()
    if len(frame) < MIN_ROWS:
        problem = f"Only {len(frame)} rows have every target and descriptor."
        raise InputError(problem, f"The model needs at least {MIN_ROWS}.", source.name)
    varying = frame.columns[np.ptp(frame.to_numpy(), axis=0) > 0]
    if constant := [header for header in targets if header not in varying]:
        raise InputError(f"The target {format_names(constant)} never changes.", "", source.name)
    if len(varying) == len(targets):
        raise InputError("No descriptor varies.", "Name others with `features=`.", source.name)
    notes = [*notes, *features.notes, *format_exclusion_notes(excluded_rows)]
    notes += [
        f"`{header}` spans over three decades, so its largest values rule: screen a column of its"
        " logarithm."
        for header in targets
        if spans_decades(frame[header])
    ]
    return TrainingSet(features, frame[varying.drop(targets)], frame[targets], notes)
