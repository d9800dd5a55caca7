"""Normalizes a passage's typography, keeps the offsets of the original, and splits sentences."""

import re
import unicodedata
from bisect import bisect_right
from typing import NamedTuple

_MATHEMATICAL_LETTERS = range(0x1D400, 0x1D800)
_CHARACTERS = str.maketrans(
    dict.fromkeys("−–—‐‑‒―﹣－", "-")
    | dict.fromkeys("∼≈≃≅˜", "~")
    | dict.fromkeys("\n\r\t\xa0\u2002\u2003\u2005\u2009\u200a\u202f", " ")
    | dict.fromkeys("⋅∙•", "·")
    | dict.fromkeys("º˚∘◦", "°")
    | dict(zip("₀₁₂₃₄₅₆₇₈₉₊₋ₓ", "0123456789+-x", strict=True))
    | dict(zip("¼þÀðÞ", "=+-()", strict=True))  # as some publishers' fonts are extracted
    | {chr(code): unicodedata.normalize("NFKC", chr(code)) for code in _MATHEMATICAL_LETTERS}
    | {"μ": "µ", "∆": "Δ", "’": "'", "⩽": "≤", "⩾": "≥", "\u212a": "K"}
)
_SPECIAL_CHARACTER = re.compile("[^ -~]")
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "0123456789+-")
_TEX_SYMBOLS = {
    **dict.fromkeys(("sim", "approx", "simeq", "cong", "thicksim", "textasciitilde"), "~"),
    **dict.fromkeys(("le", "leq", "lesssim"), "≤"),
    **dict.fromkeys(("ge", "geq", "gtrsim"), "≥"),
    **{"times": "×", "pm": "±", "cdot": "·", "circ": "°", "degree": "°", "AA": "Å", "mu": "µ"},
    **{"alpha": "α", "beta": "β", "gamma": "γ", "delta": "δ", "epsilon": "ε", "varepsilon": "ε"},
    **{"theta": "θ", "kappa": "κ", "lambda": "λ", "rho": "ρ", "sigma": "σ", "Delta": "Δ"},
    **{"Theta": "Θ", "Omega": "Ω"},
}
_EDIT = re.compile(
    r"(?=[-\\$_{}^<~ ﬀ-ﬄ℃⁰¹²³⁴-⁻\xad\u200b])(?:"
    r"(?P<space> {2,}|\\[,; ]|(?<=[\d$])~(?=[$\\]?[A-Za-z]))"
    r"|\^\{?(?=\\circ|°)|\\(?P<command>[A-Za-z]+)(?:(?<=rm) |(?<=\\it) )?"
    r"|(?P<power>[⁰¹²³⁴-⁻]+)|(?P<caret><sup>)|(?P<ligature>[ﬀ-ﬄ℃])"
    r"|[\\$_{}\xad\u200b]|</?(?:sub|sup|inf|i|b|em)>"
    r"|(?<=[a-z]{2})- (?!(?:and|or|to|doped)\b)(?=[a-z]{2}))"
)
# A necessary condition for `_EDIT`, which is several times quicker to test.
_EDITED_CHARACTER = re.compile(r"[\\$_{}^<~ﬀ-ﬄ℃⁰¹²³⁴-⁻\xad\u200b]")
_SENTENCE_END = re.compile(
    r"[.?!](?!\d+[ \w])(?<![Ff]ig\.)(?<![Rr]ef\.)(?<!Eq\.)(?<!\bal\.)(?<!\bca\.)(?<!\bvs\.)"
    r"(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bNo\.)"
    r"(?: (?=[A-Z]|[α-ω]-|\d[A-Z]-)|(?=[A-Z][a-z]+ )|(?<=[\d ]K\.)(?=[A-Z]))"
    r"|\.(?<=[a-z]\.)\d[\d,-]* (?=[A-Z][a-z]* )"  # a citation follows the period
)
_MAX_SENTENCE_LENGTH = 1500  # characters; the cost of a sentence is quadratic in its length


class Span(NamedTuple):
    start: int
    end: int


def normalize_text(text: str) -> str:
    """Return `text` without markup, ligatures and line-break hyphens, with plain symbols."""
    text = _translate_characters(text)
    if "  " in text or "- " in text or _EDITED_CHARACTER.search(text):
        return _EDIT.sub(_get_replacement, text)
    return text


def restore_spans(original: str, spans: list[Span]) -> list[Span]:
    """Convert `spans` of `normalize_text(original)` to offsets in `original`."""
    ends, shifts = [0], [0]
    for match in _EDIT.finditer(_translate_characters(original)):
        shifts.append(shifts[-1] + len(match[0]) - len(_get_replacement(match)))
        ends.append(match.end() - shifts[-1])

    def restore_offset(offset: int) -> int:
        return min(offset + shifts[bisect_right(ends, offset) - 1], len(original))

    return [Span(restore_offset(start), restore_offset(end - 1) + 1) for start, end in spans]


def split_sentences(text: str) -> list[Span]:
    """Return the spans of the sentences. One that is too long is split at a space."""
    spans, start = [], 0
    for end in (*(match.end() for match in _SENTENCE_END.finditer(text)), len(text)):
        while end - start > _MAX_SENTENCE_LENGTH:
            limit = start + _MAX_SENTENCE_LENGTH
            spans.append(Span(start, text.rfind(" ", start + 1, limit) + 1 or limit))
            start = spans[-1].end
        spans.append(Span(start, end))
        start = end
    return spans


def fold_case(text: str) -> str:
    """Return `text` in lower case, with every offset unchanged."""
    return text.lower() if text.isascii() else text.replace("İ", "i").lower().replace("é", "e")


def _translate_characters(text: str) -> str:
    """Replace single characters, which keeps every offset."""
    if ":" in text:
        text = re.sub(r":(?<=\d:)(?=\d)", ".", text)  # a TeX font's decimal point
    return _SPECIAL_CHARACTER.sub(lambda match: match[0].translate(_CHARACTERS), text)


def _get_replacement(match: re.Match[str]) -> str:
    match match.lastgroup:
        case "space":
            return " "
        case "command":
            return _TEX_SYMBOLS.get(match["command"], "")
        case "power":
            return "^" + match[0].translate(_SUPERSCRIPTS)
        case "caret":
            return "^"
        case "ligature":
            return unicodedata.normalize("NFKC", match[0])
    return ""
