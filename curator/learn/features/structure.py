"""Crystal structure features: moments of elemental properties and site descriptors."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from curator._utils.progress import track_progress
from curator.chemistry.elements import SYMBOLS
from curator.errors import InputError
from curator.learn.features import moments, structure_sites
from curator.learn.features.structure_files import MIN_VOLUME_PER_ATOM, Crystal, read_crystal

QUANTITIES = [*moments.PROPERTIES, *structure_sites.NAMES]
_BATCH_SIZE = 512  # structures whose per-atom descriptors are held in memory
# Noise in the last bits would become a feature once a constant column is standardised.
_DECIMALS = 6
MAX_VOLUME_PER_ATOM = 1000  # Å³; ten times that of the least dense solids


@dataclass(frozen=True)
class StructureFeatures:
    features: pd.DataFrame
    """One row per cell, NaN where the structure is invalid."""
    reasons: dict[int, str]
    """The error message of each invalid structure, by row index."""
    formulas: list[str]


def describe_structures(
    cells: Sequence[str],
    *,
    directory: Path = Path(),
    covariances: bool = False,
    volume: float | None = None,
) -> StructureFeatures:
    """Featurize CIF texts, or paths relative to `directory`, scaled to `volume` Å³ per atom."""
    if volume is not None and not MIN_VOLUME_PER_ATOM <= volume <= MAX_VOLUME_PER_ATOM:
        raise InputError(
            f"`volume_per_atom=` is out of range: {volume:g} Å³.", "Solids have 5 to 100."
        )
    codes, distinct = pd.factorize(np.asarray(cells, dtype=object))
    names = moments.list_moment_names(QUANTITIES, covariances)
    features = np.full((len(distinct), len(names)), np.nan)
    reasons, formulas = {}, [""] * len(distinct)
    for start in track_progress(range(0, len(distinct), _BATCH_SIZE), "Describing structures"):
        atoms_by_index = {}
        for index, cell in enumerate(distinct[start : start + _BATCH_SIZE], start):
            try:
                crystal = read_crystal(cell, directory)
                atoms_by_index[index] = _describe_atoms(
                    crystal.scale_volume(volume) if volume else crystal
                )
                formulas[index] = crystal.formula
            except InputError as error:
                reasons[index] = str(error)
        features[list(atoms_by_index)] = _compute_moments(
            list(atoms_by_index.values()), covariances, len(names)
        )
    row_reasons = {row: reasons[code] for row, code in enumerate(codes.tolist()) if code in reasons}
    frame = pd.DataFrame(features[codes], columns=names, copy=False)
    return StructureFeatures(frame, row_reasons, [formulas[code] for code in codes])


def _describe_atoms(crystal: Crystal) -> tuple[np.ndarray, np.ndarray]:
    """Return the QUANTITIES of each atom, and the occupancies that weight them."""
    if unknown := set(crystal.symbols).difference(SYMBOLS):
        raise InputError(f"Nothing is known of the element {min(unknown)}.")
    columns = (
        moments.get_element_properties(crystal.symbols),
        structure_sites.describe_sites(crystal),
    )
    return np.hstack(columns), crystal.occupancies


def _compute_moments(
    crystals: list[tuple[np.ndarray, np.ndarray]], covariances: bool, feature_count: int
) -> np.ndarray:
    resolution = np.concatenate([moments.get_resolutions(), structure_sites.RESOLUTIONS])
    features = np.empty((len(crystals), feature_count))
    atom_counts = np.array([len(weights) for _, weights in crystals])
    for block in moments.split_by_atom_count(atom_counts, len(QUANTITIES)):
        values, weights = map(np.stack, zip(*(crystals[index] for index in block), strict=True))
        features[block] = moments.compute_weighted_moments(values, weights, resolution, covariances)
    return features.round(_DECIMALS) + 0.0
