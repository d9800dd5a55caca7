"""Alignment of a run's raw and clean tables on the same rows and features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from curator._utils.text import format_count
from curator.errors import InputError
from curator.learn.features.columns import resolve_headers
from curator.learn.features.feature_matrix import apply_feature_spec, build_features
from curator.learn.selection.fitting import Samples
from curator.learn.selection.splits import group_related_rows, label_connected_rows, subsample_rows
from curator.learn.selection.target import read_target, resolve_target_header
from curator.source import Source

MAX_ROW_COUNT = 2000  # bounds the cost of nested cross-validation
MIN_GROUP_COUNT = 10  # two per fold
RELATIVE_TOLERANCE = 1e-12  # smaller differences are rounding, not changed cells


@dataclass(frozen=True)
class PairedSamples:
    """Samples of every usable raw row. In `clean`, rejected rows keep their raw values."""

    raw: Samples
    clean: Samples
    kept: np.ndarray
    metadata: dict[str, Any]


def build_paired_samples(
    raw: Source,
    clean: Source,
    target: str | None,
    seed: int,
    log: bool = False,
    group: str | None = None,
    exclude: str | Sequence[str] = (),
    **options: Any,
) -> PairedSamples:
    """Build the same features and groups from the `raw` and the `clean` table."""
    header = resolve_target_header(clean, target)
    group = clean.resolve_header(group) if group else clean.group
    excluded_headers = [header, group, *resolve_headers(clean, exclude)]
    clean_features = build_features(
        clean, exclude=excluded_headers, default_encoding="mendeleev+", **options
    )
    spec, raw_headers = clean_features.spec, set(raw.table.headers)
    # Columns that the run added have no raw counterpart; elements that it removed have a column.
    spec = replace(spec, numbers=[name for name in spec.numbers if name in raw_headers])
    raw_features = apply_feature_spec(raw, replace(spec, elements=None))
    notes, clean_features = clean_features.notes, apply_feature_spec(clean, raw_features.spec)
    targets = [read_target(source, header, "regression", log=log) for source in (raw, clean)]
    raw_target, clean_target = (item.values for item in targets)
    notes = [*notes, *targets[1].notes]
    if clean_target.nunique() < 2:
        raise InputError(f"The clean `{header}` is constant.", "Choose another target.", clean.name)
    usable = clean_features.frame.index.intersection(clean_target.index)
    rows = raw_features.frame.index.intersection(raw_target.index)
    if recovered_count := len(usable.difference(rows)):
        notes.append(
            f"Not compared: {format_count(recovered_count, 'row')} usable only after curation."
        )
    if len(rows) > MAX_ROW_COUNT:
        notes.append(f"A sample of {MAX_ROW_COUNT:,} of the {len(rows):,} rows is compared.")
        rows = rows[subsample_rows(np.arange(len(rows)), MAX_ROW_COUNT, seed)]
    kept = rows.isin(usable)
    raw_features = replace(raw_features, frame=raw_features.frame.loc[rows])
    clean_features = replace(clean_features, frame=clean_features.frame.loc[rows[kept]])
    related, clean_codes = group_related_rows(raw, raw_features, group), np.full(len(rows), -1)
    if kept.any():
        clean_codes[kept] = group_related_rows(clean, clean_features, group).codes
    groups = label_connected_rows(len(rows), [related.codes, clean_codes])
    if (group_count := len(np.unique(groups[kept]))) < MIN_GROUP_COUNT:
        problem = f"The kept rows make only {format_count(group_count, 'independent group')}."
        raise InputError(problem, f"A comparison needs {MIN_GROUP_COUNT} or more.", clean.name)
    raw_matrix = np.column_stack([raw_features.frame, raw_target[rows]])
    clean_matrix = raw_matrix.copy()
    clean_matrix[kept] = np.column_stack([clean_features.frame, clean_target[rows[kept]]])
    is_changed = ~np.isclose(
        raw_matrix, clean_matrix, rtol=RELATIVE_TOLERANCE, atol=0, equal_nan=True
    )
    material_column_count = (
        is_changed.shape[1] - 1 - len(spec.numbers) - sum(map(len, spec.categories.values()))
    )
    metadata = {
        "target": header,
        "log": log,
        "features": spec.headers,
        "curation": clean.curation,
        "rows": len(rows),
        "removed_rows": int((~kept).sum()),
        "changed_cells": int(
            is_changed[:, :material_column_count].any(axis=1).sum()
            + is_changed[:, material_column_count:].sum()
        ),
        "groups": {"by": related.shared, "count": int(groups.max()) + 1},
        "notes": notes,
    }
    pair = (
        Samples(matrix[:, :-1], matrix[:, -1], groups, 0, raw_features.element_column_count, seed)
        for matrix in (raw_matrix, clean_matrix)
    )
    return PairedSamples(next(pair), next(pair), kept, metadata)
