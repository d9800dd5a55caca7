"""Operations on dictionary-encoded columns, computed once per distinct value."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from curator.core.dataset import EncodedColumn
from curator.expressions.quantities import TruthMasks


def map_distinct(function: Callable[..., Any], arguments: Sequence[EncodedColumn]) -> EncodedColumn:
    """Call `function` once per distinct combination of values; a missing value gives None."""
    combined = np.zeros(len(arguments[0].codes), np.int64)
    for codes, values in arguments:
        combined, distinct = pd.factorize(combined * (len(values) + 1) + codes + 1)
    example_indices = np.empty(len(distinct), np.int64)
    example_indices[combined] = np.arange(len(combined))
    columns = [
        [values[code] if code >= 0 else None for code in codes[example_indices].tolist()]
        for codes, values in arguments
    ]
    results = [None if None in row else function(*row) for row in zip(*columns, strict=True)]
    return EncodedColumn(combined, results)


def get_missing_mask(encoded: EncodedColumn) -> np.ndarray:
    return encoded.broadcast_to_rows([value is None for value in encoded.values], True)


def fill_missing(encoded: EncodedColumn, fallback: EncodedColumn) -> EncodedColumn:
    """Return `encoded` with each missing value taken from the same row of `fallback`."""
    fallback_codes = np.where(fallback.codes < 0, -1, fallback.codes + len(encoded.values))
    codes = np.where(get_missing_mask(encoded), fallback_codes, encoded.codes)
    return EncodedColumn(codes, [*encoded.values, *fallback.values])


def map_predicate(predicate: Callable[..., Any], arguments: Sequence[EncodedColumn]) -> TruthMasks:
    """Apply `predicate` as `map_distinct` does; rows whose result is None are not evaluated."""
    results = map_distinct(predicate, arguments)
    holds = results.broadcast_to_rows(list(map(bool, results.values)), False)
    return TruthMasks.from_known(holds, ~get_missing_mask(results))
