"""The page of an analysis."""

from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure
from scipy.special import ndtri

from edusim.core.errors import listing
from edusim.core.phrases import with_error
from edusim.gradebooks import plots
from edusim.gradebooks.analysis.explanation import Explanation
from edusim.gradebooks.analysis.record import Record
from edusim.gradebooks.analysis.zeros import BothWays
from edusim.gradebooks.wording import legend, plain_words
from edusim.gradebooks.wording.assumptions import assumptions
from edusim.gradebooks.wording.box import Box
from edusim.gradebooks.wording.cautions import in_figures, of_zeros
from edusim.gradebooks.wording.questions import questions
from edusim.gradebooks.wording.short_names import ShortNames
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
    shows_model = analysis.is_about_added_value and analysis.reading.cohort.prior_names
    model = analysis.model if shows_model else None
    short = ShortNames(analysis.reading.table.header)
    figures = {
        "answer": _picture_of_answer(analysis, box, short),
        **_figures(analysis, model, short),
    }
    svgs = {name: to_svg(figure) for name, figure in figures.items()}
    reading = analysis.reading
    private = reading.private if "id" in reading.students else []
    causes = [analysis.options.group] if analysis.options.group else analysis.options.activity
    page = render(
        "gradebooks/page.html",
        analysis=analysis,
        cohort=analysis.reading.cohort,
        treatment=listing(map(reading.table.title, causes)),
        figures=svgs,
        box=box,
        questions=questions(analysis),
        zeros=analysis.zeros
        and (of_zeros(analysis.zeros), short.within(_both_ways(analysis.zeros))),
        short=short,
        audit=short.within(_in_percent(analysis.audit)),
        legend=legend.methods(analysis.methods, analysis.headline[0].estimate.chosen),
        columns=legend.columns(analysis.options.alpha),
        remarks=[short(note) for note in (*analysis.remarks, *assumptions(analysis))],
        done=[short(note) for note in (*reading.notes, *private)],
        model=model,
        extremes=_extremes(short.within(analysis.added_values)) if model else None,
    )
    files = {f"figures/{name}.svg": svg for name, svg in svgs.items()}
    return files | {"report.html": page}


def _figures(analysis: Record, model: Explanation | None, short: ShortNames) -> dict[str, Figure]:
    cohort = analysis.reading.cohort
    outcome = short(cohort.outcome_name)
    groups = {short(name): rows for name, rows in analysis.groups.items()}
    scores = {outcome: cohort.outcome}
    figures = {}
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


def _picture_of_answer(analysis: Record, box: Box, short: ShortNames) -> Figure:
    cohort = analysis.reading.cohort
    unit = plain_words.unit_of(cohort)
    rows = [
        plots.Interval(
            name=short(name),
            value=unit.factor * finding.value,
            low=unit.factor * finding.inference.low,
            high=unit.factor * finding.inference.high,
            is_aside=is_aside,
        )
        for name, finding, is_aside in box.rows
    ]
    return plots.plot_intervals(rows, f"{unit.name} on {short(cohort.outcome_name)}")


def _both_ways(zeros: BothWays) -> pd.DataFrame:
    rows = [(shown.title, in_figures(shown), in_figures(other)) for shown, other in zeros.pairs]
    return pd.DataFrame(rows, columns=["method", "with the zeros", "without"])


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
