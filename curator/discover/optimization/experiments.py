"""Measured and unmeasured rows of a table, and the feature space that the search explores."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from curator._utils.parallel import parallel_map
from curator.discover.descriptors import Names
from curator.discover.messages import format_exclusion_notes
from curator.errors import InputError
from curator.learn.estimators.scaling import Scaler
from curator.learn.features.columns import find_unparsed_cells
from curator.learn.features.feature_matrix import FeatureMatrix, FeatureSpec, build_features
from curator.learn.selection.target import (
    NOT_A_NUMBER,
    read_target,
    resolve_target_header,
    spans_decades,
)
from curator.source import Source

MIN_MEASURED_ROWS = 3  # to estimate a mean, an amplitude and a trend
FEATURE_DECIMALS = 9  # features that differ only by rounding error compare equal


@dataclass(frozen=True)
class Experiments:
    source: Source
    target: str
    sign: int  # 1 to maximize, -1 to minimize
    features: FeatureMatrix
    measured: pd.Series  # the target of each row that has a target and features
    unmeasured_rows: pd.Index
    notes: list[str]
    log: bool  # whether the model learns the base-10 logarithm of `measured`

    def compute_objective(self, measured: pd.Series) -> pd.Series:
        """Return the quantity that the model learns and the search maximizes."""
        return self.sign * (np.log10(measured) if self.log else measured)

    @property
    def superlative(self) -> str:
        return "highest" if self.sign > 0 else "lowest"


def read_experiments(
    source: Source,
    target: str | None,
    maximize: bool | str,
    minimize: bool | str,
    *,
    formula: str | None = None,
    features: Names | None = None,
    encoding: str | None = None,
    **options: Any,
) -> Experiments:
    """Resolve the target and goal, build features, and split rows by whether they are measured."""
    if bool(maximize) == bool(minimize):
        raise InputError("The search needs one goal.", "Give `maximize=` or `minimize=`.")
    names = [name for name in (target, maximize, minimize) if isinstance(name, str)]
    headers = {resolve_target_header(source, name) for name in names}
    if len(headers) > 1:
        raise InputError("The search takes one target.", "For several, use `screen`.")
    header = headers.pop() if headers else resolve_target_header(source, None)
    target_column = read_target(source, header, "regression")
    values = target_column.values
    if not (formula or options.get("structure")):
        formula = source.formula
    encoding = encoding or ("moments" if formula else None)
    matrix = build_features(
        source,
        exclude=[header],
        formula=formula,
        features=features,
        encoding=encoding,
        targets=[target_column.recorded],
        **options,
    )
    measured = values[values.index.isin(matrix.frame.index)]
    if len(measured) < MIN_MEASURED_ROWS or measured.nunique() < 2:
        problem = f"`{header}` needs at least {MIN_MEASURED_ROWS} measured values, not all equal."
        raise InputError(problem, "Measure a few dissimilar candidates first.", source.name)
    # A bound such as `>3000` is neither a measurement nor a candidate.
    unparsed = dict.fromkeys(find_unparsed_cells(source, header).index, NOT_A_NUMBER)
    empty_rows = source.frame.index.difference([*values.index, *unparsed])
    notes = [
        *matrix.notes,
        *matrix.warnings,
        *format_exclusion_notes(unparsed | matrix.excluded_rows | source.unparsed_cells),
    ]
    unmeasured_rows = matrix.frame.index.intersection(empty_rows)
    return Experiments(
        source,
        header,
        1 if maximize else -1,
        matrix,
        measured,
        unmeasured_rows,
        notes,
        spans_decades(measured),
    )


def build_search_space(frame: pd.DataFrame, spec: FeatureSpec) -> np.ndarray:
    """Scale features to total variance 1, split equally between the encoding and the columns.

    Encoded features are rank-transformed. Otherwise a few compounds of extreme elements lie far
    from the rest, and the search spends its first experiments on them.
    """
    column_count = len(spec.numbers) + sum(map(len, spec.categories.values()))
    encoded, columns = np.hsplit(frame.to_numpy(), [frame.shape[1] - column_count])
    if encoded.size:
        encoded = np.column_stack(parallel_map(_rank_values, encoded.T, encoded.size))
    space = np.hstack(
        [Scaler().fit(block).transform(block) for block in (encoded, columns) if block.size]
    )
    space = space[:, np.ptp(space, axis=0) > 0]
    if not space.size:
        raise InputError("Every row has the same features.", "Name others with `features=`.")
    return space / np.sqrt(space.var(axis=0).sum())


def _rank_values(values: np.ndarray) -> np.ndarray:
    """Return average ranks like `scipy.stats.rankdata`, whose stable sort is thrice as slow."""
    values = values.round(FEATURE_DECIMALS)
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.where(np.isnan(values), np.nan, (counts.cumsum() - (counts - 1) / 2)[inverse])
