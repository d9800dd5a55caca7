"""Repair suggestions for out-of-range values, from equations or the column's distribution."""

import numpy as np

from curator.checks.localization.neighbors import NeighborValues, estimate_linear_threshold
from curator.checks.localization.repair_solver import TOLERANCE_PER_RESIDUAL, RepairSolver
from curator.checks.relations.equations import EquationRule
from curator.core.dataset import Dataset
from curator.core.schema import BoundColumn
from curator.expressions.scope import Scope
from curator.numerics.entry_errors import PLACEHOLDERS

_QUANTILES = np.linspace(0.03, 0.97, 9)  # of the valid values; they stand in for neighbors
_BATCH_SIZE = 5_000  # rows solved at once, which bounds memory
_MIN_VALID_FRACTION = 0.6  # of a column; below it, the unit or the rule is wrong, not the cell
_MIN_BANDWIDTH = 0.02  # log units, for a nearly constant column


def suggest_range_repairs(
    dataset: Dataset, column: BoundColumn, indices: np.ndarray
) -> tuple[list[str | None], list[str]]:
    """Return a suggestion (or None) and a message suffix for each cell at `indices`."""
    examples = column.example_values
    valid = examples[column.allowed_range.contains(examples)]
    suggestions: list[str | None] = [None] * len(indices)
    hints = [""] * len(indices)
    if len(valid) < max(2, _MIN_VALID_FRACTION * np.isfinite(examples).sum()):
        return suggestions, hints
    values = dataset.get_values(column)[indices]
    for start in range(0, len(indices), _BATCH_SIZE):
        batch = slice(start, start + _BATCH_SIZE)
        suggestions[batch], hints[batch] = _suggest_batch(dataset, column, indices[batch], valid)
    for index in np.flatnonzero(np.isin(values, list(PLACEHOLDERS))).tolist():
        if suggestions[index] is None:
            hints[index] = " If it stands for unknown, list it under `missing`."
    return suggestions, hints


def _suggest_batch(
    dataset: Dataset, column: BoundColumn, indices: np.ndarray, valid: np.ndarray
) -> tuple[list[str | None], list[str]]:
    schema, scope = dataset.schema, Scope(dataset, indices)
    rules = [
        (rule, rule.evaluate_rows(scope))
        for rule in schema.rules
        if isinstance(rule, EquationRule) and column in rule.get_operands(schema)
    ]
    linear_threshold = estimate_linear_threshold(valid)
    quantiles = np.quantile(valid, _QUANTILES)
    bandwidth = max(
        float(np.ptp(np.arcsinh(quantiles / linear_threshold))) / len(quantiles), _MIN_BANDWIDTH
    )
    solver = RepairSolver(
        dataset,
        column,
        indices,
        rules,
        {rule.name: rule.tolerance.relative / TOLERANCE_PER_RESIDUAL for rule, _ in rules},
    )
    estimates = solver.estimate_repairs(
        NeighborValues(
            np.broadcast_to(quantiles, (len(indices), len(quantiles))),
            linear_threshold,
            bandwidth,
            bandwidth,
        )
    )
    fails_equation = np.any(
        [np.zeros(len(indices), bool), *(truth.fails for _, truth in rules)], axis=0
    )
    is_usable = (
        (estimates.weight > 0)
        & ~estimates.is_propagated
        & (fails_equation | ~np.isin(solver.observed, list(PLACEHOLDERS)))
    )
    suggestions = solver.format_values(np.where(is_usable, estimates.value, np.nan))
    return suggestions, [
        f"{f' {entry_error[0].upper()}{entry_error[1:]}?' if entry_error else ''} Suggested {text}."
        if text
        else ""
        for text, entry_error in zip(suggestions, estimates.entry_error, strict=True)
    ]
