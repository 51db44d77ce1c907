"""A result folder. It holds only data, and each file in it appears whole or not at all.

Each file that is read back ends with a seal: a digest of all its other bytes and of the run that it
belongs to. Parquet's own checksums would leave out the footer. Format 1 had no seals.
"""

import hashlib
import json
import mmap
import os
import platform
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import tomli_w
from filelock import FileLock, Timeout
from pydantic import Field

from edusim.core.components import Parameters
from edusim.core.errors import InputError
from edusim.core.specs import validated
from edusim.core.version import VERSION
from edusim.study.ledger import Ledger, Piece
from edusim.study.scenario import Scenario, read_scenario

FORMAT = 2
_SEAL = "edusim-sha256:"
_BLANK_SEAL = _SEAL + "0" * 64
_LOCK = ".edusim.lock"
_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "joblib", "pyarrow")


def _versions() -> dict[str, str]:
    own = {"edusim": VERSION, "python": platform.python_version()}
    return own | {name: version(name) for name in _LIBRARIES}


class Manifest(Parameters):
    format: int = FORMAT
    task: str
    versions: dict[str, str] = Field(default_factory=_versions)
    fingerprint: dict[str, str]
    notes: list[str]
    exhibits: dict[str, dict[str, Any]] = Field(default_factory=dict)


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
    with whole_file(path) as file:
        file.write(text.encode())


def write_files(folder: Path, texts: Mapping[str, str]) -> None:
    for name, text in texts.items():
        write_text(folder / name, text)


def write_new(folder: Path, texts: Mapping[str, str]) -> None:
    with claimed(folder):
        write_files(folder, texts)


def require_empty(path: Path) -> None:
    """What a writer left when it was killed before its manifest does not count."""
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file. Choose a new or empty folder.")
    found = set(path.glob("*")) - set(path.glob(".*.partial"))
    if path / _LOCK in found:
        found -= {path / _LOCK, *filter(_has_seal, path.glob("scenario.toml"))}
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


def _seal_of(data: bytes | mmap.mmap, manifest: Manifest) -> tuple[slice, bytes]:
    """Where the digest stands in a file, and what it should be."""
    start = data.rfind(_SEAL.encode())
    place = slice(start + len(_SEAL), start + len(_BLANK_SEAL))
    digest = hashlib.sha256(json.dumps(manifest.fingerprint, sort_keys=True).encode())
    with memoryview(data) as view:
        digest.update(view[: place.start])
        digest.update(view[place.stop :])
    return place, digest.hexdigest().encode()


def _has_seal(path: Path) -> bool:
    return _SEAL.encode() in path.read_bytes()


def _is_intact(path: Path, manifest: Manifest) -> bool:
    data = path.read_bytes()
    if path.suffix != ".parquet":
        data = data.replace(b"\r\n", b"\n")  # as Git may store text on Windows
    if manifest.format == 1 and _SEAL.encode() not in data:
        return True
    place, digest = _seal_of(data, manifest)
    return data[place] == digest


@contextmanager
def _sealed_file(path: Path, manifest: Manifest) -> Iterator[BinaryIO]:
    """A whole file, in which the caller leaves a blank seal to be filled in."""
    with whole_file(path) as file:
        yield file
        file.flush()
        with mmap.mmap(file.fileno(), 0) as data:
            place, digest = _seal_of(data, manifest)
        file.seek(place.start)
        file.write(digest)


def _write_rows(path: Path, tables: Iterable[pa.Table], manifest: Manifest) -> None:
    rest = iter(tables)
    first = next(rest)
    with _sealed_file(path, manifest) as file, pq.ParquetWriter(file, first.schema) as writer:
        for table in chain([first], rest):
            writer.write_table(table)
        writer.add_key_value_metadata({"seal": _BLANK_SEAL})


def scenario_text(scenario: Scenario) -> str:
    plain = {key: value for key, value in scenario if value is not None}
    lesson = {"lesson": scenario.lesson.model_dump(exclude_none=True)} if scenario.lesson else {}
    return tomli_w.dumps(plain | lesson, multiline_strings=True)


@dataclass(frozen=True)
class Folder:
    path: Path

    def begin(self, scenario: Scenario, manifest: Manifest) -> None:
        """The manifest comes last, and makes it a result folder."""
        saved = manifest.model_dump() | {"format": FORMAT, "seal": _BLANK_SEAL}
        try:
            self.write_scenario(scenario, manifest)
            with _sealed_file(self.path / "manifest.json", manifest) as file:
                file.write(f"{json.dumps(saved)}\n".encode())
        finally:
            if not (self.path / "manifest.json").exists():
                (self.path / "scenario.toml").unlink(missing_ok=True)

    def write_scenario(self, scenario: Scenario, manifest: Manifest) -> None:
        warning = "# This records a run. To change it, work on a copy."
        with _sealed_file(self.path / "scenario.toml", manifest) as file:
            file.write(f"{scenario_text(scenario)}\n{warning}\n# {_BLANK_SEAL}\n".encode())

    def write_piece(self, piece: Piece, manifest: Manifest) -> None:
        name = f"{piece.cell}-{piece.replicates.start}-{piece.replicates.stop}.parquet"
        _write_rows(self.path / "chunks" / name, [piece.rows], manifest)

    def write_replicates(self, cells: Iterable[pa.Table], manifest: Manifest) -> None:
        """Gather all rows in one file. Only then are the chunks removed."""
        _write_rows(self.path / "replicates.parquet", cells, manifest)
        shutil.rmtree(self.path / "chunks", ignore_errors=True)

    def read_manifest(self) -> Manifest:
        path = self.path / "manifest.json"
        if not path.is_file():
            raise InputError(f"{self.path} is not a result folder: it has no manifest.json.")
        try:
            saved = json.loads(path.read_bytes())
            if saved["format"] <= FORMAT:
                saved.pop("seal", None)
                manifest = validated(Manifest, saved)
                if not _is_intact(path, manifest):
                    raise ValueError("it has changed since it was written.")
                return manifest
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{path} is damaged: {error}") from None
        raise InputError(f"{self.path} was written by a newer edusim. Upgrade to open it.")

    def read_scenario(self, manifest: Manifest) -> Scenario:
        path = self.path / "scenario.toml"
        if path.is_file() and not _is_intact(path, manifest):
            raise InputError(
                f"{path}: the scenario has changed since the run, and would mislabel its results. "
                "Restore it. To try other settings, run a copy."
            )
        return read_scenario(path)

    def read_rows(self, columns: tuple[str, ...], manifest: Manifest) -> Ledger:
        ledger = Ledger()
        names = ["cell", "replicate", "method", "estimand", "unit", *columns, "error"]
        for path in [*self.path.glob("replicates.parquet"), *self.path.glob("chunks/*.parquet")]:
            damaged = InputError(
                f"{path} is damaged. Delete it, and `edusim resume` will compute it again."
            )
            try:
                if not _is_intact(path, manifest):
                    raise damaged
                with pq.ParquetFile(path) as file:
                    rows = file.read(names).select(names).replace_schema_metadata()
            except (pa.ArrowException, OSError, KeyError):
                raise damaged from None
            for piece in _pieces(rows):
                ledger.add(piece)
        return ledger


def _pieces(rows: pa.Table) -> Iterator[Piece]:
    """Stored rows, cut wherever the cell changes or a replicate is skipped."""
    cell, replicate = rows["cell"].to_numpy(), rows["replicate"].to_numpy()
    cuts = np.flatnonzero((np.diff(cell) != 0) | (np.diff(replicate) > 1)) + 1
    for start, stop in pairwise([0, *cuts.tolist(), len(rows)]):
        replicates = range(replicate[start], replicate[stop - 1] + 1)
        yield Piece(int(cell[start]), replicates, rows.slice(start, stop - start))
