"""Selects the findings that keep a value from voting."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from curator.checks.cells.spellings import LIMITS_RULE
from curator.core.dataset import Dataset
from curator.core.schema import BoundColumn

# Unusual is not wrong: an outlier of a run still votes. Copies are counted by the merge itself.
_IGNORED_RULES = frozenset(
    {"boxplot", "adjusted-boxplot", "cell-finder", "similar-samples", "iforest", "ocsvm", "lof"}
    | {"knn", "mcd", "category-variant", "duplicate-row", "copied-values"}
)
_ROW = 0  # the column number of a finding on a whole row


class Failures:
    """The reasons of a source's failed cells. A rejection fails every cell of its row."""

    def __init__(
        self, dataset: Dataset, lines: pa.Table, is_recovered: Callable[[BoundColumn, str], bool]
    ) -> None:
        """`is_recovered` tells whether the merge reads a cell that curation could not."""
        self.dataset = dataset
        is_relevant = pc.or_(
            pc.not_equal(lines["severity"], "info"), pc.equal(lines["rule"], LIMITS_RULE)
        )
        fields = ["row", "column_number", "stage", "rule", "action", "old", "message", "related"]
        frame = lines.select(fields).filter(is_relevant).to_pandas().dropna(subset="row")
        is_ignored = frame["rule"].isin(_IGNORED_RULES - dataset.schema.ruleset.rules.keys())
        # A doubtful or variable formula aligns as written.
        is_ignored |= (frame["stage"] == "formula") & (frame["action"] == "flagged")
        frame = frame[~is_ignored & (frame["action"] != "corrected")]
        frame["column_number"] = frame["column_number"].fillna(_ROW).astype(int)
        columns = dataset.schema.columns
        is_format_only = [
            stage == "value" and action != "blanked" and is_recovered(columns[number - 1], old)
            if number != _ROW and isinstance(old, str)
            else False
            for number, stage, action, old in zip(
                *(frame[key].tolist() for key in ("column_number", "stage", "action", "old")),
                strict=True,
            )
        ]
        self.frame = frame[~np.array(is_format_only, bool)]

    def get_blanked_indices(self, column: BoundColumn) -> np.ndarray:
        frame = self.frame
        is_blanked = (frame["column_number"] == column.index + 1) & (frame["action"] == "blanked")
        return self.dataset.get_row_indices(frame["row"][is_blanked])

    def get_reasons(self, columns: list[BoundColumn]) -> np.ndarray:
        """Return for each row why it or a cell of `columns` failed, or an empty text."""
        frame, headers = self.frame, {column.header for column in columns}
        is_selected = frame["column_number"].isin([column.index + 1 for column in columns])
        # A failed equation with no single cause names its operands in `related`.
        related = frame["related"][frame["column_number"] == _ROW]
        is_operand = pd.Series(
            [
                bool(item) and item["columns"] is not None and bool(headers & set(item["columns"]))
                for item in related
            ],
            related.index,
            dtype=bool,
        )
        is_selected |= is_operand.reindex(frame.index, fill_value=False)
        selected = pd.concat([frame[is_selected], frame[frame["action"] == "rejected"]])
        selected = selected.drop_duplicates("row")
        prefixes = np.where(selected["rule"] == LIMITS_RULE, "unreadable: ", "failed: ")
        reasons = np.full(len(self.dataset), "", object)
        messages = prefixes.astype(object) + selected["message"].to_numpy(object)
        reasons[self.dataset.get_row_indices(selected["row"])] = messages
        return reasons
