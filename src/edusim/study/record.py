"""Everything that a run produced, as tables."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from edusim.core.task import Task, make_task
from edusim.effects.estimate import TARGETS
from edusim.study import summary
from edusim.study.folder import Manifest
from edusim.study.ledger import Ledger
from edusim.study.scenario import Scenario, label
from edusim.study.stopping import Goals, lacks

_SUMMARY = ["method", "estimand", "measure", "value", "mcse", "used", "failed"]
_DIFFERENCES = ["method", "versus", "estimand", "measure", "value", "mcse", "used"]
_FAILURES = ["method", "error", "failed", "first"]


@dataclass(repr=False)
class RunRecord:
    """Each table starts with one column for each varied key."""

    scenario: Scenario
    manifest: Manifest
    ledger: Ledger

    @cached_property
    def task(self) -> Task:
        return make_task(self.manifest.task, self.scenario.alpha, self.scenario.target)

    @property
    def headline(self) -> tuple[str, ...]:
        return self.scenario.measures or self.task.headline

    @cached_property
    def cells(self) -> pd.DataFrame:
        """The varied values of each cell, by its number."""
        taken = {"cell", "replicate", "unit", *self.task.columns}
        taken |= {*_SUMMARY, *_DIFFERENCES, *_FAILURES}
        grid, columns = self.scenario.shown_grid(), {}
        for key in grid[0]:
            values = [label(settings[key]) for settings in grid]
            kinds = {type(value) for value in values}
            uniform = len(kinds) == 1 or kinds == {int, float}
            columns[f"world.{key}" if key in taken else key] = (
                values if uniform else map(str, values)
            )
        return pd.DataFrame({k: list(v) for k, v in columns.items()}, index=range(len(grid)))

    @cached_property
    def summary(self) -> pd.DataFrame:
        """Each measure of each method in each cell, with its Monte Carlo standard error."""
        return self.measured.reset_index(drop=True)

    @cached_property
    def measured(self) -> pd.DataFrame:
        """The summary, indexed by cell."""
        return self._table(summary.performance, _SUMMARY)

    @cached_property
    def differences(self) -> pd.DataFrame:
        """Paired differences, `method` less `versus`, with their own Monte Carlo errors."""
        return self.paired.reset_index(drop=True)

    @cached_property
    def paired(self) -> pd.DataFrame:
        """The differences, indexed by cell."""
        return self._table(summary.paired_differences, _DIFFERENCES)

    @cached_property
    def failures(self) -> pd.DataFrame:
        """Each failure's message, how often it came, and the first replicate that had it."""
        return self._table(summary.failures, _FAILURES).reset_index(drop=True)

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

    @cached_property
    def goals(self) -> Goals:
        return Goals(self.scenario, self.task, self.ledger)

    @property
    def missing(self) -> int:
        """How many replicates, over all cells, are known to be still needed."""
        gaps = (self.ledger.missing(cell, self.goals.wanted(cell)) for cell in self.cells.index)
        return sum(len(gap) for each in gaps for gap in each)

    @property
    def notes(self) -> list[str]:
        if self.missing:
            return [
                f"This run is unfinished: {self.missing:,} replicates are missing.",
                *self.manifest.notes,
            ]
        goals, cells = self.goals, self.cells.index if self.scenario.precision else ()
        capped = sum(not goals.is_precise(cell, goals.wanted(cell)) for cell in cells)
        short = f"Cells that reached the cap short of the precision: {capped}. Try resume --reps N."
        return [
            *[short] * bool(capped),
            *self._lacking_measures(),
            *self._idle_keys(),
            *self._rival_truths(),
            *self.manifest.notes,
        ]

    def _lacking_measures(self) -> Iterator[str]:
        aimed_at = self.measured[self.measured["measure"].isin(list(self.scenario.precision or ()))]
        lacking = aimed_at[[lacks(record) for _, record in aimed_at.iterrows()]]
        if lacking.empty:
            return
        for (method, measure), rows in lacking.groupby(["method", "measure"], sort=False):
            yield (
                f"{method} has no {measure} in {rows.index.nunique()} of {len(self.cells)} cells, "
                "so the precision goal does not apply to it there."
            )

    def _idle_keys(self) -> Iterator[str]:
        """A key can be switched off by another, as `strength` is by selection at random."""
        numbers = self.measured.groupby(level=0)["value"].agg(
            lambda each: each.to_numpy().tobytes()
        )
        if not (self.measured["used"] > 1).all():
            return
        for key in self.cells:
            alike = (
                self.cells.drop(columns=key).astype(str).agg("\t".join, axis=1)
                if self.cells.shape[1] > 1
                else pd.Series("", self.cells.index)
            )
            groups = numbers.groupby(alike)
            if groups.size().max() > 1 == groups.nunique().max():
                yield f"Varying {key} changed no number. Another setting may switch it off."

    def _rival_truths(self) -> Iterator[str]:
        truths = self.measured.query("measure == 'truth' and failed == 0")
        for _, own in truths[truths["estimand"].isin(TARGETS)].groupby(level=0):
            if np.ptp(own["value"]) > max(6 * own["mcse"].max(), 0.05 * own["value"].abs().max()):
                yield (
                    "The methods aim at different truths, so a difference in bias or RMSE need not "
                    "be one of merit. See the measure `truth`; a top-level `target` gives all one."
                )
                return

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
                rows = rows.add_column(place, name, varied[name].take(np.full(len(rows), cell)))
            yield rows

    def _table(self, records: Callable[..., Iterator[Any]], columns: list[str]) -> pd.DataFrame:
        found = [
            (cell, record)
            for cell in self.ledger.cells()
            for record in records(self.task, self.ledger.rows(cell))
        ]
        cells = [cell for cell, _ in found]
        table = pd.DataFrame([record for _, record in found], cells, columns)
        return pd.concat([self.cells.loc[cells], table], axis=1)
