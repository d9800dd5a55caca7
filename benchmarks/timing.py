"""Timing, peak memory and table output for the benchmarks."""

import subprocess
import sys
import timeit
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

CURATOR = Path(sys.executable).with_name("curator")
_LAUNCHER = Path(__file__).with_name("launcher.py")


class ProcessUsage(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def measure_min_seconds(function: Callable[[], object], repeat_count: int = 3) -> float:
    """The shortest of several runs, in seconds."""
    return min(timeit.repeat(function, setup="gc.enable()", number=1, repeat=repeat_count))


def measure_process(argv: Sequence[object], exit_codes: Sequence[int] = (0,)) -> ProcessUsage:
    """The time and peak memory of one command, imports and worker processes included."""
    command = [sys.executable, "-S", "-P", _LAUNCHER, *map(str, argv)]
    process = subprocess.run(command, capture_output=True, text=True, errors="replace", check=True)
    seconds, cpu_seconds, kilobytes, code = process.stdout.split()
    if int(code) not in exit_codes:
        raise SystemExit(f"{argv[:9]} failed:\n{process.stderr[-2000:]}")
    return ProcessUsage(float(seconds), float(cpu_seconds), int(kilobytes) / 1024)


def run_process(argv: Sequence[object], exit_codes: Sequence[int] = (0,)) -> tuple[float, float]:
    """The seconds and megabytes of `measure_process`."""
    usage = measure_process(argv, exit_codes)
    return usage.seconds, usage.megabytes


def print_table(title: str, headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print in Markdown, as the docs show it."""
    print(f"\n### {title}\n\n| {' | '.join(headers)} |\n|{'---|' * len(headers)}")
    for row in rows:
        cells = (
            (f"{cell:.3g}" if abs(cell) < 1000 else f"{cell:,.0f}")
            if isinstance(cell, float)
            else str(cell)
            for cell in row
        )
        print(f"| {' | '.join(cells)} |", flush=True)
