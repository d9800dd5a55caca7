"""`reduce`: the descriptors and cuts that separate a target's classes, by rough sets."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from curator.discover.descriptors import Names, assign_roles, build_descriptors, find_usable_columns
from curator.discover.messages import format_exclusion_notes
from curator.discover.reports.summaries import format_reduct_summary
from curator.discover.rough_sets.boxes import Boxes
from curator.discover.rough_sets.classes import read_classes
from curator.discover.rough_sets.reduct import REDUCT_FILENAME, build_reduct
from curator.discover.rough_sets.search import cross_validate_search, search_complete_rows
from curator.errors import InputError
from curator.learn.features.columns import resolve_headers
from curator.learn.output import (
    ExtendedTable,
    SummarizedResult,
    collect_input_paths,
    write_result_files,
)
from curator.learn.selection.splits import group_related_rows
from curator.learn.selection.target import resolve_target_header
from curator.source import load_source

DEFAULT_EXCEPTIONS = 0.2  # fraction of a box's rows
MAX_EXCEPTIONS = 0.5  # exclusive; from here a box could belong to two classes
MIN_ROWS_FOR_EXCEPTIONS = 30  # in fewer rows, an exception cannot be told from a pattern
MAX_EXACT_ROWS = 10_000  # noise can give each row its own box


@dataclass(repr=False)
class Reduction(SummarizedResult):
    """The result of `reduce`.

    Attributes
    ----------
    reduct : dict
        The contents of reduct.json.
    """

    reduct: dict[str, Any]
    _extended_table: ExtendedTable
    _kept_values: pd.DataFrame
    _labels: np.ndarray
    _boxes: Boxes

    @property
    def table(self) -> pd.DataFrame:
        """The input table with each row's `class`, `box` and `region`."""
        return self._extended_table.table

    def summary(self) -> str:
        """Return the descriptors, approximations and design ranges as text."""
        return format_reduct_summary(self.reduct)

    def save(self, output_directory: str | Path, *, force: bool = False) -> None:
        """Write reduct.json, boxes.csv and report.html; `force` overwrites foreign files."""
        from curator.discover.reports.pages import render_reduction_page

        table = self._extended_table
        page = render_reduction_page(
            table.source.name, self.reduct, self._kept_values, self._labels, self._boxes
        )
        files = {
            REDUCT_FILENAME: self.reduct,
            "boxes.csv": table.to_text_frame(),
            "report.html": page,
        }
        write_result_files(
            output_directory, "reduce", files, table.source, table.input_paths, force
        )


def reduce(
    source: Any,
    target: str | None = None,
    *,
    classes: str | Sequence[float] | None = None,
    best: str | None = None,
    exceptions: float | None = None,
    features: Names | None = None,
    exclude: Names = (),
    formula: str | None = None,
    encoding: str | None = None,
    group: str | None = None,
    seed: int = 0,
    sheet: str | None = None,
    header: str | None = None,
    decimal: str | None = None,
    text_encoding: str | None = None,
) -> Reduction:
    """Find the few descriptors, and the cuts on them, that separate a target's classes.

    Parameters
    ----------
    source : path, DataFrame or result of `curate`
        A table or a run directory.
    target : str, optional
        The target column; by default the one that the run's rules declare.
    classes : str or sequence of float, optional
        The class edges of a numeric target; by default its tertiles.
    best : str, optional
        The class to design for: a class name, "lowest" or "highest" (the default).
    exceptions : float, optional
        The fraction of a box that may be of other classes: 0.2 by default, 0 under 30 rows.
    features, exclude : str or sequence of str, optional
        The columns to use or omit as descriptors; by default every usable column is used.
    formula, encoding : str, optional
        The formula column, and the encoding that derives descriptors from it.
    group : str, optional
        A column whose equal values keep rows in one fold.
    seed : int
        The seed for sampling and folds.
    sheet, header, decimal, text_encoding : str, optional
        How to read a file, as in `curate`.

    Returns
    -------
    Reduction

    Raises
    ------
    InputError
        If a column is unknown, a class is empty, or the table has too few or too many rows.

    Examples
    --------
    >>> reduction = reduce("datasets/scintillators.csv", "light_yield", classes=[20_000])
    >>> list(reduction.reduct["classes"])
    ['below 20000', '20000 and above']
    """
    if exceptions is not None and not 0 <= exceptions < MAX_EXCEPTIONS:
        problem = f"{exceptions:g} is not a valid fraction of exceptions."
        raise InputError(problem, f"Set `exceptions=` from 0 to under {MAX_EXCEPTIONS}.")
    table = load_source(source, sheet=sheet, header=header, decimal=decimal, encoding=text_encoding)
    table = assign_roles(table, formula=formula)
    target_classes = read_classes(table, resolve_target_header(table, target), classes)
    best_label, names = target_classes.resolve_best_label(best), np.array(target_classes.names)
    group = table.resolve_header(group) if group else table.group
    excluded = [target_classes.header, group, *resolve_headers(table, exclude)]
    columns, notes = find_usable_columns(table, excluded, [target_classes.header], features)
    matrix = build_descriptors(table, excluded, columns, encoding)
    frame = matrix.frame[matrix.frame.index.isin(target_classes.labels.index)]
    frame = frame.dropna(axis=1, how="all")
    if exceptions is None:
        exceptions = DEFAULT_EXCEPTIONS if len(frame) >= MIN_ROWS_FOR_EXCEPTIONS else 0
    if not exceptions and len(frame) > MAX_EXACT_ROWS:
        problem = f"An exact reduct takes up to {MAX_EXACT_ROWS:,} rows, not {len(frame):,}."
        raise InputError(problem, "Allow a few exceptions, as with `exceptions=0.01`.", table.name)

    frame, thresholds, excluded_rows = search_complete_rows(
        frame, target_classes.labels, exceptions, seed
    )
    excluded_rows |= matrix.excluded_rows | target_classes.excluded_rows | table.unparsed_cells
    values, labels = frame.to_numpy(), target_classes.labels[frame.index].to_numpy()
    boxes = Boxes(thresholds, values, labels, len(names), exceptions)
    related = group_related_rows(table, matrix, group)
    groups = related.codes[matrix.frame.index.get_indexer(frame.index)]
    scores, kept_by_fold = cross_validate_search(
        values, labels, groups, len(names), exceptions, seed
    )
    reduct = build_reduct(target_classes, frame, boxes, kept_by_fold, best_label) | {
        "exceptions": exceptions,
        "held_out": scores and scores | {"kept_together": related.shared},
        "encoding": matrix.spec.encoding if matrix.spec.formula else None,
        "seed": seed,
        "notes": [
            *target_classes.notes,
            *notes,
            *matrix.notes,
            *format_exclusion_notes(excluded_rows),
        ],
    }
    regions = np.where(boxes.is_certain, names[boxes.majority], "boundary")[boxes.box_by_row]
    added = pd.DataFrame(
        {"class": names[labels], "box": boxes.box_by_row + 1, "region": regions}, frame.index
    )
    extended_table = ExtendedTable(
        table, added.convert_dtypes(), [], collect_input_paths(source), "reduce"
    )
    return Reduction(reduct, extended_table, frame.iloc[:, list(thresholds)], labels, boxes)
