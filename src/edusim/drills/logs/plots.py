"""The figure of a fit to a log."""

import numpy as np
from matplotlib.figure import Figure

from edusim.core.arrays import Floats
from edusim.drills.logs.fitting import Curves
from edusim.drills.plots import FEWEST_ANSWERS, thin_line
from edusim.reports.style import house_style, panels

_MOST_TRIES = 200


def plot_fit(curves: Curves) -> Figure:
    """The share right at each try at a skill: as observed, and under each model."""
    counts = np.bincount(curves.tries)
    shown = np.flatnonzero(counts >= min(FEWEST_ANSWERS, counts.max()))[:_MOST_TRIES]

    def by_try(values: Floats) -> Floats:
        return np.bincount(curves.tries, values)[shown] / counts[shown]

    observed = by_try(curves.observed)
    margin = 2 * np.sqrt(observed * (1 - observed) / counts[shown])
    with house_style():
        figure, (panel,) = panels(1, 1, (5.6, 3.0))
        panel.errorbar(
            shown + 1, observed, margin, fmt="ko", markersize=3, linewidth=0.8, label="observed"
        )
        for number, (name, chances) in enumerate(curves.simulated.items()):
            panel.plot(shown + 1, by_try(chances), label=name, **thin_line(number))
        panel.set(xlabel="try at a skill", ylabel="share right")
        figure.legend(loc="outside lower center", ncols=4)
    return figure
