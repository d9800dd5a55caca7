"""A record's material, and how well each material in a passage matches it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, lru_cache

from curator.chemistry import parse_formula
from curator.passages.materials import Mention, build_variable, find_mentions, find_role
from curator.passages.passage import Passage, Sentence
from curator.passages.species import (
    Match,
    Part,
    compare_names,
    is_constituent,
    is_fragment,
    parse_species,
    substitute_variable,
)
from curator.passages.text import Span, fold_case, normalize_text

type Name = tuple[Part, ...]

_MAX_NAME_LENGTH = 200  # characters; the rest of a longer cell is ignored
_MIN_CASELESS_LENGTH = 5  # characters; in a shorter name, case tells CO from Co

_END_OF_SERIES = re.compile(
    r"[xy] ?= ?[01](?!\.\d*[1-9])|\b0(?:\.0+)? ?[≤<]|undoped|pure|parent|pristine"
)
_SUBSTANCE_HEAD = re.compile(
    r"(?:\b(?i:elemental|metallic|bcc|fcc|hcp|crystalline|purity|such as)[ -]"
    r"|(?:\d ?[A-Za-z°]{0,4}|temperatures?|gaps?|point|T ?[cC]|that) (?:for|of|in) )$"
)
_SUBSTANCE_TAIL = re.compile(
    r"(?: thin)? (?:films?|metal|nano\w+|wires?|foils?|(?:single )?crystals?|has|is an?|exhibits"
    r"|shows|orders|melts|becomes|superconducts)\b"
    r"| ?\([^)]*\d|,? (?:and|or) .*respective|, (?:which|whose|the)\b| (?:is|was) \D{0,8}\d"
)


@lru_cache(maxsize=1 << 14)
def _parse_names(text: str) -> tuple[Name, ...]:
    """Return each name that `text` gives its material."""
    if re.fullmatch(r"\d*\.\d+|[01]", text):
        return (tuple(build_variable(name, text) for name in "xyzδ"),)
    mentions = find_mentions(text)
    names = [name for mention in mentions for name in (mention.parts, mention.aliases) if name]
    if not names and (formula := parse_formula(text)).composition and formula.canonical:
        return ((Part("formula", formula.canonical),),)
    hosts = [name for name in names if any(part.is_host for part in name)]
    modifiers = tuple(part for name in names if name not in hosts for part in name)
    if hosts:
        return tuple(name + modifiers for name in hosts)
    return tuple(names)


class Subject:
    """The material of one record, in the context of its passage."""

    def __init__(self, material: str, passage: Passage) -> None:
        self.text = normalize_text(material[:_MAX_NAME_LENGTH]).strip(" .")
        self.passage = passage
        self.parsed_names = _parse_names(self.text)
        self.names = self.parsed_names or ((Part("label", self.text),),)
        self._mentions: dict[Sentence, list[Mention]] = {}

    @cached_property
    def kinds(self) -> set[str]:
        return {part.kind for name in self.names for part in name}

    @property
    def is_element(self) -> bool:
        return all(len(name) == 1 and name[0].is_element for name in self.names)

    def compare_mention(self, mention: Mention) -> Match:
        if mention.parts in self.names:
            return Match.EXACT
        if len(self.names) == 1 and not self._definitions:
            return compare_names(self.names[0], mention.parts)
        own_names = (*self.names, *self._find_aliases(self.names))
        names = (mention.parts, *self._find_aliases((mention.parts,)))
        return max(compare_names(record_name, name) for record_name in own_names for name in names)

    def is_alone_in(self, sentence: Sentence, offset: int) -> bool:
        """Whether `sentence` names only this compound, before `offset`, and lists no other."""
        mentions = sentence.mentions
        if len(mentions) != 1 or mentions[0].parts not in self.names or self.is_element:
            return False
        has_parallel = "respective" in sentence.text or sentence.text.count(" for ") > 1
        is_subject = mentions[0].role == "subject" and mentions[0].end <= offset
        return is_subject and not (has_parallel or sentence.header_units)

    def is_unstated_end_member(self, series: Mention) -> bool:
        """Whether the material lacks an element of `series`, whose variable is never 0 or 1."""
        is_formula = all(part.kind == "formula" for name in self.names for part in name)
        is_end_member = is_formula and any(is_fragment(name, series.parts) for name in self.names)
        return is_end_member and not _END_OF_SERIES.search(self.passage.text)

    def list_own_mentions(self) -> list[tuple[Sentence, Mention]]:
        """Return the mentions of the material, or of its family, in the whole passage."""
        return [
            (sentence, mention)
            for sentence in self.passage.sentences
            for mention in self.get_mentions(sentence)
            if self.compare_mention(mention) >= Match.PARTIAL
        ]

    def _find_aliases(self, names: tuple[Name, ...]) -> Iterator[Name]:
        """Yield the names that the passage defines as equal to one of `names`."""
        for definition in self._definitions:
            for defined, alias in (definition, definition[::-1]):
                for name in names:
                    if set(defined) <= set(name):
                        yield (*alias, *(part for part in name if part not in defined))
                    elif compare_names(name, defined) == Match.EXACT:
                        yield alias

    @cached_property
    def _definitions(self) -> list[tuple[Name, Name]]:
        return [
            (tuple(part for part in mention.parts if part.kind != "qualifier"), mention.aliases)
            for sentence in self.passage.sentences
            if "(" in sentence.text
            for mention in sentence.mentions
            if mention.aliases
        ]

    @cached_property
    def _template(self) -> str | None:
        """The passage's formula with a variable of which the record's formula is a member."""
        definite = [
            part
            for name in self.names
            for part in name
            if part.kind == "formula" and parse_species(part.key).fractions and not part.is_element
        ]
        templates = (
            part.key
            for sentence in self.passage.sentences
            for mention in sentence.mentions
            for part in mention.parts
            if part.kind == "formula" and not parse_species(part.key).fractions
            if any(
                compare_names((part,), (record_name,)) != Match.DIFFERENT
                for record_name in definite
            )
        )
        return next(templates, None) if definite and "variable" not in self.kinds else None

    def get_mentions(self, sentence: Sentence) -> list[Mention]:
        """Return the mentions of `sentence`, with variables resolved and the literal name added."""
        if sentence not in self._mentions:
            mentions = list(map(self._resolve_variable, sentence.mentions))
            for span in self._find_literal_spans(sentence.text):
                overlapping = [m for m in mentions if m.start < span.end and span.start < m.end]
                is_inside = any(m.start <= span.start and span.end <= m.end for m in overlapping)
                if not is_inside or (not self.parsed_names and overlapping[0].span == span):
                    mentions = [m for m in mentions if m not in overlapping]
                    mentions.append(literal := Mention(*span, self.names[0]))
                    literal.role = find_role(sentence.text, literal)
                    mentions.sort(key=lambda mention: mention.start)
            if self._is_constituent:
                mentions = [self._demote_element(sentence.text, mention) for mention in mentions]
            self._mentions[sentence] = mentions
        return self._mentions[sentence]

    @cached_property
    def _is_constituent(self) -> bool:
        """Whether the material is an element, and the passage is about a compound."""
        return self.is_element and any(
            (part.kind == "formula" and not part.is_element)
            or is_constituent(self.names[0][0].key, mention.parts)
            for sentence in self.passage.sentences
            for mention in sentence.mentions
            for part in mention.parts
            if mention.role == "subject" and part.is_host
        )

    def _demote_element(self, text: str, mention: Mention) -> Mention:
        """Take the element for a constituent, unless its words present it as a substance."""
        if mention.parts not in self.names or _SUBSTANCE_TAIL.match(text, mention.end):
            return mention
        if _SUBSTANCE_HEAD.search(text, 0, mention.start):
            return mention
        return replace(mention, role="constituent")

    def _resolve_variable(self, mention: Mention) -> Mention:
        """Replace `x = 0.3` by the formula that it gives in the record's series."""
        if mention.parts[-1].kind != "variable" or not self._template:
            return mention
        name, value = mention.parts[-1].key.split("=")
        if not re.fullmatch(r"[\d.]+|[A-Z][a-z]?", value):
            return mention
        formulas = (part.key for part in mention.parts if part.kind == "formula")
        formula = substitute_variable(next(formulas, self._template), name, value)
        if not parse_species(formula).fractions:
            return mention
        return replace(mention, parts=(Part("formula", formula),))

    def _find_literal_spans(self, text: str) -> Iterator[Span]:
        """Yield the occurrences of the record's own spelling, apart from spaces and hyphens."""
        name, is_caseless = self.text, len(self.text) >= _MIN_CASELESS_LENGTH
        if is_caseless and not (self.parsed_names and self.names[0][0].kind == "formula"):
            name, text = fold_case(name), fold_case(text)
        if name in text:
            start = -1
            while (start := text.find(name, start + 1)) >= 0:
                if _is_whole_name(text, start, start + len(name)):
                    yield Span(start, start + len(name))
        elif is_caseless and _remove_spacing(name) in _remove_spacing(text):
            pattern = "[ -]{0,3}".join(map(re.escape, _remove_spacing(name)))
            spans = (Span(*match.span()) for match in re.finditer(pattern, text))
            yield from (span for span in spans if _is_whole_name(text, *span))


def _remove_spacing(text: str) -> str:
    return text.replace(" ", "").replace("-", "")


_NAME_CONTINUATION = re.compile(r"(?!s\b)\w|\.\d")
_NOT_A_SYMBOL = re.compile(r"(?:In|As|At) [a-z]")


def _is_whole_name(text: str, start: int, end: int) -> bool:
    if end - start <= 2 and (
        _NOT_A_SYMBOL.match(text, start) or text[start - 2 : start - 1].isdigit()
    ):
        return False
    return not text[max(start - 1, 0) : start].isalnum() and not _NAME_CONTINUATION.match(text, end)
