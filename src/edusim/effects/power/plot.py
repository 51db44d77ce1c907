"""Power against the parameter that was solved for."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from edusim.reports.style import GREY, house_style, panels, series_style, short

_WIDEST_LINEAR_RANGE = 8
"""Values that differ by a larger factor get a logarithmic axis."""


def plot_power(curve: pd.DataFrame, answers: pd.DataFrame, key: str, target: float) -> Figure:
    """Each method's runs in `curve` against the `key`, with its interval in `answers` as a band."""
    with house_style():
        figure, (panel,) = panels(1, 1, (5.6, 3.2))
        for number, answer in enumerate(answers.itertuples()):
            runs = curve[curve["method"] == answer.method]
            style = series_style(number)
            label = short(answer.method)
            if pd.isna(answer.value):
                label += " (no answer)"
            else:
                panel.axvspan(answer.low, answer.high, color=style["color"], alpha=0.25)
            panel.errorbar(
                runs["value"],
                runs["power"],
                yerr=1.96 * runs["mcse"],
                markersize=4,
                linewidth=0.8,
                label=label,
                **style,
            )
        if 0 < _WIDEST_LINEAR_RANGE * curve["value"].min() < curve["value"].max():
            _use_log_axis(panel)
        panel.axhline(target, color=GREY, linewidth=0.8, linestyle="--")
        panel.set(xlabel=short(key), ylabel="power", ylim=(0, 1.02))
        figure.legend(loc="outside lower center", ncols=3)
    return figure


def _use_log_axis(panel: Axes) -> None:
    panel.set_xscale("log")
    panel.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    panel.xaxis.set_major_formatter("{x:g}")
    panel.xaxis.set_minor_formatter(NullFormatter())
