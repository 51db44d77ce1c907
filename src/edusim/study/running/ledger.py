"""The rows of a run so far, and which replicates are still missing."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from edusim.study.plan import Cell, extras_of, stored_columns
from edusim.study.running.worker import Chunk, Key, OnFailure, run_chunk


class Piece(NamedTuple):
    """The rows of consecutive replicates of one cell."""

    cell: int
    replicates: range
    rows: pa.Table

    @classmethod
    def of(cls, chunk: Chunk, columns: Sequence[str]) -> "Piece":
        """A worker's chunk, unpacked. Its values get the names of the task's columns."""
        replicate, place = chunk.index.T.copy()
        texts = {
            name: pa.array(distinct, pa.string()).dictionary_encode().take(place)
            for name, distinct in zip(Key._fields, zip(*chunk.keys, strict=True), strict=True)
        }
        numbers = dict(zip(columns, chunk.values.T.copy(), strict=True))
        cell = np.full(len(place), chunk.cell, np.int32)
        table = pa.table({"cell": cell, "replicate": replicate, **texts, **numbers})
        table = table.select(stored_columns(columns))
        for name, by_row in chunk.extras.items():
            extra = np.full(len(place), np.nan)
            extra[list(by_row)] = list(by_row.values())
            table = table.append_column(name, [extra])
        return cls(chunk.cell, chunk.replicates, table)


def joined(tables: list[pa.Table], extras: Iterable[str] = ()) -> pa.Table:
    """Rows end to end. Their own extras and the given ones come by name, with NaN for none."""
    rows = pa.concat_tables(tables, promote_options="default")
    own = extras_of(rows.column_names)
    whole = rows.drop_columns(own)
    for name in sorted({*own, *extras}):
        extra = rows[name].fill_null(np.nan) if name in own else [np.full(len(rows), np.nan)]
        whole = whole.append_column(name, extra)
    return whole


def run_here(
    cell: Cell, replicates: range, patience: float = math.inf, on_failure: OnFailure | None = None
) -> Piece:
    """Some replicates of a cell, run in this process."""
    return Piece.of(run_chunk(cell, replicates, patience, on_failure), cell.task.columns)


class Ledger:
    """Finished pieces, which may come in any order."""

    def __init__(self) -> None:
        self._pieces: defaultdict[int, list[Piece]] = defaultdict(list)
        self.size = 0
        """The number of rows."""
        self.extras: set[str] = set()
        """The names of the extras, which the rows of every cell then have."""

    def add(self, piece: Piece) -> None:
        """Keep a finished piece."""
        self._pieces[piece.cell].append(piece)
        self.size += len(piece.rows)
        self.extras.update(extras_of(piece.rows.column_names))

    def cells(self) -> list[int]:
        """The cells that have rows."""
        return sorted(cell for cell, pieces in self._pieces.items() if pieces)

    def pieces(self, cell: int) -> list[Piece]:
        """A cell's pieces in order, with each replicate once: a killed run can leave twins."""
        pieces = []
        reached = 0
        for _, replicates, rows in sorted(self._pieces[cell], key=lambda p: p.replicates.start):
            new = range(max(reached, replicates.start), replicates.stop)
            if not new:
                continue
            if new != replicates:
                rows = rows.filter(pc.field("replicate") >= new.start)
            pieces.append(Piece(cell, new, rows))
            reached = new.stop
        return pieces

    def rows(self, cell: int) -> pa.Table:
        """A cell's rows, in the order of their replicates."""
        return joined([piece.rows for piece in self.pieces(cell)], self.extras)

    def missing(self, cell: int, wanted: int) -> list[range]:
        """The replicates below `wanted` that a cell lacks."""
        gaps = []
        reached = 0
        for piece in self.pieces(cell):
            gaps.append(range(reached, min(piece.replicates.start, wanted)))
            reached = piece.replicates.stop
        return [gap for gap in [*gaps, range(reached, wanted)] if gap]
