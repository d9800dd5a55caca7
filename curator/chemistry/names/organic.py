"""The molecular formula of a systematic organic name, as a sum over its morphemes.

Locants do not change a formula, and a substituent always replaces one hydrogen atom. A name is
therefore a parent plus one increment for each substituent. An unknown morpheme gives None.
"""

import re
from collections import Counter
from functools import cache

from curator.chemistry.compositions import Composition
from curator.chemistry.syntax.grammar import parse_strict

_UNITS = ("hen", "do", "tri", "tetra", "penta", "hexa", "hepta", "octa", "nona")
_CHAIN_LENGTHS = {
    **{
        stem: length
        for length, stem in enumerate(
            ["meth", "eth", "prop", "but", "pent", "hex", "hept", "oct", "non", "dec"], 1
        )
    },
    **{f"{unit}dec": length for length, unit in enumerate(("un", *_UNITS[1:]), 11)},
    **{f"{unit}cos": length for length, unit in enumerate(("henei", *_UNITS[1:]), 21)},
    **{"eicos": 20, "icos": 20, "henicos": 21, "triacont": 30, "tetracont": 40},
}
_MULTIPLIERS = {
    **{"mono": 1, "di": 2, "bis": 2, "tris": 3, "tetrakis": 4, "deca": 10, "undeca": 11},
    **{unit: count for count, unit in enumerate(_UNITS[2:], 3)},
    **{f"{unit}deca": count for count, unit in enumerate(_UNITS[1:], 12)},
}
# The formula of each substituent as a radical.
_SUBSTITUENTS = (
    "fluoro=F chloro=Cl bromo=Br iodo=I nitro=NO2 nitroso=NO amino=NH2 hydroxy=OH cyano=CN"
    " phenyl=C6H5 benzyl=C7H7 tolyl=C7H7 naphthyl=C10H7 phenoxy=C6H5O vinyl=C2H3 allyl=C3H5"
    " amyl=C5H11 acetyl=C2H3O formyl=CHO benzoyl=C7H5O acetoxy=C2H3O2 mercapto=SH hydro=H2"
    " silyl=SiH3 thio=SH"
)
# The formula of each parent with hydrogen in place of its substituents.
_PARENTS = (
    "benzene=C6H6 toluene=C7H8 xylene=C8H10 styrene=C8H8 cumene=C9H12 naphthalene=C10H8"
    " anthracene=C14H10 phenanthrene=C14H10 biphenyl=C12H10 indane=C9H10 indene=C9H8"
    " phenol=C6H6O cresol=C7H8O xylenol=C8H10O naphthol=C10H8O anisole=C7H8O aniline=C6H7N"
    " toluidine=C7H9N pyridine=C5H5N picoline=C6H7N lutidine=C7H9N quinoline=C9H7N pyrrole=C4H5N"
    " pyrazine=C4H4N2 pyrimidine=C4H4N2 imidazole=C3H4N2 indole=C8H7N piperidine=C5H11N"
    " pyrrolidine=C4H9N piperazine=C4H10N2 morpholine=C4H9NO furan=C4H4O thiophene=C4H4S"
    " dioxane=C4H8O2 oxirane=C2H4O ethylene=C2H4 propylene=C3H6 acetylene=C2H2 acetone=C3H6O"
    " acetophenone=C8H8O benzaldehyde=C7H6O acetaldehyde=C2H4O formaldehyde=CH2O"
    " acetonitrile=C2H3N benzonitrile=C7H5N formamide=CH3NO acetamide=C2H5NO urea=CH4N2O"
    " hydrazine=N2H4 silane=SiH4 glycerol=C3H8O3 chloroform=CHCl3 water=H2O ammonia=NH3"
)
_ACIDS = (
    "form=CH2O2 acet=C2H4O2 propion=C3H6O2 butyr=C4H8O2 valer=C5H10O2 benzo=C7H6O2 acryl=C3H4O2"
    " methacryl=C4H6O2 lact=C3H6O3 glycol=C2H4O3 oxal=C2H2O4 malon=C3H4O4 succin=C4H6O4"
    " glutar=C5H8O4 adip=C6H10O4 pimel=C7H12O4 phthal=C8H6O4 salicyl=C7H6O3 laur=C12H24O2"
    " myrist=C14H28O2 palmit=C16H32O2 stear=C18H36O2"
)
# Parents that need a substituent: `ethyl alcohol`, `diethyl ether`.
_FUNCTIONAL_CLASSES = (
    "alcohol=H2O ether=H2O ketone=CH2O amine=NH3 sulfide=H2S disulfide=H2S2 mercaptan=H2S"
    " sulfoxide=H2OS carbonate=H2CO3 fluoride=HF chloride=HCl bromide=HBr iodide=HI"
)
# The change in C, H, N, O and S when a suffix is added to a hydrocarbon.
_SUFFIXES = {
    "ol": {"O": 1},
    "thiol": {"S": 1},
    "amine": {"N": 1, "H": 1},
    "al": {"O": 1, "H": -2},
    "one": {"O": 1, "H": -2},
    "oicacid": {"O": 2, "H": -2},
    "oate": {"O": 2, "H": -2},
    "amide": {"N": 1, "O": 1, "H": -1},
    "nitrile": {"N": 1, "H": -3},
}
_STEM = "|".join(sorted(_CHAIN_LENGTHS, key=len, reverse=True))
_MULTIPLIER = "|".join(sorted(_MULTIPLIERS, key=len, reverse=True))
_MAX_NAME_LENGTH = 120  # characters; bounds the parsing time
_LOCANT = (
    r"(?<![a-z])(?:\d+[a-z]?|[nompdlt]|cis|trans|sec|tert|ortho|meta|para|alpha|beta|dl)'*"
    r"(?=[-,)])|\d+(?=[-,])|\([+±-]+\)|(?<=[(,])[ezrs](?=[,)])|(?<![a-z])[rc](?=-\d)"
)
type _Atoms = Counter[str]


def _parse_table(table: str) -> dict[str, _Atoms]:
    entries = (entry.split("=") for entry in table.split())
    return {
        name: Counter({symbol: int(count) for symbol, count in parse_strict(formula).items()})
        for name, formula in entries
    }


class _Grammar:
    def __init__(self) -> None:
        self.substituents, self.acids = _parse_table(_SUBSTITUENTS), _parse_table(_ACIDS)
        self.classes = _parse_table(_FUNCTIONAL_CLASSES)
        self.parents = _parse_table(_PARENTS) | self.classes
        for stem, atoms in self.acids.items():
            self.parents |= {f"{stem}icacid": atoms, f"{stem}ate": atoms}
        chain = rf"(?:iso|neo)?(?P<ring>cyclo)?(?P<stem>{_STEM})"
        named = "|".join(sorted(self.substituents, key=len, reverse=True))
        # The multiplier is lazy: `tridecyl` is one C13 group, not three C10 groups.
        self.substituent = re.compile(
            rf"(?P<count>{_MULTIPLIER})??(?:(?P<named>{named})|(?P<open>\()"
            rf"|{chain}(?P<bond>en|yn)?(?P<ending>yloxy|yl|oxy))"
        )
        self.parent = re.compile(
            rf"(?:iso)?(?P<named>{'|'.join(self.parents)})"
            rf"|{chain}a?(?P<bond_count>di|tri|tetra)?(?P<bond>an|en|yn)e?"
            rf"(?P<count>di|tri|tetra?)?(?P<suffix>{'|'.join(_SUFFIXES)})?"
        )
        self.locant = re.compile(_LOCANT)


_get_grammar = cache(_Grammar)


def parse_organic_name(name: str) -> Composition | None:
    """Return the molecular formula of the lower-case `name`, or None if it is not understood.

    >>> parse_organic_name("2,2,4-trimethylpentane")
    {'C': 8.0, 'H': 18.0}
    """
    if len(name) > _MAX_NAME_LENGTH:
        return None
    grammar = _get_grammar()
    text = grammar.locant.sub("", name.translate(str.maketrans("[]{}", "()()")))
    text = re.sub(r"[-, ]", "", text).replace("()", "")
    is_perfluorinated = text.startswith("perfluoro")
    if (is_perfluorinated and re.search(r"\dh", name)) or re.search("(?<!yl)thio(?!l|phene)", text):
        return None  # `1H-perfluoro` keeps hydrogen, and `thiourea` replaces oxygen.
    text = text.removeprefix("perfluoro")
    totals, counts = [Counter[str]()], list[int]()  # one total for each open bracket
    index = 0
    while counts or not (parent := grammar.parent.fullmatch(text, index)):
        if counts and text.startswith(")", index):
            group = totals.pop()
            _add_atoms(totals[-1], group, counts.pop())
            index += 1
            continue
        if not (match := grammar.substituent.match(text, index)):
            return None
        count, index = _MULTIPLIERS.get(match["count"], 1), match.end()
        if match["open"]:
            totals.append(Counter())
            counts.append(count)
        else:
            _add_atoms(totals[-1], _get_substituent_increment(match), count)
    total = totals[0]
    # `acetate` alone is an anion, and `chloride` alone is not an organic name.
    needs_carbon = parent["named"] in grammar.classes or text.endswith("ate")
    is_substituted_anion = text.endswith("ate") and not re.search(r"yl\)? ", name)
    if (needs_carbon and total["C"] <= 0) or is_substituted_anion:
        return None
    _add_atoms(total, _get_parent_atoms(parent), 1)
    if is_perfluorinated:
        if total.keys() - {"C", "H"}:
            return None  # The hydrogen of a functional group may be kept.
        total["F"] = total.pop("H")
    if min(total.values()) < 0:
        return None
    return {symbol: float(count) for symbol, count in total.items() if count}


def _add_atoms(total: _Atoms, atoms: dict[str, int], count: int) -> None:
    total.update({symbol: amount * count for symbol, amount in atoms.items()})


def _build_chain(match: re.Match[str], bond_count: int = 1) -> _Atoms:
    """Return the atoms of the hydrocarbon that the groups `ring`, `stem` and `bond` name."""
    length = _CHAIN_LENGTHS[match["stem"]]
    unsaturation = bool(match["ring"]) + {"en": 1, "yn": 2}.get(match["bond"], 0) * bond_count
    return Counter(C=length, H=2 * (length + 1 - unsaturation))


def _get_substituent_increment(match: re.Match[str]) -> _Atoms:
    if match["named"]:
        atoms = _get_grammar().substituents[match["named"]].copy()
        atoms["H"] -= 1
        return atoms
    atoms = _build_chain(match)
    atoms["H"] -= 2
    if match["ending"] != "yl":
        atoms["O"] = 1
    return atoms


def _get_parent_atoms(match: re.Match[str]) -> _Atoms:
    if match["named"]:
        return _get_grammar().parents[match["named"]]
    atoms = _build_chain(match, _MULTIPLIERS.get(match["bond_count"], 1))
    count = 4 if match["count"] == "tetr" else _MULTIPLIERS.get(match["count"], 1)
    _add_atoms(atoms, _SUFFIXES.get(match["suffix"], {}), count)
    return atoms
