"""Reading of the target column as class labels or numbers."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from curator._utils.text import format_count
from curator.api import Result
from curator.audit.outputs import AUDIT_FILE
from curator.errors import InputError, suggest_nearest_choice
from curator.learn.features.columns import (
    CLUSTER_LABEL,
    find_unparsed_cells,
    get_bound_column,
    get_class_labels,
    get_column_labels,
    get_column_numbers,
    has_ambiguous_decimal_mark,
    is_numeric,
)
from curator.learn.features.units import convert_number, get_column_unit
from curator.source import Source, is_run, load_source
from curator.tables.cell_parser import BELOW_DETECTION

TASKS = ("classification", "regression")
MAX_INTEGER_CLASS_COUNT = 10  # whole numbers with no more values than this are classes
NOT_A_NUMBER = "the target is not a number"
LOG_SCALE_RATIO = 1e3  # a target with a wider range is better learned as a logarithm
TAIL_FRACTION = 0.05  # ignored at each end of the target's range
MAX_TEXT_FRACTION = 0.5  # a target with more non-numeric cells holds classes
MIN_ROWS_PER_CLASS = 3  # mean count at which integers are taken as classes
_BOUND_COLUMNS = ["limit", "direction", "text"]


@dataclass(frozen=True)
class Target:
    header: str
    task: str
    values: pd.Series
    """Labels or numbers, indexed like the source without `excluded_rows`."""
    excluded_rows: dict[int, str]
    notes: list[str]
    recorded: pd.Series
    """The exact values before any logarithm, named by the header."""
    log: bool = False
    censoring: pd.Series = field(default_factory=lambda: pd.Series(dtype=int))
    """-1 or 1 for each row whose true value is below or above its entry in `values`."""


def resolve_target_header(source: Source, name: str | None) -> str:
    name = source.target if name is None else name
    if name is None:
        raise InputError("No target is named.", "Name the column with `target=`.", source.name)
    header = source.resolve_header(str(name))
    source.require_single_quantity(header)
    return header


def read_target(
    source: Source,
    header: str,
    task: str | None = None,
    positive: object = None,
    log: bool | None = False,
    bounds: pd.DataFrame | None = None,
) -> Target:
    """Read column `header` as a target, inferring `task` if it is None.

    With `log=None`, the caller chooses the scale later, so no note advises a logarithm.
    The rows in `bounds`, from `read_bounds`, are censored numbers; other bounds are excluded.
    """
    if task not in (None, *TASKS):
        raise InputError(f"There is no task `{task}`.", suggest_nearest_choice(str(task), TASKS))
    labels = pd.Series(get_column_labels(source, header), source.frame.index, dtype=object)
    numbers = pd.Series(get_column_numbers(source, header), source.frame.index)
    has_value = labels != ""
    unparsed = find_unparsed_cells(source, header)
    if not has_value.any() and unparsed.empty:
        raise InputError(f"The target `{header}` is empty.", "Choose another.", source.name)
    if not has_value.any():
        raise _build_non_numeric_error(source, header, unparsed)
    if (log or task == "regression") and (positive is not None or task == "classification"):
        raise InputError("The options ask for both classes and numbers.", "Drop one of them.")
    notes = []
    task = "regression" if log else "classification" if positive is not None else task
    bounds = pd.DataFrame(columns=_BOUND_COLUMNS) if bounds is None else bounds
    if not task:
        is_bound = labels.index.isin(bounds.index) & (numbers.nunique() > 2)
        task = _infer_task(header, numbers[has_value & ~is_bound], is_bound.any())
        if task == "classification" and numbers.nunique() > 2 and not is_clustered(header):
            notes = [f"`{header}` is taken as classes; for numbers, give --task regression."]
    if task == "classification":
        labels = pd.Series(get_class_labels(source, header), source.frame.index, dtype=object)
        has_value = labels != ""
    excluded_rows = {
        row: NOT_A_NUMBER if row in unparsed.index else "no target"
        for row in labels.index[~has_value].tolist()
    }
    if task == "classification":
        values = (
            labels[has_value] if positive is None else _binarize_labels(labels[has_value], positive)
        )
        return Target(header, task, values, excluded_rows, notes, values.rename(header))
    if numbers.isna().all():
        raise _build_non_numeric_error(source, header, unparsed)
    excluded_rows |= dict.fromkeys(labels.index[has_value & numbers.isna()], NOT_A_NUMBER)
    recorded = numbers.dropna().rename(header)
    if len(bounds):
        numbers = numbers.fillna(bounds["limit"])
        excluded_rows = {row: why for row, why in excluded_rows.items() if row not in bounds.index}
        notes.append(
            f"Used as bounds: {format_count(len(bounds), 'cell')} of `{header}`, such as"
            f" `{bounds['text'].iloc[0]}`. A prediction within its bound has no error."
        )
    if log is False and spans_decades(numbers.dropna()):
        notes.append(f"`{header}` spans over three decades, so its largest values rule: try --log.")
    if log and not (numbers > 0).any():
        problem = f"The target `{header}` has no positive value, so it has no logarithm."
        raise InputError(problem, "Omit `log=True`.", source.name)
    if log:
        excluded_rows |= dict.fromkeys(labels.index[numbers <= 0], "the target has no logarithm")
        numbers = np.log10(numbers.where(numbers > 0))
    censoring = bounds["direction"].astype(int)
    return Target(
        header, task, numbers.dropna(), excluded_rows, notes, recorded, bool(log), censoring
    )


def spans_decades(numbers: pd.Series) -> bool:
    """Whether `numbers` are positive, and better learned as logarithms."""
    low, high = numbers.quantile([TAIL_FRACTION, 1 - TAIL_FRACTION])
    return bool(numbers.min() > 0 and high > LOG_SCALE_RATIO * low)


def read_bounds(source: Source, header: str, origin: object) -> pd.DataFrame:
    """Return the `text`, `limit` and `direction` (-1 for `<`, 1 for `>`) of a column's bounds.

    `origin` is what `source` was loaded from. A run empties such cells, so they are read from its
    input or, in a copy of its clean table, from the columns `HEADER_min` and `HEADER_max`.
    """
    cells = find_unparsed_cells(source, header)
    if is_numeric(source, header) and source.frame[header].isna().any(axis=None):
        if isinstance(origin, Result) or (
            is_run(origin) and Path(str(origin), AUDIT_FILE).exists()
        ):
            original = load_source(origin, raw=True)
            moved = find_unparsed_cells(original, header) if header in original.frame else cells
        else:
            moved = _format_limit_columns(source, header)
        is_empty = np.isnan(get_column_numbers(source, header))
        cells = cells.combine_first(moved[moved.index.isin(source.frame.index[is_empty])])
    column, bounds = get_bound_column(source, header), {}
    for text in set(cells):
        cell = column.parse_number_cell(text)
        # `below detection` has a lower limit of 0, which says nothing of the upper one.
        if cell.kind == "bound" and cell.description != BELOW_DETECTION:
            limit, direction = (cell.high, -1) if cell.low is None else (cell.low, 1)
            unit = get_column_unit(source, header, cell.unit)
            bounds[text] = convert_number(limit or 0.0, cell.unit, unit), direction
    table = pd.DataFrame(list(bounds.values()), list(bounds), _BOUND_COLUMNS[:2], float)
    return table.reindex(cells).set_axis(cells.index).assign(text=cells).dropna()


def _format_limit_columns(source: Source, header: str) -> pd.Series:
    """Return `>low` or `<high` for each row with just one of `HEADER_min` and `HEADER_max`."""
    names = [f"{header}_min", f"{header}_max"]
    if not set(names) <= set(source.frame.columns):
        return pd.Series(dtype=object)
    low, high = (pd.Series(get_column_labels(source, name), source.frame.index) for name in names)
    return (">" + low).where(high == "", "<" + high)[(low == "") != (high == "")].astype(object)


def _build_non_numeric_error(source: Source, header: str, unparsed: pd.Series) -> InputError:
    example = "".join(f", only cells such as `{text}`" for text in unparsed.iloc[:1])
    remedy = "Choose a column of numbers."
    if has_ambiguous_decimal_mark(unparsed):
        remedy = 'Set its decimal mark with `decimal="point"` or `decimal="comma"`.'
    return InputError(f"The target `{header}` holds no numbers{example}.", remedy, source.name)


def is_clustered(header: str) -> bool:
    """Return whether `header` names a label column written by `cluster`."""
    return bool(CLUSTER_LABEL.fullmatch(header))


def _infer_task(header: str, numbers: pd.Series, has_bounds: bool) -> str:
    distinct_count = numbers.nunique()
    if is_clustered(header) or numbers.isna().mean() > MAX_TEXT_FRACTION or distinct_count == 2:
        return "classification"
    is_discrete = (
        distinct_count <= min(MAX_INTEGER_CLASS_COUNT, len(numbers) / MIN_ROWS_PER_CLASS)
        and not (numbers % 1 > 0).any()
    )
    return "classification" if is_discrete and not has_bounds else "regression"


def _binarize_labels(labels: pd.Series, positive: object) -> pd.Series:
    """Relabel as the `positive` class against the rest."""
    classes, positive_label = sorted(labels.unique()), str(positive).strip()
    matches = [label for label in classes if label.casefold() == positive_label.casefold()]
    if not matches:
        raise InputError(
            f"No row is of class `{positive_label}`.",
            suggest_nearest_choice(positive_label, classes),
        )
    positive_label = positive_label if positive_label in matches else matches[0]
    return (
        labels
        if len(classes) == 2
        else labels.where(labels == positive_label, f"not {positive_label}")
    )
