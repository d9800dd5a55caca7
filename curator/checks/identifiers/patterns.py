"""Flags the few cells that depart from a pattern which the rest of their column shares."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from curator.checks.base import RowCheck
from curator.checks.identifiers.formats import (
    CellProblem,
    format_suggestion,
    list_example_texts,
    report_cell_problems,
    select_evenly,
)
from curator.chemistry.identifiers import DIGIT_HOMOGLYPHS
from curator.core.dataset import Dataset
from curator.core.findings import Findings
from curator.core.schema import BoundColumn
from curator.io.formats.nested_records import RECORD_HEADER

PATTERN_RULE = "pattern"
_MIN_DISTINCT_COUNT = 20  # distinct cells from which a shared pattern is evidence
_PROBE_COUNT = 25  # distinct cells from which the candidate pattern is taken
_MIN_MATCHING_FRACTION = 0.95  # of the distinct cells, for the column to have a pattern
_MIN_STRICT_FRACTION = 0.99  # above it, an identifier that has no repair gets a warning too
_MIN_FIXED_LENGTH = 6  # characters of a code whose letters and digits alternate freely
_MAX_TEXT_LENGTH = 40  # characters; a longer text is prose
_RUN = re.compile(r"[0-9]+|[A-Za-z]+|.", re.DOTALL)
_ALPHANUMERIC_RUN = re.compile(r"[0-9A-Za-z]+|.", re.DOTALL)
_SEPARATORS = "-_./: "
# What a spreadsheet makes of codes such as `3-12`, `MAR1` and `12E3`.
_SPREADSHEET_VALUE = re.compile(
    r"\d{4}-\d\d-\d\d[ T]00:00:00|\d\d?/\d\d?/\d{4}|\d\.\d+E\+\d+|#[A-Z/0]+[!?]"
    r"|(?:\d\d?-)?(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)(?:-\d\d)?"
)


def _build_run_pattern(text: str) -> str:
    """Return a regular expression for the runs of digits and letters in `text`."""
    return "".join(
        "[0-9]+" if run.isdigit() else "[A-Za-z]+" if run.isalpha() else re.escape(run)
        for run in _RUN.findall(text)
    )


def _build_length_pattern(text: str) -> str:
    """Return a regular expression for the lengths of the alphanumeric runs in `text`."""
    return "".join(
        f"[0-9A-Za-z]{{{len(run)}}}" if run.isalnum() else re.escape(run)
        for run in _ALPHANUMERIC_RUN.findall(text)
    )


@dataclass
class PatternCheck(RowCheck):
    """Compare each cell with the pattern of its column."""

    stage = "value"
    column: BoundColumn
    pattern: re.Pattern[str]
    example: str
    is_strict: bool

    @classmethod
    def from_column(cls, column: BoundColumn) -> PatternCheck | None:
        """Return the check for `column`, or None if its cells share no pattern."""
        # The reader generates the JSON Pointers of `RECORD_HEADER`, so they have no entry errors.
        if column.type not in ("text", "category") or column.header == RECORD_HEADER:
            return None
        texts = list(dict.fromkeys(list_example_texts(column)))
        if len(texts) < _MIN_DISTINCT_COUNT:
            return None
        codes = [
            text
            for text in select_evenly(texts, _PROBE_COUNT)
            if len(text) <= _MAX_TEXT_LENGTH and " " not in text and re.search(r"\d", text)
        ]
        builders: list[tuple[Callable[[str], str], int]] = [
            (_build_run_pattern, 1),
            (_build_length_pattern, _MIN_FIXED_LENGTH),
        ]
        for build_pattern, min_length in builders:
            counts = Counter(build_pattern(text) for text in codes if len(text) >= min_length)
            for source, _ in counts.most_common(1):
                pattern = re.compile(source)
                matches = list(filter(pattern.fullmatch, texts))
                if (fraction := len(matches) / len(texts)) >= _MIN_MATCHING_FRACTION:
                    is_strict = column.is_identifier and fraction >= _MIN_STRICT_FRACTION
                    return cls(column, pattern, matches[0], is_strict)
        return None

    def check_rows(self, dataset: Dataset) -> Findings:
        known_texts = frozenset(list_example_texts(self.column))
        find_problem = partial(self._find_problem, known_texts)
        return report_cell_problems(dataset, self.column, PATTERN_RULE, find_problem)

    def _find_problem(self, known_texts: frozenset[str], text: str) -> CellProblem | None:
        if self.pattern.fullmatch(text):
            return None
        repairs = set(filter(self.pattern.fullmatch, self._list_candidates(text)))
        # A repair that is another row's text would merge two distinct rows.
        is_unique = len(repairs) == 1 and not (self.column.type == "text" and repairs & known_texts)
        suggestion = repairs.pop() if is_unique else None
        is_converted = bool(_SPREADSHEET_VALUE.fullmatch(text))
        # A suffix, as in `A-12b`, marks a variant.
        is_variant = bool(self.pattern.match(text))
        return CellProblem(
            f"{self.column.label} is `{text[:_MAX_TEXT_LENGTH]}`, but the other cells have the form"
            f" of `{self.example}`.{' A spreadsheet may have converted it.' * is_converted}"
            f"{format_suggestion(suggestion)}",
            suggestion,
            bool(suggestion) or is_converted or (self.is_strict and not is_variant),
        )

    def _list_candidates(self, text: str) -> Iterator[str]:
        """Yield `text` with its separators or one look-alike letter changed."""
        if len(text) > _MAX_TEXT_LENGTH:
            return
        yield text.replace(" ", "")
        separators = set(self.example).intersection(_SEPARATORS)
        for index, character in enumerate(text):
            before, after = text[:index], text[index + 1 :]
            if not character.isalnum():
                yield from (before + separator + after for separator in separators)
                if before.endswith(character) or not (before and after):
                    yield before + after
            else:
                yield before + character.translate(DIGIT_HOMOGLYPHS) + after
                if before[-1:].isdigit() != character.isdigit():
                    yield from (before + separator + text[index:] for separator in separators)
