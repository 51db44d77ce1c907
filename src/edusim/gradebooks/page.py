"""The page of an analysis."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure
from scipy.special import ndtri

from edusim.core.phrases import listed, percent, with_error
from edusim.core.sources import Content
from edusim.gradebooks import plots
from edusim.gradebooks.analysis.explanation import Explanation
from edusim.gradebooks.analysis.record import Record
from edusim.gradebooks.wording import legend
from edusim.gradebooks.wording.assumptions import notes_on_methods
from edusim.gradebooks.wording.box import Box
from edusim.gradebooks.wording.plain_words import Unit, group_names
from edusim.gradebooks.wording.questions import questions
from edusim.reports.page import render
from edusim.reports.style import to_svg

_MOST_EXTREMES = 5


class _Extremes(NamedTuple):
    """The students who are furthest from their prediction, and what chance alone would do."""

    tables: list[tuple[str, pd.DataFrame]]
    spread: float
    largest_by_chance: float


def analysis_report(analysis: Record, box: Box) -> dict[str, str]:
    """Make the page and its figures, by their paths in a folder."""
    reading = analysis.reading
    short = analysis.short
    model = analysis.model if analysis.is_about_added_value and reading.cohort.prior_names else None
    figures = {"answer": picture_of_answer(analysis, box), **_figures(analysis, model)}
    svgs = {name: to_svg(figure) for name, figure in figures.items()}
    private = reading.private if "id" in reading.students else []
    further = [note for note in reading.notes if note not in analysis.main_notes]
    page = render(
        "gradebooks/page.html",
        analysis=analysis,
        source=_source(analysis),
        figures=svgs,
        box=box,
        questions=questions(analysis),
        further=list(map(short, further + private)),
        audit=short.within(_in_percent(analysis.audit)),
        legend=legend.methods(analysis.methods, analysis.headline[0].estimate.chosen),
        columns=legend.columns(analysis.options.alpha),
        remarks=list(map(short, notes_on_methods(analysis))),
        model=model,
        extremes=model and _extremes(short.within(analysis.added_values)),
        percent=percent,
    )
    files = {f"figures/{name}.svg": svg for name, svg in svgs.items()}
    return files | {"report.html": page}


def _source(analysis: Record) -> str:
    """The files, with the gradebook's sheet. A page is passed on, so it names no folder."""
    further = (analysis.options.join, analysis.options.remnant)
    names = [file.name for file in further if isinstance(file, Path | Content)]
    return listed([Path(analysis.reading.table.source).name, *names])


def _figures(analysis: Record, model: Explanation | None) -> dict[str, Figure]:
    cohort = analysis.reading.cohort
    short = analysis.short
    outcome = short(cohort.outcome_name)
    groups = dict(zip(map(short, group_names(analysis)), analysis.groups.values(), strict=True))
    figures = {"groups": plots.plot_boxes(cohort.outcome, groups, outcome)}
    if model:
        figures["added-value"] = plots.plot_boxes(model.added, groups, f"Added Value in {outcome}")
    if model and model.ensemble:
        figures["front"] = plots.plot_front(model.ensemble)
        figures["importance"] = plots.plot_importance(model.importance.rename(short))
    if analysis.options.design == "preference":
        activities = {short(name): each for name, each in cohort.activities.items()}
        figures["preference"] = plots.plot_preference(activities, groups)
    return figures


def picture_of_answer(analysis: Record, box: Box) -> Figure:
    """Draw the estimates of a `box`."""
    cohort = analysis.reading.cohort
    unit = Unit.of(cohort)
    rows = [row._replace(name=analysis.short(row.name)) for row in box.rows]
    axis = f"effect on {analysis.short(cohort.outcome_name)}, in {unit.name}"
    return plots.plot_intervals(rows, unit, axis)


def _in_percent(audit: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "method": row.method,
            "verdict": row.verdict,
            "false alarms (%)": with_error(100 * row.false_alarms, 100 * row.false_alarms_mcse, 1),
            "effect within the interval (%)": with_error(100 * row.coverage, 100 * row.mcse, 1),
            "tries": row.used,
            "failed": row.failed,
        }
        for _, row in audit.iterrows()
    )


def _extremes(students: pd.DataFrame) -> _Extremes:
    ranked = students.sort_values("added_value")
    count = min(_MOST_EXTREMES, len(students) // 2)
    tables = [("Furthest above", ranked.tail(count)[::-1]), ("Furthest below", ranked.head(count))]
    spread = students["added_value"].std()
    # Blom's approximation to the expected largest of n normal values.
    largest = ndtri((len(students) - 0.375) / (len(students) + 0.25))
    return _Extremes(tables=tables, spread=spread, largest_by_chance=spread * largest)
