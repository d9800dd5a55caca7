"""Task execution in this process or on Dask workers.

Tasks are idempotent, because they replace files atomically, so Dask can retry them.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from curator._utils.processes import process_map
from curator.errors import CuratorError, InputError

type TaskMapper = Callable[[Callable[[Any], Any], Sequence[Any]], list[Any]]

_CONNECT_TIMEOUT = 15  # seconds

# By Dask's default a worker returns every freed array to the system, which is slow.
KEEP_FREED_MEMORY = {
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": 2**28,
    "distributed.nanny.pre-spawn-environ.MALLOC_MMAP_THRESHOLD_": 2**25,
}


@contextmanager
def open_scheduler(scheduler: str | None, estimated_seconds: float = 0) -> Iterator[TaskMapper]:
    """Yield a function that maps tasks on the given Dask cluster, or here (None).

    Without a cluster, `process_map` forks if `estimated_seconds` of work justify it.
    """
    if scheduler is None:
        yield partial(process_map, estimated_seconds=estimated_seconds)
        return
    try:
        from dask import config
        from dask.system import CPU_COUNT
        from distributed import Client, KilledWorker, LocalCluster
    except ImportError:
        raise InputError(
            "`scheduler=` needs Dask.", 'Install curator with its extra: pip install ".[dask]"'
        ) from None
    with ExitStack() as stack:
        address: Any = scheduler
        if scheduler == "local":
            stack.enter_context(config.set(KEEP_FREED_MEMORY))
            address = stack.enter_context(
                LocalCluster(
                    n_workers=CPU_COUNT,  # within the CPU affinity and the cgroup quota
                    threads_per_worker=1,
                    host="127.0.0.1",
                    dashboard_address=None,
                    scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
                    silence_logs=logging.ERROR,
                )
            )
        try:
            client = stack.enter_context(Client(address, timeout=_CONNECT_TIMEOUT))
        except OSError, ValueError:
            raise InputError(
                f"No Dask scheduler answers at {scheduler}.",
                'Check the address, or pass `scheduler="local"`.',
            ) from None
        try:
            yield partial(_map_on_dask, client)
        except KilledWorker:
            raise InputError(
                "A partition of the table stopped several workers in turn.",
                "Give each worker 2 GB of memory or more.",
            ) from None


def _map_on_dask(client: Any, task: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    from distributed import wait

    futures = client.map(partial(_return_expected_error, task), items, pure=False)
    # Even after a failure, no task may still be writing when its directory is removed.
    wait(futures)
    results = client.gather(futures)
    for result in results:
        if isinstance(result, CuratorError):
            raise result
    return results


def _return_expected_error(task: Callable[[Any], Any], item: Any) -> Any:
    """Run `task`. A Dask worker would log an error that it raises, with a traceback."""
    try:
        return task(item)
    except CuratorError as error:
        return error
