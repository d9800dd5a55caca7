"""Grouped, stratified splits. Groups and strata are integer codes, one per row."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from curator.learn.features.columns import get_column_labels, get_column_text
from curator.learn.features.encodings import Compositions, factorize_rows
from curator.learn.features.feature_matrix import FeatureMatrix
from curator.source import Source

MIN_DISTINCT_ROWS = 10  # with fewer, equal rows are expected by chance
MAX_MEAN_DUPLICATE_COUNT = 4  # integer rows that repeat more often are categories
MAX_OVERSHOOT_FACTOR = 1.5  # a test group may exceed the remaining quota this much
LARGE_GROUP_DIVISOR = 4  # a group of at least a fold's size over this is large
MIN_STRATUM_SAMPLE_SIZE = 10  # rows of each stratum that are sampled first

type Split = tuple[np.ndarray, np.ndarray]  # indices of the training rows and of the held-out rows


@dataclass(frozen=True)
class RowGroups:
    codes: np.ndarray
    shared: list[str]
    """What the rows of a group have in common, in words."""


def group_related_rows(
    source: Source, features: FeatureMatrix, group: str | None = None
) -> RowGroups:
    """Group the rows of `features.frame` that share a composition or a `group`.

    The formula counts even where it is not a feature; without one, equal features do. Relations
    chain: two papers that report one compound make one group.
    """
    rows = source.frame.index.get_indexer(features.frame.index)
    links = {}
    if formula := features.spec.formula or source.formula:
        compositions = features.compositions if features.spec.formula else None
        compositions = compositions or Compositions.from_texts(
            get_column_text(source, formula), source.aliases, formula
        )
        text_keys = np.where(
            get_column_labels(source, formula) == "",
            -1,
            len(compositions.formulas) + compositions.codes,
        )
        links["composition"] = np.where(
            compositions.is_rejected, text_keys, compositions.compute_material_codes()
        )[rows]
    if group:
        labels = pd.Series(get_column_labels(source, group)[rows]).str.casefold()
        links[f"`{group}`"] = pd.factorize(labels.where(labels != ""))[0]
    # A key common to all rows, as for the allotropes of one element, is ignored.
    links = {description: keys for description, keys in links.items() if np.ptp(keys) > 0}
    codes = label_connected_rows(len(rows), list(links.values()))
    # Different compounds are not duplicates, even if the features cannot tell them apart.
    has_no_composition = links.get("composition", np.full(len(rows), -1)) < 0
    if (
        has_no_composition.any()
        and (duplicate_keys := _find_duplicate_rows(features.frame.to_numpy())) is not None
    ):
        duplicate_keys[~has_no_composition] = -1
        merged_codes = label_connected_rows(len(rows), [codes, duplicate_keys])
        if merged_codes.max() < codes.max():
            return RowGroups(merged_codes, [*links, "feature values"])
    return RowGroups(codes, list(links))


def _find_duplicate_rows(values: np.ndarray) -> np.ndarray | None:
    """Return equal keys for equal rows, or None if rows are likely to be equal by chance."""
    keys = factorize_rows(values)
    distinct_count = keys.max() + 1
    has_fractions = any((column % 1 > 0).any() for column in values.T)
    return (
        keys
        if distinct_count >= MIN_DISTINCT_ROWS
        and (has_fractions or distinct_count >= len(keys) / MAX_MEAN_DUPLICATE_COUNT)
        else None
    )


def label_connected_rows(count: int, links: list[np.ndarray]) -> np.ndarray:
    """Label the connected components of rows that share a non-negative key in any of `links`."""
    rows = np.arange(count)
    first_indices = [rows]
    for keys in links:
        _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
        first_indices.append(np.where(keys < 0, rows, first[inverse]))
    edges = np.tile(rows, len(first_indices)), np.concatenate(first_indices)
    graph = coo_array((np.ones(len(edges[0])), edges), shape=(count, count))
    return pd.factorize(connected_components(graph, directed=False)[1])[0]


def make_holdout_split(
    groups: np.ndarray, test_fraction: float, seed: int, strata: np.ndarray | None = None
) -> Split:
    """Hold out about `test_fraction` of each stratum, keeping two or more groups for training."""
    codes, sizes, group_strata = _shuffle_groups(groups, strata, seed)
    is_test = np.zeros(len(sizes), bool)
    for stratum in np.unique(group_strata):
        members = np.flatnonzero(group_strata == stratum)
        quota, spare_group_count = test_fraction * sizes[members].sum(), len(members) - 2
        for member, size in zip(members.tolist(), sizes[members].tolist(), strict=True):
            if spare_group_count > 0 and size < MAX_OVERSHOOT_FACTOR * quota:
                is_test[member], quota, spare_group_count = (
                    True,
                    quota - size,
                    spare_group_count - 1,
                )
        if spare_group_count > 0 and not is_test[members].any():
            is_test[members[sizes[members].argmin()]] = True
    if not is_test.any():
        is_test[sizes.argmin()] = True
    return np.flatnonzero(~is_test[codes]), np.flatnonzero(is_test[codes])


def make_grouped_folds(
    groups: np.ndarray, fold_count: int, seed: int, strata: np.ndarray | None = None
) -> list[Split]:
    """Return `fold_count` folds balanced in size and strata, or one per group if fewer."""
    codes, sizes, group_strata = _shuffle_groups(groups, strata, seed)
    fold_count = min(fold_count, len(sizes))
    fold_indices, totals = np.zeros(len(sizes), int), np.zeros(fold_count)
    # Groups large enough to upset the balance are placed first.
    order = np.argsort(sizes < sizes.sum() / fold_count / LARGE_GROUP_DIVISOR, kind="stable")
    for stratum in np.unique(group_strata):
        members = order[group_strata[order] == stratum]
        loads = (totals / (totals.max() + 1)).tolist()  # below 1: they only break ties
        for member, size in zip(members.tolist(), sizes[members].tolist(), strict=True):
            fold_indices[member] = fold = loads.index(min(loads))
            loads[fold] += size
        totals += np.floor(loads)
    fold_indices = fold_indices[codes]
    return [
        (np.flatnonzero(fold_indices != index), np.flatnonzero(fold_indices == index))
        for index in range(fold_count)
    ]


def subsample_rows(
    rows: np.ndarray, limit: int, seed: int, strata: np.ndarray | None = None
) -> np.ndarray:
    """Sample at most `limit` of `rows`, in proportion to `strata` but with some of each."""
    if len(rows) <= limit:
        return rows
    order = np.random.default_rng(seed).permutation(len(rows))
    if strata is not None:
        by_stratum = pd.Series(order).groupby(strata[order])
        relative_rank = (by_stratum.cumcount() - MIN_STRATUM_SAMPLE_SIZE) / by_stratum.transform(
            "size"
        )
        order = order[
            np.lexsort((relative_rank, by_stratum.cumcount().clip(upper=MIN_STRATUM_SAMPLE_SIZE)))
        ]
    return rows[np.sort(order[:limit])]


def _shuffle_groups(
    groups: np.ndarray, strata: np.ndarray | None, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return randomly permuted group codes, and each group's size and rarest stratum."""
    codes, distinct = pd.factorize(groups)
    codes = np.random.default_rng(seed).permutation(len(distinct))[codes]
    group_strata = np.zeros(len(distinct), int)
    if strata is not None:
        for stratum in np.argsort(-np.bincount(strata), kind="stable"):
            group_strata[codes[strata == stratum]] = stratum
    return codes, np.bincount(codes), group_strata
