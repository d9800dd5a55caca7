"""Tests whether a text has a value or a material, wherever it stands."""

from functools import lru_cache

from curator.passages.passage import Passage
from curator.passages.subject import Subject
from curator.passages.values import ValueFinder, parse_value_cell
from curator.passages.vocabulary import Vocabulary

_ANY_PROPERTY = Vocabulary("property")


@lru_cache(maxsize=16)
def _read_passage(text: str) -> Passage:
    return Passage(text)


def contains_value(text: str, value: str, unit: str = "") -> bool:
    """Whether `text` has each number of `value`, in `unit` or one that converts to it."""
    finder, numbers = ValueFinder(_read_passage(text), _ANY_PROPERTY, unit), parse_value_cell(value)
    if not numbers:
        return value.casefold() in text.casefold()
    return all(any(finder.iter_matches(number)) for number in numbers)


def contains_material(text: str, material: str) -> bool:
    """Whether `text` names `material`, by its composition, a name or an acronym."""
    return bool(Subject(material, _read_passage(text)).list_own_mentions())
