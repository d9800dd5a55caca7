"""20 million rows of 20 columns on two Dask workers capped at 2 GB each, one of which is killed."""

import argparse
import contextlib
import glob
import json
import os
import signal
import tempfile
import threading
import time
from pathlib import Path

import dask
import numpy as np
import psutil
import pyarrow.dataset
from distributed import Client, LocalCluster

import curator
from benchmarks import measurements
from benchmarks.timing import print_table
from curator.partitioned.schedulers import KEEP_FREED_MEMORY

FILE_COUNT = 40


def monitor_workers(
    client: Client, trigger_pattern: Path, stop_event: threading.Event, statistics: dict
) -> None:
    """Note the largest worker's memory, and kill one worker once checking is under way."""
    worker_pid = next(iter(client.run(os.getpid).values()))
    while not stop_event.wait(0.1):
        for child in psutil.Process().children():
            with contextlib.suppress(psutil.Error):
                statistics["peak"] = max(statistics["peak"], child.memory_info().rss / 2**20)
        if not statistics["killed"] and glob.glob(str(trigger_pattern)):  # noqa: PTH207
            os.kill(worker_pid, signal.SIGKILL)
            statistics["killed"] = 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--rules-only", action="store_true")
    options = parser.parse_args()
    rows_per_file = int(20_000_000 * options.scale) // FILE_COUNT
    rules = measurements.make_rules()
    rules["rules"].append({"name": "copied", "distinct": ["x1", "x2", "x3"]})
    with tempfile.TemporaryDirectory() as name:
        parts, output_directory = Path(name, "parts"), Path(name, "out")
        parts.mkdir()
        for index in range(FILE_COUNT):
            frame = measurements.make_table(rows_per_file, seed=index).assign(
                key=np.arange(rows_per_file) + index * rows_per_file
            )
            frame.to_parquet(parts / f"part-{index}.parquet")
        settings = {
            "n_workers": 2,
            "threads_per_worker": 1,
            "memory_limit": "2GB",
            "host": "127.0.0.1",
            "dashboard_address": "127.0.0.1:0",
        }
        dask.config.set(KEEP_FREED_MEMORY)
        with LocalCluster(**settings) as cluster, Client(cluster) as client:
            stop_event, statistics = threading.Event(), {"peak": 0.0, "killed": 0}
            threading.Thread(
                target=monitor_workers,
                args=(
                    client,
                    output_directory / ".curator-writing/*/state-*-5",
                    stop_event,
                    statistics,
                ),
            ).start()
            start = time.perf_counter()
            try:
                curator.curate_in_pieces(
                    parts,
                    output_directory,
                    rules,
                    scheduler=cluster.scheduler_address,
                    rules_only=options.rules_only,
                )
            finally:
                stop_event.set()
            seconds = time.perf_counter() - start
        files = [
            *output_directory.glob("clean/*.parquet"),
            *output_directory.glob("rejected/*.parquet"),
        ]
        key_counts = np.bincount(
            pyarrow.dataset.dataset(files).to_table(["key"])["key"],
            minlength=rows_per_file * FILE_COUNT,
        )
        rejected = json.loads((output_directory / "manifest.json").read_bytes())["rows"]["rejected"]
    print_table(
        f"{rows_per_file * FILE_COUNT:,} x 20 and a key, on two workers",
        ["Seconds", "Largest worker, MB", "Workers killed", "Rows rejected", "Lost", "Doubled"],
        [
            [
                seconds,
                statistics["peak"],
                statistics["killed"],
                rejected,
                (key_counts == 0).sum(),
                (key_counts > 1).sum(),
            ]
        ],
    )


if __name__ == "__main__":
    main()
