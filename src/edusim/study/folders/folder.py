"""A result folder. It holds only data, and each file in it appears whole or not at all.

Each file that is read back ends with a seal: a digest of all its other bytes and of the run that it
belongs to. Parquet's own checksums would leave out the footer. Format 1 had no seals.
"""

import hashlib
import json
import mmap
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, islice, pairwise, permutations
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from edusim.core.disk import SEAL, whole_file
from edusim.core.errors import InputError
from edusim.core.specs import validated
from edusim.study.folders.manifest import FORMAT, Manifest, OwnValues
from edusim.study.plan import extras_of, stored_columns
from edusim.study.running.ledger import Ledger, Piece
from edusim.study.scenario import Scenario, shown
from edusim.study.scenario_files import read_scenario, scenario_text

_BLANK_SEAL = SEAL + "0" * 64
_OWN_VALUES = "own-measures.json"


def _seal_of(data: bytes | mmap.mmap, manifest: Manifest) -> tuple[slice, bytes]:
    """Where the digest stands in a file, and what it should be."""
    start = data.rfind(SEAL.encode())
    place = slice(start + len(SEAL), start + len(_BLANK_SEAL))
    digest = hashlib.sha256(json.dumps(manifest.fingerprint, sort_keys=True).encode())
    with memoryview(data) as view:
        digest.update(view[: place.start])
        digest.update(view[place.stop :])
    return place, digest.hexdigest().encode()


def _is_intact(path: Path, manifest: Manifest) -> bool:
    data = path.read_bytes()
    if path.suffix != ".parquet":
        data = data.replace(b"\r\n", b"\n")  # as Git may store text on Windows
    if manifest.format == 1 and SEAL.encode() not in data:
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


@dataclass(frozen=True)
class Folder:
    """Reads and writes the files of a run."""

    path: Path

    def begin(self, scenario: Scenario, manifest: Manifest) -> None:
        """The manifest comes last, and makes it a result folder."""
        try:
            self.write_scenario(scenario, manifest)
            self._write_json("manifest.json", manifest.model_dump() | {"format": FORMAT}, manifest)
        finally:
            if not (self.path / "manifest.json").exists():
                (self.path / "scenario.toml").unlink(missing_ok=True)

    def _write_json(self, name: str, table: Mapping[str, object], manifest: Manifest) -> None:
        with _sealed_file(self.path / name, manifest) as file:
            file.write(f"{json.dumps({**table, 'seal': _BLANK_SEAL})}\n".encode())

    def write_own_values(self, values: OwnValues, manifest: Manifest) -> None:
        """Store the values of the user's own measures. With none, remove any that are outdated."""
        (self.path / _OWN_VALUES).unlink(missing_ok=True)
        if values:
            self._write_json(_OWN_VALUES, values, manifest)

    def read_own_values(self, manifest: Manifest) -> OwnValues:
        """The stored values of the user's own measures. An unfinished run has none."""
        path = self.path / _OWN_VALUES
        if not path.is_file():
            return {}
        if not _is_intact(path, manifest):
            raise _damaged(path)
        saved = json.loads(path.read_bytes())
        del saved["seal"]
        return saved

    def write_scenario(self, scenario: Scenario, manifest: Manifest) -> None:
        """Store the scenario, with a warning against editing it."""
        warning = "# This records a run. To change it, work on a copy."
        with _sealed_file(self.path / "scenario.toml", manifest) as file:
            file.write(f"{scenario_text(scenario)}\n{warning}\n# {_BLANK_SEAL}\n".encode())

    def write_piece(self, piece: Piece, manifest: Manifest) -> None:
        """Store finished work at once, in a file of its own."""
        name = f"{piece.cell}-{piece.replicates.start}-{piece.replicates.stop}.parquet"
        _write_rows(self.path / "chunks" / name, [piece.rows], manifest)

    def write_replicates(self, cells: Iterable[pa.Table], manifest: Manifest) -> None:
        """Gather all rows in one file. Only then are the chunks removed."""
        _write_rows(self.path / "replicates.parquet", cells, manifest)
        shutil.rmtree(self.path / "chunks", ignore_errors=True)

    def read_manifest(self) -> Manifest:
        """The manifest, which any result folder has."""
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
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise InputError(f"{path} is damaged: {error}") from None
        raise InputError(f"{self.path} was written by a newer edusim. Upgrade to open it.")

    def read_scenario(self, manifest: Manifest) -> Scenario:
        """The scenario, if it is still the one that was run."""
        path = self.path / "scenario.toml"
        if path.is_file() and not _is_intact(path, manifest):
            raise InputError(
                f"{path}: the scenario has changed since the run, and would mislabel its results. "
                "Restore it. To try other settings, run a copy."
            )
        scenario = read_scenario(path)
        if manifest.format == 1:
            with suppress(pa.ArrowException, IndexError):  # damage is named when the rows are read
                return in_order_of_the_run(scenario, self.path / "replicates.parquet")
        return scenario

    def read_columns(self) -> list[str]:
        """The names of the stored columns. Damage is named when the rows are read."""
        for path in self._files_of_rows():
            with suppress(pa.ArrowException, OSError, ValueError):
                return pq.read_schema(path).names
        return []

    def _files_of_rows(self) -> list[Path]:
        return [*self.path.glob("replicates.parquet"), *self.path.glob("chunks/*.parquet")]

    def read_rows(self, columns: tuple[str, ...], manifest: Manifest) -> Ledger:
        """All finished work, whether gathered or still in chunks."""
        ledger = Ledger()
        for path in self._files_of_rows():
            try:
                if not _is_intact(path, manifest):
                    raise _damaged(path)
                with pq.ParquetFile(path) as file:
                    names = [*stored_columns(columns), *extras_of(file.schema_arrow.names)]
                    rows = file.read(names).select(names).replace_schema_metadata()
            except (pa.ArrowException, OSError, KeyError, ValueError):
                raise _damaged(path) from None
            for piece in _pieces(rows):
                ledger.add(piece)
        return ledger


def _damaged(path: Path) -> InputError:
    return InputError(f"{path} is damaged. Delete it, and `edusim resume` will compute it again.")


def _pieces(rows: pa.Table) -> Iterator[Piece]:
    """Stored rows, cut wherever the cell changes or a replicate is skipped."""
    cell = rows["cell"].to_numpy()
    replicate = rows["replicate"].to_numpy()
    cuts = np.flatnonzero((np.diff(cell) != 0) | (np.diff(replicate) > 1)) + 1
    for start, stop in pairwise([0, *cuts.tolist(), len(rows)]):
        replicates = range(replicate[start], replicate[stop - 1] + 1)
        yield Piece(int(cell[start]), replicates, rows.slice(start, stop - start))


_MOST_ORDERS = 720


def in_order_of_the_run(scenario: Scenario, rows: Path) -> Scenario:
    """The scenario, with its varied keys in the order by which its cells were numbered.

    Format 1 stored a list of long tables after the other keys. The rows' own labels tell the order.
    """
    has_tables = any(isinstance(values[0], Mapping) for values in scenario.vary.values())
    if not (has_tables and len(scenario.vary) > 1 and rows.is_file()):
        return scenario
    names = pq.read_schema(rows).names
    keys = [key for key in scenario.shown_grid()[0] if key in names]
    stored = pq.read_table(rows, columns=["cell", *keys]).to_pandas()
    labels = stored.drop_duplicates("cell").to_dict("records")
    for order in islice(permutations(scenario.vary.items()), _MOST_ORDERS):
        candidate = scenario.model_copy(update={"vary": dict(order)})
        grid = candidate.shown_grid()
        if all(
            row[key] in (shown(grid[row["cell"]][key]), str(shown(grid[row["cell"]][key])))
            for row in labels
            for key in keys
        ):
            return candidate
    return scenario
