"""What the playground shows of a result, beside the one before it."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from shiny import ui

from edusim.app.quick_runs import Playground
from edusim.commands.results import Results
from edusim.core.components import Settings
from edusim.reports.diagram import diagram_picture
from edusim.reports.evidence import IN_VIEW
from edusim.reports.page import data_address
from edusim.reports.style import BLUE, GREY, house_style, short, to_svg
from edusim.reports.text import cell_text, side_by_side

_MOST_FAILURES = 3
_ROUGH = 30
"""With fewer replicates, even a finished result is called rough."""
_ERRORS = 2
"""A bar reaches this many Monte Carlo standard errors to each side."""
_WIDTH_INCHES = 3.7
_ROW_INCHES = 0.36
_MARGIN_INCHES = 0.65


class Finished(NamedTuple):
    """What later plots keep of the results that were finished."""

    changes: Settings
    summary: pd.DataFrame
    """These two are of the last one."""
    seen: pd.DataFrame
    """The summaries of them all. An axis never shrinks within their values."""

    @classmethod
    def of(cls, results: Results, changes: Settings, before: "Finished | None") -> "Finished":
        """The record with one more result."""
        return cls(changes, results.summary, pd.concat([results.summary, before and before.seen]))


def shown(
    results: Results, ground: Playground, changes: Settings, before: Finished | None
) -> ui.Tag:
    """Some `results` at a setting, with the last finished ones in grey."""
    key = f"Bars reach {_ERRORS} Monte Carlo standard errors each way: the luck of the simulation."
    key += " A dashed line is the ideal, or for power the share expected with no effect."
    earlier = results.summary[:0]
    grey = None
    if before and (difference := ground.in_words(before.changes, changes)):
        earlier = before.summary
        grey = ui.p(f"Hollow grey points are the last finished result, with {difference}.")
    seen = Finished.of(results, changes, before).seen
    alpha = results.scenario.alpha
    pictures = []
    for name in results.headline:
        measure = results.task.measure(name)
        now = _figures(results.summary, name)
        if now["value"].notna().any():
            span = _figures(seen, name)["value"].agg(["min", "max"])
            figure = _plot(results, name, now, _figures(earlier, name).reindex(now.index), span)
            caption = measure.meaning.replace("1 − alpha", f"{1 - alpha:g}")
            caption = caption.replace("alpha", f"{alpha:g}")
            pictures.append(_picture(to_svg(figure), results.heading(name), caption))
    if diagram := results.manifest.diagram and diagram_picture(results.manifest.diagram):
        pictures.append(_picture(diagram.svg, diagram.title, diagram.caption))
    failures = results.labelled(results.failures.head(_MOST_FAILURES)).itertuples()
    methods = [each for each in ground.methods if changes.get(each.key, True)]
    command = ground.command(changes)
    first = "download the scenario and " * command.endswith(".toml")
    count = results.scenario.replications
    rough = None
    if count < max(changes.get("replications", ground.replications.value), _ROUGH):
        rough = ui.div(ui.em(f"This is a rough look at {count:,} replicates. More may change it."))
    return ui.div(
        ui.div(rough, *map(_sentence, results.findings[:IN_VIEW]), class_="findings"),
        grey,
        ui.div(*pictures, class_="pictures"),
        ui.p(ui.tags.small(key)),
        *(ui.p(f"{row.method} failed {row.failed} times: {row.error}") for row in failures),
        _table(results),
        ui.tags.ul(*(ui.tags.li(ui.strong(each.name), ": ", each.meaning) for each in methods)),
        ui.p(f"To get the finished numbers again, {first}run:"),
        ui.pre(command),
    )


def _figures(summary: pd.DataFrame, measure: str) -> pd.DataFrame:
    rows = summary[summary["measure"] == measure]
    return rows.set_index(["method", "estimand"])[["value", "mcse"]].astype(float)


def _plot(
    results: Results, name: str, now: pd.DataFrame, earlier: pd.DataFrame, span: pd.Series
) -> Figure:
    label = results.scenario.label
    ideal = results.task.measure(name).ideal_at(results.task.alpha)
    has_several = now.index.get_level_values("method").has_duplicates
    labels = [short(label(who) + f": {label(what)}" * has_several, 22) for who, what in now.index]
    places = np.arange(len(now))
    with house_style():
        size = (_WIDTH_INCHES, _MARGIN_INCHES + _ROW_INCHES * len(now))
        figure = Figure(size, layout="constrained")
        panel = figure.subplots()
        panel.plot(span, [0, 0], linestyle="none")  # holds the axis open
        if ideal is not None:
            panel.axvline(ideal, color=GREY, linestyle="--", linewidth=1)
        panel.plot(earlier["value"], places + 0.25, "o", color=GREY, markerfacecolor="white")
        panel.errorbar(now["value"], places, xerr=_ERRORS * now["mcse"], fmt="o", color=BLUE)
        panel.set_yticks(places, labels)
        panel.set(ylim=(len(now) - 0.4, -0.5), title=short(results.heading(name)))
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
    key = None
    if table["method"].duplicated().any():
        label = results.scenario.label
        meaning = results.task.estimand_in_words
        each = (f"“{label(name)}” is {meaning(name)}" for name in table["estimand"].unique())
        key = ui.p(f"Each row is scored on one thing: {'; '.join(each)}.")
    else:
        table = table.drop(columns="estimand")
    table = results.labelled(table).rename(columns={"estimand": "scored on"})
    head = ui.tags.tr(*(ui.tags.th(str(name), scope="col") for name in table))
    rows = (ui.tags.tr(*(ui.tags.td(cell_text(each)) for each in row)) for row in table.to_numpy())
    whole = ui.tags.table(ui.tags.thead(head), ui.tags.tbody(*rows), class_="table table-sm")
    hint = ui.div("Slide the table sideways for any further columns.", class_="on-phones small")
    return ui.div(hint, ui.div(whole, class_="table-responsive"), key)
