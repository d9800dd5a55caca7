"""Finds the materials in normalized text: formulas, names, acronyms, dopants and variables."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from curator.chemistry import parse_formula
from curator.chemistry.elements import SYMBOLS
from curator.chemistry.syntax.nomenclature import SYMBOL_OF_NAME, normalize_name
from curator.chemistry.syntax.vocabulary import ENTRIES, RESERVED, SIMPLE_COMPOUNDS
from curator.passages.species import UNDOPED, Part
from curator.passages.text import Span

# A `constituent` is a dopant or a site, and an `auxiliary` is a substrate, reagent or prototype.
type Role = Literal["subject", "comparison", "constituent", "auxiliary"]

_CONTEXT_LENGTH = 45  # characters before a mention that decide its role
_MAX_WORD_LENGTH = 80  # characters; a longer word is no formula or acronym
_SYMBOLS = SYMBOLS[: SYMBOLS.index("Cf")]
_ELEMENT = "(?:{})".format(
    "|".join(
        f"{initial}[{''.join(s[1] for s in _SYMBOLS if s[0] == initial and s[1:])}]"
        for initial in sorted({symbol[0] for symbol in _SYMBOLS if symbol[1:]})
    )
    + "|[BCFHIKNOPSUVWY]"
)
_SITE = rf"(?:{_ELEMENT}|Ln|RE|[MF]A|[ADMRTX])"
_OFFSET = r"(?: ?[-+±] ?\d?(?:\.\d+)?[xyzδd](?![a-w]))*"
_AMOUNT = rf"(?:\d+(?:\.\d+|/\d(?!\d))?(?:\(\d\))?[xyz]?|[xyzδ]){_OFFSET}|[-+±][xyδ](?![a-z])"
_GROUP = rf"[(\[](?:{_SITE}(?: ?(?:{_AMOUNT}) ?)?(?:, ?)?){{1,8}}+[)\]]"
_TERMS = rf"(?:(?:{_SITE}|{_GROUP})(?:{_AMOUNT})?){{1,16}}+"
# A PDF sets a subscript apart with spaces. A number before a unit is no subscript.
_DETACHED_AMOUNT = (
    rf"(?<=[A-Za-z)]) (?:\d\d?(?:\.\d+|/\d)?+(?:\(\d\))?(?!\d)|[xyz](?![a-z]| ?[=~<>≤≥])){_OFFSET}"
    r"(?! ?(?:[a-z]{0,2}[%°]|m?eV|[GM]Pa|nm|[KTV](?! [\dxy]|[A-Za-z\d]))|[a-zDT]\b|-[\da-z])"
)
_FORMULA = rf"{_TERMS}(?:{_DETACHED_AMOUNT}(?: ?{_TERMS}(?![a-z]))?)*+(?:(?<=\d)|(?![A-Za-z]))"
_DOPING = r"[- ]{1,2}(?:co-?)?(?:doped|substituted|doping|substitution|intercalated|alloyed)"
_ION = rf"{_ELEMENT}(?:\^? ?\d?\+)?"
_VALUE = rf"(?:\d+(?:\.\d+)?(?:/\d)?|{_ELEMENT}\b)"
_VARIABLE = (
    rf"(?:[xyzδARMX]|RE|Ln|n(?= ?= ?\d(?!\.?\d)))(?: ?{_ELEMENT})? ?[=~] ?{_VALUE}"
    rf"(?:(?:, ?|,? and |,? or | ?- ?| to ){_VALUE}(?!\.?\d| ?(?:K|m?eV)\b))*"
)
_LISTED_DOPANT = rf"-?(?=(?:(?:,|,? and|,? or|/|-) ?{_ION}-?){{1,5}}{_DOPING})"
_ALLOYING_ELEMENT = rf"-(?:[\d.]+|[xy])?(?: ?(?:wt|at)\.? ?% ?)?{_ELEMENT}"
_MENTION = re.compile(
    rf"(?P<variable>{_VARIABLE})"
    rf"|(?P<dopant>{_ION}(?:{_DOPING}|-free|{_LISTED_DOPANT}))"
    rf"|(?P<alloy>{_ELEMENT}(?:{_ALLOYING_ELEMENT}){{1,8}}+(?![\w(]))"
    rf"|(?P<code>{_ELEMENT}(?:- ?)?[1-4][1-4]\d\d?(?!\w|\.\d))"
    rf"|(?P<formula>{_FORMULA})"
    r"|(?P<label>[A-Z][a-z]{0,2}[A-Z\d][A-Za-z\d]*+(?:-\d+(?:\.\d+)?[A-Z]?\b)*)"
    r"|(?P<phase>(?:[α-ε]|[1-6][HTR]'?|wz|zb|[achm])(?=-[A-Z]))"
)
# Where `_MENTION` can match. Searching for this is several times quicker.
_MENTION_START = re.compile(
    r"[A-Z(\[α-εxyzn1-6achmw](?<![^\W\d].)(?<!°.)(?<!\d[^A-Z])"
    r"(?:(?<=[A-Z(\[])(?![a-w]{2})|(?<=[xyzδn])(?= ?[=~A-Z])|(?=[HTRzb]?'?-[A-Z]))"
)
# A commercial alloy's number: after a trade name or a standard, or before `steel`.
_GRADE = re.compile(
    r"\b(?:Inconel|Incoloy|Hastelloy|Haynes|Monel|Nimonic|Nitronic|Udimet|AISI|SAE)[ -]?"
    r"(?P<named>(?:[A-Z]-?)?\d{2,5}[A-Z]{0,2})\b"
    r"|(?<![\w.-])(?P<steel>\d{3,4}[A-Z]{0,2})(?= (?:stainless )?steel\b(?! (?:sampl|specimen)))"
)
_GRADE_HINTS = ("steel", "Inco", "Hastelloy", "Haynes", "Monel", "onic", "Udimet", "AISI", "SAE")
_MODIFIERS = {
    **dict.fromkeys(("undoped", "pure", "pristine", "bare", "neat", "unsubstituted"), UNDOPED),
    **{
        word: Part("qualifier", f"{aspect}={word}")
        for aspect, words in {
            "doping": "underdoped overdoped optimally",
            "form": "bulk monolayer bilayer trilayer",
            "symmetry": "amorphous cubic hexagonal tetragonal orthorhombic monoclinic rhombohedral",
        }.items()
        for word in words.split()
    },
}
_COMMON_WORDS = frozenset(
    ("lead", "water", "salt", "ice", "oxygen", "hydrogen", "nitrogen", "helium", "argon")
)
_NAMES = frozenset(
    {
        name
        for name in ENTRIES
        if name.islower() and name.isalpha() and len(name) > 4 and name.upper() not in ENTRIES
    }
    | SYMBOL_OF_NAME.keys()
    | {"aluminum", "sulphur", "caesium"}
)
_WORDS = _NAMES | _MODIFIERS.keys()
_WORD = re.compile(r"[a-z]{3,}")
_NAME_TAIL = re.compile(
    r"(?: ?\([IV]+\))?"
    r"(?: (?:[a-z]+(?:ium|ide|ate|ite)|iron|zinc|tin|lead|copper|cobalt|nickel|manganese)\b){1,4}"
)
_SAMPLE_SUFFIX = re.compile(r" ?-\d{1,4}(?![\w%]|\.\d| ?(?:wt|at|mol|vol|%))")
_FAMILY = re.compile(
    r"(?:chalcogen|pnict|hal|lanthan|actin)ide|composite|perovskite|intermediate|substrate|provide|indicate"
)
_JOINT = re.compile(
    r" ?[-/@:·+] ?|[-+](?:[\d.]+|x)(?: ?(?:wt|mol|vol)\.? ?% ?)?|"
    r" |(?:-?doped|-based|-coated|-modified)? | ?\(| with | \(with "
)
_ENGLISH_SYMBOL = re.compile(r"(?:In|As|At|He|Be|No|I) (?!(?:and|is|has|or|with)\b)[a-z\dA-Z(]")
_CONSTITUENT_TAIL = re.compile(
    r" ?\^?\d?[+]|[- ](?:[2-5][spdf]\b|[KLM]\d?[- ]edge|(?:co-?)?dop|substitu|sites?\b|atom|ions?\b"
    r"|[ac]\w{1,2}ions?\b|moment|content|concentration|rich|poor|based|free|vacanc|defici|spins?\b"
    r"|sublattice|impurit|addition|plane|chain|orbital|states?\b|bond|NMR|excess|composition|ratio"
    r"|containing|interstitial|intercalat|valen|magnetic moment|octahedr|termin|incorporat|level)"
)
_FRAGMENT_TAIL = re.compile(
    r"[- ](?:planes?|chains?|octahedra|tetrahedra|units?|groups?|blocks?|slabs?|ligands?)\b"
)
_CONSTITUENT_HEAD = re.compile(
    r"(?:(?:dop|substitut|replac|alloy|intercalat|implant|incorporat|add)\w+ (?:of |with |by )?"
    r"|(?:amount|content|concentration|fraction)s? of |% (?:of )?|per )$"
)
_AUXILIARY_TAIL = re.compile(
    r"(?: and \S+)? ?(?:\(\d{3,4}\) ?)?(?:single[- ]crystal(?:line)? )?"
    r"(?:substrate|crucible|flux|precursor|buffer|capping|atmosphere|impurit|secondary)"
    r"| ?[- ](?:type|like|structure type)\b"
)
_AUXILIARY_HEAD = re.compile(
    r"(?:(?:grown|deposited|films?|layers?) (?:\w+ )?on(?:to)?|isostructural (?:to|with))"
    r" (?:the |an? )?(?:[a-z-]+ |\(\d{3}\)[- ]\w* ?)?$"
)
_COMPARISON_HEAD = re.compile(
    r"(?:[Uu]nlike|[Ll]ike|than|[Cc]ompared (?:to|with)|instead of|times|twice"
    r"|(?:[Ss]imilar|contrast|compar(?:able|ison)|close|analogous|relative|superior) (?:to|with))"
    r" (?:(?:that|those) (?:of|in|for) |in |for )?(?:the )?(?:[a-z-]+ ){0,2}$"
)
# Methods, places and symbols that look like formulas or like acronyms of materials.
_NOT_A_MATERIAL = re.compile(
    r"HOMO|LUMO|NMR|SC|UV|[CV]B|P[ICSEP]|SS|NC|C[NOV]|HF|NO|OH|SI|IP|USA?|HSE06|PBE0|B3LYP|G0W0|AM1"
    r"|[MF]A|RE|Ln|(?:N[PCWSF]|QD)s|TMD|T[cCN]|SEI|[MT]Hz|MPa|[A-Z](?:Ar|He)|C-C"
)


@dataclass(slots=True, eq=False)
class Mention:
    """A material's name in a sentence."""

    start: int
    end: int
    parts: tuple[Part, ...]
    role: Role = "subject"
    aliases: tuple[Part, ...] = ()  # another name in brackets after it

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)


def find_mentions(text: str, is_table: bool = False) -> list[Mention]:
    """Return the materials of `text` in order. In a table, a detached decimal is no subscript."""
    mentions: list[Mention] = []
    words = [*_iter_grades(text), *_iter_symbolic_words(text, is_table), *_iter_named_words(text)]
    for word in sorted(words, key=lambda word: word.start):
        if not mentions or not _extend_mention(text, mentions[-1], word):
            mentions.append(word)
    for mention in mentions:
        mention.role = find_role(text, mention)
    return mentions


def _iter_grades(text: str) -> Iterator[Mention]:
    """Yield the commercial alloys, each labelled with its number alone."""
    if any(hint in text for hint in _GRADE_HINTS):
        for match in _GRADE.finditer(text):
            key = (match["named"] or match["steel"]).replace("-", "")
            yield Mention(*match.span(), (Part("label", key),))


def _iter_symbolic_words(text: str, is_table: bool) -> Iterator[Mention]:
    offset = previous_end = 0
    while candidate := _MENTION_START.search(text, offset):
        if not (match := _MENTION.match(text, candidate.start())):
            offset = candidate.end()
            continue
        (start, offset), word, kind = match.span(), match[0], match.lastgroup
        if kind == "variable":
            yield from _iter_variables(match)
            continue
        if kind == "formula":
            if word[0] in "([" and re.fullmatch(r".[^()]*[)\]]", word):
                offset = start + 1
                continue
            if " " in word and (row := _find_table_row(word, is_table)):
                word, offset = row, start + len(row)
            is_component = previous_end and text[previous_end:start] in ("/", ":", "@", " / ")
            if len(word) <= 2 and not (is_component or _is_element_mention(text, start, offset)):
                continue
        suffix = _SAMPLE_SUFFIX.match(text, offset) if kind == "formula" else None
        part = _classify_word(word, kind) or (suffix and _classify_word(word + suffix[0], "label"))
        if part and suffix:
            offset = suffix.end()
            yield Mention(start, offset, (part, Part("qualifier", f"sample={suffix[0].strip()}")))
        elif part:
            yield Mention(start, offset, (part,))
        previous_end = offset


def _find_table_row(word: str, is_table: bool) -> str | None:
    """Return the formula that starts `word`, if the number after it is a value or a year."""
    pattern = (
        r"(\S+) [\d.]+(?: .*)?"
        if is_table
        else r"([A-Z][a-z]?(?= \S+$)|\w*[A-Z]\w*[A-Z]\w*(?= [1-9]\.\d+ \w+[A-Z])) .*"
    )
    match = re.fullmatch(pattern, word)
    is_subscript = word == "C 60" or (is_table and re.match(r"\S*[A-Za-z] \d(?![\d.])", word))
    return match[1] if match and not is_subscript else None


def _is_element_mention(text: str, start: int, end: int) -> bool:
    """Whether a short symbol is an element, and not a word, unit, initial or variable."""
    is_inside_sentence = text[max(start - 2, 0) : start].rstrip(" -/(").replace(",", "a").isalnum()
    if _ENGLISH_SYMBOL.match(text, start) and not is_inside_sentence:
        return False
    if text.startswith("Tm", start) and "melting" in text:
        return False
    if text[end : end + 2].lstrip()[:1] in ("=", "~"):
        return False
    return end - start == 2


def _iter_variables(match: re.Match[str]) -> Iterator[Mention]:
    """Yield a mention for each value of `x = 0.1, 0.2`, or one for a range."""
    name, values = re.split(" ?[=~] ?", match[0])
    name = name if name[:2] in ("RE", "Ln") else name[0]
    if name.isupper() != values[0].isalpha() and name != "Ln":
        return
    offset = match.end() - len(values)
    for item in re.finditer(rf"{_VALUE}(?:(?: ?- ?| to ){_VALUE})?", values):
        start = offset + item.start() if item.start() else match.start()
        yield Mention(start, offset + item.end(), (build_variable(name, item[0]),))


def build_variable(name: str, value: str) -> Part:
    return Part(
        "variable",
        f"{name}={float(value):g}" if re.fullmatch(r"[\d.]+", value) else f"{name}={value}",
    )


@lru_cache(maxsize=1 << 14)
def _classify_word(word: str, kind: str) -> Part | None:
    """Return what `word` names, or None for an acronym that is no known material."""
    if kind == "dopant":
        return Part("dopant", re.sub(r"[ ^-]|(?:co-?)?[a-z]{5,}", "", word))
    if kind == "alloy" and word != "C-C":
        return Part(
            "label" if re.search(r"\d", word) else "formula", re.sub(r" |(?:wt|at)\.? ?%", "", word)
        )
    if kind == "phase":
        return Part("qualifier", f"phase={word}")
    key = word.replace(" ", "")
    if len(key) > _MAX_WORD_LENGTH or _NOT_A_MATERIAL.fullmatch(key):
        return None
    is_acronym = re.fullmatch(r"[A-Z]{2,}s?|[A-Z]{3,}[\d.]+", key) and key not in SIMPLE_COMPOUNDS
    if key in ENTRIES and key not in _SYMBOLS:
        return Part("formula", ENTRIES[key].formula)
    if kind == "formula" and not (is_acronym and not _is_capital_formula(key)):
        is_symbol = re.fullmatch(r"[A-Z][a-z]?[xyz]|[ADMRTX][\d.]*|T[A-Z]?[a-z]?\d*|[A-Z]\d", key)
        return None if is_symbol and key not in _SYMBOLS else Part("formula", key)
    is_oxide = re.fullmatch(r"[A-Z]{2,5}O", key)
    if kind == "code" or key in RESERVED or is_oxide or re.search(r"[A-Z]\w*[A-Z].*\d", key):
        return Part("label", key.replace("-", ""))
    return None


def _is_capital_formula(key: str) -> bool:
    """Whether a word in capitals is a formula such as YVO4, and not an acronym such as YBCO7."""
    return bool(re.fullmatch(r"[A-Z]{2,3}\d", key))


def _iter_named_words(text: str) -> Iterator[Mention]:
    lower_text = text.lower()
    if len(lower_text) != len(text) or _WORDS.isdisjoint(_WORD.findall(lower_text)):
        return
    end = 0
    for match in _WORD.finditer(lower_text):
        word, start = match[0], match.start()
        if word not in _WORDS or start < end or not text[start + 1 : match.end()].islower():
            continue
        end = match.end()
        if word in _MODIFIERS:
            if not lower_text.startswith((" modul", " supercond"), end):
                yield Mention(start, end, (_MODIFIERS[word],))
        elif doping := re.compile(_DOPING).match(lower_text, end):
            yield Mention(
                start,
                doping.end(),
                (Part("dopant", SYMBOL_OF_NAME.get(normalize_name(word), word)),),
            )
        elif tail := _NAME_TAIL.match(text, end):
            end = tail.end()
            if not _FAMILY.search(tail[0]):
                yield Mention(start, end, _parse_name(lower_text[start:end]))
        elif word not in _COMMON_WORDS:
            yield Mention(start, end, _parse_name(word))


@lru_cache(maxsize=1 << 12)
def _parse_name(name: str) -> tuple[Part, ...]:
    if symbol := SYMBOL_OF_NAME.get(normalize_name(name)):
        return (Part("formula", symbol),)
    formula = parse_formula(name)
    if not formula.composition or not formula.canonical:
        return (Part("label", name),)
    return (
        Part("formula", formula.canonical),
        *(Part("qualifier", f"mineral={label}") for label in formula.labels),
    )


def _extend_mention(text: str, mention: Mention, word: Mention) -> bool:
    """Join `word` to `mention` if they are one name, and return whether it was absorbed."""
    if word.start < mention.end:
        return True
    if not (joint := _JOINT.fullmatch(text, mention.end, word.start)):
        return False
    part, last = word.parts[0], mention.parts[-1]
    if last.kind == "variable" and joint[0] != " ":
        return False
    if part.kind == "variable":
        is_list = re.compile(r",? (?:and|or) |,").match(text, word.end)
        if is_list or last.kind == "variable":
            return False
    elif "with" in joint[0]:
        return False
    elif "(" in joint[0]:
        if not (
            part.is_host
            and last.is_host
            and text[word.end : word.end + 2].lstrip()[:1] in (")", ",", ";")
        ):
            return False
        if part.kind == last.kind == "formula" and text[mention.end - 1].isdigit():
            return False
        mention.aliases, mention.end = word.parts, word.end + text.startswith(")", word.end)
        return True
    elif joint[0] == " " and last.is_host and not part.is_host:
        return False
    elif joint[0] == ":" and part.is_element:
        word.parts = (Part("dopant", part.key),)
    mention.parts += tuple(part for part in word.parts if part not in mention.parts)
    mention.end = word.end
    return True


def find_role(text: str, mention: Mention) -> Role:
    before = text[max(mention.start - _CONTEXT_LENGTH, 0) : mention.start]
    if all(part.is_element for part in mention.parts) and (
        _CONSTITUENT_TAIL.match(text, mention.end) or _CONSTITUENT_HEAD.search(before)
    ):
        return "constituent"
    if _FRAGMENT_TAIL.match(text, mention.end):
        return "constituent"
    if _AUXILIARY_TAIL.match(text, mention.end) or _AUXILIARY_HEAD.search(before):
        return "auxiliary"
    return "comparison" if _COMPARISON_HEAD.search(before) else "subject"
