"""The constraints of a column that is declared with an identifier type or a `pattern`."""

from curator.checks.identifiers.formats import CellProblem, describe_invalid_identifier
from curator.chemistry.identifiers import IDENTIFIER_FORMATS
from curator.core.schema import BoundColumn


def find_declared_problem(column: BoundColumn, text: str) -> CellProblem | None:
    """Return why the cell `text` violates the declared type or pattern of `column`, or None."""
    assert column.spec is not None
    if identifier_format := IDENTIFIER_FORMATS.get(str(column.spec.type)):
        return describe_invalid_identifier(column, identifier_format, text)
    if (pattern := column.spec.pattern) and not pattern.fullmatch(text):
        return CellProblem(f"{column.label} is `{text}`, which does not match `{pattern.pattern}`.")
    return None
