"""The forest plot."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from edusim.reports.style import BLUE, GREY, ORANGE, house_style, panels, short

_MOST_STUDIES = 80


def plot_forest(alone: pd.DataFrame, pooled: pd.DataFrame) -> Figure:
    """Each study alone and pooled, and the overall mean, which is the last row of `pooled`."""
    count, overall = min(len(alone), _MOST_STUDIES), pooled.tail(1)
    with house_style():
        figure, (panel,) = panels(1, 1, (6.0, 0.8 + 0.32 * count))
        for name, rows, places, colour, marker in (
            ("alone", alone.head(count), np.arange(count) - 0.15, GREY, "o"),
            ("pooled", pooled.head(count), np.arange(count) + 0.15, BLUE, "s"),
            ("overall mean", overall, np.array([count + 0.3]), ORANGE, "D"),
        ):
            panel.hlines(places, rows["low"], rows["high"], colour, linewidth=1.2)
            panel.plot(rows["estimate"], places, marker, color=colour, markersize=4, label=name)
        panel.axvline(overall["estimate"].item(), color=ORANGE, linewidth=0.8, linestyle="--")
        panel.axvline(0, color="black", linewidth=0.8)
        panel.set_yticks(
            [*range(count), count + 0.3], [*map(short, alone["study"][:count]), "overall"]
        )
        panel.invert_yaxis()
        panel.set_xlabel("effect" + f" (the first {count} studies)" * (count < len(alone)))
        figure.legend(loc="outside lower center", ncols=3)
    return figure
