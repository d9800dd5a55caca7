"""Lattice symmetry of a unit cell."""

import math

from curator.chemistry.space_groups import CRYSTAL_SYSTEMS

# The proper rotations of each system's least symmetric lattice.
_ROTATION_COUNTS = dict(zip(CRYSTAL_SYSTEMS, (1, 2, 4, 8, 6, 12, 24), strict=True))
_MAX_OBLIQUITY = 0.5  # degrees by which an axis may miss its ideal direction
_MAX_ASPECT_RATIO = 1000  # longest over shortest edge; a more elongated cell is not evaluated

type Triple = tuple[float, float, float]


def has_symmetry(lengths: Triple, angles: Triple, system: str) -> bool | None:
    """Return whether the cell's lattice has the symmetry of `system`; None for an invalid cell.

    Primitive and conventional cells of one lattice give the same result.

    >>> has_symmetry((4, 4, 4), (60, 60, 60), "cubic")
    True
    """
    import gemmi

    is_degenerate = not 2 * max(angles) + 1 < sum(angles) < 359
    if is_degenerate or not 0 < max(lengths) < _MAX_ASPECT_RATIO * min(lengths) < math.inf:
        return None
    a, b, c = (length / min(lengths) for length in lengths)
    cell = gemmi.UnitCell(a, b, c, *angles)
    rotations = gemmi.find_lattice_symmetry(cell, "P", _MAX_OBLIQUITY).sym_ops
    return len(rotations) >= _ROTATION_COUNTS[system]
