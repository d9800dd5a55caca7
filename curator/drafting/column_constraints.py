"""Inference of a column's missing tokens, range and categories from its cells.

An entry gets `on_fail: flag` if any cell of the table would fail it.
"""

import re
from collections import Counter, defaultdict
from itertools import compress

import numpy as np

from curator._utils.text import format_count
from curator.checks.cells.categories import find_closest_category
from curator.checks.cells.cell_parsing import parse_distinct_cells
from curator.config.column_spec import Interval
from curator.core.dataset import Dataset
from curator.core.schema import BoundColumn
from curator.drafting.ranges import infer_range
from curator.drafting.yaml_entries import DraftEntry, format_examples
from curator.numerics.entry_errors import PLACEHOLDERS
from curator.tables.booleans import parse_boolean
from curator.tables.cell_parser import MISSING_TOKENS, parse_number

_MAX_CATEGORY_COUNT = 20  # distinct values; a longer `values` list is not worth editing
_MAX_CATEGORY_LENGTH = 60  # characters; longer cells are free text
_MIN_MISSPELLING_LENGTH = 4  # characters; shorter labels are often one edit apart by design
_MIN_CATEGORY_RATIO = 2  # rows of a category per row of its misspelling
_MIN_PLACEHOLDER_MAGNITUDE = 90  # smaller placeholders, such as -1, are also common measurements
_PLACEHOLDER_RATIO = 3  # a placeholder exceeds every other magnitude by this factor
_MIN_NONZERO_COUNT = 20  # distinct values needed to call a column's zeros isolated
_MAX_NONZERO_RATIO = 4  # largest over smallest nonzero value, for zeros to be isolated
_LARGE_PLACEHOLDERS = [value for value in PLACEHOLDERS if abs(value) > _MIN_PLACEHOLDER_MAGNITUDE]
_COUNT_HEADER_PATTERN = re.compile(
    r"^n(?:um)?_|^n(?:sites|atoms|elements)$|count|number|steps|cycles?$", re.IGNORECASE
)


def add_constraints(
    entry: DraftEntry, dataset: Dataset, column: BoundColumn, pack_column: BoundColumn | None
) -> None:
    """Add the keys and comments that the cells of `column` support to `entry`.

    Spellings in `dataset` must be normalized. `pack_column` is the column as a pack binds it.
    """
    if column.is_numeric:
        _add_unparsed_cell_keys(entry, dataset, column)
        _add_numeric_constraints(entry, dataset, column, pack_column)
    else:
        _add_text_constraints(entry, dataset, column)
    if "on_fail" in entry.keys:
        entry.keys["on_fail"] = entry.keys.pop("on_fail")


def _set_flag(entry: DraftEntry, reason: str) -> None:
    entry.keys["on_fail"] = "flag"
    entry.comments.append(reason)


def _add_unparsed_cell_keys(entry: DraftEntry, dataset: Dataset, column: BoundColumn) -> None:
    """Set `missing`, `limits` and `on_fail` from the cells that are not plain numbers."""
    indices = dataset.get_parsed_numbers(column).unparsed_indices
    if column.unit_column is not None:
        entry.keys["on_fail"] = "flag"
    if not len(indices):
        return
    codes, cells = parse_distinct_cells(dataset, column, indices)
    counts_by_kind: dict[str, Counter[str]] = defaultdict(Counter)
    for (text, number), row_count in zip(cells, np.bincount(codes).tolist(), strict=True):
        kind = {"missing": "missing", "bound": "limit", "range": "limit"}.get(number.kind, "other")
        counts_by_kind[kind][text.strip()] += row_count
    if tokens := sorted(filter(None, counts_by_kind["missing"])):
        entry.keys["missing"] = tokens
    if limits := counts_by_kind["limit"]:
        entry.keys["limits"] = "keep"
        total = format_count(limits.total(), "cell")
        entry.comments.append(f"Bounds or ranges in {total}: {format_examples(limits, 2)}.")
    if invalid := counts_by_kind["other"]:
        examples = format_examples((text for text, _ in invalid.most_common()), 3)
        _set_flag(entry, f"No number in {format_count(invalid.total(), 'cell')}: {examples}.")


def _find_placeholders(values: np.ndarray, pack_column: BoundColumn | None) -> np.ndarray:
    """Return a mask of the pack's missing values and of isolated placeholders such as -999."""
    tokens = pack_column.spec.missing if pack_column and pack_column.spec else []
    declared = [number.value for number in map(parse_number, tokens) if number.kind == "number"]
    is_candidate = np.isin(values, _LARGE_PLACEHOLDERS)
    if not len(regular := values[np.isfinite(values) & ~is_candidate]):
        return np.isin(values, declared)
    is_extreme = np.abs(values) / _PLACEHOLDER_RATIO > np.abs(regular).max()
    has_wrong_sign = (values < 0) & (regular.min() >= 0)
    return is_candidate & (is_extreme | has_wrong_sign) | np.isin(values, declared)


def _add_numeric_constraints(
    entry: DraftEntry, dataset: Dataset, column: BoundColumn, pack_column: BoundColumn | None
) -> None:
    values = dataset.get_values(column)
    if np.isinf(values).any():
        _set_flag(entry, "Some cells are infinite.")
    if (is_placeholder := _find_placeholders(values, pack_column)).any():
        tokens = [f"{value:g}" for value in np.unique(values[is_placeholder])]
        entry.keys["missing"] = [*entry.keys.get("missing", []), *tokens]
    is_valid = np.isfinite(values) & ~is_placeholder
    if not len(valid_values := values[is_valid]):
        return
    missing_text = f", and {np.sum(~is_valid):,} without one" if not is_valid.all() else ""
    low, high = valid_values.min(), valid_values.max()
    span = f"from {low:.4g} to {high:.4g}" if low < high else f"of {valid_values[0]:.4g}"
    entry.comments.insert(0, f"{format_count(len(valid_values), 'value')} {span}{missing_text}.")
    if (valid_values != np.round(valid_values)).any():
        entry.keys["type"] = "float"
    elif column.unit is None and _COUNT_HEADER_PATTERN.search(column.label):
        entry.keys["type"] = "int"
    if column.is_identifier:
        return
    allowed = infer_range(valid_values, column.label, column.unit)
    limits = pack_column.allowed_range if pack_column and pack_column.unit == column.unit else None
    if limits is not None and limits.contains(valid_values).all():
        allowed = _intersect_intervals(allowed, limits)
    if np.isfinite(allowed.high):
        text = str(allowed)
        entry.keys["range"] = re.sub(r"\b[125]0{6,}\b", lambda bound: f"{int(bound[0]):g}", text)
    if len(outside_rows := dataset.row_numbers[is_valid & ~allowed.contains(values)]):
        noun = "rows" if len(outside_rows) > 1 else "row"
        _set_flag(entry, f"Outside the range: {noun} {format_examples(outside_rows)}.")
    nonzero = np.unique(valid_values[valid_values != 0])
    is_narrow = len(nonzero) >= _MIN_NONZERO_COUNT and nonzero[0] > nonzero[-1] / _MAX_NONZERO_RATIO
    if is_narrow and (zero_count := np.sum(valid_values == 0)) > 1:
        remedy = "if 0 means unknown, add it to `missing`"
        entry.comments.append(f"{zero_count:,} zeros stand apart: {remedy}.")


def _intersect_intervals(first: Interval, second: Interval) -> Interval:
    low, is_low_open = max((first.low, first.is_low_open), (second.low, second.is_low_open))
    high, closed_high = min(
        (first.high, not first.is_high_open), (second.high, not second.is_high_open)
    )
    return Interval(low, high, is_low_open, not closed_high)


def _add_text_constraints(entry: DraftEntry, dataset: Dataset, column: BoundColumn) -> None:
    labels = dataset.encode_text(column)
    row_counts = np.bincount(labels.codes[labels.codes >= 0], minlength=len(labels.values))
    counts = Counter(dict(zip(labels.values, row_counts.tolist(), strict=True)))
    # None, NA and Nd may be a category, sodium or neodymium.
    tokens = sorted(
        text for text in counts if text.casefold() in MISSING_TOKENS and not text.isalpha()
    )
    if tokens:
        entry.keys["missing"] = tokens
    texts = [text for text, _ in counts.most_common() if text not in tokens]
    prefix = f"{len(texts):,} different:" if len(texts) > 1 else "Only"
    entry.comments.insert(0, f"{prefix} {format_examples(texts, 3)}." if texts else "Empty.")
    if column.type == "formula":
        entry.keys["on_fail"] = "flag"
        formulas = dataset.schema.ruleset.parse_formulas(texts)
        if unparsed := list(compress(texts, (formula is None for formula in formulas))):
            entry.comments.append(f"Not plain formulas: {format_examples(unparsed, 3)}.")
    elif column.type == "bool":
        if any(parse_boolean(text) is None for text in texts):
            _set_flag(entry, "Some cells are neither true nor false.")
    elif column.type == "category" and column is not dataset.schema.group:
        _add_categories(entry, texts, counts)


def _add_categories(entry: DraftEntry, texts: list[str], counts: Counter[str]) -> None:
    """Set `values` to `texts`, given by descending count, without the likely misspellings."""
    if not 1 < len(texts) <= _MAX_CATEGORY_COUNT or max(map(len, texts)) > _MAX_CATEGORY_LENGTH:
        return
    values: list[str] = []
    misspellings = []
    for text in texts:
        closest = len(text) >= _MIN_MISSPELLING_LENGTH and find_closest_category(text, values)
        if closest and counts[closest] >= _MIN_CATEGORY_RATIO * counts[text]:
            misspellings.append(f"{text} for {closest}")
        else:
            values.append(text)
    examples = format_examples(misspellings)
    entry.comments = [f"Left out as misspelt: {examples}."] if misspellings else []
    entry.keys |= {"values": sorted(values, key=str.casefold), "on_fail": "flag"}
