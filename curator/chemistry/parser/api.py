"""The entry points that parse one text into a Formula."""

from collections.abc import Mapping

from curator.chemistry.parser.formula import Formula
from curator.chemistry.syntax.context import NO_CONTEXT, FormulaContext
from curator.chemistry.syntax.errors import FormulaParseError, UndecidedFormulaError
from curator.chemistry.syntax.fast_path import parse_unambiguous
from curator.chemistry.syntax.state import ParseState


def parse_formula(text: str, *, aliases: Mapping[str, str] | None = None) -> Formula:
    """Parse a chemical formula as papers write it.

    The result is the likeliest interpretation, even of a well-formed text (`Fe203` is Fe2O3,
    with `guessed` set). Tables and encodings only suggest such a correction.

    Parameters
    ----------
    text : str
        A formula, name or acronym, with any markup and labels.
    aliases : mapping of str to str, optional
        Formulas by name. They take precedence over the built-in names.

    Returns
    -------
    Formula
        Invalid text raises no exception: `verdict` is "rejected" and `reason` gives the cause.

    Examples
    --------
    >>> formula = parse_formula("LiFeP04")
    >>> formula.verdict, formula.corrected
    ('corrected', 'LiFePO4')
    >>> parse_formula("SiOx").reason
    'variable'
    """
    if not isinstance(text, str):
        text = convert_to_text(text)
    if not (aliases and text in aliases) and (composition := parse_unambiguous(text)):
        return Formula(text, composition)
    return parse_with_repair(text, aliases or {}, NO_CONTEXT)


def convert_to_text(cell: object) -> str:
    """Convert a DataFrame cell to text; missing values become `nan`, `None` or `<NA>`."""
    return cell if isinstance(cell, str) else str(cell)


def parse_with_repair(
    text: str,
    aliases: Mapping[str, str],
    context: FormulaContext,
    preserves_well_formed: bool = False,
) -> Formula:
    """Run every parsing stage on a text that the fast path does not accept."""
    from curator.chemistry.parser.stages import parse_text

    state = ParseState(aliases, context, preserves_well_formed)
    try:
        spelling, parts = parse_text(text, state)
    except FormulaParseError as error:
        return Formula(
            text,
            verdict="rejected",
            reason=error.reason,
            detail=error.detail,
            suggestion=error.suggestion,
            is_undecided=isinstance(error, UndecidedFormulaError),
        )
    is_changed = spelling != text
    return Formula(
        text,
        composition=parts[0] if len(parts) == 1 else None,
        verdict="corrected" if is_changed else "ok",
        parts=parts if len(parts) > 1 else (),
        labels=tuple(sorted(set(state.labels))),
        corrected=spelling if is_changed else None,
        fixes=tuple(dict.fromkeys(state.fixes)) if is_changed else (),
        guessed=state.is_guessed,
        warning=state.warning,
        suggestion=state.suggestion and spelling.replace(*state.suggestion),
        has_name=state.has_name,
        assumption=state.assumption,
        unknown_ratio=state.unknown_ratio,
    )
