"""Decisions indexed by row number, used to suppress the findings that they resolve."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from curator.core.findings import NO_FINDINGS, Findings, get_column_rule_key

WHOLE_TABLE = 0  # the row number of table-level decisions
DECISION_USED_KEY = "decision used"  # count key, paired with the decision's index in its file
# A row with too many fields cannot be kept without data loss.
UNKEEPABLE_RULES = ("ragged-row",)


class RowDecision(NamedTuple):
    decision_index: int
    kind: str  # "keep", "set" or "drop"
    rule: str | None = None
    column_number: int | None = None
    header: str | None = None

    def resolves_finding(self, finding: dict[str, Any], is_statistical: bool) -> bool:
        if self.kind == "drop":
            return True
        is_same_cell = (
            self.column_number is not None and finding["column_number"] == self.column_number
        )
        if self.kind == "set":
            return is_same_cell and (finding["stage"] == "sample" or _is_note(finding))
        if finding["rule"] in UNKEEPABLE_RULES:
            return False
        is_same_rule = self.rule in (finding["rule"], None)
        if finding["severity"] == "info" and finding["new"] is not None:
            return is_same_cell and finding["rule"] == self.rule
        if finding["row"] is None:
            return is_same_rule and (is_same_cell or self.column_number is None)
        if is_same_cell:
            return True
        # An equation is one finding whichever cell it names; other rules report each cell.
        is_row_level = finding["stage"] == "relation" and not is_statistical
        if is_same_rule and (self.column_number is None or (self.rule and is_row_level)):
            return True
        # The kept cell may also make its row, or another cell in it, an outlier.
        is_side_effect = finding["column"] is None or (
            is_statistical and finding["rule"] == self.rule
        )
        return is_side_effect and self.header in ((finding["related"] or {}).get("columns") or ())


def _is_note(finding: dict[str, Any]) -> bool:
    return finding["severity"] == "info" and finding["action"] == "flagged"


@dataclass
class ResolvedDecisions:
    by_row: dict[int, list[RowDecision]] = field(default_factory=dict)
    statistical_rules: frozenset[str] = frozenset()

    @property
    def exempt_rows(self) -> list[int]:
        """The numbers of the rows with a `keep` decision, which may violate the rules."""
        return [
            row
            for row, decisions in self.by_row.items()
            if any(decision.kind == "keep" for decision in decisions)
        ]

    def remove_resolved(self, findings: Findings) -> Findings:
        return self.split_findings(findings)[0]

    def split_findings(self, findings: Findings) -> tuple[Findings, Findings]:
        """Return the unresolved and the resolved findings. The latter no longer count as
        failed."""
        if not self.by_row:
            return findings, NO_FINDINGS
        row_numbers = findings.lines["row"].fill_null(WHOLE_TABLE).to_numpy()
        is_unresolved, counts = ~np.isin(row_numbers, list(self.by_row)), Counter(findings.counts)
        decided_indices = np.flatnonzero(~is_unresolved)
        for index, finding in zip(
            decided_indices, findings.lines.take(decided_indices).to_pylist(), strict=True
        ):
            is_statistical = (
                finding["stage"] == "sample"
                or finding["rule"] in self.statistical_rules
                or _is_note(finding)
            )
            resolving = [
                decision
                for decision in self.by_row[row_numbers[index]]
                if decision.resolves_finding(finding, is_statistical)
            ]
            is_unresolved[index] = finding["stage"] == "review" or not resolving
            if not is_unresolved[index]:
                counts.update(
                    (DECISION_USED_KEY, str(decision.decision_index)) for decision in resolving
                )
                counts.subtract(key for key in _list_failure_keys(finding) if counts[key] > 0)
        return Findings(findings.lines.filter(is_unresolved), counts), findings.filter(
            ~is_unresolved
        )


def _list_failure_keys(finding: dict[str, Any]) -> list[tuple[str, str]]:
    """List the count keys under which `finding` was counted as a failure."""
    if finding["severity"] == "info" or finding["row"] is None:
        return []
    if finding["stage"] != "relation":
        return [(get_column_rule_key(finding["rule"]), "failed")]
    related_rules = (finding["related"] or {}).get("rules") or ()
    return [(name, "failed") for name in (finding["rule"], *related_rules)]
