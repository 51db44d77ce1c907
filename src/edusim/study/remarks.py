"""What a reader should know of a run, whatever its task."""

from collections.abc import Iterator

import pandas as pd

from edusim.core.wording import Note, option
from edusim.study.record import RunRecord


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
            f"{method} has no {measure} in {rows.index.nunique()} of {len(run.cells)} cells, so "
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
            text = f"Varying {key} changed no number. Another setting may switch it off."
            yield Note(text, "idle key", key=key)
