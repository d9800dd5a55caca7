"""Extraction of units from headers: `sigma [S/cm]`, `T/K`, `gap_eV`, `rho in g/cc`, `T, K`."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import NamedTuple

from curator._utils.patterns import compile_lazily
from curator.tables.unit_syntax import parse_unit_spellings

_BRACKETS = str.maketrans("（）［］【】", "()[][]")
_LOGARITHM = re.compile(r"(?:^|[^a-z])(?:log|ln|lg)(?:10)?(?![a-z])|^log[σks]", re.I)
_REFERENCE_ELECTRODE = compile_lazily(
    r",?\s*\b(?i:vs\.?|versus)\s*(?:[A-Z][a-z]?[\d+⁺²^]*\s*/\s*[A-Z][A-Za-z\d+⁺²^]*|[RSN][HC]E|Li|Na"
    r"|(?i:[rsn][hc]e|(?:li|na)(?:\+?/(?:li|na)\+?)?)\b\+?)"
)
_FOOTNOTE_LETTERS = compile_lazily(r"(?:[ᵃᵇᶜᵈᵉᶠᵍʰ]|<sup>[a-h](?:, ?[a-h])*</sup>)(?=\s|$)")
_SEPARATOR = compile_lazily(r"\s+in\s+|_in_|\s*[,/]\s*|[\s_]+")
_TEMPERATURE = r"temp|point|^t\.?$|^t[_ ]?[a-z]{1,7}$|^[mb]\.?p\.?$|^(?:[Δ∆]|delta)[ _]?t"
# Spellings that are as often a site, an element, a symbol or a word: a unit only after these names.
_REQUIRED_NAME_PATTERNS = {
    "K": _TEMPERATURE,
    "k": r"temp|^(?:[Δ∆]|delta)[ _]?t|^t_?[cgmn]?$",
    "C": _TEMPERATURE,
    "c": "temp",
    "F": "temp|^t$",
    "V": r"volt|potential|window|^(?:ocv|v_?oc|e|u)$",
    "v": r"volt|potential|window|^(?:ocv|v_?oc)$",
    "A": r"current|lattice|length|distance|spacing|^[abc]$",
    "T": r"field|coerciv|remanen|^(?:[µμ]_?[0₀] ?)?[bh]_?(?:[ars]|c?\d?)$|^[µμ]_?[0₀]|^j[rs]$",
    "t": r"field|^[bh]c\d?$",
    "G": r"field|coerciv|remanen|^(?:hc\d?|br)$",
    "s": "time|duration",
    "h": "time|duration",
    "d": "time|duration",
    "min": "time|duration",
    "m": "length|thickness|width|diameter|height",
    "g": "mass|weight",
    "N": "force|load",
    "W": "power",
    "J": "energy",
}
_AMBIGUOUS_UNIT = compile_lazily(
    r"[A-Za-z1]|(?:atom|cell|fu|day|year|second|mole?|bar|Da|Ha|gm|Mg|in)s?"
)
_RATIO = compile_lazily(r"(?:[A-Z][a-z]?\d?/)+[A-Z][a-z]?\d?|[A-Za-z]([ -][A-Za-z])+|[A-Z]\d|n/a")
_DIFFERENCE = compile_lazily(
    r"(?:[Δ∆]|(?<![a-z])delta)[\s_$}{\\-]*(?:t(?![a-z]{5})|temp|θ)|(?<![a-z])(?-i:dT|dt(?![a-z]))"
    r"|(?:temp(?:erature)?|(?<![a-z])t[cgm]?)[\s_-]+"
    r"(?:change|rise|drop|increase|decrease|increment|span|lift|step|shift|swing|offset)"
    r"|(?<![a-z])(?:diff|difference|hysteresis|width|(?:under|super|sub)cooling|superheat(?:ing)?"
    r"|depression|uncertainty|err|error|std|stdev|sd|deviation|tolerance|rmse|mae)"
    r"(?![a-z]|[\s_.-]+temp)"
    r"|(?:change|rise|drop|increase|decrease|shift) (?:in|of) |^\W*±",
    re.IGNORECASE,
)
# What follows names a condition or an uncertainty, not the quantity: `T at max ΔT`, `Tg ± SD`.
_CONDITION = compile_lazily(
    r"(?<=[^\s(])\s*(?:±|\+/-|@|[\s_](?:at|for|with)[\s_]).*"
    r"|(?:(?<=^t)|(?<=^temperature))[\s_]of[\s_].*",
    re.IGNORECASE,
)
_SCALE_FACTOR = compile_lazily(r"[×x*·/] ?10(?:\^|[-−⁻⁰¹²³⁴-⁹]|0+\b)|^10(?:\^|[⁻⁰¹²³⁴-⁹])")
_UNIT_SHAPED = compile_lazily(r"[a-zµ][/^]|/[a-zµ]|[a-z][²³⁻]|^a\.? ?u\.?$|^arb", re.IGNORECASE)
_TRAILING_WORD = compile_lazily(r"(?:\s/\s*|,\s*|\sin\s+)(\S+)$")
# Words in brackets that say how, where or on what a quantity was found.
_REMARK = compile_lazily(
    r"exp\w*\.?|calc\w*\.?|comp\w*|meas\w*\.?|obs\w*\.?|pred\w*\.?|theor\w*|lit\w*\.?|reported"
    r"|fit(?:ted)?|total|bulk|grain|film|lattice|electronic|ionic|(?:in)?direct|optical|onset"
    r"|mean|average|avg|median|m(?:in|ax)(?:imum)?|peak|initial|final|raw|corrected|nominal|r\.?t"
    r"|dft\S*|pbe\S*|hse\S*|gga\S*|lda\S*|gw|g0w0|m?bj|scan|xrd|dsc|eis|vrh|voigt|reuss|hill",
    re.IGNORECASE,
)
_MAX_HEADER_LENGTH = 300  # characters; a longer header is prose and is not searched


class HeaderUnit(NamedTuple):
    name: str
    unit: str
    is_certain: bool  # false where it is a unit only if it fits what the column is known to hold


@lru_cache(maxsize=4096)
def parse_header_units(header: str) -> tuple[HeaderUnit, ...]:
    """Return the candidate splits of `header` into a name and a unit, most likely first."""
    header = _FOOTNOTE_LETTERS.sub("", header)
    header = _normalize_header(header)
    # The unit of a logarithm's argument is not the column's: converting by it would be wrong.
    if len(header) > _MAX_HEADER_LENGTH or _LOGARITHM.search(header):
        return ()
    return tuple(
        HeaderUnit(name, _disambiguate_unit(name, unit), _is_certain_unit(name, unit, is_delimited))
        for name, unit, is_delimited in _iter_splits(header)
        if name and unit != "1" and parse_unit_spellings(_disambiguate_unit(name, unit))
    )


def iter_bracketed_splits(header: str) -> Iterator[tuple[str, str]]:
    """Yield the name and the bracketed text for each pair of brackets that could hold a unit."""
    header = _normalize_header(header)
    if not _LOGARITHM.search(header):
        yield from (
            (name, text)
            for name, text, _ in _iter_splits(header)
            if name and (f"({text})" in header or f"[{text}]" in header)
        )


def _normalize_header(header: str) -> str:
    return " ".join(_REFERENCE_ELECTRODE.sub("", header.translate(_BRACKETS)).split())


def is_difference_name(name: str) -> bool:
    """Whether `name`, if it is in a unit of temperature, is a difference: `ΔT`, `undercooling`."""
    return _DIFFERENCE.search(_CONDITION.sub("", name)) is not None


def find_unknown_unit(header: str, known_names: Collection[str], is_declared: bool) -> str | None:
    """Return the part of a header without a known unit that may state an unknown one.

    `known_names` are the quantity's own names and symbols. If `is_declared`, a rule or a pack
    accepts this exact header, so only text with the shape of a unit counts.
    """
    header = _normalize_header(header)
    parts = [header[start + 1 : end - 1].strip() for start, end in _iter_bracket_spans(header)]
    if not is_declared and (trailing := _TRAILING_WORD.search(header)):
        parts.append(trailing[1])
    names = {name.casefold() for name in known_names}
    for part in reversed(parts):
        is_scaled = re.match(r"[×x]? ?10(?:\^|[-−⁻⁰¹²³⁴-⁹])", part)
        is_condition = re.search(r"(?:^|[\s=@])[-+~]?[\d.]+ ?(?:[^\d\s^.⁻-]|$)", part)
        if (is_condition and not is_scaled) or part.casefold() in names or _RATIO.fullmatch(part):
            continue
        if _UNIT_SHAPED.search(part) and not _REMARK.match(part):
            return part
        is_word = re.fullmatch(r"[^\W\d_]\S+", part) and not _REMARK.fullmatch(part)
        has_unit = any(
            parse_unit_spellings(word) for word in part.split() if word not in ("in", "1")
        )
        if not is_declared and (is_scaled or is_word or has_unit):
            return part
    return None


def find_transform(name: str) -> str | None:
    """Describe the logarithm or scale factor that `name` applies, as in `σ × 10³`, if any."""
    match = _LOGARITHM.search(name) or _SCALE_FACTOR.search(name)
    return None if match is None else "a logarithm" if match.re is _LOGARITHM else "a scale factor"


def _iter_splits(header: str) -> Iterator[tuple[str, str, bool]]:
    """Yield (name, unit text, is_delimited), where a space or underscore is not a delimiter."""
    for start, end in reversed(list(_iter_bracket_spans(header))):
        inside = header[start + 1 : end - 1].strip().removeprefix("in ")
        before, after = header[:start].rstrip(" _/,"), header[end:]
        if not after or (after[0] == " " and len(inside) > 1) or after.startswith((" at ", " @")):
            yield before + after, inside, True
            # sigma (S/cm, 25 °C)
            if (first := re.split(r"[,;] | at | ?@", inside)[0]) != inside:
                yield before + after, first, True
    for separator in _SEPARATOR.finditer(header):
        name, unit = header[: separator.start()], header[separator.end() :]
        # After a number it is a condition, as in `sigma at 300 K`.
        follows_number = re.search(r"(?:^|[\s_@=(])-?[\d.]+$", name) and not re.search("[_/]", unit)
        is_condition = follows_number or re.search(r"[\s_]per$", name) or re.match(r"\d|per", unit)
        is_scaled = re.match(r"10\^|1e|1/|percent", unit)
        # T_C is a Curie or critical temperature.
        if (not is_condition or is_scaled) and header.upper() != "T_C" and unit[:1] not in "([":
            yield name, unit, separator[0].strip(" _") != ""
    if header.endswith("%") and not re.search(r"\d ?%$", header):
        yield header[:-1].strip(" _"), "%", True


def _iter_bracket_spans(header: str) -> Iterator[tuple[int, int]]:
    """Yield the (start, end) spans of the outermost brackets."""
    depth = start = 0
    for index, character in enumerate(header):
        if character in "([":
            start, depth = start if depth else index, depth + 1
        elif character in ")]" and depth:
            depth -= 1
            if not depth:
                yield start, index + 1


def _name_implies_unit(name: str, unit: str) -> bool:
    return (
        unit in _REQUIRED_NAME_PATTERNS
        and re.search(_REQUIRED_NAME_PATTERNS[unit], name, re.I) is not None
    )


def _disambiguate_unit(name: str, unit: str) -> str:
    """Return the symbol that `unit` stands for after `name`: `C` after a temperature is `°C`."""
    if unit in ("C", "c", "F") and _name_implies_unit(name, unit):
        return "°" + unit.upper()
    if unit == "t" and _name_implies_unit(name, unit):
        return "T"
    if unit == "A" and _name_implies_unit(name, unit) and "current" not in name.lower():
        return "Å"
    return unit


def _is_certain_unit(name: str, unit: str, is_delimited: bool) -> bool:
    """Whether `unit` is a unit regardless of the quantity that the column holds."""
    if _name_implies_unit(name, unit) or (unit == "A3" and is_delimited) or unit in ("V/K", "S/m"):
        return True
    if is_delimited and len(name) > 1 and unit in ("K", "V", "s", "h", "m", "g"):
        return True
    if _AMBIGUOUS_UNIT.fullmatch(unit) or _RATIO.fullmatch(unit) or unit == "min":
        return False
    return (
        is_delimited
        or re.fullmatch(r"[a-z]\d|[A-Za-z]([_ /][A-Za-z]\d?)+|ms|ns|ps|cc|AA", unit) is None
    )
