"""Take the rows that still hold from an earlier run, and simulate only what they lack."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from edusim.study.folders.manifest import Manifest, current_versions
from edusim.study.plan import Cell, Plan, extras_of
from edusim.study.running.ledger import Ledger, Piece, joined, run_here
from edusim.study.running.plug_ins import plug_in_titles
from edusim.study.running.runner import run_missing
from edusim.study.running.worker import Key

_REDONE_REPLICATES = 10
_PATIENCE_SECONDS = 0.5


def gives_same_numbers(cell: Cell, saved: Piece) -> bool:
    """Redo saved replicates, to catch what no fingerprint sees: a helper, a global, a library."""
    again = run_here(cell, saved.replicates[:_REDONE_REPLICATES], _PATIENCE_SECONDS)
    before = _rows_of(saved.rows, list(cell.methods), again.replicates)
    if len(before) != len(again.rows):
        return False
    both = joined([before, again.rows])
    names = [*cell.task.columns, *extras_of(both.column_names)]
    old, new = np.split(np.column_stack([both[name] for name in names]), 2)
    return np.allclose(old, new, rtol=1e-7, atol=1e-10, equal_nan=True)


def _rows_of(rows: pa.Table, labels: list[str], replicates: range) -> pa.Table:
    """Some methods' rows in some replicates, without the extras that only others have."""
    start, stop = np.searchsorted(rows["replicate"], [replicates.start, replicates.stop])
    rows = rows[start:stop].filter(pc.field("method").isin(labels))
    empty = [name for name in extras_of(rows.column_names) if np.isnan(rows[name]).all()]
    return rows.drop_columns(empty)


class Stock:
    """What an earlier run holds for a plan."""

    def __init__(self, plan: Plan, manifest: Manifest, ledger: Ledger) -> None:
        self._plan = plan
        self._old = ledger
        self._has_same_versions = manifest.recipes and manifest.versions == current_versions()
        self.taken: dict[str, int] = {}
        """By method, how many replicates have been reused over all cells."""
        # Where several old cells hold a recipe, the fullest comes last, and is kept.
        cells = sorted(ledger.cells(), key=lambda cell: len(ledger.rows(cell)))
        self._cell_by_recipe = {
            recipe: cell
            for cell in (cells if self._has_same_versions else ())
            for recipe in manifest.recipes[cell].values()
        }
        self._sources = [self._sources_of(cell) for cell in plan.cells]

    def _sources_of(self, cell: Cell) -> dict[str, int]:
        """By label, the old cell that holds a method's rows."""
        sources = {}
        for label, recipe in self._plan.recipes[cell.index].items():
            source = self._cell_by_recipe.get(recipe)
            if source is None:
                continue
            alone = replace(cell, methods={label: cell.methods[label]})
            if not plug_in_titles(alone) or gives_same_numbers(alone, self._old.pieces(source)[0]):
                sources[label] = source
        return sources

    def supply(
        self, wanted: Callable[[int], int], workers: int, on_piece: Callable[[Piece], None]
    ) -> None:
        """Hand over the wanted replicates that it holds, with the rows of new methods added."""
        # Whatever the stock lacks is marked as done, and so left to the run itself.
        done = Ledger()
        rest = []
        for cell, sources in zip(self._plan.cells, self._sources, strict=True):
            for source in set(sources.values()):
                for gap in self._old.missing(source, self._plan.scenario.replications):
                    done.add(Piece(cell.index, gap, self._old.pieces(source)[0].rows[:0]))
            new = {label: each for label, each in cell.methods.items() if label not in sources}
            rest.append(replace(cell, methods=new))
            while not new and (gaps := done.missing(cell.index, wanted(cell.index))):
                piece = self._whole(cell.index, gaps[0])
                done.add(piece)
                on_piece(piece)
        run_missing(
            rest,
            lambda cell: wanted(cell) if self._sources[cell] and rest[cell].methods else 0,
            done,
            workers,
            lambda piece: on_piece(self._whole(*piece)),
        )

    def _whole(self, cell: int, replicates: range, new: pa.Table | None = None) -> Piece:
        """Old and new rows together, just as a fresh run would give them."""
        tables = []
        for label in self._plan.cells[cell].methods:
            source = self._sources[cell].get(label)
            if source is None:
                assert new is not None
                tables.append(new.filter(pc.field("method") == label))
            else:
                tables.append(_rows_of(self._old.rows(source), [label], replicates))
                self.taken[label] = self.taken.get(label, 0) + len(replicates)
        rows = joined(tables).sort_by("replicate")
        columns = dict(zip(rows.column_names, rows.columns, strict=True))
        columns["cell"] = np.full(len(rows), cell, np.int32)
        for name in Key._fields:  # coded anew, which forgets the texts of rows left behind
            columns[name] = rows[name].cast(pa.string()).dictionary_encode()
        return Piece(cell, replicates, pa.table(columns))

    def account(self, ledger: Ledger) -> str:
        """What was reused, out of all the replicates in a finished run's `ledger`."""
        if not self._has_same_versions:
            return "nothing, as it was made with other versions of edusim or its libraries"
        if not self.taken:
            return "nothing, as it has no rows with this seed, alpha, target, world and method"
        total = sum(len(each.replicates) for cell in ledger.cells() for each in ledger.pieces(cell))
        labels = self._plan.cells[0].methods
        counts = ", ".join(f"{self.taken.get(label, 0):,} for {label}" for label in labels)
        return f"{counts}, of each method's {total:,} replicates over all cells"
