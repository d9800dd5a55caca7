"""Groups of findings, and the selection of those that fit in a page."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from curator.core.findings import Findings
from curator.report.hypotheses import SEVERITIES, GroupKey

_MAX_NOTES_PER_GROUP = 300  # notes need no decision


def factorize_groups(lines: pa.Table) -> tuple[np.ndarray, list[GroupKey]]:
    """Return each audit line's index into the distinct group keys, and those keys."""
    encoded = [lines[name].dictionary_encode().combine_chunks() for name in GroupKey._fields]
    dictionaries = [column.dictionary.to_pylist() for column in encoded]
    shape = [max(len(values), 1) for values in dictionaries]
    codes = np.ravel_multi_index([column.indices.to_numpy() for column in encoded], shape)
    occurs = np.bincount(codes) > 0
    index_tuples = zip(*np.unravel_index(np.flatnonzero(occurs), shape), strict=True)
    group_keys = [
        GroupKey(*(values[index] for values, index in zip(dictionaries, key, strict=True)))
        for key in index_tuples
    ]
    return (np.cumsum(occurs) - 1)[codes], group_keys


def select_page_findings(findings: Findings, max_count: int) -> dict[GroupKey, Findings]:
    """Select about `max_count` findings, divided evenly among the groups, most important first.

    Notes get what errors and warnings leave, and at least a tenth.
    """
    lines = findings.lines
    codes, group_keys = factorize_groups(lines)
    sizes = np.bincount(codes)
    is_note = np.array([key.severity == "info" for key in group_keys], bool)
    quotas = _allocate_fairly(sizes * ~is_note, max_count - max_count // 10)
    quotas += _allocate_fairly(
        np.minimum(sizes, _MAX_NOTES_PER_GROUP) * is_note, max_count - quotas.sum()
    )
    weights = (
        lines["score"].fill_null(0).to_numpy()
        + 2 * lines["suggestion"].is_valid().to_numpy()
        + 4 * lines["row"].is_null().to_numpy()
    )
    members = np.split(pc.array_sort_indices(codes).to_numpy(), np.cumsum(sizes))
    top_indices = [
        indices[np.argsort(-weights[indices], kind="stable")[:count]]
        for indices, count in zip(members, quotas, strict=False)
    ]
    order = sorted(
        np.flatnonzero(quotas),
        key=lambda index: (
            SEVERITIES.index(group_keys[index].severity),
            -(weights[top_indices[index][0]] // 2),
            sizes[index],
            group_keys[index],
        ),
    )
    selected = lines.take(
        np.concatenate([np.empty(0, np.uint64), *(top_indices[index] for index in order)])
    )
    ends = np.cumsum(quotas[order])
    return {
        group_keys[index]: Findings(selected[end - quotas[index] : end])
        for index, end in zip(order, ends, strict=True)
    }


def _allocate_fairly(requested: np.ndarray, total: int) -> np.ndarray:
    """Divide `total` by max-min fairness: each gets its request or an equal part of the rest."""
    allocated = np.zeros_like(requested)
    for served_count, index in enumerate(np.argsort(requested, kind="stable")):
        allocated[index] = min(requested[index], total // (len(requested) - served_count))
        total -= allocated[index]
    return allocated
