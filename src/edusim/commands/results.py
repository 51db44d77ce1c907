"""What `run`, `resume`, `audit` and `load` return."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from edusim.commands.printed import Printed
from edusim.core.disk import claimed, saving, write_around_edits
from edusim.core.errors import InputError, printable, require_known
from edusim.core.wording import encodable
from edusim.reports.evidence import Evidence
from edusim.reports.glance import at_a_glance, opening
from edusim.reports.markup import to_latex, to_markdown
from edusim.reports.methods_text import methods_text
from edusim.reports.paper_table import paper_table
from edusim.reports.text import to_csv
from edusim.study.factorial import Factorial
from edusim.study.folders.folder import Folder
from edusim.study.record import RunRecord, remarks

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_FAILURES = 5
Keys = str | Sequence[str] | None


@dataclass(repr=False, kw_only=True)
class Results(RunRecord):
    """A study's `findings`, and its `summary`, `replicates`, `differences` and `failures`."""

    folder: Path | None = None
    reuse_notes: list[str] = field(default_factory=list)
    """What was taken from an earlier run."""
    _edits: list[str] = field(default_factory=list)
    """A note on each file of the folder that was kept as its user had changed it."""

    @property
    def findings(self) -> list[str]:
        """What the study shows, in sentences that its Monte Carlo errors support, answer first."""
        return list(self._evidence.findings) if self.ledger.size else []

    @cached_property
    def _evidence(self) -> Evidence:
        return Evidence(self)

    @property
    def notes(self) -> list[str]:
        """What a reader should know of the run and its worlds."""
        return [*self.task.notes(self), *remarks(self), *self.reuse_notes, *self._edits]

    def by(self, *keys: str) -> pd.DataFrame:
        """The summary for each setting of the varied `keys`, averaged over the other keys."""
        return self._figures(keys, list(self.task.all_measures)).reset_index(drop=True)

    def explained(self, *measures: str) -> pd.DataFrame:
        """The share of the variation in the `measures` that each varied key explains."""
        return Factorial(self, self._chosen(measures), self._cells_for(())).explained()

    def plot(self, *measures: str, x: Keys = None, panels: Keys = None) -> "Figure":
        """Plot the named `measures`, or else the headline ones, against the varied keys.

        Several keys in `x` give a nested-loop plot. With both `x` and `panels`, the figures are
        averaged over any other key.
        """
        from edusim.reports.measure_plots import plot_measures

        names = self._chosen(measures)
        along, apart = self._keys(x), self._keys(panels)
        keys = self._keys([*along, *apart])
        figures = self._figures(keys if along and panels is not None else None, names)
        return plot_measures(self, list(map(self.task.measure, names)), figures, along, apart)

    def first_figure(self) -> "Figure":
        """The plot with which the report opens, and which shows the answer to the title."""
        from edusim.reports.study_report import pictures

        found = pictures(self, self._cells_for(()))
        return found[0].figure if found else self.plot()

    def robustness(self, measure: str = "gain") -> Any:
        """For a drill: the `regret` in a `measure` by policy and cell, its `mcse`, and `flips`."""
        return self.task.robustness(self, measure)

    def save(self, path: str | Path) -> Path:
        """Write a result folder at `path`, which must be new or empty."""
        self._require_rows()
        folder = Folder(Path(path))
        with claimed(folder.path):
            folder.begin(self.scenario, self.manifest)
            self.finish(folder)
        return folder.path

    def finish(self, folder: Folder) -> None:
        """Write the rows, tables and report into a `folder` that has been begun."""
        from edusim.reports.study_report import study_report

        self._edits = []
        own_values = self.own_values()
        tables = {
            "summary.csv": to_csv(self.measured),
            "summary.md": self.to_markdown(),
            "summary.tex": self.to_latex(),
            "methods.md": methods_text(self),
        }
        with saving(self):
            folder.write_replicates(self.labelled_rows(), self.manifest)
            folder.write_own_values(own_values, self.manifest)
            edited = write_around_edits(folder.path, tables)
            edited |= write_around_edits(folder.path, study_report(self._evidence))
        self._edits = [
            f"{old} was edited, so it is kept with its old numbers. The new one is {new.name}."
            for old, new in edited.items()
        ]
        self.folder = folder.path

    def to_markdown(
        self, *measures: str, digits: int | None = None, wide: bool = False, by: Keys = None
    ) -> str:
        """The named `measures`, or else the headline ones, as a table of value ± MCSE.

        `digits` fixes the decimals, `wide` gives each method a column, and `by` names the keys to
        keep while the others are averaged over.
        """
        return to_markdown(self._table_of(measures, digits, wide, by))

    def to_latex(
        self, *measures: str, digits: int | None = None, wide: bool = False, by: Keys = None
    ) -> str:
        """The table of `to_markdown` as a LaTeX tabular."""
        return to_latex(self._table_of(measures, digits, wide, by))

    def printed(self) -> Printed:
        """What the command line shows."""
        counts = self.failures.groupby(["method", "error"], sort=False)["failed"].sum()
        commonest = counts.sort_values(ascending=False, kind="stable").head(_MOST_FAILURES)
        notes = [
            f"{self.scenario.label(who)} failed {'once' if times == 1 else f'{times} times'}: {why}"
            for (who, why), times in commonest.items()
        ]
        return Printed(
            table=self.summary,
            notes=[*notes, *self.notes],
            text=at_a_glance(self._evidence),
            opening=opening(self._evidence),
        )

    def _table_of(
        self,
        measures: Sequence[str],
        digits: int | None = None,
        wide: bool = False,
        by: Keys = None,
    ) -> pd.DataFrame:
        if digits is not None and (type(digits) is not int or digits not in range(16)):
            raise InputError(f"digits: give a whole number from 0 to 15, not {digits!r}.")
        names = self._chosen(measures)
        return paper_table(self, self._figures(by, names), names, digits, wide)

    def _figures(self, by: Keys, measures: Sequence[str]) -> pd.DataFrame:
        """Each cell's own figures, or else their means `by` some keys."""
        if by is None:
            return self.measured
        keys = self._keys(by)
        return Factorial(self, measures, self._cells_for(keys)).by(keys)

    def _cells_for(self, keys: Sequence[str]) -> list[int]:
        """What-ifs are never averaged with ordinary cells."""
        self._require_rows()
        apart = set() if self.scenario.what_if in keys else set(self.what_ifs())
        return [cell for cell in self.ledger.cells() if cell not in apart] or self.ledger.cells()

    def _keys(self, given: Keys) -> list[str]:
        keys = [] if given is None else np.ravel(given).tolist()
        require_known("varied key", keys, list(self.cells))
        if len(set(keys)) < len(keys):
            raise InputError(f"give each key only once, not {', '.join(keys)}.")
        return keys

    def _chosen(self, measures: Sequence[str | Sequence[str]]) -> tuple[str, ...]:
        self._require_rows()
        names = tuple(name for each in measures for name in np.atleast_1d(each).tolist())
        require_known("measure", names, self.task.all_measures)
        return names or self.headline

    def _require_rows(self) -> None:
        if not self.ledger.size:
            raise InputError("no replicate of this run has finished.")

    def __repr__(self) -> str:
        if not self.ledger.size:
            return "Results with no finished replicate"
        first = self.failures.drop_duplicates("method")
        failed = [
            f"{self.scenario.label(row.method)} failed: {row.error}" for row in first.itertuples()
        ]
        notes = map(printable, [*failed, *self.reuse_notes, *self._edits])
        return encodable("\n".join([at_a_glance(self._evidence), *notes]))

    def _repr_html_(self) -> str | None:
        if not self.ledger.size:
            return None
        return self._table_of(()).to_html(index=False, max_rows=200)


def load(path: str | Path) -> Results:
    """Open the result folder at `path`, finished or not. It needs no plug-in, and runs no code."""
    folder = Folder(Path(path))
    manifest = folder.read_manifest()
    scenario = folder.read_scenario(manifest)
    task = manifest.saved_task(scenario, folder.read_columns())
    results = Results(
        scenario=scenario,
        manifest=manifest,
        task=task,
        ledger=folder.read_rows(task.columns, manifest),
        saved_values=folder.read_own_values(manifest),
        folder=folder.path,
    )
    if not set(results.ledger.cells()) <= set(results.cells.index):
        raise InputError(f"{folder.path}: the scenario has changed since the run, and lacks cells.")
    return results
