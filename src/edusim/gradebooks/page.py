"""The page of an analysis."""

from typing import Any

import pandas as pd
from scipy.special import ndtri

from edusim.core.errors import InputError
from edusim.gradebooks import plots
from edusim.gradebooks.analysis import AnalysisRecord
from edusim.reports.page import render
from edusim.reports.style import to_svg

_EXTREMES = 5


def analysis_report(analysis: AnalysisRecord) -> dict[str, str]:
    """The page and its figures, by their paths in a folder."""
    cohort = analysis.reading.cohort
    scores, figures = {cohort.outcome_name: cohort.outcome}, {}
    try:
        model = analysis.model
    except InputError as error:
        details: dict[str, Any] = {"model": None, "why_no_model": str(error)}
    else:
        scores[f"Added Value in {cohort.outcome_name}"] = model.added
        details = {"model": model, **_extremes(analysis.added_values)}
        if model.ensemble:
            figures["front"] = plots.plot_front(model.ensemble)
            figures["importance"] = plots.plot_importance(model.importance)
    figures["groups"] = plots.plot_boxes(scores, analysis.groups)
    if len(cohort.activities) == 2 and cohort.compared is not None:
        figures["preference"] = plots.plot_preference(cohort.activities, analysis.groups)
    svgs = {name: to_svg(figure) for name, figure in figures.items()}
    page = render(
        "gradebooks/page.html",
        analysis=analysis,
        cohort=cohort,
        figures=svgs,
        audit=_audit(analysis.audit),
        **details,
    )
    return {f"figures/{name}.svg": svg for name, svg in svgs.items()} | {"report.html": page}


def _audit(audit: pd.DataFrame) -> pd.DataFrame:
    if audit.empty:
        return audit
    pairs = zip(100 * audit["coverage"], 100 * audit["mcse"], audit["used"], strict=True)
    held = [f"{share:.0f}% ± {mcse:.0f}" if used else "–" for share, mcse, used in pairs]
    return audit.assign(coverage=held).drop(columns="mcse")


def _extremes(students: pd.DataFrame) -> dict[str, Any]:
    ranked, count = students.sort_values("added_value"), min(_EXTREMES, len(students) // 2)
    spread = students["added_value"].std()
    return {
        "extremes": [
            ("Furthest above", ranked.tail(count)[::-1]),
            ("Furthest below", ranked.head(count)),
        ],
        "spread": spread,
        # Blom's approximation to the expected largest of n normal values.
        "largest": spread * ndtri((len(students) - 0.375) / (len(students) + 0.25)),
    }
