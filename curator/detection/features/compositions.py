"""Composition features: quantities computed from formulas, which numeric columns often follow."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from curator.chemistry.elements import SYMBOLS, get_element_table
from curator.detection.features.rows import RowBatch, TextColumn

PROPERTIES = (
    "electronegativity",
    "atomic_radius",
    "mendeleev_number",
    "group",
    "row",
    "d_valence",
    "molar_volume",
    "melting_point",
)
MAX_ELEMENT_COUNT = 24  # most frequent elements, whose fractions become features
EMBEDDING_SIZE = 32  # principal components kept per formula column
MIN_SYMBOL_FRACTION = 0.9  # of cells, for a column to count as element symbols
MIN_ELEMENT_ROW_COUNT = 5  # rows that must contain an element for it to be a feature


class Quantity(NamedTuple):
    """A derived feature and its value in each row."""

    name: str
    values: np.ndarray
    is_formula_size: bool = False


class CompositionFeatures:
    """Selects composition features on a sample and computes them for any rows."""

    def __init__(self, sample: RowBatch, names: Sequence[str]) -> None:
        self.headers = names
        table = get_element_table(["atomic_weight", *PROPERTIES])
        table = np.where(np.isnan(table), np.nanmean(table, axis=0), table)
        self.weights, self.properties = table[:, 0], table[:, 1:]
        self.frequent_elements: dict[int, np.ndarray] = {}
        self.axes: dict[int, np.ndarray] = {}
        self.symbol_columns = [
            index
            for index, text in enumerate(sample.texts)
            if np.array([cell in SYMBOLS for cell in text.distinct])[text.codes].mean()
            > MIN_SYMBOL_FRACTION
        ]
        for index, text in enumerate(sample.texts):
            if text.amounts is not None and index not in self.symbol_columns:
                row_counts = np.bincount(text.codes, minlength=len(text.distinct)) @ (
                    text.amounts > 0
                )
                frequent_elements = np.argsort(-row_counts, kind="stable")[:MAX_ELEMENT_COUNT]
                self.frequent_elements[index] = frequent_elements[
                    row_counts[frequent_elements] >= MIN_ELEMENT_ROW_COUNT
                ]
                roots = np.sqrt(_normalize_rows(text.amounts))
                roots = np.nan_to_num(roots - np.nan_to_num(roots).mean(axis=0))
                size = min(EMBEDDING_SIZE, int((row_counts > 0).sum()))
                self.axes[index] = np.linalg.eigh(roots.T @ roots)[1][:, ::-1][:, :size]

    def compute_embeddings(self, rows: RowBatch) -> np.ndarray:
        """Project the square roots of the atomic fractions on their principal components."""
        blocks = [
            (np.sqrt(np.nan_to_num(_normalize_rows(amounts))) @ self.axes[index])[codes]
            for index, codes, amounts in self._iter_formula_columns(rows)
        ]
        return np.column_stack([np.empty((len(rows), 0)), *blocks]).astype(np.float32)

    def hash_element_sets(self, rows: RowBatch) -> list[np.ndarray]:
        """Return for each formula column a hash of each row's set of elements."""
        element_hashes = np.random.default_rng(0).integers(1, 2**55, len(SYMBOLS))
        return [
            ((amounts > 0) @ element_hashes)[codes]
            for _, codes, amounts in self._iter_formula_columns(rows)
        ]

    def iter_quantities(self, rows: RowBatch) -> Iterator[Quantity]:
        """Yield every derived feature, in the same order for any `rows`."""
        formulas = list(self._iter_formula_columns(rows))
        for index, codes, amounts in formulas:
            for name, values, is_size in self._iter_formula_quantities(
                amounts, self.frequent_elements[index]
            ):
                yield Quantity(f"{name} of {self.headers[index]}", values[codes], is_size)
            for other in self.symbol_columns:
                element = _get_element_indices(rows.texts[other])
                fraction = np.where(element < 0, np.nan, _normalize_rows(amounts)[codes, element])
                yield Quantity(
                    f"atomic share of {self.headers[other]} in {self.headers[index]}", fraction
                )
        for (first, codes, amounts), (second, other_codes, other_amounts) in combinations(
            formulas[:3], 2
        ):
            change = _normalize_rows(amounts * self.weights)[codes]
            change -= _normalize_rows(other_amounts * self.weights)[other_codes]
            moles = np.abs(change) @ (1 / self.weights)
            yield Quantity(f"change from {self.headers[first]} to {self.headers[second]}", moles)
        for index in self.symbol_columns:
            element = _get_element_indices(rows.texts[index])
            for name, values in zip(PROPERTIES, self.properties.T, strict=True):
                known = np.where(element < 0, np.nan, values[element])
                yield Quantity(f"{name.replace('_', ' ')} of {self.headers[index]}", known)

    def _iter_formula_columns(self, rows: RowBatch) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        for index, text in enumerate(rows.texts):
            if text.amounts is not None and index in self.axes:
                yield index, text.codes, text.amounts

    def _iter_formula_quantities(
        self, amounts: np.ndarray, frequent_elements: np.ndarray
    ) -> Iterator[Quantity]:
        fractions, masses = _normalize_rows(amounts), _normalize_rows(amounts * self.weights)
        parsed_factor = np.where(amounts.any(axis=1), 1.0, np.nan)
        yield Quantity("atom count", amounts.sum(axis=1) * parsed_factor, True)
        yield Quantity("molar mass", amounts @ self.weights * parsed_factor, True)
        yield Quantity("mean atomic weight", fractions @ self.weights)
        means = fractions @ self.properties
        spreads = np.sqrt(np.maximum(fractions @ self.properties**2 - means**2, 0)).round(5)
        for name, mean, spread in zip(PROPERTIES, means.T, spreads.T, strict=True):
            yield Quantity(f"mean {name.replace('_', ' ')}", mean)
            yield Quantity(f"spread in {name.replace('_', ' ')}", spread)
        for element in frequent_elements:
            yield Quantity(f"{SYMBOLS[element]} amount", amounts[:, element] * parsed_factor)
            yield Quantity(f"{SYMBOLS[element]} atomic share", fractions[:, element])
            yield Quantity(f"{SYMBOLS[element]} mass share", masses[:, element])


def _normalize_rows(amounts: np.ndarray) -> np.ndarray:
    totals = amounts.sum(axis=1, keepdims=True)
    return amounts / np.where(totals > 0, totals, np.nan)


def _get_element_indices(text: TextColumn) -> np.ndarray:
    positions = {symbol: index for index, symbol in enumerate(SYMBOLS)}
    return np.array([positions.get(cell, -1) for cell in text.distinct], int)[text.codes]
