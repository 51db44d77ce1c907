"""The zip plot of Morris, White and Crowther (2019): why intervals miss."""

import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from edusim.core.errors import printable
from edusim.reports.page import Picture
from edusim.reports.style import GREY, RED, SKY, house_style, panels
from edusim.study.record import RunRecord
from edusim.study.summary import MethodRows

MOST_CELLS = 4
_MOST_METHODS = 8
_MOST_INTERVALS = 200
_CAPTION = (
    "Up to 200 intervals a panel, evenly spaced in their distance from the truth, for up to four "
    "cells and eight methods. With sound intervals, orange starts at the dashed line and falls on "
    "both sides."
)


def zip_picture(run: RunRecord, cells: Sequence[int]) -> Picture:
    """A row of panels for each of a few cells, spread over the grid, and a column a method."""
    places = np.unique(np.linspace(0, len(cells) - 1, MOST_CELLS).round().astype(int))
    methods = list(run.scenario.methods)[:_MOST_METHODS]
    with house_style():
        count = len(places) * len(methods)
        figure, axes = panels(count, len(methods), (1.7, 1.8), sharex="row", sharey=True)
        for row, place in enumerate(places):
            answers = run.answers(cells[place])
            own_axes = axes[row * len(methods) : (row + 1) * len(methods)]
            for panel, method in zip(own_axes, methods, strict=True):
                _draw(panel, [each for each in answers if each.method == method])
                panel.axhline(100 * (1 - run.scenario.alpha), color=GREY, linewidth=0.8, ls="--")
                if row == 0:
                    panel.set_title(textwrap.fill(printable(run.scenario.label(method)), 22))
            settings = run.scenario.in_words(run.settings_of(cells[place]))
            own_axes[0].set_ylabel(textwrap.fill(printable(settings), 26), fontsize=8)
        figure.supxlabel("interval less the truth (orange ones miss it)", fontsize=9)
        figure.supylabel("centile of distance from the truth", fontsize=9)
    return Picture("Zip plot", figure, _CAPTION, name="zip")


def _draw(panel: Axes, answers: list[MethodRows]) -> None:
    low = np.concatenate([each.column("low") - each.column("truth") for each in answers])
    high = np.concatenate([each.column("high") - each.column("truth") for each in answers])
    by_distance = np.argsort(np.abs(low + high) / np.maximum(high - low, 1e-200))
    count = min(len(low), _MOST_INTERVALS)
    centiles = (np.arange(count) + 0.5) / max(count, 1)
    picked = by_distance[(centiles * len(low)).astype(int)]
    covers = (low[picked] <= 0) & (high[picked] >= 0)
    # One broken line is far smaller in SVG than a line for each interval.
    segments = np.column_stack([low[picked], high[picked], np.full(count, np.nan)])
    for part, colour in ((covers, SKY), (~covers, RED)):
        heights = np.repeat(100 * centiles[part], 3)
        panel.plot(segments[part].ravel(), heights, color=colour, linewidth=0.6)
    panel.axvline(0, color="black", linewidth=0.8)
    panel.locator_params(nbins=3)
