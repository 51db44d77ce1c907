"""Power against the parameter that was solved for."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from edusim.reports.style import GREY, house_style, panels, series_style, short


def plot_power(curve: pd.DataFrame, answers: pd.DataFrame, key: str, target: float) -> Figure:
    with house_style():
        figure, (panel,) = panels(1, 1, (5.6, 3.2))
        for number, answer in enumerate(answers.itertuples()):
            runs, style = curve[curve["method"] == answer.method], series_style(number)
            label = short(answer.method) + " (no answer)" * bool(pd.isna(answer.value))
            panel.errorbar(
                runs["value"],
                runs["power"],
                1.96 * runs["mcse"],
                markersize=4,
                linewidth=0.8,
                label=label,
                **style,
            )
            if pd.notna(answer.value):
                panel.axvspan(answer.low, answer.high, color=style["color"], alpha=0.25)
        if 0 < 8 * curve["value"].min() < curve["value"].max():
            panel.set_xscale("log")
            panel.xaxis.set(
                major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter()
            )
            panel.xaxis.set_major_formatter("{x:g}")
        panel.axhline(target, color=GREY, linewidth=0.8, linestyle="--")
        panel.set(xlabel=short(key), ylabel="power", ylim=(0, 1.02))
        figure.legend(loc="outside lower center", ncols=3)
    return figure
