"""Run a command; print its seconds, CPU seconds, peak kilobytes and exit code.

A child's peak memory starts at its parent's, so this small process stands between.
"""

import resource
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

_POLL_SECONDS = 0.2
_total_kilobytes = [0]


def poll_memory(pid: int) -> None:
    """Record the memory of `pid` with its worker processes, counting shared pages once."""
    while True:
        time.sleep(_POLL_SECONDS)
        with suppress(OSError, IndexError):  # a process ended, or this is not Linux
            if children := Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
                texts = [
                    Path(f"/proc/{member}/smaps_rollup").read_text() for member in (pid, *children)
                ]
                _total_kilobytes.append(
                    sum(int(text.split("Pss:")[1].split()[0]) for text in texts)
                )


if __name__ == "__main__":
    start = time.perf_counter()
    process = subprocess.Popen(sys.argv[1:], stdout=sys.stderr)
    threading.Thread(target=poll_memory, args=[process.pid], daemon=True).start()
    code = process.wait()
    seconds, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    print(seconds, usage.ru_utime + usage.ru_stime, max(usage.ru_maxrss, *_total_kilobytes), code)
