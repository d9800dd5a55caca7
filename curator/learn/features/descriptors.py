"""The `descriptors` encoding: element statistics, stoichiometry, ions and alloy parameters.

Every feature depends on atomic fractions alone, and none is ever missing. Stored models depend
on the values, so a changed formula needs a new encoding.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files

import numpy as np
import pandas as pd
from scipy.special import entr

from curator.chemistry.elements import SYMBOLS, get_element_table
from curator.learn.features.moments import split_by_atom_count
from curator.learn.features.oxidation import assign_oxidation_states

_SHARED_PROPERTIES = (
    *("atomic_number", "mendeleev_number", "row", "group", "electronegativity", "melting_point"),
    *("ionization_energy", "electron_affinity", "s_valence", "p_valence", "d_valence"),
    *("f_valence", "valence", "thermal_conductivity"),
)
STATISTIC_PROPERTIES = (
    *_SHARED_PROPERTIES,
    *("covalent_radius", "polarizability", "elemental_gap", "elemental_moment"),
    *("elemental_volume", "elemental_energy", "elemental_space_group", "group_order"),
    *("unfilled", "p_unfilled", "d_unfilled", "orbital_radius", "outer_electrons"),
)
ION_PROPERTIES = (
    *("electronegativity", "mendeleev_number", "row", "group", "covalent_radius"),
    *("s_energy", "frontier_energy", "ionization_energy"),
)
NORM_ORDERS = (2, 3, 7)
MAX_FORMULA_UNIT = 60  # atoms; a composition that needs more is taken as non-stoichiometric
_INTEGER_TOLERANCE = 1e-6
_FRACTION_DECIMALS = 12  # so that rounding errors do not break ties between equal fractions
_MIEDEMA_Q_OVER_P = 9.4  # V² per (density unit)^(2/3)
_MIEDEMA_P = (10.7, 12.35, 14.2)  # for pairs with 0, 1 and 2 transition metals
_PAULING_IONICITY_SCALE = 4  # ionic character is 1 - exp(-Δχ² / 4)

type Features = Iterator[tuple[str, np.ndarray]]


@cache
def _get_element_data() -> dict[str, np.ndarray]:
    """Return each property for all SYMBOLS, with the median in place of an unknown value."""
    with files(__package__).joinpath("descriptor_data.csv").open(encoding="utf-8") as file:
        table = pd.read_csv(file, comment="#", index_col="symbol")
    names = [*_SHARED_PROPERTIES, "block"]
    table[names] = get_element_table(names)
    group, block = table["group"], table["block"]
    table["thermal_conductivity"] = np.log(table["thermal_conductivity"])
    table["outer_electrons"] = group.where(group < 12, group - 10)
    table["is_transition_metal"] = group.between(3, 11).astype(float)
    table["frontier_energy"] = (
        table["s_energy"].mask(block == 1, table["p_energy"]).mask(block == 2, table["d_energy"])
    )
    table["packing_radius"] = table["packing_radius"].fillna(table["covalent_radius"])
    return {name: column.fillna(column.median()).to_numpy() for name, column in table.items()}


def compute_descriptors(symbols: Sequence[str], amounts: np.ndarray) -> pd.DataFrame:
    """Compute the descriptors of each row of `amounts` (compounds x symbols)."""
    element_indices = np.array([SYMBOLS.index(symbol) for symbol in symbols], int)
    order = np.argsort(element_indices)
    amounts, element_indices = amounts[:, order], element_indices[order]
    names = [name for name, _ in _describe_block(np.zeros((1, 1), int), np.ones((1, 1)))]
    features, is_present = np.full((len(amounts), len(names)), np.nan), amounts > 0
    for rows in split_by_atom_count(is_present.sum(axis=1), len(ION_PROPERTIES)):
        columns = np.nonzero(is_present[rows])[1].reshape(len(rows), -1)
        block = amounts[rows[:, None], columns]
        fractions = (block / block.sum(axis=1, keepdims=True)).round(_FRACTION_DECIMALS)
        described = _describe_block(element_indices[columns], fractions)
        features[rows] = np.column_stack([values for _, values in described])
    return pd.DataFrame(features, columns=names, copy=False)


def _describe_block(elements: np.ndarray, fractions: np.ndarray) -> Features:
    """Describe compounds with equally many elements; both arguments are compounds x elements."""
    properties = {name: values[elements] for name, values in _get_element_data().items()}
    yield from _describe_statistics(properties, fractions)
    yield from _describe_stoichiometry(properties, fractions)
    yield from _describe_pairs(properties, fractions)
    yield from _describe_ions(properties, fractions, elements)


def _compute_mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return each row's weighted mean, or 0 where it has no weight."""
    totals = weights.sum(axis=1)
    return (values * weights).sum(axis=1) / np.where(totals > 0, totals, 1)


def _describe_statistics(properties: dict[str, np.ndarray], fractions: np.ndarray) -> Features:
    is_major = fractions == fractions.max(axis=1, keepdims=True)
    for name in STATISTIC_PROPERTIES:
        values = properties[name]
        mean = _compute_mean(values, fractions)
        yield f"mean_{name}", mean
        yield f"deviation_{name}", _compute_mean(np.abs(values - mean[:, None]), fractions)
        yield f"min_{name}", values.min(axis=1)
        yield f"max_{name}", values.max(axis=1)
        if name in ION_PROPERTIES:
            yield f"range_{name}", np.ptp(values, axis=1)
            yield f"major_{name}", _compute_mean(values, is_major)


def _describe_stoichiometry(properties: dict[str, np.ndarray], fractions: np.ndarray) -> Features:
    yield "element_count", np.full(len(fractions), fractions.shape[1])
    for order in NORM_ORDERS:
        yield f"norm_{order}", np.linalg.norm(fractions, order, axis=1)
    yield "min_fraction", fractions.min(axis=1)
    yield "mixing_entropy", entr(fractions).sum(axis=1)
    electrons = properties["valence"] * fractions
    for block, kind in enumerate("spdf"):
        orbital_fractions = properties[f"{kind}_valence"] / properties["valence"].clip(min=1)
        yield f"{kind}_electron_fraction", _compute_mean(orbital_fractions, electrons)
        yield f"{kind}_block_fraction", _compute_mean(properties["block"] == block, fractions)
    counts = fractions[:, :, None] * np.arange(1, MAX_FORMULA_UNIT + 1)
    is_whole = (np.abs(counts - counts.round()) < _INTEGER_TOLERANCE).all(axis=1)
    atom_count = np.where(is_whole.any(axis=1), is_whole.argmax(axis=1) + 1, 0)
    yield "formula_unit_size", np.log(np.where(atom_count, atom_count, 2 * MAX_FORMULA_UNIT))
    electron_count = _compute_mean(properties["outer_electrons"], fractions) * atom_count
    yield "odd_electron_count", np.where(atom_count, electron_count.round() % 2, 1 / 2)


def _describe_pairs(properties: dict[str, np.ndarray], fractions: np.ndarray) -> Features:
    """Yield ionicity, size mismatch and the enthalpy of mixing in Miedema's model."""

    def combine(operation: np.ufunc, values: np.ndarray) -> np.ndarray:
        return operation(values[:, :, None], values[:, None, :]).reshape(len(values), -1)

    weights = combine(np.multiply, fractions)
    difference = combine(np.subtract, properties["electronegativity"])
    ionicity = 1 - np.exp(-(difference**2) / _PAULING_IONICITY_SCALE)
    yield "mean_ionicity", _compute_mean(ionicity, weights)
    yield "max_ionicity", ionicity.max(axis=1)
    radii = properties["packing_radius"]
    mismatch = radii / _compute_mean(radii, fractions)[:, None] - 1
    yield "size_mismatch", np.sqrt(_compute_mean(mismatch**2, fractions))
    yield "size_skew", np.cbrt(_compute_mean(mismatch**3, fractions).round(_FRACTION_DECIMALS))
    yield "min_relative_size", mismatch.min(axis=1)
    yield "max_relative_size", mismatch.max(axis=1)
    density = np.cbrt(properties["miedema_density"])
    transition_count = combine(np.add, properties["is_transition_metal"]).astype(int)
    interaction = (
        _MIEDEMA_Q_OVER_P * combine(np.subtract, density) ** 2
        - combine(np.subtract, properties["miedema_potential"]) ** 2
        - combine(np.multiply, properties["miedema_hybridization"]) * (transition_count == 1)
    )
    enthalpy = (
        np.take(_MIEDEMA_P, transition_count)
        * interaction
        * combine(np.add, np.cbrt(properties["miedema_volume"]) ** 2)
        / combine(np.add, 1 / density)
    )
    mean = _compute_mean(enthalpy, weights)
    yield "mixing_enthalpy", np.arcsinh(mean / 2)
    yield "deviation_pair_enthalpy", np.log1p(_compute_mean(abs(enthalpy - mean[:, None]), weights))
    yield "min_pair_enthalpy", np.arcsinh(enthalpy.min(axis=1))
    yield "max_pair_enthalpy", np.arcsinh(enthalpy.max(axis=1))


def _describe_ions(
    properties: dict[str, np.ndarray], fractions: np.ndarray, elements: np.ndarray
) -> Features:
    """Yield charges and the properties of the cation and anion sets.

    In an alloy, the most electronegative element takes the place of the anions.
    """
    electronegativity = properties["electronegativity"]
    is_most_electronegative = electronegativity == electronegativity.max(axis=1, keepdims=True)
    states = assign_oxidation_states(elements, fractions, is_most_electronegative)
    is_anion = (states < 0) | is_most_electronegative
    is_cation = ~is_anion | is_anion.all(axis=1, keepdims=True)
    anions, cations = fractions * is_anion, fractions * is_cation
    imbalance = _compute_mean(np.sign(states), np.abs(states) * fractions)
    yield "charge_imbalance", imbalance
    yield "absolute_imbalance", np.sqrt(np.abs(imbalance).round(_FRACTION_DECIMALS // 2))
    yield "is_charge_balanced", np.abs(imbalance) < _INTEGER_TOLERANCE
    yield "anion_fraction", anions.sum(axis=1)
    electrons = properties["outer_electrons"]
    per_anion = (electrons * fractions).sum(axis=1) / anions.sum(axis=1)
    yield "electrons_per_anion", np.log(per_anion)
    remaining = (electrons - states).clip(min=0)
    d_electrons = remaining * properties["is_transition_metal"] * is_cation
    open_shell = np.minimum(d_electrons, 10 - d_electrons)
    yield "open_d_shell", _compute_mean(open_shell, fractions)
    yield "max_open_d_shell", open_shell.max(axis=1)
    yield "lone_pair_fraction", _compute_mean(remaining * (properties["block"] == 1), cations)
    yield "cation_d_electrons", _compute_mean(d_electrons, cations)
    ion_properties = {"oxidation_state": states} | {n: properties[n] for n in ION_PROPERTIES}
    for name, values in ion_properties.items():
        cation_mean, anion_mean = _compute_mean(values, cations), _compute_mean(values, anions)
        cation_max = np.where(is_cation, values, -np.inf).max(axis=1)
        cation_min = np.where(is_cation, values, np.inf).min(axis=1)
        yield f"cation_mean_{name}", cation_mean
        yield f"cation_min_{name}", cation_min
        yield f"cation_max_{name}", cation_max
        yield f"anion_mean_{name}", anion_mean
        yield f"ion_difference_{name}", anion_mean - cation_mean
        if name in ("electronegativity", "frontier_energy"):
            anion_min = np.where(is_anion, values, np.inf).min(axis=1)
            anion_max = np.where(is_anion, values, -np.inf).max(axis=1)
            is_energy = name == "frontier_energy"
            yield f"ion_gap_{name}", cation_min - anion_max if is_energy else anion_min - cation_max
