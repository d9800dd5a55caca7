"""Text around a formula: role words are dropped; phase and sample labels are kept."""

import re
import unicodedata
from collections.abc import Iterable

from curator._utils.patterns import compile_lazily
from curator.chemistry.balance import compute_valence_imbalance, is_balanced
from curator.chemistry.syntax.grammar import try_parse_strict
from curator.chemistry.syntax.state import ParseState
from curator.chemistry.syntax.vocabulary import FORMS, PHASES, QUALIFIERS, ROLES


def _build_alternation(words: Iterable[str]) -> str:
    """Build a regex of `words`, longest first, that is case-sensitive for acronyms only."""
    ordered = sorted(words, key=len, reverse=True)
    lower_case = "|".join(re.escape(word) for word in ordered if word.islower())
    return f"(?:{'|'.join([f'(?i:{lower_case})', *(w for w in ordered if w.isupper())])})"


_FORM = _build_alternation(FORMS)
# The name of a phase labels its own formula only: anatase-TiO2 is one material, graphene-TiO2 two.
_PHASE_BEFORE = "|".join(
    rf"{_build_alternation(names)}(?=(?:-type)?[- ]{formula}(?!\w))"
    for formula, names in PHASES.items()
)
_PHASE_AFTER = "|".join(
    rf"(?<={formula})(?<!\w{formula})"
    rf"(?:[- ]{_build_alternation(names)}\b| ?\({_build_alternation(names)}\))"
    for formula, names in PHASES.items()
)
PHASE_AFTER = compile_lazily(_PHASE_AFTER)
_ROLES = compile_lazily(
    rf"(?: {_build_alternation(ROLES)}s?| \({_build_alternation(ROLES)}s?\))+(?=$| ?[/@])"
)
_COMPOSITE_WORD = compile_lazily(
    r"(?i)\b(?:(?:nano)?composite|hybrid|heterostructure|heterojunction|core-shell)(?=s?\b)"
)
_QUALIFIERS = compile_lazily(rf"^(?:{_build_alternation(QUALIFIERS)} )+")
# `NiTi alloy` is NiTi, but `Ti alloy` is not Ti.
_ALLOY = compile_lazily(r"^([^A-Z ]*[A-Z][^A-Z ]*[A-Z]\S*) alloys?$")
_WORD_OR_BRACKET = compile_lazily(r" (?:\(?[A-Za-z]{2}|(?<=[a-z]{3} ))|\[")
_CITATION = compile_lazily(r"(?<=[A-Za-z\d)]) \[[\d,. -]{1,12}\]$|(?<=\d)\[\d{1,2}\]$")
_TYPE = r"(?:-type[- ]| type |-phase[- ]| phase | ?- ?)"
_PREFIX = compile_lazily(
    rf"(?P<greek>[α-ω]['\d]*)(?:{_TYPE}| |(?=[A-Z]))"
    rf"|(?P<word>{_FORM}'*|[123]D)(?:{_TYPE}| )"
    rf"|(?P<name>{_PHASE_BEFORE})(?:-type)?[- ]"
    # Polytypes, Strukturbericht types, heat treatments, and letters for structures.
    rf"|(?P<code>\d\d?[HRTC]['d]*|Td|L[12][0-2]|D0\d\d?|A15|C1[45]|B2|[HL]T|HP|TT|[TRA]"
    rf"|[abcdghimnoprstw]|[nμm]c|zb|wz){_TYPE}(?=[A-Z(\[])"
    # Before a space, `B2` is a structure type only if a whole intermetallic follows: not `B2 O3`.
    r"|(?P<structure>[AB]2|B19'?|L[12][0-2]|D0\d\d?|A15|C1[45]|C36) "
    r"(?=(?:(?:[A-Z][a-z]|[VWY])[\d.]*){2,}$)"
    # The stackings of layered alkali oxides; elsewhere O2 and P2 are elements.
    rf"|(?P<stacking>(?:[OPT]'?[1-6]'?/?)+)(?:{_TYPE}| (?!\S+ ))(?=(?:Li|Na|K).*O)"
    r"|(?P<sample>(?:\d{1,4}-(?=[A-Z])|(?i:sample) \w{1,3}: ?))"
)
_SUFFIX = compile_lazily(
    rf" ?\((?P<bracketed>{_FORM}|s|l|g|aq|cr|gr|am|c|[α-ω]'*|[HL]T|\d\d?[HRTC]"
    r"|(?i:sample) \w{1,3})\)$"
    r"|(?<=O2) ?\((?P<letter>[ABMR][12]?)\)$"
    r"| ?\((?P<face>[0-3]{3,4})\)$"
    rf"|(?<=[A-Za-z\d)]) (?P<word>{_FORM}|#\d+)$"
    rf"|(?P<name>{_PHASE_AFTER})$"
)
_LABEL_END = compile_lazily(r"(?:\)|[A-Za-z]{3}|#\d+|[- ][A-Za-z]\d*)$")
_SAMPLE_NUMBER = compile_lazily(r"(.*[A-Za-z)]([\d.]*))-(\d{1,4})")


def drop_role_words(text: str, state: ParseState) -> str:
    """Remove citations and words for use or shape, such as `pristine` and `anode`."""
    if not _WORD_OR_BRACKET.search(text):
        return text
    text = state.record_fix(text, _CITATION.sub("", text), "citation", "dropped a citation")
    stripped = _ALLOY.sub(r"\1", _QUALIFIERS.sub("", _ROLES.sub("", text)))
    return state.record_fix(text, stripped, "role", "dropped words about its use or shape")


def find_composite_word(text: str) -> str | None:
    """Return the word of `text` that implies several components, or None."""
    match = _COMPOSITE_WORD.search(text)
    return match[0] if match else None


def get_prefix_length(text: str, start: int = 0) -> int:
    """Return the number of characters from `start` that belong to prefix labels."""
    end = start
    while (match := _PREFIX.match(text, end)) and match.end() < len(text):
        end = match.end()
    return end - start


def split_labels(text: str, state: ParseState) -> tuple[str, str, str]:
    """Split `text` into prefix labels, material and suffix labels, and record the labels."""
    start, end = 0, len(text)
    while (match := _PREFIX.match(text, start)) and match.end() < end:
        state.labels.append(_normalize_label(match))
        start = match.end()
    while _LABEL_END.search(text, start, end) and (match := _SUFFIX.search(text, start + 1, end)):
        state.labels.append(_normalize_label(match))
        end = match.start()
    return text[:start], text[start:end], text[end:]


def find_sample_suffix(text: str) -> str:
    """Return the `-500` of `Fe2O3-500`; empty if it may be a range, charge or mass number."""
    if "-" not in text or not (match := _SAMPLE_NUMBER.fullmatch(text)):
        return ""
    last = re.split("[/@]", match[1])[-1].strip()
    composition = try_parse_strict(last) or {}
    amount, number = float(match[2] or 0) if composition else 0, int(match[3])
    if len(composition) < 2 or amount < number < 3 * amount or last.endswith("0"):
        return ""
    if number < 10 and "O" in composition and not is_balanced(composition):
        return ""
    if number < 10 and compute_valence_imbalance(composition) == 0 and last.isupper():
        return ""
    return text[match.end(1) :]


def _normalize_label(match: re.Match[str]) -> str:
    """Return the matched label in canonical spelling, so that α, alpha and Alpha are equal."""
    label = match[match.lastgroup or 0].strip("-:() ")
    if match.lastgroup in ("code", "structure", "stacking", "letter"):
        return label
    return re.sub("[α-ω]", lambda letter: unicodedata.name(letter[0]).split()[-1], label).lower()
