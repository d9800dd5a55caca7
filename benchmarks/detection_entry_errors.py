"""Injection of entry errors into a table."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd


class Cell(NamedTuple):
    value: float
    column: np.ndarray
    above: float
    beside: float


class InjectedError(NamedTuple):
    kind: str
    true_value: float


ErrorGenerator = Callable[[Cell, np.random.Generator], float]


def _make_text_error(edit: Callable[[str, int], str]) -> ErrorGenerator:
    """Return a generator that applies `edit` at the first or second significant digit."""

    def generate_error(cell: Cell, rng: np.random.Generator) -> float:
        text = np.format_float_positional(cell.value, trim="-")
        first = len(text) - len(text.lstrip("-0."))
        digit_indices = [index for index in range(first, len(text)) if text[index].isdigit()][:2]
        return (
            pd.to_numeric(edit(text, rng.choice(digit_indices)), "coerce")
            if digit_indices
            else np.nan
        )

    return generate_error


def _make_factor_error(*factors: float) -> ErrorGenerator:
    return lambda cell, rng: cell.value * rng.choice(factors) ** rng.choice([-1.0, 1.0])


CATALOGED_ERRORS: dict[str, ErrorGenerator] = {
    "power of ten": _make_factor_error(10, 100, 1000),
    "sign": _make_factor_error(-1),
    "amount per cell": _make_factor_error(2, 3, 4),
    "unit conversion": _make_factor_error(96.485, 4.184, 6.89476, 1.88973),
    "kelvins and Celsius": lambda cell, rng: cell.value + rng.choice([-273.15, 273.15]),
    "lost digit": _make_text_error(lambda text, index: text[:index] + text[index + 1 :]),
    "doubled digit": _make_text_error(lambda text, index: text[: index + 1] + text[index:]),
    "placeholder": lambda _, rng: rng.choice([0, -1, 9999, -99]),
    "cell above": lambda cell, _: cell.above,
    "cell beside": lambda cell, _: cell.beside,
}
UNCATALOGED_ERRORS: dict[str, ErrorGenerator] = {
    "other conversion": _make_factor_error(2.54, 14.504, 133.32, 1.602, 8.314),
    "baseline shift": lambda cell, rng: cell.value + rng.uniform(-4, 4) * np.nanstd(cell.column),
    "square": lambda cell, _: cell.value**2,
    "logarithm": lambda cell, _: np.log(abs(cell.value)) if cell.value else np.nan,
    "two cells added": lambda cell, _: cell.value + cell.beside,
    "stray digit": _make_text_error(lambda text, index: f"{text[:index]}7{text[index:]}"),
    "guess within the range": lambda cell, rng: rng.uniform(*np.nanquantile(cell.column, [0, 1])),
}
ERROR_GENERATORS = CATALOGED_ERRORS | UNCATALOGED_ERRORS


def inject_errors(numbers: pd.DataFrame, fraction: float, seed: int) -> tuple[pd.DataFrame, dict]:
    """Corrupt one cell in `fraction` of the rows, by at least a quarter of its column's IQR.

    Returns the corrupted numbers, and the errors by (row index, header).
    """
    rng = np.random.default_rng(seed)
    values, corrupted, injected = numbers.to_numpy(), numbers.copy(), {}
    spreads = numbers.quantile(0.75) - numbers.quantile(0.25)
    min_shifts = spreads.where(spreads > 0, numbers.std()).to_numpy() / 4
    for row in rng.choice(
        len(values), max(5, round(fraction * len(values))), replace=False
    ).tolist():
        for _ in range(100):
            index, kind = rng.integers(values.shape[1]), str(rng.choice(list(ERROR_GENERATORS)))
            cell = Cell(
                values[row, index],
                values[:, index],
                values[row - 1, index],
                values[row, abs(index - 1) % len(min_shifts)],
            )
            wrong_value = ERROR_GENERATORS[kind](cell, rng) if np.isfinite(cell.value) else np.nan
            if abs(wrong_value - cell.value) >= min_shifts[index]:
                corrupted.iloc[row, index] = float(f"{wrong_value:.10g}")
                injected[row, numbers.columns[index]] = InjectedError(kind, cell.value)
                break
    return corrupted, injected
