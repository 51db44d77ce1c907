"""The figure of a fit to a log."""

import pandas as pd
from matplotlib.figure import Figure

from edusim.drills.report.plots import thin_line
from edusim.reports.style import house_style, panels


def plot_fit(curves: pd.DataFrame) -> Figure:
    """The share right at each try at a skill: as observed, and in a run of the scenario."""
    tries = curves.index
    style = thin_line(0)
    margin = 2 * curves["simulated_mcse"]
    with house_style():
        figure, (panel,) = panels(1, 1, (5.6, 3.0))
        panel.errorbar(
            tries,
            curves["observed"],
            2 * curves["observed_se"],
            fmt="ko",
            markersize=3,
            linewidth=0.8,
            label="observed, held out",
        )
        panel.plot(tries, curves["simulated"], label="the written scenario", **style)
        low, high = curves["simulated"] - margin, curves["simulated"] + margin
        panel.fill_between(tries, low, high, color=style["color"], alpha=0.15, lw=0)
        panel.set(xlabel="try at a skill", ylabel="share right")
        figure.legend(loc="outside lower center", ncols=2)
    return figure
