"""HTML tables, parsed by lxml with network access disabled."""

import re

from lxml import etree

from curator.errors import InputError
from curator.io import limits
from curator.io.formats.markup.latex_text import convert_inline_math
from curator.io.formats.markup.model import (
    LINE_BREAK,
    MarkupTable,
    format_superscript,
    normalize_spaces,
)
from curator.io.layout.merged_cells import MergedRange

_INVISIBLE_TAGS = {"script", "style", "template", "annotation", "annotation-xml", "mphantom"}
_BLOCK_TAGS = {"br", "break", "p", "div", "li", "hr", "tr", "td", "th"}
_HIDDEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_RAISED_STYLE = re.compile(r"vertical-align\s*:\s*super", re.I)
_LINK_TAGS = {"a", "xref"}
_RAISED_CLASSES = {"sup", "super", "superscript"}


def parse_tables(text: str) -> list[MarkupTable]:
    """All tables, except those that only wrap other tables."""
    tables = []
    for element in _parse_document(text).iter("table"):
        table = _parse_table(element)
        data_row_count = sum(len(row) > 1 for row in table.rows)
        if data_row_count > 1 or element.find(".//table") is None:
            tables.append(table)
    return tables


def extract_fragment_text(fragment: str) -> str:
    """The plain text of inline HTML."""
    return normalize_spaces(_extract_text(_parse_document(f"<span>{fragment}</span>")))


def _parse_document(text: str) -> etree._Element:
    parser = etree.HTMLParser(encoding="utf-8", no_network=True, remove_comments=True)
    root = etree.fromstring(text.encode() or b" ", parser)
    # After a fatal error, such as excessive nesting, libxml2 drops the rest of the document.
    for error in parser.error_log.filter_from_fatals():
        problem = f"The HTML cannot be parsed ({error.message.strip()})."
        raise InputError(problem, "Save the table as CSV.", line=error.line)
    return etree.Element("html") if root is None else root


def _parse_table(element: etree._Element) -> MarkupTable:
    """Convert a `<table>` to rows, with empty cells where a span covers them."""
    captions = element.xpath("caption | ../figcaption | ../caption")
    table = MarkupTable(label=element.get("id", ""))
    table.caption = _extract_cell_text(captions[0]) if captions else ""
    rows = [row for row in element.iter("tr") if next(row.iterancestors("table")) is element]
    rows.sort(key=lambda row: {"thead": 0, "tfoot": 2}.get(row.getparent().tag, 1))
    section_ends = {row.getparent(): row_number for row_number, row in enumerate(rows, 1)}
    has_thead = element.find("thead") is not None
    covered_until: dict[int, int] = {}  # by column index, the last row number of its rowspan
    for row_number, row in enumerate(rows, 1):
        cells: list[str] = []
        for child in row.iterchildren("td", "th"):
            while covered_until.get(len(cells), 0) >= row_number:
                cells.append("")
            first_column = len(cells)
            last_column = first_column + max(_parse_span(child, "colspan"), 1) - 1
            limits.check_markup_area(len(rows), last_column + 1)
            row_count = _parse_span(child, "rowspan") or len(rows)
            last_row = min(row_number + row_count - 1, section_ends[row.getparent()])
            cells += [_extract_cell_text(child), *[""] * (last_column - first_column)]
            if last_column > first_column or last_row > row_number:
                table.merged.append(MergedRange(row_number, last_row, first_column, last_column))
                covered_until |= dict.fromkeys(range(first_column, last_column + 1), last_row)
        if table.header_row_count == row_number - 1:
            has_only_th = not has_thead and not any(
                _extract_cell_text(td) for td in row.iterchildren("td")
            )
            table.header_row_count += has_only_th or row.getparent().tag == "thead"
        table.rows.append(cells)
        table.lines.append(row.sourceline)
    return table


def _parse_span(cell: etree._Element, attribute: str) -> int:
    digits = re.match(r"\s*(\d{1,9})", cell.get(attribute, ""))
    return int(digits[1]) if digits else 1


def _extract_cell_text(cell: etree._Element) -> str:
    return normalize_spaces(convert_inline_math(_extract_text(cell)))


def _extract_text(element: etree._Element) -> str:
    """Return the visible text of `element`, with superscripts and references marked."""
    parts = [element.text or ""]
    for child in element:
        tag, style = str(child.tag).rpartition(":")[2], child.get("style", "")
        if tag not in _INVISIBLE_TAGS and not _HIDDEN_STYLE.search(style):
            text = _format_element(child, tag, style)
            # A numbered link is a reference; as plain text, its digits would extend the value.
            if tag in _LINK_TAGS and text[:1].isdecimal() and _ends_in_value(parts):
                text = f"[{text}]"
            parts.append(text)
        parts.append(child.tail or "")
    return "".join(parts)


def _ends_in_value(parts: list[str]) -> bool:
    previous = next(filter(None, map(str.rstrip, reversed(parts))), "")
    return previous[-1:].isalnum() or previous.endswith(")")


def _format_element(element: etree._Element, tag: str, style: str) -> str:
    if tag in ("msup", "msubsup", "mfrac") and len(element) > 1:
        *base, last = (_extract_text(child).strip() for child in element)
        return "".join(base) + (f"/{last}" if tag == "mfrac" else format_superscript(last))
    text = _extract_text(element)
    has_raised_class = tag == "span" and _RAISED_CLASSES & set(element.get("class", "").split())
    if tag == "sup" or has_raised_class or _RAISED_STYLE.search(style):
        return format_superscript(text)
    if tag in ("s", "del", "strike"):
        return f"~~{text}~~"  # a deleted value must not be read as a number
    if tag == "img":
        return element.get("alt", "")
    return f"{LINE_BREAK}{text}{LINE_BREAK}" if tag in _BLOCK_TAGS else text
