"""The formatting of an xlsx sheet, read from the XML parts that calamine skips."""

import re
from collections.abc import Iterator
from functools import cache
from typing import IO
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile

from xlsxwriter.utility import xl_cell_to_rowcol

from curator.io.formats.workbook.formatting import (
    CellStyle,
    Coordinate,
    Script,
    SheetFormatting,
    TextRun,
    contains_pattern,
)
from curator.io.formats.workbook.number_formats import parse_number_format

# The other built-in formats only round, or are dates.
_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}
_SCRIPTS: dict[str | None, Script] = {"superscript": "sup", "subscript": "sub"}
_TRUE = ("1", "true")
_DEFAULT_STYLE = CellStyle()
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_FORMATTING_PATTERNS = (rb"hidden=.[1t]", rb"vertAlign")
_ANY_FORMULA = (rb"<f[ >/]", rb":f[ >/]")
_FORMULA_WITHOUT_VALUE = (rb"f>(?<=[/:]f>)\s*<(?!(?:\w+:)?v>[^<])", rb"<f [^>]*/>\s*<(?!v>[^<])")
_KEY_BYTES = b"fgh"  # each pattern has one of these, and the XML of a numeric cell has none


def read_xlsx_formatting(package: ZipFile, sheet_name: str) -> SheetFormatting:
    workbook_path = _find_part(_read_relationships(package, ""), "officeDocument")
    workbook = fromstring(package.read(workbook_path or "xl/workbook.xml"))
    parts = _read_relationships(package, workbook_path or "xl/workbook.xml")
    sheet = next(
        element
        for element in workbook.iterfind("{*}sheets/{*}sheet")
        if element.get("name") == sheet_name
    )
    _, sheet_path = parts[next(value for key, value in sheet.items() if key.endswith("}id"))]
    styles = _read_styles(package, _find_part(parts, "styles"))
    strings = _read_rich_strings(package, _find_part(parts, "sharedStrings"), styles)
    is_stale = any(
        settings.get("fullCalcOnLoad") in _TRUE for settings in workbook.iterfind("{*}calcPr")
    )
    patterns = [*_FORMATTING_PATTERNS, *(_ANY_FORMULA if is_stale else _FORMULA_WITHOUT_VALUE)]
    if not (styles or strings or contains_pattern(package.open(sheet_path), patterns, _KEY_BYTES)):
        return SheetFormatting()
    with package.open(sheet_path) as stream:
        return _read_sheet(stream, styles, strings, is_stale)


def _read_relationships(package: ZipFile, path: str) -> dict[str, tuple[str, str]]:
    """The type and the path of each part that the part `path` refers to, by relationship id."""
    directory, slash, name = path.rpartition("/")
    paths = {member.lower(): member for member in package.namelist()}
    relationships = {}
    if member := paths.get(f"{directory}{slash}_rels/{name}.rels".lower()):
        for element in fromstring(package.read(member)):
            target = element.get("Target", "")
            target = target[1:] if target.startswith("/") else directory + slash + target
            if target.lower() in paths:
                kind = element.get("Type", "").rpartition("/")[2]
                relationships[element.get("Id", "")] = kind, paths[target.lower()]
    return relationships


def _find_part(relationships: dict[str, tuple[str, str]], part_type: str) -> str | None:
    return next((path for kind, path in relationships.values() if kind == part_type), None)


def _read_styles(package: ZipFile, path: str | None) -> dict[str, CellStyle]:
    """The styles that affect meaning, by the value of a cell's `s` attribute."""
    if path is None:
        return {}
    root = fromstring(package.read(path))
    codes = _BUILT_IN_FORMATS | {
        element.get("numFmtId", ""): element.get("formatCode", "")
        for element in root.iterfind("{*}numFmts/{*}numFmt")
    }
    fonts = {str(index): font for index, font in enumerate(root.iterfind("{*}fonts/{*}font"))}
    styles = {}
    for index, element in enumerate(root.iterfind("{*}cellXfs/{*}xf")):
        font = fonts.get(element.get("fontId", "0"), Element("font"))
        style = CellStyle(
            parse_number_format(codes.get(element.get("numFmtId", "0"), "General")),
            _get_script(font),
            any(strike.get("val", "1") in _TRUE for strike in font.iterfind("{*}strike")),
        )
        if style != _DEFAULT_STYLE:
            styles[str(index)] = style
    return styles


def _get_script(font: Element) -> Script:
    alignment = font.find("{*}vertAlign")
    return None if alignment is None else _SCRIPTS.get(alignment.get("val"))


def _read_rich_strings(
    package: ZipFile, path: str | None, styles: dict[str, CellStyle]
) -> dict[str, Element]:
    """The shared strings that consist of runs, by index, if any run can be raised or lowered."""
    if path is None or not (
        any(style.script for style in styles.values())
        or contains_pattern(package.open(path), [b"vertAlign"], _KEY_BYTES)
    ):
        return {}
    strings = {}
    with package.open(path) as stream:
        items = (element for _, element in iterparse(stream) if element.tag.endswith("}si"))
        for index, item in enumerate(items):
            if item.find("{*}r") is None:
                item.clear()
            else:
                strings[str(index)] = item
    return strings


def _iter_runs(string: Element, cell_script: Script) -> Iterator[TextRun]:
    """Yield the text runs of `string`. A run without properties has `cell_script`."""
    for run in string:
        if run.tag.endswith(("}r", "}t")):
            text = run.findtext("{*}t", "") if len(run) else run.text or ""
            font = run.find("{*}rPr")
            text = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)
            yield text, cell_script if font is None else _get_script(font)


def _read_sheet(
    stream: IO[bytes], styles: dict[str, CellStyle], strings: dict[str, Element], is_stale: bool
) -> SheetFormatting:
    """Parse a sheet's XML. `is_stale` means that saved formula results may be placeholders."""
    formatting, row_index = SheetFormatting(), -1
    zero_results: list[Coordinate] = []
    calculated_columns = set()
    for _, element in iterparse(stream):
        if element.tag.endswith("}col") and element.get("hidden") in _TRUE:
            first, last = int(element.attrib["min"]), int(element.attrib["max"])
            formatting.hidden_columns.append(range(first - 1, last))
        if not element.tag.endswith("}row"):
            continue
        namespace = element.tag.removesuffix("row")
        row_index, column_index = int(element.get("r", row_index + 2)) - 1, -1
        if element.get("hidden") in _TRUE:
            formatting.hidden_rows.append(range(row_index, row_index + 1))
        for cell in element:
            letters = cell.get("r", "").rstrip("0123456789")
            column_index = _parse_column(letters) if letters else column_index + 1
            if not len(cell):
                continue
            coordinate, cell_type = (row_index, column_index), cell.get("t")
            style = styles.get(cell.get("s", "0"), _DEFAULT_STYLE)
            value = cell.findtext(namespace + "v")
            string = strings.get(value or "") if cell_type == "s" else cell.find(namespace + "is")
            if string is not None or style is not _DEFAULT_STYLE:
                runs = () if string is None else _iter_runs(string, style.script)
                formatting.add_cell(coordinate, style, runs)
            if cell.find(namespace + "f") is None or string is not None:
                continue
            if value is None or (not value and cell_type != "str"):
                formatting.uncalculated.append(coordinate)
            elif is_stale and value == "0":
                zero_results.append(coordinate)
            else:
                calculated_columns.add(column_index)
        element.clear()
    # XlsxWriter saves 0 for a formula unless its caller supplies the result.
    formatting.uncalculated += [cell for cell in zero_results if cell[1] not in calculated_columns]
    return formatting


@cache
def _parse_column(letters: str) -> int:
    return xl_cell_to_rowcol(f"{letters.upper()}1")[1]
