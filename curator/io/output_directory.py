"""Atomic writing of output directories, with a manifest of SHA-256 digests.

Files are written to a hidden staging directory, which a rename commits. They are then moved to
their final paths, the manifest last. If a process dies during the move, the next process that opens
the directory completes it.
"""

import hashlib
import json
import os
import platform
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from curator import __version__
from curator.errors import InputError
from curator.io.overwrite import (
    InputPaths,
    check_replaceable,
    compute_sha256,
    is_input,
    read_recorded_digest,
    record_digest,
)

MANIFEST = "manifest.json"
FORMAT_VERSION = 1
_STAGING, _COMMITTED, _DISPLACED = ".curator-writing", ".curator-committed", ".curator-displaced"
_LIBRARIES = ("numpy", "pandas", "pandera", "pyarrow", "scikit-learn")
_CHOOSE_DIRECTORY = "Choose another output directory."
_CHOOSE_FILE_NAME = "Choose another output file name."


def write_output_directory(
    directory: Path | str,
    command: str,
    write: Callable[[Path], object],
    manifest: Mapping[str, Any],
    inputs: InputPaths = (),
    force: bool = False,
    digests: Mapping[str, str] | None = None,
) -> Path:
    """Call `write` on a staging directory, then replace the previous output.

    Files whose SHA-256 digests are in `digests` once `write` returns are not hashed again.
    """
    directory, inputs = Path(directory), [Path(path) for path in inputs if path]
    _read_previous_outputs(directory, command, inputs, force)
    with _lock_directory(directory):
        _move_committed_files(directory)
        previous = _read_previous_outputs(directory, command, inputs, force)
        is_new, staging = not directory.exists(), directory / _STAGING
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir(parents=True)
        try:
            write(staging)
            files = filter(Path.is_file, staging.rglob("*"))
            names = sorted(path.relative_to(staging).as_posix() for path in files)
            _check_files(directory, names, previous, inputs, force)
            _write_manifest(staging, command, manifest, names, digests or {})
            (staging / _DISPLACED).write_text(json.dumps(sorted(set(previous) - set(names))))
            staging.rename(directory / _COMMITTED)
        except BaseException:
            shutil.rmtree(directory if is_new else staging, ignore_errors=True)
            raise
        _move_committed_files(directory)
    return directory


@contextmanager
def _lock_directory(directory: Path) -> Iterator[None]:
    """Hold an inter-process lock on `directory`, or raise InputError if it is taken."""
    from filelock import FileLock, Timeout

    name = hashlib.sha256(os.fsencode(directory.resolve())).hexdigest()[:24]
    path = Path(tempfile.gettempdir(), f"curator-{name}.lock")
    try:
        with FileLock(path, timeout=0, mode=0o666):
            try:
                yield
            finally:
                # Remove it while it is held: filelock refuses a lock on an unlinked file.
                with suppress(OSError):
                    path.unlink()
    except Timeout:
        problem = "Another run is writing to this directory."
        raise InputError(problem, f"Wait for it. {_CHOOSE_DIRECTORY}", directory) from None


def check_output_directory(
    directory: Path, command: str, names: Iterable[str], inputs: InputPaths, force: bool
) -> None:
    """Raise early the InputError that writing the files `names` would raise."""
    inputs = list(inputs)
    _recover_commit(directory)
    previous = _read_previous_outputs(directory, command, inputs, force)
    _check_files(directory, names, previous, inputs, force)


def _write_manifest(
    directory: Path,
    command: str,
    entries: Mapping[str, Any],
    names: list[str],
    known: Mapping[str, str],
) -> None:
    """Write `entries`, the library versions and the digests of the files `names`."""
    with ThreadPoolExecutor() as pool:
        digests = pool.map(lambda name: known.get(name) or compute_sha256(directory / name), names)
    versions = {"curator": __version__, "python": platform.python_version()}
    manifest = {
        "format_version": FORMAT_VERSION,
        "kind": command,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": versions | {name: version(name) for name in _LIBRARIES},
        **entries,
        "outputs": dict(zip(names, digests, strict=True)),
    }
    text = json.dumps(manifest, indent=2, ensure_ascii=False, default=_convert_to_json_value)
    (directory / MANIFEST).write_text(text + "\n", "utf-8")


def _convert_to_json_value(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _read_previous_outputs(
    directory: Path, command: str, inputs: InputPaths, force: bool
) -> dict[str, str]:
    """The digests, by file name, of the output of `command` that `directory` holds."""
    if directory.exists(follow_symlinks=False) and not directory.is_dir():
        raise InputError(
            "This is a file, and the output is a directory.", _CHOOSE_DIRECTORY, directory
        )
    path = directory / MANIFEST
    if path.is_symlink() or not path.is_file():
        check_replaceable(path, None, inputs, force, _CHOOSE_DIRECTORY)
        return {}
    try:
        return read_manifest(directory, command)["outputs"]
    except InputError as error:
        if is_input(directory, inputs) or is_input(path, inputs):
            raise InputError(
                "The output would replace this input.", _CHOOSE_DIRECTORY, path
            ) from None
        if force:
            return {}
        remedy = f"{_CHOOSE_DIRECTORY} To replace its {MANIFEST}, pass `force=True`."
        raise InputError(error.problem, remedy, error.file) from None


def _check_files(
    directory: Path, names: Iterable[str], previous: dict[str, str], inputs: InputPaths, force: bool
) -> None:
    """Check the files that are written (`names`) and those that are removed (`previous`)."""
    for name in sorted({*names, *previous}):
        for parent in (directory / part for part in Path(name).parents[:-1]):
            if parent.is_symlink() or parent.is_file():
                problem = "The output needs a directory here, and this is a file or a link."
                raise InputError(problem, _CHOOSE_DIRECTORY, parent)
        check_replaceable(directory / name, previous.get(name), inputs, force, _CHOOSE_DIRECTORY)


def _move_committed_files(directory: Path) -> None:
    """Move committed files to their final paths. Safe to repeat after a crash."""
    committed = directory / _COMMITTED
    if (committed / MANIFEST).exists():
        (directory / MANIFEST).unlink(missing_ok=True)
        names = json.loads((committed / MANIFEST).read_bytes())["outputs"]
        pending = [name for name in names if (committed / name).exists()]
        # Delete all old files before moving any new one, so that two runs' files never mix.
        for name in [*json.loads((committed / _DISPLACED).read_bytes()), *pending]:
            (directory / name).unlink(missing_ok=True)
            parent = (directory / name).parent
            if parent != directory and parent.is_dir() and not any(parent.iterdir()):
                parent.rmdir()
        for name in [*pending, MANIFEST]:
            (directory / name).parent.mkdir(exist_ok=True)
            (committed / name).replace(directory / name)
    shutil.rmtree(committed, ignore_errors=True)


def _recover_commit(directory: Path) -> None:
    if (directory / _COMMITTED).exists():
        with _lock_directory(directory):
            _move_committed_files(directory)


def read_manifest(
    directory: Path | str, command: str, verify: Iterable[str] = ()
) -> dict[str, Any]:
    """Return the manifest that `command` wrote, after verifying the files in `verify`."""
    directory = Path(directory)
    _recover_commit(directory)
    path, remedy = directory / MANIFEST, f"Give the directory that `curator {command}` wrote."
    if not path.is_file():
        raise InputError(f"There is no {MANIFEST} here.", remedy, directory)
    try:
        manifest = json.loads(path.read_bytes())
        stored_command, format_version = manifest["kind"], int(manifest["format_version"])
        parents = ((directory / name).parent.resolve() for name in dict(manifest["outputs"]))
        if not all(parent.is_relative_to(directory.resolve()) for parent in parents):
            raise ValueError
    except ValueError, KeyError, TypeError:
        raise InputError(
            "The manifest is damaged, or curator did not write it.", remedy, path
        ) from None
    if stored_command != command:
        raise InputError(
            f"This directory holds the output of `{stored_command}`.", remedy, directory
        )
    if format_version > FORMAT_VERSION:
        raise InputError(
            f"A later curator wrote this (format {format_version}).", "Upgrade curator.", path
        )
    verify_files(directory, manifest, verify)
    return manifest


def verify_files(directory: Path, manifest: Mapping[str, Any], names: Iterable[str]) -> None:
    """Raise InputError unless each of the files `names` has the digest in `manifest`."""
    for name in names:
        path = directory / name
        if not path.is_file() or compute_sha256(path) != manifest["outputs"].get(name):
            problem = "This file is missing, edited or truncated: it does not match the manifest."
            remedy = f"Restore it, or run `curator {manifest['kind']}` again."
            raise InputError(problem, remedy, path)


def check_output_file(path: Path, command: str, inputs: InputPaths, force: bool) -> None:
    """Raise InputError unless `command` may write the single file `path`."""
    if path.is_dir():
        raise InputError(
            "This is a directory, and the output is a file.",
            "Give a file name as the output.",
            path,
        )
    inputs = [Path(source) for source in inputs if source]
    for directory in filter(Path.is_dir, tuple(inputs)):
        with suppress(OSError, ValueError, KeyError, TypeError):
            names = json.loads((directory / MANIFEST).read_bytes())["outputs"]
            inputs += [directory / name for name in (MANIFEST, *names)]
    check_replaceable(path, read_recorded_digest(path, command), inputs, force, _CHOOSE_FILE_NAME)


def write_output_file(
    path: os.PathLike[str] | str,
    command: str,
    write: Callable[[Path], object],
    inputs: InputPaths = (),
    force: bool = False,
) -> Path:
    """Call `write` on a temporary file, then rename that to `path` atomically."""
    path, inputs = Path(path), list(inputs)
    check_output_file(path, command, inputs, force)
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".curator-", dir=path.parent) as staging:
        write(Path(staging, path.name))
        Path(staging, path.name).replace(path)
    record_digest(path, command)
    return path
