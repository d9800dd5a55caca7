"""Forked worker processes, for NumPy work on small arrays, which holds the GIL.

Only the command line enables them: a library must not fork its caller's process.
"""

import io
import math
import os
import pickle
import signal
import sys
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import IO, Any

from curator._utils.parallel import get_thread_count, parallel_map

_MIN_SECONDS_PER_PROCESS = 0.05  # of work; a fork and its page faults cost about a third of this
_MAX_BATCH_COUNT = 256  # a batch index is one byte of the pipe that serves as the work queue
_is_forking_enabled = False
_is_in_worker = False
_workers: dict[int, Callable[[], bool]] = {}  # the pid of each unreaped child: whether it has work


def enable_forking() -> None:
    """Let `process_map` fork, on Linux. macOS's system libraries are not safe after a fork."""
    global _is_forking_enabled
    _is_forking_enabled = sys.platform == "linux"


def can_fork() -> bool:
    is_main_thread = threading.current_thread() is threading.main_thread()
    return _is_forking_enabled and is_main_thread and get_thread_count() > 1


@contextmanager
def start_worker[Result](
    prepare: Callable[[], object], shared: Sequence[object]
) -> Iterator[Callable[[Callable[[], Result]], Callable[[], Result]]]:
    """Fork a process that calls `prepare` now, and one picklable function later.

    Yield a function that submits that function, and returns one that waits for its result. The
    objects in `shared` are not pickled: the worker uses them as they were at the fork.
    The caller tests `can_fork` first. If the worker fails, the function is called here.
    """
    with _open_pipe() as (reader, writer), tempfile.TemporaryFile() as request:

        def serve_request() -> list[Result]:
            writer.close()  # so that the read ends if the parent does
            prepare()
            reader.read(1)
            return [_load_object(request, shared)()]

        receive: Callable[[], list[Result] | None]
        submitted = threading.Event()
        with _fork_worker(serve_request, shared, submitted.is_set) as receive:

            def submit(function: Callable[[], Result]) -> Callable[[], Result]:
                submitted.set()
                _dump_object(function, request, shared)
                writer.write(b"\0")
                return lambda: (receive() or [function()])[0]

            yield submit


def process_map[Item, Result](
    function: Callable[[Item], Result],
    items: Sequence[Item],
    estimated_seconds: float = math.inf,
    row_count: int = 0,
    shared: Sequence[object] = (),
) -> list[Result]:
    """Apply `function` to `items` in order, in processes if that is enabled and pays.

    `function` must have no side effect and must not use OpenMP, which hangs after a fork.
    Results are pickled, except for their references to the objects in `shared`.
    Without processes, this is `parallel_map` with `row_count`.
    """
    if _is_in_worker:
        return list(map(function, items))
    count = int(min(get_thread_count(), len(items), estimated_seconds / _MIN_SECONDS_PER_PROCESS))
    if count < 2 or not can_fork():
        return parallel_map(function, items, row_count)
    with _mark_worker(), _open_pipe() as (queue, writer), ExitStack() as stack:
        writer.write(bytes(range(min(len(items), _MAX_BATCH_COUNT))))
        writer.close()

        receivers: list[Callable[[], dict[int, Result] | None]] = []

        # These closures must not refer to each other: a cycle would keep `function`'s arrays alive.
        def drain_queue(before_batch: Callable[[], None] = lambda: None) -> dict[int, Result]:
            results = {}
            try:
                while batch := queue.read(1):
                    before_batch()
                    for index in range(batch[0], len(items), _MAX_BATCH_COUNT):
                        results[index] = function(items[index])
            except Exception:
                queue.read(_MAX_BATCH_COUNT)  # stops the other processes after their batches
            return results

        def add_workers() -> None:
            # While a background worker occupies a core, another process only costs memory.
            while len(receivers) < count - 1 and _count_running_workers() < get_thread_count() - 1:
                receivers.append(stack.enter_context(_fork_worker(drain_queue, shared)))

        results = drain_queue(add_workers)
        for receive in receivers:
            results |= receive() or {}
        # Repeating failed items here raises the first one's exception, as a plain loop would.
        return [
            results[index] if index in results else function(item)
            for index, item in enumerate(items)
        ]


@contextmanager
def _mark_worker() -> Iterator[None]:
    global _is_in_worker
    _is_in_worker = True
    try:
        yield
    finally:
        _is_in_worker = False


def _count_running_workers() -> int:
    options = os.WEXITED | os.WNOHANG | os.WNOWAIT
    return sum(
        has_work() and os.waitid(os.P_PID, pid, options) is None
        for pid, has_work in _workers.items()
    )


@contextmanager
def _open_pipe() -> Iterator[tuple[IO[bytes], IO[bytes]]]:
    """Yield the unbuffered ends of a pipe: the reader, then the writer."""
    read_descriptor, write_descriptor = os.pipe()
    with io.FileIO(read_descriptor) as reader, io.FileIO(write_descriptor, "w") as writer:
        yield reader, writer


@contextmanager
def _fork_worker[Result](
    function: Callable[[], Result],
    shared: Sequence[object],
    has_work: Callable[[], bool] = lambda: True,
) -> Iterator[Callable[[], Result | None]]:
    """Start a child process; yield a function that returns its result, or None if it failed."""
    # With a file, unlike a pipe, the child exits and frees its memory before the result is read.
    with tempfile.TemporaryFile() as response:
        try:
            # The other threads are the idle pools of Arrow and BLAS, which handle a fork.
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                pid = os.fork()
        except OSError:  # a limit on processes or memory
            yield lambda: None
            return
        if pid == 0:
            try:
                _workers.clear()
                _dump_object(function(), response, shared)
                os._exit(0)
            finally:
                os._exit(1)

        def reap_worker() -> int:
            del _workers[pid]
            return os.waitpid(pid, 0)[1]

        _workers[pid] = has_work
        try:
            yield lambda: None if reap_worker() else _load_object(response, shared)
        finally:
            if pid in _workers:
                os.kill(pid, signal.SIGKILL)
                reap_worker()


def _dump_object(value: object, file: IO[bytes], shared: Sequence[object]) -> None:
    indices = {id(item): index for index, item in enumerate(shared)}
    pickler = pickle.Pickler(file)
    if shared:
        pickler.persistent_id = lambda item: indices.get(id(item))  # type: ignore[method-assign]
    pickler.dump(value)
    file.flush()


def _load_object(file: IO[bytes], shared: Sequence[object]) -> Any:
    file.seek(0)
    unpickler = pickle.Unpickler(file)
    unpickler.persistent_load = shared.__getitem__  # type: ignore[method-assign]
    return unpickler.load()
