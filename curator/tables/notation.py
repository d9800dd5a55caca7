"""Inference of the meaning of commas, points and spaces in each column's numbers."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from curator.tables.cell_parser import ColumnContext, CommaRole, parse_number
from curator.tables.numbers import get_evidence_cells, has_comma, parse_plain_numbers
from curator.tables.table import Column, ReadMetadata

# A cell's digits and separators, where at most an exponent, an uncertainty or a unit follows.
_NUMERAL = (
    r"^[\s<>~≈≤≥+−–-]*(?P<digits>[.,]?\d+(?:(?:[.,]|, )\d+)*)"
    r"(?:(?P<suffix>[eE][+−-]?\d+.*| ?(?:±|\+/?-|\(\d|[×x] ?10).*)| ?%| [^\d\s]\S*)?\s*$"
)
_COMMA_PAIR = r"^\d*,\d+$"
_POINT_PAIR = r"^\d*\.\d+$"
# No list of integers is written `1,05`, `0,66`, `,5` or `1.234,5`.
_ONLY_DECIMAL_COMMA = r"^(\d+,0\d+|0,\d\d+|,\d+|[1-9]\d{0,2}(\.\d{3})+,\d+)$"
_INTEGER_LIST = r"^\d+((, ?\d+){2,}|, \d+)$"
_SPACE_GROUPS = r"^\D*[1-9]\d{0,2}([ '’]\d{3})*[ '’](0\d\d|\d{3}[.,]\d+)(\D|$)"
_LIST_HEADER = re.compile(
    r"(?<![a-z])(?:refs?|references?|citations?|cited|cites|sources?|literature|ids?|pages?"
    r"|(?:oxidation|valence|charge)[\W_]*(?:states|numbers)|valences|indices|hkl?|list)"
    r"(?:[\W_]*(?:no|nr|numbers?))?\W*$",
    re.IGNORECASE,
)
_CONTEXT_DEPENDENT = re.compile(r"\d[, ']\d|^\W*10 ?[-−–]|^\d ?[×xX] ?10\d")
_MIN_LIST_FRACTION = 0.1  # lists per decimal-comma cell, above which the column holds lists
# A list's second item is at most this multiple of the column's largest first item.
_LIST_ITEM_RATIO, _LIST_ITEM_RATIO_WITH_SINGLES = 2, 4
_MAX_CONTEXT_CELLS = 200  # distinct cells parsed to estimate a column's magnitude range

type _Style = Literal["none", "point", "comma", "likely comma", "likely list", "undecided", "list"]


class Notation(NamedTuple):
    decimal_comma: bool = False
    has_thousands_separator: bool = False  # the other mark is known to separate thousands
    comma_role: CommaRole = "unknown"


DEFAULT_NOTATION = Notation()


class _Evidence(NamedTuple):
    style: _Style = "none"
    has_comma_groups: bool = False  # such as 1,234, which is either 1.234 or 1234
    has_point_groups: bool = False
    proves_comma_groups: bool = False  # such as 1,234.5
    proves_point_groups: bool = False


def infer_notations(
    columns: Sequence[Column], metadata: ReadMetadata, is_sample: bool = False
) -> list[Notation]:
    """Infer each column's notation from its cells and from the other columns.

    The field separator is not used, since it changes with each export. With `is_sample`, a column
    that shows no decimal mark may have one in other rows.
    """
    given_mark = metadata.details["decimal"] if metadata.details.get("decimal_given") else None
    evidence = _collect_evidence(columns, force=given_mark is not None)
    file_mark = given_mark or _vote_decimal_mark(evidence)
    return [
        _decide_notation(column_evidence, file_mark, given_mark is not None, is_sample)
        for column_evidence in evidence
    ]


def infer_decimal_mark(columns: Sequence[Column]) -> str:
    """Return the decimal mark of the whole file: "." unless its cells show ","."""
    return _vote_decimal_mark(_collect_evidence(columns)) or "."


def build_context(column: Column, notation: Notation) -> ColumnContext:
    """Collect the evidence that `parse_number` needs for the ambiguous cells of `column`."""
    values, unparsed_indices = parse_plain_numbers(column, notation.decimal_comma)
    values = values[np.isfinite(values)]
    unparsed_cells = column.get_text(unparsed_indices)
    formatted_values = _read_unambiguous_values(
        unparsed_cells, notation.decimal_comma, not len(values)
    )
    values = np.concatenate([values, formatted_values])
    magnitudes = np.abs(values[values != 0])
    return ColumnContext(
        has_thousands_separator=notation.has_thousands_separator,
        has_space_separator=pc.any(pc.match_substring_regex(unparsed_cells, _SPACE_GROUPS)).as_py()
        is True,
        comma_role=notation.comma_role,
        has_fractions=bool((values % 1).any()),
        magnitude_range=(float(magnitudes.min()), float(magnitudes.max()))
        if len(magnitudes)
        else None,
    )


def _read_unambiguous_values(
    cells: pa.ChunkedArray, decimal_comma: bool, include_units: bool
) -> np.ndarray:
    numbers = [
        parse_number(text, decimal_comma)
        for text in cells.unique()[:_MAX_CONTEXT_CELLS].to_pylist()
        if not _CONTEXT_DEPENDENT.search(text) or re.match(_SPACE_GROUPS, text)
    ]
    values = np.array(
        [
            (number.value, number.low, number.high)
            for number in numbers
            if include_units or not number.unit
        ],
        float,
    )
    return values[np.isfinite(values)]


def _collect_evidence(columns: Sequence[Column], force: bool = False) -> list[_Evidence]:
    if not force and not any(has_comma(get_evidence_cells(column)) for column in columns):
        return [_examine_header(column) for column in columns]
    return [_examine_column(column) for column in columns]


def _examine_header(column: Column) -> _Evidence:
    return _Evidence("list" if _LIST_HEADER.search(column.header) else "none")


def _examine_column(column: Column) -> _Evidence:
    """Classify the separator style of a column from its leading cells."""
    if column.is_typed and column.cells.dtype.kind == "f":
        return _Evidence("point" if (parse_plain_numbers(column).values % 1 > 0).any() else "none")
    parts = pc.extract_regex(get_evidence_cells(column), _NUMERAL).drop_null()
    if not len(parts):
        return _examine_header(column)
    digits, suffix = parts.flatten()

    def match_digits(pattern: str) -> np.ndarray:
        return np.asarray(pc.match_substring_regex(digits, pattern))

    comma_groups, point_groups = (
        match_digits(rf"^[1-9]\d{{0,2}}[{mark}]\d{{3}}$") for mark in ",."
    )
    proven_comma_groups = match_digits(_build_group_pattern(",", "."))
    pairs = match_digits(_COMMA_PAIR) & ~comma_groups
    decimals = match_digits(_ONLY_DECIMAL_COMMA) & ~comma_groups
    decimals |= pairs & np.asarray(pc.not_equal(suffix, ""))
    singles = digits.filter(match_digits(r"^\d+$"))
    if not len(singles):
        decimals |= match_digits(r"^0,\d+$")
    list_count = (match_digits(_INTEGER_LIST) & ~proven_comma_groups).sum()
    comma_count = (pairs | decimals).sum()
    point_count = (match_digits(_POINT_PAIR) & ~point_groups).sum() + proven_comma_groups.sum()
    # One stray comma does not turn a column of numbers such as 5.431 into thousands.
    point_votes = point_count + (point_groups.sum() if 2 * comma_count < point_groups.sum() else 0)
    style: _Style
    if _LIST_HEADER.search(column.header) and not decimals.any():
        style = "list"
    elif point_votes and (not comma_count or point_votes >= comma_count + comma_groups.sum()):
        style = "point" if point_count or comma_count else "none"
    elif list_count > max(decimals.sum(), _MIN_LIST_FRACTION * comma_count):
        style = "list"
    elif decimals.any():
        style = "comma"
    # Decimals either keep trailing zeros or print `12` for 12,0: `8,10` beside `12` does both.
    elif (
        len(singles)
        and match_digits(r"^\d+,\d+0$").any()
        and _resembles_lists(digits.filter(pairs | comma_groups), singles)
    ):
        style = "undecided"
    elif comma_count:
        style = "likely list" if _resembles_lists(digits.filter(pairs), singles) else "likely comma"
    else:
        style = "none"
    return _Evidence(
        style,
        bool(comma_groups.any()),
        bool(point_groups.any()),
        bool(proven_comma_groups.any()),
        bool(match_digits(_build_group_pattern(".", ",")).any()),
    )


def _build_group_pattern(mark: str, decimal: str) -> str:
    """Return a regex for numbers in which `mark` must separate thousands.

    It excludes `100,200,300`, which may be a list.
    """
    group, lead = rf"[{mark}]\d{{3}}", r"[1-9]\d{0,2}"
    padded = rf"[{mark}]0\d\d"
    return (
        rf"^({lead}({group})+[{decimal}]\d+|[1-9]({group}){{2,}}"
        rf"|{lead}({padded}({group})+|({group})+{padded}))$"
    )


def _resembles_lists(pairs: pa.Array, singles: pa.Array) -> bool:
    """Whether every `a,b` ascends between integers of similar size, as `2,3` and `8,10` do."""
    first, second = np.array([text.split(",") for text in pairs.to_pylist()], float).T
    largest = max(first.max(), np.asarray(singles.cast(pa.float64())).max(initial=0))
    ratio = _LIST_ITEM_RATIO_WITH_SINGLES if len(singles) else _LIST_ITEM_RATIO
    return bool((first < second).all() and second.max() <= ratio * largest)


def _vote_decimal_mark(evidence: Sequence[_Evidence]) -> str | None:
    """Return the decimal mark that most columns use, or None without evidence."""
    counts = Counter(item.style for item in evidence)
    comma_votes = counts["comma"] + counts["likely comma"]
    if comma_votes > counts["point"] and (counts["comma"] or not counts["point"]):
        return ","
    return "." if counts["point"] else None


def _decide_notation(
    evidence: _Evidence, file_mark: str | None, is_given: bool, is_sample: bool
) -> Notation:
    style = evidence.style
    if style == "list":
        return Notation(comma_role="list")
    if is_given:
        has_marks = style not in ("none", "point") or evidence.proves_point_groups
        has_marks |= evidence.has_comma_groups or evidence.has_point_groups
        decimal_comma = file_mark == "," and (has_marks or (is_sample and style == "none"))
    elif style == "none":
        has_groups = evidence.has_comma_groups or evidence.has_point_groups
        decimal_comma = file_mark == "," and (has_groups or is_sample)
    else:
        decimal_comma = style == "comma" or (style.startswith("likely") and file_mark == ",")
    if is_given:
        has_thousands_separator = decimal_comma == (file_mark == ",")
    else:
        has_thousands_separator = (
            evidence.proves_point_groups if decimal_comma else evidence.proves_comma_groups
        )
    if decimal_comma or (file_mark == "," and (is_given or style == "none")):
        return Notation(decimal_comma, has_thousands_separator, "decimal")
    is_list = style in ("likely list", "undecided") and file_mark == "."
    return Notation(False, has_thousands_separator, "list" if is_list else "unknown")
