"""The forest plot."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from edusim.core.arrays import Floats
from edusim.reports.style import BLUE, GREY, ORANGE, house_style, panels, short

_MOST_STUDIES = 80
_OFFSET = 0.15
"""How far a study's two marks lie above and below its row."""


def plot_forest(alone: pd.DataFrame, pooled: pd.DataFrame) -> Figure:
    """Each study `alone` and pooled, and the overall mean, which is the last row of `pooled`."""
    count = min(len(alone), _MOST_STUDIES)
    places = np.arange(count, dtype=float)
    overall = pooled.tail(1)
    overall_place = np.array([count + 2 * _OFFSET])
    label = "effect" if count == len(alone) else f"effect (the first {count} studies)"
    with house_style():
        figure, (panel,) = panels(1, 1, (6.0, 0.8 + 0.32 * count))
        _draw(panel, alone.head(count), places - _OFFSET, name="alone", colour=GREY, marker="o")
        _draw(panel, pooled.head(count), places + _OFFSET, name="pooled", colour=BLUE, marker="s")
        _draw(panel, overall, overall_place, name="overall mean", colour=ORANGE, marker="D")
        panel.axvline(overall["estimate"].item(), color=ORANGE, linewidth=0.8, linestyle="--")
        panel.axvline(0, color="black", linewidth=0.8)
        names = [short(name) for name in alone["study"].head(count)]
        panel.set_yticks([*places, *overall_place], [*names, "overall"])
        panel.invert_yaxis()
        panel.set_xlabel(label)
        figure.legend(loc="outside lower center", ncols=3)
    return figure


def _draw(
    panel: Axes, rows: pd.DataFrame, places: Floats, *, name: str, colour: str, marker: str
) -> None:
    """Draw some estimates with their intervals."""
    panel.hlines(places, rows["low"], rows["high"], colour, linewidth=1.2)
    panel.plot(rows["estimate"], places, marker, color=colour, markersize=4, label=name)
