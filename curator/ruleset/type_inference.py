"""Infers a column's type and role from its header and example cells."""

import re
from collections import Counter

import numpy as np

from curator.chemistry import is_formula_column
from curator.core.schema import BoundColumn
from curator.tables.cell_parser import BELOW_DETECTION, MISSING_TOKENS
from curator.tables.numbers import parse_plain_numbers

_MIN_NUMERIC_FRACTION = 0.7  # of the non-missing cells of a numeric column
_MAX_PARSED_CELLS = 200  # cells; bounds the cost of the full number and formula parsers
_MIN_ROW_INDEX_LENGTH = 10  # values; a shorter ascending sequence may be a measurement
_MIN_ROW_INDEX_COVERAGE = 0.9  # fraction of the cells that a row index fills
_NUMBER_LIKE = ("number", "bound", "range", "list", "ambiguous")
_IDENTIFIER = re.compile(
    r"^$|^unnamed|#|^(no|nr|num|n°|row|idx|index|entry|sample|run|batch|key|code|serial|page)\.?$"
    r"|(^|[\W_])(ids?|icsd|cod|ccdc|cas|doi|pmid|isbn|uid|uuid|year|refs?|references?)($|[\W_\d])"
    r"|(mp|oqmd|material|sample|entry|record|paper|row|task)id$|space[\W_]*group|^(sg|spg)($|[\W_])"
    r"|(row|sample|entry|record|serial|run|batch|figure|fig|table)[\W_]*(no|nr|num|number|index)\.?$",
    re.IGNORECASE,
)
_SOURCE = re.compile(r"(^|[\W_])doi$|^(source|refs?|references?|paper|citation|publication)$", re.I)
_DOI = re.compile(r"\b10\.\d{4,9}/\S")


def get_nonmissing_texts(column: BoundColumn) -> list[str]:
    texts = map(str.strip, column.examples.get_text().to_pylist())
    return [text for text in texts if text.casefold() not in MISSING_TOKENS]


def infer_type(column: BoundColumn) -> str:
    if column.has_numeric_dtype or has_numeric_fraction(column, _MIN_NUMERIC_FRACTION):
        return "float"
    texts = get_nonmissing_texts(column)
    distinct = list(dict.fromkeys(texts))
    if distinct and {text.casefold() for text in distinct} <= {"true", "false", "yes", "no"}:
        return "bool"
    if distinct and is_formula_column(column.header, distinct[:_MAX_PARSED_CELLS]):
        return "formula"
    return "category" if 0 < len(distinct) <= len(texts) / 2 else "text"


def has_numeric_fraction(column: BoundColumn, min_fraction: float) -> bool:
    """Return whether at least `min_fraction` of the non-missing cells are numeric."""
    values, unparsed_indices = parse_plain_numbers(column.examples, column.decimal_comma)
    sampled_indices = unparsed_indices[:: len(unparsed_indices) // _MAX_PARSED_CELLS + 1]
    cells = [
        column.parse_number_cell(text)
        for text in column.examples.get_text(sampled_indices).to_pylist()
    ]
    # Words such as `tr` are censored values only beside numbers.
    if not np.isfinite(values).any() and all(
        parsed.description == BELOW_DETECTION or parsed.kind not in _NUMBER_LIKE for parsed in cells
    ):
        return False
    # With no unit for the column, `2H` and `5 wt%` cannot be made plain numbers.
    kinds = Counter[str](
        "text" if parsed.unit and column.unit is None else parsed.kind for parsed in cells
    )
    sample_weight = len(unparsed_indices) / max(len(sampled_indices), 1)
    number_count = np.isfinite(values).sum() + sample_weight * sum(
        kinds[kind] for kind in _NUMBER_LIKE
    )
    return bool(number_count) and number_count >= min_fraction * (
        number_count + sample_weight * kinds["text"]
    )


def is_identifier(column: BoundColumn) -> bool:
    """Return whether the cells are labels, such as ids, years or space groups."""
    has_identifier_header = bool(_IDENTIFIER.search(column.header.strip()))
    if not column.is_numeric or column.unit is not None:
        return has_identifier_header and column.unit is None and column.type != "formula"
    values = parse_plain_numbers(column.examples, column.decimal_comma).values
    values = values[np.isfinite(values)]
    if (values != np.round(values)).any():
        return False
    is_row_index = (
        len(values) >= _MIN_ROW_INDEX_LENGTH
        and values[0] in (0, 1)
        and (np.diff(values) > 0).all()
        and len(values) >= _MIN_ROW_INDEX_COVERAGE * len(column.examples.cells)
        and np.median(np.diff(values)) == 1
    )
    return has_identifier_header or (
        not column.is_declared and (bool(is_row_index) or has_leading_zeros(column))
    )


def has_leading_zeros(column: BoundColumn) -> bool:
    return not column.has_numeric_dtype and any(
        re.match(r"0\d", text) for text in get_nonmissing_texts(column)
    )


def find_source_column(columns: list[BoundColumn]) -> BoundColumn | None:
    """Return the column that identifies each row's publication, by DOIs or by its header."""
    for column in columns:
        if column.type in ("text", "category"):
            texts = get_nonmissing_texts(column)
            if (
                len(texts) >= len(column.examples.cells) / 2
                and sum(bool(_DOI.search(text)) for text in texts) > len(texts) / 2
            ):
                return column
    return next((column for column in columns if _SOURCE.search(column.header.strip())), None)
