"""Finds the numbers in normalized text, with their units and the lists and ranges they form."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from curator.passages.text import Span
from curator.tables.units import Unit, is_unit, parse_unit

APPROXIMATION = (
    r"(?:~|about|around|approximately|approx\.|ca\.|nearly|roughly|only|almost|near|close to)"
)
_MAX_LOST_EXPONENT = 23  # `1019` may be 10^19 that lost its superscript
_POWER = r" ?\^? ?\(?(?P<{}>[-+]? ?\d\d?)(?![\d.]\d)\)?"
_NUMBER = re.compile(
    r"(?=[\d.])(?:(?<![\w.^])|(?<=\b(?:of|at|is|to))|(?<=\band))(?<!\^-)(?<![A-Za-z]-)"
    r"(?:10 ?(?=\^)" + _POWER.format("bare") + r"|"
    r"(?P<digits>[1-9]\d{0,2}(?:,\d{3})+(?![\d,]\d)(?:\.\d+)?|\d+(?:\.\d+)?|(?<![^ (=~])\.\d+)"
    r"(?:\(\d+\)| ?(?:±|\+/?-) ?\d+(?:\.\d+)?\)?| \(± ?[\d.]+\))?"
    r"(?:[eE](?P<short>[-+]?\d\d?)(?!\d)| ?[×x*·] ?10" + _POWER.format("long") + r")?)"
)
_DECIMAL_COMMA = re.compile(r"-?\d+,\d+")
_NUMBER_START = re.compile(r"[0-9.](?<![A-Z\d].)")
_UNIT_WORD = (
    r"(?!(?:a|an|in|at|as|is|to|of|on|or|by|and|for|the|was|are|vs|with|from|when|that|has)\b)"
    r"(?:[A-Za-zµΩÅ°%]{1,7}|[Kk]elvins?|electron ?volts?)(?![A-Za-z])"
    r"(?: ?\^? ?- ?[1-4](?![\d.]\d)|\^?(?:1/2|0\.5|[1-4])(?!\d))?"
)
_UNIT_JOINT = r"(?: ?[/·] ?\(?| |(?<![KV])\.)"
_UNIT = re.compile(
    rf"[ -]?((?:° )?{_UNIT_WORD}(?:{_UNIT_JOINT}{_UNIT_WORD}){{0,3}}(?:\)(?<=[^)]\)))?)"
)
_UNIT_BREAK = re.compile(r"[ /·.)-]")
_LINK = re.compile(
    rf"(?P<range> ?(?:--?|~|to) ?(?:{APPROXIMATION} ?)?)"
    rf"|(?: ?\([^()]{{1,25}}\)| ?\[[\d, -]*\])?"
    rf"(?: ?[,/] ?(?:and |or )?| and | or )(?:{APPROXIMATION} ?)?-?"
)


@dataclass(slots=True, eq=False)
class Number:
    """A number in a text. `end` follows its unit, if it has its own."""

    start: int
    end: int
    value: float
    resolution: float  # the place value of the last digit
    unit: str  # its own, or that of the last number of its list or range
    items: list[list[Number]]  # its list, in which an item is one number or the two of a range
    index: int = 0  # of its item
    alternative: float | None = None  # the value if the typography is damaged

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)

    @property
    def list_span(self) -> Span:
        return Span(self.items[0][0].start, self.items[-1][-1].end)

    @property
    def item_span(self) -> Span:
        return Span(self.items[self.index][0].start, self.items[self.index][-1].end)


def find_numbers(text: str, excluded: Sequence[Span] = ()) -> list[Number]:
    """Return the numbers of `text` that start outside the sorted `excluded` spans."""
    numbers: list[Number] = []
    offset, spans = 0, iter(excluded)
    span = next(spans, None)
    while digit := _NUMBER_START.search(text, offset):
        start, offset = digit.span()
        while span and span.end <= start:
            span = next(spans, None)
        if span and span.start <= start:
            offset = span.end
        elif match := _NUMBER.match(text, start):
            number = _build_number(text, match)
            _link_number(text, numbers[-1] if numbers else None, number)
            numbers.append(number)
            offset = number.end
    for number, following in zip(numbers[-2::-1], numbers[::-1], strict=False):
        if number.items is following.items and not number.unit:
            number.unit = following.unit
            if (exponent := _get_exponent(text, following)) and not _get_exponent(text, number):
                number.alternative = float(f"{number.value:f}e{exponent}")
    return numbers


def _get_exponent(text: str, number: Number) -> int:
    match = _NUMBER.match(text, number.start + (text[number.start] == "-"))
    return int(match["long"].replace(" ", "")) if match and match["long"] else 0


def _build_number(text: str, match: re.Match[str]) -> Number:
    bare, digits, short, long = match.groups()
    exponent = int((bare or short or long or "0").replace(" ", ""))
    plain = (digits or "1").replace(",", "")
    value = float(f"{plain}e{exponent}" if exponent else plain)
    resolution = 10.0 ** (exponent - len(plain.partition(".")[2]))
    end, unit = match.end(), ""
    if candidate := _UNIT.match(text, end):
        unit = find_unit_prefix(candidate[1])
        end = candidate.start(1) + len(unit) if unit else end
    number = Number(match.start(), end, value, resolution, unit, [])
    if digits and digits.count(",") == 1 and "." not in digits:
        number.alternative = value / 1000
    elif plain[:2] == "10" and plain[2:].isdecimal() and 100 < value < 1000 + _MAX_LOST_EXPONENT:
        number.alternative = 10.0 ** int(plain[2:])
    return number


def _link_number(text: str, previous: Number | None, number: Number) -> None:
    """Add `number` to the list or range of `previous`, or start a list. Read its sign."""
    link = previous and _LINK.fullmatch(text, previous.end, number.start)
    is_range = bool(link and link["range"])
    if previous and link:
        number.items = previous.items
        if is_range and previous.value == 10 and "-" in link[0] and not previous.unit:
            previous.alternative = 10.0 ** -min(number.value, _MAX_LOST_EXPONENT)
        elif pair := _DECIMAL_COMMA.match(text, previous.start):
            previous.alternative = float(pair[0].replace(",", "."))
    if is_range:
        number.items[-1].append(number)
    else:
        number.items.append([number])
    number.index = len(number.items) - 1
    start = number.start
    if (
        not is_range
        and text[start - 1 : start] == "-"
        and text[max(start - 2, 0) : start - 1] in " (=~[:<>'"
    ):
        number.start, number.value = start - 1, -number.value


@lru_cache(maxsize=1 << 14)
def find_unit_prefix(text: str) -> str:
    """Return the longest run of leading words of `text` that is a unit, or ""."""
    ends = [len(text), *reversed([match.start() for match in _UNIT_BREAK.finditer(text)])]
    prefixes = (text[:end].rstrip() for end in ends)
    return next((prefix for prefix in prefixes if prefix and is_unit(_repair_unit(prefix))), "")


def _repair_unit(text: str) -> str:
    return re.sub(r"^(?:° |o)C$", "°C", re.sub(r"electron ?volts?", "eV", text))


@lru_cache(maxsize=1 << 12)
def resolve_unit(text: str, expected_units: tuple[Unit, ...]) -> Unit | None:
    """Return the reading of `text` that converts to one of `expected_units`, or None.

    Text with the letters of an expected unit is that unit: a PDF loses the signs of `mAh g-1`.
    """
    for expected in expected_units:
        unit = parse_unit(_repair_unit(text), expected)
        if unit and unit.is_convertible_to(expected):
            return unit
    letters = re.sub(r"[\W\d]", "", text)
    matching = (unit for unit in expected_units if re.sub(r"[\W\d]", "", unit.text) == letters)
    return next(matching, None) if len(letters) > 2 else None
