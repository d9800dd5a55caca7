"""Structural descriptors and virtual screening, against matminer.

python -m benchmarks.discovery --peer-python PYTHON [--structures TABLE] [--scale 0.1]

PYTHON is an interpreter that has matminer. TABLE has a column `cif`; without it, cells of carbon
are generated.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from pymatgen.core import Lattice, Structure

from benchmarks.timing import measure_min_seconds, print_table, run_process
from curator.chemistry.elements import SYMBOLS, get_element_property
from curator.learn.features.structure import describe_structures

PEER = Path(__file__).with_name("discovery_matminer.py")
TEMPLATE = "{A}4{B}3{C}2{D}O12"  # unequal amounts, so that no two compounds are the same
METALS = [s for s in SYMBOLS[2:83] if get_element_property(s, "electronegativity") < 2.1]


def make_carbon_cells(count: int) -> list[str]:
    """Randomly perturbed eight-atom cells of diamond."""
    rng = np.random.default_rng(0)
    diamond = Structure.from_spacegroup(227, Lattice.cubic(3.6), ["C"], [[0, 0, 0]])
    perturbed = (diamond.frac_coords + rng.normal(0, 0.02, (8, 3)) for _ in range(count))
    return [Structure(diamond.lattice, ["C"] * 8, sites).to(fmt="cif") for sites in perturbed]


def run_peer(python: Path, job: str, items: list[str]) -> dict[str, float]:
    """Seconds for each part of a job, without matminer's start-up."""
    process = subprocess.run(
        [python, PEER, job], input=json.dumps(items), capture_output=True, text=True
    )
    if process.returncode:
        raise SystemExit(process.stderr[-2000:])
    return json.loads(process.stdout.splitlines()[-1])


def measure_structures(python: Path, cells: list[str], compared: int) -> None:
    sample = cells[:compared]
    curator_seconds = measure_min_seconds(lambda: describe_structures(sample))
    peer_seconds = run_peer(python, "structures", sample)
    peer_seconds["all of these"] = sum(peer_seconds.values())
    rows = [("curator, all of it", len(sample), curator_seconds, 1.0)]
    rows += [
        (f"matminer, {part}", len(sample), t, t / curator_seconds)
        for part, t in peer_seconds.items()
    ]
    rows.append(
        (
            "curator, all of it",
            len(cells),
            measure_min_seconds(lambda: describe_structures(cells)),
            "",
        )
    )
    title = "From CIF text to moments of PRDF, GRDF and bond-orientational order (one core)"
    print_table(title, ["Tool", "Structures", "Seconds", "Times curator's"], rows)


def make_formulas(metals: list[str], count: int) -> tuple[list[str], np.ndarray]:
    rng = np.random.default_rng(0)
    indices = rng.random((count, len(metals))).argsort(axis=1)[:, :4]
    sites = (dict(zip("ABCD", row, strict=True)) for row in np.take(metals, indices))
    return [TEMPLATE.format(**site_elements) for site_elements in sites], indices


def measure_screening(directory: Path, compounds: float) -> tuple[str, int, float, float]:
    metals = METALS[: int(np.ceil(compounds**0.25 + 1.6))]
    names, indices = make_formulas(metals, 500)
    table = pd.DataFrame({"formula": names})
    for target, element_property in (("high", "electronegativity"), ("low", "atomic_weight")):
        values = np.array([get_element_property(symbol, element_property) for symbol in metals])[
            indices
        ]
        table[target] = values @ [4, 3, 2, 1] + values.std(axis=1)
    table.to_csv(directory / "known.csv", index=False)
    command = [Path(sys.executable).with_name("curator"), "screen", directory / "known.csv"]
    goals = ["--maximize", "high", "--minimize", "low"]
    seconds, peak = run_process([*command, *goals, "--template", TEMPLATE, "-o", directory / "out"])
    ranked = json.loads((directory / "out/model.json").read_bytes())["library"]["ranked"]
    return "curator screen: start, fit, featurise, rank, write", ranked, seconds, peak


def measure_library(python: Path, scale: float) -> None:
    with tempfile.TemporaryDirectory() as directory:
        rows: list[tuple] = [
            measure_screening(Path(directory), size * scale) for size in (1e5, 1e6)
        ]
    names, _ = make_formulas(METALS, round(50_000 * scale))
    for part, seconds in run_peer(python, "formulas", names).items():
        rows.append((f"matminer: featurise only, {part}", len(names), seconds, ""))
    print_table("A virtual library", ["Tool", "Compounds", "Seconds", "Peak MB"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-python", type=Path, default=Path(sys.executable))
    parser.add_argument("--structures", type=Path, metavar="TABLE")
    parser.add_argument("--compared", type=int, default=200, help="structures that both tools get")
    parser.add_argument("--scale", type=float, default=1.0)
    options = parser.parse_args()
    count = max(2, round(2030 * options.scale))
    if options.structures:
        cells = pd.read_csv(options.structures)["cif"].tolist()[:count]
    else:
        cells = make_carbon_cells(count)
    measure_structures(options.peer_python, cells, max(2, round(options.compared * options.scale)))
    measure_library(options.peer_python, options.scale)


if __name__ == "__main__":
    main()
