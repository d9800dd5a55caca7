"""Load and hash the bytes of an input file. This module imports only the standard library."""

import hashlib
import mmap
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import cast

MIN_LARGE_BYTES = 32_000_000  # below this size, the file's bytes and cells cost little
_prefetched: dict[Path, tuple[Future[bytes], Future[str]]] = {}


class _Buffer(mmap.mmap):
    """Anonymous memory, which unlike `bytes` can use huge pages and so is filled faster."""

    def startswith(self, prefix: bytes | tuple[bytes, ...]) -> bool:
        return self[:16].startswith(prefix)


def is_large_text_file(path: Path) -> bool:
    return path.suffix.lower() in (".csv", ".tsv") and path.stat().st_size > MIN_LARGE_BYTES


def read_bytes(path: Path) -> bytes:
    """Return a private copy of the file's bytes, which later changes to it do not affect."""
    if not is_large_text_file(path):
        return path.read_bytes()
    buffer = _Buffer(-1, path.stat().st_size, access=mmap.ACCESS_COPY)
    with suppress(AttributeError, OSError):  # only Linux has this advice
        buffer.madvise(mmap.MADV_HUGEPAGE)
    with path.open("rb") as file:
        if file.readinto(buffer) < len(buffer):
            raise EOFError("it was truncated while it was read")
    return cast(bytes, buffer)


def read_and_hash_bytes(path: Path) -> tuple[bytes, Future[str]]:
    """Return the bytes of `path`, and their SHA-256 digest, which a thread computes meanwhile."""
    data, digest = _prefetched.pop(path) if path in _prefetched else _start_reading(path)
    return data.result(), digest


def prefetch_bytes(path: Path) -> None:
    """Start the next `read_and_hash_bytes` of a large file, so that it overlaps the imports."""
    with suppress(OSError):  # the read reports it
        if is_large_text_file(path):
            _prefetched[path] = _start_reading(path)


def _start_reading(path: Path) -> tuple[Future[bytes], Future[str]]:
    pool = ThreadPoolExecutor(1)
    data = pool.submit(read_bytes, path)
    digest = pool.submit(lambda: hashlib.sha256(data.result()).hexdigest())
    pool.shutdown(wait=False)
    return data, digest
