"""What the playground shows of a result, beside the one before it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from shiny import ui

from edusim.commands.results import Results
from edusim.reports.diagram import diagram_picture
from edusim.reports.page import data_address
from edusim.reports.style import BLUE, GREY, house_style, short, to_svg
from edusim.reports.text import cell_text, side_by_side

_MOST_FAILURES = 3
_ERRORS = 2
"""A bar reaches this many Monte Carlo standard errors to each side."""
_WIDTH_INCHES = 3.7
_ROW_INCHES = 0.36
_MARGIN_INCHES = 0.65


@dataclass(frozen=True, kw_only=True)
class Shown:
    """A result as it stands on the screen."""

    results: Results
    spans: dict[str, list[float]]
    """By measure, the ends of the values seen so far. An axis never shrinks within them."""
    view: ui.Tag


def shown(results: Results, before: Shown | None, command: str) -> Shown:
    """Draw some `results`, with those from `before` in grey."""
    spans = {}
    pictures = []
    for name in results.headline:
        measure = results.task.measure(name)
        now = _figures(results, name)
        earlier = _figures(before.results, name) if before else now[:0]
        ideal = measure.ideal_at(results.task.alpha)
        seen = [*now["value"], *(before.spans.get(name, []) if before else []), ideal]
        if finite := [each for each in seen if each is not None and np.isfinite(each)]:
            spans[name] = [min(finite), max(finite)]
        if now["value"].notna().any():
            figure = _plot(name, now, earlier.reindex(now.index), spans.get(name, []), ideal)
            pictures.append(_picture(to_svg(figure), f"Each method's {name}", measure.meaning))
    key = f"Bars reach {_ERRORS} Monte Carlo standard errors each way."
    key += " A dashed line is the ideal, or for power the share expected with no effect."
    if before:
        key += " Hollow grey points are the result before your last change."
    if diagram := results.manifest.diagram and diagram_picture(results.manifest.diagram):
        pictures.append(_picture(diagram.svg, diagram.title, diagram.caption))
    failures = results.failures.head(_MOST_FAILURES).itertuples()
    needs_file = command.endswith(".toml")
    view = ui.div(
        ui.div(*pictures, class_="pictures"),
        ui.p(ui.tags.small(key)),
        ui.div(*map(_sentence, results.findings), class_="findings"),
        *(ui.p(f"{row.method} failed {row.failed} times: {row.error}") for row in failures),
        _table(results),
        ui.p(f"To get these numbers again, {'download the scenario and ' * needs_file}run:"),
        ui.pre(command),
    )
    return Shown(results=results, spans=spans, view=view)


def _figures(results: Results, measure: str) -> pd.DataFrame:
    rows = results.summary[results.summary["measure"] == measure]
    return rows.set_index(["method", "estimand"])[["value", "mcse"]].astype(float)


def _plot(
    name: str, now: pd.DataFrame, earlier: pd.DataFrame, span: list[float], ideal: float | None
) -> Figure:
    has_several = now.index.get_level_values("method").has_duplicates
    labels = [short(f"{who}: {what}" if has_several else who, 22) for who, what in now.index]
    places = np.arange(len(now))
    with house_style():
        size = (_WIDTH_INCHES, _MARGIN_INCHES + _ROW_INCHES * len(now))
        figure = Figure(size, layout="constrained")
        panel = figure.subplots()
        panel.plot(span, [0] * len(span), linestyle="none")  # holds the axis open
        if ideal is not None:
            panel.axvline(ideal, color=GREY, linestyle="--", linewidth=1)
        panel.plot(earlier["value"], places + 0.25, "o", color=GREY, markerfacecolor="white")
        panel.errorbar(now["value"], places, xerr=_ERRORS * now["mcse"], fmt="o", color=BLUE)
        panel.set_yticks(places, labels)
        panel.set(ylim=(len(now) - 0.4, -0.5), title=name.replace("_", " "))
        panel.locator_params(axis="x", nbins=4)
    return figure


def _picture(svg: str, title: str, caption: str) -> ui.Tag:
    return ui.tags.figure(ui.img(src=data_address(svg), alt=title), ui.tags.figcaption(caption))


def _sentence(text: str) -> ui.Tag:
    """A finding, in which methods' labels stand between backticks."""
    parts = enumerate(text.split("`"))
    return ui.p(*(ui.strong(part) if place % 2 else part for place, part in parts))


def _table(results: Results) -> ui.Tag:
    table = side_by_side(results.measured, results.headline)
    if not table["failed"].any():
        table = table.drop(columns=["used", "failed"])
    table = results.labelled(table)
    head = ui.tags.tr(*(ui.tags.th(str(name), scope="col") for name in table))
    rows = (ui.tags.tr(*(ui.tags.td(cell_text(each)) for each in row)) for row in table.to_numpy())
    whole = ui.tags.table(ui.tags.thead(head), ui.tags.tbody(*rows), class_="table table-sm")
    return ui.div(whole, class_="table-responsive")
