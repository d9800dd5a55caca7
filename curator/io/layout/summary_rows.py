"""Detect rows such as `Mean`, `SD` and `Total` by recomputing them from the rows above."""

from collections.abc import Collection, Iterator
from decimal import Decimal
from string import ascii_letters

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from curator.io.layout.header_layout import HeaderLayout
from curator.io.layout.rows import Grid, get_leading_bytes
from curator.tables.buffers import take_cells

_STATISTICS = {
    "sum": r"(?:grand |sub-? ?)?totals?|sum",
    "mean": r"(?:overall |grand )?(?:average|mean)|avg|ave?",
    "median": r"median",
    "min": r"min|minimum",
    "max": r"max|maximum",
    "deviation": r"[12±]? ?(?:st(?:an)?d?\.? ?dev|standard deviation|std|s\.? ?d|σ|sigma)|±",
    "error": r"[12]? ?(?:s\.?e\.?m?|std\.? ?err(?:or)?|standard error)",
    "relative": r"%? ?rsd|cv",
    "count": r"n|count",
}
_LABEL = r"(?i)^\s*(?:{})\.?(?:[\s:(±%].*)?$"
_ANY_LABEL = _LABEL.format("|".join(_STATISTICS.values()))
_NUMBER = r"^[\s±(]*(?P<number>[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,2})?)"
_LABEL_COLUMN_COUNT = 2  # a label may follow a group column
_VERIFIED_COLUMN_COUNT = 30  # bounds the cost in a wide table
_RELATIVE_TOLERANCE = 1e-9  # allows for floating-point error in a recomputed statistic
_MAX_BLOCK_ROWS = 20  # more consecutive labels are a table of statistics, which is data


def _build_prefix_table() -> np.ndarray:
    """By first and second byte, whether a cell could match a pattern of `_STATISTICS`."""
    table = np.ones((256, 256), bool)
    letters = list(ascii_letters.encode())
    table[np.ix_(letters, letters + list(b"0123456789"))] = False
    # No label starts like a number of two characters or more.
    table[np.ix_(list(b"0123456789+-."), list(b"0123456789."))] = False
    for prefix in "av co cv gr ma me mi ov rs sd se si st su to".split():  # noqa: SIM905
        table[np.ix_(*([ord(letter), ord(letter.upper())] for letter in prefix))] = True
    return table


_LABEL_PREFIXES = _build_prefix_table()


def find_summary_rows(grid: Grid, layout: HeaderLayout, excluded: Collection[int]) -> list[int]:
    """Return the indices of rows whose label names a statistic that most of their numbers equal."""
    labels = _find_labels(grid, layout)
    numeric = [index for index in sorted(layout.numeric_indices) if index < len(grid.columns)]
    if not labels or not numeric:
        return []
    texts = [
        _extract_numbers(grid.columns[index].cells) for index in numeric[:_VERIFIED_COLUMN_COUNT]
    ]
    values = np.column_stack([np.asarray(text.cast(pa.float64())) for text in texts])
    breaks = np.array([-1, *sorted(excluded)])
    samples = values.copy()
    samples[breaks[1:]] = np.nan
    summary_indices: list[int] = []
    group_start = 0
    blocks = list(_group_consecutive(sorted(labels), set(excluded)))
    for block in blocks:
        if len(block) > _MAX_BLOCK_ROWS:
            group_start = block[-1] + 1
            continue
        end = block[0]
        last_sample = end - 1
        while last_sample in excluded:
            last_sample -= 1
        section_start = int(breaks[max(np.searchsorted(breaks, last_sample) - 1, 0)]) + 1
        starts = {group_start, max(group_start, section_start)}
        groups = [samples[start:end] for start in starts]
        if block is blocks[-1]:  # a closing row may cover the whole column, subtotals included
            groups += [samples[:end], values[: block[-1]]]
        verified = [
            index
            for index in block
            if any(
                _matches_statistic(labels[index], group, [text[index].as_py() for text in texts])
                for group in groups
                if len(group) > 1 and (len(group) <= end or index == block[-1] > end > 1)
            )
        ]
        # `N` is also nitrogen, so a count is accepted only beside another statistic.
        if any(labels[index] != "count" for index in verified):
            summary_indices += verified
            samples[verified] = np.nan
        if any(labels[index] != "count" for index in block):
            group_start = block[-1] + 1
    return summary_indices


def _find_labels(grid: Grid, layout: HeaderLayout) -> dict[int, str]:
    """By row index, the statistic that the row's label names."""
    indices = [
        index
        for index in range(len(grid.columns))
        if not index or index not in layout.numeric_indices
    ]
    labels: dict[int, str] = {}
    for column in (grid.columns[index].cells for index in indices[:_LABEL_COLUMN_COUNT]):
        rows = np.flatnonzero(
            _LABEL_PREFIXES[get_leading_bytes(column), get_leading_bytes(column, 1)]
        )
        if len(rows):
            matches = pc.match_substring_regex(take_cells(column, rows), _ANY_LABEL)
            rows = rows[np.asarray(matches, bool)]
        for name, pattern in _STATISTICS.items() if len(rows) else ():
            is_named = pc.match_substring_regex(take_cells(column, rows), _LABEL.format(pattern))
            labels |= dict.fromkeys(rows[np.asarray(is_named, bool)].tolist(), name)
    return labels if set(labels.values()) - {"count"} else {}


def _group_consecutive(indices: list[int], excluded: set[int]) -> Iterator[list[int]]:
    """Yield runs of `indices` that only `excluded` rows separate."""
    block = indices[:1]
    for index in indices[1:]:
        if not excluded.issuperset(range(block[-1] + 1, index)):
            yield block
            block = []
        block.append(index)
    yield block


def _extract_numbers(column: pa.ChunkedArray) -> pa.Array:
    """Each cell's leading number with a decimal point, or null."""
    has_points = pc.any(pc.match_substring(column, ".")).as_py()
    column = pc.replace_substring(column, ",", "" if has_points else ".")
    column = pc.replace_substring(column, "−", "-")
    return pc.struct_field(pc.extract_regex(column, _NUMBER), "number").combine_chunks()


def _matches_statistic(name: str, samples: np.ndarray, printed: list[str | None]) -> bool:
    """Return whether most `printed` numbers equal the statistic `name` of `samples`."""
    results = []
    for column, text in zip(samples.T, printed, strict=True):
        values = column[np.isfinite(column)]
        if text is not None and len(values) > 1:
            resolution = 10.0 ** int(Decimal(text).as_tuple().exponent)
            # Extremes are copied cells; other statistics may come from unrounded values.
            tolerance = resolution / 2 if name in ("min", "max", "count") else resolution
            tolerance += abs(float(text)) * _RELATIVE_TOLERANCE
            with np.errstate(all="ignore"):
                expected = np.array(_compute_statistic(name, values))
            results.append(bool((abs(expected - float(text)) <= tolerance).any()))
    # A row of totals often holds averages or blanks in its other columns.
    return sum(results) * 2 > len(results) - (name == "sum" and any(results))


def _compute_statistic(name: str, values: np.ndarray) -> list[float]:
    """The statistic under each common convention: sample or population, 1σ or 2σ."""
    if name in ("sum", "mean", "median", "min", "max"):
        return [getattr(np, name)(values)]
    if name == "count":
        return [len(values)]
    scales = {"deviation": 1, "error": len(values) ** -0.5, "relative": 100 / abs(values.mean())}
    return [values.std(ddof=ddof) * scales[name] * factor for ddof in (0, 1) for factor in (1, 2)]
