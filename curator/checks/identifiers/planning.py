"""Selects the identifier checks that apply to a table."""

from collections.abc import Iterator

from curator.checks.base import Check
from curator.checks.identifiers.formats import IdentifierFormatCheck, infer_identifier_format
from curator.checks.identifiers.patterns import PatternCheck
from curator.core.schema import BoundSchema


def plan_identifier_checks(schema: BoundSchema) -> Iterator[Check]:
    for column in schema.columns:
        if column.spec and column.spec.has_text_format:
            continue
        if identifier_format := infer_identifier_format(column):
            yield IdentifierFormatCheck(column, identifier_format)
        elif pattern_check := PatternCheck.from_column(column):
            yield pattern_check
