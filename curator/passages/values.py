"""Finds a record's value in a passage, and the passage's other values of the same property."""

import math
import re
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

from curator.passages.numbers import Number, find_numbers, resolve_unit
from curator.passages.passage import Passage, Sentence
from curator.passages.properties import NumberContext, Objection
from curator.passages.text import Span, normalize_text
from curator.passages.vocabulary import Vocabulary
from curator.tables.units import DIMENSIONLESS, Unit, parse_unit

_RELATIVE_TOLERANCE = 1e-9  # absorbs floating-point error
_MAX_ROUNDING_ERROR = 0.02  # relative; 3.4 may be 3.37 rounded, but 3 is not
_MAX_VALUE_LENGTH = 200  # characters; the rest of a longer cell is ignored
_HEADER_TAIL = re.compile(r"(?:,? ?[\w^]{1,7})? ?(?:\([^()]{2,20}\) ?)?")
_PLAIN_NUMBER = re.compile(r"-?\d{1,30}(?:\.(\d{1,30}))?")
_DIGIT = re.compile(r"\d")


class Occurrence(NamedTuple):
    sentence: Sentence
    number: Number

    @property
    def text(self) -> str:
        """The number as printed, with the unit of its list."""
        text, unit = self.sentence.get_text(self.number.span), self.number.unit
        return text if text.endswith(unit) else f"{text} {unit}"

    @property
    def span(self) -> Span:
        return self.sentence.locate_span(self.number.span)


@lru_cache(maxsize=1 << 14)
def parse_value_cell(text: str, has_decimal_comma: bool = False) -> list[Number]:
    """Return the numbers of a value cell: one, or those of a range or a list."""
    if plain := _PLAIN_NUMBER.fullmatch(text):
        number = Number(0, len(text), float(text), 10.0 ** -len(plain[1] or ""), "", [])
        number.items.append([number])
        return [number]
    text = re.sub(r"(?<=\d),(?=\d)", ".", text) if has_decimal_comma else text
    return find_numbers(
        re.sub(r"(?<=[a-z]{2})(?=\d)", " ", normalize_text(text[:_MAX_VALUE_LENGTH]))
    )


class ValueFinder:
    """Compares the numbers of `passage` with a record's, which are in `unit_text`."""

    def __init__(self, passage: Passage, vocabulary: Vocabulary, unit_text: str) -> None:
        self.passage, self.vocabulary, self.unit_text = passage, vocabulary, unit_text
        self.unit, self.units = _resolve_record_unit(unit_text, vocabulary)
        self._labels: dict[Sentence, list[Span]] = {}
        self._objections: dict[Number, Objection | None] = {}

    def get_labels(self, sentence: Sentence) -> list[Span]:
        if sentence not in self._labels:
            self._labels[sentence] = self.vocabulary.find_labels(sentence.text)
        return self._labels[sentence]

    @cached_property
    def occurrences(self) -> list[Occurrence]:
        return [
            Occurrence(sentence, number)
            for sentence in self.passage.sentences
            if _DIGIT.search(sentence.text)
            for number in sentence.numbers
        ]

    def iter_matches(self, expected: Number) -> Iterator[Occurrence]:
        """Yield the numbers equal to `expected`, first from the sentences that have its digits."""
        digits = f"{abs(expected.value):g}"
        for sentence in sorted(self.passage.sentences, key=lambda s: digits not in s.text):
            for number in sentence.numbers if _DIGIT.search(sentence.text) else ():
                if self.is_equal(occurrence := Occurrence(sentence, number), expected):
                    yield occurrence

    def get_unit_text(self, occurrence: Occurrence) -> str:
        """Return the number's own unit, or that of the property's column in a table."""
        sentence, number = occurrence
        if number.unit or not sentence.header_units:
            return number.unit
        columns = self._find_table_columns(sentence)
        return sentence.header_units[columns[0]][1] if columns else ""

    def _find_table_columns(self, sentence: Sentence) -> list[int]:
        """Return the indices, among the headers with units, of the property's headers."""
        return [
            index
            for index, (span, _) in enumerate(sentence.header_units)
            if any(
                label.end <= span.start
                and _HEADER_TAIL.fullmatch(sentence.text, label.end, span.start)
                for label in self.get_labels(sentence)
            )
        ]

    def convert_value(self, occurrence: Occurrence, value: float) -> float | None:
        """Convert `value` from the unit of `occurrence` to the record's; None if it cannot be."""
        text = self.get_unit_text(occurrence)
        if not text or not self.units:
            return value
        conversion = _find_conversion(text, self.unit_text, self.vocabulary)
        return conversion(value) if conversion else None

    def is_equal(self, occurrence: Occurrence, expected: Number) -> bool:
        number = occurrence.number
        readings = (
            [number.value] if number.alternative is None else [number.value, number.alternative]
        )
        if number.value < 0 and not self.vocabulary.is_signed:
            readings.append(-number.value)
        for reading in readings:
            if (value := self.convert_value(occurrence, reading)) is None:
                return False
            tolerance = _RELATIVE_TOLERANCE * abs(value)
            if value != reading:  # a converted value is rounded
                tolerance = max(
                    tolerance, min(expected.resolution / 2, _MAX_ROUNDING_ERROR * abs(value))
                )
            if abs(value - expected.value) <= tolerance or (
                expected.alternative and math.isclose(value, expected.alternative)
            ):
                return True
        return False

    def is_approximation(self, occurrence: Occurrence, expected: Number) -> bool:
        """Whether `expected` is the number rounded, or lies inside the range that it starts."""
        item = occurrence.number.items[occurrence.number.index]
        values = [self.convert_value(occurrence, number.value) for number in (item[0], item[-1])]
        if values[0] is None or values[1] is None:
            return False
        tolerance = min(expected.resolution / 2, _MAX_ROUNDING_ERROR * abs(expected.value))
        low, high = sorted((values[0], values[1]))
        return low - tolerance <= expected.value <= high + tolerance

    def get_objection(self, occurrence: Occurrence) -> Objection | None:
        """Return why `occurrence` is not a value of the property, or None if it can be."""
        if occurrence.number not in self._objections:
            self._objections[occurrence.number] = self._find_objection(occurrence)
        return self._objections[occurrence.number]

    def get_context(self, occurrence: Occurrence) -> NumberContext:
        sentence, number = occurrence
        labels = self.get_labels(sentence)
        return NumberContext(sentence.text, sentence.numbers, number, labels, self.vocabulary)

    def _find_objection(self, occurrence: Occurrence) -> Objection | None:
        sentence, number = occurrence
        labels, vocabulary = self.get_labels(sentence), self.vocabulary
        if self.convert_value(occurrence, number.value) is None:
            return Objection(f"not in a unit of {vocabulary.label}")
        if not number.unit and sentence.header_units and self.get_unit_text(occurrence):
            return self._find_column_objection(occurrence)
        context = self.get_context(occurrence)
        if objection := context.find_objection():
            return objection
        if number.unit or not self.units or context.is_directly_labelled:
            return None
        if labels and not vocabulary.units:  # the unit of an unknown property may be unknown too
            return None
        if self.units[0].text:
            is_cell = (
                number.resolution < 1
                and not sentence.header_units
                and (sentence.is_numeric or (labels and self._states_unit(sentence)))
            )
            return Objection("a number without a unit", None, not is_cell)
        return (
            None
            if labels
            else Objection(f"in a sentence that does not name the {vocabulary.label}", None, False)
        )

    def _states_unit(self, sentence: Sentence) -> bool:
        return any(
            f"{opening}{unit}" in sentence.text
            for unit in self.units
            for opening in ("(", "[", "in ")
        )

    def _find_column_objection(self, occurrence: Occurrence) -> Objection | None:
        """Object if a table row has a number for each header, and this is not the property's."""
        sentence, number = occurrence
        headers = sentence.header_units
        starts = [
            headers[-1][0].end,
            *(mention.end for mention in sentence.mentions),
            len(sentence.text),
        ]
        columns = self._find_table_columns(sentence)
        if _is_transposed_row(sentence, headers[columns[0]][0].end, number):
            return None
        if number.start < starts[0]:
            return Objection("a number without a unit")
        low = max(start for start in starts if start <= number.start)
        high = min(start for start in starts if start > number.start)
        row = [other for other in sentence.numbers if low <= other.start < high]
        if len(row) != len(headers) or row.index(number) in columns:
            return None
        return Objection("in another column of the table", headers[row.index(number)][0])

    def list_values(self, sentence: Sentence) -> list[Number]:
        """Return the numbers of `sentence` that can be values of the property."""
        return [n for n in sentence.numbers if not self.get_objection(Occurrence(sentence, n))]


def _is_transposed_row(sentence: Sentence, header_end: int, number: Number) -> bool:
    """Whether only numbers lie between the property's header and `number`."""
    return header_end <= number.start and not re.search(
        "[A-Za-z]", sentence.text[header_end : number.start]
    )


@lru_cache(maxsize=1 << 12)
def _resolve_record_unit(text: str, vocabulary: Vocabulary) -> tuple[Unit | None, tuple[Unit, ...]]:
    """Return the record's unit, if it is valid, and the units that its value may be stated in."""
    if not vocabulary.units:
        unit = parse_unit(text) if text else None
        return unit, (unit,) if unit else ()
    if vocabulary.is_dimensionless:
        return DIMENSIONLESS, vocabulary.units
    return resolve_unit(text, vocabulary.units) if text else None, vocabulary.units


@lru_cache(maxsize=1 << 12)
def _find_conversion(
    text: str, record_unit_text: str, vocabulary: Vocabulary
) -> Callable[[float], float] | None:
    """Return the conversion from the unit `text` to the record's. Texts hash faster than units."""
    target, units = _resolve_record_unit(record_unit_text, vocabulary)
    unit = resolve_unit(text, units)
    if unit is None or (target and not unit.is_convertible_to(target)):
        return None
    return float if target in (None, unit) else partial(unit.convert, target=target or unit)
