"""The figures of all the classes that a lesson draws."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from edusim.core.arrays import Floats
from edusim.core.phrases import with_error
from edusim.lessons.class_plots import WIDTH_INCHES
from edusim.lessons.text import Comparison
from edusim.reports.page import Picture
from edusim.reports.style import BLUE, GREY, house_style, series_style, short
from edusim.study.record import RunRecord

_LINE_STYLES = ("-", "--", ":", "-.")
_MOST_PANELS = 4
_BINS = 50
_TAIL = 0.002
"""This share of the values at each end is left out of the histograms."""


def comparison_picture(run: RunRecord, compare: Comparison) -> Picture:
    """The methods side by side, on what the lesson would `compare`."""
    if compare == "alarms":
        caption = "Where there is no effect, a sound method stays at or below the dashed line."
        return Picture("How often each method finds an effect", _plot_alarms(run), caption)
    if compare == "errors":
        caption = "A method that is right on average is centred on zero."
    else:
        caption = "The upright line marks no effect."
    if len(run.ledger.cells()) > _MOST_PANELS:
        caption += f" These are the first {_MOST_PANELS} settings of the table."
    return Picture(f"Each method's {compare}", _plot_histograms(run, compare), caption)


def _plot_alarms(run: RunRecord) -> Figure:
    """Each method's share of significant results, in the first cell."""
    rows = run.measured[run.measured.index == run.ledger.cells()[0]]
    rows = rows[rows["measure"] == "power"].drop_duplicates("method").dropna(subset="value")
    shares = 100 * rows["value"].to_numpy()
    errors = 100 * rows["mcse"].to_numpy()
    promised = 100 * run.scenario.alpha
    with house_style():
        figure = Figure((WIDTH_INCHES, 1 + 0.5 * len(rows)), layout="constrained")
        panel = figure.subplots()
        names = [short(run.scenario.label(name), 14) for name in rows["method"]]
        panel.barh(names, shares, height=0.6, color=BLUE)
        for place, (share, error) in enumerate(zip(shares, errors, strict=True)):
            text = with_error(share, error, 1)
            panel.text(max(share, promised) + 2, place, text, va="center")
        panel.axvline(promised, color="black", linestyle="--", linewidth=1)
        panel.set(xlim=(0, 100), xlabel="classes with a significant result (%)")
        panel.invert_yaxis()
    return figure


def _plot_histograms(run: RunRecord, compare: Comparison) -> Figure:
    """A panel for each cell, with a histogram for each method."""
    cells = {cell: _values(run, cell, compare) for cell in run.ledger.cells()[:_MOST_PANELS]}
    pooled = np.concatenate([[0], *(each for cell in cells.values() for each in cell.values())])
    low, high = np.quantile(pooled, [_TAIL, 1 - _TAIL])
    edges = np.histogram_bin_edges(pooled, _BINS, range=(min(low, 0), max(high, 0)))
    with house_style():
        figure = Figure((WIDTH_INCHES, 1.4 + 1.3 * len(cells)), layout="constrained")
        panels = figure.subplots(len(cells), sharex=True, squeeze=False).ravel()
        for (cell, values), panel in zip(cells.items(), panels, strict=True):
            _draw_histograms(panel, values, edges)
            settings = run.scenario.in_words(run.settings_of(cell))
            panel.set(title=short(settings, 45), ylabel="classes")
        panels[-1].set_xlabel("answer less the truth" if compare == "errors" else "answer")
        panels[-1].locator_params(axis="x", nbins=5)
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def _values(run: RunRecord, cell: int, compare: Comparison) -> dict[str, Floats]:
    """Each method's estimates or errors."""
    parts: dict[str, list[Floats]] = {label: [np.empty(0)] for label in run.scenario.methods}
    for answers in run.answers(cell):
        origin = answers.column("truth") if compare == "errors" else 0
        parts[answers.method].append(answers.column("estimate") - origin)
    return {run.scenario.label(label): np.concatenate(each) for label, each in parts.items()}


def _draw_histograms(panel: Axes, by_method: dict[str, Floats], edges: Floats) -> None:
    for number, (name, values) in enumerate(by_method.items()):
        colour = series_style(number)["color"]
        line = _LINE_STYLES[number % len(_LINE_STYLES)]
        counts, _ = np.histogram(values, edges)
        panel.stairs(counts, edges, fill=True, alpha=0.2, color=colour)
        panel.stairs(
            counts, edges, color=colour, linestyle=line, linewidth=1.4, label=short(name, 20)
        )
    panel.axvline(0, color=GREY, linewidth=1)
