"""Decides whether a number in a sentence is a value of a given property."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from curator.passages.enumerations import find_parallel_items
from curator.passages.numbers import APPROXIMATION, Number, resolve_unit
from curator.passages.text import Span, fold_case
from curator.passages.vocabulary import Vocabulary

_CONTEXT_LENGTH = 40  # characters before a number in which its qualifiers are searched
_MAX_APPOSITION_LENGTH = 30  # characters between a property's name and its symbol
_MAX_GOVERNED_WORDS = 14  # between another property's name and a number that it governs
_FILLER = (
    rf"(?:{APPROXIMATION}|values?|as (?:high|low|large|small|much) as|up to|of|is|are|was|were"
    r"|at|be|to|=|:|\(|equals?|reach\w*|found|estimated|calculated|measured|determined)"
)
# Between a property's name and its value, with nothing else named in between.
_DIRECT_LINK = re.compile(
    rf"(?: ?\([^()]{{1,12}}\)| [A-ZΔα-ω]\w{{0,4}})?(?:,? ?{_FILLER}){{0,6}} ?"
)
_APPOSITIVE_LINK = re.compile(rf" ?(?:\(|=|is|was|of) ?(?:{APPROXIMATION} ?)?")
_OBLIQUE_HEAD = re.compile(
    r"\b(?:from|by|using|at|in|to|near|on|of|under|via|between) (?:[\w-]+ ){0,3}$"
)
_SYMBOL = re.compile(
    r"(?<![\w/])([A-ZΔα-ωΘ] [A-Za-z*]{1,5}|[A-Za-zΔα-ωΘ][\w/*]{0,7}) ?(?:\([^()]*\) ?)?=~? ?$"
)
_ENERGY_OR_TEMPERATURE_SYMBOL = re.compile(rf"([TE](?<!\w.) ?[A-Z*]\w{{0,3}}) (?:{_FILLER} ?)+$")
_REFERENCE = re.compile(
    r"(?:\b(?:Fig(?:ure)?s?|Tables?|Refs?|Eqs?|Sec(?:tion)?|No|Vol|pp?)\.? ?\(?|\[)$", re.I
)
_CHANGES = "(?:increase|decrease|reduction|enhancement|shift|change|drop|difference|improvement)s?"
_DIFFERENCE_HEAD = re.compile(
    rf"(?:by|{_CHANGES} of|within|±)"
    rf"(?: (?:{APPROXIMATION}|up to|more than|over|as much as|at least))? ?~?$"
)
_DIFFERENCE_TAIL = re.compile(
    r" (?:higher|lower|larger|smaller|greater|wider|narrower|more|less|times)\b"
    r"| (?:above|below|from) (?:the (?:top|bottom|\w+ band|Fermi)|that|its|[A-Z]{2}|T ?[cCN]\b)"
)
_CHANGE_OF_LABEL = re.compile(rf"(?:{_CHANGES} (?:in|between) (?:the )?|Δ ?)$")
_BOUND = re.compile(
    r"(?:(?P<strict>[<>≤≥]|(?:larger|greater|higher|more|less|lower|smaller|wider) than"
    r"|at (?:least|most))|above|below|over|under|beyond|exceed\w*|in excess of)"
    rf" ?(?:{APPROXIMATION} ?)?$"
)
_PROCESS = re.compile(
    r"\b(?:measur|anneal|sinter|grow|calcin|deposit|heat|cool|record|test|perform|synthesi[sz]"
    r"|prepar|treat|quench|collect|taken|age[di]|dried|fired|carried out)\w*"
    r" (?:[\w-]+ ){0,3}(?:at|to) ~?$"
)
_CONDITION_HEAD = re.compile(rf"at(?<!\wat) (?:T ?= ?)?(?:{APPROXIMATION} ?)?$")
_TRANSITION = re.compile(r"transition|jump|peak|anomal|onset|drop|kink|order|cusp")
_CLAUSE_BREAK = re.compile(r"[;,]| (?:and|with|while|whereas|but) ")
_MODIFIER = re.compile(r"\b[A-Za-z-]{4,} $")


class Objection(NamedTuple):
    """Why a number is not a value of the property."""

    description: str  # completes "In the passage, 3 eV is ..."
    span: Span | None = None
    is_certain: bool = True


class NumberContext:
    """One of the `numbers` of the sentence `text`, which names the property at `labels`."""

    def __init__(
        self,
        text: str,
        numbers: Sequence[Number],
        number: Number,
        labels: Sequence[Span],
        vocabulary: Vocabulary,
    ) -> None:
        self.text, self.numbers, self.number = text, numbers, number
        self.labels, self.vocabulary = labels, vocabulary
        self.start, self.end = number.list_span
        self.label = None  # the nearest one before the number
        for label in labels:
            if label.end <= self.start:
                self.label = label

    @property
    def is_directly_labelled(self) -> bool:
        return bool(self.label and _DIRECT_LINK.fullmatch(self.text, self.label.end, self.start))

    def find_objection(self) -> Objection | None:
        """Return why the number is a reference, a difference, a condition or another property."""
        if not self.number.unit and (match := self._search_before(_REFERENCE, self.start)):
            return Objection("a reference, figure or table number", Span(*match.span()))
        if span := self._find_difference():
            return Objection("a difference", span)
        if not self.vocabulary.names:
            return None
        for label in self.labels if len(self.number.items) > 1 else ():
            if parallel := find_parallel_items(self.text, label, self.number):
                item = parallel[1][self.number.index]
                if any(item.start <= span.start < item.end for span in self.labels):
                    return None
                other = self.vocabulary.other_name_pattern.search(fold_case(self.text), *item)
                if other and other["name"]:
                    return self._describe_other_name(other)
        if self.is_directly_labelled:
            return None
        objection = self._find_condition() if self.vocabulary.is_temperature else None
        return objection or self._find_other_property()

    def find_bound(self) -> Objection | None:
        """Return the words that make the number a bound, such as `larger than`."""
        match = self._search_before(_BOUND, self.number.item_span.start)
        if not match or self._follows_value():  # in which case two values are compared
            return None
        return Objection("a bound", Span(*match.span()), bool(match["strict"]))

    def _search_before(self, pattern: re.Pattern[str], end: int) -> re.Match[str] | None:
        return pattern.search(self.text, max(end - _CONTEXT_LENGTH, 0), end)

    def _follows_value(self) -> bool:
        """Whether a value in the same unit lies between the property's name and the number."""
        low = self.label.end if self.label else 0
        return any(
            low <= other.start and other.end <= self.number.start and other.unit == self.number.unit
            for other in self.numbers
        )

    def _find_difference(self) -> Span | None:
        match = self._search_before(_DIFFERENCE_HEAD, self.start)
        if match := match or _DIFFERENCE_TAIL.match(self.text, self.end):
            return Span(*match.span())
        if self.label and _APPOSITIVE_LINK.fullmatch(self.text, self.label.end, self.start):
            match = self._search_before(_CHANGE_OF_LABEL, self.label.start)
            return match and Span(match.start(), self.label.end)
        return None

    def _may_be_transition(self) -> bool:
        return bool(_TRANSITION.search(self.text)) or self.vocabulary.is_topic_of(self.text)

    def _find_condition(self) -> Objection | None:
        """Return an objection if a temperature is that of a measurement or a process."""
        if not self.text.endswith(("at ", "to ", "~", "= ", "about "), 0, self.start):
            return None
        process = _PROCESS.search(self.text, max(self.start - 2 * _CONTEXT_LENGTH, 0), self.start)
        if process and not (self.label and process[0].startswith("measur")):
            return Objection("a measuring or processing temperature", Span(*process.span()))
        if not (match := self._search_before(_CONDITION_HEAD, self.start)):
            return None
        follows_other_quantity = any(
            other.unit
            and 0 <= match.start() - other.end <= len(", ")
            and not resolve_unit(other.unit, self.vocabulary.units)
            for other in self.numbers
        )
        is_unlabelled_transition = not self.label and _TRANSITION.search(self.text)
        if (
            follows_other_quantity and not is_unlabelled_transition
        ) or not self._may_be_transition():
            return Objection("a measuring temperature", Span(*match.span()))
        return None

    def _find_other_property(self) -> Objection | None:
        """Return an objection if another property's name or symbol governs the number."""
        if any(0 <= label.start - self.end <= 1 for label in self.labels):
            return None
        pattern, lower_text = self.vocabulary.other_name_pattern, fold_case(self.text)
        other_names = list(
            pattern.finditer(lower_text, self.label.end if self.label else 0, self.start)
        )
        # A name that already has a value, in an earlier clause, does not govern this one.
        free_label = None if self._follows_value() else self.label
        has_equals_sign = self.text.endswith(("=", "= ", "~", "~ "), 0, self.start)
        symbol = has_equals_sign and self._search_before(_SYMBOL, self.start)
        if symbol := symbol or self._search_before(_ENERGY_OR_TEMPERATURE_SYMBOL, self.start):
            is_own = self.label and self.label.end > symbol.start()
            is_apposition = (
                free_label
                and not other_names
                and symbol.start() - free_label.end <= _MAX_APPOSITION_LENGTH
            )
            if (is_own or is_apposition) and "/" not in symbol[1]:
                return None
            if symbol[1] != "T" or not self._may_be_transition():
                return Objection(f"the value of {symbol[1]}", Span(*symbol.span(1)))
        following = pattern.match(lower_text, self.end + 1)
        if following and (following["name"] or not self.label):
            return self._describe_other_name(following)
        governing = (
            other for other in reversed(other_names) if self._is_governing(other, free_label)
        )
        return next(map(self._describe_other_name, governing), None)

    def _is_governing(self, other: re.Match[str], free_label: Span | None) -> bool:
        is_direct = bool(_DIRECT_LINK.fullmatch(self.text, other.end(), self.start))
        if free_label:
            is_new_clause = _CLAUSE_BREAK.search(self.text, free_label.end, other.start())
            is_oblique = self._search_before(_OBLIQUE_HEAD, other.start())
            return is_direct and bool(other["name"] or is_new_clause) and not is_oblique
        is_near = self.text.count(" ", other.end(), self.start) <= _MAX_GOVERNED_WORDS
        if other["name"] or is_direct:
            return is_near
        vocabulary = self.vocabulary
        return is_near and not (vocabulary.is_temperature or vocabulary.is_topic_of(self.text))

    def _describe_other_name(self, match: re.Match[str]) -> Objection:
        """Quote a name, or a noun with the word before it, as in `photon energy`."""
        modifier = None if match["name"] else self._search_before(_MODIFIER, match.start())
        span = Span((modifier or match).start(), match.end())
        return Objection(f"the {self.text[span.start : span.end]}", span)
