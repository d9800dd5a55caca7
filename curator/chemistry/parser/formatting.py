"""Formatting of a composition as its canonical formula."""

from contextlib import suppress

from curator.chemistry.compositions import Amounts, format_composition, is_same_composition
from curator.chemistry.syntax.context import NO_CONTEXT
from curator.chemistry.syntax.errors import FormulaParseError
from curator.chemistry.syntax.fast_path import parse_unambiguous
from curator.chemistry.syntax.state import ParseState


def format_formula(composition: Amounts) -> str:
    """Return a formula that parses back to `composition`.

    Where the default spelling would look like an OCR error, every amount gets a trailing zero.

    >>> format_formula({"O": 2, "Ti": 1}), format_formula({"Fe": 203})
    ('TiO2', 'Fe203.0')
    """
    default_text = format_composition(composition)
    if parse_unambiguous(default_text):
        return default_text
    from curator.chemistry.parser.stages import parse_text

    with suppress(FormulaParseError):
        spelling, parts = parse_text(default_text, ParseState({}, NO_CONTEXT))
        if spelling == default_text and is_same_composition(parts[0], composition):
            return default_text
    return format_composition(composition, trailing_zeros=True)
