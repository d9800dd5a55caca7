"""The surroundings of each atom in a crystal: PRDF, GRDF and bond-orientational order.

Every one is continuous in the atoms' positions, so that rounding in a CIF, or another choice of
cell, cannot move a neighbour across the edge of a bin or a shell.
"""

from dataclasses import dataclass
from functools import cache

import gemmi
import numpy as np
from pymatgen.optimization.neighbors import find_points_in_spheres

from curator.errors import InputError
from curator.learn.features.structure_files import Crystal
from curator.learn.features.structure_symmetry import MAX_SITE_OCCUPANCY

CUTOFF = 6.0  # Å; radius of the neighbor search
BIN_WIDTH = 0.25  # Å
FIRST_BIN = 4  # holds every shorter distance too
BIN_COUNT = round(CUTOFF / BIN_WIDTH)
GRDF_TERM_COUNT = 20
MAX_DEGREE = 12  # highest degree l of Steinhardt's Q_l
FIRST_SHELL = (1.2, 1.4)  # a bond counts fully up to, and not at all from, these × the shortest
SAME_SITE_DISTANCE = 0.5  # Å; closer atoms share a site

NAMES = [
    *(f"prdf_{index * BIN_WIDTH:.2f}" for index in range(FIRST_BIN, BIN_COUNT)),
    *(f"grdf_{term}" for term in range(GRDF_TERM_COUNT)),
    *(f"Q{degree}" for degree in range(1, MAX_DEGREE + 1)),
    "coordination",
    "shortest_bond",
]
# Per descriptor, the standard deviation below which higher moments are noise.
RESOLUTIONS = np.array([0.1 if name[0] in "Qs" else 1.0 for name in NAMES])
MIN_DISTANCE = 1e-6  # Å; below this an atom is paired with itself
MIN_BOND_FRACTION = 0.7  # of the sum of covalent radii; no bond is shorter
_EPSILON = 1e-12  # avoids division by zero for an isolated atom


@dataclass(frozen=True)
class _Bonds:
    """Neighbor pairs, sorted by the index of their start atom."""

    atom_count: int
    start: np.ndarray
    vector: np.ndarray
    length: np.ndarray
    occupancy: np.ndarray  # of the atom at the far end


def describe_sites(crystal: Crystal) -> np.ndarray:
    """Return a matrix of atoms x NAMES."""
    bonds = _find_bonds(crystal)
    return np.column_stack(
        [_compute_prdf(bonds), _compute_grdf(bonds), _describe_first_shell(bonds)]
    )


def _find_bonds(crystal: Crystal) -> _Bonds:
    lattice = np.ascontiguousarray(crystal.lattice)
    points = np.ascontiguousarray(crystal.positions @ lattice)
    periodic = np.ones(3, np.int64)
    start, end, image, length = find_points_in_spheres(points, points, CUTOFF, periodic, lattice)
    is_bond = (start != end) | (length > MIN_DISTANCE)
    occupancies = crystal.occupancies
    _check_overlap(crystal, start[length < SAME_SITE_DISTANCE], end[length < SAME_SITE_DISTANCE])
    is_bond &= length >= SAME_SITE_DISTANCE
    if occupancies.min() < 1:
        # The halves of a split site are alternatives to each other, not neighbours.
        radii = np.array([_get_covalent_radius(symbol) for symbol in crystal.symbols])
        is_too_close = length < MIN_BOND_FRACTION * (radii[start] + radii[end])
        is_bond &= ~(is_too_close & (occupancies[start] + occupancies[end] <= MAX_SITE_OCCUPANCY))
    indices = np.flatnonzero(is_bond)
    indices = indices[np.argsort(start[indices], kind="stable")]
    start, end = start[indices], end[indices]
    vector = points[end] + image[indices] @ lattice - points[start]
    return _Bonds(len(points), start, vector, length[indices], occupancies[end])


@cache
def _get_covalent_radius(symbol: str) -> float:
    return gemmi.Element(symbol).covalent_r


def _check_overlap(crystal: Crystal, start: np.ndarray, end: np.ndarray) -> None:
    site_occupancies = np.bincount(start, crystal.occupancies[end])
    if site_occupancies.max() > MAX_SITE_OCCUPANCY:
        symbol = crystal.symbols[site_occupancies.argmax()]
        raise InputError(
            f"Atoms overlap: a site of {symbol} is filled {site_occupancies.max():.3g} times."
        )


def _compute_prdf(bonds: _Bonds) -> np.ndarray:
    """Compute the partial radial distribution function with linear binning."""
    bin_position = np.clip(bonds.length / BIN_WIDTH, FIRST_BIN, BIN_COUNT)
    lower_bin = bin_position.astype(np.intp)
    upper_weight = (bin_position - lower_bin) * bonds.occupancy
    width = BIN_COUNT + 2
    flat_index, size = bonds.start * width + lower_bin, bonds.atom_count * width
    counts = np.bincount(flat_index, bonds.occupancy - upper_weight, size)
    counts += np.bincount(flat_index + 1, upper_weight, size)
    return counts.reshape(-1, width)[:, FIRST_BIN:BIN_COUNT]


def _compute_grdf(bonds: _Bonds) -> np.ndarray:
    """Sum cos(nπr/R) (1 + cos(πr/R))/2 over neighbors, by the Chebyshev recurrence."""
    cosine = np.cos(bonds.length * (np.pi / CUTOFF))
    terms = np.empty((GRDF_TERM_COUNT, len(cosine)))
    terms[0] = bonds.occupancy * (1 + cosine) / 2
    terms[1] = terms[0] * cosine
    double_cosine = 2 * cosine
    for order in range(2, GRDF_TERM_COUNT):
        np.subtract(double_cosine * terms[order - 1], terms[order - 2], out=terms[order])
    return _sum_by_atom(terms, bonds.start, bonds.atom_count)


def _describe_first_shell(bonds: _Bonds) -> np.ndarray:
    """Compute Steinhardt's Q_l, the coordination number and the shortest bond of each atom."""
    shortest = np.full(bonds.atom_count, CUTOFF)
    np.minimum.at(shortest, bonds.start, bonds.length)
    inner, outer = FIRST_SHELL
    taper = (bonds.length / shortest[bonds.start] - inner) / (outer - inner)
    shell_indices = np.flatnonzero(taper < 1)
    start = bonds.start[shell_indices]
    weight = bonds.occupancy[shell_indices] * (1 + np.cos(np.pi * taper[shell_indices].clip(0))) / 2
    direction = bonds.vector[shell_indices] / bonds.length[shell_indices, None]

    # Every ordered pair of bonds that start from one atom.
    bond_counts = np.bincount(start)[start]
    first = np.repeat(np.arange(len(start)), bond_counts)
    offsets = np.cumsum(bond_counts) - bond_counts - np.searchsorted(start, start)
    second = np.arange(len(first)) - offsets[first]
    cosine = np.einsum("ij,ij->i", direction[first], direction[second])
    legendre = np.polynomial.legendre.legvander(cosine, MAX_DEGREE).T[1:]
    squares = _sum_by_atom(
        legendre * (weight[first] * weight[second]), start[first], bonds.atom_count
    )
    coordination = np.bincount(start, weight, bonds.atom_count)
    order = np.sqrt(squares.clip(0)) / coordination.clip(_EPSILON)[:, None]
    return np.column_stack([order, coordination, shortest])


def _sum_by_atom(terms: np.ndarray, start: np.ndarray, atom_count: int) -> np.ndarray:
    sums = np.zeros((atom_count, len(terms)))
    present = np.flatnonzero(np.bincount(start))
    sums[present] = np.add.reduceat(terms, np.searchsorted(start, present), axis=1).T
    return sums
