"""Vectorized assignment of oxidation states, for the `descriptors` encoding.

Stored models depend on the result, so this does not share the tables of `chemistry.balance`,
which follow what the checks need.
"""

from functools import cache
from itertools import product

import numpy as np

from curator.chemistry.elements import SYMBOLS

# Each element's usual states, the most common first. The other elements are trivalent.
_USUAL_STATES = {
    (0,): "He Ne Ar Kr Rn",
    (1,): "Li Na K Rb Cs Fr Ag",
    (2,): "Be Mg Ca Sr Ba Ra Zn Cd",
    (4,): "Zr Hf Th",
    (-1,): "F",
    (-2,): "O",
    (1, -1): "H",
    (1, 2): "Cu",
    (2, 1): "Hg",
    (1, 3): "Tl Au",
    (3, 1): "In",
    (2, 3): "Co Ni Eu Yb",
    (3, 2): "Fe Sm Ga",
    (3, 4): "Ce Rh Ir Pu",
    (4, 3): "Ti Ru Os",
    (2, 4): "Pb Pd Pt",
    (2, 3, 4): "Mn",
    (3, 6, 2): "Cr",
    (5, 3, 4): "V Nb Ta",
    (6, 4, 5): "Mo W U",
    (7, 4, 3): "Re Tc",
    (4, 2, -4): "Sn Ge",
    (4, -4): "C Si",
    (-3, 5, 3): "N P As",
    (3, -3, 5): "Sb Bi",
    (-2, 6, 4, -1): "S",
    (-2, 4, 6, -1): "Se Te",
    (-1, 5, 7): "Cl Br I",
    (2, 4, 6): "Xe",
}
_DEFAULT_STATES = (3,)
MAX_STATE_COUNT = 4
MAX_VARIED_ELEMENT_COUNT = 4  # the most abundant with a choice; the others keep their first state
RANK_COST = 0.01  # of each step down an element's list, in units of relative imbalance
_BLOCK_ROW_COUNT = 2000  # compounds whose combinations are held at a time


@cache
def get_state_table() -> np.ndarray:
    """Return elements x MAX_STATE_COUNT usual states, padded with each element's first one."""
    states = {symbol: key for key, names in _USUAL_STATES.items() for symbol in names.split()}
    rows = (states.get(symbol, _DEFAULT_STATES) for symbol in SYMBOLS)
    return np.array([[*row, *row[:1] * (MAX_STATE_COUNT - len(row))] for row in rows], float)


def assign_oxidation_states(
    elements: np.ndarray, fractions: np.ndarray, is_most_electronegative: np.ndarray
) -> np.ndarray:
    """Return the usual states that come nearest to neutrality; all are compounds x elements.

    `elements` indexes SYMBOLS. The most electronegative element is an anion if it can be one.
    """
    candidates = get_state_table()[elements]
    lowest = candidates.min(axis=2, keepdims=True)
    must_be_anion = is_most_electronegative[:, :, None] & (lowest < 0)
    candidates = np.where(must_be_anion & (candidates > 0), lowest, candidates)
    has_choice = np.ptp(candidates, axis=2) > 0
    varied = np.argsort(-fractions * has_choice, axis=1, kind="stable")
    varied = varied[:, :MAX_VARIED_ELEMENT_COUNT]
    ranks = np.array(list(product(range(MAX_STATE_COUNT), repeat=varied.shape[1])))
    states = candidates[:, :, 0].copy()
    for start in range(0, len(states), _BLOCK_ROW_COUNT):
        rows = np.arange(start, min(start + _BLOCK_ROW_COUNT, len(states)))[:, None]
        columns = varied[rows[:, 0]]
        options = candidates[rows, columns]
        changes = (options - options[:, :, :1]) * fractions[rows, columns][:, :, None]
        charges = (states * fractions)[rows[:, 0]]
        net = charges.sum(axis=1, keepdims=True) + sum(
            changes[:, index, rank] for index, rank in enumerate(ranks.T)
        )
        imbalance = np.abs(net) / np.abs(charges).sum(axis=1, keepdims=True).clip(min=1)
        best = ranks[(imbalance + RANK_COST * ranks.sum(axis=1)).round(9).argmin(axis=1)]
        states[rows, columns] = np.take_along_axis(options, best[:, :, None], axis=2)[:, :, 0]
    return states
