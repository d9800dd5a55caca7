"""Aligns a list of values with the list of names that it follows `respectively`."""

import re

from curator.passages.numbers import Number
from curator.passages.text import Span

_MAX_ITEM_COUNT = 20  # a longer list of values is a table
_MAX_ITEM_WORDS = 5  # a longer text between two separators is a clause
_SEPARATOR = re.compile(r"\([^()]*\)|(?P<last>(?: ?,)? (?:and|or|&) )|(?P<comma> ?, ?(?!\d{3}\b))")
_CLAUSE_WORD = re.compile(
    r"\b(?:is|are|was|were|has|have|which|while|whereas|respectively|shows?|exhibits?)\b"
)


def find_parallel_items(text: str, anchor: Span, number: Number) -> tuple[int, list[Span]] | None:
    """Find the list of names that includes `anchor` and is as long as the list of `number`.

    Returns the index of `anchor` and the span of each item. The first and the last item include
    the words before and after the list.
    """
    count, values = len(number.items), number.list_span
    if not 1 < count <= _MAX_ITEM_COUNT or values.start <= anchor.start < values.end:
        return None
    low, high = (0, values.start) if anchor.start < values.start else (values.end, len(text))
    separators = [
        match
        for match in _SEPARATOR.finditer(text, low, high)
        if match.lastgroup and not anchor.start <= match.start() < anchor.end
    ]
    if bracket := _find_enclosing_bracket(text, anchor, low, high):
        return _find_bracketed_items(text, anchor, bracket, count)
    return _select_items(text, anchor, separators, Span(low, high), count)


def _find_enclosing_bracket(text: str, anchor: Span, low: int, high: int) -> Span | None:
    start, end = text.rfind("(", low, anchor.start), text.find(")", anchor.end, high)
    is_open = start >= 0 and end >= 0 and ")" not in text[start : anchor.start]
    return Span(start + 1, end) if is_open and re.search(",| and ", text[start:end]) else None


def _find_bracketed_items(
    text: str, anchor: Span, bracket: Span, count: int
) -> tuple[int, list[Span]] | None:
    separators = [match for match in _SEPARATOR.finditer(text, *bracket) if match.lastgroup]
    return (
        _select_items(text, anchor, separators, bracket, count)
        if len(separators) == count - 1
        else None
    )


def _select_items(
    text: str, anchor: Span, separators: list[re.Match[str]], bounds: Span, count: int
) -> tuple[int, list[Span]] | None:
    """Select `count - 1` consecutive separators around `anchor`, preferably ending in `and`."""
    starts = [bounds.start, *(match.end() for match in separators)]
    ends = [*(match.start() for match in separators), bounds.end]
    items = list(map(Span, starts, ends, strict=True))
    anchor_index = sum(match.start() < anchor.start for match in separators)

    def is_short(start: int, end: int) -> bool:
        words = re.sub(r"\([^()]*\)", "", text[start:end])
        return len(words.split()) <= _MAX_ITEM_WORDS and not _CLAUSE_WORD.search(words)

    for first in range(min(anchor_index, len(items) - count), max(anchor_index - count, -1), -1):
        last = first + count - 1
        kinds = [match.lastgroup for match in separators[first:last]]
        is_complete = kinds[-1] == "last" or len(separators) == count - 1
        if (
            is_complete
            and "last" not in kinds[:-1]
            and all(is_short(*item) for item in items[first + 1 : last])
            and (anchor_index > first or is_short(anchor.end, items[first].end))
            and (anchor_index < last or is_short(items[last].start, anchor.start))
        ):
            return anchor_index - first, items[first : last + 1]
    return None
