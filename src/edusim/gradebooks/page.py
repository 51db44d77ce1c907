"""The page of an analysis."""

from typing import TYPE_CHECKING, NamedTuple

import pandas as pd
from matplotlib.figure import Figure
from scipy.special import ndtri

from edusim.core.errors import InputError
from edusim.gradebooks import plots
from edusim.gradebooks.explanation import Explanation
from edusim.reports.page import render
from edusim.reports.style import to_svg

if TYPE_CHECKING:
    from edusim.gradebooks.analysis import Analysis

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
    page = render(
        "gradebooks/page.html",
        analysis=analysis,
        cohort=analysis.reading.cohort,
        figures=svgs,
        audit=_in_percent(analysis.audit),
        model=model,
        why_no_model=why_no_model,
        extremes=_extremes(analysis.added_values) if model else None,
    )
    files = {f"figures/{name}.svg": svg for name, svg in svgs.items()}
    return files | {"report.html": page}


def _figures(analysis: "Analysis", model: Explanation | None) -> dict[str, Figure]:
    cohort = analysis.reading.cohort
    scores = {cohort.outcome_name: cohort.outcome}
    figures = {}
    if model:
        scores[f"Added Value in {cohort.outcome_name}"] = model.added
    if model and model.ensemble:
        figures["front"] = plots.plot_front(model.ensemble)
        figures["importance"] = plots.plot_importance(model.importance)
    figures["groups"] = plots.plot_boxes(scores, analysis.groups)
    if analysis.options.design == "preference":
        figures["preference"] = plots.plot_preference(cohort.activities, analysis.groups)
    return figures


def _in_percent(audit: pd.DataFrame) -> pd.DataFrame:
    """The audit, with each coverage and its MCSE in one cell."""
    if audit.empty:
        return audit
    rows = zip(100 * audit["coverage"], 100 * audit["mcse"], audit["used"], strict=True)
    texts = [f"{coverage:.0f}% ± {mcse:.0f}" if used else "–" for coverage, mcse, used in rows]
    return audit.assign(coverage=texts).drop(columns="mcse")


def _extremes(students: pd.DataFrame) -> _Extremes:
    ranked = students.sort_values("added_value")
    count = min(_MOST_EXTREMES, len(students) // 2)
    tables = [("Furthest above", ranked.tail(count)[::-1]), ("Furthest below", ranked.head(count))]
    spread = students["added_value"].std()
    # Blom's approximation to the expected largest of n normal values.
    largest = ndtri((len(students) - 0.375) / (len(students) + 0.25))
    return _Extremes(tables=tables, spread=spread, largest_by_chance=spread * largest)
