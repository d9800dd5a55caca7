"""Site templates such as `{A}{B}O3`: parsing, matching, and the elements allowed on each site."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from math import isclose

import numpy as np

from curator.chemistry import parse_formula
from curator.chemistry.compositions import compute_atomic_fractions
from curator.chemistry.elements import SYMBOLS
from curator.discover.messages import format_names
from curator.errors import InputError, suggest_nearest_choice
from curator.learn.features.encodings import Compositions

type Sites = Mapping[str, str | Sequence[str]]

MIN_MATCHING_ROWS = 10  # or half of all rows; needed to infer each site's elements
FRACTION_TOLERANCE = 1e-6  # relative; atomic fractions that differ by rounding error are equal
_SITE_PATTERN = re.compile(r"\{([A-Za-z][A-Za-z0-9']*)\}")
# Substituted for the sites, so that the formula parser can read a template.
_PLACEHOLDERS = ("Tb", "Dy", "Er", "Tm", "Lu", "Gd", "Eu", "Sm", "Nd", "Pr", "Yb", "Ho", "Hf", "Ta")


@dataclass(frozen=True)
class Template:
    text: str
    sites: dict[str, float]  # atomic fraction by site name
    fixed_elements: dict[str, float]  # atomic fraction by symbol

    @classmethod
    def from_text(cls, text: str) -> Template:
        remedy = "Write a formula with sites in braces, such as '{A}{B}O3'."
        names = list(dict.fromkeys(_SITE_PATTERN.findall(text)))
        unused = [symbol for symbol in _PLACEHOLDERS if symbol not in _SITE_PATTERN.sub("", text)]
        if not 0 < len(names) <= len(unused):
            raise InputError(f"The template `{text}` has {len(names)} sites.", remedy)
        placeholders = dict(zip(names, unused, strict=False))
        formula = parse_formula(_SITE_PATTERN.sub(lambda site: placeholders[site[1]], text.strip()))
        amounts = formula.summed() if formula.composition else {}
        if formula.guessed or not all(map(amounts.get, placeholders.values())):
            raise InputError(f"The template `{text}` does not make a formula.", remedy)
        fractions = compute_atomic_fractions(amounts)
        sites = {name: fractions.pop(symbol) for name, symbol in placeholders.items()}
        return cls(text.strip(), sites, fractions)

    @property
    def tokens(self) -> list[str]:
        """Alternating literal text and site names, starting and ending with text."""
        return _SITE_PATTERN.split(self.text)

    def find_occupants(self, compositions: Compositions) -> np.ndarray:
        """Return each row's symbol index on each site, or -1 if the row does not match.

        Sites with equal amounts are filled in the order in which the formula is written.
        """
        occupants = np.full((len(compositions.formulas), len(self.sites)), -1)
        for index in np.flatnonzero(compositions.amounts.any(axis=1)):
            fractions = compute_atomic_fractions(compositions.formulas[index].summed())
            if symbols := self._match_sites(fractions):
                occupants[index] = list(map(compositions.symbols.index, symbols))
        return occupants[compositions.codes]

    def _match_sites(self, fractions: dict[str, float]) -> list[str]:
        """Consume `fractions` and return the symbol on each site, or [] if there is no match."""
        for symbol, expected in self.fixed_elements.items():
            if not isclose(fractions.pop(symbol, 0), expected, rel_tol=FRACTION_TOLERANCE):
                return []
        symbols = []
        for expected in self.sites.values():
            matches = [
                s for s in fractions if isclose(fractions[s], expected, rel_tol=FRACTION_TOLERANCE)
            ]
            if not matches:
                return []
            symbols.append(matches[0])
            del fractions[matches[0]]
        return [] if fractions else symbols

    def resolve_site_elements(
        self, requested: Sites, training_symbols: list[str], occupants: np.ndarray
    ) -> tuple[dict[str, list[str]], str]:
        """Return each site's elements, as requested or as in training, and a note listing them."""
        for name in requested:
            if name not in self.sites:
                raise InputError(
                    f"The template has no site `{name}`.", suggest_nearest_choice(name, self.sites)
                )
        _validate_symbols(self.fixed_elements, training_symbols)
        matches = np.take(training_symbols, occupants[occupants[:, 0] >= 0])
        is_inferred = len(matches) >= min(MIN_MATCHING_ROWS, len(occupants) / 2)
        elements = {}
        for index, name in enumerate(self.sites):
            symbols = requested.get(name, matches[:, index].tolist() if is_inferred else "all")
            if isinstance(symbols, str):
                symbols = training_symbols if symbols == "all" else re.findall(r"[^\s,]+", symbols)
            _validate_symbols(symbols, training_symbols)
            allowed = set(symbols).difference(self.fixed_elements)
            elements[name] = [symbol for symbol in training_symbols if symbol in allowed]
            if not allowed:
                raise InputError(
                    f"No element is left for site `{name}`.", "Name some with `sites=`."
                )
        listing = "; ".join(f"{name}: {' '.join(symbols)}" for name, symbols in elements.items())
        default = (
            f"those seen there in {len(matches):,} rows of this form"
            if is_inferred
            else "all that were seen in training"
        )
        remark = f" Sites without --site take {default}." if len(requested) < len(elements) else ""
        return elements, f"Sites {listing}.{remark}"


def _validate_symbols(symbols: Collection[str], training_symbols: list[str]) -> None:
    """Raise InputError unless every symbol is an element that occurs in training."""
    if invalid := [symbol for symbol in symbols if symbol not in SYMBOLS]:
        remedy = 'List symbols, as in `sites={"A": "Ca,Sr,Ba"}`.'
        raise InputError(f"`{invalid[0]}` is not an element.", remedy)
    if unseen := [symbol for symbol in symbols if symbol not in training_symbols]:
        problem = f"No training row holds {format_names(unseen)}, so the model cannot predict it."
        raise InputError(problem, f"Choose from: {', '.join(training_symbols)}.")
