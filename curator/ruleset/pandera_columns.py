"""Builds pandera checks for what `reject`, `blank` and `repair` guarantee of a clean table."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pandera.pandas as pandera

from curator.core.schema import BoundColumn, BoundSchema
from curator.ruleset.output_validation import get_text_predicate
from curator.tables.table import Column


def build_column(schema: BoundSchema, column: BoundColumn, name: Any = None) -> pandera.Column:
    spec = column.spec
    assert spec is not None
    parameters: dict[str, Any] = {
        "name": name,
        "required": spec.required,
        "description": spec.description,
    }
    if spec.on_fail == "flag":
        return pandera.Column(nullable=True, **parameters)
    if column.is_numeric and column.is_declared:
        return pandera.Column(
            float, [build_number_check(column)], nullable=spec.nullable, coerce=True, **parameters
        )
    predicate = get_text_predicate(schema, column)
    checks = (
        [pandera.Check(partial(_check_distinct_texts, predicate), name=str(spec.type))]
        if predicate
        else []
    )
    return pandera.Column(checks=checks, nullable=spec.nullable, **parameters)


def build_number_check(column: BoundColumn) -> pandera.Check:
    name = f"{column.type} in {column.allowed_range}"
    return pandera.Check(partial(check_numbers, column), name=name, ignore_na=False)


def check_numbers(column: BoundColumn, cells: pd.Series) -> pd.Series | bool:
    """Return the mask of `cells` that are missing or valid for `column`, or True if all are."""
    values = cells.to_numpy(float, na_value=np.nan)
    invalid_indices = column.find_invalid_indices(values)
    if not len(invalid_indices := invalid_indices[~np.isnan(values[invalid_indices])]):
        return True
    return pd.Series(~np.isin(np.arange(len(cells)), invalid_indices), cells.index)


def _check_distinct_texts(
    predicate: Callable[[list[str]], list[Any]], cells: pd.Series
) -> pd.Series:
    """Apply `predicate` to the distinct texts of `cells`. Empty cells pass."""
    codes, texts = pd.factorize(pd.Series(Column("", cells).get_text(), dtype="str").str.strip())
    is_valid = [
        bool(result) or not text
        for text, result in zip(texts, predicate(texts.tolist()), strict=True)
    ]
    return pd.Series(np.array(is_valid, bool)[codes], cells.index)
