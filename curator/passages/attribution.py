"""Decides which material of a passage a number belongs to."""

import re
from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

from curator.passages.enumerations import find_parallel_items
from curator.passages.materials import Mention
from curator.passages.numbers import Number
from curator.passages.passage import Sentence
from curator.passages.species import Match, Part, is_constituent, is_fragment
from curator.passages.subject import Subject
from curator.passages.text import Span
from curator.passages.values import Occurrence, ValueFinder

_MAX_ANCHOR_COUNT = 6  # mentions around which a parallel list is searched
_MAX_NAME_WORDS = 3  # of a list item that is no recognized material
_WORD = (
    r"(?!(?:and|or|to|with|while|whereas|but|which|than|that|by|at|as|is|are|was|were|from)\b)"
    r"[\w%.'\"-]+"
)
_CONDITION = r" (?:at|under) (?:(?!(?:and|for|in|to|with|while)\b)[^ ,]+ ){0,4}?[^ ,]+"
_ASIDE = rf"(?: ?\[[\d, -]*\]| ?\([^()]{{0,30}}\)|{_CONDITION})"
# Between a value and a material after it: `3 eV for bulk`, `3 eV was found in`, `3 eV (`.
_TRAILING_LINK = re.compile(
    rf"\)?{_ASIDE}{{0,2}}\)?(?:(?: (?:is|was|are|were|has been|have been|can be|as))?(?: \w+ly)?"
    r"(?: (?:\w+ed|found|seen))? (?:for|in|of|when|(?:at|with)(?= [xyz] ?=))"
    rf" (?:{_WORD} ){{0,4}}[(\"]?| ?\((?:for |in )?)"
)
_TRAILING_WORDS = re.compile(rf" for ({_WORD}(?: {_WORD}){{0,2}})(?<!\.)")
_APPOSITION = re.compile(rf"(?: {_WORD}){{0,2}} \(?(?:with |for |at )?")
_OWN_VALUE = re.compile(r" ?\([^()]*\d| (?:has|is|shows|exhibits) ")
# Between a material and a value in brackets after it.
_BRACKET_LINK = re.compile(
    rf"(?: {_WORD}){{0,2}} ?(?:\[[\d, -]*\] ?)?[(\[][^()\[\]]{{0,40}}|\)? ?[:=] ?~?"
)
_COORDINATION = re.compile(
    rf"(?: {_WORD})?(?: ?,|(?: ?,)? (?:and|or|as well as)) (?:{_WORD} ){{0,2}}"
)
_CLAUSE_BREAK = re.compile(r";| (?:while|whereas|but|although) |, and ")
_COPULA = re.compile(r"(?:,| is| was| of) (?:\w+ )?~?| ?,? (?:which|whose|where) [^,]*")
_GENITIVE = re.compile(rf"(?: ?\([^()]*\))?(?: values?)? (?:of|for|in) (?:{_WORD} ){{0,3}}")


class Link(IntEnum):
    """How firmly the grammar ties a number to a material."""

    CONTEXT = 0  # the material is in an earlier sentence
    FOLLOWING = 1  # it is later in the sentence, or has an earlier value in it
    CLAUSE = 2
    ATTACHED = 3  # by a preposition, brackets, a table row or a parallel list


class Attribution(NamedTuple):
    """The materials, in `sentence`, to any of which a number may belong."""

    sentence: Sentence
    mentions: Sequence[Mention]
    link: Link


def attribute_number(
    occurrence: Occurrence, finder: ValueFinder, subject: Subject
) -> Attribution | None:
    """Return the materials to which the grammar ties a value, or None if the passage has none."""
    sentence, number = occurrence
    mentions = list_candidates(sentence, subject)
    if sentence.header_units and not number.unit:
        return _attribute_table_cell(sentence, number, finder.list_values(sentence), mentions)
    if attached := _find_attached_mentions(sentence, number, mentions, subject):
        return Attribution(sentence, attached, Link.ATTACHED)
    text, (start, end) = sentence.text, number.list_span
    values = finder.list_values(sentence)
    if words := _find_trailing_words(text, number, values, mentions):
        return Attribution(sentence, [words], Link.ATTACHED)
    earlier = [value for value in values if value.end <= start]
    clause_start = earlier[-1].end if earlier else 0
    taken = _find_trailing_mentions(text, earlier[-1], mentions) if earlier else []
    if preceding := [
        mention
        for mention in mentions
        if clause_start <= mention.start < start and mention not in taken
        if mention.role == "subject" or _COPULA.fullmatch(text, mention.end, start)
    ]:
        owners = _narrow_to_clause(text, preceding, finder.get_labels(sentence))
        return Attribution(sentence, owners, Link.CLAUSE)
    context = _find_context(sentence, subject)
    if context and "respective" in text and len(context.mentions) == len(number.items):
        return Attribution(context.sentence, [context.mentions[number.index]], Link.CLAUSE)
    clause_end = min((value.start for value in values if value.start >= end), default=len(text))
    other_mentions = [m for m in _select_topics(mentions, subject) if m.start < clause_end]
    local = Attribution(sentence, other_mentions, Link.FOLLOWING) if other_mentions else None
    # Either the sentence or its context may supply the material.
    return max(
        filter(None, (local, context)),
        key=lambda candidate: (
            max(map(subject.compare_mention, candidate.mentions)) >= Match.PARTIAL
        ),
        default=None,
    )


def _find_trailing_words(
    text: str, number: Number, values: Sequence[Number], mentions: Sequence[Mention]
) -> Mention | None:
    """Return the unrecognized name in `3 eV for NAME`, if another value has a material there."""
    if (match := _TRAILING_WORDS.match(text, number.end)) and any(
        text.startswith(" for ", value.end) and _find_trailing_mentions(text, value, mentions)
        for value in values
    ):
        return Mention(*match.span(1), (Part("label", match[1]),))
    return None


def _attribute_table_cell(
    sentence: Sentence, number: Number, values: Sequence[Number], mentions: Sequence[Mention]
) -> Attribution | None:
    """Return the head of the number's row or, if the materials are columns, of its column."""
    header_end = max(
        (span.end for span, _ in sentence.header_units if span.end <= number.start), default=0
    )
    if heads := [mention for mention in mentions if header_end <= mention.start < number.start]:
        return Attribution(sentence, heads[-1:], Link.ATTACHED)
    heads = [mention for mention in mentions if mention.end <= header_end]
    if len(heads) == len(values) and number in values:
        return Attribution(sentence, [heads[values.index(number)]], Link.ATTACHED)
    return None


def list_candidates(sentence: Sentence, subject: Subject) -> list[Mention]:
    """Return the mentions that can own a value and can be compared with `subject`."""
    mentions = subject.get_mentions(sentence)
    return [
        mention
        for mention in mentions
        if mention.role in ("subject", "comparison")
        and _is_comparable(sentence.text, mention, mentions, subject)
    ]


def _is_comparable(
    text: str, mention: Mention, mentions: Sequence[Mention], subject: Subject
) -> bool:
    if mention.parts in subject.names:
        return True
    if not any(part.is_host for part in mention.parts):
        return any(part.kind in subject.kinds for part in mention.parts)
    if text.startswith((" layer", " sheet"), mention.end) and any(
        is_fragment(mention.parts, name) for name in subject.names
    ):
        return False
    if not all(part.is_element for part in mention.parts) or subject.is_element:
        return True
    # Beside a compound, one of its elements is a site and not a material.
    names = (*subject.names, *(other.parts for other in mentions if other is not mention))
    return "formula" in subject.kinds and not any(
        is_constituent(mention.parts[0].key, name) for name in names
    )


def _find_attached_mentions(
    sentence: Sentence, number: Number, mentions: Sequence[Mention], subject: Subject
) -> Sequence[Mention]:
    text, (start, _) = sentence.text, number.list_span
    if len(number.items) > 1 and (
        parallel := _find_parallel_mentions(sentence, number, mentions, subject)
    ):
        return parallel
    trailing = _find_trailing_mentions(text, number, mentions)
    preceding = [mention for mention in mentions if mention.end <= start]
    is_bracketed = preceding and _BRACKET_LINK.fullmatch(text, preceding[-1].end, start)
    if is_bracketed and (not trailing or text[number.item_span.end] == ")"):
        return _add_coordinated(text, preceding[::-1], is_reversed=True)
    return trailing


def _find_trailing_mentions(
    text: str, number: Number, mentions: Sequence[Mention]
) -> list[Mention]:
    for end in dict.fromkeys((number.item_span.end, number.list_span.end)):
        following = [mention for mention in mentions if mention.start >= end]
        if following and _TRAILING_LINK.fullmatch(text, end, following[0].start):
            return _add_coordinated(text, following)
    return []


def _add_coordinated(
    text: str, mentions: Sequence[Mention], is_reversed: bool = False
) -> list[Mention]:
    """Return the first of `mentions`, and those that a list or an apposition joins to it."""
    joined = [mentions[0]]
    for mention in mentions[1:]:
        left, right = (mention, joined[-1]) if is_reversed else (joined[-1], mention)
        is_apposition = _APPOSITION.fullmatch(text, left.end, right.start)
        is_listed = is_reversed or not _OWN_VALUE.match(text, right.end)
        if not (
            is_apposition or (is_listed and _COORDINATION.fullmatch(text, left.end, right.start))
        ):
            break
        joined.append(mention)
    return joined


def _find_parallel_mentions(
    sentence: Sentence, number: Number, mentions: Sequence[Mention], subject: Subject
) -> list[Mention]:
    """Return the item of a list of materials that has the index of `number` in its own list."""
    text, values = sentence.text, number.list_span
    is_respective = "respective" in text
    if not is_respective and text.endswith("between ", 0, values.start):
        return []
    # The record's own name is the likeliest anchor, then the names nearest to the values.
    anchors = sorted(
        mentions, key=lambda m: (m.parts not in subject.names, abs(m.start - values.start))
    )
    fallback: list[Mention] = []
    for anchor in anchors[:_MAX_ANCHOR_COUNT]:
        if not (parallel := find_parallel_items(text, anchor.span, number)):
            continue
        anchor_index, items = parallel
        members = [
            [m for m in subject.get_mentions(sentence) if start <= m.start < end]
            for start, end in items
        ]
        members[0], members[-1] = members[0][-1:], members[-1][:1]
        members[anchor_index] = [anchor]
        owners = members[number.index] or [_build_label(text, items, number.index)]
        # In `Mn- and Fe-doped ZnO`, the items share the last one's host.
        if not any(part.is_host for part in owners[0].parts) and members[-1]:
            hosts = [part for part in members[-1][0].parts if part.is_host]
            owners = [replace(owners[0], parts=(*owners[0].parts, *hosts))]
        if all(members):
            return owners
        has_conjunction = text[items[-2].end : items[-1].start].strip(" ,") != ""
        if is_respective and has_conjunction and subject.compare_mention(anchor) == Match.EXACT:
            fallback = fallback or owners
    return fallback


def _build_label(text: str, items: Sequence[Span], index: int) -> Mention:
    """Return a mention of the words of a list's item that are next to its neighbors."""
    words = list(re.compile(r"[^ ,]+").finditer(text, *items[index]))
    words = words[-1:] if index == 0 else words[:_MAX_NAME_WORDS]
    start, end = (words[0].start(), words[-1].end()) if words else items[index]
    name = text[start:end] or "?"
    is_modifier = name.endswith("-") or re.fullmatch(r"[α-ω]|[a-z]+(?:ed|al|ic)", name)
    return Mention(
        start,
        end,
        (Part("qualifier", f"phase={name.rstrip('-')}") if is_modifier else Part("label", name),),
    )


def _narrow_to_clause(text: str, mentions: list[Mention], labels: Sequence[Span]) -> list[Mention]:
    """Drop the `mentions` before the last clause, or before `the PROPERTY of`."""
    starts = [
        match.end() for match in _CLAUSE_BREAK.finditer(text, mentions[0].end, mentions[-1].start)
    ]
    starts += [
        label.end
        for label in labels
        for mention in mentions[1:]
        if label.end < mention.start and _GENITIVE.fullmatch(text, label.end, mention.start)
    ]
    return [mention for mention in mentions if mention.start >= max(starts, default=0)]


def _select_topics(mentions: Sequence[Mention], subject: Subject) -> list[Mention]:
    """Return the mentions that can own a distant value, which a lone element seldom does."""
    return [
        mention
        for mention in mentions
        if mention.role == "subject"
        and (
            subject.is_element
            or not mention.parts[-1].is_element
            or subject.compare_mention(mention) >= Match.PARTIAL
        )
    ]


def _find_context(sentence: Sentence, subject: Subject) -> Attribution | None:
    """Return the materials of the nearest earlier sentence that has any."""
    sentences = subject.passage.sentences
    for earlier in reversed(sentences[: sentences.index(sentence)]):
        if mentions := _select_topics(list_candidates(earlier, subject), subject):
            return Attribution(earlier, mentions, Link.CONTEXT)
    return None
