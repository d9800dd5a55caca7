"""Detection of a source or a run of rows whose values in one column are in another unit."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from curator.checks.outliers.axes import ScaledAxis
from curator.checks.scanner import TableScanner
from curator.checks.systematic.blocks import CellBlock
from curator.checks.systematic.conversions import Conversion, list_conversions
from curator.checks.systematic.residuals import MIN_SOURCE_COUNT, ResidualModel
from curator.checks.systematic.scale_blocks import MAX_TIE_COUNT, build_unit_block, demote_classes
from curator.core.dataset import Dataset
from curator.core.findings import FLAG, NOTE

_SOURCE_RULE = "source-unit"
_MIN_SOURCE_ROW_COUNT, _MIN_RUN_LENGTH = 3, 4  # a run is weaker evidence than a named source
_MIN_RUN_DISTINCT_COUNT = 3  # a run with fewer values is one measurement or a setting
_NOTE_Z_SCORE, _FLAG_Z_SCORE = 4.0, 6.0  # deviation from the prediction by the other rows
_MAX_TAIL_FRACTION = 0.005  # of other rows in the tail, for a flag; twice as many for a note
_TAIL_START = 0.6  # fraction of the block's offset at which the tail starts
_MAX_REPAIRED_Z_SCORE = 3.5  # residual of a repaired value
_MAX_MEDIAN_Z_SCORE = 2.5  # median residual of a repaired block
_MIN_Z_SCORE_GAIN = 2  # reduction of the residual that counts as a repair
_MAX_MARGINAL_Z_SCORE = 4  # of a repaired value within its column alone
_MIN_REPAIRED_FRACTION = 0.8  # of the block's values that the conversion must repair
_Z_SCORE_CAP = 20  # larger residuals add nothing to a conversion's score


class _Repair(NamedTuple):
    score: float
    conversion: Conversion
    axis_index: int
    cells: pd.DataFrame  # the block's rows of the outlier table
    source: str = ""


def iter_unit_blocks(
    model: ResidualModel, outliers: pd.DataFrame, value_counts: np.ndarray, scanner: TableScanner
) -> Iterator[CellBlock]:
    """Yield the sources and runs that are outliers in one column and inliers once converted."""
    source, repairs, rows = scanner.sample.schema.group, [], None
    if source is not None and len(scanner.sample.encode_text(source).values) >= MIN_SOURCE_COUNT:
        named = outliers[outliers["source"] != ""]
        repairs = _find_repairs(model, named, named["source"], _MIN_SOURCE_ROW_COUNT)
    if repairs:
        repairs = [repair._replace(source=repair.cells["source"].iloc[0]) for repair in repairs]
        rows = scanner.select_rows(partial(_match_sources, [item.source for item in repairs]))
        repairs = [
            repair
            for repair in repairs
            if len(repair.cells)
            >= _MIN_REPAIRED_FRACTION * len(_find_source_cells(model, repair, rows)[0])
        ]
    repairs = _select_disjoint(repairs)
    remaining = outliers[~outliers["row"].isin(_list_rows(repairs))]
    remaining = remaining[remaining["z_score"].abs() > _NOTE_Z_SCORE]
    is_start = (remaining["position"].diff() != 1) | (np.sign(remaining["z_score"]).diff() != 0)
    runs = _find_repairs(model, remaining, is_start.cumsum(), _MIN_RUN_LENGTH)
    repairs += _select_disjoint(
        [
            run
            for run in runs
            if run.cells["value"].nunique() >= _MIN_RUN_DISTINCT_COUNT
            and value_counts[run.axis_index] - len(run.cells) > MAX_TIE_COUNT
        ]
    )
    unexplained = outliers[~outliers["row"].isin(_list_rows(repairs))]
    run_blocks = []
    for repair in repairs:
        # Where other rows reach as far with no such cause, the column just has a long tail.
        offset, other_count = repair.cells["z_score"].median(), value_counts[repair.axis_index]
        other_z_scores = unexplained["z_score"][unexplained["axis"] == repair.axis_index]
        tail_fraction = np.count_nonzero(other_z_scores / offset > _TAIL_START) / other_count
        if tail_fraction <= 2 * _MAX_TAIL_FRACTION and 2 * len(repair.cells) < other_count:
            is_certain = abs(offset) > _FLAG_Z_SCORE and tail_fraction <= _MAX_TAIL_FRACTION
            block = replace(_build_block(model, repair, rows), outcome=FLAG if is_certain else NOTE)
            if repair.source:
                yield block
            else:
                run_blocks.append((block, repair.conversion))
    yield from demote_classes(run_blocks, scanner)


def _find_repairs(
    model: ResidualModel, outliers: pd.DataFrame, keys: pd.Series, min_count: int
) -> list[_Repair]:
    """Return a repair for each group of `outliers`, by axis and `keys`, that a conversion fits."""
    groups = outliers["z_score"].groupby([outliers["axis"], keys])
    is_candidate = (groups.transform("size") >= min_count) & (
        groups.transform("median").abs() > _NOTE_Z_SCORE
    )
    repairs = []
    for axis_index, axis_cells in outliers[is_candidate].groupby("axis"):
        axis, spread = model.axes[axis_index], model.spreads[axis_index]
        conversions = list_conversions(axis.column)
        values, z_scores = axis_cells["value"].to_numpy(), axis_cells["z_score"].to_numpy()
        for indices in axis_cells.groupby(keys).indices.values():
            if best := _find_best_conversion(
                axis, conversions, values[indices], z_scores[indices], spread
            ):
                repairs.append(_Repair(*best, axis_index, axis_cells.iloc[indices]))
    return repairs


def _find_best_conversion(
    axis: ScaledAxis,
    conversions: Sequence[Conversion],
    values: np.ndarray,
    z_scores: np.ndarray,
    spread: float,
) -> tuple[float, Conversion] | None:
    """Return (score, conversion) for the best conversion that repairs nearly all `values`."""
    before = axis.transform(values)
    after = axis.transform(np.array([conversion(values) for conversion in conversions]))
    old_z_scores, new_z_scores = np.abs(z_scores), np.abs(z_scores + (after - before) / spread)
    is_repaired = (
        (new_z_scores < _MAX_REPAIRED_Z_SCORE)
        & (old_z_scores > new_z_scores + _MIN_Z_SCORE_GAIN)
        & (np.abs(after) < _MAX_MARGINAL_Z_SCORE)
    )
    candidates = []
    for index in np.flatnonzero(is_repaired.mean(axis=1) >= _MIN_REPAIRED_FRACTION):
        # The column alone must agree, or the error could be in any column of an identity.
        marginal_gain = np.median(before**2) - np.median(after[index] ** 2)
        old_median, new_median = np.median(old_z_scores), np.median(new_z_scores[index])
        if new_median < _MAX_MEDIAN_Z_SCORE and marginal_gain > 0:
            score = min(old_median, _Z_SCORE_CAP) ** 2 - new_median**2 + marginal_gain
            candidates.append((score, conversions[index]))
    return max(candidates, default=None)


def _select_disjoint(repairs: Sequence[_Repair]) -> list[_Repair]:
    """Select by score the `repairs` that share no row, since one column explains each row."""
    selected, used_rows = [], set[int]()
    for repair in sorted(repairs, key=lambda repair: -repair.score):
        if used_rows.isdisjoint(repair.cells["row"]):
            used_rows.update(repair.cells["row"])
            selected.append(repair)
    return selected


def _list_rows(repairs: Sequence[_Repair]) -> list[int]:
    return [row for repair in repairs for row in repair.cells["row"]]


def _match_sources(names: Sequence[str], dataset: Dataset) -> np.ndarray:
    assert dataset.schema.group is not None
    encoded, selected = dataset.encode_text(dataset.schema.group), set(names)
    return encoded.broadcast_to_rows([name in selected for name in encoded.values], False)


def _find_source_cells(
    model: ResidualModel, repair: _Repair, rows: Dataset
) -> tuple[np.ndarray, np.ndarray]:
    """Return the row numbers and values of all the cells of the repair's source in `rows`."""
    values = rows.get_unflagged_values(model.axes[repair.axis_index].column)
    mask = _match_sources([repair.source], rows) & np.isfinite(values)
    mask &= repair.conversion(values) != values
    return rows.row_numbers[mask], values[mask]


def _build_block(model: ResidualModel, repair: _Repair, rows: Dataset | None) -> CellBlock:
    column, cells = model.axes[repair.axis_index].column, repair.cells
    if rows is None or rows.schema.group is None or not repair.source:
        row_numbers, values = cells["row"].to_numpy(), cells["value"].to_numpy()
        return build_unit_block(column, row_numbers, values, repair.conversion)
    return replace(
        build_unit_block(column, *_find_source_cells(model, repair, rows), repair.conversion),
        rule=_SOURCE_RULE,
        hypothesis=f"{column.label} from {repair.source} fits the table only in another unit.",
        related_columns=[rows.schema.group],
    )
