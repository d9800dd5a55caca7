"""matminer's side of benchmarks/discovery.py: JSON items in, JSON seconds out."""

import json
import os
import sys
import time
import warnings
from functools import partial

import numpy as np
from matminer.featurizers.composition import ElementProperty
from matminer.featurizers.site import (
    BondOrientationalParameter,
    GeneralizedRadialDistributionFunction,
)
from matminer.featurizers.structure import SiteStatsFingerprint
from matminer.featurizers.utils.grdf import Cosine, Histogram
from pymatgen.core import Composition, Structure

CUTOFF = 6.0


def measure_call(function):
    start = time.perf_counter()
    result = function()
    return time.perf_counter() - start, result


def featurize_structures(cells):
    radial = partial(GeneralizedRadialDistributionFunction, cutoff=CUTOFF)
    sites = {
        "PRDF": radial([Histogram(1 + 0.25 * index, 0.25) for index in range(20)]),
        "GRDF": radial([Cosine(term * np.pi / CUTOFF) for term in range(20)]),
        "bond order": BondOrientationalParameter(max_l=12),
    }
    seconds = {}
    seconds["reading"], parsed = measure_call(
        lambda: [Structure.from_str(cell, "cif") for cell in cells]
    )
    for name, site in sites.items():
        moments = SiteStatsFingerprint(site, stats=("mean", "std_dev", "skewness", "kurtosis"))
        seconds[name], _ = measure_call(partial(list, map(moments.featurize, parsed)))
    return seconds


def featurize_formulas(texts):
    featurizer = ElementProperty.from_preset("magpie")
    seconds = {}
    for cores in sorted({1, os.cpu_count()}):
        featurizer.set_n_jobs(cores)
        seconds[f"{cores} core{'s' * (cores > 1)}"], _ = measure_call(
            lambda: featurizer.featurize_many(list(map(Composition, texts)), pbar=False)
        )
    return seconds


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    job = {"structures": featurize_structures, "formulas": featurize_formulas}[sys.argv[1]]
    print(json.dumps(job(json.load(sys.stdin))))
