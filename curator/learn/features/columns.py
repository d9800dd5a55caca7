"""Selection of feature columns, and access to their cells as numbers or labels."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from curator.chemistry.elements import SYMBOLS
from curator.core.schema import BoundColumn
from curator.errors import InputError
from curator.learn.features.leakage import find_leaks
from curator.source import Source
from curator.tables.cell_parser import MISSING_TOKENS, parse_number
from curator.tables.numbers import parse_plain_numbers

MAX_CATEGORY_COUNT = 200  # each category becomes a feature
MAX_AUTOMATIC_CATEGORY_COUNT = 30  # a text column with more is used only when named
MAX_MAGNITUDE = 1e30  # trees work in single precision
CLUSTER_LABEL = re.compile(r"cluster_\d+( \(input\))?")
_MISSING_LABELS = MISSING_TOKENS - {"none"}  # `none` is often a class
MAX_ROWS_PER_VALUE = 5  # a sparser column is not selected automatically


@dataclass
class ColumnSelection:
    formula: str | None = None
    numbers: list[str] = field(default_factory=list)
    categories: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # of leaks among the selected columns


def get_bound_column(source: Source, header: str) -> BoundColumn:
    return source.bound_columns[source.table.get_column_index(header)]


def get_column_text(source: Source, header: str) -> np.ndarray:
    column = source.table.columns[source.table.get_column_index(header)]
    return column.get_text().to_numpy(zero_copy_only=False)


def get_column_numbers(source: Source, header: str) -> np.ndarray:
    """Return a column as floats, with NaN for each cell that is not a number."""
    column_index = source.table.get_column_index(header)
    cells = source.frame.iloc[:, column_index]
    is_parsed = cells.dtype.kind == "f"
    values = (
        cells.to_numpy()
        if is_parsed
        else parse_plain_numbers(source.table.columns[column_index]).values
    )
    return np.where(np.abs(values) < MAX_MAGNITUDE, values, np.nan)


def find_unparsed_cells(source: Source, header: str) -> pd.Series:
    """Return the cells that are neither numbers nor missing, such as `>100`, by row number."""
    missing_indices = np.flatnonzero(np.isnan(get_column_numbers(source, header)))
    column = source.table.columns[source.table.get_column_index(header)].take(missing_indices)
    cells = pd.Series(
        column.get_text().to_pylist(), source.frame.index[missing_indices], dtype=object
    )
    return cells[cells.isin([text for text in set(cells) if parse_number(text).kind != "missing"])]


def has_ambiguous_decimal_mark(cells: pd.Series) -> bool:
    """Return whether a cell, such as `1,234`, may hold a decimal or a thousands separator."""
    return bool(cells.str.fullmatch(r"\s*[-+]?\d{1,3}[.,]\d{3}\s*").any())


def get_column_labels(source: Source, header: str) -> np.ndarray:
    """Return stripped cell texts, with numbers in canonical form and "" where missing."""
    cells = source.frame.iloc[:, source.table.get_column_index(header)]
    codes, distinct = pd.factorize(cells)
    is_number = cells.dtype.kind == "f"
    labels = [f"{value:.15g}" if is_number else str(value).strip() for value in distinct]
    missing = _MISSING_LABELS - {"-"} if "+" in labels else _MISSING_LABELS
    labels = [
        "" if label.casefold() in missing and label not in SYMBOLS else label for label in labels
    ]
    return np.array([*labels, ""], dtype=object)[codes]


def get_class_labels(source: Source, header: str) -> np.ndarray:
    """Return `get_column_labels`, but with the text of cells such as `2/m` among numbers."""
    labels = get_column_labels(source, header)
    if not is_numeric(source, header):
        return labels
    column, (codes, texts) = (
        get_bound_column(source, header),
        pd.factorize(get_column_text(source, header), use_na_sentinel=False),
    )
    cells = [column.parse_number_cell(str(text)) for text in texts]
    is_text = np.array(
        [cell.kind not in ("number", "missing") or bool(cell.unit) for cell in cells]
    )
    stripped = np.array([str(text).strip() for text in texts], dtype=object)
    return np.where(is_text[codes], stripped[codes], labels)


def is_numeric(source: Source, header: str) -> bool:
    return source.frame.iloc[:, source.table.get_column_index(header)].dtype.kind == "f"


def select_columns(
    source: Source,
    names: str | Sequence[str],
    exclude: Sequence[str | None],
    material_headers: Sequence[str | None],
    targets: Sequence[pd.Series] = (),
) -> ColumnSelection:
    """Sort the named columns, or with `all` every usable one, into numbers and categories.

    A column that gives away one of `targets` is omitted, unless it is named or nothing is left.
    """
    selection, skipped = ColumnSelection(), defaultdict(list)
    requested = _split_names(source, names)
    headers = [source.resolve_header(name) for name in requested if name != "all"]
    for header in headers:
        if header in exclude:
            problem = f"`{header}` is the target, the group or excluded, so it cannot be a feature."
            raise InputError(problem, "Remove it from `features=`.", source.name)
    named_headers = set(headers)
    if "all" in requested:
        # The formula of a composition already holds the amounts of its parts.
        parts = (
            source.mixture.headers if source.mixture and source.formula in material_headers else ()
        )
        for header in source.frame.columns:
            if header not in (*exclude, *material_headers, *headers, *parts, source.formula):
                skipped[_get_exclusion_reason(source, header)].append(header)
        headers += skipped.pop("", [])
    for header in dict.fromkeys(headers):
        if header in material_headers or header == source.formula:
            selection.formula = None if header in material_headers else header
        elif is_numeric(source, header):
            selection.numbers.append(header)
        else:
            selection.categories[header] = _list_categories(source, header)
    selection.notes = [
        f"Not features ({reason}): {', '.join(columns)}." for reason, columns in skipped.items()
    ]
    materials = [header for header in (selection.formula, *material_headers) if header]
    for target in targets:
        _remove_leaks(source, selection, target, named_headers, materials)
    return selection


def _remove_leaks(
    source: Source,
    selection: ColumnSelection,
    target: pd.Series,
    named_headers: set[str],
    material_headers: list[str],
) -> None:
    """Remove from `selection` the unnamed columns that determine `target`; warn of the others."""
    numbers = {header: get_column_numbers(source, header) for header in selection.numbers}
    labels = {header: get_column_labels(source, header) for header in selection.categories}
    labels = {header: np.where(cells == "", None, cells) for header, cells in labels.items()}
    columns = pd.DataFrame(numbers | labels, source.frame.index)
    leaks = find_leaks(source, columns, target, material_headers)
    leaking = {header for leak in leaks for header in leak.headers} - named_headers
    has_other_features = material_headers or set(columns) - leaking
    for leak in leaks:
        removed = [header for header in leak.headers if header in leaking and has_other_features]
        if not removed:
            selection.warnings.append(f"{leak.reason} A model can score well by that alone.")
            continue
        selection.notes.append(
            f"Not features (they give the target away): {', '.join(removed)}. {leak.reason}"
            " To use them, name them with --features."
        )
        selection.numbers = [header for header in selection.numbers if header not in removed]
        for header in removed:
            selection.categories.pop(header, None)


def resolve_headers(source: Source, names: str | Sequence[str]) -> list[str]:
    return [source.resolve_header(name) for name in _split_names(source, names)]


def _split_names(source: Source, names: str | Sequence[str]) -> list[str]:
    """Split `names` at the commas that are not part of a header."""
    headers, split_names = {header.strip() for header in source.frame.columns}, []
    for name in [names] if isinstance(names, str) else names:
        parts = name.split(",")
        while parts:
            lengths = (
                n for n in range(len(parts), 1, -1) if ",".join(parts[:n]).strip() in headers
            )
            length = next(lengths, 1)
            split_names.append(",".join(parts[:length]).strip())
            parts = parts[length:]
    return list(filter(None, split_names))


def _get_exclusion_reason(source: Source, header: str) -> str:
    """Return why a column is not selected automatically, or "" if it is usable."""
    if source.table.headers.count(header) > 1:
        return "repeated header"
    if header in (source.id, source.group, *source.identifiers):
        return "identifiers"
    if CLUSTER_LABEL.fullmatch(header):
        return "cluster labels"
    cells = source.frame[header]
    distinct_count, value_count = cells.nunique(), cells.count()
    if distinct_count < 2:
        return "empty or constant"
    if value_count < len(cells) / MAX_ROWS_PER_VALUE:
        return "mostly empty"
    if not is_numeric(source, header) and distinct_count > min(
        MAX_AUTOMATIC_CATEGORY_COUNT, value_count / 2
    ):
        return "text with many values"
    return ""


def _list_categories(source: Source, header: str) -> list[str]:
    values = sorted(set(get_column_labels(source, header)) - {""})
    if len(values) > MAX_CATEGORY_COUNT:
        problem = f"`{header}` holds {len(values):,} texts, too many (over {MAX_CATEGORY_COUNT})"
        remedy = "Leave it out or, if it holds formulas, pass it as `formula=`."
        raise InputError(f"{problem} for categories.", remedy, source.name)
    return values
