"""The speed targets, each beside its peer in the same run, as whole processes.

python -m benchmarks.targets [--baseline-command PATH] [--job csv --job check] [--scale 0.1]
"""

import compileall
import shutil
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import click
import polars
import yaml

import curator
from benchmarks import measurements, wide_table
from benchmarks.timing import CURATOR, ProcessUsage, measure_process, print_table

IMPORT_PANDAS = [sys.executable, "-c", "import pandas"]
WIDE_TABLE_SCRIPT = ["-P", wide_table.__file__]
JOBS = ("csv", "run", "check", "memory", "default", "large", "columns")
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


class TargetRow(NamedTuple):
    job: str
    peer: str
    seconds: float
    peer_seconds: float | str
    ratio: str
    target: str
    megabytes: float
    peer_megabytes: float | str
    baseline_megabytes: float | str


@dataclass
class TargetBenchmark:
    directory: Path
    baseline_command: Path | None
    run_table: Path
    check_table: Path
    scale: float
    repeat_count: int | None

    def measure_best(
        self, commands: Mapping[str, Sequence[object]], repeat_count: int
    ) -> dict[str, ProcessUsage]:
        """Run `commands` in turn, so that they share the machine's noise; keep each one's best."""
        usages: dict[str, list[ProcessUsage]] = {name: [] for name in commands}
        for _ in range(self.repeat_count or repeat_count):
            for name, command in commands.items():
                usages[name].append(self.measure_once(command))
        return {name: min(runs) for name, runs in usages.items()}

    def measure_once(self, command: Sequence[object]) -> ProcessUsage:
        shutil.rmtree(self.directory / "output", ignore_errors=True)
        (self.directory / "output").mkdir()
        return measure_process(command)

    def compare_with_peer(
        self, arguments: Sequence[object], peer_command: Sequence[object], repeat_count: int
    ) -> tuple[ProcessUsage, ProcessUsage, float | str]:
        """Return curator's usage, the peer's, and the megabytes of the baseline command."""
        commands = {"curator": [CURATOR, *arguments], "peer": peer_command}
        best = self.measure_best(commands, repeat_count)
        baseline = self.baseline_command and self.measure_once([self.baseline_command, *arguments])
        return best["curator"], best["peer"], baseline.megabytes if baseline else ""

    def write_input(self, frame: Any, rules: dict) -> list[object]:
        """Write a table and its rules, and return the arguments that run them."""
        table = self.directory / "{}x{}.csv".format(*frame.shape)
        polars.from_pandas(frame).write_csv(table)
        table.with_suffix(".yaml").write_text(yaml.safe_dump(rules))
        return ["run", table, "-r", table.with_suffix(".yaml"), "-o", self.directory / "output"]

    def measure_csv(self) -> TargetRow:
        row_count = int(1_000_000 * self.scale)
        arguments = self.write_input(wide_table.make_table(row_count), wide_table.RULES)
        peer = [sys.executable, *WIDE_TABLE_SCRIPT, "dataframely", arguments[1], arguments[-1]]
        usages = self.compare_with_peer([*arguments, "--rules-only"], peer, 3)
        job = f"`run --rules-only`, CSV to CSV, {row_count:,} × 45"
        return _build_row(job, "polars with dataframely", *usages, min_speed=1.5)

    def measure_run(self) -> TargetRow:
        arguments = ["run", self.run_table, "-r", "nasicon", "-o", self.directory / "output"]
        usages = self.compare_with_peer(arguments, IMPORT_PANDAS, 3)
        job = f"`run` of `{self.run_table.name}` with its pack"
        return _build_row(job, "`import pandas`", *usages, max_time=5)

    def measure_check(self) -> TargetRow:
        arguments = ["check", self.check_table, "-r", "common"]
        usages = self.compare_with_peer(arguments, IMPORT_PANDAS, 5)
        job = f"`check` of `{self.check_table.name}`"
        return _build_row(job, "`import pandas`", *usages, max_time=1.5)

    def measure_memory(self) -> TargetRow:
        row_count, result = int(1_000_000 * self.scale), self.directory / "seconds"

        def measure_call(python: object, tool: str) -> ProcessUsage:
            usage = measure_process([python, *WIDE_TABLE_SCRIPT, "time", tool, row_count, result])
            return usage._replace(seconds=float(result.read_text()))

        rounds = [
            [measure_call(sys.executable, tool) for tool in ("curator", "dataframely")]
            for _ in range(self.repeat_count or 3)
        ]
        measured, peer = map(min, zip(*rounds, strict=True))
        python = self.baseline_command and self.baseline_command.with_name("python")
        baseline = measure_call(python, "curator").megabytes if python else ""
        job = f"`curator.check` in memory, {row_count:,} × 45"
        return _build_row(job, "dataframely", measured, peer, baseline, min_speed=3)

    def measure_default(self, row_count: int = 100_000, repeat_count: int = 2) -> TargetRow:
        row_count = int(row_count * self.scale)
        arguments = self.write_input(measurements.make_table(row_count), measurements.make_rules())
        commands = {"curator": [CURATOR, *arguments]}
        if self.baseline_command:
            commands["baseline"] = [self.baseline_command, *arguments]
        best = self.measure_best(commands, repeat_count)
        measured, peer = best["curator"], best.get("baseline")
        job, megabytes = f"Default `run`, {row_count:,} × 20", peer.megabytes if peer else ""
        return _build_row(job, "the baseline", measured, peer, megabytes, min_speed=2)

    def measure_large(self) -> TargetRow:
        return self.measure_default(1_000_000, 1)

    def measure_columns(self) -> TargetRow:
        column_count = max(int(200 * self.scale), 3)
        commands = {
            str(count): [
                CURATOR,
                *self.write_input(
                    measurements.make_table(100, count), measurements.make_rules(count)
                ),
            ]
            for count in (10 * column_count, column_count)
        }
        usages = self.measure_best(commands, 1).values()
        wide, narrow = (usage._replace(seconds=usage.cpu_seconds) for usage in usages)
        job = f"Default `run`, 100 × {10 * column_count:,}, CPU time"
        return _build_row(job, f"100 × {column_count:,}", wide, narrow, "", max_time=11)

    def iter_rows(self, jobs: Sequence[str]) -> Iterator[TargetRow]:
        for job in jobs:
            yield getattr(self, f"measure_{job}")()


def _build_row(
    job: str,
    peer_name: str,
    measured: ProcessUsage,
    peer: ProcessUsage | None,
    baseline_megabytes: float | str,
    *,
    min_speed: float | None = None,
    max_time: float | None = None,
) -> TargetRow:
    target = f"at least {min_speed}" if min_speed else f"at most {max_time}"
    if peer is None:
        return TargetRow(
            job, peer_name, measured.seconds, "", "", target, measured.megabytes, "", ""
        )
    speed = peer.seconds / measured.seconds
    ratio = f"{speed:.2f} × its speed" if min_speed else f"{1 / speed:.2f} × its time"
    memory = measured.megabytes, peer.megabytes, baseline_megabytes
    return TargetRow(job, peer_name, measured.seconds, peer.seconds, ratio, target, *memory)


@click.command(help=__doc__)
@click.option("--baseline-command", type=FILE, help="The `curator` program of another version.")
@click.option("--job", "jobs", multiple=True, type=click.Choice(JOBS), default=JOBS)
@click.option("--run-table", type=FILE, default="datasets/nasicon.csv", help="For the job `run`.")
@click.option("--check-table", type=FILE, default="datasets/melting.csv", help="For `check`.")
@click.option("--scale", default=1.0, help="A factor on the sizes of the synthetic tables.")
@click.option("--repeat-count", type=int, help="Runs of each command.  [default: 1 to 5, by job]")
def main(jobs: Sequence[str], **options: Any) -> None:
    # An installed package has bytecode, which PYTHONDONTWRITEBYTECODE denies to a checkout.
    compileall.compile_dir(Path(curator.__file__).parent, quiet=1)
    headers = ["Job", "Peer", "Seconds", "Peer's", "Ratio", "Target", "MB", "Peer's", "Baseline's"]
    with tempfile.TemporaryDirectory() as name:
        print_table("Targets", headers, TargetBenchmark(Path(name), **options).iter_rows(jobs))


if __name__ == "__main__":
    main()
