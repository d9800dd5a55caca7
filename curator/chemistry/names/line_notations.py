"""The atoms that an InChI or a SMILES string states."""

import re
from collections import Counter

from curator.chemistry.compositions import Composition
from curator.chemistry.elements import SYMBOLS
from curator.chemistry.syntax.grammar import MAX_TEXT_LENGTH, try_parse_strict

_INCHI_FORMULA = re.compile(r"(?:InChI=)?1S?/([A-Za-z0-9.]+)(?:/|$)")
_SMILES_ATOM = re.compile(r"\[\d*([A-Z][a-z]?|se|as|[bcnops])[^\[\]]*\]|(Cl|Br|[BCNOPSFIbcnops])")
_SMILES_SYNTAX = re.compile(r"[-=#:/\\().%\d]*")


def parse_inchi_formula(text: str) -> Composition | None:
    """Return the formula layer of the InChI `text`, or None.

    >>> parse_inchi_formula("InChI=1S/Ca.2ClH/h;2*1H/q+2;;/p-2")
    {'Ca': 1.0, 'Cl': 2.0, 'H': 2.0}
    """
    match = _INCHI_FORMULA.match(text)
    return try_parse_strict(match[1].replace(".", "·")) if match else None


def count_smiles_atoms(text: str) -> Composition | None:
    """Return the atoms other than hydrogen of the SMILES `text`, or None if it is not one.

    >>> count_smiles_atoms("Clc1ccccc1")
    {'Cl': 1.0, 'C': 6.0}
    """
    if len(text) > MAX_TEXT_LENGTH or not _SMILES_SYNTAX.fullmatch(_SMILES_ATOM.sub("", text)):
        return None
    counts = Counter((inner or bare).capitalize() for inner, bare in _SMILES_ATOM.findall(text))
    if not counts.keys() <= set(SYMBOLS):
        return None
    return {symbol: float(count) for symbol, count in counts.items() if symbol != "H"} or None
