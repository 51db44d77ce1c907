"""The zip plot of Morris, White and Crowther (2019): why intervals miss."""

import textwrap
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from edusim.core.arrays import Flags
from edusim.core.errors import printable
from edusim.reports.style import GREY, RED, SKY, house_style, panels
from edusim.reports.text import cell_settings, setting_text
from edusim.study.record import RunRecord
from edusim.study.summary import column, matching

MOST_CELLS = 4
_MOST_METHODS = 8
_MOST_INTERVALS = 200


def plot_zip(run: RunRecord, cells: Sequence[int]) -> Figure:
    """A row of panels for each of a few cells, spread over the grid, and a column a method."""
    places = np.unique(np.linspace(0, len(cells) - 1, MOST_CELLS).round().astype(int))
    methods = list(run.scenario.methods)[:_MOST_METHODS]
    with house_style():
        count = len(places) * len(methods)
        figure, axes = panels(count, len(methods), (1.7, 1.8), sharex="row", sharey=True)
        remaining = iter(axes)
        for place in places:
            rows = run.ledger.rows(cells[place])
            for across, method in enumerate(methods):
                panel = next(remaining)
                _draw(panel, rows, matching(rows, "method", method) & matching(rows, "error", ""))
                panel.axhline(100 * (1 - run.scenario.alpha), color=GREY, linewidth=0.8, ls="--")
                if place == 0:
                    panel.set_title(textwrap.fill(printable(method), 22))
                if across == 0:
                    settings = printable(setting_text(cell_settings(run, cells[place])))
                    panel.set_ylabel(textwrap.fill(settings, 26), fontsize=8)
        figure.supxlabel("interval less the truth (orange ones miss it)", fontsize=9)
        figure.supylabel("centile of distance from the truth", fontsize=9)
    return figure


def _draw(panel: Axes, rows: pa.Table, chosen: Flags) -> None:
    truth = column(rows, "truth", chosen)
    low, high = (column(rows, end, chosen) - truth for end in ("low", "high"))
    order = np.argsort(np.abs(low + high) / np.maximum(high - low, 1e-200))
    centiles = (np.arange(min(len(order), _MOST_INTERVALS)) + 0.5) / max(
        min(len(order), _MOST_INTERVALS), 1
    )
    picked = order[(centiles * len(order)).astype(int)]
    low, high = low[picked], high[picked]
    covers = (low <= 0) & (high >= 0)
    for part, colour in ((covers, SKY), (~covers, RED)):
        # One broken line is far smaller in SVG than a line for each interval.
        ends = np.column_stack([low, high, np.full(len(low), np.nan)])[part].ravel()
        panel.plot(ends, np.repeat(100 * centiles[part], 3), color=colour, linewidth=0.6)
    panel.axvline(0, color="black", linewidth=0.8)
    panel.locator_params(nbins=3)
