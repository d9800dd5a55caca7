"""Converts failing cells to findings according to a rule's `on_fail`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from curator.config.rule_spec import OnFail
from curator.core.dataset import Dataset
from curator.core.findings import BLANK, FLAG, REJECT, REPAIR, Findings
from curator.core.schema import BoundColumn


def build_failure_findings(
    dataset: Dataset,
    column: BoundColumn | None,
    indices: np.ndarray | Sequence[int],
    on_fail: OnFail,
    **details: Any,
) -> Findings:
    """Call `Dataset.build_findings` with the outcome that `on_fail` selects.

    A row is rejected if its cell cannot be blanked, or has no suggestion to repair it with.
    """
    column = None if column and column.mixture else column  # A derived formula has no cell.
    if on_fail == "flag":
        return dataset.build_findings(column, indices, FLAG, **details)
    if on_fail == "blank" and column is not None and (column.spec is None or column.spec.nullable):
        return dataset.build_findings(column, indices, BLANK, **details)
    rejected = dataset.build_findings(column, indices, REJECT, **details)
    if on_fail != "repair" or column is None:
        return rejected
    repaired = dataset.build_findings(
        column, indices, REPAIR, new=details.get("suggestion"), **details
    )
    return repaired.filter(repaired.lines["new"].is_valid()) + rejected.filter(
        rejected.lines["suggestion"].is_null()
    )
