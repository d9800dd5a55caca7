"""Names, acronyms and words, from data/vocabulary.toml."""

import re
import tomllib
from typing import NamedTuple

from curator.chemistry.data import DATA_DIRECTORY
from curator.chemistry.elements import NAMES
from curator.chemistry.syntax.errors import FormulaParseError
from curator.chemistry.syntax.nomenclature import normalize_name, parse_systematic_name

_VOCABULARY = tomllib.loads((DATA_DIRECTORY / "vocabulary.toml").read_text(encoding="utf-8"))


class Entry(NamedTuple):
    formula: str
    phase: str | None = None
    is_guessed: bool = False


def _split_entries(entries: str) -> list[str]:
    return [entry.strip() for entry in entries.split(",")]


def _load_section(name: str) -> dict[str, str]:
    section = _VOCABULARY[name]
    return {entry: formula for formula in section for entry in _split_entries(section[formula])}


ENTRIES = {
    **{name: Entry(formula) for name, formula in _load_section("formulas").items()},
    **{name: Entry(formula, is_guessed=True) for name, formula in _load_section("usually").items()},
    **{name: Entry(formula, phase=name) for name, formula in _load_section("phases").items()},
}
ENTRIES = {name.lower(): entry for name, entry in ENTRIES.items()} | ENTRIES
_MISSING = frozenset(_split_entries(_VOCABULARY["missing"]))
_WORDS = frozenset(_split_entries(_VOCABULARY["words"]))
_NO_FIXED_FORMULA = frozenset(_split_entries(_VOCABULARY["no_fixed_formula"]))

MOLECULES = frozenset(_split_entries(_VOCABULARY["molecules"]))
SIMPLE_COMPOUNDS = MOLECULES | {
    cation + anion
    for cations, anions in _VOCABULARY["simple_compounds"]
    for cation in cations.split()
    for anion in anions.split()
}
GROUPS = _load_section("groups")
ROLES, QUALIFIERS, FORMS = (
    _split_entries(_VOCABULARY["wording"][k]) for k in ("roles", "qualifiers", "forms")
)
PHASES = {formula: _split_entries(names) for formula, names in _VOCABULARY["phases"].items()}
# Texts that must be looked up even if they are well-formed formulas.
RESERVED = frozenset((*ENTRIES, *_NO_FIXED_FORMULA, "NaN", "No"))

_WRITTEN_AMOUNTS = re.compile(r"\d[A-Za-z ./]")
_LAYERED_OXIDE = re.compile(r"(?i)(NMC|NCM)[- ]?\(?([1-9])([1-9])([1-9])\)?")
_METALS = {"N": "Ni", "M": "Mn", "C": "Co"}


def is_missing(text: str) -> bool:
    is_marker = text.lower() in _MISSING and text not in ("Na", "NaN")
    return is_marker or not text.strip("-?.*/_ ")


def is_word(text: str) -> bool:
    """Return whether `text` is an ordinary word: `Case` and `CASE`, but not `CaSe`."""
    is_formula = text in SIMPLE_COMPOUNDS or (text in NAMES and text != "No")
    return text.lower() in _WORDS and _has_word_case(text) and not is_formula


def is_acronym(text: str) -> bool:
    return text in _NO_FIXED_FORMULA or is_word(text)


def look_up_name(text: str) -> Entry | None:
    """Return the entry for a name or acronym, or None; raise if it has no single formula."""
    if _WRITTEN_AMOUNTS.search(text) and text not in RESERVED:
        return None
    if text in ("tin", "TIN"):
        raise FormulaParseError("ambiguous", "it may be the metal or the nitride", "Sn or TiN")
    name = normalize_name(text) if _has_word_case(text) else text
    if is_word(text):
        raise FormulaParseError("words")
    if text in _NO_FIXED_FORMULA or name in _NO_FIXED_FORMULA:
        raise FormulaParseError("no_fixed_formula")
    # Only names are found in capitals: a short acronym in another case is another acronym.
    if entry := ENTRIES.get(text) or (ENTRIES.get(name) if len(name) > 3 else None):
        return entry
    if layered := _LAYERED_OXIDE.fullmatch(text):
        return Entry(_format_layered_oxide(*layered.groups()))
    formula = parse_systematic_name(normalize_name(text), text)
    return Entry(formula) if formula else None


def _has_word_case(text: str) -> bool:
    return text.isupper() or text.istitle() or text[1:] == text[1:].lower()


def _format_layered_oxide(order: str, *digits: str) -> str:
    """Return the formula of a code such as NMC811, whose digits are tenths of the metals."""
    if len(set(digits)) == 1:
        amounts = ["1/3"] * 3
    elif sum(map(int, digits)) == 10:
        amounts = [f"0.{digit}" for digit in digits]
    else:
        raise FormulaParseError("no_fixed_formula")
    metals = (_METALS[letter] + n for letter, n in zip(order.upper(), amounts, strict=True))
    return f"Li{''.join(metals)}O2"
