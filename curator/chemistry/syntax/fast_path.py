"""The fast path, which accepts nearly every well-formed formula without repair or scoring."""

import re

from curator.chemistry.compositions import Composition
from curator.chemistry.syntax.errors import FormulaParseError
from curator.chemistry.syntax.grammar import MAX_TEXT_LENGTH, parse_strict
from curator.chemistry.syntax.vocabulary import RESERVED

# Patterns that send a text to the full parser, so a false match costs only time. Each starts
# with a literal character, which lets the regex engine skip the other alternatives.
_AMBIGUITY_PATTERNS = (
    r"0(?<![\d.]0)(?!\.)",  # Ti02, Zn0
    r"0(?<=[2-9]0)(?<![\d./].0)(?![\d.])",  # Li20
    r"0(?<=\d0)(?<!\.\d0)(?<!\.\d\d0)(?<!\.\d{3}0)(?<!\.\d{4}0)\d",  # Fe203
    r"\.\d*[1-9]0(?:[2-9]|1\d|)$",  # LiNi0.5Mn1.504
    r"1(?:(?<=Pb1)|(?<=Sn1)|(?<=Bi1))[2-6]$",  # CsPb13
    r"1O(?<![\d.]1O)(?![\da-z])",  # Li1OGeP2S12
    r"O(?:O\d|Ac|Y$|[3-9]\d(?![\d.]))",  # LiCOO2, NaOAc, YBa2Cu3O65
    r"O\d+\.\d+[A-Z(].*O",  # Al2O3.2SiO2
    r"O(?<=\dO)[A-Z][a-z]\d+O$",  # Ti5ONi5O
    r"C(?:[IUnf]|1(?![\d./])|1[2-9](?![\d./])|1[01]\.|o[23](?:$|\)))",  # NaCI, MgC12, CaCo3
    r"^(?:C[OS]|IN|H[FO]|SC)[A-Z][a-z]",  # COFe2O4, CSPbBr3
    r"Cl(?<=^Cl)\dH\d",  # Cl2H22O11
    r"N(?:[IBoh]|[PW]$)",  # LiNBO3, KNo3, AuNP
    r"S[INBg]",
    r"P[Bo]",
    r"B[Ih]",
    r"I[IV]",  # CoII(OH)2
    r"VI",
    r"D(?!y)",
    r"T(?![abcehilm])",
    r"F[lm]",
    r"\((?:[A-Z][a-z]?\)|\d)",  # NaI(Tl)
    r"\[\d",
    r"·(?!\d*H2O$)",
    r"\.\d+[(\[]?H2O",  # CuSO4.5H2O
    r"H2O$(?<=[^·]\d\dH2O)",  # CuSO45H2O
    r"Ac\)",
    r"/(?<=O\d/)",
    r"/\d{3}",
)
_find_ambiguity = re.compile("|".join(_AMBIGUITY_PATTERNS)).search
# Notations that are parsed literally even if an ambiguity pattern matches.
_EXPLICIT_PATTERNS = (
    r"(?:(?![DT]\d)[A-Z][a-z]?(?:0|[1-9]\d*)\.\d*0)+",  # C1.0O1.0: a closing zero on each amount
    r"(?=(?:.*?[A-Za-z]\d\d){2})(?:(?:[A-Z][a-z]|[BPSVWY])[1-9]\d?(?:\.\d\d?)?)+",  # Ti50Ni50
)
_is_explicit = re.compile("|".join(_EXPLICIT_PATTERNS)).fullmatch
_has_only_formula_characters = re.compile(r"[A-Z(\[{][A-Za-z0-9./()\[\]{}·-]*+").fullmatch
_ONE_LETTER_SYMBOLS = frozenset("BCFHIKNOPSUVWY")
_has_large_amount = re.compile(r"(?<![\d.])\d{3}").search


def parse_unambiguous(text: str) -> Composition | None:
    """Return the composition if `text` is well formed and not suspect, otherwise None."""
    if len(text) > MAX_TEXT_LENGTH or not _has_only_formula_characters(text):
        return None
    is_upper_case = text.isupper() and text not in _ONE_LETTER_SYMBOLS
    is_suspect = is_upper_case or _find_ambiguity(text) or text in RESERVED
    if is_suspect and not _is_explicit(text):
        return None
    try:
        composition = parse_strict(text)
    except FormulaParseError:
        return None
    if sum(composition.values()) > 100 and _has_large_amount(text) and not _is_explicit(text):
        return None
    return composition
