"""A process for the outlier detectors, which imports scikit-learn while its parent imports pandas.

On a small table, those two imports are most of a run.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy  # noqa: F401  (imported once, for both processes)

from curator._utils.processes import can_fork, start_worker

type Submit = Callable[[Callable[[], Any]], Callable[[], Any]]
_idle_workers: list[Submit] = []


@contextmanager
def start_detector_worker() -> Iterator[None]:
    """Fork the process, if forking is enabled. It serves the first run within this context."""
    if not can_fork():
        yield
        return
    with start_worker(_import_libraries, ()) as submit:
        _idle_workers.append(submit)
        try:
            yield
        finally:
            _idle_workers.clear()


def take_detector_worker() -> Submit | None:
    """Return the `submit` function of the idle process, which takes one job, if there is one."""
    return _idle_workers.pop() if _idle_workers else None


def _import_libraries() -> None:
    import sklearn.ensemble  # noqa: F401  (it imports the modules of the other detectors)

    import curator.checks.outliers.marking  # noqa: F401
