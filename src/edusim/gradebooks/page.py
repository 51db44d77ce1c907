"""The page of an analysis."""

from typing import TYPE_CHECKING, NamedTuple

import pandas as pd
from matplotlib.figure import Figure
from scipy.special import ndtri

from edusim.core.errors import InputError
from edusim.gradebooks import plots
from edusim.gradebooks.analysis.explanation import Explanation
from edusim.gradebooks.audit.of_answer import in_percent
from edusim.gradebooks.wording import legend, plain_words
from edusim.reports.page import render
from edusim.reports.style import to_svg

if TYPE_CHECKING:
    from edusim.gradebooks.analysis.record import Analysis

_MOST_EXTREMES = 5


class _Extremes(NamedTuple):
    """The students who are furthest from their prediction, and what chance alone would do."""

    tables: list[tuple[str, pd.DataFrame]]
    spread: float
    largest_by_chance: float


def analysis_report(analysis: "Analysis") -> dict[str, str]:
    """Make the page and its figures, by their paths in a folder."""
    model = None
    why_no_model = ""
    try:
        model = analysis.model
    except InputError as error:
        why_no_model = str(error)
    svgs = {name: to_svg(figure) for name, figure in _figures(analysis, model).items()}
    short = analysis.short
    reading = analysis.reading
    private = reading.private if "id" in reading.students else []
    page = render(
        "gradebooks/page.html",
        analysis=analysis,
        cohort=analysis.reading.cohort,
        figures=svgs,
        box=analysis.box,
        short=short,
        audit=in_percent(analysis.audit),
        legend=legend.methods(analysis.methods, analysis.headline[0].chosen),
        columns=legend.columns(analysis.options.alpha),
        remarks=[short(note) for note in (*analysis.remarks, *analysis.assumptions)],
        done=[short(note) for note in (*reading.notes, *private)],
        model=model,
        why_no_model=why_no_model,
        extremes=_extremes(short.within(analysis.added_values)) if model else None,
    )
    files = {f"figures/{name}.svg": svg for name, svg in svgs.items()}
    return files | {"report.html": page}


def _figures(analysis: "Analysis", model: Explanation | None) -> dict[str, Figure]:
    cohort = analysis.reading.cohort
    short = analysis.short
    outcome = short(cohort.outcome_name)
    groups = {short(name): rows for name, rows in analysis.groups.items()}
    scores = {outcome: cohort.outcome}
    figures = {"answer": _picture_of_answer(analysis)}
    if model:
        scores[f"Added Value in {outcome}"] = model.added
    if model and model.ensemble:
        figures["front"] = plots.plot_front(model.ensemble)
        figures["importance"] = plots.plot_importance(model.importance.rename(short))
    figures["groups"] = plots.plot_boxes(scores, groups)
    if analysis.options.design == "preference":
        activities = {short(name): each for name, each in cohort.activities.items()}
        figures["preference"] = plots.plot_preference(activities, groups)
    return figures


def _picture_of_answer(analysis: "Analysis") -> Figure:
    cohort = analysis.reading.cohort
    unit = plain_words.unit_of(cohort)
    rows = [
        plots.Interval(
            name=analysis.short(name),
            value=unit.factor * finding.value,
            low=unit.factor * finding.inference.low,
            high=unit.factor * finding.inference.high,
            is_aside=is_aside,
        )
        for name, finding, is_aside in analysis.box.rows
    ]
    return plots.plot_intervals(rows, f"{unit.name} on {analysis.short(cohort.outcome_name)}")


def _extremes(students: pd.DataFrame) -> _Extremes:
    ranked = students.sort_values("added_value")
    count = min(_MOST_EXTREMES, len(students) // 2)
    tables = [("Furthest above", ranked.tail(count)[::-1]), ("Furthest below", ranked.head(count))]
    spread = students["added_value"].std()
    # Blom's approximation to the expected largest of n normal values.
    largest = ndtri((len(students) - 0.375) / (len(students) + 0.25))
    return _Extremes(tables=tables, spread=spread, largest_by_chance=spread * largest)
