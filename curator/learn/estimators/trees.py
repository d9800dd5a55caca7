"""Decision trees as plain arrays, since scikit-learn's own layout changes between releases."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

LEAF = -1
_STEPS_PER_COMPACTION = 4
_PATHS_PER_BATCH = 30_000


@dataclass
class TreeRegressor:
    """The mean of some trees. Their nodes are concatenated, and `roots` indexes each first one."""

    roots: np.ndarray
    children: np.ndarray  # left and right of each node; LEAF in a leaf
    features: np.ndarray
    thresholds: np.ndarray
    values: np.ndarray  # a row for each node: the prediction, or each class's fraction

    @classmethod
    def from_states(cls, states: Sequence[Mapping[str, Any]], *extra_fields: Any) -> Self:
        """Build from the pickled states of scikit-learn's `Tree` objects."""
        counts = [len(state["nodes"]) for state in states]
        roots = np.cumsum([0, *counts[:-1]])
        nodes = np.concatenate([state["nodes"] for state in states])
        children = np.column_stack([nodes["left_child"], nodes["right_child"]])
        children = np.where(children == LEAF, LEAF, children + np.repeat(roots, counts)[:, None])
        values = np.concatenate([state["values"][:, 0] for state in states])
        features, thresholds = nodes["feature"].astype(np.int32), nodes["threshold"].copy()
        return cls(roots, children.astype(np.int32), features, thresholds, values, *extra_fields)

    def get_leaf_values(self, rows: np.ndarray) -> np.ndarray:
        """Return rows x trees x outputs."""
        cells = rows.astype(np.float32, order="C").ravel()  # scikit-learn splits in this precision
        row_offsets = np.arange(len(rows)) * rows.shape[1]
        # A few trees at a time, so that their nodes and the paths stay in the CPU's cache.
        batch_count = min(len(rows) * len(self.roots) // _PATHS_PER_BATCH + 1, len(self.roots))
        leaves = [
            self._find_leaves(cells, np.tile(row_offsets, len(roots)), roots.repeat(len(rows)))
            for roots in np.array_split(self.roots, batch_count)
        ]
        return self.values[np.concatenate(leaves).reshape(len(self.roots), -1).T.copy()]

    def _find_leaves(self, cells: np.ndarray, offsets: np.ndarray, nodes: np.ndarray) -> np.ndarray:
        """Follow each of `nodes` to its leaf, for the row that starts at its offset in `cells`."""
        is_leaf, children, features = self._traversal_arrays
        active, current = np.arange(len(nodes)), nodes
        for _ in range(len(children)):  # bounded, so that a damaged file cannot loop
            for _ in range(_STEPS_PER_COMPACTION):
                values = cells.take(offsets + features.take(current))
                current = children.take(2 * current + (values > self.thresholds.take(current)))
            nodes[active] = current
            unfinished = np.flatnonzero(~is_leaf.take(current))
            if not len(unfinished):
                break
            active, current, offsets = active[unfinished], current[unfinished], offsets[unfinished]
        return nodes

    @cached_property
    def _traversal_arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A leaf is its own child here, so finished paths need not be removed after every step."""
        is_leaf = self.children[:, 0] == LEAF
        children = np.where(is_leaf[:, None], np.arange(len(is_leaf))[:, None], self.children)
        return is_leaf, children, np.where(is_leaf, 0, self.features).astype(np.intp)

    def predict(self, rows: np.ndarray) -> np.ndarray:
        return self.get_leaf_values(rows).mean(axis=1)[:, 0]


@dataclass
class TreeClassifier(TreeRegressor):
    """The mean class fractions of some trees."""

    classes_: np.ndarray

    def predict_proba(self, rows: np.ndarray) -> np.ndarray:
        return self.get_leaf_values(rows).mean(axis=1)

    def predict(self, rows: np.ndarray) -> np.ndarray:
        return self.classes_[self.predict_proba(rows).argmax(axis=1)]


def convert_trees(attributes: Mapping[str, Any]) -> TreeRegressor:
    """Convert the attributes of a fitted scikit-learn tree or forest, live or from format 1."""
    members = attributes.get("estimators_", [attributes])
    trees = [
        (member if isinstance(member, Mapping) else vars(member))["tree_"] for member in members
    ]
    states = [tree if isinstance(tree, Mapping) else tree.__getstate__() for tree in trees]
    if "classes_" in attributes:
        return TreeClassifier.from_states(states, attributes["classes_"])
    return TreeRegressor.from_states(states)
