"""Finds what is normal for an undeclared formula column, such as ions or names."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from curator.chemistry import Formula, FormulaContext, parse_formula_column

# Refusals of valid chemical notation that is not one neutral, fixed formula.
_NOTATIONS = {
    "ion": "ions",
    "variable": "formulas with an amount that is not given",
    "range": "ranges of compositions",
    "shared_site": "formulas with a shared site",
    "no_fixed_formula": "materials with no single formula",
    "words": "names",
}
_UNREADABLE = "unreadable"  # any other refusal
_MIN_CONVENTION_COUNT = 5  # distinct texts
_MIN_NOTATION_FRACTION = 0.005  # of the distinct texts, for a valid notation to be a convention
_MIN_NAME_FRACTION = 0.05  # likewise for names, since a damaged formula also reads as words
_MIN_UNREADABLE_FRACTION = 0.2  # refused texts; from here the column is in another notation
_MAX_USUAL_AMOUNT = 100  # atoms of one element
_MAX_EXAMPLE_LENGTH = 40  # characters
_CHARGE_SUFFIX = re.compile(r"[A-Za-z)\]\d](?:[+−-]\d?|[+−-]{2,4})(?:\(aq\))?$")


class Convention(NamedTuple):
    """A kind of refused text that is common in a column, with its row count and an example."""

    kind: str
    row_count: int
    example: str

    @property
    def description(self) -> str:
        return _NOTATIONS.get(self.kind, "texts that are no plain formulas")


def classify_refusal(formula: Formula) -> str | None:
    """Return the key of the notation that `formula` was refused for, or None if it was not."""
    if formula.reason in (None, "missing"):
        return None
    if formula.reason in ("range", "syntax", "ambiguous") and _CHARGE_SUFFIX.search(formula.text):
        return "ion"
    return formula.reason if formula.reason in _NOTATIONS else _UNREADABLE


def find_conventions(
    texts: Sequence[str], row_counts: Sequence[int], context: FormulaContext
) -> Iterator[Convention]:
    """Yield the kinds of refusal that are too common among `texts` to be faults of cells."""
    suspects = [index for index, text in enumerate(texts) if text not in context.formulas]
    formulas = parse_formula_column([texts[index] for index in suspects], context=context)
    kinds = list(map(classify_refusal, formulas))
    counts = Counter(filter(None, kinds))
    unreadable_count = counts["words"] + counts[_UNREADABLE]
    for kind, count in counts.most_common():
        if kind == _UNREADABLE:
            is_common = unreadable_count >= _MIN_UNREADABLE_FRACTION * len(texts)
        else:
            fraction = _MIN_NAME_FRACTION if kind == "words" else _MIN_NOTATION_FRACTION
            is_common = count >= fraction * len(texts)
        if is_common and count >= _MIN_CONVENTION_COUNT:
            indices = [index for index, other in enumerate(kinds) if other == kind]
            row_count = sum(row_counts[suspects[index]] for index in indices)
            yield Convention(kind, row_count, formulas[indices[0]].text[:_MAX_EXAMPLE_LENGTH])


def lacks_evidence(formula: Formula, context: FormulaContext) -> bool:
    """Whether the doubt about a readable `formula` deserves only a note.

    That holds for a stray space, for a large amount that no repair explains, and for another
    letter case that the column contradicts: V2SC is no slip for V2Sc among sulfides and carbides.
    """
    if formula.guessed:
        return "".join(formula.text.split()) == formula.corrected and not formula.warning
    if not (formula.warning and context.has_element_evidence) or formula.corrected:
        return False
    if formula.suggestion is None:
        return max(formula.summed().values(), default=0) > _MAX_USUAL_AMOUNT
    return (
        formula.suggestion.casefold() == formula.text.casefold()
        and formula.suggestion not in context.formulas
        and context.elements.issuperset(formula.summed())
    )
