"""A passage and its sentences, each analyzed on first use and shared by the passage's records."""

import re
from functools import cached_property

from curator.passages.materials import Mention, find_mentions
from curator.passages.numbers import Number, find_numbers, find_unit_prefix
from curator.passages.text import Span, normalize_text, split_sentences

MAX_PASSAGE_LENGTH = 20_000  # characters; several pages, and far more than a record quotes
_MIN_TABLE_NUMBER_FRACTION = 0.3  # of the words
_BRACKETED_TEXT = re.compile(r"[(\[]([^()\[\]\d][^()\[\]]{0,14})[)\]]")
_TABLE_ROW = re.compile(
    r"[)\]] \|? ?\S+(?: \S+){0,8}? \|? ?\d[\d.]*(?: \|)? (?:\d|[A-Z])|\| ?\d|[)\]] \d[\d.]* \d"
)


class Sentence:
    def __init__(self, text: str, offset: int) -> None:
        self.text, self.offset = text, offset

    @cached_property
    def header_units(self) -> list[tuple[Span, str]]:
        """The bracketed units that head the columns of a flattened table, if there is one."""
        if "(" not in self.text and "[" not in self.text:
            return []
        units = [
            (Span(*match.span()), match[1])
            for match in _BRACKETED_TEXT.finditer(self.text)
            if find_unit_prefix(match[1]) == match[1]
        ]
        return units if units and _TABLE_ROW.search(self.text, units[0][0].end - 1) else []

    @property
    def is_numeric(self) -> bool:
        """Whether numbers are as frequent as in a table."""
        return len(self.numbers) >= _MIN_TABLE_NUMBER_FRACTION * len(self.text.split())

    @cached_property
    def mentions(self) -> list[Mention]:
        return find_mentions(self.text, bool(self.header_units))

    @cached_property
    def numbers(self) -> list[Number]:
        """The numbers that are not part of a material's name."""
        return find_numbers(self.text, [mention.span for mention in self.mentions])

    def get_text(self, span: Span) -> str:
        return self.text[span.start : span.end]

    def locate_span(self, span: Span) -> Span:
        """Convert `span` to offsets in the normalized passage."""
        return Span(span.start + self.offset, span.end + self.offset)


class Passage:
    def __init__(self, original: str) -> None:
        self.original, self.text = original, normalize_text(original)
        self.sentences = [
            Sentence(self.text[start:end], start) for start, end in split_sentences(self.text)
        ]
