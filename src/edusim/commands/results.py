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
from edusim.reports.text import side_by_side, to_csv
from edusim.study.folders.folder import Folder
from edusim.study.record import RunRecord, remarks

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_FAILURES = 5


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
        """What the study shows, in a few sentences that its Monte Carlo errors support."""
        return list(self._evidence.findings) if self.ledger.size else []

    @cached_property
    def _evidence(self) -> Evidence:
        return Evidence(self)

    @property
    def notes(self) -> list[str]:
        """What a reader should know of the run and its worlds."""
        return [*self.task.notes(self), *remarks(self), *self.reuse_notes, *self._edits]

    def plot(self, *measures: str) -> "Figure":
        """Plot the named `measures` against the varied keys. By default, the headline ones."""
        from edusim.reports.measure_plots import plot_measures

        return plot_measures(self, self._chosen(measures), self.ledger.cells())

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

    def to_markdown(self, *measures: str) -> str:
        """The named `measures` as a table of value ± MCSE. By default, the headline ones."""
        return to_markdown(self._wide(measures))

    def to_latex(self, *measures: str) -> str:
        """The named `measures` as a LaTeX tabular. By default, the headline ones."""
        return to_latex(self._wide(measures))

    def printed(self) -> Printed:
        """What the command line shows."""
        counts = self.failures.groupby(["method", "error"], sort=False)["failed"].sum()
        commonest = counts.sort_values(ascending=False, kind="stable").head(_MOST_FAILURES)
        notes = [
            f"{who} failed {'once' if times == 1 else f'{times} times'}: {why}"
            for (who, why), times in commonest.items()
        ]
        return Printed(
            table=self.summary,
            notes=[*notes, *self.notes],
            text=at_a_glance(self._evidence),
            opening=opening(self._evidence),
        )

    def _wide(self, measures: tuple[str, ...]) -> pd.DataFrame:
        return self.cells.join(side_by_side(self.measured, self._chosen(measures)), how="right")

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
        failed = [f"{row.method} failed: {row.error}" for row in first.itertuples()]
        notes = map(printable, [*failed, *self.reuse_notes, *self._edits])
        return encodable("\n".join([at_a_glance(self._evidence), *notes]))

    def _repr_html_(self) -> str | None:
        if not self.ledger.size:
            return None
        return self._wide(()).to_html(index=False, max_rows=200)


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
