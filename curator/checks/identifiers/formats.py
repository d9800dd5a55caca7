"""Recognizes columns of known identifiers, and flags their invalid cells."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from curator.checks.base import RowCheck
from curator.chemistry.identifiers import IDENTIFIER_FORMATS, IdentifierFormat
from curator.core.dataset import Dataset
from curator.core.findings import FLAG, NOTE, Findings
from curator.core.schema import BoundColumn
from curator.tables.cell_parser import MISSING_TOKENS

IDENTIFIER_RULE = "identifier"
_PROBE_COUNT = 40  # distinct cells from which a column's format is recognized
_MIN_VALID_FRACTION = 0.8  # of the probed cells, if the header does not announce the format
_MIN_ANNOUNCED_VALID_FRACTION = 0.3  # if it does; a random CAS check digit is right in 0.1
_MIN_UNANNOUNCED_COUNT = 5  # distinct cells; fewer can be valid by chance
_MIN_PLACEHOLDER_COUNT = 3  # occurrences from which an irreparable text is a convention
_MAX_QUOTED_LENGTH = 80  # characters of a cell quoted in a message
_PREFIX_LENGTH = 3  # characters that an attempted identifier shares with the valid ones
_IDENTIFIER_START = re.compile(r"[\W_]*(?i:cas|doi)?[\W_]*\d|[A-Za-z]{10,}-")
_DASHED_NUMBER = re.compile(r"[1-9]\d+-\d\d-\d")
_LIST_SEPARATOR = re.compile(r"\s*[;,|]\s*|\s+(?:and\s+|/\s+)?")


class CellProblem(NamedTuple):
    message: str
    suggestion: str | None = None
    is_warning: bool = True


def list_example_texts(column: BoundColumn) -> list[str]:
    """Return the trimmed example cells of `column` that are not missing."""
    texts = map(str.strip, column.examples.get_text().to_pylist())
    return [text for text in texts if text.casefold() not in MISSING_TOKENS]


def select_evenly[T](items: Sequence[T], max_count: int) -> Sequence[T]:
    """Return at most `max_count` of `items`, at equal intervals."""
    return items[:: len(items) // max_count + 1]


def infer_identifier_format(column: BoundColumn) -> IdentifierFormat | None:
    """Return the declared format of `column`, or the one that most of its cells have."""
    if column.type in IDENTIFIER_FORMATS:
        return IDENTIFIER_FORMATS[column.type]
    if column.type in ("formula", "bool") or (column.is_numeric and not column.is_identifier):
        return None
    texts = select_evenly(list(dict.fromkeys(list_example_texts(column))), _PROBE_COUNT)
    for candidate in IDENTIFIER_FORMATS.values():
        if candidate.header.search(column.header):
            min_count = max(_MIN_ANNOUNCED_VALID_FRACTION * len(texts), 1)
        else:
            min_count = max(_MIN_VALID_FRACTION * len(texts), _MIN_UNANNOUNCED_COUNT)
        if sum(map(candidate.is_valid, texts)) >= min_count:
            return candidate
    return None


def describe_invalid_identifier(
    column: BoundColumn, identifier_format: IdentifierFormat, text: str
) -> CellProblem | None:
    """Return the problem of the cell `text`, or None if it is valid."""
    if (reason := identifier_format.describe_problem(text)) is None:
        return None
    suggestion = identifier_format.suggest_repair(text)
    return CellProblem(
        f"{column.label} is `{text[:_MAX_QUOTED_LENGTH]}`, which is not {identifier_format.label}:"
        f" {reason}.{format_suggestion(suggestion)}",
        suggestion,
    )


def format_suggestion(suggestion: str | None) -> str:
    return f" Suggested `{suggestion}`." if suggestion else ""


def report_cell_problems(
    dataset: Dataset,
    column: BoundColumn,
    rule: str,
    find_problem: Callable[[str], CellProblem | None],
) -> Findings:
    """Call `find_problem` on each distinct text that is not missing, and report its rows."""
    encoded = dataset.encode_text(column)
    problems = [
        None if text.casefold() in MISSING_TOKENS else find_problem(text) for text in encoded.values
    ]
    findings = []
    for outcome in (FLAG, NOTE):
        selected = {
            code: problem
            for code, problem in enumerate(problems)
            if problem and problem.is_warning == (outcome == FLAG)
        }
        indices = np.flatnonzero(np.isin(encoded.codes, list(selected)) & dataset.kept)
        indices = np.setdiff1d(indices, dataset.get_flagged_indices(column))
        row_problems = [selected[code] for code in encoded.codes[indices].tolist()]
        findings.append(
            dataset.build_findings(
                column,
                indices,
                outcome,
                stage="value",
                rule=rule,
                message=[problem.message for problem in row_problems],
                suggestion=[problem.suggestion for problem in row_problems],
            )
        )
    return Findings.concat(findings)


@dataclass
class IdentifierFormatCheck(RowCheck):
    """Flag the invalid cells of an undeclared column of identifiers."""

    stage = "value"
    column: BoundColumn
    identifier_format: IdentifierFormat

    def check_rows(self, dataset: Dataset) -> Findings:
        example_counts = Counter(list_example_texts(self.column))
        prefixes = {
            text[:_PREFIX_LENGTH]
            for text, _ in example_counts.most_common(_PROBE_COUNT)
            if self.identifier_format.is_valid(text)
        } - {"htt"}

        def find_problem(text: str) -> CellProblem | None:
            problem = describe_invalid_identifier(self.column, self.identifier_format, text)
            if problem is None or problem.suggestion:
                return problem
            items = _LIST_SEPARATOR.split(text)
            if any(map(self.identifier_format.is_valid, items)):
                return None  # a list, or an identifier with a remark
            # Words, placeholders and URLs are entered on purpose where no identifier exists.
            is_placeholder = example_counts[text] >= _MIN_PLACEHOLDER_COUNT and not (
                _DASHED_NUMBER.match(text)
            )
            is_attempt = bool(_IDENTIFIER_START.match(text)) or text[:_PREFIX_LENGTH] in prefixes
            return problem._replace(is_warning=is_attempt and not is_placeholder)

        return report_cell_problems(dataset, self.column, IDENTIFIER_RULE, find_problem)
