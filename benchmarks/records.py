"""Time the check of synthetic records against their passages, and score it on planted errors.

Every passage is distinct, so nothing is shared between records. With --partitions, the same
records are also checked as several files, and the findings are compared.
"""

import argparse
import json
import random
import tempfile
import time
from pathlib import Path

import pandas as pd

import curator

ERROR_FRACTION = 0.1
PARTITION_COUNT = 4
CATIONS = ("Zn", "Ti", "Fe", "Co", "Ni", "Cu", "Sr", "Ba", "La", "Nb", "Mo", "Sn", "Bi", "Li")
ANIONS = ("O", "S", "Se", "Te")
PROPERTIES = (
    ("band gap", "eV", 0.3, 6),
    ("Curie temperature", "K", 20, 900),
    ("yield strength", "MPa", 100, 1500),
    ("specific capacity", "mAh/g", 80, 1200),
)
TEMPLATES = (
    "Films of {a} were grown and annealed in air for {n} h. The {name} of {a} is {x} {unit}, in"
    " good agreement with earlier reports [{n}].",
    "We compare two compounds over {n} samples. The {name} is {x} {unit} for {a} and {y} {unit}"
    " for {b}, which we attribute to their different bonding.",
    "As shown in Fig. {n}, {b} and {a} have a {name} of {y} and {x} {unit}, respectively. Both"
    " phases are stable under ambient conditions.",
    "The {name} of {a} ({x} {unit}) differs from that of {b} ({y} {unit}), although the two"
    " were prepared by the same route in {n} batches.",
)


def build_records(row_count: int, seed: int = 0) -> tuple[pd.DataFrame, set[int]]:
    """Return the records, and the numbers of the rows with another material's or a wrong value."""
    rng, rows, wrong_rows = random.Random(seed), [], set()
    for row_number in range(1, row_count + 1):
        cations = rng.sample(CATIONS, 4)
        a, b = (f"{cations[i]}{cations[i + 1]}2{rng.choice(ANIONS)}4" for i in (0, 2))
        name, unit, low, high = rng.choice(PROPERTIES)
        x, y = (f"{value / 100:.2f}" for value in rng.sample(range(int(low * 100), high * 100), 2))
        fields = {"a": a, "b": b, "x": x, "y": y, "n": rng.randint(2, 99)}
        passage = rng.choice(TEMPLATES).format(name=name, unit=unit, **fields)
        if rng.random() < ERROR_FRACTION:
            wrong_rows.add(row_number)
        rows.append((a, name, y if row_number in wrong_rows else x, unit, passage))
    columns = ["material", "property", "value", "unit", "passage"]
    return pd.DataFrame(rows, columns=columns), wrong_rows


def read_warnings(run_directory: Path) -> list[tuple[int, str]]:
    findings = map(json.loads, (run_directory / "audit.jsonl").read_bytes().splitlines())
    return [(item["row"], item["message"]) for item in findings if item["severity"] != "info"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--partitions", action="store_true")
    arguments = parser.parse_args()
    records, wrong_rows = build_records(arguments.rows)
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        records.to_csv(directory / "records.csv", index=False)
        start_time, start_cpu_time = time.perf_counter(), time.process_time()
        curator.curate(directory / "records.csv").save(directory / "run")
        elapsed, cpu_time = time.perf_counter() - start_time, time.process_time() - start_cpu_time
        warnings = read_warnings(directory / "run")
        rows = {row for row, _ in warnings}
        print(f"{len(records):,} records: {elapsed:.1f} s, {cpu_time:.1f} s of CPU time")
        print(f"found {len(rows & wrong_rows):,} of {len(wrong_rows):,} wrong records")
        print(f"{len(rows - wrong_rows):,} false alarms")
        if arguments.partitions:
            (directory / "parts").mkdir()
            size = -(-len(records) // PARTITION_COUNT)
            for index in range(PARTITION_COUNT):
                part = records[index * size : (index + 1) * size]
                part.to_csv(directory / "parts" / f"{index}.csv", index=False)
            curator.curate_in_pieces(directory / "parts", directory / "partitioned")
            is_same = read_warnings(directory / "partitioned") == warnings
            print(f"findings on partitions: {'the same' if is_same else 'DIFFERENT'}")


if __name__ == "__main__":
    main()
