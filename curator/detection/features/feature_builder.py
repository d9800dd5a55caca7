"""Convert rows to the arrays that the predictors read, and describe the features."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from curator.detection.equations.equation import Equation
from curator.detection.features.compositions import CompositionFeatures, Quantity
from curator.detection.features.groupings import Grouping
from curator.detection.features.rows import FeatureBatch, RowBatch
from curator.detection.features.scales import AsinhScale

MAX_MAGNITUDE = 1e60  # so that no product of a few cells overflows
NOISE_RATIO = 1e-9  # magnitude relative to the median below which a value may be rounding noise
NOISE_GAP = 1e4  # least ratio between the noise and the next larger magnitude
MIN_NOISE_COUNT = 5  # cells; fewer tiny values may be entry errors


class PredictionSource(NamedTuple):
    """What a prediction is based on: a description and the feature columns that it reads."""

    description: str
    columns: tuple[int, ...] = ()
    hides_sign: bool = False
    rows: np.ndarray | None = None
    """For each row, the most influential training rows, padded with negative indices."""
    is_estimate: bool = False
    """Whether the prediction is only a typical value and cannot be exact."""
    is_equation: bool = False


class FeatureBuilder:
    """Fits scales and composition features on a sample, and applies them to any rows."""

    def __init__(self, sample: RowBatch, numbers: Sequence[str], texts: Sequence[str]) -> None:
        self.column_count, self.positions = len(numbers), sample.positions
        self.compositions = CompositionFeatures(sample, texts)
        quantities = list(self.compositions.iter_quantities(sample))
        self.names = [
            *numbers,
            *(quantity.name for quantity in quantities),
            "its place in the table",
        ]
        self.formula_size_indices = [
            index
            for index, quantity in enumerate(quantities, len(numbers))
            if quantity.is_formula_size
        ]
        self.key_names = [
            *texts,
            *(f"elements in {texts[index]}" for index in self.compositions.axes),
        ]
        self.embedding_sizes = [axes.shape[1] for axes in self.compositions.axes.values()]
        values = _stack_values(sample, quantities)
        self.noise_floors = np.array([_estimate_noise_floor(column) for column in values.T])
        self.scales = [AsinhScale.fit(column) for column in self._zero_noise(values).T]

    def build_features(self, rows: RowBatch) -> FeatureBatch:
        values = self._zero_noise(
            _stack_values(rows, list(self.compositions.iter_quantities(rows)))
        )
        scores = AsinhScale.from_scales(self.scales).transform(values)
        hashes = [
            np.array([*map(_hash_text, text.distinct)], np.int64)[text.codes] for text in rows.texts
        ]
        keys = np.array([*hashes, *self.compositions.hash_element_sets(rows)], np.int64)
        index = np.minimum(np.searchsorted(self.positions, rows.positions), len(self.positions) - 1)
        train_indices = np.where(self.positions[index] == rows.positions, index, -1)
        embeddings = self.compositions.compute_embeddings(rows)
        return FeatureBatch(
            values, scores, keys.reshape(-1, len(rows)).T, embeddings, train_indices
        )

    def _zero_noise(self, values: np.ndarray) -> np.ndarray:
        """Set the computed zeros in `values` to 0, in place."""
        values[np.abs(values) < self.noise_floors] = 0
        return values

    def describe_column(self, index: int) -> PredictionSource:
        return PredictionSource(self.names[index], (index,))

    def describe_grouping(self, grouping: Grouping) -> PredictionSource:
        shared = [self.key_names[index] for index in grouping.texts]
        shared += [self.names[index] for index in grouping.numbers]
        description = (
            f"rows with the same {' and '.join(shared)}" if shared else "the rows around it"
        )
        return PredictionSource(description, grouping.numbers)

    def describe_series(self, grouping: Grouping, axis_column: int) -> PredictionSource:
        group_description = self.describe_grouping(grouping).description
        if axis_column < 0:
            return PredictionSource(f"the trend in {group_description}")
        return PredictionSource(
            f"the trend along {self.names[axis_column]} in {group_description}", (axis_column,)
        )

    def describe_equation(self, equation: Equation) -> PredictionSource:
        text = equation.typeset(self.names)
        return PredictionSource(
            f"{text}, which other rows obey", equation.columns, is_equation=True
        )


def _stack_values(rows: RowBatch, quantities: list[Quantity]) -> np.ndarray:
    parts = [rows.numbers, *(quantity.values for quantity in quantities), rows.positions]
    values = np.ascontiguousarray(np.column_stack(parts), float)
    values[np.abs(values) < 1 / MAX_MAGNITUDE] = 0
    return values.clip(-MAX_MAGNITUDE, MAX_MAGNITUDE, out=values)


def _estimate_noise_floor(values: np.ndarray) -> float:
    """Return the magnitude below which a value is a computed zero, such as 1e-12."""
    magnitudes = np.sort(np.abs(values[np.abs(values) > 0]))
    lower = magnitudes[: len(magnitudes) // 2 + 1]
    gaps = (lower[1:] > NOISE_GAP * lower[:-1]) & (lower[:-1] < NOISE_RATIO * lower[-1:])
    floor = 100 * lower[:-1][gaps].max(initial=0)
    return float(floor) if (np.abs(values) < floor).sum() >= MIN_NOISE_COUNT else 0.0


def _hash_text(text: str) -> int:
    digest = blake2b(text.encode(errors="replace"), digest_size=7).digest()
    return int.from_bytes(digest) if text else 0
