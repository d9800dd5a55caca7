"""LaTeX `tabular` environments and their variants, parsed by pylatexenc. Nothing is executed."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import Any

from pylatexenc import latexwalker

from curator.errors import InputError
from curator.io import limits
from curator.io.formats.markup.latex_text import (
    TABLE_ENVIRONMENTS,
    convert_latex,
    get_arguments,
    parse_nodes,
)
from curator.io.formats.markup.model import MarkupTable
from curator.io.layout.merged_cells import MergedRange
from curator.io.layout.rows import MAX_HEADER_ROWS

_BEGIN_TABLE = re.compile(rf"\\begin\s*\{{(?:{'|'.join(map(re.escape, TABLE_ENVIRONMENTS))})\}}")
# Generated tables often leave `50%` unescaped, which would comment out the rest of the row.
_UNESCAPED_PERCENT = re.compile(
    r"(?:(?<=[\d(\[])|(?<=\d )|(?<=wt|at|ol)|(?<=wt\.|at\.))%(?=.*(?:&|\\\\))"
)
_RULE_MACRO = re.compile(
    r"\w*rule|[hc]line|addlinespace|rowcolor|noalign|end\w*(?:head|foot)|label"
)


def parse_tables(text: str) -> list[MarkupTable]:
    """Parse each table environment. The rest of `text` need not be valid LaTeX."""
    if "\\begin" not in text and "&" in text:  # rows alone, for use with \input
        text = f"\\begin{{tabular}}{{l}}{text}\n\\end{{tabular}}"
    text = _UNESCAPED_PERCENT.sub(r"\\%", text)
    text = re.sub(r"(?m)^((?:[^\\%\n]|\\.)*+)%.*", r"\1", text)
    text = " " + re.sub(r"(\\cmidrule(?:\[.*?\])?)\s*\(.*?\)", r"\1", text)
    line_starts = [0, *(match.end() for match in re.finditer("\n", text))]
    tables: list[MarkupTable] = []
    end = 0
    while match := _BEGIN_TABLE.search(text, end):
        try:
            environment = parse_nodes(text, match.start())[0]
        except latexwalker.LatexWalkerError as error:
            line = bisect_right(line_starts, getattr(error, "pos", None) or match.start())
            problem = f"The LaTeX table cannot be parsed ({getattr(error, 'msg', error)})."
            remedy = "Check that its braces, `$` signs and environments are closed."
            raise InputError(problem, remedy, line=line) from None
        _check_column_specification(environment, bisect_right(line_starts, match.start()))
        table = _parse_table(environment, line_starts)
        float_start = text.rfind("\\begin{table", end, match.start())
        end = environment.pos + environment.len
        float_end = text.find("\\end{table", end) if float_start >= 0 else end
        context = text[match.start() if float_start < 0 else float_start : max(float_end, end)]
        table.caption = _find_argument(context, "caption")
        table.label = _find_argument(context, "label")
        tables.append(table)
    return tables


def _find_argument(source: str, macro_name: str) -> str:
    """Return the text of the last argument of the first `macro_name`, or "" if absent."""
    if not (match := re.search(rf"\\{macro_name}\b", source)):
        return ""
    try:
        argument = get_arguments(parse_nodes(" " + source[match.start() :], 1)[0])[-1]
    except latexwalker.LatexWalkerError, IndexError:
        return ""
    return convert_latex(argument.latex_verbatim())


def _check_column_specification(environment: Any, line: int) -> None:
    """Reject a specification such as `r@{.}l`, which splits a number."""
    specification = get_arguments(environment)[-1].latex_verbatim()
    if match := re.search(r"@\{[^{}]*?(?:\\pm|\\times|(?<![\\\d])[.,])[^{}]*\}", specification):
        problem = f"The column specification `{match[0]}` splits each value over two cells."
        raise InputError(problem, "Write each value in one cell.", line=line)


def _split_rows(environment: Any) -> Iterator[tuple[list[list[Any]], bool]]:
    """Each row's nodes by cell, and whether a `\\midrule` precedes the row."""
    cells: list[list[Any]] = [[]]
    is_after_midrule = False
    for node in environment.nodelist:
        name = getattr(node, "macroname", "")
        if name in ("\\", "tabularnewline"):
            yield cells, is_after_midrule
            cells, is_after_midrule = [[]], False
        elif getattr(node, "specials_chars", "") == "&":
            cells[-1].append(node)
            cells.append([])
        elif name == "caption" or (name != "rule" and _RULE_MACRO.fullmatch(name)):
            is_after_midrule |= name == "midrule"
        else:
            cells[-1].append(node)
    yield cells, is_after_midrule


def _parse_table(environment: Any, line_starts: list[int]) -> MarkupTable:
    table = MarkupTable()
    for cells, is_after_midrule in _split_rows(environment):
        visible = [node for cell in cells for node in cell if node.latex_verbatim().strip()]
        if not visible:
            continue
        if is_after_midrule and not table.header_row_count and len(table.rows) <= MAX_HEADER_ROWS:
            table.header_row_count = len(table.rows)
        row: list[str] = []
        row_number = len(table.rows) + 1
        for nodes in cells:
            source = "".join(node.latex_verbatim() for node in nodes)
            source = source if nodes is cells[-1] else source.removesuffix("&")
            column_count, row_count = (_parse_span(source, name) for name in ("column", "row"))
            first_column, last_column = len(row), len(row) + max(column_count, 1) - 1
            limits.check_markup_area(row_number, last_column + 1)
            row += [convert_latex(source), *[""] * (last_column - first_column)]
            first_row, last_row = row_number, row_number + max(row_count, 1) - 1
            if row_count < 0:  # a negative count spans upwards
                first_row = max(row_number + row_count + 1, 1)
                above = table.rows[first_row - 1] if first_row < row_number else []
                if first_column < len(above) and not above[first_column]:
                    above[first_column], row[first_column] = row[first_column], ""
                else:
                    first_row = row_number
            if last_column > first_column or last_row > first_row:
                table.merged.append(MergedRange(first_row, last_row, first_column, last_column))
        first_text = visible[0].latex_verbatim()
        start = visible[0].pos + len(first_text) - len(first_text.lstrip())
        table.rows.append(row)
        table.lines.append(bisect_right(line_starts, start))
    return table


def _parse_span(source: str, direction: str) -> int:
    match = re.search(rf"\\multi{direction}\s*(?:\[\w\])?\s*\{{?\s*(-?\d{{1,9}})", source)
    return int(match[1]) if match else 1
