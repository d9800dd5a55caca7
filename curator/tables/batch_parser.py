"""Batch parsing of formatted numbers by template.

Cells such as `1.12(3)` and `5.43(3)` differ only in their leading digits. Their common template is
parsed once by `parse_number`, and each cell's digits are substituted with Arrow kernels.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from curator.tables.cell_parser import NO_CONTEXT, ColumnContext, ParsedNumber, parse_number

_PARTS_PATTERN = (
    r"(?s)^(?P<before>[^0-9]*)(?P<whole>[0-9]*)(?P<decimals>(?:{mark}[0-9]+)?)(?P<after>.*)$"
)
_PLACEHOLDER_DIGIT = "7"
_MAX_UNBATCHED_COUNT = 64  # distinct cells; up to this count, parsing each is faster
_MAX_TEMPLATE_LENGTH = 100  # bytes; longer cells are parsed individually


class ParsedCells(NamedTuple):
    """Parsed cells: each has a shared template, and its own normalized text and value."""

    templates: list[ParsedNumber]
    template_codes: np.ndarray
    texts: pa.Array  # "" unless the cell is a number
    value: np.ndarray  # NaN unless the cell is a number


def parse_cells(
    text: pa.Array | pa.ChunkedArray,
    decimal_comma: bool = False,
    context: ColumnContext = NO_CONTEXT,
) -> ParsedCells:
    """Return the result of `parse_number` for every cell of `text`."""
    text = text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text
    distinct = text.dictionary_encode()
    cells, codes = distinct.dictionary, distinct.indices.to_numpy()
    if len(cells) > _MAX_UNBATCHED_COUNT:
        templates, template_codes, texts = _parse_templates(cells, decimal_comma)
    else:
        templates = []
        template_codes = np.zeros(len(cells), np.int64)
        texts = pa.repeat("", len(cells))
    values = _cast_to_floats(texts)
    if len(remaining := np.flatnonzero(~np.isfinite(values))):
        parsed = [
            parse_number(cell, decimal_comma, context) for cell in cells.take(remaining).to_pylist()
        ]
        template_codes[remaining] = len(templates) + np.arange(len(remaining))
        templates = [*templates, *parsed]
        parsed_texts = pa.array([number.normalized_text for number in parsed], pa.string())
        texts = pc.replace_with_mask(texts, pa.array(~np.isfinite(values)), parsed_texts)
        values = _cast_to_floats(texts)
    used_indices, template_codes = np.unique(template_codes, return_inverse=True)
    templates = [templates[index] for index in used_indices]
    return ParsedCells(templates, template_codes[codes], texts.take(codes), values[codes])


def _parse_templates(
    cells: pa.Array, decimal_comma: bool
) -> tuple[list[ParsedNumber], np.ndarray, pa.Array]:
    """Return the templates, each cell's template index, and each cell's normalized text.

    The text is "" for a cell whose interpretation depends on its own digits.
    """
    mark = "," if decimal_comma else "."
    parts = pc.extract_regex(cells, _PARTS_PATTERN.format(mark=f"[{mark}]"))
    prefixes, integer_parts, decimals, suffixes = parts.flatten()
    decimal_lengths = pc.binary_length(decimals)
    point = pc.if_else(pc.greater(decimal_lengths, 0), mark, "")
    fraction = pc.binary_repeat(
        _PLACEHOLDER_DIGIT, pc.max_element_wise(pc.subtract(decimal_lengths, 1), 0)
    )
    template_texts = pc.binary_join_element_wise(
        prefixes, _PLACEHOLDER_DIGIT, point, fraction, suffixes, ""
    )
    distinct = template_texts.dictionary_encode()
    template_codes = distinct.indices.to_numpy().astype(np.int64)
    _, example_indices = np.unique(template_codes, return_index=True)
    templates, signs, powers = [], [], []
    for template_text, suffix in zip(
        distinct.dictionary.to_pylist(), suffixes.take(example_indices).to_pylist(), strict=True
    ):
        number = parse_number(template_text, decimal_comma)
        digits, exponent, power = number.normalized_text.partition("e")
        sign, digits = "-" * digits.startswith("-"), digits.lstrip("-")
        # More digits may follow in groups, and a percentage uncertainty depends on the value.
        is_usable = (
            number.is_certain
            and "%)" not in suffix
            and digits[:2] in (_PLACEHOLDER_DIGIT, _PLACEHOLDER_DIGIT + ".")
            and digits.replace(".", mark) in template_text
            and suffix[:1] not in (",", ".")
            and not suffix[:2].strip().isdigit()
        )
        templates.append(number)
        signs.append(sign if is_usable else None)
        powers.append(exponent + power)
    texts = pc.binary_join_element_wise(
        pa.array(signs, pa.string()).take(template_codes),
        integer_parts,
        pc.replace_substring(decimals, mark, "."),
        pa.array(powers, pa.string()).take(template_codes),
        "",
    )
    is_excluded = pc.or_(
        pc.equal(integer_parts, ""), pc.greater(pc.binary_length(cells), _MAX_TEMPLATE_LENGTH)
    )
    # Whether `2 × 103` has lost a superscript depends on its leading digits.
    is_excluded = pc.or_(is_excluded, pc.match_substring_regex(suffixes, r"^\s?[×xX*·]\s?10\s?\d"))
    return templates, template_codes, pc.if_else(is_excluded, "", texts).fill_null("")


def _cast_to_floats(texts: pa.Array) -> np.ndarray:
    numbers = pc.if_else(pc.equal(texts, ""), None, texts)
    return numbers.cast(pa.float64()).to_numpy(zero_copy_only=False)
