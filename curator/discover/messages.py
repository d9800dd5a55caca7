"""Text formatting shared by `reduce`, `screen` and `suggest`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from curator._utils.text import format_count, format_list

MAX_LISTED_NAMES = 8  # keeps a message on about one line
MAX_LISTED_REASONS = 5  # the rows of rarer reasons are only counted
MAX_LISTED_ROWS = 5  # row numbers per reason


def format_names(names: Iterable[object], max_count: int | None = MAX_LISTED_NAMES) -> str:
    """Join `names` in backticks, counting those past `max_count`."""
    return format_list(names, max_count, quote="`")


def format_exclusion_notes(reason_by_row: Mapping[int, str], noun: str = "row") -> list[str]:
    """Return one sentence per exclusion reason, with its first row numbers."""
    rows_by_reason = defaultdict(list)
    for row_number, reason in sorted(reason_by_row.items()):
        rows_by_reason[reason.rstrip(".")].append(row_number)
    groups = sorted(rows_by_reason.items(), key=lambda group: -len(group[1]))
    notes = []
    for reason, rows in groups[:MAX_LISTED_REASONS]:
        examples = ", ".join(map(str, rows[:MAX_LISTED_ROWS])) + ", …" * (
            len(rows) > MAX_LISTED_ROWS
        )
        notes.append(f"Left out {format_count(len(rows), noun)} ({examples}): {reason}.")
    if other_count := sum(len(rows) for _, rows in groups[MAX_LISTED_REASONS:]):
        notes.append(f"Left out {format_count(other_count, noun)} for other reasons.")
    return notes
