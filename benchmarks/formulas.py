"""Reading formulas, against pymatgen's Composition. All the formulas are synthetic.

python -m benchmarks.formulas [--scale 0.1]
"""

import argparse
import random
import re
from collections.abc import Callable
from functools import partial

from pymatgen.core import Composition

from benchmarks.timing import measure_min_seconds, print_table
from curator.chemistry import parse_formula, parse_formula_column
from curator.chemistry.repair import candidates
from curator.chemistry.syntax.grammar import parse_amount

VALID_COUNT, RECORD_COUNT, MATERIAL_COUNT = 100_000, 311_716, 17_000

SITES = {
    "A": ["Ca", "Sr", "Ba"],
    "R": ["La", "Pr", "Nd", "Sm", "Gd", "Y", "Bi"],
    "M": ["Ti", "V", "Cr", "Mn", "Fe", "Co", "Ni"],
    "Q": [
        "Al",
        "Si",
        "Ga",
        "Ge",
        "In",
        "Sn",
        "Sb",
        "Zn",
        "Cu",
        "Ag",
        "Mg",
        "Zr",
        "Nb",
        "Mo",
        "Hf",
        "Ta",
        "W",
        "Pd",
        "Pt",
    ],
}
FAMILIES = (
    "{R}{y}{A}{x}{M}O3",
    "Li{M}{x}{M}{y}O2",
    "Na{x}{M}{y}{M}{x}O2",
    "Li{M}{x}{M}{y}PO4",
    "Li3{M}{z}{M}{y}(PO4)3",
    "{A}({M}{x}{Q}{y})O3",
    "{Q}{x}{Q}{y}Te",
    "{M}{i}{Q}{i}{Q}{i}",
    "{A}{i}{Q}{i}S{i}",
)
SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
CORRUPTIONS: tuple[Callable[[str], str], ...] = (
    lambda text: f"{text} / C",
    lambda text: f"{text} electrodes",
    lambda text: f"{text} @ graphene composite",
    lambda text: f"α-{text}",
    lambda text: re.sub(r"([\d.]+)", r" \1 ", text).strip(),
    lambda text: re.sub(r"([\d.]+)", r"<sub>\1</sub>", text),
    lambda text: text.translate(SUBSCRIPTS),
    lambda text: text.replace(".", ",") + " ",
    lambda text: f"{text}−δ",
    lambda text: text.replace("O", "0") if "O" in text else text.lower(),
)


def generate_valid_formulas(count: int, rng: random.Random) -> list[str]:
    def fill_slot(slot: re.Match[str], x: int) -> str:
        amounts = {"x": x / 100, "y": 1 - x / 100, "z": 1 + x / 100, "i": rng.randint(2, 12)}
        return rng.choice(SITES[slot[1]]) if slot[1] in SITES else f"{amounts[slot[1]]:g}"

    formulas: dict[str, None] = {}
    while len(formulas) < count:
        filled = re.sub(r"\{(\w)\}", partial(fill_slot, x=rng.randint(1, 99)), rng.choice(FAMILIES))
        formulas[filled] = None
    return list(formulas)


def generate_mined_records(count: int, materials: list[str], rng: random.Random) -> list[str]:
    """As in papers, a few materials are named very often (Zipf's law). A third are damaged."""
    weights = [1 / rank for rank in range(1, len(materials) + 1)]
    names = rng.choices(materials, weights, k=count)
    return [rng.choice(CORRUPTIONS)(name) if rng.random() < 1 / 3 else name for name in names]


def time_with_cold_caches(function: Callable[[], object]) -> float:
    def run_uncached() -> None:
        parse_amount.cache_clear()
        candidates.list_unit_candidates.cache_clear()
        candidates._get_substitutions.cache_clear()
        candidates._list_amounts.cache_clear()
        function()

    return measure_min_seconds(run_uncached)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0)
    scale = parser.parse_args().scale
    rng = random.Random(0)
    valid = generate_valid_formulas(int(VALID_COUNT * scale), rng)
    materials = valid[: int(MATERIAL_COUNT * scale)]
    mined = generate_mined_records(int(RECORD_COUNT * scale), materials, rng)
    clean = rng.choices(materials, k=len(mined))

    valid_seconds = measure_min_seconds(lambda: [Composition(text) for text in valid])
    clean_seconds = measure_min_seconds(lambda: [Composition(text) for text in clean])
    jobs = (
        (
            "valid, `parse_formula_column`",
            valid,
            partial(parse_formula_column, valid),
            valid_seconds,
        ),
        ("valid, `parse_formula`", valid, lambda: list(map(parse_formula, valid)), valid_seconds),
        (
            "a third dirty (clean for pymatgen)",
            mined,
            partial(parse_formula_column, mined),
            clean_seconds,
        ),
    )
    rows = []
    for name, texts, function, pymatgen_seconds in jobs:
        curator_seconds = time_with_cold_caches(function)
        rows.append(
            (
                name,
                f"{len(texts):,}",
                f"{len(set(texts)):,}",
                curator_seconds,
                pymatgen_seconds,
                pymatgen_seconds / curator_seconds,
            )
        )
    headers = ("Formulas", "Records", "Distinct", "curator (s)", "pymatgen (s)", "Speed-up")
    print_table("Reading formulas", headers, rows)


if __name__ == "__main__":
    main()
