"""Normalization of unambiguous notation: typography, markup, decimal marks and hydrate dots.

To support another notation, add a RewriteRule to _RULES. Superscripts become Unicode
superscripts, since they may be isotopes or charges; everything else becomes plain text.
"""

import html
import re
import unicodedata
from collections.abc import Callable
from decimal import Decimal
from functools import partial
from typing import NamedTuple

from curator.chemistry.balance import is_balanced
from curator.chemistry.syntax.errors import FormulaParseError
from curator.chemistry.syntax.grammar import ELEMENTS, try_parse_strict
from curator.chemistry.syntax.state import Fix

SUPERSCRIPT_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
SUPERSCRIPTS = SUPERSCRIPT_DIGITS + "⁺⁻"
FROM_SUPERSCRIPT = str.maketrans(SUPERSCRIPTS, "0123456789+-")
_TO_SUPERSCRIPT = str.maketrans("0123456789+-", SUPERSCRIPTS)
_WATER = r"[(\[]?[HD] ?2 ?[O0][)\]]?+(?![A-Za-z0-9])"
_WATER_PREFILTER = r"[HD] ?2 ?[O0]"
_HYDRATE_PERIOD = rf"(?<=[A-Za-z)\]]) ?(\d*) ?\. ?(\d+(?:[./]\d+)?|[xn]|) ?(?={_WATER})"
UNCERTAIN_HYDRATE = Fix("dot", "read a full stop as the dot of a hydrate, not a decimal point")
_LATEX_COMMANDS = {
    **{unicodedata.name(letter).split()[-1].lower(): letter for letter in "αβγδεζηθκ"},
    **{"lambda": "λ", "varepsilon": "ε"},
    **{"cdot": "·", "bullet": "·", "times": "×", "pm": "±", "prime": "'", "leq": "≤", "le": "≤"},
    **dict.fromkeys(("ce", "ch", "chem", "ensuremath", "left", "right", "emph"), ""),
    **dict.fromkeys(("mathrm", "mathit", "mathbf", "rm", "it", "bf"), ""),
    **dict.fromkeys(("text", "textrm", "textit", "textbf"), ""),
    **{"textsubscript": "_", "textsuperscript": "^"},
}
_HOMOGLYPHS = str.maketrans(
    "АВСЕНІКМОРЅТХУасеіорѕухΑΒΕΖΗΙΚΜΝΟΡΤΥΧοı", "ABCEHIKMOPSTXYaceiopsyxABEZHIKMNOPTYXoi"
)
_PUNCTUATION = str.maketrans(
    dict.fromkeys("‐‑‒–—―−﹣", "-")
    | dict.fromkeys("•∙⋅・･‧●◦∗\u0387", "·")
    | dict.fromkeys("‘’′ʹ", "'")
    | dict.fromkeys("“”„«»", '"')
    | {"″": "''", "⁄": "/", "∕": "/", "∶": ":", "ß": "β", "ɑ": "α", "∂": "δ"}
    | dict.fromkeys("\u200b\u200c\u200d\u200e\u200f\u2060\ufeff\u00ad", "")
)
_MAX_WATER_COUNT = 30  # molecules per formula unit; a larger number may be decimals


class RewriteRule(NamedTuple):
    fix: Fix
    applies: Callable[[str], object]
    rewrite: Callable[[str], str]


def _build_regex_rule(
    kind: str,
    description: str,
    pattern: str,
    replacement: str | Callable[[re.Match[str]], str],
    prefilter: str = "",
) -> RewriteRule:
    """Build a substitution rule; `prefilter` is a cheaper pattern that any match implies."""
    rewrite = partial(re.compile(pattern).sub, replacement)
    return RewriteRule(Fix(kind, description), re.compile(prefilter or pattern).search, rewrite)


def _normalize_unicode(text: str) -> str:
    text = re.sub(r"(?<=[₀-₉])(?=[0-9]+H₂O)", "·", text)
    text = re.sub(
        r"(?<=[·•∙⋅])( ?[0-9]+)([¼-¾])",
        lambda match: str(int(match[1]) + unicodedata.numeric(match[2])),
        text,
    )
    if re.search(r"[0-9][¼-¾⅐-⅞]|[¼-¾⅐-⅞][0-9]", text):
        raise FormulaParseError("syntax", "write a mixed number as a decimal")
    segments = re.split(f"([{SUPERSCRIPTS}]+)", text.translate(_PUNCTUATION))
    segments[::2] = (unicodedata.normalize("NFKC", segment) for segment in segments[::2])
    return "".join(segments).translate(_PUNCTUATION).translate(_HOMOGLYPHS)


def _strip_html(text: str) -> str:
    text = html.unescape(html.unescape(text))
    text = re.sub(r"(?<=[</])(?:jats|ce|xhtml):", "", text)
    text = re.sub(r"(?i)</sub>(?=[0-9]+H<sub>2)", "·", text)
    text = re.sub(r"(?i)<sup>([^<>]*)</sup>", r"^{\1}", text)
    tags = r"sub|inf|i|b|em|italic|bold|strong|span|font|math|p|br|td|th|div"
    tags += r"|mml:(?!msup|msubsup|mfrac)\w+"
    return re.sub(rf"(?i)</?(?:{tags})(?: [^<>]*)?/?>", "", text)


def _strip_latex(text: str) -> str:
    text = re.sub(r"\\[dt]?frac\{(\d+)\}\{(\d+)\}", r"\1/\2", text)
    has_latex_braces = re.search(r"[\\$]", text)
    text = re.sub(r"\\([A-Za-z]+) ?", lambda match: _LATEX_COMMANDS.get(match[1], match[0]), text)
    text = re.sub(r"\\[,;! ()]|\$|\{\}", "", text).replace(r"\{", "(").replace(r"\}", ")")
    text = re.sub(r"\^\{([IV]+)\}", r"(\1)", text)
    text = re.sub(
        r"\^(?:\{([0-9+-]+)\}|([0-9]+[+-]?|[+-][0-9]*)\^?)",
        lambda match: (match[1] or match[2]).translate(_TO_SUPERSCRIPT),
        text,
    )
    # An underscore between two names (TiO2_500, Fe_Ni) is no subscript.
    text = re.sub(r"_\{([^{}]*)\}|(?<=[A-Za-z)\]}])_(?=[0-9xyzδ(])", r"\1", text)
    return re.sub(r"[{}]", "", text) if has_latex_braces else text


def _convert_decimal_middle_dots(text: str) -> str:
    """Convert `·` to a decimal point if it would not separate compounds: `La0·7Sr0·3MnO3`."""
    first, *remaining = text.split("·")
    has_lone_element = any(
        re.fullmatch(r"\d*(?:(?!I2|Br2)[A-Z][a-z]?\d*)?", part) for part in (first, *remaining)
    )
    if "." in text or not (
        has_lone_element or re.search(rf"[A-Za-z)][01]·\d(?!\d*{_WATER})", text)
    ):
        return text
    return re.sub(rf"(?<=\d)·(?=\d)(?!\d+{_WATER})", ".", text)


def _replace_hydrate_period(match: re.Match[str]) -> str:
    before, count = match[1], match[2]
    if before in ("0", "1") or (
        before and count.isdigit() and not 0 < int(count) <= _MAX_WATER_COUNT
    ):
        raise FormulaParseError(
            "ambiguous", "the full stop may be a decimal point or the dot of a hydrate"
        )
    return f"{before}·{count}"


def _has_uncertain_hydrate(text: str) -> bool:
    """Whether `text` is also well formed with a decimal point, and that reading is credible.

    It is where the water is in brackets, another amount has decimals, or the salt does not balance.
    """
    match = "H2O" in text and re.search(_HYDRATE_PERIOD, text)
    if not (match and try_parse_strict(text)):
        return False
    if text[match.end()] in "([" or "." in text[: match.start()]:
        return True
    salt = try_parse_strict(text[: match.end(1)]) or {}
    return not is_balanced(salt) and not {"C", "H"} <= salt.keys()


def _add_leading_zero(match: re.Match[str]) -> str:
    """Insert the zeros of `La.7Sr.3MnO3`, but not after an O, which may be a misread zero."""
    return f"{match[1]}0." if match[1] in (*ELEMENTS, ")") and match[1] != "O" else match[0]


_RULES = (
    RewriteRule(Fix("markup", "removed HTML"), re.compile("[<&]").search, _strip_html),
    RewriteRule(
        Fix("unicode", "replaced typographic and look-alike characters"),
        lambda text: not text.isascii(),
        _normalize_unicode,
    ),
    RewriteRule(Fix("markup", "removed LaTeX"), re.compile(r"[$\\_^]").search, _strip_latex),
    RewriteRule(Fix("spaces", "removed extra spaces"), bool, lambda text: " ".join(text.split())),
    _build_regex_rule("quotes", "removed quotes", r"""^(["'`*])\1{0,2}+ ?(.+?) ?\1{1,3}$""", r"\2"),
    _build_regex_rule("markup", "removed subscript marks", r"~([\d.]+)~|\[sub ([^\]]+)\]", r"\1\2"),
    _build_regex_rule(
        "markup",
        "raised a valence in braces",
        r"(?<=[A-Za-z])\{(\d?[+-])\}",
        lambda match: match[1].translate(_TO_SUPERSCRIPT),
    ),
    _build_regex_rule(
        "decimal_mark",
        "wrote an exponent as a decimal",
        r"(?<=[A-Za-z)\]])\d(?:\.\d+)?[eE][-+]\d\d?(?![\d.])",
        lambda match: format(Decimal(match[0]), "f"),
        r"\d[eE][-+]",
    ),
    _build_regex_rule(
        "punctuation", "removed closing punctuation", r"(?<=[A-Za-z0-9)]) ?[,;.]$", "", "[,;.]$"
    ),
    _build_regex_rule(
        "spaces", "closed up a number", r"(?<=\d) ?([./]) ?(?=\d)", r"\1", r" [./]|[./] "
    ),
    _build_regex_rule("decimal_comma", "read a comma as the decimal mark", r",(?<=\d,)(?=\d)", "."),
    _build_regex_rule("dot", "wrote the dot between parts as ·", r" ?[*×·] ?", "·", "[*×·]"),
    RewriteRule(
        Fix("decimal_mark", "read · as the decimal mark"),
        re.compile(r"·(?<=\d·)\d").search,
        _convert_decimal_middle_dots,
    ),
    RewriteRule(
        UNCERTAIN_HYDRATE,
        _has_uncertain_hydrate,
        partial(re.sub, _HYDRATE_PERIOD, _replace_hydrate_period),
    ),
    _build_regex_rule(
        "dot",
        "read a full stop as the dot of a hydrate",
        _HYDRATE_PERIOD,
        _replace_hydrate_period,
        _WATER_PREFILTER,
    ),
    _build_regex_rule(
        "dot",
        "wrote the dot of a hydrate as ·",
        rf"(?:(?<=[A-Za-z0-9)\]])(?: x | ?[-+] ?|, )|(?<=\d) )(?=\d[\d./]* ?{_WATER}$)",
        "·",
        _WATER_PREFILTER,
    ),
    _build_regex_rule(
        "decimal_mark",
        "added a leading zero",
        r"([A-Z][a-z]?|\))\.(?=\d)",
        _add_leading_zero,
        r"\.(?<!\d\.)",
    ),
)


def normalize_spelling(text: str, fixes: list[Fix]) -> str:
    """Apply every rewrite rule to `text`, and append each change to `fixes`."""
    if text.isalnum() and text.isascii():
        return text
    for fix, applies, rewrite in _RULES:
        if applies(text) and (rewritten := rewrite(text)) != text:
            text = rewritten
            fixes.append(fix)
    return text
