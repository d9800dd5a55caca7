"""Verifies what `reject`, `blank` and `repair` guarantee of a clean table.

The exported pandera schema has the same predicates. A run evaluates them without importing it.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np

from curator._utils.masks import find_true_indices
from curator._utils.parallel import parallel_map
from curator.checks.rule import Rule
from curator.chemistry import check_curated_formulas
from curator.core.dataset import NO_INDICES, Dataset
from curator.core.schema import BoundColumn, BoundSchema
from curator.errors import CuratorError
from curator.expressions.rounding import find_tolerated_cells
from curator.tables.booleans import parse_boolean


def validate_output(dataset: Dataset) -> None:
    """Raise CuratorError if a kept row fails a constraint. A `keep` decision exempts its row."""
    schema = dataset.schema
    is_validated = dataset.kept.copy()
    is_validated[np.isin(dataset.row_numbers, schema.resolved_decisions.exempt_rows)] = False

    def validate_constraint(constraint: BoundColumn | Rule) -> None:
        if isinstance(constraint, Rule):
            is_valid = constraint.find_valid_rows(dataset)
            indices = NO_INDICES if is_valid is None else find_true_indices(~is_valid)
        elif constraint.is_numeric and constraint.is_declared:
            indices = _find_invalid_numbers(dataset, constraint, is_validated)
        else:
            indices = _find_invalid_texts(dataset, constraint)
        if len(indices := indices[is_validated[indices]]):
            raise CuratorError(
                "The clean table fails its own schema, so nothing was written: "
                f"`{constraint.name}` does not hold in row {dataset.row_numbers[indices[0]]}.",
                "This is a bug in curator; please report it.",
            )

    constraints: list[BoundColumn | Rule] = [
        *(cast(Rule, rule) for rule in schema.rules if rule.on_fail != "flag"),
        *(column for column in schema.columns if column.spec and column.spec.on_fail != "flag"),
    ]
    # Parsing formulas holds the GIL, and only the main thread may give it to worker processes.
    has_formulas = any(getattr(constraint, "type", "") == "formula" for constraint in constraints)
    parallel_map(validate_constraint, constraints, 0 if has_formulas else len(dataset))


def _find_invalid_numbers(
    dataset: Dataset, column: BoundColumn, is_validated: np.ndarray
) -> np.ndarray:
    """Return the indices of the cells that are no number in range, and no allowed empty cell."""
    assert column.spec is not None
    values, unparsed_indices = dataset.get_parsed_numbers(column)
    unparsed_indices = unparsed_indices[is_validated[unparsed_indices]]
    # Until its unit is known, a cell that states one is left as it is.
    if column.is_unit_known and len(unparsed_indices):
        values = values.copy()
        values[unparsed_indices] = list(
            map(_parse_float, dataset.get_text(column, unparsed_indices).to_pylist())
        )
    indices = column.find_invalid_indices(values)
    indices = indices[is_validated[indices]]
    if column.spec.nullable:
        indices = indices[~np.isnan(values[indices])]
    if not len(indices):
        return indices
    # They are in range by an uncertainty that the clean table no longer states.
    return np.setdiff1d(indices, find_tolerated_cells(dataset, column, indices))


def _parse_float(text: str) -> float:
    """Return the value of `text`: NaN if it is blank, and infinity, in no range, if no number."""
    try:
        return float(text.strip() or "nan")
    except ValueError:
        return np.inf


def _find_invalid_texts(dataset: Dataset, column: BoundColumn) -> np.ndarray:
    assert column.spec is not None
    predicate = get_text_predicate(dataset.schema, column)
    if predicate is None and column.spec.nullable:
        return NO_INDICES
    encoded = dataset.encode_text(column)
    texts = list(encoded.values)
    is_valid = np.array(predicate(texts) if predicate else np.ones(len(texts)), bool)
    return np.flatnonzero(~np.append(is_valid, column.spec.nullable)[encoded.codes])


def get_text_predicate(
    schema: BoundSchema, column: BoundColumn
) -> Callable[[list[str]], list[Any]] | None:
    """Return the function that tests the distinct texts of a non-numeric column, if any."""
    spec = column.spec
    assert spec is not None
    if spec.values is not None:
        return partial(_check_categories, set(spec.values))
    if spec.has_text_format:
        return partial(_check_text_formats, column)
    if spec.type == "bool":
        return _check_booleans
    if spec.type == "formula" and "flag" not in spec.on_refusal.values():
        return partial(check_curated_formulas, schema.ruleset.aliases, column.header)
    return None


def _check_categories(allowed: set[str], texts: list[str]) -> list[bool]:
    return [text in allowed or text.removesuffix(".0") in allowed for text in texts]


def _check_text_formats(column: BoundColumn, texts: list[str]) -> list[bool]:
    from curator.checks.identifiers.declared import find_declared_problem

    return [find_declared_problem(column, text) is None for text in texts]


def _check_booleans(texts: list[str]) -> list[bool]:
    return [parse_boolean(text) is not None for text in texts]
