"""Weighted moments of elemental properties over the atoms of a compound."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd

from curator.chemistry.elements import SYMBOLS, get_element_table

PROPERTIES = (
    *("atomic_number", "atomic_weight", "row", "group", "mendeleev_number"),
    *("s_valence", "p_valence", "d_valence", "f_valence", "valence"),
    *("ionization_energy", "second_ionization_energy", "electron_affinity", "electronegativity"),
    *("atomic_radius", "van_der_waals_radius", "molar_volume", "density"),
    *("melting_point", "boiling_point", "thermal_conductivity"),
)
STATISTICS = ("mean", "std", "skewness", "kurtosis")
_BLOCK_CELL_COUNT = 200_000  # values per block, to fit the CPU cache
RESOLUTION_FRACTION = 0.01  # of a property's standard deviation over all elements


def compute_composition_moments(
    symbols: Sequence[str], amounts: np.ndarray, covariances: bool = False
) -> pd.DataFrame:
    """Compute the moments of PROPERTIES for each row of `amounts` (compounds x symbols)."""
    names = list_moment_names(PROPERTIES, covariances)
    features = np.full((len(amounts), len(names)), np.nan)
    properties, is_present = get_element_properties(symbols), amounts > 0
    for rows in split_by_atom_count(is_present.sum(axis=1), len(PROPERTIES)):
        elements = np.nonzero(is_present[rows])[1].reshape(len(rows), -1)
        weights = amounts[rows[:, None], elements]
        features[rows] = compute_weighted_moments(
            properties[elements], weights, get_resolutions(), covariances
        )
    return pd.DataFrame(features, columns=names, copy=False)


def get_element_properties(symbols: Sequence[str]) -> np.ndarray:
    """Return a matrix of `symbols` x PROPERTIES."""
    return _get_property_table()[[SYMBOLS.index(symbol) for symbol in symbols]]


@cache
def _get_property_table() -> np.ndarray:
    return get_element_table(PROPERTIES)


@cache
def get_resolutions() -> np.ndarray:
    """Return, per property, the standard deviation below which higher moments are noise."""
    return RESOLUTION_FRACTION * np.nanstd(_get_property_table(), axis=0)


def split_by_atom_count(atom_counts: np.ndarray, quantity_count: int) -> Iterator[np.ndarray]:
    """Yield cache-sized blocks of the indices of compounds with equal atom counts."""
    for atom_count in np.unique(atom_counts[atom_counts > 0]):
        indices = np.flatnonzero(atom_counts == atom_count)
        block_size = max(1, _BLOCK_CELL_COUNT // (atom_count * quantity_count))
        yield from (
            indices[start : start + block_size] for start in range(0, len(indices), block_size)
        )


def list_moment_names(quantities: Sequence[str], covariances: bool) -> list[str]:
    names = [f"{statistic}_{name}" for statistic in STATISTICS for name in quantities]
    pairs = combinations(quantities, 2) if covariances else ()
    return names + [f"cov_{first}__{second}" for first, second in pairs]


@np.errstate(invalid="ignore")
def compute_weighted_moments(
    values: np.ndarray, weights: np.ndarray, resolution: np.ndarray, covariances: bool = False
) -> np.ndarray:
    """Weighted moments over the atoms of `values`: compounds x atoms x quantities.

    Unknown values carry no weight. Skewness and kurtosis are ratios that rounding alone decides
    when all atoms are alike, so they fade to zero where the spread is below `resolution`.
    """
    is_known = ~np.isnan(values)
    fractions = is_known * weights[:, :, None]
    fractions /= fractions.sum(axis=1, keepdims=True)
    # Measured from one of the values, so that equal values have a spread of exactly zero.
    origin = np.fmax.reduce(values, axis=1)
    deviation = np.where(is_known, values - origin[:, None], 0)
    offset = np.einsum("caq,caq->cq", fractions, deviation)
    deviation -= offset[:, None]
    square = deviation * deviation
    variance = np.einsum("caq,caq->cq", fractions, square)
    scale = np.maximum(variance, resolution**2)
    skewness = np.einsum("caq,caq,caq->cq", fractions, square, deviation) / (scale * np.sqrt(scale))
    kurtosis = np.einsum("caq,caq,caq->cq", fractions, square, square) / (scale * scale)
    columns = [origin + offset, np.sqrt(variance), skewness, kurtosis]
    if covariances:
        weighted = np.sqrt(fractions) * deviation
        first, second = np.triu_indices(values.shape[2], 1)
        columns.append((weighted.transpose(0, 2, 1) @ weighted)[:, first, second])
    return np.concatenate(columns, axis=1)
