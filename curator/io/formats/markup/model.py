"""A table as a markup parser returns it, and the plain text of its scripts and line breaks."""

import re
from dataclasses import dataclass, field

from curator.io.layout.merged_cells import MergedRange
from curator.io.layout.rows import SkippedLine

LINE_BREAK = "\u2028"  # marks a break inside a cell until `normalize_spaces`
_SUPERSCRIPTS = str.maketrans("0123456789+-−–", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻")


@dataclass
class MarkupTable:
    rows: list[list[str]] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)  # the source line of each row
    merged: list[MergedRange] = field(default_factory=list)  # with row numbers, from 1, as lines
    header_row_count: int = 0  # 0 if the markup declares no header rows
    caption: str = ""
    label: str = ""
    skipped: list[SkippedLine] = field(default_factory=list)


def format_superscript(text: str) -> str:
    """Format `text` as a superscript, so that `10³` never becomes `103`.

    Integers and charges use Unicode characters; other text gets a `^`.
    """
    text = "".join(text.split())
    if text in ("o", "∘", "°", "○"):
        return "°"
    if re.fullmatch(r"[0-9+\-−–]+", text):
        return text.translate(_SUPERSCRIPTS)
    if re.fullmatch(r"[*∗†‡§¶′]*|\[.*\]", text):
        return text.replace("∗", "*")
    return f"^{text}" if len(text) == 1 else f"^{{{text}}}"


def normalize_spaces(text: str) -> str:
    """Collapse whitespace. A line break between digits becomes `; `.

    Otherwise `300 400` could be read as one number.
    """
    return " ".join(re.sub(rf"(?<=\d) *{LINE_BREAK}\s*(?=[-−]?\d)", "; ", text).split())
