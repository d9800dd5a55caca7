"""The formatting of a sheet that affects what its cells mean, in one form for all file formats."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import groupby
from typing import IO, Literal, NamedTuple

from curator.io.formats.workbook.number_formats import NumberFormat

type Coordinate = tuple[int, int]  # zero-based (row, column)
type Script = Literal["sup", "sub"] | None
type TextRun = tuple[str, Script]

_SCRIPT_CHARACTERS = {
    "sup": dict(
        zip(
            "0123456789+-−–=()abcdefghijklmnoprstuvwxyz",
            "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻ",
            strict=True,
        )
    )
    | {mark: mark for mark in "*†‡§°º®™′'"},
    "sub": dict(
        zip(
            "0123456789+-−–=()aehijklmnoprstuvx.,",
            "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ.,",
            strict=True,
        )
    ),
}
_BASELINE_CHARACTERS = str.maketrans(
    {lowered: plain for plain, lowered in reversed(_SCRIPT_CHARACTERS["sub"].items())}
)
_BLOCK_BYTES = 1 << 16  # searched at a time, to stay in the processor's cache
_OVERLAP_BYTES = 256  # longer than a match, so that none is lost between blocks


class CellStyle(NamedTuple):
    number_format: NumberFormat | None = None
    script: Script = None
    strikethrough: bool = False


@dataclass
class SheetFormatting:
    number_formats: dict[Coordinate, NumberFormat] = field(default_factory=dict)
    rich_text: dict[Coordinate, str] = field(default_factory=dict)
    uncalculated: list[Coordinate] = field(default_factory=list)  # formulas with no saved value
    strikethrough: list[Coordinate] = field(default_factory=list)
    hidden_rows: list[range] = field(default_factory=list)
    hidden_columns: list[range] = field(default_factory=list)
    merged_ranges: list[tuple[Coordinate, Coordinate]] = field(default_factory=list)
    read_error: str | None = None  # why the formatting could not be read

    def add_cell(self, cell: Coordinate, style: CellStyle, runs: Iterable[TextRun] = ()) -> None:
        if style.number_format:
            self.number_formats[cell] = style.number_format
        if style.strikethrough:
            self.strikethrough.append(cell)
        if runs and (text := join_runs(runs)):
            self.rich_text[cell] = text


def join_runs(runs: Iterable[TextRun]) -> str | None:
    """The text with its superscripts and subscripts. None if all runs share one baseline."""
    merged = [
        ("".join(text for text, _ in group), script)
        for script, group in groupby((run for run in runs if run[0]), key=lambda run: run[1])
    ]
    if len({script for text, script in merged if text.strip()}) < 2:
        return None
    return "".join(_convert_script(text, script) if script else text for text, script in merged)


def _convert_script(text: str, script: Literal["sup", "sub"]) -> str:
    """Unicode characters where they exist for the whole run, and otherwise an HTML tag."""
    content, characters = text.strip(), _SCRIPT_CHARACTERS[script]
    if all(character in characters for character in content):
        return text.replace(content, "".join(characters[character] for character in content))
    return text.replace(content, f"<{script}>{content}</{script}>")


def flatten_subscripts(text: str) -> str:
    """`text` with its subscripts on the baseline: `T<sub>c</sub>` becomes `Tc`."""
    return re.sub("</?sub>", "", text).translate(_BASELINE_CHARACTERS)


def contains_pattern(stream: IO[bytes], patterns: Iterable[bytes], key_bytes: bytes) -> bool:
    """Whether any regular expression matches. Many times faster than parsing the XML.

    Every match must contain one of `key_bytes`; blocks that have none are not searched.
    """
    expressions, overlap = list(map(re.compile, patterns)), b""
    with stream:
        while block := stream.read(_BLOCK_BYTES):
            block = overlap + block
            has_key = any(key in block for key in key_bytes)
            if has_key and any(expression.search(block) for expression in expressions):
                return True
            overlap = block[-_OVERLAP_BYTES:]
    return False
