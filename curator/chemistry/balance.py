"""Charge balance with multiple valences, peroxides and oxoanions; alloys are not evaluated."""

import math
from itertools import product

from curator.chemistry.compositions import Amounts
from curator.chemistry.elements import SYMBOLS, get_element_property

type ChargeRange = tuple[float, float]

# The range of each cation's mean oxidation state in ordinary compounds.
CATIONS: dict[str, ChargeRange] = {
    symbol: span
    for span, symbols in {
        (1, 1): "H Li Na K Rb Cs Fr",
        (2, 2): "Be Mg Ca Sr Ba Ra Zn Cd",
        (3, 3): "B Al Ga Sc Y La Nd Pm Gd Dy Ho Er Tm Lu Ac",
        (4, 4): "Si Zr Hf Th",
        (1, 2): "Ag Hg",
        (1, 3): "Cu Au In Tl",
        (2, 3): "Sm Eu Yb",
        (2, 4): "C Ge Sn Pb Fe Co Ni Pd Pt",
        (2, 5): "V",
        (2, 6): "Cr",
        (2, 7): "Mn",
        (3, 4): "Ti Ce Pr Tb Rh Am Cm Bk Cf",
        (3, 5): "N P As Sb Bi Nb Ta Pa",
        (3, 6): "Mo Ir U Np Pu",
        (3, 8): "Ru Os",
        (4, 6): "S Se Te W Po",
        (4, 7): "Tc Re",
        (1, 7): "Cl Br I",
        (2, 8): "Xe Kr",
    }.items()
    for symbol in symbols.split()
}
# Strongest first: an element can be a cation only beside one that comes before it.
ANIONS = {
    **{"F": -1, "O": -2, "Cl": -1, "N": -3, "Br": -1, "I": -1, "S": -2, "Se": -2, "Te": -2},
    **{"C": -4, "H": -1, "P": -3, "As": -3, "Sb": -3},
}
_CHARGED = frozenset((*CATIONS, *ANIONS))
_STRONGER_ANIONS = {symbol: tuple(ANIONS)[:index] for index, symbol in enumerate(ANIONS)}
_SALT_FORMERS = frozenset(("F", "O", "Cl", "Br", "I", "S", "Se", "N"))
_OXIDIZERS = frozenset(("F", "O", "Cl", "Br", "I"))
_METALLIC_IN_CHALCOGENIDES = frozenset(("Fe", "Co", "Ni", "Mo", "Pd", "Pt"))
_S_BLOCK = frozenset(s for s in SYMBOLS if get_element_property(s, "block") == 0) - {"He"}
_NETWORK_FORMERS = frozenset(("B", "Al", "Ga", "Si", "Ge", "Sn", "P", "As", "Sb"))
# These are reduced only where they make the framework (NbO2, LiNbO2), not as a minor cation.
_REDUCTION_RESISTANT = frozenset(("Nb", "Ta", "W"))
_DIVALENT_IN_BINARIES = frozenset(("Ti", "Nb", "Mo", "W"))
_MIN_FRAMEWORK_FRACTION = 0.2  # of the atoms; below it an element is a minor constituent
_MAX_COMBINATION_COUNT = 256  # of charge ranges; bounds the search time
_BALANCE_TOLERANCE = 0.01  # fraction of the charge; amounts rounded to 0.33 leave this much
_MIN_THIOSULFATE_RATIO = 1.5  # O atoms per S atom in S2O3
_POLYSULFIDE_CHARGE = -0.25  # per atom, as in Li2S8


def compute_charge_imbalance(composition: Amounts) -> float:
    """Return the charge that no usual valences cancel, as a fraction of the larger side.

    0 means balanced, and the measure does not depend on the size of the formula unit. It is NaN
    where valences do not apply: elements, alloys, metal-rich and organic compounds.

    >>> compute_charge_imbalance({"Fe": 3, "O": 4})
    0.0
    >>> compute_charge_imbalance({"Na": 1, "Cl": 2})
    0.5
    """
    composition = {symbol: amount for symbol, amount in composition.items() if amount > 0}
    return compute_valence_imbalance(composition) if is_salt(composition) else math.nan


def is_balanced(composition: Amounts) -> bool:
    """Return whether some choice of usual valences makes `composition` neutral."""
    return compute_valence_imbalance(composition) <= _BALANCE_TOLERANCE


def compute_valence_imbalance(composition: Amounts) -> float:
    """Compute the charge imbalance of any compound with an anion, GaAs and Fe3C included."""
    present = composition.keys()
    if len(present) < 2 or not present <= _CHARGED or present.isdisjoint(ANIONS):
        return math.nan
    choices = [
        [(low * amount, high * amount) for low, high in _list_charge_ranges(symbol, composition)]
        for symbol, amount in composition.items()
    ]
    if math.prod(map(len, choices)) > _MAX_COMBINATION_COUNT:
        return math.nan
    return round(min(map(_compute_excess_fraction, product(*choices))), 9)


def is_salt(composition: Amounts) -> bool:
    """Return whether `composition` is ionic enough for charge balance to apply."""
    if "C" in composition and ("H" in composition or "N" in composition):
        return False
    anions = sum(amount for symbol, amount in composition.items() if symbol in _SALT_FORMERS)
    if anions < _MIN_FRAMEWORK_FRACTION * sum(composition.values()):
        return False
    # Chalcogenides and nitrides of the other metals are often metallic, with any ratio.
    return not (_OXIDIZERS.isdisjoint(composition) and _S_BLOCK.isdisjoint(composition))


def _list_charge_ranges(symbol: str, composition: Amounts) -> list[ChargeRange]:
    """List the ranges of oxidation states that `symbol` can have in `composition`."""
    if symbol not in ANIONS:
        low, high = CATIONS[symbol]
        if symbol in _METALLIC_IN_CHALCOGENIDES and _OXIDIZERS.isdisjoint(composition):
            low = 1
        elif symbol in _DIVALENT_IN_BINARIES and len(composition) == 2:
            low = 2
        elif symbol in _REDUCTION_RESISTANT:
            cations = sum(n for s, n in composition.items() if s not in _SALT_FORMERS)
            if composition[symbol] < _MIN_FRAMEWORK_FRACTION * cations and "O" in composition:
                low = high
        return [(low, high)]
    if symbol == "H" and "B" in composition and len(composition) > 2:
        return [(-1, 1)]  # A borohydride may also hold protons.
    stronger = sum(composition[other] for other in _STRONGER_ANIONS[symbol] if other in composition)
    ranges = [CATIONS[symbol]] if stronger and symbol != "O" else []
    if symbol == "S" and _MIN_THIOSULFATE_RATIO <= composition.get("O", 0) / composition["S"] <= 2:
        ranges.append((2, 3))  # Thiosulfates and dithionites.
    # With three ligands for each atom, phosphorus is in a phosphate, not a phosphide.
    central_atom_count = sum(composition.get(other, 0) for other in {symbol, "P", "As"})
    if symbol in _SALT_FORMERS or symbol == "H" or stronger < 3 * central_atom_count:
        ranges.append((ANIONS[symbol], _get_weakest_anion_charge(symbol, composition)))
    return ranges


def _get_weakest_anion_charge(symbol: str, composition: Amounts) -> float:
    """Return the least negative charge, which is reduced in peroxides, azides and the like."""
    other_symbols = composition.keys() - {symbol}
    if symbol == "O" and other_symbols <= _S_BLOCK:
        return -0.5
    if symbol in ("S", "Se", "Te") and other_symbols.isdisjoint(_NETWORK_FORMERS):
        return _POLYSULFIDE_CHARGE if other_symbols <= _S_BLOCK else -1
    if symbol == "N" and other_symbols <= _S_BLOCK:
        return -1 / 3
    return -1 if symbol == "C" else ANIONS[symbol]


def _compute_excess_fraction(charges: tuple[ChargeRange, ...]) -> float:
    """Return the smallest net charge within the ranges, as a fraction of the larger side."""
    for side, sign in ((0, 1), (1, -1)):
        extreme = [charge[side] * sign for charge in charges]
        if (excess := sum(extreme)) > 0:
            return excess / sum(charge for charge in extreme if charge > 0)
    return 0.0
