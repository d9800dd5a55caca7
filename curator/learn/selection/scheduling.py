"""Parallel execution of fits that are too small to release the GIL for long."""

from collections.abc import Callable, Sequence

from curator._utils.parallel import limit_blas_threads, parallel_map_with_progress
from curator._utils.processes import can_fork, process_map


def map_small_fits[Item, Result](
    function: Callable[[Item], Result], items: Sequence[Item], description: str
) -> list[Result]:
    """Apply `function` to `items` in processes if the caller may fork, and else in threads.

    `function` must have no side effect. If it uses OpenMP, call this under
    `limit_native_threads`: only a single OpenMP thread is safe after a fork.
    """
    if not can_fork():
        return parallel_map_with_progress(function, items, description)
    with limit_blas_threads():
        return process_map(function, items)
