"""Tests of whether rounding or stated uncertainty explains the difference between two sides."""

from collections.abc import Callable, Sequence

import numpy as np

from curator._utils.parallel import parallel_map
from curator.core.dataset import Dataset
from curator.core.schema import BoundColumn
from curator.expressions.scope import Scope

type DifferenceFunction = Callable[[Scope], tuple[np.ndarray, np.ndarray]]
_BOUNDARY_MARGIN = 1e-6  # relative; decides whether intervals that only touch overlap
_BLOCK_ROW_COUNT = 1 << 16  # a block's temporaries stay in the processor's cache


def is_within_rounding(
    scope: Scope, names: Sequence[str], compute_difference: DifferenceFunction
) -> np.ndarray:
    """Return a mask of the rows whose difference the rounding of columns `names` explains.

    Each input is set to the end of its interval that reduces the difference. It has one value
    in all its occurrences, which interval arithmetic would not ensure.
    """
    columns = _list_inexact_columns(scope, names)
    difference, _ = compute_difference(scope)
    sign = np.sign(difference)
    # 1 and 2 touch at 1.5 and are not equal; but an exact 0.125 may be printed as 0.12 or 0.13.
    scale = 1 + _BOUNDARY_MARGIN if len(columns) == 1 else 1 - _BOUNDARY_MARGIN
    corner = {}
    for column in columns:
        values, margin = scope.get_values(column), scope.get_uncertainties(column) * scale
        upper_difference, lower_difference = (
            np.fmin(
                sign * compute_difference(scope.with_values({column: values + shift}))[0], np.inf
            )
            for shift in (margin, -margin)
        )
        best_shift = np.where(upper_difference < lower_difference, margin, -margin)
        corner[column] = values + np.where(
            np.minimum(upper_difference, lower_difference) <= np.abs(difference), best_shift, 0
        )
    min_difference, allowance = compute_difference(scope.with_values(corner))
    return sign * min_difference <= allowance


def is_within_rounding_in_blocks(
    scope: Scope, names: Sequence[str], compute_difference: DifferenceFunction
) -> np.ndarray:
    """Like `is_within_rounding`, in threads. `compute_difference` must not read whole columns."""
    if len(scope) <= _BLOCK_ROW_COUNT:
        return is_within_rounding(scope, names, compute_difference)
    # The blocks inherit these, so the text of each column is requested once.
    parallel_map(scope.get_uncertainties, _list_inexact_columns(scope, names), len(scope))
    blocks = np.array_split(np.arange(len(scope)), len(scope) // _BLOCK_ROW_COUNT + 1)
    masks = parallel_map(
        lambda block: is_within_rounding(scope.select_rows(block), names, compute_difference),
        blocks,
        len(scope),
    )
    return np.concatenate(masks)


def _list_inexact_columns(scope: Scope, names: Sequence[str]) -> list[BoundColumn]:
    columns = dict.fromkeys(map(scope.get_column, names))
    return [column for column in columns if column.type not in ("int", "formula", "bool")]


def get_stated_uncertainties(
    dataset: Dataset, column: BoundColumn, row_indices: np.ndarray
) -> np.ndarray:
    """Return the uncertainty that each cell of a pack's column states, and 0 for other cells."""
    uncertainties = np.zeros(len(row_indices))
    changes = dataset.changes.get(column.index)
    if changes is None or not (column.is_numeric and column.spec and column.spec.location.is_pack):
        return uncertainties
    # A cell that states an uncertainty has been rewritten without it.
    if len(indices := np.flatnonzero(np.isin(dataset.row_numbers[row_indices], changes.index))):
        margins = dataset.get_uncertainties(column, row_indices[indices])
        half_steps = np.nan_to_num(dataset.get_resolutions(column, row_indices[indices])) / 2
        uncertainties[indices] = np.where(margins > half_steps, margins, 0)
    return uncertainties


def find_within_uncertainty(
    scope: Scope, indices: np.ndarray, names: Sequence[str], compute_difference: DifferenceFunction
) -> np.ndarray:
    """Return those of `indices` at which the cells' stated uncertainties explain the difference."""
    row_indices = indices if scope.indices is None else scope.indices[indices]
    margins = {
        column: np.zeros(len(indices))
        if column in scope.overrides
        else get_stated_uncertainties(scope.dataset, column, row_indices)
        for column in map(scope.get_column, names)
    }
    is_uncertain = np.any([np.zeros(len(indices)), *margins.values()], axis=0)
    if not len(indices := indices[is_uncertain]):
        return indices
    subset = scope.select_rows(indices)
    numeric_names = [name for name in names if scope.get_column(name).is_numeric]
    for column in map(scope.get_column, numeric_names):
        subset = subset.with_cells(column, subset.get_values(column), margins[column][is_uncertain])
    return indices[is_within_rounding(subset, numeric_names, compute_difference)]


def find_tolerated_cells(
    dataset: Dataset, column: BoundColumn, row_indices: np.ndarray
) -> np.ndarray:
    """Return those of `row_indices` whose value is in range within its stated uncertainty."""
    margins = get_stated_uncertainties(dataset, column, row_indices) * (1 + _BOUNDARY_MARGIN)
    values, allowed = dataset.get_values(column)[row_indices], column.allowed_range
    is_range_reached = (values - margins <= allowed.high) & (values + margins >= allowed.low)
    return row_indices[(margins > 0) & is_range_reached & ~allowed.contains(values)]
