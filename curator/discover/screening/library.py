"""The library of compounds to screen, enumerated from a template or read from a table."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import combinations
from math import prod

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from curator.chemistry.balance import ANIONS, CATIONS
from curator.discover.screening.template import Template
from curator.errors import InputError
from curator.learn.features.columns import get_column_text
from curator.learn.features.encodings import Compositions, normalize_amounts
from curator.learn.output import ExtendedTable
from curator.source import Source

MAX_COMPOUNDS = 5_000_000  # bounds memory
HASH_RESOLUTION = 1e6  # atomic fractions are compared in millionths
CHARGE_TOLERANCE = 1e-6  # elementary charges per atom; absorbs rounding error
NO_VALENCE = 1e9  # the charge of an element with no usual valence, which nothing can cancel
_CATIONS_ONLY_WITH_OXYGEN = frozenset(("Cl", "Br", "I"))


@dataclass(frozen=True)
class Compounds:
    """Compositions in sparse form, so that millions fit in memory."""

    symbols: list[str]
    elements: np.ndarray  # indices into `symbols`; a template's sites come first
    fractions: np.ndarray

    @classmethod
    def from_compositions(cls, compositions: Compositions) -> Compounds:
        amounts = normalize_amounts(compositions.amounts)
        width = max(1, (amounts > 0).sum(axis=1).max(initial=0))
        elements = np.argsort(amounts == 0, axis=1, kind="stable")[:, :width]
        fractions = np.take_along_axis(amounts, elements, axis=1)
        return cls(compositions.symbols, elements, fractions).take(compositions.codes)

    def take(self, rows: np.ndarray | slice) -> Compounds:
        return replace(self, elements=self.elements[rows], fractions=self.fractions[rows])

    def to_dense(self) -> np.ndarray:
        fractions = np.zeros((len(self.elements), len(self.symbols)))
        np.put_along_axis(fractions, self.elements, self.fractions, axis=1)
        return fractions

    def compute_hashes(self) -> np.ndarray:
        """Hash each composition, independently of element order and formula multiple."""
        symbol_hashes = pd.util.hash_array(np.array(self.symbols, dtype=object))
        quantized = np.rint(self.fractions * HASH_RESOLUTION).astype(np.uint64)
        return (symbol_hashes[self.elements] * quantized).sum(axis=1)

    def is_charge_neutral(self) -> np.ndarray:
        """Test whether usual valences can cancel, with every anion stronger than every cation."""
        anions = [symbol for symbol in ANIONS if symbol in self.symbols]
        is_neutral, has_oxygen = np.zeros(len(self.elements), bool), self.contains_any(["O"])
        for count in range(1, len(anions) + 1):
            valences = CATIONS | {symbol: (ANIONS[symbol],) * 2 for symbol in anions[:count]}
            bounds = np.array([valences.get(s, (NO_VALENCE,) * 2) for s in self.symbols], float).T
            low, high = (
                np.einsum("ce,ce->c", bound[self.elements], self.fractions) for bound in bounds
            )
            needs_oxygen = self.contains_any(_CATIONS_ONLY_WITH_OXYGEN.intersection(anions[count:]))
            is_balanced = (low < CHARGE_TOLERANCE) & (high > -CHARGE_TOLERANCE)
            is_neutral |= is_balanced & (has_oxygen | ~needs_oxygen)
        return is_neutral

    def contains_any(self, symbols: Iterable[str]) -> np.ndarray:
        is_listed = np.isin(self.symbols, list(symbols))
        return (is_listed[self.elements] & (self.fractions > 0)).any(axis=1)


@dataclass(frozen=True)
class Library:
    """The remaining candidates, with the count dropped for each reason."""

    indices: np.ndarray  # among all candidates
    compounds: Compounds | None
    get_display_columns: Callable[[np.ndarray], pd.DataFrame]  # for some of `indices`
    total_count: int
    dropped_counts: dict[str, int] = field(default_factory=dict)

    def drop_rows(self, mask: np.ndarray, reason: str) -> Library:
        """Return the library without the rows in `mask`; raise InputError if none is left."""
        if not mask.any():
            return self
        dropped_counts = self.dropped_counts | {reason: int(mask.sum())}
        if mask.all():
            counts = "; ".join(f"{name}: {count:,}" for name, count in dropped_counts.items())
            problem = f"There are no candidates left of {self.total_count:,} ({counts})."
            raise InputError(problem, "Widen the library.")
        compounds = self.compounds and self.compounds.take(~mask)
        return replace(
            self, indices=self.indices[~mask], compounds=compounds, dropped_counts=dropped_counts
        )


def enumerate_library(
    template: Template, site_elements: dict[str, list[str]], symbols: list[str]
) -> Library:
    """Build every compound of `template` that has a different element on each site."""
    if (size := prod(map(len, site_elements.values()))) > MAX_COMPOUNDS:
        problem = f"`{template.text}` makes {size:,} compounds; the limit is {MAX_COMPOUNDS:,}."
        raise InputError(problem, "Name fewer elements with `sites=`, or use fewer sites.")
    choices = [*site_elements.values(), *([symbol] for symbol in template.fixed_elements)]
    axes = [np.array(list(map(symbols.index, choice)), np.uint8) for choice in choices]
    elements = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(size, -1)
    fractions = [*template.sites.values(), *template.fixed_elements.values()]
    compounds = Compounds(symbols, elements, np.broadcast_to(fractions, elements.shape))

    def get_display_columns(indices: np.ndarray) -> pd.DataFrame:
        sites = {
            name: pa.array(symbols).take(elements[indices, index])
            for index, name in enumerate(site_elements)
        }
        parts = [
            sites[token] if index % 2 else token for index, token in enumerate(template.tokens)
        ]
        columns = {f"site_{name}": cells for name, cells in sites.items()}
        return pa.table({"formula": pc.binary_join_element_wise(*parts, "")} | columns).to_pandas()

    has_repeat = np.zeros(size, bool)
    for first, second in combinations(elements.T[: len(site_elements)], 2):
        has_repeat |= first == second
    library = Library(np.arange(size), compounds, get_display_columns, size)
    return library.drop_rows(has_repeat, "one element on two sites")


def read_library(table: Source, aliases: dict[str, str]) -> Library:
    """Build a library from the rows of `table`, dropping unreadable formulas."""
    row_count = len(table.frame)
    if not 0 < row_count <= MAX_COMPOUNDS:
        problem = f"There are {row_count or 'no'} candidates."
        raise InputError(problem, f"Give 1 to {MAX_COMPOUNDS:,}.", table.name)
    text_frame = ExtendedTable(table, pd.DataFrame(), [], [], "screen").to_text_frame()
    library = Library(np.arange(row_count), None, text_frame.take, row_count)
    if not table.formula:
        return library
    compositions = Compositions.from_texts(
        get_column_text(table, table.formula), aliases, table.formula
    )
    if not compositions.amounts.any():
        raise InputError(f"No formula of `{table.formula}` can be read.", "", table.name)
    compounds = Compounds.from_compositions(compositions)
    is_unreadable = np.asarray(compounds.fractions.sum(axis=1) == 0)
    return replace(library, compounds=compounds).drop_rows(is_unreadable, "unreadable formula")
