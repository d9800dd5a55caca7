"""Markdown pipe tables, located and unescaped by markdown-it-py."""

import re
from html import escape

from markdown_it import MarkdownIt
from markdown_it.rules_block.table import escapedSplit

from curator.io import limits
from curator.io.formats.markup import html
from curator.io.formats.markup.latex_text import convert_inline_math
from curator.io.formats.markup.model import MarkupTable
from curator.io.layout.rows import SkippedLine

_BLOCK_PARSER = (
    MarkdownIt("commonmark")
    .enable("table")
    .disable(["inline", "fence", "code", "lheading", "html_block"])
)
_INLINE_PARSER = MarkdownIt("commonmark")
_FORMATTING_TAG = re.compile(r"</?(?:su[bp]|br|[bius]|em|strong|span|small|code|del)\b[^>]*>", re.I)
_LINK_TAGS = {"link_open": "<a>", "link_close": "</a>"}
_CAPTION = re.compile(r"#+ |\W*table\b", re.I)
_CAPTION_DISTANCE = 3  # lines above the header row


def parse_tables(text: str) -> list[MarkupTable]:
    """All pipe tables, including those inside code fences."""
    lines = text.split("\n")
    tables = []
    for token in _BLOCK_PARSER.parse(text):
        if token.type == "table_open" and token.map:
            start, end = token.map
            table = MarkupTable(header_row_count=1)
            table.skipped.append(SkippedLine(start + 2, "markup", lines[start + 1].strip()))
            above = reversed(lines[max(start - _CAPTION_DISTANCE, 0) : start])
            table.caption = _extract_text(next(filter(_CAPTION.match, above), "").lstrip("# "))
            for index in (start, *range(start + 2, end)):
                line = lines[index].strip()
                if "|" in line:
                    table.rows.append(_split_row(line))
                    table.lines.append(index + 1)
                else:
                    table.skipped.append(SkippedLine(index + 1, "note", line))
            limits.check_markup_area(len(table.rows), len(table.rows[0]))
            tables.append(table)
    return tables or html.parse_tables(text)


def _split_row(line: str) -> list[str]:
    """Split `line` into cells. The parser's rows would drop cells past the last header."""
    cells = escapedSplit(re.sub(r"^(?:> ?)+(?=\|)", "", line))
    cells = cells[not cells[0] : len(cells) - (not cells[-1])]
    return [_extract_text(cell.strip()) for cell in cells]


def _extract_text(source: str) -> str:
    if not re.search(r"[*_`<\[\\&$^~]", source):
        return source
    source = convert_inline_math(source, lambda text: re.sub(r"([*_`<\[\\&])", r"\\\1", text))
    source = re.sub(r"\[\^([\w-]+)\]", r"\\[\1]", source)  # a footnote reference
    source = re.sub(r"\^([^\s^*]{1,4})\^", r"<sup>\1</sup>", source)
    source = re.sub(r"(?<=[A-Za-z)])~([\w.+-]+)~", r"\1", source)
    # A first asterisk after a digit is a multiplication sign or footnote mark, not emphasis.
    if re.match(r"[^*]*\d\*", source):
        source = re.sub(r"(?<!\\)\*", r"\\*", source)
    fragments = []
    for token in _INLINE_PARSER.parseInline(source)[0].children or ():
        is_tag = token.type == "html_inline" and _FORMATTING_TAG.fullmatch(token.content)
        text = token.content if is_tag else escape(token.content)
        fragments.append(_LINK_TAGS.get(token.type, text))
    return html.extract_fragment_text("".join(fragments))
