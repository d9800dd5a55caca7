"""Composition encodings: stateless mappings from formulas to named features."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from curator.chemistry import Formula, build_composition_matrix, parse_formula_column
from curator.chemistry.elements import SYMBOLS, get_element_table
from curator.errors import InputError, suggest_nearest_choice
from curator.learn.features.descriptors import compute_descriptors
from curator.learn.features.moments import compute_composition_moments, split_by_atom_count

PROPERTIES = (
    *("molar_volume", "density", "atomic_weight", "atomic_volume", "atomic_number"),
    *("mendeleev_number", "column", "row", "block", "group"),
    *("s_valence", "p_valence", "d_valence", "f_valence", "valence"),
)
STATISTICS = ("min", "max", "range", "mean", "std")
_MAX_EXAMPLE_COUNT = 3
_FRACTION_DECIMALS = 9  # atomic fractions that agree to this many decimals are equal


@dataclass(frozen=True)
class Compositions:
    """The distinct formulas of a column, and which of them each row holds."""

    formulas: list[Formula]
    codes: np.ndarray
    symbols: list[str]
    amounts: np.ndarray  # formulas x symbols; zeros for a formula that was refused

    @classmethod
    def from_texts(
        cls,
        texts: Sequence[str] | pd.Series,
        aliases: Mapping[str, str] | None = None,
        header: str = "",
    ) -> Compositions:
        """Parse a column of formulas; `header` may state the basis of its percentages."""
        codes, distinct = pd.factorize(np.asarray(texts, dtype=object))
        formulas = parse_formula_column(list(map(str, distinct)), aliases=aliases, header=header)
        formulas = [
            _reject_unknown_ratio(formula) if formula.unknown_ratio else formula
            for formula in formulas
        ]
        return cls(formulas, codes, *build_composition_matrix(formulas))

    @property
    def is_rejected(self) -> np.ndarray:
        """Whether each row has no composition."""
        return (self.amounts.sum(axis=1) == 0)[self.codes]

    def get_rejections(self) -> dict[int, str]:
        """Return the rejection message of each row without a composition, by row index."""
        rejected_indices = np.flatnonzero(self.is_rejected)
        return {int(index): self.formulas[self.codes[index]].message for index in rejected_indices}

    def describe_assumptions(self) -> str:
        """Describe the formulas that were repaired or parsed under an assumption; "" if none."""
        examples = defaultdict(list)
        for formula in self.formulas:
            if formula.guessed and formula.corrected:
                repair = f"{formula.text} as {formula.corrected}"
                examples["Read with the likeliest repair"].append(repair)
            elif formula.warning:
                hint = f" (did you mean {formula.suggestion}?)" if formula.suggestion else ""
                examples["Doubtful, and read as written"].append(formula.text + hint)
            if formula.assumption:
                examples[formula.assumption.removesuffix(".")].append(formula.text)
            if formula.parts:
                examples["No ratio is stated, so the parts are added as written"].append(
                    formula.text
                )
        return " ".join(f"{title}: {_format_examples(texts)}." for title, texts in examples.items())

    def compute_material_codes(self) -> np.ndarray:
        """Return a code per row, equal for equal atomic fractions: Fe2O3, O3Fe2 and Fe4O6."""
        return factorize_rows(normalize_amounts(self.amounts).round(_FRACTION_DECIMALS))[self.codes]


def _reject_unknown_ratio(formula: Formula) -> Formula:
    """Reject `formula`: summing its components would count a trace dopant as a main element."""
    detail = formula.unknown_ratio or ""
    return Formula(formula.text, verdict="rejected", reason="no_fixed_formula", detail=detail)


def _format_examples(texts: Sequence[str]) -> str:
    omitted_count = len(texts) - _MAX_EXAMPLE_COUNT
    more = f" and {omitted_count:,} more" if omitted_count > 0 else ""
    return ", ".join(texts[:_MAX_EXAMPLE_COUNT]) + more


def factorize_rows(values: np.ndarray) -> np.ndarray:
    """Number the distinct rows of a matrix in order of appearance."""
    keys = np.zeros(len(values), np.uint64)
    for column in values.T:
        keys = pd.util.hash_array(keys ^ (column + 0.0).view(np.uint64))
    return pd.factorize(keys)[0]


def normalize_amounts(amounts: np.ndarray) -> np.ndarray:
    """Convert each row of amounts to atomic fractions."""
    totals = amounts.sum(axis=1, keepdims=True)
    return amounts / np.where(totals > 0, totals, 1)


def compute_property_statistics(symbols: list[str], amounts: np.ndarray) -> pd.DataFrame:
    """Compute STATISTICS of PROPERTIES over each compound's atoms, skipping unknown values."""
    properties = _get_properties(symbols)
    statistics = np.full((len(PROPERTIES), len(STATISTICS), len(amounts)), np.nan)
    is_present = amounts > 0
    # Compounds with equally many elements make a dense block: property x element x compound.
    for rows in split_by_atom_count(is_present.sum(axis=1), len(PROPERTIES)):
        elements = np.nonzero(is_present[rows])[1].reshape(len(rows), -1).T
        values = properties.T.take(elements, axis=1)
        statistics[:, :, rows] = _compute_block_statistics(values, amounts[rows, elements])
    names = [f"{statistic}_{name}" for name in PROPERTIES for statistic in STATISTICS]
    return pd.DataFrame(statistics.reshape(len(names), -1).T, columns=names, copy=False)


@np.errstate(invalid="ignore")
def _compute_block_statistics(values: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    low, high = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    weights = ~np.isnan(values) * amounts
    weights /= weights.sum(axis=1, keepdims=True)
    excess = np.fmax(values - low[:, None], 0)
    mean = np.einsum("pec,pec->pc", weights, excess)
    excess -= mean[:, None]
    std = np.sqrt(np.einsum("pec,pec,pec->pc", weights, excess, excess))
    return np.stack([low, high, high - low, low + mean, std], axis=1)


def _get_properties(symbols: list[str]) -> np.ndarray:
    return get_element_table(PROPERTIES)[[SYMBOLS.index(symbol) for symbol in symbols]]


@dataclass(frozen=True)
class Encoding:
    """`per_element` gives a column for each element, and `describe` any further columns."""

    per_element: Callable[[np.ndarray], np.ndarray] | None = None
    describe: Callable[[list[str], np.ndarray, bool], pd.DataFrame] | None = None

    def encode_compositions(
        self,
        compositions: Compositions,
        elements: Sequence[str],
        fractions: bool = False,
        covariances: bool = False,
    ) -> pd.DataFrame:
        """Encode each distinct formula. Only `elements` get columns; descriptors use all."""
        symbols, amounts = compositions.symbols, compositions.amounts
        names = list(elements) if self.per_element else []
        descriptors = self.describe(symbols, amounts, covariances) if self.describe else None
        names += [] if descriptors is None else list(descriptors.columns)
        values = np.zeros((len(amounts), len(names)))
        if self.per_element:
            rows, symbol_indices = np.nonzero(amounts > 0)
            columns = pd.Index(elements).get_indexer(symbols)[symbol_indices]
            cells = self.per_element(
                (normalize_amounts(amounts) if fractions else amounts)[rows, symbol_indices]
            )
            values[rows[columns >= 0], columns[columns >= 0]] = cells[columns >= 0]
        if descriptors is not None:
            values[:, -descriptors.shape[1] :] = descriptors
        return pd.DataFrame(values, columns=names, copy=False)


ENCODINGS = {
    "onehot": Encoding(np.sign),
    "mendeleev": Encoding(np.asarray),
    "mendeleev+": Encoding(
        np.asarray, lambda symbols, amounts, _: compute_property_statistics(symbols, amounts)
    ),
    "moments": Encoding(describe=compute_composition_moments),
    "descriptors": Encoding(
        np.asarray, lambda symbols, amounts, _: compute_descriptors(symbols, amounts)
    ),
}


def get_encoding(name: str) -> Encoding:
    if name not in ENCODINGS:
        raise InputError(
            f"There is no encoding `{name}`.", suggest_nearest_choice(str(name), ENCODINGS)
        )
    return ENCODINGS[name]


def describe_unknown_properties(encoding: str, symbols: list[str]) -> str:
    """Describe the properties that `encoding` needs and `symbols` lack; "" if none."""
    unknown = np.isnan(_get_properties(symbols))
    if encoding != "mendeleev+" or not unknown.any():
        return ""
    details = "; ".join(
        f"{name.replace('_', ' ')} of {', '.join(np.compress(is_unknown, symbols))}"
        for name, is_unknown in zip(PROPERTIES, unknown.T, strict=True)
        if is_unknown.any()
    )
    return f"Not known: {details}. Those statistics are taken over a compound's other elements."
