"""Settings for a process that runs one command and exits. The Python API changes none of them."""

import atexit
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from curator._utils.processes import enable_forking

_GC_THRESHOLD = 1_000_000  # allocations between collections; imports create almost no garbage
# pandera and numpy.testing import these if they are installed, for features that only tests use.
_TEST_LIBRARIES = ("hypothesis", "pytest")
_ENVIRONMENT_DEFAULTS = {
    # Idle BLAS and OpenMP threads otherwise spin, and take a core from the threads that work.
    "OPENBLAS_THREAD_TIMEOUT": "4",
    "OMP_WAIT_POLICY": "passive",
    # pydantic otherwise reads the metadata of every installed distribution.
    "PYDANTIC_DISABLE_PLUGINS": "__all__",
}


@contextmanager
def configure_process() -> Iterator[None]:
    """Remove the start-up and teardown work that no command needs, and allow worker processes."""
    gc.set_threshold(_GC_THRESHOLD)
    for name in _TEST_LIBRARIES:
        sys.modules.setdefault(name, None)  # type: ignore[arg-type]
    for name, value in _ENVIRONMENT_DEFAULTS.items():
        os.environ.setdefault(name, value)
    enable_forking()
    exit_codes: list[object] = []
    atexit.register(_skip_teardown, exit_codes)  # before the libraries' handlers, so it runs last
    try:
        yield
    except SystemExit as request:
        exit_codes.append(request.code)
        raise


def _skip_teardown(exit_codes: list[object]) -> None:
    """End the process without unloading its modules and freeing its tables one by one."""
    match exit_codes:
        case [int(code)]:
            with suppress(OSError, ValueError):  # the interpreter reports a failed flush
                for stream in filter(None, [sys.stdout, sys.stderr]):
                    stream.flush()
                os._exit(code)
