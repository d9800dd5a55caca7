"""Thread pools and native thread limits. NumPy, Arrow and the solvers release the GIL."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from contextvars import copy_context
from functools import cache
from typing import Any

from curator._utils.progress import track_progress

MAX_THREAD_COUNT = 8  # each thread may hold a kernel matrix or a copy of a column
MIN_PARALLEL_ROW_COUNT = 50_000  # below this, starting threads costs more than they save


def get_thread_count() -> int:
    """Return the number of worker threads, which respects the process's CPU affinity."""
    return min(os.process_cpu_count() or 1, MAX_THREAD_COUNT)


def parallel_map[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], row_count: int
) -> list[Result]:
    """Apply `function` to `items` in order, in threads if the table's `row_count` is large.

    The threads inherit the caller's context variables, such as `np.errstate`.
    """
    if row_count < MIN_PARALLEL_ROW_COUNT:
        return list(map(function, items))
    context = copy_context()
    with ThreadPoolExecutor(get_thread_count()) as pool:
        return list(pool.map(lambda item: context.copy().run(function, item), items))


def map_ahead[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """Yield the results in order, while threads compute the next few."""
    with ThreadPoolExecutor(get_thread_count()) as pool:
        yield from pool.map(function, items, buffersize=get_thread_count())


def parallel_map_with_progress[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], description: str
) -> list[Result]:
    """Apply `function` to `items` in order, in threads, under `limit_native_threads`."""
    from joblib import cpu_count

    pool = ThreadPoolExecutor(min(cpu_count(), MAX_THREAD_COUNT), initializer=_limit_openmp)
    with limit_native_threads():
        try:
            return list(track_progress(pool.map(function, items), description, len(items)))
        finally:
            pool.shutdown(cancel_futures=True)


@contextmanager
def limit_native_threads(ignore_warnings: bool = True) -> Iterator[None]:
    """Limit BLAS and OpenMP to one thread, so that sums have one order on every machine.

    `ignore_warnings` is for model fits: poor hyperparameters are expected not to converge.
    """
    warning_filter = warnings.catch_warnings(record=True, action="ignore")
    with _get_controller().limit(limits=1), warning_filter if ignore_warnings else nullcontext():
        yield


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Limit NumPy's BLAS to one thread. Unlike `limit_native_threads`, this imports little."""
    with _get_blas_controller().limit(limits=1):
        yield


@cache
def _get_blas_controller() -> Any:
    import numpy  # noqa: F401  (the controller finds only libraries that are loaded)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def _limit_openmp() -> None:
    _get_controller().select(user_api="openmp").limit(limits=1)  # OpenMP's limit is per thread


@cache
def _get_controller() -> Any:
    import sklearn  # noqa: F401  (the controller finds only libraries that are loaded)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
