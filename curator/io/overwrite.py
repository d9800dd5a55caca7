"""The overwrite policy: which existing paths an output may replace.

Without `force`, only an unmodified file that the same command wrote is replaced. `force` extends
that to other regular files and to symbolic links. Inputs and directories are never replaced.
"""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from curator.errors import InputError

type InputPaths = Iterable[os.PathLike[str] | str | None]


def compute_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_input(path: Path, inputs: InputPaths) -> bool:
    """Return whether `path` is the same file as one of `inputs`."""
    return path.exists() and any(
        source and Path(source).exists() and path.samefile(source) for source in inputs
    )


def check_replaceable(
    path: Path, written_sha256: str | None, inputs: InputPaths, force: bool, remedy: str
) -> None:
    """Raise InputError unless `path` may be replaced.

    `written_sha256` is the digest of the content that curator wrote to `path`, if it wrote any.
    """
    if not path.exists(follow_symlinks=False):
        return
    if is_input(path, inputs):
        raise InputError("The output would replace this input.", remedy, path)
    if not (path.is_symlink() or path.is_file()):
        raise InputError("The output is a regular file, and this path is not.", remedy, path)
    if force:
        return
    if path.is_symlink():
        problem = "The output would replace this symbolic link."
    elif written_sha256 is None:
        problem = "The output would replace this file, which this command did not write."
    elif compute_sha256(path) != written_sha256:
        problem = "This file was edited after curator wrote it, and would be lost."
    else:
        return
    raise InputError(problem, f"{remedy} To replace it, pass `force=True`.", path)


def record_digest(path: Path, command: str) -> None:
    """Store the digest of a single output file, which has no manifest, in the user's cache.

    If the cache is not writable, replacing the file later requires `force`.
    """
    with suppress(OSError):
        entry = _get_cache_entry(path, command)
        entry.parent.mkdir(parents=True, exist_ok=True)
        entry.write_text(compute_sha256(path))


def read_recorded_digest(path: Path, command: str) -> str | None:
    """The digest that `record_digest` stored for this `path` and `command`, if any."""
    with suppress(OSError):
        return _get_cache_entry(path, command).read_text()
    return None


def _get_cache_entry(path: Path, command: str) -> Path:
    from platformdirs import user_cache_path

    key = hashlib.sha256(os.fsencode(path.parent.resolve() / path.name)).hexdigest()
    return user_cache_path("curator") / "outputs" / f"{command}-{key}"
