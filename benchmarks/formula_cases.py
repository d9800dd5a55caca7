"""Score the formula reader on the model-labelled cases in tests/chemistry/cases.

python -m benchmarks.formula_cases [FILE]...
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

from curator.chemistry import parse_formula

CASE_FILES = sorted((Path(__file__).parents[1] / "tests/chemistry/cases").glob("*.txt"))
type Compositions = list[list[tuple[str, float]]]


def read_cases(file: Path) -> Iterator[tuple[str, Compositions]]:
    """Yield each text and its expected components, which are empty if it must be rejected."""
    for line in file.read_text(encoding="utf-8").splitlines():
        text, arrow, label = line.partition(" => ")
        if arrow and not line.startswith("# "):
            parts = [re.findall(r"([A-Z][a-z]?)([\d./]*)", part) for part in label.split("|")]
            amounts = [{symbol: float(Fraction(n or 1)) for symbol, n in part} for part in parts]
            yield (
                re.sub(r"\\u(\w{4})", lambda code: chr(int(code[1], 16)), text),
                _round_amounts(amounts),
            )


def parse_compositions(text: str) -> Compositions:
    formula = parse_formula(text)
    return _round_amounts([formula.composition] if formula.composition else formula.components)


def _round_amounts(parts: list[dict[str, float]]) -> Compositions:
    return sorted(sorted((s, round(n, 3)) for s, n in part.items()) for part in parts if part)


def main() -> None:
    for file in list(map(Path, sys.argv[1:])) or CASE_FILES:
        counts: Counter[str] = Counter()
        for text, expected in read_cases(file):
            actual = parse_compositions(text)
            outcome = "right" if actual == expected else "wrong" if actual else "missed"
            counts[outcome] += 1
            if outcome != "right":
                print(f"{outcome:8}{text!r}: {parse_formula(text).message or actual}")
        print(f"{file.name}: {counts.total()} cases, {dict(counts)}")


if __name__ == "__main__":
    main()
