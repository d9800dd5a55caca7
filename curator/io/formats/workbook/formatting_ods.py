"""The formatting of an OpenDocument sheet. Its data styles are translated to format codes."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import product
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile

from curator.io.formats.workbook.formatting import (
    CellStyle,
    Script,
    SheetFormatting,
    TextRun,
    contains_pattern,
)
from curator.io.formats.workbook.number_formats import parse_number_format

_OFFICE, _STYLE, _TABLE, _TEXT, _NUMBER = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "style", "table", "text", "datastyle")
)
_DATA_STYLES = [f"{_NUMBER}{kind}-style" for kind in ("number", "percentage", "currency", "text")]
_FORMATTING_PATTERNS = (
    rb"-spanned=.(?!1\D)",
    rb":visibility=",
    rb"value-type=.percentage",
    rb":formula=",
)
_MAX_COLUMNS = 16_384  # a sheet's limit; bounds `number-columns-repeated`
_MAX_INTEGER_DIGITS = 64  # bounds the length of a translated format code
_MAX_SPACES = 32_767  # a cell's limit; bounds a run of spaces


class _Styles:
    """The named and automatic styles of a document."""

    def __init__(self, package: ZipFile) -> None:
        elements: list[Element] = []
        if "styles.xml" in package.namelist():
            elements += fromstring(package.read("styles.xml")).iterfind(f"{_OFFICE}styles/*")
        with package.open("content.xml") as stream:
            for _, element in iterparse(stream):
                if element.tag == f"{_OFFICE}automatic-styles":
                    elements += element
                if element.tag in (f"{_OFFICE}automatic-styles", f"{_TABLE}table-row"):
                    break
        self.elements = {element.get(f"{_STYLE}name", ""): element for element in elements}
        self.get_cell_style = cache(self._build_cell_style)

    def get_attribute(self, name: str | None, path: str, attribute: str) -> str | None:
        """An attribute of the style `name`, or of its nearest ancestor that sets it."""
        visited = set()
        while name and name in self.elements and name not in visited:
            visited.add(name)
            element = self.elements[name].find(path)
            if element is not None and (value := element.get(_STYLE + attribute)):
                return value
            name = self.elements[name].get(f"{_STYLE}parent-style-name")
        return None

    def get_script(self, name: str | None, inherited: Script) -> Script:
        position = self.get_attribute(name, f"{_STYLE}text-properties", "text-position")
        if position is None:
            return inherited
        if position.startswith(("sub", "-")):
            return "sub"
        return None if re.match(r"0+(?:\.0+)?%", position) else "sup"

    def _build_cell_style(self, name: str | None) -> CellStyle:
        line = self.get_attribute(name, f"{_STYLE}text-properties", "text-line-through-style")
        data_style = self.elements.get(self.get_attribute(name, ".", "data-style-name") or "-")
        code = "General"
        if data_style is not None and data_style.tag in _DATA_STYLES:
            sections = [
                _translate_condition(rule.get(f"{_STYLE}condition", ""))
                + _translate_section(self.elements[rule.attrib[f"{_STYLE}apply-style-name"]])
                for rule in data_style.iterfind(f"{_STYLE}map")
            ]
            code = ";".join([*sections, _translate_section(data_style)])
        script = self.get_script(name, None)
        return CellStyle(parse_number_format(code), script, line not in (None, "none"))


def _translate_condition(condition: str) -> str:
    return f"[{condition.removeprefix('value()').replace('!=', '<>')}]"


def _translate_section(style: Element) -> str:
    """Translate an OpenDocument data style to one section of a format code."""
    code = ""
    for part in style:
        kind, text = part.tag.removeprefix(_NUMBER), part.text or ""
        if kind == "text":
            fragments = text.split("%") if style.tag.endswith("percentage-style") else [text]
            code += "%".join(map(_quote_literal, fragments))
        elif kind == "number":
            width = min(int(part.get(f"{_NUMBER}min-integer-digits", 1)), _MAX_INTEGER_DIGITS)
            literals = {
                int(literal.attrib[f"{_NUMBER}position"]): _quote_literal(literal.text or "")
                for literal in part.iterfind(f"{_NUMBER}embedded-text")
            }
            for position in range(min(max([width, *literals]), _MAX_INTEGER_DIGITS), -1, -1):
                code += ("0" if position < width else "#") + literals.get(position, "")
            code += "," * (part.get(f"{_NUMBER}display-factor", "1").partition(".")[0].count("000"))
        elif kind == "currency-symbol":
            code += f"[${text}]"
        else:
            code += {"scientific-number": "0", "fraction": "0", "text-content": "@"}.get(kind, "")
    return code


def _quote_literal(text: str) -> str:
    return "".join(f"\\{character}" for character in text)


def read_ods_formatting(
    package: ZipFile, sheet_name: str, size: tuple[int, int]
) -> SheetFormatting:
    """Read one sheet's formatting. `size` (rows, columns) bounds repeated cells."""
    styles, formatting = _Styles(package), SheetFormatting()
    if not any(any(styles.get_cell_style(name)) for name in styles.elements) and not (
        contains_pattern(package.open("content.xml"), _FORMATTING_PATTERNS, b"=")
    ):
        return formatting
    column_styles: list[str | None] = []
    row_index = 0
    for element in _iter_table_elements(package, sheet_name):
        is_hidden = element.get(f"{_TABLE}visibility", "visible") != "visible"
        if element.tag == f"{_TABLE}table-column":
            columns = _get_repeat_range(element, "columns", len(column_styles))[:_MAX_COLUMNS]
            column_styles += [element.get(f"{_TABLE}default-cell-style-name")] * len(columns)
            formatting.hidden_columns += [columns] * is_hidden
            continue
        rows, column_index = _get_repeat_range(element, "rows", row_index), 0
        formatting.hidden_rows += [rows] * is_hidden
        for cell in element:
            columns = _get_repeat_range(cell, "columns", column_index)
            name = cell.get(f"{_TABLE}style-name") or element.get(
                f"{_TABLE}default-cell-style-name"
            )
            if len(cell) or cell.get(f"{_OFFICE}value-type") or cell.get(f"{_TABLE}formula"):
                for row, column in product(
                    rows[: max(size[0] - rows.start, 1)], columns[: max(size[1] - columns.start, 1)]
                ):
                    default = column_styles[column] if column < len(column_styles) else None
                    _add_cell(formatting, (row, column), cell, styles, name or default)
            column_index = columns.stop
        row_index = rows.stop
    return formatting


def _iter_table_elements(package: ZipFile, sheet_name: str) -> Iterator[Element]:
    """The column and row elements of one sheet."""
    is_selected = False
    with package.open("content.xml") as stream:
        for event, element in iterparse(stream, ("start", "end")):
            if element.tag == f"{_TABLE}table":
                if is_selected and event == "end":
                    return
                is_selected = element.get(f"{_TABLE}name") == sheet_name
            elif event == "end" and element.tag in (f"{_TABLE}table-column", f"{_TABLE}table-row"):
                if is_selected:
                    yield element
                element.clear()


def _get_repeat_range(element: Element, axis: str, start: int) -> range:
    return range(start, start + int(element.get(f"{_TABLE}number-{axis}-repeated", 1)))


def _add_cell(
    formatting: SheetFormatting,
    coordinate: tuple[int, int],
    cell: Element,
    styles: _Styles,
    style_name: str | None,
) -> None:
    style, value_type = styles.get_cell_style(style_name), cell.get(f"{_OFFICE}value-type")
    if value_type == "percentage" and style.number_format is None:
        style = style._replace(number_format=parse_number_format("0%"))
    paragraphs, runs = cell.findall(f"{_TEXT}p"), []
    if value_type == "string" and any(map(len, paragraphs)):
        for paragraph in paragraphs:
            runs += [("\n", None), *_iter_runs(paragraph, styles, style.script)]
    formatting.add_cell(coordinate, style, runs[1:])
    has_value = paragraphs or any(key.endswith(("}value", "-value")) for key in cell.attrib)
    if cell.get(f"{_TABLE}formula") and not has_value:
        formatting.uncalculated.append(coordinate)
    height, width = (
        int(cell.get(f"{_TABLE}number-{axis}-spanned", 1)) for axis in ("rows", "columns")
    )
    if height * width > 1:
        last = coordinate[0] + height - 1, coordinate[1] + width - 1
        formatting.merged_ranges.append((coordinate, last))


def _iter_runs(element: Element, styles: _Styles, script: Script) -> Iterator[TextRun]:
    yield element.text or "", script
    for child in element:
        if child.tag == f"{_TEXT}s":
            yield " " * min(int(child.get(f"{_TEXT}c", 1)), _MAX_SPACES), script
        elif child.tag in (f"{_TEXT}tab", f"{_TEXT}line-break"):
            yield "\t" if child.tag.endswith("tab") else "\n", script
        else:
            child_script = styles.get_script(child.get(f"{_TEXT}style-name"), script)
            yield from _iter_runs(child, styles, child_script)
        yield child.tail or "", script
