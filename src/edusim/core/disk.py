"""Writing files so that each appears whole or not at all, with one writer to a folder."""

import hashlib
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from edusim.core.errors import InputError
from edusim.core.wording import command_on

SEAL = "edusim-sha256:"
"""Marks a file that edusim wrote into a result folder. A digest follows it."""
_LOCK = ".edusim.lock"
_DIGESTS = ".edusim.digests"


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}.") from None


@contextmanager
def saving(result: object) -> Iterator[None]:
    """Within this, an error carries the finished `result`, so that it can still be shown."""
    try:
        yield
    except InputError as error:
        error.fields["result"] = result
        error.add_note('The answer is kept in this error: sys.last_value.fields["result"]')
        raise


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """Write under another name, and move the file into place once it is on the disk."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with _writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            with partial.open("w+b") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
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


def write_around_edits(folder: Path, texts: Mapping[str, str]) -> dict[Path, Path]:
    """Write texts over edusim's own, and beside any file that someone has changed.

    Returns each changed file, with the one that was written in its place.
    """
    record = folder / _DIGESTS
    with _writing(folder):
        ours = set(record.read_text(errors="replace").split()) if record.exists() else set()
        ours |= {_digest(text.encode()) for text in texts.values()}
        # The record comes first, so that a kill cannot make a new file look edited.
        write_text(record, "\n".join(sorted(ours)))
        edited = {}
        for name, text in texts.items():
            path = folder / name
            while path.exists() and _digest(path.read_bytes()) not in ours:
                path = edited[folder / name] = path.with_stem(f"{path.stem}.new")
            write_text(path, text)
    return edited


def _digest(text: bytes) -> str:
    """Line endings do not count, since Git may change them."""
    return hashlib.sha256(text.replace(b"\r\n", b"\n")).hexdigest()


def require_room(folder: Path) -> None:
    """Refuse a folder for results that is taken, or cannot be written."""
    with _writing(folder):
        require_empty(folder)
    require_writable(folder)


def require_writable(folder: Path) -> None:
    """Try the disk where a folder is, or would be made. This leaves nothing behind."""
    with _writing(folder):
        places = (folder, *folder.parents)
        nearest = next(each for each in places if each.is_symlink() or each.exists())
        with tempfile.TemporaryFile(dir=nearest, prefix=".", suffix=".partial") as probe:
            probe.write(b"room")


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
        is_a_run = path / "manifest.json" in found
        resume = f", or finish it: {command_on('resume', path)}" if is_a_run else "."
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
    with _writing(path):
        try:
            lock.acquire()
        except Timeout:
            message = f"another run is writing to {path}. Wait for it, or stop it."
            raise InputError(message) from None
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
