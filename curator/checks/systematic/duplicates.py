"""Detection of rows that repeat an earlier row, with or without their identifiers."""

from collections.abc import Sequence

import numpy as np

from curator.checks.base import GroupCheck
from curator.checks.groups import find_grouped_indices, get_first_indices
from curator.core.dataset import Dataset
from curator.core.findings import FLAG, NO_FINDINGS, NOTE, Findings
from curator.core.schema import BoundColumn, BoundSchema

_RULE = "duplicate-row"
_KEY_COLUMN_COUNT = 3  # most varied columns, by which candidate rows are grouped
_MAX_CANDIDATE_FRACTION = 0.1  # of rows that share their key columns by chance
_MAX_FLAG_CHANCE_COUNT = 0.2  # equal row pairs expected by chance; above it, only notes
_MAX_CHANCE_COUNT = 10  # the same expectation, above which the check is skipped
_CHARACTER_MATCH_PROBABILITY = 0.2  # per character, for a column with no observed repeat
_MIN_MATCH_PROBABILITY = 1e-9  # lower bound for one column


class DuplicateRowCheck(GroupCheck):
    stage = "relation"

    def __init__(self, schema: BoundSchema) -> None:
        self.content_columns = [column for column in schema.columns if not column.is_identifier]
        probabilities = {
            column: _estimate_match_probability(column) for column in self.content_columns
        }
        # Equal rows are equal in the most varied columns, and few others are.
        ranked = sorted(probabilities, key=probabilities.__getitem__)
        # Formulas are slow to compare, so other columns are preferred if they leave few candidates.
        others = [column for column in ranked if column.type != "formula"][:_KEY_COLUMN_COUNT]
        candidate_fraction = schema.row_count * np.prod([probabilities[key] for key in others])
        is_selective = others and candidate_fraction < _MAX_CANDIDATE_FRACTION
        self.key_columns = others if is_selective else ranked[:_KEY_COLUMN_COUNT]
        pair_count = schema.row_count**2 / 2
        self.chance_pair_count = pair_count * float(np.prod(list(probabilities.values())))

    @property
    def is_informative(self) -> bool:
        """Whether equal rows are evidence of an error; a few coarse columns repeat by chance."""
        return len(self.content_columns) > 1 and self.chance_pair_count < _MAX_CHANCE_COUNT

    def get_key_columns(self, schema: BoundSchema) -> Sequence[BoundColumn]:
        return self.key_columns

    def check_rows(self, dataset: Dataset) -> Findings:
        key_codes = dataset.get_group_codes(self.key_columns, missing_matches=True)
        if not len(candidate_indices := find_grouped_indices(key_codes)):
            return NO_FINDINGS
        candidates, schema = dataset.take(candidate_indices), dataset.schema
        is_filled = [candidates.encode_values(column).codes >= 0 for column in self.content_columns]
        filled_counts = np.sum(is_filled, axis=0)
        first_same_content, first_identical = (
            get_first_indices(candidates.get_group_codes(columns, missing_matches=True))
            for columns in (self.content_columns, schema.columns)
        )
        row_indices = np.arange(len(candidates))
        is_identical = first_identical != row_indices
        first_indices = np.where(is_identical, first_identical, first_same_content)
        is_duplicate = (first_indices != row_indices) & (filled_counts > 1)
        # Mostly empty rows have little in which to differ.
        is_certain = filled_counts > len(self.content_columns) / 2
        is_certain &= self.chance_pair_count < _MAX_FLAG_CHANCE_COUNT
        if schema.group is not None:
            sources = candidates.encode_text(schema.group).codes
            is_certain &= is_identical | (sources == sources[first_same_content])
        labels = " or ".join(column.label for column in schema.columns if column.is_identifier)
        return Findings.concat(
            candidates.build_findings(
                None,
                indices := np.flatnonzero(mask & is_duplicate & (is_certain == (outcome is FLAG))),
                outcome,
                stage=self.stage,
                rule=_RULE,
                message=[
                    f"The row repeats row {row}{qualifier}: entered twice? Drop it if so."
                    for row in candidates.row_numbers[first_indices[indices]]
                ],
                related=[{"rows": [row]} for row in candidates.row_numbers[first_indices[indices]]],
            )
            for mask, qualifier in ((is_identical, ""), (~is_identical, f" in all but {labels}"))
            for outcome in (FLAG, NOTE)
        )


def _estimate_match_probability(column: BoundColumn) -> float:
    """Estimate the probability that two rows agree in `column`, from text length if none do."""
    text = column.examples.get_text()
    if len(text) < 2:
        return 1.0
    value_counts = text.value_counts()
    counts = value_counts.field("counts").to_numpy()
    observed = float((counts * (counts - 1)).sum()) / (len(text) * (len(text) - 1))
    from_length = _CHARACTER_MATCH_PROBABILITY ** len(value_counts[0]["values"].as_py())
    return max(observed, min(from_length, 1 / len(text) ** 2), _MIN_MATCH_PROBABILITY)
