"""Write the synthetic examples for `suggest`, `reduce`, `screen` and `--structure`.

Run as `python datasets/make_discovery.py`. The formulas are plausible; every property is made up.
"""

from itertools import product
from math import gcd
from pathlib import Path

import numpy as np
import pandas as pd
from pymatgen.core import Lattice, Structure

from curator.chemistry import parse_formula
from curator.chemistry.elements import get_element_property

OUTPUT_DIRECTORY = Path(__file__).parent


def compute_mean_and_std(formulas: list[str], name: str) -> np.ndarray:
    """Return the mean and standard deviation of an element property over each formula's atoms."""
    rows = []
    for composition in (parse_formula(formula).summed() for formula in formulas):
        values = np.array([get_element_property(symbol, name) for symbol in composition])
        weights = list(composition.values())
        mean = np.average(values, weights=weights)
        rows.append((mean, np.sqrt(np.average((values - mean) ** 2, weights=weights))))
    return np.transpose(rows)


def standardize_values(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / values.std()


def make_scintillators(rng: np.random.Generator, rows: int = 400) -> pd.DataFrame:
    hosts = product(
        ("{}{}{}3", "{}2{}{}4", "{}{}2{}5"),
        ("Li", "Na", "K", "Rb", "Cs", "Tl"),
        ("Mg", "Ca", "Sr", "Ba", "Eu", "Yb", "Zn", "Cd", "Mn", "Pb"),
        ("F", "Cl", "Br", "I"),
    )
    formulas = rng.permutation([form.format(*sites) for form, *sites in hosts])[:rows].tolist()
    weight, (radius, size) = (
        compute_mean_and_std(formulas, n) for n in ("atomic_weight", "atomic_radius")
    )
    valence = compute_mean_and_std(formulas, "valence")[0]
    electrochemical = compute_mean_and_std(formulas, "electronegativity")[1]
    density = (1.2 + 0.12 * weight[0] / radius**3) * rng.normal(1, 0.04, rows)
    stokes = (0.55 - 0.1 * standardize_values(radius) + rng.normal(0, 0.05, rows)).clip(0.05)
    causes = np.column_stack(
        [*map(standardize_values, (density, stokes, valence, size, electrochemical))]
    )
    light = 21_000 + causes @ [4500, -2000, -1200, 900, -5500] + rng.normal(0, 1200, rows)
    decay = 620 + causes @ [-110, 50, -30, 40, -130] + rng.normal(0, 30, rows)
    table = pd.DataFrame(
        {
            "id": [f"S{number:03}" for number in range(1, rows + 1)],
            "formula": formulas,
            "density": density.round(2),
            "stokes_shift": stokes.round(2),
            "valence_factor": valence.round(3),
            "size_factor": size.round(4),
            "electrochemical_factor": electrochemical.round(4),
            "crystal_length": rng.integers(5, 51, rows),
            "growth_rate": rng.uniform(0.5, 3, rows).round(1),
            "humidity": rng.integers(15, 61, rows),
            "furnace": rng.choice(["north", "south", "east"], rows),
            "light_yield": light.clip(500).round(-2).astype(int),
            "decay_time": decay.clip(20).round().astype(int),
        }
    )
    # Three entry errors for `curator run`: kg/m³, a sign, and a row entered twice.
    table.loc[17, "density"] = round(table.loc[17, "density"] * 1000)
    table.loc[140, "decay_time"] *= -1
    return pd.concat([table, table.loc[[60]]])


def make_melting(rng: np.random.Generator) -> pd.DataFrame:
    cations = {1: "Li Na K Rb Cs Ag", 2: "Be Mg Ca Sr Ba Zn Cd", 3: "Al Ga In Sc Y La"}
    anions = {1: "F Cl Br I", 2: "O S Se Te", 3: "N P As"}
    formulas, charges = [], []
    for (cation_charge, metals), (anion_charge, nonmetals) in product(
        cations.items(), anions.items()
    ):
        amounts = [n // gcd(cation_charge, anion_charge) for n in (anion_charge, cation_charge)]
        first, second = ("" if amount == 1 else amount for amount in amounts)
        for metal, nonmetal in product(metals.split(), nonmetals.split()):
            formulas.append(f"{metal}{first}{nonmetal}{second}")
            charges.append(cation_charge * anion_charge)
    radius = compute_mean_and_std(formulas, "atomic_radius")[0]
    ionic = compute_mean_and_std(formulas, "electronegativity")[1]
    point = 200 + 750 * np.sqrt(charges) * (0.6 + ionic) / radius + rng.normal(0, 60, len(ionic))
    measured = pd.Series(point.round(), dtype="Int64").where(rng.random(len(point)) < 0.5)
    return pd.DataFrame({"formula": formulas, "melting_point": measured})


def make_crystals(rng: np.random.Generator, rows: int = 120) -> pd.DataFrame:
    """Strained cells of argon, with their Lennard-Jones energy."""
    prototypes = [
        ((1, 1, 1), 90, [(0, 0, 0)]),
        ((1.13, 1.13, 1.13), 90, [(0, 0, 0), (0.5, 0.5, 0.5)]),
        ((1, 1, 1.414), 90, [(0, 0, 0), (0.5, 0.5, 0.5)]),
        ((1, 1, 1.633), 120, [(1 / 3, 2 / 3, 0.25), (2 / 3, 1 / 3, 0.75)]),
    ]
    records = []
    for number in range(rows):
        edges, gamma, sites = prototypes[number % len(prototypes)]
        cell = (np.multiply(edges, 3.8) * rng.normal(1, 0.035, 3)).round(3).tolist()
        structure = Structure(
            Lattice.from_parameters(*cell, 90, 90, gamma), ["Ar"] * len(sites), sites
        )
        ratio = (3.4 / structure.get_neighbor_list(10)[3]) ** 6
        tags = [f"length_{edge}" for edge in "abc"] + ["angle_alpha", "angle_beta", "angle_gamma"]
        lines = [
            "data_argon",
            *(
                f"_cell_{tag} {value}"
                for tag, value in zip(tags, [*cell, 90, 90, gamma], strict=True)
            ),
            "loop_ _atom_site_label _atom_site_fract_x _atom_site_fract_y _atom_site_fract_z",
            *(f"Ar{index} {x:.5g} {y:.5g} {z:.5g}" for index, (x, y, z) in enumerate(sites, 1)),
        ]
        energy = 2 * 10.4 * (ratio**2 - ratio).sum() / len(sites)
        records.append((f"A{number + 1:03}", "\n".join(lines), round(energy, 2)))
    return pd.DataFrame(records, columns=["id", "cif", "energy"])


if __name__ == "__main__":
    for make_table in (make_scintillators, make_melting, make_crystals):
        table = make_table(np.random.default_rng(0))
        table.to_csv(
            OUTPUT_DIRECTORY / f"{make_table.__name__.removeprefix('make_')}.csv",
            index=False,
            lineterminator="\n",
        )
