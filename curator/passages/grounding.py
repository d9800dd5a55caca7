"""Checks one record against its passage: the value, the property and the material."""

import math
import re
from collections.abc import Collection, Iterator
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

from curator._utils.text import round_number
from curator.passages.attribution import Attribution, Link, attribute_number, list_candidates
from curator.passages.materials import Mention
from curator.passages.numbers import Number
from curator.passages.passage import Passage
from curator.passages.properties import Objection
from curator.passages.species import Match
from curator.passages.subject import Subject
from curator.passages.text import Span, restore_spans
from curator.passages.values import Occurrence, ValueFinder, parse_value_cell
from curator.passages.vocabulary import Vocabulary

type Field = Literal["value", "unit", "material"]
type EvidenceRole = Literal["value", "material", "suggestion", "conflict"]

FIELDS: tuple[Field, ...] = ("value", "unit", "material")
_MIN_TOPIC_WORDS = 12  # a shorter quotation need not name its property
_MAX_COMPARED_VALUES = 40  # in one passage; bounds the cost of a record that quotes a long table
_MAX_OCCURRENCE_COUNT = 12  # of the record's number, likewise
_SUGGESTION_DIGITS = 6
_MIN_DIGIT_SIMILARITY = 0.6  # of a near miss; one of three digits may differ
_ROOM_TEMPERATURES = ((290, 300), (20, 27))  # in kelvin and in degrees Celsius
_ZERO = re.compile(r"\b(?:zero|gapless|(?:semi-?)?metal(?:lic)?|vanish\w*|non-?\w+ing)\b")
_CROSS_REFERENCE = re.compile(r"\b(?:Table|Fig(?:ure|\.)?) ?[S\dIV]")
_ROLE_NAMES = {
    "constituent": "a dopant or constituent",
    "comparison": "a comparison",
    "auxiliary": "a substrate, reagent or structure type",
}
_STATED_BOUND = re.compile(r"[<>≤≥]|[a-z]{2,} ")


class Record(NamedTuple):
    material: str
    value: str
    unit: str
    vocabulary: Vocabulary
    has_decimal_comma: bool = False


class Discrepancy(NamedTuple):
    """How a passage contradicts a record or, unless `is_certain`, fails to confirm it."""

    field: Field
    message: str
    is_certain: bool
    evidence: list[tuple[Span, EvidenceRole]]
    suggestion: str | None = None


def check_record(
    record: Record, passage: Passage, fields: Collection[Field] = FIELDS
) -> Discrepancy | None:
    """Return the main discrepancy in `fields`, with spans of the original passage, or None."""
    if not (discrepancy := _RecordChecker(record, passage, fields).find_discrepancy()):
        return None
    evidence: list[tuple[Span, EvidenceRole]] = []
    for span, role in sorted(discrepancy.evidence):
        if (evidence[-1][0].end if evidence else 0) <= span.start < span.end:
            evidence.append((span, role))
    spans = restore_spans(passage.original, [span for span, _ in evidence])
    return discrepancy._replace(
        evidence=list(zip(spans, (role for _, role in evidence), strict=True))
    )


class _RecordChecker:
    def __init__(self, record: Record, passage: Passage, fields: Collection[Field]) -> None:
        self.record, self.passage, self.fields = record, passage, fields
        self.numbers = parse_value_cell(record.value, record.has_decimal_comma)
        unit = next((number.unit for number in self.numbers if number.unit), record.unit)
        self.finder = ValueFinder(passage, record.vocabulary, unit if "unit" in fields else "")
        has_material = "material" in fields and any(map(str.isalnum, record.material))
        self.subject = Subject(record.material, passage) if has_material else None
        self._attributions: dict[Occurrence, Attribution | None] = {}

    def find_discrepancy(self) -> Discrepancy | None:
        if "value" not in self.fields:
            return self._check_presence()
        if not self.numbers:
            return Discrepancy(
                "value",
                f"`{self.record.value}` has no number to look for in the passage.",
                False,
                [],
            )
        for expected in self.numbers[1:]:
            if not any(self.finder.iter_matches(expected)):
                return self._describe_missing_value(expected)
        # The record stands if any occurrence of its number supports it.
        discrepancies = []
        for occurrence in self.finder.iter_matches(self.numbers[0]):
            objection = self.finder.get_objection(occurrence)
            if objection and objection.is_certain:
                discrepancies.append(
                    (
                        2 + (not occurrence.number.unit),
                        self._describe_objection(occurrence, objection),
                    )
                )
            elif discrepancy := self._check_occurrence(occurrence, objection):
                discrepancies.append((discrepancy.is_certain, discrepancy))
            else:
                return None
            if len(discrepancies) == _MAX_OCCURRENCE_COUNT:
                break
        if not discrepancies:
            return self._describe_missing_value(self.numbers[0])
        return min(discrepancies, key=lambda ranked: ranked[0])[1]

    def _check_occurrence(
        self, occurrence: Occurrence, objection: Objection | None
    ) -> Discrepancy | None:
        vocabulary = self.record.vocabulary
        if (
            vocabulary.names
            and not self.finder.get_labels(occurrence.sentence)
            and not vocabulary.is_topic_of(self.passage.text)
        ):
            is_certain = (
                bool(vocabulary.units)
                and self.passage.text.count(" ") >= _MIN_TOPIC_WORDS
                and not (objection and occurrence.sentence.is_numeric)
            )
            objection = Objection(f"not said to be the {vocabulary.label}", None, is_certain)
        elif not _STATED_BOUND.search(self.record.value):
            objection = self.finder.get_context(occurrence).find_bound() or objection
        discrepancies = [
            self._check_material(occurrence, self.subject) if self.subject else None,
            objection and self._describe_objection(occurrence, objection),
        ]
        return max(filter(None, discrepancies), key=lambda d: d.is_certain, default=None)

    def _describe_objection(self, occurrence: Occurrence, objection: Objection) -> Discrepancy:
        evidence: list[tuple[Span, EvidenceRole]] = [(occurrence.span, "value")]
        if objection.span:
            evidence.append((occurrence.sentence.locate_span(objection.span), "conflict"))
        message = f"In the passage, {occurrence.text} is {objection.description}."
        discrepancy = Discrepancy("value", message, objection.is_certain, evidence)
        return self._add_suggestion(
            discrepancy, self._find_own_value(occurrence) if objection.is_certain else None
        )

    def _describe_missing_value(self, expected: Number) -> Discrepancy:
        finder, shown = self.finder, round_number(expected.value, _SUGGESTION_DIGITS)
        values = list(self._iter_values())
        for occurrence in values:
            if finder.is_approximation(occurrence, expected):
                stated = occurrence.sentence.get_text(occurrence.number.item_span)
                return Discrepancy(
                    "value",
                    f"The passage has {stated}, not {shown} itself.",
                    False,
                    [(occurrence.span, "value")],
                )
        for occurrence in (*values, *finder.occurrences):
            if occurrence.number.unit and math.isclose(occurrence.number.value, expected.value):
                return self._describe_other_unit(occurrence, expected)
        for sentence in self.passage.sentences:
            for mention in sentence.mentions:
                if "." in shown and sentence.get_text(mention.span).rstrip("0").endswith(
                    f" {shown}"
                ):
                    return Discrepancy(
                        "value",
                        f"In the passage, {shown} may be a subscript.",
                        False,
                        [(sentence.locate_span(mention.span), "value")],
                    )
        if words := self._find_verbal_value(expected):
            return Discrepancy(
                "value",
                f"The passage has `{words[0]}`, not {shown} itself.",
                False,
                [(Span(*words.span()), "value")],
            )
        is_elsewhere = (
            not values
            and bool(_CROSS_REFERENCE.search(self.passage.text))
            and self.record.vocabulary.is_topic_of(self.passage.text)
        )
        discrepancy = Discrepancy("value", f"{shown} is not in the passage.", not is_elsewhere, [])
        near_miss = max(
            values, key=lambda o: _compute_digit_similarity(o.number, expected), default=None
        )
        if near_miss and _compute_digit_similarity(near_miss.number, expected) < 1:
            is_similar = (
                _compute_digit_similarity(near_miss.number, expected) >= _MIN_DIGIT_SIMILARITY
            )
            near_miss = self._find_own_value(None) or (near_miss if is_similar else None)
        return self._add_suggestion(discrepancy, near_miss)

    def _describe_other_unit(self, occurrence: Occurrence, expected: Number) -> Discrepancy:
        """Report that the passage has the record's number in another unit."""
        if objection := self.finder.get_objection(occurrence):
            return self._describe_objection(occurrence, objection)
        unit, shown = occurrence.number.unit, round_number(expected.value, _SUGGESTION_DIGITS)
        message = f"The passage has {occurrence.text}, not {shown} {self.finder.unit}."
        if self.record.unit and not expected.unit:
            evidence: list[tuple[Span, EvidenceRole]] = [(occurrence.span, "suggestion")]
            return Discrepancy("unit", f"{message} Suggested {unit}.", True, evidence, unit)
        return self._add_suggestion(Discrepancy("value", message, True, []), occurrence)

    def _find_verbal_value(self, expected: Number) -> re.Match[str] | None:
        """Return the words that may stand for `expected`, such as `room temperature`."""
        if expected.value == 0:
            return _ZERO.search(self.passage.text)
        if self.record.vocabulary.is_temperature and any(
            low <= expected.value <= high for low, high in _ROOM_TEMPERATURES
        ):
            return re.search(r"[Rr]oom[- ]temperature", self.passage.text)
        return None

    def _add_suggestion(
        self, discrepancy: Discrepancy, occurrence: Occurrence | None
    ) -> Discrepancy:
        if (
            occurrence is None
            or len(self.numbers) > 1
            or len(occurrence.number.items[occurrence.number.index]) > 1
        ):
            return discrepancy
        if (value := self.finder.convert_value(occurrence, occurrence.number.value)) is None:
            return discrepancy
        suggestion = f"{value:.{_SUGGESTION_DIGITS}g} {self.numbers[0].unit}".strip()
        return discrepancy._replace(
            message=f"{discrepancy.message} Suggested {suggestion}.",
            evidence=[*discrepancy.evidence, (occurrence.span, "suggestion")],
            suggestion=suggestion,
        )

    def _iter_values(self) -> Iterator[Occurrence]:
        values = (o for o in self.finder.occurrences if not self.finder.get_objection(o))
        return (value for value, _ in zip(values, range(_MAX_COMPARED_VALUES), strict=False))

    def _get_attribution(self, occurrence: Occurrence, subject: Subject) -> Attribution | None:
        if occurrence not in self._attributions:
            self._attributions[occurrence] = attribute_number(occurrence, self.finder, subject)
        return self._attributions[occurrence]

    def _find_own_value(
        self, excluded: Occurrence | None, min_match: Match = Match.EXACT
    ) -> Occurrence | None:
        """Return the value that the passage ties most firmly to the record's material."""
        if not (subject := self.subject):
            return None
        ranked = []
        for occurrence in self._iter_values():
            attribution = occurrence != excluded and self._get_attribution(occurrence, subject)
            if (
                attribution
                and attribution.link >= Link.CLAUSE
                and max(map(subject.compare_mention, attribution.mentions)) >= min_match
            ):
                is_near = excluded is not None and occurrence.sentence is excluded.sentence
                ranked.append(((is_near, attribution.link), occurrence))
        return max(ranked, key=lambda item: item[0])[1] if ranked else None

    def _check_presence(self) -> Discrepancy | None:
        """Report a material that the passage lacks, or names only as a dopant or substrate."""
        if not (subject := self.subject):
            return None
        own_mentions = subject.list_own_mentions()
        if any(mention.role == "subject" for _, mention in own_mentions):
            return None
        other_mentions = [
            (sentence, mention)
            for sentence in self.passage.sentences
            for mention in list_candidates(sentence, subject)
            if mention.role == "subject"
        ]
        different = [
            (s, m) for s, m in other_mentions if subject.compare_mention(m) == Match.DIFFERENT
        ]
        evidence: list[tuple[Span, EvidenceRole]] = [
            (s.locate_span(m.span), "material") for s, m in own_mentions[:1]
        ]
        evidence += [(s.locate_span(m.span), "conflict") for s, m in different[:1]]
        message = f"{subject.text} is not in the passage"
        if own_mentions:
            message = (
                f"The passage names {subject.text} only as {_ROLE_NAMES[own_mentions[0][1].role]}"
            )
        if different:
            sentence, mention = different[0]
            message += (
                f", {'and' if own_mentions else 'which'} is about {sentence.get_text(mention.span)}"
            )
        return Discrepancy(
            "material", f"{message}.", bool(different and subject.parsed_names), evidence
        )

    def _check_material(self, occurrence: Occurrence, subject: Subject) -> Discrepancy | None:
        if subject.is_alone_in(occurrence.sentence, occurrence.number.start):
            return None
        if not (attribution := self._get_attribution(occurrence, subject)):
            return self._check_presence()
        owner = max(reversed(attribution.mentions), key=subject.compare_mention)
        match = subject.compare_mention(owner)
        if match == Match.EXACT:
            return None
        own_value = self._find_own_value(occurrence, Match(max(match + 1, Match.PARTIAL)))
        own_mentions = subject.list_own_mentions()
        if match == Match.DIFFERENT:
            is_certain = (
                attribution.link >= Link.CLAUSE
                or bool(own_value)
                or not self._is_main_topic(subject, owner)
            )
            is_certain &= bool(subject.parsed_names or own_mentions)
        elif own_value and (
            attribution.link >= Link.CLAUSE or own_value.sentence is occurrence.sentence
        ):
            is_certain = True
        elif match == Match.PARTIAL:
            return None
        elif not (is_certain := subject.is_unstated_end_member(owner)):
            return self._check_presence()
        name = attribution.sentence.get_text(owner.span)
        evidence: list[tuple[Span, EvidenceRole]] = [
            (occurrence.span, "value"),
            (attribution.sentence.locate_span(owner.span), "conflict"),
        ]
        nearest = sorted(
            own_mentions,
            key=lambda pair: abs(pair[0].offset + pair[1].start - occurrence.span.start),
        )
        evidence += [(s.locate_span(m.span), "material") for s, m in nearest[:1]]
        verb = "belongs" if is_certain else "may belong"
        message = f"In the passage, {occurrence.text} {verb} to {name}, not to {subject.text}."
        if own_value:
            return self._add_suggestion(
                Discrepancy("value", message, is_certain, evidence), own_value
            )
        is_definite = (
            len(attribution.mentions) == 1
            and any(part.is_host for part in owner.parts)
            and "=" not in name
        )
        suggestion = name if is_certain and is_definite else None
        return Discrepancy(
            "material",
            message + f" Suggested {name}." * bool(suggestion),
            is_certain,
            evidence,
            suggestion,
        )

    def _is_main_topic(self, subject: Subject, rival: Mention) -> bool:
        """Whether the passage names the record's material at least as often as `rival`."""
        mentions = [
            m
            for s in self.passage.sentences
            for m in subject.get_mentions(s)
            if m.role == "subject"
        ]
        own_count = sum(subject.compare_mention(mention) >= Match.PARTIAL for mention in mentions)
        return own_count >= max(sum(mention.parts == rival.parts for mention in mentions), 2)


def _compute_digit_similarity(first: Number, second: Number) -> float:
    """Return the similarity of the significant digits: 1 if only sign or scale differ."""
    digits = [
        f"{abs(number.value):e}".partition("e")[0].replace(".", "").rstrip("0")
        for number in (first, second)
    ]
    is_comparable = abs(len(digits[0]) - len(digits[1])) <= 1
    return SequenceMatcher(None, digits[0], digits[1]).ratio() if is_comparable else 0.0
