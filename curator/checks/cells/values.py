"""Validation of each cell against its column's type, range and categories."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from curator._utils.parallel import MIN_PARALLEL_ROW_COUNT, parallel_map
from curator._utils.processes import process_map
from curator.checks.base import RowCheck
from curator.checks.cells.categories import find_closest_category
from curator.checks.cells.cell_parsing import parse_distinct_cells
from curator.checks.cells.charges import ChargeNotationCheck
from curator.checks.cells.spellings import MissingTokenCheck, SpellingCheck, find_other_unit_indices
from curator.checks.failures import build_failure_findings
from curator.chemistry import parse_formula_column
from curator.core.apply import apply_findings
from curator.core.dataset import NO_INDICES, Dataset
from curator.core.findings import (
    NO_FINDINGS,
    Findings,
    concat_messages,
    get_column_rule_key,
)
from curator.core.schema import BoundColumn
from curator.expressions.rounding import find_tolerated_cells
from curator.tables.booleans import parse_boolean
from curator.tables.cell_parser import BELOW_DETECTION, ParsedNumber

# Returns a suggestion and a message suffix for each out-of-range cell.
type SuggestRepairs = Callable[
    [Dataset, BoundColumn, np.ndarray], tuple[list[str | None], list[str]]
]
_SECONDS_PER_REPAIR = 0.005  # of one column; an estimate, which decides on worker processes
_MAX_LISTED_COUNT = 8  # allowed categories named in a message
_MAX_QUOTED_LENGTH = 80  # characters of a cell quoted in a message


class Violation(NamedTuple):
    indices: np.ndarray
    message: Any
    suggestion: Any = None
    old: pa.ChunkedArray | None = None


@dataclass
class ValueCheck(RowCheck):
    stage = "value"

    columns: Sequence[BoundColumn]
    suggest: SuggestRepairs | None = None

    def check_rows(self, dataset: Dataset) -> Findings:
        # Scan first and format messages afterwards, so that the scans do not contend for the GIL.
        invalid_indices = parallel_map(
            partial(_find_invalid_indices, dataset), self.columns, len(dataset)
        )
        scanned = list(zip(self.columns, invalid_indices, strict=True))
        max_invalid_count = max(map(len, invalid_indices), default=0)
        repaired_count = sum(len(indices) > 0 for indices in invalid_indices) if self.suggest else 0
        # Threads are better for many findings, which are large to send between processes.
        seconds = (
            repaired_count * _SECONDS_PER_REPAIR * (max_invalid_count < MIN_PARALLEL_ROW_COUNT)
        )
        return Findings.concat(
            process_map(
                lambda pair: self._build_column_findings(dataset, *pair),
                scanned,
                seconds,
                max_invalid_count,
            )
        )

    def _build_column_findings(
        self, dataset: Dataset, column: BoundColumn, invalid_indices: np.ndarray
    ) -> Findings:
        findings = NO_FINDINGS
        if column.spec is None:
            return findings
        violations, skipped_count = self.find_violations(dataset, column, invalid_indices)
        for indices, message, suggestion, old in violations:
            details = {"message": message, "suggestion": suggestion, "old": old}
            findings += build_failure_findings(
                dataset,
                column,
                indices,
                column.spec.on_fail,
                stage=self.stage,
                rule=column.name,
                **details,
            )
        failed_count = sum(len(violation.indices) for violation in violations)
        is_formula = (
            column.type == "formula" and column.is_declared
        )  # FormulaCheck counts its passes
        passed_count = 0 if is_formula else len(dataset) - failed_count - skipped_count
        key = get_column_rule_key(str(column.name))
        return findings + Findings.from_counts(key, passed_count, failed_count)

    def find_violations(
        self, dataset: Dataset, column: BoundColumn, invalid_indices: np.ndarray | None = None
    ) -> tuple[list[Violation], int]:
        """Return the violations of the column's rule and the count of cells not evaluated."""
        assert column.spec is not None
        if column.is_numeric and column.is_declared:
            violations, empty_indices = self._find_number_violations(
                dataset,
                column,
                _find_invalid_indices(dataset, column)
                if invalid_indices is None
                else invalid_indices,
            )
        else:
            violations = list(_iter_category_violations(dataset, column))
            if column.spec.has_text_format:
                violations.append(_build_format_violation(dataset, column))
            empty_indices = np.flatnonzero(dataset.encode_text(column).codes < 0)
        if not column.spec.nullable:
            violations.append(
                Violation(empty_indices, f"{column.label} is empty, and the rules ask for a value.")
            )
        return [violation for violation in violations if len(violation.indices)], len(
            empty_indices
        ) * column.spec.nullable

    def _find_number_violations(
        self, dataset: Dataset, column: BoundColumn, invalid_indices: np.ndarray
    ) -> tuple[list[Violation], np.ndarray]:
        values, unparsed_indices = dataset.get_parsed_numbers(column)
        unparsed_indices = (
            np.union1d(unparsed_indices, find_other_unit_indices(dataset, column))
            if column.unit_column
            else unparsed_indices
        )
        invalid_indices = (
            np.setdiff1d(invalid_indices, unparsed_indices, assume_unique=True)
            if len(unparsed_indices)
            else invalid_indices
        )
        is_blank = np.isnan(values[invalid_indices])
        empty_indices, invalid_indices = invalid_indices[is_blank], invalid_indices[~is_blank]
        if len(invalid_indices) and column.index in dataset.changes:
            invalid_indices = np.setdiff1d(
                invalid_indices, find_tolerated_cells(dataset, column, invalid_indices)
            )
        violations = []
        if len(unparsed_indices):
            codes, cells = parse_distinct_cells(dataset, column, unparsed_indices)
            is_invalid = np.array([number.kind != "missing" for _, number in cells])[codes]
            messages = pa.array([describe_non_number(column, *cell) for cell in cells]).take(
                codes[is_invalid]
            )
            violations.append(
                Violation(
                    unparsed_indices[is_invalid],
                    messages,
                    get_suggestions(cells, codes[is_invalid]),
                )
            )
        if len(invalid_indices):
            violations.append(self._build_range_violation(dataset, column, invalid_indices))
        return violations, empty_indices

    def _build_range_violation(
        self, dataset: Dataset, column: BoundColumn, indices: np.ndarray
    ) -> Violation:
        values, allowed = dataset.get_values(column)[indices], column.allowed_range
        unit = f" {column.unit}" if column.unit else ""
        problem = f", outside {allowed}{unit}."
        if (kinds := np.where(np.isinf(values), 2, allowed.contains(values))).any():
            other_problems = ", which is not a whole number.", ", which is not finite."
            problem = pa.array([problem, *other_problems]).take(kinds)
        text = dataset.get_text(column, indices)
        suggestions, hints = (
            self.suggest(dataset, column, indices) if self.suggest else (None, None)
        )
        parts = [f"{column.label} is ", text, problem, *([pa.array(hints)] if hints else [])]
        return Violation(indices, concat_messages(*parts), suggestions, text)


def get_suggestions(cells: Sequence[tuple[str, ParsedNumber]], codes: np.ndarray) -> pa.Array:
    """Return the likelier reading of each ambiguous cell, and null for other cells."""
    return pa.array([number.suggestion for _, number in cells], pa.string()).take(codes)


def _find_invalid_indices(dataset: Dataset, column: BoundColumn) -> np.ndarray:
    return (
        column.find_invalid_indices(dataset.get_values(column))
        if column.is_numeric and column.is_declared
        else NO_INDICES
    )


def _iter_category_violations(dataset: Dataset, column: BoundColumn) -> Iterator[Violation]:
    assert column.spec is not None
    encoded, allowed = dataset.encode_text(column), column.spec.values
    if column.spec.type == "bool":
        suggestions = dict.fromkeys(text for text in encoded.values if parse_boolean(text) is None)
        expected = "true or false"
    elif allowed is not None:
        suggestions = {
            text: find_closest_category(text, allowed)
            for text in set(encoded.values).difference(allowed)
        }
        ellipsis = ", …" if len(allowed) > _MAX_LISTED_COUNT else ""
        expected = f"one of {', '.join(allowed[:_MAX_LISTED_COUNT])}{ellipsis}"
    else:
        return
    indices = np.flatnonzero(
        encoded.broadcast_to_rows([text in suggestions for text in encoded.values], False)
    )
    texts = [encoded.values[code] for code in encoded.codes[indices]]
    messages = [
        f"{column.label} is `{text}`, which is not {expected}."
        + (f" Suggested `{suggestions[text]}`." if suggestions[text] else "")
        for text in texts
    ]
    yield Violation(indices, messages, [suggestions[text] for text in texts])


def _build_format_violation(dataset: Dataset, column: BoundColumn) -> Violation:
    from curator.checks.identifiers.declared import find_declared_problem

    encoded = dataset.encode_text(column)
    problems = {
        code: problem
        for code, text in enumerate(encoded.values)
        if (problem := find_declared_problem(column, text))
    }
    indices = np.flatnonzero(np.isin(encoded.codes, list(problems)))
    row_problems = [problems[code] for code in encoded.codes[indices].tolist()]
    return Violation(
        indices,
        [problem.message for problem in row_problems],
        [problem.suggestion for problem in row_problems],
    )


def describe_non_number(column: BoundColumn, text: str, number: ParsedNumber) -> str:
    prefix = f"{column.label} is `{text[:_MAX_QUOTED_LENGTH]}`"
    remedy = "declare `limits: keep` on the column to keep its limits."
    match number.kind:
        case "range" | "bound" if not column.allowed_range.overlaps(number.low, number.high):
            return (
                f"{prefix}, a {number.kind} that lies wholly outside {column.allowed_range}"
                f" {column.unit or ''}".rstrip()
                + "."
            )
        case "bound" if number.description == BELOW_DETECTION:
            return f"{prefix}, {BELOW_DETECTION} and not a number: {remedy}"
        case "range":
            return (
                f"{prefix}, a range from {number.low:g} to {number.high:g} and not one number:"
                f" {remedy}"
            )
        case "bound":
            side = (
                f"an upper bound of {number.high:g}"
                if number.low is None
                else f"a lower bound of {number.low:g}"
            )
            return f"{prefix}, {side} and not a number: {remedy}"
        case "list":
            return f"{prefix}, a list and not one number: give each value a row of its own."
        case "ambiguous":
            return f"{prefix}, which cannot be read: {number.description.rstrip('.')}."
    return f"{prefix}, which is not a number: correct it, or list it under `missing`."


@lru_cache(maxsize=8)
def _find_refused_formulas(
    texts: tuple[str, ...], aliases: tuple[tuple[str, str], ...], header: str
) -> list[bool]:
    """Return whether each text is refused. Binding each pack to a table asks the same."""
    formulas = parse_formula_column(texts, aliases=dict(aliases), header=header)
    return [bool(formula.reason) and not formula.is_undecided for formula in formulas]


def compute_failure_fraction(examples: Dataset, column: BoundColumn) -> float:
    """Return the fraction of the column's non-empty cells that would fail its rule."""
    if column.type == "formula":
        encoded = examples.encode_text(column)
        aliases = tuple(examples.schema.ruleset.aliases.items())
        is_rejected = encoded.broadcast_to_rows(
            _find_refused_formulas(tuple(encoded.values), aliases, column.header), False
        )
        return is_rejected.sum() / max((encoded.codes >= 0).sum(), 1)
    for check in (
        ChargeNotationCheck([column]),
        SpellingCheck([column]),
        MissingTokenCheck([column]),
    ):
        apply_findings(examples, check.check_rows(examples))
    violations, skipped_count = ValueCheck([column]).find_violations(examples, column)
    return sum(len(violation.indices) for violation in violations) / max(
        len(examples) - skipped_count, 1
    )
