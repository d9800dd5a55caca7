"""The decisions file that a run was given, as the page needs it to write the next one."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import yaml

from curator.audit.decisions import Decisions, Entry
from curator.core.findings import Findings
from curator.core.resolved_decisions import DECISION_USED_KEY


def describe_earlier_file(decisions: Decisions | None, findings: Findings) -> dict[str, Any]:
    """Describe each decision and note with its row, column and comments."""
    if decisions is None:
        return {"earlier": [], "earlierNotes": [], "comments": {}}
    comments = _assign_comments(decisions)

    def describe_entry(entry: Entry, row: int | None, column_number: int | None) -> dict[str, Any]:
        column = column_number and column_number - 1
        description = {"entry": entry.to_dict(), "row": row or None, "column": column}
        return description | comments.pop(entry.location.line or 0, {})

    return {
        "earlier": [
            describe_entry(decision, row, column_number)
            | {
                "stale": stale,
                "isUnused": decision.keep and not findings.counts[DECISION_USED_KEY, str(index)],
            }
            for index, (decision, row, column_number, stale) in enumerate(decisions.resolutions)
        ],
        "earlierNotes": [describe_entry(*resolution) for resolution in decisions.note_resolutions],
        "comments": {part: comments[part].get("above", []) for part in ("header", "footer")},
    }


def _assign_comments(decisions: Decisions) -> dict[int | str, dict[str, list[str]]]:
    """Map each entry's first line to the comments "above" and "beside" it.

    The comments before the first list are above "header", and those after the last entry above
    "footer".
    """
    document = decisions.document
    starts = sorted(entry.location.line or 0 for entry in [*decisions.entries, *decisions.notes])
    first_list_line = min(
        document.lines.get((key,), len(document.text)) for key in ("decisions", "notes")
    )
    assigned: dict[int | str, dict[str, list[str]]] = defaultdict(dict)
    for line, text, is_trailing in _iter_comments(document.text):
        index = bisect_left(starts, line + 1)  # of the next entry
        owner: int | str = starts[index] if index < len(starts) else "footer"
        position = "above"
        if is_trailing and index:
            owner, position = starts[index - 1], "beside"
        elif line <= first_list_line:
            owner = "header"
        assigned[owner].setdefault(position, []).append(text)
    return assigned


def _iter_comments(text: str) -> Iterator[tuple[int, str, bool]]:
    """Yield each comment's line number and text, and whether it follows content on its line."""
    if "#" not in text:
        return
    # The scanner skips comments, so they are what lies between its tokens.
    for previous, token in pairwise(yaml.scan(text, yaml.SafeLoader)):
        start, end = previous.end_mark, token.start_mark
        assert start and end
        for offset, line in enumerate(text[start.index : end.index].splitlines()):
            if "#" in line:
                is_trailing = offset == 0 and start.column > 0
                yield start.line + offset + 1, line[line.index("#") :].rstrip(), is_trailing
        if getattr(token, "style", None) in ("|", ">"):  # its first line may end in a comment
            header = re.compile(r"\S+ +(#.*\S)").match(text, end.index)
            if header:
                yield end.line + 1, header[1], True
