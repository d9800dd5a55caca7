"""Parser from unit spellings to powers of pint's units, which does not import pint."""

import re
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import islice, product
from typing import NamedTuple

from curator.tables.typography import normalize_typography

_PREFIXES = {
    **{"T": "tera", "G": "giga", "M": "mega", "k": "kilo", "h": "hecto", "d": "deci"},
    **{"c": "centi", "m": "milli", "µ": "micro", "n": "nano", "p": "pico", "f": "femto"},
}
# pint's name: its spellings, and the prefixes in use. Listing these keeps words from being units.
_UNITS = {
    "meter": ("m meter metre", "kdcmµnp"),
    "angstrom": ("Å Ang ang AA angstrom Angstrom Ångström ångström", ""),
    "bohr": ("bohr Bohr", ""),
    "micrometer": ("micron Micron", ""),
    "inch": ("inch", ""),
    "liter": ("L liter litre", "mµ"),
    "milliliter": ("ml cc", ""),
    "gram": ("g gm gram", "Mkmµn"),
    "dalton": ("Da amu", "k"),
    "second": ("s sec second", "mµnpf"),
    "minute": ("min minute", ""),
    "hour": ("h hr hour", ""),
    "day": ("day", ""),
    "year": ("yr year", ""),
    "hertz": ("Hz", "TGMkm"),
    "cycle_per_minute": ("rpm RPM", ""),
    "kelvin": ("K kelvin Kelvin °K degK", "mµ"),
    "degree_Celsius": ("°C oC degC degc celsius Celsius", ""),
    "degree_Fahrenheit": ("°F oF degF fahrenheit Fahrenheit", ""),
    "ampere": ("A amp ampere", "kMmµnp"),
    "coulomb": ("C coulomb", "mµnp"),
    "volt": ("V volt Volt", "Mkmµn"),
    "ohm": ("Ω ohm Ohm", "GMkmµn"),
    "siemens": ("S siemens Siemens mho", "Mkmµn"),
    "farad": ("F farad", "mµnp"),
    "tesla": ("T tesla Tesla", "mµ"),
    "si_oersted": ("Oe oersted Oersted", "Mkm"),
    "si_gauss": ("gauss Gauss", "Mkm"),
    "si_emu": ("emu", "mµ"),
    "watt": ("W watt Watt", "Mkmµn"),
    "joule": ("J joule", "GMkmµ"),
    "kilojoule": ("KJ kj", ""),
    "electron_volt": ("eV ev EV electronvolt", "Mkmµ"),
    "rydberg": ("Ry", "m"),
    "hartree": ("Ha hartree Hartree", "m"),
    "erg": ("erg", "M"),
    "calorie": ("cal", "k"),
    "newton": ("N newton", "GMkmµn"),
    "dyne": ("dyn dyne", ""),
    "force_kilogram": ("kgf", ""),
    "force_gram": ("gf", ""),
    "force_pound": ("lbf", ""),
    "pascal": ("Pa pascal", "TGMkhm"),
    "gigapascal": ("Gpa gpa GPA", ""),
    "megapascal": ("Mpa mpa MPA", ""),
    "bar": ("bar", "Mkm"),
    "atmosphere": ("atm", ""),
    "torr": ("Torr torr", "m"),
    "psi": ("psi", "kM"),
    "ksi": ("ksi Ksi", ""),
    "megapsi": ("Msi msi", ""),
    "mmHg": ("mmHg", ""),
    "centipoise": ("cP", ""),
    "bohr_magneton": ("µB µ_B", ""),
    "debye": ("debye Debye", ""),
    "mole": ("mol mole", "kmµ"),
    "count": ("atom fu cell", ""),
    "percent": ("% percent pct", ""),
    "ppm": ("ppm", ""),
    "ppb": ("ppb", ""),
    "degree": ("° deg degree", ""),
    "radian": ("rad radian", "m"),
}
_ALTERNATIVE_SYMBOLS = {
    **{"A": "angstrom", "C": "degree_Celsius", "F": "degree_Fahrenheit", "k": "kelvin"},
    **{"v": "volt", "w": "watt", "s": "siemens", "ms": "millisiemens", "H": "hour"},
    **{"ma": "milliampere", "uv": "microvolt", "mv": "millivolt", "mev": "millielectron_volt"},
}
_MAX_UNIT_LENGTH = 80  # characters; longer text is not a unit
_MAX_WORD_LENGTH = 24  # letters; bounds the cost of splitting a word into symbols
_MAX_SYMBOL_COUNT = 4  # symbols in one word, such as `mAhg`
_MAX_EXPRESSION_COUNT = 32  # interpretations kept; their count grows exponentially


def _iter_symbols() -> Iterator[tuple[str, str]]:
    """Yield (spelling, pint name) for every unit, with its plural and prefixed forms."""
    for name, (spellings, prefixes) in _UNITS.items():
        for spelling in spellings.split():
            yield spelling, name
            if len(spelling) > 2:
                yield spelling + "s", name
            for prefix in prefixes:
                yield prefix + spelling, _PREFIXES[prefix] + name
                if len(spelling) > 2:
                    yield _PREFIXES[prefix] + spelling, _PREFIXES[prefix] + name


_SYMBOLS = dict(_iter_symbols())
del _SYMBOLS["MEV"]  # meV or MeV
# Symbols that have one meaning in upper and in lower case.
_CASELESS = "Hz kHz GHz THz Oe kOe emu ppm ppb ksi Msi psi kbar keV kJ kcal mol dyn kgf micron rad"
_ALTERNATIVE_SYMBOLS |= {
    spelling: _SYMBOLS[symbol]
    for symbol in _CASELESS.split()
    for spelling in (symbol.lower(), symbol.upper())
    if spelling not in _SYMBOLS
}
# What pint lacks, or defines in the Gaussian system, from which it does not convert to SI.
PINT_DEFINITIONS = (
    "si_oersted = 250 / pi * ampere / meter",
    "si_gauss = 1e-4 * tesla",
    "si_emu = 1e-3 * ampere * meter ** 2",
    "cycle_per_minute = 1 / minute",
    "ppb = 1e-9",
)
# The only products written with neither a space, a slash nor a power. Others would be words.
_CONCATENATED_PRODUCT = re.compile(r"[kmµ]?[AW]h|[kMmµn]?(Ω|[oO]hms?)c?m|Nm|m?Pas")
_BASIS = re.compile(
    r"(?P<before>wt|weight|mass|at|atom|atomic|mol|mole|vol|[wa](?=pp))\.?[ _-]?"
    r"(?P<share>%|pct|percent|pp[mb])"
    r"|(?P<first>%|pp[mb]) ?(?P<after>wt|at|mol|vol|(?<=pp.)[wav])\.?"
)
_MAX_CASELESS_LETTERS = 7  # each further letter doubles the case variants to parse
_BASIS_SYNONYMS = {"weight": "wt", "mass": "wt", "atom": "at", "atomic": "at", "mole": "mol"}
_BASIS_SYNONYMS |= {"w": "wt", "a": "at", "v": "vol"}
# A lost superscript (104 S/m) is told from a condition (104 K) by the compound unit after it.
_FACTOR = re.compile(
    r"(?:[×x*] ?)?(?:10(?:\^|(?=-)|(?=\d\d? .*[/-]))[({]?([+-]?[1-9]\d?)[)}]?"
    r"|1[eE]([+-]?\d\d?)|1(000)(?=/))(?!\d)"
)
_POWER = r"[+-]?(?:1/2|3/2|\d(?:\.\d)?)"
_TOKEN = re.compile(
    r"(?P<word>[A-Za-zµΩÅåö°%]+(?:_B)?)|(?P<open>[(\[])|(?P<close>[)\]])|(?P<per>/)"
    rf"|(?P<power>(?: ?(?:\^|\*\*) ?(?:{_POWER}|[({{]{_POWER}[)}}])"
    r"|1/2|0\.5| ?- ?[1-4]|[1-4])(?!\d))|[ .·*×-]"
)


def list_pint_names() -> list[str]:
    """Return pint's name of every unit that has a spelling."""
    return sorted({*_SYMBOLS.values(), *_ALTERNATIVE_SYMBOLS.values()})


class UnitExpression(NamedTuple):
    """One interpretation of a unit's text, as a scaled product of powers."""

    powers: tuple[tuple[str, Fraction], ...]
    factor: float = 1.0
    basis: str = ""  # what a fraction or an amount is counted by: wt, at, atom, fu


@lru_cache(maxsize=4096)
def parse_unit_spellings(text: str) -> tuple[UnitExpression, ...]:
    """Return the interpretations of `text` as a unit, most likely first."""
    text = _normalize_unit_text(text) if len(text) <= _MAX_UNIT_LENGTH else ""
    if text in ("1", "dimensionless", "unitless"):
        return (UnitExpression(()),)
    if basis_match := _BASIS.fullmatch(text.lower()):
        basis = basis_match["before"] or basis_match["after"]
        name = _SYMBOLS[basis_match["share"] or basis_match["first"]]
        return (UnitExpression(((name, Fraction(1)),), basis=_BASIS_SYNONYMS.get(basis, basis)),)
    factor = 1.0
    if factor_match := _FACTOR.match(text):
        factor = float(
            f"1e{len(factor_match[3]) if factor_match[3] else factor_match[1] or factor_match[2]}"
        )
        text = text[factor_match.end() :].lstrip(" ×*·")
    words = _tokenize_words(text.removeprefix("1") if re.match("1 ?/", text) else text)
    if not words:
        return ()
    is_compound = len(words) > 1 or words[0][1] != 1 or words[0][2] != 1
    has_watts = any(word.lower().endswith(("w", "wm")) for word, *_ in words) or "WmK" in text
    choices = [
        [
            [
                (name, word_power * (last_power if index == len(names) else 1))
                for index, name in enumerate(names, 1)
            ]
            for names in _resolve_word(word, is_compound, has_watts)
        ]
        for word, word_power, last_power in words
    ]
    basis = next((word.rstrip("s") for word, *_ in words if _SYMBOLS.get(word) == "count"), "")
    return tuple(
        UnitExpression(tuple(power for part in parts for power in part), factor, basis)
        for parts in islice(product(*choices), _MAX_EXPRESSION_COUNT)
    )


@lru_cache(maxsize=4096)
def list_case_variants(text: str) -> tuple[str, ...]:
    """Return the valid unit spellings that equal `text` in all upper or all lower case."""
    letter_count = sum(map(str.isalpha, text))
    # Any other single letter is a different symbol in its other case.
    is_long_enough = letter_count > 1 or text[:1] in ("å", "g")
    if not (text.isupper() or text.islower()) or not is_long_enough:
        return ()
    if letter_count > _MAX_CASELESS_LETTERS:
        return ()
    cases = (dict.fromkeys((letter, letter.upper())) for letter in text.lower())
    return tuple(filter(parse_unit_spellings, map("".join, product(*cases))))


def _normalize_chemdataextractor(text: str) -> str:
    """Normalize ChemDataExtractor's `(10^3.0) * KiloGram^(-1.0)  WattHour^(1.0)`."""
    if not re.search(r"[a-z]\^\(-?\d\.\d\)", text):
        return text
    text = re.sub(r"\(10\^(-?\d+)\.0\) \*", r"10^\1", text).replace("^(1.0)", "")
    return re.sub(r"\b(?:[A-Z][a-z]{2,})+", lambda word: word[0].lower(), text).replace(
        "tth", "tt h"
    )


def _normalize_unit_text(text: str) -> str:
    """Rewrite typographic and informal spellings into the syntax of `_TOKEN`."""
    text = re.sub(r"(?<=[A-Z])\\(?=c?m(?![a-z]))", "/", text)  # a backslash typed for a slash
    # Å² and Å³ in Windows-1252 are also valid UTF-8, for these two letters.
    text = normalize_typography(
        _normalize_chemdataextractor(text.replace("Ų", "Å²").replace("ų", "Å³"))
    )
    text = re.sub(r"\{([^\d{}]*)\}", r"\1", text)
    text = re.sub(r"(?<![A-Za-z])(?:mu|micro|u|µ)[ -]?(?=[VWSAFCJKLΩmgsB]|[oO]hm|_B)", "µ", text)
    text = re.sub(r"(?:°|deg(?:rees?)?\.?)[ _]?(C|F|K)(?:elsius|ahrenheit|elvin)?\b", r"°\1", text)
    text = re.sub(r"°[cf]\b", lambda match: match[0].upper(), text)
    text = re.sub(r"^H[Vv]$", "kgf/mm2", text)  # Vickers hardness
    text = {"in": "inch", "d": "day"}.get(text, text)
    # Inside a compound unit, G and M are prefixes.
    text = re.sub(r"^([kmM]?)G(?=$|[ ·*]?O[eE]$)", r"\1gauss ", text).strip()
    text = re.sub(r"^([mµn]?)M$", r"\1mol/L", re.sub("^uM$", "µM", text))
    text = re.sub(r"\b(?:g|mol)[ .-]?at(?:om)?s?\b", "mol atom", text)
    text = re.sub(r"(?<=/)in(?=\^?[23])|(?<=√)in\b|(?<=si )in(?=\^?[01])", "inch", text)
    text = text.replace("√inch", " inch^0.5")
    text = re.sub(r"\bf\.u\.?|formula unit", "fu", text)
    text = re.sub(r"(?:^|[ _])per[ _]", "/", text)
    text = re.sub(r"(?<![A-Za-z])A(?=(?:\^|\*\*)?-?[23])", "Å", text)
    text = re.sub(r"(?:√|sqrt)\(?m\)?", " m^0.5", text)
    if re.search("(?<!µ)_", text):
        # In a name such as `g_cm3` the first underscore stands for the slash.
        if not re.search(r"[/-]|Ω|[oO]hm", text):
            text = text.replace("_", "/", 1)
        text = text.replace("_", " ")
    return text


def _tokenize_words(text: str) -> list[tuple[str, Fraction, Fraction]]:
    """Return (word, power of the word, power of its last symbol) for each run of letters.

    Everything after a slash is in the denominator, as in W/m K. Invalid syntax gives no words.
    """
    words: list[tuple[str, Fraction, Fraction]] = []
    bracket_stack: list[tuple[int, int, int]] = []
    outer_sign, sign, group_start, previous_kind, offset = 1, 1, 0, None, 0
    while offset < len(text):
        if not (token := _TOKEN.match(text, offset)):
            return []
        kind, offset = token.lastgroup, token.end()
        if kind == "word":
            words.append((token[0], Fraction(sign), Fraction(1)))
        elif kind == "per":
            sign = -outer_sign
        elif kind == "open":
            bracket_stack.append((len(words), outer_sign, sign))
            outer_sign = sign
        elif kind == "close":
            if not bracket_stack:
                return []
            group_start, outer_sign, sign = bracket_stack.pop()
        elif kind == "power":
            power = Fraction(re.sub(r"[ ^*(){}]", "", token[0]))
            if previous_kind == "word":
                words[-1] = (*words[-1][:2], power)
            elif previous_kind == "close":
                words[group_start:] = [
                    (word, word_power * power, last_power)
                    for word, word_power, last_power in words[group_start:]
                ]
            else:
                return []
        previous_kind = kind
    return [] if bracket_stack or previous_kind == "per" else words


def _resolve_word(word: str, is_compound: bool, has_watts: bool) -> list[tuple[str, ...]]:
    """Return the sequences of pint units that `word` can denote, most likely first."""
    if len(word) > _MAX_WORD_LENGTH:
        return []
    splits = (
        _split_symbols(word) if is_compound or _CONCATENATED_PRODUCT.fullmatch(word) else [(word,)]
    )
    # Beside watts, mK is metre times kelvin; symbols in the wrong case rank last.
    splits.sort(key=lambda split: (sum(symbol not in _SYMBOLS for symbol in split), len(split)))
    if has_watts:
        splits = [split for split in splits if "mK" not in split]
    return [
        names
        for split in splits
        if len(split) == len(splits[0]) or word == "mK"
        for names in product(*map(_resolve_symbol, split))
    ]


def _resolve_symbol(symbol: str) -> list[str]:
    return [names[symbol] for names in (_SYMBOLS, _ALTERNATIVE_SYMBOLS) if symbol in names]


def _split_symbols(word: str, max_count: int = _MAX_SYMBOL_COUNT) -> list[tuple[str, ...]]:
    """Return every split of `word` into at most `max_count` unit symbols."""
    if not word or not max_count:
        return [] if word else [()]
    return [
        (word[:end], *remainder)
        for end in range(len(word), 0, -1)
        if _resolve_symbol(word[:end])
        for remainder in _split_symbols(word[end:], max_count - 1)
    ]
