"""Systematic names of elements and simple inorganic compounds, such as iron(III) oxide."""

import math

from curator._utils.patterns import compile_lazily
from curator.chemistry.elements import NAMES
from curator.chemistry.syntax.errors import FormulaParseError

NUMERALS = {text: n for n, text in enumerate(("I", "II", "III", "IV", "V", "VI", "VII", "VIII"), 1)}

_SPELLINGS = {"aluminum": "aluminium", "sulph": "sulf", "caesium": "cesium"}
_PREFIXES = {
    **{"mono": 1, "mon": 1, "di": 2, "tri": 3, "tetra": 4, "tetr": 4, "penta": 5, "pent": 5},
    **{"hexa": 6, "hex": 6, "hepta": 7, "hept": 7, "octa": 8, "nona": 9, "deca": 10, "dodeca": 12},
}
_ANIONS = {
    name: (formula, charge)
    for charge, anions in {
        1: "fluoride=F chloride=Cl bromide=Br iodide=I hydride=H hydroxide=OH nitrate=NO3"
        " nitrite=NO2 cyanide=CN azide=N3 chlorate=ClO3 perchlorate=ClO4 bromate=BrO3 iodate=IO3"
        " hypochlorite=ClO permanganate=MnO4 bicarbonate=HCO3 acetate=CH3COO borohydride=BH4"
        " thiocyanate=SCN tetrafluoroborate=BF4 hexafluorophosphate=PF6",
        2: "oxide=O peroxide=O2 sulfide=S selenide=Se telluride=Te sulfate=SO4 sulfite=SO3"
        " thiosulfate=S2O3 carbonate=CO3 oxalate=C2O4 chromate=CrO4 dichromate=Cr2O7"
        " molybdate=MoO4 tungstate=WO4",
        3: "nitride=N phosphide=P arsenide=As antimonide=Sb phosphate=PO4",
        0: "boride=B carbide=C silicide=Si",
    }.items()
    for name, formula in (anion.split("=") for anion in anions.split())
}
ANION_FORMULAS = {name: formula for name, (formula, _) in _ANIONS.items()}
# The charge that a name without a numeral implies.
_FIXED_CHARGES = {
    symbol: charge
    for charge, symbols in {
        1: "H Li Na K Rb Cs Ag NH4",
        2: "Be Mg Ca Sr Ba Zn Cd",
        3: "B Al Ga In Sc Y La Nd Sm Gd Dy Ho Er Tm Yb Lu Bi",
        4: "Zr Hf Th",
    }.items()
    for symbol in symbols.split()
}
_CHARGES_IN_SALTS = {"Ni": 2, "Co": 2, "Mn": 2, "Cu": 2, "Pb": 2}
_CHARGES_IN_BINARIES = {
    ("Pb", "S"): 2,
    ("Pb", "Se"): 2,
    ("Pb", "Te"): 2,
    ("Pb", "I"): 2,
    ("Si", "N"): 4,
}
_HIGH_OXIDES = {3: ("Cr", "Mo", "W", "Re", "U", "S", "Se", "Te", "Xe"), 4: ("Ru", "Os", "Xe")}
_LATIN_NAMES = {
    **{"ferrous": "iron(ii)", "ferric": "iron(iii)", "cuprous": "copper(i)"},
    **{"cupric": "copper(ii)", "stannous": "tin(ii)", "stannic": "tin(iv)"},
}
_UNKNOWN_RATIO = "the name does not fix the ratio of its elements"
_PREFIX = "|".join(_PREFIXES)


def normalize_name(name: str) -> str:
    """Return `name` in lower case with one spelling of aluminium, sulfur and cesium."""
    name = name.lower()
    for variant, standard in _SPELLINGS.items():
        name = name.replace(variant, standard)
    return name


SYMBOL_OF_NAME = {normalize_name(name): symbol for symbol, name in NAMES.items()}
_CATIONS = SYMBOL_OF_NAME | {"ammonium": "NH4"}
_NAME = compile_lazily(
    rf"(?P<many>{_PREFIX})??(?P<cation>{'|'.join(_CATIONS)}) ?(?:\((?P<numeral>[iv]+)\))? ?"
    rf"(?P<count>{_PREFIX})??(?P<anion>{'|'.join(_ANIONS)})(?: (?P<water>{_PREFIX})hydrate)?"
)


def parse_systematic_name(name: str, original_text: str) -> str | None:
    """Return the formula of a normalized `name`, or None; raise if it has several formulas."""
    if name in SYMBOL_OF_NAME:
        return (
            SYMBOL_OF_NAME[name] if original_text.isupper() or original_text[1:].islower() else None
        )
    if not name.endswith(("ide", "ate", "ite")):
        return None
    first, space, remainder = name.partition(" ")
    if not (match := _NAME.fullmatch(_LATIN_NAMES.get(first, first) + space + remainder)):
        return None
    cation, (anion, anion_charge) = _CATIONS[match["cation"]], _ANIONS[match["anion"]]
    charge = NUMERALS.get((match["numeral"] or "").upper()) or _infer_cation_charge(cation, anion)
    if match["count"] and anion.istitle() and anion.isalpha():
        anion_count = _PREFIXES[match["count"]]
        cation_count = _PREFIXES.get(match["many"]) or _infer_cation_count(
            cation, anion, anion_count
        )
    elif charge and anion_charge and not (match["count"] or match["many"]):
        divisor = math.gcd(charge, anion_charge)
        cation_count, anion_count = anion_charge // divisor, charge // divisor
    else:
        raise FormulaParseError("no_fixed_formula", _UNKNOWN_RATIO)
    water = f"·{_PREFIXES[match['water']]}H2O".replace("·1H", "·H") if match["water"] else ""
    return _format_group(cation, cation_count) + _format_group(anion, anion_count) + water


def _infer_cation_count(cation: str, anion: str, anion_count: int) -> int:
    """Infer the count that a name omits: tungsten trioxide is WO3, vanadium pentoxide V2O5."""
    if anion_count < 3 or anion not in ("O", "S", "Se", "Te"):
        return 1
    if anion_count % 2 and (cation in ("P", "As", "Sb") or _FIXED_CHARGES.get(cation) == 3):
        return 2
    if anion != "O":
        return 1
    if anion_count in (5, 7):
        return 2
    if cation in _HIGH_OXIDES.get(anion_count, ()):
        return 1
    raise FormulaParseError("no_fixed_formula", _UNKNOWN_RATIO)


def _infer_cation_charge(cation: str, anion: str) -> int | None:
    """Return the charge of a cation named without a numeral; None if it has several."""
    in_salt = _CHARGES_IN_SALTS.get(cation) if "O" in anion and anion not in ("O", "O2") else None
    if anion in ("As", "Sb") and _FIXED_CHARGES.get(cation) != 3:
        return None
    return _FIXED_CHARGES.get(cation) or _CHARGES_IN_BINARIES.get((cation, anion)) or in_salt


def _format_group(group: str, count: int) -> str:
    if count == 1:
        return group
    return f"{group}{count}" if group in NAMES else f"({group}){count}"
