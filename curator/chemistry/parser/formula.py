"""The result of parsing a formula."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from curator.chemistry.compositions import Composition, sum_compositions
from curator.chemistry.parser.formatting import format_formula
from curator.chemistry.syntax.errors import REASONS
from curator.chemistry.syntax.state import Fix

_MAX_EXCERPT_LENGTH = 60  # characters of the input quoted in a message


@dataclass(slots=True)
class Formula:
    """The result of `parse_formula` for one text.

    Attributes
    ----------
    text : str
        The input.
    composition : dict of str to float, or None
        Amount of each element. None if rejected or if the ratio of `components` is not stated.
    verdict : {"ok", "corrected", "rejected"}
    labels : sequence of str
        Phases, isotopes and dopants.
    corrected : str or None
        `text` with only its spelling repaired; None if it needs no change.
    fixes : sequence of Fix
        The changes that give `corrected`.
    guessed : bool
        Whether the correction was ranked above other candidates.
    reason, suggestion, warning : str or None
        The rejection code, the likely intended text, and what is implausible in the formula.
    has_name : bool
        Whether `text` has a built-in name or abbreviation, which a table keeps.
    is_undecided : bool
        Whether it is a material that was rejected for having two interpretations.
    assumption : str or None
        The convention by which a percentage was interpreted.
    unknown_ratio : str or None
        Why `components` must not be added as written.

    Examples
    --------
    >>> from curator import parse_formula
    >>> parse_formula("Pt/C").components
    [{'Pt': 1.0}, {'C': 1.0}]
    """

    text: str
    composition: Composition | None = None
    verdict: Literal["ok", "corrected", "rejected"] = "ok"
    parts: Sequence[Composition] = ()
    labels: Sequence[str] = ()
    corrected: str | None = None
    fixes: Sequence[Fix] = ()
    guessed: bool = False
    reason: str | None = None
    detail: str = ""
    suggestion: str | None = None
    warning: str | None = None
    has_name: bool = False
    is_undecided: bool = False
    assumption: str | None = None
    unknown_ratio: str | None = None

    @property
    def components(self) -> list[Composition]:
        """The composition of each part, if the text does not state their ratio."""
        return list(self.parts)

    @property
    def canonical(self) -> str | None:
        """The unique spelling of the composition; components are sorted and joined by `/`."""
        if self.composition:
            return format_formula(self.composition)
        return "/".join(sorted(map(format_formula, self.parts))) or None

    @property
    def key(self) -> str | None:
        """The material's identity: `canonical` with phase labels, isotopes and dopants."""
        canonical = self.canonical
        return f"{canonical} [{', '.join(self.labels)}]" if self.labels else canonical

    @property
    def message(self) -> str:
        """A description of the rejection, the fixes or the warning; empty if there is none."""
        if self.reason:
            excerpt = self.text[:_MAX_EXCERPT_LENGTH] + "…" * (len(self.text) > _MAX_EXCERPT_LENGTH)
            detail = f": {self.detail}" if self.detail else ""
            subject = f"`{excerpt}`" if excerpt.strip() else "The text"
            hint = f" Did you mean {self.suggestion}?" if self.suggestion else ""
            return f"{subject} {REASONS[self.reason]}{detail}.{hint}"
        fixes = "; ".join(fix.words for fix in self.fixes)
        correction = fixes and f"Read as {self.corrected or self.canonical}: {fixes}."
        return " ".join(filter(None, (correction, self.assumption, self.warning)))

    def summed(self) -> Composition:
        """Return the composition, or the sum of the components as written; empty if rejected."""
        return self.composition or sum_compositions(self.parts)

    def to_dict(self) -> dict[str, Any]:
        """Return the fields that `curator formula --json` prints."""
        fields = {name: getattr(self, name) for name in _JSON_FIELDS}
        return fields | {"fixes": [fix._asdict() for fix in self.fixes]}


_JSON_FIELDS = (
    *("text", "verdict", "composition", "components", "canonical", "key", "corrected", "fixes"),
    *("guessed", "reason", "message", "suggestion", "warning"),
)
