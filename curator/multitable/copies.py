"""Finds the values that repeat one measurement, within a paper or across tables."""

import numpy as np
import pandas as pd

from curator.numerics.precision import compute_shortest_resolutions

_MIN_ROUNDED_DIGITS = 3  # significant digits for a value to count as the rounding of another
_ROUNDING_MARGIN = 1e-9  # relative; absorbs floating-point error


def find_originals(votes: pd.DataFrame) -> np.ndarray:
    """Return for each value the index of the value that votes for it, which may be itself.

    `votes` is sorted by `row` and `value`. It also has the codes `table` and `paper` (-1 if
    unknown), and `has_doi`. Equal values of two tables are one measurement unless their DOIs
    differ. Equal values of one table are one measurement only if they share a paper.
    """
    originals = np.arange(len(votes))
    if votes["table"].nunique() == 1 and (votes["paper"] < 0).all():
        return originals
    frame = votes[["table", "paper", "has_doi"]].assign(
        cluster=_cluster_equal_values(votes["row"].to_numpy(), votes["value"].to_numpy()),
        index=originals,
    )
    frame = frame[frame["cluster"].duplicated(keep=False)]
    frame = frame.sort_values(["cluster", "table", "index"])

    def link_to_first(subset: pd.DataFrame, keys: list[str]) -> None:
        originals[subset["index"]] = subset.groupby(keys)["index"].transform("first")

    link_to_first(frame[frame["paper"] >= 0], ["cluster", "table", "paper"])
    frame = frame[originals[frame["index"]] == frame["index"]]
    link_to_first(frame[frame["has_doi"]], ["cluster", "paper"])
    # A cluster holds as many measurements as it has DOIs, or as one table lists, if that is more.
    # Numbering each table's values after its DOIs pairs the rest with those of the other tables.
    cited = frame[frame["has_doi"] & (originals[frame["index"]] == frame["index"])]
    cited = cited.assign(slot=cited.groupby("cluster").cumcount())
    by_table = frame.groupby(["cluster", "table"])["has_doi"]
    uncited = frame.assign(slot=by_table.transform("sum"))[~frame["has_doi"]]
    uncited["slot"] += uncited.groupby(["cluster", "table"]).cumcount()
    link_to_first(pd.concat([cited, uncited]), ["cluster", "slot"])
    return originals[originals]


def _cluster_equal_values(rows: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return a code for each run of values in which one is the next one, perhaps rounded."""
    codes, distinct = pd.factorize(values)
    resolutions = compute_shortest_resolutions(distinct)[codes]
    coarser = np.maximum(resolutions[1:], resolutions[:-1])
    magnitudes = np.minimum(np.abs(values[1:]), np.abs(values[:-1]))
    is_precise = magnitudes >= coarser * (10 ** (_MIN_ROUNDED_DIGITS - 1) - 1 / 2)
    allowances = np.where(is_precise, coarser / 2, 0) + _ROUNDING_MARGIN * magnitudes
    is_equal = (rows[1:] == rows[:-1]) & (np.diff(values) <= allowances)
    return np.append(0, np.cumsum(~is_equal))
