"""Converts the amounts of elements or oxides, one in each column, to formulas."""

import re
from dataclasses import dataclass

import numpy as np

from curator.chemistry.compositions import compute_molar_mass, format_composition
from curator.chemistry.elements import SYMBOLS
from curator.chemistry.syntax.grammar import parse_strict, try_parse_strict

_SIGNIFICANT_DIGIT_COUNT = 6  # of an atomic fraction
_AFFIX = r"(?:wt|at|mol|mass|weight)[ .]*(?:%|pct|percent)?|%|pct|ppm|ppb|content"
_DECORATION = re.compile(
    rf"(?i)\s*[(\[].*[)\]]$|^(?:{_AFFIX}|[wx])[ _]+|[ _,/]+(?:{_AFFIX})$|\s*%$"
)
# Total iron is written FeOT or Fe2O3*, and bound water H2O+.
_OXIDE = re.compile(r"(?i)([a-z]{1,2}?)(\d?)o(\d?)(?:_?(?:t|tot|total)|[*+-])?")


@dataclass(frozen=True)
class Mixture:
    """How columns of amounts combine into a formula. A run's manifest and a model store it."""

    headers: list[str]
    formulas: list[str | None]  # None for a component, such as LOI, that only counts in the sum
    factors: list[float]  # convert each column to the unit of `total`
    is_by_mass: bool
    total: float
    balance: str | None  # the formula of the component that makes up the remainder

    def format_formulas(self, amounts: np.ndarray) -> list[str]:
        """Return each row's formula in atomic fractions, or "" if its `amounts` give none.

        >>> Mixture(["Ni"], ["Ni"], [1], False, 100, "Fe").format_formulas(np.array([[25.0]]))
        ['Fe0.750Ni0.250']
        """
        formulas, amounts = list(self.formulas), amounts * self.factors
        if self.balance:
            formulas.append(self.balance)
            remainders = np.round(self.total - amounts.sum(1), 9)
            amounts = np.column_stack(
                [amounts, np.where(self.find_open_rows(amounts), remainders, 0)]
            )
        components = [parse_strict(formula) if formula else {} for formula in formulas]
        symbols = sorted({symbol for component in components for symbol in component})
        atoms_per_amount = [
            [
                component.get(symbol, 0) / (compute_molar_mass(component) or 1) ** self.is_by_mass
                for symbol in symbols
            ]
            for component in components
        ]
        atoms = amounts @ np.array(atoms_per_amount)
        is_valid = (amounts >= 0).all(1) & np.isfinite(atoms).all(1) & (atoms.sum(1) > 0)
        fractions = atoms / np.where(is_valid, atoms.sum(1), 1)[:, None]
        return [
            format_composition(
                {
                    symbol: float(f"{fraction:.{_SIGNIFICANT_DIGIT_COUNT}g}")
                    for symbol, fraction in zip(symbols, row, strict=True)
                    if fraction
                },
                trailing_zeros=True,  # The parser reads this notation literally.
            )
            if is_row_valid
            else ""
            for row, is_row_valid in zip(fractions.tolist(), is_valid, strict=True)
        ]

    def find_open_rows(self, amounts: np.ndarray) -> np.ndarray:
        """Return the mask of rows that state amounts, but leave `balance` to the remainder."""
        is_balance = np.array([formula == self.balance for formula in self.formulas])
        return bool(self.balance) & amounts.any(1) & ~amounts[:, is_balance].any(1)


def parse_component_header(header: str) -> str | None:
    """Return the formula that a header such as `mn`, `Cr (wt%)` or `AL2O3` names, or None.

    >>> parse_component_header("SIO2"), parse_component_header("CO"), parse_component_header("CO2")
    ('SiO2', 'Co', 'CO2')
    """
    text = _DECORATION.sub("", header.strip())
    if text.capitalize() in SYMBOLS and text != "NO":
        return text.capitalize()
    if (oxide := _OXIDE.fullmatch(text)) and oxide[1].capitalize() in SYMBOLS:
        return f"{oxide[1].capitalize()}{oxide[2]}O{oxide[3]}"
    return text if not text.isupper() and try_parse_strict(text) else None
