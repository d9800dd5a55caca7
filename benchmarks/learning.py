"""Encoding, clustering and training on synthetic formulas, beside CBFV, matminer and scikit-learn.

python -m benchmarks.learning [--peer-python PATH] [--scale 0.1] [--only encode|cluster|train]

PATH is a Python that has CBFV and matminer. scikit-learn's Ward needs 7 GB at full scale.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import calinski_harabasz_score

from benchmarks.timing import CURATOR, measure_min_seconds, print_table, run_process
from curator import learn
from curator.chemistry import parse_formula
from curator.learn.estimators import ward
from curator.learn.features.encodings import normalize_amounts

CATIONS = """Li Na K Mg Ca Al Zn Fe Mn Co Ni Ti V Cr Cu Mo W Nb Sn Sb Si Ge Bi Zr Y La Ce Sr Ba Rb
Cs Sc Ga In Ag Cd Pb Ta Hf Ru Rh Pd Pt Au Ir Re Nd Sm Gd Dy Er Yb Pr Eu Tb Ho Tm Lu Be Tl"""
ANIONS = "O F S P N C Cl Se B Te Br I H As"
SKLEARN_WARD = """import sys, time, numpy, pathlib, sklearn.cluster
values, start = numpy.load(sys.argv[1]), time.perf_counter()
sklearn.cluster.AgglomerativeClustering(5).fit(values)
pathlib.Path(sys.argv[2]).write_text(str(time.perf_counter() - start))"""


def make_formulas(count: int) -> list[str]:
    """All different: two to six elements, the common ones more often, some amounts fractional."""
    rng, formulas = random.Random(0), {}

    def make_part(symbols: list[str], max_count: int, amounts: list[str]) -> str:
        weights = [1 / rank for rank in range(2, len(symbols) + 2)]
        chosen = dict.fromkeys(rng.choices(symbols, weights, k=rng.randint(1, max_count)))
        return "".join(symbol + rng.choice(amounts) for symbol in chosen)

    while len(formulas) < count:
        text = make_part(CATIONS.split(), 4, ["", "", "", "2", "2", "3", "4", "0.5", "0.25", "1.2"])
        text += make_part(ANIONS.split(), 2, ["", "2", "2", "3", "4", "4", "6", "7", "8", "12"])
        if parse_formula(text).verdict == "ok":  # chance also spells the likes of ZnNP
            formulas[text] = None
    return list(formulas)


def measure_encoding(formulas: list[str], directory: Path, peer_python: str) -> None:
    encoder = learn.CompositionEncoder("mendeleev+", scale=False).set_output(transform="pandas")
    seconds = measure_min_seconds(lambda: encoder.fit_transform(formulas))
    (directory / "formulas.txt").write_text("\n".join(formulas))
    script = Path(__file__).with_name("learning_peers.py")
    process = subprocess.run([peer_python, script, directory / "formulas.txt"], capture_output=True)
    if process.returncode:
        raise SystemExit(f"Give --peer-python.\n{process.stderr.decode()[-500:]}")
    peers = json.loads(process.stdout)
    rows = [
        (name, peer_seconds, peer_seconds / seconds)
        for name, peer_seconds in peers["seconds"].items()
    ]
    print_table(
        f"mendeleev+ for {len(formulas):,} distinct formulas, parsing included",
        ["Tool", "Seconds", "Times curator's"],
        [("curator", seconds, 1.0), *rows],
    )
    expected = pd.DataFrame(peers["values"], columns=peers["names"])
    encoded = encoder.transform(formulas[: len(expected)])
    actual = encoded[expected.columns].copy()
    # matminer's deviation is that of a sample, and ours that of the formula's own atoms.
    weights = normalize_amounts(encoded[encoder.elements_].to_numpy())
    actual[actual.filter(like="std_").columns] /= np.sqrt(
        1 - (weights**2).sum(axis=1, keepdims=True)
    )
    np.testing.assert_allclose(actual, expected, rtol=1e-6, atol=1e-6)
    print(f"\n{expected.shape[1]} statistics of {len(expected):,} formulas equal matminer's.")


def measure_clustering(formulas: list[str], peer_rows: int, directory: Path) -> None:
    values = learn.CompositionEncoder().fit_transform(formulas[:peer_rows])
    np.save(directory / "values.npy", values)
    peer = [sys.executable, "-c", SKLEARN_WARD, directory / "values.npy", directory / "seconds"]
    memory = run_process(peer)[1]
    rows = [
        (
            "scikit-learn, the fit alone",
            peer_rows,
            float((directory / "seconds").read_text()),
            memory,
        )
    ]
    rows.append(
        (
            "curator cluster, file to report",
            len(formulas),
            *run_cluster_command(formulas, directory),
        )
    )
    print_table("Ward clustering", ["Tool", "Formulas", "Seconds", "Peak MB"], rows)
    sample, counts = values[: ward.MAX_EXACT_ROWS], [2, 5, 10, 20]
    # Each row twice is past the exact limit, and has the same Ward classes.
    labelings = (
        ward.cluster_by_ward(sample, counts)[0],
        ward.cluster_by_ward(np.tile(sample, (2, 1)), counts)[0],
    )
    scores = [
        [calinski_harabasz_score(sample, labels[: len(sample)]) for labels in labeling]
        for labeling in labelings
    ]
    print_table(
        f"Calinski-Harabasz score on {len(sample):,} formulas",
        ["k", "Exact", "As for large tables"],
        zip(counts, *scores, strict=True),
    )


def run_cluster_command(formulas: list[str], directory: Path) -> tuple[float, float]:
    pd.DataFrame({"formula": formulas}).to_csv(directory / "table.csv", index=False)
    options = ["--formula", "formula", "-k", 2, "-k", 5, "-o", directory / "classes"]
    return run_process([CURATOR, "cluster", directory / "table.csv", *options])


def measure_training(formulas: list[str], directory: Path) -> None:
    rows = []
    for count in (len(formulas) // 50, len(formulas) // 10, len(formulas) // 2, len(formulas)):
        run_cluster_command(formulas[:count], directory)
        options = ["--formula", "formula", "--target", "cluster_5", "-o", directory / "model"]
        measured = run_process([CURATOR, "train", directory / "classes/clustered.csv", *options])
        models = json.loads((directory / "model/metrics.json").read_text())["models"]
        rows.append((count, *measured, *(scores["accuracy"] for scores in models.values())))
    headers = ["Formulas", "Seconds", "Peak MB", *models]
    print_table("curator train with its defaults on five classes, file to report", headers, rows)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--peer-python", default=sys.executable)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--only", choices=["encode", "cluster", "train"])
    options = parser.parse_args()
    small, peer, large = (round(size * options.scale) for size in (10_000, 30_000, 265_000))
    formulas = make_formulas(small if options.only == "encode" else large)
    with tempfile.TemporaryDirectory() as name:
        if options.only in (None, "encode"):
            measure_encoding(formulas[:small], Path(name), options.peer_python)
        if options.only in (None, "cluster"):
            measure_clustering(formulas, peer, Path(name))
        if options.only in (None, "train"):
            measure_training(formulas, Path(name))


if __name__ == "__main__":
    main()
