"""Normalization of typeset text: superscripts, dashes, spaces, TeX and PDF artifacts."""

import re
import unicodedata

from curator._utils.patterns import compile_lazily

_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "0123456789+-")
_DASHES = str.maketrans(dict.fromkeys("−–—‐‑‒―﹣－", "-"))
_TEX_SYMBOLS = {
    "mu": "µ",
    "Omega": "Ω",
    "AA": "Å",
    "circ": "°",
    "degree": "°",
    "cdot": "·",
    "times": "×",
    "pm": "±",
    "sim": "~",
    "approx": "≈",
    "le": "≤",
    "leq": "≤",
    "ge": "≥",
    "geq": "≥",
    "dagger": "†",
    "ddagger": "‡",
}
_TEX_COMMAND = compile_lazily(rf"\\({'|'.join(sorted(_TEX_SYMBOLS, key=len, reverse=True))}) ?")
_HOMOGLYPHS = str.maketrans(
    {"μ": "µ", "∼": "~", "⋅": "·", "∙": "·", "•": "·", "∗": "*", "⁄": "/", "∕": "/", "✕": "×"}
)
_INVISIBLE_CHARACTERS = compile_lazily(
    "[\u0300-\u0309\u030b-\u036f\u200b-\u200f\u202a-\u202e\u2060\ufeff\u00ad]"
)
_SUPERSCRIPT_LETTERS = "ªᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᴬᴮᴰᴱᴳᴴᴵᴶᴷᴸᴹᴺᴼᴾᴿᵀᵁᵂ"
# Superscript n and x are exponents, and a superscript o is a degree sign.
_FOOTNOTE_MARK = r"(?:(?![nxo])[a-z]|[*†‡§¶#]+)"
_FOOTNOTE = compile_lazily(
    r"(?<=[\d)}]) ?(?:[*†‡§¶]+|\^?\[[\w,:. -]{1,60}\])$"
    rf"|(?<=\S) ?\^\{{?\(?{_FOOTNOTE_MARK}(?:, ?\^?{_FOOTNOTE_MARK})*\)?\}}?$",
    re.IGNORECASE,
)
_EMPHASIS = compile_lazily(
    r"(\*{1,3}|_{1,2})(?P<markdown>[^*_]+)\1|<(b|i|u|em|strong)>(?P<html>.+)</\3>"
    r"|\$?\\(?:textbf|mathbf|textit|emph|underline)\{(?P<tex>.+)\}\$?",
    re.IGNORECASE,
)
# Compatibility normalization would turn these into ordinary digits: 6₃ into 63.
_DIGIT_LIKE_SYMBOLS = compile_lazily("(?<![A-Za-z])[₀-₉]|[①-⒛]")


def normalize_typography(text: str) -> str:
    """Return `text` with canonical symbols, `^` before superscripts, and single spaces."""
    text = _repair_mojibake(text)
    if "\\" in text or "$" in text:
        text = text.replace("\\textsuperscript", "^")
        text = _TEX_COMMAND.sub(lambda match: _TEX_SYMBOLS[match[1]], text)
        text = re.sub(r"\\(?:mathrm|text|rm)\b|\\(?=%)|\$(?=.*\$)|(?<=.)\$", "", text)
        text = re.sub(r"\\[,; ]", " ", text)
    text = re.sub(r"<sup>(.*?)</sup>", r"^\1", text, flags=re.IGNORECASE)
    if not text.isascii():
        text = re.sub("[º˚∘]", "°", _INVISIBLE_CHARACTERS.sub("", text)).translate(_DASHES)
        text = re.sub(
            "[-⁺⁻]?[⁰¹²³⁴-⁹]+", lambda match: "^" + match[0].translate(_SUPERSCRIPTS), text
        )
        text = re.sub(f"[{_SUPERSCRIPT_LETTERS}]+", r"^\g<0>", text)
        text = unicodedata.normalize("NFKC", text).translate(_HOMOGLYPHS)
    return " ".join(re.sub(r"\^\{?°\}?", "°", text).split())


def _repair_mojibake(text: str) -> str:
    """Repair UTF-8 that was decoded as Windows-1252, which turns ± into Â±."""
    try:
        return text.encode("cp1252").decode() if re.search("[ÂÃÎâ]", text) else text
    except UnicodeError:
        return text


def normalize_number_text(text: str) -> tuple[str, list[str]]:
    """Strip quotes, emphasis and footnote marks; return the text and a note for each change."""
    notes = []
    text = text.strip()
    if len(text) > 1 and text[0] in "'\"":
        text = text[1:].removesuffix(text[0])
        notes.append("quotation marks")
    if emphasis := _EMPHASIS.fullmatch(text):
        text = emphasis["markdown"] or emphasis["html"] or emphasis["tex"]
        notes.append("emphasis")
    if not text.isascii():
        if _DIGIT_LIKE_SYMBOLS.search(text):
            return text, notes
        if _INVISIBLE_CHARACTERS.search(text) or _repair_mojibake(text) != text:
            notes.append("stray marks")
        if text.translate(_DASHES)[0] != text[0]:
            notes.append("typographic minus")
    text = normalize_typography(text)
    if mark := _FOOTNOTE.search(text):
        text = text[: mark.start()]
        notes.append(f"footnote mark {re.sub(r'[ ^{}]', '', mark[0])}")
    return re.sub(r"\+ ?/ ?-|\+-", "±", text), notes
