"""The words by which a passage refers to a property."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from curator.passages.text import Span, fold_case
from curator.tables.units import Unit

# Nouns that name a measured quantity.
_MEASURE_NOUNS = (
    "energy level barrier offset splitting peak width bandwidth shift potential edge onset"
    " difference affinity enthalpy parameter cutoff threshold emission photon pulse laser pump"
    " light excitation resolution thickness diameter pressure load field frequency rate ratio"
    " factor coefficient constant content window concentration error uncertainty deviation step"
    " coupling interaction correction"
)
_TEMPERATURE_NOUNS = "width difference error uncertainty step hysteresis shift"
_IRREGULAR_FORMS = {
    "modulus": "modul(?:us|i)",
    "index": "ind(?:ex|ices)",
    "youngs": "young'?s",
    "poissons": "poisson'?s",
}
_MAX_NAME_LENGTH = 30  # characters of another property's name before the words that it shares


def _build_phrase_pattern(phrases: Iterable[str]) -> str:
    """Return a pattern for lower-case `phrases`, with any joint between their words."""

    def build_word_pattern(word: str) -> str:
        return _IRREGULAR_FORMS.get(word) or re.sub(r"y$", "(?:y|ies)", re.escape(word))

    longest_first = sorted(set(phrases), key=lambda phrase: (-len(phrase), phrase))
    patterns = ("[- ]?".join(map(build_word_pattern, phrase.split())) for phrase in longest_first)
    return "|".join(patterns) or "(?!)"


def _build_symbol_pattern(symbol: str) -> str:
    """Return a pattern for a symbol whose subscript a PDF may detach, as in `T onset c`."""
    head, subscript = re.escape(symbol[0]), re.escape(symbol[1:].replace("_", ""))
    if not subscript:
        return rf"{head}(?= ?[=~(]| of| value)"
    superscript = r"(?:on|onset|offset|zero|mid|max|opt|0)"
    return rf"{head} ?(?:[*^] ?|{superscript} )?(?i:{subscript})(?:,? ?\^?{superscript})?s?"


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The names of one property, and of others that have its dimension."""

    label: str
    names: Sequence[str] = ()
    symbols: Sequence[str] = ()
    stems: Sequence[str] = ()  # of words that show that a text is about the property
    other_names: Sequence[str] = ()
    units: tuple[Unit, ...] = ()  # the usual ones; none if the property is not in the catalog
    is_signed: bool = True

    @cached_property
    def is_dimensionless(self) -> bool:
        return bool(self.units) and not self.units[0].text

    @cached_property
    def is_temperature(self) -> bool:
        return bool(self.units) and self.units[0].dimensions == (("temperature", 1),)

    @cached_property
    def other_name_pattern(self) -> re.Pattern[str]:
        """Matches another property in lower case: its `name`, or only a noun such as `energy`."""
        nouns = set((_TEMPERATURE_NOUNS if self.is_temperature else _MEASURE_NOUNS).split())
        nouns -= {word for name in self.names for word in name.split()[-1:]}
        names = _build_phrase_pattern(self.other_names)
        return re.compile(rf"\b(?:(?P<name>{names})|{_build_phrase_pattern(nouns)})s?\b")

    @cached_property
    def _name_pattern(self) -> re.Pattern[str]:
        names = _build_phrase_pattern(self.names)
        return re.compile(rf"(?:{names})s?(?: (?:energy|energies|width|value)s?)?(?![a-z])")

    @cached_property
    def _symbol_pattern(self) -> re.Pattern[str]:
        symbols = "|".join(map(_build_symbol_pattern, self.symbols)) or "(?!)"
        return re.compile(rf"(?:{symbols})(?![A-Za-z])")

    @cached_property
    def _other_modifiers(self) -> tuple[str, ...]:
        return tuple({word for name in self.other_names for word in name.split()[:-1]})

    def find_labels(self, text: str) -> list[Span]:
        """Return the spans of the property's names and symbols in `text`."""
        lower_text = fold_case(text)
        matches = (*self._name_pattern.finditer(lower_text), *self._symbol_pattern.finditer(text))
        return sorted(
            Span(*match.span())
            for match in matches
            if not self._continues_other_name(lower_text, match.start())
        )

    def _continues_other_name(self, lower_text: str, start: int) -> bool:
        """Whether `start` is inside a word, or inside a name such as `tensile strength`."""
        if not start or lower_text[start - 1].isalpha():
            return bool(start)
        if not lower_text.endswith(self._other_modifiers, 0, start - 1):
            return False
        matches = self.other_name_pattern.finditer(lower_text, max(start - _MAX_NAME_LENGTH, 0))
        return any(other.start() < start < other.end() for other in matches)

    def is_topic_of(self, text: str) -> bool:
        lower_text = text.lower()
        return any(stem in lower_text for stem in self.stems) or bool(self.find_labels(text))
