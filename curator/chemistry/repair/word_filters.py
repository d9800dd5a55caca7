"""Filters that separate formulas from words, acronyms and codes made of element symbols."""

import re

from curator._utils.patterns import compile_lazily
from curator.chemistry.balance import is_balanced
from curator.chemistry.elements import NAMES, get_element_property
from curator.chemistry.repair.plausibility import NONMETALS
from curator.chemistry.syntax.context import FormulaContext
from curator.chemistry.syntax.grammar import parse_strict
from curator.chemistry.syntax.vocabulary import SIMPLE_COMPOUNDS, is_acronym

LEADING_ZERO = compile_lazily(r"[A-Za-z)\]}]0\d")

_TRITIDE = compile_lazily(r"(?:[HDTO]\d?)+|[A-Z][a-z][\d.]*T[\d.]*|(?:Li|Na|K)OT")
# One-letter cations, then distinct anions: KWOFN, YSF.
_CATIONS_THEN_ANIONS = compile_lazily(r"[KYVWUB]{1,2}(?:([OFNSI])(?!.*\1)){2,}")
# From this length, that shape is too regular for an acronym, whatever its charges.
_MIN_UNBALANCED_LENGTH = 5
_WORD_OR_CODE = compile_lazily(r"(?:[A-Za-z][a-z]*|[A-Z]+)\d*")
_METAL = f"(?:{'|'.join(sorted(NAMES.keys() - NONMETALS - {'As', 'Te'}))})"
# What a word with a closing number may be repaired into: TiO2, LiFePO4, CsPbI3, MgB2, NH3.
_COMMON_COMPOUND = compile_lazily(
    rf"(?:{_METAL}{{1,2}}|H)(?:(?:H?S|[BNP]|Cl)?O[2-9]|H?CO3)"
    rf"|{_METAL}{{1,2}}(?:F|Cl|Br|I|S|Se|Te|[BP]F|B?H)[2-9]"
    rf"|{_METAL}(?:B|Si|Sb|Ge|Al|Fe|Co|Ni|Cu|Zn|N)[2-9]\d?"
    r"|[BCNSP](?:H|O|F|Cl|Br)[2-6]|[HCN]\d\d?O\d?|(?:C[SO]|Se|Te|As|Cl)O?\d"
    rf"|(?:{_METAL}|[BPH])\d\d?O\d{{0,2}}"
)


def is_literal_formula(text: str) -> bool:
    """Return False for a text that is well formed only by chance: `Ti02`, `PVDF`, `Ti3C2T2`."""
    if LEADING_ZERO.search(text):
        return False
    if re.search("T(?![a-z])", text) and not _TRITIDE.fullmatch(text):
        return False
    if not (text.isupper() and text.isalpha()) or len(text) == 1:
        return True
    if _CATIONS_THEN_ANIONS.fullmatch(text) and not is_acronym(text):
        is_salt = text[0] != "B" and is_balanced(parse_strict(text))
        if is_salt or len(text) >= _MIN_UNBALANCED_LENGTH:
            return True
    text = text.replace("D", "H").replace("T", "H")
    if text in SIMPLE_COMPOUNDS or text in ("HH", "HHO"):
        return True
    if len(text) > 2 or text[0] not in "KYVUWHB" or text in ("BI", "KB", "HC", "BC"):
        return False
    first, second = (get_element_property(symbol, "electronegativity") for symbol in text)
    return first < second or text in ("WB", "WP")  # Pauling's scale overrates tungsten


def is_code(text: str) -> bool:
    """Return whether an implausible formula is an acronym with a number: ICSD15545, PVP10."""
    if not (match := re.fullmatch(r"([A-Z]{2,})(\d+)", text)):
        return False
    letters, number = match[1], int(match[2])
    return number >= 100 or (len(letters) > 2 and (number >= 20 or is_acronym(letters)))


def is_admissible_correction(text: str, correction: str, context: FormulaContext) -> bool:
    """Return whether `text` may be corrected to `correction`.

    Hundreds of words and sample codes spell a balanced compound (`state`, `Plt1`), so a text of
    their shape is only taken for a compound of the simplest kinds, or for one in its column.
    """
    if not _WORD_OR_CODE.fullmatch(text):
        return True
    known = (SIMPLE_COMPOUNDS, NAMES, context.formulas)
    if any(correction in texts for texts in known):
        return True
    return not text.isalpha() and bool(_COMMON_COMPOUND.fullmatch(correction))
