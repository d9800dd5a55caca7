"""Errors that the user can correct. The command line prints them and exits with status 2."""

from collections.abc import Iterable
from difflib import get_close_matches

_MAX_CHOICE_COUNT = 20  # listed in a remedy, to keep it short


class CuratorError(Exception):
    """The base class of errors in the user's input.

    Parameters
    ----------
    problem : str
        What is wrong.
    remedy : str, optional
        How to correct it.
    file : path-like, optional
        The file in which the problem is.
    line : int, optional
        The 1-based line number in `file`.

    Examples
    --------
    >>> print(CuratorError("The header is empty.", "Name the columns.", "a.csv", 1))
    a.csv, line 1: The header is empty. Name the columns.
    """

    def __init__(
        self, problem: str, remedy: str = "", file: object = None, line: int | None = None
    ) -> None:
        super().__init__(problem, remedy, file, line)
        self.problem, self.remedy, self.file, self.line = problem, remedy, file, line

    def __str__(self) -> str:
        location = ", ".join(
            part for part in (str(self.file or ""), self.line and f"line {self.line}") if part
        )
        return f"{location + ': ' if location else ''}{self.problem} {self.remedy}".strip()


class InputError(CuratorError):
    """A table, directory or parameter value that cannot be used."""


class RuleError(CuratorError):
    """A rule file or decisions file that cannot be used."""


def suggest_nearest_choice(word: str, valid: Iterable[str]) -> str:
    """Return a remedy for an unknown `word`: the closest of `valid`, or a list of them."""
    by_case = {str(choice).casefold(): str(choice) for choice in valid}
    if matches := get_close_matches(word.casefold(), by_case, n=1):
        return f"Did you mean `{by_case[matches[0]]}`?"
    choices = list(by_case.values())
    ellipsis = ", …" if len(choices) > _MAX_CHOICE_COUNT else ""
    return f"Choose from: {', '.join(choices[:_MAX_CHOICE_COUNT])}{ellipsis}."
