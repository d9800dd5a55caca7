"""The peers' side of benchmarks.learning, for a Python that has CBFV and matminer.

It reads formulas from a file, and prints their times and matminer's statistics as JSON.
"""

import json
import sys
import timeit
import warnings
from contextlib import redirect_stdout
from pathlib import Path

import pandas as pd
from CBFV.composition import generate_features
from matminer.featurizers.composition import ElementProperty
from pymatgen.core import Composition

# Those that both tools take from the same source, by curator's name and by matminer's.
PROPERTIES = {
    "atomic_number": "Z",
    "atomic_weight": "atomic_mass",
    "molar_volume": "molar_volume",
    "mendeleev_number": "mendeleev_no",
    "row": "row",
    "group": "group",
}
STATISTICS = {
    "min": "minimum",
    "max": "maximum",
    "range": "range",
    "mean": "mean",
    "std": "std_dev",
}
# As many properties as mendeleev+ has, from the table that matminer reads fastest.
MAGPIE = [
    *("MolarVolume", "Density", "AtomicWeight", "AtomicVolume", "Number", "MendeleevNumber"),
    *("Column", "Row", "CovalentRadius", "Electronegativity"),
    *("NsValence", "NpValence", "NdValence", "NfValence", "NValence"),
]


def featurize_with_matminer(
    formulas: list[str], source: str, properties: list[str]
) -> list[list[float]]:
    featurizer = ElementProperty(source, properties, list(STATISTICS.values()))
    featurizer.set_n_jobs(1)  # its worker processes make it slower
    return featurizer.featurize_many([Composition(text) for text in formulas], pbar=False)


def main() -> None:
    warnings.simplefilter("ignore")
    formulas = Path(sys.argv[1]).read_text().split()
    table = pd.DataFrame({"formula": formulas, "target": 0})
    functions = {
        "CBFV": lambda: generate_features(table, elem_prop="magpie", drop_duplicates=False),
        "matminer": lambda: featurize_with_matminer(formulas, "magpie", MAGPIE),
    }
    with redirect_stdout(sys.stderr):
        seconds = {
            name: min(timeit.repeat(function, number=1, repeat=3))
            for name, function in functions.items()
        }
        values = featurize_with_matminer(formulas[:1000], "pymatgen", list(PROPERTIES.values()))
    names = [f"{statistic}_{name}" for name in PROPERTIES for statistic in STATISTICS]
    json.dump({"seconds": seconds, "names": names, "values": values}, sys.stdout, default=float)


if __name__ == "__main__":
    main()
