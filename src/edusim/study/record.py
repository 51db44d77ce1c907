"""Everything that a run produced, as tables, and what a reader should know of it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from edusim.core.components import Settings, as_table, is_plug_in
from edusim.core.task import Task
from edusim.core.wording import Note, option
from edusim.study import summary
from edusim.study.folders.manifest import Manifest, OwnValues
from edusim.study.running.ledger import Ledger
from edusim.study.running.stopping import Goals
from edusim.study.scenario import Scenario, shown
from edusim.study.summary import Difference, Failure, MethodRows, Performance


@dataclass(repr=False, kw_only=True)
class RunRecord:
    """Each table starts with one column for each varied key."""

    scenario: Scenario
    manifest: Manifest
    task: Task
    ledger: Ledger
    saved_values: OwnValues = field(default_factory=dict)
    """What a loaded run cannot work out again, since a folder holds no code."""

    @property
    def headline(self) -> tuple[str, ...]:
        """The measures to show at a glance."""
        usual = self.task.headline or [each.name for each in self.task.measures[:3]]
        added = [each.name for each in self.task.added]
        return tuple(dict.fromkeys([*(self.scenario.measures or usual), *added]))

    @property
    def references(self) -> list[str]:
        """The methods that are yardsticks, and so never ranked."""
        kinds = {label: as_table(spec).get("kind") for label, spec in self.scenario.methods.items()}
        return [label for label, kind in kinds.items() if kind in self.task.reference_kinds]

    @cached_property
    def cells(self) -> pd.DataFrame:
        """The varied values of each cell, by its number."""
        taken = {"cell", "replicate", "unit", *self.task.columns}
        taken |= {*Performance._fields, *Difference._fields, *Failure._fields}
        grid = self.scenario.shown_grid()
        columns = {}
        for key in grid[0]:
            values = [shown(settings[key]) for settings in grid]
            kinds = {type(value) for value in values}
            if len(kinds) > 1 and kinds != {int, float}:
                values = [str(value) for value in values]
            columns[f"world.{key}" if key in taken else key] = values
        return pd.DataFrame(columns, index=range(len(grid)))

    def settings_of(self, cell: int) -> Settings:
        """One cell's varied values."""
        return {key: self.cells[key][cell] for key in self.cells}

    def labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table for readers, with labels for its headings, names and varied values."""
        names = {"method", "versus", "estimand", "measure", *self.cells}.intersection(table)
        label = self.scenario.label
        columns = {name: [label(each, name) for each in table[name]] for name in names}
        return table.assign(**columns).rename(columns=self.heading)

    def heading(self, name: str) -> str:
        """What readers call a column. A measure without a label has words of its own."""
        measure = self.task.all_measures.get(name)
        return (
            self.scenario.labels.get(name, measure.in_words)
            if measure
            else self.scenario.label(name)
        )

    @cached_property
    def summary(self) -> pd.DataFrame:
        """Each measure of each method in each cell, with its Monte Carlo standard error."""
        return self.measured.reset_index(drop=True)

    @cached_property
    def measured(self) -> pd.DataFrame:
        """The summary, indexed by cell."""
        return self._table("measured", summary.performance, Performance._fields)

    @cached_property
    def differences(self) -> pd.DataFrame:
        """Paired differences, `method` less `versus`, with their own Monte Carlo errors."""
        return self.paired.reset_index(drop=True)

    @cached_property
    def paired(self) -> pd.DataFrame:
        """The differences, indexed by cell."""
        return self._table("paired", summary.paired_differences, Difference._fields)

    @cached_property
    def failures(self) -> pd.DataFrame:
        """Each failure's message, how often it came, and the first replicate that had it."""
        return self._table("failures", summary.failures, Failure._fields).reset_index(drop=True)

    @cached_property
    def replicates(self) -> pd.DataFrame:
        """Every answer of every method. A failed one has a message in `error`."""
        tables = list(self.labelled_rows())
        if not tables:
            return pd.DataFrame()
        rows = pa.concat_tables(tables).to_pandas()
        # Categories would otherwise be ordered by whichever chunk came first.
        for name in rows.select_dtypes("category"):
            rows[name] = rows[name].cat.reorder_categories(sorted(rows[name].cat.categories))
        return rows

    def answers(self, cell: int) -> list[MethodRows]:
        """One cell's rows, by method and estimand."""
        return list(summary.answers(self.task, self.ledger.rows(cell)))

    @cached_property
    def goals(self) -> Goals:
        """How many replicates each cell needs."""
        return Goals(self.scenario, self.task, self.ledger)

    @property
    def missing(self) -> int:
        """How many replicates, over all cells, are known to be still needed."""
        gaps = (self.ledger.missing(cell, self.goals.wanted(cell)) for cell in self.cells.index)
        return sum(len(gap) for each in gaps for gap in each)

    def what_ifs(self) -> list[int]:
        """The cells to show apart."""
        key = self.scenario.what_if
        grid = self.scenario.shown_grid()
        return [cell for cell, settings in enumerate(grid) if key and settings[key]]

    def labelled_rows(self) -> Iterator[pa.Table]:
        """Each cell's rows, with its varied values in front."""
        varied = pa.Table.from_pandas(self.cells, preserve_index=False)
        for cell in self.ledger.cells():
            rows = self.ledger.rows(cell)
            for place, name in enumerate(varied.column_names):
                title = f"world.{name}" if name in self.ledger.extras else name
                rows = rows.add_column(place, title, varied[name].take(np.full(len(rows), cell)))
            yield rows

    def own_values(self) -> OwnValues:
        """What a folder must store of the user's own measures."""
        own = self.task.all_measures.values() if is_plug_in(self.task) else self.task.added
        names = [each.name for each in own]
        if not names:
            return {}
        tables = {
            "measured": self.measured[list(Performance._fields)],
            "paired": self.paired[list(Difference._fields)],
        }
        return {
            name: [list(row) for row in table[table["measure"].isin(names)].itertuples()]
            for name, table in tables.items()
        }

    def _table(
        self,
        name: str,
        records: Callable[[Task, pa.Table], Iterable[tuple[Any, ...]]],
        columns: tuple[str, ...],
    ) -> pd.DataFrame:
        rows = [
            [cell, *record]
            for cell in self.ledger.cells()
            for record in records(self.task, self.ledger.rows(cell))
        ]
        rows = sorted(rows + self.saved_values.get(name, []), key=lambda row: row[0])
        cells = [row[0] for row in rows]
        table = pd.DataFrame([row[1:] for row in rows], cells, list(columns))
        return pd.concat([self.cells.loc[cells], table], axis=1)


def remarks(run: RunRecord) -> list[str]:
    """Notes on the run, and then its worlds' own."""
    if run.missing:
        text = f"This run is unfinished: {run.missing:,} replicates are missing."
        return [Note(text, "unfinished", missing=run.missing), *run.manifest.notes]
    return [*_unmet_goals(run), *_lacking_measures(run), *_idle_keys(run), *run.manifest.notes]


def _unmet_goals(run: RunRecord) -> Iterator[Note]:
    cells = run.cells.index if run.scenario.precision else ()
    if capped := sum(not run.goals.is_met(cell, run.goals.wanted(cell)) for cell in cells):
        text = (
            f"Cells that reached the cap short of the precision: {capped}. Try resume with a "
            f"larger {option('replications')}."
        )
        yield Note(text, "capped", cells=capped)


def _lacking_measures(run: RunRecord) -> Iterator[Note]:
    aimed_at = run.measured["measure"].isin(list(run.scenario.precision or ()))
    lacking = run.measured[aimed_at & run.measured["value"].isna()]
    for (method, measure), rows in lacking.groupby(["method", "measure"], sort=False):
        text = (
            f"{run.scenario.label(method)} has no {measure} in "
            f"{rows.index.nunique()} of {len(run.cells)} cells, so "
            "the precision goal does not apply to it there."
        )
        yield Note(text, "lacks measure", method=method, measure=measure)


def _idle_keys(run: RunRecord) -> Iterator[Note]:
    """A key can be switched off by another, as `strength` is by selection at random."""
    if not (run.measured["used"] > 1).all():
        return
    numbers = run.measured.groupby(level=0)["value"].agg(lambda each: each.to_numpy().tobytes())
    for key in run.cells:
        others = run.cells.drop(columns=key).astype(str)
        alike = pd.Series(["\t".join(row) for row in others.to_numpy()], run.cells.index)
        groups = numbers.groupby(alike)
        if groups.size().max() > 1 and groups.nunique().max() == 1:
            name = run.scenario.label(key)
            text = f"Varying {name} changed no number. Another setting may switch it off."
            yield Note(text, "idle key", key=key)
