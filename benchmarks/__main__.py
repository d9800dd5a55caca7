"""Every speed benchmark, each in a process of its own."""

import argparse
import subprocess
import sys

PEER_BENCHMARKS = ("learning", "discovery")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--scale", default="1", help="a factor on the sizes")
parser.add_argument("--peer-python", default=sys.executable, help="one with matminer and CBFV")
options = parser.parse_args()
failed = []
for name in (
    "targets",
    "rules",
    "reading",
    "runs",
    "statistical_checks",
    "report",
    "formulas",
    *PEER_BENCHMARKS,
    "diff",
    "merge",
    "commands",
    "partitioned",
):
    peers = ["--peer-python", options.peer_python] if name in PEER_BENCHMARKS else []
    command = [sys.executable, "-m", f"benchmarks.{name}", "--scale", options.scale, *peers]
    if subprocess.call(command):
        failed.append(name)
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
