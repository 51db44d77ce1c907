"""What `run`, `resume`, `audit` and `load` return."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from edusim.core.errors import InputError, printable, unknown
from edusim.core.task import make_task
from edusim.drills.regret import Robustness, robustness
from edusim.reports.markup import to_latex, to_markdown
from edusim.reports.text import at_a_glance, side_by_side, to_csv
from edusim.study.folder import Folder, claimed, write_files
from edusim.study.record import RunRecord

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(repr=False)
class Results(RunRecord):
    """A study's `summary`, `replicates`, paired `differences` and `failures`, as DataFrames."""

    folder: Path | None = None

    def plot(self, *measures: str) -> "Figure":
        """Measures against the varied parameters. By default, the headline ones."""
        from edusim.reports.measure_plots import plot_measures

        return plot_measures(self, self._chosen(measures), self.ledger.cells())

    def robustness(self, measure: str = "gain") -> Robustness:
        """For a drill: each policy's `regret` by cell, its `mcse`, and the ranking's `flips`."""
        return robustness(self, measure)

    def save(self, path: str | Path) -> Path:
        """Write a result folder, which must be new or empty."""
        self._require_rows()
        folder = Folder(Path(path))
        with claimed(folder.path):
            folder.begin(self.scenario, self.manifest)
            finish(folder, self)
        return folder.path

    def to_markdown(self, *measures: str) -> str:
        """The summary as a table of value ± MCSE. By default, the headline measures."""
        return to_markdown(self._wide(measures))

    def to_latex(self, *measures: str) -> str:
        """The same as a LaTeX tabular."""
        return to_latex(self._wide(measures))

    def _wide(self, measures: tuple[str, ...]) -> pd.DataFrame:
        return self.cells.join(side_by_side(self.measured, self._chosen(measures)), how="right")

    def _chosen(self, measures: tuple[Any, ...]) -> tuple[str, ...]:
        self._require_rows()
        names = tuple(name for each in measures for name in np.atleast_1d(each).tolist())
        for name in set(names) - self.task.meanings.keys():
            raise InputError(unknown("measure", name, self.task.meanings))
        return names or self.headline

    def _require_rows(self) -> None:
        if not self.ledger.size:
            raise InputError("no replicate of this run has finished.")

    def __repr__(self) -> str:
        if not self.ledger.size:
            return "Results with no finished replicate"
        first = self.failures.drop_duplicates("method")
        failed = [f"{row.method} failed: {row.error}" for row in first.itertuples()]
        return "\n".join([at_a_glance(self), *map(printable, failed)])

    def _repr_html_(self) -> str | None:
        if not self.ledger.size:
            return None
        return self._wide(()).to_html(index=False, max_rows=200)


def finish(folder: Folder, results: Results) -> None:
    from edusim.reports.study_report import study_report

    folder.write_replicates(results.labelled_rows(), results.manifest)
    tables = {
        "csv": to_csv(results.measured),
        "md": results.to_markdown(),
        "tex": results.to_latex(),
    }
    write_files(folder.path, {f"summary.{suffix}": text for suffix, text in tables.items()})
    write_files(folder.path, study_report(results))
    results.folder = folder.path


def load(path: str | Path) -> Results:
    """Open a result folder, finished or not. This needs no plug-in, and runs no code."""
    folder = Folder(Path(path))
    manifest = folder.read_manifest()
    scenario = folder.read_scenario(manifest)
    rows = folder.read_rows(make_task(manifest.task, scenario.alpha).columns, manifest)
    results = Results(scenario, manifest, rows, folder.path)
    if not set(rows.cells()) <= set(results.cells.index):
        raise InputError(f"{folder.path}: the scenario has changed since the run, and lacks cells.")
    return results
