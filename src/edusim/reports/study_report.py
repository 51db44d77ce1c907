"""The report of a run."""

from typing import Any

import pandas as pd

from edusim.drills.plots import DRILL_FIGURES
from edusim.drills.regret import default_robustness
from edusim.effects.plots.zip import plot_zip
from edusim.lessons.page import lesson_page
from edusim.reports.measure_plots import plot_measures
from edusim.reports.page import render
from edusim.reports.style import to_svg
from edusim.reports.text import (
    cell_settings,
    regret_table,
    sections,
    setting_text,
    side_by_side,
    with_error,
)
from edusim.study.folder import scenario_text
from edusim.study.ranking import ranked_on, ranking
from edusim.study.record import RunRecord

_MOST_CELLS = 60
_LARGE = 24
"""With more cells than this, a ranking leads and the tables are folded away."""
_MOST_FAILURES = 100


def study_report(run: RunRecord) -> dict[str, str]:
    """The page and its figures, by their paths in a result folder."""
    parts = []
    files: dict[str, str] = {}
    for heading, cells in sections(run).items():
        figures = _figures(run, cells)
        prefix = "what-if-" * bool(heading)
        files |= {f"figures/{prefix}{name}.svg": svg for name, svg in figures.items()}
        parts.append({"heading": heading, "figures": figures, **_tables(run, cells)})
    shown = {}
    for name, (plot, caption) in (
        DRILL_FIGURES.items() if run.manifest.exhibits and run.manifest.task == "drill" else ()
    ):
        files[f"figures/{name}.svg"] = svg = to_svg(plot(run.manifest.exhibits))
        shown[name.replace("-", " ").capitalize()] = svg, caption
    robust = default_robustness(run)
    page = render(
        "reports/templates/study.html",
        run=run,
        parts=parts,
        ranked_on=ranked_on(run),
        meanings=run.task.meanings,
        exhibits=shown,
        first_cell=setting_text(cell_settings(run, 0)),
        robust=robust,
        regret=robust and regret_table(robust),
        failures=run.failures.head(_MOST_FAILURES),
        scenario=scenario_text(run.scenario),
    )
    if run.scenario.lesson:
        return files | {"report.html": lesson_page(run, run.scenario.lesson), "study.html": page}
    return files | {"report.html": page}


def _figures(run: RunRecord, cells: list[int]) -> dict[str, str]:
    defined = run.measured.loc[cells].dropna(subset="value")["measure"].unique()
    ordered = [*run.headline, *defined]
    figures = {m: plot_measures(run, [m], cells) for m in dict.fromkeys(ordered) if m in defined}
    if figures and "low" in run.task.columns:
        figures["zip"] = plot_zip(run, cells)
    return {name: to_svg(figure) for name, figure in figures.items()}


def _ranking(run: RunRecord, cells: list[int]) -> pd.DataFrame:
    rows = [
        (
            r.method,
            r.estimand,
            with_error(r.value, r.mcse),
            with_error(r.behind, r.behind_mcse),
            f"{r.best_in} of {r.cells}",
            r.failed,
        )
        for r in ranking(run, cells).itertuples()
    ]
    return pd.DataFrame(
        rows, columns=["method", "estimand", "mean", "less the best, paired", "cells won", "failed"]
    )


def _tables(run: RunRecord, cells: list[int]) -> dict[str, Any]:
    shown = cells[:_MOST_CELLS]
    summary = run.measured.loc[shown]
    rest = [name for name in summary["measure"].unique() if name not in run.headline]

    def by_cell(table: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
        groups = table.groupby(level=0, sort=False)
        return [(setting_text(cell_settings(run, cell)), rows) for cell, rows in groups]

    return {
        "ranking": _ranking(run, cells) if len(cells) > _LARGE else None,
        "left_out": len(cells) - len(shown),
        "headline": by_cell(side_by_side(summary, run.headline)),
        "rest": by_cell(side_by_side(summary, rest).drop(columns=["used", "failed"])),
        "paired": by_cell(side_by_side(run.paired[run.paired.index.isin(shown)])),
    }
