"""Writing files so that each appears whole or not at all, with one writer to a folder."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from edusim.core.errors import InputError

SEAL = "edusim-sha256:"
"""Marks a file that edusim wrote into a result folder. A digest follows it."""
_LOCK = ".edusim.lock"


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """Write under another name, and move the file into place once it is on the disk."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("w+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}.") from None
    finally:
        with suppress(OSError):
            partial.unlink()


def write_text(path: Path, text: str) -> None:
    """Write one file of text, whole."""
    with whole_file(path) as file:
        file.write(text.encode())


def write_files(folder: Path, texts: Mapping[str, str]) -> None:
    """Write texts under their paths within a folder."""
    for name, text in texts.items():
        write_text(folder / name, text)


def write_new(folder: Path, texts: Mapping[str, str]) -> None:
    """Write texts into a folder that must be new or empty."""
    with claimed(folder):
        write_files(folder, texts)


def require_empty(path: Path) -> None:
    """What a writer left when it was killed before its manifest does not count."""
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file. Choose a new or empty folder.")
    found = set(path.glob("*")) - set(path.glob(".*.partial"))
    if path / _LOCK in found:
        found -= {path / _LOCK, *filter(has_seal, path.glob("scenario.toml"))}
    if found:
        resume = f", or finish it: edusim resume {path}" if path / "manifest.json" in found else "."
        raise InputError(f"{path} is not empty. Choose another folder{resume}")


@contextmanager
def claimed(path: Path) -> Iterator[None]:
    """Be the only writer of a new or empty folder."""
    require_empty(path)
    with locked(path):
        require_empty(path)  # another writer may have come and gone
        yield


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Be the only writer of a folder. The system frees the lock of a process that dies."""
    lock = FileLock(path / _LOCK, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(f"another run is writing to {path}. Wait for it, or stop it.") from None
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}.") from None
    try:
        for partial in [*path.glob(".*.partial"), *path.glob("chunks/.*.partial")]:
            partial.unlink()
        yield
    finally:
        with suppress(OSError):
            (path / _LOCK).unlink()
        lock.release()


def has_seal(path: Path) -> bool:
    """Whether edusim wrote a file into a result folder."""
    return SEAL.encode() in path.read_bytes()
