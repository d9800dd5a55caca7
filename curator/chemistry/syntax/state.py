"""The inputs and accumulated results of parsing one text."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from curator.chemistry.compositions import Composition
from curator.chemistry.syntax.context import FormulaContext


def format_correction_warning(text: str, correction: str) -> str:
    return f"{text} is well formed, but may be a slip for {correction}."


class Fix(NamedTuple):
    """One change to a text: its category (`kind`) and its description (`words`)."""

    kind: str
    words: str


class Material(NamedTuple):
    """A corrected text and the composition of each of its parts."""

    text: str
    parts: list[Composition]


type MaterialParser = Callable[[str, ParseState], Material]


@dataclass(slots=True)
class ParseState:
    """The options of one parse, and the fixes, labels and warning that its stages record."""

    aliases: Mapping[str, str]
    context: FormulaContext
    # For tables and encodings: a well-formed formula gets a suggestion in place of a repair.
    preserves_well_formed: bool = False
    fixes: list[Fix] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    is_guessed: bool = False
    has_name: bool = False
    assumption: str | None = None
    unknown_ratio: str | None = None
    # Whether the text changed after its spelling was read, so it must be parsed again.
    needs_reparse: bool = False
    warning: str | None = None
    # The suspect substring and its suggested replacement.
    suggestion: tuple[str, str] | None = None

    def record_fix(self, old: str, new: str, kind: str, description: str) -> str:
        """Return `new`, and record a fix if it differs from `old`."""
        if new != old:
            self.fixes.append(Fix(kind, description))
        return new

    def record_warning(
        self, warning: str, substring: str = "", suggestion: str | None = None
    ) -> None:
        """Set the warning, unless an earlier one has a suggestion."""
        if self.suggestion:
            return
        self.warning = warning
        self.suggestion = (substring, suggestion) if suggestion else None
