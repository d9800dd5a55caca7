"""Spreadsheet number format codes (ECMA-376, 18.8.31), applied without rounding.

Formatting libraries reproduce the displayed text, which drops digits. This module keeps every
stored digit and applies only the parts of a code that change what the cell means.
"""

import operator
import re
import unicodedata
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

_TOKEN = re.compile(r'"[^"]*"?|\[[^\]]*\]|[\\_*].|(?i:general|e[+-][0#]+)|.', re.S)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)\s*(-?\d*\.?\d+(?:[eE][+-]?\d+)?)\]")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_PLACEHOLDER = re.compile(r"[0#?.,@]|general|e[+-][0#]+", re.I)
_FRACTION = re.compile(r"[#?]/[1-9#?]")
# After scaling commas these only name the scale: `0,"K"` is thousands, not kelvin.
_SCALE_NAME = re.compile(r"[kmb]|mm|mn|bn|mio\.?|tsd\.?|(?:thousand|million|billion)s?", re.I)
_DATE_TOKENS = frozenset(["d", "m", "y", "h", "s", "[h]", "[hh]"])
_SIGN_CHARACTERS = " +-−–—()"


@dataclass(frozen=True)
class _Section:
    """One of the semicolon-separated parts of a format code."""

    condition: tuple[str, float] | None = None
    prefix: str = ""
    suffix: str = ""
    currency: str = ""
    has_number: bool = True
    is_text: bool = False
    exponent: int = 0  # the value is multiplied by 10**exponent
    integer_width: int = 0  # the integer part is zero-padded to this many digits
    separators: tuple[tuple[int, str], ...] = ()  # (digit count to the right, literal)

    @property
    def is_significant(self) -> bool:
        affixes = self.prefix or self.suffix
        return bool(affixes or self.exponent or self.integer_width > 1 or self.separators)

    def format_number(self, value: float) -> str:
        if not self.is_significant:
            return format_general(value)
        if not self.has_number:
            return self.prefix
        number = Decimal(repr(abs(value))).scaleb(self.exponent).normalize()
        integer, point, decimals = f"{number:f}".partition(".")
        integer = integer.zfill(self.integer_width)
        for digit_count, literal in self.separators:
            index = max(len(integer) - digit_count, 0)
            integer = integer[:index] + literal + integer[index:]
        sign = "-" if value < 0 else ""
        return f"{self.prefix}{sign}{integer}{point}{decimals}{self.suffix}"


@dataclass(frozen=True, eq=False)
class NumberFormat:
    code: str
    number_sections: tuple[_Section, ...]
    text_section: _Section | None

    @property
    def currency(self) -> str:
        return self.number_sections[0].currency

    def format_number(self, value: float) -> str:
        sections = self.number_sections
        implied = [(">=" if len(sections) == 2 else ">", 0.0), ("<", 0.0)]
        if len(sections) == 2 and not sections[1].condition:
            implied.pop()
        for section, default in zip(sections, implied, strict=False):
            comparison, threshold = section.condition or default
            if _COMPARISONS[comparison](value, threshold):
                return section.format_number(value)
        # A value that satisfies no explicit condition is displayed in the General format.
        return (_Section() if sections[-1].condition else sections[-1]).format_number(value)

    def format_text(self, text: str) -> str:
        section = self.text_section
        return f"{section.prefix}{text}{section.suffix}" if section and text else text


def format_general(value: float) -> str:
    """Format `value` with the fewest digits that read back exactly."""
    return repr(value).removesuffix(".0")


@lru_cache(maxsize=1024)
def parse_number_format(code: str) -> NumberFormat | None:
    """Parse `code`, or return None if it only rounds, groups, aligns or colors."""
    groups: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            groups.append([])
        else:
            groups[-1].append(token)
    if any(token.lower() in _DATE_TOKENS for token in groups[0]):
        return None
    sections = list(map(_parse_section, groups))
    if not any(section.is_significant or section.currency for section in sections):
        return None
    number_sections = tuple(section for section in sections if not section.is_text)[:3]
    text_section = next((section for section in sections if section.is_text), None)
    return NumberFormat(code, number_sections or (_Section(),), text_section)


def _parse_section(tokens: list[str]) -> _Section:
    match = next(filter(None, map(_CONDITION.fullmatch, tokens)), None)
    condition = (match[1], float(match[2])) if match else None
    currency = "".join(map(_get_currency, tokens))
    tokens = [token for token in tokens if token[0] not in "[_*" and not _get_currency(token)]
    indices = [index for index, token in enumerate(tokens) if _PLACEHOLDER.fullmatch(token)]
    digit_indices = [index for index in indices if tokens[index] not in ".,"]
    if not digit_indices:
        literal = _join_literals(tokens).strip()
        # Accounting formats display zero as a dash, and an empty section hides the value.
        literal = literal if literal.strip(_SIGN_CHARACTERS) else ""
        return _Section(condition, literal, currency=currency, has_number=False)
    start, end = digit_indices[0], digit_indices[-1] + 1
    start -= tokens[start - 1 : start] == ["."]
    while end < len(tokens) and tokens[end] in ".,":
        end += 1
    body = tokens[start:end]
    pattern = "".join(body)
    if "/" in tokens[start : end + 1] and _FRACTION.search("".join(tokens)):
        body = ["0"]
        while end < len(tokens) and tokens[end] in "/0123456789":
            end += 1
    prefix, suffix = _join_literals(tokens[:start]).lstrip(), _join_literals(tokens[end:]).rstrip()
    # The value supplies its own sign. The hyphen of `"S-"000` is part of a label.
    if prefix.startswith("(") and suffix.endswith(")"):
        prefix, suffix = prefix[1:], suffix[:-1]
    if not any(map(str.isalnum, prefix)):
        prefix = re.sub("[-−–+](?!/)(?<!/-)", "", prefix)
    prefix, suffix = (affix if affix.strip(_SIGN_CHARACTERS) else "" for affix in (prefix, suffix))
    scale_count = sum(map(len, re.findall(r",+(?=\.|$)", pattern)))
    if scale_count and _SCALE_NAME.fullmatch(suffix.strip()):
        scale_count, suffix = 0, ""
    integer = body[: body.index(".")] if "." in body else body
    is_scientific = bool(re.search("[eE][+-]", pattern))
    return _Section(
        condition,
        prefix,
        suffix,
        currency,
        is_text="@" in body,
        exponent=2 * tokens.count("%") - 3 * scale_count,
        integer_width=0 if is_scientific else integer.count("0"),
        separators=() if is_scientific else _find_separators(integer),
    )


def _find_separators(tokens: list[str]) -> tuple[tuple[int, str], ...]:
    """The literals between digits, as in `000-00-0`. Spaces and apostrophes only group digits."""
    return tuple(
        (sum(token in "0#?" for token in tokens[index:]), literal)
        for index, token in enumerate(tokens)
        if not _PLACEHOLDER.fullmatch(token)
        and (literal := _join_literals([token])).strip(" \xa0'")
    )


def _join_literals(tokens: list[str]) -> str:
    return "".join(token[1:] if token[0] == "\\" else token.strip('"') for token in tokens)


def _get_currency(token: str) -> str:
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    symbol = _join_literals([token]).strip()
    return symbol if len(symbol) == 1 and unicodedata.category(symbol) == "Sc" else ""
