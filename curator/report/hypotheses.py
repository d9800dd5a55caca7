"""Audit lines that share a hypothesis, such as a block in another unit, as one finding."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from curator.audit.totals import Totals
from curator.core.findings import Findings

SEVERITIES = ("error", "warning", "info")


class GroupKey(NamedTuple):
    """What the findings of one group share."""

    severity: str
    stage: str
    rule: str


def fold_hypotheses(findings: Findings) -> tuple[Findings, Findings]:
    """Return `findings` with one line for each hypothesis, and all lines of the hypotheses.

    The line that remains is the first of the most severe ones.
    """
    lines = findings.lines
    hypotheses = pc.struct_field(lines["related"], "hypothesis")
    if hypotheses.null_count == len(lines):
        return findings, Findings()
    is_member = hypotheses.is_valid().to_numpy(zero_copy_only=False)
    members = lines.select(["rule", "severity"]).append_column("hypothesis", hypotheses)
    keys = members.filter(is_member).to_pandas().set_index(np.flatnonzero(is_member))
    keys = keys.sort_values(
        "severity", key=lambda names: names.map(SEVERITIES.index), kind="stable"
    )
    is_shown = ~is_member
    is_shown[keys.drop_duplicates(["rule", "hypothesis"]).index] = True
    return findings.filter(is_shown), findings.filter(is_member)


def count_hypothesis_lines(totals: Totals) -> dict[tuple[str, str], Counter[GroupKey]]:
    """Count the audit lines of each (rule, hypothesis), by group."""
    counts: dict[tuple[str, str], Counter[GroupKey]] = defaultdict(Counter)
    for (name, value), count in totals.items():
        if name == "hypothesis":
            hypothesis, *fields = value
            key = GroupKey(*fields)
            counts[key.rule, hypothesis][key] += count
    return counts


def count_folded_lines(totals: Totals) -> Counter[GroupKey]:
    """Count, by group, the audit lines that `fold_hypotheses` removes."""
    folded = Counter[GroupKey]()
    for counts in count_hypothesis_lines(totals).values():
        folded.update(counts)
        folded[min(counts, key=lambda key: SEVERITIES.index(key.severity))] -= 1
    return folded
